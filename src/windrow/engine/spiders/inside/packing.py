"""Requests, items and state as bytes."""

import copyreg
import inspect
import io
import pickle
from collections.abc import Mapping
from types import MethodType
from typing import Any, ClassVar

from itemadapter import ItemAdapter
from scrapy import Item, Request, Spider
from scrapy.utils.request import request_from_dict

from windrow.flow.plain_values import SIMPLE, stored

# `Request.to_dict` searches the whole spider for each callback, and takes none but its own methods.
_EMPTY_BY_DEFAULT = {"headers", "body", "cookies", "meta", "flags", "cb_kwargs"}


def _the_spider() -> Spider:
    return Packer.spider


class Packer:
    """Pickles in which the spider and its methods stand for those of the process that opens them."""

    spider: ClassVar[Spider]

    def __init__(self, spider: Spider) -> None:
        Packer.spider = spider
        functions = inspect.getmembers(type(spider), inspect.isfunction)
        self._names: dict[Any, str] = {function: name for name, function in functions}
        self._reducers = copyreg.dispatch_table | {
            type(spider): lambda _: (_the_spider, ()),
            MethodType: self._reduce_method,
        }

    def _reduce_method(self, method: MethodType) -> Any:
        if method.__self__ is not self.spider:
            return method.__reduce__()
        return getattr, (self.spider, self._names.get(method.__func__, method.__name__))

    def dumps(self, value: Any) -> bytes:
        file = io.BytesIO()
        pickler = pickle.Pickler(file, pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = self._reducers
        pickler.dump(value)
        return file.getvalue()

    def pack(self, request: Request) -> bytes:
        kind = type(request)
        parts = {name: getattr(request, name) for name in kind.attributes}
        parts = {name: part for name, part in parts.items() if name not in _EMPTY_BY_DEFAULT or part}
        if "headers" in parts:
            parts["headers"] = {name: list(values) for name, values in request.headers.items()}
        if kind is not Request:
            parts["_class"] = kind
        return self.dumps(parts | {"id": request.id})

    def unpack(self, data: bytes) -> Request:
        return request_from_dict(pickle.loads(data))

    def unstorable_part(self, request: Request) -> str:
        """The name of what `pack` has raised for."""
        parts = {f"meta[{key!r}]": value for key, value in request.meta.items()}
        parts |= {f"cb_kwargs[{key!r}]": value for key, value in request.cb_kwargs.items()}
        for name, value in (parts | {name: getattr(request, name) for name in request.attributes}).items():
            try:
                self.dumps(value)
            except Exception:
                return name
        return type(request).__name__


def as_row(item: Any) -> dict[str, Any]:
    """An item's fields as plain values, through their serializers as in a feed."""
    if type(item) is dict:
        return {str(name): _plain(value) for name, value in item.items()}
    adapter, row = ItemAdapter(item), {}
    for name, value in (item if isinstance(item, Item) else adapter).items():
        serializer = adapter.get_field_meta(name).get("serializer")
        row[str(name)] = _plain(serializer(value) if serializer else value)
    return row


def _plain(value: Any) -> Any:
    if type(value) in SIMPLE:
        return value
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    return as_row(value) if ItemAdapter.is_item(value) else stored(value)
