"""What an importer is asked for, and what it returns."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from windrow.flow.escaping import literal
from windrow.flow.workspace import Workspace


@dataclass(frozen=True)
class Request:
    source: Path
    folder: Path  # where the flows will stand, for their relative paths
    workspace: Workspace  # only to be read: which secrets and connections it has already
    params: Mapping[str, str] = field(default_factory=dict)
    paths: Mapping[str, str] = field(default_factory=dict)  # path prefixes to replace, such as "D:\\data"
    in_place: bool = False  # the file is to be run as it is, so the files that it calls keep their names


@dataclass(frozen=True)
class Unsupported:
    step: str  # its name in the original
    type: str
    reason: str

    def placeholder(self) -> dict[str, Any]:
        """The step that stands in its place, and keeps the flow from running."""
        return {"unsupported": {"type": literal(self.type), "reason": literal(self.reason)}}


@dataclass
class Translation:
    # Flows and jobs by file name, the main one first. Each is maps and lists, shaped like its file.
    flows: dict[str, dict[str, Any]] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # text files that they need beside them
    unsupported: list[Unsupported] = field(default_factory=list)
    # For the workspace. One that it has already is left as it is.
    secrets: dict[str, str] = field(default_factory=dict)
    connections: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    # What a request could settle otherwise: Windows paths, and a parameter's choices, the one in use first.
    foreign_paths: set[str] = field(default_factory=set)
    choices: dict[str, list[str]] = field(default_factory=dict)
    assigned: set[str] = field(default_factory=set)  # variables that get their value during a run


def step_id(name: str) -> str:
    """The name without the characters that an id may not hold."""
    return re.sub(r"[./\\$]", "_", name).strip() or "step"


def file_stem(name: str) -> str:
    """The name as one that every system takes for a file in the target folder."""
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*${}]', "_", name).strip(" .")[:80] or "flow"
    return f"{stem}_" if re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", stem, re.IGNORECASE) else stem


def unique(name: str, taken: Collection[str], suffix: str = "") -> str:
    """`name + suffix`, numbered if it is taken. Case is ignored, as on Windows."""
    lowered = {each.casefold() for each in taken}
    names = (f"{name}{f'_{number}' if number > 1 else ''}{suffix}" for number in range(1, len(taken) + 2))
    return next(each for each in names if each.casefold() not in lowered)
