"""XML join, which puts one stream's fragments into another's document."""

from windrow.flow.escaping import literal
from windrow.importers.kettle.fields import Field, name_sql
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.stream import assignments

# It needs `parts`, `xpath`, `by_key`, `omits_empty` and `head`. Kettle knows no namespaces here, and a
# fragment may use a prefix that it does not declare, so a look-alike stands for the colon in names.
_JOIN = r"""import re
from xml.parsers import expat
from xml.sax.saxutils import escape
from lxml import etree
COLON = "\u02d0"
def parsed(text):
    builder, parser = etree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda name, given: builder.start(
        name.replace(":", COLON), {key.replace(":", COLON): item for key, item in given.items()})
    parser.EndElementHandler = lambda name: builder.end(name.replace(":", COLON))
    parser.CharacterDataHandler = builder.data
    parser.Parse(text or "", True)
    return builder.close()
def place(key):
    path = xpath if key is None else re.sub("'[?]'|\"[?]\"", "$key", xpath).replace("?", key)
    query = re.sub("('[^']*'|\"[^\"]*\")|(?<!:):(?!:)", lambda found: found[1] or COLON, path)
    query = re.sub(r"(?<![\w-])name\(\)", f"translate(name(), '{COLON}', ':')", query)
    for found in document.xpath(query, key=key or ""):
        return found
    raise ValueError("XPath finds nothing: " + xpath.replace("?", key or "?"))
def written(node):
    name, marks = node.tag.replace(COLON, ":"), ""
    for key in sorted(node.attrib, key=lambda key: (not key.startswith("xmlns"), key.replace(COLON, ":"))):
        text = escape(node.get(key), {'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})
        marks += " " + key.replace(COLON, ":") + '="' + text + '"'
    inner = escape(node.text or "") + "".join(written(each) + escape(each.tail or "") for each in node)
    if inner:
        return f"<{name}{marks}>{inner}</{name}>"
    return "" if omits_empty and not marks else f"<{name}{marks}/>"
document = etree.ElementTree(parsed(value))
always = None if by_key else place(None)
for text, key in parts or ():
    (place(key or "") if by_key else always).append(parsed(text))
head + written(document.getroot())"""


def xml_join(step: Step) -> None:
    source = step.side("sourceXMLstep", "sourceXmlTransform")
    rows = step.rows = step.side("targetXMLstep", "targetXmlTransform")
    fragment = source.field(step.text("sourceXMLfield", "sourceXmlField"))
    by_key, compared = step.flag("complexJoin"), step.text("joinCompareField")
    key = name_sql(source.text(source.field(compared))) if by_key else "null"
    parts = rows.temporary("parts")
    source.then("sql", f"select json_arrayagg(json_array({fragment.sql}, {key})) as {parts} from input")
    source.spare = []
    rows.limit(1)
    rows.then("union", "cross", source)
    head = f'<?xml version="1.0" encoding="{step.text("encoding", default="UTF-8")}"?>'
    settings = {
        "xpath": step.text("targetXPath"),
        "by_key": by_key,
        "omits_empty": step.flag("omitNullValues"),
        "head": "" if step.flag("omitXMLHeader", "omitXmlHeader") else head,
    }
    script = assignments(settings)
    target = rows.field(step.text("targetXMLfield", "targetXmlField"))
    new = rows.add(Field(step.text("valueXMLfield", "valueXmlField"), "String"))
    rows.python(literal(f"{script}parts = row[{parts!r}]\n{_JOIN}"), new, target.name, timeout=3600)
