"""A workspace that makes up what only another machine has, so that a flow can be checked or tested here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from windrow.errors import FlowError, Misfit
from windrow.flow.workspace import Need, Store, Workspace

Made = TypeVar("Made")
_DATABASES = ("mysql://{}.invalid/db", "postgresql://{}.invalid/db", "mongodb://{}.invalid/db")
# What a value must look like shows only where it is used, so these are tried in turn.
_TEXTS = ("{}", "https://{}.invalid", "1", "2000-01-01", "cookie={}", "true", "{}.csv", "redis://{}.invalid")


@dataclass(frozen=True)
class StandInWorkspace(Workspace):
    excused: frozenset[Need] = frozenset()  # what may be made up
    # If given, these are all the environment, and the workspace's secrets and settings are out of reach.
    sealed: Mapping[str, str] | None = field(default=None, compare=False)
    made_up: dict[tuple[Need, str], int] = field(default_factory=dict, compare=False)  # each with its form

    @property
    def environment(self) -> Mapping[str, str]:
        return super().environment if self.sealed is None else self.sealed

    def read(self, store: Store) -> dict[str, str]:
        return super().read(store) if self.sealed is None else {}

    def stand_in(self, need: Need, name: str) -> str | None:
        if need not in self.excused:
            return None
        form = self.made_up.setdefault((need, name), 0)
        return _forms(need)[form].format(f"redacted{list(self.made_up).index((need, name))}")

    def lacking(self) -> list[tuple[Need, str]]:
        """What had to be made up, but for names that were themselves made up."""
        return [(need, name) for need, name in self.made_up if "redacted" not in name]

    def fitted(self, attempt: Callable[[], Made]) -> Made:
        """What `attempt` gives with the stand-ins that suit it best. Raises its FlowError if none do."""
        tried: set[tuple[Need, str, bool]] = set()
        while True:
            try:
                return attempt()
            except FlowError as error:
                # How steps fit together shows only once all their options are taken, so each has two turns.
                turn = isinstance(error, Misfit)
                untried = [each for each in self.made_up if (*each, turn) not in tried]
                if not untried:
                    raise
            tried.add((*(key := untried[0]), turn))
            forms = [self.made_up[key], *range(len(_forms(key[0])))]
            self.made_up[key] = min(dict.fromkeys(forms), key=lambda form: self._faults(attempt, key, form))

    def _faults(self, attempt: Callable[[], object], key: tuple[Need, str], form: int) -> tuple[bool, int]:
        """Whether any option is refused with this form of a stand-in, and how many problems there are."""
        self.made_up[key] = form
        try:
            attempt()
        except FlowError as error:
            return not isinstance(error, Misfit), len(error.problems)
        return False, 0


def _forms(need: Need) -> tuple[str, ...]:
    return {"connection": _DATABASES, "file": _TEXTS[:1]}.get(need, _TEXTS)
