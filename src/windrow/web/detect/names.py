"""Names for columns."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import islice
from statistics import fmean

from windrow.web.detect.blocks import DATE, PRICE
from windrow.web.detect.columns import Column
from windrow.web.detect.kinds import JOB_KINDS, value_kind
from windrow.web.detect.locate import LOOKS

_NAMING_KINDS = ("email", "phone", *JOB_KINDS)


def unique(name: str, taken: Collection[str]) -> str:
    """Databases do not tell names apart by case, so neither does this."""
    folded = {each.casefold() for each in taken}
    names = (name if number == 1 else f"{name}_{number}" for number in range(1, len(taken) + 2))
    return next(each for each in names if each.casefold() not in folded)


def kind_of(value: str) -> str:
    """One of "date", "price" and ""."""
    date = DATE.search(value) if len(value) <= 32 else None
    if date and len(value) - len(date[0]) <= (16 if value.isascii() else 10):
        return "date"
    return "price" if len(value) <= 20 and PRICE.search(value) else ""


def guess_name(column: Column, values: list[str]) -> str:
    """For a text column with no header or label: by its class, or else by what it holds."""
    kind, count = Counter(map(value_kind, values)).most_common(1)[0]
    if kind in _NAMING_KINDS and count >= 0.6 * len(values) and not class_name(column, depth=1):
        return kind
    kind, count = Counter(map(kind_of, values)).most_common(1)[0]
    name = class_name(column, depth=1)
    # A second price is told from the first by its class, while a date's class seldom says more.
    telling = name if kind == "price" else re.search("date|time|publish", name)
    if kind and count >= 0.6 * len(values) and not telling:
        return kind
    if name := name or class_name(column):
        return name
    if all(re.fullmatch(r"[\d,.]+", value) for value in values):
        return "number"
    return "summary" if fmean(map(len, values)) > 60 else "text"


def class_name(column: Column, depth: int = 3) -> str:
    head, block = next(iter(column.blocks.items()))
    for each in islice(block.lineage(), depth):
        if each is head or each is head.parent:
            break
        for name in (each.element.attr("itemprop"), *each.classes):
            if name and len(name) > 2 and not LOOKS.fullmatch(name):
                # In "product-card__price", what comes before the underscores names the record.
                return re.sub(r"\W+", "_", name.rpartition("__")[2].partition("--")[0]).strip("_") or name
    return ""
