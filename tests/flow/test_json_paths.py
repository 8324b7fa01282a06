import subprocess
import sys

import pytest

from windrow.flow.json_paths import JsonPath
from windrow.flow.json_text import parse

VALUE = {"a": None, "b": True, "c": "it's None"}


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{"a": null, "b": true, "c": "it\'s None"}',
        r"{a:null,b:true,c:'it\'s None',}",
        r"/**/ try{jQuery1_2({a:undefined,b:!0,/* it's */c:'it\x27s None'})}catch(e){}",
        "{'a': None, 'b': True, 'c': \"it's None\"}",
        '<p>[1]</p><script>go()</script><script>var x = {}; var y = {a:null,b:true,c:"it\'s None"};</script>',
        r"""<script>window.S = JSON.parse('{"a":null,"b":true,"c":"it\'s None"}')</script>""",
    ],
)
def test_the_ways_sites_send_json(text):
    assert parse(text) == VALUE


@pytest.mark.parametrize(
    "text", ['[{"a": 1}, {"b": 2}', 'cb({"a": [1], "b": "x', "[置顶] 标题", "<p>", "", "[" * 9999]
)
def test_broken_text_gives_no_partial_value(text):
    with pytest.raises(ValueError, match="is not JSON"):
        parse(text)


def test_several_values_need_a_marker():
    page = "<script>var a = {x: 1};</script><script>var b = {x: 2};</script>"
    with pytest.raises(ValueError, match="marker"):
        parse(page)
    assert parse(page, "var b") == {"x": 2}
    with pytest.raises(ValueError, match="does not contain"):
        parse(page, "var c")


def test_half_an_emoji_is_replaced():
    assert parse(r'["\ud83d", "\ud83d\ude00", "\\ud83d"]') == ["\ufffd", "😀", r"\ud83d"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("$.列表[0].n", 1),
        ("列表[-1].n", 2),
        ("$.列表.1.n", 2),
        ("$['a.b']", 3),
        ("$.列表[*].n", [1, 2]),
        ("$.列表[1:].n", [2]),
        ("$.列表[0].*", [1]),
        ("$..n", [1, 2]),
        ("$.列表[5].n", None),
        ("$.gone[*]", []),
    ],
)
def test_paths(path, expected):
    assert JsonPath(path).get({"列表": [{"n": 1}, {"n": 2}], "a.b": 3}) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("$.goods-list[?(@.价格 > 5)].名", ["甲"]),
        ("$.goods-list[?@.价格 == 9.9].价格", ["9.90"]),
        ("goods-list[?@.价格 <= $.most && @.名 != ']'].名", ["乙"]),
        ("$.goods-list[?@.tags[?@ == 'new']].tags.0", ["new"]),
        ("$.goods-list[0]['名', '价格']", ["甲", "9.90"]),
        ("$.goods-list[::-1].名", ["]", "乙", "甲"]),
        ("$..[?match(@.名, '甲|丙')].名", ["甲"]),
        ("$.most[?@ > 1]", []),
    ],
)
def test_filters_unions_and_slices(path, expected):
    goods = '{"名": "甲", "价格": 9.90}, {"名": "乙", "价格": 3, "tags": ["new"]}, {"名": "]", "价格": 1}'
    assert list(map(str, JsonPath(path).get(parse(f'{{"most": 3, "goods-list": [{goods}]}}')))) == expected


@pytest.mark.parametrize("path", ["$.", "$[", "$a", "$.a[?(@.b]", "$.a[?@.b = 1]"])
def test_bad_paths(path):
    with pytest.raises(ValueError, match="cannot be read"):
        JsonPath(path)


def test_polars_is_not_imported():
    code = "import sys, windrow.flow.json_paths, windrow.flow.json_text; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_function_is_not_taken_for_a_missing_key():
    with pytest.raises(ValueError, match="no functions"):
        JsonPath("$.a.length()")
    assert JsonPath("$['length()']").get({"length()": 2}) == 2
