"""Prints the tables that pandas.read_html finds in each page of a folder, as JSON."""

import json
import sys
from pathlib import Path

import pandas as pd


def tables(path: Path) -> list[dict[str, list]]:
    found = []
    for frame in pd.read_html(path, encoding="utf-8", thousands=None):
        names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame]
        rows = [[None if pd.isna(cell) else str(cell) for cell in row] for row in frame.to_numpy(object)]
        found.append({"names": names, "rows": rows})
    return found


print(json.dumps({path.name: tables(path) for path in Path(sys.argv[1]).glob("*.html")}))
