"""Steps' options, tried on flows that were imported first."""

from datetime import datetime

import openpyxl
import pytest
from support.kettle import grid, names, step, transformation

import windrow


@pytest.fixture
def rows(tmp_path):
    def run(*steps, name="t.ktr", given=None, **more):
        path = transformation(tmp_path / name, *steps, **more)
        result = windrow.run(
            windrow.import_file(path, tmp_path, overwrite=True).flows[0], given, keep_rows=True
        )
        assert result.status == "complete", result.problems
        return [tuple(row.values()) for row in result.dicts()]

    return run


def test_variables_in_a_grid_and_in_a_lookups_default(rows):
    lookup = step(
        "StreamLookup",
        lookup__key={"name": "k", "field": "k"},
        lookup__value=[
            {"name": "v", "default": "<${V}>"},
            {"name": "n", "default": "${N}", "type": "Integer"},
        ],
        **{"from": "table"},
    )
    steps = (
        grid("k size:Integer", ["a", "${N}"], ["${V}", 1]),
        grid("k v n:Integer", ["a", "x", 1], name="table"),
    )
    hops, given = ["grid>StreamLookup", "table>StreamLookup"], {"V": " v ", "N": "7"}
    assert rows(*steps, lookup, name="t.hpl", hops=hops, given=given) == [
        ("a", 7, "x", 1),
        (" v ", 1, "< v >", 7),
    ]


@pytest.mark.parametrize("spaces", [" ", " 1 ", "\t"])
def test_a_replacement_keeps_its_spaces(rows, spaces):
    def replacing(name, **how):
        return {"in_stream_name": name, "replace_string": "-", **how}

    found = rows(
        grid("a b c d e f by", ["x-", "x-", "x-", None, None, "q", spaces]),
        step("ReplaceString", fields__field=[
            replacing("a", replace_by_string=spaces),
            replacing("b", replace_by_string="${S}", use_regex=True),
            replacing("c", replace_field_by_string="by"),
        ]),
        step("IfNull", selectFields=True, fields__field={"name": "d", "value": spaces}),
        step("SetValueConstant", fields__field={"name": "e", "value": spaces}),
        step("ValueMapper", field_to_use="f", fields__field={"source_value": "q", "target_value": spaces}),
        params={"S": spaces},
    )  # fmt: skip
    assert found == [(*[f"x{spaces}"] * 3, *[spaces] * 4)]


def test_replacing_as_java_does(rows):
    words = {"in_stream_name": "a", "replace_string": "c.t", "use_regex": True, "whole_word": True}
    by_field = {"in_stream_name": "b", "replace_string": "x", "replace_field_by_string": "none"}
    found = rows(
        grid("a b none", ["cat cats", "xy", None], ["cut", "x", None]),
        step("ReplaceString", fields__field=[words | {"replace_by_string": r"\$0"}, by_field]),
        name="t.hpl",
    )
    assert found == [(r"\cat cats", "xy", None), (r"\cut", None, None)]


@pytest.mark.parametrize(("function", "kept"), [("REGEXP", ["a1"]), ("LIKE", ["a1", "bcd"])])
def test_a_pattern_from_a_field(rows, function, kept):
    condition = {"leftvalue": "text", "function": function, "rightvalue": "pattern"}
    data = grid("text pattern", ["a1", r"\w\d"], ["a12", r"\w\d"], ["bcd", "b%"], [None, ".*"], ["a", None])
    assert [row[0] for row in rows(data, step("FilterRows", compare__condition=condition))] == kept


def test_add_xml(rows):
    fields = [
        {"name": "text", "element": "t"},
        {"name": "n", "attribute": True},
        {"name": "text", "element": "a", "attribute": True, "attributeParentName": "t"},
    ]
    adding = step(
        "AddXML", valueName="xml", xml_repeat_element="Row", file__omitXMLheader=True, fields__field=fields
    )
    assert [row[-1] for row in rows(grid("text n:Integer", ['<"&', 1200], [None, 1], [" ", 2]), adding)] == [
        '<Row n="1,200"><t a="&lt;&quot;&amp;">&lt;"&amp;</t></Row>',
        '<Row n="1"><t a=""/></Row>',
        '<Row n="2"><t a=" "> </t></Row>',
    ]


