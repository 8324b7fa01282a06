"""`grab` on several pages of one site."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from windrow.api.grabbing.flows import file_steps, save_flow
from windrow.api.grabbing.grabbed import Grabbed, export_rows
from windrow.api.grabbing.sources import load_page
from windrow.api.scratch import Report, Settings, Steps, run_steps, scratch_workspace
from windrow.errors import WindrowError
from windrow.flow.escaping import literal
from windrow.language import tr
from windrow.web.detect.article import Article, ArticleReader
from windrow.web.detect.listing import Listing, Row
from windrow.web.detect.lists import is_json
from windrow.web.detect.names import unique
from windrow.web.detect.record.reading import keeping_readings, labels_in
from windrow.web.failure import PageFault
from windrow.web.learning.examples import learn_examples
from windrow.web.learning.template import learn_template
from windrow.web.pages import Page
from windrow.web.parse.readers import FieldReader
from windrow.web.parse.selectors import OR

_MOST_LEARNED_FROM = 30
_MOST_SIGNS = 3


class _Outcome(NamedTuple):
    rows: list[Row]
    problem: str = ""
    signs: Sequence[str] = ()


@dataclass(frozen=True)
class Several:
    examples: Mapping[str, str]
    article: bool
    output: str | Path | None
    save: str | Path | None
    http: Settings

    def from_files(self, paths: list[Path], base_url: str) -> Grabbed:
        encodings: dict[int, str] = {}

        def page_at(index: int) -> Page:
            page, encodings[index] = load_page(paths[index], base_url)
            return page

        grabbed, reading = self._read(list(map(str, paths)), page_at)
        files = [(path, encodings[index]) for index, path in enumerate(paths)]
        return self._keep(grabbed, file_steps(files, base_url, reading, Path(self.save or ".")))

    def from_addresses(self, urls: list[str], progress: Report) -> Grabbed:
        fetching = literal([{"urls": urls}, {"fetch": {}}])
        with scratch_workspace() as scratch:
            result = run_steps(fetching, scratch, progress, self.http)
            fetched, failures = [row["url"] for row in result.iter_dicts()], result.failures()
            if not fetched or (self.examples and failures and failures[0].row == 1):
                raise WindrowError([*(failure.cause for failure in failures), *result.problems][0])

            def page_at(index: int) -> Page:
                page = result.page(index)
                assert page  # its row did not fail
                return page

            grabbed, reading = self._read(fetched, page_at)
        grabbed = replace(grabbed, failures=failures, problems=grabbed.problems + result.problems)
        return self._keep(grabbed, [*fetching, *literal(reading)])

    def _read(self, names: list[str], page_at: Callable[[int], Page]) -> tuple[Grabbed, Steps]:
        """With the steps that read pages so. Only the pages that are learned from are in memory together."""
        stride = -(-len(names) // _MOST_LEARNED_FROM)
        sample = {} if self.article else {index: page_at(index) for index in range(0, len(names), stride)}
        with keeping_readings():
            listing = None if self.article else self._learn(list(sample.values()))
            read = {index: _outcome(listing, page, sample[0]) for index, page in sample.items()}
        rows: list[Row] = []
        problems: list[str] = []
        signs: list[str] = []
        for index, name in enumerate(names):
            outcome = read.get(index) or _outcome(listing, page_at(index), sample.get(0))
            rows += outcome.rows
            signs += outcome.signs
            if outcome.problem:
                problems.append(tr(f"{name}: {outcome.problem}", f"{name}：{outcome.problem}"))
        grabbed = Grabbed(rows, None, listing and replace(listing, rows=rows), problems=problems)
        return grabbed, _reading(listing, signs)

    def _learn(self, pages: list[Page]) -> Listing:
        listing = learn_examples(pages, self.examples) if self.examples else learn_template(pages)
        if listing is None:
            raise WindrowError(
                tr(
                    "No values were found on these pages. Name one with --example NAME=VALUE.",
                    "这些页面上没有识别到数据。请用 --example 列名=值 给出一个例子。",
                )
            )
        return listing

    def _keep(self, grabbed: Grabbed, steps: Steps) -> Grabbed:
        output = Path(self.output) if self.output else None
        if output and grabbed.exit_code and output.exists():
            grabbed.warnings.append(
                tr(f"Rows are missing, so {output} stays as it was.", f"数据不完整，因此没有改动 {output}。")
            )
        elif output and grabbed.rows:
            grabbed = replace(grabbed, deliveries=export_rows(grabbed, output))
        if self.save:
            save_flow(Path(self.save), steps, grabbed, output, self.http)
        return grabbed


def _rows(listing: Listing | None, page: Page) -> list[Row]:
    """As the saved flow reads them. Raises PageFault."""
    if listing is None:
        return [dict(zip(Article._fields, row, strict=True)) for row in ArticleReader().rows(page)]
    if listing.script:
        return listing.on(page).rows
    rows = FieldReader(listing.each, listing.fields, False).rows(page)
    return [dict(zip(listing.fields, row, strict=True)) for row in rows]


def _outcome(listing: Listing | None, page: Page, first: Page | None) -> _Outcome:
    problem = tr("nothing was found on this page.", "该页面上没有找到内容。")
    try:
        rows = _rows(listing, page)
    except PageFault as fault:
        rows, problem = [], str(fault)
    if any(any(row.values()) for row in rows):
        return _Outcome(rows)
    if listing and first and (signs := _signs_of_record(listing, page, first)):
        return _Outcome([dict.fromkeys(listing.fields)], signs=signs)
    return _Outcome(rows, problem)


def _signs_of_record(listing: Listing, page: Page, first: Page) -> list[str]:
    """The first page's labels, by which a page with none of the fields is a record all the same."""
    if listing.each or is_json(page) or any(listing.on(page).rows[0].values()):
        return []
    labels = labels_in(page.document)
    shared = [name for name in labels_in(first.document) if name in labels]
    return shared[:_MOST_SIGNS] if 2 * len(shared) > len(labels) else []


def _reading(listing: Listing | None, signs: list[str]) -> Steps:
    """The signs are read into a passing column, so that a record passes and an error page still fails."""
    if listing is None:
        return [{"article": {"keep": []}}]
    if not signs:
        return listing.steps()
    column = unique("any_label", listing.fields)
    selector = OR.join(f"::label({name})" for name in dict.fromkeys(signs))
    return [*replace(listing, fields=listing.fields | {column: selector}).steps(), {"drop": [column]}]
