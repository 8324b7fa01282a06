"""Finds file formats, built in or from plugins, and decides which one a file has."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from windrow.errors import FlowError, WindrowError
from windrow.flow import plugins
from windrow.language import tr
from windrow.tables.files import content, messages, paths
from windrow.tables.files.built_in_formats import BUILT_IN, TEXT
from windrow.tables.files.csv_start import holds_table
from windrow.tables.files.formats import Format
from windrow.tables.files.table import Reading


class Formats:
    """The formats as they are now. Plugins are loaded only once a name or a file fits no built-in one."""

    def __init__(self) -> None:
        self._unusable: dict[str, FlowError] = {}  # by the plugin's name

    def __iter__(self) -> Iterator[Format]:
        yield from BUILT_IN
        yield from self._from_plugins

    def named(self, name: str) -> Format | None:
        """Raises FlowError if it seems to be in a plugin that cannot be used."""
        return self._first(lambda format: format.name == name, name)

    def of(self, path: Path, chosen: str | None = None) -> Format | None:
        """A file's format: the one that the user has `chosen`, or else the one that claims it, if any.

        Raises FlowError if that seems to be in a plugin that cannot be used: the file is no plain text.
        """
        if chosen:
            return self.named(chosen)
        return self._first(lambda format: format.claims(path), path.suffix.lower())

    def to_read(self, path: Path, chosen: str | None = None, encoding: str | None = None) -> Format | None:
        """Like `of`, but a file is what its content says. Raises WindrowError if no format reads that."""
        claiming = self.of(path, chosen)
        # A damaged document is known by its name alone.
        if chosen == "text" and (kind := content.of_binary(path) or content.by_extension(path)):
            own = self.named(kind.format)
            return replace(own, tables=own.text) if own and own.text else claiming
        if chosen or (claiming and claiming not in BUILT_IN):
            return claiming
        kind = content.of(path, encoding)
        if claiming.name in ("csv", "tsv", "excel") if claiming else content.by_extension(path):
            is_text = claiming.name != "excel" if claiming else path.suffix.lower() in (".gz", ".db")
            messages.refuse(path, kind, encoding, is_text)
        if kind is None or (kind.is_text and not _is_mistaken(path, claiming, kind)):
            return claiming
        if format := self.named(kind.format):
            return format
        cause = tr(
            f"it is {kind.label}, which is not read here. Unpack it, or save it as xlsx, CSV, docx or PDF.",
            f"它是{kind.label}，无法直接读取。请先解压，或另存为 xlsx、CSV、docx 或 PDF。",
        )
        raise paths.unreadable(path, cause)

    def to_write(self, path: Path, chosen: str | None = None) -> Format:
        """Plain text, unless the name promises something else. That may not be writable."""
        format = self.of(path, chosen)
        if not format and (kind := content.by_extension(path)):
            return Format(path.suffix.lower()[1:], kind.extensions)
        return format if format and format.name != "html" else TEXT

    def unpacks(self, path: Path, chosen: str | None = None) -> bool:
        """Whether a file is to be read as a folder. A plugin's format may itself be a zip."""
        format = self.of(path, None if content.by_extension(path) or chosen == "text" else chosen)
        if format and format not in BUILT_IN:
            return False
        if not (kind := content.of_binary(path)) and path.suffix.lower() == ".zip":  # a damaged one
            with path.open("rb") as file:
                return file.read(2) == b"PK"
        return kind in content.ARCHIVES

    def readable_among(
        self, files: list[Path], reading: Reading | None = None, archived: bool = False
    ) -> list[Path]:
        """The files of a folder that hold tables, and not its read-me; all of them if none is known to."""
        known = {file: format for file in files if (format := self.of(file)) and format.readable}
        # Beside other tables, pages are their guide, and pictures their logos.
        data = {file for file, format in known.items() if format.name not in ("html", "picture")}
        if known or archived:
            data |= {file for file in files if not self.of(file) and holds_table(file, reading or Reading())}
        wanted = data or known
        return [
            file for file in files if file in wanted or content.by_extension(file) in content.ARCHIVES
        ] or files

    def _first(self, fits: Callable[[Format], bool], wanted: str) -> Format | None:
        """`wanted` is the name or the extension that is looked for."""
        found = next(filter(fits, self), None)
        for name, error in self._unusable.items() if found is None and wanted else ():
            if name == wanted.removeprefix(".") or _declares(plugins.source_of(name), wanted):
                raise error
        return found

    @cached_property
    def _from_plugins(self) -> list[Format]:
        found = []
        for name in plugins.names():
            try:
                found += plugin_formats(name)
            except FlowError as error:
                self._unusable[name] = error
        return found


def _is_mistaken(path: Path, claiming: Format | None, kind: content.Kind) -> bool:
    """Whether a text file is not what its name says. A .txt or .log may hold anything."""
    if claiming is None:
        return kind.format in ("html", "excel") and path.suffix.lower() not in (".txt", ".log", ".md")
    if claiming.name in ("xml", "html"):
        return kind in content.XML_WORKBOOKS
    return claiming.name in ("csv", "tsv", "excel") and kind.format != claiming.name


def plugin_formats(name: str) -> list[Format]:
    """The formats among a plugin's global names. Raises FlowError if the plugin is faulty."""
    plugin = plugins.find(name)
    values = vars(plugin.load()).values()
    found = [each for each in values if isinstance(each, Format) and each not in BUILT_IN]
    if any(each.name == other.name for each in found for other in BUILT_IN):
        raise plugin.fault(ValueError(tr("a built-in format has this name", "已有同名的内置格式")))
    return [_blaming(plugin, each) for each in found]


def _declares(source: bytes, wanted: str) -> bool:
    """Whether code that cannot be run looks as if it declared a format with this name or extension."""
    return b"Format(" in source and any(f"{quote}{wanted}{quote}".encode() in source for quote in "'\"")


def _blaming(plugin: plugins.Plugin, format: Format) -> Format:
    """The format, with the exceptions of its functions told as the plugin's, with their line."""

    @contextmanager
    def blamed() -> Iterator[None]:
        try:
            yield
        except (WindrowError, OSError):
            raise
        except Exception as error:
            raise WindrowError(str(plugin.fault(error))) from error

    def read(path: Path, reading: Reading) -> Iterator[pl.DataFrame]:
        with blamed():
            yield from format.read(path, reading) if format.read else ()

    return replace(
        format,
        read=format.read and read,
        tables=format.tables and blamed()(format.tables),
        write=format.write and blamed()(format.write),
    )
