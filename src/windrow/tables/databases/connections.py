"""A stored connection's URL: checked before it is kept, and shown and edited without its passwords."""

import re

from windrow.errors import WindrowError
from windrow.flow.credentials import CREDENTIAL, HIDDEN_VALUE
from windrow.tables.databases.address import NO_URL, split_url

_OPTION = re.compile(r"([^&=]*)=([^&]*)")
_NO_CREDENTIALS = ("authsource", "authmechanism")
# Another program's settings, as in host;Pwd=x, or a login that lacks its @.
_NO_SERVER = re.compile(r"[;=\s]|:(?![\d$]|[^\[]*\])")


def require_url(url: str) -> None:
    """Raises WindrowError, which does not repeat the text."""
    if not (_has_no_login(url) or _parts(url)):
        raise WindrowError(str(NO_URL))


def masked_url(url: str) -> str:
    """With *** for each password. What is no URL is hidden whole, since any part of it may be one."""
    if _has_no_login(url):
        return url
    if not (parts := _parts(url)):
        return HIDDEN_VALUE
    query = _OPTION.sub(
        lambda option: f"{option[1]}={HIDDEN_VALUE}" if _is_credential(option) else option[0], parts["query"]
    )
    return _joined(parts, parts["password"] and HIDDEN_VALUE, query)


def unmasked_url(edited: str, stored: str) -> str:
    """An edit of `masked_url(stored)`, with the stored passwords where *** was left standing."""
    new, old = _parts(edited), _parts(stored)
    if not (new and old):
        return edited
    options = dict(_OPTION.findall(old["query"]))
    query = _OPTION.sub(
        lambda option: (
            f"{option[1]}={options.get(option[1], '')}" if option[2] == HIDDEN_VALUE else option[0]
        ),
        new["query"],
    )
    return _joined(new, old["password"] if new["password"] == HIDDEN_VALUE else new["password"], query)


def _has_no_login(url: str) -> bool:
    return bool(re.fullmatch(r"(?i)sqlite://.+|\$\{[^{}]+\}(/[\w-]+)?", url.strip()))


def _parts(url: str) -> re.Match[str] | None:
    parts = split_url(url.strip())
    is_url = parts and not _NO_SERVER.search(parts["server"]) and not re.search(";.*=", parts["database"])
    return parts if is_url else None


def _is_credential(option: re.Match[str]) -> bool:
    name = option[1].lower()
    return name == "odbc_connect" or bool(CREDENTIAL.search(option[0]) and name not in _NO_CREDENTIALS)


def _joined(parts: re.Match[str], password: str | None, query: str) -> str:
    login = "" if parts["user"] is None else f"{parts['user']}{f':{password}' if password else ''}@"
    return f"{parts['scheme']}://{login}{parts['server']}/{parts['database']}{query and '?' + query}"
