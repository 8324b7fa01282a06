"""The folder whose `.windrow/` holds runs, secrets, connections and the default database."""

import json
import os
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from windrow.errors import WindrowError
from windrow.flow.held_files import delete, patiently
from windrow.language import tr

Store = Literal["secrets", "connections", "settings"]
# What a flow may need from the machine that it runs on.
Need = Literal["secret", "env", "connection", "param", "file"]
STORE_FORMAT = 1


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @property
    def state(self) -> Path:
        return self.folder / ".windrow"

    @property
    def database(self) -> Path:
        """Where `write_table` writes when it is given no `db`."""
        return self.state / "workspace.db"

    @property
    def preview_files(self) -> Path:
        """Where a preview puts the downloads that it must read."""
        return self.state / "preview-files"

    @property
    def stamp(self) -> str:
        """Differs in a copy, so that what was allowed or scheduled elsewhere does not run here unasked."""
        return f"{self.state.stat().st_ino if self.state.exists() else 0} {self.folder}"

    @property
    def environment(self) -> Mapping[str, str]:
        return os.environ

    def stand_in(self, need: Need, name: str) -> str | None:
        """A value in place of one that is not here. Only a check or a test can do with that."""
        return None

    def prepare(self) -> Path:
        """Create the state folder, private to this user and ignored by git."""
        self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        ignore = self.state / ".gitignore"
        if not ignore.exists():
            ignore.write_text("*\n", encoding="utf-8")
        return self.state

    def read(self, store: Store) -> dict[str, str]:
        path = self.state / f"{store}.json"
        if not path.exists():
            return {}
        try:
            stored = json.loads(patiently(path.read_bytes))
            version, values = stored["format"], dict(stored["values"])
        except (ValueError, KeyError, TypeError) as error:
            raise WindrowError(tr(f"{path} is damaged: {error}", f"{path} 已损坏：{error}")) from error
        require_format(path, version, STORE_FORMAT)
        return values

    def write(self, store: Store, name: str, value: str | None) -> None:
        """Set a value, or remove it with None."""
        from filelock import FileLock  # slow to import, and the command line needs a workspace at once

        path = self.prepare() / f"{store}.json"
        with FileLock(path.with_suffix(".lock")):
            values = {**self.read(store), name: value}
            kept = {key: item for key, item in values.items() if item is not None}
            write_atomically(path, json.dumps({"format": STORE_FORMAT, "values": kept}, indent=2), 0o600)


def open_workspace(folder: str | Path | None, default: Path = Path()) -> Workspace:
    return Workspace(Path(folder or os.environ.get("WINDROW_WORKSPACE") or default).resolve())


def require_format(path: Path, found: int, supported: int) -> None:
    if found > supported:
        raise WindrowError(
            tr(
                f"{path} has format {found}, from a newer Windrow. Upgrade Windrow to open it.",
                f"{path} 的格式版本是 {found}，来自更新的 Windrow。请升级后再打开。",
            )
        )


def write_atomically(path: Path, text: str, mode: int = 0o666) -> None:
    """A crash or a full disk leaves the old file whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_native_id()}.tmp")
    try:
        with open(
            draft, "w", encoding="utf-8", newline="", opener=lambda name, flags: os.open(name, flags, mode)
        ) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        put_in_place(draft, path)
    finally:
        delete(draft)


def put_in_place(draft: Path, path: Path) -> Path:
    """Rename, over what is there. Windows refuses while a reader or a virus scanner has either one open."""
    return patiently(lambda: draft.replace(path))
