"""Kettle's calculator. In the SQL, {a}, {b} and {c} are its three fields."""

from dataclasses import replace

from windrow.flow.escaping import double_braces
from windrow.importers.kettle.fields import DATED, NUMERIC, Field, name_sql
from windrow.importers.kettle.settings import Settings, refuse_option
from windrow.importers.kettle.step import Step
from windrow.importers.kettle.steps.phonetic import SOUNDS
from windrow.importers.kettle.steps.text import INIT_CAP, MASKS

_SAME = "same"  # the result has the type of the first field
_STAMP = "timestampdiff(microsecond, {b}, {a})"
_SQL = {
    "COPY_FIELD": ("{a}", _SAME),
    "SUBTRACT": ("{a} - {b}", _SAME),
    "MULTIPLY": ("{a} * {b}", _SAME),
    "SQUARE": ("{a} * {a}", _SAME),
    "SQUARE_ROOT": ("sqrt({a})", "Number"),
    "PERCENT_1": ("100e0 * {a} / {b}", _SAME),
    "PERCENT_2": ("{a} - {a} * {b} / 100e0", _SAME),
    "PERCENT_3": ("{a} + {a} * {b} / 100e0", _SAME),
    "COMBINATION_1": ("{a} + {b} * {c}", _SAME),
    "COMBINATION_2": ("sqrt({a} * {a} + {b} * {b})", "Number"),
    "REMAINDER": ("{a} % {b}", _SAME),
    "ABS": ("abs({a})", _SAME),
    "CEIL": ("ceil({a})", _SAME),
    "FLOOR": ("floor({a})", _SAME),
    "ROUND_1": ("floor({a} + 0.5)", _SAME),
    "ROUND_STD_1": ("sign({a}) * floor(abs({a}) + 0.5)", _SAME),
    "NVL": ("ifnull({a}, {b})", _SAME),
    "ADD_DAYS": ("{a} + interval {b} day", "Date"),
    "ADD_MONTHS": ("{a} + interval {b} month", "Date"),
    "ADD_HOURS": ("{a} + interval {b} hour", "Date"),
    "ADD_MINUTES": ("{a} + interval {b} minute", "Date"),
    "ADD_SECONDS": ("{a} + interval {b} second", "Date"),
    "ADD_TIME_TO_DATE": (
        "{a} + interval ifnull(hour({b}) * 3600 + minute({b}) * 60 + second({b}), 0) second",
        "Date",
    ),
    "REMOVE_TIME_FROM_DATE": ("timestamp(date({a}))", "Date"),
    "FIRST_DAY_OF_MONTH": ("{a} - interval (day({a}) - 1) day", "Date"),
    "LAST_DAY_OF_MONTH": ("{a} + interval (day(last_day({a})) - day({a})) day", "Date"),
    "YEAR_OF_DATE": ("year({a})", "Integer"),
    "QUARTER_OF_DATE": ("quarter({a})", "Integer"),
    "MONTH_OF_DATE": ("month({a})", "Integer"),
    "DAY_OF_YEAR": ("dayofyear({a})", "Integer"),
    "DAY_OF_MONTH": ("day({a})", "Integer"),
    "DAY_OF_WEEK": ("dayofweek({a})", "Integer"),
    "WEEK_OF_YEAR": ("(dayofyear({a} + interval (7 - dayofweek({a})) day) + 6) div 7", "Integer"),
    "WEEK_OF_YEAR_ISO8601": ("weekofyear({a})", "Integer"),
    "YEAR_OF_DATE_ISO8601": ("year({a} + interval (3 - weekday({a})) day)", "Integer"),
    "HOUR_OF_DAY": ("hour({a})", "Integer"),
    "MINUTE_OF_HOUR": ("minute({a})", "Integer"),
    "SECOND_OF_MINUTE": ("second({a})", "Integer"),
    "DATE_DIFF": ("datediff({a}, {b})", "Integer"),
    "DATE_DIFF_MSEC": (f"{_STAMP} div 1000", "Integer"),
    "DATE_DIFF_SEC": (f"{_STAMP} div 1000000", "Integer"),
    "DATE_DIFF_MN": (f"{_STAMP} div 60000000", "Integer"),
    "DATE_DIFF_HR": (f"{_STAMP} div 3600000000", "Integer"),
}
_TEXT_SQL = {
    "UPPER_CASE": ("upper({a})", "String"),
    "LOWER_CASE": ("lower({a})", "String"),
    "STRING_LEN": ("ifnull(char_length({a}), 0)", "Integer"),
    "GET_ONLY_DIGITS": ("regexp_replace({a}, '[^0-9]', '')", "String"),
    "REMOVE_DIGITS": ("regexp_replace({a}, '[0-9]', '')", "String"),
    "REMOVE_CR": (r"replace({a}, '\r', '')", "String"),
    "REMOVE_LF": (r"replace({a}, '\n', '')", "String"),
    "REMOVE_CRLF": (r"replace(replace({a}, '\r', ''), '\n', '')", "String"),
    "REMOVE_TAB": (r"replace({a}, '\t', '')", "String"),
}
_ROUND = (
    "import decimal\nNone if None in (value, row[{b!r}]) else float(decimal.Decimal(str(value)).quantize("
    "decimal.Decimal(1).scaleb(-int(row[{b!r}])), {mode}))"
)
# Java numbers its ways of rounding. Kettle adds -1, for a half that goes towards the greater number.
_CUSTOM = """import decimal
ways = "UP DOWN CEILING FLOOR HALF_UP HALF_DOWN HALF_EVEN".split()
places, way = {places}, row[{mode}]
None if None in (value, places, way) else float(decimal.Decimal(str(value)).quantize(
    decimal.Decimal(1).scaleb(-int(places)), "ROUND_" + ways[int(way) if way >= 0 else 4 + (value < 0)]))"""
