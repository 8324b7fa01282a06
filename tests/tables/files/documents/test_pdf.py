import io

import pypdfium2
import pytest
from support.documents import firms, records, table

from windrow.practice.documents import pdf, pdf_of, pdf_text

STYLES = [
    "ruled",
    "bare",
    "lined",
    "three",
    "striped",
    "boxed",
    "tight",
    "headed",
    "headless",
    "tiled",
    "upright",
]
PROSE = (
    "为深入贯彻落实有关文件精神，经企业申报、专家评审，现将拟支持的企业名单予以公示，公示期为五个工作日。" * 3
)


def cells(desk, content, **options):
    """All tables of a PDF, each as rows of cells."""
    tables = {}
    for row in desk.read("a.pdf", content, sheet="*", sheet_column="sheet", header=0, footer=0, **options):
        tables.setdefault(row.pop("sheet"), []).append(list(row.values()))
    assert desk.failed == []
    return list(tables.values())


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("count", [2, 26, 330])
def test_a_table_over_pages_is_one(desk, ruled, count):
    assert desk.read("a.pdf", pdf("名单", firms(count), ruled=ruled)) == records(firms(count))
    assert desk.counts["repeated header rows left out"] == (count - 1) // 25
    assert (desk.warnings, desk.failed) == ([], [])


@pytest.mark.parametrize("repeat", [True, False])
@pytest.mark.parametrize("style", STYLES)
def test_printed_tables_among_paragraphs(desk, printed, style, repeat):
    markup = f"<title>公示</title><h2>拟支持企业名单</h2><p>{PROSE}</p>{table(firms(75), style, repeat)}<p>{PROSE}</p>"
    assert desk.read("a.pdf", printed(markup, display_header_footer=True)) == records(firms(75))
    assert desk.warnings == []


@pytest.mark.parametrize("style", ["ruled", "bare", "three"])
def test_one_row_alone_on_the_first_or_last_page(desk, printed, style):
    rows = firms(6)
    for breaks in ("nth-child(6)", "nth-child(2)"):
        for repeat in (True, False):
            rule = f"<style>tbody tr:{breaks if repeat or '2' in breaks else 'last-child'}{{break-before:page}}</style>"
            assert desk.read("a.pdf", printed(rule + table(rows, style, repeat))) == records(rows)


@pytest.mark.parametrize("align", ["top", "middle"])
@pytest.mark.parametrize("style", STYLES[:-1])
def test_cells_of_several_lines(desk, printed, style, align):
    works = [
        "年产三千吨高性能复合材料生产线技术改造及配套仓储设施建设项目",
        "厂房扩建",
        "智能化车间改造与数字化管理平台建设",
    ]
    rows = [["序号", "项目", "单位", "金额"]]
    rows += [
        [str(n), works[n % 3], "云州市长青食品" + "加工" * (n % 4) + "有限公司", f"{n}0.5"]
        for n in range(1, 41)
    ]
    rule = f"<style>td{{vertical-align:{align}}}td:first-child{{white-space:nowrap}}</style>"
    assert desk.read("a.pdf", printed(rule + table(rows, style, more="width=480"))) == records(rows)


@pytest.mark.parametrize("style", ["ruled", "bare", "three"])
def test_empty_cells_keep_their_columns(desk, printed, style):
    rows = [["Date", "Details", "Paid in", "Paid out", "Remark"]]
    for n in range(1, 51):
        amounts = [f"{n * 311:,}.00", None][:: 1 if n % 3 else -1]
        rows.append(
            [f"2024-03-{n % 28 + 1:02}", f"Transfer to account {n}", *amounts, "Checked" if n == 7 else None]
        )
    rule = "<style>tbody td:nth-child(3),tbody td:nth-child(4){text-align:right}</style>"
    assert desk.read("a.pdf", printed(rule + table(rows, style, more="width=100%"))) == records(rows)


