"""Steps that write XML as text, and the one that reads it as a series of events."""

from dataclasses import dataclass, field, replace

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import NUMERIC, Field, text_sql, value_sql
from windrow.importers.kettle.settings import refuse
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.file_outputs import destination, formatted, written
from windrow.importers.kettle.stream import assignments

# Each is the tag that asks for a field, the tag that names it, its usual name and its type.
_EVENT_FIELDS = [
    ("includeFilenameField", "filenameField", "xml_filename", "String"),
    ("includeRowNumberField", "rowNumberField", "xml_row_number", "Integer"),
    ("includeDataTypeNumericField", "dataTypeNumericField", "xml_data_type_numeric", "Integer"),
    ("includeDataTypeDescriptionField", "dataTypeDescriptionField", "xml_data_type_description", "String"),
    ("includeXmlElementIDField", "xmlElementIDField", "xml_element_id", "Integer"),
    ("includeXmlParentElementIDField", "xmlParentElementIDField", "xml_parent_element_id", "Integer"),
    ("includeXmlElementLevelField", "xmlElementLevelField", "xml_element_level", "Integer"),
    ("includeXmlPathField", "xmlPathField", "xml_path", "String"),
    ("includeXmlParentPathField", "xmlParentPathField", "xml_parent_path", "String"),
    ("includeXmlDataNameField", "xmlDataNameField", "xml_data_name", "String"),
    ("includeXmlDataValueField", "xmlDataValueField", "xml_data_value", "String"),
]
# It needs `is_file`, `prefixes`, `trims`, `encoding` and `columns`, with each one's place in an event.
_EVENTS = """import pathlib
from xml.parsers import expat
events, pieces, count = [], [], [0]
stack = [(0, None, "", None)]  # each open element's id, its parent's id, its path and its name
def emit(code, kind, name=None, text=None):
    own, parent, path, _ = stack[-1]
    above = stack[-2][2] if stack[1:] else None
    event = (value, len(events) + 1, code, kind, own, parent, len(stack) - 1, path, above, name, text)
    events.append({column: event[at] for column, at in columns.items()})
def plain(name):
    return name if prefixes else name.rpartition(":")[2]
def flush():
    text = "".join(pieces).strip(" \\t\\r\\n" if trims else "")
    pieces.clear()
    if text and 10 in columns.values():
        emit(4, "CHARACTERS", stack[-1][3], text)
def start(name, attributes):
    flush()
    count[0] += 1
    stack.append((count[0], stack[-1][0], stack[-1][2] + "/" + plain(name), plain(name)))
    emit(1, "START_ELEMENT", plain(name))
    spaces = [key for key in attributes if key.partition(":")[0] == "xmlns"]
    for key in spaces if prefixes else ():
        emit(13, "NAMESPACE", key[6:], attributes[key])
    for key in (key for key in attributes if key not in spaces):
        emit(10, "ATTRIBUTE", plain(key), attributes[key])
def end(name):
    flush()
    emit(2, "END_ELEMENT", plain(name))
    stack.pop()
parser = expat.ParserCreate()
parser.StartElementHandler, parser.EndElementHandler = start, end
parser.CharacterDataHandler = pieces.append
emit(7, "START_DOCUMENT")
document = pathlib.Path(value).read_bytes().decode(encoding) if is_file else value
parser.Parse(document.lstrip("\\ufeff"), True)
emit(8, "END_DOCUMENT")
events"""


def xml_events(step: Step) -> None:
    step.forbid("includeXmlLocationLineField", "includeXmlLocationColumnField")
    is_file = not step.flag("sourceFromInput")
    if step.incoming:
        given = step.rows.field(step.now("filename" if is_file else "sourceFieldName"))
        source = step.path_sql(given) if is_file else given.sql
    else:
        source = text_sql(
            step.variables.path(step.text("filename") or refuse("It names no file.", "它没有指定文件。"))
        )
    rows = step.rows_or_one()
    column = rows.temporary("source", source)
    if is_file:
        rows.select([], column)
    made = {
        rows.add(Field(step.now(tag, default=name), type)): at
        for at, (wanted, tag, name, type) in enumerate(_EVENT_FIELDS)
        if step.flag(wanted)
    }
    settings = {
        "is_file": is_file,
        "prefixes": step.flag("enableNamespaces"),
        "trims": step.flag("enableTrim"),
        "encoding": step.now("encoding", default="utf-8"),
        "columns": {new.name: at for new, at in made.items()},
    }
    skip, most = step.count("nrRowsToSkip"), step.count("rowLimit")
    part = f"[{skip}:{skip + most if most > 0 else ''}]" if skip > 0 or most > 0 else ""
    rows.python(literal(assignments(settings) + _EVENTS + part), column=column, to_rows=True, timeout=3600)
    for new in (new for new in made if new.type == "Integer"):
        rows.convert(new.name, new.reading())


