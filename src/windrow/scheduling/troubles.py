"""What went wrong in a run, as an alert tells it."""

import hashlib
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from msgspec import Struct

from windrow.engine.history.listing import find_run, flow_folders
from windrow.engine.history.record import Record
from windrow.engine.history.states import FINISHED
from windrow.engine.history.summary import RunInfo
from windrow.engine.runtime.ledger import Failure
from windrow.errors import WindrowError
from windrow.flow.credentials import IN_TEXT
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.steps.registry import built_in, step_class

_READ_FAILURES = 1000  # of each run
_READ_ENTRIES = 20  # of each job
_SHOWN_CAUSES = 5
_ADDRESS = re.compile(r"https?://(?:[^/\s]*@)?([^/\s]+)\S*")
_PARAMETER = re.compile(r"(?<=[?&;])([^=&;]+=)(?!\d{1,6}(?:[&;:]|$)|\$\{)[^&;]*?(?=[&;]|:?$)")
# A step's id as a problem has it: after its file and line, or first of all.
_PLACED_STEP = re.compile(r"(?<=\d: )(?:step|步骤) ([^:\n]+)(?=: )")
_LEADING_STEP = re.compile(r"^(\w+)(?=: )")
_PARTICULARS = re.compile(r'"[^"]*"|“[^”]*”|\d[\d,.]*')


@dataclass
class Trouble:
    problems: list[str]
    causes: list[str]  # of the failed rows: one example of each kind, the commonest first
    kinds: set[str]  # the same from run to run for as long as nothing else goes wrong
    severe: bool  # the run did not end, or lost most of its rows


class _Entry(Struct):
    id: str
    status: str
    run: str | None = None


class _Caller(Record, kw_only=True):
    """As much of a job's record as leads to the runs of its entries."""

    entries: list[_Entry] = []  # noqa: RUF012


def trouble_of(info: RunInfo, workspace: Workspace) -> Trouble:
    examples: dict[str, str] = {}
    counts: Counter[str] = Counter()
    with suppress(WindrowError, OSError, sqlite3.Error):  # an alert without causes is better than none
        for failure in _failures(info.id, workspace) if info.failed and info.state != "running" else ():
            kind = _kind(f"{failure.step}: {failure.cause}")
            examples.setdefault(kind, _told(failure))
            counts[kind] += 1
    causes = [
        examples[kind] + (tr(f" (and {count - 1:,} more)", f"（另有 {count - 1:,} 行）") if count > 1 else "")
        for kind, count in counts.most_common(_SHOWN_CAUSES)
    ]
    severe = info.state not in FINISHED or info.failed >= info.rows
    # Once most rows have failed, doubts and held-back results follow from that and are no news.
    consequences = severe and counts and info.state in FINISHED
    kinds = {*counts, *map(_kind, [] if consequences else info.problems), info.state}
    problems = [_without_credentials(_with_labels(each, info)) for each in info.problems]
    return Trouble(problems, causes, kinds, severe)


def _failures(id: str, workspace: Workspace) -> Iterator[Failure]:
    if run := find_run(flow_folders(workspace), id):
        yield from run.failures(_READ_FAILURES)
        record = run.record_as(_Caller)
        called = (
            [each.run for each in record.entries if each.run and each.status != "complete"] if record else []
        )
        for child in dict.fromkeys(called[-_READ_ENTRIES:]):
            yield from _failures(child, workspace)


def _told(failure: Failure) -> str:
    page = None if _ADDRESS.search(failure.cause) else failure.input.get("page_url")
    return _without_credentials(
        ": ".join(map(str, filter(None, (_label(failure.step), page, failure.cause))))
    )


def _with_labels(problem: str, info: RunInfo) -> str:
    def labelled(found: re.Match[str]) -> str:
        return _label(found[1])

    named = info.with_names(problem) if info.kind == "job" else _LEADING_STEP.sub(labelled, problem)
    return _PLACED_STEP.sub(labelled, named)


def _label(id: str) -> str:
    """An id that Windrow made up, such as fetch_2, in the words of the studio. Any other as it is."""
    made_up = re.fullmatch(r"(.*?)(?:_(\d+))?", id)
    if not made_up or made_up[1] not in built_in():
        return id
    return f"{step_class(made_up[1]).about.label} {made_up[2] or ''}".strip()


def _without_credentials(text: str) -> str:
    """Any parameter of an address may be one, so only those that are small numbers are left."""
    text = _ADDRESS.sub(lambda address: _PARAMETER.sub(r"\1…", address[0]), text)
    for pattern in IN_TEXT:
        text = pattern.sub(lambda found: found[1] + re.sub(r"^[^…].*?(?=:?$)", "***", found[2]), text)
    return text


def _kind(cause: str) -> str:
    """A site that is down times out, refuses and answers 502 by turns, which is all one kind."""
    if address := _ADDRESS.search(cause):
        refusal = re.search(r"HTTP 4(?!08|29)\d\d", cause)
        cause = _PARTICULARS.sub("", cause[: address.start()]) + address[1] + (refusal[0] if refusal else "")
    else:
        cause = _PARTICULARS.sub("", cause)
    return hashlib.sha256(cause.encode(errors="replace")).hexdigest()[:12]