@pytest.mark.parametrize("style", ["ruled", "three", "bare"])
def test_a_header_of_two_rows(desk, printed, style):
    head = (
        "<tr><th rowspan=2>地区<th colspan=2>2023年<th colspan=2>2024年<tr><th>收入<th>支出<th>收入<th>支出"
    )
    body = "".join(f"<tr><td>第{n}区<td>{n}1.5<td>{n}2.5<td>{n}3.5<td>{n}4.5" for n in range(1, 46))
    found = desk.read("a.pdf", printed(f"<table class={style}><thead>{head}</thead>{body}</table>"))
    names = ["地区", "2023年_收入", "2023年_支出", "2024年_收入", "2024年_支出"]
    assert found == records(
        [names, *([f"第{n}区", *(f"{n}{k}.5" for k in range(1, 5))] for n in range(1, 46))]
    )


@pytest.mark.parametrize("align", ["top", "middle"])
def test_a_merged_cell_is_in_each_of_its_rows_over_a_page_end(desk, printed, align):
    groups = {"东湖区": 3, "高新区": 1, "青山县": 20, "南岭市": 45, "北原县": 2}
    body = "".join(
        f"<tr>{'' if n else f'<td rowspan={count} valign={align}>{name}'}<td>{name}企业{n}<td>{n}"
        for name, count in groups.items()
        for n in range(count)
    )
    markup = f"<table class=ruled><thead><tr><th>地区<th>企业<th>人数</thead>{body}</table>"
    expected = [[name, f"{name}企业{n}", str(n)] for name, count in groups.items() for n in range(count)]
    assert desk.read("a.pdf", printed(markup)) == records([["地区", "企业", "人数"], *expected])


def test_long_numbers_are_whole_and_lists_stay_apart(desk, printed):
    rows = [
        ["姓名", "证件号", "电话"],
        *([f"张{n}", f"33010619900101{n:04}", "13800000000<br>13900000000"] for n in range(4)),
    ]
    rule = "<style>td:nth-child(2){width:90px;word-break:break-all}</style>"
    found = desk.read("a.pdf", printed(rule + table(rows)))
    assert found == [row | {"电话": "13800000000 13900000000"} for row in records(rows)]


@pytest.mark.parametrize("style", ["ruled", "bare", "three"])
def test_tables_under_their_own_headings_stay_apart(desk, printed, style):
    first, second = firms(4), firms(3)
    markup = f"<h3>第一批</h3>{table(first, style)}<h3>第二批</h3>{table(second, style)}"
    markup += f"<h3 style=break-before:page>第三批</h3>{table(second, style)}"
    assert cells(desk, printed(markup)) == [first, second, second]
    assert desk.read("a.pdf", sheet="2") == records(second)


def test_a_long_heading_among_the_rows_does_not_end_the_table(desk, printed):
    heading = "以下企业由区县推荐，另行安排资金，不占本批名额，名单如下"
    markup = table(firms(8), "three").replace("<tr><td>5<", f"<tr><td colspan=5>{heading}<tr><td>5<")
    assert cells(desk, printed(markup)) == [[*firms(4), [heading, *[None] * 4], *firms(8)[5:]]]


@pytest.mark.parametrize("style", ["ruled", "bare"])
def test_fields_around_a_table_are_not_its_rows(desk, printed, style):
    rows = [
        ["序号", "姓名", "性别", "成绩", "备注"],
        *([str(n), "李四光", "男", f"{n}.5", None] for n in range(1, 9)),
    ]
    fields = "<p style='display:flex;justify-content:space-between'><span>填报单位：某局</span><span>日期：2024年5月1日</span></p>"
    assert desk.read("a.pdf", printed(fields + table(rows, style, more="width=100%") + fields)) == records(
        rows
    )


def test_a_narrow_table_with_upright_text(desk, printed):
    body = "<tr><td rowspan=4 width=14>先进制造<td>甲<td>1<tr><td>乙<td>2<tr><td>丙<td>3<tr><td>丁<td>40"
    content = printed(f"<table class=ruled><tr><td>类别<td>名称<td>数量{body}</table>")
    expected = [["先进制造", *each] for each in (("甲", "1"), ("乙", "2"), ("丙", "3"), ("丁", "40"))]
    assert cells(desk, content) == [[["类别", "名称", "数量"], *expected]]
    assert desk.read("a.pdf", format="text")[0]["text"].endswith("丁 40")


