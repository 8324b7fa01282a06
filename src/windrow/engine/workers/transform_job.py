"""A Transform that runs in a worker process: how it gets there, and how its outcome comes back."""

import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl
from msgspec import Struct, msgpack

from windrow.errors import WindrowError
from windrow.flow import plugins
from windrow.flow.values import from_wire, to_wire
from windrow.flow.workspace import Workspace
from windrow.language import Text
from windrow.steps.base import Transform
from windrow.steps.options import Columns
from windrow.steps.registry import step_class
from windrow.steps.runtime import Context, Notice, Outcome
from windrow.tables import frames


class _Job(Struct):
    name: str
    options: Any
    folder: str
    workspace: str
    scratch: str
    pages: str
    started: str
    inputs: list[Columns]
    rest: dict[str, Any]


class Answer(Struct):
    rows: bytes | None = None
    failed: bytes | None = None
    filtered: int = 0
    outputs: dict[str, bytes] = {}
    state: Any = None
    warnings: list[str] = []
    counts: list[tuple[Text, int]] = []
    sentences: dict[str, str] = {}  # of the counts that are notices, by their English labels
    seconds: float = 0.0
    error: str | None = None

    def outcome(self, context: Context) -> Outcome:
        """Replays the step's warnings, counts and error in the coordinator."""
        if self.error:
            raise WindrowError(self.error)
        for warning in self.warnings:
            context.warn(warning)
        for label, amount in self.counts:
            sentence = self.sentences.get(label.en)
            context.count(Notice.of(label, sentence) if sentence else label, amount)
        rows, failed = (frames.from_bytes(data) if data else None for data in (self.rows, self.failed))
        outputs = {name: frames.from_bytes(data) for name, data in self.outputs.items()}
        return Outcome(rows, failed, self.filtered, outputs=outputs, state=self.state)


def describe(name: str, options: dict[str, Any], context: Context) -> bytes:
    paths = (context.folder, context.workspace.folder, context.scratch, context.pages)
    folder, workspace, scratch, pages = (str(path.absolute()) for path in paths)
    rest = {key: getattr(context, key) for key in ("run_id", "step_id", "seed", "preview", "dry")}
    started = context.started.isoformat()
    return msgpack.encode(
        _Job(name, to_wire(options), folder, workspace, scratch, pages, started, context.inputs, rest)
    )


def request(rows: pl.DataFrame, state: Any) -> bytes:
    return msgpack.encode((frames.to_bytes(rows), state))


def _no_seen_set(keys: object) -> pl.Series:
    raise NotImplementedError("a step in a worker has no seen set")


class RemoteStep:
    def __init__(self, description: bytes) -> None:
        job = msgpack.decode(description, type=_Job)
        plugins.use(Workspace(Path(job.workspace)))
        step = step_class(job.name).model_validate(from_wire(job.options))
        assert isinstance(step, Transform)
        self.step = step
        self.answer = Answer()
        self.context = Context(
            folder=Path(job.folder),
            workspace=Workspace(Path(job.workspace)),
            scratch=Path(job.scratch),
            pages=Path(job.pages),
            started=datetime.fromisoformat(job.started),
            inputs=job.inputs,
            saved=None,
            warn=lambda message: self.answer.warnings.append(message),
            count=self._count,
            first_seen=_no_seen_set,
            **job.rest,
        )

    def _count(self, label: Text, amount: int) -> None:
        self.answer.counts.append((Text(*label), amount))
        if isinstance(label, Notice):
            self.answer.sentences[label.en] = label.sentence

    def apply(self, payload: bytes) -> bytes:
        data, state = msgpack.decode(payload)
        self.answer = answer = Answer()
        start = time.perf_counter()
        try:
            outcome = self.step.apply(frames.from_bytes(data), replace(self.context, saved=state))
        except WindrowError as error:
            return msgpack.encode(Answer(error=str(error)))
        answer.rows, answer.failed = (
            None if rows is None else frames.to_bytes(rows) for rows in (outcome.rows, outcome.failed)
        )
        answer.outputs = {name: frames.to_bytes(rows) for name, rows in outcome.outputs.items()}
        answer.filtered, answer.state = outcome.filtered, outcome.state
        answer.seconds = time.perf_counter() - start
        return msgpack.encode(answer)
