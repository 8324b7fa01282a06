"""Steps that read the rows of text files and workbooks."""

import base64
from itertools import zip_longest
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, name_sql, text_sql, value_sql
from windrow.importers.kettle.settings import Settings, refuse, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.columns import parse, parsing, repeat_values, require_english
from windrow.importers.kettle.steps.text import escaped
from windrow.importers.kettle.stream import Stream, assignments
from windrow.importers.kettle.variables import template
from windrow.language import tr

_FILE_TAGS = ("name", "filemask", "exclude_filemask", "file_required", "include_subfolders")
_FILE_FACTS = {  # an option that names a field, with that field's type and its Python
    "shortFileFieldName": ("String", "file.name"),
    "extensionFieldName": ("String", "file.suffix[1:]"),
    "pathFieldName": ("String", "str(file.parent)"),
    "sizeFieldName": ("Integer", "file.stat().st_size"),
    "hiddenFieldName": ("Boolean", 'file.name.startswith(".")'),
    "lastModificationTimeFieldName": ("Date", "datetime.datetime.fromtimestamp(file.stat().st_mtime)"),
    "uriNameFieldName": ("String", "file.as_uri()"),
    "rootUriNameFieldName": ("String", '"file:///"'),
}
_RECORDS = r"""import pathlib
data, at, records = pathlib.Path(value).read_bytes(), 0, []
end = len(data.rstrip(b"\r\n"))
while at < end:
    records.append(record := {})
    for name, width in widths.items():
        record[name], at = data[at:at + width], at + width
    if has_breaks and any(b"\n" in cell for cell in record.values()):
        raise ValueError(f"line {len(records)} is shorter than its fields")
    if has_breaks and data[at:at + 1].strip(b"\r\n"):
        raise ValueError(f"line {len(records)} is longer than its fields")
    while has_breaks and data[at:at + 1] in (b"\r", b"\n"):
        at += 1
[{name: cell.decode(encoding) or None for name, cell in each.items()} for each in records[skip:]]"""


def listings(step: Step) -> list[dict[str, Any]]:
    """The options of list_files for each line of the step's list of files."""
    repeated = step.each("file") if step.each("file")[1:] else []
    lines = [
        [each.text(tag) for tag in _FILE_TAGS] for each in step.each("files/file", "file/file") or repeated
    ]
    lines = lines or [
        *map(list, zip_longest(*(step.texts(f"file/{tag}") for tag in _FILE_TAGS), fillvalue=""))
    ]
    found = []
    for name, mask, excluded, required, deep in (line for line in lines if line[0]):
        path = template(step.variables.path(name))
        options = {
            "path": path.rstrip("/") + "/**" * (deep == "Y") + "/*" if mask or excluded else path,
            "matches": step.variables.expand(mask),
            "excludes": step.variables.expand(excluded),
            "optional": required != "Y" and not (mask or excluded),
        }
        found.append({key: value for key, value in options.items() if value})
    return found or refuse("It names no file.", "它没有指定文件。")


def listed(step: Step, columns: dict[str, str], **more: Any) -> Stream:
    first, *others = (
        step.script.start("list_files", each | more | {"columns": columns}) for each in listings(step)
    )
    return first.then("union", "append", *others) if others else first


def files(step: Step, field: str = "") -> str:
    """Makes the step's rows one for each file, and returns the column with its path."""
    if field:
        return step.path_column(field)
    step.rows = listed(step, {(name := step.script.temporary("file")): "full_path"})
    step.rows.spare.append(name)
    return name


def _read(step: Step, layouts: list[dict[str, Any]], field: str, keeps: bool, path: str = "") -> list[Field]:
    """Read the files into the step's fields, as text or as `types` says. Each layout is a sheet's."""
    plain = listings(step) if not (field or path) else []
    if len(plain) == 1 and plain[0].keys() <= {"path", "optional"}:
        path = plain[0]["path"]
    if path:
        given = step.script.nothing()
    else:
        column = files(step, field)
        given, path = step.rows, f"{{{column}}}"
        if field and not keeps:
            path = f"{{{(column := given.temporary('file', name_sql(column)))}}}"
            given.select([], column)
    fields = [given.add(Field.read(xml)) for xml in step.each("fields/field")]
    if not fields:
        refuse("It lists no fields.", "它没有列出任何字段。")
    parts = []
    for layout in layouts:
        options = {"path": path, "columns": [literal(each.name) for each in fields]} | layout
        if "types" in layout:
            options["types"] = dict(zip((each.name for each in fields), layout["types"], strict=True))
        options = {key: value for key, value in options.items() if value not in (None, 0)}
        parts.append(
            given.copy().then("read_cells", options)
            if given.link.entry.kind
            else step.script.start("read_cells", options, fields)
        )
    step.rows = parts[0].then("union", "append", *parts[1:]) if parts[1:] else parts[0]
    step.rows.spare += [name for key, name in layouts[0].items() if key.endswith("_column") and name]
    return fields