@pytest.mark.parametrize("style", ["ruled", "bare"])
def test_a_footnote_mark_is_no_digit(desk, printed, style):
    rows = [["地块", "面积（m<sup>2</sup>）"], ["东区", "120<sup>1</sup>"], ["西区", "85"], ["南区", "90"]]
    assert desk.read("a.pdf", printed(table(rows, style)))[0] == {"地块": "东区", "面积（m²）": "120¹"}


def test_text_is_no_table(desk, printed):
    english = (
        "The committee met twice and agreed that the figures for the year would be published in May. " * 12
    )
    items = "".join(f"<li>{PROSE[: 9 + 7 * n]}" for n in range(6))
    markup = (
        f"<h1>通知</h1><p align=justify>{PROSE}<ol>{items}</ol><ul>{items}</ul>"
        f"<div style='columns:2;text-align:justify'>{english}</div><div style=columns:3>{PROSE * 2}</div>"
        f"<p style='border:1px solid;padding:1em'>{PROSE}<p>联系人：张三&emsp;&emsp;电话：88886666<p align=right>2024年5月1日"
    )
    assert cells(desk, printed(markup, display_header_footer=True)) == []
    (row,) = desk.read("a.pdf", format="text")
    assert PROSE in row["text"].replace("\n", "")


@pytest.mark.parametrize("style", ["ruled", "bare"])
def test_a_watermark_is_left_out(desk, printed, style):
    mark = "<div style='position:fixed;top:120px;left:90px;font-size:50px;rotate:-30deg;opacity:.2'>内部资料 请勿外传</div>"
    assert desk.read("a.pdf", printed(mark + table(firms(12), style))) == records(firms(12))


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page(desk, degrees):
    document, turned = pypdfium2.PdfDocument(pdf("名单", firms(5))), io.BytesIO()
    page = document[0]
    for each in list(page.get_objects()):
        each.transform(
            pypdfium2.PdfMatrix().translate(-297, -421).rotate(degrees).scale(0.7, 0.7).translate(297, 421)
        )
    page.gen_content()
    document.save(turned)
    assert desk.read("a.pdf", turned.getvalue()) == records(firms(5))


def test_the_labels_of_a_chart_are_no_table(desk):
    ticks = [pdf_text(str(20 * n), 60, 500 + 24 * n) for n in range(1, 5)]
    bars = [
        pdf_text(str(height), x, 504 + 1.2 * height) + pdf_text(f"{x}区", x, 490)
        for x, height in zip(range(100, 400, 50), (34, 41, 17, 72, 59, 25), strict=True)
    ]
    assert cells(desk, pdf_of(["\n".join(ticks + bars)])) == []


def test_rows_between_the_rules_of_their_group(desk, printed):
    text = "Emissions of ten tons a year or more of any one substance"
    rows = [["Source", "Definition"], *([name, text] for name in ("Major", "Area", "Road", "Rail"))]
    rule = "<style>td{vertical-align:top;padding:10px}tbody tr:nth-child(2){border-bottom:1px solid}</style>"
    assert cells(desk, printed(rule + table(rows, "upright", more="width=300"))) == [rows]


def test_text_of_all_pages(desk):
    content = pdf_of([pdf_text("第一页 one", 60, 700), "", pdf_text("第三页", 60, 700)])
    assert desk.read("a.pdf", content, format="text") == [{"text": "第一页 one\n\n第三页"}]


