"""Bills and statements: whatever stands around the table, the same records come out."""

import csv
import io

import pytest
from support.exports import save

from windrow.errors import WindrowError

NAMES = ["时间", "对方", "收/支", "金额", "单号"]
RECORDS = [
    ["2025-05-01 09:30:00", "溪山面馆", "支出", "18.00", "2025050100017"],
    ["2025-05-02 14:05:10", "松风文具", "支出", "1,204.50", "2025050200342"],
    ["2025-05-04 20:41:33", "陈雨", "收入", "300.00", "2025050400078"],
]
PREAMBLES = {
    "none": [],
    "title": [["个人账单"], []],
    "long": [["-" * 30], ["导出信息："], ["姓名：林一"], ["起：2025-05-01\t止：2025-05-31"], []]
    + [[f"{n}.本单仅作对账之用；"] for n in range(300)],
    "prose with commas": [["Statement"], [], *[["Keep it safe", " and check it"]] * 9, ["Thank you"], []],
    "labels": [["卡号: 62****18", "别名: "], [], ["序号: 000", "类别: 活期", "别名: "], []],
    "labels as wide as the table": [["户名：林一", "币种：人民币", "类别：活期", "状态：正常", "网点：城东"]],
    "pairs": [["Account", "00123456"], ["Holder", "Lin Yi"], ["From", "2025-05-01"], ["Currency", "CNY"]],
    "pairs of words": [["Holder", "Lin Yi"], ["Currency", "CNY"], ["Branch", "East"], []],
    "pairs in a row": [["账号", "6200001234", "币种", "人民币"]],
    "pairs as wide as the table": [["流水", "账号", "6200001234", "起始", "2025-05-01"]],
    "words as wide as the table": [["流水", "户名", "林一", "币种", "人民币"], []],
    "a summary": [["户名", "账号", "期初"], ["林一", "6200001234", "95.00"], []],
    "a wider summary": [list("甲乙丙丁戊己"), ["林一", "62001", "95.00", "活期", "正常", "3"], []],
    "comments": [["# 交易记录"], ["# 账号: [62****18]"], [""]],
}
FOOTERS = {
    "none": [],
    "disclaimer": [["如与柜台记录不符以柜台为准"]],
    "english": [["This statement is not a receipt", " nor an invoice", " a", " b", " c", " or proof"]],
    "rule and counts": [["-" * 30], ["共3笔记录"], ["已收入:1笔", "300.00元"], ["导出时间:[2025-06-01]"]],
    "total": [["合计", "", "", "1,522.50"]],
    "named total": [[], ["人民币合计", "", "", "1,522.50", ""]],
    "total further right": [["", "", "Total", "1,522.50"]],
    "totals and a note": [["收入合计", "", "", "300.00"], ["支出合计", "", "", "1,222.50"], ["请妥善保管。"]],
    "labels": [["打印时间：2025-06-01", "", "柜员：0173"]],
    "pairs": [[], ["总笔数", "3", "总金额", "1,522.50"]],
    "a summary": [["笔数", "收入", "支出", "结余"], ["3", "300.00", "1,222.50", "77.50"]],
    "end": [[], ["以下空白"]],
}


def records(names=NAMES, rows=RECORDS):
    return [dict(zip(names, row, strict=True)) for row in rows]


@pytest.mark.parametrize("form", [",", "padded", ";", "\t", "xlsx"])
def test_the_table_is_found_between_any_preamble_and_footer(desk, form):
    around = [(each, "none") for each in PREAMBLES] + [("none", each) for each in FOOTERS]
    around += zip(list(PREAMBLES)[2:], FOOTERS, strict=True)
    wrong = {}
    for preamble, footer in around:
        above, below = PREAMBLES[preamble], FOOTERS[footer]
        desk.counts.clear()
        found = desk.read(save(desk, form, [*above, NAMES, *RECORDS, *below]))
        counted = desk.counts["title rows left out"], desk.counts["footnote rows left out"]
        if (found, desk.failed, counted) != (records(), [], (sum(map(any, above)), sum(map(any, below)))):
            wrong[preamble, footer] = found, desk.failed, counted
    assert not wrong


