"""Numbers as people write them, read exactly."""

import math
import re
import unicodedata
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
_WORDS = {"thousand": "千", "million": "百万", "billion": "十亿", "trillion": "万亿"}
_SIMPLIFIED = str.maketrans("萬億拾佰仟圓圆兩貳參陸點負", "万亿十百千元元两贰叁陆点负")
_HAN_DIGITS = dict(zip("零〇一二三四五六七八九壹贰叁肆伍陆柒捌玖两", "001234567891234567892", strict=True))
HAN = "".join(_HAN_DIGITS)
MAGNITUDE = rf"(?:[十百千]?万亿|[十百千]?[万亿]|[百千]|(?i:{'|'.join(_WORDS)}))"
CURRENCY_BEFORE = r"(?:人民币|RMB|CNY|USD|US\$|HK\$|[¥￥$€£])"
CURRENCY_AFTER = r"(?:[美港欧日]?元(?:人民币)?|人民币|块钱?|[€£])"
# As in a column's heading. The measure keeps names such as (万达店) out.
STATED_UNIT = (
    rf"(?:单位 ?: ?)?(?:人民币)?(?P<stated>{MAGNITUDE}|(?={CURRENCY_AFTER}))"
    rf"(?:{CURRENCY_AFTER}|[人吨股份户件台辆次个只亩头]"
    r"|人次|平方米|平米|立方米|公[里顷]|千瓦时?)?(?:/\w{1,3})?"
)
BRACKETED_UNIT = rf"[(\[【] ?{STATED_UNIT} ?[)\]】]"
# In threes; in fours, as 万 and 亿 count; or as in India.
GROUPED = (
    r"(?:[0-9]{1,3}(?:[,'][0-9]{3})+|[1-9][0-9]{0,2}(?:,[0-9]{4})+(?:,[0-9]{4}|(?=\.[0-9]))"
    r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?![0-9])"
)

_MONEY = re.compile(rf"^{CURRENCY_BEFORE} ?| ?{CURRENCY_AFTER}?[整正]?$")
_OUTER_UNIT = re.compile(rf"^{BRACKETED_UNIT} ?:? ?| ?{BRACKETED_UNIT.replace('stated', 'after')}$")
_LOSS = re.compile(rf"\((.+)\)( ?{MAGNITUDE}?)|([0-9,]+\.[0-9]{{2}})-")
_ARABIC = re.compile(
    rf"((?:{GROUPED}|[0-9]{{1,3}}(?: [0-9]{{3}})+|[0-9]+)(?:\.[0-9]*)?|\.[0-9]+)"
    rf"(e[+-]?[0-9]{{1,3}})? ?({MAGNITUDE}|[kw%‰])?",
    re.IGNORECASE,
)
_SUM = re.compile(r"([0-9]+[亿万])([0-9]+[.,].*)")  # 1万2000.5
_WHOLE = rf"[{HAN}0-9十廿百千万亿]+"
_SPELLED = re.compile(rf"({_WHOLE})(?:点([{HAN}]+)({MAGNITUDE})?)?")
_CHANGE = re.compile(
    rf"(?:({_WHOLE})[元块])?(?:零?([{HAN}0-9])(?:[角毛]|(?<=[元块].)$))?(?:零?([{HAN}0-9])(?:分|(?<=[角毛零].)$))?钱?"
)
_TIMES_TEN = re.compile(r"(?<![0-9.,])([0-9]{1,30}(?:\.[0-9]{1,30})?) ?[×xX*] ?10([⁺⁻]?[⁰¹²³⁴-⁹]{1,2})")
_THIN_SPACE = re.compile("(?<=[0-9])[\u2009\u202f’](?=[0-9]{3})")


def folded(text: str) -> str:
    """With one form of each digit, mark and numeral."""
    text = _THIN_SPACE.sub("'", narrow(text).translate(_SIMPLIFIED))
    return _TIMES_TEN.sub(_multiplied, text) if "10" in text else text


def _multiplied(found: re.Match[str]) -> str:
    """3.2×10⁴ as 32000."""
    power = int(unicodedata.normalize("NFKC", found[2]).replace("−", "-"))
    return digits_of(Decimal(found[1]).scaleb(power, _EXACT))


def read(text: str) -> Decimal:
    """The whole text as a number: 1,234.5, １２３, 1.2万, ¥30, 12%, (500), 壹佰元伍角, 128.5（万元）."""
    bare, unit = folded(text) if len(text) <= _LONGEST else "", None
    if stated := _OUTER_UNIT.search(bare):
        bare, unit = bare.replace(stated[0], "", 1), stated["stated"] or stated["after"]
    bare = "" if re.search("[元块角毛].+[元块]", bare) else _MONEY.sub("", bare)  # two amounts
    if loss := _LOSS.fullmatch(bare):  # as accounts write it
        bare = _MONEY.sub("", "-" + "".join(loss.groups("")))
    negative = bare.startswith(("-", "负", "–", "—"))
    bare = _MONEY.sub("", bare[1:].lstrip()) if negative or bare.startswith("+") else bare
    number = _unsigned(bare)
    if number is None and re.fullmatch(r"[0-9][0-9. ]*,[0-9]{1,2}", bare):
        raise decimal_comma()
    if number is None or (unit and not bare[-1].isdigit()):
        raise BadValue(tr("is not a number.", "不是数字。"))
    return scaled(number.copy_negate() if negative and number else number, unit)


def decimal_comma() -> BadValue:
    return BadValue(
        tr(
            'is not a number: its comma may be a decimal mark. Use "replace" to make that a point.',
            "不是数字：其中的逗号可能是小数点。请先用“replace”把它换成“.”。",
        )
    )


def _unsigned(text: str) -> Decimal | None:
    if found := _ARABIC.fullmatch(text):
        return scaled(Decimal(re.sub("[,' ]", "", found[1]) + (found[2] or "")), found[3])
    if found := _SUM.fullmatch(text):
        large, small = map(_unsigned, found.groups())
        return (
            _EXACT.add(large, small) if large and small and small < scaled(Decimal(1), found[1][-1]) else None
        )
    try:
        if found := _SPELLED.fullmatch(text):
            fraction = "".join(_HAN_DIGITS[digit] for digit in found[2] or "")
            return scaled(Decimal(f"{_whole(found[1])}.{fraction}"), found[3])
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


def scaled(number: Decimal, unit: str | None) -> Decimal:
    unit = (unit or "").lower()
    return number.scaleb(sum(_POWERS[sign] for sign in _WORDS.get(unit, unit)), _EXACT)


def digits_of(number: Decimal) -> str:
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
    return work.otherwise(quick, undated, lambda spelled: digits_of(read(spelled)), pl.String)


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
