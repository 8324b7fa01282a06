""".NET's patterns and formats in the spelling of our steps."""

import re

from windrow.importers.hawk.project import Untranslatable
from windrow.tables.values.patterns import compiled

_TOKEN = re.compile(r"\\[pP]\{\w+\}|\\k[<']\w+[>']|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?'\w+'|.", re.DOTALL)
_END = r"(?=\n?\Z)"  # .NET's end of text also matches before a last line break
_DATE_PARTS = {
    **{"yyyy": "%Y", "yy": "%y", "MM": "%m", "M": "%-m", "dd": "%d", "d": "%-d", "HH": "%H", "H": "%-H"},
    **{"hh": "%I", "h": "%-I", "mm": "%M", "m": "%-M", "ss": "%S", "s": "%-S", "fff": "%3f", "%": "%%"},
}


def pattern(text: str) -> str:
    tokens = _TOKEN.findall(text)
    if any(token.startswith("[") and re.search(r"[^\\\[]-\[", token) for token in tokens):
        raise Untranslatable("The pattern subtracts one class from another.", "正则表达式使用了字符类减法。")
    multiline = re.search(r"\(\?[a-z]*m", text)
    result = ""
    for token in tokens:
        if token == r"\Z" or (token == "$" and not multiline):
            result += "$" if result.endswith(r"\s*") else _END
        elif token.startswith(r"\k"):
            result += f"(?P={token[3:-1]})"
        elif token.startswith("(?'"):
            result += f"(?<{token[3:-1]}>"
        else:
            result += r"\Z" if token == r"\z" else re.sub(r"(\\[pP]\{)Is", r"\1In", token)
    try:
        compiled(result)
    except ValueError as error:
        raise Untranslatable(str(error), str(error)) from None
    return result


def replacement(text: str, find: str) -> str:
    """A backslash is literal in .NET, as is a reference to a group that does not exist."""
    found = compiled(find)
    named = sorted(found.names.values())
    # .NET numbers the named groups after the others.
    order = [0, *(number for number in range(1, found.groups + 1) if number not in named), *named]
    groups = {str(theirs): ours for theirs, ours in enumerate(order)} | found.names | {"&": 0}

    def spelt(token: re.Match[str]) -> str:
        name = token[0][1:].strip("{}")
        if name in ("`", "'", "+", "_"):
            raise Untranslatable(f"The replacement uses {token[0]}.", f"替换文本使用了 {token[0]}。")
        if name in groups:
            return rf"\g<{groups[name]}>"
        return {"\\": "\\\\", "$$": "$$"}.get(token[0], "$" + token[0])

    return re.sub(r"\\|\$(?:\d+|\{\w+\}|[$&`'+_])?", spelt, text)


def number_format(text: str) -> str:
    if found := re.fullmatch(r"([DFN])(\d?\d?)", text, re.IGNORECASE):
        letter, digits = found[1].upper(), found[2]
        if letter == "D":
            return "0" * max(1, int(digits or 1))
        return (("#,##0." if letter == "N" else "0.") + "0" * int(digits or 2)).rstrip(".")
    if not re.fullmatch(r"[#0,]+(\.[#0]+)?%?", text):
        raise Untranslatable(
            f'The number format "{text}" has no equivalent.', f"数字格式“{text}”没有对应的写法。"
        )
    return text


def date_format(text: str, *, whole_seconds: bool = False) -> str:
    def spelt(found: re.Match[str]) -> str:
        token = found[0]
        if token[0] in "'\\":
            return token[1:].removesuffix("'").replace("%", "%%")
        if token[0] == "f" and whole_seconds:
            return "0" * len(token)
        if token not in _DATE_PARTS or len(text) == 1:
            raise Untranslatable(
                f'The date format "{text}" has no equivalent.', f"日期格式“{text}”没有对应的写法。"
            )
        return _DATE_PARTS[token]

    return re.sub(r"'[^']*'|\\.|%|([yMdHhmsfFtzKg])\1*", spelt, text)
