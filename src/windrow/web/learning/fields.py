"""Learns one field: proposes selectors, tries each on every scope, and keeps those that hold."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from windrow.web.failure import PageFault
from windrow.web.learning.choosing import choose
from windrow.web.learning.cuts import compiled, elements_of
from windrow.web.learning.judging import Candidate, are_labelled, are_settled, counterpart, still_right
from windrow.web.learning.labels import Label, sure_name
from windrow.web.learning.likeness import Sighting, likeness
from windrow.web.learning.parties import learn_by_party
from windrow.web.learning.places import Place, Scope, comparable, find_places, likeliest, plain
from windrow.web.learning.proposals import (
    BY_DECLARATION,
    BY_LABEL,
    BY_POSITION,
    BY_TAG,
    Proposal,
    propose,
    trust_in,
)
from windrow.web.learning.witnesses import bears_out, is_set_aside, label_in, names_field, statements
from windrow.web.parse.selectors import OR, BadSelector, alternatives

_MOST_PLACES = 6
# Of each place's proposals, the most trusted are tried everywhere, and the least, since they go other ways.
_MOST_TRUSTED, _LEAST_TRUSTED = 10, 8
_MOST_SEARCHES = 3
_SPOT_CHECKS = 2
_LIGHT_PAGE = 60_000


@dataclass(frozen=True)
class Example:
    scope: Scope
    places: Sequence[Place]  # a typed value may stand in several
    name: str = ""  # of its column, if the user gave one

    @property
    def value(self) -> str:
        return self.places[0].value


@dataclass(frozen=True)
class Learned:
    selector: str
    label: str  # "" if the value has none
    values: list[str]  # from the scopes that have one


class Learner:
    """Learns fields from the same pages, or from the same records."""

    def __init__(self, scopes: Sequence[Scope], *, by_meaning: bool = True) -> None:
        """Without `by_meaning`, it writes only CSS and XPath."""
        self.scopes, self.by_meaning = scopes, by_meaning
        # To read all that a scope states is too slow for large pages and long lists, if a selector will do.
        first = scopes[0] if scopes else None
        self._is_heavy = first is None or first.record is not None or len(first.page.body) > _LIGHT_PAGE
        self._statements: dict[Scope, dict[str, Sighting]] = {}
        self._sightings: dict[tuple[Scope, object, str], Sighting] = {}

    def learn(self, examples: Sequence[Example], current: str = "") -> Learned | None:
        """`current` is the selector that the last example is to improve. None if nothing gives that one."""
        examples = list({each.scope: each for each in examples}.values())
        if not examples:
            return None
        pointed = [(each.scope, each.places) for each in examples]
        if self.by_meaning and (learned := learn_by_party(self.scopes, pointed)):
            return Learned(*learned)
        candidates = [one for each in examples for one in self._candidates(each)]
        given = {each.scope: comparable(each.value) for each in examples}
        wanted = {scope: counterpart(scope, candidates, []) for scope in self.scopes if scope not in given}
        if not (self._is_heavy and candidates and self._will_do(examples[-1], candidates, wanted)):
            candidates += [one for each in examples for one in self._by_meaning(each)]
            wanted = self._counterparts(examples[-1], candidates, given)
        label = _label(candidates, wanted | given)
        if current:
            sighting = _sighting(examples[-1].scope, examples[-1].places[0])
            kept = [self._tried(Proposal(each, trust_in(each)), sighting) for each in alternatives(current)]
            wanted |= still_right(kept, sighting, wanted)
            candidates += kept
        chosen = choose(candidates, wanted | given, given)
        if not chosen:  # examples that contradict each other: the later ones count
            return self.learn(examples[1:], current)
        values = {scope: found.value for each in reversed(chosen) for scope, found in each.found.items()}
        return Learned(OR.join(each.proposal.selector for each in chosen), label, list(values.values()))

    def statements(self, scope: Scope) -> dict[str, Sighting]:
        if scope not in self._statements:
            self._statements[scope] = statements(scope)
        return self._statements[scope]

    def _will_do(self, example: Example, candidates: list[Candidate], wanted: Mapping[Scope, str]) -> bool:
        """Whether CSS and XPath leave no doubt, or what a few of the scopes state agrees with them."""
        is_page = example.scope.record is None
        if is_page and not are_labelled(candidates, wanted) and any(map(names_field, self._stating(example))):
            return False  # a page may lack the field, and have another in its place
        if are_settled(candidates, wanted):
            return True
        if len(wanted) <= _SPOT_CHECKS or not all(wanted.values()):
            return False
        names = list(self._stating(example))
        checked = list({value: scope for scope, value in wanted.items()}.values())[:_SPOT_CHECKS]
        stated = {scope: self._stated(scope, names) for scope in checked}
        return not any(_disputes(texts, wanted[scope]) for scope, texts in stated.items())

    def _stated(self, scope: Scope, names: list[str]) -> list[str]:
        """A label's value alone if there is one, since the price nearest the headline may be another."""
        stated = self.statements(scope)
        found = [name for name in names if name in stated]
        return [stated[name].value for name in list(filter(names_field, found)) or found]

    def _counterparts(
        self, example: Example, candidates: list[Candidate], given: Mapping[Scope, str]
    ) -> dict[Scope, str]:
        """Adds candidates for the scopes that state the value, and show it in some other place."""
        stating, named = list(self._stating(example)), self._named_like(example)
        names = stating + named
        stated = {scope: self._stated(scope, names) for scope in self.scopes if scope not in given}

        def counterpart_in(scope: Scope) -> str:
            return counterpart(scope, self._not_astray(candidates, scope, example, stating), stated[scope])

        wanted = {scope: counterpart_in(scope) for scope in stated}

        def is_unsettled(scope: Scope) -> bool:
            return _disputes(stated[scope], wanted[scope])

        for scope in islice(filter(is_unsettled, stated), _MOST_SEARCHES):
            shown = (each for each in find_places(scope, stated[scope][0]) if each.is_seen and each.is_whole)
            if places := [each for each in shown if likeness(each.value, example.value) > 0.5][:1]:
                candidates += self._candidates(Example(scope, places))
                for each in filter(is_unsettled, stated):
                    wanted[each] = counterpart_in(each)
        # Better the page's own statement, though it is written otherwise, than an empty cell.
        for name in stating[:1] + named if self.by_meaning else ():
            last_resort = self._tried(
                Proposal(name, BY_POSITION), _sighting(example.scope, example.places[0])
            )
            candidates.append(last_resort)
            wanted |= {scope: last_resort.gives(scope) for scope, value in wanted.items() if not value}
        return wanted

    def _not_astray(
        self, candidates: list[Candidate], scope: Scope, example: Example, stating: list[str]
    ) -> list[Candidate]:
        """Where a scope lacks the example's field, those that give no other field's value, nor an aside's."""
        stated, names = self.statements(scope), set(filter(names_field, stating))
        if not names or not names.isdisjoint(stated):
            return candidates
        others = filter(names_field, stated.keys() & self.statements(example.scope).keys())
        taken = {comparable(stated[name].value) for name in others}
        return [
            each
            for each in candidates
            if scope in each.found
            and each.gives(scope) not in taken
            and (each.is_in_place(scope) or not is_set_aside(each.found[scope]))
        ]

    def _named_like(self, example: Example) -> list[str]:
        """A label that is the column's name, on pages that do not call the field as the example's does."""
        meant = plain(f"::label({example.name})")
        scopes = self.scopes if example.name else ()
        found = {name for scope in scopes for name in self.statements(scope) if plain(name) == meant}
        return sorted(found - self.statements(example.scope).keys())

    def _stating(self, example: Example) -> Iterator[str]:
        """The selectors of the statements that are about the example."""
        elements = {place.element for place in example.places}
        around = {each for element in elements for each in element.ancestors}
        for selector, found in self.statements(example.scope).items():
            if not bears_out(found.value, example.value):
                continue
            if selector == "::record(text)" and sure_name(example.places[0], example.scope):
                continue  # a brief page's text is whatever value it has, under any label
            is_there = found.element in around or not elements.isdisjoint(
                [found.element, *found.element.ancestors]
            )
            name = label_in(selector)
            if not name or (
                is_there and not re.search(r"_\d$", name)
            ):  # a repeated label's number is a position
                yield selector

    def _candidates(self, example: Example) -> Iterator[Candidate]:
        """The proposals that give the example where it was given."""
        scope, places = example.scope, likeliest(example.places)[:_MOST_PLACES]
        seen: set[str] = set()
        for rank, place in enumerate(places):
            doubt = 0.01 * rank + 0.2 * place.is_marginal + 0.1 * (not place.is_seen and len(places) > 1)
            doubt -= 0.05 * (place.is_whole and place.element.tag == "h1")
            proposals = {each.selector: each for each in reversed(list(propose(place, scope)))}
            fitting = [
                (trust - doubt, proposal)
                for proposal in reversed(proposals.values())
                if proposal.selector not in seen and (trust := self._trust(proposal, place, scope))
            ]
            seen.update(proposal.selector for _, proposal in fitting)
            fitting.sort(key=lambda each: -each[0])
            sighting = _sighting(scope, place)
            for trust, proposal in fitting[:_MOST_TRUSTED] + fitting[_MOST_TRUSTED:][-_LEAST_TRUSTED:]:
                yield self._tried(proposal, sighting, trust)

    def _by_meaning(self, example: Example) -> Iterator[Candidate]:
        """::label and ::record, which find a value however a page marks it up."""
        for selector in self._stating(example) if self.by_meaning else ():
            found = self.statements(example.scope)[selector]
            if comparable(found.value) != comparable(example.value):
                continue
            if name := label_in(selector):
                trust = BY_LABEL + (-0.09 if self._is_heavy else 0.02)
                if not any(sure_name(place, example.scope) for place in likeliest(example.places)):
                    trust = BY_TAG
                yield self._tried(Proposal(selector, trust, Label(name, "", sure=True)), found)
            else:
                yield self._tried(Proposal(selector, BY_DECLARATION), found)

    def _trust(self, proposal: Proposal, place: Place, scope: Scope) -> float:
        """0 if it does not give the value."""
        if comparable(_value(proposal.selector, scope)) != comparable(place.value):
            return 0
        texts = {comparable(each.text) for each in elements_of(proposal.selector, scope)[:10]}
        if len(texts) > 1:  # the first of several is a position
            return proposal.trust - 0.15 if proposal.label else BY_POSITION + proposal.trust / 10
        is_cut = not (place.is_whole or place.follows_colon)
        return proposal.trust - 0.12 * is_cut if texts else 0

    def _tried(self, proposal: Proposal, origin: Sighting, trust: float | None = None) -> Candidate:
        found = {scope: one for scope in self.scopes if (one := self._find(proposal.selector, scope))}
        trust = proposal.trust if trust is None else trust
        if len(found) < 2 and proposal.is_guess:  # no other scope shows that these words are the template's
            trust -= 0.12 if proposal.label is None or proposal.label.paired else 0.4
        return Candidate(proposal, trust, origin, found)

    def _find(self, selector: str, scope: Scope) -> Sighting | None:
        if selector.startswith(("::label(", "::record(")):
            return self.statements(scope).get(selector)
        if not (value := _value(selector, scope)) or not (elements := elements_of(selector, scope)):
            return None
        key = (scope, elements[0], value)
        return self._sightings.setdefault(key, Sighting(*key))


def _disputes(stated: list[str], value: str) -> bool:
    return bool(stated) and not any(bears_out(text, value) for text in stated)


def _sighting(scope: Scope, place: Place) -> Sighting:
    return Sighting(scope, place.element, place.value, place)


def _value(selector: str, scope: Scope) -> str:
    try:
        return compiled(selector, scope.record is not None).first(scope.node, scope.page) or ""
    except (BadSelector, PageFault):
        return ""


def _label(candidates: list[Candidate], wanted: Mapping[Scope, str]) -> str:
    """One that most values have. A neighbour that is not marked as a label must stand before several."""
    for candidate in sorted(candidates, key=lambda each: -each.trust):
        if (label := candidate.proposal.label) is None:
            continue
        values = [value for scope, value in wanted.items() if value and candidate.gives(scope) == value]
        if 2 * len(values) < sum(map(bool, wanted.values())):
            continue
        if label.sure or (label.paired and len(set(values)) > 1):
            return label.name
    return ""
