import sqlite3
from contextlib import closing

from support.hawk import element, lines, module, task

import windrow
from windrow.flow.workspace import Workspace

PIECES = task(
    "pieces",
    lines("text", "seed"),
    module("SplitTF", "text", SplitChar="-", IsManyData="List"),
    module("AutoIndexTF", "text", "n"),
    module("NumRangeFT", Take=2),
)
CALL = {"ETLSelector": "pieces", "ETLRange": "1:300", "MappingSet": "a:text"}


def test_each_call_starts_afresh_and_a_generator_keeps_the_callers_row(hawk):
    rows = hawk.run(PIECES, task("main", lines("a", "p-q-r", "s"), module("EtlGE", **CALL)))
    assert rows == [
        {"text": "p", "n": 0, "a": "p-q-r"},
        {"text": "q", "n": 1, "a": "p-q-r"},
        {"text": "s", "n": 0, "a": "s"},
    ]


def test_a_transformer_yields_the_callees_rows_or_its_first(hawk):
    main = [lines("k", "key"), lines("a", "p-q", "s")]
    rows = hawk.run(PIECES, task("main", *main, module("EtlTF", "a", "k", **CALL)))
    assert [(row["k"], row["text"]) for row in rows] == [("key", "p"), ("key", "q"), ("key", "s")]
    rows = hawk.run(PIECES, task("main", *main, module("EtlTF", IsManyData="One", **CALL)))
    assert [(list(row), row["text"]) for row in rows] == [(["text", "n"], "p"), (["text", "n"], "s")]


def test_an_old_call_merges_its_first_row_and_the_original_survives(hawk):
    detail = [
        lines("a", "seed", Enabled=False),
        module("RegexFT", "a", Script="x"),
        module("TableEX", Table="seen", IsClone=True),
    ]
    rows = hawk.run(
        task("closed", *detail, module("MergeTF", "a", Format="{0}!"), old=True),
        task(
            "open",
            module("RegexFT", "a", Script="y"),
            module("PythonTF", Script="[{'b': 1}, {'b': 2}]", ScriptWorkMode="文档列表"),
            old=True,
        ),
        task(
            "main",
            lines("a", "x", "y"),
            module("EtlTF", ETLSelector="closed"),
            module("EtlTF", ETLSelector="open"),
            old=True,
        ),
    )
    assert rows == [{"a": "x!", "b": None}, {"a": "y", "b": 1}]
    with closing(sqlite3.connect(Workspace(hawk.folder).database)) as db:
        assert db.execute("select * from seen").fetchall() == [("x",)]


def test_an_executor_passes_the_row_on(hawk):
    save = task(
        "save",
        lines("name", "seed"),
        module("MergeTF", "name", "path", Format=r"D:\out\{0}\note.txt"),
        module("WriteFileTextTF", "name", FileName="[path]"),
    )
    call = module("EtlEX", ETLSelector="save", ETLRange="1:3", MappingSet="a:name")
    assert hawk.run(save, task("main", lines("a", "x", "y", "x"), call), paths={"D:": "."}) == [
        {"a": a} for a in "xyx"
    ]
    assert (hawk.folder / "out/x/note.txt").read_text(encoding="utf-8") == "x\nx\n"


def test_settings_become_parameters_of_caller_and_callee(hawk):
    sets = [element("Children", Name=name, ParameterString=f"city: {name}") for name in ("bj", "010")]
    parts = [
        element("Parameters", *sets),
        task("base", lines("a", "seed"), module("MergeTF", "a", Format="{city}/{0}")),
        task("main", lines("a", "x"), module("EtlTF", ETLSelector="base", ETLRange="-1:2")),
    ]
    assert hawk.run(*parts, params={"configuration": "010"}) == [{"a": "010/x"}]
    assert windrow.run(hawk.folder / "main.yaml", {"city": "sh"}).dicts() == [{"a": "sh/x"}]
    assert sorted(path.name for path in hawk.folder.glob("*.yaml")) == ["base.yaml", "main.yaml"]


def test_an_error_table_is_run_from_the_failed_module(hawk):
    failed = element("Children", a="x", __SysETL="first", __SysObjectID="m1")
    rows = hawk.run(
        element("DataCollections", element("Children", failed, Name="errors")),
        task("first", lines("a", "seed"), module("MergeTF", "a", Format="{0}!", ObjectID="m1")),
        task("main", module("TableGE", TableSelector="errors"), module("SupplierTF")),
    )
    assert [row["a"] for row in rows] == ["x!"]
