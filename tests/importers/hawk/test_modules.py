from support.hawk import element, lines, module, task

import windrow


def test_text_modules(hawk):
    (row,) = hawk.rows(
        lines("a", " x|1.5 | -2|y\tz "),
        module("SplitTF", "a", "first last beyond", SplitChar="|", Index="0 -1 9"),
        module("NumberTF", "a", "number", Index=1),
        module("RegexTF", "a", "whole", Script=r"(\d)\.(\d)"),
        module("RegexSplitTF", "a", "group", Script=r"(\|)", Index=1),
        module("ReReplaceTF", "a", "swapped", Script=r"^ (x)\|(\d).*$", ReplaceText=r"$2\$1"),
        module("ReReplaceTF", "first", "filled", Script="x", ReplaceText="[number]"),
        module("StrExtractTF", "a", "inside", Former="|", End="|"),
        module("AddNewTF", "a", "copy", NewValue="[first]"),
        module("MergeTF", "first", "text", Format="{{{0}}} ${1} {2} [whole]{0,3}", MergeWith="number <&>"),
        module("HtmlTF", "text", "html", ConvertType="Encode"),
        module("UrlTF", "last", "url", ConvertType="Encode"),
        module("TrimTF", "a", ReplaceBlank=True),
        module("RenameTF", "copy"),
        module("DeleteTF", "nothing"),
    )
    assert row == {
        **{"a": "x|1.5|-2|yz", "first": "x", "last": "y\tz", "beyond": "", "number": "-2", "whole": "1.5"},
        **{"group": "|", "swapped": "1\\x", "filled": "-2", "inside": "1.5 ", "copy1": "x", "url": "y%09z"},
        **{"text": "{x} $-2 <&> 1.5  x", "html": "{x} $-2 &lt;&amp;&gt; 1.5  x"},
    }


def test_old_modules_follow_the_old_rules(hawk):
    split = {"SplitChar": "/ .", "Index": 1}
    assert hawk.rows(lines("u", "http://a.b"), module("SplitTF", "u", **split)) == [{"u": ""}]
    rows = hawk.rows(
        lines("u", "http://a.b", "none"),
        module("SplitTF", "u", SplitNull=True, **split),
        module("MergeTF", "u", Format="[u]{0}"),
        module("RegexFT", "u", Script="a"),
        module("TableEX", Table="live"),
        old=True,
    )
    assert rows == [{"u": "[u]a"}, {"u": None}]


def test_fresh_rows_keep_only_the_carry_list(hawk):
    rows = hawk.rows(
        lines("k", "key"),
        lines("page", "<ul><li><a href='1'>a</a> b</li><li>c</li></ul>"),
        module("XPathTF", "page", XPath="//table"),
        module("XPathTF", "page", "k absent", XPath="//li", IsManyData="List"),
        module("DeleteTF", "HTML"),
        module("SplitTF", "Text", "*", IsManyData="List"),
    )
    first = {"k": "key", "absent": "", "OHTML": "<li><a href='1'>a</a> b</li>"}
    assert rows == [
        first | {"Text": "a"},
        first | {"Text": "b"},
        first | {"Text": "c", "OHTML": "<li>c</li>"},
    ]


def test_generators_join_the_stream_by_merge_type(hawk):
    rows = hawk.rows(
        lines("a", "x", "y", MergeType="Append"),
        lines("a", "z", MergeType="Append"),
        module("RangeGE", "n", MinValue=1, MaxValue=2, MergeType="Merge"),
        lines("a", "first", MergeType="Merge"),
        module("RangeGE", "m", MinValue="[n]", MaxValue=2, Format="000"),
        lines("off", "seed", Enabled=False),
    )
    assert [tuple(row.values()) for row in rows] == [
        ("first", 1, "001"),
        ("first", 1, "002"),
        ("y", 2, "002"),
        ("z", 2, "002"),
    ]


