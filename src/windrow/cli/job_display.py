"""A job's run in a terminal."""

import sys
from pathlib import Path

from windrow.cli import display
from windrow.cli.tables import print_table
from windrow.engine.history.states import STATES
from windrow.jobs.result import JobResult
from windrow.language import tr


def summarise_job(result: JobResult, job: Path) -> None:
    print_table(
        tr("entry state rows seconds run message", "作业项 状态 行数 秒 运行 消息").split(),
        [
            (each.id, STATES[each.status], each.rows, f"{each.seconds:.1f}", each.run, each.message)
            for each in result.entries
        ],
    )
    state, seconds = STATES[result.status], f"{result.seconds:.1f}"
    print(tr(f"\nJob {state} after {seconds} s.", f"\n作业状态：{state}，用时 {seconds} 秒。"))
    display.show_deliveries(result.deliveries)
    sys.stdout.flush()
    for line in (*result.warnings, *result.problems):
        print(display.printable(line), file=sys.stderr)
    if result.resumable:
        hint = tr("To go on from the entry where it ended: ", "从中止的作业项继续：")
        print(f"{hint}windrow run {job} --resume", file=sys.stderr)
