"""Steps that make a row of each file: its name, its content, its count of lines."""

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, name_sql
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.columns import parse
from windrow.importers.kettle.steps.file_inputs import (
    add_file_facts,
    add_row_number,
    copy_column,
    files,
    listed,
)

_LISTED = {
    "filename": ("String", "full_path"),
    "short_filename": ("String", "name"),
    "path": ("String", "folder"),
    "type": ("String", "kind"),
    "exists": ("Boolean", "true"),
    "ishidden": ("Boolean", "false"),
    "isreadable": ("Boolean", "true"),
    "iswriteable": ("Boolean", "true"),
    "lastmodifiedtime": ("Date", "modified"),
    "size": ("Integer", "size"),
    "extension": ("String", "extension"),
    "uri": ("String", "uri"),
    "rooturi": ("String", "'file:///'"),
}


def file_names(step: Step) -> None:
    kinds = {"all_files": "both", "only_files": "files", "only_folders": "folders"}
    kind = step.choice("filter/filterfiletype", kinds, "all_files")
    given = step.rows if step.flag("filefield") else step.script.nothing()
    made = {given.add(Field(name, type)): source for name, (type, source) in _LISTED.items()}
    columns = {
        new.name: source for new, source in made.items() if new.type != "Boolean" and "'" not in source
    }
    if step.flag("filefield"):
        step.forbid("exclude_wildcard_Field")
        source, mask = given.field(step.text("filename_Field")), step.text("wildcard_Field")
        deep = "/**/*" if mask and step.flag("dynamic_include_subfolders") else ""
        given.then(
            "list_files",
            {"path": f"{{{source.name}}}{deep}", "kind": kind, "optional": True, "columns": columns},
        )
        if mask:
            name, pattern = list(made)[1].name, given.field(mask).name
            given.python(
                f"import re\n[{{}}] if re.fullmatch(row[{pattern!r}] or '.*', row[{name!r}]) else []"
            )
    else:
        step.rows = listed(step, columns, kind=kind)
    rows = step.rows
    rows.fields = given.fields
    for new, sql in made.items():
        if new.name not in columns:
            rows.derive(new.name, sql)
    for new in (new for new in made if new.type == "Boolean"):
        rows.convert(new.name, new.reading())
    rows.select(rows.fields) if not rows.unknown else None
    rows.limit(step.number("limit"))
    add_row_number(step, "rownum_field", step.flag("rownum"))


def read_whole(step: Step, column: str, into: str, *, binary: bool = False) -> None:
    encoding = step.now("encoding", default="utf-8")
    read = "read_bytes()" if binary else f"read_bytes().decode({encoding!r}).removeprefix('\\ufeff')"
    step.rows.python(f"import pathlib\nvalue and pathlib.Path(value).{read}", into, column)


def load_file(step: Step) -> None:
    column = files(step, step.text("DynamicFilenameField") * step.flag("IsInFields"))
    rows = step.rows
    if step.flag("IsIgnoreEmptyFile"):
        rows.python(f"import os\n[{{}}] if os.path.getsize(row[{column!r}]) else []")
    rows.limit(step.number("limit"))
    for xml in step.each("fields/field"):
        new = rows.add(Field.read(xml))
        if xml.text("element_type") == "size":
            rows.python("import os\nos.path.getsize(value)", new, column)
        else:
            read_whole(step, column, new.name, binary=new.type == "Binary")
        parse(rows, new, xml)
    copy_column(step, "include_field", column, when=step.flag("include"))
    add_row_number(step, "rownum_field", step.flag("rownum"))
    add_file_facts(step, column)


def count_rows(step: Step) -> None:
    column = files(step, step.text("filename_Field") * step.flag("filefield"))
    kinds = {"CARRIAGERETURN": "\r", "CR": "\n", "LINEFEED": "\n", "LF": "\r", "CRLF": "\r\n", "TAB": "\t"}
    kind = step.text("rowseparator_format", default="CR")
    mark = (
        step.now("row_separator") if kind == "CUSTOM" else step.choice("rowseparator_format", kinds, "CR")
    ).encode()
    script = f"import pathlib\ndata = pathlib.Path(value).read_bytes()\ndata.count({mark!r})"
    script += f" + (bool(data) and not data.endswith({mark!r}))" * step.flag("smartCount")
    rows, lines = step.rows, step.rows.temporary("lines")
    rows.python(literal(script), lines, column)
    totals = {step.now("rows_count_fieldname", default="rowscount"): lines}
    if step.flag("files_count"):
        totals[step.now("files_count_fieldname")] = "1"
    if not step.flag("filefield"):
        rows.then(
            "sql",
            "select "
            + ", ".join(
                f"cast(ifnull(sum({sql}), 0) as signed) as {name_sql(name)}" for name, sql in totals.items()
            )
            + " from input",
        )
        rows.fields, rows.spare = [Field(name, "Integer") for name in totals], []
        return
    for name, sql in totals.items():
        rows.derive(rows.add(Field(name, "Integer")).name, sql)


def file_exists(step: Step) -> None:
    rows = step.rows
    column = rows.text(rows.field(step.text("filenamefield")))
    rows.python("import os\nos.path.exists(value or '')", step.new("resultfieldname", "Boolean"), column)
    if new := step.new("filetypefieldname", when=step.flag("includefiletype")):
        script = "import os\nvalue and {1: 'file', 2: 'folder'}.get("
        script += "os.path.exists(value) + os.path.isdir(value))"
        rows.python(script, new, column)
