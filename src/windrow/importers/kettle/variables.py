"""Kettle's variables as a flow's parameters, and its paths as a flow's paths."""

import getpass
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from urllib.parse import quote, unquote

from windrow.flow.escaping import double_braces, literal
from windrow.importers.kettle.project import RESULT_FILES, Project
from windrow.importers.kettle.settings import Settings, refuse
from windrow.language import tr

# In translated text: a parameter, or with two dollars, text that only looks like one.
REFERENCE = re.compile(r"(\$\$?\{[^{}]*\})")
_VARIABLE = re.compile(r"\$\{([^{}]+)\}|%%([\w.-]+)%%|\$\[([0-9a-fA-F]{2}(?:,[0-9a-fA-F]{2})*)\]")
_OBFUSCATION = 933910847463829827159347601486730416058
_CONFIDENTIAL = re.compile(r"passw|pwd|secret|token|(?:^|[_.])pass$", re.IGNORECASE)
_INTERNAL = re.compile(r"Internal\.(Entry\.Current|Transformation|Pipeline|Job|Workflow)\.?(.*)")


def decrypted(password: str) -> str:
    if not (found := re.fullmatch(r"Encrypted ?([0-9a-fA-F]*)", password)):
        return password
    number = int(found[1], 16) ^ _OBFUSCATION if found[1] else 0
    return number.to_bytes((number.bit_length() + 7) // 8).decode(errors="replace")


def template(text: str) -> str:
    """Translated text for a template option: its own braces mean nothing."""
    pieces = enumerate(REFERENCE.split(text))
    return "".join(piece if at % 2 else double_braces(piece) for at, piece in pieces)


def url_part(text: str, safe: str) -> str:
    """Translated text for a URL. Its parameters are escaped when they are filled in."""
    return "".join(piece if at % 2 else quote(piece, safe) for at, piece in enumerate(REFERENCE.split(text)))


def has_variables(text: str) -> bool:
    return bool(re.search(r"(?<!\$)\$\{[^{}]*\}", text))


class Variables:
    """Those of one file. `params` collects the parameters that its flow needs."""

    def __init__(self, project: Project, path: Path, xml: Settings) -> None:
        self.project, self.file = project, path
        self.is_job = xml.element.tag in ("job", "workflow")
        synchronised = xml.flag("info/name_sync_with_filename", "name_sync_with_filename")
        self.name = path.stem if synchronised else xml.text("info/name", "name", default=path.stem)
        parameters = xml.each("info/parameters/parameter", "parameters/parameter")
        self.declared = {each.text("name"): each.text("default_value") for each in parameters}
        self.declared.pop("", None)
        self.params: dict[str, str] = {}
        self.fixed: dict[str, str] = {}  # translated text that takes a variable's place
        self.step = ""
        self._expanding: set[str] = set()

    def declare(self, name: str) -> str:
        """The parameter for a variable. One that nobody sets stays as it was written."""
        param = re.sub(r"^(?=\d+$)|(?<=^env)\.|(?<=^secret)\.", "_", name.strip())
        if param not in self.params and name not in self._expanding:
            self._expanding.add(name)
            value = self._value(name)
            if value is None or (self.project.request.in_place and name in self.project.request.params):
                self.params[param] = literal(f"${{{name}}}" if value is None else value)
            else:
                self.params[param] = self.stored(name, value)
            self._expanding.discard(name)
        return param

    def result_files(self) -> str:
        """A reference to the list of result files."""
        self.project.reads_files = True
        self.params.setdefault(RESULT_FILES, "")
        return f"${{{RESULT_FILES}}}"

    def stored(self, name: str, value: str) -> str:
        """A variable's value as a flow holds it."""
        if value and (_CONFIDENTIAL.search(name) or value.startswith("Encrypted ")):
            return self.password(name, value)
        return self.expand(self.project.remapped(value))

    def expand(self, text: str) -> str:
        """Kettle's text as a flow's."""

        def replace(found: re.Match[str]) -> str:
            if found[3]:
                return bytes.fromhex(found[3].replace(",", "")).decode("latin-1")
            name = found[1] or found[2]
            if name in self.fixed:
                return self.fixed[name]
            if (internal := self._internal(name)) is not None:
                return literal(internal)
            return literal(f"${{{name}}}") if name in self._expanding else f"${{{self.declare(name)}}}"

        return _VARIABLE.sub(replace, text)

    def password(self, name: str, text: str) -> str:
        """A reference to the password, which itself goes to the workspace."""
        text = decrypted(text)
        return self.expand(text) if _VARIABLE.fullmatch(text) else text and self.project.secret(name, text)

    def current(self, text: str) -> str:
        """Translated text with the values that are known now. Unknown variables stay."""

        def replace(found: re.Match[str]) -> str:
            if found[0].startswith("$$"):
                return found[0][1:]
            return self.current(self.params[name]) if (name := found[0][2:-1]) in self.params else found[0]

        return REFERENCE.sub(replace, text)

    def now(self, text: str) -> str:
        """For an option that shapes the translation, so cannot wait for the run."""
        expanded = self.expand(text)
        value = self.current(expanded)
        if has_variables(value):
            shown = value.replace("$${", "${")
            refuse(
                f"It needs the value of {shown} first. Import it again, and give that value (-p NAME=VALUE).",
                f"转换它需要知道 {shown} 的值。请重新导入，并填写该值（-p 名称=值）。",
            )
        if has_variables(expanded):
            self.project.warn(
                tr(
                    f'{self.step}: {text} was taken as "{value}", and cannot change during a run.',
                    f"{self.step}：{text} 已固定为“{value}”，运行时不能再改变。",
                )
            )
        return value

    def path(self, text: str) -> str:
        """A path that means the same from where the flow stands."""
        text = self.project.remapped(self.expand(text.strip()))
        if text.startswith("file:"):
            text = re.sub(r"^file:/*(?=[A-Za-z]:|\$\{)|^file:/*(?=/)", "", unquote(text))
        elif re.match(r"[a-z][a-z0-9]+:", text):
            refuse(f"Only local files are supported, not {text}.", f"只支持本地文件，不支持 {text}。")
        text = text.replace("\\", "/")
        if text.startswith("${"):
            return text
        if PureWindowsPath(text).drive and os.name != "nt":
            self.project.warn(
                tr(
                    f"{text} is a Windows path. Change it in its step, map it with WINDROW_PATHS, or "
                    "import again and say where its files are (--path OLD=NEW).",
                    f"{text} 是 Windows 路径。请在步骤中修改它，或用 WINDROW_PATHS 映射，"
                    "或重新导入并指定文件的位置（--path 旧=新）。",
                )
            )
            return text
        full, folder = Path(os.path.normpath(self.file.parent / text)), self.project.request.folder
        shown = (full.relative_to(folder) if full.is_relative_to(folder) else full).as_posix()
        shown = f"./{shown}" if shown.startswith("${") else shown
        return shown + "/" * (text.endswith("/") and not shown.endswith("/"))

    def _value(self, name: str) -> str | None:
        project = self.project
        if name in project.request.params:
            return project.request.params[name]
        if self.declared.get(name):
            return self.declared[name]
        if re.fullmatch(r"Internal\.(Job|Workflow)\.Filename\.(Directory|Folder)", name):
            return self.file.parent.as_posix()  # until a job passes its own
        system: dict[str, Callable[[], str]] = {
            "java.io.tmpdir": tempfile.gettempdir,
            "user.home": lambda: str(Path.home()),
            "user.name": getpass.getuser,
            "user.dir": lambda: str(self.file.parent),
            "file.separator": lambda: os.sep,
            "PROJECT_HOME": lambda: str(project.home),
        }
        if name in system and name not in project.properties:
            return system[name]()
        return project.properties.get(name, self.declared.get(name))

    def _internal(self, name: str) -> str | None:
        if name in ("Internal.Step.Name", "Internal.Transform.Name"):
            return self.step
        if re.fullmatch(r"Internal\.(Step|Transform)\.(CopyNr|Unique\.Number|Partition\.Number)", name):
            return "0"
        if not (found := _INTERNAL.fullmatch(name)):
            return None
        if found[1] in ("Job", "Workflow") and not self.is_job:
            return None
        if found[2].endswith(("Directory", "Folder")):
            return self.file.parent.as_posix()
        return {"Name": self.name, "Filename.Name": self.file.name}.get(found[2])
