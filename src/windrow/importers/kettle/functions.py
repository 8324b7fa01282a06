"""The functions of formulas and the methods of Java expressions, by name and number of values.

Each has its SQL and its type, which may be that of the "first" or "second" value.
"""
# ruff: noqa: E501


def _table(text: str) -> dict[str, tuple[str, str]]:
    lines = (line.split(" | ") for line in text.strip().splitlines())
    return {name: (sql, type) for names, type, sql in lines for name in names.split(", ")}


FORMULA_FUNCTIONS = _table("""
TRUE/0 | Boolean | true
FALSE/0 | Boolean | false
NA/0 |  | null
IF/2 | second | if({0}, {1}, false)
IF/3 | second | if({0}, {1}, {2})
AND/* | Boolean | {and}
OR/* | Boolean | {or}
NOT/1 | Boolean | not {0}
ISBLANK/1 | Boolean | {0} is null
IFERROR/2, IFNA/2 | first | ifnull({0}, {1})
ISEVEN/1 | Boolean | truncate({0}, 0) % 2 = 0
ISODD/1 | Boolean | truncate({0}, 0) % 2 <> 0
EXACT/2 | Boolean | binary {0} = {1}
LEN/1 | Integer | char_length({0})
LOWER/1 | String | lower({0})
UPPER/1 | String | upper({0})
TRIM/1 | String | regexp_replace(trim({0}), ' +', ' ')
LEFT/1 | String | left({0}, 1)
LEFT/2 | String | left({0}, {1})
RIGHT/1 | String | right({0}, 1)
RIGHT/2 | String | right({0}, {1})
MID/3 | String | substring({0}, {1}, {2})
REPT/2 | String | repeat({0}, {1})
REPLACE/4 | String | concat(left({0}, {1} - 1), {3}, substring({0}, {1} + {2}))
SUBSTITUTE/3 | String | replace({0}, {1}, {2})
CONCATENATE/*, CONCAT/* | String | concat_ws('', {all})
FIND/2 | Integer | nullif(char_length(substring_index({1}, {0}, 1)) + 1, char_length({1}) + 1)
SEARCH/2 | Integer | nullif(locate({0}, {1}), 0)
DOLLAR/2 | String | concat(if({0} < 0, '($', '$'), format(abs({0}), {1}), if({0} < 0, ')', ''))
VALUE/1 | Number | cast({0} as double)
ABS/1 | first | abs({0})
SIGN/1 | Integer | sign({0})
INT/1 |  | floor({0})
TRUNC/1 |  | truncate({0}, 0)
TRUNC/2 |  | truncate({0}, {1})
ROUND/1 |  | round(cast({0} as decimal(38, 12)))
ROUND/2 |  | round(cast({0} as decimal(38, 12)), {1})
MOD/2 | first | ({0} % {1} + {1}) % {1}
POWER/2 | Number | pow({0}, {1})
SQRT/1 | Number | sqrt({0})
EXP/1 | Number | exp({0})
LN/1 | Number | ln({0})
LOG10/1, LOG/1 | Number | log10({0})
LOG/2 | Number | log({1}, {0})
PI/0 | Number | pi()
SIN/1 | Number | sin({0})
COS/1 | Number | cos({0})
TAN/1 | Number | tan({0})
SUM/* | first | {sum}
MIN/* | first | least({all})
MAX/* | first | greatest({all})
NOW/0 | Date | now()
TODAY/0 | Date | timestamp(curdate())
DATE/3 | Date | timestamp(makedate({0}, 1)) + interval ({1} - 1) month + interval ({2} - 1) day
DAYS/2 | Integer | datediff({0}, {1})
YEAR/1 | Integer | year({0})
MONTH/1 | Integer | month({0})
DAY/1 | Integer | day({0})
HOUR/1 | Integer | hour({0})
MINUTE/1 | Integer | minute({0})
SECOND/1 | Integer | second({0})
WEEKDAY/1 | Integer | dayofweek({0})
WEEKDAY/2 | Integer | case {1} when 1 then dayofweek({0}) when 2 then weekday({0}) + 1 when 3 then weekday({0}) end
DATEVALUE/1 | Date | timestamp(date({0}))
DATETIMEVALUE/1 | Date | cast({0} as datetime)
TIME/3 | Number | (({0}) * 3600 + ({1}) * 60 + {2}) % 86400 / 86400e0
EDATE/2 | Date | timestamp(date({0})) + interval truncate({1}, 0) month
EOMONTH/2 | Date | timestamp(last_day(date({0}) + interval truncate({1}, 0) month))
MONTHEND/1 | Date | timestamp(last_day({0}))
YESTERDAY/0 | Date | timestamp(curdate()) - interval 1 day
ROUNDDOWN/2 |  | truncate(cast({0} as decimal(38, 12)), {1})
ROUNDUP/2 | Number | sign({0}) * ceil(round(abs({0}) * pow(10, {1}), 9)) / pow(10, {1})
CEILING/2 | Number | ceil(round({0} * 1e0 / {1}, 9)) * {1}
FLOOR/2 | Number | floor(round({0} * 1e0 / {1}, 9)) * {1}
QUOTIENT/2 | Integer | {0} div {1}
EVEN/1 | Integer | sign({0}) * ceil(abs({0}) / 2e0) * 2
ODD/1 | Integer | if({0} < 0, -1, 1) * (ceil((abs({0}) + 1) / 2e0) * 2 - 1)
DELTA/2 | Integer | if({0} = {1}, 1, 0)
AVERAGE/* | Number | ({sum}) * 1e0 / ({count})
COUNTA/* | Integer | {count}
ASIN/1 | Number | asin({0})
ACOS/1 | Number | acos({0})
ATAN/1 | Number | atan({0})
ATAN2/2 | Number | atan2({1}, {0})
DEGREES/1 | Number | degrees({0})
RADIANS/1 | Number | radians({0})
RAND/0 | Number | rand()
CLEAN/1 | String | regexp_replace({0}, '[\\\\x00-\\\\x1f]', '')
FIND/3 | Integer | nullif(char_length(substring_index(substring({1}, {2}), {0}, 1)) + {2}, char_length({1}) + 1)
DOLLAR/1 | String | concat(if({0} < 0, '($', '$'), format(abs({0}), 2), if({0} < 0, ')', ''))
FIXED/1 | String | format({0}, 2)
FIXED/2 | String | format(round({0}, {1}), {1})
FIXED/3 | String | replace(format(round({0}, {1}), {1}), ',', if({2}, '', ','))
MROUND/2 | Number | round(cast({0} * 1e0 / {1} as decimal(38, 12))) * {1}
SINH/1 | Number | (exp({0}) - exp(-{0})) / 2
COSH/1 | Number | (exp({0}) + exp(-{0})) / 2
TANH/1 | Number | 1 - 2 / (exp(2 * {0}) + 1)
SQRTPI/1 | Number | sqrt({0} * pi())
RANDBETWEEN/2 | Integer | floor(ceil({0}) + rand() * (floor({1}) - ceil({0}) + 1))
WEEKNUM/1 | Integer | (dayofyear({0}) + dayofweek(makedate(year({0}), 1)) + 5) div 7
DATEDIF D/2 | Integer | if({1} < {0}, null, datediff({1}, {0}))
DATEDIF M/2 | Integer | if({1} < {0}, null, timestampdiff(month, date({0}), date({1})))
DATEDIF Y/2 | Integer | if({1} < {0}, null, timestampdiff(year, date({0}), date({1})))
WEEKNUM/2 | Integer | case {1} when 1 then (dayofyear({0}) + dayofweek(makedate(year({0}), 1)) + 5) div 7 when 2 then (dayofyear({0}) + weekday(makedate(year({0}), 1)) + 6) div 7 when 21 then weekofyear({0}) end
TIMEVALUE/1 | Number | time_to_sec({0}) / 86400e0
SEARCH/3 | Integer | nullif(locate({0}, {1}, {2}), 0)
""")
# Those that SQL cannot say. Their Python has the values as `v`, and gives null if one of them is.
FORMULA_SCRIPTS = _table(r"""
PROPER/1 | String | re.sub(r"[^\W\d_]+", lambda word: word[0].capitalize(), v[0])
CHAR/1 | String | chr(int(v[0])) if 0 <= v[0] < 256 else None
CODE/1 | Integer | ord(v[0][0]) if v[0] else None
SUBSTITUTE/4 | String | v[1].join(cut[:-1]) + v[2] + cut[-1] if v[1] and len(cut := v[0].split(v[1], int(v[3]))) > v[3] >= 1 else v[0]
FACT/1 | Number | float(math.factorial(int(v[0]))) if 0 <= v[0] < 171 else None
COMBIN/2 | Number | float(math.comb(int(v[0]), int(v[1]))) if 0 <= v[1] <= v[0] else None
GCD/* | Integer | math.gcd(*map(int, v))
LCM/* | Integer | math.lcm(*map(int, v))
""")
# These pass over empty cells.
FORMULA_STATISTICS = _table("""
PRODUCT/* | Number | math.prod(v) if v else 0.0
SUMSQ/* | Number | math.fsum(each * each for each in v)
MEDIAN/* | Number | statistics.median(v) if v else None
STDEV/* | Number | statistics.stdev(v) if v[1:] else None
VAR/* | Number | statistics.variance(v) if v[1:] else None
VARP/* | Number | statistics.pvariance(v) if v else None
""")
# The places of the values that each function reads as text.
TEXT_ARGUMENTS: dict[str, tuple[int, ...]] = {"SUBSTITUTE": (0, 1, 2), "REPLACE": (0, 3)}
TEXT_ARGUMENTS |= dict.fromkeys(
    ("LEN", "LOWER", "UPPER", "TRIM", "LEFT", "RIGHT", "MID", "REPT", "CLEAN", "PROPER", "CODE"), (0,)
)
TEXT_ARGUMENTS |= dict.fromkeys(("EXACT", "FIND", "SEARCH"), (0, 1))

