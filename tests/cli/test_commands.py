import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import openpyxl
import pytest

from windrow.practice.companies import company

MIXED = """
    - rows: [{a: "1", day: 2024年3月5日}, {a: "${second}", day: 2024-03-06}]
    - convert: {column: day, to: date, id: dates}
    - convert: {column: a, to: integer, id: numbers}
"""


@pytest.fixture
def flow(flows):
    return flows.write(MIXED, top="params: {second: 2}")


def test_the_demo_fills_a_table_and_a_workbook(flows):
    for _ in range(2):
        shown = flows.cli("demo")
        assert shown.returncode == 0, shown.stderr
    assert "companies.db" in shown.stdout
    expected = [(each.name, each.phone, each.industry.split("-")[0]) for each in map(company, range(1, 201))]
    with closing(sqlite3.connect(flows.folder / "companies.db")) as db:
        assert db.execute("select title, phone, level1 from companies limit 200").fetchall() == expected
    header, *rows = openpyxl.load_workbook(flows.folder / "companies.xlsx").active.values
    assert [row[header.index("title")] for row in rows] == [name for name, _, _ in expected]


def test_the_demo_overwrites_nothing_of_the_users(flows):
    (flows.folder / "companies.xlsx").write_bytes(b"mine")
    assert "would overwrite companies.xlsx" in flows.cli("demo").stderr
    assert (flows.folder / "companies.xlsx").read_bytes() == b"mine"


def test_exit_statuses(flows, flow):
    assert flows.cli("run", flow).returncode == 0
    assert flows.cli("run", flow, "-p", "second").returncode == 2
    assert flows.cli("run", "nothing.yaml").returncode == 2
    assert flows.cli("run", flows.write(MIXED + "    - trim: b", "bad.yaml")).returncode == 2
    assert flows.cli("check", "bad.yaml").returncode == 2
    assert flows.cli("check", flow).returncode == 0
    (flows.folder / "taken").write_text("a file, not a folder", encoding="utf-8")
    failed = flows.cli("run", flows.write("- range: 3\n- write_file: taken/out.csv", "stuck.yaml"))
    assert (failed.returncode, "Traceback" in failed.stderr) == (1, False)


def test_failed_rows_are_summarised_and_exported(flows, flow):
    shown = flows.cli("run", flow, "-p", "second=[red]面议\x1b[2J")
    assert shown.returncode == 3
    assert 'numbers, row 2: column "a": "[red]面议\ufffd[2J"' in shown.stderr
    flows.cli("rows", flow, "--failed", "-o", "failed.jsonl")
    failed = json.loads((flows.folder / "failed.jsonl").read_text("utf-8"))
    assert (failed["failed_step"], failed["failed_row"], failed["day"]) == ("numbers", 2, "2024-03-06")
    assert "2024-03-05" in flows.cli("rows", flow).stdout


def test_run_as_json(flows, flow):
    summary = json.loads(flows.cli("run", flow, "-p", "second=x", "--json").stdout)
    assert (summary["status"], summary["rows"], summary["steps"]["numbers"]["failed"]) == ("incomplete", 1, 1)
    assert summary["failures"][0]["input"]["a"] == "x"


def test_preview(flows, flow):
    shown = flows.cli("preview", flow, "--step", "dates", "--rows", "1", "--json")
    assert json.loads(shown.stdout) == {"a": "1", "day": "2024-03-05"}
    (flows.folder / "other.csv").write_text("a,day\n7,2020/1/2\n", encoding="utf-8")
    shown = flows.cli("preview", flow, "--input", "rows=other.csv", "--rows", "all", "--json")
    assert json.loads(shown.stdout) == {"a": 7, "day": "2020-01-02"}
    assert 'Did you mean "dates"' in flows.cli("preview", flow, "--step", "date").stderr


def test_messages_follow_the_language(flows, monkeypatch):
    monkeypatch.setenv("WINDROW_LANG", "zh")
    assert "您是想写“value”吗" in flows.cli("check", flows.write("- range: 3\n- trim: valeu")).stderr
    assert "清除空白" in flows.cli("steps").stdout


def test_secrets_and_connections_are_listed_without_their_passwords(flows):
    flows.cli("secret", "token", input="hunter2\n")
    flows.cli("connection", "main", "mysql://me:hunter2@db.test/shop")
    assert (
        flows.cli("secret").stdout + flows.cli("connection").stdout
        == "token\nmain  mysql://me:***@db.test/shop\n"
    )
    assert flows.rows("- rows: [{a: '${secret.token}'}]") == [{"a": "hunter2"}]


def test_help_imports_nothing_heavy():
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "windrow", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"polars", "pydantic", "rich", "wreq", "ruamel.yaml", "fastapi"}


def test_a_listed_connection_shows_no_part_of_its_password(flows):
    flows.cli("connection", "shop", "mysql://an:p@ss:1/2@127.0.0.1:1/shop")
    assert flows.cli("connection").stdout == "shop  mysql://an:***@127.0.0.1:1/shop\n"


@pytest.mark.parametrize(
    ("step", "hint"),
    [
        ("fetch: {link}", 'write "{link}" in quotes'),
        ('fetch: "${link}"', "without the $"),
        ('fetch："{link}"', 'not "："'),
        ("write_file:out.xlsx", "with its space"),
        ("limit: {rows:3}", "with its space"),
        ("select: [link，name]", 'not "：" and "，"'),
        ("extract:\n    text: #main", "starts with #"),
    ],
)
def test_slips_in_punctuation_are_explained(flows, step, hint):
    assert hint in str(flows.problems(f"- rows: [{{link: a, name: b}}]\n- {step}"))


def test_running_a_hawk_project_points_to_import(flows):
    (flows.folder / "p.xml").write_text('<root><Doc Name="a: b"/></root>', encoding="utf-8")
    assert "windrow import p.xml" in flows.cli("run", "p.xml").stderr


def test_steps_are_found_by_what_they_do(flows):
    assert "write_file" in flows.cli("steps", "excel").stderr
