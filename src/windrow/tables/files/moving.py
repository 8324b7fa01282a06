"""Copying, moving and deleting single files."""

import shutil
import stat
import sys
from pathlib import Path
from typing import Literal

from windrow.errors import WindrowError
from windrow.flow.workspace import put_in_place
from windrow.language import tr

Existing = Literal["fail", "keep", "replace"]


def transfer(source: Path, target: Path, existing: Existing, *, move: bool) -> None:
    """The target appears whole or not at all. Raises OSError and WindrowError."""
    if not source.is_file():
        raise WindrowError(tr(f"There is no file {source}.", f"文件 {source} 不存在。"))
    if target.exists() and (existing != "replace" or target.samefile(source)):
        if existing == "fail":
            raise WindrowError(tr(f"{target} exists already.", f"{target} 已存在。"))
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.partial")
    shutil.copy2(source, draft)
    put_in_place(draft, target)
    if move:
        delete(source)


def delete(file: Path) -> None:
    if sys.platform == "win32" and not file.is_symlink():  # only there does a read-only mark forbid it
        file.chmod(stat.S_IWRITE)
    file.unlink()