@pytest.mark.parametrize("count", [0, 1])
@pytest.mark.parametrize("preamble", ["long", "labels", "comments"])
def test_a_bill_with_one_record_or_none(desk, preamble, count):
    name = save(desk, ",", [*PREAMBLES[preamble], NAMES, *RECORDS[:count], *FOOTERS["rule and counts"][:2]])
    assert desk.frame(name).columns == NAMES
    assert desk.read(name) == records()[:count]


@pytest.mark.parametrize("form", [",", ";", "xlsx"])
@pytest.mark.parametrize("preamble", ["none", "title", "labels", "pairs in a row"])
def test_a_file_with_no_header_loses_no_record(desk, form, preamble):
    found = desk.read(save(desk, form, [*PREAMBLES[preamble], *RECORDS]))
    assert found == records([f"column_{n}" for n in range(1, 6)])


@pytest.mark.parametrize(
    "content",
    [
        "13800000001\n13900000002\n",
        "https://a.example/1\nhttps://a.example/2\n",
        "1,林一,2000\n2,陈雨,3500\n",
        "05/01/2025,OPENING,,,95.00\n05/02/2025,SHOP,5.00,x,90.00\n05/03/2025,SHOP,1.00,y,89.00\n",
        "2025-05-01,面馆,18.00\n",
        "1,2,3\n4,5,6\n",
        "A1001,面馆\nA1002,文具\n",
    ],
)
def test_other_files_with_no_header(desk, content):
    found = desk.read("a.csv", content)
    assert [",".join(cell or "" for cell in row.values()) for row in found] == content.splitlines()


@pytest.mark.parametrize(
    "content",
    [
        "地区,2023,2024\n青州,2011,1987\n云州,1990,2040\n",
        "地区,2024\n青州,5\n云州,6\n",
        "地区,2024-01,2024-02\n青州,5,6\n",
        "store,1,2,3\nx,9,4,7\ny,8,2,2\n",
        "name,score,born\nbob,n/a,unknown\nal,3,2001-01-01\ncy,4,2002-01-01\n",
        "name,score\nbob,absent\nal,3\ncy,4\n",
        "name,city\nbob,York\nal,Bath\nFoo Bar Inc.,\n",
        "name,phone\n青禾,1234\n云杉,5678\n青州市远帆物流有限公司城东分公司,\n",
        "id,name,score\n1,a,3\n2,b,4\nX,c,\n",
        "id,text\n1,注意：易碎\n2,好，很好。\n3,\n",
        "a,b,c\n1,,\n2,,\n3,,\n4,x,y\n",
        "key,value\nversion,1\nname,foo\ncreated,2024-01-01\n",
        "Q1: age,Q2: town\n31,York\n40,Bath\n",
        "title,views\nRe: hello,3\nRe: again,4\nFwd: last,\n",
        "day,what\n2025-05-01,a\n2025-05-02,b\npending,c\n",
        "name,vip\na,vip\nb,\nc,vip\n",
        "note,n\n第一，很长的一句话。,1\n第二，也很长。,2\n第三，没有数字。,\n",
        "title,year\nAlien,1979\nHeat,1995\nStar Wars: A New Hope,\n",
        "书名,年份\n围城,1947\n活着,1993\n你好，旧时光,\n",
        "who,said,n\na,start,1\nb,ok,2\nc,error: disk full,\n",
        "日期,摘要,金额\n2025-05-01,a,1\n2025-05-02,b,2\n,汇总缴税,3\n,补充说明，续上行,\n",
        "url,title\nhttp://a/1,a\nhttp://a/2,b\n/relative/path/to/some/page.html,\n",
        "name,price,stock\nbob,面议,缺货\nal,3,4\ncy,4,5\n",
        "name\nAcme\nBeta\n注：也是名字\n",
    ],
)
def test_healthy_files_keep_their_header_and_every_row(desk, content):
    names, *rows = csv.reader(io.StringIO(content))
    assert desk.read("a.csv", content) == records(names, [[cell or None for cell in row] for row in rows])
    assert not desk.warnings


