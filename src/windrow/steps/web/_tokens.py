"""Which of the cells that a request carries are credentials, to judge by the names that they go under."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from windrow.flow.credentials import may_name_credential, names_credential
from windrow.flow.template import Cell, Template

# The name that leads up to a value in an address, a cookie or a body, as in `?key=` and `"key": "`.
_FIELD = re.compile(r"""(?<![\w-])([\w-]++)["']?\s*[=:]\s*["']?\Z""")
# In a header or a cookie, these are about the visitor. Elsewhere they may be a record's.
_SESSION = re.compile(r"key$|sess|(?<![a-z])sid$|ticket$", re.IGNORECASE)


def token_columns(options: BaseModel) -> dict[str, bool]:
    """The columns that a request's options may send as credentials, each with whether that is certain."""
    found: dict[str, bool] = {}
    for column, field, in_header in _sent_cells(options, "", in_header=False):
        names = (column, field)
        possible = any(map(may_name_credential, names))
        certain = any(map(names_credential, names)) or (
            in_header and (possible or bool(_SESSION.search(field)))
        )
        if certain or possible:
            found[column] = certain or found.get(column, False)
    return found


def _sent_cells(value: Any, name: str, *, in_header: bool) -> Iterator[tuple[str, str, bool]]:
    """Each cell in these options: its column, the name that it is sent under, and whether in a header."""
    if isinstance(value, Template):
        for before, part in zip(["", *value.parts], value.parts, strict=False):
            if isinstance(part, Cell):
                field = _FIELD.search(before) if isinstance(before, str) else None
                yield part.column, field[1] if field and name != "authorization" else name, in_header
    elif isinstance(value, list):
        for child in value:
            yield from _sent_cells(child, name, in_header=in_header)
    elif isinstance(value, dict | BaseModel):
        for key, child in dict(value).items():
            yield from _sent_cells(child, key, in_header=name == "headers")
