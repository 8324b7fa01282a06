"""The states of a run. The ledger, the history, the queue and every interface use these and no others."""

from typing import Literal

from windrow.language import Text

# How the engine ended a run.
Status = Literal["interrupted", "failed", "incomplete", "complete"]
# Paused and cancelled runs are interrupted ones that somebody asked to stop.
State = Literal["queued", "running", "paused", "cancelled", Status]
# What a process is to do. "resume" continues a run; the others make a new one.
Action = Literal["run", "resume", "retry", "replay"]

ACTIVE: tuple[State, ...] = ("queued", "running")
RESUMABLE: tuple[State, ...] = ("paused", "cancelled", "interrupted", "failed")
FINISHED: tuple[State, ...] = ("complete", "incomplete")

STATES: dict[State, Text] = {
    "queued": Text("queued", "排队中"),
    "running": Text("running", "运行中"),
    "paused": Text("paused", "已暂停"),
    "cancelled": Text("cancelled", "已取消"),
    "interrupted": Text("interrupted", "已中断"),
    "failed": Text("failed", "失败"),
    "incomplete": Text("incomplete", "不完整"),
    "complete": Text("complete", "完成"),
}


def exit_code(state: State) -> int:
    return {"complete": 0, "incomplete": 3}.get(state, 1)
