"""Frames and functions in a flow that Python built. Its text names each, and the flow holds the object."""

import functools
import hashlib
import inspect
import numbers
import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from types import CodeType, SimpleNamespace
from typing import Any, Literal, Self

from ruamel.yaml.comments import CommentedBase

from windrow.errors import FlowError, WindrowError
from windrow.language import tr

Kind = Literal["frame", "function"]
_CONSTANT = (str, bytes, numbers.Number, date, type(None))


class Attached(str):
    """The name by which a flow's text refers to an object. It changes when the data or the code does."""

    value: Any  # None in a stored run's flow, which can still be opened to look at its rows or publish them

    @classmethod
    def of(cls, name: str, value: Any) -> Self:
        attached = cls(name)
        attached.value = value
        return attached


def not_at_hand() -> WindrowError:
    return WindrowError(
        tr(
            "Only the Python program that built this flow has its frames and functions. Give it the Flow.",
            "只有构建此流程的 Python 程序才有其中的数据框和函数。请在该程序中传入 Flow 对象。",
        )
    )


def is_missing(value: Any) -> bool:
    """Whether it is None, or one of the ways in which NumPy and pandas say so."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    is_scalar = isinstance(value, numbers.Number) or type(value).__name__ in ("datetime64", "timedelta64")
    return is_scalar and bool(value != value)


def is_pandas(value: Any) -> bool:
    return any(kind.__module__.partition(".")[0] == "pandas" for kind in type(value).__mro__)


def with_names(value: Any, attached: dict[str, Attached]) -> Any:
    """Steps as YAML can hold them. Their frames and functions go into `attached`, and leave their names."""
    if isinstance(value, dict | list | tuple):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        changed = {key: with_names(item, attached) for key, item in pairs}
        if not isinstance(value, CommentedBase):
            return changed if isinstance(value, dict) else list(changed.values())
        document: Any = value  # changed in place, which keeps its comments
        for key, item in changed.items():
            if item is not document[key]:
                document[key] = item
        return document
    if is_missing(value):
        return None
    if isinstance(value, numbers.Number) or type(value).__module__ == "numpy":
        return value.tolist() if hasattr(value, "tolist") else value
    if hasattr(value, "to_pydatetime"):
        return value.to_pydatetime()
    try:
        frame = own_copy(value)
    except ValueError as error:
        raise FlowError(str(error)) from None
    if frame is not None:
        return _attach(f"frame {_frame_digest(frame)}", frame, attached)
    if callable(value):
        digest = hashlib.sha256(repr(list(_workings(value, set()))).encode()).hexdigest()[:16]
        return _attach(f"function {function_name(value)} {digest}", value, attached)
    return value


def function_name(function: Any) -> str:
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


def _attach(label: str, value: Any, attached: dict[str, Attached]) -> str:
    name = f"<{label}>"
    # Two closures of one function may differ only in a list or a connection that they hold.
    while name in attached and attached[name].value is not value:
        name = f"{name[:-1]}+>"
    attached[name] = Attached.of(name, value)
    return name


def require_distinct(names: Sequence[str]) -> None:
    for name in (name for name, count in Counter(names).items() if count > 1):
        raise ValueError(tr(f'The frame has two columns named "{name}".', f"数据框中有两列都叫“{name}”。"))


def own_copy(value: Any) -> Any:
    """A frame that later changes to `value` leave alone, or None if that is no frame. Raises ValueError."""
    if is_pandas(value) and hasattr(value, "reset_index"):
        return (value.to_frame(value.name or "value") if value.ndim == 1 else value).copy()
    if not (hasattr(value, "__arrow_c_stream__") or hasattr(value, "collect_schema")):
        return None
    import polars as pl

    if type(value).__module__ == "pyarrow.lib" and hasattr(value, "column_names"):
        require_distinct(value.column_names)
        return pl.DataFrame(list(map(_arrow_column, value.column_names, value.columns)))
    return value.collect() if isinstance(value, pl.LazyFrame) else pl.DataFrame(value).clone()


def _arrow_column(name: str, cells: Any) -> Any:
    import polars as pl

    if "decimal256" in str(cells.type):  # Polars has no decimals of that width
        return pl.Series(name, cells.to_pylist(), pl.Object)
    column = pl.Series(name, cells)
    if column.dtype == pl.Categorical and cells.type.ordered:
        labels = pl.Series(cells.combine_chunks().dictionary)
        return column.cast(pl.Enum(labels.drop_nulls().unique(maintain_order=True)))
    return column


def _frame_digest(frame: Any) -> str:
    digest = hashlib.sha256()
    if is_pandas(frame):
        try:
            pickle.dump(frame, SimpleNamespace(write=digest.update), pickle.HIGHEST_PROTOCOL)
        except (pickle.PicklingError, TypeError, AttributeError):  # it holds objects of the user's own
            digest.update(frame.to_csv().encode())
    else:
        for values in frame.iter_columns():
            digest.update(f"{values.name} {values.dtype}".encode())
            if values.dtype.is_object():
                digest.update(repr(values.to_list()).encode())
            else:
                digest.update(b"%d" % values.to_frame("value").with_row_index().hash_rows().sum())
    return digest.hexdigest()[:16]


def _workings(value: Any, seen: set[int]) -> Iterator[Any]:
    """A function's code, with the constants and the functions of its own module that it refers to."""
    if isinstance(value, _CONSTANT):
        yield value
    elif isinstance(value, frozenset):
        yield sorted(repr(each) for each in value if isinstance(each, _CONSTANT))
    elif id(value) not in seen:
        seen.add(id(value))
        for part in _parts(value):
            yield from _workings(part, seen)


def _parts(value: Any) -> list[Any]:
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, CodeType):
        return [value.co_code, *value.co_names, *value.co_consts]
    if isinstance(value, functools.partial):
        return [value.func, *value.args, *value.keywords.values()]
    if callable(value) and not inspect.isroutine(value) and not inspect.isclass(value):
        value = type(value).__call__
    function = getattr(value, "__func__", value)
    if not inspect.isfunction(function):
        return []
    used = [function.__globals__.get(name) for name in _names(function.__code__)]
    own = [each for each in used if getattr(each, "__module__", function.__module__) == function.__module__]
    defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    return [function.__code__, *defaults, *own, *_captured(function.__closure__ or ())]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        yield from _names(inner)


def _captured(cells: tuple[Any, ...]) -> Iterator[Any]:
    for cell in cells:
        try:
            yield cell.cell_contents
        except ValueError:  # the variable has no value yet
            continue
