"""Scores `windrow grab` on saved pages with known answers, and fails below the bars.

Usage: python checks/detection.py CORPUS

CORPUS, or its folder `pages`, holds score.py and the sets `lists` and `pagination`.
"""

import gzip
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from windrow.api.grab import grab

LIST_BAR = 0.92
NEXT_BAR = 0.93
TITLE_BAR = 0.92


def plain(text: str | None) -> str:
    return "".join((text or "").split()).rstrip(".…")


def has_title_column(keys: list[str], rows: list[dict[str, Any]]) -> bool:
    """Whether one column holds the keys and little else. A key may be a title that the page cut short."""
    for name in rows[0] if rows else ():
        values = [plain(row[name]) for row in rows]
        found = sum(
            any(value.startswith(key) and len(value) <= 2 * len(key) for value in values)
            for key in map(plain, keys)
        )
        if found >= 0.9 * len(keys):
            return True
    return False


def measure(corpus: Path, name: str, scratch: Path, seconds: list[float]) -> Counter[str]:
    truth = corpus / name / "truth.jsonl"
    counts: Counter[str] = Counter()
    lines = []
    for page in map(json.loads, truth.read_text(encoding="utf-8").splitlines()):
        saved = scratch / "page.html"
        saved.write_bytes(gzip.decompress((corpus / name / page["file"]).read_bytes()))
        started = time.process_time()
        grabbed = grab(saved, base_url=page["url"])
        seconds.append(time.process_time() - started)
        lines.append(json.dumps({"file": page["file"], **grabbed.as_json()}))
        if page.get("keys"):
            counts["title"] += has_title_column(page["keys"], grabbed.rows)
            counts["title pages"] += 1
    predictions = scratch / "predictions.jsonl"
    predictions.write_text("\n".join(lines), encoding="utf-8")
    command = [sys.executable, "-X", "utf8", str(corpus / "score.py"), str(truth), str(predictions), "-v"]
    report = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    print(f"{name}\n{report}")
    for kind, right, pages in re.findall(r"^(list|next-link) accuracy: (\d+)/(\d+)", report, re.MULTILINE):
        counts.update({kind: int(right), f"{kind} pages": int(pages)})
    return counts


def main(corpus: Path) -> int:
    corpus = corpus if (corpus / "score.py").exists() else corpus / "pages"
    seconds: list[float] = []
    with tempfile.TemporaryDirectory() as scratch:
        sets = {name: measure(corpus, name, Path(scratch), seconds) for name in ("lists", "pagination")}
    failed = False
    for name, kind, bar in (
        ("lists", "list", LIST_BAR),
        ("lists", "title", TITLE_BAR),
        ("lists", "next-link", NEXT_BAR),
        ("pagination", "next-link", NEXT_BAR),
    ):
        right, pages = sets[name][kind], sets[name][f"{kind} pages"]
        passed = pages > 0 and right >= bar * pages
        failed |= not passed
        print(f"{'ok  ' if passed else 'FAIL'} {name}, {kind}: {right}/{pages} (bar {bar:.0%})")
    median, longest = 1000 * statistics.median(seconds), 1000 * max(seconds)
    print(f"CPU time a page: median {median:.0f} ms, longest {longest:.0f} ms")
    return int(failed)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
