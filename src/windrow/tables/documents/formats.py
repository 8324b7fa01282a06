"""The formats of documents. What reads them is imported only on use."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from windrow.tables.files.formats import Format
from windrow.tables.files.table import Reading, Table

_Kind = Literal["pdf", "docx", "picture"]


def _tables(kind: _Kind, path: Path, reading: Reading) -> Sequence[Table]:
    from windrow.tables.documents import sheets

    return sheets.tables(path, kind, reading)


def _text(kind: _Kind, path: Path, reading: Reading) -> Sequence[Table]:
    from windrow.tables.documents import sheets

    return sheets.text(path, kind, reading)


def _begin(kind: _Kind, path: Path) -> None:
    from windrow.tables.documents import document

    document.begin(path, kind)


def _format(kind: _Kind, *extensions: str) -> Format:
    return Format(
        kind,
        extensions,
        tables=partial(_tables, kind),
        text=partial(_text, kind),
        begin=partial(_begin, kind),
    )


PDF = _format("pdf", ".pdf")
DOCX = _format("docx", ".docx", ".docm")
PICTURE = _format("picture", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp")
