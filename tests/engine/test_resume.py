import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing

import openpyxl
import psutil
import pytest
from support.crashes import run_with_crashes
from support.flows import Flows
from support.kills import coordinator, kill, run_with_kills, start_run
from support.sites import Reply

import windrow
from windrow import FlowError, WindrowError

LISTS, PER_LIST = 50, 20
CRAWL = """
    - urls: ["${site}/list/1"]
    - fetch: {next: a.next}
    - extract: {each: li, fields: {link: "a::attr(href)"}}
    - write_file: links.jsonl
    - fetch: "{link}"
    - extract: {fields: {name: h1, group: p}}
    - write_table: {db: "sqlite:///out.db", table: appended}
    - write_table: {db: "sqlite:///out.db", table: replaced, mode: replace}
    - write_file: {path: appended.csv, append: true}
    - write_file: all.xlsx
    - dedupe: group
    - write_table: {db: "sqlite:///out.db", table: upserted, mode: upsert, key: [group]}
    - write_file: groups.csv
"""


def directory(delay, lists=LISTS):
    def answer(request):
        kind, number = request.path[1:].split("/")
        number = int(number)
        if kind == "item":
            page = f'<h1>公司 "{number}",\n</h1><p>{number * 7 % 300}</p>'
            return Reply(page, 404 if number % 333 == 0 else 200, delay=delay[0] * (1 + number % 3))
        items = "".join(f'<li><a href="/item/{number * PER_LIST + i}"></a></li>' for i in range(PER_LIST))
        return items + (f'<a class="next" href="{number + 1}">next</a>' if number < lists else "")

    return {"*": answer}


def outputs(folder):
    found = {name: (folder / name).read_bytes() for name in ("links.jsonl", "appended.csv", "groups.csv")}
    with closing(sqlite3.connect(folder / "out.db")) as db:
        tables = [name for (name,) in db.execute("select name from sqlite_master where type = 'table'")]
        found |= {name: db.execute(f'select * from "{name}"').fetchall() for name in tables}
    result = windrow.last_run(folder / "flow.yaml")
    return found | {
        "xlsx": list(openpyxl.load_workbook(folder / "all.xlsx").active.values),
        "files": sorted(path.name for path in folder.iterdir()),
        "failures": [(each.step, each.row, each.cause) for each in result.failures()],
        "counts": {
            id: (each.rows_in, each.emitted, each.failed, each.counters) for id, each in result.steps.items()
        },
    }


def crawl_in(folder, site):
    folder.mkdir(exist_ok=True)
    return Flows(folder).write(CRAWL, top=f"params: {{site: '{site.url}'}}\nhttp: {{per_host: 8}}")


def test_twenty_kills_lose_nothing_and_repeat_nothing(tmp_path, serve):
    delay = [0]
    site = serve(directory(delay))
    assert windrow.run(crawl_in(tmp_path / "calm", site)).failed == 3
    site.requests.clear()
    delay[0] = 0.08  # so that the run lasts through all the kills
    assert (
        run_with_kills(crawl_in(tmp_path / "killed", site), kills=20, seed=2, longest=1.4, exit_code=3) == 20
    )
    assert outputs(tmp_path / "killed") == outputs(tmp_path / "calm")
    # Each kill may cost what its 8 connections had in hand, and no more.
    assert len(site.paths) < LISTS * (PER_LIST + 1) + 20 * 8 * 5


def test_kills_while_a_file_is_cleaned(tmp_path):
    steps = """
        - range: {end: 1500000, into: n}
        - write_file: in.csv
    """
    windrow.run(Flows(tmp_path).write(steps, "make.yaml"), keep_rows=False)
    cleaning = """
        - read_file: ../in.csv
        - replace: {column: n, find: "1", with: "一,", into: text}
        - write_file: out.csv
        - write_table: {db: "sqlite:///out.db", table: t}
    """
    found = []
    for kills in (0, 5):
        (folder := tmp_path / str(kills)).mkdir()
        struck = run_with_kills(Flows(folder).write(cleaning), kills=kills, seed=3, longest=0.5)
        with closing(sqlite3.connect(folder / "out.db")) as db:
            totals = db.execute("select count(*), sum(rowid * n % 1009) from t").fetchone()
        found.append(((folder / "out.csv").read_bytes(), totals))
    assert struck >= 2
    assert found[0] == found[1]


@pytest.fixture
def slow(flows, serve):
    """A run of a small crawl that is well under way."""
    delay = [0.1]
    site = serve(directory(delay, lists=5))
    process = start_run(crawl_in(flows.folder, site))
    while len(site.paths) < 25:
        assert process.poll() is None
        time.sleep(0.01)
    yield process, site, delay
    if process.poll() is None:
        kill(process)


