"""Where rows bring their own selectors, a page's siblings are those that are read with the same ones."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson

from windrow.engine.audit.siblings import Siblings
from windrow.engine.audit.verdict import Finding
from windrow.engine.runtime.stages.base import Run
from windrow.steps.web._page_step import PageStep
from windrow.web.messages import Visit
from windrow.web.parse.selectors import BadSelector


class SiteSiblings:
    """Stands in for `Siblings`, and has one for each set of selectors."""

    def __init__(self, run: Run, step: str, reader: PageStep) -> None:
        self.run, self.step, self.reader, self._name = run, step, reader, f"selectors of {step}"
        self._groups: dict[str, Siblings] = {}
        self._of_row: dict[int, Siblings] = {}
        for key in run.ledger.get(self._name) or ():
            self._group(key)

    def expect(self, row: int, cells: dict[str, Any]) -> None:
        """Note a row's selectors, before its pages come."""
        key = orjson.dumps({name: cells[name] for name in self.reader.selector_columns()}).decode()
        with suppress(BadSelector):  # the worker fails the row
            self._of_row[row] = self._group(key)

    @property
    def wants(self) -> int:
        return max((group.wants for group in self._groups.values()), default=0)

    def screen(self, visit: Visit) -> None:
        if group := self._of_row.get(visit.row):
            group.screen(visit)

    def settle(self, visits: list[Visit]) -> None:
        by_group: dict[Siblings | None, list[Visit]] = defaultdict(list)
        for visit in visits:
            by_group[self._of_row.get(visit.row)].append(visit)
            if visit.successor is None:
                self._of_row.pop(visit.row, None)
        for group in self._groups.values():
            group.settle(by_group[group])

    def conclude(self) -> None:
        for group in self._groups.values():
            group.conclude()

    def abandon(self) -> None:
        for group in self._groups.values():
            group.abandon()

    def findings(self) -> Iterator[Finding]:
        return (finding for group in self._groups.values() for finding in group.findings())

    def save(self) -> None:
        self.run.ledger.put(self._name, list(self._groups))
        for group in self._groups.values():
            group.save()

    def _group(self, key: str) -> Siblings:
        if key not in self._groups:
            reader = self.reader.for_row(orjson.loads(key))
            self._groups[key] = Siblings(self.run, self.step, reader, mixed=False, group=key)
        return self._groups[key]
