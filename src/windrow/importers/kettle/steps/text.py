"""Steps that work on text."""

import re
from contextlib import suppress
from dataclasses import replace

import regex

from windrow.flow.escaping import literal
from windrow.importers.kettle.conditions import java_pattern, whole
from windrow.importers.kettle.fields import Field, name_sql, text_sql, value_sql
from windrow.importers.kettle.settings import Settings, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.columns import parse, trimming
from windrow.importers.kettle.variables import has_variables

_DIGESTS = {"MD5": "md5", "SHA-1": "sha1", "SHA-256": "sha256", "SHA-384": "sha384", "SHA-512": "sha512"}
_REMOVED = {
    "cr": r"\r",
    "lf": r"\n",
    "crlf": r"[\r\n]",
    "tab": r"\t",
    "espace": " ",
    "space": " ",
    "none": "",
}
_DIGITS = {"digits_only": r"\D", "only": r"\D", "remove_digits": r"\d", "remove": r"\d", "none": ""}
INIT_CAP = r"""import re
value and re.sub(r"(?<!\S)\S", lambda letter: letter[0].upper(), value)"""
# A null replacement leaves the text as it is, unless all of it matches.
_BY_FIELD = """import regex
if value is None or {by} is None:
    result = None if value is None or regex.fullmatch({find}, value) else value
else:
    result = regex.sub({find}, lambda _: {by}, value)
result"""
MASKS = {
    "escapexml": 'import html\nvalue and html.escape(value).replace("&#x27;", "&apos;")',
    "unescapexml": "import html\nvalue and html.unescape(value)",
    "escapehtml": "from html.entities import codepoint2name as names\n"
    'value and "".join(f"&{names[ord(c)]};" if ord(c) in names else c for c in value)',
    "unescapehtml": "import html\nvalue and html.unescape(value)",
    "cdata": 'value and "<![CDATA[" + value + "]]>"',
    "escapesql": """value and value.replace("'", "''")""",
    "none": "",
}


def _working_copy(step: Step, xml: Settings) -> Field:
    """The field that an operation changes: the input itself, or a new copy of it."""
    rows = step.rows
    source = rows.field(xml.text("in_stream_name"))
    if not xml.text("out_stream_name"):
        return rows.update(replace(source, type="String"))
    text = name_sql(rows.text(source))
    new = rows.add(Field(step.variables.now(xml.text("out_stream_name")), "String"))
    rows.derive(new.name, text)
    return new


def replace_string(step: Step) -> None:
    rows = step.rows
    for xml in step.each("fields/field"):
        target, find = _working_copy(step, xml), step.variables.expand(xml.text("replace_string"))
        is_pattern, by = xml.flag("use_regex"), step.variables.expand(xml.text("replace_by_string"))
        by = "" if xml.flag("set_empty_string") else by
        if not find:
            continue
        options: dict[str, object] = {"column": literal(target.name), "find": find, "with": by}
        as_is = not is_pattern and xml.flag("case_sensitive") and not xml.flag("whole_word")
        if not (as_is or is_pattern) and has_variables(find) and not xml.text("replace_field_by_string"):
            _replace_variable(step, xml, target, find, by)
            continue
        if not as_is or xml.text("replace_field_by_string"):
            find = java_pattern(find) if is_pattern and not xml.flag("is_unicode") else find
            find = find if is_pattern else escaped(step, find)
            find = rf"\b{find}\b" if xml.flag("whole_word") else find
            find = find if xml.flag("case_sensitive") else f"(?i){find}"
            options |= {
                "find": find,
                "with": java_replacement(by, is_pattern, escapes=not step.is_hop),
                "regex": True,
            }
        if xml.text("replace_field_by_string") and not xml.flag("set_empty_string"):
            other, pattern = (
                rows.text(rows.field(xml.text("replace_field_by_string"))),
                rows.temporary("find", text_sql(find)),
            )
            script = literal(_BY_FIELD.format(by=f"row[{other!r}]", find=pattern))
            rows.python(script, column=target.name)
        elif options.get("regex"):
            replace_all(step, target.name, find, str(options["with"]))
        else:
            rows.then("replace", options)


def replace_all(step: Step, column: str, pattern: str, by: str) -> None:
    """Java also replaces an empty match that touches the match before it, which `replace` does not."""
    rows = step.rows
    if not (by and _may_be_empty(step.variables.current(pattern))):
        rows.then("replace", {"column": literal(column), "find": pattern, "with": by, "regex": True})
        return
    by = re.sub(r"\$(\d+)|\$\$(?!\{)", lambda found: rf"\g<{found[1]}>" if found[1] else "$", by)
    old, new = (rows.temporary("text", text_sql(each)) for each in (pattern, by))
    rows.python(f"import regex\nNone if value is None else regex.sub({old}, {new}, value)", column=column)


def _may_be_empty(pattern: str) -> bool:
    with suppress(regex.error):  # the replace step tells what is wrong with it
        return bool(regex.fullmatch(re.sub(r"\(\?<?[=!][^()]*\)|\\b", "", pattern), ""))
    return False


