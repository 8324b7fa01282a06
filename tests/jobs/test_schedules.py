import os
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

import windrow
from windrow.api.schedules import timing
from windrow.engine.history.states import STATES
from windrow.flow.workspace import Workspace
from windrow.language import speaking
from windrow.scheduling.queue import Ticket
from windrow.scheduling.schedules import tick
from windrow.scheduling.store import transaction


@pytest.fixture
def space(flows, monkeypatch):
    monkeypatch.chdir(flows.folder)
    flows.write("- rows: [{n: '${n}'}]", top="params: {n: 0}")
    return Workspace(flows.folder)


def take_tickets(space):
    with transaction(space) as store:
        tickets = store.all(Ticket)
        for ticket in tickets:
            store.drop(Ticket, ticket.id)
    return tickets


def test_the_next_three_times_are_shown_with_their_zone(space, flows):
    arguments = ("schedule", "flow.yaml", "--cron", "09:00", "--zone", "Asia/Shanghai")
    done = flows.cli(*arguments, env=os.environ | {"TZ": "UTC"})
    assert done.stdout.count("09:00 Asia/Shanghai (UTC+08:00)") == 3
    assert "windrow serve" in done.stderr
    assert windrow.schedules()[0].due % 86400 == 3600


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("0 9 * * 1", "2027-01-03", ["01-04 09:00", "01-11 09:00"]),  # Mondays
        ("30 2 * * *", "2027-03-28", ["03-28 03:00", "03-29 02:30"]),  # 02:30 is skipped that night
        ("30 2 * * *", "2027-10-31", ["10-31 02:30", "11-01 02:30"]),  # and comes twice in this one
    ],
)
def test_times_are_those_of_cron(cron, start, expected):
    after = datetime.fromisoformat(start).replace(tzinfo=ZoneInfo("Europe/Berlin")).timestamp()
    times = timing(cron, zone="Europe/Berlin").next_times(after, 2)
    assert [f"{each:%m-%d %H:%M}" for each in times] == expected


def test_a_time_is_taken_once_and_skipped_while_the_last_run_is_unfinished(space):
    due = windrow.schedule("flow.yaml", {"n": 7}, every="1h").due
    for now in (due - 1, due, due + 1, due + 3600):
        tick(space, now)
    assert "skipped" in windrow.schedules()[0].last
    assert [(each.params, each.by) for each in take_tickets(space)] == [({"n": "7"}, "schedule flow")]
    assert windrow.schedules()[0].due == pytest.approx(due + 7200, abs=0.01)


@pytest.mark.parametrize(("missed", "runs"), [("once", 1), ("skip", 0)])
def test_missed_times(space, missed, runs):
    due = windrow.schedule("flow.yaml", cron="0 * * * *", missed=missed).due
    tick(space, due + 5.5 * 3600)
    assert len(take_tickets(space)) == runs
    tick(space, due + 6 * 3600 + 1)
    assert len(take_tickets(space)) == 1


def test_a_schedule_that_is_off_does_not_fire(space):
    due = windrow.schedule("flow.yaml", every="1h").due
    windrow.switch_schedule("flow", False)
    tick(space, due)
    assert take_tickets(space) == []
    windrow.remove_schedule("flow")
    assert windrow.schedules() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cron": "0 25 * * *"}, "Bad hour"),
        ({"cron": "0 0 9 * * ?"}, "five fields"),
        ({"cron": "09:00", "zone": "Asia/Beijing"}, 'Did you mean "Asia/Shanghai"'),
        ({"every": "often"}, "no length of time"),
        ({"every": "1h", "params": {"m": 1}}, 'no parameter "m"'),
        ({"every": "1h", "alerts": ["nobody"]}, "no address for alerts"),
        ({}, "either"),
    ],
)
def test_a_bad_schedule_is_refused(space, options, message):
    with pytest.raises(windrow.FlowError, match=message):
        windrow.schedule("flow.yaml", **options)


@pytest.mark.parametrize("every", ["0", "0m", "0.2s"])
def test_an_interval_of_nothing_is_refused(every):
    with pytest.raises(windrow.FlowError, match="a second or more"):
        timing(every=every)


def test_the_last_time_tells_of_a_failure_in_the_readers_language_and_the_schedules_zone(space, flows):
    due = windrow.schedule("flow.yaml", cron="09:00", zone="Asia/Shanghai").due
    flows.write("- read_file: missing.csv")
    tick(space, due)
    run = windrow.wait(windrow.runs()[0].id)
    assert windrow.schedules()[0].last.endswith(f"09:00: run {run.id} · {STATES['failed']}")
    with speaking("zh"):
        assert windrow.schedules()[0].last.endswith(f"09:00：运行 {run.id} · {STATES['failed']}")


def test_a_paused_run_that_holds_a_schedule_up_is_told_once_in_its_language(space, serve):
    hook = serve({"*": "{}"})
    with speaking("zh"):
        due = windrow.schedule("flow.yaml", every="1h", alerts=[{"to": hook.url, "secret": "key"}]).due
    tick(space, due)
    windrow.pause(id := windrow.runs()[0].id)
    for hours in (1, 2):
        tick(space, due + hours * 3600 + 1)
    (told,) = hook.requests
    assert f"运行 {id} 已暂停" in told.body.decode() and told.headers["windrow-signature"]
    assert f"run {id} was paused" in windrow.schedules()[0].last
