from datetime import datetime

import openpyxl
import pytest
from support.kettle import grid, names, step, transformation

import windrow

PEOPLE = grid("name n:Integer", ["b", 2], ["B", None], ["a", 10], [None, 3])
OTHER = grid("name n:Integer", ["a", 1], ["a", 5], ["z", 6], name="other")


@pytest.fixture
def rows(tmp_path):
    def run(*steps, at=None, **more):
        path = transformation(tmp_path / "t.ktr", *steps, **more)
        result = (
            windrow.preview(path, step=at, rows=None)
            if at
            else windrow.run(path, keep_rows=True, batch_rows=1)
        )
        assert result.status == "complete", result.failures()
        return [tuple(row.values()) for row in result.dicts()]

    return run


def where(field, function, value=None, type="String", **more):
    return {"leftvalue": field, "function": function, "value": {"type": type, "text": value}, **more}


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        (where("NAME", "=", "b"), ["b"]),
        (where("name", "<>", "b"), ["B", "a", None]),
        (where("n", "<", 5, "Integer"), ["b", None]),
        (where("n", "<", 5, "Integer", negated=True), ["B", "a"]),
        (where("name", "IN LIST", "a;B"), ["B", "a"]),
        (where("name", "REGEXP", r"(?!a)\w"), ["b", "B"]),
        (where("n", "STARTS WITH", "1"), ["a"]),
        (where("name", "IS NULL"), [None]),
        (  # (b or a) and n > 5, where SQL would bind AND first
            {"conditions/condition": [where("name", "=", "b"), where("name", "=", "a", operator="OR"), where("n", ">", 5, "Integer", operator="AND")]},
            ["a"],
        ),
    ],
)  # fmt: skip
def test_conditions(rows, condition, kept):
    assert [row[0] for row in rows(PEOPLE, step("FilterRows", compare__condition=condition))] == kept


def calculation(kind, type, *fields):
    given = dict(zip(("field_a", "field_b"), fields, strict=False))
    return step("Calculator", calculation={"field_name": "x", "calc_type": kind, "value_type": type, **given})


def formula(type, text, result="String"):
    return step(type, formula={"field_name": "x", "formula_string": text, "value_type": result})


@pytest.mark.parametrize(
    ("added", "value"),
    [
        (calculation("DIVIDE", "Number", "n", "price"), 2.0),
        (calculation("ADD", "String", "text", "n"), "Ab-c 17"),
        (calculation("ADD_MONTHS", "Date", "day", "n"), datetime(2024, 8, 31)),
        (calculation("WEEK_OF_YEAR", "Integer", "day"), 5),
        (formula("Janino", 'text.substring(0, 2).toUpperCase() + n / 2 + (price > 2 ? "!" : "?") + price'), "AB3!2.5"),
        (formula("Janino", r'text.replaceAll("(\\w)-", "$1$1")'), "Abbc 1"),
        (formula("Formula", 'IF([n] > 5; LEFT([text]; 2) & "x"; "no")'), "Abx"),
        (formula("Formula", "ROUND([price]) + [n] / 2", "Number"), 6.5),
        (step("ReplaceString", fields__field={"in_stream_name": "text", "out_stream_name": "x", "replace_string": "B-", "replace_by_string": "$"}), "A$c 1"),
        (step("StringCut", fields__field={"in_stream_name": "text", "out_stream_name": "x", "cut_from": 1, "cut_to": 3}), "b-"),
        (step("RegexEval", matcher="text", script=r".*(\d)", allowcapturegroups=True, fields__field={"name": "x", "type": "Integer"}), 1),
        (step("ValueMapper", field_to_use="n", target_field="x", fields__field={"source_value": 7, "target_value": "seven"}), "seven"),
        (step("NumberRange", inputField="price", outputField="x", rules__rule={"lower_bound": 2.5, "upper_bound": 3, "value": "mid"}), "mid"),
        (step("ConcatFields", separator=";", ConcatFields__targetFieldName="x", fields__field=[{"name": "price", "format": "0.00"}, {"name": "day", "format": "d MMM yy"}]), "2.50;31 Jan 24"),
        (step("Constant", fields__field={"name": "x", "type": "Number", "nullif": "1.234,5", "format": "#,##0.0", "decimal": ",", "group": "."}), 1234.5),
        (step("Sequence", valuename="x", start_at=5, increment_by=2, max_value=9), 5),
        (step("ScriptValueMod", compatible=False, script="var x = date2str(dateAdd(day, 'm', 1), 'yyyyMMdd') + num2str(price, '0.00')", fields__field=names("x")), "202402292.50"),
        (step("ScriptValueMod", compatible=True, script="var x = text.getString().split('\\\\W')[1] + n.getInteger()", fields__field=names("x")), "c7"),
    ],
)  # fmt: skip
def test_a_step_that_adds_a_field(rows, added, value):
    given = grid("text n:Integer price:Number day:Date", ["Ab-c 1", 7, 2.5, "2024/01/31 00:00:00.000"])
    assert rows(given, added) == [("Ab-c 1", 7, 2.5, datetime(2024, 1, 31), value)]


