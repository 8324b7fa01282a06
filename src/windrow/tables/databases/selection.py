"""Which rows and columns of a table to read, in terms that SQL and MongoDB share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from windrow.tables.databases.database import SLOT, Database


@dataclass(frozen=True)
class Selection:
    columns: Sequence[str] = ()  # none is all
    # The server compares these by its own rules, so it may also give "A" for "a".
    among: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    null: Sequence[str] = ()
    not_below: Mapping[str, Any] = field(default_factory=dict)  # nor is null below anything

    def query(self, db: Database, source: str) -> tuple[str, list[Any]]:
        """`source` is what follows FROM."""
        tests = [f"{db.quote(name)} IN ({', '.join(SLOT * len(each))})" for name, each in self.among.items()]
        tests += [f"{db.quote(name)} IS NULL" for name in self.null]
        tests += [f"({name} >= {SLOT} OR {name} IS NULL)" for name in map(db.quote, self.not_below)]
        values = [*(value for each in self.among.values() for value in each), *self.not_below.values()]
        where = f" WHERE {' AND '.join(tests)}" if tests else ""
        return f"SELECT {db.listed(self.columns) or '*'} FROM {source}{where}", list(map(db.adapt, values))


EVERYTHING = Selection()
