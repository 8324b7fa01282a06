"""Scores the tables that `read_file` finds in PDFs with known cells, and fails below the bar.

Usage: python checks/documents.py CORPUS

CORPUS, or its folder `pdf`, holds score.py, truth.jsonl and the documents.
"""

import json
import subprocess
import sys
from pathlib import Path

F1_BAR = 0.88


def main(corpus: Path) -> int:
    corpus = corpus / "pdf" if (corpus / "pdf").is_dir() else corpus
    command = [sys.executable, "-X", "utf8", str(corpus / "score.py"), str(corpus), "-v"]
    report = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    f1 = json.loads(report.splitlines()[-1])["f1"]
    print(f"{report}F1 {f1:.3f}; the bar is {F1_BAR}")
    return int(f1 < F1_BAR)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
