"""The base of steps that work on a text's bytes."""

from typing import Annotated

from pydantic import AfterValidator

from windrow.flow import encodings
from windrow.language import tr
from windrow.steps.options import option
from windrow.steps.values._bases import ValueStep
from windrow.tables.values.work import BadValue


class EncodedStep(ValueStep):
    encoding: Annotated[str, AfterValidator(encodings.widest)] = option(
        "The encoding of the text's bytes, such as utf-8 or gbk.",
        "字符编码",
        "文字转成字节时所用的编码，如 utf-8 或 gbk。",
        default="utf-8",
    )

    def encoded(self, text: str) -> bytes:
        try:
            return text.encode(self.encoding)
        except UnicodeError:
            raise BadValue(
                tr(f"cannot be written in {self.encoding}.", f"无法用 {self.encoding} 编码表示。")
            ) from None
