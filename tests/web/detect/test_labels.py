import pytest
from support.layouts import hanzi, repeat
from support.record_pages import PROSE, cards, site

from windrow.web.detect.lists import find_main
from windrow.web.detect.newcomers import newcomers
from windrow.web.detect.records import find_record
from windrow.web.learning.examples import learn_examples
from windrow.web.learning.template import learn_template
from windrow.web.pages import Page


def page(main):
    return Page("http://site.test/a/1.html", site("青禾", f"<h1>青禾</h1>{main}"))


def values(main):
    (row,) = find_record(page(main)).rows
    return {name: value for name, value in row.items() if name != "title"}


def notice(*lines):
    return page("".join(f"<p>{line}</p>" for line in ("项目编号：Z-1", *lines)))


@pytest.mark.parametrize(
    ("buyer", "agent"),
    [
        (["1.采购人信息", "名称：甲局"], ["2.代理机构信息", "名称：乙公司"]),
        (["采购人：甲局", "地址：东街"], ["代理机构：乙公司", "地址：西街"]),
    ],
)
def test_a_repeated_label_stays_with_its_party(buyer, agent):
    pages = [
        notice(*buyer, "电话：111", *agent, "电话：222"),
        notice(*buyer, "传真：", *agent, "电话：444"),
        notice(*agent, "电话：666", *buyer, "传真：", "电话：555"),
    ]
    learned = learn_examples(pages, {"采购人 电话": "111", "代理机构 电话": "222"})
    for listing in (learned, learn_template(pages), find_record(pages[0])):
        rows = [listing.on(each).rows[0] for each in pages]
        phones = [(row["采购人 电话"], row["代理机构 电话"]) for row in rows]
        assert phones == [("111", "222"), (None, "444"), ("555", "666")]
    alone = notice(*agent, "电话：7")
    assert newcomers(alone.document, alone, find_record(pages[0]).known) == {}


def tiles(*pairs):
    return "<div>" + "".join(f"<div><p>{above}</p><p>{below}</p></div>" for above, below in pairs) + "</div>"


def test_a_label_may_stand_below_its_value():
    figures = tiles(("3室2厅", "户型"), ("118.5㎡", "面积"), ("南北", "朝向"))
    assert values(figures) == {"户型": "3室2厅", "面积": "118.5㎡", "朝向": "南北"}


@pytest.mark.parametrize("above", [("1", "2", "3"), ("2019", "2021", "2022年")])
def test_steps_and_events_are_no_labels(above):
    assert values(tiles(*zip(above, ("注册", "审核", "上市"), strict=True))).keys() <= {"text"}


def test_a_form_that_shows_a_record_is_read():
    form = """<table><tr><td>企业：<td><input readonly value="青禾农业"><td>编号：<td><input value="SC1">
    <tr><td>状态：<td><select><option>注销<option selected>有效</select><td>范围：<td><textarea>茶叶</textarea>
    <tr><td>类型：<td><label><input type=radio>个体</label><label><input type=radio checked>企业</label>
    <td>口令：<td><input type=password value="x"><input type=hidden value="y"></table>
    <div><label>法人</label><div><input disabled value="林青"></div></div>
    <form><p>搜索：<input value="请输入关键字"><input type=submit></p></form>"""
    assert find_main(page(form)).rows == [
        {
            "title": "青禾",
            "企业": "青禾农业",
            "编号": "SC1",
            "状态": "有效",
            "范围": "茶叶",
            "类型": "企业",
            "法人": "林青",
        }
    ]


def test_a_label_that_spans_rows_has_all_their_values():
    table = "<table><tr><th rowspan=2>电话<td>0717-111<tr><td>139<tr><th>法人<td>林青</table>"
    assert values(table) == {"电话": "0717-111\n139", "法人": "林青"}


def test_a_records_table_is_read_by_its_headers():
    def award(rows):
        labels = "".join(
            f"<p>{label}：某某</p>" for label in ("编号", "方式", "地点", "品目", "期限", "评委")
        )
        return page(f"{labels}<table><tr><th>供应商<th>金额{rows}</table>")

    found = find_main(award("<tr><td>甲公司<td>12万元"))
    (later,) = found.on(award("<tr><td>乙公司<td><tr><td>丙公司<td>3万元")).rows
    assert (found.rows[0]["供应商"], found.rows[0]["金额"]) == ("甲公司", "12万元")
    assert (later["供应商"], later["金额"]) == ("乙公司\n丙公司", "\n3万元")


@pytest.mark.parametrize("count", [100, 400])
def test_a_book_is_not_its_chapters_unless_they_are_all_there_is(count):
    chapters = f"<ul>{repeat(count, lambda n: f'<li><a href=/{n}>第{n + 1}章 {hanzi(n, 6)}</a>')}</ul>"
    about = "<p>作者：林青</p><p>状态：连载中</p><p>字数：12万</p>"
    assert [row["作者"] for row in find_main(page(about + chapters)).rows] == ["林青"]
    assert len(find_main(page(chapters)).rows) == count


def test_a_brief_job_is_not_its_suggestions():
    job = "<b>15-25K</b><p>武汉 | 3-5年 | 本科</p><h3>职位描述</h3><p>做报表</p>"
    (row,) = find_main(page(f"{job}<div><h3>相关推荐</h3>{cards(8)}</div>")).rows
    assert row["salary"] == "15-25K"


def test_the_help_of_a_search_form_makes_no_record():
    form = f"<form><p>{PROSE * 3}</p><input type=text></form><p>提示：多输几个字</p><p>范围：全站</p>"
    assert len(find_main(page(f"<div>{form}</div>{cards(6)}")).rows) == 6


def test_a_tables_columns_are_found_where_a_later_page_has_them():
    def table(*names):
        rows = repeat(5, lambda n: "<tr>" + "".join(f"<td>{name}{n}" for name in names))
        return page(f"<table><tr>{''.join(f'<th>{name}' for name in names)}{rows}</table>")

    found = find_main(table("企业", "法人", "联系人", "地址"))
    moved = found.on(table("序号", "企业", "联系人", "法人", "地址")).rows[0]
    assert moved == {"企业": "企业0", "法人": "法人0", "联系人": "联系人0", "地址": "地址0"}
    assert found.on(table("企业", "联系人", "地址")).rows[0] == moved | {"法人": None}
