"""The file or table that a sink writes, in a form that is the same whichever flow names it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from windrow.tables.databases.address import Address

_PLACEHOLDER = re.compile(r"\{[^{}]*\}")  # where a name takes a cell of the row


@dataclass(frozen=True)
class Target:
    shown: str  # never with a password in it
    file: Path | None = None  # resolved: the file itself, or the database's
    name: str = ""  # the table in that file, or else the target's whole address
    transactional: bool = False  # each batch arrives whole, so writers can alternate by the batch
    staged: bool = False  # its next version grows beside it, under a name that every run would use
    # For a table: its database, and the name by which any machine finds it there.
    on_server: "tuple[Address, str] | None" = field(default=None, compare=False, repr=False)

    def address(self, within: Path | None = None) -> str:
        """With `within`, a file in that folder keeps its address when the folder moves."""
        file = self.file.relative_to(within) if self.file and within and self.is_in(within) else self.file
        return _PLACEHOLDER.sub("{}", f"{os.path.normcase(file or '').replace(os.sep, '/')}|{self.name}")

    def is_in(self, folder: Path) -> bool:
        return self.file is not None and self.file.is_relative_to(folder)
