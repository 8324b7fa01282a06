import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cached_property
from typing import Annotated, Any, Literal

import polars as pl
from pydantic import BeforeValidator, Field

from windrow.errors import OptionError
from windrow.language import Text, tr
from windrow.steps.base import About, Example
from windrow.steps.options import Columns, Name, OneOrMore, Options, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.steps.text._model import Answers, Model, OverBudget, Unanswered
from windrow.steps.text._page_text import page_text
from windrow.steps.text._readings import (
    BY_LABEL,
    BY_MODEL,
    EMPTY,
    REJECTED,
    REQUESTS,
    SEVERAL,
    UNASKED,
    Reading,
    report_counts,
)
from windrow.steps.web._page_step import PageStep
from windrow.tables.frames import CAUSE, QUOTE
from windrow.tables.prose.cells import with_tables_as_lines
from windrow.tables.prose.labels import Cited, LabelReader, Source
from windrow.tables.prose.quotations import belongs_elsewhere, borne_out
from windrow.tables.prose.spaced_tables import with_spaced_tables_as_lines
from windrow.tables.prose.synonyms import labels_for
from windrow.tables.prose.values import Kind
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse import blocks
from windrow.web.parse.readers import is_file

_TYPES: dict[Kind, pl.DataType] = {
    "text": pl.String(),
    "amount": pl.Decimal(38, 2),
    "number": pl.Float64(),
    "integer": pl.Int64(),
    "date": pl.Date(),
    "datetime": pl.Datetime("us"),
}
_PIECE_LENGTH = 4000  # characters in one request
_PREVIEW_REQUESTS = 10
_AT_ONCE = 2  # requests of each worker
_TOO_MANY_TO_LACK = 8
_MARKUP = re.compile(r"</(?:p|div|td|span|li|h\d)>|<br\b", re.IGNORECASE)


class Wanted(Options):
    type: Kind = option(
        "An amount is money: 128.5万元 gives 1285000.00.",
        "类型",
        "text 文本，amount 金额（128.5万元 得到 1285000.00），"
        "number 数值，integer 整数，date 日期，datetime 日期时间。",
        default="text",
    )
    labels: OneOrMore[Name] | None = option(
        "What the texts call it, besides its name and the usual synonyms.",
        "其他叫法",
        "除列名和常见同义词之外，原文中对它的其他叫法。",
        default=None,
    )
    several: Literal["empty", "first", "join"] = option(
        "If a text gives different values, as for several lots: no value, the first, or all texts.",
        "有多个值时",
        "原文给出多个不同的值（如多个标段）时：empty 留空，first 取第一个，join 连接各个文本。",
        default="empty",
    )
    about: str | None = option("What it means, for the model.", "说明", "向模型说明它的含义。", default=None)


def _as_wanted(written: Any) -> Any:
    return {"type": written} if isinstance(written, str) else written or {}


