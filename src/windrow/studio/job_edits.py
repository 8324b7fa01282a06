"""The changes that a job's canvas can ask for."""

import re
from typing import Any, Literal

from windrow.errors import WindrowError
from windrow.jobs.document import END
from windrow.jobs.names import file_of, is_unnamed
from windrow.jobs.registry import ENTRIES
from windrow.studio.editing.job_chart import Card, JobChart
from windrow.studio.models import Model

Way = Literal["success", "failure", "always"]


class JobEdit(Model):
    def apply(self, text: str) -> tuple[str, list[int] | None]:
        """The new text, and the entry to select."""
        chart = JobChart(text)
        focus = self.change(chart)
        return chart.text(), [chart.cards.index(focus)] if focus else None

    def change(self, chart: JobChart) -> Card | None:
        raise NotImplementedError


class AddEntry(JobEdit):
    """On a path from the entry `after`. On success it comes between that entry and what followed."""

    op: Literal["add_entry"]
    kind: str
    options: dict[str, Any] = {}
    after: int | None = None
    way: Way = "success"

    def change(self, chart: JobChart) -> Card:
        if self.kind not in ENTRIES.names():
            raise WindrowError(ENTRIES.no_such(self.kind))
        card, place = chart.new_card(self.kind), len(chart.cards)
        _set_options(chart, card, self.options)
        if self.after is not None:
            before = chart.card(self.after)
            if self.way != "failure":
                card.success, before.success, place = before.success, [], self.after + 1
                before.failure = [
                    id for id in before.failure if self.way != "always" or id not in card.success
                ]
            _lead(before, card.id, self.way)
        chart.cards.insert(place, card)
        return card


class UpdateEntry(JobEdit):
    """Sets options. Null removes one."""

    op: Literal["update_entry"]
    at: int
    values: dict[str, Any]

    def change(self, chart: JobChart) -> None:
        _set_options(chart, chart.card(self.at), self.values)


class RenameEntry(JobEdit):
    """With no name, it is called after its file or its kind."""

    op: Literal["rename_entry"]
    at: int
    name: str

    def change(self, chart: JobChart) -> None:
        card = chart.card(self.at)
        chart.rename(card, self.name.strip() or chart.free_name(card.entry, card))


class RemoveEntry(JobEdit):
    op: Literal["remove_entry"]
    at: int

    def change(self, chart: JobChart) -> None:
        chart.remove(chart.card(self.at))


class StartAt(JobEdit):
    op: Literal["start_at"]
    at: int

    def change(self, chart: JobChart) -> Card:
        card = chart.card(self.at)
        chart.cards.sort(key=lambda each: each is not card)
        return card


class Lead(JobEdit):
    """Draws, changes or, with no `way`, removes the path between two entries. With no `to`, it is the end."""

    op: Literal["lead"]
    at: int
    to: int | None
    way: Way | None

    def change(self, chart: JobChart) -> None:
        _lead(chart.card(self.at), END if self.to is None else chart.card(self.to).id, self.way)


AnyJobEdit = AddEntry | UpdateEntry | RenameEntry | RemoveEntry | StartAt | Lead


def _lead(card: Card, id: str, way: Way | None) -> None:
    """A path that stays keeps its turn among the others."""

    def placed(ids: list[str], wanted: bool) -> list[str]:
        if not wanted:
            return [each for each in ids if each != id]
        return ids if id in ids else [*(each for each in ids if each != END), id]

    card.success = placed(card.success, way in ("success", "always") and id != END)
    card.failure = placed(card.failure, way in ("failure", "always"))


def _set_options(chart: JobChart, card: Card, values: dict[str, Any]) -> None:
    """An entry that is called after its file goes on being so."""
    before = card.entry
    after = before.model_copy(update={"options": before.options | values})
    usual = re.sub(r" \d+$", "", chart.free_name(before, card))
    card.changes |= values
    if file_of(after) == file_of(before):
        return
    if card not in chart.cards:
        card.id = chart.free_name(after)
    elif is_unnamed(before) or re.fullmatch(rf"{re.escape(usual)}( \d+)?", card.id):
        chart.rename(card, chart.free_name(after, card))
