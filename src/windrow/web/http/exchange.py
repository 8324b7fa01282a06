"""A request that a browser made, with its response where that is known."""

from dataclasses import dataclass, field

from windrow.web.pages import Page


@dataclass
class Exchange:
    method: str
    url: str
    headers: dict[str, str] = field(default_factory=dict, repr=False)  # names in lower case
    body: bytes | None = field(default=None, repr=False)
    response: Page | None = field(default=None, repr=False)
