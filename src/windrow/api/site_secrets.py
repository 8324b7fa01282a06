"""Storing a site's credentials as secrets, under names that say whose they are."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from windrow.flow.workspace import Workspace
from windrow.web.detect.names import unique


@dataclass
class SiteSecrets:
    """Names a request's credentials, without taking a name that another value has."""

    url: str
    stored: dict[str, str]
    values: dict[str, str] = field(default_factory=dict)

    def confide(self, label: str, value: str) -> str:
        taken = {name: other for name, other in (self.stored | self.values).items() if other != value}
        name = unique(secret_name(self.url, label), taken)
        self.values[name] = value
        return f"${{secret.{name}}}"

    def http(self, proxy: str | None) -> dict[str, str] | None:
        return {"proxy": self.confide("proxy", proxy) if "@" in proxy else proxy} if proxy else None

    def store(self, workspace: Workspace) -> None:
        for name, value in self.values.items():
            workspace.write("secrets", name, value)


def secret_name(url: str, label: str) -> str:
    host = (urlsplit(url).hostname or "").removeprefix("www.")
    return re.sub(r"\W+", "_", f"{host} {label}").strip("_").lower()