@pytest.mark.parametrize("breaking", ["word-break:break-all", "overflow-wrap:anywhere"])
@pytest.mark.parametrize("align", ["left", "center"])
def test_values_that_wrap_at_any_width_are_whole(desk, printed, breaking, align):
    values = ["4200001234202401051234567891", "2024-01-05 10:20:30", "-12,345,678.90", "91330100MA2H7K3L9X"]
    values += ["33010619900101123X", "1234567.89", "6222021202034567"]
    rows = [["号", "值", "名"], *([str(n), value, "甲"] for n, value in enumerate(values))]
    widths = range(44, 150, 7)
    rule = f"<style>table{{break-inside:avoid}}td{{text-align:{align}}}td:nth-child(2){{width:var(--w);max-width:var(--w);{breaking}}}</style>"
    markup = "".join(f"<h3>宽{width}</h3>" + table(rows, more=f"style=--w:{width}px") for width in widths)
    found = cells(desk, printed(rule + markup))
    assert [row[1] for each in found for row in each[1:]] == values * len(widths)


@pytest.mark.parametrize(
    "lines",
    [
        ("2024-01-05", "2024-02-06"),
        ("2024-01-05", "10:20"),
        ("1,200.50", "300"),
        ("12.5", "300"),
        ("2023", "2024"),
        ("ZB2024001", "ZB2024002"),
        ("13800000000", "88886666"),
        ("1000000", "USD"),
        ("Building 12", "304"),
    ],
)
def test_values_on_lines_of_their_own_stay_apart(desk, printed, lines):
    rows = [["号", "值"], ["1", "<br>".join(lines)], ["2", "无"]]
    assert cells(desk, printed(table(rows)))[0][1] == ["1", " ".join(lines)]


@pytest.mark.parametrize("align", ["left", "right"])
@pytest.mark.parametrize("paid_in", [range(3, 100, 7), [2], [70], []], ids=str)
def test_a_statement_with_one_header_and_a_sparse_column_is_one_table(desk, printed, align, paid_in):
    rows = [["交易日期", "摘要", "收入", "支出", "余额", "附言"]]
    for n in range(1, 100):
        amounts = [f"{n * 311:,}.00", None][:: 1 if n in paid_in else -1]
        rows.append(
            [f"2024-03-{n % 28 + 1:02}", "转账", *amounts, f"89,{n:03}.00", "退回" if n == 80 else None]
        )
    rule = f"<style>tr+tr td:nth-child(n+3){{text-align:{align}}}</style>"
    assert desk.read("a.pdf", printed(rule + table(rows, "bare", False, "width=100%"))) == records(rows)
    assert desk.warnings == []


@pytest.mark.parametrize(
    ("heading", "title"),
    [("目&emsp;&emsp;录", "项目概况"), ("Contents", "{n}.1 Scope of work"), ("", "第{n}章 投标须知")],
)
@pytest.mark.parametrize("leader", ["", "." * 60])
def test_a_table_of_contents_is_no_table(desk, printed, heading, title, leader):
    entries = [[title.format(n=n) + leader, str(2 * n)] for n in range(1, 50)]
    markup = f"<h2 align=center>{heading}</h2>{table(entries, 'bare', False, 'width=100%')}"
    assert cells(desk, printed(f"{markup}<h3>名单</h3>{table(firms(3))}")) == [firms(3)]


def test_rising_numbers_are_not_contents(desk, printed):
    rows = [["品名", "数量"], *([f"第{n}部分货物", str(n)] for n in range(1, 60))]
    assert cells(desk, printed(f"<h2>目录</h2>{table(rows, 'bare', False)}")) == [rows]
    headless = [[name, str(n)] for n, name in enumerate(["东湖区", "高新区", "青山县", "南岭市"])]
    assert cells(desk, printed(table(headless, "bare", False))) == [headless]


@pytest.mark.parametrize("style", ["ruled", "bare"])
@pytest.mark.parametrize("lines", [9, 5])
def test_a_column_on_a_page_of_its_own_is_mentioned(desk, printed, style, lines):
    rows = firms(8)
    column = [["得分"], *([f"{70 + n}.5"] for n in range(lines - 1))]
    markup = f"<style>body{{margin:0}}</style>{table(rows, style)}"
    markup += f"<div style='break-before:page'>{table(column, style)}</div>"
    assert desk.read("a.pdf", printed(markup)) == records(rows)
    assert ["from page 2" in each for each in desk.warnings] == [True] * (lines == len(rows))
