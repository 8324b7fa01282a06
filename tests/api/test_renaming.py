import pytest
from support.jobs import write_job

import windrow
from windrow import FlowError, WindrowError

ONE_ROW = "- range: 1"


def run_ids(flow):
    return [(each.id, each.flow) for each in windrow.runs(flow)]


def test_runs_and_schedules_follow_and_an_unfinished_run_goes_on(flows):
    flow = flows.write("- range: 2\n- write_file: out/n.csv", "old.yaml")
    (flows.folder / "out").touch()
    with pytest.raises(windrow.RunError):
        windrow.run(flow)
    ((id, _),) = run_ids(flow)
    for name in (None, "nightly"):
        windrow.schedule(flow, every="1h", name=name)
    assert flows.cli("rename", "old.yaml", "新 名").returncode == 0
    new = flows.folder / "新 名.yaml"
    assert not flow.exists()
    assert (run_ids(flow), run_ids(new)) == ([], [(id, new.name)])
    found = {each.name: (each.flow, each.enabled) for each in windrow.schedules(workspace=flows.folder)}
    assert found == {"新 名": (new.name, True), "nightly": (new.name, True)}
    (flows.folder / "out").unlink()
    assert windrow.run(new, resume=True).run_id.endswith(id)


@pytest.mark.parametrize(
    ("name", "written"), [("new.yaml", "sub/new.yaml"), ("it's #1, b.yaml", "'sub/it''s #1, b.yaml'")]
)
def test_callers_change_in_that_name_alone(flows, monkeypatch, name, written):
    monkeypatch.chdir(flows.folder)
    (flows.folder / "sub").mkdir()
    for place in ("sub/old.yaml", "old.yaml"):
        flows.write(ONE_ROW, place)
    steps = "- call:   {flow: %s, as: source}  # 说明 sub/old.yaml\n- call: old.yaml\n- call: %s"
    caller = flows.write(steps % ("sub/old.yaml", "sub/old.yaml"))
    job = flows.folder / "job.yaml"
    entries = "windrow: 1\r\nparams: {part: %s}\r\nentries:\r\n- flow: ${part}\r\n- flow:\r\n    file: %s\r\n"
    job.write_bytes((entries % ("sub/old.yaml", "sub/old.yaml")).encode())
    assert sorted(windrow.rename("sub/old.yaml", name).callers) == [caller, job]
    assert caller.read_text("utf-8") == flows.write(steps % (written, written), "wanted.yaml").read_text(
        "utf-8"
    )
    assert job.read_bytes().decode() == entries % (written, written)
    assert windrow.run(job).status == windrow.run(caller).status == "complete"


def test_a_caller_that_pieces_the_name_together_is_reported(flows):
    flows.write(ONE_ROW, "old.yaml")
    flows.write("- call: ${name}.yaml", top="params: {name: old}")
    done = flows.cli("rename", "old.yaml", "new.yaml")
    assert (done.returncode, "flow.yaml still calls the old name" in done.stdout) == (3, True)


def test_a_schedule_says_that_its_file_is_gone_until_it_catches_up(flows):
    old, new = flows.write(ONE_ROW, "old.yaml"), flows.folder / "new.yaml"
    windrow.schedule(old, every="1h")
    made = [windrow.run(old), windrow.run(old)]
    assert windrow.schedules(workspace=flows.folder)[0].last == ""
    old.rename(new)
    made.append(windrow.run(new))
    assert "file is gone" in windrow.schedules(workspace=flows.folder)[0].last
    windrow.rename(old, new)
    assert windrow.schedules(workspace=flows.folder)[0].last == ""
    made.append(windrow.run(new))
    assert run_ids(new) == [(each.run_id[-8:], "new.yaml") for each in reversed(made)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("flow.yaml", "other", "exists already"),
        ("flow.yaml", "sub/flow.yaml", "paths start from"),
        ("flow.yaml", "{a}", "could not be called"),
        ("missing.yaml", "new", "cannot be read"),
    ],
)
def test_a_name_that_cannot_be_used_changes_nothing(flows, old, new, cause):
    files = [flows.write(ONE_ROW), flows.write(ONE_ROW, "other.yaml")]
    with pytest.raises(FlowError, match=cause):
        windrow.rename(flows.folder / old, new)
    assert sorted(flows.folder.iterdir()) == files


def test_a_flow_that_a_running_job_has_yet_to_call_keeps_its_name(flows):
    later, refusals = flows.write(ONE_ROW, "later.yaml"), []
    flows.write("- range: 5\n- delay: 0.1")

    def try_renaming(_):
        with pytest.raises(WindrowError, match=r"job\.yaml is running") as refused:
            windrow.rename(later, "new")
        refusals.append(refused)

    job = write_job(flows.folder, "- flow: flow.yaml\n- flow: later.yaml")
    assert windrow.run(job, progress=try_renaming).status == "complete"
    assert refusals
