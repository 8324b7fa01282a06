from support.layouts import framed, repeat, words

from windrow.web.detect.examples import find_like, find_text
from windrow.web.pages import Page


def shop(start):
    def item(n):
        price = f'<span class="price">${n}.50</span>' if n % 4 != 3 else ""
        return f'<div class="item"><a href="/p/{n}">{words(n)}</a>{price}</div>'

    return Page("http://site.test/", framed(repeat(4, item, start)))


def test_one_value_gives_its_column_on_every_page():
    found = find_like([shop(0), shop(4)], ["$1.50"])
    assert (found.each, found.selector) == ("div.item", "span.price")
    assert found.values == [["$0.50", "$1.50", "$2.50", None], ["$4.50", "$5.50", "$6.50", None]]


def test_examples_may_be_elements_links_or_on_different_pages():
    pages = [shop(0), shop(4)]
    titles = [words(n) for n in range(4, 8)]
    assert find_like(pages, [pages[0].document.select_one(".item a")]).values[1] == titles
    assert find_like(pages, [words(1), words(6).upper()]).values[1] == titles
    assert find_like(pages, ["http://site.test/p/2"]).selector == "a::attr(href)"


def test_a_detail_value_follows_its_label_to_other_pages():
    first = Page("", "<table><tr><th>City<td>Hull<tr><th>Phone<td>123<tr><th>Fax<td>9</table>")
    second = Page("", "<table><tr><th>Phone<td>456<tr><th>Fax<td>8</table>")
    assert find_like([first, second], ["123"]).values == [["123"], ["456"]]


def test_a_selector_that_holds_on_one_page_only_loses():
    pages = [
        Page("", f'<p>x</p><div class="{look} total">{n}</div>') for look, n in (("sale", 17), ("new", 4))
    ]
    assert find_like(pages, ["17"]).values == [["17"], ["4"]]


def test_examples_that_are_absent_or_unalike_give_none():
    assert find_like([shop(0)], ["nowhere"]) is None
    assert find_like([shop(0)], []) is None


def test_a_text_is_found_across_tags_in_attributes_and_in_scripts():
    page = Page("", '<script>x = "green tea"</script><img alt="Green tea"><p class="n">Green <b>tea</b></p>')
    assert [each.selector for each in find_text(page, "green  tea")] == ["p.n", "img::attr(alt)", "script"]
