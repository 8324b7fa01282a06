"""Phone numbers, resident ID numbers and unified social credit codes, checked and written one way."""

import re

import polars as pl

from windrow.language import tr
from windrow.tables.identifier_patterns import ID_NUMBER, MOBILE, PROVINCE
from windrow.tables.values.text import half_width
from windrow.tables.values.work import BadValue, Work

_CREDIT_ALPHABET = "0123456789ABCDEFGHJKLMNPQRTUWXY"


def _compact(text: pl.Expr, work: Work) -> pl.Expr:
    # A leading apostrophe is how people keep Excel from rounding a long number.
    return work.hold(half_width(text, punctuation=True).str.replace_all(r"^'|[\s-]", "").str.to_uppercase())


def _weighted_sum(code: pl.Expr, alphabet: str, weights: list[int]) -> pl.Expr:
    values = {character: value for value, character in enumerate(alphabet)}
    return pl.sum_horizontal(
        code.str.slice(i, 1).replace_strict(values, default=None, return_dtype=pl.Int32) * weight
        for i, weight in enumerate(weights)
    )


def _wrong_check_digit() -> str:
    return tr("has the wrong check digit.", "的校验位不对。")


def id_card(text: pl.Expr, work: Work) -> pl.Expr:
    """GB 11643. The 15-digit numbers that it replaced have no check digit."""
    code = _compact(text, work)
    work.fail(
        ~code.str.contains(f"^(?:{PROVINCE}[0-9]{{13}}|{ID_NUMBER})$"),
        tr("is not an ID number of 18 or 15 digits.", "不是 18 位或 15 位的身份证号。"),
    )
    old = code.str.len_chars() == 15
    born = pl.when(old).then("19" + code.str.slice(6, 6)).otherwise(code.str.slice(6, 8))
    work.fail(
        born.is_not_null() & born.str.to_date("%Y%m%d", strict=False).is_null(),
        tr("holds no valid date of birth.", "中的出生日期无效。"),
    )
    total = _weighted_sum(code, "0123456789X", [pow(2, 17 - i, 11) for i in range(18)])
    work.fail(~old & (total % 11 != 1), _wrong_check_digit())
    return code


def credit_code(text: pl.Expr, work: Work) -> pl.Expr:
    """GB 32100."""
    code = _compact(text, work)
    work.fail(
        ~code.str.contains(f"^[1-9ANY][{_CREDIT_ALPHABET}][0-9]{{6}}[{_CREDIT_ALPHABET}]{{10}}$"),
        tr("is not a unified social credit code of 18 characters.", "不是 18 位的统一社会信用代码。"),
    )
    total = _weighted_sum(code, _CREDIT_ALPHABET, [*(pow(3, i, 31) for i in range(17)), 1])
    work.fail(code.is_not_null() & (total % 31 != 0), _wrong_check_digit())
    return code


def phone(text: pl.Expr, work: Work) -> pl.Expr:
    """13812345678, 0571-88886666 with any extension after another hyphen, or +... for other countries."""
    text = work.hold(half_width(text, punctuation=True))
    mobile = text.str.replace_all(r"^(?:\+|00)?86|[\s-]", "").str.extract(f"^{MOBILE}$", 0)
    return work.otherwise(mobile, text, _other_phone, pl.String)


def _other_phone(text: str) -> str:
    import phonenumbers

    # The library would pick a number out of any text, and drop the rest.
    found = re.fullmatch(
        r"([0-9+()\s.-]{5,30}?)(?:(?:(?<=[0-9]{7})-|\s*(?:转|分机|ext\.?|x)\s*)([0-9]{1,6}))?", text
    )
    try:
        number = found and phonenumbers.parse(found[1], "CN")
    except phonenumbers.NumberParseException:
        number = None
    if not (found and number and phonenumbers.is_valid_number(number)):
        raise BadValue(
            tr(
                "is not one valid phone number with its area code.",
                "不是一个有效的电话号码（固话须带区号）。",
            )
        )
    if number.country_code != 86:
        written = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    else:
        written = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
        written = (written.replace(" ", "-", 1) if written.startswith("0") else written).replace(" ", "")
    return f"{written}-{found[2]}" if found[2] else written
