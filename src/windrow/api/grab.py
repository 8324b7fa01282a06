"""From an address or a saved page to rows, with no selectors."""

import os
import re
from dataclasses import dataclass, field, replace
from mimetypes import MimeTypes
from pathlib import Path
from typing import TYPE_CHECKING, Any

import chardet

from windrow.api.scratch import Report, Settings, Steps, checked_url, fetch_page, run_steps, scratch_workspace
from windrow.errors import FlowError, WindrowError
from windrow.flow.document import Flow
from windrow.flow.escaping import double_braces, literal
from windrow.language import tr
from windrow.web.detect.article import Article, ArticleReader
from windrow.web.detect.buttons import has_next
from windrow.web.detect.listing import Listing, Row
from windrow.web.detect.lists import find_main, is_json
from windrow.web.detect.pager import find_next
from windrow.web.detect.starts import find_late_start
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse import blocks

# The engine and Polars are imported only where a flow runs, which a saved page does not need.
if TYPE_CHECKING:
    import polars as pl

    from windrow.engine.audit.coverage import Coverage
    from windrow.engine.history.result import Result
    from windrow.engine.runtime.ledger import Failure
    from windrow.steps.runtime import Delivery

MAX_FILE_BYTES = 50_000_000
_TYPED_SITE = re.compile(r"(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?(?=$|[/?#])")


@dataclass(frozen=True)
class Grabbed:
    rows: list[Row]
    next: str | None  # the address of the page after the last one that was read
    listing: Listing | None = None  # the selectors; None for an article, or if nothing was found
    deliveries: list["Delivery"] = field(default_factory=list)
    failures: list["Failure"] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # why the rows are not complete
    warnings: list[str] = field(default_factory=list)
    by_script: bool = False  # a script turns the pager, so there may be a next page though `next` is None
    coverage: "Coverage | None" = None  # the rows beside the site's count, if a pager was followed

    @property
    def exit_code(self) -> int:
        return 3 if self.failures or self.problems else 0

    def frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(self.rows, schema=dict.fromkeys(self.rows[0] if self.rows else (), pl.String))

    def as_json(self) -> dict[str, Any]:
        return {"rows": self.rows, "next": self.next}


def grab(
    source: str | Path,
    *,
    base_url: str | None = None,
    pages: int = 1,
    article: bool = False,
    output: str | Path | None = None,
    save: str | Path | None = None,
    http: Settings = None,
    progress: Report = None,
) -> Grabbed:
    """The main list of a web page or a saved one; failing that, its labelled values as one row.

    `base_url` is where a saved page came from. `pages` is the most pages to read, 0 for all.
    `article` reads the page as one article instead. `output` is a file for the rows, and `save` a
    new file for the flow that gives them. `http` holds settings as a flow's `http` does.
    """
    url = _address(source, http)
    _check_usage(url, base_url, pages, save)
    with scratch_workspace() as scratch:
        if url:
            page, encoding = fetch_page(literal([{"urls": [url]}, {"fetch": {}}]), scratch, http), ""
        else:
            page, encoding = _load(Path(source), base_url or "")
        late = url and not pages and not is_json(page) and find_late_start(page.document, page.url)
        if late and late.first:  # all pages were asked for
            url = checked_url(late.first)
            page = fetch_page(literal([{"urls": [url]}, {"fetch": {}}]), scratch, http)
        grabbed = _read(page, article)
        if url and grabbed.listing and grabbed.listing.lacks_scripts():
            # The run fetches the script files that open the records.
            page = fetch_page(
                literal([{"urls": [url]}, {"fetch": {}}, *grabbed.listing.steps()]), scratch, http
            )
            grabbed = _read(page, article)
        if not grabbed.rows:
            if output or save:
                raise WindrowError(nothing_found() + tr(" Nothing was written.", "未写入任何内容。"))
            return grabbed
        if late and late.first:
            grabbed.warnings.append(
                tr(
                    f"That is a later page, so the list was read from {url}.",
                    f"该网址不是第一页，已改从 {url} 开始读取。",
                )
            )
        reading = grabbed.listing.steps() if grabbed.listing else [{"article": {"keep": []}}]
        if url:
            # A pinned record stands on every page.
            once = [{"dedupe": same}] if grabbed.listing and (same := grabbed.listing.identity()) else []
            steps = literal([{"urls": [url]}, {"fetch": _paging(pages)}, *reading, *once])
        else:
            steps = _file_steps(Path(source), encoding, page.url, reading, Path(save or "."))
        goes_on = grabbed.next or grabbed.by_script
        if pages != 1 and not goes_on:
            grabbed.warnings.append(_no_pager())
        if url and pages != 1 and goes_on:
            sink = [{"write_file": _path_text(Path(output))}] if output else []
            grabbed = _with_run(grabbed, run_steps([*steps, *sink], scratch, progress, http))
        elif output:
            grabbed = replace(grabbed, deliveries=_export(grabbed, Path(output)))
    if save:
        _save(Path(save), steps, grabbed, Path(output) if output else None, http)
    return grabbed


def nothing_found() -> str:
    return tr(
        "No list was found on this page. If it is an article, add --article. "
        "If a script draws the list, save the page from your browser and grab the file.",
        "该页面上没有找到列表。如果是文章，请加上 --article；"
        "如果列表由脚本生成，请在浏览器中保存页面后再提取该文件。",
    )


def _no_pager() -> str:
    return tr(
        "No next page was found, so only this one was read. If there are more, use windrow discover, "
        'or "paging" of the fetch step.',
        "没有找到下一页，因此只读取了本页。如有更多页，请用 windrow discover 或 fetch 步骤的“paging”。",
    )


