"""Finding where each amount in running text begins and ends. `numbers.read` gives its value."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

import polars as pl

from windrow.language import tr
from windrow.tables.values import numbers
from windrow.tables.values.numbers import CURRENCY_AFTER, CURRENCY_BEFORE, GROUPED, HAN, MAGNITUDE
from windrow.tables.values.work import BadValue, Work

# Stands for the Chinese comma, which parts numbers more often than it groups digits.
PAUSE = "﹐"
# 千 and 百 also begin words, such as 千克 and 百分点.
UNIT = rf"(?:(?!千(?:[克米瓦卡焦帕赫伏安牛升兆]|欧(?!元))|百[分帕]){MAGNITUDE}|[kKwW](?![A-Za-z]))"

_FRACTION = r"(?:\.[0-9]+)?"
_SCIENTIFIC = r"[0-9](?:\.[0-9]+[eE][+-]?|[eE][+-])[0-9]{1,3}(?![0-9])"  # not 3E5, which may be a code
_FIGURE = rf"{_SCIENTIFIC}|(?:{GROUPED}|[0-9]+){_FRACTION}|(?<![\w.])\.[0-9]+"
_YUAN = r"[0-9]{1,18}(?:[亿万千百]{1,2}零?[0-9]{0,8}){0,4}[元块]"
_CHANGE = (
    rf"(?:{_YUAN}零?|(?<![0-9.])(?=[0-9][角毛](?![^\W0-9钱])))[0-9][角毛](?:[0-9]分|[0-9](?![\w.]))?"
    rf"|{_YUAN}零?[0-9](?:分(?![^\W钱])|(?![\w.,%~/-]))"
)
_COMPOUND = rf"[0-9]{{1,18}}(?:[亿万千百]零?[0-9]+)+(?:,[0-9]{{3}})?{_FRACTION}(?![0-9.])(?: ?{UNIT})?"
_AMOUNT = re.compile(rf"({_CHANGE}|{_COMPOUND}|{_FIGURE})(?: ?[多余]?({UNIT}))?")
_BARE_AMOUNT = re.compile(rf"({_FIGURE})()")
_LOOSE_GROUPS = re.compile(
    rf"(?<![0-9.,/])(?<![0-9][ {PAUSE}])[1-9][0-9]{{0,2}}([ {PAUSE}])"
    r"[0-9]{3}(?:\1[0-9]{3})*+(?![0-9]|\1[0-9])"
)
_DECIMAL_COMMA = re.compile(
    r"[0-9]\.[0-9]{3},[0-9]{1,2}(?![0-9.])|[0-9],[0-9]{1,2} ?€|€ ?[0-9]{1,9},[0-9]{1,2}(?![0-9,])"
)
_WATTS = re.compile(r"(?:[0-9.]{1,200} ?W|[0-9]{1,200} ?w)(?![A-Za-z+])")  # 1.2w and 3W+ are counts
_SPELLED_MONEY = re.compile(rf"负?[{HAN}十][{HAN}十百千万亿点]{{1,40}}元(?:零?[{HAN}]角)?(?:零?[{HAN}]分)?")
_SPELLED_START = re.compile(rf"(?:人民币)?负?[{HAN}十]")
_UNIT_AFTER = re.compile(rf" ?{numbers.BRACKETED_UNIT}")
_UNIT_BEFORE = re.compile(
    rf"(?:[(\[【/]|(?=单位)) ?{numbers.STATED_UNIT} ?[)\]】]?[ :为是约{PAUSE}]{{0,3}}[-(]?{CURRENCY_BEFORE}?$"
)
_MINUS = re.compile(rf"(?:负|零下|(?<![A-Za-z0-9])-|(?:^|(?<=[:~]))(?:[–—]|- ))(?:{CURRENCY_BEFORE} ?)?$")
# What may stand between the ends of a range. The first end may have a measure, as in 3月-5月.
_LINK = re.compile(
    rf"(?P<measure>[^\s\d,;·({PAUSE}]{{0,4}}?) ?(?P<dash>--|[~—–〜]+|[-至到]) ?"
    rf"(?P<minus>-|负|零下)?{CURRENCY_BEFORE}?"
)
_BRACKETED = re.compile(
    rf"(?:[^0-9]*: ?)?{CURRENCY_BEFORE}?\({CURRENCY_BEFORE}?(?:[0-9][0-9,.]*)[^0-9()]{{0,3}}\)[^0-9]{{0,5}}"
)
# A minus in statistics and accounts, but a rise or a fall in quotes. Before more words, it is a bullet.
_TRIANGLED = re.compile(rf"[△▲▽▼] ?{CURRENCY_BEFORE}?[0-9][0-9,.]* ?(?:%|{MAGNITUDE}?{CURRENCY_AFTER}?)")
_CONTEXT = 24  # characters before a number that may bear on it
# Text with none of these holds only plain digits.
_NEEDS_READING = (
    r"[-−－–—负負０-９．€△▲▽▼]|零下|[0-9]\s?[多余]?[十百千万亿拾佰仟萬億kKwWｋＫｗＷ]|[0-9][,，'’\s][0-9]|(?:^|\W)\.[0-9]"
    r"|[0-9]\.[0-9]{3}\."
    r"|[0-9][eE][+0-9]|[0-9][元圓圆块]零?[0-9]|[0-9][角毛]|[(（\[［【/／:：币]\s?[十百千万亿拾佰仟萬億]"
    r"|^[^0-9]*[(（][^0-9]{0,4}[0-9][0-9.]*[^0-9]*$|(?i:illion|thousand)|10[⁺⁻⁰¹²³⁴-⁹]"
)


@dataclass
class Amount:
    start: int
    end: int  # past its unit
    figure: str  # as written, with its sign
    unit: str | None  # None if it has none; empty if it is plainly 元
    ends_range: bool = False

    @property
    def value(self) -> Decimal:
        return numbers.scaled(numbers.read(self.figure), self.unit)

    def digits(self) -> str:
        """Leading and trailing zeros stay as they were written."""
        plain = not self.unit and re.fullmatch(r"-?[0-9][0-9,'.]*", self.figure)
        return re.sub("[,']", "", self.figure) if plain else numbers.digits_of(self.value)


def prepared(text: str) -> str:
    """The text that `amounts_in` reads. Raises BadValue."""
    text = numbers.folded(re.sub("(?<![０-９])，", PAUSE, text))
    if _DECIMAL_COMMA.search(text):
        raise numbers.decimal_comma()
    if found := re.search(r"(?<![\w.])[1-9][0-9]{0,2}(?:\.[0-9]{3}){2}(?![0-9.])", text, re.ASCII):
        raise _one_or_two(found[0])
    return _LOOSE_GROUPS.sub(_regrouped, text)


def _regrouped(found: re.Match[str]) -> str:
    """Digits parted by spaces or Chinese commas, with commas instead if they are one number."""
    before, after = found.string[: found.start()][-_CONTEXT:], found.string[found.end() :][:_CONTEXT]
    first, *others = found[0].split(found[1])
    priced = re.search(rf"{CURRENCY_BEFORE} ?$", before)
    money = re.match(rf" ?{MAGNITUDE}?{CURRENCY_AFTER}", after)
    sure = priced or any(group[0] == "0" for group in others) or re.match(r"\.[0-9]", after)
    if found[1] == PAUSE:
        one = sure or money or len(first) < 3
    elif not priced and (re.search("[A-Za-z] ?$", before) or re.match("(?![kKwW]\\b)[A-Za-z]", after)):
        one = False  # a model and its size
    else:
        stands_alone = not before[-1:].isalpha() and (money or not (before.strip("-(") or after.strip(")")))
        one = sure or stands_alone or (len(first) < 3 and len(others) > 1)
        if not one and (money or len(first) < 3):
            raise _one_or_two(found[0])
    return found[0].replace(found[1], ",") if one else found[0]


def _one_or_two(digits: str) -> BadValue:
    return BadValue(
        tr(
            f'has "{digits}", which may be one number or two. Use "replace" to join or part them.',
            f"中的“{digits}”可能是一个数，也可能是两个。请先用“replace”把它们连起来或分开。",
        )
    )


def amounts_in(text: str, units: bool = True) -> list[Amount]:
    amounts: list[Amount] = []
    for found in (_AMOUNT if units else _BARE_AMOUNT).finditer(text):
        last = amounts[-1] if amounts else None
        start = max(last.end if last else 0, found.start() - _CONTEXT)
        link = _link(last, found) if last else None
        if last and link:  # its hyphen is no sign, but the second in -10--5 is
            negative = bool(link["minus"]) or (link["dash"] == "--" and last.figure.startswith("-"))
        else:
            score = last and found.start() - last.end <= 3 and text[found.start() - 1] == "负"  # 3胜2负1平
            negative = bool(_MINUS.search(text, start, found.start())) and not score
        amount = Amount(found.start(), found.end(), "-" * negative + found[1], found[2] or None, bool(link))
        if units:
            _give_unit(amount, text, start, last if link else None)
        amounts.append(amount)
    return amounts


def _link(low: Amount, high: re.Match[str]) -> re.Match[str] | None:
    """Words before a hyphen are a measure if they are short or come again: not so in 3号最低-5℃."""
    link = _LINK.fullmatch(high.string, low.end, high.start())
    if link and link["dash"] == "-" and not re.fullmatch(r"(?:\w|[%℃°]){0,2}(?:/\w{1,2})?", link["measure"]):
        return link if high.string.startswith(link["measure"], high.end()) else None
    return link


def _give_unit(amount: Amount, text: str, start: int, low: Amount | None) -> None:
    """A unit may stand in brackets on either side, or at the range's other end."""
    if amount.unit is None and amount.figure[-1].isdigit():
        if after := _UNIT_AFTER.match(text, amount.end):
            amount.unit, amount.end = after["stated"], after.end()
        elif not re.match(CURRENCY_AFTER, text[amount.end : amount.end + 3]):
            before = _UNIT_BEFORE.search(text, start, amount.start)
            headed = low and low.unit and text[low.end - 1].isdigit()
            amount.unit = before["stated"] if before else low.unit if low and headed else None
    # 8-12K shares its unit; 8000-1.2万 and 2020年-3万 do not.
    inner = re.search(MAGNITUDE, amount.figure)  # as in 1-2万5
    unit = amount.unit or (inner[0] if inner else None)
    bare = low and low.unit is None and low.figure[-1].isdigit() and not re.search(MAGNITUDE, low.figure)
    shares = low and bare and unit and not text[low.end].strip("至到").isalpha()
    if low and shares and numbers.scaled(low.value, unit) <= amount.value:
        low.unit = unit


