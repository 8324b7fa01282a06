"""Option types that the file steps share."""

from typing import Annotated

from pydantic import AfterValidator

from windrow.language import tr
from windrow.tables.files import decoding


def _encoding(name: str) -> str:
    try:
        return decoding.codec(name)
    except LookupError:
        raise ValueError(
            tr(
                f'"{name}" is not an encoding. Common ones are utf-8, utf-8-sig, gbk and utf-16.',
                f"“{name}”不是编码名称。常用的有 utf-8、utf-8-sig、gbk 和 utf-16。",
            )
        ) from None


def _separator(text: str) -> str:
    text = "\t" if text in ("tab", "\\t") else text
    if not text or set(text) & set('"\r\n'):
        raise ValueError(
            tr("A separator cannot be empty, a quote or a line break.", "分隔符不能为空、引号或换行。")
        )
    return text


Encoding = Annotated[str, AfterValidator(_encoding)]
Separator = Annotated[str, AfterValidator(_separator)]
