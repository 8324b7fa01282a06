"""File names: globs, and names made from data."""

import glob
import re
import sys
from pathlib import Path

from windrow.errors import Refusal, WindrowError, did_you_mean_file
from windrow.language import tr
from windrow.tables.values.local_time import from_timestamp

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[.~ ]|[. ]$|%(?=[0-9A-F]{2})')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def partial(target: Path) -> Path:
    """Where rows stand until they replace `target`."""
    return target.with_name(f"{target.stem}.partial{target.suffix}")


def safe_name(value: str | None) -> str:
    """A value as part of one file name, on any system."""
    name = _FORBIDDEN.sub(lambda found: f"%{ord(found[0]):02X}", value or "_")
    return f"_{name}" if _DEVICE.match(name) else name


def spelled_like(target: str) -> re.Pattern[str]:
    """Matches the names that a sink's target stands for, in which `{column}` is any value."""
    return re.compile(r"[^/\\]*".join(map(re.escape, re.split(r"\{.*?\}", target))))


def made_from(target: Path) -> list[Path]:
    """The files that are there of those that a target with `{column}` in it stands for."""
    pattern = re.sub(r"(?:\{.*?\})+", "*", glob.escape(str(target)))
    found = map(Path, glob.iglob(pattern))  # noqa: PTH207
    return sorted((file for file in found if file.is_file() and not _is_temporary(file)), key=_natural)


def is_pattern(path: str) -> bool:
    return "*" in path or "?" in path


def find(folder: Path, path: str, kind: str = "files") -> list[Path]:
    """The files that a name, a folder or a glob stands for, with 2.csv before 10.csv."""
    root, pattern = folder, str(Path(path).expanduser())
    if (folder / pattern).is_dir():
        root, pattern = folder / pattern, "*"
    elif not is_pattern(path):
        return [folder / pattern] if (folder / pattern).is_file() else []
    # Brackets are common in file names, so they stand for themselves; .CSV is .csv, as on Windows.
    stem, extension = re.split(r"((?<=\.)[A-Za-z]+$|$)", pattern.replace("[", "[[]"), maxsplit=1)[:2]
    pattern = stem + "".join(f"[{letter.lower()}{letter.upper()}]" for letter in extension)
    found = (root / name for name in glob.iglob(pattern, root_dir=root, recursive=True))  # noqa: PTH207
    is_wanted = {"files": Path.is_file, "folders": Path.is_dir, "both": Path.exists}[kind]
    return sorted((file for file in found if is_wanted(file) and not _is_temporary(file)), key=_natural)


def fixed_folder(folder: Path, path: str) -> Path:
    """The folder in which `find` begins to look. A name without an extension is taken for a folder's."""
    full = folder / Path(path).expanduser()
    if not (full.suffix or is_pattern(path)):
        return full
    return next(each for each in full.parents if not is_pattern(str(each)))


def missing(folder: Path, path: str) -> str:
    """Why `find` found nothing."""
    full = folder / Path(path).expanduser()
    if is_pattern(path) or full.is_dir():
        return tr(f"No file matches {full}.", f"没有与 {full} 匹配的文件。")
    beside = [file.name for file in find(full.parent, "*")]
    return tr(f"There is no file {full}.", f"文件 {full} 不存在。") + did_you_mean_file(full.name, beside)


def shown(folder: Path, file: Path) -> str:
    return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()


def version(file: Path) -> str:
    status = file.stat()
    return f"{status.st_size} B, {from_timestamp(status.st_mtime).isoformat()}"


def unreadable(file: object, cause: object) -> WindrowError:
    # A file that is locked or away may be back. One whose contents are mended is another input.
    kind = WindrowError if isinstance(sys.exception(), OSError) else Refusal
    return kind(tr(f"Cannot read {file}: {cause}", f"无法读取 {file}：{cause}"))


def _is_temporary(file: Path) -> bool:
    """Excel's lock files, and our own unfinished output."""
    return file.name.startswith("~$") or ".partial" in file.suffixes[-2:] or file.name == "Thumbs.db"


def _natural(file: Path) -> tuple[list[str | int], Path]:
    pieces = re.split(r"([0-9]+)", file.as_posix().casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], file
