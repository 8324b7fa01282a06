"""Numbers as people write them, read exactly."""

import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial

import polars as pl

from windrow.language import tr
from windrow.tables.values.text import narrow
from windrow.tables.values.work import BadValue, Work

DIGITS = 38  # the most that a decimal column holds
_LONGEST = 200  # characters in one number
_EXACT = Context(prec=1000, rounding=ROUND_HALF_UP)

_POWERS = {"十": 1, "百": 2, "千": 3, "万": 4, "亿": 8, "k": 3, "w": 4, "%": -2, "‰": -3}
_SIMPLIFIED = str.maketrans("萬億拾佰仟圓圆兩貳參陸點負", "万亿十百千元元两贰叁陆点负")
_HAN_DIGITS = dict(zip("零〇一二三四五六七八九壹贰叁肆伍陆柒捌玖两", "001234567891234567892", strict=True))
_HAN = "".join(_HAN_DIGITS)
_MAGNITUDE = r"(?:[十百千]?万亿|[十百千]?[万亿]|[百千])"
_GROUPED = r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])"

_MONEY = re.compile(
    r"^(?:人民币|RMB|CNY|USD|US\$|HK\$|[¥￥$€£]) ?| ?(?:[美港欧日]?元(?:人民币)?|人民币|块钱?)?[整正]?$"
)
_ARABIC = re.compile(
    rf"((?:{_GROUPED}|[0-9]{{1,3}}(?: [0-9]{{3}})+|[0-9]+)(?:\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]{{1,3}})?"
    rf" ?({_MAGNITUDE}|[kw%‰])?",
    re.IGNORECASE,
)
_WHOLE = rf"[{_HAN}0-9十廿百千万亿]+"
_SPELLED = re.compile(rf"({_WHOLE})(?:点([{_HAN}]+)({_MAGNITUDE})?)?")
_CHANGE = re.compile(rf"(?:({_WHOLE})[元块])?零?(?:([{_HAN}0-9])[角毛])?零?(?:([{_HAN}0-9])分)?")

# In running text, 千 and 百 also begin words, such as 千克 and 百分点.
_UNIT = rf"(?:(?!千[克米瓦卡焦帕赫]|百[分帕]){_MAGNITUDE}|[kKwW](?![A-Za-z]))"
_SCIENTIFIC = r"[0-9](?:\.[0-9]+[eE][+-]?|[eE][+-])[0-9]{1,3}(?![0-9])"  # not 3E5, which may be a code
_FIGURE = rf"{_SCIENTIFIC}|(?:{_GROUPED}|[0-9]+)(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+"
_COMPOUND = r"[0-9]+(?:[亿万千百][0-9]+)+(?![0-9.])"
_AMOUNT = re.compile(rf"({_COMPOUND}|{_FIGURE})(?: ?[多余]?({_UNIT}))?")
_WATTS = re.compile(r"(?:[0-9.]{1,200} ?W|[0-9]{1,200} ?w)(?![A-Za-z+])")  # 1.2w and 3W+ are counts
_HAN_AMOUNT = re.compile(rf"([{_HAN}十][{_HAN}十百千万亿]*?)({_UNIT})?(?![{_HAN}十百千万亿])")
_DASH = r"(?:--|[~—–〜]+|[-至到])"
_AT_LEAST = re.compile(r"[及或]?以上|起步?|\+|(?<!不)(?:大于|高于|超过|多于)|不[低少小]于|至少|最[低少]|[>≥]")
_AT_MOST = re.compile(
    r"[及或]?以[下内]|之内|(?<!不)(?:小于|低于|少于)|不(?:超过|[高多大]于|足|到|满)|最[高多]|[<≤]"
)


