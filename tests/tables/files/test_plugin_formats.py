import pytest
from support.crashes import run_with_crashes
from support.manual import blocks

import windrow
from windrow.api import reference
from windrow.studio.catalog import catalog

(INI,) = (code for code in blocks("docs/plugins.md", "python") if "Format(" in code)
ROWS = [{"section": "甲", "port": "1"}, {"section": "乙", "port": "2"}]
NUMBERS = """
import polars as pl
from windrow.tables.files.formats import Format

def read(path, reading):
    for line in path.read_text().split():
        yield pl.DataFrame({"n": [int(line)] * 3, "twice": [[int(line)] * 2] * 3})

NUMBERS = Format("numbers", [".num"], read=read)
"""


def test_the_manuals_format_is_written_and_read_by_extension_or_by_name(flows, plugin):
    plugin("settings", INI)
    flows.rows(f"- rows: {ROWS}\n- write_file: out/a.INI\n- write_file: {{path: b.txt, format: ini}}")
    assert (flows.folder / "b.txt").read_text("utf-8").split()[:4] == ["[甲]", "port", "=", "1"]
    (flows.folder / "out" / "read me.txt").write_text("no table", encoding="utf-8")
    for source in ("out/a.INI", "out", "{path: b.txt, format: ini}"):
        assert flows.rows(f"- read_file: {source}") == ROWS


def test_it_is_listed_and_offered_for_what_it_can_do(flows, plugin):
    assert "numbers" not in catalog("en").model_dump_json(include={"steps"}).split('"')
    plugin("numbers", NUMBERS)
    assert windrow.plugins(workspace=flows.folder)[0].offers == ["format numbers"]
    assert "numbers" in catalog("en").model_dump_json(include={"steps"}).split('"')
    assert ["`numbers`" in reference.step_page(name) for name in ("read_file", "write_file")] == [True, False]
    assert "cannot be written" in flows.problems("- rows: [a]\n- write_file: a.num")[0]
    assert 'Did you mean "numbers"' in flows.problems("- read_file: {path: a.num, format: number}")[0]


def test_a_resumed_run_goes_on_in_the_middle_of_the_file(flows, plugin):
    plugin("numbers", NUMBERS)
    (flows.folder / "a.num").write_text(" ".join(map(str, range(30))))
    flow = flows.write("- read_file: {path: a.num, row_column: row}\n- write_table: t")
    assert run_with_crashes(flow, seed=1, crashes=4).dicts() == [
        {"n": index // 3, "twice": [index // 3] * 2, "row": index + 1} for index in range(90)
    ]


def test_a_fault_names_the_plugins_line_and_leaves_the_old_file(flows, plugin):
    plugin("numbers", NUMBERS)
    plugin("settings", INI)
    (flows.folder / "a.num").write_text("1 two")
    (flows.folder / "a.ini").write_text("old")
    with pytest.raises(windrow.RunError, match=r"numbers.py:7: .*ValueError"):
        flows.run("- read_file: a.num")
    with pytest.raises(windrow.RunError, match=r"settings.py:\d+: .*KeyError"):
        flows.run("- rows: [{port: 1}]\n- write_file: a.ini")
    assert (flows.folder / "a.ini").read_text() == "old"


@pytest.mark.parametrize(("fault", "allowed", "cause"), [("", False, "--allow"), ("1 / 0", True, "ZeroDiv")])
def test_a_file_is_not_taken_for_text_when_its_plugin_cannot_run(flows, plugin, fault, allowed, cause):
    plugin("other", NUMBERS + fault)
    windrow.plugins(allow=allowed, workspace=flows.folder)
    for name in ("a.num", "a.txt"):
        (flows.folder / name).write_text("1")
    for step in ("read_file: a.num", "read_file: {path: a.txt, format: numbers}", "write_file: b.num"):
        assert cause in flows.problems(f"- read_file: a.txt\n- {step}")[0]
    assert flows.rows("- read_file: a.txt") == [{"line": "1"}]


def test_a_built_in_format_keeps_its_name_and_its_extensions(flows, plugin):
    plugin("named", NUMBERS.replace('"numbers"', '"csv"'))
    plugin("greedy", NUMBERS.replace(".num", ".csv"))
    (flows.folder / "a.csv").write_text("a,b\n1,2\n")
    assert "built-in format" in windrow.plugins(workspace=flows.folder)[1].problem
    assert flows.rows("- read_file: a.csv") == [{"a": "1", "b": "2"}]
