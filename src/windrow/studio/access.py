"""What a server for a team needs beyond the studio's defaults: a token that lasts, and a public address."""

import os
import secrets
from urllib.parse import urlsplit

from windrow.errors import FlowError
from windrow.flow.workspace import Workspace, write_atomically
from windrow.language import tr

_VARIABLE = "WINDROW_TOKEN"
_SHORTEST = 20


def lasting_token(workspace: Workspace, *, renew: bool = False) -> tuple[str, str]:
    """The token, and where it is kept."""
    path = workspace.prepare() / "token"
    # Taken out of the environment, so that no run inherits it.
    token, place = os.environ.pop(_VARIABLE, None), _VARIABLE
    if token is None:
        if renew or not path.exists():
            write_atomically(path, secrets.token_urlsafe(32), 0o600)
        token, place = path.read_text("utf-8").strip(), str(path)
    if len(token) < _SHORTEST:
        raise FlowError(
            tr(
                f"The token in {place} needs at least {_SHORTEST} characters.",
                f"{place} 中的令牌至少需要 {_SHORTEST} 个字符。",
            )
        )
    return token, place


def public_origin(url: str) -> str:
    """As a browser spells it."""
    parts = urlsplit(url.lower())
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/"):
        raise FlowError(
            tr(
                "--public-url takes an address with no path, such as https://data.example.com.",
                "--public-url 须为不带路径的网址，如 https://data.example.com。",
            )
        )
    return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"