@pytest.mark.parametrize(
    ("content", "readings"),
    [
        ("日期,金额\nDate,Amount\n", None),
        ("日期,摘要,金额\nDate,Memo,Amount\n2025-05-01,a,1\n2025-05-02,b,2\n", "header: 1 or header: 2"),
        ("a,b,c\n" + "x,1,2\n" * 4 + "\nday,who,what\n" + "2025-05-01,p,q\n" * 4, "row 1 .* row 7"),
        ("林一,男,青州\n陈雨,女,云州\n周舟,男,白沙\n吴桐,男,临溪\n", "header: 1, or header: 0"),
        ("a;b|c\nd;e|f\n", '";" or by "|"'),
    ],
)
def test_close_readings_stop_and_name_both(desk, content, readings):
    if readings:
        with pytest.raises(WindrowError, match=readings):
            desk.read("a.csv", content)
    assert desk.read("a.csv", content, header=1, separator=",")


def test_padding_and_guards_come_off(desk):
    expected = [{"时间": "2025-05-01", "单号": "0071", "备注": None}]
    assert desk.read("a.csv", "时间    ,单号   ,备注   ,\n2025-05-01 ,0071\t,   ,\n") == expected
    assert desk.read("a.csv", '时间,单号,备注\n2025-05-01\t,"0071  \t","  \t",\n') == expected
    assert desk.read("a.csv", '时间,单号,备注\n"2025-05-01"\t,"0071"\t,\n') == expected
    assert desk.read("a.csv", "时间,单号,备注\n`2025-05-01,`0071,`\n") == expected
    assert desk.read("a.csv", '="时间",单号,备注\n2025-05-01,="0071",=""\n') == expected
    assert desk.read("a.csv", '时间,单号,备注\n2025-05-01,"=""0071""",\n') == expected
    assert not desk.failed


def test_decimal_commas_do_not_pass_for_the_separator(desk):
    assert desk.read("a.csv", "01.05.2025;1,50\n02.05.2025;2,75\n")[0] == {
        "column_1": "01.05.2025",
        "column_2": "1,50",
    }


@pytest.mark.parametrize("form", [",", "xlsx"])
def test_a_header_repeated_on_each_page_is_no_record(desk, form):
    assert desk.read(save(desk, form, [NAMES, *RECORDS[:2], [], NAMES, RECORDS[2]])) == records()
    assert desk.counts["repeated headers left out"] == 1


def test_groups_over_repeated_names(desk):
    rows = desk.read("a.csv", ",2023,,2024,\n地区,男,女,男,女\n青州,1,2,3,4\n")
    assert list(rows[0]) == ["地区", "2023_男", "2023_女", "2024_男", "2024_女"]


@pytest.mark.parametrize("separator", ["\t", ","])
def test_two_stray_quotes_do_not_fuse_records(desk, separator):
    content = 'n,name,kg\n1,a,2\n2,"b,3\n3,c,4\n4,d",5\n5,"two\nlines, whole",6\n'.replace(",", separator)
    assert [row["name"][:3] for row in desk.read("a.csv", content)] == ["a", '"b', "c", 'd"', "two"]


@pytest.mark.parametrize(
    "note", ["以上数据未经审计", "Figures are provisional", "如有出入，请与本局综合科联系"]
)
def test_a_disclaimer_below_names(desk, note):
    assert len(desk.read("a.csv", f"城市,产值\n青州,1\n云州,2\n{note}\n")) == 2


def test_pairs_above_a_table_of_two_columns(desk):
    rows = desk.read("a.csv", "姓名,林一\n账号,6200001234\n\n日期,金额\n2025-05-01,5\n2025-05-02,6\n")
    assert [row["金额"] for row in rows] == ["5", "6"]


def test_a_total_among_names_stays_with_a_warning(desk):
    assert len(desk.read("a.csv", "地区,人口\n青州,1\n云州,2\n全省总计,3\n")) == 3
    assert "footer: 1" in desk.warnings[0]
    assert len(desk.read(save(desk, ",", [NAMES, *RECORDS, *FOOTERS["total"]]), footer=0)) == 4


