from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from support.jobs import stored, until, write_job

import windrow
from windrow.api.backfills import backfills
from windrow.api.queued import dispatch
from windrow.engine.history.folders import Launch
from windrow.engine.history.stopping import request_stop
from windrow.errors import WindrowError
from windrow.flow.params import Variables
from windrow.flow.workspace import Workspace
from windrow.scheduling.queue import Ticket
from windrow.scheduling.schedules import tick
from windrow.scheduling.store import transaction

LEAP = datetime(2024, 3, 1, 0, 30, tzinfo=ZoneInfo("Asia/Shanghai"))
MARCH = {"first": "2024-03-01", "last": "2024-03-04"}


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("today", "2024-03-01"),
        ("yesterday", "2024-02-29"),
        ("tomorrow", "2024-03-02"),
        ("today-7", "2024-02-23"),
        ("week_start", "2024-02-26"),
        ("month_start", "2024-03-01"),
        ("month_end", "2024-03-31"),
        ("last_month_start", "2024-02-01"),
        ("last_month_end", "2024-02-29"),
        ("year_start", "2024-01-01"),
        ("now", "2024-03-01 00:30:00"),
        ("yesterday:yyyyMMdd", "20240229"),
        ("today + 1:yyyy年M月d日", "2024年3月2日"),
        ("today:%Y-%m-%d %H:%M", "2024-03-01 00:00"),
    ],
)
def test_dates(tmp_path, written, text):
    assert Variables({}, Workspace(tmp_path), LEAP).expand(f"${{date.{written}}}") == text


@pytest.mark.parametrize("written", ["yesterdy", "today-", "today:nonsense"])
def test_a_wrong_date_is_named(flows, written):
    (problem,) = flows.problems(f"- rows: [{{day: '${{date.{written}}}'}}]")
    assert written.rpartition(":")[2] in problem


class Days:
    """A site with one page for each day."""

    def __init__(self, serve):
        self.asked, self.broken = [], set()
        self.url = serve({"*": self.answer}).url

    def answer(self, request):
        day = request.path.rpartition("/")[2]
        self.asked.append(day)
        return None if day in self.broken else f"<h1>{day}</h1>"


@pytest.fixture
def site(serve):
    return Days(serve)


def daily(flows, site, day="${date.today}", top=""):
    steps = f"""
    - urls: ["{site.url}/{day}", "{site.url}/all"]
    - fetch
    - extract: {{day: h1}}
    - filter: "day <> 'all'"
    - write_table: days
    """
    return flows.write(steps, top=top)


def days_in(flows):
    return [day for (day,) in stored(flows.folder, "select day from days")]


def test_a_scheduled_run_counts_from_the_time_that_it_was_due_in_the_schedules_zone(flows):
    top = "params: {day: none}"
    flow = flows.write("- rows: [{day: '${day}', at: '${date.now}'}]\n- write_table: days", top=top)
    space = Workspace(flows.folder)
    made = windrow.schedule(flow, {"day": "${date.yesterday}"}, cron="23:50", zone="Pacific/Kiritimati")
    due = datetime.fromtimestamp(made.due, ZoneInfo("Pacific/Kiritimati")) + timedelta(2)
    tick(space, due.timestamp() + 3600)  # three times were missed, and it is the next day by now
    dispatch(space)
    assert windrow.wait(flow).state == "complete"
    day = str(due.date() - timedelta(1))
    assert stored(flows.folder, "select day, at from days") == [(day, f"{due.date()} 23:50:00")]


