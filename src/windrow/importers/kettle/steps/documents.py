"""Steps that read, transform and write XML, JSON and properties."""

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, name_sql, text_sql
from windrow.importers.kettle.settings import Refusal, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.columns import parse, repeat_values
from windrow.importers.kettle.steps.file_inputs import add_file_facts, add_row_number, copy_column, files
from windrow.importers.kettle.steps.file_outputs import destination
from windrow.importers.kettle.steps.web import download
from windrow.importers.kettle.steps.whole_files import read_whole
from windrow.language import tr
from windrow.steps.values.json_rows import Finder

_PROPERTIES = r"""import re
text = re.sub(r"\\\r?\n\s*", "", value or "")
pairs = re.findall(r"(?m)^[ \t]*(?![#!])((?:\\.|[^\s=:\\])+)[ \t]*[=:]?[ \t]*([^\r\n]*)", text)
def plain(text):
    text = re.sub(r"(\\[\\utnr])|\\", lambda found: found[1] or "", text)
    return text.encode("latin-1", "backslashreplace").decode("unicode_escape")
entries = [(None, plain(key), plain(item)) for key, item in pairs]
"""
_INI = """import configparser
ini = configparser.RawConfigParser(strict=False, default_section=None)
ini.optionxform = str
ini.read_string("\\n".join(line.strip() for line in (value or "").splitlines()))
entries = [(part, key, item) for part in ini.sections() for key, item in ini.items(part)]
"""


def _source(step: Step, tag: str) -> tuple[str, bool]:
    """The column with the documents, and whether it holds their paths instead."""
    if step.flag("IsInFields") and (step.flag("readurl") or not step.flag("IsAFile")):
        column = step.rows.text(step.rows.field(step.text(tag)))
        return download(step, column) if step.flag("readurl") else column, False
    column = files(step, step.text(tag) * step.flag("IsInFields"))
    if step.flag("IsIgnoreEmptyFile"):
        step.rows.python(f"import os\n[{{}}] if os.path.getsize(row[{column!r}]) else []")
    return column, True


def _finish(step: Step, fields: list[Field], column: str) -> None:
    rows, pairs = step.rows, list(zip(fields, step.each("fields/field"), strict=True))
    rows.limit(step.number("limit"))
    for new, xml in pairs:
        parse(rows, new, xml)
    repeat_values(rows, pairs)
    if new := step.new("include_field", when=step.flag("include")):  # type: ignore[assignment]
        rows.derive(new.name, name_sql(column))
    add_row_number(step, "rownum_field", step.flag("rownum"))
    add_file_facts(step, column)


def xml_input(step: Step) -> None:
    step.forbid("usetoken", "validating")
    column, is_file = _source(step, "XmlField")
    rows, paths, markup = step.rows, {}, []
    fields = [rows.add(Field.read(xml)) for xml in step.each("fields/field")]
    for new, xml in zip(fields, step.each("fields/field"), strict=True):
        path = step.variables.expand(xml.text("xpath", "xPath"))
        if xml.text("element_type").lower().startswith("attribut") and "@" not in path:
            head, slash, name = path.rpartition("/")
            path = f"{head}{slash}@{name}"
        paths[new.name] = path
        markup += [literal(new.name)] * (xml.text("result_type").lower() == "singlenode")
    options = {
        "column": literal(column),
        "is_file": is_file,
        "each": step.expanded("loopxpath"),
        "fields": paths,
    }
    step.files += [(rows.copy(), f"{{{column}}}")] * is_file
    rows.then("xml", {key: value for key, value in (options | {"markup": markup}).items() if value})
    _finish(step, fields, column)


def json_input(step: Step) -> None:
    column, is_file = _source(step, "valueField")
    rows, text, listed = step.rows, step.rows.temporary("json"), step.each("fields/field")
    read_whole(step, column, text) if is_file else rows.derive(text, name_sql(column))
    if step.flag("removeSourceField") and step.flag("IsInFields"):
        rows.remove(step.names("valueField"))
    fields = [rows.add(Field.read(xml)) for xml in listed]
    rows.spare = [name for name in rows.spare if not rows.find(name)]
    paths = {new.name: step.variables.now(xml.text("path")) for new, xml in zip(fields, listed, strict=True)}
    try:
        for path in paths.values():
            Finder(path)
    except ValueError as error:
        raise Refusal(str(error)) from None
    options = {"column": text, "paths": {name: literal(path) for name, path in paths.items()}}
    rows.then("json_rows", options | ({} if step.flag("ignoreMissingPath") else {"missing": "fail"}))
    _finish(step, fields, column)


