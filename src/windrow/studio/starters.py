"""The flows that the first screen makes: from an address, a file, a table or an example."""

from importlib.resources import files
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from windrow.errors import WindrowError
from windrow.flow.document import Flow
from windrow.flow.escaping import double_braces, literal
from windrow.language import language, tr
from windrow.studio import edits, opening
from windrow.studio.library import EMPTY, Document
from windrow.studio.models import Model
from windrow.studio.outline import listed, outline, top_of
from windrow.studio.page_assets import proxy_of
from windrow.studio.state import Studio
from windrow.tables.files import paths
from windrow.web import urls


class Start(Model):
    kind: Literal["empty", "url", "file", "table", "example", "curl", "discover"]
    value: str = ""  # the address, the file or folder, the table's name, the example's, or the command
    params: dict[str, str] = {}  # for a project: its variables' values
    paths: dict[str, str] = {}  # for a project: what replaces the beginnings of its paths
    db: str | None = None
    since: str | None = None  # for a table: the column by which only new rows are read
    text: str = ""  # to discover the request that carries it
    cookies: str | None = None  # the secret to discover with
    flow: str | None = None  # whose proxy to discover through
    http: dict[str, Any] | None = None  # the settings that a discovered flow inherits


def start_flow(studio: Studio, start: Start) -> Document:
    if start.kind in ("curl", "discover") or (start.kind == "file" and start.value.lower().endswith(".har")):
        return _from_request(studio, start)
    if start.kind == "file":
        path = studio.workspace.folder / start.value
        if not path.exists():
            raise WindrowError(paths.missing(studio.workspace.folder, start.value))
        if projects := list(filter(opening.is_project, opening.files_in(path))):
            return opening.convert(studio.library, projects, start.params, start.paths)
    return studio.library.document(
        _example(studio, start.value) if start.kind == "example" else _plain(studio, start)
    )


def _from_request(studio: Studio, start: Start) -> Document:
    from windrow.api import discover

    folder = studio.workspace.folder
    if start.kind == "curl":
        found = discover.import_curl(start.value, workspace=folder)
    elif start.kind == "file":
        found = discover.import_har(folder / start.value, workspace=folder)
    else:
        proxy = proxy_of(studio.library.approved(start.flow), studio.workspace) if start.flow else None
        tls = {name: value for name, value in (start.http or {}).items() if name in ("verify", "old_tls")}
        found = discover.discover(
            start.value, start.text, cookies=start.cookies, proxy=proxy, http=tls, workspace=folder
        )
    site = urlsplit(listed(outline(found.flow.text)[0].options["urls"])[0]).hostname
    http = (top_of(found.flow.text).get("http") or {}) | (start.http or {})
    text = edits.apply(
        found.flow.text, edits.Configure(op="configure", values={"name": None, "http": http or None})
    ).text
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
        title, steps = (
            Path(value).stem,
            opening.reading_steps(studio.workspace.folder / value, double_braces(value)),
        )
    elif start.kind == "table":
        options = {"db": start.db, "table": double_braces(value), "since": start.since}
        title, steps = value, {"read_table": {name: each for name, each in options.items() if each}}
    new = [edits.NewStep(name=name, options=literal(options)) for name, options in steps.items()]
    return studio.library.create(title, edits.apply(EMPTY, edits.Insert(op="insert", at=0, steps=new)).text)


def _address(text: str) -> str:
    from windrow.web.http.typed import with_scheme

    try:
        return with_scheme(text)
    except urls.BadUrl as error:
        raise WindrowError(str(error)) from None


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
