"""Single numbers and dates, read and written as Java's DecimalFormat and SimpleDateFormat do in English."""

import math
import re
from datetime import datetime, timedelta, timezone
from decimal import ROUND_HALF_EVEN, Context, Decimal

from windrow.language import tr
from windrow.tables.values.local_time import local_time, zoned

_AFFIX = r"(?:'[^']*'|[^0#,.;'])*"
_NUMBER_PART = re.compile(rf"({_AFFIX})([0#,]*)(?:(\.)([0#]*))?(?:E(0+))?((?:'[^']*'|[^0#;'])*)")
_WIDE = Context(prec=400, rounding=ROUND_HALF_EVEN)
_DATE_TOKEN = re.compile(r"'(?:[^']|'')*'|([A-Za-z])\1*|[^A-Za-z']+")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_WORDS = {"M": _MONTHS.split(), "E": _DAYS.split(), "a": ["AM", "PM"], "G": ["BC", "AD"]}
_CODES = {"yyyy": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S", "SSS": "%3f"}


def _unquoted(text: str) -> str:
    return re.sub(r"''|'", lambda found: found[0][1:], text)


def _bad_mask(mask: str) -> ValueError:
    return ValueError(tr(f'"{mask}" is no valid mask.', f"“{mask}”不是有效的格式。"))


class NumberMask:
    """Raises ValueError for a bad mask."""

    def __init__(self, mask: str, decimal: str = ".", group: str = ",", currency: str = "$") -> None:
        positive, _, negative = mask.partition(";")
        found, other = _NUMBER_PART.fullmatch(positive), _NUMBER_PART.fullmatch(negative)
        if not found:
            raise _bad_mask(mask)
        prefix, whole, point, fraction, exponent, suffix = found.groups("")
        self.decimal, self.group = decimal, group
        self.grouping = len(whole.rpartition(",")[2]) if "," in whole else 0
        self.digits, self.least, self.most = whole.count("0"), fraction.count("0"), len(fraction)
        if point and "0" not in whole + fraction:  # Java reads "#.#" as "0.#", and ".#" as ".0"
            self.digits, self.least = (1, 0) if whole else (0, 1)
        self.exponent, self.bare_point = len(exponent), bool(point and not fraction)
        self.scale = 100 if "%" in re.sub("'[^']*'", "", prefix + suffix) else 1
        signed = (other[1], other[6]) if negative and other else (prefix, suffix)
        signed = (f"-{prefix}", suffix) if signed == (prefix, suffix) else signed
        self.affixes = [
            [_unquoted(text).replace("¤", currency) for text in pair] for pair in ((prefix, suffix), signed)
        ]
        marks = re.escape(group) if self.grouping and group != decimal else ""
        self._digits = re.compile(rf"([0-9{marks}]*)(?:{re.escape(decimal)}([0-9]*))?(E-?[0-9]{{1,3}})?")

    @property
    def is_plain(self) -> bool:
        """Whether it reads -12.5 as everyone does."""
        return self.decimal == "." and [[text.strip() for text in pair] for pair in self.affixes] == [
            ["", ""],
            ["-", ""],
        ]

    def read(self, text: str) -> Decimal:
        text = text.strip()
        for sign, pair in zip(("", "-"), self.affixes, strict=True):
            prefix, suffix = (each.replace(" ", "") if "-" in each else each.strip() for each in pair)
            if text.startswith(prefix) and text.endswith(suffix):
                found = self._digits.fullmatch(text[len(prefix) : len(text) - len(suffix)].strip())
                if found and re.search("[0-9]", found[1] + (found[2] or "")):
                    whole = re.sub("[^0-9]", "", found[1])
                    number = Decimal(f"{sign}0{whole}.{found[2] or ''}{found[3] or ''}")
                    return _WIDE.divide(number, self.scale)
        raise ValueError(text)

    def write(self, value: int | float | Decimal) -> str:
        if isinstance(value, float) and not math.isfinite(value):
            return "NaN" if math.isnan(value) else "∞" if value > 0 else "-∞"
        value *= self.scale
        number, tail = Decimal(str(value)).copy_abs(), ""
        if self.exponent:
            power = number and Context(prec=self.most + max(self.digits, 1)).plus(number).adjusted()
            power = int(power) - max(self.digits, 1) + 1
            number, tail = number.scaleb(-power), f"E{'-' * (power < 0)}{abs(power):0{self.exponent}}"
        elif -int(number.as_tuple().exponent) > self.most:
            number = Decimal(value).copy_abs()  # a tie is settled by the float's exact value
        whole, _, fraction = f"{_WIDE.quantize(number, Decimal(1).scaleb(-self.most)):f}".partition(".")
        fraction = fraction.rstrip("0").ljust(self.least, "0")
        whole = whole.lstrip("0").rjust(self.digits, "0") or ("" if fraction else "0")
        if self.grouping:
            whole = re.sub(rf"(?<=\d)(?=(?:\d{{{self.grouping}}})+$)", lambda _: self.group, whole)
        prefix, suffix = self.affixes[value < 0]
        return f"{prefix}{whole}{self.decimal if fraction or self.bare_point else ''}{fraction}{tail}{suffix}"


class DateMask:
    """Times are local and carry no zone. With `fraction`, S is a part of a second and not a count."""

    def __init__(self, mask: str, lenient: bool = False, fraction: bool = False) -> None:
        found = list(_DATE_TOKEN.finditer(mask))
        # Each is a letter and how often it stands, or "" and literal text.
        self.tokens = [(each[1] or "", each[0] if each[1] else _unquoted(each[0])) for each in found]
        letters = {letter for letter, _ in self.tokens}
        if "".join(each[0] for each in found) != mask or not letters <= {"", *"GyYMLwWDdFEuaHkKhmsSzZX"}:
            raise _bad_mask(mask)
        self.lenient, self.fraction = lenient, fraction
        self._pattern = re.compile("".join(map(self._reader, range(len(self.tokens)))), re.IGNORECASE)

    @property
    def codes(self) -> str | None:
        """The mask in strftime's codes, if it has only fields that mean the same there."""
        if any(letter and text not in _CODES for letter, text in self.tokens):
            return None
        return "".join(_CODES[text] if letter else text.replace("%", "%%") for letter, text in self.tokens)

    def _reader(self, index: int) -> str:
        letter, text = self.tokens[index]
        if not letter:
            return re.escape(text)
        if letter in "zZX":
            return r" *(Z|(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?|GMT|UTC)"
        if _is_word(letter, text):
            words = _WORDS[letter.replace("L", "M")]
            return f" *({'|'.join([*words, *(word[:3] for word in words)])})"
        following = self.tokens[index + 1] if index + 1 < len(self.tokens) else ("", "")
        abuts = following[0] and following[0] not in "zZX" and not _is_word(*following)
        return f" *([0-9]{{1,{len(text) if abuts else 9}}}+)"

    def read(self, text: str) -> datetime:
        """Text after the date is ignored. Raises ValueError."""
        if not (found := self._pattern.match(text)):
            raise ValueError(text)
        parts: dict[str, int] = {}
        for (letter, mask), value in zip(
            (each for each in self.tokens if each[0]), found.groups(), strict=True
        ):
            letter = {"L": "M", "Y": "y"}.get(letter, letter)
            if letter in "zZX":
                sign, hours, minutes = (re.findall(r"([+-])(\d\d?):?(\d*)", value) or [("+", "0", "")])[0]
                parts["z"] = int(f"{sign}1") * (int(hours) * 60 + int(minutes or 0))
            elif not value.isdigit():
                parts[letter] = [word[:3].lower() for word in _WORDS[letter]].index(value[:3].lower()) + 1
            elif letter == "y" and len(mask) <= 2 and len(value) == 2:
                first = datetime.now().year - 80
                parts["y"] = first + (int(value) - first) % 100
            elif letter == "S":
                parts["S"] = int(value.ljust(6, "0")[:6]) if self.fraction else int(value) * 1000
            else:
                parts[letter] = int(value)
        if parts.keys() & set("wWF"):
            raise ValueError(text)
        moment = self._moment(parts)
        if "z" not in parts:
            return moment
        return local_time(moment.replace(tzinfo=timezone(timedelta(minutes=parts["z"]))))

    def _moment(self, parts: dict[str, int]) -> datetime:
        half = parts.get("K", 0 if parts.get("h") == 12 else parts.get("h", 0)) + 12 * (parts.get("a") == 2)
        hour = parts.get("H", parts["k"] % 24 if "k" in parts else half)
        year, month, day = parts.get("y", 1970), parts.get("M", 1), parts.get("d", 1)
        minute, second, micro = (parts.get(letter, 0) for letter in "msS")
        if "D" in parts:
            month, day = 1, 1
        if self.lenient:  # the 32nd of January is the 1st of February
            first = datetime(year + (month - 1) // 12, (month - 1) % 12 + 1, 1)
            moment = first + timedelta(day - 1, second, micro, minutes=minute, hours=hour)
        elif parts.get("h", 1) not in range(1, 13):
            raise ValueError(parts["h"])
        else:
            moment = datetime(year, month, day, hour, minute, second, micro)
        return moment + timedelta(parts.get("D", 1) - 1)

    def write(self, moment: datetime) -> str:
        return "".join(self._field(moment, *token) if token[0] else token[1] for token in self.tokens)

    def _field(self, moment: datetime, letter: str, text: str) -> str:
        if letter in "zZX":
            local = zoned(moment)
            offset = local.strftime("%z")
            iso = (
                "Z"
                if offset == "+0000"
                else [offset[:3], offset, f"{offset[:3]}:{offset[3:]}"][min(len(text), 3) - 1]
            )
            return {"z": local.strftime("%Z"), "Z": offset, "X": iso}[letter]
        if letter == "S" and self.fraction:
            return f"{moment.microsecond:06}000"[: len(text)]
        # Weeks start on Sunday, and the first is the one that holds the 1st of January.
        saturday = moment + timedelta(6 - moment.isoweekday() % 7)
        number = {
            "G": 2,
            "y": moment.year,
            "Y": saturday.year,
            "M": moment.month,
            "L": moment.month,
            "w": (saturday.timetuple().tm_yday + 6) // 7,
            "W": (moment.day + 6 + moment.replace(day=1).isoweekday() % 7) // 7,
            "D": moment.timetuple().tm_yday,
            "d": moment.day,
            "F": (moment.day + 6) // 7,
            "E": moment.isoweekday(),
            "u": moment.isoweekday(),
            "a": moment.hour // 12 + 1,
            "H": moment.hour,
            "k": moment.hour or 24,
            "K": moment.hour % 12,
            "h": moment.hour % 12 or 12,
            "m": moment.minute,
            "s": moment.second,
            "S": moment.microsecond // 1000,
        }[letter]
        if _is_word(letter, text):
            return _WORDS[letter.replace("L", "M")][number - 1][: None if len(text) > 3 else 3]
        return f"{number % 100 if text in ('yy', 'YY') else number:0{len(text)}}"


def _is_word(letter: str, text: str) -> bool:
    return letter in "EaG" or (letter in "ML" and len(text) >= 3)
