"""One import: the file that was named, the files that it calls, and what they share."""

import os
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from windrow.errors import FlowError
from windrow.flow.escaping import literal
from windrow.importers.kettle.settings import Refusal, Settings, refuse
from windrow.importers.kettle.variables import Variables, has_variables, read_properties
from windrow.importers.translation import Request, Translation, file_stem, unique
from windrow.importers.xml_file import read_xml
from windrow.language import tr
from windrow.tables.files.decoding import utf8_blocks


class Project:
    def __init__(self, request: Request, translate: Callable[[Variables, Settings], dict[str, Any]]) -> None:
        self.request, self.translate = request, translate
        self.source = request.source.resolve()
        self.translation = Translation()
        self.names: dict[Path, str] = {}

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
        return text

    def add(self, path: Path, xml: Settings) -> str:
        """Translate a file, once. Returns its flow's file name."""
        if path not in self.names:
            name = self.names[path] = unique(file_stem(path.stem), list(self.names.values()), ".yaml")
            self.translation.flows[name] = {}
            variables = Variables(self, path, xml)
            for each in (*variables.declared, *(self.request.params if path == self.source else ())):
                variables.declare(each)
            body = self.translate(variables, xml)
            note = xml.text("info/description", "description").strip()
            # A run is given its values anyway, and they may be confidential.
            given = self.request.params if self.request.in_place else ()
            params = {key: "" if key in given else value for key, value in variables.params.items()}
            top = {"windrow": 1, "name": variables.name, "note": note, "params": params}
            self.translation.flows[name] = {key: value for key, value in top.items() if value} | body
        return self.names[path]

    def locate(self, xml: Settings, variables: Variables, suffix: str) -> tuple[str, Path | None]:
        """How a called file is named, and where it is now. One that has moved is sought beside its caller."""
        stored = xml.text("transname", "trans_name", "jobname", "job_name")
        by_name = stored and (xml.text("specification_method") == "rep_name" or not xml.text("filename"))
        if by_name:
            written = f"./{xml.text('directory', 'directory_path').strip('/')}/{stored}{suffix}"
        elif not (written := xml.text("filename")):
            refuse("It names no file to run.", "它没有指定要运行的文件。")
        named = variables.path(written)
        current = Path(variables.current(named))
        places = [self.request.folder / current]
        if not has_variables(current.name):
            places += [
                variables.file.parent / current.name,
                variables.file.parent / f"{current.name}{suffix}",
            ]
        found = next((place.resolve() for place in places if place.is_file()), None)
        return named if found == places[0].resolve() or not found else literal(found.as_posix()), found

    def called(self, xml: Settings, variables: Variables, suffix: str) -> tuple[str, dict[str, Any] | None]:
        """What to run in place of a called file, and its flow if that is known by now.

        A file that is not converted here keeps its name, and is translated when its turn comes.
        """
        named, found = self.locate(xml, variables, suffix)
        if found and not has_variables(Path(named).name):
            try:
                name = self.add(found, Settings(read_xml(found)))
            except FlowError as error:
                self.translation.flows.pop(self.names.pop(found, ""), None)
                raise Refusal(str(error)) from None
            return named if self.request.in_place else literal(name), self.translation.flows[name] or None
        if not has_variables(named):
            self.warn(tr(f"The called file {named} was not found.", f"没有找到被调用的文件 {named}。"))
        return named, None

    def blocking(self, flow: dict[str, Any]) -> dict[str, str] | None:
        """A placeholder for the caller of a flow that has one, so that the caller does not start either."""
        listed = flow.get("steps") or flow["entries"]
        found = next((each for each in listed if "unsupported" in each), None)
        if found is None or (self.request.in_place and " -p" in found["unsupported"]["reason"]):
            return None  # the job may yet set the variable that is wanted
        place = literal(f"{flow['name']} > {found['id']}")
        return {"type": found["unsupported"]["type"], "reason": f"{place}: {found['unsupported']['reason']}"}

    def text_of(self, variables: Variables, written: str) -> str:
        """A file whose text goes into the translation."""
        path = self.request.folder / variables.now(variables.path(written))
        if not path.is_file():
            refuse(f"The file {path} was not found.", f"没有找到文件 {path}。")
        return b"".join(utf8_blocks(path, None)).decode(errors="replace")
