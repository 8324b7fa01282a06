"""What all workspaces of one user share on a machine: a lock for each target, and who knows its keys."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from windrow.flow.workspace import Workspace


def shared_file(workspace: Workspace, address: str, suffix: str) -> Path:
    """A target's file in the user's state folder; for an account that cannot have one, in the workspace's."""
    name = short_digest(address) + suffix
    with suppress(OSError):
        folder = platformdirs.user_state_path("windrow", appauthor=False) / "targets-1"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder / name
    folder = workspace.prepare() / "targets-1"
    folder.mkdir(exist_ok=True)
    return folder / name


def short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:20]
