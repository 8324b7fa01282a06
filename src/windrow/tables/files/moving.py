"""Copying and moving single files."""

import shutil
from pathlib import Path
from typing import Literal

from windrow.errors import WindrowError
from windrow.flow.held_files import delete, unmark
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
    delete(draft)
    shutil.copy2(source, draft)
    if target.exists():
        unmark(target)
    put_in_place(draft, target)
    if move:
        delete(source)
