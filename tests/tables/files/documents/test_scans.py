import io
from importlib import util

import pypdfium2
import pytest
from support.documents import firms, records, table

from windrow.practice.documents import archive, docx_of, pdf, pdf_of, pdf_text

ROWS = [row[:2] + row[3:] for row in firms(4)]
PICTURE = "q {} 0 0 {} 0 0 cm BI /W 2 /H 1 /BPC 8 /CS /G /F /AHx ID 00ff> EI Q\n"


@pytest.fixture
def without_ocr(monkeypatch):
    find = util.find_spec
    monkeypatch.setattr(
        util, "find_spec", lambda name, *more: None if name == "rapidocr" else find(name, *more)
    )


@pytest.fixture
def scan(printed):
    pytest.importorskip("PIL")

    def scan(style, format, degrees):
        content = printed(
            f"<h3>补助名单</h3>{table(ROWS, style)}", format=None, width="170mm", height="100mm"
        )
        picture = pypdfium2.PdfDocument(content)[0].render(scale=2).to_pil()
        file = io.BytesIO()
        picture.rotate(degrees, 3, expand=True, fillcolor="white").save(file, format, resolution=144)
        return file.getvalue()

    return scan


def with_picture(picture):
    import zipfile

    drawing = '<w:p><w:r><w:drawing><inline><extent cx="5000000" cy="3000000"/><blip embed="p"/></inline></w:drawing></w:r></w:p>'
    with zipfile.ZipFile(io.BytesIO(docx_of(drawing))) as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    links = '<Relationships><Relationship Id="p" Type="x/image" Target="media/1.png"/></Relationships>'
    return archive(files | {"word/_rels/document.xml.rels": links, "word/media/1.png": picture})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "style", "format", "degrees"),
    [("a.pdf", "ruled", "pdf", 1.2), ("a.jpg", "three", "jpeg", -90), ("a.docx", "ruled", "png", 0)],
)
def test_scans_are_read(desk, scan, name, style, format, degrees):
    content = scan(style, format, degrees)
    assert desk.read(name, with_picture(content) if name == "a.docx" else content) == records(ROWS)
    assert (desk.failed, desk.counts["pages read by OCR"]) == ([], 1)


@pytest.mark.parametrize("options", [{}, {"sheet": "*"}, {"format": "text"}])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pdf", pdf_of([PICTURE.format(595, 842)])),
        ("a.png", b"\x89PNG\r\n\x1a\n"),
        ("a.docx", with_picture(b"")),
    ],
    ids=["pdf", "png", "docx"],
)
def test_without_the_extra_they_fail_saying_so(desk, without_ocr, name, content, options):
    assert desk.read(name, content, **options) == []
    ((*_, cause),) = desk.failed
    assert 'needs the extra "ocr"' in cause and "rapidocr" in cause


def joined(*contents):
    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    for content in contents:
        document.import_pages(pypdfium2.PdfDocument(content))
    document.save(file)
    return file.getvalue()


def test_a_scanned_page_among_others_is_not_passed_over(desk, without_ocr):
    scanned = pdf_of([PICTURE.format(595, 842) + pdf_text("扫描全能王 创建", 400, 20)])
    assert desk.read("a.pdf", joined(pdf("名单", ROWS), scanned)) == records(ROWS)
    assert "page 2 is scanned" in desk.failed[0][-1]


def test_a_figure_a_logo_and_a_blank_page_are_no_scans(desk, without_ocr):
    pages = [PICTURE.format(595, 600) + pdf_text("图1 厂区全景", 200, 700), PICTURE.format(60, 60), ""]
    assert desk.read("a.pdf", joined(pdf("名单", ROWS), pdf_of(pages))) == records(ROWS)
    assert (desk.failed, desk.warnings) == ([], [])
