import random

import pytest

from windrow.errors import WindrowError
from windrow.tables import frames
from windrow.tables.files import decoding, read_csv

CLEAN = "代码,名称,电话\n001,青禾农业,0531\n002,云杉科技,\n"
ROWS = [
    {"代码": "001", "名称": "青禾农业", "电话": "0531"},
    {"代码": "002", "名称": "云杉科技", "电话": None},
]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("gbk", "utf-8-sig", "utf-16")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n", "\n  \n", ",,\n", "\n,,\n")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        CLEAN.rstrip(",\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "企业名录\n\n" + CLEAN,
        "企业名录,,\n,,单位：家\n" + CLEAN + ",,\n注：数据为虚构。,,\n2.另一条。\n",
        '"代码","名称","电话"\n"001","青禾农业","0531"\n"002","云杉科技",""\n',
        CLEAN.replace("名称", " 名称 "),
    ],
)
def test_files_as_people_save_them_read_like_the_clean_one(desk, content):
    assert desk.read("a.csv", content) == ROWS
    assert not desk.failed


@pytest.mark.parametrize(("word", "encoding"), [("Müller", "cp1252"), ("杭州市", "gbk"), ("臺北市", "big5")])
def test_a_few_words_among_much_ascii(desk, word, encoding):
    names = [word if n % 50 == 7 else "plain" for n in range(500)]
    content = "id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names))
    assert [row["name"] for row in desk.read("a.csv", content.encode(encoding))] == names


def test_a_page_in_a_cell_does_not_declare_the_files_encoding(desk):
    assert desk.read("a.jsonl", '{"页面": "<meta charset=gbk>青禾"}') == [{"页面": "<meta charset=gbk>青禾"}]


@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_text_that_cannot_be_detected_asks_for_its_encoding(desk, name, encoding):
    with pytest.raises(WindrowError, match='set "encoding"'):
        desk.read(name, CLEAN.encode(encoding))
    assert desk.read("a.csv", CLEAN.encode(encoding), encoding=encoding) == ROWS


def test_gbk_that_starts_after_much_ascii(desk, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 1 << 16)
    rows = desk.read("a.csv", ("id,name\n" + "1,plain\n" * 60_000 + "2,青禾农业科技\n").encode("gbk"))
    assert rows[-1] == {"id": "2", "name": "青禾农业科技"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"2,b,surplus", "3 cells"),
        (b'2,"never closed', "quotes"),
        (b'2,"he said "so" twice"', "quotes"),
        (b"2,\xff\xfe", "encoding"),
    ],
)
def test_a_malformed_line_fails_alone_under_its_excel_row_number(desk, line, cause):
    content = b'id,text\n1,"two\nlines"\n\n' + line + b'\n3,c\n4,"d"\n'
    rows = desk.read("a.csv", content, encoding="utf-8", row_column="row")
    assert [(row["id"], row["row"]) for row in rows] == [("1", 2), ("3", 5), ("4", 6)]
    ((text, why),) = desk.failed
    assert text.startswith("2,")
    assert why.startswith("a.csv, row 4: ")
    assert cause in why


def test_inch_marks_are_text(desk):
    rows = desk.read("a.csv", 'size,n\n5" disk,1\nplain,2\n3" disk,3\n')
    assert [row["size"] for row in rows] == ['5" disk', "plain", '3" disk']


def test_every_column_gets_a_name_of_its_own(desk):
    assert desk.read("a.csv", "a,a,A,,a_2,*\n1,2,3,4,5,6\n") == [
        {"a": "1", "a_3": "2", "A": "3", "column_4": "4", "a_2": "5", "*": "6"}
    ]


def test_a_list_keeps_its_header_when_values_hold_separators(desk):
    assert desk.read("a.csv", "url\nx\ny,z\nw\n") == [{"url": "x"}, {"url": "w"}]
    assert len(desk.failed) == 1
    assert desk.read("b.csv", "tags\na;b\nc;d\ne;f\n") == [{"tags": "a;b"}, {"tags": "c;d"}, {"tags": "e;f"}]


