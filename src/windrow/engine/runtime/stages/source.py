"""A source, read ahead by one chunk in a thread of its own."""

import contextvars
import threading
from collections.abc import Generator
from typing import Any

import polars as pl

from windrow.engine.runtime.stages.base import BOOKMARK, Stage, Stopwatch
from windrow.language import tr
from windrow.steps.base import Source
from windrow.steps.runtime import Chunk, Context
from windrow.tables.frames import KNOWN, known_mark


class SourceStage(Stage):
    _thread: threading.Thread | None = None

    def read_ahead(self) -> None:
        """Begin on the first chunk, while the sinks import their drivers and connect."""
        # A source that is not repeatable may take rows from a queue, or a pooler's only connection.
        if not (self.done or self.awaits or self._thread) and self.account.node.step.repeatable():
            self._start()

    def advance(self) -> bool:
        if self._thread is None:
            self._start()
            if self.account.node.after:
                self.run.note_input(self.account.node, 0, {})
                self.run.wants_commit = True  # before any of its rows reaches a sink
                return True
        if not self._ready:
            return False
        chunk = self._ready.pop()
        self._room.release()
        if isinstance(chunk, BaseException):
            raise chunk
        if chunk is None:
            self.finish()
            return True
        failed = 0 if chunk.failed is None else chunk.failed.height
        rows = self._unread(chunk) if self.account.node.step.incremental() else chunk.rows
        self.account.tally(chunk.rows.height + failed, chunk.rows.height - rows.height, failed)
        self.account.fail(chunk.failed)
        self.account.emit(rows)
        progressed = bool(chunk.rows.height or failed) or chunk.cursor != self.state
        self.state = chunk.cursor
        return progressed

    def _unread(self, chunk: Chunk) -> pl.DataFrame:
        node = self.account.node
        assert isinstance(node.step, Source)
        rows = node.step.unread(chunk.rows, self._context)
        # A complete run is done with a row even if later steps drop it, unless a limit leaves some for later.
        later = (each.step for each in self.run.graph.descendants(node))
        if not any(step.stops_early() or step.closes_groups() for step in later):
            marks = rows.get_column(KNOWN + node.id, default=pl.Series()).to_list()
            marks += known_mark(node.id, [BOOKMARK], [chunk.bookmark]).to_list() if chunk.bookmark else []
            self.run.ledger.put_marks(node.id + BOOKMARK, marks, stored=True)
        return rows

    def waiting_for(self) -> str | None:
        return tr(f"rows from {self.account.node.id}", f"{self.account.node.id} 的数据")

    def finish(self) -> None:
        super().finish()
        self.close()

    def close(self) -> None:
        if self._thread:
            self._closed = True
            self._room.release()
            # A thread that is still inside Polars when Python exits would abort the process.
            self._thread.join(timeout=5)

    def _start(self) -> None:
        self._ready: list[Chunk | BaseException | None] = []
        self._room = threading.Semaphore()
        self._closed = False
        self._context, node = self.run.context(self.account), self.account.node
        if node.step.incremental() and not self.run.rerun:  # a rerun needs the earlier run's rows again
            (self._context.bookmark,) = self.run.recall(node, [BOOKMARK])
        arguments = (self._read, self._context, self.state)
        self._thread = threading.Thread(target=contextvars.copy_context().run, args=arguments, daemon=True)
        self._thread.start()

    def _read(self, context: Context, cursor: Any) -> None:
        source = self.account.node.step
        assert isinstance(source, Source)
        chunks = None
        try:
            chunks = source.read(context, cursor)
            while self._room.acquire() and not self._closed:
                with Stopwatch(self.account):
                    chunk = next(chunks, None)
                self._hand_over(chunk)
                if chunk is None:
                    break
        except BaseException as error:
            self._hand_over(error)
        finally:
            if isinstance(chunks, Generator):
                chunks.close()

    def _hand_over(self, item: Chunk | BaseException | None) -> None:
        self._ready.append(item)
        self.run.inbox.put(None)