@pytest.mark.parametrize("form", [",", "xlsx"])
@pytest.mark.parametrize(
    "line",
    [
        ["本页小计", "", "", "18.00", ""],
        ["", "小 计", "", "18.00", "共1笔"],
        ["本月合计：", "", "", "18.00", ""],
    ],
)
def test_subtotals_among_the_records_are_left_out(desk, form, line):
    name = save(desk, form, [NAMES, RECORDS[0], line, *RECORDS[1:], line, *RECORDS * 100, line])
    assert desk.read(name) == records(rows=RECORDS * 101)
    assert len(desk.read(name, footer=0)) == 306


def test_among_names_only_a_subtotal_goes(desk):
    rows = desk.read("a.csv", "地区,人口\n合计,6\n青州,1\n小计,1\n小计量所,2\n承德,3\n本页合计,6\n")
    assert [row["地区"] for row in rows] == ["合计", "青州", "小计量所", "承德"]


@pytest.mark.parametrize(
    ("first", "count"),
    [("王芳,销售", 4), ("陈志远,财务", 4), ("姓名,部门", 3), ("周一,岗位", 3), ("林场长,部门", 3)],
)
def test_a_list_of_people_with_no_header_keeps_the_first(desk, first, count):
    assert len(desk.read("a.csv", f"{first}\n李强,研发\n欧阳雪,人事\n张晓梅,法务\n")) == count


@pytest.mark.parametrize("form", [",", "padded", "xlsx"])
@pytest.mark.parametrize("footer", ["rule and counts", "total", "totals and a note", "labels", "end"])
def test_the_closing_lines_of_an_empty_bill_are_no_records(desk, form, footer):
    name = save(desk, form, [*PREAMBLES["comments"], NAMES, *FOOTERS[footer]])
    assert (desk.read(name), desk.failed) == ([], [])
    assert desk.counts["footnote rows left out"] == sum(map(any, FOOTERS[footer]))


@pytest.mark.parametrize("row", ["#12,open,,", "*明,18.00,,", "合计,1,2,3", "林一,,,"])
def test_a_short_or_only_row_below_a_title_is_a_record(desk, row):
    assert len(desk.read("a.csv", f"名单\n\n甲,乙,丙,丁\n{row}\n")) == 1


@pytest.mark.parametrize("form", [",", "xlsx"])
@pytest.mark.parametrize(
    ("below", "names"),
    [
        (["—", "（万人）", "-"], ["地区", "人口（万人）", "排名"]),
        (["—", "—", "—"], ["地区", "人口", "排名"]),
        (["", "-", "-"], ["地区", "人口", "排名"]),
        (["------", "--", ":---:"], ["地区", "人口", "排名"]),
    ],
)
def test_dashes_below_the_header_belong_to_it(desk, form, below, names):
    rows = [["青州", "12", "3"], ["云州", "-", "-"], ["白沙", "40", "1"]]
    assert desk.read(save(desk, form, [["地区", "人口", "排名"], below, *rows])) == records(names, rows)
    assert not desk.warnings


@pytest.mark.parametrize("form", [",", "xlsx"])
def test_typed_rules_are_no_records(desk, form):
    rule = ["-----"] * 5
    rows = [rule, NAMES, rule, RECORDS[0], rule, *RECORDS[1:], rule, *FOOTERS["total"], rule]
    assert desk.read(save(desk, form, rows)) == records()


def test_a_record_of_missing_values_stays(desk):
    assert len(desk.read("a.csv", "a,b\n1,2\n-,-\n3,4\n")) == 3
    assert len(desk.read("a.csv", "1,2.5\n-,-\n3,4.5\n")) == 3


@pytest.mark.parametrize("label", ["单位", "—", ""])
def test_units_without_brackets_are_mentioned(desk, label):
    desk.read("a.csv", f"地区,人口,面积\n{label},万人,平方公里\n青州,1,2\n云州,3,4\n")
    assert "header: [1, 2]" in desk.warnings[0]


@pytest.mark.parametrize("telephone", ["", "未填", "无"])
def test_a_first_person_who_lacks_a_value_is_no_header(desk, telephone):
    content = f"王芳,销售,{telephone}\n李强,研发,13800000001\n张晓梅,法务,13800000002\n"
    assert [row["column_1"] for row in desk.read("a.csv", content)] == ["王芳", "李强", "张晓梅"]
