"""autoscraper on the tasks that bench/learning.py sends. Prints the seconds for each site."""

import json
import sys
import time
from pathlib import Path

from autoscraper import AutoScraper

seconds = {}
for site, task in json.load(sys.stdin).items():
    start = time.perf_counter()
    pages = [Path(file).read_text(encoding="utf-8") for file in task["files"]]
    scraper = AutoScraper()
    scraper.build(html=pages[0], wanted_dict={name: [value] for name, value in task["examples"].items()})
    for page in pages:
        scraper.get_result_exact(html=page, group_by_alias=True)
    seconds[site] = time.perf_counter() - start
print(json.dumps(seconds))
