import json
import subprocess
import threading

import psutil
import pytest
from support.flows import WINDROW
from support.jobs import stored, until, write_job

import windrow
from windrow.api.queued import dispatch
from windrow.engine.config import write_config
from windrow.flow.workspace import Workspace


@pytest.fixture
def here(flows, monkeypatch):
    monkeypatch.chdir(flows.folder)
    write_config(Workspace(flows.folder), "concurrency", "1")
    yield flows
    for info in sorted(windrow.runs(), key=lambda each: each.state != "queued"):
        if info.state in ("queued", "running"):
            windrow.cancel(info.id, force=True)


def began(id):
    return until(
        lambda: (
            (info := windrow.run_info(id)).state == "running" and "Resumed" in windrow.run_log(id) and info
        )
    )


def test_queued_runs_outlive_the_server_say_why_they_wait_and_run_once(here, serve):
    gate = threading.Event()
    site = serve({"*": lambda request: gate.wait(60) and "<p>ok</p>"})
    here.write(f'- urls: ["{site.url}/"]\n- fetch', "slow.yaml")
    here.write('- rows: [{n: "${n}"}]', "inner.yaml", "params: {n: }")
    here.write('- call: {flow: inner.yaml, params: {n: "${n}"}}\n- write_table: done', top="params: {n: }")
    write_job(here.folder, "- flow: flow.yaml", "params: {n: }")
    server = subprocess.Popen([*WINDROW, "serve", "--port", "0"], stdout=subprocess.PIPE)
    with server:
        try:
            ids = [windrow.submit("slow.yaml").id, windrow.submit("slow.yaml").id]
            ids += [
                windrow.submit(name, {"n": n}).id
                for n, name in enumerate(["job.yaml", "flow.yaml", "flow.yaml"])
            ]
            assert b"token=" not in server.stdout.readline()
        finally:
            server.kill()
    listed = {each["id"]: each for each in map(json.loads, here.cli("runs", "--json").stdout.splitlines())}
    assert [listed[id]["state"] for id in ids] == ["running", *["queued"] * 4]
    assert listed[ids[1]]["waiting_for"] == f"run {ids[0]} of the same flow"
    assert listed[ids[2]]["waiting_for"] == "a free place (concurrency is 1)"
    windrow.cancel(ids[1])
    gate.set()
    until(lambda: windrow.run_info(ids[-1]).state == "complete")
    assert [windrow.run_info(id).state for id in ids] == ["complete", "cancelled", *["complete"] * 3]
    assert stored(here.folder, "select n from done") == [("0",), ("1",), ("2",)]
    assert site.paths == ["/"]


def test_a_job_is_paused_killed_reported_resumed_and_removed(here, serve):
    hook = serve({"*": "ok"})
    here.write("- rows: [{n: 1}]\n- write_table: once")
    entries = "- flow: flow.yaml\n- wait: %s"
    write_job(here.folder, entries % "1h", f"alerts: {hook.url}/hook")
    id = windrow.submit("job.yaml").id
    until(lambda: windrow.run_info(id).rows)
    assert "paused" in here.cli("pause", "--all").stdout

    windrow.resume(id)
    psutil.Process(began(id).process).kill()
    until(lambda: windrow.run_info(id).state == "interrupted", 2)
    dispatch(Workspace(here.folder))
    assert [json.loads(each.body)["run"]["state"] for each in hook.requests] == ["interrupted"]

    write_job(here.folder, entries % "0")
    assert windrow.run("job.yaml", resume=True).status == "complete"
    assert stored(here.folder, "select n from once") == [(1,)]
    assert windrow.run_log(id).count("Resumed.") == 2
    windrow.remove_run(id)
    assert [each.flow for each in windrow.runs()] == ["flow.yaml"]


def test_a_run_that_cannot_start_says_why(here):
    here.write("- rws: []")
    info = windrow.wait(windrow.submit("flow.yaml").id)
    assert (info.state, 'Did you mean "rows"' in info.problems[0]) == ("failed", True)


def test_the_history_keeps_each_version_and_no_more_than_it_is_told(here):
    for name, value in (("keep_runs", "3"), ("keep_data", "1")):
        write_config(Workspace(here.folder), name, value)
    for number in range(4):
        steps = f"- rows: [{{n: x{number}}}]\n- convert: {{column: n, to: integer}}"
        here.run(steps, "params: {city: , password: }", params={"city": "北京", "password": "hunter2"})
    runs = windrow.runs("flow.yaml")
    assert len({each.version for each in runs}) == 3
    assert runs[2].params == {"city": "北京", "password": "***"}
    assert windrow.failures_of(runs[2].id)[0].input == {"n": "x1"}
    assert windrow.result_of(runs[2].id).steps["convert"].failed == 1
    with pytest.raises(windrow.WindrowError, match="no longer kept"):
        windrow.replay(runs[2].id)
    with pytest.raises(windrow.FlowError, match="whole number"):
        write_config(Workspace(here.folder), "keep_runs", "0")


def test_runs_that_visit_one_host_share_its_pace(here, serve):
    site = serve({"*": "<p>ok</p>"})
    steps = f"- urls: {[f'{site.url}/{n}' for n in range(40)]}\n- fetch"
    paths = [here.write(steps, name, "http: {delay: 0.04}") for name in ("a.yaml", "b.yaml")]
    threads = [threading.Thread(target=windrow.run, args=[path]) for path in paths]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    times = [each.time for each in site.requests]
    assert len(site.paths) == 80
    # Unshared, 80 requests would take 1.6 s.
    assert times[-1] - times[0] > 2.1


def test_what_a_run_prints_reaches_its_log_and_leaves_no_file(flows):
    run = windrow.submit(flows.write("- range: 1\n- python: print('你好', 6 * 7)"))
    assert windrow.wait(run.id, workspace=flows.folder).state == "complete"
    until(lambda: "你好 42" in windrow.run_log(run.id, workspace=flows.folder))
    queue = flows.folder / ".windrow" / "queue"
    until(lambda: {file.name for file in queue.iterdir()} <= {"asking"})
