import inspect
from collections.abc import Callable, Sequence
from typing import TypeVar

from windrow.language import tr
from windrow.tables.sql.casts import Casts
from windrow.tables.sql.errors import SqlError
from windrow.tables.sql.values import Kind, Value, fill, integer

Translation = Callable[..., Value]  # takes the Casts, then a Value per argument
T = TypeVar("T", bound=Translation)

FUNCTIONS: dict[str, Translation] = {}
_CONVERSIONS: dict[str, Callable[[Casts, Value], str]] = {
    "text": Casts.text,
    "integer": Casts.integer,
    "double": Casts.double,
    "date": Casts.date,
    "moment": Casts.moment,
    "time": Casts.time,
}


def function(names: str) -> Callable[[T], T]:
    def register(translation: T) -> T:
        FUNCTIONS.update(dict.fromkeys(names.split(), translation))
        return translation

    return register


def simple(names: str, takes: str, gives: Kind, template: str) -> None:
    """Declare a function that converts its arguments as `takes` lists, and puts them in a template."""
    conversions = [_CONVERSIONS[name] for name in takes.split()]

    @function(names)
    def translation(to: Casts, *values: Value) -> Value:
        if len(values) != len(conversions):
            raise wrong_count(names.split()[0])
        sql = fill(
            template, *(convert(to, value) for convert, value in zip(conversions, values, strict=True))
        )
        return integer(sql) if gives == Kind.INT else Value(sql, gives)


def call(name: str, to: Casts, values: Sequence[Value]) -> Value:
    try:
        inspect.signature(FUNCTIONS[name]).bind(to, *values)
    except TypeError:
        raise wrong_count(name) from None
    return FUNCTIONS[name](to, *values)


def wrong_count(name: str) -> SqlError:
    return SqlError(tr(f"{name}() does not take this many arguments.", f"{name}() 的参数个数不对。"))
