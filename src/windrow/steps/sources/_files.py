"""Option types that the file steps share."""

from typing import Annotated

from pydantic import AfterValidator

from windrow.flow import encodings
from windrow.language import tr


def _separator(text: str) -> str:
    text = "\t" if text in ("tab", "\\t") else text
    if not text or set(text) & set('"\r\n'):
        raise ValueError(
            tr("A separator cannot be empty, a quote or a line break.", "分隔符不能为空、引号或换行。")
        )
    return text


Encoding = Annotated[str, AfterValidator(encodings.codec)]
Separator = Annotated[str, AfterValidator(_separator)]