def properties(step: Step) -> None:
    script = step.choice("file_type", {"property": _PROPERTIES, "ini": _INI}, "property")
    step.forbid("resolvevaluevariable", *["resetrownumber"] * step.flag("rownum"))
    column = files(step, step.text("filename_Field") * step.flag("filefield"))
    rows, text, listed = step.rows, step.rows.temporary("text"), step.each("fields/field")
    read_whole(step, column, text)
    fields = [rows.add(Field.read(xml)) for xml in listed]
    cells = {
        new.name: "key" if xml.text("column") == "key" else "item"
        for new, xml in zip(fields, listed, strict=True)
    }
    section, wanted = rows.temporary("section"), step.now("section") * (script == _INI)
    items = ", ".join(f"{name!r}: {code}" for name, code in (cells | {section: "part"}).items())
    script += f"[{{{items}}} for part, key, item in entries if {wanted!r} in ('', part)]"
    rows.python(literal(script), column=text, to_rows=True)
    _finish(step, fields, column)
    copy_column(step, "ini_section_field", section, when=step.flag("ini_section"))


def xslt(step: Step) -> None:
    step.forbid("outputproperties/outputproperty/name")
    step.choice("xslfactory", {"JAXP": ""}, "JAXP")  # Saxon knows later versions of XSLT
    rows, in_field = step.rows, step.flag("xslfilefielduse")
    if in_field:
        sheet = rows.text(rows.field(step.text("xslfilefield")))
    else:
        sheet = rows.temporary(
            "sheet", text_sql(step.variables.path(step.text("xslfilename") or refuse_option("xslfilename")))
        )
    is_file = not in_field or step.flag("xslfieldisafile", default=True)
    params = {
        xml.text("name"): rows.text(rows.field(xml.text("field")))
        for xml in step.each("parameters/parameter")
    }
    script = f"""from lxml import etree
def parsed(text):
    return etree.fromstring(text.encode(), etree.XMLParser(encoding="utf-8"))
only_reading = etree.XSLTAccessControl(
    write_file=False, create_dir=False, read_network=False, write_network=False)
transform = etree.XSLT({"etree.parse" if is_file else "parsed"}(row[{sheet!r}]), access_control=only_reading)
params = {{name: etree.XSLT.strparam(row[field] or "") for name, field in {params!r}.items()}}
str(transform(parsed(value or ""), **params))"""
    source = rows.text(rows.field(step.text("fieldname")))
    rows.python(literal(script), rows.add(Field(step.now("resultfieldname"), "String")), source)


def json_output(step: Step) -> None:
    step.forbid("compatibility_mode")
    operation, size = step.text("operation_type", default="outputvalue"), step.count("nrRowsInBloc")
    rows, listed = step.rows, step.each("fields/field")
    _report(step)
    if operation != "outputvalue":
        step.forbid("file/append")
    pairs = []
    for xml in listed:
        source = rows.field(xml.text("name"))
        value = name_sql(rows.text(source)) if source.type in ("Date", "Timestamp") else source.sql
        value = (
            f"json_extract(if({value}, 'true', if(not {value}, 'false', 'null')), '$')"
            if source.type == "Boolean"
            else value
        )
        pairs.append(f"{text_sql(step.variables.expand(xml.text('element', 'name')))}, {value}")
    item, block = rows.temporary("item", f"json_object({', '.join(pairs)})"), rows.temporary("block")
    whole = rows.copy()
    if size == 1:
        whole.derive(block, f"json_array({item})")
    else:  # a block comes with its last row
        number = whole.numbered(start=0)
        over = f"over (partition by {number} div {size})" if size > 0 else "over ()"
        last = whole.temporary("last")
        whole.then(
            "sql",
            f"select *, json_arrayagg({item}) {over} as {block}, max({number}) {over} as {last} from input",
        )
        whole.then("filter", f"{number} = {last}")
    new = whole.add(Field(step.now("outputValue", default="outputValue"), "String"))
    document = f"{{{step.now('jsonBloc')!r}: value}}"
    script = f'import json\njson.dumps({document}, ensure_ascii=False, separators=(",", ":"))'
    whole.python(literal(script), new, block)
    if operation != "outputvalue":
        target = whole.copy()
        options = destination(step, target)
        if size > 0:
            part = target.numbered(start=0)
            stem, dot, extension = (
                options["path"].rpartition(".") if step.text("file/extention") else (options["path"], "", "")
            )
            options["path"] = f"{stem}_{{{part}}}{dot}{extension}"
        encoding = step.expanded("encoding", default="utf-8")
        target.then(
            "write_file", options | {"format": "text", "column": literal(new.name), "encoding": encoding}
        )
    rows.spare.remove(block) if operation == "writetofile" else None
    step.rows = rows if operation == "writetofile" else whole


def _report(step: Step) -> None:
    """The cattle platform reads a run's outcome from two steps of these names."""
    reports = {
        "successJson": ("count", tr("Rows saved: {%s}", "已保存的行数：{%s}")),
        "errorJson": ("error_msg", tr("Error: {%s}", "错误：{%s}")),
    }
    if step.name in reports and (source := step.rows.find(reports[step.name][0])):
        step.rows.then("log", {"message": reports[step.name][1] % source.name, "rows": 1, "summary": True})
