"""Decides which of the values that selectors found on a page is the example's counterpart."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from windrow.web.learning.likeness import Sighting, likeness
from windrow.web.learning.places import Scope, comparable
from windrow.web.learning.proposals import BY_LABEL, BY_NEIGHBOUR, BY_SURROUNDINGS, Proposal
from windrow.web.learning.witnesses import bears_out

_ALIKE = 0.55
# Above this a selector names its element, and is believed even where the value looks odd.
NAMES_IT = BY_SURROUNDINGS + 0.01


@dataclass(eq=False)
class Candidate:
    proposal: Proposal
    trust: float
    origin: Sighting  # what it was written for
    found: dict[Scope, Sighting] = field(default_factory=dict)

    def gives(self, scope: Scope) -> str:
        return comparable(self.found[scope].value) if scope in self.found else ""

    def is_in_place(self, scope: Scope) -> bool:
        """Whether it finds something there, in the same markup as the example's."""
        return scope in self.found and self.found[scope].surroundings == self.origin.surroundings

    @property
    def is_constant(self) -> bool:
        return len(self.found) > 1 and len({each.value for each in self.found.values()}) == 1


def counterpart(scope: Scope, candidates: list[Candidate], stated: list[str]) -> str:
    """The comparable value, or "" if the scope has none. `stated` is what the page's own data says it is."""
    scores: dict[str, float] = {}
    origins: dict[str, set[object]] = defaultdict(set)
    for candidate in candidates:
        if (found := candidate.found.get(scope)) is None:
            continue
        borne_out = any(bears_out(statement, found.value) for statement in stated)
        if not borne_out and is_something_else(found, candidate.origin, candidate.trust):
            continue
        value = comparable(found.value)
        score = _score(found, candidate) + 0.6 * borne_out
        scores[value] = max(score, scores.get(value, 0))
        origins[value].add(found.element)
    # A page that shows one value in several of the example's places has likely the right one.
    return max(scores, key=lambda value: scores[value] + 0.15 * min(len(origins[value]), 4), default="")


def are_settled(candidates: list[Candidate], wanted: Mapping[Scope, str]) -> bool:
    """Whether the selectors that name their element leave no scope empty or in dispute."""
    naming = [each for each in candidates if each.trust >= BY_NEIGHBOUR - 0.02]
    best = max(naming, key=lambda each: each.trust, default=None)
    if best is None or (best.is_constant and best.proposal.label is None):
        return False
    rivals = [each for each in naming if each.trust > best.trust - 0.1]
    return all(
        value and {each.gives(scope) for each in rivals} - {""} == {value} for scope, value in wanted.items()
    )


def are_labelled(candidates: list[Candidate], wanted: Mapping[Scope, str]) -> bool:
    """Whether each value stands where the example does, and by its label."""
    labelled = [
        each for each in candidates if (label := each.proposal.label) and (label.sure or label.paired)
    ]
    return all(
        any(each.gives(scope) == value and each.is_in_place(scope) for each in labelled)
        for scope, value in wanted.items()
    )


def _score(found: Sighting, candidate: Candidate) -> float:
    example = candidate.origin
    score = (
        candidate.trust
        + 0.9 * likeness(found.value, example.value)
        + 0.4 * found.shared_surroundings(example)
    )
    # What is the same on every page is rather the template than the data.
    return score - 0.4 * (candidate.is_constant and candidate.trust < BY_LABEL - 0.1)


def is_something_else(found: Sighting, example: Sighting, trust: float) -> bool:
    """Whether there is evidence that a selector has slipped to another field."""
    alike = likeness(found.value, example.value)
    if trust > BY_LABEL - 0.1:
        return False
    if example.stands_beside_one_like(found):
        return True
    if has_other_label(found, example):
        # Where the element is named, a missing label was a badge such as "Sticky:".
        return trust < NAMES_IT or (bool(found.label) and alike < _ALIKE)
    if trust >= NAMES_IT or (example.label and found.label == example.label):
        return False
    is_other_kind = found.classes != example.classes and found.classes.isdisjoint(example.classes)
    both_named = bool(found.classes and example.classes)
    if is_other_kind and (alike < _ALIKE or (both_named and trust < BY_NEIGHBOUR)):
        return True
    return has_shifted(found, example)


def has_other_label(found: Sighting, example: Sighting) -> bool:
    return bool(example.label) and found.label != example.label


def has_shifted(found: Sighting, example: Sighting) -> bool:
    """Whether a sibling is missing or added, and the value is more like another of the example's siblings."""
    if len(found.rivals) == len(example.rivals) and found.value not in example.rivals:
        return False
    alike = likeness(found.value, example.value)
    return any(likeness(found.value, rival) > alike + 0.15 for rival in example.rivals)


def still_right(kept: list[Candidate], example: Sighting, wanted: Mapping[Scope, str]) -> dict[Scope, str]:
    """The values of the current selector that a further example gives no reason to change."""
    mistake = next((each.found[example.scope] for each in kept if example.scope in each.found), None)
    if mistake and comparable(mistake.value) == comparable(example.value):
        mistake = None
    right = {}
    for scope, proposed in wanted.items():
        if (candidate := next((each for each in kept if scope in each.found), None)) is None:
            continue
        found, is_firm = candidate.found[scope], candidate.trust >= NAMES_IT
        alike = likeness(found.value, example.value)
        if is_firm and mistake is None:
            stays = True
        elif has_other_label(found, example):
            stays = is_firm and not proposed and alike > 0.6
        elif proposed:
            stays = mistake is None and alike >= likeness(proposed, comparable(example.value))
        else:
            is_mistake = mistake is not None and likeness(found.value, mistake.value) > alike + 0.15
            stays = is_firm or not (is_mistake or has_shifted(found, example))
        if stays:
            right[scope] = comparable(found.value)
    return right