def find_all(text: pl.Expr, units: bool | None, work: Work) -> pl.Expr:
    """A list of the numbers in running text, as bare digits. Unless `units` says, 60W is refused."""
    plain = text.str.contains("[0-9]") & ~text.str.contains(_NEEDS_READING)
    quick = pl.when(plain).then(text).str.extract_all(r"[0-9]+(?:\.[0-9]+)?")
    return work.otherwise(quick, text, partial(digits_in, units=units), pl.List(pl.String))


def digits_in(text: str, units: bool | None) -> list[str]:
    text = prepared(text)
    if _TRIANGLED.fullmatch(text):
        raise BadValue(
            tr(
                f'has a {text[0]}, which may be a minus. Use "replace" to make it one, or to remove it.',
                f"中的 {text[0]} 可能表示负数。请先用“replace”把它换成负号，或去掉它。",
            )
        )
    amounts = amounts_in(text, units is not False)
    if units is None and any(_WATTS.match(text, each.start) for each in amounts):
        raise BadValue(
            tr(
                'has a W that may mean 万 or watts. Set "units" to true for 万, or to false.',
                "中的 W 可能是“万”，也可能是“瓦”。表示“万”时请把“units”设为 true，否则设为 false。",
            )
        )
    if len(amounts) == 1 and re.fullmatch(r"[0-9,]+\.[0-9]{2}-", text):  # a loss, as SAP writes it
        amounts[0].figure = "-" + amounts[0].figure
    if len(amounts) == 1 and _BRACKETED.fullmatch(text):
        _read_as_loss(amounts[0], text, units is not False)
    return [each.digits() for each in amounts] or _spelled_in(text)


