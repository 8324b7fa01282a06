"""What banks and sites export is read right, or not at all."""

import openpyxl
import pytest
import xlsxwriter
from support.exports import save, zipped

from windrow.errors import WindrowError
from windrow.steps.sources.read_cells import ReadCells
from windrow.tables import frames
from windrow.tables.files import cell_types, decoding, read_csv


def values(rows):
    return [list(row.values()) for row in rows]


@pytest.mark.parametrize("count", [1, 3, 400])
@pytest.mark.parametrize(("head_end", "end"), [(",", ","), ("", ","), ("", "")])
@pytest.mark.parametrize("cells", ["苹果,香蕉,13.00,", "苹果,1,300.00,"])
def test_a_stray_separator_fails_its_row_though_the_last_cell_is_empty(desk, count, head_end, end, cells):
    good = f"2025-05-01,面,5.00,{end}\n"
    content = f"日期,商品,金额,备注{head_end}\n{good * count}2025-05-02,{cells}{end}\n{good}"
    assert values(desk.read("a.csv", content)) == [["2025-05-01", "面", "5.00", None]] * (count + 1)
    assert [cells in text for text, _ in desk.failed] == [True]


@pytest.mark.parametrize("body", ["a,1,\nb,2,\nc,3,\n", "a,1\nb,2,,\nc,3\n", "a,1,\nb,2\n,,,,\nc,3,\n"])
def test_separators_at_the_end_of_a_whole_record_do_no_harm(desk, body):
    assert values(desk.read("a.csv", "name,n\n" + body)) == [["a", "1"], ["b", "2"], ["c", "3"]]
    assert not desk.failed


NAMES = ["日期", "摘要", "借方", "贷方"]
RECORD = ["2025-05-01", "转账", "1.00", ""]
READ = ["2025-05-01", "转账", "1.00", None]


def section(order, count, account):
    return [*account, *([row[at] for at in order] for row in [NAMES, *[RECORD] * count])]


@pytest.mark.parametrize("form", [",", "xlsx"])
@pytest.mark.parametrize("counts", [(1, 9), (3, 3), (300, 2)])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 1, 3, 2), (2, 3, 1, 0)])
@pytest.mark.parametrize("account", [[], [[], ["账号：62001"]], [["账号", "62001"]]])
def test_each_section_is_read_under_its_own_header(desk, form, counts, order, account):
    first = section(range(4), counts[0], account)
    rows = desk.read(save(desk, form, [*first, *section(order, counts[1], account), *first]))
    assert rows == [dict(zip(NAMES, READ, strict=True))] * (sum(counts) + counts[0])
    assert not desk.failed


def test_sections_across_blocks_and_after_a_resume(desk, monkeypatch):
    account = [["合计", "", "9.00"], [], ["账号：62001"]]
    parts = [section(order, n, account) for n in range(2, 9) for order in [(0, 1, 3, 2), (3, 2, 1, 0)]]
    name = save(
        desk, ",", [*section(range(4), 9, account[2:]), *(row for part in parts for row in part), account[0]]
    )
    monkeypatch.setattr(decoding, "BLOCK", 150)
    monkeypatch.setattr(decoding, "_SAMPLE", 8)
    monkeypatch.setattr(read_csv, "_TAIL", 1)
    chunks = desk.chunks(name, encoding="gbk")
    for stop in range(1, len(chunks), 3):
        resumed = chunks[:stop] + desk.chunks(name, chunks[stop - 1].cursor, encoding="gbk")
        assert [row for chunk in resumed for row in values(frames.to_dicts(chunk.rows))] == [READ] * 79


@pytest.mark.parametrize("form", [",", "xlsx"])
@pytest.mark.parametrize(
    "names", [["日期", "摘要", "贷方", "余额"], ["记账日", "用途", "收入", "支出"], [*NAMES, "余额"]]
)
def test_a_section_with_other_names_stops_and_names_both(desk, form, names):
    full = ["2025-05-01", "转账", "1.00", "2.00"]
    with pytest.raises(WindrowError, match=r"row 1 .* row 303"):
        desk.read(save(desk, form, [NAMES, *[full] * 300, [], names, *[full] * 3]))