def _wanted(step: Step, hint: str, *tags: str) -> str | None:
    return step.script.temporary(hint) if step.text(*tags) else None


def _file_column(step: Step, *tags: str) -> str | None:
    return _wanted(step, "path", *tags, *_FILE_FACTS)


def add_file_facts(step: Step, column: str | None) -> None:
    made = {new.name: code for tag, (type, code) in _FILE_FACTS.items() if (new := step.new(tag, type))}
    if made:
        items = "".join(f"    {name!r}: {code},\n" for name, code in made.items())
        head = f"import datetime, pathlib\nfile = pathlib.Path(row[{column!r}]).absolute()"
        step.rows.python(literal(f"{head}\n{{\n{items}}}"))


def copy_column(step: Step, tag: str, column: str | None, type: str = "String", when: bool = True) -> None:
    if column and (new := step.new(tag, type, when=when)):
        step.rows.derive(new.name, name_sql(column))


def add_row_number(step: Step, tag: str, when: bool = True) -> None:
    if new := step.new(tag, "Integer", when=when):
        step.rows.numbered(new.name)


def _marks(step: Step) -> dict[str, Any]:
    quote = step.expanded("enclosure")
    if len(step.variables.current(quote)) > 1:
        refuse_option("enclosure", quote)
    marks = {
        "separator": step.expanded("separator"),
        "quote": quote,
        "encoding": step.expanded("encoding") or None,
    }
    return {
        key: value for key, value in marks.items() if (key, value) not in (("separator", ","), ("quote", '"'))
    }


def _parse_all(step: Step, fields: list[Field], lenient: bool) -> None:
    pairs = list(zip(fields, step.each("fields/field"), strict=True))
    for new, xml in pairs:
        require_english(step.text("date_format_locale"), new.mask)
        parse(step.rows, new, xml, lenient, blanks=False)
    repeat_values(step.rows, pairs)
    step.rows.remove(new for new, xml in pairs if xml.flag("ignore"))


def csv_input(step: Step) -> None:
    step.forbid("schemaDefinition")
    field = step.text("filename_field") if step.incoming else ""
    path = "" if field else template(step.variables.path(step.text("filename")))
    column = step.script.temporary("path") if field and step.flag("include_filename") else None
    layout = _marks(step) | {"skip": int(step.flag("header")), "file_column": column}
    _parse_all(step, _read(step, [layout], field, False, path), False)
    copy_column(step, "filename_field", column)
    add_row_number(step, "rownum_field")


def text_input(step: Step) -> None:
    step.forbid("line_wrapped", "layout_paged", "skip_bad_files", "schema_definition", "prependFileName")
    layout: dict[str, Any] = _marks(step) | {
        "escape": step.expanded("escapechar") or None,
        "skip": step.number("nr_headerlines", default=1) * step.flag("header"),
        "footer": step.number("nr_footerlines", default=1) * step.flag("footer"),
        "blank_rows": None if step.flag("noempty") else "keep",
        "only": _line_filter(step),
        "file_column": _file_column(step, "include_field"),
        "row_column": _wanted(step, "n", "rownum_field") if step.flag("rownumByFile") else None,
    }
    if step.text("file/type", "file_type").lower() == "fixed":
        if step.text("length") == "Bytes" and not step.text("encoding").lower().startswith(
            ("iso", "us", "windows-125")
        ):
            refuse_option("length", "Bytes")
        spans = [
            [max(xml.number("position"), 0), max(xml.number("length"), 0)]
            for xml in step.each("fields/field")
        ]
        layout = {key: value for key, value in layout.items() if key not in ("separator", "quote")} | {
            "spans": spans
        }
    if step.text("file/compression", "compression", default="None").lower() not in ("none", "zip", "gzip"):
        refuse_option("compression", step.text("file/compression", "compression"))
    field = step.text("accept_field") * step.flag("accept_filenames")
    fields = _read(step, [layout], field, step.flag("passing_through_fields"))
    step.rows.limit(step.number("limit"))
    _tolerantly(step, fields) if step.flag("error_ignored") else _parse_all(
        step, fields, step.flag("date_format_lenient")
    )
    copy_column(step, "include_field", layout["file_column"], when=step.flag("include"))
    copy_column(step, "rownum_field", layout["row_column"], "Integer", step.flag("rownum"))
    add_row_number(step, "rownum_field", step.flag("rownum") and not layout["row_column"])
    add_file_facts(step, layout["file_column"])


