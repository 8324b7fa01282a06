"""Tables from PDFs: F1 and time of Windrow and of camelot, on the same documents in one run.

Usage: python bench/documents.py CORPUS [DOCUMENTS]

CORPUS, or its folder `pdf`, holds score.py, truth.jsonl and the documents.
DOCUMENTS takes only the first so many.
Each contender reads one document after another, and is timed from the start of its process.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import PEERS, peer_python

F1_TARGET = 0.88
SPEED_TARGET = 10


def scored(command: list[str | Path]) -> tuple[float, float]:
    """Its F1, and its seconds."""
    start = time.perf_counter()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    return json.loads(output.splitlines()[-1])["f1"], time.perf_counter() - start


def main(corpus: Path, most: int | None) -> int:
    corpus = corpus / "pdf" if (corpus / "pdf").is_dir() else corpus
    lines = (corpus / "truth.jsonl").read_text(encoding="utf-8").splitlines()[:most]
    cases = [json.loads(line) for line in lines]
    pages = sum(case["pages"] for case in cases)
    camelot = peer_python("camelot-py==2.1.0")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "truth.jsonl").write_text("\n".join(lines), encoding="utf-8")
        for name in (name for case in cases for name in (case["file"], *case["truth"])):
            shutil.copy(corpus / name, folder)
        results = {
            "windrow": scored([sys.executable, corpus / "score.py", folder]),
            "camelot": scored([*camelot, "-B", PEERS / "documents_camelot.py", corpus, folder]),
        }
    print(f"{len(cases)} documents, {pages} pages")
    for name, (f1, seconds) in results.items():
        print(f"  {name}  F1 {f1:.3f}  {seconds:6.2f} s  {seconds / pages:.3f} s a page")
    ratio = results["camelot"][1] / results["windrow"][1]
    print(f"  windrow is {ratio:.1f}x as fast; the targets are F1 {F1_TARGET} and {SPEED_TARGET}x")
    return int(results["windrow"][0] < F1_TARGET or ratio < SPEED_TARGET)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else None))
