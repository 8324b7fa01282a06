import json
from datetime import date
from decimal import Decimal

import polars as pl
import pytest

from windrow.errors import WindrowError
from windrow.tables import frames
from windrow.tables.files import decoding

ROWS = [{"名": "青禾农业", "n": 1, "tags": ["a"]}, {"名": "007", "n": None, "tags": {"b": 2}}]
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize(
    "content",
    [json.dumps(ROWS), json.dumps(ROWS, indent=2), LINES, LINES.encode("gbk"), f"\ufeff{LINES}\r\n\r\n"],
)
def test_json_keeps_its_types(desk, name, content):
    assert desk.read(name, content) == ROWS


def test_types_and_columns_are_the_same_in_every_batch(desk, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 64)
    desk.put("a.jsonl", '{"price":1,"code":1}\n' * 20 + '{"price":2.5,"code":"x","late":true}\n')
    chunks = desk.chunks("a.jsonl")
    chunks += desk.chunks("a.jsonl", chunks[-2].cursor)
    assert len(chunks) > 3
    assert all(
        c.rows.schema == {"price": pl.Float64, "code": frames.JSON, "late": pl.Boolean} for c in chunks
    )
    assert chunks[-1].rows.rows() == chunks[-2].rows.rows()


def test_long_numbers_keep_every_digit(desk):
    line = '{"id":123456789012345678901234,"sum":12345678901234567.89,"n":9007199254740993}\n'
    desk.put("a.jsonl", line)
    desk.write("b.jsonl", desk.frame("a.jsonl"))
    assert desk.text("b.jsonl") == line


def test_a_broken_line_fails_alone(desk):
    assert desk.read("a.jsonl", '{"a":1}\n\n{"a":\n{"a":NaN}\n') == [{"a": 1}, {"a": None}]
    assert [(text, cause[:15]) for text, cause in desk.failed] == [('{"a":', "a.jsonl, row 3:")]


def test_a_broken_document_names_its_line(desk):
    with pytest.raises(WindrowError, match=r"a\.json.*line 3"):
        desk.read("a.json", '[\n{"a":1},\n{"a":}\n]')


def test_rows_inside_an_envelope(desk):
    document = {"code": 0, "data": {"list": ROWS}}
    assert desk.read("a.json", json.dumps(document)) == ROWS
    assert "$.data.list" in desk.warnings[0]
    assert desk.read("a.json", records="$") == [document]
    with pytest.raises(WindrowError, match='Did you mean "list"'):
        desk.read("a.json", records="data.lst")


def test_xml_records_are_found_and_nesting_is_kept(desk):
    content = """<?xml version="1.0" encoding="GBK"?>
    <r xmlns:x="urn:x"><title>名录</title><list>
      <firm id="01"><x:名称>青禾农业&amp;科技</x:名称><tel>1</tel><tel>2</tel></firm>
      <firm id="02"><名称><![CDATA[<云杉>]]></名称><addr city="青州"/></firm>
    </list></r>"""
    assert desk.read("a.xml", content.encode("gbk"), row_column="line") == [
        {"id": "01", "名称": "青禾农业&科技", "tel": ["1", "2"], "addr": None, "line": 3},
        {"id": "02", "名称": "<云杉>", "tel": None, "addr": {"city": "青州"}, "line": 4},
    ]
    assert desk.read("a.xml", records="tel") == [{"tel": "1"}, {"tel": "2"}]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE r [<!ENTITY e "x">]><r><a>&e;</a></r>', "entity"),
        ('<!DOCTYPE r SYSTEM "r.dtd"><r><a>&e;</a></r>', "entity"),
        ("<r>\n<a></r>", "line 2"),
        ("<a>" * 200, "nest"),
    ],
)
def test_xml_refusals_name_the_cause(desk, content, cause):
    with pytest.raises(WindrowError, match=cause):
        desk.read("a.xml", content)


@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.xml", "a.parquet", "a.xlsx", "a.csv", "a.tsv"])
@pytest.mark.parametrize("count", [1, 3])
def test_text_reads_back_exactly(desk, name, count):
    rows = [{"名称": ' 青禾,"农"\r\n<业>\t&', "code": "007", "Code": "=1+1"}] * count
    desk.write(name, rows)
    assert desk.read(name) == rows


def test_parquet_keeps_types(desk):
    rows = [{"day": date(2024, 3, 5), "sum": Decimal("1.50"), "json": {"a": [1]}, "none": None}]
    desk.write("a[1].parquet", rows)
    assert desk.read("a[1].parquet") == rows
    pl.DataFrame({"list": [[1, 2]], "struct": [{"a": "x"}]}).write_parquet(desk.folder / "b.parquet")
    assert desk.read("b.parquet") == [{"list": [1, 2], "struct": {"a": "x"}}]
    with pytest.raises(WindrowError, match=r"c\.parquet"):
        desk.read("c.parquet", "not parquet")


def test_lines_and_whole_text(desk):
    text = "第一行,有逗号\r\n\r\n第二行\r\n"
    desk.put("a.txt", text.encode("gbk"))
    assert desk.read("a.txt", row_column="n") == [
        {"line": "第一行,有逗号", "n": 1},
        {"line": "第二行", "n": 3},
    ]
    assert desk.read("a.txt", format="text") == [{"text": text}]
    assert desk.read("b.txt", "名\t值\r\n甲\t1\r\n".encode("utf-16")) == [{"名": "甲", "值": "1"}]
