import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator

from windrow.language import Text
from windrow.steps.base import About, Example, Predictable, Source, Step
from windrow.steps.options import Columns, Name, Value, option
from windrow.steps.runtime import Chunk, Context, Site
from windrow.tables import frames


def _lines(value: Any) -> Any:
    if isinstance(value, str):
        return [line for line in re.split(r"\r\n|\r|\n", str(value)) if line.strip()]
    return value


class TypedRows(Source, Predictable):
    about = About(
        label=Text("Typed rows", "手工输入行"),
        help=Text("Yields rows, or lines of text, typed into the flow.", "输出直接写在流程里的行或文本行。"),
        main="rows",
        example=Example(
            "rows: [{code: 007, staff: 12}, {code: 010}]",
            before=None,
            after=[{"code": "007", "staff": 12}, {"code": "010", "staff": None}],
        ),
    )

    rows: Annotated[list[Value], BeforeValidator(_lines, json_schema_input_type=list[Any] | str)] = option(
        "A list of {column: value} maps, a list of single values, or text with one value a line.",
        "行",
        "{列名: 值} 的列表、单个值的列表，或每行一个值的文本。",
    )
    into: Name = option(
        "The column for single values and lines.", "输出列", "存放单个值或文本行的列。", default="value"
    )

    @classmethod
    def for_attached(cls) -> type[Step]:
        from windrow.steps.sources._frame import FrameRows

        return FrameRows

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return Columns(open=not self.rows).plus(*(name for row in self._maps() for name in row))

    def is_self_contained(self) -> bool:
        return True

    def read(self, context: Context, cursor: Any) -> Iterator[Chunk]:
        if cursor is None and self.rows:
            yield Chunk(frames.from_dicts(self._maps()), len(self.rows))

    def _maps(self) -> list[dict[str, Any]]:
        return [row if isinstance(row, dict) else {self.into: row} for row in self.rows]
