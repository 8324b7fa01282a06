"""What the steps that take SQL share. sqlglot and DuckDB are imported only once there is SQL to read."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import polars as pl
from pydantic import Field, PrivateAttr, ValidatorFunctionWrapHandler, WrapValidator

from windrow.errors import OptionError, WindrowError
from windrow.flow.values import Expanded, parts_of
from windrow.steps.base import Predictable
from windrow.steps.options import Columns
from windrow.steps.runtime import Context
from windrow.tables.frames import Schema

if TYPE_CHECKING:
    from windrow.tables.sql.formulas import Formulas

T = TypeVar("T")
_KEPT_TRANSLATIONS = 64


def _keep_parameters(value: Any, as_text: ValidatorFunctionWrapHandler) -> Any:
    return value if isinstance(value, Expanded) else as_text(value)


# SQL that still knows which of its parts are parameters, so that they can be bound.
SqlText = Annotated[str, Field(json_schema_extra={"x-kind": "sql"}), WrapValidator(_keep_parameters)]


class SqlStep(Predictable):
    """SQL ignores the case of names, so `makes` looks its columns up. The engine watches for the rest."""

    _expected: set[str] = PrivateAttr(default_factory=set)
    _translations: dict[object, Any] = PrivateAttr(default_factory=dict)

    def evaluate(
        self,
        option: str,
        expressions: Mapping[str, str],
        rows: pl.DataFrame,
        context: Context,
        *,
        conditions: bool = False,
    ) -> pl.DataFrame:
        """A column for each expression, `CAUSE` and `ROW`."""
        from windrow.tables.sql.mixed import by_cell_type

        def formulas(some: pl.DataFrame) -> "Formulas":
            return self.translated(
                tuple((name, *parts_of(text)) for name, text in expressions.items()),
                some,
                context,
                lambda: translate(
                    option, expressions, context.inputs[0], some, context, conditions=conditions
                ),
            )

        return by_cell_type(rows, formulas(rows).used.values(), lambda some: formulas(some).run(some))

    def translated(self, what: object, rows: pl.DataFrame, context: Context, make: Callable[[], T]) -> T:
        """What `make` gives, made once for all the batches of a run that have these types."""
        key = (what, str(rows.schema), context.started, context.seed)
        if key not in self._translations:
            if len(self._translations) >= _KEPT_TRANSLATIONS:
                self._translations.clear()
            self._translations[key] = make()
        translation: T = self._translations[key]
        return translation

    def expect(self, names: set[str] | None) -> None:
        """Note columns that the input is not known to have, but may turn out to."""
        self._expected |= names or set()

    def reads(self, input: int) -> list[str]:
        return list(dict.fromkeys([*super().reads(input), *sorted(self._expected)])) if input == 0 else []


@contextmanager
def blaming(option: str, prefix: str = "") -> Iterator[None]:
    try:
        yield
    except WindrowError as error:
        raise OptionError(option, f"{prefix}{error}") from error


def known_schema(columns: Columns, found: Schema | None = None) -> dict[str, pl.DataType]:
    """The columns found, and as nulls those that were declared but have not come yet."""
    found = found or {}
    return {**found, **{name: pl.Null() for name in columns.names if name not in found}}


def translate(
    option: str,
    expressions: Mapping[str, str],
    columns: Columns,
    rows: pl.DataFrame | None = None,
    context: Context | None = None,
    *,
    conditions: bool = False,
) -> "Formulas":
    """Without `rows` and `context`, this only checks the expressions."""
    from windrow.tables.sql.formulas import Formulas
    from windrow.tables.sql.parsing import parse_expression

    now, seed = (context.started, context.seed) if context else (datetime.now(), 0)
    formulas = Formulas(known_schema(columns, None if rows is None else rows.schema), columns.open, now, seed)
    for name, text in expressions.items():
        with blaming(option, "" if conditions else f"{name}: "):
            formulas.add(name, parse_expression(text), conditions)
    return formulas
