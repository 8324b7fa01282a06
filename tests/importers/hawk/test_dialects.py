"""Hawk's XPath, .NET's patterns and Python 2, without a run."""

import pytest

from windrow.importers.hawk import dotnet, xpath
from windrow.importers.hawk.project import Untranslatable
from windrow.importers.hawk.python2 import Script
from windrow.importers.hawk.super_mode import records
from windrow.web.pages import Page
from windrow.web.parse.tailored import TailoredExtractor


@pytest.mark.parametrize(
    ("markup", "path", "value"),
    [
        ("<table><tr><td>a</td></tr><tr><td>b</td></tr></table>", "/table[1]/tr[2]/td[1]", "b"),
        ("<table><tbody><tr><td>a</td></tr></tbody></table>", "/table[1]/tbody[1]/tr[1]", "a"),
        ("<table id=t><tr><td>a</td></tr></table>", '//*[@id="t"]/tr[1]', "a"),
        ("<table><form><tr><td>a</td></tr></form></table>", "/table[1]/form[1]/tr[1]", "a"),
        ("<tr><td>a</td><td>b</td></tr>", "/tr[1]/td[2]", "b"),
        ("<td>a</td><td>b</td>", "td[2]", "b"),
        ("<title>t</title><p>a", "/title[1]", "t"),
        ("<html><div>a</div></html>", "/html[1]/div[1]", "a"),
        ("<li><b>x</b> <i>y</i> z </li>", "li[1]/#text[2]", "z"),
        ("<li><b>x</b> <i>y</i> z </li>", "li[1]/#text", ""),
        ("<p><b>x</b></p><p>late</p>", "//p/#text[1]", None),
        ("<p><!-- note -->a</p>", "/p[1]/#comment[1]", "note"),
        ("<a href=' /x '>link</a>", "/a[1]/@href[1]", "/x"),
        ("<a>no</a><a href=/x>link</a>", "/a/@href", "link"),
        ("<p><a href=/x>link</a>.</p>", "//@href", "link"),
        ("<p> a\u3000<b>b  c</b><noscript>d</noscript></p>", "//p", "a b  c"),
        ("<p title='a/b'>x</p><b>y</b>", "//p[@title='a/b'] | //i", "x"),
    ],
)
def test_a_path_finds_in_a_browsers_tree_what_it_found_in_hawks(markup, path, value):
    extractor = TailoredExtractor(None, {"x": xpath.standard(path)}, True, True, [])
    assert extractor.rows(Page("http://127.0.0.1/", markup)) == [[value]]


def test_fields_are_appended_to_their_root():
    paths = {"own": "/@id[1]", "all": "/", "cell": "/tr[1]/td[2]", "deep": "//b"}
    fields = {name: xpath.standard(path, "//table") for name, path in paths.items()}
    page = Page("", "<b>out</b><table id=7><tr><td>a</td><td><b>in</b></td></tr></table>")
    assert TailoredExtractor("//table", fields, True, True, []).rows(page) == [["7", "a in", "in", "in"]]


def test_a_root_is_inferred_where_the_paths_part():
    paths = ["/ul[1]/li[1]/a[1]", "/ul[1]/li[3]/b[1]"]
    assert xpath.common_root(paths) == ("/ul[1]/li", ["/a[1]", "/b[1]"])


def test_named_groups_are_numbered_last():
    pattern = dotnet.pattern(r"(?'y'\d{4})-(\d\d)")
    assert dotnet.replacement(r"$1\${y}$2$9$$", pattern) == r"\g<2>\\\g<1>\g<1>$$9$$"


@pytest.mark.parametrize(
    ("script", "result"),
    [
        ("int(value)/2", 3),
        ("-int(value)/2, int(value)/2.0, n/2, (n + 1)/(n - 5)/1", (-4, 3.5, 3, 4)),
        ("x = n\r\nx /= 2\r\nx\r\n ", 3),
        ("print 'a'\n{1: 2}.has_key(1) and unicode(len(xrange(3))) <> u'4'", True),
        ("map(int, '12') + {3: 0}.keys()", [1, 2, 3]),
        ("value > 100, None < 0, n < 10, 1 < n < 3", (True, True, True, False)),
        ("round(2.5), round(-0.125, 2), str(0.1 + 0.2), cmp(1, 2)", (3.0, -0.13, "0.3", -1)),
        ("def f(row):\r\n\tif row:\r\n        \treturn row * 2;\r\nf(value)", "77"),
        ("[row/2 for row in (4, 5)]", [2, 2]),
        ("名字 = '中文'; len(名字)/2", 1),
        ("x = 1", None),
    ],
)
def test_a_script_keeps_its_meaning(script, result):
    made, variables = Script(script, {"value": "str"}), {"value": "7", "n": 7}
    exec("\n".join([*made.helpers.values(), made.body]), variables)
    assert eval(made.result, variables) == result


@pytest.mark.parametrize(
    "script", ["import clr", "from System.IO import File", "if value", "sorted([], cmp=min)", "'a'.decode()"]
)
def test_a_script_that_cannot_keep_its_meaning_is_refused(script):
    with pytest.raises(Untranslatable):
        Script(script, {})


@pytest.mark.parametrize(
    ("response", "root"),
    [
        ('{"List": [{"Id": 1}, {"Id": 2}]}', "/root[1]/list[1]/item"),
        ('{"a": "[{\\"Id\\": 1}, {\\"Id\\": 2}]"}', "/root/a/item"),
        ("var x={rows:[{id:1},{id:2}]};", "/root/body/item/declarations/item/init/rows/elements/item"),
        ('{"html": "<p id=1>a</p><br><p id=2>b</p>"}', "/root/html/div/item"),
    ],
)
def test_super_mode_expands_what_strings_hold(response, root):
    assert records(response, root, {"id": "./id[1]"}) == [{"id": "1"}, {"id": "2"}]
