"""The one gate that every request passes. What it does not know to be fine, it refuses."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from windrow.language import language, tr, zone

# Fetched pages are shown in frames that inherit this policy, and need their sites' styles and pictures.
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; frame-src 'self'; form-action 'none'; "
    "style-src * data: 'unsafe-inline'; img-src * data:; font-src * data:; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
}


class Guard:
    """The token is no cookie, since a browser would hand that to every other server on this computer."""

    def __init__(
        self, app: ASGIApp, token: str, port: int, public: frozenset[str], origin: str | None = None
    ) -> None:
        """`public` lists the paths of the built front end, which hold nothing of the user's."""
        self.app, self.token, self.public = app, token, public
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        # `origin` is that of a reverse proxy, which may pass on its own Host or ours.
        self.origins = {None, origin, *(f"http://{host}" for host in self.hosts)}
        self.hosts |= {origin.partition("://")[2]} if origin else set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request = HTTPConnection(scope)
        if wanted := request.headers.get("accept-language"):
            language.set("zh" if wanted.lower().startswith("zh") else "en")
        zone.set(request.headers.get("time-zone", zone.get()))

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                lasting = scope["path"].startswith("/assets/") and message["status"] == 200
                headers["cache-control"] = "max-age=31536000, immutable" if lasting else "no-store"
            await send(message)

        await (self._refusal(request) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> JSONResponse | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if host not in self.hosts or origin not in self.origins:
            message = tr("The studio answers only its own pages.", "工作台只响应它自己的页面。")
            return JSONResponse({"message": message}, 403)
        if request.scope["method"] in ("GET", "HEAD") and request.scope["path"] in self.public:
            return None
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if secrets.compare_digest(
            (bearer or request.query_params.get("token", "")).encode(), self.token.encode()
        ):
            return None
        message = tr(
            "Open the address that `windrow studio` printed, with its token.",
            "请打开 windrow studio 启动时显示的完整网址（含令牌）。",
        )
        return JSONResponse({"message": message}, 401)
