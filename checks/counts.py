"""Reports how often a list's own count is found on saved pages, and fails if one is invented.

Usage: python checks/counts.py CORPUS

CORPUS, or its folder `pages`, holds the sets `lists` and `pagination`. counts.csv, which is model-labelled,
has what each page says of its main list. A page that is not in it says nothing.
"""

import csv
import gzip
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from windrow.web.detect.counts import count_in_markup
from windrow.web.detect.lists import find_main
from windrow.web.pages import Page
from windrow.web.parse.selectors import compile_selector
from windrow.web.trail import Count

FOUND_BAR = 0.85


def saved_pages(corpus: Path) -> Iterator[tuple[str, Page]]:
    """Each page once, though some are in both sets."""
    seen = set()
    for folder in (corpus / "lists", corpus / "pagination"):
        for about in map(json.loads, (folder / "truth.jsonl").read_text(encoding="utf-8").splitlines()):
            if (name := about["file"].removesuffix(".html.gz")) not in seen:
                seen.add(name)
                body, encoding = gzip.decompress((folder / about["file"]).read_bytes()), about.get("encoding")
                yield name, Page(about["url"], body.decode(encoding, "replace") if encoding else body)


def count_of(page: Page) -> Count:
    """As a flow made by `grab` would find it."""
    listing = find_main(page)
    if not listing or not listing.each or listing.script:
        return Count()
    return count_in_markup(
        page.document, compile_selector(listing.each).nodes(page.document), first_page=True
    )


def main(corpus: Path) -> int:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8") as file:
        labels = {row["page"]: (row["records"], row["pages"]) for row in csv.DictReader(file)}
    tally: Counter[str] = Counter()
    for name, page in saved_pages(corpus if (corpus / "lists").exists() else corpus / "pages"):
        count, label = count_of(page), labels.get(name, ("", ""))
        right = [
            str(found) == said
            for found, said in zip((count.records, count.pages), label, strict=True)
            if found
        ]
        outcome = "invented" if not all(right) else "found" if right else "missed" if any(label) else "silent"
        tally[outcome] += 1
        if outcome in ("invented", "missed"):
            print(f"{outcome}: {name} says {label}, found {count}")
    stated = len(labels)
    print(f"{tally.total()} pages, of which {stated} state a count")
    print(f"found: {tally['found']}/{stated} (bar {FOUND_BAR:.0%}); invented: {tally['invented']} (bar 0)")
    return int(tally["invented"] > 0 or tally["found"] < FOUND_BAR * stated)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