def test_the_calendar(rows):
    kinds = ["yesterday end", "today start", "this month start", "last quarter end", "this week start"]
    ((before, today, month, quarter, week),) = rows(
        step("SystemInfo", fields__field=[{"name": f"f{at}", "type": kind} for at, kind in enumerate(kinds)])
    )
    assert (today - before).total_seconds() == 0.001
    assert (month, quarter.month % 3, quarter.second, week.weekday()) == (today.replace(day=1), 0, 59, 0)


def test_sorting_ignores_case_and_puts_null_first(rows):
    ordering = step("SortRows", fields__field={"name": "name", "case_sensitive": False})
    assert [row[0] for row in rows(PEOPLE, ordering)] == [None, "a", "b", "B"]


def test_group_by_takes_only_neighbours_together(rows):
    given = grid("k v:Integer", ["a", 1], ["a", None], ["A", 4], ["a", 2])
    totals = [{"aggregate": kind, "subject": "v", "type": kind} for kind in ("SUM", "COUNT_ALL", "LAST")]
    grouping = {"group__field": names("k"), "fields__field": totals}
    assert rows(given, step("GroupBy", **grouping)) == [("a", 1, 1, 1), ("A", 4, 1, 4), ("a", 2, 1, 2)]
    assert rows(given, step("MemoryGroupBy", **grouping)) == [("A", 4, 1, 4), ("a", 3, 2, 2)]
    every = rows(given, step("GroupBy", **grouping, all_rows=True, add_linenr=True, linenr_fieldname="line"))
    assert every[:2] == [("a", 1, 1, 1, 1, 1), ("a", None, 1, 1, 1, 2)]


def test_rows_are_dealt_out_or_copied(rows):
    steps, hops = (step("Dummy", "x.1"), step("Dummy", "y")), ["grid>x.1", "grid>y"]
    assert rows(PEOPLE | {"distribute": True}, *steps, hops=hops, at="x.1") == [("b", 2), ("a", 10)]
    assert len(rows(PEOPLE, *steps, hops=hops, at="y")) == 4


def test_joins(rows):
    left, hops = grid("name n:Integer", ["a", 5], ["b", 2]), ["other>j", "grid>j"]
    keys = {"keys_1__key": "name", "keys_2__key": "name", "step1": "grid", "step2": "other"}
    assert rows(left, OTHER, step("MergeJoin", "j", join_type="FULL OUTER", **keys), hops=hops) == [
        ("a", 5, "a", 1), ("a", 5, "a", 5), ("b", 2, None, None), (None, None, "z", 6),
    ]  # fmt: skip
    several = step(
        "MultiwayMergeJoin", "j", number_input=2, step0="grid", step1="other", keys__key=["name,n"] * 2
    )
    assert rows(left, OTHER, several, hops=hops) == [("a", 5, "a", 5)]
    lookup = {
        "key": {"name": "name", "field": "name"},
        "value": {"name": "n", "default": 0, "type": "Integer"},
    }
    assert rows(left, OTHER, step("StreamLookup", "j", lookup=lookup) | {"from": "other"}, hops=hops) == [
        ("a", 5, 5),
        ("b", 2, 0),
    ]
    new = grid("name n:Integer", ["a", 6], ["c", 1], name="other")
    compare = step(
        "MergeRows",
        "j",
        reference="grid",
        compare="other",
        keys__key="name",
        values__value="n",
        flag_field="f",
    )
    assert rows(left, new, compare, hops=hops) == [("a", 6, "changed"), ("b", 2, "deleted"), ("c", 1, "new")]


def test_reshaping(rows):
    assert rows(OTHER, step("Flattener", field_name="n", fields__field=names("x y"))) == [
        ("a", 1, 5),
        ("z", 6, None),
    ]
    given = grid("text", ['1,"a,b"'])
    pieces = [{"name": "n", "type": "Integer"}, {"name": "rest"}]
    assert rows(
        given, step("FieldSplitter", splitfield="text", delimiter=",", enclosure='"', fields__field=pieces)
    ) == [(1, "a,b")]


def test_a_bad_row_ends_the_run_unless_an_error_hop_takes_it(rows):
    steps = (
        grid("n", ["1"], ["面议"]),
        step("SelectValues", "convert", fields__meta={"name": "n", "type": "Integer"}),
    )
    with pytest.raises(windrow.RunError, match="面议"):
        rows(*steps)
    hop = {"source_step": "convert", "target_step": "bad", "is_enabled": True, "nr_valuename": "errors"}
    assert rows(*steps, step("Dummy", "bad"), step_error_handling__error=hop, at="bad") == [("面议", 1)]


def test_scripts_keep_state_make_rows_and_skip(rows):
    script = """var sum = (sum || 0) + n; trans_Status = name == "z" ? SKIP_TRANSFORMATION : CONTINUE_TRANSFORMATION;
        if (n == 5) { var extra = createRowCopy(3); extra[0] = "more"; extra[2] = -1; putRow(extra); }"""
    made = step(
        "ScriptValueMod", compatible=False, script=script, fields__field={"name": "sum", "type": "Integer"}
    )
    assert rows(OTHER, made) == [("a", 1, 1), ("more", 5, -1), ("a", 5, 6)]


