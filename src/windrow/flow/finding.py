"""Finding the flow and job files in a folder."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

SUFFIXES = (".yaml", ".yml")
KETTLE_SUFFIXES = (".kjb", ".hwf", ".ktr", ".hpl")
TESTS_SUFFIX = ".tests"  # in place of the flow's own, for the folder of its tests
_DEPTH = 3


def folders_in(folder: Path, *, deep: bool = False) -> Iterator[tuple[Path, list[str]]]:
    """It and its folders, each with the names of its files. Unless `deep`, down to three levels."""
    for root, folders, names in os.walk(folder):
        is_last = "pyvenv.cfg" in names or (not deep and len(Path(root).relative_to(folder).parts) >= _DEPTH)
        folders[:] = [each for each in folders if not (is_last or each.startswith((".", "node_modules")))]
        yield Path(root), names


def flow_files(folder: Path, *, jobs: bool = False, deep: bool = False) -> Iterator[Path]:
    """Its flows, or its jobs. Only the start of each file is read."""
    for root, names in folders_in(folder, deep=deep):
        for path in (Path(root, name) for name in names if name.endswith(SUFFIXES)):
            with suppress(OSError), path.open("rb") as file:
                start = file.read(20_000).replace(b"\0", b"")
                if re.search(rb"windrow\W? *:", start) and jobs == bool(
                    re.search(rb"(?m)^entries *:", start)
                ):
                    yield path
