"""Kettle's list of result files within a transformation: what adds to it, and what reads it."""

from collections.abc import Iterator

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, text_sql
from windrow.importers.kettle.project import RESULT_FILES
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import Link, Stream

_ADDS = (
    "add_to_result_filenames",
    "add_filename_result",
    "addresultfile",
    "addResultFile",
    "isaddresult",
    "addresultfilenames",
    "AddToResult",
    "file/add_to_result_filenames",
    "file/addtoresult",
)
_PATH = "_path"


def files_to_result(step: Step) -> None:
    step.files.append((step.rows.copy(), f"{{{step.rows.field(step.text('filename_field')).name}}}"))


def files_from_result(step: Step) -> None:
    step.rows = rows = step.script.blank()
    kind, name, path = (rows.add(Field(each, "String")) for each in ("type", "filename", "path"))
    rows.derive(path.name, text_sql(step.variables.result_files()))
    rows.then("split", {"column": literal(path.name), "by": "\n", "to_rows": True})
    rows.then("filter", f"not ({path.is_null})").then("dedupe", literal(path.name))
    rows.derive(kind.name, "'GENERAL'")
    rows.derive(name.name, f"substring_index(replace({path.sql}, '\\\\', '/'), '/', -1)")
    for fact in ("parentorigin", "origin", "comment"):
        rows.derive(rows.add(Field(fact, "String")).name, "cast(null as char)")
    rows.derive(rows.add(Field("timestamp", "Date")).name, "now()")
    rows.select(rows.fields)


def _touched(step: Step) -> Iterator[tuple[Stream, str]]:
    """Rows, each time with a template for the path of a file that the step reads or writes."""
    script = step.script
    if step.files and (step.type == "FilesToResult" or step.flag(*_ADDS)):
        yield from step.files
        return
    for entry in step.entries if step.flag(*_ADDS) else ():
        if entry.kind in ("write_file", "move_files"):
            yield Stream(script, Link(entry), []), entry.options.get("to") or entry.options["path"]
        elif entry.kind == "read_cells" and entry.given:
            yield entry.given.copy(), entry.options["path"]
        elif entry.kind == "read_cells":
            listing = {"path": entry.options["path"], "optional": True, "columns": {_PATH: "full_path"}}
            yield script.start("list_files", listing), f"{{{_PATH}}}"


def note_files(steps: list[Step]) -> None:
    """Add the files of all these steps to the job's list."""
    script, variables = steps[0].script, steps[0].variables
    script.owner = RESULT_FILES
    found = [
        rows.then("template", {"text": path, "into": _PATH}).then("select", [_PATH])
        for step in steps
        for rows, path in _touched(step)
    ]
    if not found:
        return
    rows = found[0].then("union", "append", *found[1:]) if found[1:] else found[0]
    rows.then("dedupe", _PATH).python("import os\nos.path.realpath(value)", column=_PATH)
    earlier = f"nullif({text_sql(variables.result_files())}, '')"
    listed = f"concat_ws('\\n', {earlier}, group_concat({_PATH} separator '\\n'))"
    rows.then("sql", f"select {listed} as paths from input")
    rows.then("set_variables", {"variables": {RESULT_FILES: "{paths}"}})