def test_text_files_in_and_out(rows, tmp_path):
    (tmp_path / "in.txt").write_bytes('标题\n名;价\n"青;禾";1.234,5\n\n云;-\n合计\n'.encode("gbk"))
    price = {"name": "价", "type": "Number", "format": "#,##0.0", "decimal": ",", "group": ".", "nullif": "-"}
    marks = {"separator": ";", "enclosure": '"', "header": True}
    rows(
        step("TextFileInput", **marks, nr_headerlines=2, footer=True, noempty=True, encoding="GBK", file__name="${Internal.Entry.Current.Directory}/in.txt", fields__field=[{"name": "名"}, price]),
        step("TextFileOutput", "a", **marks, file={"name": "a", "extention": "csv"}, fields__field=[{"name": "名"}, {"name": "价", "format": "0.00"}]),
        step("TextFileOutput", "b", separator="||", format="UNIX", fileNameInField=True, fileNameField="名", fields__field=[{"name": "名", "length": 4}, {"name": "价", "nullif": "无"}]),
        step("XMLOutput", file={"name": "c", "extention": "xml"}, fields__field={"name": "名", "content_type": "Attribute"}),
        step("ExcelOutput", file={"name": "d", "extention": "xlsx"}),
    )  # fmt: skip
    assert (tmp_path / "a.csv").read_bytes().decode() == '名;价\r\n"青;禾";1234.50\r\n云;\r\n'
    assert (tmp_path / "云").read_bytes().decode() == "云   ||无\n"
    assert list(openpyxl.load_workbook(tmp_path / "d.xlsx").active.values)[1] == ("青;禾", 1234.5)
    xml = step(
        "getXMLData",
        file__name="c.xml",
        loopxpath="/Rows/Row",
        fields__field={"name": "x", "xpath": "名", "element_type": "attribut"},
    )
    assert rows(xml) == [("青;禾",), ("云",)]


def test_unlisted_fields_are_written_without_working_columns(rows, tmp_path):
    (tmp_path / "a.db").touch()
    database = {"name": "db", "type": "SQLITE", "database": "a.db"}
    file = {"name": "out", "extention": "txt", "splitevery": 1}
    source = step(
        "TableInput", connection="db", sql="select * from (select 1 as n, 2.0 as x union select 2, null)"
    )
    rows(source, step("TextFileOutput", separator=";", format="UNIX", file=file), connection=database)
    assert [(tmp_path / f"out_{part}.txt").read_text(encoding="utf-8") for part in (0, 1)] == [
        "1;2.0\n",
        "2;\n",
    ]


def test_files_are_listed_read_and_moved(rows, tmp_path):
    (tmp_path / "a.json").write_text('{"data": [{"id": 1, "n": "x"}, {"id": 2}]}', encoding="utf-8")
    (tmp_path / "a.properties").write_text("# note\nk = \\u4e2d\n", encoding="utf-8")
    fields = [{"name": "id", "path": "$.data[*].id", "type": "Integer"}, {"name": "n", "path": "$.data[*].n"}]
    assert rows(step("JsonInput", file__name="a.json", fields__field=fields)) == [(1, "x"), (2, None)]
    pairs = [{"name": column, "column": column} for column in ("key", "value")]
    assert rows(step("PropertyInput", file__name="a.properties", fields__field=pairs)) == [("k", "中")]
    assert rows(step("GetFilesRowsCount", file__name="a.properties")) == [(2,)]
    moved = rows(
        step("GetFileNames", file={"name": ".", "filemask": r".*\.json"}),
        formula("Janino", 'path + "/done/" + short_filename'),
        step("ProcessFiles", operation_type="move", sourcefilenamefield="filename", targetfilenamefield="x"),
        step("FileExists", filenamefield="x", resultfieldname="there"),
    )
    assert (moved[0][-1], (tmp_path / "a.json").exists()) == (True, False)


def test_a_request_for_each_row(rows, practice_url):
    request = step(
        "HTTP",
        url=f"{practice_url}/api/products",
        lookup__arg={"name": "n", "parameter": "page"},
        result__name="body",
    )
    ((page, body),) = rows(grid("n:Integer", [2]), request)
    assert (page, body[0]) == (2, "{")


def test_a_sub_transformation_is_put_in_place(rows, tmp_path):
    start, end = step("MappingInput", fields__field=names("word")), step("MappingOutput")
    suffix = step("GetVariable", fields__field={"name": "suffix", "variable": "${S}"})
    transformation(tmp_path / "sub.ktr", start, suffix, formula("Janino", "word + suffix"), end)
    mappings = {
        "input/mapping": {"rename_on_output": True, "connector": {"parent": "name", "child": "word"}},
        "output/mapping": {"connector": {"parent": "x", "child": "joined"}},
        "parameters/variablemapping": {"variable": "S", "input": "!"},
    }
    call = step("Mapping", filename="D:/moved/sub.ktr", mappings=mappings)
    assert rows(grid("name", ["a"]), call, step("SelectValues", fields__field=names("joined name"))) == [
        ("a!", "a")
    ]
