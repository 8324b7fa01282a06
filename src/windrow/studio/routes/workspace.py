"""Connections, secrets and uploads. A secret goes in, and never comes out."""

from typing import Annotated

from fastapi import APIRouter, UploadFile
from pydantic import Field

from windrow.flow.params import Variables, expand_stored
from windrow.flow.workspace import Store
from windrow.studio.databases import tables_of
from windrow.studio.library import UPLOADS
from windrow.studio.models import Model
from windrow.studio.state import Current

router = APIRouter()


class Upload(Model):
    path: str
    size: int


class Overview(Model):
    folder: str
    connections: dict[str, str]  # without their passwords
    secrets: list[str]
    uploads: list[Upload]


class Entry(Model):
    name: Annotated[str, Field(pattern=r"^[^\s{}:/][^{}:/]*$")]
    value: str | None  # null removes it


class Database(Model):
    db: str | None = None  # a connection's name or a URL; null is the workspace's own


@router.get("/workspace")
def read_workspace(studio: Current) -> Overview:
    workspace = studio.workspace
    redact = Variables({}, workspace).redact
    uploads = sorted(path for path in (workspace.folder / UPLOADS).glob("*") if path.is_file())
    return Overview(
        folder=str(workspace.folder),
        connections={
            name: redact(url).partition("?")[0] for name, url in workspace.read("connections").items()
        },
        secrets=list(workspace.read("secrets")),
        uploads=[Upload(path=studio.library.name_of(path), size=path.stat().st_size) for path in uploads],
    )


@router.put("/workspace/{store}")
def write_entry(studio: Current, store: Store, entry: Entry) -> None:
    studio.workspace.write(store, entry.name.strip(), entry.value)


@router.post("/tables")
def list_tables(studio: Current, database: Database) -> list[str]:
    """Also the test of a connection."""
    return tables_of(database.db and expand_stored(database.db, studio.workspace), studio.workspace)


@router.post("/uploads")
def upload_file(studio: Current, file: UploadFile) -> Upload:
    path = studio.library.upload(file.filename or "", file.file)
    return Upload(path=studio.library.name_of(path), size=path.stat().st_size)


@router.post("/login")
def log_in_by_hand(studio: Current, url: str) -> str:
    """Shows a browser until the user closes it. The answer is the name of the secret with the cookies."""
    from windrow.api.discover import login

    return login(url, workspace=studio.workspace.folder)


@router.post("/practice")
def practice_address(studio: Current) -> str:
    return f"{studio.practice_site()}/list/1.html"
