import io
import zipfile

import pytest
from support.documents import firms, records

from windrow.practice.documents import archive, docx, docx_of, docx_paragraph

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DOWN, MORE = '<w:vMerge w:val="restart"/>', "<w:vMerge/>"


def cell(content="", properties=""):
    content = content if content.startswith("<") else docx_paragraph(content)
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>"


def row(*cells, properties=""):
    cells = "".join(each if each.startswith(("<w:tc>", "<w:sdt>")) else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{cells}</w:tr>"


def table(*rows):
    return f"<w:tbl>{''.join(each if isinstance(each, str) else row(*each) for each in rows)}</w:tbl>"


def span(columns):
    return f'<w:gridSpan w:val="{columns}"/>'


def with_parts(content, **parts):
    with zipfile.ZipFile(io.BytesIO(content)) as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    links = "".join(
        f'<Relationship Id="{kind}" Type="{LINKS}/{kind}" Target="{kind}.xml"/>' for kind in parts
    )
    files["word/_rels/document.xml.rels"] = f"<Relationships>{links}</Relationships>"
    return archive(files | {f"word/{kind}.xml": part for kind, part in parts.items()})


def test_a_table_and_the_text(desk):
    assert desk.read("a.docx", docx("名单", firms(40))) == records(firms(40))
    assert desk.read("b.docx", docx("名单", [["a", "b"], ["1", "2"]]), format="text") == [
        {"text": "名单\na\tb\n1\t2"}
    ]


def test_merged_cells(desk):
    body = table(
        [cell("地区", DOWN), cell("金额", span(2))],
        [cell("", MORE), "收入", "支出"],
        [cell("东湖", DOWN), "1", "2"],
        [cell("", MORE), "3", "4"],
        ["高新", cell("5", span(2))],
        row("6", "7", properties='<w:gridBefore w:val="1"/>'),
    )
    expected = [["东湖", "1", "2"], ["东湖", "3", "4"], ["高新", "5", None], [None, "6", "7"]]
    assert desk.read("a.docx", docx_of(body)) == records([["地区", "金额_收入", "金额_支出"], *expected])


def test_a_border_that_was_dragged_in_one_row_adds_no_column(desk):
    body = table([cell("a", span(2)), "b"], ["1", cell("2", span(2))], [cell("3", span(2)), "4"])
    assert desk.read("a.docx", docx_of(body)) == [{"a": "1", "b": "2"}, {"a": "3", "b": "4"}]


def test_cells_are_what_word_shows(desk):
    changed = (
        "<w:p><w:del><w:r><w:delText>9</w:delText></w:r></w:del><w:ins><w:r><w:t>10</w:t></w:r></w:ins></w:p>"
    )
    hidden = "<w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>x</w:t></w:r><w:r><w:t>y</w:t></w:r></w:p>"
    field = "<w:p><w:r><w:instrText>=SUM(ABOVE)</w:instrText></w:r><w:hyperlink><w:r><w:t>7</w:t></w:r></w:hyperlink></w:p>"
    tick = '<w:p><w:r><w:sym w:font="Wingdings 2" w:char="F052"/><w:t>是</w:t></w:r></w:p>'
    body = table(
        ["a", "b"],
        [changed, hidden],
        row("gone", "too", properties="<w:del/>"),
        [
            field,
            f"<w:sdt><w:sdtContent>{cell(docx_paragraph('one') + docx_paragraph('two'))}</w:sdtContent></w:sdt>",
        ],
        [tick, "z"],
    )
    expected = [["a", "b"], ["10", "y"], ["7", "one\ntwo"], ["☑是", "z"]]
    assert desk.read("a.docx", docx_of(body)) == records(expected)


@pytest.mark.parametrize(
    ("style", "expected"), [("decimal", "123"), ("chineseCounting", "一二三"), ("upperLetter", "ABC")]
)
def test_serial_numbers_that_word_counts_itself(desk, style, expected):
    numbering = (
        f'<w:numbering xmlns:w="{WORD}"><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
        f'<w:numFmt w:val="{style}"/><w:lvlText w:val="%1"/></w:lvl></w:abstractNum>'
        '<w:num w:numId="5"><w:abstractNumId w:val="0"/></w:num></w:numbering>'
    )
    counted = '<w:p><w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="5"/></w:numPr></w:pPr></w:p>'
    content = with_parts(
        docx_of(table(["序号", "名称"], *([counted, name] for name in "xyz"))), numbering=numbering
    )
    assert [each["序号"] for each in desk.read("a.docx", content)] == list(expected)


def test_a_table_cut_by_hand_is_one_and_one_under_a_heading_is_another(desk):
    header, *rows = firms(6)
    body = table(header, *rows[:2]) + docx_paragraph("续表") + table(header, *rows[2:4])
    body += docx_paragraph("第二批") + table(header, *rows[4:])
    found = desk.read("a.docx", docx_of(body), sheet="*", sheet_column="table")
    assert [(each["table"], each["序号"]) for each in found] == list(zip("111122", "123456", strict=True))


def test_a_table_inside_a_frame(desk):
    body = table([docx_paragraph("附表") + table(*firms(2))], ["盖章"])
    assert desk.read("a.docx", docx_of(body)) == records(firms(2))


def test_an_entity_reads_no_file(desk):
    secret = desk.put("secret.txt", "SECRET")
    with zipfile.ZipFile(io.BytesIO(docx("x", [["a", "b"], ["MARK", "2"]]))) as packed:
        files = {name: packed.read(name).decode() for name in packed.namelist()}
    declared = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    files["word/document.xml"] = declared + files["word/document.xml"].replace("MARK", "&e;")
    assert desk.read("a.docx", archive(files)) == [{"a": None, "b": "2"}]


def test_documents_named_by_rows_share_their_columns(flows, desk):
    for name, heading in (("1", "姓名"), ("2", "姓  名")):
        desk.put(f"{name}.docx", docx("", [[heading, "分数"], ["张三", name]]))
    assert flows.rows("- range: 2\n- read_file: '{value}.docx'\n- drop: value") == [
        {"姓名": "张三", "分数": n} for n in "12"
    ]


@pytest.mark.parametrize(
    "raised", ['<w:vertAlign w:val="superscript"/>', '<w:rStyle w:val="mine"/>', '<w:position w:val="8"/>']
)
def test_a_footnote_mark_is_no_digit(desk, raised):
    styles = (
        f'<w:styles xmlns:w="{WORD}"><w:style w:styleId="mine"><w:basedOn w:val="mark"/></w:style>'
        '<w:style w:styleId="mark"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style></w:styles>'
    )
    mark, amount = f"<w:r><w:rPr>{raised}</w:rPr><w:t>1</w:t></w:r>", "<w:r><w:t>120</w:t></w:r>"
    body = table(
        ["名称", "金额"], *(["甲", f"<w:p>{runs}</w:p>"] for runs in (amount + mark, mark + amount, mark))
    )
    found = desk.read("a.docx", with_parts(docx_of(body), styles=styles))
    assert [each["金额"] for each in found] == ["120¹", "¹120", "1"]
