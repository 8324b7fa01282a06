"""What users stored with a release opens whole. Each zip here was written by that format's release."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
from support.released import FIRMS, Directory, firms

import windrow

ALL = range(1, FIRMS + 1)
ARCHIVES = sorted(Path(__file__).parent.glob("format-*.zip"))


@pytest.fixture
def directory():
    return Directory()


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem, autouse=True)
def site(request, tmp_path, monkeypatch, serve, directory):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)
    site = serve(directory.routes)
    monkeypatch.setenv("SITE_PROXY", site.url)
    return site


def table(name):
    with closing(sqlite3.connect("store.db")) as db:
        db.row_factory = sqlite3.Row
        return [dict(row) for row in db.execute(f"select name, phone from {name} order by rowid")]


def asked_firms(site):
    return sorted(int(each.path.rpartition("/")[2]) for each in site.requests if "/firm/" in each.path)


def test_the_history_lists_every_run():
    assert [(run.flow, run.state, run.rows, run.failed) for run in windrow.runs()] == [
        ("part.yaml", "complete", 3, 0),
        ("job.yaml", "failed", 3, 0),
        ("crawled.yaml", "interrupted", 4, 0),
        ("killed.yaml", "interrupted", 0, 0),
        ("held.yaml", "incomplete", 10, 2),
        ("failed.yaml", "incomplete", 10, 2),
        ("plain.yaml", "complete", 12, 0),
        ("known.yaml", "complete", 4, 0),
        ("held.yaml", "complete", 8, 0),
        ("known.yaml", "complete", 8, 0),
    ]


def test_a_run_keeps_its_rows_failures_pages_and_log():
    plain = windrow.last_run("plain.yaml")
    assert plain.dicts() == firms(ALL)
    failed = windrow.result_of("failed.yaml")
    assert [(each.input["name"], "404" in each.cause) for each in failed.failures()] == [
        ("公司3", True),
        ("公司10", True),
    ]
    assert "not found" in failed.page(failed.failures()[0]).text
    assert "2 row(s) failed" in windrow.run_log("failed.yaml")


def test_schedules_keep_their_times():
    found = {each.name: each for each in windrow.schedules()}
    assert (found["mornings"].cron, found["mornings"].zone) == ("0 9 * * 1-5", "Asia/Shanghai")
    assert (found["job"].flow, found["job"].missed) == ("job.yaml", "skip")


@pytest.mark.parametrize("name", ["known.yaml", "renamed.yaml"])
def test_known_keys_are_not_fetched_again(site, directory, name):
    directory.firms += 2
    flow = Path("known.yaml").rename(name)
    if name != "known.yaml":
        text = flow.read_text("utf-8")
        assert "- only_new:" in text
        flow.write_text(text.replace("- only_new:", "- id: fresh\n    only_new:"), "utf-8")
    for _ in range(2):
        assert windrow.run(flow).status == "complete"  # the site wants the stored secret
    assert asked_firms(site) == [13, 14]
    assert table("known") == firms(range(1, FIRMS + 3))


def test_known_keys_are_forgotten_with_their_table():
    Path("store.db").unlink()
    assert [windrow.run("known.yaml").rows for _ in range(2)] == [FIRMS, 0]


def test_a_killed_run_resumes(site):
    assert windrow.run("killed.yaml", resume=True).status == "complete"
    assert min(asked_firms(site)) > 4
    assert table("killed") == table("killed_whole") == firms(ALL)
    with Path("killed.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.DictReader(file)) == [row | {"n": str(n)} for n, row in enumerate(firms(ALL), 1)]
    sheet = openpyxl.load_workbook("killed.xlsx").active
    assert [row[2] for row in sheet.values] == ["n", *reversed(ALL)]


def test_a_killed_crawl_resumes(site):
    assert windrow.run("crawled.yaml", resume=True).status == "complete"
    assert len(asked_firms(site)) < FIRMS
    assert sorted(table("crawled"), key=lambda row: row["phone"]) == firms(ALL)


def test_a_retry_appends_only_the_failed_rows(site):
    assert windrow.retry("failed.yaml").status == "complete"
    assert asked_firms(site) == [3, 10]
    expected = firms([1, 2, 4, 5, 6, 7, 8, 9, 11, 12, 3, 10])
    assert table("failed") == expected
    assert list(map(json.loads, Path("failed.jsonl").read_text("utf-8").splitlines())) == expected


def test_a_retry_completes_a_held_result():
    assert table("held") == firms(range(1, 9))
    assert windrow.retry("held.yaml").status == "complete"
    assert table("held") == firms(ALL)


def test_a_held_result_can_be_accepted():
    windrow.accept("held.yaml", yes=True)
    assert table("held") == firms(n for n in ALL if n not in (3, 10))


@pytest.mark.parametrize("run", ["plain.yaml", "exported.zip"])
def test_a_run_replays_without_the_site(site, run):
    assert windrow.replay(run).result.dicts() == firms(ALL)
    assert site.requests == []


def test_a_job_resumes_at_the_entry_that_failed():
    Path("ready.txt").touch()
    assert windrow.run("job.yaml", resume=True).status == "complete"
    assert Path("part.csv").read_text("utf-8-sig").split() == ["n", "1", "2", "3"]
    assert "part gave 3 rows" in windrow.run_log("job.yaml")


def test_the_script_that_a_hawk_import_stored_still_runs(flows):
    script = "from windrow.web import html\\nisinstance(html.parse(a).select_one('p').children[0], html.Text)"
    steps = f'- rows: [{{a: <p>x</p>}}]\n- python: {{script: "{script}", into: a}}'
    assert flows.rows(steps) == [{"a": True}]
