"""Measures the Kettle and Hop importer on a corpus: python checks/kettle.py CORPUS [-v] [NAME]

Hop's golden cases and self-checking workflows run in a scratch copy. The samples are only converted.
Then copies of all files, with some tags dropped or emptied, must convert and check without a traceback.
"""

import contextlib
import csv
import io
import json
import logging
import random
import shutil
import sys
import tempfile
from collections import Counter
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

import windrow
from windrow.importers.kettle.fields import Field
from windrow.tables.values.masking import Masking

BARS = {"golden cases": 0.95, "workflows": 0.95, "samples": 0.85, "damaged files": 1}
DAMAGED_COPIES = 3


def data_lines(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [line for line in list(csv.reader(file))[1:] if line]


def table(corpus, listed, key):
    """A data set's mapped columns, typed, under the stream's names."""
    rows = []
    for line in data_lines(corpus / listed[key]):
        cells = dict(zip((each["name"] for each in listed["columns"]), line, strict=False))
        columns = {each["name"]: each for each in listed["columns"]}
        rows.append({name: typed(cells.get(own), columns[own]) for name, own in listed["fields"].items()})
    return rows


def typed(text, column):
    """Read without the importer's masks where possible, so that a fault in them cannot hide itself."""
    if not text or column["type"] in ("String", "JSON"):
        return text or None
    if column["type"] in ("Integer", "Number", "BigNumber"):
        number = Decimal(text.replace(",", ""))
        return int(number) if column["type"] == "Integer" else number
    if column["type"] == "Boolean":
        return text in ("Y", "true")
    return Field("", column["type"], column["mask"]).value(text)


def same(found, wanted):
    if found in (None, "") or wanted is None:
        return found in (None, "") and wanted is None
    if isinstance(wanted, str) and not isinstance(found, str):
        kinds = {bool: "boolean", datetime: "datetime"}
        wanted = Masking(kinds.get(type(found), "float")).value(wanted.strip())
    if isinstance(found, str) and not isinstance(wanted, str):
        return found == Masking("text").value(wanted)
    if isinstance(found, float | Decimal | int) and not isinstance(wanted, datetime):
        return abs(Decimal(found) - Decimal(wanted)) <= Decimal("0.000001")
    return found == wanted


def ordered(rows, names):
    return sorted(rows, key=lambda row: [(row[name] not in (None, ""), row[name] or 0) for name in names])


def with_inputs(corpus, case):
    """The pipeline, with a data grid in place of each step that has an input data set."""
    path = corpus / case["pipeline"]
    tree = ElementTree.parse(path)
    for given in case.get("inputs", ()):
        (step,) = (each for each in tree.findall("transform") if each.findtext("name") == given["step"])
        step[:] = [step.find("name")]
        ElementTree.SubElement(step, "type").text = "DataGrid"
        fields, data = (ElementTree.SubElement(step, tag) for tag in ("fields", "data"))
        types = {each["name"]: each["type"] for each in given["columns"]}
        for name, own in given["fields"].items():
            field = ElementTree.SubElement(fields, "field")
            ElementTree.SubElement(field, "name").text = name
            ElementTree.SubElement(field, "type").text = types[own]
        for row in ordered(table(corpus, given, "csv"), given["order"]):
            line = ElementTree.SubElement(data, "line")
            for value in row.values():
                ElementTree.SubElement(line, "item").text = value and Masking("text").value(value)
        tree.write(path, encoding="utf-8")
    return path


def params_of(corpus, case):
    home = str(corpus / case["project_home"])
    given = case.get("variables", {}).items()
    return {"PROJECT_HOME": home} | {name: text.replace("${PROJECT_HOME}", home) for name, text in given}


def golden_fault(corpus, case):
    path, params = with_inputs(corpus, case), params_of(corpus, case)
    if (status := windrow.run(path, params).status) != "complete":
        return f"the run was {status}"
    for check in case["checks"]:
        found = windrow.preview(path, params, step=check["step"], rows=None).dicts()
        wanted = table(corpus, check, "golden")
        if len(found) != len(wanted):
            return f"{check['step']}: {len(found)} rows, not {len(wanted)}"
        for ours, theirs in zip(ordered(found, check["order"]), ordered(wanted, check["order"]), strict=True):
            for name in (name for name in theirs if not same(ours[name], theirs[name])):
                return f"{check['step']}: {name} is {ours[name]!r}, not {theirs[name]!r}"
    return None


def workflow_fault(corpus, case):
    result = windrow.run(corpus / case["workflow"], params_of(corpus, case))
    return None if result.status == "complete" else " ".join(result.problems)


def sample_fault(scratch, path):
    made = windrow.import_file(path, tempfile.mkdtemp(dir=scratch))
    return "; ".join(f"{each.type}: {each.reason}" for each in made.unsupported) or None


def damage_fault(scratch, path, seed):
    pick, tree = random.Random(f"{path.name} {seed}"), ElementTree.parse(path)
    parts = [
        each for tag in ("step", "transform", "entry", "action", "connection") for each in tree.iter(tag)
    ]
    pairs = [(parent, child) for part in parts for parent in part.iter() for child in parent]
    pairs = [(parent, child) for parent, child in pairs if len(child) or child.text not in (None, "N")]
    for parent, child in pick.sample(pairs, min(len(pairs), pick.choice([2, 8, 30]))):
        if pick.random() < 0.5:
            child.clear()
        elif child in parent:
            parent.remove(child)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    tree.write(damaged := folder / path.name, encoding="utf-8")
    with contextlib.suppress(windrow.WindrowError):
        windrow.check(windrow.import_file(damaged, folder).flows[0])


def attempt(find, *arguments):
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            return find(*arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def main():
    source, *only = (each for each in sys.argv[1:] if each != "-v")
    source = Path(source, "kettle") if Path(source, "kettle").is_dir() else Path(source)
    logging.disable()
    passed, counted = Counter(), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch).resolve()
        shutil.copytree(source / "hop", corpus / "hop", copy_function=shutil.copyfile)
        for folder in (corpus, *corpus.rglob("*/")):
            folder.chmod(0o700)
        work = []
        for file, group, key, find in (
            ("cases.jsonl", "golden cases", "pipeline", golden_fault),
            ("workflows.jsonl", "workflows", "workflow", workflow_fault),
        ):
            for case in map(json.loads, (source / file).read_text(encoding="utf-8").splitlines()):
                aside = case["hop_only"] or not case.get("run_upstream", True)
                work.append((group + " (left aside)" * bool(aside), case[key], find, corpus, case))
        for path in sorted((source / "samples").rglob("*.k[tj][rb]")):
            work.append(("samples", path.name, sample_fault, scratch, path))
        for path in sorted(
            each for each in source.rglob("*") if each.suffix in (".ktr", ".kjb", ".hpl", ".hwf")
        ):
            work += [
                ("damaged files", path.name, damage_fault, scratch, path, n) for n in range(DAMAGED_COPIES)
            ]
        for group, name, *call in work:
            if all(part in f"{group} {name}" for part in only):
                counted[group] += 1
                passed[group] += not (fault := attempt(*call))
                if fault and "-v" in sys.argv:
                    print(f"{group}: {name}: {fault[:400]}")
    for group, count in counted.items():
        print(f"{group}: {passed[group]} of {count} ({passed[group] / count:.1%})")
    return any(passed[group] < bar * counted[group] for group, bar in BARS.items()) or not counted


if __name__ == "__main__":
    sys.exit(main())
