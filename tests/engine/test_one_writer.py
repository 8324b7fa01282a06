"""A target has one writer at a time, whichever flow or folder the others come from."""

import shutil
import threading
from contextlib import closing, suppress

import platformdirs
import pytest
from support import servers
from support.flows import Flows
from support.jobs import until
from support.kills import kill, start_run
from support.publishing import killed

import windrow
from windrow.errors import FlowError
from windrow.flow.workspace import Workspace
from windrow.tables.databases.address import locate
from windrow.tables.databases.server_locks import ServerLocks
from windrow.tables.databases.statements import Statement


def lines(flows, name="out.txt"):
    return (flows.folder / name).read_text("utf-8").split()


def other_folder(flows):
    (flows.folder / "other").mkdir()
    return Flows(flows.folder / "other")


def test_a_second_writer_waits_and_a_killed_one_frees_the_file(flows):
    first = start_run(flows.write("- range: 3000\n- delay: 0.02\n- write_file: out.txt"))
    until(lambda: list(flows.folder.glob("*partial*")))
    waited = []

    def end_the_first(progress):
        if not waited:
            waited.append(progress.waiting_for)
            kill(first)

    other_folder(flows).run("- range: {start: 7, end: 8}\n- write_file: ../out.txt", progress=end_the_first)
    assert waited == [f"{flows.folder / 'flow.yaml'} to finish writing {flows.folder / 'out.txt'}"]
    assert lines(flows) == ["7", "8"]
    assert {each.name for each in flows.folder.iterdir()} == {"flow.yaml", "out.txt", "other", ".windrow"}


def beside(flow, then):
    """Run a flow in a thread, and do something else while it is under way."""
    begun, over, results = threading.Event(), threading.Event(), []

    def note(progress):
        begun.set()
        if over.is_set():
            raise KeyboardInterrupt

    def work():
        with pytest.raises(windrow.RunError, match="stopped"):
            windrow.run(flow, progress=note)

    (thread := threading.Thread(target=work)).start()
    try:
        assert begun.wait(60)
        results.append(then())
    finally:
        over.set()
        thread.join()
    return results[0]


def test_nobody_waits_for_a_flow_that_never_ends(flows):
    endless = flows.write("- range: {}\n- delay: 0.01\n- write_file: {path: out.txt, append: true}", "a.yaml")
    with pytest.raises(windrow.RunError, match=r"being written by .*a\.yaml, which never ends"):
        beside(endless, lambda: flows.run("- rows: [{value: x}]\n- write_file: out.txt"))
    assert "x" not in lines(flows)


@pytest.mark.parametrize("source", ["range: {}", "range: 100000"])
def test_a_long_run_leaves_its_table_to_others_meanwhile(flows, source):
    long = flows.write(f"- {source}\n- delay: 0.01\n- write_table: t", "a.yaml")
    assert beside(long, lambda: flows.run("- range: 2\n- write_table: t")).status == "complete"


def test_a_run_that_waits_can_be_stopped(flows):
    steps = "- range: 100000\n- only_new: value\n- delay: 0.01\n- write_table: %s"
    second = flows.write(steps % "{db: 'sqlite:///.windrow/workspace.db', table: T}")

    def pause(progress):
        assert "to finish writing" in progress.waiting_for
        windrow.pause(second)

    with pytest.raises(windrow.RunError, match="stopped"):
        beside(flows.write(steps % "t", "a.yaml"), lambda: windrow.run(second, progress=pause))


def test_a_flow_does_not_wait_for_the_one_that_runs_it(flows):
    sink = "- write_file: {path: out.txt, column: value, append: %s, as_it_goes: true}"
    outer = "- range: 1\n- run_flow: inner.yaml\n- derive: {value: 1}\n" + sink
    flows.write("- rows: [{value: x}]\n" + sink % "true", "inner.yaml")
    flows.run(outer % "true")
    assert lines(flows) == ["x", "1"]
    flows.write("- range: 1\n- write_file: out.txt", "inner.yaml")
    with pytest.raises(windrow.RunError, match="runs this flow"):
        flows.run(outer % "true")


