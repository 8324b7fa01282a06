"""From an address or a saved page to rows, with no selectors."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from windrow.api.grabbing.flows import file_steps, path_text, save_flow
from windrow.api.grabbing.grabbed import Grabbed, export_rows
from windrow.api.grabbing.sources import address_of, load_page
from windrow.api.scratch import Report, Settings, checked_url, fetch_page, run_steps, scratch_workspace
from windrow.errors import FlowError, WindrowError
from windrow.flow.escaping import literal
from windrow.language import tr
from windrow.web.detect.article import Article, ArticleReader
from windrow.web.detect.buttons import has_next
from windrow.web.detect.lists import find_main, is_json
from windrow.web.detect.pager import find_next
from windrow.web.detect.starts import find_late_start
from windrow.web.failure import PageFault
from windrow.web.pages import Page
from windrow.web.parse import blocks

# The engine and Polars are imported only where a flow runs, which a saved page does not need.
if TYPE_CHECKING:
    from windrow.engine.history.result import Result


__all__ = ["Grabbed", "grab", "nothing_found"]


def grab(
    source: str | Path | Iterable[str | Path],
    *,
    examples: Mapping[str, object] | None = None,
    base_url: str | None = None,
    pages: int = 1,
    article: bool = False,
    output: str | Path | None = None,
    save: str | Path | None = None,
    http: Settings = None,
    progress: Report = None,
) -> Grabbed:
    """The main list of a web page or a saved one; failing that, its labelled values as one row.

    Several pages of one site give a row each. `examples` are values on the first page, by the names of
    their columns. `base_url` is where a saved page came from. `pages` is the most pages to read, 0 for all.
    `article` reads the page as one article instead. `output` is a file for the rows, and `save` a
    new file for the flow that gives them. `http` holds settings as a flow's `http` does.
    """
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    urls = [address_of(each, http) for each in sources]
    values = _checked_examples(examples or {}, article)
    _check_sources(urls, pages)
    _check_usage(urls[0], base_url, pages, save)
    if len(sources) > 1:
        from windrow.api.grabbing.several import Several

        several = Several(values, article, output, save, http)
        if all(urls):
            return several.from_addresses([url for url in urls if url], progress)
        return several.from_files(list(map(Path, sources)), base_url or "")
    source, url = sources[0], urls[0]
    with scratch_workspace() as scratch:
        if url:
            page, encoding = fetch_page(literal([{"urls": [url]}, {"fetch": {}}]), scratch, http), ""
        else:
            page, encoding = load_page(Path(source), base_url or "")
        late = url and not pages and not is_json(page) and find_late_start(page.document, page.url)
        if late and late.first:  # all pages were asked for
            url = checked_url(late.first)
            page = fetch_page(literal([{"urls": [url]}, {"fetch": {}}]), scratch, http)
        grabbed = _read(page, article, values)
        if url and grabbed.listing and grabbed.listing.lacks_scripts():
            # The run fetches the script files that open the records.
            page = fetch_page(
                literal([{"urls": [url]}, {"fetch": {}}, *grabbed.listing.steps()]), scratch, http
            )
            grabbed = _read(page, article, values)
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
            steps = file_steps([(Path(source), encoding)], page.url, reading, Path(save or "."))
        goes_on = grabbed.next or grabbed.by_script
        if pages != 1 and not goes_on:
            grabbed.warnings.append(_no_pager())
        if url and pages != 1 and goes_on:
            sink = [{"write_file": path_text(Path(output))}] if output else []
            grabbed = _with_run(grabbed, run_steps([*steps, *sink], scratch, progress, http))
        elif output:
            grabbed = replace(grabbed, deliveries=export_rows(grabbed, Path(output)))
    if save:
        save_flow(Path(save), steps, grabbed, Path(output) if output else None, http)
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


def _checked_examples(examples: Mapping[str, object], article: bool) -> dict[str, str]:
    values = {name.strip(): "" if value is None else str(value).strip() for name, value in examples.items()}
    if values and article:
        raise FlowError(tr("Give --example or --article, not both.", "--example 与 --article 不能同时使用。"))
    if not all(values) or not all(values.values()):
        raise FlowError(
            tr("An example needs a name and a value, as in price=88.", "例子须有列名和值，例如 价格=88。")
        )
    return values


def _check_sources(urls: list[str | None], pages: int) -> None:
    if not urls:
        raise FlowError(tr("Give at least one page.", "请至少给出一个页面。"))
    if any(urls) and not all(urls):
        raise FlowError(tr("Give addresses or saved pages, not both.", "网址与已保存的页面文件不能混用。"))
    if len(urls) > 1 and pages != 1:
        raise FlowError(tr("--pages starts from one address only.", "--pages 只能从一个网址开始翻页。"))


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


def _read(page: Page, article: bool, examples: Mapping[str, str]) -> Grabbed:
    following = None if is_json(page) else find_next(page.document, page.url)
    by_script = not (following or is_json(page)) and has_next(page.document, page.url)
    if article:
        try:
            (values,) = ArticleReader().rows(page)
        except PageFault as fault:
            raise WindrowError(str(fault)) from None
        return Grabbed([dict(zip(Article._fields, values, strict=True))], following, by_script=by_script)
    if examples:
        from windrow.web.learning.examples import learn_examples

        learned = learn_examples([page], examples).on(page)
        return Grabbed(learned.rows, following, learned, by_script=by_script)
    listing = find_main(page)
    lone_form = listing is None or listing.each is None
    may_be_notice = lone_form and not is_json(page) and blocks.is_headed_as_block(page)
    is_blocked = (may_be_notice or not listing) and blocks.blocked(page)
    if page.fetched and lone_form and (blocks.asks_for_login(page) or is_blocked):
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


def _paging(pages: int) -> dict[str, Any]:
    return {"next": "auto", **({"max_pages": pages} if pages else {})}
