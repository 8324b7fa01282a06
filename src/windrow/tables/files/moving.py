"""Copying, moving and deleting single files."""

import shutil
from pathlib import Path
from typing import Literal

from windrow.errors import WindrowError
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
    draft.replace(target)
    if move:
        source.unlink()