@pytest.mark.parametrize("day", ["${date.today}", "${day}"])
def test_columns_are_compared_from_day_to_day_and_counts_are_not(flows, serve, day):
    item = "<li><a>name</a><b>phone</b></li>"
    pages = {"/2024-03-01": item * 40, "/2024-03-02": item * 3, "/2024-03-03": "<li><a>name</a></li>" * 40}
    pages["/2024-03-03"] += item
    steps = f"""
    - fetch: {{url: "{serve(pages).url}/{day}"}}
    - extract: {{each: li, fields: {{name: a, phone: b}}}}
    - write_file: "${{date.today}}.csv"
    """
    flow, params = flows.write(steps, top="params: {day: none}"), {"day": "${date.today}"}
    assert windrow.backfill(flow, params, first="2024-03-01", last="2024-03-03").state == "incomplete"
    assert sorted(each.stem for each in flows.folder.glob("2024-??-??.csv")) == ["2024-03-01", "2024-03-02"]


@pytest.mark.parametrize(
    "source", ["- read_table: {table: orders, since: id}", "- read_table: orders\n- only_new: id"]
)
def test_a_file_for_each_day_gets_only_what_is_new(flows, source):
    flow = flows.write(source + "\n- write_file: {path: '${date.today}.csv', append: true}")
    for id, day in enumerate(["2024-03-01", "2024-03-02"]):
        steps = [{"rows": [{"id": id}]}, {"write_table": {"table": "orders", "mode": "append"}}]
        windrow.run(windrow.Flow.build(steps, name="order", folder=flows.folder))
        assert windrow.backfill(flow, first=day, last=day).state == "complete"
        assert (flows.folder / f"{day}.csv").read_text("utf-8-sig").split() == ["id", str(id)]


def test_an_interval_is_due_at_its_latest_time(flows):
    made = windrow.schedule(flows.write("- rows: [{a: 1}]"), every="1h")
    tick(Workspace(flows.folder), made.due + 7300)
    with transaction(Workspace(flows.folder)) as store:
        (ticket,) = store.all(Ticket)
    assert datetime.fromisoformat(ticket.due).timestamp() == pytest.approx(made.due + 7200, abs=0.001)


def test_retry_replay_and_an_export_keep_the_runs_dates(flows, site):
    flow = daily(flows, site)
    site.broken = {"all"}
    assert windrow.backfill(flow, first="2024-03-01", last="2024-03-01").state == "incomplete"
    site.broken = set()
    assert windrow.retry(flow).status == "complete"
    assert windrow.replay(flow).result.dicts()[0]["day"] == "2024-03-01"
    exported = windrow.export_run(flow, flows.folder / "run.zip")
    assert windrow.replay(exported).result.dicts()[0]["day"] == "2024-03-01"
    assert (sorted(site.asked), days_in(flows)) == (["2024-03-01", "all", "all"], ["2024-03-01"])


def test_a_resumed_job_and_all_that_it_runs_keep_its_dates(flows):
    flows.write("- rows: [{day: 'inner ${date.today}'}]\n- write_table: days", "inner.yaml")
    flows.write("- rows: [{day: '${date.today}'}]\n- write_table: days\n- run_flow: inner.yaml", "day.yaml")
    job = write_job(
        flows.folder, "- sql: select * from ready\n- flow: day.yaml\n- create: 'done-${date.today}'"
    )
    assert windrow.backfill(job, first="2024-03-01", last="2024-03-01").state == "failed"
    stored(flows.folder, "create table ready (a)")
    assert windrow.run(job, resume=True).status == "complete"
    assert sorted(days_in(flows)) == ["2024-03-01", "inner 2024-03-01"]
    assert (flows.folder / "done-2024-03-01").exists()


def test_a_cell_that_looks_like_a_date_stays_text(flows):
    flows.write("- rows: [{day: '$${date.today}'}]", "list.yaml")
    flows.write("- rows: [{day: '${day}'}]\n- write_table: days", "day.yaml", top="params: {day: }")
    windrow.run(write_job(flows.folder, "- {flow: list.yaml, id: list}\n- {flow: day.yaml, for_each: list}"))
    assert days_in(flows) == ["${date.today}"]


