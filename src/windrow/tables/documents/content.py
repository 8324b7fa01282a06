"""What a worker is asked for, and what it finds in a document."""

from typing import Literal

from msgspec import Struct

from windrow.flow.grid import Merge
from windrow.language import Language

Extent = tuple[float, float]  # left and right
Kind = Literal["pdf", "docx", "picture"]


class Piece(Struct, array_like=True):
    """A table, or as much of it as is on one page. A merged cell's text is in its first cell."""

    rows: list[list[str | None]]
    merges: list[Merge] = []
    columns: list[Extent] = []
    top: float = 0
    bottom: float = 0
    ruled: bool = True
    sure: bool = True  # if not, it is too small to be a table unless it goes on from one, or into one
    places: list[list[Extent]] = []  # if it is not ruled, where the texts of each row stand


class Passage(Struct, array_like=True):
    """A line of text outside the tables."""

    text: str
    y: float  # in points, down the page
    in_margin: bool


class Page(Struct, array_like=True):
    """A page of a PDF, a picture, or a whole Word document."""

    number: int
    text: str = ""
    pieces: list[Piece] = []
    passages: list[Passage] = []
    pictures: int = 0  # those that are large enough to hold a table, and were not read
    scanned: bool = False  # what it says is only in a picture
    fault: str | None = None  # why it could not be read


class Order(Struct, frozen=True):
    """Some pages of a document, for a worker to read."""

    path: bytes
    version: tuple[int, int]  # size and time, so that a changed file is read anew
    kind: Kind
    language: Language
    first: int
    count: int
    seconds: float  # of processor time
    most_bytes: int  # of memory
    recognise: bool = False  # read them from their pictures, by OCR


class Answer(Struct):
    pages: list[Page] = []
    total: int = 0  # the pages in the document
    fault: str | None = None  # why none can be read
    last: bool = False  # the worker ends after this
