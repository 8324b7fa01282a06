"""A target has one writer at a time, whichever flow or folder the others come from."""

import shutil
import threading

import pytest
from support.flows import Flows
from support.jobs import until
from support.kills import kill, start_run
from support.publishing import killed

import windrow
from windrow.errors import FlowError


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
