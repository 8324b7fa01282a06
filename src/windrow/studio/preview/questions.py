"""What the editor asks of all the rows at a step, where the sample could mislead."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import polars as pl

from windrow.errors import WindrowError
from windrow.language import tr
from windrow.steps.options import Column
from windrow.steps.values._correction import Correction
from windrow.studio import cells
from windrow.studio.models import Model
from windrow.studio.preview.models import (
    CellChange,
    Corrected,
    Digits,
    DigitsQuestion,
    Group,
    Question,
    Similar,
    SimilarQuestion,
)
from windrow.tables import numbers
from windrow.tables.keys import text_of
from windrow.tables.operators.fuzzy import count_values, merges
from windrow.tables.values.numbers import to_digits
from windrow.tables.values.typed import is_among
from windrow.tables.values.work import Work

_SHOWN_GROUPS = 2000
_CELLS_WHEN_UNSURE = 3  # that name a row, if not all rows could be seen


class Rows(NamedTuple):
    sample: pl.DataFrame
    read_all: Callable[[], Iterable[pl.DataFrame]] | None  # None if the sample must do
    masked: Callable[[pl.DataFrame], pl.DataFrame]  # hides the secrets in addresses

    def batches(self) -> Iterable[pl.DataFrame]:
        return self.read_all() if self.read_all else [self.sample]


def answer(question: Question, rows: Rows) -> Model:
    if question.column not in rows.sample.columns:
        raise WindrowError(tr("The preview has no values in that column.", "预览中没有这一列的值。"))
    if isinstance(question, SimilarQuestion):
        return _similar(question, rows)
    if isinstance(question, DigitsQuestion):
        return _digits(question, rows)
    return _corrected(question, rows)


def _similar(question: SimilarQuestion, rows: Rows) -> Similar:
    counts = count_values(map(rows.masked, rows.batches()), question.column)
    members: dict[str, list[str]] = defaultdict(list)
    for spelling, commonest in merges(counts, question.similarity).items():
        members[commonest].append(spelling)
    groups = [
        Group(
            values=[
                cells.Common(value=value, times=counts[value])
                for value in (commonest, *sorted(others, key=counts.__getitem__, reverse=True))
            ]
        )
        for commonest, others in members.items()
    ]
    groups.sort(key=lambda group: sum(each.times for each in group.values), reverse=True)
    return Similar(
        groups=groups[:_SHOWN_GROUPS],
        more=len(groups[_SHOWN_GROUPS:]),
        cells=counts.total(),
        whole=rows.read_all is not None,
    )


def _digits(question: DigitsQuestion, rows: Rows) -> Digits:
    def figures(batch: pl.DataFrame) -> pl.DataFrame:
        work = Work(batch.lazy())
        figure = to_digits(text_of(question.column, batch.schema).str.strip_chars(), work)
        return work.rows.select(figure=figure).collect()

    found = numbers.survey(map(figures, rows.batches()), "figure", {"figure": pl.String()}, past_others=True)
    return Digits(whole=found.whole, places=found.places)


def _corrected(change: CellChange, rows: Rows) -> Corrected:
    texts = cells.as_texts(rows.sample)
    if not 0 <= change.row < texts.height:
        raise WindrowError(tr("That cell is no longer in the preview.", "该单元格已不在预览中。"))
    row, shown = (each.row(change.row, named=True) for each in (texts, rows.masked(texts)))
    plain = {name: text or "" for name, text in row.items() if text == shown[name]}
    if change.column not in plain:
        raise WindrowError(tr("A cell with a secret cannot be corrected.", "含有密钥的单元格不能修正。"))
    corrected = Corrected(column=change.column, old=plain.pop(change.column), new=change.new)
    Correction(column=Column(change.column), new=change.new).cell(rows.sample.schema[change.column])
    if not change.all_alike:
        # The column that is most like a key comes first, so that later data is the least likely to match too.
        names = sorted(
            plain, key=lambda name: (len(plain[name]) > cells.SHOWN_CHARACTERS, -texts[name].n_unique())
        )
        corrected.row = _singling_out(corrected, {name: plain[name] for name in names}, rows)
    return corrected


def _singling_out(cell: Corrected, others: dict[str, str], rows: Rows) -> dict[str, str]:
    """The first few of the row's other cells that no other row with the old value has."""
    rivals: Counter[tuple[bool, ...]] = Counter()  # by which of `others` they share
    for batch in rows.batches():
        alike = batch.filter(is_among(cell.column, batch.schema, [cell.old]))
        shared = [is_among(name, batch.schema, [text]).alias(name) for name, text in others.items()]
        rivals.update(alike.select(shared).iter_rows() if shared else [()] * alike.height)
    least = 1 if rows.read_all else _CELLS_WHEN_UNSURE
    chosen: dict[str, str] = {}
    for index, (name, text) in enumerate(others.items()):
        left = Counter({shares: times for shares, times in rivals.items() if shares[index]})
        if len(chosen) < least or left.total() < rivals.total():
            chosen[name], rivals = text, left
    if not rivals.total():
        raise WindrowError(
            tr(
                'This row is only so in the sample. Click "Use all rows" first.',
                "这一行只在样本中如此。请先点击“用全部数据计算”。",
            )
        )
    if rivals.total() > 1:
        raise WindrowError(
            tr(
                f"{rivals.total():,} rows are the same in every column. To correct only one, number the rows "
                "first.",
                f"有 {rivals.total():,} 行的每一列都相同。如果只想改其中一行，请先添加行号。",
            )
        )
    return chosen
