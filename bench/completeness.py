"""What the checks for completeness cost a crawl, in CPU time: `uv run bench/completeness.py`. Needs nginx."""

import argparse
import tempfile
from pathlib import Path

import crawl
import crawl_site
from harness import timed

RECORD = {"title": "a", "link": "a::attr(href)", "date": "span"}


def write_lists(root: Path, pages: int) -> None:
    """One long list, and as many lists of one page, in the frame of the site's other pages."""
    before, _, after = crawl_site.sample_page().decode().partition('<div class="facts">')
    for folder, total in (("long", 20 * pages), ("short", 20)):
        (root / folder).mkdir()
        for page in range(1, pages + 1):
            items = "".join(
                f'<li class="item"><a href="/c/{n}.html">第{n}号采购公告</a><span>2024-03-01</span></li>'
                for n in range(20 * page, 20 * page + 20)
            )
            more = f'<a class="next" href="{page + 1}.html">下一页</a>' * (folder == "long" and page < pages)
            body = f'{before}<div><ul>{items}</ul><div class="pages">共 {total} 条 {more}</div>{after}'
            (root / folder / f"{page}.html").write_text(body, encoding="utf-8")


def flows(site: str, pages: int, *, checked: bool) -> dict[str, list[dict]]:
    pager = {"next": "a.next", "total": "auto" if checked else "none"}
    lenient = {"allow_empty": not checked}
    records = {"extract": {"each": "li.item", "fields": RECORD, **lenient}}
    return {
        "lists and their detail pages": [
            {"fetch": {"url": f"{site}/list/1.html", **pager}},
            {"extract": {"each": "div.item", "fields": {"link": "a.name::attr(href)"}, **lenient}},
            {"fetch": "{link}"},
            {"extract": {"fields": crawl_site.FIELDS, **lenient}},
        ],
        "one long list": [{"fetch": {"url": f"{site}/long/1.html", **pager}}, records],
        "lists of one page": [
            {"range": pages},
            {"fetch": {"url": f"{site}/short/{{value}}.html", **pager}},
            records,
        ],
    }


def cpu_seconds(folder: Path, steps: list[dict]) -> float:
    """Of the coordinator and its workers."""
    crawl.save_steps(folder, [*steps, {"write_file": "out.jsonl"}], crawl.CONNECTIONS)
    return timed(crawl.RUN, folder).cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=4000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="a part of the name of the work")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name, "site")
        crawl_site.build(root, options.pages)
        write_lists(root, options.pages)
        with crawl_site.serve(root) as site:
            both = [flows(site, options.pages, checked=each) for each in (True, False)]
            for work in (each for each in both[0] if options.only in each):
                rounds = [
                    [cpu_seconds(Path(tempfile.mkdtemp(dir=name)), each[work]) for each in both]
                    for _ in range(options.rounds)
                ]
                checked, unchecked = map(min, zip(*rounds, strict=True))
                cost = checked / unchecked - 1
                print(f"{work}: {checked:.2f} s with the checks, {unchecked:.2f} s without, {cost:+.1%}")


if __name__ == "__main__":
    main()
