"""Reads pages of a PDF, with PDFium."""

import re
from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from windrow.language import tr
from windrow.tables.documents.content import Answer, Order, Page
from windrow.tables.documents.finding import find_tables
from windrow.tables.documents.ink import Ink, running_text
from windrow.tables.documents.pdf_shapes import Shapes
from windrow.tables.documents.pdf_words import PageText

_DOTS_PER_POINT = 200 / 72
_LONGEST_SIDE = 4000  # dots
_FIGURE = re.compile(
    r"(?im)^\s*(fig(ure|\.)?|chart|map|photo|附?图)\s*[\d一二三四五六七八九十]"
)  # its caption
_STAMP = 120  # characters that a scanner, or a page's number and heading, may add to a scan


def read(order: Order) -> Answer:
    with open(order.path, "rb") as file:  # noqa: PTH123
        try:
            document = pdfium.PdfDocument(file)
        except pdfium.PdfiumError as error:
            return Answer(fault=_cause(error))
        with closing(document):
            numbers = range(order.first, min(order.first + order.count, len(document) + 1))
            return Answer([_page(document, number, order) for number in numbers], len(document))


def _cause(error: pdfium.PdfiumError) -> str:
    if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
        return tr("it has a password. Save a copy without one.", "它设有密码。请另存一份没有密码的副本。")
    return tr("it is not a whole PDF: it is damaged or cut short.", "它不是完整的 PDF：已损坏或不完整。")


def _page(document: pdfium.PdfDocument, number: int, order: Order) -> Page:
    try:
        with closing(document[number - 1]) as page:
            return _recognised(page, number) if order.recognise else _printed(page, number)
    except pdfium.PdfiumError:
        return Page(number, fault=tr("the page is damaged.", "该页已损坏。"))


def _printed(page: pdfium.PdfPage, number: int) -> Page:
    text = PageText(page)
    shapes = Shapes(page, text.upright, text.box)
    covered = sum(picture.area for picture in shapes.pictures) / (text.box.area or 1)
    words = text.words()
    written = running_text(words)
    is_scan = covered > (0.4 if text.length else 0.1) and not _FIGURE.search(written)
    is_outlined = len(shapes.drawings) > 100 and not text.length  # its letters were turned into shapes
    ink = Ink(text.box, words, shapes.across, shapes.down, shapes.drawings)
    pieces, passages = find_tables(ink)
    has_table = any(piece.sure for piece in pieces)
    if (
        text.is_garbled
        or is_outlined
        or (is_scan and not has_table and sum(len(w.text) for w in ink.words) < _STAMP)
    ):
        return Page(number, scanned=True)
    # A picture with text on it is a background, or a scan that has been read already.
    pictures = sum(
        picture.area > 0.1 * text.box.area and sum(picture.holds(word.x, word.y) for word in ink.words) < 5
        for picture in shapes.pictures
    )
    return Page(number, written, pieces, passages, pictures)


def _recognised(page: pdfium.PdfPage, number: int) -> Page:
    from windrow.tables.documents import ocr

    scale = min(_DOTS_PER_POINT, _LONGEST_SIDE / max(page.get_size()))
    return ocr.read_page(page.render(scale=scale).to_pil(), number)
