"""Steps that turn each row's page, or a column of HTML, into rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from itertools import repeat
from typing import Any, ClassVar, Self

import polars as pl

from windrow.errors import OptionError, did_you_mean
from windrow.flow import plugins
from windrow.language import Text, tr
from windrow.steps.base import Transform
from windrow.steps.options import Column, Columns, Name, option
from windrow.steps.runtime import Context, Outcome, Site
from windrow.tables import frames
from windrow.tables.frames import CAUSE, PAGE
from windrow.tables.late_columns import FURTHER
from windrow.web.failure import PageFault
from windrow.web.messages import Recipe, make
from windrow.web.pages import Page, PageStore
from windrow.web.parse.readers import NOTHING_TO_READ, PageReader, rows_of
from windrow.web.parse.row_selectors import widened
from windrow.web.parse.selectors import BadSelector

NOTHING_FOUND = Text("pages with no match", "没有匹配内容的页面")
UNREAD = Text("rows kept with no page to read", "没有页面可读而原样保留的行")
# A few new records may all lack a part. When so many do, its selector is the likelier cause.
_TOO_MANY_TO_LACK = 8


def page_column(name: str | None) -> str:
    """The hidden column for the page that was fetched `into` a name, or for the latest one."""
    return f"{PAGE}:{name}" if name else PAGE


class PageStep(Transform):
    """Right after a fetch, the planner hands the step's reader to the worker that has the page."""

    in_worker: ClassVar[bool] = True
    reads_pages = True

    column: Name | None = option(
        'A page that was fetched "into" this name, or a column of HTML. By default, the latest page.',
        "来源",
        "用“into”命名的页面，或含 HTML 的列。默认是最近抓取的页面。",
        default=None,
    )
    keep: list[Column] | None = option(
        "The input columns to keep. By default, all.",
        "保留的列",
        "要保留的输入列。默认全部保留。",
        default=None,
    )

    omit: list[Name] | None = option(
        "The input columns to leave out.", "去掉的列", "不需要保留的输入列。", default=None
    )

    def reader(self) -> Recipe:
        """How a worker makes the step's `PageReader`."""
        raise NotImplementedError

    def names(self) -> list[str]:
        """The columns that the reader's rows fill."""
        raise NotImplementedError

    def selectors(self) -> tuple[str | None, dict[str, str]]:
        """Its options `each` and `fields`, if it has selectors for the studio to show and a run to mend."""
        return None, {}

    def for_row(self, cells: Mapping[str, Any]) -> Self:
        """The step with the selectors in these `selector_columns`, and only the fields that have one."""
        return self

    def adds_columns(self) -> bool:
        """Whether a row of the reader's may end in one more cell: a JSON object of further columns."""
        return False

    def keeps_unmatched(self) -> bool:
        """Whether a page that gives no rows keeps its own."""
        return False

    def doubt_of_counts(self, rows_in: int, counters: Mapping[str, float]) -> str | None:
        unmatched = counters.get(NOTHING_FOUND.en, 0) if self.keeps_unmatched() else 0
        if rows_in < _TOO_MANY_TO_LACK or counters.get(UNREAD.en, 0) + unmatched < rows_in:
            return None
        return self.doubt() if unmatched else tr("No row has a page to read.", "所有行都没有可读取的页面。")

    def accepts_any_page(self) -> bool:
        """Whether a page that is unlike the others may give a row all the same."""
        return False

    def reads_where_fetched(self, into: str | None) -> bool:
        """Whether the worker that fetches a page `into` this name can do the reading as well."""
        # That worker calls nothing but the reader, and has not loaded the workspace's plugins.
        only_reads = type(self).apply is PageStep.apply and plugins.is_importable(self.reader()[0])
        return only_reads and self.column in (None, into)

    def may_change_column(self, name: str) -> bool:
        return name in self.names()

    def makes(self, inputs: list[Columns], site: Site) -> Columns:
        (given,) = inputs
        if self.column is None and "" not in given.pages:
            raise OptionError(
                "column",
                tr(
                    'There is no page to read. Put a fetch step first, or name a column of HTML in "column".',
                    "没有可读取的页面。请先添加 fetch 步骤，或用“column”指定含 HTML 的列。",
                ),
            )
        known = [*given.names, *filter(None, given.pages)]
        if self.column and self.column not in known and not given.open:
            message = tr(
                f'There is no page or column "{self.column}".', f"没有名为“{self.column}”的页面或列。"
            )
            raise OptionError("column", message + did_you_mean(self.column, known))
        kept = (given if self.keep is None else given.only(*self.keep)).minus(*self.omit or ())
        return kept.plus(*self.names(), open=self.adds_columns())

    def apply(self, rows: pl.DataFrame, context: Context) -> Outcome:
        readers = self._row_readers(rows)
        found: list[list[list[Any]] | None] = []
        faults: list[str | None] = []
        absent = NOTHING_TO_READ if page_column(self.column) in rows.columns else []
        for page, read in zip(self._pages(rows, context), readers, strict=False):
            try:
                found.append(absent if page is None else read(page))
                faults.append(None)
            except (PageFault, BadSelector) as fault:
                found.append(None)
                faults.append(str(fault))
        return self.assemble(rows, found, faults, context)

    def assemble(
        self,
        rows: pl.DataFrame,
        found: Sequence[list[list[Any]] | None],
        faults: Sequence[str | None],
        context: Context,
    ) -> Outcome:
        """Join what the reader found, or why it refused, to the rows whose pages it read."""
        unmatched, unread = found.count([]), found.count(NOTHING_TO_READ)
        if unmatched and self.keeps_unmatched():
            found = [NOTHING_TO_READ if some == [] else some for some in found]
        parents = [index for index, some in enumerate(found) for _ in some or ()]
        names, values = self.names(), [row for some in found for row in some or ()]
        kept = self._kept(rows)[pl.Series(parents, dtype=pl.UInt32)]
        if not all(values):
            # A row that nothing was read for keeps what it has under these names.
            own = kept.select(
                *(
                    frames.as_text(frames.col(name), kept.schema[name]).alias(name)
                    for name in names
                    if name in kept
                )
            ).to_dict(as_series=False)
            values = [
                row or [own[name][at] if name in own else None for name in names]
                for at, row in enumerate(values)
            ]
        if self.adds_columns():
            names = [*names, FURTHER]
            values = [row if len(row) == len(names) else [*row, None] for row in values]
        columns = list(zip(*values, strict=True)) or [()] * len(names)
        made = [pl.Series(name, cells, dtype=pl.String) for name, cells in zip(names, columns, strict=True)]
        result = kept.with_columns(made)
        for label, count in ((NOTHING_FOUND, unmatched), (UNREAD, unread)):
            if count:
                context.count(label, count)
        failed = None
        if any(faults):
            cause = pl.Series(CAUSE, faults, dtype=pl.String)
            failed = rows.with_columns(cause).filter(cause.is_not_null())
        return Outcome(result, failed, filtered=found.count([]))

    def _kept(self, rows: pl.DataFrame) -> pl.DataFrame:
        kept = rows if self.keep is None else rows[[*self.keep, *frames.hidden(rows.columns)]]
        return kept.drop(pl.selectors.by_name(self.omit or (), require_all=False))

    def _row_readers(self, rows: pl.DataFrame) -> Iterable[Callable[[Page], list[list[Any]]]]:
        """For each row, what reads its page."""
        columns = self.selector_columns()
        if not columns:
            return repeat(partial(rows_of, make(self.reader())))

        @cache
        def reader_for(selectors: tuple[Any, ...]) -> tuple[PageReader, list[str]]:
            step = self.for_row(dict(zip(columns, selectors, strict=True)))
            return make(step.reader()), step.names()

        def read(selectors: tuple[Any, ...], page: Page) -> list[list[Any]]:
            reader, names = reader_for(selectors)
            return widened(rows_of(reader, page), names, self.names())

        texts = rows.select(frames.as_text(frames.col(name), rows.schema[name]) for name in columns)
        return (partial(read, selectors) for selectors in texts.iter_rows())

    def _pages(self, rows: pl.DataFrame, context: Context) -> Iterable[Page | None]:
        if page_column(self.column) in rows.columns:
            store = PageStore(context.pages)
            return (None if kept is None else store.page(kept) for kept in rows[page_column(self.column)])
        if self.column not in rows.columns:
            return [None] * rows.height
        assert self.column
        texts = rows.select(frames.as_text(frames.col(self.column), rows.schema[self.column])).to_series()
        bases = rows["page_url"] if "page_url" in rows.columns else [None] * rows.height
        return (Page(base or "", text or "") for base, text in zip(bases, texts, strict=True))