def read(text: str) -> Decimal:
    """The whole text as a number: 1,234.5, １２３, 1.2万, ¥30, 12%, (500), 壹佰元伍角."""
    bare = narrow(text).translate(_SIMPLIFIED)
    if bare.startswith("(") and bare.endswith(")"):  # a loss, in accounts
        bare = "-" + bare[1:-1]
    bare = _MONEY.sub("", bare) if len(bare) <= _LONGEST else ""
    negative = bare.startswith(("-", "负"))
    number = _unsigned(_MONEY.sub("", bare[1:]) if negative or bare.startswith("+") else bare)
    if number is None and re.fullmatch(r"[-+]?[0-9][0-9. ]*,[0-9]{1,2}", bare):
        raise BadValue(
            tr(
                'is not a number: its comma may be a decimal mark. Use "replace" to make that a point.',
                "不是数字：其中的逗号可能是小数点。请先用“replace”把它换成“.”。",
            )
        )
    if number is None:
        raise BadValue(tr("is not a number.", "不是数字。"))
    return number.copy_negate() if negative and number else number


def _unsigned(text: str) -> Decimal | None:
    if found := _ARABIC.fullmatch(text):
        return _scaled(Decimal(re.sub("[, ]", "", found[1]) + (found[2] or "")), found[3])
    try:
        if found := _SPELLED.fullmatch(text):
            fraction = "".join(_HAN_DIGITS[digit] for digit in found[2] or "")
            return _scaled(Decimal(f"{_whole(found[1])}.{fraction}"), found[3])
        if text and (found := _CHANGE.fullmatch(text)) and any(found.groups()):
            jiao, fen = (_HAN_DIGITS.get(digit, digit or "0") for digit in found.groups()[1:])
            return Decimal(f"{_whole(found[1] or '0')}.{jiao}{fen}")
    except (ValueError, KeyError):
        pass
    return None


def _whole(text: str) -> int:
    if text.isascii():
        return int(text)
    if len(text) == 2 and all(_HAN_DIGITS.get(digit, "0") != "0" for digit in text):
        raise ValueError  # 两三 is "two or three"
    import cn2an  # slow to import; its fractions are floats, so it gets whole numbers only

    return int(cn2an.cn2an(text, "smart"))


def _scaled(number: Decimal, unit: str | None) -> Decimal:
    return number.scaleb(sum(_POWERS[sign] for sign in (unit or "").lower()), _EXACT)


def _digits(number: Decimal) -> str:
    return f"{number.normalize(_EXACT):f}"


def _fixed(text: str, places: int, rounded: bool) -> Decimal:
    number = read(text)
    if not number or number.adjusted() < DIGITS:
        fixed = number.quantize(Decimal(1).scaleb(-places), context=_EXACT)
        if fixed != number and not rounded and not places:
            raise BadValue(
                tr(
                    'is not a whole number. Convert it to a decimal with places, or set "round: true".',
                    "不是整数。请转为带小数位的 decimal，或设置“round: true”。",
                )
            )
        if fixed != number and not rounded:
            raise BadValue(
                tr(
                    f'has more than {places} decimal places. Raise "places", or set "round: true".',
                    f"的小数超过 {places} 位。请调大“places”，或设置“round: true”。",
                )
            )
        if len(fixed.as_tuple().digits) <= DIGITS:
            return fixed
    raise BadValue(tr(f"has more than {DIGITS} digits.", f"超过了 {DIGITS} 位。"))


def _integer(text: str, rounded: bool) -> int:
    number = int(_fixed(text, 0, rounded))
    if not -(2**63) <= number < 2**63:
        raise BadValue(
            tr(
                'is too large for an integer. Use "to: decimal" with "places: 0", or leave it as text.',
                "超出了整数的范围。请用“to: decimal”和“places: 0”，或保留为文本。",
            )
        )
    return number


def _float(text: str, rounded: bool) -> float:
    number = read(text)
    near = float(number)
    if not math.isfinite(near):
        raise BadValue(tr("is too large for a float.", "超出了浮点数的范围。"))
    # Some programs print 0.1 as 0.10000000000000001.
    if not rounded and number not in (Decimal(repr(near)), Decimal(f"{near:.17g}")):
        raise BadValue(
            tr(
                'has more digits than a float holds. Use "to: decimal", or set "round: true".',
                "的位数超出了浮点数的精度。请用“to: decimal”，或设置“round: true”。",
            )
        )
    return near


