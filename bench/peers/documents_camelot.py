"""camelot's best reader, scored by the corpus's script. Arguments: its folder, and the documents'."""

import json
import sys
import warnings
from pathlib import Path

import camelot

sys.path.insert(0, sys.argv[1])
from score import score


def read(path: Path) -> list[list[list[str]]]:
    return [table.data for table in camelot.read_pdf(str(path), pages="all", flavor="hybrid")]


warnings.simplefilter("ignore")
print(json.dumps(score(Path(sys.argv[2]), read)))