def _address(source: str | Path, http: Settings) -> str | None:
    """None for a file."""
    if isinstance(source, Path):
        return None
    if re.match(r"\s*[a-zA-Z][\w+.-]+://", source):
        return checked_url(source.strip())
    site = _TYPED_SITE.match(source)
    if not site or os.path.lexists(site[0]) or MimeTypes().guess_type(site[0])[0]:
        return None
    from windrow.steps.web._http import read_proxy
    from windrow.web.http.typed import with_scheme

    proxy = (http or {}).get("proxy")
    try:
        return with_scheme(
            source, read_proxy(proxy[0] if isinstance(proxy, list) else proxy) if proxy else None
        )
    except ValueError as error:
        raise FlowError(str(error)) from None


def _check_usage(url: str | None, base_url: str | None, pages: int, save: str | Path | None) -> None:
    if pages < 0:
        raise FlowError(tr("--pages must be a count, or 0 for all.", "--pages 须为页数，0 表示全部。"))
    if url and base_url:
        raise FlowError(tr("--base-url is for a saved page only.", "--base-url 只用于已保存的页面文件。"))
    if not url and pages != 1:
        raise FlowError(
            tr("--pages needs a web address, not a file.", "--pages 只能用于网址，不能用于文件。")
        )
    if base_url:
        checked_url(base_url)
    if save and Path(save).exists():
        raise FlowError(
            tr(
                f"{save} exists already. Choose another name, or delete it.",
                f"{save} 已存在。请换个名称，或先删除它。",
            )
        )


def _load(path: Path, base_url: str) -> tuple[Page, str]:
    """A saved page and its encoding, which is often not the one that it declares."""
    if not path.is_file():
        raise FlowError(
            tr(
                f"There is no file {path}. A web address starts with http:// or https://.",
                f"文件 {path} 不存在。网址须以 http:// 或 https:// 开头。",
            )
        )
    if path.stat().st_size > MAX_FILE_BYTES:
        raise WindrowError(tr(f"{path} is larger than 50 MB.", f"{path} 超过 50 MB。"))
    data = path.read_bytes()
    encoding = chardet.detect(data, max_bytes=MAX_FILE_BYTES, prefer_superset=True)["encoding"]
    if encoding is None or not data.strip():
        raise WindrowError(tr(f"{path} holds no HTML or JSON.", f"{path} 中没有 HTML 或 JSON 内容。"))
    return Page(base_url, data.decode(encoding, "replace")), encoding


def _read(page: Page, article: bool) -> Grabbed:
    following = None if is_json(page) else find_next(page.document, page.url)
    by_script = not (following or is_json(page)) and has_next(page.document, page.url)
    if article:
        try:
            (values,) = ArticleReader().rows(page)
        except PageFault as fault:
            raise WindrowError(str(fault)) from None
        return Grabbed([dict(zip(Article._fields, values, strict=True))], following, by_script=by_script)
    listing = find_main(page)
    lone_form = listing is None or listing.each is None
    if page.fetched and lone_form and (blocks.asks_for_login(page) or (not listing and blocks.blocked(page))):
        raise WindrowError(blocks.describe(page, tr("No list was found", "没有找到列表")))
    grabbed = Grabbed(listing.rows if listing else [], following, listing, by_script=by_script)
    if listing and listing.each and len(listing.rows) < 4 and not listing.link and not is_json(page):
        grabbed.warnings.append(
            tr(
                "This may be no list. For an article, add --article.",
                "这可能不是列表。如果是文章，请加上 --article。",
            )
        )
    return grabbed


def _with_run(first: Grabbed, result: "Result") -> Grabbed:
    rows, failures = result.dicts(), result.failures()
    last = result.page(len(rows) - 1) if rows else None
    return Grabbed(
        rows,
        find_next(last.document, last.url) if last else None,
        first.listing and replace(first.listing, rows=rows),
        result.deliveries,
        failures,
        result.problems,
        first.warnings + result.warnings,
        coverage=next(iter(result.coverage.values()), None),
    )


def _export(grabbed: Grabbed, path: Path) -> list["Delivery"]:
    from windrow.api.export import export

    return export([grabbed.frame()], path)


def _paging(pages: int) -> dict[str, Any]:
    return {"next": "auto", **({"max_pages": pages} if pages else {})}


def _file_steps(path: Path, encoding: str, base_url: str, reading: Steps, flow: Path) -> Steps:
    steps: Steps = [
        {"read_file": {"path": _path_text(path, flow), "format": "text", "encoding": encoding.lower()}}
    ]
    if base_url:
        steps.append({"template": {"text": double_braces(base_url), "into": "page_url"}})
    ((name, options),) = reading[0].items()
    steps += literal([{name: {"column": "text", **options}}, *reading[1:]])
    return steps


def _save(path: Path, steps: Steps, grabbed: Grabbed, output: Path | None, http: Settings) -> None:
    """Where no column tells the rows apart, a rerun replaces the table, which adds no duplicates either."""
    key = grabbed.listing.key() if grabbed.listing else []
    table = re.sub(r"\W+", "_", path.stem).strip("_") or "rows"
    storing = {"mode": "upsert", "key": key} if key else {"mode": "replace"}
    sinks = literal([{"write_table": {"table": table, **storing}}])
    if output:
        sinks.append({"write_file": _path_text(output, path)})
    path.parent.mkdir(parents=True, exist_ok=True)
    Flow.build([*steps, *sinks], name=path.stem, http=http).save(path)


def _path_text(path: Path, flow: Path | None = None) -> str:
    """A path as a flow spells it: relative, if the file is in the flow's folder or below."""
    path = path.expanduser().resolve()
    if flow and path.is_relative_to(folder := flow.resolve().parent):
        path = path.relative_to(folder)
    return double_braces(path.as_posix())
