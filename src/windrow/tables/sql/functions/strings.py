from windrow.language import tr
from windrow.tables.sql.casts import Casts, constant_integer
from windrow.tables.sql.comparing import comparable, compare, folded
from windrow.tables.sql.errors import unsupported
from windrow.tables.sql.functions.registry import function, simple
from windrow.tables.sql.values import NUMBERS, Kind, Value, fill, integer, quote, text_literal

# MySQL gives NULL in place of text longer than max_allowed_packet, which is this by default in MariaDB.
_LONGEST = 16 << 20
_FAR = 2**31  # DuckDB refuses positions much beyond this


def _near(slot: str) -> str:
    return f"CASE WHEN {slot} > {_FAR} THEN {_FAR} WHEN {slot} < 0 THEN 0 ELSE {slot} END"


def _padding(name: str) -> str:
    fits = f"CAST({name}(#0, CAST(#1 AS INT), #2) AS VARCHAR)"
    return f"CASE WHEN #1 BETWEEN 0 AND {_LONGEST} AND (#2 <> '' OR #1 <= length(#0)) THEN {fits} END"


simple("length octet_length", "text", Kind.INT, "strlen(#0)")
simple("char_length character_length", "text", Kind.INT, "length(#0)")
simple("bit_length", "text", Kind.INT, "8 * strlen(#0)")
simple("upper ucase", "text", Kind.TEXT, "replace(upper(#0), 'ẞ', 'ß')")
simple("lower lcase", "text", Kind.TEXT, "lower(#0)")
simple("ltrim", "text", Kind.TEXT, "ltrim(#0, ' ')")
simple("rtrim", "text", Kind.TEXT, "rtrim(#0, ' ')")
simple("replace", "text text text", Kind.TEXT, "replace(#0, #1, #2)")
simple("left", "text integer", Kind.TEXT, f"left(#0, {_near('#1')})")
simple("right", "text integer", Kind.TEXT, f"right(#0, {_near('#1')})")
simple("reverse", "text", Kind.TEXT, "array_to_string(list_reverse(string_split(#0, '')), '')")
simple(
    "repeat", "text integer", Kind.TEXT, f"CASE WHEN strlen(#0) * #1 <= {_LONGEST} THEN repeat(#0, #1) END"
)
simple("space", "integer", Kind.TEXT, f"CASE WHEN #0 <= {_LONGEST} THEN repeat(' ', #0) END")
simple("lpad", "text integer text", Kind.TEXT, _padding("lpad"))
simple("rpad", "text integer text", Kind.TEXT, _padding("rpad"))
simple("ascii", "text", Kind.INT, "'0x0' || left(hex(left(#0, 1)), 2)")
simple("ord", "text", Kind.INT, "'0x0' || hex(left(#0, 1))")
simple("md5", "text", Kind.TEXT, "md5(#0)")
simple("sha1 sha", "text", Kind.TEXT, "sha1(#0)")
simple(
    "to_base64",
    "text",
    Kind.TEXT,
    r"rtrim(regexp_replace(base64(encode(#0)), '(.{76})', '\1' || chr(10), 'g'), chr(10))",
)
simple(
    "insert",
    "text integer integer text",
    Kind.TEXT,
    f"""CASE WHEN #2 IS NULL OR #3 IS NULL THEN NULL WHEN #1 < 1 OR #1 > length(#0) THEN #0
    ELSE left(#0, #1 - 1) || #3 || CASE WHEN #2 < 0 THEN '' ELSE substr(#0, #1 + {_near("#2")}) END END""",
)


@function("concat")
def concat(to: Casts, first: Value, *others: Value) -> Value:
    return Value("(" + " || ".join(to.text(value) for value in (first, *others)) + ")", Kind.TEXT)


@function("concat_ws")
def concat_ws(to: Casts, separator: Value, first: Value, *others: Value) -> Value:
    texts = ", ".join(to.text(value) for value in (separator, first, *others))
    return Value(f"concat_ws({texts})", Kind.TEXT)


@function("substring substr mid")
def substring(to: Casts, text: Value, start: Value, length: Value | None = None) -> Value:
    count = to.integer(length) if length else str(_FAR)
    template = f"""CASE WHEN #0 IS NULL OR #2 IS NULL THEN NULL WHEN #1 = 0 OR abs(#1) > length(#0) THEN ''
    ELSE left(substr(#0, #1), {_near("#2")}) END"""
    return Value(fill(template, to.text(text), to.integer(start), count), Kind.TEXT)