def _plain(text: pl.Expr, whole: int, places: int) -> pl.Expr:
    """Bare digits, where the text is a plain number that has no more of them than this."""
    fraction = rf"(?:\.[0-9]{{1,{places}}}0*)?" if places else ""
    grouped = rf"|[0-9]{{1,3}}(?:,[0-9]{{3}}){{1,{whole // 3 - 1}}}" if whole >= 6 else ""
    plain = text.str.contains(rf"^-?(?:[0-9]{{1,{whole}}}{grouped}){fraction}$")
    return pl.when(plain).then(text).str.replace_all(",", "", literal=True)


def _myriads(text: pl.Expr) -> pl.Expr:
    """The value of 1.2万 or 3亿, where it is whole."""
    whole = pl.when(text.str.contains(r"^-?[0-9]{1,9}(?:(?:\.[0-9]{1,4})?万|(?:\.[0-9]{1,8})?亿)$")).then(
        text
    )
    return whole.str.replace_many({"万": "e4", "亿": "e8"}).cast(pl.Decimal(DIGITS, 0))


def to_digits(text: pl.Expr, work: Work) -> pl.Expr:
    """Text that `read` takes, as a number that any program reads."""
    text = work.hold(text)
    quick = work.hold(pl.when(text.cast(pl.Float64, strict=False).is_finite()).then(text))
    rest = pl.when(quick.is_null()).then(text)
    quick = pl.coalesce(quick, _plain(rest, DIGITS, DIGITS), _myriads(rest).cast(pl.String))
    undated = pl.when(~rest.str.contains("[0-9][-:/]")).then(rest)  # spares Python a column of times
    return work.otherwise(quick, undated, lambda spelled: _digits(read(spelled)), pl.String)


def to_integer(text: pl.Expr, rounded: bool, work: Work) -> pl.Expr:
    quick = work.hold(_plain(text.str.strip_suffix(".0"), 19, 0).cast(pl.Int64, strict=False))
    quick = pl.coalesce(quick, _myriads(pl.when(quick.is_null()).then(text)).cast(pl.Int64))
    return work.otherwise(quick, text, partial(_integer, rounded=rounded), pl.Int64)


def to_decimal(text: pl.Expr, places: int, rounded: bool, work: Work) -> pl.Expr:
    dtype = pl.Decimal(DIGITS, places)
    quick = work.hold(_plain(text, DIGITS - places, places).cast(dtype, strict=False))
    quick = pl.coalesce(quick, _myriads(pl.when(quick.is_null()).then(text)).cast(dtype, strict=False))
    return work.otherwise(quick, text, partial(_fixed, places=places, rounded=rounded), dtype)


def to_float(text: pl.Expr, rounded: bool, work: Work) -> pl.Expr:
    digits = work.hold(_plain(text, 15, 20))
    near = work.hold(digits.cast(pl.Float64, strict=False))
    quick = pl.when((digits.str.len_bytes() <= 15) | (near.cast(pl.String) == digits)).then(near)
    return work.otherwise(quick, text, partial(_float, rounded=rounded), pl.Float64)


def find_all(text: pl.Expr, units: bool | None, work: Work) -> pl.Expr:
    """A list of the numbers in running text, as bare digits. Unless `units` says, 60W is refused."""
    plain = text.str.contains("[0-9]") & ~text.str.contains(
        r"[-−－负０-９．]|[0-9]\s?[多余]?[十百千万亿拾佰仟萬億kKwWｋＫｗＷ]|[0-9][,，][0-9]|(?:^|\W)\.[0-9]"
        r"|[0-9][eE][+0-9]"
    )
    quick = pl.when(plain).then(text).str.extract_all(r"[0-9]+(?:\.[0-9]+)?")
    return work.otherwise(quick, text, partial(_find_all, units=units), pl.List(pl.String))