def _replace_variable(step: Step, xml: Settings, target: Field, find: str, by: str) -> None:
    """A text to find that only the run knows must be made a pattern then."""
    old, new = (step.rows.temporary("text", text_sql(each)) for each in (find, by))
    edge, flags = r"\b" * xml.flag("whole_word"), "" if xml.flag("case_sensitive") else "(?i)"
    pattern = f"{flags + edge!r} + re.escape({old}) + {edge!r}"
    step.rows.python(f"import re\nvalue and re.sub({pattern}, lambda _: {new}, value)", column=target.name)


def escaped(step: Step, text: str) -> str:
    plain = step.variables.now(text) if has_variables(text) else step.variables.current(text)
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", plain)


def java_replacement(text: str, has_groups: bool = True, *, escapes: bool = True) -> str:
    """Without `escapes`, as in Hop, a backslash is plain text."""
    if has_groups and not escapes:
        return text.replace("\\", "\\\\")
    if not has_groups:
        return re.sub(r"\$(?!\$?\{)", "$$", text.replace("\\", "\\\\"))
    return re.sub(r"\\(.)", lambda found: {"$": "$$", "\\": "\\\\"}.get(found[1], found[1]), text)


def cut(step: Step) -> None:
    for xml in step.each("fields/field"):
        target = _working_copy(step, xml)
        start, end = (int(step.variables.now(xml.text(tag, default="0"))) for tag in ("cut_from", "cut_to"))
        size = f"char_length({target.sql})"
        if start == end == 0:  # Kettle then leaves the text whole
            continue
        if start >= 0 and end >= 0:
            sql = f"substring({target.sql}, {start + 1}, {end - start})"
        elif start < 0 and end >= 0:
            refuse_option("cut_from", str(start))
        elif start < 0:  # both count from the end, and Kettle takes the lesser as the start
            sql = f"right(left({target.sql}, {size} - {-start}), {start - end})"
        else:
            sql = f"right({target.sql}, {-end})" if not start else refuse_option("cut_to", str(end))
        step.rows.derive(target.name, sql)


def operations(step: Step) -> None:
    rows = step.rows
    for xml in step.each("fields/field"):
        target = _working_copy(step, xml)
        if trim := trimming(xml):
            rows.convert(target.name, {"to": "text", "trim": trim})
        if case := xml.choice("lower_upper", {"none": "", "lower": "lower", "upper": "upper"}, "none"):
            rows.derive(target.name, f"{case}({target.sql})")
        pad = xml.choice("padding_type", {"none": "", "left": "lpad", "right": "rpad"}, "none")
        size, fill = step.variables.now(xml.text("pad_len")), step.variables.expand(xml.text("pad_char"))
        if pad and size.isdecimal() and fill:
            padded = f"{pad}({target.sql}, {size}, {text_sql(fill)})"
            rows.derive(target.name, f"if(char_length({target.sql}) < {size}, {padded}, {target.sql})")
        if xml.flag("init_cap"):
            rows.python(INIT_CAP, column=target.name)
        if script := xml.choice("mask_xml", MASKS, "none"):
            rows.python(script, column=target.name)
        for tag, patterns in (("digits", _DIGITS), ("remove_special_characters", _REMOVED)):
            if pattern := xml.choice(tag, patterns, "none"):
                rows.then("replace", {"column": literal(target.name), "find": pattern, "regex": True})


def regex_eval(step: Step) -> None:
    rows = step.rows
    step.forbid("canoneq")
    source = rows.text(rows.field(step.text("matcher")))
    flags = {"caseinsensitive": "i", "comment": "x", "dotall": "s", "multiline": "m"}
    text = step.expanded("script") if step.flag("usevar") else literal(step.text("script"))
    pattern = whole(text, "".join(flag for tag, flag in flags.items() if step.flag(tag)))
    listed = step.each("fields/field") if step.flag("allowcapturegroups") else []
    found = [rows.temporary("group") for _ in range(len(listed) + 1)]
    rows.then(
        "regex", {"column": literal(source), "pattern": pattern, "group": [*range(len(found))], "into": found}
    )

    def target(new: Field) -> Field:
        old = rows.find(new.name) if step.flag("replacefields") else None
        return rows.update(replace(new, name=old.name)) if old else rows.add(new)

    if name := step.now("resultfieldname"):
        rows.compute(target(Field(name, "Boolean")), f"{found[0]} is not null", "Boolean")
    made = [(target(Field.read(xml)), xml) for xml in listed]
    for (new, _), group in zip(made, found[1:], strict=True):
        rows.derive(new.name, group)
    for new, xml in made:
        parse(rows, new, xml)


