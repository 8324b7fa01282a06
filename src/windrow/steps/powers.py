"""What a step would do to this computer and to others, as far as its written options tell."""

from collections.abc import Iterator
from typing import Any, Literal

Kind = Literal["script", "unseen", "host", "path", "removal", "database", "secret"]
Powers = Iterator[tuple[Kind, str]]

_BY_OPTION: dict[str, Kind] = {
    **dict.fromkeys(["script", "sql", "query", "actions"], "script"),
    **dict.fromkeys(["urls", "url", "form_page", "proxy", "trust", "domains"], "host"),
    **dict.fromkeys(["path", "folder", "flow"], "path"),
    **dict.fromkeys(["db", "table"], "database"),
}


def powers_by_option_name(options: Any) -> Powers:
    """Options with the usual names have the usual powers, so a step that says nothing is covered too."""
    if isinstance(options, dict):
        for key, kind in _BY_OPTION.items():
            yield from powers_of(kind, options.get(key))
        yield from powers_by_option_name(options.get("login"))


def powers_of(kind: Kind, value: Any) -> Powers:
    """One for each text of an option that takes one or several."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    return ((kind, str(each)) for each in values)