def test_a_sparse_last_row_is_data(desk):
    assert desk.read("a.csv", "a,b,c\n1,2,3\n\n注册资本,,\n")[-1] == {"a": "注册资本", "b": None, "c": None}


def test_a_merged_header_saved_as_csv(desk):
    rows = desk.read("a.csv", "表1,,,\n地区,人口,,面积\n,男,女,\n青州,1,2,3\n")
    assert rows == [{"地区": "青州", "人口_男": "1", "人口_女": "2", "面积": "3"}]


def test_header_and_footer_can_be_given(desk):
    assert desk.read("a.csv", "1,2\n3,4\n", header=0)[0] == {"column_1": "1", "column_2": "2"}
    assert desk.read("a.csv", "x,y\na,b\n1,2\n合计,2\n", header=2, footer=1) == [{"a": "1", "b": "2"}]
    with pytest.raises(WindrowError, match="no row 9"):
        desk.read("a.csv", header=9)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
@pytest.mark.parametrize("seed", range(3))
def test_blocks_and_cursors_change_nothing(desk, monkeypatch, encoding, seed):
    chance = random.Random(seed)
    pieces = ["青禾", ",", '"', "\n", "\r\n", " ", "x", "=1", "'", "-"]
    rows = [
        {"id": str(n), "text": chance.choice([None, *["".join(chance.choices(pieces, k=n % 7))] * 5])}
        for n in range(80)
    ]
    desk.write("a.csv", rows, encoding=encoding)
    monkeypatch.setattr(decoding, "BLOCK", 97)
    monkeypatch.setattr(decoding, "_SAMPLE", 8)
    monkeypatch.setattr(read_csv, "_TAIL", 1)
    chunks = desk.chunks("a.csv", encoding=encoding)
    assert len(chunks) > 5
    assert [row for chunk in chunks for row in frames.to_dicts(chunk.rows)] == rows
    for stop in (1, len(chunks) // 2, len(chunks)):
        resumed = chunks[:stop] + desk.chunks("a.csv", chunks[stop - 1].cursor, encoding=encoding)
        assert [row for chunk in resumed for row in frames.to_dicts(chunk.rows)] == rows


def test_polars_and_the_careful_parser_agree_on_any_bytes(desk, monkeypatch):
    chance = random.Random(0)
    pieces = ['"', '""', ",", ",", "\n", "\n", "x", "y", " ", "\r\n", '"q"']
    bodies = ["".join(chance.choices(pieces, k=chance.randrange(1, 12))) for _ in range(250)]

    def results():
        read = (desk.read("a.csv", "a,b\n1,2\n" + body, header=1, row_column="n") for body in bodies)
        return {body: (rows, desk.failed) for body, rows in zip(bodies, read, strict=True)}

    fast = results()
    monkeypatch.setattr(read_csv.CsvTable, "_regular", lambda *given: None)
    assert fast == results()


@pytest.mark.parametrize(
    ("body", "rows", "warning"),
    [
        ("青州,1,2\n云州,3\n", 2, "row 3"),
        ("青州,1,2\n合 计,1,2\n", 2, "footer: 1"),
        ("青州,1,2\n注：虚构\n", 1, "footer: 0"),
        (",万人,万元\n青州,1,2\n云州,3,4\n", 3, "header: [1, 2]"),
    ],
)
def test_doubtful_rows_are_pointed_out(desk, body, rows, warning):
    assert len(desk.read("a.csv", "地区,人口,产值\n" + body)) == rows
    assert [warning in text for text in desk.warnings] == [True]


def test_units_in_brackets_belong_to_the_header(desk):
    assert desk.read("a.csv", "地区,人口\n,(万人)\n青州,1\n") == [{"地区": "青州", "人口(万人)": "1"}]


def test_a_guess_on_little_evidence_is_mentioned(desk):
    assert desk.read("a.csv", "Towns\nname,n\nMüller café,1\nZoë,2\n".encode("cp1252"))[1]["name"] == "Zoë"
    assert ["cp1252" in desk.warnings[0], "header: 1" in desk.warnings[1]] == [True, True]
