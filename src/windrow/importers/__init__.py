"""Other tools' files, translated to flows. Translating runs nothing and writes nothing."""

import importlib
from pathlib import Path

from windrow.errors import FlowError, Problem
from windrow.flow.scrapy_project import CONFIG_FILE
from windrow.importers import scrapy
from windrow.importers.translation import Request, Translation
from windrow.importers.xml_file import read_xml
from windrow.language import tr

# The package that reads each kind of file, by its root element. Each offers `translate(root, request)`.
_IMPORTERS = {
    "transformation": "kettle",
    "job": "kettle",
    "pipeline": "kettle",
    "workflow": "kettle",
    "root": "hawk",
}


def translate(request: Request) -> Translation:
    """Raises FlowError for a file that is malformed, or of no known kind."""
    if request.source.is_dir() or request.source.name == CONFIG_FILE:
        return scrapy.translate(request)
    root = read_xml(request.source)
    if root.tag not in _IMPORTERS:
        raise malformed(
            request.source,
            tr(
                f"It is no Hawk, Kettle or Hop file: its root element is <{root.tag}>.",
                f"这不是 Hawk、Kettle 或 Hop 的文件：根元素是 <{root.tag}>。",
            ),
        )
    translation: Translation = importlib.import_module(f"{__name__}.{_IMPORTERS[root.tag]}").translate(
        root, request
    )
    return translation


def malformed(path: Path, message: str) -> FlowError:
    return FlowError(Problem(message, str(path)))
