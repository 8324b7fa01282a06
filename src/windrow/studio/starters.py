"""The flows that the first screen makes: from an address, a file, a table or an example."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.language import language, tr
from windrow.studio import edits
from windrow.studio.library import EMPTY, Document, free_path
from windrow.studio.models import Model
from windrow.studio.outline import listed, outline
from windrow.studio.picking import literal
from windrow.studio.state import Studio
from windrow.web import urls


class Start(Model):
    kind: Literal["empty", "url", "file", "table", "example", "curl", "discover"]
    value: str = ""  # the address, the file in the workspace, the table's name, the example's, or the command
    db: str | None = None
    text: str = ""  # to discover the request that carries it
    cookies: str | None = None  # the secret to discover with


def start_flow(studio: Studio, start: Start) -> Document:
    if start.kind in ("curl", "discover") or (start.kind == "file" and start.value.lower().endswith(".har")):
        return _from_request(studio, start)
    if start.kind == "file" and _is_project(studio.workspace.folder / start.value):
        return _imported(studio, studio.workspace.folder / start.value)
    return studio.library.document(
        _example(studio, start.value) if start.kind == "example" else _plain(studio, start)
    )


def _is_project(path: Path) -> bool:
    """Of Hawk, Kettle or Hop. Hawk's are plain .xml files, as data may be."""
    if path.suffix.lower() != ".xml":
        return path.suffix.lower() in (".hproj", ".ktr", ".kjb", ".hpl", ".hwf")
    with path.open("rb") as file:
        return bool(re.search(rb'Type="Smart(ETLTool|Crawler)"', file.read(5_000_000)))


def _imported(studio: Studio, path: Path) -> Document:
    """Its flows come from elsewhere, so they wait for approval."""
    from windrow.api.importing import import_file

    library = studio.library
    made = import_file(path, free_path(library.folder, path.stem, ""), workspace=library.folder)
    editable = {file.path for file in library.files()}
    flow = next((name for name in map(library.name_of, made.flows) if name in editable), None)
    if flow is None:
        raise WindrowError(tr(f"{path.name} holds no flow to edit.", f"{path.name} 中没有可编辑的流程。"))
    document = library.document(library.load(flow))
    document.remarks = [*(f"{each.step}: {each.reason}" for each in made.unsupported), *made.warnings]
    return document


def _from_request(studio: Studio, start: Start) -> Document:
    from windrow.api import discover

    folder = studio.workspace.folder
    if start.kind == "curl":
        found = discover.import_curl(start.value, workspace=folder)
    elif start.kind == "file":
        found = discover.import_har(folder / start.value, workspace=folder)
    else:
        found = discover.discover(start.value, start.text, cookies=start.cookies, workspace=folder)
    site = urlsplit(listed(outline(found.flow.text)[0].options["urls"])[0]).hostname
    text = edits.apply(found.flow.text, edits.Configure(op="configure", values={"name": None}))
    document = studio.library.document(studio.library.create(tr(f"{site} API", f"{site} 接口"), text))
    document.remarks = found.warnings
    return document


def _plain(studio: Studio, start: Start) -> Flow:
    value = start.value.strip()
    steps: dict[str, dict[str, Any]] = {}
    title = tr("New flow", "新流程")
    if start.kind == "url":
        url = _address(value)
        title, steps = urlsplit(url).hostname or title, {"urls": {"urls": [url]}, "fetch": {}}
    elif start.kind == "file":
        title, steps = Path(value).stem, {"read_file": {"path": _template(value)}}
    elif start.kind == "table":
        title, steps = (
            value,
            {"read_table": {**({"db": start.db} if start.db else {}), "table": _template(value)}},
        )
    new = [edits.NewStep(name=name, options=literal(options)) for name, options in steps.items()]
    return studio.library.create(title, edits.apply(EMPTY, edits.Insert(op="insert", at=0, steps=new)))


def _address(text: str) -> str:
    try:
        return urls.normalise(text if "://" in text else f"https://{text}")
    except urls.BadUrl as error:
        raise WindrowError(str(error)) from None


def _template(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _example(studio: Studio, name: str) -> Flow:
    titles = {
        "crawl": tr("Example - company directory", "示例 - 抓取企业名录"),
        "clean": tr("Example - cleaning", "示例 - 清洗客户资料"),
    }
    if name not in titles:
        raise WindrowError(tr(f'There is no example "{name}".', f"没有名为“{name}”的示例。"))
    text = files("windrow.studio").joinpath(f"examples/{name}.{language.get()}.yaml").read_text("utf-8")
    return studio.library.create(
        titles[name], text.replace("SITE", studio.practice_site()) if "SITE" in text else text
    )
