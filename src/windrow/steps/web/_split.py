"""The `split` option of `fetch`."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from windrow.steps.options import Name, Options, option
from windrow.web.splits import Filter, Span


class Range(Options):
    first: str = option(
        "The lowest number, or the first date.", "起始", "最小的数，或最早的日期。", alias="from"
    )
    last: str = option(
        "The highest number, or the last date.", "结束", "最大的数，或最晚的日期。", alias="to"
    )


def plain_splits(splits: dict[str, Any] | None) -> list[Filter | Span]:
    return [
        Span(name, str(how.first), str(how.last))
        if isinstance(how, Range)
        else Filter(name, list(map(str, how)))
        for name, how in (splits or {}).items()
    ]


def _usable(splits: dict[str, Any]) -> dict[str, Any]:
    for split in plain_splits(splits):
        split.whole()
    return splits


_Values = Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=2)]
Splits = Annotated[dict[Name, Range | _Values], AfterValidator(_usable), Field(min_length=1)]
