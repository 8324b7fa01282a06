"""The workspace's runs for Prometheus. They are read from the history, so runs of any process count."""

from collections import Counter
from datetime import datetime

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from windrow.api.history import runs
from windrow.api.schedules import schedules
from windrow.engine.history.states import ACTIVE, STATES
from windrow.flow.workspace import Workspace

_COUNTS = {"rows": "rows", "failed": "failed_rows", "pages": "pages", "seconds": "duration_seconds"}


def metrics(workspace: Workspace) -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"windrow_{name}", meaning, labels, registry=registry)

    found = runs(workspace=workspace.folder)
    by_state, kept = (
        Counter(each.state for each in found),
        gauge("runs", "Runs in the history and the queue.", "state"),
    )
    for state in STATES:
        kept.labels(state).set(by_state[state])
    states = gauge("last_run_state", "1 for the state of the flow's latest ended run.", "flow", "state")
    counts = {
        field: gauge(f"last_run_{name}", "Of the flow's latest ended run.", "flow")
        for field, name in _COUNTS.items()
    }
    ended = {each.flow: each for each in reversed(found) if each.state not in ACTIVE}
    for flow, info in ended.items():
        for state in (state for state in STATES if state not in ACTIVE):
            states.labels(flow, state).set(info.state == state)
        for field, each in counts.items():
            each.labels(flow).set(getattr(info, field))
    good = gauge("last_complete_timestamp_seconds", "When the flow's latest complete run began.", "flow")
    live = {
        field: gauge(f"running_{name}", "Of the run that is under way.", "flow")
        for field, name in _COUNTS.items()
    }
    for info in reversed(found):
        if info.state == "complete":
            good.labels(info.flow).set(datetime.fromisoformat(info.started).timestamp())
        for field, each in live.items() if info.state == "running" else ():
            each.labels(info.flow).set(getattr(info, field))
    due = gauge("schedule_next_timestamp_seconds", "When the schedule is next due.", "schedule")
    for schedule in (each for each in schedules(workspace=workspace.folder) if each.enabled and each.due):
        due.labels(schedule.name).set(schedule.due or 0)
    return generate_latest(registry)
