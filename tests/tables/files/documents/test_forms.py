"""Tables of labels and values. In these, "<" continues the cell at the left, and "^" the one above."""

from itertools import takewhile

import pytest
from support.documents import records

from windrow.practice.documents import docx_of, docx_paragraph

AWARD = "项目名称|某某道路工程|<|<; 项目编号|ZB-001|开标日期|2024-01-05; 中标人|甲公司|中标金额|356.2万元"
FIELDS = {"项目名称": "某某道路工程", "项目编号": "ZB-001", "开标日期": "2024-01-05"}
FIELDS |= {"中标人": "甲公司", "中标金额": "356.2万元"}


def grid(text):
    return [row.split("|") for row in text.split("; ")]


def spans(rows):
    """For each row, its cells with how many columns and rows they take."""

    def run(mark, cells):
        return 1 + len(list(takewhile(mark.__eq__, cells)))

    return [
        [
            (text, run("<", row[x + 1 :]), run("^", [below[x] for below in rows[y + 1 :]]))
            for x, text in enumerate(row)
            if text != "<"
        ]
        for y, row in enumerate(rows)
    ]


def html_cell(text, across, down):
    return "" if text == "^" else f"<td colspan={across} rowspan={down}>{text}"


def html_table(rows):
    body = "".join("<tr>" + "".join(html_cell(*cell) for cell in row) for row in rows)
    return f"<table class=ruled>{body}</table>"


def word_cell(text, across, down):
    merge = "<w:vMerge/>" if text == "^" else '<w:vMerge w:val="restart"/>' * (down > 1)
    return f'<w:tc><w:tcPr><w:gridSpan w:val="{across}"/>{merge}</w:tcPr>{docx_paragraph(text.strip("^"))}</w:tc>'


@pytest.fixture(params=["pdf", "docx"])
def read(request, desk):
    def read(text, **options):
        rows = spans(grid(text))
        if request.param == "pdf":
            content = request.getfixturevalue("printed")(html_table(rows))
        else:
            body = "".join(f"<w:tr>{''.join(word_cell(*cell) for cell in row)}</w:tr>" for row in rows)
            content = docx_of(f"<w:tbl>{body}</w:tbl>")
        return desk.read(f"a.{request.param}", content, **options)

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (AWARD, FIELDS),
        ("; ".join(map("|".join, FIELDS.items())), FIELDS),
        (f"中标公告|<|<|<; {AWARD}; 备注：公示三日|<|<|<", FIELDS | {"备注": "公示三日", "text": "中标公告"}),
        ("项目名称|道路工程; 联 系 人：|张三; 传真|", {"项目名称": "道路工程", "联系人": "张三", "传真": None}),
        ("招标人|某某单位; 代理机构|乙公司; 地址|云州市", {"招标人": "某某单位", "代理机构": "乙公司", "地址": "云州市"}),
        ("宗地|A-102; 用途|住宅; 容积率|2.5; 竞得|甲公司", {"宗地": "A-102", "用途": "住宅", "容积率": "2.5", "竞得": "甲公司"}),
        (
            "项目名称|道路|<; 中标人|名称|甲公司; ^|地址|云州市; 联系人|张三|<; 联系人|李四|<",
            {"项目名称": "道路", "中标人_名称": "甲公司", "中标人_地址": "云州市", "联系人": "张三", "联系人_2": "李四"},
        ),
        ("项目名称|道路", {"项目名称": "道路"}),
        (f"{AWARD}; 项目经理|张三|一级建造师|<", FIELDS | {"项目经理": "张三", "项目经理_2": "一级建造师"}),
        ("Project name|Ring road; Supplier|Acme Ltd; Amount|$5,000", {"Project name": "Ring road", "Supplier": "Acme Ltd", "Amount": "$5,000"}),
    ],
)  # fmt: skip
def test_a_form_is_one_row(read, desk, text, expected):
    assert read(text) == [expected]
    assert (desk.warnings, desk.failed) == ([], [])


@pytest.mark.parametrize(
    "listed",
    ["序号|货物|数量|单价; 1|水泥|20|300; 2|钢筋|5|4000", "候选人|报价|项目经理|工期; 甲公司|356|张三|90天; 乙公司|360|李四|80天"],
)  # fmt: skip
def test_fields_around_a_list_are_on_each_of_its_rows(read, listed):
    found = read(f"{AWARD}; {listed}; 联系电话|88886666|<|<")
    assert found == [row | FIELDS | {"联系电话": "88886666"} for row in records(grid(listed))]


@pytest.mark.parametrize(
    "text",
    [
        "姓名|单位; 张三|甲公司; 李四|乙公司",
        "项目|内容; 项目名称|道路工程; 中标金额|356.2万元; 开标日期|2024-01-05",
        "单位|分数; 甲单位|85; 乙单位|90",
        "名称|产地|单位|品牌; 水泥|云州|吨|青山; 钢筋|东湖|吨|长青",
        "排名|第一名|第二名|第三名; 单位名称|甲公司|乙公司|丙公司; 项目经理|张三|李四|王五",
        "指标|2024年; 交易金额|100; 交易数量|20; 平均价格|5",
        "岗位|薪酬; 项目经理|9000; 技术负责人|8000; 评审专家|7000",
    ],
)
def test_a_table_with_a_header_is_no_form(read, text):
    assert read(text) == records(grid(text))


def test_a_stated_header_keeps_the_grid(read):
    assert [row["column_1"] for row in read(AWARD, header=0)] == ["项目名称", "项目编号", "中标人"]


def test_rows_above_a_likelier_header_are_kept(read, desk):
    found = read("甲地|道路工程|<|<; 乙地|桥梁工程|<|<; 序号|货物|数量|单价; 1|水泥|20|300; 2|钢筋|5|4000")
    assert [row["column_2"] for row in found] == ["道路工程", "桥梁工程", "货物", "水泥", "钢筋"]
    assert "named by position" in desk.warnings[0]


def test_a_form_that_does_not_pair_up_keeps_every_cell(read, desk):
    text = f"{AWARD}; 1|2|3|4; 工期|90天|质量|合格; 备注|无|<|<"
    assert [list(row.values()) for row in read(text)] == [
        [None if cell == "<" else cell for cell in row] for row in grid(text)
    ]
    assert "named by position" in desk.warnings[0]


@pytest.mark.parametrize("row", [2, 3, 4])
def test_a_form_over_a_page_end(desk, printed, row):
    markup = html_table(spans(grid(f"{AWARD}; 备注|无|<|<")))
    content = printed(f"<style>tr:nth-child({row}){{break-before:page}}</style>{markup}")
    assert desk.read("a.pdf", content, sheet="*") == [FIELDS | {"备注": "无"}]
