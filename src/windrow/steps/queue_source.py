"""A source that takes its rows away from where they were."""

import socket
from typing import Any

from windrow.steps.base import Source
from windrow.steps.runtime import Context
from windrow.tables.databases.names import digest


class QueueSource(Source):
    """What `read` takes must stay recoverable until it is acknowledged, and `read` must yield now and then.

    A preview or a plan takes nothing, and gets neither of these calls. Both must be safe to repeat.
    """

    def repeatable(self) -> bool:
        return False

    def acknowledge(self, context: Context, cursor: Any) -> None:
        """All that came of the rows up to `cursor` is in the sinks."""
        raise NotImplementedError

    def leave(self, context: Context, cursor: Any, unused: int) -> None:
        """The run has finished. Put back the last `unused` rows before `cursor`, and all that is after it."""
        raise NotImplementedError


def reader_name(context: Context) -> str:
    """What tells this step of this flow from all other readers of a queue, in any of its runs."""
    return digest(f"{socket.gethostname()} {context.flow} {context.step_id}", 12)
