"""Progress, rows and summaries in a terminal. Text from pages and files is never read as markup."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, is_dataclass
from datetime import date
from datetime import time as time_of_day
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from windrow import JobResult, Progress, Result, RunError
from windrow.cli.tables import print_table
from windrow.engine.history.states import STATES
from windrow.engine.history.stored_run import StoredRun
from windrow.language import counted, tr
from windrow.steps.runtime import Delivery
from windrow.tables import frames

if TYPE_CHECKING:
    from rich.text import Text

JSON_FAILURES = 100
_SHOWN_FAILURES = 5
_SHOWN_ROWS = 20
_SHOWN_SITES = 50
_CELL_WIDTH = 60
_LOG_SECONDS = 5.0
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def watch(run: Callable[[Callable[[Progress], None]], Result]) -> Result:
    with showing_progress() as report:
        try:
            return run(report)
        except RunError as error:
            return error.result


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    """A live line on a terminal, or a line in a log, ever more rarely."""
    logged, status = 0.0, None
    with ExitStack() as stack:

        def report(progress: Progress) -> None:
            nonlocal logged, status
            if sys.stderr.isatty():
                from rich.console import Console
                from rich.text import Text

                status = status or stack.enter_context(Console(stderr=True).status(""))
                status.update(Text(str(progress)))
            elif progress.seconds > logged + max(_LOG_SECONDS, min(logged / 10, 300)):
                logged = progress.seconds
                print(str(progress), file=sys.stderr, flush=True)

        yield report


def summarise(result: Result, flow: Path, *, planned: bool = False) -> None:
    if isinstance(result, JobResult):
        return _summarise_job(result, flow)
    headings = tr("step in passed filtered failed out", "步骤 输入 通过 过滤 失败 输出").split()
    lines = []
    for id, counts in result.steps.items():
        numbers = (counts.rows_in, counts.passed, counts.filtered, counts.failed, counts.emitted)
        own = [f"{tr(label, counts.labels[label])}: {amount:,}" for label, amount in counts.counters.items()]
        lines.append((id, *numbers, ", ".join(own)))
    print_table([*headings, ""], lines)
    _show_sites(result)
    pages = tr(counted(result.pages, "page") + ", ", f"{result.pages:,} 页，") if result.pages else ""
    if result.reused:
        pages += tr(
            f"{result.reused:,} of them kept from before, ", f"其中 {result.reused:,} 页取自此前的运行，"
        )
    totals = pages + tr(
        f"{counted(result.rows, 'row')} in {result.seconds:.1f} s.",
        f"{result.rows:,} 行，用时 {result.seconds:.1f} 秒。",
    )
    state = {
        "complete": tr("Complete: ", "完成："),
        "incomplete": tr("Finished, but not complete: ", "已结束，但不完整："),
        "failed": tr("Failed after ", "运行失败，此前完成 "),
        "interrupted": tr("Stopped after ", "已停止，此前完成 "),
    }[result.status]
    print(f"\n{state}{totals}")
    for line in result.counts_of_sites():
        print(printable(line))
    if planned:
        print(tr("This was a plan: nothing was written.", "以上只是计划，未写入任何内容。"))
    else:
        show_deliveries(each for each in result.deliveries if not each.waiting)
    sys.stdout.flush()
    show_trouble(result)
    for hint in () if planned else _hints(result, flow):
        print(hint, file=sys.stderr)


def _show_sites(result: Result) -> None:
    sites = result.site_table()
    shown = max(_SHOWN_SITES, sum(bool(each.doubts) for each in result.sites))
    if sites.height:
        print()
        print_table(sites.columns, sites.head(shown).rows())
    if (more := sites.height - shown) > 0:
        print(tr(f"{counted(more, 'more site')}: see --json.", f"另有 {more:,} 个网站，可用 --json 查看。"))


def _summarise_job(result: JobResult, job: Path) -> None:
    print_table(
        tr("entry state rows seconds run message", "作业项 状态 行数 秒 运行 消息").split(),
        [
            (each.id, STATES[each.status], each.rows, f"{each.seconds:.1f}", each.run, each.message)
            for each in result.entries
        ],
    )
    state, seconds = STATES[result.status], f"{result.seconds:.1f}"
    print(tr(f"\nJob {state} after {seconds} s.", f"\n作业状态：{state}，用时 {seconds} 秒。"))
    show_deliveries(result.deliveries)
    sys.stdout.flush()
    for line in (*result.warnings, *result.problems):
        print(printable(line), file=sys.stderr)
    if result.resumable:
        hint = tr("To go on from the entry where it ended: ", "从中止的作业项继续：")
        print(f"{hint}windrow run {job} --resume", file=sys.stderr)


def _hints(result: Result, flow: Path) -> Iterable[str]:
    if result.status in ("failed", "interrupted"):
        if not result.refused:
            go_on = tr("Nothing is lost. To go on: ", "已完成的部分不会丢失。继续运行：")
            yield f"{go_on}windrow run {flow} --resume"
        if any(each.waiting for each in result.deliveries):
            yield from _waiting_hints(result, flow)
        return
    if result.failed:
        yield (
            tr("All failed rows, with their input: ", "查看所有失败的行及其输入：")
            + f"windrow rows {flow} --failed"
        )
        yield tr("To redo only those: ", "只重做这些行：") + f"windrow retry {flow}"
    if any(each.short for each in result.coverage.values()):
        if not result.failed:
            yield tr("To read those lists again: ", "重新抓取这些列表：") + f"windrow retry {flow}"
        yield tr(
            'If the site\'s count is not that of the list, set "total" to its selector, or to none.',
            "如果该总数并非此列表的，请把“total”设为总数的选择器，或设为 none。",
        )
    if any(each.problem for each in result.deliveries):
        yield tr("To send them now: ", "立即重新发送：") + f"windrow retry {flow}"
    if result.repairs:
        yield (
            tr("To see and approve the new selectors: ", "查看并确认新的选择器：") + f"windrow repair {flow}"
        )
    if result.doubts and not any(each.waiting for each in result.deliveries):
        yield tr("If this is as it should be: ", "如果这是正常的：") + f"windrow accept {flow}"
    if any(each.waiting for each in result.deliveries):
        yield from _waiting_hints(result, flow)
    if not result.deliveries and result.rows:
        yield tr("To see or export the rows: ", "查看或导出这些行：") + f"windrow rows {flow} [-o rows.xlsx]"


def _waiting_hints(result: Result, flow: Path) -> Iterable[str]:
    if StoredRun(result.folder).waiting_sizes():
        yield tr("To see or export what waits: ", "查看或导出暂存的行：") + f"windrow rows {flow} --waiting"
    yield tr("To publish it all the same: ", "如仍要写入：") + f"windrow accept {flow}"


def show_deliveries(deliveries: Iterable[Delivery]) -> None:
    for each in deliveries:
        print(printable(str(each)))


def show_trouble(result: Result) -> None:
    lines = [tr("Warning: ", "警告：") + warning for warning in result.warnings] + result.problems
    for failure in result.failures(_SHOWN_FAILURES) if result.failed else ():
        row = tr(", ", "，") + failure.place if failure.place else ""
        lines.append(f"  {failure.step}{row}: {failure.cause}")
    for line in lines:
        print(printable(line), file=sys.stderr)


def show_first(batches: Iterable[pl.DataFrame]) -> None:
    show_rows(next(iter(batches), pl.DataFrame()).head(_SHOWN_ROWS))


def show_rows(rows: pl.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    if not rows.height:
        print(tr("No rows.", "没有数据。"))
        return
    texts = rows.select(
        frames.as_text(frames.col(name), dtype).alias(name) for name, dtype in rows.schema.items()
    )
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name in rows.columns:
        table.add_column(Text(printable(name)))
    for row in texts.iter_rows():
        table.add_row(*map(_cell, row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    if console.measure(table, options=console.options.update_width(100_000)).maximum <= console.width:
        console.print(table)
        return
    # Too wide to read across: one block per row instead.
    for number, row in enumerate(texts.iter_rows(), 1):
        block = Table.grid(padding=(0, 2))
        for name, value in zip(rows.columns, row, strict=True):
            block.add_row(Text(printable(name), "bold"), _cell(value, 4 * _CELL_WIDTH))
        console.rule(str(number), align="left")
        console.print(block)


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, default=_jsonable))


def print_json_lines(result: Result) -> None:
    for row in result.iter_dicts():
        print_json(row)


def print_batches_as_json(batches: Iterable[pl.DataFrame]) -> None:
    for rows in batches:
        for row in frames.to_dicts(rows):
            print_json(row)


def wait_for_interrupt() -> None:
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(1)


def _jsonable(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.isoformat() if isinstance(value, date | time_of_day) else str(value)


def _cell(value: str | None, width: int = _CELL_WIDTH) -> "Text":
    from rich.text import Text

    text = Text("null", "dim") if value is None else Text(printable(" ".join(value[: 2 * width].split("\n"))))
    text.truncate(width, overflow="ellipsis")
    return text


def printable(text: str) -> str:
    """A page could otherwise send escape sequences to the terminal."""
    return _CONTROL.sub("\ufffd", text)
