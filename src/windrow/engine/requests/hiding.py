"""Takes credentials out of the rows that leave a run: for a sink, the result, a log or the failed rows."""

from collections.abc import Callable, Collection
from functools import cached_property, partial
from typing import Any

import polars as pl

from windrow.engine.graph.build import Node
from windrow.engine.graph.sites import mask_urls, secrets_in_cells
from windrow.engine.requests.tokens import Tokens
from windrow.flow.credentials import HIDDEN_VALUE, hidden_form
from windrow.language import tr
from windrow.steps.base import Sink, Stateful
from windrow.tables import frames


class StandsForOutput(Stateful):
    """A step of the engine's own, whose `Context.hide` gives rows as a sink would store them."""

    sink: Any = None  # its node; None for the run's result


class Hider:
    """Its methods return the very frame that they got if there is nothing to hide."""

    def __init__(self, tokens: Tokens, warn: Callable[[str, str], None]) -> None:
        self.tokens, self._warn = tokens, warn

    def for_step(self, node: Node) -> Callable[[pl.DataFrame], pl.DataFrame]:
        """How a step hides credentials: as a sink's output, if it stores rows or stands for what does."""
        step = node.step
        return (
            partial(self.for_output, sink=step.sink) if isinstance(step, StandsForOutput) else self.for_report
        )

    def for_report(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows as a log or the list of failed rows shows them."""
        rows = mask_urls(rows, self._secrets)
        return self._without_tokens(rows, list(self.tokens.known), list(self.tokens.spellings))

    def for_output(self, rows: pl.DataFrame, sink: Node | None = None) -> pl.DataFrame:
        """Rows as a sink stores them. The user's own passwords stay, as does a column that it names."""
        rows, known, spellings = mask_urls(rows, self._secrets), self.tokens.known, self.tokens.spellings
        if not known or (sink and isinstance(sink.step, Sink) and sink.step.stays_in_job):
            return rows
        rows = mask_urls(rows, {form: hidden_form(form) for form, token in spellings.items() if token.own})
        values = [value for value, token in known.items() if not token.own]
        columns = {known[value].column for value in values}.intersection(rows.columns)
        named = columns.intersection(sink.step.reads(0) if sink else ())
        forms = [form for form, token in spellings.items() if not token.own]
        hidden = self._without_tokens(rows, values, forms, named)
        for column in sorted(columns - named) if sink else ():
            if sink and not hidden[column].equals(rows[column]):
                self._warn(sink.id, _told(column))
        return hidden

    @cached_property
    def _secrets(self) -> dict[str, str]:
        return secrets_in_cells(self.tokens.graph)

    def _without_tokens(
        self, rows: pl.DataFrame, values: list[str], forms: list[str], spared: Collection[str] = ()
    ) -> pl.DataFrame:
        if not values:
            return rows
        columns = {self.tokens.known[value].column for value in values}
        shown = {form: hidden_form(form) for form in sorted(forms, key=len, reverse=True)}

        def hidden(name: str, dtype: pl.DataType) -> pl.Expr:
            text = frames.col(name).ext.storage() if dtype == frames.JSON else frames.col(name)
            text = text.str.replace_many(shown, leftmost=True) if shown else text
            if dtype == frames.JSON:
                return text.ext.to(frames.JSON)
            whole = frames.col(name).is_in(values) if name in columns else pl.lit(False)
            return pl.when(whole).then(pl.lit(HIDDEN_VALUE)).otherwise(text).alias(name)

        schema = rows.schema
        names = (name for name in frames.visible(schema) if name not in spared)
        return rows.with_columns(
            hidden(name, schema[name]) for name in names if schema[name] in (pl.String, frames.JSON)
        )


def _told(column: str) -> str:
    return tr(
        f'The column "{column}" is sent as a credential, so it was written as {HIDDEN_VALUE}. '
        "Drop it, or to store it, name it in this step.",
        f"列“{column}”被用作凭据发送，因此写成了 {HIDDEN_VALUE}。"
        "可删除该列；如确需保存，请在此步骤中指明该列。",
    )