@pytest.mark.parametrize(
    "content",
    [
        "from,to\nhere,there\nup,down\nin,out\nx,y\nto,from\n",
        "name,price,stock\na,1,2\nb,3,4\n\nc,面议,缺货\nd,5,6\n",
        "城市,所属公司\n青州市,青禾有限公司\n云州市,云杉有限公司\n",
        "name,email\nbob,b@a.example\nal,a@a.example\n",
        "formula\nx^2\ny^3\n",
        "range,n\n1~5,2\n6~9,3\n",
    ],
)
def test_records_are_not_taken_for_headers_nor_marks_for_separators(desk, content):
    names, *rows = (line.split(",") for line in content.split())
    assert desk.read("a.csv", content) == [dict(zip(names, row, strict=True)) for row in rows]
    assert not desk.warnings


def test_words_with_no_header(desk):
    assert len(desk.read("a.csv", "青禾农业有限公司\n云杉科技有限公司\n远帆物流有限公司\n")) == 3
    assert len(desk.read("a.csv", "山东省,青州市\n河北省,保定市\n黑龙江省,哈尔滨市\n")) == 3
    for content in ["林一,男\n陈雨,女\n周舟,男\n", "林一,在职\n陈雨,在职\n周舟,在职\n"]:
        with pytest.raises(WindrowError, match="header: 0"):
            desk.read("a.csv", content)


@pytest.mark.parametrize("separator", ["^", "|", "~", "\x01", "|@|", "^|", "||", "#", "，"])
@pytest.mark.parametrize("title", ["", "账号：62001\n\n"])
def test_the_body_tells_the_separator(desk, separator, title):
    rows = [
        ["2025-05-01", "工资", "1,000.00"],
        ["2025-05-02", None, "2,000.00"],
        ["2025-05-03", "a", "3,000.00"],
    ]
    lines = (separator.join(cell or "" for cell in row) for row in [["日期", "摘要", "金额"], *rows])
    assert values(desk.read("a.csv", title + "\n".join(lines))) == rows


def test_carets_with_no_header(desk):
    assert values(desk.read("a.csv", "2025-05-01^a^1,000.00\n" * 3)) == [["2025-05-01", "a", "1,000.00"]] * 3


@pytest.mark.parametrize("at", [0, 60])
def test_gbk_with_little_chinese(desk, at):
    names = ["plain old text"] * 60
    names.insert(at, "张三")
    content = "id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names))
    assert [row["name"] for row in desk.read("a.csv", content.encode("gbk"))] == names
    assert not desk.warnings


def xml_workbook(table, styles=""):
    space = '"urn:schemas-microsoft-com:office:spreadsheet"'
    return (
        f'<?xml version="1.0" encoding="GBK"?><Workbook xmlns={space} xmlns:ss={space}><Styles>{styles}</Styles>'
        f'<Worksheet ss:Name="s"><Table>{table}</Table></Worksheet></Workbook>'
    )


def xml_row(*cells):
    data = (f'<Data ss:Type="{"String" if isinstance(c, str) else "Number"}">{c}</Data>' for c in cells)
    return "<Row>" + "".join(f"<Cell>{each}</Cell>" for each in data) + "</Row>"


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_an_xml_workbook_declares_its_encoding_and_its_columns_formats(desk, encoding):
    styles = '<Style ss:ID="z"><NumberFormat ss:Format="0000"/></Style><Style ss:ID="y" ss:Parent="z"/>'
    table = (
        '<Column ss:Index="2" ss:Span="1" ss:StyleID="y"/><Column/>' + xml_row(*"名bcd") + xml_row(1, 2, 3, 4)
    )
    rows = desk.read("a.xls", xml_workbook(table, styles).encode(encoding))
    assert rows == [{"名": 1, "b": "0002", "c": "0003", "d": 4}]


@pytest.mark.parametrize(
    ("code", "shown"),
    [
        ("[$-804]000000", "000571"),
        ("[Red]0000", "0571"),
        ('"0"0', "0571"),
        ("\\0#", "0571"),
        ('"00"General', "00571"),
        ("000#", "0571"),
        ("##0000", "0571"),
        ("[<=99]000;000\\-00", "005-71"),
        *((code, None) for code in ["0", "#0", "General", "[Red]0", "[$¥-804]0", "#,##0", "[h]", '0"0"']),
    ],
)
def test_formats_that_put_zeros_first(code, shown):
    assert (cell_types.as_code(571.0, code) if cell_types.is_code_format(code) else None) == shown


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.zip"])
@pytest.mark.parametrize(
    "content",
    [
        '{"code":500,"msg":"文件不存在","data":[]}',
        '{"errors":[{"msg":"denied"}]}',
        '<?xml version="1.0"?><Error><Code>NoSuchKey</Code><Key>a</Key></Error>',
        "文件不存在".encode("gbk"),
        "Sorry, no such file\n",
        "Error 404\nNot found\n",
        "\r\n",
    ],
)
def test_a_message_under_a_tables_name_is_refused(desk, name, content):
    with pytest.raises(WindrowError, match="holds only this"):
        desk.read(name, content)


