"""`grab` on several pages of one site."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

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
from windrow.web.detect.record.reading import labels_in
from windrow.web.failure import PageFault
from windrow.web.learning.examples import learn_examples
from windrow.web.learning.template import learn_template
from windrow.web.pages import Page
from windrow.web.parse.readers import FieldReader

_MOST_LEARNED_FROM = 30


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

        grabbed = self._read(list(map(str, paths)), page_at)
        files = [(path, encodings[index]) for index, path in enumerate(paths)]
        return self._keep(grabbed, file_steps(files, base_url, _reading(grabbed), Path(self.save or ".")))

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

            grabbed = self._read(fetched, page_at)
        grabbed = replace(grabbed, failures=failures, problems=grabbed.problems + result.problems)
        return self._keep(grabbed, [*fetching, *literal(_reading(grabbed))])

    def _read(self, names: list[str], page_at: Callable[[int], Page]) -> Grabbed:
        """Only the pages that are learned from are in memory together."""
        stride = -(-len(names) // _MOST_LEARNED_FROM)
        sample = {} if self.article else {index: page_at(index) for index in range(0, len(names), stride)}
        listing = None if self.article else self._learn(list(sample.values()))
        rows: list[Row] = []
        problems = []
        for index, name in enumerate(names):
            page = sample.get(index) or page_at(index)
            if listing and _only_lacks_fields(listing, page, sample[0]):
                rows.append(dict.fromkeys(listing.fields))
                continue
            try:
                found = _rows(listing, page)
            except PageFault as fault:
                problems.append(f"{name}: {fault}")
                continue
            rows += found
            if not any(any(row.values()) for row in found):
                problems.append(
                    tr(f"{name}: nothing was found on this page.", f"{name}：该页面上没有找到内容。")
                )
        return Grabbed(rows, None, listing and replace(listing, rows=rows), problems=problems)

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


def _only_lacks_fields(listing: Listing, page: Page, first: Page) -> bool:
    """Whether a page with none of the fields is a record all the same, by the first one's labels."""
    if listing.each or is_json(page) or any(listing.on(page).rows[0].values()):
        return False
    labels = labels_in(page.document).keys()
    return 2 * len(labels & labels_in(first.document).keys()) > len(labels)


def _reading(grabbed: Grabbed) -> Steps:
    if grabbed.listing is None:
        return [{"article": {"keep": []}}]
    steps = grabbed.listing.steps()
    if not grabbed.problems and not all(any(row.values()) for row in grabbed.rows):
        steps[-1]["extract"]["allow_empty"] = True
    return steps