def _read_as_loss(amount: Amount, text: str, units: bool) -> None:
    """Accounts put a loss in brackets, and so do sites a count or a score."""
    after = text[text.index(")", amount.start) + 1 :]
    unit = re.fullmatch(rf" ?\(?{numbers.STATED_UNIT}\)?", after)
    if after and not unit:
        return  # as in "(1) Apply"
    money = re.search(rf",|\.[0-9]{{2}}|{CURRENCY_BEFORE}|{CURRENCY_AFTER}", text.rpartition(":")[2])
    if not (unit or amount.unit or money):
        raise BadValue(
            tr(
                'is in brackets, which may mean a loss. "convert" reads it as one; else remove them first.',
                "带有括号，可能表示负数。“convert”会把它当作负数；如果不是，请先去掉括号。",
            )
        )
    amount.figure = "-" + amount.figure
    if unit and units:
        amount.unit = amount.unit or unit["stated"]


def _spelled_in(text: str) -> list[str]:
    """Chinese numerals are words too, so they count only as the whole text or as money."""
    whole = [text] if _SPELLED_START.match(text) else []
    for candidates in (whole, _SPELLED_MONEY.findall(text)):
        try:
            if found := [numbers.digits_of(numbers.read(each)) for each in candidates]:
                return found
        except BadValue:
            continue  # a word, such as 一般
    return []
