"""Counts that a user must not miss are told in the run's warnings; a run without them says nothing."""

import pytest
from support.crashes import run_with_crashes
from support.flows import also_as_plugins

YEARS = "- range: {end: 4, into: code}\n- range: {end: 3, into: year, combine: cross}\n"


@pytest.mark.parametrize(("mode", "kept"), [("upsert", "last"), ("insert_new", "first")])
def test_repeated_keys_are_counted_across_batches_and_crashes(flows, mode, kept):
    path = flows.write(YEARS + f"- write_table: {{table: t, mode: {mode}, key: code}}")
    result = run_with_crashes(path, seed=1, crashes=3)
    (warning,) = result.warnings
    assert "8 row(s) had the same key (code)" in warning and f"only the {kept}" in warning
    assert (result.status, result.steps["write_table"].counters["repeated keys"]) == ("complete", 8)


@pytest.mark.parametrize("target", ["table: t, key: [code, year]", "table: 't{year}', key: code"])
def test_keys_of_an_earlier_run_or_another_table_are_no_repeats(flows, target):
    for _ in range(2):
        assert flows.run(YEARS + f"- write_table: {{{target}, mode: upsert}}").warnings == []


def test_rows_that_a_lookup_did_not_match(flows):
    steps = "- {id: a, rows: [{k: x}, {k: '{y}'}, {k: z}]}\n- {id: b, rows: %s}\n- {lookup: k, from: [a, b]}"
    flows.write(steps % "[{k: x, v: 1}]")
    assert "lookup: 2 row(s) had no match" in (shown := flows.cli("run", "flow.yaml").stderr)
    assert 'k = "{y}"' in shown
    assert flows.run(steps % "[{k: x}, {k: '{y}'}, {k: z}]").warnings == []


def test_rows_that_a_database_did_not_match(flows):
    (flows.folder / "d.db").touch()
    steps = "- range: 3\n- lookup_table: {db: 'sqlite:///d.db', query: 'select 1 as one where {value} = 2'}"
    (warning,) = flows.run(steps).warnings
    assert "2 row(s) had no match" in warning


@also_as_plugins
def test_files_and_tables_of_values_that_are_gone(flows):
    steps = """
    - read_file: in.csv
    - write_file: '{city}.csv'
    - write_file: all.csv
    - write_table: {table: '{city}', mode: replace}
    - write_table: {table: everything, mode: replace}
    """
    for cities in ("A B", "A B"):
        (flows.folder / "in.csv").write_text("\n".join(["city", *cities.split()]), encoding="utf-8")
        assert flows.run(steps).warnings == []
    (flows.folder / "in.csv").write_text("city\nA\n", encoding="utf-8")
    files, tables = flows.run(steps).warnings
    assert ": 1 file" in files and files.endswith("B.csv") and tables.endswith(": B")
    assert (flows.folder / "B.csv").exists()
