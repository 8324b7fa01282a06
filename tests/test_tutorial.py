"""The tutorial's commands and files, as written. Its clicks are in studio/test_tutorial.py."""

import re
import shlex

import openpyxl
from support.manual import FENCED, read
from support.servers import query
from typer.testing import CliRunner

from windrow.cli.app import app
from windrow.practice.companies import company

ENDLESS = ("windrow studio", "windrow demo --serve")


def edited(text, diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != mark).rstrip() for mark in "+-")
    assert text.count(old) == 1
    return text.replace(old, new)


def test_following_it(tmp_path, monkeypatch, practice_url):
    monkeypatch.chdir(tmp_path)
    flow, statuses = tmp_path / "firms.yaml", []
    for language, text in FENCED.findall(
        read("docs/tutorial.md").replace("http://127.0.0.1:8000", practice_url)
    ):
        if language != "sh":
            flow.write_text(text if language == "yaml" else edited(flow.read_text("utf-8"), text), "utf-8")
            continue
        for line in (line for line in text.splitlines() if line not in ENDLESS):
            shown = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
            statuses.append(shown.exit_code)
            if promised := re.search(r"# (\d+ rows)", line):
                assert f"Wrote {promised[1]}" in shown.output
    assert [status for status in statuses if status] == [3]
    assert openpyxl.load_workbook("list.xlsx").active.max_row == 201
    stored = query(f"sqlite:///{tmp_path / 'firms.db'}", "select name, city, phone from firms")
    expected = [(each.name, each.city, each.phone) for each in map(company, range(1, 201))]
    assert sorted(stored, key=str) == sorted(expected, key=str)
