"""Follows rows through the stages, to tell when all that were under way at some moment have left."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from windrow.engine.runtime.stages.base import Stage
from windrow.engine.runtime.stages.operators import OperatorStage


def tails(stage: Stage) -> list[int]:
    return [queue.tail for queue in stage.inputs]


@dataclass
class Marker:
    """Stands behind the rows that were under way when it was made, and follows them stage by stage."""

    cursor: Any  # what its owner had reached when it set out
    ahead: list[Stage]  # still to pass, in graph order
    enter: Callable[[Stage], list[int]] = tails  # the places that it takes in a stage's inputs
    places: list[int] | None = None  # its places in the inputs of the next stage

    def has_passed_all(self) -> bool:
        """Move on as far as the stages have, and tell whether the last of them is passed."""
        while self.ahead:
            stage = self.ahead[0]
            self.places = self.places or self.enter(stage)
            heads = [queue.head for queue in stage.inputs]
            passed = stage.passed_on if isinstance(stage, OperatorStage) else heads
            if not stage.done and any(head < place for head, place in zip(passed, self.places, strict=True)):
                return False
            self.ahead, self.places = self.ahead[1:], None
        return True
