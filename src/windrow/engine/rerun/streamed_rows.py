"""The digests of the rows that a sink appends as it goes, noted before it gets them.

Its target may be ahead of the checkpoint when the run is killed. The writer can tell by how many rows, and
this file tells which they are.
"""

import struct
from pathlib import Path

import polars as pl

from windrow.engine.rerun.digests import STABLE

_HEADER = struct.Struct("<QQ")  # from and to where the batch lies that the sink is working on
_DIGEST_BYTES = 8


class StreamedRows:
    def __init__(self, path: Path, stored: int) -> None:
        self.path, self.stored = path, stored

    def offer(self, digests: pl.Series) -> None:
        """The sink is about to get these rows."""
        self._write(digests, 0)

    def settle(self, digests: pl.Series) -> None:
        """Of the rows that it was offered, it has stored these."""
        self._write(digests, len(digests))
        self.stored += len(digests)

    def ahead(self, rows: int) -> pl.Series:
        """The digests of so many rows after the checkpoint."""
        data = b""
        if self.path.exists() and self.path.stat().st_size > _HEADER.size:
            with self.path.open("rb") as file:
                start, end = _HEADER.unpack(file.read(_HEADER.size))
                # Some of that batch were refused, and nobody knows which. A repeat is better than a gap.
                if start < self.stored + rows < end:
                    rows = max(0, start - self.stored)
                file.seek(_HEADER.size + self.stored * _DIGEST_BYTES)
                data = file.read(rows * _DIGEST_BYTES)
        return pl.Series(STABLE, struct.unpack_from(f"<{len(data) // _DIGEST_BYTES}Q", data), pl.UInt64)

    def _write(self, digests: pl.Series, settled: int) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        # What lies further on stays: a resumed run gives the same rows again.
        with self.path.open("r+b") as file:
            file.seek(_HEADER.size + self.stored * _DIGEST_BYTES)
            file.write(struct.pack(f"<{len(digests)}Q", *digests.to_list()))
            file.seek(0)
            file.write(_HEADER.pack(self.stored + settled, self.stored + len(digests)))
