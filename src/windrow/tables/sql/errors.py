from sqlglot import exp

from windrow.errors import WindrowError
from windrow.language import tr


class SqlError(WindrowError):
    """The SQL is wrong, or asks for something whose answer would not be MySQL's."""


def unsupported(what: str, advice: str = "") -> SqlError:
    return SqlError(tr(f"{what} is not supported.", f"不支持 {what}。") + advice)


def allow_only(node: exp.Expr, parts: str) -> None:
    """Refuse a clause or a modifier that would otherwise be ignored."""
    for name, part in node.args.items():
        if part and name not in parts.split():
            raise unsupported(name.strip("_").replace("_", " ").upper())


def punctuation_advice(text: str) -> str:
    """SQL typed with a Chinese keyboard layout, or copied from a blog, often has such marks."""
    for mark in (mark for mark in "‘’“”，（）；＝＞＜\u3000" if mark in text):
        return tr(
            f' "{mark}" is a full-width mark; SQL needs the ASCII one.',
            f"“{mark}”是全角符号，SQL 中须使用英文半角符号。",
        )
    return ""