@pytest.mark.parametrize("early", ["true", "false"])
def test_a_copy_of_an_unfinished_run_leaves_the_original_alone(flows, early):
    first = other_folder(flows)
    steps = f"- range: 20\n- write_table: {{db: 'sqlite:///../d.db', table: %s, as_it_goes: {early}}}"
    assert killed(first.write(steps % "t"), "write", 1)
    copy = Flows(shutil.copytree(first.folder, flows.folder / "copy"))
    with pytest.raises(FlowError, match="was copied from"):
        copy.run(steps % "t", resume=True)
    copy.run(steps % "elsewhere")
    moved = Flows(first.folder.rename(flows.folder / "moved"))
    assert moved.run(steps % "t", resume=True).status == "complete"
    found = flows.rows("- read_table: {db: 'sqlite:///d.db', table: t}")
    assert [row["value"] for row in found] == list(range(1, 21))


def waits_for(flows, steps, holder):
    """What a flow says that it waits for while the holder runs, which is then killed."""
    waited = []

    def end_the_holder(progress):
        if not waited and "to finish writing" in (progress.waiting_for or ""):
            waited.append(progress.waiting_for)
            kill(holder)

    try:
        assert flows.run(steps, progress=end_the_holder).status == "complete"
    finally:
        if not waited:
            kill(holder)
    return "".join(waited)


HOLDER = "- range: 100000\n- delay: 0.01\n- write_table: {db: '%s', table: t, as_it_goes: true}"


def has_rows(url):
    with suppress(Exception):
        return servers.query(url, "select 1 from t limit 1")


@pytest.mark.parametrize("kind", ["mariadb", "postgres"])
def test_a_server_keeps_out_a_writer_that_shares_no_files(flows, request, monkeypatch, kind):
    url = request.getfixturevalue(f"{kind}_url")
    holder = start_run(other_folder(flows).write(HOLDER % url))
    until(lambda: has_rows(url))
    monkeypatch.setattr(platformdirs, "user_state_path", lambda *_, **__: flows.folder / "state")
    steps = f"- rows: [{{value: -1}}]\n- write_table: {{db: '{url}', table: %s}}"
    assert flows.run(steps % "free").status == "complete"
    assert waits_for(flows, steps % "t", holder).startswith("another run to finish writing")
    assert servers.query(url, "select min(value) from t") == [(-1,)]


@pytest.mark.parametrize("kind", ["mariadb", "postgres"])
def test_an_account_with_few_connections_spends_none_on_a_lock(flows, request, kind):
    url = request.getfixturevalue(f"{kind}_url")
    user = f"one_{url[-8:]}"
    limit = "with max_user_connections 2" if kind == "mariadb" else "connection limit 2"
    servers.query(url, f"create user {user} {limit}")
    address = locate(
        url.replace("root@", f"{user}@").replace("postgres@", f"{user}@"),
        flows.folder,
        Workspace(flows.folder),
    )
    servers.query(url, "create table t (n integer)", f"grant all on t to {user}")
    with closing(ServerLocks()) as first, closing(ServerLocks()) as second:
        assert first.try_lock(address, "t")
        assert second.try_lock(locate(url, flows.folder, Workspace(flows.folder)), "t")
        assert not first.try_lock(locate(url, flows.folder, Workspace(flows.folder)), "t")


def test_closing_sql_waits_for_the_tables_that_it_changes(flows):
    url = f"sqlite:///{flows.folder.as_posix()}/d.db"
    holder = start_run(other_folder(flows).write(HOLDER % url))
    until(lambda: has_rows(url))
    steps = f"""- range: 1\n- run_sql: {{db: '{url}', sql: 'delete from "T" where value > 0'}}"""
    assert "flow.yaml to finish writing" in waits_for(flows, steps, holder)
    assert not has_rows(url)


@pytest.mark.parametrize(
    ("sql", "tables"),
    [
        ("insert into a (x, y) select x, y from b on conflict (x) do update set y = 1", ["a"]),
        ("INSERT IGNORE INTO d.`名 单` VALUES (1) ON DUPLICATE KEY UPDATE x = 1", ["d.名 单"]),
        ("with old as (delete from a returning *) insert into b select * from old", ["a", "b"]),
        ("update only a set x = 1, y = 2", ["a"]),
        ("truncate table a, b", ["a", "b"]),
        ("drop table if exists a", ["a"]),
        ("select * from a for update nowait", []),
    ],
)
def test_the_tables_that_a_statement_changes(sql, tables):
    assert Statement(sql).changed_tables() == tables