def test_xml_as_events(rows, tmp_path):
    (tmp_path / "a.xml").write_text('<a xmlns:p="u">\n<p:b id="1"> 茶&amp; </p:b><c/></a>', encoding="gbk")
    wanted = (
        "DataTypeDescription",
        "XmlElementID",
        "XmlParentElementID",
        "XmlPath",
        "XmlDataName",
        "XmlDataValue",
    )
    flags = {f"include{each}Field": True for each in wanted}
    assert rows(
        step("XMLInputStream", filename="a.xml", encoding="GBK", enableTrim=True, rowLimit=7, **flags)
    ) == [
        ("START_DOCUMENT", 0, None, "", None, None),
        ("START_ELEMENT", 1, 0, "/a", "a", None),
        ("START_ELEMENT", 2, 1, "/a/b", "b", None),
        ("ATTRIBUTE", 2, 1, "/a/b", "id", "1"),
        ("CHARACTERS", 2, 1, "/a/b", "b", "茶&"),
        ("END_ELEMENT", 2, 1, "/a/b", "b", None),
        ("START_ELEMENT", 3, 1, "/a/c", "c", None),
    ]


def test_coalesce(rows):
    first = step("Coalesce", empty_is_null=True, fields__field={"name": "x", "input": "a, n", "remove": True})
    assert rows(grid("a n:Integer", ["t", 1], [None, 2], [None, None]), first) == [("t",), ("2",), (None,)]


def test_a_shared_counter(rows):
    counters = [step("Sequence", name, valuename="n", counter_name="c", start_at=10) for name in "AB"]
    steps = grid("k", ["a"], ["b"]), *counters, step("Dummy")
    assert [n for _, n in rows(*steps, hops=["grid>A>Dummy", "grid>B>Dummy"])] == [10, 11, 12, 13]


