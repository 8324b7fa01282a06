"""Carries cookies from the run into a tab, and back."""

from collections.abc import Iterable, Iterator
from email.utils import formatdate
from typing import Any

from windrow.web.http.session import Memory
from windrow.web.urls import Origin

Cookie = dict[str, Any]  # as Playwright has it


def address(origin: Origin, path: str = "/") -> str:
    host = f"[{origin.host}]" if ":" in origin.host else origin.host
    return f"{origin.scheme}://{host}:{origin.port}{path}"


def belongs_to(domain: str, host: str) -> bool:
    """A cookie's domain starts with a dot if it covers subdomains."""
    return f".{host}".endswith(domain) if domain.startswith(".") else host == domain


def for_tab(memory: Memory, origins: Iterable[Origin]) -> Iterator[Cookie]:
    for origin in origins:
        jar = memory.cookies.jar(origin)
        for listed in jar.get_all():
            path = listed.path or "/"
            # The list does not say whose a host-only cookie is.
            cookie = listed if listed.domain else jar.get(listed.name, address(origin, path))
            domain = f".{cookie.domain}" if cookie and cookie.domain else origin.host
            if cookie and belongs_to(domain, origin.host):
                yield {
                    "name": cookie.name,
                    "value": cookie.value,
                    "domain": domain,
                    "path": path,
                    "secure": cookie.secure,
                    "httpOnly": cookie.http_only,
                }


def keep_changes(memory: Memory, before: list[Cookie], after: list[Cookie], origins: list[Origin]) -> None:
    """Only what the tab changed, since another tab may have renewed the rest."""
    old, new = (
        {(each["name"], each["domain"], each["path"]): each for each in some} for some in (before, after)
    )
    removed = [{**old[key], "value": "", "expires": 1} for key in old if key not in new]
    changed = [each for key, each in new.items() if key not in old or old[key]["value"] != each["value"]]
    for cookie in (*removed, *changed):
        if origin := next((each for each in origins if belongs_to(cookie["domain"], each.host)), None):
            url, header = address(origin), _set_cookie(cookie)
            memory.cookies.add(url, origin, header)
            memory.learned.cookies.append((url, header))


def _set_cookie(cookie: Cookie) -> str:
    parts = (
        f"{cookie['name']}={cookie['value']}",
        f"Path={cookie['path']}",
        cookie["domain"].startswith(".") and f"Domain={cookie['domain'][1:]}",
        cookie["expires"] > 0 and f"Expires={formatdate(cookie['expires'], usegmt=True)}",
        cookie["secure"] and "Secure",
        cookie["httpOnly"] and "HttpOnly",
    )
    return "; ".join(filter(None, parts))