class FindFields(PageStep):
    about = About(
        label=Text("Find fields in prose", "从正文提取字段"),
        help=Text(
            "Takes fields out of a notice's text or page by their labels and synonyms. If a model is set up, "
            "it is asked for the rest, and counts only with a quotation from the text.",
            "按标签及其同义词，从公告的正文或页面中提取字段。如已设置模型，其余字段交给模型，"
            "且只采用能在原文中找到出处的回答。",
        ),
        example=Example(
            "find_fields: {column: 正文, keep: [], fields: {中标人: text, 中标金额: amount}}",
            before=[{"正文": "成交供应商：青禾建设有限公司，中标（成交）金额：128.5万元。"}],
            after=[{"中标人": "青禾建设有限公司", "中标金额": "1285000.00"}],
        ),
    )

    fields: Annotated[
        dict[Name, Annotated[Wanted, BeforeValidator(_as_wanted, json_schema_input_type=Kind | Wanted)]],
        Field(min_length=1),
    ] = option(
        "Each field's name, with its type or more options.", "字段", "各字段的名称，及其类型或更多选项。"
    )
    column: Name | None = option(
        'A column of text or HTML, or a page that was fetched "into" this name. By default, the latest page.',
        "来源",
        "含正文或 HTML 的列，或用“into”命名的页面。默认是最近抓取的页面。",
        default=None,
    )
    quotes: Name | None = option(
        "Put each field's quotation into a column too, whose name has this ending.",
        "原文列的后缀",
        "把每个字段的原文出处另存一列，列名为字段名加此后缀。",
        default=None,
    )
    budget: int = option(
        "The most requests to the model in one run. With 0, it is never asked.",
        "模型请求上限",
        "每次运行最多向模型发出的请求数。设为 0 则不使用模型。",
        default=200,
        ge=0,
    )

    def names(self) -> list[str]:
        return [*self.fields, *(name + self.quotes for name in self.fields if self.quotes)]

    def column_origin(self, name: str, given: Sequence[str]) -> str | None:
        origin = self.column if name in self.names() else name
        return origin if origin in given else None

    def offline_options(self) -> dict[str, Any]:
        return {"budget": 0}

    def adjustable(self) -> list[str]:
        return ["budget"]

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        for name, wanted in self.fields.items():
            if wanted.several == "join" and wanted.type != "text":
                raise OptionError(
                    "fields",
                    tr(
                        f'"{name}": only texts can be joined.',
                        f"“{name}”：只有文本才能连接。",
                    ),
                )
        return super().makes(inputs, site)

    def doubt_of_counts(self, rows_in: int, counters: Mapping[str, float]) -> str | None:
        if rows_in < _TOO_MANY_TO_LACK or counters.get(EMPTY.en, 0) < rows_in:
            return None
        return tr(
            'No field was found in any row. Check "column", or add "labels".',
            "所有行都没有找到任何字段。请检查“column”，或补充“labels”。",
        )

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        readings = [self._by_labels(page) for page in self._pages(rows, context)]
        if self.budget and any(each.open for each in readings) and (model := Model.of(context.workspace)):
            self._ask(model, [each for each in readings if each.open], context)
        report_counts(readings, context)
        faults = pl.Series(CAUSE, [each.fault for each in readings], pl.String)
        return Outcome.checked(rows, self._kept(rows).with_columns(*self._columns(readings), faults))

    @cached_property
    def _labels(self) -> dict[str, list[str]]:
        return {name: [*(wanted.labels or ()), *labels_for(name)] for name, wanted in self.fields.items()}

    @cached_property
    def _label_readers(self) -> dict[str, LabelReader]:
        return {name: LabelReader(self._labels[name], wanted.type) for name, wanted in self.fields.items()}

    def _by_labels(self, page: Page | None) -> Reading:
        try:
            source = Source(self._text(page) if page else "")
        except PageFault as fault:
            return Reading(fault=str(fault))
        reading = Reading(source)
        for name, reader in self._label_readers.items() if source.text else ():
            if not (found := reader.read(source)):
                reading.open.append(name)
            elif cell := _one_of(found, self.fields[name]):
                reading.cells[name] = cell
                reading.counts.append(BY_LABEL)
            else:
                reading.counts.append(SEVERAL)
        if (
            page
            and page.fetched
            and not reading.cells
            and (blocks.blocked(page) or blocks.asks_for_login(page))
        ):
            return Reading(fault=blocks.describe(page, tr("no field was found", "没有找到任何字段")))
        return reading

    def _text(self, page: Page) -> str:
        labels = [label for each in self._labels.values() for label in each]
        if isinstance(page.body, str) and not _MARKUP.search(page.body):
            text = with_tables_as_lines(page.body, labels)
        elif page.content_type.startswith("text/plain"):
            text = with_tables_as_lines(page.text, labels)
        else:
            text = "" if is_file(page) else page_text(page.document, labels)
        return with_spaced_tables_as_lines(text, labels)

    def _ask(self, model: Model, readings: list[Reading], context: Context) -> None:
        # A replay's rebuilding and a plan use kept answers only.
        budget = min(self.budget, _PREVIEW_REQUESTS) if context.preview else 0 if context.dry else self.budget
        answers = Answers(model, context.workspace, f"{context.scratch} {context.started}", budget)
        alike: dict[str, list[Reading]] = {}
        for reading in readings:
            alike.setdefault(reading.source.text, []).append(reading)

        def complete(same: list[Reading]) -> None:
            for reading in same:  # in turn, so that the later ones find the answers kept
                try:
                    self._complete(reading, answers)
                except Unanswered as fault:
                    if isinstance(fault, OverBudget) and (context.preview or context.dry):
                        reading.counts.append(UNASKED)
                    else:
                        reading.fault = str(fault)

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            asking = [pool.submit(copy_context().run, complete, same) for same in alike.values()]
            try:
                for each in asking:
                    each.result()
            finally:
                pool.shutdown(cancel_futures=True)

    def _complete(self, reading: Reading, answers: Answers) -> None:
        for piece in _pieces(reading.source.text):
            wanted = {name: self.fields[name] for name in reading.open if name not in reading.cells}
            if not wanted:
                return
            described = {
                name: " ".join(filter(None, (each.type, each.about))) for name, each in wanted.items()
            }
            said, was_asked = answers.get(piece, described)
            reading.counts += [REQUESTS] * was_asked
            for name, (value, quote) in said.items():
                cell = borne_out(reading.source, wanted[name].type, value, quote)
                if cell and belongs_elsewhere(cell, wanted[name].type, self._labels[name]):
                    cell = None
                if cell:
                    reading.cells[name] = cell
                reading.counts += [BY_MODEL] if cell else [REJECTED] if value else []

    def _columns(self, readings: list[Reading]) -> Iterator[pl.Series]:
        quotes = []
        for name, wanted in self.fields.items():
            cells = [each.cells.get(name) for each in readings]
            values: list[Any] = [cell and cell.value for cell in cells]
            if wanted.type == "number":
                values = [None if value is None else float(value) for value in values]
            yield pl.Series(name, values, _TYPES[wanted.type])
            quotes.append(pl.Series(QUOTE + name, [cell and cell.quote for cell in cells], pl.String))
        yield from quotes
        if self.quotes:
            yield from (
                each.alias(name + self.quotes) for name, each in zip(self.fields, quotes, strict=True)
            )


def _one_of(found: list[Cited], wanted: Wanted) -> Cited | None:
    distinct = {each.value: each.quote for each in found}
    # Two lots of 100 each are not a sum of 100.
    are_parts = wanted.type == "amount" and len({each.lot for each in found} - {""}) > 1
    if (len(distinct) == 1 and not are_parts) or wanted.several == "first":
        return found[0]
    if wanted.several == "join":
        return Cited("；".join(map(str, distinct)), " … ".join(distinct.values()))
    return None


def _pieces(text: str) -> Iterator[str]:
    """They overlap, so that no passage is only in halves."""
    overlap = _PIECE_LENGTH // 20
    for start in range(0, max(len(text) - overlap, 1), _PIECE_LENGTH - overlap):
        yield text[start : start + _PIECE_LENGTH]
