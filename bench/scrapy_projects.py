"""One Scrapy project, run by `scrapy crawl` and as a source: `uv run bench/scrapy_projects.py`."""

import argparse
import os
import statistics
import sys
import tempfile
from pathlib import Path

import crawl_site
from crawl import read_rows
from harness import WINDROW, timed

from windrow import Flow

SETTINGS = """
SPIDER_MODULES = ["directory"]
ITEM_PIPELINES = {"directory.Trim": 1}
DOWNLOADER_MIDDLEWARES = {"directory.Sign": 1}
CONCURRENT_REQUESTS = CONCURRENT_REQUESTS_PER_DOMAIN = 32
LOG_LEVEL = "INFO"
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
"""
SPIDER = f"""
import scrapy

class Directory(scrapy.Spider):
    name = "directory"

    async def start(self):
        yield scrapy.Request(self.site + "/list/1.html")

    def parse(self, response):
        yield from response.follow_all(css="a.name", callback=self.detail, cb_kwargs={{"kind": "firm"}})
        yield from response.follow_all(css="a.next")

    def detail(self, response, kind):
        fields = {{name: response.css(css + "::text").get() for name, css in {crawl_site.FIELDS}.items()}}
        yield {{"link": response.url, "kind": kind}} | fields

class Sign:
    def process_request(self, request):
        request.headers["X-Client"] = "bench"

class Trim:
    def process_item(self, item):
        return item | {{"name": item["name"].strip()}}
"""
LATENCY = 0.001


def commands(folder: Path, site: str) -> dict[str, list[str]]:
    """Each writes rows.jsonl."""
    files = {
        "scrapy.cfg": "[settings]\ndefault = settings\n",
        "settings.py": SETTINGS,
        "directory.py": SPIDER,
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    own = [sys.executable, "-m", "scrapy", "crawl", "directory", "-a", f"site={site}", "-O", "rows.jsonl"]
    found = {"scrapy crawl": own}
    for processes in (1, 2):
        source = {"project": ".", "spider": "directory", "args": {"site": site}, "processes": processes}
        steps = [{"scrapy": source}, {"write_file": "rows.jsonl"}]
        Flow.build(steps, name=f"in{processes}", folder=folder).save()
        found[f"windrow, processes: {processes}"] = [*WINDROW, "run", f"in{processes}.yaml"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=15_000)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        crawl_site.build(folder / "site", options.pages)
        with crawl_site.serve(folder / "site", LATENCY) as site:
            contenders, expected = commands(folder, site), None
            timings: dict[str, list[tuple[float, float]]] = {each: [] for each in contenders}
            for contender, command in [*contenders.items()] * options.rounds:
                before = sum(os.times()[2:4])
                timings[contender].append((timed(command, folder).seconds, sum(os.times()[2:4]) - before))
                rows = read_rows(folder / "rows.jsonl", options.pages)
                if rows != (expected := expected or rows):
                    sys.exit(f"{contender} gave other items than scrapy crawl")
                (folder / "rows.jsonl").unlink()
    print(f"{options.pages:,} pages; the median of {options.rounds} round(s)")
    medians = {
        each: list(map(statistics.median, zip(*pairs, strict=True))) for each, pairs in timings.items()
    }
    for contender, (seconds, cpu) in medians.items():
        ratio = medians["scrapy crawl"][0] / seconds
        print(f"  {contender:<22} {seconds:6.1f} s  {cpu:6.1f} s of CPU  {ratio:.2f}x")


if __name__ == "__main__":
    main()