def _escaped(sql: str, *, quotes: bool) -> str:
    for sign, entity in (("&", "amp"), ("<", "lt"), (">", "gt"), *[('"', "quot")] * quotes):
        sql = f"replace({sql}, '{sign}', '&{entity};')"
    return sql


@dataclass
class _Element:
    """Its attributes and its content are SQL, which is null for what is left out."""

    name: str
    attributes: dict[str, str] = field(default_factory=dict)
    content: list["str | _Element"] = field(default_factory=list)
    unless: str = "false"

    def sql(self) -> str:
        pairs = sorted(self.attributes.items())  # as Java's DOM has them
        marks = [f"concat({value_sql(f' {name}=' + chr(34))}, {text}, '\"')" for name, text in pairs]
        inner = ", ".join(each if isinstance(each, str) else each.sql() for each in self.content) or "''"
        closed = f"concat('>', nullif(concat_ws('', {inner}), binary ''), {value_sql(f'</{self.name}>')})"
        whole = f"concat_ws('', {', '.join([value_sql(f'<{self.name}'), *marks])}, ifnull({closed}, '/>'))"
        return whole if self.unless == "false" else f"if({self.unless}, null, {whole})"


def add_xml(step: Step) -> None:
    rows, root, omits = (
        step.rows,
        _Element(step.text("xml_repeat_element", default="Row")),
        step.flag("file/omitNullValues"),
    )
    for xml in step.each("fields/field"):
        source, name = rows.field(xml.text("name")), xml.text("element", "name")
        stated = replace(Field.read(xml), type=source.type, length=-1)
        mask = stated.mask or ("#,##0.###" if source.type in NUMERIC else source.mask)
        cell = Field(rows.text(replace(stated, name=source.name, mask=mask)), "String")
        text = f"if({cell.is_null}, {'null' if omits else value_sql(xml.text('nullif'))}, {cell.sql})"
        if xml.flag("attribute"):
            parents = (each for each in root.content if isinstance(each, _Element))
            parent = next((each for each in parents if each.name == xml.text("attributeParentName")), root)
            spaced = _escaped(text, quotes=True)
            parent.attributes[name] = f"replace(replace({spaced}, '\\n', '&#10;'), '\\t', '&#9;')"
        elif name == root.name:
            root.content.append(_escaped(text, quotes=False))
        else:
            root.content.append(
                _Element(name, {}, [_escaped(text, quotes=False)], cell.is_null if omits else "false")
            )
    head = f'<?xml version="1.0" encoding="{step.text("encoding", default="UTF-8")}"?>'
    sql = root.sql() if step.flag("file/omitXMLheader") else f"concat({value_sql(head)}, {root.sql()})"
    rows.derive(rows.add(Field(step.text("valueName"), "String")).name, sql)


def xml_output(step: Step) -> None:
    step.forbid("file/zipped", "name_space", "file/splitevery")
    rows, listed = step.rows.copy(), step.each("fields/field")
    cells = formatted(step, rows, listed, pads=False, copies=True)
    row, root = step.now("xml_repeat_element", default="Row"), step.now("xml_main_element", default="Rows")
    attributes, elements = [], []
    for at, (old, new) in enumerate(cells):
        name = listed[at].text("element", "name") if listed else old.name
        text = _escaped(new.sql, quotes=True)
        if listed and listed[at].text("content_type") == "Attribute":
            attributes.append(f"ifnull(concat({value_sql(f' {name}=' + chr(34))}, {text}, '\"'), '')")
        else:
            empty = "" if step.flag("file/omit_null_values") else f"<{name}/>"
            start, end = value_sql(f"<{name}>"), value_sql(f"</{name}>")
            elements.append(f"ifnull(concat({start}, {text}, {end}), {value_sql(empty)})")
    line = rows.temporary(
        "xml",
        "concat("
        + ",\n".join([value_sql(f"<{row}"), *attributes, "'>'", *elements, value_sql(f"</{row}>")])
        + ")",
    )
    rows.select([], line)
    encoding = step.now("encoding", default="UTF-8")
    head, tail = (
        step.script.start("rows", [{line: literal(text)}])
        for text in (f"<?xml version='1.0' encoding='{encoding}'?>\n<{root}>", f"</{root}>")
    )
    head.then("union", "append", rows, tail)
    options = destination(step, head) | {"format": "text", "column": line, "encoding": encoding}
    written(step, head, options)
