"""One import: the file that was named, the files that it calls, and what they share."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from windrow.flow.escaping import literal
from windrow.importers.kettle.settings import Settings
from windrow.importers.translation import Request, Translation, file_stem, unique
from windrow.tables.files.decoding import utf8_blocks

# The variable that holds Kettle's list of result files, a path on each line.
RESULT_FILES = "result_files"


class Project:
    def __init__(
        self, request: Request, translate: Callable[["Project", Path, Settings], dict[str, Any]]
    ) -> None:
        self.request, self.translate = request, translate
        self.source = request.source.resolve()
        self.translation = Translation()
        self.names: dict[Path, str] = {}
        # Most steps add to the list of result files by default, so it is kept only if something reads it.
        self.keeps_files, self.reads_files = RESULT_FILES in request.params, False

    @cached_property
    def home(self) -> Path:
        """Hop's project folder."""
        if "PROJECT_HOME" in self.request.params:
            return Path(self.request.params["PROJECT_HOME"]).resolve()
        marked = (each for each in self.source.parents if (each / "project-config.json").exists())
        return next(marked, self.source.parent)

    @cached_property
    def properties(self) -> dict[str, str]:
        """The user's kettle.properties, and over it the one beside the file."""
        values: dict[str, str] = {}
        for folder in (Path(os.environ.get("KETTLE_HOME") or Path.home(), ".kettle"), self.source.parent):
            if (path := folder / "kettle.properties").is_file():
                values |= read_properties(b"".join(utf8_blocks(path, None)).decode(errors="replace"))
        return values

    def warn(self, message: str) -> None:
        if message not in self.translation.warnings:
            self.translation.warnings.append(message)

    def secret(self, name: str, value: str) -> str:
        """A reference to a secret with this value. Two files may differ on what one name stands for."""
        known = self.request.workspace.read("secrets") | self.translation.secrets
        name = unique(re.sub(r"\W", "_", name), [key for key, other in known.items() if other != value])
        self.translation.secrets[name] = value
        return f"${{secret.{name}}}"

    def remapped(self, text: str) -> str:
        listed = (pair.partition("=")[::2] for pair in os.environ.get("WINDROW_PATHS", "").split(";"))
        plain = re.sub(r"^file:/*(?=[A-Za-z]:)", "", text).replace("\\", "/")
        for old, new in sorted((dict(listed) | dict(self.request.paths)).items(), key=lambda p: -len(p[0])):
            old = old.replace("\\", "/").rstrip("/")
            if old and f"{plain.lower()}/".startswith(f"{old.lower()}/"):
                return literal(Path(new).absolute().as_posix()) + plain[len(old) :]
        if re.match(r"[A-Za-z]:/", plain):
            self.translation.foreign_paths.add(plain)
        return text

    def add(self, path: Path, xml: Settings) -> str:
        """Translate a file, once. Returns its flow's file name."""
        if path not in self.names:
            name = self.names[path] = unique(file_stem(path.stem), list(self.names.values()), ".yaml")
            self.translation.flows[name] = {}
            self.translation.flows[name] = self.translate(self, path, xml)
        return self.names[path]


def read_properties(text: str) -> dict[str, str]:
    """A Java properties file."""

    def unescaped(piece: str) -> str:
        named = {"t": "\t", "n": "\n", "r": "\r"}
        return re.sub(
            r"\\u([0-9a-fA-F]{4})|\\(.)",
            lambda found: chr(int(found[1], 16)) if found[1] else named.get(found[2], found[2]),
            piece,
        )

    lines = re.sub(r"(?<!\\)((?:\\\\)*)\\\r?\n[ \t]*", r"\1", text).splitlines()
    pairs = (re.match(r"\s*(?![#!])((?:\\.|[^\s=:\\])+)\s*[=:]?\s*(.*)", line) for line in lines)
    return {unescaped(pair[1]): unescaped(pair[2]) for pair in pairs if pair}
