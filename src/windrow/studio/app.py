"""The web application, and the server that offers it on loopback."""

import json
import mimetypes
import secrets
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from windrow.errors import FlowError, WindrowError
from windrow.flow.workspace import Workspace
from windrow.language import tr
from windrow.studio.guard import Guard
from windrow.studio.models import Conflict, Missing, Unapproved, Unsound
from windrow.studio.routes import (
    alerts,
    flows,
    history,
    jobs,
    pages,
    previews,
    run_changes,
    run_rows,
    schedules,
    unattended,
    workspace,
)
from windrow.studio.state import Studio
from windrow.web.parse.selectors import BadSelector

STATIC = Path(__file__).with_name("static")
DEFAULT_PORT = 8765
ROUTERS = [
    flows.router,
    jobs.router,
    previews.router,
    pages.router,
    workspace.router,
    history.router,
    run_rows.router,
    run_changes.router,
    schedules.router,
    alerts.router,
    unattended.router,
]
_STATUSES: dict[type[Exception], int] = {Missing: 404, Conflict: 409, Unapproved: 403, Unsound: 422}


def create_app(
    space: Workspace,
    token: str,
    port: int,
    ready: Callable[[], object] = object,
    origin: str | None = None,
    served: bool = False,
) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with Studio(space, served=served) as app.state.studio:
            app.state.studio.start()
            ready()
            yield

    app = FastAPI(
        title="Windrow studio",
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        openapi_url="/api/openapi.json",
    )
    for router in ROUTERS:
        app.include_router(router, prefix="/api")
    # Windows takes these from its registry, where they are often wrong.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.mount("/", StaticFiles(directory=STATIC, html=True, check_dir=False))
    built = (f"/{path.relative_to(STATIC).as_posix()}" for path in STATIC.rglob("*") if path.is_file())
    app.add_middleware(Guard, token=token, port=port, public=frozenset({"/", *built}), origin=origin)
    for kind in (WindrowError, BadSelector, OSError, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(request: Request, error: Exception) -> JSONResponse:
    message = str(error)
    if isinstance(error, FlowError):
        message = "\n".join(problem.message for problem in error.problems)
    elif isinstance(error, RequestValidationError):
        message = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
    return JSONResponse({"message": message}, _STATUSES.get(type(error), 400))


def serve(
    space: Workspace,
    port: int | None,
    ready: Callable[[str], object],
    *,
    token: str | None = None,
    origin: str | None = None,
) -> None:
    """Until Ctrl-C. `ready` gets the address, with its token. Port 0 is any free one."""
    with _listen(port) as listener:
        served = token is not None
        port, token = listener.getsockname()[1], token or secrets.token_urlsafe(24)
        address = f"http://127.0.0.1:{port}/?token={token}"
        app = create_app(space, token, port, lambda: ready(address), origin, served)
        config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        message = tr(
            f"Port {port} cannot be used: {error.strerror}", f"无法使用端口 {port}：{error.strerror}"
        )
        raise WindrowError(message) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


if __name__ == "__main__":  # the front end's types are generated from this
    json.dump(create_app(Workspace(Path()), "", 0).openapi(), sys.stdout)
