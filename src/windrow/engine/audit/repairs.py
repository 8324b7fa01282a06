"""New selectors for those that broke, from the values that they found on the same pages in a good run."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from windrow.engine.graph.build import Graph
from windrow.engine.history.record import Repair
from windrow.engine.rerun.responses import RecordedResponses
from windrow.errors import WindrowError
from windrow.steps.web._page_step import PageStep
from windrow.steps.web._request_step import PageRequest
from windrow.web.detect.examples import find_like, find_text
from windrow.web.detect.kinds import value_kind
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse.selectors import BadSelector, Extractor

_PAGES = 4
_REQUESTS = 500
_EXAMPLES = 2
_TRIED_VALUES = 12


def propose(graph: Graph, id: str, good: Path, now: Path) -> list[Repair]:
    """Repairs for a step with selectors, from the folders of a good run and of the run that has doubts."""
    step = graph.nodes[id].step
    if not isinstance(step, PageStep) or not step.selectors()[1]:
        return []
    fetches = [
        each.id
        for each in graph.ancestors(graph.nodes[id])
        if isinstance(each.step, PageRequest) and step.column in (None, each.step.into)
    ]
    with suppress(WindrowError, PageFault, BadSelector):
        if pairs := _pairs(fetches[-1], step, good, now) if fetches else []:
            return list(_repairs(id, step, [old for old, _ in pairs], [new for _, new in pairs]))
    return []


def _pairs(fetch: str, step: PageStep, good: Path, now: Path) -> list[tuple[Page, Page]]:
    """Old and new pages of the same requests, on which some field has lost half of its values."""
    pairs, (records, fields) = [], step.selectors()
    with closing(RecordedResponses(good)) as then, closing(RecordedResponses(now)) as later:
        kept = dict(then.ledger.requested_pages(fetch, _REQUESTS))
        for request, reference in (
            each for each in later.ledger.requested_pages(fetch, _REQUESTS) if each[0] in kept
        ):
            old, new = then.pages.page(kept[request]), later.pages.page(reference)
            if new.status < 300 and any(
                _finds_under_half(records, each, [old], [new]) for each in fields.values()
            ):
                pairs.append((old, new))
            if len(pairs) == _PAGES:
                break
    return pairs


def _values(each: str | None, selector: str, pages: list[Page]) -> list[str]:
    extractor = Extractor(each, {"value": selector})
    return [row[0] for page in pages for row in extractor.rows(page) if row[0]]


def _finds_under_half(each: str | None, selector: str, old: list[Page], new: list[Page]) -> bool:
    wanted = _values(each, selector, old)
    return 2 * _count_like(wanted, _values(each, selector, new)) < len(wanted)


def _count_like(wanted: list[str], found: list[str]) -> int:
    """A value of another kind is as good as lost."""
    kinds = set(map(value_kind, wanted))
    return sum(value_kind(each) in kinds for each in found)


def _repairs(id: str, step: PageStep, old: list[Page], new: list[Page]) -> Iterator[Repair]:
    written, fields = step.selectors()
    each = written
    records_broke = each is not None and _finds_under_half(each, ".", old, new)
    for field, selector in fields.items():
        wanted = _values(written, selector, old)
        if 2 * _count_like(wanted, _values(each, selector, new)) >= len(wanted):
            continue
        distinct = list(dict.fromkeys(wanted))[:_TRIED_VALUES]
        examples = [value for value in distinct if any(find_text(page, value, most=1) for page in new)]
        # Where a page is one record, two of its values would make it look like a list.
        likes = find_like(new, examples[: _EXAMPLES if each else 1])
        if likes is None:
            continue

        def fits(
            records: str | None, candidate: str, examples: list[str] = examples, had: int = len(wanted)
        ) -> bool:
            found = _values(records, candidate, new)
            return 2 * len(set(examples) & set(found)) > len(examples) and had <= 2 * len(found) <= 4 * had

        if records_broke and likes.each and (fits(likes.each, selector) or fits(likes.each, likes.selector)):
            yield Repair(id, None, each or "", likes.each, _values(likes.each, ".", new)[:3])
            each, records_broke = likes.each, False
        if not fits(each, selector) and fits(each, likes.selector):
            yield Repair(id, field, selector, likes.selector, _values(each, likes.selector, new)[:3])
