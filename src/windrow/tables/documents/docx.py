"""Reads the tables and the text of a Word document, as Word shows them once changes are accepted."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from windrow.errors import WindrowError
from windrow.flow.grid import MOST_CELLS, MOST_COLUMNS, Merge
from windrow.language import tr
from windrow.tables.documents.content import Answer, Order, Page, Passage, Piece
from windrow.tables.documents.docx_markup import (
    Numbering,
    is_on,
    name_of,
    raised_styles,
    text_of,
    value_of,
    whole_number,
)
from windrow.tables.documents.slivers import tidy

MOST_UNPACKED_MB = 500
_LARGE_PICTURE = 0.05 * 7_560_000 * 10_692_000  # of an A4 page, in Word's units
_UNSEEN = ("Fallback", "del", "moveFrom")


def read(order: Order) -> Answer:
    try:
        with open(order.path, "rb") as file, zipfile.ZipFile(file) as archive:  # noqa: PTH123
            package = _Package(archive)
            body = _Body(package)
            page = body.read()
            if order.recognise:
                from windrow.tables.documents import ocr

                # The text is page 1, and its pictures count as the pages after it.
                pictures = [archive.read(name) for name in body.pictures[order.first - 2 :][: order.count]]
                return Answer(
                    [ocr.read_picture(each, number) for number, each in enumerate(pictures, order.first)]
                )
            return Answer([page], 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, etree.XMLSyntaxError):
        return Answer(
            fault=tr(
                "it is not a whole Word document: it is damaged, or has a password.",
                "它不是完整的 Word 文档：已损坏或设有密码。",
            )
        )


class _Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        # zipfile unpacks no more than a member is said to hold.
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_MB * 10**6:
            raise WindrowError(
                tr(f"it unpacks to over {MOST_UNPACKED_MB} MB.", f"它解压后超过 {MOST_UNPACKED_MB} MB。")
            )
        self.archive = archive
        self.main = dict(self._links("").values())["officeDocument"]
        self.links = self._links(self.main)

    def part(self, kind: str) -> Any:
        names = [name for its, name in self.links.values() if its == kind]
        return self._parse(names[0]) if names else None

    def _parse(self, name: str) -> Any:
        if name not in self.archive.NameToInfo:
            return None
        return etree.fromstring(self.archive.read(name), etree.XMLParser(resolve_entities=False))

    def _links(self, name: str) -> dict[str, tuple[str, str]]:
        """By its id, the kind and the name of each part that this one refers to."""
        folder, file = posixpath.split(name)
        links = self._parse(posixpath.join(folder, "_rels", f"{file}.rels"))
        return {
            link.get("Id"): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/"),
            )
            for link in (() if links is None else links.iterfind("{*}Relationship"))
        }


@dataclass
class _Cell:
    top: int
    left: int
    bottom: int
    right: int
    text: str


@dataclass
class _Table:
    place: int  # among the document's lines
    cells: list[_Cell] = field(default_factory=list)
    height: int = 0
    above: dict[int, _Cell] = field(default_factory=dict)  # the last row's cells, by their first columns
    row: list[tuple[Any, str]] = field(default_factory=list)  # each cell's properties and text
    paragraphs: list[str] = field(default_factory=list)  # of the cell that is being read
    holds_table: bool = False

    def add_row(self, skipped: int) -> None:
        left, row = skipped, {}
        cell = None
        for properties, text in self.row:
            right = left + max(1, whole_number(properties, "gridSpan")) - 1
            if right >= MOST_COLUMNS or right * self.height > MOST_CELLS:
                raise WindrowError(tr("a table in it is too large.", "其中有一张表格过大。"))
            if cell and value_of(properties, "hMerge") in ("", "continue"):
                cell.right = right
            elif left in self.above and value_of(properties, "vMerge") in ("", "continue"):
                cell = row[left] = self.above[left]
                cell.bottom = self.height
            else:
                cell = row[left] = _Cell(self.height, left, self.height, right, text)
                self.cells.append(cell)
            left = right + 1
        self.above, self.height = row, self.height + 1

    def piece(self) -> Piece:
        cells: dict[Merge, str | None] = {
            ((each.top, each.left), (each.bottom, each.right)): each.text or None for each in self.cells
        }
        piece, _ = tidy(cells)
        piece.top = piece.bottom = self.place
        # One that only frames another table, or a paragraph, is layout.
        piece.sure = sum(bool(each.text) for each in self.cells) > 1 and not (
            self.holds_table and len(piece.rows[0]) == 1
        )
        return piece


class _Body:
    def __init__(self, package: _Package) -> None:
        self.package = package
        styles = package.part("styles")
        self.numbering, self.raising = Numbering(package.part("numbering"), styles), raised_styles(styles)
        self.page = Page(1)
        self.lines: list[str] = []
        self.pictures: list[str] = []
        self.open: list[_Table] = []

    def read(self) -> Page:
        for event, element in self._elements():
            name = name_of(element)
            if event == "start":
                if name == "tbl":
                    self.open.append(_Table(len(self.lines)))
            elif name == "p":
                self._add_paragraph(element)
            elif self.open:
                self._add_to_table(name, element)
        self.page.pieces.sort(key=lambda piece: piece.top)
        self.page.text, self.page.pictures = "\n".join(self.lines), len(self.pictures)
        return self.page

    def _elements(self) -> Iterator[tuple[str, Any]]:
        """Each is emptied once it has been read, so a long table takes little memory."""
        tags = [f"{{*}}{name}" for name in ("p", "tc", "tr", "tbl", *_UNSEEN)]
        unseen = 0
        with self.package.archive.open(self.package.main) as stream:
            events = etree.iterparse(stream, ("start", "end"), tag=tags, resolve_entities=False)
            for event, element in events:
                if name_of(element) in _UNSEEN:
                    unseen += 1 if event == "start" else -1
                elif not unseen:
                    yield event, element
                if event == "end":
                    element.clear()
            if name_of(events.root) != "document":
                raise KeyError(self.package.main)

    def _add_paragraph(self, paragraph: Any) -> None:
        text = f"{self.numbering.label(paragraph)} {text_of(paragraph, self.raising).strip()}".strip()
        for drawing in paragraph.iter("{*}drawing"):
            size, picture = drawing.find("*/{*}extent"), drawing.find(".//{*}blip")
            if (
                size is not None
                and picture is not None
                and int(size.get("cx", 0)) * int(size.get("cy", 0)) > _LARGE_PICTURE
            ):
                links = self.package.links
                self.pictures += [links[id][1] for id in picture.values() if id in links]
        if text and self.open:
            self.open[-1].paragraphs.append(text)
        elif text:
            self.page.passages.append(Passage(text, len(self.lines), False))
            self.lines.append(text)

    def _add_to_table(self, name: str, element: Any) -> None:
        table = self.open[-1]
        if name == "tc":
            properties = element.find("{*}tcPr")
            if properties is not None:
                element.remove(properties)  # or it would be emptied with its cell
            table.row.append((properties, "\n".join(table.paragraphs)))
            table.paragraphs = []
        elif name == "tr":
            properties = element.find("{*}trPr")
            if not is_on(properties, "del"):
                table.add_row(whole_number(properties, "gridBefore"))
                self.lines.append("\t".join(text.replace("\n", " ") for _, text in table.row))
            table.row = []
        else:
            self.page.pieces.append(self.open.pop().piece())
            if self.open:
                self.open[-1].holds_table = True