_WORKING_DAYS = """other, result = row[{b!r}], None
if value and other:
    first, last = sorted((value, other))
    days = sum((first.weekday() + day) % 7 < 5 for day in range((last - first).days + 1))
    result = -days if other > value else days
result"""
_DISTANCE = (
    "from rapidfuzz import distance\nNone if None in (value, row[{b!r}]) else distance.%s(value, row[{b!r}])"
)
_CONTENT = "pathlib.Path(value).read_bytes()"
_WELL_FORMED = """import pathlib, xml.parsers.expat as expat
try:
    result = bool(value and expat.ParserCreate().Parse(%s, True))
except expat.ExpatError:
    result = False
result"""
# JD Edwards writes a date as its years since 1900 and three digits for its day.
_TO_JDE = """if value and value.year < 1900:
    raise ValueError("a JDE date starts in 1900")
value and (value.year - 1900) * 1000 + value.timetuple().tm_yday"""
_FROM_JDE = """import datetime
day = None
if value is not None:
    years, days = divmod(int(value), 1000)
    day = datetime.datetime(1900 + years, 1, 1) + datetime.timedelta(days - 1)
    if years < 0 or day.year != 1900 + years:
        raise ValueError(str(value) + " is no JDE date")
day"""
_PYTHON = {
    "ROUND_2": (_ROUND.replace("{mode}", '"ROUND_HALF_UP" if value > 0 else "ROUND_HALF_DOWN"'), "Number"),
    "ROUND_STD_2": (_ROUND.replace("{mode}", '"ROUND_HALF_UP"'), "Number"),
    "ROUND_CUSTOM_1": (_CUSTOM.replace("{places}", "0").replace("{mode}", "{b!r}"), "Number"),
    "ROUND_CUSTOM_2": (_CUSTOM.replace("{places}", "row[{b!r}]").replace("{mode}", "{c!r}"), "Number"),
    "DATE_WORKING_DIFF": (_WORKING_DAYS, "Integer"),
    "INIT_CAP": (INIT_CAP, "String"),
    "MASK_XML": (MASKS["escapexml"], "String"),
    "ESCAPE_XML": (MASKS["escapexml"], "String"),
    "UNESCAPE_XML": (MASKS["unescapexml"], "String"),
    "ESCAPE_HTML": (double_braces(MASKS["escapehtml"]), "String"),
    "UNESCAPE_HTML": (MASKS["unescapehtml"], "String"),
    "ESCAPE_SQL": (MASKS["escapesql"], "String"),
    "USE_CDATA": (MASKS["cdata"], "String"),
    "BYTE_TO_HEX_ENCODE": ('value and value.encode("latin-1").hex().upper()', "String"),
    "HEX_TO_BYTE_DECODE": ('value and bytes.fromhex(value).decode("latin-1")', "String"),
    "CHAR_TO_HEX_ENCODE": ('value and value.encode("utf-16-be").hex().upper()', "String"),
    "HEX_TO_CHAR_DECODE": ('value and bytes.fromhex(value).decode("utf-16-be")', "String"),
    "BASE64_ENCODE": (
        'import base64\nvalue and base64.b64encode(value.encode()).decode().rstrip("=")',
        "String",
    ),
    "BASE64_DECODE": ('import base64\nvalue and base64.b64decode(value + "==").decode()', "String"),
    "LEVENSHTEIN_DISTANCE": (_DISTANCE % "Levenshtein.distance", "Integer"),
    "DAMERAU_LEVENSHTEIN": (_DISTANCE % "OSA.distance", "Integer"),
    "JARO": (_DISTANCE % "Jaro.similarity", "Number"),
    "JARO_WINKLER": (_DISTANCE % "JaroWinkler.similarity", "Number"),
    "SOUNDEX": (SOUNDS["soundex"] + "value and sound(value)", "String"),
    "REFINED_SOUNDEX": (SOUNDS["refinedsoundex"] + "value and sound(value)", "String"),
    "BASE64_ENCODE_PADDED": ("import base64\nvalue and base64.b64encode(value.encode()).decode()", "String"),
    "URL_ENCODE": (
        'import urllib.parse as url\nvalue and url.quote_plus(value, "*").replace("~", "%7E")',
        "String",
    ),
    "URL_DECODE": ("import urllib.parse as url\nvalue and url.unquote_plus(value)", "String"),
    "DATE_TO_JDE_JULIAN": (_TO_JDE, "Integer"),
    "JDE_JULIAN_TO_DATE": (_FROM_JDE, "Date"),
    "LOAD_FILE_CONTENT_BINARY": (f"import pathlib\nvalue and {_CONTENT}", "Binary"),
    "CHECK_XML_WELL_FORMED": (_WELL_FORMED % "value", "Boolean"),
    "CHECK_XML_FILE_WELL_FORMED": (_WELL_FORMED % _CONTENT, "Boolean"),
}
_PYTHON |= {
    name: (f"import hashlib, pathlib\nvalue and hashlib.{name.lower()}({_CONTENT}).hexdigest()", "String")
    for name in ("MD5", "SHA1", "SHA256", "SHA384", "SHA512")
}
_PYTHON |= {
    name: (f"import pathlib, zlib\nzlib.{name.lower()}({_CONTENT}) if value else None", "Integer")
    for name in ("CRC32", "ADLER32")
}