def test_ctrl_c_keeps_all_that_was_fetched(flows, slow):
    process, site, delay = slow
    for member in (psutil.Process(process.pid), *psutil.Process(process.pid).children()):
        member.send_signal(signal.SIGINT)
    output, _ = process.communicate()
    assert process.returncode == 1
    assert "--resume" in output
    assert "Traceback" not in output
    assert not (flows.folder / "groups.csv").exists()
    delay[0] = 0
    assert windrow.run(flows.folder / "flow.yaml", resume=True).steps["write_table"].emitted == 100
    assert set(Counter(site.paths).values()) == {1}


def test_a_dead_worker_is_replaced(flows, slow):
    process, _, delay = slow
    for worker in coordinator(process).children():
        worker.kill()
    delay[0] = 0
    output, _ = process.communicate()
    assert process.returncode == 0, output
    assert windrow.last_run(flows.folder / "flow.yaml").steps["write_table"].emitted == 100


def test_a_second_run_is_refused_while_the_first_goes_on(flows, slow):
    with pytest.raises(WindrowError, match="already running"):
        windrow.run(flows.folder / "flow.yaml")


def test_only_some_changes_allow_a_resume(flows, slow):
    process, site, delay = slow
    kill(process)
    path = flows.folder / "flow.yaml"
    text = path.read_text("utf-8")
    path.write_text(text.replace("group: p", "group: b") + "  - limit: 5\n", encoding="utf-8")
    with pytest.raises(FlowError, match=r'"extract_2" changed \(fields\); the step "limit" was added'):
        windrow.run(path, resume=True)
    path.write_text(
        text.replace("per_host: 8", "per_host: 9").replace("next: a", "note: hi, next: a"), "utf-8"
    )
    with pytest.raises(FlowError, match='the parameter "site" changed'):
        windrow.run(path, {"site": "http://127.0.0.1:1"}, resume=True)
    delay[0] = 0
    assert windrow.run(path, resume=True).status == "complete"
    fetched = len(site.paths)
    assert windrow.run(path, resume=True).status == "complete"
    assert len(site.paths) == fetched


def test_a_plain_run_after_a_kill_is_a_full_run_and_leaves_no_litter(flows, slow):
    process, _, delay = slow
    kill(process)
    delay[0] = 0
    assert windrow.run(flows.folder / "flow.yaml").pages == 105
    found = outputs(flows.folder)
    assert len(found["replaced"]) == 100
    assert not [name for name in (*found, *found["files"]) if "partial" in name or "windrow_" in name]


def test_a_changed_input_refuses_a_resume(flows):
    (flows.folder / "in.csv").write_text("a\n1\nx\n", encoding="utf-8")
    steps = "- read_file: in.csv\n- convert: {column: a, to: integer, on_error: stop}"
    assert flows.cli("run", flows.write(steps)).returncode == 1
    (flows.folder / "in.csv").write_text("a\n1\n22\n", encoding="utf-8")
    with pytest.raises(FlowError, match=r"the input .*in\.csv changed"):
        flows.run(steps, resume=True)


def test_an_endless_source_commits_as_it_goes(flows):
    process = start_run(
        flows.write("- range: {start: 1}\n- delay: 0.001\n- write_file: {path: n.jsonl, append: true}")
    )
    while not (flows.folder / "n.jsonl").exists() or (flows.folder / "n.jsonl").stat().st_size < 500:
        assert process.poll() is None
        time.sleep(0.05)
    process.terminate()
    process.communicate()
    lines = (flows.folder / "n.jsonl").read_text("utf-8").splitlines()
    assert lines == [f'{{"value":{number}}}' for number in range(1, len(lines) + 1)]


def test_old_runs_lose_their_rows_and_then_go(flows):
    for setting in (["keep_runs", 4], ["keep_data", 2]):
        assert flows.cli("config", *setting).returncode == 0
    results = [flows.run("- range: 2") for _ in range(6)]
    assert [result.folder.exists() for result in results] == [False] * 2 + [True] * 4
    assert [result.frame().height for result in results[4:]] == [2, 2]
    with pytest.raises(WindrowError, match="pushed this one out"):
        results[3].frame()


def test_a_long_query_shows_progress_and_can_be_stopped(flows):
    flow = flows.write("""
        - range: 5000
        - sql: select max(md5(concat(a.value, b.value, c.value))) as n from input a, input b, input c
    """)

    def pause(progress):
        if progress.waiting_for == "step sql":
            windrow.pause(flow)

    with pytest.raises(windrow.RunError, match="stopped") as stopped:
        windrow.run(flow, progress=pause)
    assert stopped.value.result.steps["sql"].rows_in == 5000


def test_a_result_that_is_worked_out_twice_is_counted_once(tmp_path):
    for seed in range(0, 40, 10):
        (folder := tmp_path / str(seed)).mkdir()
        flow = Flows(folder).write("""
            - {range: 9, id: many}
            - {range: 2, id: few}
            - {join: value, from: [many, few]}
            - write_file: out.csv
        """)
        assert run_with_crashes(flow, seed, crashes=9).steps["join"].counters == {"without a match": 7}
