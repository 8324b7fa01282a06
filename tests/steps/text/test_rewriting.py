import pytest
from support.cells import cause, values


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"find": ".", "with": "$1"}, "a$1b$112"),
        ({"find": [".", ".b"], "with": "$0"}, "a$0$012"),
        ({"find": "b", "with": "[$0$$]", "regex": True}, "a.[b$].12"),
        ({"find": r"(\d)(?<last>\d)", "with": r"\g<last>x\1", "regex": True}, "a.b.2x1"),
        ({"find": r"(?<=b)\.", "regex": True}, "a.b12"),
    ],
)
def test_replace(options, expected):
    assert values("replace", ["a.b.12", None], **options) == [expected, None]


@pytest.mark.parametrize("cells", [["ab1", "ab", "x", None], ["abab1ab", "aabb", "ab2", "", None]])
def test_a_text_is_removed_wherever_it_stands(cells):
    assert values("replace", cells, find="ab") == [cell and cell.replace("ab", "") for cell in cells]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("电 话：0571-5550101", "0571-5550101"),
        ("　联　系　人 : 张三", "张三"),
        ("网址：http://example.com", "http://example.com"),
        ("时间:12:30", "12:30"),
        ("电话1：13800138000", "13800138000"),
        ("注册资本（万元）：50", "50"),
        ("E-mail:a@example.com", "a@example.com"),
        ("传真：", ""),
    ],
)
def test_labels_are_stripped(text, expected):
    assert values("strip_label", [text]) == [expected]


def test_other_colons_are_not_labels():
    texts = [
        "http://a.cn",
        "详见 https://a.cn",
        "12:30",
        "下午3：30",
        r"C:\data",
        "mailto:a@b.cn",
        "好，他说：行",
    ]
    assert values("strip_label", texts) == texts


def test_named_labels():
    assert values("strip_label", ["电 话:1", "注意：2"], labels="电话：") == ["1", "注意：2"]


def test_half_width():
    texts = ["Ａ座（东门），１２：３０：４５；￥１，２３４！", "（０５７１）　８８"]
    assert values("half_width", texts) == ["A座（东门），12:30:45；￥1,234！", "(0571) 88"]
    assert values("half_width", ["青禾（杭州）"], punctuation=True) == ["青禾(杭州)"]


@pytest.mark.parametrize("options", [{"as": "html"}, {"as": "url"}, {"as": "form", "encoding": "gb2312"}])
def test_escaping_can_be_undone(options):
    texts = ["<a href='x'>&amp; 镕+1 100%</a>", "plain", "", None]
    escaped = values("escape", texts, **options)
    assert "<" not in escaped[0]
    assert values("unescape", escaped, **options) == texts


def test_unescape_leaves_a_query_string_alone():
    assert values("unescape", ["?a=1&copy=2&amp;b&nbsp;&#20013;"], as_="html") == ["?a=1&copy=2&b\xa0中"]


def test_the_wrong_encoding_fails_the_row():
    assert '"encoding"' in cause("unescape", "%D6%D0%CE%C4", as_="url")
    assert values("unescape", ["%D6%D0%CE%C4"], as_="url", encoding="gbk") == ["中文"]


def test_hash_is_the_standard_digest():
    assert values("hash", ["abc", None]) == [
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
        None,
    ]