def test_dates_chance_and_files(hawk):
    (hawk.folder / "in").mkdir()
    (hawk.folder / "in/a.csv").write_text("city\n苏州\n", encoding="utf-8")
    day = "2024-03-0{} 00:00:00:0000".format
    rows = hawk.run(
        task(
            "main",
            module("FolderGE", "file", FolderPath=r"D:\data\in", Pattern="*.csv"),
            module(
                "DateRangeGE", "day", MinValue=day(1), MaxValue=day(2), Interval="24h 0m 0s", Format="M月dd"
            ),
            module("RandomGE", "die", MinValue=3, MaxValue=4, Count=1),
            module("ReadFileGe", FileName="[file]"),
            module("ReadFileTextGE", "file", "text", FileName="[file]"),
            module("FileExistFT", "file"),
        ),
        paths={r"d:\DATA": "."},
    )
    same = {"file": "True", "die": 3, "city": "苏州", "text": "city\n苏州\n"}
    assert rows == [same | {"day": "3月01"}, same | {"day": "3月02"}]


def test_filters(hawk):
    values = lines("v", "x", "7", "1", "5", "5", " ", "a5", "9", "50", "6")
    rows = hawk.rows(
        values,
        module("RegexFT", "v", Script=r"\D|7", FilterWorkMode="PassWhenSuccess"),
        module("NullFT", "v"),
        module("RepeatFT", "v"),
        module("RegexFT", "v", Script=r"\d", Count=2, Revert=True, FilterWorkMode="StopWhenFail"),
        module("AddNewTF", "v", "top", NewValue="9"),
        module("RangeFT", "v", Min="1", Max="[top]"),
        module("NumRangeFT", Skip=1, Take=5),
        module("AutoIndexTF", "v", "n", StartIndex=3),
    )
    assert [(row["v"], row["n"]) for row in rows] == [("5", 3), ("9", 4)]


def test_the_tail_starts_again_for_each_seed(hawk):
    rows = hawk.rows(
        lines("a", "x", "y"),
        module("ToListTF"),
        module("RangeGE", "n", MaxValue=5),
        module("TableEX", Table="all"),
        module("NumRangeFT", Skip=1, Take=1),
        lines("a", "end", MergeType="Append"),
    )
    assert rows == [{"a": "x", "n": 2}, {"a": "end", "n": None}, {"a": "y", "n": 2}, {"a": "end", "n": None}]


def test_scripts_see_what_they_saw_in_hawk(hawk):
    rows = hawk.rows(
        module("RangeGE", "id", MaxValue=3),
        module(
            "PythonTF", "id", "half", Script="str(value) + '|' + str(id/2) + '|' + str(int(data['id'])/2)"
        ),
        module("PythonTF", "id", "last", Script="if value < 2:\r\n\tkept = value\r\nkept"),
        module("PythonTF", "id", "odd", Script="value % 2 == 1"),
        module("RegexFT", "odd", Script="True"),
        module("MergeTF", "last", Format="{0}"),
        module("PythonTF", "id", Script="{'more': 1}", ScriptWorkMode="One"),
        module("PythonTF", "id", "json", Script="\"[{n: 1, half: 'lost'}]\""),
        module("JsonTF", "json", "half last more", ScriptWorkMode="List"),
    )
    assert rows == [{"half": half, "last": "1", "more": 1, "n": 1} for half in ("1.0|0.5|0", "3.0|1.5|1")]


def test_rows_are_multiplied_and_merged(hawk):
    rows = hawk.rows(
        lines("total", "25", "none"),
        module("SplitPageTF", "total", "page", ItemPerPage=10, MinValue=0),
        module("RepeatTF", RepeatCount=2),
        module("DelayTF", DelayTime="[page]"),
        module("AddNewTF", "page", "pages", NewValue="[page]"),
        module("ToListTF", GroupMount=100),
        module("MergeRepeatTF", "total", CollectionColumns="pages", SumColumns="page"),
    )
    assert rows == [{"total": "25", "page": 6, "pages": ["0", "0", "1", "1", "2", "2"]}]


