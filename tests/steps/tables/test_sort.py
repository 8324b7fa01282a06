import random

import pytest

from windrow.errors import WindrowError
from windrow.tables.operators import spill

PLACES = ["B", "a", "安庆", "北京", "蚌埠", "长沙", "长治", "成都", "重庆", "西安", "厦门", "中山", "重点"]
PEOPLE = ["黎明", "李", "李安", "李白", "陆游", "罗成", "吕布", "曾参", "张三", "张一", "章丘"]


def ordered(flows, values, by):
    return [row["value"] for row in flows.rows(f"- rows: {values}\n- sort: {by}")]


@pytest.mark.parametrize("values", [PLACES, PEOPLE])
def test_chinese_goes_by_pinyin(flows, values):
    mixed = random.Random(1).sample(values, len(values))
    assert ordered(flows, ["", *mixed], "value") == [*values, ""]
    assert ordered(flows, ["", *mixed], "value desc") == [*values[::-1], ""]


@pytest.mark.parametrize("compare", ["code_point", "exact", "caseless"])
def test_other_ways_keep_the_order_of_unicode(flows, compare):
    assert ordered(flows, PEOPLE, f"[{{column: value, compare: {compare}}}]") == sorted(PEOPLE)


def test_pinyin_holds_across_batches_on_disk(flows, monkeypatch):
    monkeypatch.setattr(spill, "MEMORY", 1 << 20)
    names = [name for name in PLACES[::-1] for _ in range(10_000)]
    (flows.folder / "a.csv").write_text("\n".join(["城市,n", *(f"{name},1" for name in names)]), "utf-8")
    assert [row["城市"] for row in flows.rows("- read_file: a.csv\n- sort: 城市")] == names[::-1]


@pytest.mark.parametrize("between", ["", "- python: \"{'m': 1}\"\n"])
def test_a_name_that_ends_in_a_direction_is_a_name(flows, between):
    rows = "- rows: [{Item Desc: b, n: 1}, {Item Desc: a, n: 2}, {Item Desc: c, n: 3}]\n" + between
    for by, expected in [("Item Desc", [2, 1, 3]), ("Item Desc desc", [3, 1, 2]), ("n DESC", [3, 2, 1])]:
        assert [row["n"] for row in flows.rows(f"{rows}- sort: {by}")] == expected
    with pytest.raises(WindrowError, match='the column "price"'):
        flows.rows(f"{rows}- sort: price desc")