def test_small_tables_are_no_messages(desk):
    assert desk.frame(desk.put("a.xls", "日期\t金额\n").name).columns == ["日期", "金额"]
    assert desk.frame(desk.put("a.csv", "name\n").name).columns == ["name"]
    for content in ["a,b\n1,2\n", '{"rows":[{"a":"1","b":"2"}]}']:
        assert desk.read("a.xls", content) == [{"a": "1", "b": "2"}]
    with pytest.raises(WindrowError, match="denied"):
        desk.read("a.csv", '{"msg":"denied"}')


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('<td x:num="123456789012">1.23457E+11', "123456789012"),
        ('<td x:num="98765432.099999994">########', "98765432.1"),
        ('<td x:num="1234.567">1,234.57', "1234.567"),
        ("<td x:num>5.00", "5.00"),
        ('<td x:num="12">0012', "0012"),
        ("<td class=z>12", "000012"),
        ("""<td style='mso-number-format:"000\\-00"'>12""", "000-12"),
        ("""<td style="mso-number-format:'\\@'">12""", "12"),
        ('<td class=d x:num="45292">2024-01-01', "2024-01-01"),
        ('<td class=d x:num="45292">######', "2024-01-01"),
        ("""<td x:str="'0012">12""", "0012"),
    ],
)
def test_what_excel_adds_to_a_pages_cells(desk, cell, value):
    style = '<style><!-- td.z {mso-number-format:000000;} .d {mso-number-format:"yyyy\\-mm\\-dd"} --></style>'
    page = f"<html><head>{style}</head><table><tr><td>a<td>b<tr><td>x{cell}</table>"
    assert desk.read("a.xls", page) == [{"a": "x", "b": value}]


def test_an_unclosed_tag_ends_with_its_cell(desk):
    page = "<table><tr><td>a<td>b<tr><td><b>1<td>x<b</tr><tr><td>2<td><font>y<tr><td>3<td>z</table>"
    assert values(desk.read("a.xls", page)) == [["1", "x"], ["2", "y"], ["3", "z"]]


def test_a_page_that_is_cut_off_is_refused(desk):
    page = "<html><body><table><tr><td>a<td>b</tr><tr><td>1<td>2</tr>"
    for cut in [page, page[:-6], f"{page}</table>{page}"]:
        with pytest.raises(WindrowError, match="middle of a table"):
            desk.read("a.xls", cut)
    for end in ["</TABLE>", "</body>", "</table><script>'<table>'</script><!-- <table> -->"]:
        assert desk.read("a.xls", page + end) == [{"a": "1", "b": "2"}]


def test_text_tables_beside_others_are_read_and_the_rest_is_named(desk):
    files = {
        "1.csv": "日期,金额\n2025-01-01,1\n",
        "2.txt": "日期|金额\n2025-02-01|2\n",
        "readme.txt": "Hello, reader\nKeep this, please\n",
    }
    assert [row["金额"] for row in desk.read("a.zip", zipped(files))] == ["1", "2"]
    assert ["readme.txt" in each for each in desk.warnings] == [True]
    for name, content in files.items():
        desk.put(f"in/{name}", content)
    assert [row["金额"] for row in desk.read("in")] == ["1", "2"]
    assert desk.read("in/2.txt")[0] == {"line": "日期|金额"}


def test_read_cells_reads_the_same_workbooks_by_position(desk):
    def read(name):
        step = ReadCells(path=name, format="excel", columns=["a", "b"], skip=1, skip_columns=1)
        (chunk,) = step.read(desk.context(), None)
        return chunk.rows.rows(), 0 if chunk.failed is None else chunk.failed.height

    desk.put("a.xls", xml_workbook(xml_row("名") + xml_row("x", "y", 7)).encode("gbk"))
    assert read("a.xls") == ([("y", "7")], 0)
    with xlsxwriter.Workbook(desk.folder / "a.xlsx") as book:
        book.add_worksheet().write("C3", 7, book.add_format({"num_format": "000"}))
    assert read("a.xlsx") == ([(None, "7")], 0)
    book = openpyxl.Workbook()
    book.active["B2"], book.active["C3"] = "x", "=1+1"
    book.save(desk.folder / "b.xlsx")
    assert read("b.xlsx") == ([("x", None)], 1)
