"""Writes a table as a small PDF, Word document or workbook, for the practice site's attachments."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import accumulate
from xml.sax.saxutils import escape

Rows = Sequence[Sequence[str]]

_ROWS_A_PAGE = 25
_SIZE, _PITCH, _LEFT, _TOP = 10, 26, 60, 760
# A Chinese font that every PDF reader knows, so none need be embedded.
_FONT = (
    "<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font"
    "/Subtype/CIDFontType0/BaseFont/STSong-Light/W[1 95 500]"
    "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>/FontDescriptor<</Type/FontDescriptor"
    "/FontName/STSong-Light/Flags 6/FontBBox[0 -200 1000 880]/Ascent 880/Descent -120/CapHeight 880"
    "/ItalicAngle 0/StemV 90>>>>]>>"
)
_OFFICE = "http://schemas.openxmlformats.org"


def pdf(title: str, rows: Rows, *, ruled: bool = True) -> bytes:
    """The header, which is the first row, is repeated on each page."""
    header, *body = rows
    widths = (
        max(len(cell.encode("gbk")) for cell in column) * _SIZE / 2 + 20 for column in zip(*rows, strict=True)
    )
    edges = list(accumulate(widths, initial=float(_LEFT)))
    pages = []
    for number, first in enumerate(range(0, len(body), _ROWS_A_PAGE), 1):
        shown = [header, *body[first : first + _ROWS_A_PAGE]]
        marks = [pdf_text(title, _LEFT, _TOP + 20, 15)] if number == 1 else []
        for index, row in enumerate(shown, 1):
            y = _TOP - index * _PITCH
            for cell, left, right in zip(row, edges, edges[1:], strict=False):
                marks.append(pdf_text(cell, left + 6, y + 9))
                marks += [f"{left} {y} {right - left} {_PITCH} re S"] if ruled else []
        pages.append("\n".join([*marks, pdf_text(f"第 {number} 页", 280, 40)]))
    return pdf_of(pages)


def pdf_text(text: str, x: float, y: float, size: float = _SIZE) -> str:
    return f"BT /F {size} Tf {x} {y} Td <{text.encode('utf-16-be').hex()}> Tj ET"


def pdf_of(pages: Sequence[str]) -> bytes:
    """A4 pages, each given as its drawing commands."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>", _FONT]
    for marks in pages:
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(marks)}>>\nstream\n{marks}\nendstream",
        ]
    parts = ["%PDF-1.4\n", *(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))]
    *offsets, end = accumulate(map(len, parts))
    index = "".join(f"{offset:010} 00000 n \n" for offset in offsets)
    trailer = f"trailer\n<</Size {len(parts)}/Root 1 0 R>>\nstartxref\n{end}\n%%EOF\n"
    return f"{''.join(parts)}xref\n0 {len(parts)}\n0000000000 65535 f \n{index}{trailer}".encode()


def docx(title: str, rows: Rows) -> bytes:
    sides = ("top", "left", "bottom", "right", "insideH", "insideV")
    borders = "".join(f'<w:{side} w:val="single" w:sz="4"/>' for side in sides)
    cells = ("".join(f"<w:tc>{docx_paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return docx_of(
        f"{docx_paragraph(title)}<w:tbl><w:tblPr><w:tblBorders>{borders}</w:tblBorders></w:tblPr>"
        f"<w:tblGrid>{'<w:gridCol/>' * len(rows[0])}</w:tblGrid>"
        f"{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl><w:p/>"
    )


def docx_paragraph(text: str) -> str:
    return f"<w:p><w:r><w:t>{escape(text)}</w:t></w:r></w:p>"


def docx_of(body: str) -> bytes:
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    return archive(
        {
            "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
            '<Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/word/document.xml" ContentType="{main}"/></Types>',
            "_rels/.rels": f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">'
            '<Relationship Id="r1" '
            f'Type="{_OFFICE}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/>'
            "</Relationships>",
            "word/document.xml": f'<w:document xmlns:w="{_OFFICE}/wordprocessingml/2006/main">'
            f"<w:body>{body}</w:body></w:document>",
        }
    )


def xlsx(rows: Sequence[Sequence[object]]) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2024, 12, 31)})
        sheet = book.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    return file.getvalue()


def archive(files: Mapping[str, bytes | str]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name, content in files.items():
            packed.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()