@function("substring_index")
def substring_index(to: Casts, text: Value, separator: Value, count: Value) -> Value:
    if isinstance(count.constant, int) and 0 < abs(count.constant) < _FAR and separator.constant:
        template = "array_to_string(string_split(#0, #1)[:#2], #1)"
        if count.constant < 0:
            template = template.replace(":#2", "#2:")
        if abs(count.constant) == 1:
            template = "string_split(#0, #1)[#2]"
    else:
        template = """CASE WHEN #0 IS NULL OR #1 IS NULL OR #2 IS NULL THEN NULL
        WHEN #1 = '' OR #2 = 0 THEN ''
        ELSE list_reduce(string_split(#0, #1)[if(#2 > 0, 1, #2):if(#2 > 0, #2, -1)],
        lambda a, b: a || #1 || b) END"""
    return Value(fill(template, to.text(text), to.text(separator), to.integer(count)), Kind.TEXT)


def trim(to: Casts, text: Value, unwanted: Value | None, side: str) -> Value:
    """Unlike DuckDB's, MySQL's TRIM removes a whole string, again and again."""
    unwanted = unwanted or text_literal(" ")
    if isinstance(unwanted.constant, str) and len(unwanted.constant) == 1:
        name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(side, "trim")
        return Value(f"{name}({to.text(text)}, {quote(unwanted.constant)})", Kind.TEXT)
    run = f"'(?:' || regexp_escape({to.text(unwanted)}) || ')+'"
    sql = to.text(text)
    if side != "TRAILING":
        sql = f"regexp_replace({sql}, '^' || {run}, '')"
    if side != "LEADING":
        sql = f"regexp_replace({sql}, {run} || '$', '')"
    return Value(sql, Kind.TEXT)


@function("locate")
def locate(to: Casts, part: Value, text: Value, start: Value | None = None) -> Value:
    # Unlike = and LIKE, a search respects accents.
    keys = [
        to.text(each) if text.collation or part.collation else f"upper({to.text(each)})"
        for each in (text, part)
    ]
    if start is None:
        return integer(f"instr({keys[0]}, {keys[1]})")
    template = """CASE WHEN #0 IS NULL OR #1 IS NULL THEN NULL
    WHEN #2 IS NULL OR #2 < 1 OR #2 > length(#0) + 1 THEN 0
    ELSE coalesce(nullif(instr(substr(#0, #2), #1), 0) + #2 - 1, 0) END"""
    return integer(fill(template, *keys, to.integer(start)))


@function("instr")
def instr(to: Casts, text: Value, part: Value) -> Value:
    return locate(to, part, text)


@function("strcmp")
def strcmp(to: Casts, left: Value, right: Value) -> Value:
    texts = [Value(to.text(value), Kind.TEXT, collation=value.collation) for value in (left, right)]
    keys = comparable(to, texts[0], texts[1], ordering=True)
    return integer(fill("CAST(#0 > #1 AS INT) - CAST(#0 < #1 AS INT)", *keys))


@function("find_in_set")
def find_in_set(to: Casts, item: Value, items: Value) -> Value:
    template = """CASE WHEN #0 IS NULL OR #1 IS NULL THEN NULL WHEN #1 = '' THEN 0
    ELSE coalesce(list_position(string_split(#1, ','), #0), 0) END"""
    return integer(fill(template, *folded(to, [item, items])))


@function("field")
def field(to: Casts, value: Value, first: Value, *others: Value) -> Value:
    tests = (f"WHEN {compare(to, '=', value, each)} THEN {n}" for n, each in enumerate((first, *others), 1))
    return integer(f"CASE {' '.join(tests)} ELSE 0 END")


@function("elt")
def elt(to: Casts, index: Value, first: Value, *others: Value) -> Value:
    choices = (f"WHEN {n} THEN {to.text(each)}" for n, each in enumerate((first, *others), 1))
    return Value(f"(CASE {to.integer(index)} {' '.join(choices)} END)", Kind.TEXT)


@function("hex")
def hexadecimal(to: Casts, value: Value) -> Value:
    source = f"CAST({to.integer(value)} AS BIGINT)" if value.kind in NUMBERS else to.text(value)
    return Value(f"hex({source})", Kind.TEXT)


@function("sha2")
def sha2(to: Casts, text: Value, bits: Value) -> Value:
    if bits.constant not in (0, 256):
        raise unsupported(f"sha2(..., {bits.constant or 'n'})", tr(" Use 256.", "请使用 256。"))
    return Value(f"sha256({to.text(text)})", Kind.TEXT)


@function("char")
def char(to: Casts, first: Value, *others: Value) -> Value:
    codes = [constant_integer(value, "char(n)") for value in (first, *others)]
    if not all(0 <= code < 128 for code in codes):
        raise unsupported("char(n > 127)")
    return text_literal("".join(map(chr, codes)))
