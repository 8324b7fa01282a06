"""Scores `windrow grab` on saved pages about one thing each, and fails below the bars.

Usage: python checks/records.py CORPUS

CORPUS, or its folder `details`, holds score.py and truth.jsonl.
"""

import json
import subprocess
import sys
from pathlib import Path

BARS = {"one row": 0.85, "alone": 0.70, "by example": 0.90}


def main(corpus: Path) -> int:
    corpus = corpus if (corpus / "truth.jsonl").exists() else corpus / "details"
    command = [sys.executable, "-X", "utf8", str(corpus / "score.py"), str(corpus), "-v"]
    report = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    *misses, totals = report.splitlines()
    print(*misses, sep="\n")
    failed = False
    for measure, (right, asked) in json.loads(totals).items():
        passed = asked > 0 and right >= BARS[measure] * asked
        failed |= not passed
        print(f"{'ok  ' if passed else 'FAIL'} {measure}: {right}/{asked} (bar {BARS[measure]:.0%})")
    return int(failed)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1])))