def test_a_backfill_stops_at_a_bad_day_and_goes_on_without_repeating_one(flows, site):
    flow = daily(flows, site)
    site.broken = {"2024-03-03"}
    command = ("backfill", flow, "--from", "2024-03-01", "--to", "2024-03-04")
    first = flows.cli(*command)
    assert (first.returncode, "goes on from 2024-03-03" in first.stdout) == (3, True)
    site.broken = set()
    assert flows.cli(*command).returncode == 0
    assert windrow.backfill(flow, first=date(2024, 3, 3), last="2024-03-05").left == []
    assert days_in(flows) == [f"2024-03-0{day}" for day in range(1, 6)]
    assert site.asked.count("all") == 5
    windrow.backfill(flow, first="2024-03-05", last="2024-03-05", again=True)
    assert days_in(flows)[-2:] == ["2024-03-05"] * 2


def test_a_skipped_day_is_named_and_stays_open(flows, site):
    flow = daily(flows, site)
    site.broken = {"2024-03-02"}
    windrow.backfill(flow, **MARCH)
    filled = windrow.backfill(flow, skip=True, **MARCH)
    assert (filled.skipped, len(filled.done), filled.left) == ([date(2024, 3, 2)], 3, [])
    with pytest.raises(WindrowError, match="latest run"):
        windrow.backfill(flow, **MARCH)


@pytest.mark.parametrize("moment", ["before the run is noted", "in the run"])
def test_an_interrupted_backfill_stores_each_day_once(flows, monkeypatch, moment):
    flow = flows.write("- rows: [{day: '${date.today}'}]\n- write_table: days")

    def die(day, result):
        if day.day == 2:
            raise KeyboardInterrupt

    def stop(launch, run):
        if launch.by.endswith("03-02"):
            request_stop(run.stop_file, "paused")

    with monkeypatch.context() as patch:
        if moment == "in the run":
            patch.setattr(Launch, "pass_stop", stop)
            assert windrow.backfill(flow, **MARCH).state == "paused"
        else:
            with pytest.raises(KeyboardInterrupt):
                windrow.backfill(flow, each_day=die, **MARCH)
    assert windrow.backfill(flow, **MARCH).state == "complete"
    assert (days_in(flows), len(windrow.runs(flow))) == ([f"2024-03-0{day}" for day in range(1, 5)], 4)


def test_a_queued_backfill_goes_from_day_to_day(flows):
    flow = flows.write("- rows: [{day: '${day}'}]\n- write_table: days", top="params: {day: }")
    windrow.backfill(flow, {"day": "${date.today}"}, first="2024-03-01", last="2024-03-02", queue=True)
    until(lambda: backfills(workspace=flows.folder)[0].state == "complete")
    assert days_in(flows) == ["2024-03-01", "2024-03-02"]


@pytest.mark.parametrize(
    ("steps", "days", "said"),
    [
        ("- rows: [{a: 1}]\n- write_table: t", MARCH, "uses no date"),
        ("- rows: [{a: '${date.today}'}]\n- write_file: out.csv", MARCH, "only the last would be left"),
        ("- rows: [{a: '${date.today}'}]", {"first": "2024-03-02", "last": "2024-03-01"}, "before the first"),
        ("- rows: [{a: '${date.today}'}]", {"first": "2024-02-30", "last": "2024-03-01"}, "is no day"),
        ("- rows: [{a: '${date.today}'}]", MARCH | {"zone": "Beijing"}, "Asia/Shanghai"),
    ],
)
def test_a_senseless_backfill_is_refused(flows, steps, days, said):
    with pytest.raises(windrow.FlowError, match=said):
        windrow.backfill(flows.write(steps), **days)


def test_a_file_for_each_day(flows):
    windrow.backfill(flows.write("- rows: [{a: 1}]\n- write_file: '${date.today:yyyyMMdd}.csv'"), **MARCH)
    assert len(list(flows.folder.glob("2024030?.csv"))) == 4
