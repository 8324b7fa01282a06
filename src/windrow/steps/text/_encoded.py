"""The base of steps that work on a text's bytes."""

import codecs

from pydantic import field_validator

from windrow.language import tr
from windrow.steps.options import option
from windrow.steps.values._bases import ValueStep
from windrow.tables.values.work import BadValue


class EncodedStep(ValueStep):
    encoding: str = option(
        "The encoding of the text's bytes, such as utf-8 or gbk.",
        "字符编码",
        "文字转成字节时所用的编码，如 utf-8 或 gbk。",
        default="utf-8",
    )

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(tr(f'"{name}" is not an encoding.', f"“{name}”不是已知的字符编码。")) from None
        # Sites that say GB2312 mean its supersets, as browsers know.
        return "gb18030" if codecs.lookup(name).name in ("gb2312", "gbk") else name

    def encoded(self, text: str) -> bytes:
        try:
            return text.encode(self.encoding)
        except UnicodeError:
            raise BadValue(
                tr(f"cannot be written in {self.encoding}.", f"无法用 {self.encoding} 编码表示。")
            ) from None
