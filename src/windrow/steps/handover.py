"""The rows and variables that the flows of one job pass to each other."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import polars as pl

from windrow.flow.held_files import delete, patiently
from windrow.flow.workspace import put_in_place, require_format, write_atomically
from windrow.tables.operators.spool import Spool

HANDOVER_FORMAT = 1


@dataclass(frozen=True)
class Handover:
    rows_file: Path
    variables_file: Path
    inherited: Mapping[str, str] = field(default_factory=dict, repr=False)  # the calling job's variables
    due: datetime | None = None  # what the calling run's dates count from

    @classmethod
    def within(cls, folder: Path) -> "Handover":
        return cls(folder / "handed.spool", folder / "handed.json")

    def rows(self) -> Spool:
        return Spool(self.rows_file, self.rows_file.stat().st_size if self.rows_file.exists() else 0)

    def put_rows(self, batches: Iterable[pl.DataFrame]) -> None:
        draft = Spool(self.rows_file.with_suffix(".draft"))
        for rows in batches:
            draft.append(rows)
        if draft.save():
            put_in_place(draft.path, self.rows_file)
        else:
            delete(self.rows_file)

    def variables(self) -> dict[str, str]:
        if not self.variables_file.exists():
            return {}
        stored = json.loads(patiently(self.variables_file.read_bytes))
        require_format(self.variables_file, stored["format"], HANDOVER_FORMAT)
        return dict(stored["values"])

    def set_variables(self, values: Mapping[str, str]) -> None:
        if values:
            stored = {"format": HANDOVER_FORMAT, "values": self.variables() | dict(values)}
            self.variables_file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.variables_file, json.dumps(stored), 0o600)
