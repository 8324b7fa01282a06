from typing import Any, Literal, Self

import polars as pl
from pydantic import model_validator

from windrow.flow.json_paths import JsonPath
from windrow.flow.json_text import as_cell, parse
from windrow.language import Text, tr
from windrow.steps.base import About, Example, Predictable, Transform
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.steps.values._json_functions import call_in
from windrow.tables.frames import CAUSE, dump_json
from windrow.tables.keys import text_of


class JsonRows(Transform, Predictable):
    about = About(
        label=Text("JSON paths to rows", "按 JSON 路径生成行"),
        help=Text(
            "Puts the matches of several JSON paths side by side, a row for each. Values come as text.",
            "把多个 JSON 路径的匹配结果并排，每个结果一行。值均为文本。",
        ),
        example=Example(
            "json_rows: {column: doc, paths: {code: '$[*].id', name: '$[*].n'}}",
            before=[{"doc": '[{"id": 1, "n": "茶"}]'}],
            after=[{"doc": '[{"id": 1, "n": "茶"}]', "code": "1", "name": "茶"}],
        ),
        for_imports=True,
    )

    column: Column = option("The column that holds JSON.", "列", "含有 JSON 的列。")
    paths: dict[Name, str] = option("Each new column's path.", "路径", "各新列的路径。", min_length=1)
    missing: Literal["null", "fail"] = option(
        "A path that finds nothing gives null, or fails its row.",
        "找不到时",
        "路径没有匹配时：填空值（null），或该行失败（fail）。",
        default="null",
    )

    @model_validator(mode="after")
    def _paths_are_valid(self) -> Self:
        list(map(Finder, self.paths.values()))
        return self

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        return inputs[0].plus(*self.paths)

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        finders = {text: Finder(text) for text in self.paths.values()}
        parents, causes, columns = [], {}, {text: list[Any]() for text in finders}
        for place, text in enumerate(rows.select(text_of(self.column, rows.schema)).to_series().to_list()):
            try:
                found, count = self._matches(parse(text) if text else None, finders)
            except ValueError as error:
                causes[place] = f"{self.column}: {error}"
                continue
            parents += [place] * count
            for column, values in zip(columns.values(), found, strict=True):
                column += values or [None] * count
        made = rows[pl.Series(parents, dtype=pl.Int64)].with_columns(
            pl.Series(name, list(map(_text, columns[path])), pl.String) for name, path in self.paths.items()
        )
        failed = rows[list(causes)].with_columns(pl.Series(CAUSE, causes.values())) if causes else None
        return Outcome(made, failed)

    def _matches(self, document: Any, finders: dict[str, "Finder"]) -> tuple[list[list[Any]], int]:
        """What each path finds, and how many rows that makes."""
        found, count = [], 0
        for text, finder in finders.items():
            if self.missing == "fail" and not finder.finds_any(document):
                raise ValueError(tr(f"{text} finds nothing.", f"{text} 没有匹配。"))
            found.append(values := finder.values(document))
            if values and count not in (0, len(values)):
                raise ValueError(
                    tr("the paths find different numbers of values.", "各路径匹配到的值的个数不同。")
                )
            count = count or len(values)
        return found, count or 1


class Finder:
    """An item that lacks the path's last key still has its row, so that the columns stay in step."""

    def __init__(self, text: str) -> None:
        self.call = call_in(text)
        text = self.call.head if self.call else text
        self.path = JsonPath(text)
        head, _, key = text.rpartition(".")
        self.key: str = key
        keyed = self.key and head.strip("$") and not head.endswith(".") and not set(self.key) & set("*[]'")
        self.items = JsonPath(head) if keyed else None

    def finds_any(self, document: Any) -> bool:
        return bool(self.values(document) if self.call else self.path.find(document))

    def values(self, document: Any) -> list[Any]:
        matches = self._matches(document)
        return self.call.results(matches, document) if self.call else matches

    def _matches(self, document: Any) -> list[Any]:
        if self.items is None:
            return self.path.find(document)
        return [each.get(self.key) for each in self.items.find(document) if type(each) is dict]


def _text(value: Any) -> str | None:
    if type(value) is str:
        return value
    return dump_json(value) if isinstance(value, dict | list) else as_cell(value)