def _pieces(separator: str, quote: str) -> str:
    """A script that cuts `value` into `pieces`, but not within quotes."""
    mark, edge = re.escape(separator), re.escape(quote)
    pattern = rf"(?s){edge}((?:{edge}{edge}|(?!{edge}).)*)(?:{edge}|\Z)|({mark or '(?!)'})|(.)"
    return f"""import re
pieces = [""]
for quoted, cut, plain in re.findall({pattern!r}, value or ""):
    pieces += [""] if cut else []
    pieces[-1] += quoted.replace({quote * 2!r}, {quote!r}) + plain
"""


def split_to_rows(step: Step) -> None:
    rows = step.rows
    source = rows.text(rows.field(step.text("splitfield")))
    separator = step.expanded("delimiter")
    new, parent = rows.add(Field(step.text("newfield"), "String")), rows.numbered()
    is_pattern, quote = step.flag("delimiter_is_regex"), step.now("enclosure")
    rows.derive(new.name, f"ifnull({name_sql(source)}, '')")
    if quote and not is_pattern:
        rows.python(literal(_pieces(step.now("delimiter"), quote) + "pieces"), column=new.name, to_rows=True)
    else:
        pattern = java_pattern(separator) if is_pattern else escaped(step, separator)
        options = {"by": pattern, "regex": True, "to_rows": True, "keep_empty": True}
        rows.then("split", {"column": literal(new.name)} | options)
    if number := step.new("rownum_field", "Integer", when=step.flag("rownum")):
        per = parent if step.flag("resetrownumber") else None
        rows.then("number_rows", {"into": literal(number.name), "per": per})


def split_to_fields(step: Step) -> None:
    rows = step.rows
    source, listed = rows.field(step.text("splitfield")), step.each("fields/field")
    separator, quote = step.now("delimiter"), step.now("enclosure")
    step.forbid("escape_string")
    text, pieces = rows.text(source), [rows.temporary("piece") for _ in listed]
    mark = escaped(step, literal(separator))
    if listed and listed[0].text("id"):
        for xml, piece in zip(listed, pieces, strict=True):
            label = escaped(step, literal(xml.text("id")))
            kept = f"{label}(.*?)" if xml.flag("idrem") else f"({label}.*?)"
            rows.then(
                "regex",
                {"column": literal(text), "pattern": f"(?s)(?:^|{mark}){kept}(?:{mark}|$)", "into": piece},
            )
    elif quote:
        cells = f"[dict(zip({pieces!r}, pieces + [None] * {len(pieces)}))]"
        rows.python(literal(_pieces(separator, quote) + cells), column=text, to_rows=True)
    else:
        places = list(range(1, len(pieces) + 1))
        rows.then("split", {"column": literal(text), "by": literal(separator), "nth": places, "into": pieces})
    at = rows.fields.index(source)
    if not step.flag("keep_split_field"):
        rows.remove([source])
        rows.spare = [
            name for name in rows.spare if name.lower() not in (xml.text("name").lower() for xml in listed)
        ]
    made = [rows.add(Field.read(xml)) for xml in listed]
    for new, piece in zip(made, pieces, strict=True):
        rows.derive(new.name, piece)
    for new, xml in zip(made, listed, strict=True):
        parse(rows, new, xml)
    if not rows.unknown:  # the new fields take the old one's place
        others, at = rows.fields[: -len(made)], at + step.flag("keep_split_field")
        rows.select([*others[:at], *made, *others[at:]])


def checksum(step: Step) -> None:
    rows = step.rows
    kind, form = step.text("checksumtype", default="CRC32"), step.text("resultType", default="hexadecimal")
    step.forbid("prefix", "suffix")
    if step.flag("compatibilityMode", default=True) and kind in _DIGESTS and not step.is_hop:
        refuse_option("compatibilityMode")  # an old fault of Kettle's, which garbles some bytes
    texts = [
        name_sql(rows.text(each) if each.type != "String" else each.name)
        for each in step.names("fields/field/name") or rows.all_fields()
    ]
    separator = value_sql(step.text("fieldSeparatorString", "separator"))
    if not step.is_hop:  # Kettle spells out a null; Hop leaves it out
        joined = f"concat_ws({separator}, {', '.join(f'''ifnull({each}, 'null')''' for each in texts)})"
    else:
        listed = ", ".join(texts)
        joined = f"if(coalesce({listed}, null) is null, null, concat_ws({separator}, {listed}))"
    if kind in ("CRC32", "ADLER32"):
        type, module, result = "Integer", "zlib", f"zlib.{kind.lower()}(value.encode())"
    else:
        digest = (
            f"hashlib.{_DIGESTS.get(kind) or refuse_option('checksumtype', kind)}(value.encode()).digest()"
        )
        forms = {
            "string": f'"-".join(map(str, {digest}))',
            "hexadecimal": f"{digest}.hex()",
            "binary": digest,
        }
        type, module, result = (
            "Binary" if form == "binary" else "String",
            "hashlib",
            step.choice("resultType", forms, form),
        )
    new = rows.add(Field(step.now("resultfieldName"), type))
    rows.derive(new.name, joined)
    rows.python(f"import {module}\nNone if value is None else {result}", column=new.name)