JAVA_METHODS = _table(r"""
equals/2 | Boolean | binary {0} <=> {1}
equalsIgnoreCase/2 | Boolean | binary lower({0}) <=> lower({1})
contains/2 | Boolean | instr(binary {0}, {1}) > 0
startsWith/2 | Boolean | binary left({0}, char_length({1})) = {1}
endsWith/2 | Boolean | binary right({0}, char_length({1})) = {1}
isEmpty/1 | Boolean | char_length({0}) = 0
before/2 | Boolean | {0} < {1}
after/2 | Boolean | {0} > {1}
booleanValue/1, Boolean.valueOf/1 | Boolean | {0}
length/1 | Integer | char_length({0})
indexOf/2 | Integer | if(instr(binary {0}, {1}) = 0, -1, char_length(substring_index({0}, {1}, 1)))
lastIndexOf/2 | Integer | if(instr(binary {0}, {1}) = 0, -1, char_length({0}) - char_length(substring_index({0}, {1}, -1)) - char_length({1}))
substring/2 | String | substring({0}, {1} + 1)
substring/3 | String | substring({0}, {1} + 1, {2} - {1})
charAt/2 | String | substring({0}, {1} + 1, 1)
concat/2 | String | concat({0}, {1})
replace/3 | String | replace({0}, {1}, {2})
toLowerCase/1 | String | lower({0})
toUpperCase/1 | String | upper({0})
trim/1 | String | regexp_replace({0}, '^[\\x00-\\x20]+|[\\x00-\\x20]+$', '')
String.valueOf/1, new String/1 | String | ifnull(concat({0}), 'null')
intValue/1, longValue/1 | Integer | cast(truncate({0}, 0) as signed)
Long.parseLong/1, Integer.parseInt/1, Long.valueOf/1, Integer.valueOf/1, new Long/1, new Integer/1 | Integer | cast({0} as signed)
doubleValue/1, Double.parseDouble/1, Double.valueOf/1, new Double/1 | Number | cast({0} as double)
Math.abs/1 | first | abs({0})
Math.min/2 | first | least({0}, {1})
Math.max/2 | first | greatest({0}, {1})
Math.round/1 | Integer | cast(floor({0} + 0.5) as signed)
Math.floor/1 | Number | cast(floor({0}) as double)
Math.ceil/1 | Number | cast(ceil({0}) as double)
Math.pow/2 | Number | pow({0}, {1})
Math.sqrt/1 | Number | sqrt({0})
Math.log/1 | Number | ln({0})
Math.random/0 | Number | rand()
""")
