"""Crawl speed and memory beside Scrapy, Crawlee and Scrapling: `uv run bench/crawl.py`. Needs nginx."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import crawl_site
from harness import PEERS, WINDROW, Timing, peer_python, report, timed

from windrow import Flow

RUN = [*WINDROW, "run", "flow.yaml"]
CONNECTIONS = 32
PEER_PACKAGES = {"scrapy": "scrapy", "crawlee": "crawlee[parsel]", "scrapling": "scrapling[fetchers]"}
LATENCY, LATENCY_CONNECTIONS = 0.1, 256


def write_flow(folder: Path, site: str, connections: int = CONNECTIONS, lists: int | None = None) -> None:
    """Given `lists`, the list pages are known in advance."""
    if lists:
        start = [{"range": {"end": lists, "into": "n"}}, {"fetch": f"{site}/list/{{n}}.html"}]
    else:
        start = [{"urls": [f"{site}/list/1.html"]}, {"fetch": {"next": "a.next"}}]
    steps = [
        *start,
        {"extract": {"each": "div.item", "fields": {"link": "a.name::attr(href)"}}},
        {"fetch": "{link}"},
        {"extract": {"fields": crawl_site.FIELDS}},
        {"select": ["link", *crawl_site.FIELDS]},
        {"write_file": "windrow.jsonl"},
    ]
    save_steps(folder, steps, connections)


def save_steps(folder: Path, steps: list[dict], connections: int) -> None:
    """The ledger and page keeping are on, as always."""
    Flow.build(steps, http={"per_host": connections, "delay": 0}, folder=folder).save()


def run_steps(folder: Path, steps: list[dict]) -> Timing:
    save_steps(folder, steps, CONNECTIONS)
    return timed(RUN, folder)


def run_windrow(folder: Path, site: str, connections: int = CONNECTIONS, lists: int | None = None) -> Timing:
    write_flow(folder, site, connections, lists)
    return timed(RUN, folder)


def read_rows(path: Path, expected: int) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        rows = sorted(map(json.loads, lines), key=lambda row: row["link"])
    if len({row["link"] for row in rows if row["name"]}) != expected or len(rows) != expected:
        sys.exit(f"{path.name} does not have each of the {expected} pages once")
    return rows


def race(folder: Path, pages: int, peers: list[str], corpus: Path | None) -> None:
    size = crawl_site.build(folder / "site", pages, corpus)
    with crawl_site.serve(folder / "site") as site:
        timings = {"windrow": run_windrow(folder, site)}
        ours = read_rows(folder / "windrow.jsonl", pages)
        for name in peers:
            arguments = [
                f"{site}/list/1.html",
                json.dumps(crawl_site.FIELDS),
                str(CONNECTIONS),
                f"{name}.jsonl",
            ]
            timings[name] = timed(
                [*peer_python(PEER_PACKAGES[name]), PEERS / f"crawl_{name}.py", *arguments], folder
            )
            if read_rows(folder / f"{name}.jsonl", pages) != ours:
                sys.exit(f"{name} and windrow give different rows")
    report(
        f"{pages:,} {'saved' if corpus else 'invented'} pages of {size / 1000:.0f} KB; equal outputs",
        timings,
    )


def follow(folder: Path, pages: int) -> None:
    crawl_site.build(folder / "site", pages)
    with crawl_site.serve(folder / "site") as site:
        steps = [
            {"crawl": {"url": f"{site}/list/1.html", "follow": "/list/", "detail": "/company/"}},
            {"extract": {"fields": crawl_site.FIELDS}},
            {"rename": {"page_url": "link"}},
            {"select": ["link", *crawl_site.FIELDS]},
            {"write_file": "windrow.jsonl"},
        ]
        timings = {"windrow": run_steps(folder, steps)}
        arguments = [
            f"{site}/list/1.html",
            json.dumps(crawl_site.FIELDS),
            str(CONNECTIONS),
            "scrapy.jsonl",
            "rules",
        ]
        timings["CrawlSpider"] = timed(
            [*peer_python("scrapy"), PEERS / "crawl_scrapy.py", *arguments], folder
        )
    if read_rows(folder / "scrapy.jsonl", pages) != read_rows(folder / "windrow.jsonl", pages):
        sys.exit("CrawlSpider and windrow give different rows")
    report(f"Following links by pattern to {pages:,} pages; equal outputs", timings)


def frontier(folder: Path) -> None:
    """Each hub links to 1,000 pages, and all hubs are read before the first of those."""
    print("\nPeak memory by the number of queued URLs")
    (folder / "site/item").mkdir(parents=True)
    (folder / "site/item/page.html").write_text("<p>an item", encoding="utf-8")
    for hub in range(1000):
        links = "".join(f'<a href="/item/page.html?{hub}-{number}"></a>' for number in range(1000))
        (folder / f"site/hub{hub}.html").write_text(links, encoding="utf-8")
    with crawl_site.serve(folder / "site") as site:
        for hubs in (100, 1000):
            names = [f"hub{hub}" for hub in range(hubs)]
            (folder / "site/start.html").write_text(
                "".join(f'<a href="{name}.html"></a>' for name in names), "utf-8"
            )
            crawl = {"url": f"{site}/start.html", "follow": "/hub", "detail": "/item/", "depth": 2}
            timing = run_steps(folder, [{"crawl": crawl}, {"limit": 1}])
            print(f"  {hubs * 1000:,} URLs: {timing.peak_mb:.0f} MB, {timing.seconds:.2f} s")


def latency(folder: Path, pages: int) -> None:
    crawl_site.build(folder / "site", pages)
    lists = pages // crawl_site.PER_LIST
    with crawl_site.serve(folder / "site", LATENCY) as site:
        timing = run_windrow(folder, site, LATENCY_CONNECTIONS, lists)
    read_rows(folder / "windrow.jsonl", pages)
    rate, ceiling = (pages + lists) / timing.seconds, LATENCY_CONNECTIONS / LATENCY
    print(f"\n{LATENCY * 1000:.0f} ms latency, {LATENCY_CONNECTIONS} connections, start-up included")
    print(
        f"  {timing.seconds:.2f} s, {rate:,.0f} pages/s: {rate / ceiling:.0%} of the {ceiling:,.0f} possible"
    )


def memory(folder: Path, pages: int) -> None:
    peaks = []
    print("\nPeak memory, all processes together")
    for count in (pages, 10 * pages):
        crawl_site.build(folder / f"site{count}", count)
        with crawl_site.serve(folder / f"site{count}") as site:
            timing = run_windrow(folder, site)
        read_rows(folder / "windrow.jsonl", count)
        peaks.append(timing.peak_mb)
        print(
            f"  {count:,} pages: {peaks[-1]:.0f} MB ({peaks[-1] / peaks[0] - 1:+.0%}), {timing.seconds:.2f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help="any of race, follow, frontier, latency, memory; by default all"
    )
    parser.add_argument("--pages", type=int, default=20_000)
    parser.add_argument("--peers", nargs="*", choices=PEER_PACKAGES, default=list(PEER_PACKAGES))
    parser.add_argument("--corpus", type=Path, help="race on the saved .html.gz pages in this folder")
    options = parser.parse_args()
    parts = {
        "race": lambda folder: race(folder, options.pages, options.peers, options.corpus),
        "follow": lambda folder: follow(folder, options.pages),
        "frontier": frontier,
        "latency": lambda folder: latency(folder, options.pages),
        "memory": lambda folder: memory(folder, options.pages),
    }
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
