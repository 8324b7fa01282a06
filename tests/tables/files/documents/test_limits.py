import io
import zipfile

import pytest
from support.documents import firms, records

from windrow.errors import WindrowError
from windrow.practice.documents import archive, docx, docx_of, docx_paragraph, pdf, pdf_of, pdf_text
from windrow.tables.documents import document, pool

GOOD = pdf("名单", firms(3))
# Its rules take seconds to sort out.
TANGLE = pdf_of(["\n".join(f"{n % 590} {n % 830} m {n * 7 % 590} {n * 3 % 830} l S" for n in range(400_000))])


def bomb():
    file = io.BytesIO(docx("x", firms(1)))
    with zipfile.ZipFile(file, "a") as packed:
        packed.writestr("word/media/large.bin", b"")
        packed.getinfo("word/media/large.bin").file_size = 600 * 10**6
    return file.getvalue()


def locked():
    guard = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'11' * 32}>/U<{'22' * 32}>>>"
    return GOOD.replace(b"/Root", guard.encode() + b"/Root")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("2.pdf", GOOD[:60], "damaged or cut short"),
        ("2.pdf", locked(), "has a password"),
        ("2.pdf", pdf_of([pdf_text("只有文字", 60, 700)]), 'no table. "format: text"'),
        ("2.docx", docx("x", firms(9))[:-40], "damaged"),
        ("2.docx", docx_of("<w:p>"), "damaged"),
        ("2.docx", bomb(), "unpacks to over 500 MB"),
        ("2.docx", docx_of('<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="99999999"/></w:tcPr></w:tc></w:tr></w:tbl>'), "too large"),
    ],
    ids=range(7),
)  # fmt: skip
@pytest.mark.parametrize(
    "steps", ["- read_file: in/*", "- list_files: in\n- read_file: '{path}'"], ids=["pattern", "rows"]
)
def test_a_bad_document_fails_alone(flows, desk, steps, name, content, cause):
    for file, data in (("1.pdf", GOOD), (name, content), ("3.docx", docx("名单", firms(2)))):
        desk.put(f"in/{file}", data)
    result = flows.run(steps, keep_rows=True)
    assert [row["序号"] for row in result.dicts()] == list("12312")
    (failure,) = result.failures()
    assert name in failure.cause and cause in failure.cause
    assert result.status != "complete"


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("SECONDS", 0.1, "over 0.1 seconds"),
        ("MOST_MEMORY_MB", 40, "over 40 MB of memory"),
        ("MOST_MB", 1, "larger than 1 MB"),
    ],
)
def test_a_document_past_a_limit_fails_and_the_next_is_read(desk, monkeypatch, limit, value, cause):
    with monkeypatch.context() as patch:
        patch.setattr(document, limit, value)
        patch.setattr(pool, "_PATIENCE", 1000)
        assert desk.read("slow.pdf", TANGLE) == []
    assert cause in desk.failed[0][-1]
    assert desk.read("good.pdf", GOOD) == records(firms(3))


def test_a_reader_that_dies_fails_only_its_document(desk, monkeypatch):
    monkeypatch.setattr(pool, "_PATIENCE", 0.002)
    assert desk.read("slow.pdf", TANGLE) == []
    assert "crashed" in desk.failed[0][-1]
    monkeypatch.undo()
    assert desk.read("good.pdf", GOOD) == records(firms(3))


def test_all_tables_of_a_document_that_has_none(desk):
    assert desk.read("a.docx", docx_of(docx_paragraph("承诺书")), sheet="*") == []
    assert (desk.failed, desk.counts["documents without a table"]) == ([], 1)
    assert "a.docx: it has no table" in desk.warnings[0]


@pytest.mark.parametrize("path", ["in", "in.zip"])
def test_documents_beside_other_tables_are_read(desk, path):
    guide = docx_of(docx_paragraph("填表说明"))
    files = {"1.csv": "序号,地区\n9,东湖区\n", "2.pdf": GOOD, "guide.docx": guide, "logo.png": b"\x89PNG"}
    for name, content in files.items():
        desk.put(f"in/{name}", content)
    desk.put("in.zip", archive(files))
    assert [row["序号"] for row in desk.read(path)] == list("9123")
    assert desk.failed == []


@pytest.mark.parametrize("content", [GOOD, docx("名单", firms(3))], ids=["pdf", "docx"])
def test_a_document_is_known_under_any_name(desk, content):
    assert desk.read("download.bin", content) == records(firms(3))
    assert desk.read("download.bin", format="text")[0]["text"].startswith("名单\n序号")


@pytest.mark.parametrize("format", ["csv", "tsv", "lines"])
def test_a_pdf_is_never_read_as_its_source(desk, format):
    with pytest.raises(WindrowError, match="a PDF document, not text"):
        desk.read("a.pdf", GOOD, format=format)


def test_a_changed_document_is_read_anew(desk):
    assert len(desk.read("a.pdf", GOOD)) == 3
    assert len(desk.read("a.pdf", pdf("名单", firms(4)))) == 4


def test_reading_goes_on_from_any_chunk(desk):
    for name, content in (("1.pdf", GOOD), ("2.pdf", GOOD[:60]), ("3.docx", docx("名单", firms(2)))):
        desk.put(name, content)
    chunks = desk.chunks("*.*")
    for done, chunk in enumerate(chunks, 1):
        assert [each.cursor for each in desk.chunks("*.*", chunk.cursor)] == [
            each.cursor for each in chunks[done:]
        ]
