"""Tells a notice that stands alone in a list, such as a table's "no data" row, from a record."""

from collections.abc import Sequence

from windrow.web.parse import blocks
from windrow.web.parse.html import Element

_SAMPLE = 4


def usual_parts(records: Sequence[Element]) -> list[str]:
    """The tags of the parts that the fullest of a few of the records has."""
    return max(map(_parts, records[-_SAMPLE:]), key=len, default=[])


def find_notice(records: Sequence[Element], usual: list[str], *, one_is_due: bool) -> str | None:
    """The words of the only record on a page, if it is built as a notice and not as a sparse record.

    `usual` is empty on a first page. `one_is_due` says that the site's count leaves just one record to come.
    """
    bodies = [each for each in records if _parts(each) != ["th"] * len(_parts(each)) or each.tag != "tr"]
    if len(bodies) != 1:
        return None
    (record,) = bodies
    parts, words = _parts(record), " ".join(record.text.split())
    worded = blocks.tells_of_none(words) or blocks.tells_of_trouble(words)
    if record.tag == "tr":
        spans = len(parts) == 1 and record.select_one(":scope > [colspan]:not([colspan='1'])") is not None
        is_notice = len(parts) == 1 and (len(usual) > 1 or (spans and worded))
    else:
        is_notice = bool(usual) and not set(parts) & set(usual) and (worded or len(usual) > 1 >= len(parts))
    may_be_a_record = not worded and (one_is_due or record.select_one("a[href]") is not None)
    return words if is_notice and not may_be_a_record else None


def _parts(record: Element) -> list[str]:
    return [each.tag for each in record.children if isinstance(each, Element)]
