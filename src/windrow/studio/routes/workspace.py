"""Connections, secrets and uploads. A secret goes in, and never comes out."""

import re
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, UploadFile

from windrow.api import dependents
from windrow.errors import WindrowError
from windrow.flow.params import expand_stored
from windrow.flow.workspace import Store
from windrow.language import tr
from windrow.studio.databases import rising_columns, tables_of, try_connection
from windrow.studio.library import UPLOADS
from windrow.studio.login import Account, form_login
from windrow.studio.models import Model
from windrow.studio.opening import files_in, sheet_names
from windrow.studio.page_assets import proxy_of
from windrow.studio.state import Current, Studio
from windrow.tables.databases.connections import masked_url, require_url, unmasked_url
from windrow.tables.files import paths

router = APIRouter()


class Upload(Model):
    path: str
    size: int
    files: int | None = None  # in it, if it is a folder


class Overview(Model):
    folder: str
    connections: dict[str, str]  # without their passwords
    secrets: list[str]
    uploads: list[Upload]


class Entry(Model):
    name: str
    value: str | None  # null removes it; in a connection's URL, *** keeps the password that it has


class Database(Model):
    db: str | None = None  # a connection's name or a URL; null is the workspace's own


@router.get("/workspace")
def read_workspace(studio: Current) -> Overview:
    workspace = studio.workspace
    uploads = sorted((workspace.folder / UPLOADS).glob("*"))
    return Overview(
        folder=str(workspace.folder),
        connections={name: masked_url(url) for name, url in workspace.read("connections").items()},
        secrets=list(workspace.read("secrets")),
        uploads=[_described(studio, path) for path in uploads],
    )


@router.put("/workspace/{store}")
def write_entry(studio: Current, store: Store, entry: Entry) -> None:
    if entry.value is None:
        return studio.workspace.write(store, entry.name, None)
    if not re.fullmatch(r"[^{}:/]+", name := entry.name.strip()):
        raise WindrowError(tr("Give it a name without { } : or /.", "请填写名称，其中不能含有 { } : 或 /。"))
    return studio.workspace.write(store, name, _url(studio, entry) if store == "connections" else entry.value)


@router.post("/connections/test")
def test_connection(studio: Current, entry: Entry) -> str:
    """Of the URL as it would be saved under that name, or without one, of the stored connection."""
    db = entry.name if entry.value is None else expand_stored(_url(studio, entry), studio.workspace)
    return try_connection(db, studio.workspace)


@router.get("/dependents")
def list_dependents(
    studio: Current, kind: Literal["flow", "connections", "secrets"], name: str
) -> list[dependents.Dependent]:
    """What would stop working without it. A job counts as a flow."""
    if kind == "flow":
        return dependents.of_flow(studio.library.load(name).path, studio.workspace)
    return (dependents.of_secret if kind == "secrets" else dependents.of_connection)(name, studio.workspace)


@router.post("/tables")
def list_tables(studio: Current, database: Database) -> list[str]:
    return tables_of(database.db and expand_stored(database.db, studio.workspace), studio.workspace)


@router.post("/tables/rising-columns")
def list_rising_columns(studio: Current, database: Database, table: str) -> list[str]:
    """The columns by which only a table's new rows might be read."""
    return rising_columns(
        database.db and expand_stored(database.db, studio.workspace), table, studio.workspace
    )


@router.post("/uploads")
def upload_file(studio: Current, file: UploadFile) -> Upload:
    return _described(studio, studio.library.upload(file.filename or "", file.file))


@router.post("/uploads/folder")
def upload_folder(studio: Current, title: str, files: list[UploadFile]) -> Upload:
    """The files' names are their paths within the folder."""
    folder = studio.library.upload_folder(title)
    for file in files:
        studio.library.upload(file.filename or "", file.file, folder)
    return _described(studio, folder)


@router.get("/sheets")
def list_sheets(studio: Current, flow: str, path: str) -> list[str]:
    """Of the first workbook that a step's path stands for."""
    files = paths.find(studio.library.approved(flow).path.parent, path) if path.strip() else []
    return next(filter(None, map(sheet_names, files[:20])), [])


@router.post("/login/form")
def log_in_by_form(studio: Current, flow: str, account: Account) -> dict[str, Any]:
    return form_login(studio.library.approved(flow), account, studio.workspace)


@router.post("/login")
def log_in_by_hand(studio: Current, flow: str, url: str) -> str:
    """Shows a browser until the user closes it. The answer is the name of the secret with the cookies."""
    from windrow.api.discover import login

    proxy = proxy_of(studio.library.approved(flow), studio.workspace)
    return login(url, proxy=proxy, workspace=studio.workspace.folder)


@router.post("/practice")
def practice_address(studio: Current) -> str:
    return f"{studio.practice_site()}/list/1.html"


def _url(studio: Studio, entry: Entry) -> str:
    url = (entry.value or "").strip()
    require_url(url)
    return unmasked_url(url, studio.workspace.read("connections").get(entry.name.strip(), ""))


def _described(studio: Studio, path: Path) -> Upload:
    sizes = [file.stat().st_size for file in files_in(path)]
    return Upload(
        path=studio.library.name_of(path), size=sum(sizes), files=len(sizes) if path.is_dir() else None
    )
