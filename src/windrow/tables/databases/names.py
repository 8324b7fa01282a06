"""Names for tables, columns and indexes that a database will take, and that never collide."""

import hashlib
import re
import secrets
from collections.abc import Collection, Mapping

# What some database refuses in a name: control characters, emoji, a space at the end.
_UNFIT = re.compile(r"[\x00-\x1f\U00010000-\U0010ffff]|\s$")


def digest(text: str, length: int = 6) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def clip(name: str, most_bytes: int) -> str:
    return _UNFIT.sub("_", name).encode()[:most_bytes].decode(errors="ignore")


def choose(
    wanted: str,
    existing: Collection[str],
    given: Mapping[str, str],
    most_bytes: int,
    ignore_case: bool = True,
) -> str:
    """The database's name for `wanted`, given the names it has and those that others were given.

    A name that is too long, or taken, gets an ending that depends only on the name, so the next run finds it.
    """
    fold = str.lower if ignore_case else str
    taken = set(map(fold, given.values()))
    marked = f"{clip(wanted, most_bytes - 7)}_{digest(wanted)}"
    if wanted in existing and fold(wanted) not in taken:
        return wanted
    if marked in existing or fold(wanted) in taken:
        return marked
    for name in existing:
        if fold(name) == fold(wanted):
            return name
    return wanted if wanted and clip(wanted, most_bytes) == wanted and not _UNFIT.search(wanted) else marked


def index_name(table: str) -> str:
    """A new name. A staging table's own name would make no sense once the table is in place."""
    return f"{'windrow' if table.startswith('_windrow') else clip(table, 40)}_index_{secrets.token_hex(4)}"


def retired(staged: str) -> str:
    """The name under which a replaced table waits to be dropped."""
    return f"_windrow_old_{digest(staged, 12)}"
