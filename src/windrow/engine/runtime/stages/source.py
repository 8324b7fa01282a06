"""A source, read ahead by one chunk in a thread of its own."""

import contextvars
import threading
from collections.abc import Generator
from typing import Any

from windrow.engine.runtime.stages.base import Stage, Stopwatch
from windrow.language import tr
from windrow.steps.base import Source
from windrow.steps.runtime import Chunk, Context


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
        self.account.tally(chunk.rows.height + failed, failed=failed)
        self.account.fail(chunk.failed)
        self.account.emit(chunk.rows)
        progressed = bool(chunk.rows.height or failed) or chunk.cursor != self.state
        self.state = chunk.cursor
        return progressed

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
        arguments = (self._read, self.run.context(self.account), self.state)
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
