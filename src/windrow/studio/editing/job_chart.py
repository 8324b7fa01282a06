"""A job's entries with every path explicit. Only the paths that their order does not imply are written."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from windrow.engine.graph.entries import assign_ids
from windrow.errors import WindrowError
from windrow.flow.values import map_texts
from windrow.jobs.document import END
from windrow.jobs.names import names_by_id, numbered, usual_name
from windrow.jobs.variables import ENTRY_FACTS
from windrow.language import tr
from windrow.studio.editing.text import Parts, update
from windrow.studio.job_outline import paths_of
from windrow.studio.models import Conflict
from windrow.studio.outline import StepOutline, entry_outline, listed

_NOT_IN_A_NAME = re.compile(r"[.${}]")  # later entries read ${name.rows}
_RESERVED = (END, "secret", "env", "date")
_NAMING_OPTIONS = ("for_each", "after")


@dataclass(eq=False)
class Card:
    entry: StepOutline
    text: str
    id: str
    success: list[str] = field(default_factory=list)
    failure: list[str] = field(default_factory=list)
    changes: dict[str, Any] = field(default_factory=dict)

    @property
    def values(self) -> dict[str, Any]:
        return self.entry.options | self.entry.wiring | self.changes


class JobChart:
    def __init__(self, text: str) -> None:
        entries, self._parts = entry_outline(text), Parts.of(text)
        self.cards = [
            Card(entry, own, entry.id, *paths)
            for entry, own, paths in zip(entries, self._parts.steps, paths_of(entries), strict=True)
        ]

    def card(self, index: int) -> Card:
        if not 0 <= index < len(self.cards):
            raise Conflict(tr("That entry is no longer there.", "该作业项已不存在。"))
        return self.cards[index]

    def new_card(self, kind: str) -> Card:
        text = f"- {kind}:\n"
        (entry,) = entry_outline(f"entries:\n{text}")
        return Card(entry, text, self.free_name(entry))

    def free_name(self, entry: StepOutline, owner: Card | None = None) -> str:
        """After its file or its kind."""
        others = [card for card in self.cards if card is not owner]
        name = _NOT_IN_A_NAME.sub(" ", usual_name(entry)).strip() or entry.name
        return numbered(name, self._taken(others))

    def rename(self, card: Card, new: str) -> None:
        """Paths, loops and variables follow."""
        if _NOT_IN_A_NAME.search(new):
            raise WindrowError(tr("A name cannot hold . $ { or }.", "名称中不能含有 . $ { 或 }。"))
        if new in self._taken([each for each in self.cards if each is not card]):
            raise WindrowError(tr(f'The name "{new}" is taken.', f"名称“{new}”已被使用。"))
        old, card.id = card.id, new
        read = _reading(old)

        def renamed(ids: list[str]) -> list[str]:
            return [new if id == old else id for id in ids]

        for other in self.cards:
            other.success, other.failure = renamed(other.success), renamed(other.failure)
            for key, value in other.values.items():
                if key in _NAMING_OPTIONS and old in listed(value):
                    other.changes[key] = renamed(listed(value)) if isinstance(value, list) else new
                elif (
                    changed := map_texts(value, lambda text: read.sub(lambda _: "${" + new, text))
                ) != value:
                    other.changes[key] = changed

    def remove(self, card: Card) -> None:
        """What led to it leads to what followed it."""
        others, names = [each for each in self.cards if each is not card], self._names(self.cards)
        for other in others:
            if card.id in listed(other.values.get("for_each")) or _reading(card.id).search(str(other.values)):
                raise WindrowError(
                    tr(
                        f'"{names[other.id]}" uses the result of "{names[card.id]}". Change that first.',
                        f"“{names[other.id]}”用到了“{names[card.id]}”的结果，请先修改它。",
                    )
                )
        onward = [id for id in card.success if id != card.id]

        def bridged(ids: list[str], own: str) -> list[str]:
            past = [id for id in onward if id != own]
            return list(dict.fromkeys(each for id in ids for each in (past if id == card.id else [id])))

        for other in others:
            other.success, other.failure = bridged(other.success, other.id), bridged(other.failure, other.id)
        if card is self.cards[0]:
            others.sort(key=lambda each: [each.id] != onward[:1])
        self.cards = others

    def text(self) -> str:
        text = str(replace(self._parts, steps=[card.text for card in self.cards]))
        ids = assign_ids([(card.entry.name or "?", card.entry.wiring.get("id")) for card in self.cards])
        # Writing one id down can renumber those below it.
        pinned = {card.entry.name for card, id in zip(self.cards, ids, strict=True) if str(id) != card.id}
        for index, card in enumerate(self.cards):
            below = [each.id for each in self.cards[index + 1 : index + 2]]
            wanted: dict[str, list[str]] = {
                "on_success": [] if card.success == below else card.success or [END],
                "on_failure": card.failure,
            }
            changes = dict(card.changes)
            if card.entry.name in pinned and listed(card.entry.wiring.get("id")) != [card.id]:
                changes["id"] = card.id
            for key, named in wanted.items():
                written = card.entry.wiring.get(key)
                if named != ([END] if written == [] else listed(written)):
                    changes[key] = named[0] if len(named) == 1 else named or None
            if changes:
                text = update(text, index, changes)
        return text

    def _taken(self, cards: list[Card]) -> set[str]:
        shown = self._names(self.cards)
        return {*_RESERVED, *(name for card in cards for name in (card.id, shown[card.id]))}

    @staticmethod
    def _names(cards: list[Card]) -> dict[str, str]:
        return names_by_id([card.entry.model_copy(update={"id": card.id}) for card in cards])


def _reading(id: str) -> re.Pattern[str]:
    """Matches the beginning of ${id.rows} and the like."""
    return re.compile(rf"(?<!\$)\$\{{\s*{re.escape(id)}(?=\.(?:{'|'.join(ENTRY_FACTS)})\s*\}})")
