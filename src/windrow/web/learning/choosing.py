"""Chooses, among the selectors that were tried, those that give the wanted values."""

from collections.abc import Collection, Mapping

from windrow.web.learning.judging import Candidate
from windrow.web.learning.places import Scope

_MOST_ALTERNATIVES = 8


def choose(
    candidates: list[Candidate], wanted: Mapping[Scope, str], given: Collection[Scope]
) -> list[Candidate]:
    """As few as can be, each used where those before it find nothing. None, unless the `given` are right."""
    chosen: list[Candidate] = []
    left = list(wanted)

    def merit(candidate: Candidate) -> tuple[bool, float]:
        found = [scope for scope in left if scope in candidate.found]
        wrong = [scope for scope in found if candidate.gives(scope) != wanted[scope]]
        if any(scope in given for scope in wrong):
            return False, 0
        gain = len(found) - 2 * len(wrong) + sum(scope in given for scope in found) * len(wrong)
        return gain > 0 and not wrong, gain * (1 + candidate.trust)

    while (
        candidates and len(chosen) < _MOST_ALTERNATIVES and merit(best := max(candidates, key=merit))[1] > 0
    ):
        chosen.append(best)
        left = [scope for scope in left if scope not in best.found]

    def errors(chain: list[Candidate]) -> int:
        values = {scope: next(filter(None, (each.gives(scope) for each in chain)), "") for scope in wanted}
        return sum(len(wanted) if scope in given else 1 for scope in wanted if values[scope] != wanted[scope])

    for candidate in sorted(chosen, key=lambda each: each.trust):
        rest = [each for each in chosen if each is not candidate]
        if errors(rest) <= errors(chosen):
            chosen = rest
    return [] if any(scope in given for scope in left) else chosen
