import pytest

from windrow.web.pages import Page
from windrow.web.parse.selectors import BadSelector, Extractor
from windrow.web.parse.tailored import TailoredExtractor

STYLE = """<style>/* .note {display: none} */ .decoy, i#trap {color: red; display: none}
.pane {display: none} .pane.open {display: block} @media (max-width: 600px) {.wide {display: none}}</style>
<style media="print">.screen {display: none}</style>"""


def page_of(markup):
    return Page("http://site.test/", f"{STYLE}<main>{markup}</main>")


def value(markup, selector="main"):
    return Extractor(None, {"value": selector}).rows(page_of(markup))[0][0]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ('1<i style="color: red; DISPLAY : none !important">9</i>5', "15"),
        ('<b hidden>x</b>3<b style="visibility:hidden">1</b>0<noscript>Turn on scripts</noscript>', "30"),
        ('1<b class="a decoy">9</b><i id="trap">9</i>5', "15"),
        (
            '<b class="pane open">1</b><b class="wide">2</b><b class="note">3</b><b class="screen">4</b>',
            "1234",
        ),
        ('<b class="decoy" style="display: inline">1</b>5', "15"),
        ("<ruby>茶<rp>(</rp><rt>chá</rt><rp>)</rp></ruby>叶", "茶叶"),
        ("<p>12</p><p>34</p>", "12\n34"),
        ("1 <div>\n <ul>\n <li> 2 </li>\n <li>3</ul></div><p>&nbsp;</p>4", "1\n2\n3\n4"),
        ("1 <br>\n 2<br><br>3", "1\n2\n\n3"),
        ('<div style="display:inline-block">1</div>2<b style="display:block">3</b>', "12\n3"),
        ("<table><tr><td>1<td>2<tr><th>3<td>4</table>", "1\t2\n3\t4"),
        ("<b>1</b><span>2</span> <a>3</a>", "12 3"),
        ("3.2×10<sup>-4</sup> m<sup>2</sup>", "3.2×10⁻⁴ m²"),
        ('72<sup><a href="#n">1</a></sup>, 8<span style="vertical-align:super">2</span>', "72¹, 8²"),
        ("72<sup>[1]</sup> 1<sup>st</sup> 19<sup>.99</sup>", "72[1] 1st 19.99"),
        ("<sup>15</sup>", "15"),
        ("CO<sub>2</sub> 101<sub>2</sub>", "CO2 101₂"),
    ],
)
def test_text_is_what_a_reader_sees(markup, text):
    assert value(markup) == text


def test_hidden_text_can_be_asked_for():
    markup = "<p>1<b hidden>9</b></p><p>5</p>"
    assert (value(markup, "b"), value(markup, "(string(//main))")) == ("9", "195")


@pytest.mark.parametrize("selector", ["img::attr(src)", "//img/@src", "(//main/img/@src)[1]"])
@pytest.mark.parametrize(
    "attributes",
    [
        'src="wait.gif" data-src="/a.jpg"',
        'data-lazy="true" data-original=" a.jpg " src=""',
        'src="data:image/gif;base64,R0" data-srcset="a.jpg 1x, b.jpg 2x"',
        'src="a.jpg" data-lazy-img="done" data-url="/item/1" srcset="b.jpg 2x"',
    ],
)
def test_a_lazy_picture_gives_its_real_address(attributes, selector):
    assert value(f"<img {attributes}>", selector) == "http://site.test/a.jpg"


@pytest.mark.parametrize(
    ("selector", "text"),
    [
        ("a::all", "绿茶\n红茶"),
        ("//a::all", "绿茶\n红茶"),
        ("div::all", "绿茶\n红茶"),
        ("a::attr(href)::all", "http://site.test/1\nhttp://site.test/2"),
        ("a[hidden]::all", "旧"),
        ("h1::all", None),
    ],
)
def test_all_matches(selector, text):
    assert (
        value('<div><a href="1">绿茶</a><a hidden>旧</a><a></a><div><a href="2">红茶</a>', selector) == text
    )


def test_all_matches_in_json_and_a_bad_selector():
    page = Page("http://site.test/", '{"list": [{"tags": ["a", 2]}, {}]}')
    assert Extractor("$.list", {"tags": "$.tags[*]::all"}).rows(page) == [["a\n2"], [None]]
    with pytest.raises(BadSelector, match=r'^"a\[" is not valid CSS'):
        value("", "a[::all")


def test_flows_from_hawk_keep_its_answers():
    page = page_of('<p>1<b hidden>9</b><sup>2</sup></p><p>3</p><img src="wait.gif" data-src="a.jpg">')
    fields = dict(enumerate(["main", "//img/@src", "img::attr(src)", "p::all"]))
    rows = TailoredExtractor(None, fields, True, True, []).rows(page)
    assert rows == [["1 9 2 3", "wait.gif", "wait.gif", "1 9 2\n3"]]
