"""Appends to files that other programs may write to as well, exactly once across kills.

Bytes go to a journal first, with the size that each file had. After a kill, the file itself
tells how many of them arrived.
"""

import json
import mmap
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path

from windrow.flow.workspace import require_format, write_atomically
from windrow.language import tr

JOURNAL_FORMAT = 1


class Journal:
    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.record, self.payload = folder / "append.json", folder / "append.bytes"
        self.warn = warn
        self.rows = 0  # appended so far, or about to be by `recover`
        self.entries: list[tuple[str, int, int]] = []  # file, its size before, bytes to add
        if self.record.exists():
            stored = json.loads(self.record.read_bytes())
            require_format(self.record, stored["format"], JOURNAL_FORMAT)
            self.rows, self.entries = stored["rows"], stored["entries"]

    def append(self, pieces: Mapping[Path, bytes], rows: int) -> None:
        """Add bytes to files. `rows` is the count of all rows once they are in."""
        self.recover()
        self.record.parent.mkdir(parents=True, exist_ok=True)
        with self.payload.open("wb") as file:
            file.writelines(pieces.values())
            file.flush()
            os.fsync(file.fileno())
        self._note(rows, [(str(path), size_of(path), len(data)) for path, data in pieces.items()])
        self._deliver(pieces.items())

    def recover(self) -> None:
        """Finish the append that a kill or an error cut short."""
        if self.entries:
            self._deliver((path, self._missing(path, size, data)) for path, size, data in self._pending())

    def abandon(self) -> None:
        """Give up the append that was cut short, but leave no file ending in half a row."""
        if self.entries:
            self._deliver(
                (path, rest)
                for path, size, data in self._pending()
                if size_of(path) > size and len(rest := self._missing(path, size, data)) < len(data)
            )

    def _pending(self) -> Iterator[tuple[Path, int, bytes]]:
        with self.payload.open("rb") as payload:
            for name, size, length in self.entries:
                yield Path(name), size, payload.read(length)

    def _deliver(self, pieces: Iterable[tuple[Path, bytes]]) -> None:
        for path, data in pieces:
            if data:
                self._add(path, data)
        self._note(self.rows, [])

    def _add(self, path: Path, data: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab", buffering=0) as file:
            before, written = size_of(path), 0
            try:
                while written < len(data):
                    written += file.write(data[written:])
                os.fsync(file.fileno())
            except OSError:
                # Take back a half-written row, but only while it is the last thing in the file.
                if size_of(path) == before + written:
                    file.truncate(before)
                raise

    def _missing(self, path: Path, size: int, data: bytes) -> bytes:
        if size_of(path) <= size:
            return data
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if content.find(data, size) >= 0:
                return b""
            there = content[size : size + len(data)]
        if data.startswith(there):
            return data[len(there) :]
        self.warn(
            tr(
                f"Another program added to {path} while this run was stopped. Check the rows at byte {size}.",
                f"运行中断期间，另有程序向 {path} 追加了内容。请检查第 {size} 字节附近的行。",
            )
        )
        # Our whole rows that arrived before theirs are not written again.
        same = next(at for at, pair in enumerate(zip_longest(there, data)) if pair[0] != pair[1])
        common = data[:same]
        end = common.rfind(b"\n") + 1
        while end and common.count(b'"', 0, end) % 2:
            end = common.rfind(b"\n", 0, end - 1) + 1
        return data if b"\0" in common else data[end:]

    def _note(self, rows: int, entries: list[tuple[str, int, int]]) -> None:
        write_atomically(
            self.record, json.dumps({"format": JOURNAL_FORMAT, "rows": rows, "entries": entries})
        )
        self.rows, self.entries = rows, entries


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