def test_an_embedded_table_is_transposed(hawk):
    table = [
        element("Children", item="price", y1="007", y2="8"),
        element("Children", item="size", y1="1", y2="2"),
    ]
    rows = hawk.run(
        element("DataCollections", element("Children", *table, Name="a/b")),
        task("main", module("TableGE", TableSelector="a/b"), module("DictTF", "item")),
    )
    assert rows == [
        {"price": "price", "size": "size"},
        {"price": "007", "size": "1"},
        {"price": "8", "size": "2"},
    ]


def test_old_label_and_value_rows_become_records(hawk):
    rows = hawk.rows(
        lines("page", "<li><b>a</b><i>1</i></li><li><b>b</b><i>2</i></li>", "<li><b>a</b><i>3</i></li>"),
        module("XPathTF", "page", XPath="//li", IsManyData=True, IsInsertNull=True),
        module("XPathTF", "OHTML", "key", XPath="li[1]/b[1]", IsManyData=False),
        module("XPathTF", "OHTML", "value", XPath="/li[1]/i[1]", IsManyData=False),
        module("DictTF", "key", ValueColumn="value"),
        old=True,
    )
    assert rows == [{"a": "1", "b": "2"}, {"a": "3", "b": "2"}]


def test_streams_are_mixed_repeated_and_extended_from_their_last_row(hawk):
    rows = hawk.rows(
        lines("a", "1", "2"),
        lines("a", "x", "y", MergeType="Mix"),
        module("RepeatTF", RepeatType="ListRepeat", RepeatCount=2),
        module("RepeatFT", "a", Revert=True),
        module("AutoIndexTF", "a", "n"),
        module("RangeGE", "m", MinValue="[n]", MaxValue=4, MergeType="Append"),
    )
    assert [(row["a"], row["m"]) for row in rows] == [*((a, None) for a in "1x2y"), (None, 3), (None, 4)]


def test_categories_css_and_dates(hawk):
    paths = [("area", "/p[1]/a[1]"), ("area", "/p[1]/a[2]"), ("size", "/p[2]/b[1]"), ("size", "/p[2]/b[2]")]
    fields = (element("Children", Name=name, XPath=path) for name, path in paths)
    rows = hawk.run(
        element("Children", *fields, Type="SmartCrawler", Name="menu"),
        task(
            "main",
            lines("page", "<p><a>N</a><a>S</a></p><p class=k><b>1</b></p>"),
            module("XPathTF", "page", "css", XPath="p.k", SelectorFormat="CssSelecor", CrawlType="InnerHtml"),
            module("PythonTF", "page", "day", Script="import datetime\r\ndatetime.date(2024, 3, 5)"),
            module("Time2StrTF", "day", Format="yyyy年M月d日"),
            module("XPathTF2", "page", "css day"),
        ),
    )
    same = {"css": "<b>1</b>", "day": "2024年3月5日", "size_text": "1", "size_ohtml": "<b>1</b>"}
    assert rows == [same | {"area_text": area, "area_ohtml": f"<a>{area}</a>"} for area in "NS"]


def test_old_files_are_overwritten_and_old_tables_hold_the_live_row(hawk):
    files = element("Children", Name="files", TypeName="FileManager")
    main = task(
        "main",
        lines("text", "first", "", "last"),
        module("AddNewTF", "text", "path", NewValue="out"),
        module("MergeTF", "path", Format=r"D:\notes\{0}.txt"),
        module("WriteFileTextTF", "text", Path="[path]"),
        module("TableEX", Table="live"),
        module("DeleteTF", "path"),
        module("DbEX", Connector="files", TableName=r"D:\rows.csv"),
        old=True,
    )
    again = task("again", module("TableGE", TableSelector="live"), old=True)
    hawk.run(main, again, connections=[files], paths={"D:": "."})
    assert (hawk.folder / "notes/out.txt").read_text(encoding="utf-8") == "last\n"
    assert (hawk.folder / "rows.csv").read_text(encoding="utf-8-sig").split() == ["text", "first", "last"]
    assert windrow.run(hawk.folder / "again.yaml").dicts() == [{"text": "first"}, {"text": "last"}]
