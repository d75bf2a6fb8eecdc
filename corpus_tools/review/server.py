"""Serving the review page, on this machine alone and to whoever has the token."""

import contextlib
import re
import secrets
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import msgspec
import uvicorn
from msgspec import Meta
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from corpus_tools.editing.actions import Conflict
from corpus_tools.editing.ids import ID
from corpus_tools.review.requests import ReviewApi
from corpus_tools.store.database import Store
from schemas.arguments import DeviceName, StrPath, checked
from schemas.errors import CorpusError, MisfitError

PAGE = Path(__file__).with_name("page")
LARGEST_REQUEST = 100_000  # bytes
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _refusal(scope: Scope, token: str) -> str | None:
    """Say why a request is refused. The token is in the address, since a cookie would reach other local servers."""
    headers, request = Headers(scope=scope), Request(scope)
    host = headers.get("host", "")
    if host.partition(":")[0] not in ("127.0.0.1", "localhost"):  # on any port, for an SSH tunnel
        return "This server answers only as 127.0.0.1 or localhost."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return "This server answers only its own page."
    given = request.query_params.get("token", "") if scope["path"] == "/" else scope["path"][1:].partition("/")[0]
    if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
        return "Open the address that `corpus review` printed: its token changes at each start."
    return None


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(scope, token)
        await (PlainTextResponse(refusal, 403) if refusal else app)(scope, receive, with_headers)

    return guard


def _without_ids(message: str) -> str:
    """Reword a message for the page, where the segment that it is about is in view."""
    message = re.sub(ID, "this segment", re.sub(rf"^{ID}: ", "", message))
    message = message.replace("add it to a --lexicon", "correct it, or type it under Words and give its pronunciation")
    return message[:1].upper() + message[1:]


def _answer(api: ReviewApi, name: str, body: bytes) -> Response:
    kind, method = api.requests[name]
    try:
        with Store(api.corpus) as store:
            result = method(store, msgspec.json.decode(body, type=kind))
    except (CorpusError, msgspec.DecodeError, UnicodeError, OSError) as error:
        status = 409 if isinstance(error, Conflict) else 422 if isinstance(error, MisfitError) else 400
        return PlainTextResponse(_without_ids(str(error)), status)
    if isinstance(result, bytes):
        return Response(result, media_type="application/octet-stream")
    return Response(msgspec.json.encode(result), media_type="application/json")


def application(api: ReviewApi, token: str) -> ASGIApp:
    """Make the web application. No request names a file: the page's are read here, and audio is found by name."""
    files = {path.name: (path.read_bytes(), _TYPES[path.suffix]) for path in PAGE.iterdir() if path.suffix in _TYPES}
    index = (PAGE / "index.html").read_text(encoding="utf-8").replace("TOKEN", token)

    async def file(request: Request) -> Response:
        found = files.get(request.path_params["name"])
        return Response(found[0], media_type=found[1]) if found else PlainTextResponse("Not found.", 404)

    async def call(request: Request) -> Response:
        length = request.headers.get("content-length", "")
        if request.path_params["name"] not in api.requests:
            return PlainTextResponse("Not found.", 404)
        if not length.isdecimal() or int(length) > LARGEST_REQUEST:
            return PlainTextResponse(f"A request has at most {LARGEST_REQUEST:,} bytes.", 413)
        return await run_in_threadpool(_answer, api, request.path_params["name"], await request.body())

    routes = [
        Route("/", lambda _: HTMLResponse(index)),
        Route(f"/{token}/{{name}}", file),
        Route(f"/{token}/api/{{name}}", call, methods=["POST"]),
    ]
    return _guarded(Starlette(routes=routes), token)


@checked
def serve(
    corpus: StrPath,
    port: Annotated[int, Meta(ge=0, le=65535)] = 0,
    who: str | None = None,
    device: DeviceName | None = None,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve the review page until interrupted, on any free port for 0. `announce` is given its address."""
    api, token = ReviewApi(Path(corpus), who, device), secrets.token_urlsafe(24)
    with Store(api.corpus) as store:  # held open, or each request would end with a checkpoint
        language = store.language
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise CorpusError(f"Port {port}: {error.strerror}. Give another --port, or leave it out.") from error
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        def warm_up() -> None:
            with contextlib.suppress(CorpusError):  # the first edit will say what is wrong
                api.realigner.warm_up(api.corpus, language)

        loading = threading.Timer(1.5, warm_up)  # importing torch would hold up the page
        config = uvicorn.Config(
            application(api, token), log_level="error", lifespan="off", ws="none", proxy_headers=False
        )
        with listener, contextlib.suppress(KeyboardInterrupt):
            announce(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
            loading.start()
            uvicorn.Server(config).run([listener])
        loading.cancel()
