"""Counts what `find_fields` gets right on the notices of prose*.yaml.

    python checks/prose.py [WORKSPACE]

Give a workspace with a model set up to count with that model.
"""

import sys
import tempfile
from collections import Counter
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

from ruamel.yaml import YAML

import windrow

READ = {"text": str, "date": date.fromisoformat, "datetime": datetime.fromisoformat, "number": float}


def outcomes(workspace, file):
    """For each field of each notice: the kind of outcome, the field, and the values found and wanted."""
    written = YAML(typ="base").load(file.read_text("utf-8"))
    types, notices = written["types"], written["notices"]
    for notice in notices:
        fields = {name: types[name] for name in notice["want"]}
        steps = [
            {"rows": [{"text": notice.get("text") or notice["html"]}]},
            {"find_fields": {"column": "text", "fields": fields}},
        ]
        (row,) = windrow.run(windrow.Flow.build(steps, folder=workspace)).dicts()
        for name, text in notice["want"].items():
            found, wanted = row[name], None if text == "null" else READ.get(types[name], Decimal)(text)
            if found == wanted:
                yield "rightly empty" if wanted is None else "right", name, found, wanted
            else:
                yield "missed" if found is None else "wrong", name, found, wanted


if __name__ == "__main__":
    for file in sorted(Path(__file__).parent.glob("prose*.yaml")):
        with tempfile.TemporaryDirectory() as folder:
            found = list(outcomes(Path(sys.argv[1] if sys.argv[1:] else folder), file))
        for outcome, name, value, wanted in found:
            if outcome in ("missed", "wrong"):
                print(f"{outcome}: {name} is {value}, not {wanted}")
        print(file.name, dict(Counter(outcome for outcome, *_ in found)))
