"""Crawl speed and memory beside Scrapy, Crawlee and Scrapling: `uv run bench/crawl.py`. Needs nginx."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import crawl_site
from harness import PEERS, WINDROW, Timing, peer_python, report, timed

from windrow import Flow
from windrow.web.browser.program import find_browser

RUN = [*WINDROW, "run", "flow.yaml"]
CONNECTIONS = 32
PEER_PACKAGES = {
    "scrapy": "scrapy",
    "crawlee": "crawlee[parsel,playwright]",
    "scrapling": "scrapling[fetchers]",
}
LATENCY, LATENCY_CONNECTIONS = 0.1, 256
HOSTS, PER_HOST, ALL_HOSTS_CONNECTIONS = 500, 2, 512
TABS = 8


def write_flow(folder: Path, site: str, connections: int = CONNECTIONS, lists: int | None = None) -> None:
    """Given `lists`, the list pages are known in advance."""
    known = [{"range": {"end": lists, "into": "n"}}, {"fetch": f"{site}/list/{{n}}.html"}]
    save_steps(folder, [*(known if lists else chain_of_lists(site)), *details()], connections)


def chain_of_lists(site: str) -> list[dict]:
    return [{"urls": [f"{site}/list/1.html"]}, {"fetch": {"next": "a.next"}}]


def details(fields: dict[str, str] = crawl_site.FIELDS, step: str = "fetch") -> list[dict]:
    """The steps that follow the list pages."""
    return [
        {"extract": {"each": "div.item", "fields": {"link": "a.name::attr(href)"}}},
        {step: "{link}"},
        {"extract": {"fields": fields}},
        {"select": ["link", *fields]},
        {"write_file": "windrow.jsonl"},
    ]


def save_steps(folder: Path, steps: list[dict], connections: int) -> None:
    """The ledger and page keeping are on, as always."""
    Flow.build(steps, http={"per_host": connections, "delay": 0}, folder=folder).save()


def run_steps(folder: Path, steps: list[dict], connections: int = CONNECTIONS) -> Timing:
    save_steps(folder, steps, connections)
    authority = folder / "site/authority.pem"
    return timed(RUN, folder, {"SSL_CERT_FILE": str(authority)} if authority.exists() else None)


def run_windrow(folder: Path, site: str, connections: int = CONNECTIONS, lists: int | None = None) -> Timing:
    write_flow(folder, site, connections, lists)
    return timed(RUN, folder)


def read_rows(path: Path, expected: int) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as lines:
        rows = sorted(map(json.loads, lines), key=lambda row: row["link"])
    if len({row["link"] for row in rows if row["name"]}) != expected or len(rows) != expected:
        sys.exit(f"{path.name} does not have each of the {expected} pages once")
    return rows


def run_peers(
    folder: Path, peers: list[str], pages: int, starts: list[str], **given: object
) -> dict[str, Timing]:
    """Each must give the rows that Windrow has just written. `given` goes into the peers' job.json."""
    ours, timings = read_rows(folder / "windrow.jsonl", pages), {}
    job = {"starts": starts, "fields": crawl_site.FIELDS, "connections": CONNECTIONS, "per_host": CONNECTIONS}
    (folder / "job.json").write_text(json.dumps(job | given), encoding="utf-8")
    for name in peers:
        python = peer_python(PEER_PACKAGES[name], "uvloop")
        timings[name] = timed([*python, PEERS / f"crawl_{name}.py", "job.json", f"{name}.jsonl"], folder)
        if read_rows(folder / f"{name}.jsonl", pages) != ours:
            sys.exit(f"{name} and windrow give different rows")
    return timings


def race(folder: Path, options: argparse.Namespace) -> None:
    fields = crawl_site.XPATH_FIELDS if options.xpath else crawl_site.FIELDS
    size = crawl_site.build(folder / "site", options.pages, options.corpus, gzipped=options.https)
    with crawl_site.serve(folder / "site", https=options.https) as site:
        ours = run_steps(folder, [*chain_of_lists(site), *details(fields)])
        peers = run_peers(folder, options.peers, options.pages, [f"{site}/list/1.html"], fields=fields)
    pages = f"{options.pages:,} {'saved' if options.corpus else 'invented'} pages of {size / 1000:.0f} KB"
    how = f"{'XPath' if options.xpath else 'CSS'}, {'HTTPS with gzip' if options.https else 'HTTP'}"
    report(f"{pages}; {how}; equal outputs", {"windrow": ours, **peers})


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
        ours = run_steps(folder, steps)
        peers = run_peers(folder, ["scrapy"], pages, [f"{site}/list/1.html"], by_rules=True)
    report(f"Following links by pattern to {pages:,} pages; equal outputs", {"windrow": ours, **peers})


def hosts(folder: Path, pages: int, peers: list[str]) -> None:
    """The list pages are known, and are dealt out among the hosts. Each links to pages of its own host."""
    crawl_site.build(folder / "site", pages)
    with crawl_site.serve(folder / "site", LATENCY, hosts=HOSTS) as site:
        sites = [site.replace("127.0.0.1", address) for address in crawl_site.addresses(HOSTS)]
        lists = [f"{sites[n % HOSTS]}/list/{n + 1}.html" for n in range(pages // crawl_site.PER_LIST)]
        ours = run_steps(folder, [{"urls": lists}, {"fetch": "{url}"}, *details()], PER_HOST)
        limits = {"connections": ALL_HOSTS_CONNECTIONS, "per_host": PER_HOST}
        theirs = run_peers(folder, peers, pages, lists, lists_known=True, **limits)
    title = f"{pages:,} pages on {min(HOSTS, len(lists))} hosts with {LATENCY * 1000:.0f} ms of latency"
    report(f"{title}; equal outputs", {"windrow": ours, **theirs})


def browse(folder: Path, pages: int) -> None:
    """Each detail page is a shell whose script fetches the content."""
    crawl_site.build(folder / "site", pages)
    with crawl_site.serve(folder / "site", scripted=True) as site:
        ours = run_steps(folder, [*chain_of_lists(site), *details(step="browse")], TABS)
        starts = [f"{site}/list/1.html"]
        peers = run_peers(folder, ["crawlee"], pages, starts, connections=TABS, browser=find_browser())
    report(f"{pages:,} pages in a browser, {TABS} at a time; equal outputs", {"windrow": ours, **peers})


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
        "parts",
        nargs="*",
        help="any of race, follow, hosts, browse, frontier, latency, memory; by default all",
    )
    parser.add_argument("--pages", type=int, default=20_000)
    parser.add_argument("--browser-pages", type=int, default=200)
    parser.add_argument("--peers", nargs="*", choices=PEER_PACKAGES, default=list(PEER_PACKAGES))
    parser.add_argument("--corpus", type=Path, help="race on the saved .html.gz pages in this folder")
    parser.add_argument("--xpath", action="store_true", help="race with fields in XPath")
    parser.add_argument("--https", action="store_true", help="race over HTTPS, with gzip")
    options = parser.parse_args()
    parts = {
        "race": lambda folder: race(folder, options),
        "follow": lambda folder: follow(folder, options.pages),
        "hosts": lambda folder: hosts(folder, options.pages, options.peers),
        "browse": lambda folder: browse(folder, options.browser_pages),
        "frontier": frontier,
        "latency": lambda folder: latency(folder, options.pages),
        "memory": lambda folder: memory(folder, options.pages),
    }
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
