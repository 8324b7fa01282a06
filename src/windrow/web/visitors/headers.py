"""A visitor that keeps a response's headers, and not its page."""

import time
from typing import Any

import orjson

from windrow.web.failure import FetchFailure
from windrow.web.http.session import Memory, status_failure
from windrow.web.messages import FetchSpec, Task, Visit
from windrow.web.parse import html
from windrow.web.visitors.visitor import Visitor


class HeaderReader(Visitor):
    def __init__(self, spec: FetchSpec, memory: Memory, names: list[str] | None, whole: bool = False) -> None:
        super().__init__(spec, memory)
        self.names, self.whole = names, whole

    async def visit(self, task: Task) -> Visit:
        visit, started = Visit(task.row, task.number, task.url), time.monotonic()
        try:
            page = await self.fetch(task)
            if page.status >= 400 and not self.whole:
                raise status_failure(page)
        except FetchFailure as failure:
            visit.error, visit.transient, visit.pause = str(failure), failure.transient, failure.pause
            return visit
        found = {name: page.header(name) for name in self.names or map(str.title, page.header_names())}
        answer: dict[str, Any] = {name: html.decode(raw) for name, raw in found.items() if raw}
        if self.whole:
            taken = round((time.monotonic() - started) * 1000)
            answer = {"status": page.status, "milliseconds": taken, "headers": answer, "body": page.text}
        visit.text = orjson.dumps(answer).decode()
        return visit
