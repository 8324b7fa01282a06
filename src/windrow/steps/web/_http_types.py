"""Kinds of option that several web steps share."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator

from windrow.flow.values import parts_of
from windrow.language import tr
from windrow.web import urls


def _fixed_url(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    url = ""
    for part in parts_of(text):
        url += part if isinstance(part, str) else urls.escape_value(part.text, url)
    urls.normalise(url)
    return url.strip()


def header_names(headers: dict[str, Any]) -> dict[str, Any]:
    for name in headers:
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
            raise ValueError(tr(f'"{name}" is not a header\'s name.', f"“{name}”不是有效的请求头名称。"))
    return {name.lower(): value for name, value in headers.items()}


Url = Annotated[str, BeforeValidator(_fixed_url)]
