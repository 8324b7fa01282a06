"""Learning from ten record pages: the time of Windrow and of autoscraper, on the same pages in one run.

Usage: python bench/learning.py CORPUS

CORPUS, or its folder `details`, holds truth.jsonl and the pages. A site has two or three, which are repeated
to make ten files. Each contender is given the first page's values, and is timed from opening the files to
having a row for each, without the start of its process.
"""

import gzip
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from typing import Any

from harness import PEERS, peer_python

import windrow

PAGES = 10
TARGET_SECONDS = 2


def tasks_in(corpus: Path, scratch: Path) -> dict[str, dict[str, Any]]:
    sites = defaultdict(list)
    for case in map(json.loads, (corpus / "truth.jsonl").read_text(encoding="utf-8").splitlines()):
        sites[case["site"]].append(case)
    tasks = {}
    for site, cases in sites.items():
        files = [scratch / f"{site}-{number}.html" for number in range(PAGES)]
        for file, case in zip(files, cycle(cases)):
            markup = gzip.decompress((corpus / case["file"]).read_bytes()).decode(case["encoding"], "replace")
            file.write_text(markup, encoding="utf-8")
        tasks[site] = {"files": list(map(str, files)), "examples": cases[0]["shown"]}
    return tasks


def seconds_of(task: dict[str, Any]) -> float:
    start = time.perf_counter()
    rows = windrow.grab(list(map(Path, task["files"])), examples=task["examples"]).rows
    assert len(rows) == PAGES
    return time.perf_counter() - start


def main(corpus: Path) -> int:
    corpus = corpus if (corpus / "truth.jsonl").exists() else corpus / "details"
    with tempfile.TemporaryDirectory() as scratch:
        tasks = tasks_in(corpus, Path(scratch))
        ours = {site: seconds_of(task) for site, task in tasks.items()}
        command = [*peer_python("autoscraper==1.1.14"), str(PEERS / "learning_autoscraper.py")]
        answer = subprocess.run(
            command, input=json.dumps(tasks), stdout=subprocess.PIPE, text=True, check=True
        )
    theirs = json.loads(answer.stdout)
    for name, seconds in (("windrow", ours), ("autoscraper", theirs)):
        slowest = max(seconds, key=seconds.get)
        median = statistics.median(seconds.values())
        print(f"{name:<12} median {median:.2f} s, longest {seconds[slowest]:.2f} s ({slowest})")
    print(f"Over {len(ours)} sites, windrow is {sum(theirs.values()) / sum(ours.values()):.1f}x as fast")
    return int(max(ours.values()) >= TARGET_SECONDS)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