def _find_all(text: str, units: bool | None) -> list[str]:
    # A Chinese comma parts numbers, unless the digits are full-width too.
    text = narrow(re.sub("(?<![０-９])，", "、", text)).translate(_SIMPLIFIED)
    numbers, end = [], None
    for found in (re.compile(f"({_FIGURE})()") if units is False else _AMOUNT).finditer(text):
        if units is None and _WATTS.match(text, found.start()):
            raise BadValue(
                tr(
                    'has a W that may mean 万 or watts. Set "units" to true for 万, or to false.',
                    "中的 W 可能是“万”，也可能是“瓦”。表示“万”时请把“units”设为 true，否则设为 false。",
                )
            )
        # The hyphens in 8-12, 3月-5月 and A-5 are no signs.
        before = text[end or 0 : found.start()]
        joins = end is not None and re.fullmatch(r"(?:[^\W\d]|[%℃°]){0,2} ?[-负]", before)
        signed = re.search(r"(?:负|(?<![A-Za-z0-9])-)[¥￥$]?$", before[-3:]) and not joins
        plain = not found[2] and re.fullmatch(r"[0-9][0-9,.]*", found[1])
        digits = found[1].replace(",", "") if plain else _digits(read(found[1] + (found[2] or "")))
        numbers.append("-" + digits if signed else digits)
        end = found.end()
    if not numbers and _HAN_AMOUNT.match(text.removeprefix("人民币").removeprefix("负")):
        try:
            return [_digits(read(text))]
        except BadValue:
            pass  # a word, such as 一般
    return numbers


def to_range(text: pl.Expr, work: Work) -> pl.Expr:
    """A list of what `read_range` gives."""
    text, whole = work.hold(text), "([1-9][0-9]{0,14})"
    found = work.hold(
        text.str.extract_groups(rf"^{whole}[-~]{whole}([元人岁年天]?/[年月天日]|[元人岁年天])?$")
    )
    low, high, rest = (found.struct[index] for index in range(3))
    quick = pl.when(low.cast(pl.Int64) <= high.cast(pl.Int64)).then(pl.concat_list(low, high, rest))
    return work.otherwise(quick, text, read_range, pl.List(pl.String))


def read_range(text: str) -> tuple[str | None, str | None, str | None]:
    """The low end, the high end and the text that follows: 8-12K, 1.5-2万/月, 1万以上, 少于50人."""
    text = narrow(text).translate(_SIMPLIFIED)
    amount = _AMOUNT if re.search("[0-9]", text) else _HAN_AMOUNT
    first = amount.search(text)
    if first is None:
        raise _no_range()
    before, after = text[: first.start()], text[first.end() :]
    sign = "-" if re.search(r"(?<!\w)-$|负$", before[-2:]) else ""
    low = read(sign + first[1] + (first[2] or ""))
    second = amount.search(text, first.end())
    gap = second and re.fullmatch(
        rf"[^\s,;·(]{{0,4}}? ?{_DASH} ?(-?)[¥￥$]?", text[first.end() : second.start()]
    )
    if second and gap:
        high = read(gap[1] + second[1] + (second[2] or ""))
        rest = text[second.end() :]
        # 8-12K shares its unit; 8000-1.2万 does not.
        if second[2] and not first[2] and (shared := _scaled(low, second[2])) <= high:
            low = shared
        if low > high or re.match(rf"{_DASH}[0-9]", rest):
            raise _no_range()
        return _digits(low), _digits(high), rest.strip() or None
    if second and not text.startswith("薪", second.end()):  # which of the numbers is meant?
        raise _no_range()
    bound = _digits(low)
    for side, (start, end) in ((_AT_MOST, (None, bound)), (_AT_LEAST, (bound, None))):
        if (word := side.search(after, 0, 7)) and not (word[0] == "+" and word.end() < len(after) - 1):
            return start, end, (after[: word.start()] + after[word.end() :]).strip() or None
        if side.search(before):
            return start, end, after.strip() or None
    if amount is _HAN_AMOUNT and (before or after not in ("", "元", "年", "人", "岁", "天")):  # such as 一般
        raise _no_range()
    return bound, bound, after.strip() or None


def _no_range() -> BadValue:
    return BadValue(
        tr(
            'is not a number or a range. If it stands for no value, list it in "nulls".',
            "不是数字或区间。如果它表示没有值，请列入“nulls”。",
        )
    )