def calculator(step: Step) -> None:
    rows, removed = step.rows, []
    for xml in step.each("calculation"):
        new = _calculate(step, xml, xml.text("calc_type"))
        removed += [new] * xml.flag("remove")
    rows.remove(removed)


def _calculate(step: Step, xml: Settings, kind: str) -> Field:
    rows, stated = step.rows, Field.read(xml, "field_name", type="")
    if kind == "CONSTANT":
        new = rows.add(replace(stated, type=stated.type or "String"))
        step.set_constant(new, xml.text("field_a"))
        return new
    given = {name: rows.field(xml.text(f"field_{name}")) for name in "abc" if xml.text(f"field_{name}")}
    first = given.get("a") or refuse_option("field_a")
    if kind in _PYTHON:
        script, type = _PYTHON[kind]
        new = rows.add(replace(stated, type=stated.type or type))
        rows.python(
            script.format(**{name: given.get(name, first).name for name in "bc"}),
            new,
            rows.text(first) if kind.startswith(("BASE64_ENCODE", "URL")) else first.name,
        )
        if new.type != type:
            rows.compute(new, new.sql, type)
        return new
    if kind == "ADD_TIME_TO_DATE":
        xml.forbid("field_c")  # a mask for each row
    adds = kind in ("ADD", "ADD3")
    joins = adds and (first.type or stated.type) == "String"
    if kind in _TEXT_SQL or joins:
        given = {name: Field(rows.text(each), "String") for name, each in given.items()}
    if joins:
        sql, type = (
            f"nullif(concat_ws('', {', '.join(f'{{{name}}}' for name in given)}), binary '')",
            "String",
        )
    elif adds:
        sql, type = "{a} + {b}" + " + {c}" * (kind == "ADD3"), _SAME
    elif kind == "DIVIDE":
        sql, type = "{a} div {b}" if first.type == "Integer" else "cast({a} as double) / {b}", _SAME
    else:
        sql, type = _SQL.get(kind) or _TEXT_SQL.get(kind) or refuse_option("calc_type", kind)
    if first.type in DATED and kind in ("ADD", "SUBTRACT"):
        refuse_option("calc_type", f"{kind} (Date)")
    values = {name: _operand(step, first, each, kind) for name, each in given.items()}
    if any(f"{{{name}}}" in sql and name not in values for name in "bc"):
        refuse_option("field_b")
    new = rows.add(replace(stated, type=stated.type or (first.type if type == _SAME else type)))
    if type == _SAME and first.type == "Integer" and kind.startswith("PERCENT"):
        sql = f"truncate({sql}, 0)"
    inexact = type == _SAME and kind not in ("COPY_FIELD", "NVL", "ADD", "SUBTRACT", "MULTIPLY", "DIVIDE")
    made = "" if inexact else first.type if type == _SAME else type
    if new.type == "String" and type == _SAME:
        rows.compute(replace(new, mask=new.mask or first.mask), sql.format(**values), first.type)
    else:
        rows.compute(
            replace(new, mask=new.mask or first.mask * (made == "String")), sql.format(**values), made
        )
    return new


def _operand(step: Step, first: Field, operand: Field, kind: str) -> str:
    """Arithmetic is done in the first field's type."""
    if kind == "ADD_TIME_TO_DATE" and operand != first:
        time = step.rows.temporary("time", name_sql(step.rows.text(operand)))
        step.rows.convert(time, Field(time, "Date", "HH:mm:ss").reading())
        return name_sql(time)
    arithmetic = kind in ("ADD", "ADD3", "SUBTRACT", "MULTIPLY", "DIVIDE", "COMBINATION_1", "REMAINDER")
    if not (arithmetic and first.type in NUMERIC and operand.type not in ("", first.type)):
        return operand.sql
    name = step.rows.temporary("operand", operand.sql)
    step.rows.convert(name, replace(operand, type=first.type).reading())
    return name_sql(name)
