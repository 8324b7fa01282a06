"""Web tables with merged cells: how many Windrow and pandas.read_html get right.

Usage: python bench/tables.py [CORPUS [FIRST_SEED]]

Generated pages are read by `grab` and by `read_file`. From the saved pages under CORPUS, the tables with
spans are taken, with a number in each cell; Chromium's layout says where each number belongs.
"""

import gzip
import json
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

from harness import PEERS, peer_python
from span_tables import KINDS, Cells, Table, case

import windrow
from windrow.errors import WindrowError
from windrow.web.browser.program import find_browser
from windrow.web.pages import Page
from windrow.web.parse import html
from windrow.web.parse.selectors import Extractor

PAGES_OF_A_KIND = 30
Found = tuple[list[str], Cells]  # names and rows

_PLACES = """() => [...document.querySelectorAll("tr")].map(row => {
    const middle = row.getBoundingClientRect().top + 5, cells = [];
    for (const cell of document.querySelectorAll("td")) {
        const box = cell.getBoundingClientRect();
        if (box.top <= middle && middle < box.bottom) cells[Math.round(box.left / 50)] = cell.textContent;
    }
    return Array.from(cells, cell => cell ?? null);
})"""
_STYLE = "<style>* {margin: 0; padding: 0; border-spacing: 0} tr {height: 30px} col {width: 50px}</style>"


def plain(cell: object) -> object:
    """Spacing and the way a number is written do not count."""
    text = "".join(str(cell or "").split())
    with suppress(ValueError):
        return float(text)
    return text


def same_rows(found: Cells, wanted: Cells) -> bool:
    """A cell that spans columns may be in each of them, as pandas has it."""
    return len(found) == len(wanted) and all(
        len(row) == len(cells)
        and all(
            plain(row[at]) == plain(cell) or (cell is None and at and row[at] == row[at - 1])
            for at, cell in enumerate(cells)
        )
        for row, cells in zip(found, wanted, strict=True)
    )


def is_right(found: Found, table: Table) -> bool:
    names, rows = found
    named = len(names) == len(table.names) and all(
        all(text in name for text in texts) for name, texts in zip(names, table.names, strict=True)
    )
    return named and same_rows(rows, table.rows)


def has_records(found: Found, table: Table) -> bool:
    """Whatever the columns are called, and whatever rows stand above the records."""
    return same_rows(found[1][-len(table.rows) :], table.rows)


def as_found(rows: list[dict]) -> Found:
    return list(rows[0]) if rows else [], [list(row.values()) for row in rows]


def sheets(path: Path) -> list[Found]:
    found = []
    for number in count(1):
        flow = windrow.Flow.build([{"read_file": {"path": str(path), "sheet": str(number)}}])
        try:
            found.append(as_found(windrow.preview(flow, rows=None, workspace=path.parent).dicts()))
        except WindrowError:
            break
    return found


def by_pandas(folder: Path) -> dict[str, list[Found]]:
    python = peer_python("pandas", "lxml")
    output = subprocess.run([*python, PEERS / "tables_pandas.py", folder], check=True, stdout=subprocess.PIPE)
    return {
        name: [(table["names"], table["rows"]) for table in tables]
        for name, tables in json.loads(output.stdout).items()
    }


def generated(folder: Path, first: int) -> Counter[str]:
    """`grab` gives one table of a page. The others must give them all."""
    cases = {
        folder / f"{seed}.html": case(seed) for seed in range(first, first + PAGES_OF_A_KIND * len(KINDS))
    }
    for path, each in cases.items():
        path.write_text(each.markup, encoding="utf-8")
    pandas, scores = by_pandas(folder), {kind: Counter[str]() for kind in KINDS}
    for path, each in cases.items():
        grabbed = as_found(windrow.grab(path).rows)
        scores[each.kind]["grab"] += any(is_right(grabbed, table) for table in each.tables)
        for name, tables, test in (
            ("read_file", sheets(path), is_right),
            ("pandas", pandas[path.name], is_right),
            ("pandas, names aside", pandas[path.name], has_records),
        ):
            scores[each.kind][name] += all(any(test(one, table) for one in tables) for table in each.tables)
    total = Counter[str]()
    for kind, score in scores.items():
        total.update(score)
        print(f"  {kind:15} {dict(score)}")
    print(f"Of {len(cases)} generated pages: {dict(total)}")
    return total


def numbered_tables(corpus: Path) -> list[str]:
    """The rows of each different table with spans."""
    found = {}
    for path in sorted(corpus.rglob("*.html.gz")):
        for section in html.parse(gzip.decompress(path.read_bytes())).select("thead, tbody"):
            numbers, markup = count(1), ""
            for row in section.select(":scope > tr:has(> td, > th)"):
                markup += "<tr>"
                for cell in row.select(":scope > td, :scope > th"):
                    spans = ((name, cell.attr(name) or "1") for name in ("rowspan", "colspan"))
                    markup += "<td" + "".join(
                        f' {name}="{n}"' for name, n in spans if n.isdigit() and n != "1"
                    )
                    markup += f">{next(numbers)}"
            if "span" in markup and markup.count("<tr>") > 1:
                found[markup] = None
    return list(found)


def real(folder: Path, corpus: Path) -> Counter[str]:
    from playwright.sync_api import sync_playwright

    tables, score = numbered_tables(corpus), Counter[str]()
    for number, rows in enumerate(tables):
        (folder / f"{number}.html").write_text(f"<table>{rows}</table>", encoding="utf-8")
    pandas = by_pandas(folder)
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=find_browser()).new_page()
        for number, rows in enumerate(tables):
            tab.set_content(
                f'{_STYLE}<table style="table-layout: fixed; width: 10000px"><col span=200>{rows}'
            )
            wanted = tab.evaluate(_PLACES)
            width = max(map(len, wanted))
            wanted = [row + [None] * (width - len(row)) for row in wanted]
            columns = {str(n): f":nth-col({n + 1})" for n in range(width)}
            score["extract"] += same_rows(Extractor("tr", columns).rows(Page("", f"<table>{rows}")), wanted)
            score["pandas"] += same_rows([row[:width] for row in pandas[f"{number}.html"][0][1]], wanted)
    print(f"Of {len(tables)} real tables: {dict(score)}")
    return score


def main(corpus: Path | None, first: int) -> int:
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        made = generated(Path(one), first)
        saved = real(Path(other), corpus) if corpus else Counter[str]()
    least = min(made["grab"], made["read_file"])
    return int(least < made["pandas, names aside"] or saved["extract"] < saved["pandas"])


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else None, int(sys.argv[2]) if sys.argv[2:] else 0))