def test_listing_by_fields(rows, tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    for name in ("a.txt", "b.txt", "c.csv", "deep/d.txt"):
        (tmp_path / "in" / name).touch()
    listing = step(
        "GetFileNames", filefield=True, filename_Field="folder", wildcard_Field="mask",
        exclude_wildcard_Field="but", dynamic_include_subfolders=True,
    )  # fmt: skip
    assert [row[4] for row in rows(grid("folder mask but", ["in", r".*\.txt", "b.*"]), listing)] == [
        "a.txt",
        "d.txt",
    ]
    assert [(row[1], row[-1]) for row in rows(step("GetSubFolders", file__name="in"))] == [("deep", 1)]


def test_too_many_rejected_rows_end_the_run(rows):
    change = step("SelectValues", fields__meta={"name": "n", "type": "Integer"})
    hop = {"source_step": "SelectValues", "target_step": "Dummy", "is_enabled": True, "max_errors": 1}
    assert rows(grid("n", ["x"], [1]), change, step("Dummy"), step_error_handling__error=hop) == [("x",)]
    with pytest.raises(windrow.RunError, match="More than 1"):
        rows(grid("n", ["x"], ["y"]), change, step("Dummy"), step_error_handling__error=hop)


def test_ignored_errors_are_counted(rows, tmp_path):
    (tmp_path / "a.csv").write_text("1,x\n,2\n", encoding="utf-8")
    fields = [{"name": name, "type": "Integer"} for name in "ab"]
    reading = step(
        "TextFileInput", file__name="a.csv", separator=",", fields__field=fields,
        error_ignored=True, error_count_field="faults", error_fields_field="where",
    )  # fmt: skip
    assert rows(reading) == [(1, None, 1, "b"), (None, 2, 0, None)]


@pytest.mark.parametrize(("skips", "found"), [(False, [(None,), (2,)]), (True, [(2,)])])
def test_ignored_errors_in_a_workbook(rows, tmp_path, skips, found):
    book = openpyxl.Workbook()
    book.active.append(["x"])
    book.active.append([2])
    book.save(tmp_path / "a.xlsx")
    options = {"fields__field": {"name": "n", "type": "Integer"}, "error_line_skipped": skips}
    assert rows(step("ExcelInput", file__name="a.xlsx", error_ignored=True, **options)) == found


def test_a_footer_and_a_last_line(rows, tmp_path):
    output = step(
        "TextFileOutput",
        file__name="out",
        separator=",",
        enclosure='"',
        header=True,
        footer=True,
        endedLine="END ${V}",
    )
    rows(grid("a b", ["x,y", 1]), output, params={"V": "1"})
    assert (tmp_path / "out").read_text(encoding="utf-8").splitlines() == ["a,b", '"x,y",1', "a,b", "END 1"]


def test_chosen_rounding_and_working_days(rows):
    data = grid(
        "x:Number way:Integer a:Date b:Date", [2.5, 6, "2024/03/11 00:00:00.000", "2024/03/07 00:00:00.000"]
    )
    listed = [
        {"field_name": "r", "calc_type": "ROUND_CUSTOM_1", "field_a": "x", "field_b": "way"},
        {"field_name": "d", "calc_type": "DATE_WORKING_DIFF", "field_a": "a", "field_b": "b"},
    ]
    assert rows(data, step("Calculator", calculation=listed))[0][-2:] == (2.0, 3)


def test_hops_additions_to_merge_rows(rows):
    merging = step(
        "MergeRows", reference="old", compare="new", flag_field="flag", keys__key="k", values__value="n",
        align_input_layouts=True, **{"diff-field": "diff"},
        **{"passthrough-fields/passthrough-field": {"referenceField": True, "sourceField": "n", "renameTo": "was"}},
    )  # fmt: skip
    steps = (
        grid("k n:Integer", ["a", 1], ["b", 2], name="old"),
        grid("more n:Integer k", ["m", 5, "a"], name="new"),
    )
    assert rows(*steps, merging, name="t.hpl", hops=["old>MergeRows", "new>MergeRows"]) == [
        ("a", 5, "m", "changed", '{"changes":[{"n":{"from":1,"to":5}}]}', 1),
        ("b", 2, None, "deleted", '{"changes":[]}', 2),
    ]


def test_a_variable_as_the_text_to_replace(rows):
    replacing = step(
        "ReplaceString",
        fields__field={"in_stream_name": "a", "replace_string": "${V}", "replace_by_string": " "},
    )
    assert rows(grid("a", ["xA.y ab"]), replacing, given={"V": "a."}) == [("x y ab",)]


@pytest.mark.parametrize(("find", "by", "result"), [("x*", "-", "-a--b-"), ("(.*)", "<$1>", "<axb><>")])
def test_an_empty_match_after_another_is_replaced_too(rows, find, by, result):
    field = {"in_stream_name": "a", "use_regex": True, "replace_string": find, "replace_by_string": by}
    assert rows(grid("a", ["axb"], [None]), step("ReplaceString", fields__field=field)) == [
        (result,),
        (None,),
    ]


@pytest.mark.parametrize(
    ("quote", "pieces"), [(None, ["1", "'2", "3''4'", "", ""]), ("'", ["1", "2;;3'4", "", ""])]
)
def test_splitting_to_rows_keeps_empty_pieces_at_the_end(rows, quote, pieces):
    split = step("SplitFieldToRows3", splitfield="a", delimiter=";;", enclosure=quote, newfield="b")
    assert [piece or "" for _, piece in rows(grid("a", ["1;;'2;;3''4';;;;"]), split)] == pieces


def test_normalising_all_fields_but_the_keys(rows):
    turn = step("Normaliser", typefield="what", valuefield="value", keys__key=names("k"))
    assert rows(grid("n:Integer k day:Date", [1, "a", "2024/01/31 00:00:00.000"]), turn, name="t.hpl") == [
        ("a", "n", "1"),
        ("a", "day", "2024/01/31 00:00:00.000"),
    ]


@pytest.mark.parametrize(
    ("how", "found"),
    [
        ({"algorithm": "levenshtein", "matchMode": "all_concat", "maxMatches": 2}, ("Robert+Roberta", "0+1")),
        ({"algorithm": "levenshtein", "maximalValue": 2}, ("Rupert+Roberta+Robert",)),
        ({"algorithm": "soundex", "closervalue": True}, ("Robert", "R163")),
        ({"algorithm": "refinedsoundex", "closervalue": True}, ("Robert", "R901096")),
    ],
)
def test_fuzzy_matches(rows, how, found):
    fields = {"lookupfield": "b", "mainstreamfield": "a", "outputmatchfield": "m", "outputvaluefield": "v"}
    match = step("FuzzyMatch", separator="+", **fields, **how, **{"from": "table"})
    table = grid("b", ["Rupert"], ["Roberta"], ["Robert"], ["Ann"], name="table")
    hops = ["grid>FuzzyMatch", "table>FuzzyMatch"]
    assert rows(grid("a", ["Robert"]), table, match, hops=hops) == [("Robert", *found)]


def test_distinct_values_are_joined_in_their_types_order(rows):
    totals = [
        {"aggregate": f"all_{name}", "subject": name, "type": "CONCAT_DISTINCT", "valuefield": "/"}
        for name in "nt"
    ]
    data = grid("n:Integer t", [10, "a"], [9, "B"], [10, "A"], [None, "a"])
    assert rows(data, step("MemoryGroupBy", fields__field=totals)) == [("9/10", "A/B/a")]


def test_hop_skips_empty_values_and_doubles_no_quote(rows):
    joining = step(
        "ConcatFields", separator="-", enclosure="'", force_enclosure=True, skip_value_empty=True,
        ConcatFields={"targetFieldName": "all", "removeSelectedFields": True},
    )  # fmt: skip
    assert rows(grid("a b c:Integer", ["o'k", None, 1]), joining, name="t.hpl") == [("'o'k'-'1'",)]


def test_more_calculations(rows):
    wanted = {
        ("FIRST_DAY_OF_MONTH", "day"): datetime(2024, 2, 1, 8),
        ("LAST_DAY_OF_MONTH", "day"): datetime(2024, 2, 29, 8),
        ("DATE_TO_JDE_JULIAN", "day"): 124041,
        ("JDE_JULIAN_TO_DATE", "n"): datetime(1999, 2, 1),
        ("SOUNDEX", "text"): "A261",
        ("URL_ENCODE", "text"): "Ashcraft+%7E*",
        ("CHECK_XML_WELL_FORMED", "text"): False,
    }
    listed = [{"field_name": kind, "calc_type": kind, "field_a": field} for kind, field in wanted]
    data = grid("day:Date n:Integer text", ["2024/02/10 08:00:00.000", 99032, "Ashcraft ~*"])
    assert rows(data, step("Calculator", calculation=listed))[0][3:] == tuple(wanted.values())


def test_card_numbers(rows):
    check = step("CreditCardValidator", fieldname="a", resultfieldname="ok", cardtype="kind", onlydigits=True)
    found = rows(grid("a", ["4000-0000-0000-0002"], ["4000000000000003"], ["79927398713"], [None]), check)
    assert [each[1:] for each in found] == [(True, "Visa"), (False, None), (True, None), (False, None)]


def test_an_unread_switch_refuses_its_step_and_other_values_are_named(tmp_path):
    def imported(**options):
        sort = step("SortRows", sort_size=9, fields__field={"name": "a", "shuffled": False, **options})
        path = transformation(tmp_path / "t.hpl", grid("a", ["x"]), sort)
        return windrow.import_file(path, tmp_path, overwrite=True)

    (refused,) = imported(nulls_last=True).unsupported
    assert "fields/field/nulls_last = Y" in refused.reason
    made = imported(shuffle_seed=7)
    (warning,) = made.warnings
    assert not made.unsupported and warning.endswith(": fields/field/shuffle_seed")


def group_by(*kinds, **more):
    listed = [{"aggregate": kind, "subject": "n", "type": kind, "valuefield": 2} for kind in kinds]
    return step("GroupBy", group__field=names("k"), fields__field=listed, **more)


def test_rows_that_count_in_no_total(rows):
    data = grid("k n:Integer skip:Boolean", ["a", 90, "Y"], ["a", 1, None], ["a", 2, "N"], ["b", 5, "Y"])
    totals = group_by("SUM", "COUNT_ANY", "FIRST_INCL_NULL", ignore_aggregate=True, field_ignore="skip")
    assert rows(data, totals, name="t.hpl") == [("a", 3, 2, 1), ("b", None, 0, None)]
    assert rows(data, totals) == [("a", 93, 3, 90), ("b", 5, 1, 5)]


def test_running_totals_keep_their_places(rows):
    data = grid("k n:Integer", ["a", 1], ["a", None], ["a", 2], ["a", 6], ["b", 4])
    found = rows(data, group_by("CUM_SUM", "MOVING_AVG", "MAX", all_rows=True), name="t.hpl")
    assert [each[2:] for each in found] == [(1, None, 6), (1, None, 6), (3, 1.5, 6), (9, 4, 6), (4, None, 4)]


def json_input(paths):
    listed = [{"name": f"f{at}", "path": path, "type": type} for at, (path, type) in enumerate(paths.items())]
    options = {"IsInFields": True, "removeSourceField": True, "ignoreMissingPath": True}
    return step("JsonInput", valueField="doc", fields__field=listed, **options)


def test_functions_in_json_paths(rows):
    data = grid("doc", ['{"bags": [{"kg": 1.5, "in": [2, 4]}, {"kg": 3}, {"kg": 2, "in": [9]}]}'])
    each = {
        "$.bags[*].in.size()": "Integer",
        "$.bags[*].in.sum()": "Integer",
        "$.bags[*].in.last()": "String",
    }
    assert rows(data, json_input(each)) == [(2, 6, "4"), (None, None, None), (1, 9, "9")]
    whole = {"$..kg.sum()": "Number", "$.min($.bags[*].kg)": "Number", "$.bags[0].keys()": "String"}
    whole |= {"$.bags[?(@.kg > 2)].kg": "Integer", "$.bags[0].in.index(5)": "Integer"}
    assert rows(data, json_input(whole)) == [(6.5, 1.5, "[kg, in]", 3, None)]


@pytest.mark.parametrize("path", ["$.a.concat('x')", "$.a.first().b", "$.a.first().length()", "$.a.sum(1)"])
def test_other_functions_in_json_paths_are_refused(tmp_path, path):
    source = transformation(tmp_path / "t.ktr", grid("doc", ["{}"]), json_input({path: "String"}))
    (refused,) = windrow.import_file(source, tmp_path).unsupported
    assert path in refused.reason


def test_variables_in_file_names_from_fields_and_in_typed_constants(rows, tmp_path):
    (tmp_path / "a.txt").write_text("tea", encoding="utf-8")
    given, data = {"DIR": tmp_path.as_posix()}, grid("path", ["${DIR}/a.txt"])
    load = step("LoadFileInput", IsInFields=True, DynamicFilenameField="path", fields__field=names("text"))
    constant = step("Constant", fields__field={"name": "n", "type": "Integer", "nullif": "${N}"})
    assert rows(data, load, constant, given=given | {"N": "7"}) == [("${DIR}/a.txt", "tea", 7)]
    (found,) = rows(data, step("GetFileNames", filefield=True, filename_Field="path"), given=given)
    assert found[2] == "a.txt"
    rows(data, step("TextFileOutput", fileNameInField=True, fileNameField="path", separator=";"), given=given)
    assert (tmp_path / "a.txt").read_text(encoding="utf-8") == "${DIR}/a.txt\n"


def test_xml_join(rows):
    shelves = '<all xmlns="urn:a" xmlns:p="urn:p"><p:shelf id="it\'s"/><p:shelf id="2"><no/></p:shelf></all>'
    join = step(
        "XMLJoin",
        targetXMLstep="grid",
        targetXMLfield="doc",
        sourceXMLstep="parts",
        sourceXMLfield="part",
        valueXMLfield="joined",
        targetXPath="/all/p:shelf[@id='?']",
        joinCompareField="k",
        complexJoin=True,
        omitXMLHeader=True,
        omitNullValues=True,
    )
    parts = grid("k part", ["it's", "<p:b>茶 &amp; 1:2</p:b>"], ["it's", '<b z="1" a="2"/>'], name="parts")
    ((_, joined),) = rows(grid("doc", [shelves]), parts, join, hops=["grid>XMLJoin", "parts>XMLJoin"])
    assert joined == (
        '<all xmlns="urn:a" xmlns:p="urn:p"><p:shelf id="it\'s"><p:b>茶 &amp; 1:2</p:b><b a="2" z="1"/>'
        '</p:shelf><p:shelf id="2"/></all>'
    )


@pytest.mark.parametrize("end", ["", "\r\n"])
def test_fixed_input_counts_bytes(rows, tmp_path, end):
    (tmp_path / "a.txt").write_bytes(f"name n{end}绿茶12{end}tea  3{end}".encode("gbk"))
    listed = [
        {"name": "a", "width": 4, "trim_type": "both"},
        {"name": "n", "width": 2, "type": "Integer", "trim_type": "both"},
    ]
    options = {"filename": "a.txt", "header": True, "line_feed": bool(end), "encoding": "GBK"}
    assert rows(step("FixedInput", fields__field=listed, **options)) == [("绿茶", 12), ("tea", 3)]


def test_mail_addresses(rows):
    wanted = {
        "a.b+c@x.example": True,
        "a@b": False,
        "a..b@x.example": False,
        "a b@x.example": False,
        None: False,
    }
    check = step("MailValidator", emailfield="a", resultfieldname="ok", errorsFieldName="why")
    found = rows(grid("a", *([each] for each in wanted)), check)
    assert [(ok, why is None) for _, ok, why in found] == [(each, each) for each in wanted.values()]


def test_adding_a_time_to_a_date(rows):
    data = grid("a:Date b", ["2024/02/28 23:00:00.000", "01:30:05"], ["2024/02/28 23:00:00.000", None])
    add = {"field_name": "c", "calc_type": "ADD_TIME_TO_DATE", "field_a": "a", "field_b": "b"}
    found = rows(data, step("Calculator", calculation=add))
    assert [each[2] for each in found] == [datetime(2024, 2, 29, 0, 30, 5), datetime(2024, 2, 28, 23)]


def test_sections_of_ini_files(rows, tmp_path):
    (tmp_path / "a.ini").write_text("[x]\nKey = 1%\n; note\n  b=2\n[y]\nc=3\n", encoding="utf-8")
    (tmp_path / "b.txt").write_text("[x]\nd=4\n", encoding="utf-8")
    reading = step(
        "PropertyInput", file_type="ini", section="x", ini_section=True, ini_section_field="part",
        file=[{"name": "a.ini"}, {"name": ".", "filemask": ".*txt"}],
        fields__field=[{"name": "k", "column": "key"}, {"name": "v", "column": "value"}],
    )  # fmt: skip
    assert rows(reading, name="t.hpl") == [("Key", "1%", "x"), ("b", "2", "x"), ("d", "4", "x")]


def test_a_stylesheet_for_each_row(rows, tmp_path):
    (tmp_path / "a.xsl").write_text(
        '<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"><output method="text"/>'
        '<param name="p"/><template match="/"><value-of select="a * $p"/></template></stylesheet>',
        encoding="utf-8",
    )
    turn = step(
        "XSLT", xslfilename="a.xsl", fieldname="xml", resultfieldname="out",
        parameters__parameter={"name": "p", "field": "n"},
    )  # fmt: skip
    assert rows(grid("xml n:Integer", ["<a>2</a>", 3]), turn) == [("<a>2</a>", 3, "6")]


def test_a_truth_as_text_and_a_range_with_a_variable(rows):
    truth = step(
        "Formula", formulas__formula={"field_name": "f", "formula": "[n] > 1", "value_type": "String"}
    )
    ranges = step(
        "NumberRange", inputField="n", outputField="r", rules__rule={"lower_bound": "${N}", "value": "in"}
    )
    found = rows(grid("n:Integer", [1], [2]), truth, ranges, name="t.hpl", given={"N": "2"})
    assert found == [(1, "N", None), (2, "Y", "in")]
