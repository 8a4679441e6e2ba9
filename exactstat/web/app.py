"""The HTTP server: the static files, and one route that dispatches a request to a worker."""

import asyncio
import socket
from collections.abc import Callable
from functools import partial

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from exactstat.errors import InputError
from exactstat.web.assets import StaticAsset, load_assets
from exactstat.web.pool import RequestLimits, WorkerPool

LOOPBACK_ADDRESS = "127.0.0.1"

# Base64 enlarges a file by a third, so this admits a 10 MB upload.
MAX_REQUEST_BYTES = 14_000_000
REQUEST_TOO_LARGE_MESSAGE = (
    "The input exceeds the upload limit of 10 MB. Use the command line for a larger file."
)

# Results use style attributes to align decimals, and data URLs for plots.
RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; "
        "img-src data:; font-src data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def run_server(port: int, limits: RequestLimits, on_ready: Callable[[str], None]) -> None:
    """Serve on `port` until interrupted, and call `on_ready` with the URL. Port 0 selects a free port."""
    try:
        listener = socket.create_server((LOOPBACK_ADDRESS, port))
    except OSError:
        raise InputError(f"Port {port} is in use or not allowed. Choose another with --port.") from None
    with listener:
        port = listener.getsockname()[1]
        on_ready(f"http://{LOOPBACK_ADDRESS}:{port}/")
        _Server(port, WorkerPool(limits)).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, port: int, pool: WorkerPool) -> None:
        routes = [
            *(Route(path, partial(_serve_asset, asset)) for path, asset in load_assets().items()),
            Route("/run/{job}", _handle_job_request, methods=["POST"]),
        ]
        app = Starlette(routes=routes, middleware=[Middleware(SameOriginMiddleware, port)])
        app.state.pool = self._pool = pool
        super().__init__(uvicorn.Config(app, loop="asyncio", ws="none", lifespan="off", log_level="warning"))

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._pool.prestart_workers()
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # uvicorn waits for pending requests, so their workers are killed first.
        await self._pool.close()
        await super().shutdown(sockets)


class SameOriginMiddleware:
    """Rejects a foreign Host or Origin header, which blocks cross-site requests and DNS rebinding."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self.app = app
        self.allowed_hosts = [
            name if port == 80 else f"{name}:{port}" for name in (LOOPBACK_ADDRESS, "localhost")
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self.app
        if not self._is_same_origin(Headers(scope=scope)):
            handler = _make_error_response(
                403, f"Foreign Host or Origin header. Open http://{self.allowed_hosts[0]}/."
            )
        await handler(scope, receive, send)

    def _is_same_origin(self, headers: Headers) -> bool:
        host = headers.get("host", "")
        return host in self.allowed_hosts and headers.get("origin") in (None, f"http://{host}")


async def _serve_asset(asset: StaticAsset, _request: Request) -> Response:
    return Response(asset.content, media_type=asset.media_type, headers=RESPONSE_HEADERS)


async def _handle_job_request(request: Request) -> Response:
    pool: WorkerPool = request.app.state.pool
    job = request.path_params["job"]
    if not (job.isascii() and job.isalpha()):
        return _make_error_response(404, f"Unknown job {job[:40]!r}.")
    # A cross-origin request with this content type requires a CORS preflight.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        return _make_error_response(415, "The Content-Type header must be application/json.")
    try:
        async with asyncio.timeout(pool.limits.timeout_seconds):
            body = await _read_body(request)
        if body is None:
            return _make_error_response(413, REQUEST_TOO_LARGE_MESSAGE)
        response_body = await _await_unless_disconnected(
            request, asyncio.create_task(pool.run_job(job, body))
        )
    except TimeoutError:
        hint = "Reduce the input, or restart exactstat serve with a larger --time-limit."
        return _make_error_response(
            503, f"The job exceeded the time limit of {pool.limits.timeout_seconds:g} s. {hint}"
        )
    except MemoryError:
        hint = "Reduce the input, or restart exactstat serve with a larger --memory-limit."
        return _make_error_response(
            503, f"The job exceeded the memory limit of {pool.limits.memory_megabytes:g} MB. {hint}"
        )
    except EOFError:
        return _make_error_response(500, "The job was aborted: the server was stopped or ran out of memory.")
    except ClientDisconnect:
        return Response(status_code=400)
    return Response(response_body, media_type="application/json", headers=RESPONSE_HEADERS)


async def _read_body(request: Request) -> bytes | None:
    """Return the body, or None if it exceeds MAX_REQUEST_BYTES. Content-Length is not trusted."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            return None
    return bytes(body)


async def _await_unless_disconnected(request: Request, task: asyncio.Task[bytes]) -> bytes:
    """Return the result of `task`, or cancel it as soon as the client disconnects."""
    disconnect = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([task, disconnect], return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise ClientDisconnect
        return task.result()
    finally:
        disconnect.cancel()
        task.cancel()


def _make_error_response(status: int, message: str) -> Response:
    return JSONResponse({"error": message, "field": ""}, status, headers=RESPONSE_HEADERS)
