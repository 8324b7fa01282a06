"""The version of a row, by which `only_new` sees that it has changed.

It is a digest of the compared cells together, and then one for each. So two versions can be compared as far
as they go, though the flow compares other columns by now.
"""

import hashlib
import zlib
from collections.abc import Sequence

import polars as pl

from windrow.tables.keys import joint_key

_EACH = "\x1f"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def versions_of(rows: pl.DataFrame, names: Sequence[str]) -> list[str]:
    if not names:
        return [""] * rows.height
    import polars_hash

    def alone(name: str) -> pl.Expr:
        cell = polars_hash.NonCryptographicHashingNameSpace(joint_key([name], rows.schema)).xxh3_64()
        return pl.concat_str(pl.lit(f"{_EACH}{zlib.crc32(name.encode()):x}="), cell)

    texts = rows.select(all=joint_key(names, rows.schema), each=pl.concat_str(map(alone, names)))
    return [digest(together) + each for together, each in texts.iter_rows()]


def is_same(old: str, new: str) -> bool:
    """Whether the row is sure not to have changed. With no new version, nothing counts as a change."""
    return not new or old.partition(_EACH)[0] == new.partition(_EACH)[0]


def may_be_same(old: str, new: str) -> bool:
    """True also if other columns are compared than then, and those in both are unchanged."""
    if not old or is_same(old, new):
        return True
    before, now = (dict(part.split("=") for part in each.split(_EACH)[1:]) for each in (old, new))
    return bool(before and now) and all(before[name] == now[name] for name in before.keys() & now.keys())
