"""Finding the flow and job files in a folder."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

SUFFIXES = (".yaml", ".yml")
_DEPTH = 3


def flow_files(folder: Path, *, jobs: bool = False) -> Iterator[Path]:
    """Its flows, or its jobs, down to three levels. Only the start of each file is read."""
    for root, folders, names in os.walk(folder):
        deep = len(Path(root).relative_to(folder).parts) >= _DEPTH
        folders[:] = [each for each in folders if not (deep or each.startswith((".", "node_modules")))]
        for path in (Path(root, name) for name in names if name.endswith(SUFFIXES)):
            with suppress(OSError), path.open("rb") as file:
                start = file.read(20_000).replace(b"\0", b"")
                if re.search(rb"windrow\W? *:", start) and jobs == bool(
                    re.search(rb"(?m)^entries *:", start)
                ):
                    yield path