def fixed_input(step: Step) -> None:
    """Its widths count bytes, and its records need no line breaks."""
    path = step.variables.path(step.text("filename") or refuse("It names no file.", "它没有指定文件。"))
    rows = step.rows = step.script.blank()
    column, listed = rows.temporary("file", text_sql(path)), step.each("fields/field")
    fields = [rows.add(Field.read(xml)) for xml in listed]
    widths = {new.name: xml.number("width") for new, xml in zip(fields, listed, strict=True)}
    if min(widths.values(), default=0) < 1:
        refuse_option("width")
    settings = {
        "widths": widths,
        "has_breaks": step.flag("line_feed"),
        "skip": int(step.flag("header")),
        "encoding": step.now("encoding", default="utf-8"),
    }
    rows.python(literal(assignments(settings) + _RECORDS), column=column, to_rows=True, timeout=3600)
    _parse_all(step, fields, False)


def _otherwise(step: Step) -> dict[str, str]:
    """With "ignore errors", a value that will not convert becomes null, or its line is skipped."""
    if not step.flag("error_ignored"):
        return {}
    step.forbid(
        *(f"{kind}_files_destination_directory" for kind in ("bad_line", "error_line", "line_number"))
    )
    return {"otherwise": "skip" if step.flag("error_line_skipped") else "clear"}


def _tolerantly(step: Step, fields: list[Field]) -> None:
    rows, pairs, lenient = (
        step.rows,
        list(zip(fields, step.each("fields/field"), strict=True)),
        step.flag("date_format_lenient"),
    )
    reports = step.text("error_count_field", "error_fields_field", "error_text_field")
    texts = {new: rows.temporary("text", new.sql) for new in fields if reports and new.type != "String"}
    for new, xml in pairs:
        options = parsing(new, xml, lenient)
        rows.convert(new.name, options | _otherwise(step))
        if new in texts:
            rows.convert(
                texts[new],
                {key: options[key] for key in ("trim", "null_if") if key in options} | {"to": "text"},
            )
    faults = {new: f"{new.sql} is null and length(trim({text})) > 0" for new, text in texts.items()}
    if count := step.new("error_count_field", "Integer"):
        rows.derive(count.name, " + ".join(f"if({test}, 1, 0)" for test in faults.values()) or "0")
    for tag, joint, told in (
        ("error_fields_field", "\t", "{}"),
        ("error_text_field", "\n", tr("{} cannot be converted.", "{} 无法转换。")),
    ):
        if made := step.new(tag):
            listed = [f"if({test}, {value_sql(told.format(new.name))}, null)" for new, test in faults.items()]
            rows.derive(
                made.name, f"nullif(concat_ws({value_sql(joint)}, {', '.join(listed) or 'null'}), '')"
            )
    repeat_values(rows, pairs)


def _line_filter(step: Step) -> str | None:
    wanted, unwanted = list[str](), list[str]()
    for xml in step.each("filters/filter"):
        xml.forbid("filter_is_last_line")
        text = xml.text("filter_string")
        if text.startswith("Base64: "):
            text = base64.b64decode(text[8:]).decode(errors="replace")
        at = xml.number("filter_position", default=-1)
        pattern = (".*" if at < 0 else f".{{{at}}}") + f"(?i:{escaped(step, literal(text))})"
        (wanted if xml.flag("filter_is_positive") else unwanted).append(pattern)
    tests = [
        f"(?{sign}{'|'.join(patterns)})" for sign, patterns in (("=", wanted), ("!", unwanted)) if patterns
    ]
    return "^" + "".join(tests) if tests else None


def excel_input(step: Step) -> None:
    step.forbid("schema_definition")
    if step.text("password") not in ("", "Encrypted ", "Encrypted"):
        refuse_option("password")
    listed = step.each("fields/field")
    common: dict[str, Any] = {
        "format": "excel",
        "blank_rows": "stop" if step.flag("stoponempty") else None if step.flag("noempty") else "keep",
        "types": [parsing(Field.read(xml), xml) | _otherwise(step) for xml in listed],
        "file_column": _file_column(step, "filefield"),
        "sheet_column": _wanted(step, "sheet", "sheetfield"),
        "row_column": _wanted(step, "n", "sheetrownumfield"),
    }
    for options, xml in zip(common["types"], listed, strict=True):
        if options["to"] == "text" and xml.text("format"):
            options["mask"] = xml.text("format")
    layouts: list[dict[str, Any]] = [
        {
            "sheet": step.variables.expand(sheet.text("name")) or None,
            "regex": sheet.flag("is_regex"),
            "skip": sheet.number("startrow") + step.flag("header"),
            "skip_columns": sheet.number("startcol"),
        }
        | common
        for sheet in step.each("sheets/sheet") or [Settings(None)]
    ]
    fields = _read(step, layouts, step.text("accept_field") * step.flag("accept_filenames"), False)
    step.rows.limit(step.number("limit"))
    repeat_values(step.rows, list(zip(fields, listed, strict=True)))
    copy_column(step, "filefield", layouts[0]["file_column"])
    copy_column(step, "sheetfield", layouts[0]["sheet_column"])
    copy_column(step, "sheetrownumfield", layouts[0]["row_column"], "Integer")
    add_row_number(step, "rownumfield")
    add_file_facts(step, layouts[0]["file_column"])
