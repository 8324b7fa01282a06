"""What each recipient has been told of a run of bad runs, so that it is told once."""

import hashlib
import json
import sqlite3
from contextlib import suppress
from dataclasses import dataclass, field
from typing import ClassVar

from windrow.engine.history.summary import RunInfo
from windrow.errors import WindrowError
from windrow.flow.workspace import Workspace
from windrow.scheduling.store import transaction
from windrow.scheduling.troubles import Trouble

# A store that cannot be used costs an alert too many, never one too few.
_UNUSABLE = (WindrowError, OSError, sqlite3.Error)


@dataclass
class Outage:
    tag: ClassVar[str] = "Outage"

    since: str  # when its first run started
    kinds: set[str] = field(default_factory=set)  # of the trouble that was told
    severe: bool = False

    def has_eased(self, trouble: Trouble) -> bool:
        return self.severe and not trouble.severe

    def covers(self, trouble: Trouble) -> bool:
        return trouble.severe == self.severe and trouble.kinds <= self.kinds

    def including(self, trouble: Trouble) -> "Outage":
        """Once it has eased, a relapse is news again."""
        earlier = set() if self.has_eased(trouble) else self.kinds
        return Outage(self.since, earlier | trouble.kinds, trouble.severe)


class Told:
    """The outage of one flow or job, with one set of parameters, as one address knows it."""

    def __init__(self, workspace: Workspace, info: RunInfo, address: str) -> None:
        self.workspace = workspace
        self.key = hashlib.sha256(
            json.dumps([info.flow, info.params, address], sort_keys=True).encode()
        ).hexdigest()

    def read(self) -> Outage | None:
        with suppress(*_UNUSABLE), transaction(self.workspace) as store:
            return store.get(Outage, self.key)
        return None

    def write(self, outage: Outage | None) -> None:
        with suppress(*_UNUSABLE), transaction(self.workspace, create=outage is not None) as store:
            if outage:
                store.put(self.key, outage)
            else:
                store.drop(Outage, self.key)
