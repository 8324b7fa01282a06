import pytest

from windrow.errors import WindrowError
from windrow.studio.details import reader_for
from windrow.studio.page_view import View
from windrow.studio.picking import detect, numbered_paging
from windrow.studio.pointing import Pick, pick
from windrow.web.pages import Page
from windrow.web.parse.selectors import Extractor

PAGE = """<h1>茶叶</h1><ul class=main>
<li class=item><a href=/1>龙井</a><span class=price>88</span><p><i>浙江</i><i>春</i></p></li>
<li class=item><a href=/2>普洱</a><p><i>云南</i><i>秋</i></p></li>
<li class="item ad"><a href=/x>广告</a><span class=price>1</span></li>
<li class=item><a href=/3>毛峰</a><b class=sale>45</b><p><i>安徽</i><i>夏</i></p></li>
</ul><ol><li><a href=/4>白茶</a></li><li><a href=/5>黑茶</a></li></ol>"""


class Picker:
    def __init__(self, markup=PAGE, each=None, **fields):
        self.view, self.each, self.fields = View(Page("http://tea.example/", markup)), each, fields

    def click(self, text, **how):
        element = [each for each in self.view.elements if each.text == text][-1]
        picked = pick(
            self.view, Pick(each=self.each, fields=self.fields, element=self.view.numbers[element], **how)
        )
        self.each, self.fields = picked.each, picked.fields
        return self.column(picked.field or next(iter(self.fields)))

    def column(self, name):
        return [row[0] for row in Extractor(self.each, {name: self.fields[name]}).rows(self.view.page)]


def test_a_click_takes_its_peers_and_shifts_nothing():
    picker = Picker(each="li.item", name="a")
    assert picker.click("88") == ["88", None, "1", None]
    assert picker.click("秋") == ["春", "秋", None, "夏"]
    assert picker.click("毛峰", attribute="href")[0] == "http://tea.example/1"
    assert picker.click("茶叶") == ["茶叶"] * 4


def test_the_first_click_finds_the_list():
    assert Picker().click("普洱")[:2] == ["龙井", "普洱"]


@pytest.mark.parametrize("selector", ["span.price", "./span"])
def test_a_second_example_fills_the_gaps(selector):
    assert Picker(each="li.item", price=selector).click("45", action="also", field="price") == [
        "88",
        None,
        "1",
        "45",
    ]


def test_a_second_example_corrects_a_column_or_widens_the_list():
    assert Picker(each="li.item", at="i").click("秋", action="also", field="at") == ["春", "秋", None, "夏"]
    assert Picker(each="li.item", name="a").click("白茶", action="also", field="name")[-3:] == [
        "毛峰",
        "白茶",
        "黑茶",
    ]


def test_a_record_is_excluded_by_its_markup():
    assert Picker(each="li.item", name="a").click("广告", action="exclude") == ["龙井", "普洱", "毛峰"]


def test_a_record_is_not_excluded_by_its_position():
    """On the next page, that position holds a good record."""
    with pytest.raises(WindrowError, match="Filter it out"):
        Picker("<ul>" + "".join(f"<li><a>{n}</a>" for n in range(6)), each="li", name="a").click(
            "0", action="exclude"
        )


def test_marks_are_the_elements_that_values_come_from():
    view = Picker().view
    found = view.matches("li.item", {"link": "./a/@href", "price": "span::text"})
    assert [view.elements[number].text for number in found.fields["link"]] == ["龙井", "普洱", "广告", "毛峰"]
    assert [number is not None for number in found.fields["price"]] == [True, False, True, False]
    assert f'data-windrow="{found.fields["link"][0]}">龙井' in view.content().html


def test_bare_text_after_a_label_is_marked_by_its_parent():
    view = Picker("<p>地址：东街<br></p><p>电话：123<br></p><li><b>户型</b>三室</li>").view
    fields = {
        "phone": '(substring-after(//p/text()[starts-with(normalize-space(), "电话：")], "："))',
        "rooms": '//b[. = "户型"]/following-sibling::node()[1]',
    }
    marked = view.matches(None, fields).fields.values()
    assert [view.elements[number].text for (number,) in marked] == ["电话：123", "户型三室"]


def test_a_label_that_the_first_detail_page_lacks_is_read_too():
    def page(*labels):
        return Page("http://tea.example/", "".join(f"<p>{label}：某个值</p>" for label in labels))

    pages = [page("产地", "等级"), page("产地", "等级", "年份"), page("产地", "年份", "闲话")]
    step = reader_for(pages, taken=["产地"])
    assert list(step.options["fields"]) == ["detail_产地", "等级", "年份", "闲话"]


def test_an_article_does_not_overwrite_the_lists_columns():
    story = "".join(f"<p>{'今年的春茶比往年早了五天，茶农忙着采摘。' * 4}第{n}段。</p>" for n in range(5))
    html = f"<title>春茶</title><h1>春茶开采</h1><p>2024年3月20日 来源：茶讯</p><article>{story}</article>"
    step = reader_for([Page("http://tea.example/", html)], taken=["date", "link"])
    assert list(step.options["fields"]) == ["title", "detail_date", "来源", "text"]


def test_an_address_with_a_page_number_is_paged():
    view = View(Page("", '{"items": [{"id": 1}, {"id": 2}, {"id": 3}]}'))
    assert (
        numbered_paging(view, "http://tea.example/api?kind=7&page=1")["url"]
        == "http://tea.example/api?kind=7&page={page}"
    )
    assert numbered_paging(view, "http://tea.example/api?kind=7") is None


def test_json_keeps_its_digits_and_has_its_list_found():
    view = View(Page("http://tea.example/", '{"items": [{"id": 110101199003074514}, {"id": 2}, {"id": 3}]}'))
    assert '"110101199003074514"' in view.content().json_text
    assert detect(view).lists[0].rows == 3
