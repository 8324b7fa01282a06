"""An archive is a folder: its files are unpacked for as long as they are read."""

import bz2
import filecmp
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from windrow.errors import WindrowError
from windrow.flow import encodings
from windrow.language import Text, tr
from windrow.tables.files import content, paths
from windrow.tables.files.table import Reading

COPIES = Text("copies in archives left out", "略去的压缩包内重复文件")
OTHER_FILES = Text("other files in archives left out", "略去的压缩包内其他文件")
ANY_RATIO_BYTES = 512 << 20
MOST_RATIO = 100
MOST_FILES = 20_000
MOST_DEPTH = 4
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, EOFError)

_STREAMS: dict[content.Kind, Callable[[Path], Any]] = {
    content.GZIP: gzip.open,
    content.BZIP2: bz2.open,
    content.XZ: lzma.open,
}
_UTF8_NAME, _ENCRYPTED = 0x800, 0x1


def is_archive(path: Path) -> bool:
    return content.of_binary(path) in content.ARCHIVES


def split_path(path: str) -> tuple[str, str | None]:
    """A path such as bills.zip/2024/*.csv, as the archive and what is wanted in it."""
    found = re.fullmatch(r"(.*?\.(?:zip|tar|tgz|tar\.\w+))[/\\](.+)", path, re.IGNORECASE)
    return (found[1], found[2]) if found else (path, None)


def check_size(path: Path, unpacked: int) -> None:
    """Raises WindrowError if a small file would fill the disk or the memory."""
    if unpacked > ANY_RATIO_BYTES and unpacked > MOST_RATIO * path.stat().st_size:
        cause = tr(
            "it unpacks to over 512 MB, and over 100 times its size. If you trust it, unpack it yourself.",
            "解压后超过 512 MB，且超过原大小的 100 倍。如果确认可信，请自行解压。",
        )
        raise paths.unreadable(path, cause)


def without_copies(members: list[Path], beside: list[Path], reading: Reading) -> list[Path]:
    """A folder often holds both an archive and what was unpacked from it."""
    by_name = {file.name: file for file in beside}
    kept = [
        each
        for each in members
        if each.name not in by_name or not filecmp.cmp(each, by_name[each.name], shallow=False)
    ]
    reading.tally(COPIES, len(members) - len(kept))
    return kept


@contextmanager
def unpacked(archive: Path, scratch: Path | None = None) -> Iterator[Path]:
    """A folder with the archive's name and files. Errors name the archive, not that folder."""
    if scratch:
        scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="unpacked-", dir=scratch, ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary) / archive.name
        try:
            _Unpacking(archive).unpack(archive, folder, 1)
            yield folder
        except WindrowError as error:
            error.args = tuple(
                each.replace(str(folder), str(archive)) if isinstance(each, str) else each
                for each in error.args
            )
            raise


class _Unpacking:
    """The limits hold for an archive together with those in it."""

    def __init__(self, outermost: Path) -> None:
        self.outermost, self.size, self.count = outermost, 0, 0

    def unpack(self, archive: Path, folder: Path, depth: int) -> None:
        if depth > MOST_DEPTH:
            raise self._refusal(tr("archives nest over 4 deep in it.", "其中的压缩包嵌套超过 4 层。"))
        folder.mkdir(parents=True, exist_ok=True)
        try:
            files = [self._save(stream, folder, name) for name, stream in self._members(archive)]
        except (*DAMAGE, NotImplementedError, UnicodeDecodeError) as error:
            cause = tr(f"it cannot be unpacked ({error}).", f"无法解压（{error}）。")
            raise self._refusal(cause) from error
        for file in filter(is_archive, files):
            moved = file.rename(self._free(file.with_name(f".{file.name}")))
            # The files of a.tar.gz are its own; an archive in a zip is a subfolder.
            self.unpack(moved, folder if content.of_binary(archive) in _STREAMS else file, depth + 1)
            moved.unlink()

    def _members(self, archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
        kind = content.of_binary(archive)
        if kind in _STREAMS:
            name = archive.name.lstrip(".")
            yield Path(name).stem if content.by_extension(archive) else name, _STREAMS[kind](archive)
        elif kind == content.TAR:
            with tarfile.open(archive, "r:") as tar:
                for member in tar:
                    if member.isfile() and (stream := tar.extractfile(member)):
                        yield member.name, stream
        else:
            yield from self._zip_members(archive)

    def _zip_members(self, archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
        with zipfile.ZipFile(archive) as package:
            members = [each for each in package.infolist() if not each.orig_filename.endswith("/")]
            check_size(self.outermost, self.size + sum(each.file_size for each in members))
            self._check_count(self.count + len(members))
            if any(each.flag_bits & _ENCRYPTED for each in members):
                cause = tr("it has a password. Unpack it yourself first.", "它设有密码，请先自行解压。")
                raise self._refusal(cause)
            # Windows writes names in its own code page, and does not say which.
            raw = {
                each: each.orig_filename.encode("cp437")
                for each in members
                if not each.flag_bits & _UTF8_NAME
            }
            encoding = encodings.detect(b"\n".join(raw.values()))
            for each in members:
                yield (
                    raw[each].decode(encoding, "replace") if each in raw else each.filename,
                    package.open(each),
                )

    def _save(self, stream: IO[bytes], folder: Path, name: str) -> Path:
        """No name leads out of the folder, and no file takes another's place."""
        self.count += 1
        self._check_count(self.count)
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".", "..")] or ["_"]
        target = folder.joinpath(*map(paths.safe_name, parts))
        if "__MACOSX" in parts or parts[-1].startswith((".", "~$")):
            target = folder / ".hidden"
        target = self._free(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        with stream, target.open("wb") as file:
            while block := stream.read(1 << 20):
                self.size += len(block)
                check_size(self.outermost, self.size)
                file.write(block)
        return target

    def _free(self, path: Path) -> Path:
        while path.exists():
            path = path.with_stem(f"{path.stem} ({self.count})")
        return path

    def _check_count(self, count: int) -> None:
        if count > MOST_FILES:
            raise self._refusal(tr("it holds over 20,000 files.", "其中的文件超过 20,000 个。"))

    def _refusal(self, cause: str) -> WindrowError:
        return paths.unreadable(self.outermost, cause)
