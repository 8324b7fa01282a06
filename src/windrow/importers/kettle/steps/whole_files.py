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
from windrow.importers.kettle.variables import template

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
_FOLDER = {"folderName": _LISTED["filename"], "short_folderName": _LISTED["short_filename"]}
_FOLDER |= {
    name: _LISTED[name]
    for name in ("path", "ishidden", "isreadable", "iswriteable", "lastmodifiedtime", "uri", "rooturi")
}
_FOLDER |= {"childrens": ("Integer", "")}


def file_names(step: Step) -> None:
    kinds = {"all_files": "both", "only_files": "files", "only_folders": "folders"}
    kind = step.choice("filter/filterfiletype", kinds, "all_files")
    given = step.rows if step.flag("filefield") else step.script.nothing()
    made = {given.add(Field(name, type)): source for name, (type, source) in _LISTED.items()}
    columns = {
        new.name: source for new, source in made.items() if new.type != "Boolean" and "'" not in source
    }
    if step.flag("filefield"):
        path = source = step.path_column(step.text("filename_Field"))
        mask, excluded = (
            f"row[{given.field(step.text(tag)).name!r}]" if step.text(tag) else "None"
            for tag in ("wildcard_Field", "exclude_wildcard_Field")
        )
        if step.flag("dynamic_include_subfolders"):
            path = given.temporary("path")
            deep = f"value and ({mask} or {excluded}) and os.path.isdir(value)"
            script = f"import os\nvalue + '/**/*' if {deep} else value"
            given.python(literal(script), path, source)
        given.then("list_files", {"path": f"{{{path}}}", "kind": kind, "optional": True, "columns": columns})
        if step.text("wildcard_Field", "exclude_wildcard_Field"):
            fits = f"re.fullmatch({mask} or '.*', value) and not re.fullmatch({excluded} or '(?!)', value)"
            given.python(
                literal(f"import re\n[{{}}] if {fits} else []"), column=list(made)[1].name, to_rows=True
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
    step.files.append((rows.copy(), f"{{{next(iter(made)).name}}}"))


def subfolders(step: Step) -> None:
    given = step.rows if step.flag("foldername_dynamic") else step.script.nothing()
    if step.flag("foldername_dynamic"):
        folders = [f"{{{step.path_column(step.text('foldername_field'))}}}"]
    else:
        folders = [template(step.variables.path(name)) for name in step.texts("file/name", "files/file/name")]
    made = {given.add(Field(name, type)): fact for name, (type, fact) in _FOLDER.items()}
    columns = {
        new.name: fact
        for new, fact in made.items()
        if fact in ("full_path", "name", "folder", "modified", "uri")
    }
    listings = [{"path": f"{each}/**/*", "kind": "folders", "columns": columns} for each in folders]
    if step.flag("foldername_dynamic"):
        given.then("list_files", listings[0])
    else:
        first, *others = (step.script.start("list_files", each, given.fields) for each in listings)
        step.rows = first.then("union", "append", *others)
    rows = step.rows
    for new, sql in made.items():
        if new.type == "Integer":
            rows.python("import os\nlen(os.listdir(value))", new, next(iter(columns)))
        elif new.name not in columns:
            rows.compute(new, sql, new.type)
    rows.select(rows.fields) if not rows.unknown else None
    rows.limit(step.number("limit"))
    add_row_number(step, "rownum_field", step.flag("rownum"))


def read_whole(step: Step, column: str, into: str, *, binary: bool = False) -> None:
    encoding = step.now("encoding", default="utf-8")
    read = "read_bytes()" if binary else f"read_bytes().decode({encoding!r}).removeprefix('\\ufeff')"
    step.files.append((step.rows.copy(), f"{{{column}}}"))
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
