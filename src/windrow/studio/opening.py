"""What opening a file or a folder gives: the steps that read its data, or its projects converted."""

import ntpath
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from windrow.errors import WindrowError
from windrow.flow.finding import KETTLE_SUFFIXES
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.studio.library import Document, Library, free_path
from windrow.studio.models import Model
from windrow.tables.files import paths
from windrow.tables.files.reading import align, explained, tables
from windrow.tables.files.registry import Formats
from windrow.tables.files.table import Reading

_YEAR = r"(?:19|20)\d\d"
_LOOKED_INTO_BYTES = 4 << 20


class Questions(Model):
    """What can be settled before projects are converted, as `windrow import` does with -p and --path."""

    value: str  # the file or folder
    params: dict[str, str] = {}  # with their defaults
    choices: dict[str, list[str]] = {}
    paths: list[str] = []  # for each drive, the folder that its paths share


def files_in(path: Path) -> list[Path]:
    return paths.find(path, "**/*") if path.is_dir() else [path]


def reading_steps(path: Path, written: str) -> dict[str, dict[str, Any]]:
    """Rows from several files or sheets say where they are from. `written` is the path for the flow."""
    files = Formats().readable_among(files_in(path))
    options: dict[str, Any] = {"path": written}
    if any(path not in (file, file.parent) for file in files):
        suffixes = {file.suffix.lower() for file in files}
        # A pattern has one ending, which for .xls beside .xlsx is .xls*.
        ending = min(suffixes, key=len)
        if all(suffix.startswith(ending) for suffix in suffixes):
            options["path"] += f"/**/*{ending}{'*' * (len(suffixes) > 1)}"
        else:
            options["path"] += "/**/*"
    if files and _has_like_sheets(files[0]):
        options |= {"sheet": "*", "sheet_column": tr("sheet", "工作表")}
    steps = {"read_file": options}
    if path.is_dir():
        column = options["file_column"] = tr("file", "文件名")
        if len(files) > 1 and all(re.search(_YEAR, file.name) for file in files):
            steps["regex"] = {"column": column, "pattern": _YEAR, "into": tr("file_year", "文件年份")}
    return steps


def sheet_names(file: Path) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(CalamineError, OSError), CalamineWorkbook.from_path(file) as book:
        return book.sheet_names
    return []


def _has_like_sheets(file: Path) -> bool:
    """Whether it has several sheets with rows, all with the same columns."""
    if file.stat().st_size > _LOOKED_INTO_BYTES or len(sheet_names(file)) < 2:
        return False
    with suppress(WindrowError), explained(file):
        known: list[str] = []
        sheets = tables(file, Formats().to_read(file), Reading(sheets=["*"]))
        headers = [
            each.columns()[0] for each in sheets if any(part.rows.height for part in each.batches(None))
        ]
        headers = [names for names in headers if names]
        for names in headers:
            align(names, known)
        return len(headers) > 1 and all(len(names) == len(known) for names in headers)
    return False


def is_project(path: Path) -> bool:
    """Of Hawk, Kettle or Hop. Hawk's are plain .xml files, as data may be."""
    if path.suffix.lower() != ".xml":
        return path.suffix.lower() in (".hproj", *KETTLE_SUFFIXES)
    with path.open("rb") as file:
        return bool(re.search(rb'Type="Smart(ETLTool|Crawler)"', file.read(5_000_000)))


def questions(value: str, workspace: Workspace) -> Questions | None:
    """None if it holds no project."""
    from windrow.importers import translate
    from windrow.importers.translation import Request

    path, asked, folders = workspace.folder / value, Questions(value=value), dict[str, list[str]]()
    projects = list(filter(is_project, files_in(path))) if path.exists() else []
    assigned: set[str] = set()
    for project in projects:
        with suppress(WindrowError):  # converting it will say why
            made = translate(Request(project, workspace.folder, workspace))
            asked.choices |= made.choices
            assigned |= made.assigned
            defaults = (pair for flow in made.flows.values() for pair in flow.get("params", {}).items())
            for name, usual in defaults:
                is_set = usual and not str(usual).startswith("$${")
                asked.params[name] = asked.params.get(name) or (str(usual) if is_set else "")
            for each in sorted(made.foreign_paths):
                folders.setdefault(each[0].upper(), []).append(ntpath.dirname(re.split(r"\$?\{", each)[0]))
    asked.params = {name: usual for name, usual in asked.params.items() if usual or name not in assigned}
    asked.paths = [ntpath.commonpath(each) for each in folders.values()]
    return asked if projects else None


def convert(
    library: Library, projects: list[Path], params: dict[str, str], places: dict[str, str]
) -> Document:
    """The first main flow or job. They all come from elsewhere, so they wait for approval."""
    from windrow.api.importing import import_file

    made, remarks = list[str](), list[str]()
    moved = {old: str(library.folder / new) for old, new in places.items()}
    for path in _uncalled(projects, library.workspace):
        try:
            folder = free_path(library.folder, path.stem, "")
            imported = import_file(path, folder, params, paths=moved, workspace=library.folder)
        except WindrowError as error:
            remarks.append(str(error))
        else:
            made += map(library.name_of, imported.flows)
            remarks += [*(f"{each.step}: {each.reason}" for each in imported.unsupported), *imported.warnings]
    if not made:
        none = tr(f"{projects[0].name} holds no flow.", f"{projects[0].name} 中没有流程。")
        raise WindrowError("\n".join(remarks) or none)
    document = library.document(library.load(made[0]))
    document.remarks = [tr("Converted to: ", "已转换为：") + ", ".join(made)] * (len(made) > 1) + remarks
    return document


def _uncalled(projects: list[Path], workspace: Workspace) -> list[Path]:
    """The others are converted with their callers."""
    from windrow.importers import translate
    from windrow.importers.translation import Request

    own, called = {}, set[str]()
    for path in projects if len(projects) > 1 else ():
        with suppress(WindrowError):
            names = list(translate(Request(path, path.parent, workspace)).flows)
            if path.suffix.lower() in KETTLE_SUFFIXES:
                own[path] = names[0]
                called.update(names[1:])
    return [path for path in projects if own.get(path) not in called] or projects
