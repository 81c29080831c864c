"""The routes on a threaded HTTP server, for `sac serve`."""

import threading
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from werkzeug.exceptions import BadRequest, RequestEntityTooLarge
from werkzeug.serving import BaseWSGIServer, ThreadedWSGIServer, WSGIRequestHandler
from werkzeug.wrappers import Request, Response

from sac_api import app, limits
from sac_api.http.messages import HttpReply, HttpRequest, too_large
from sac_api.services import Services
from sac_sdk.errors import Invalid, SacError, Throttled

HOST = "127.0.0.1"


class _Handler(WSGIRequestHandler):
    timeout = limits.SERVE_IDLE_SECONDS

    def log(self, type: str, message: str, *args: Any) -> None:
        """Say nothing: a request line may hold a document's name, and `app` logs the route."""

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """Give what is not HTTP at all an error of our own shape."""
        body = HttpReply.error(Invalid(f"{HTTPStatus(code).phrase}.")).whole()
        self.error_content_type = "application/json"
        self.error_message_format = body.decode()
        super().send_error(code)


class _Server(ThreadedWSGIServer):
    request_queue_size = 1024

    def server_bind(self) -> None:
        # Werkzeug would print its own advice and exit the process.
        try:
            super().server_bind()
        except OSError as error:
            port = self.server_address[1]
            raise SacError(
                f"Cannot listen on port {port} ({error.strerror}). Try --port."
            ) from None


def make_server(services: Services, port: int) -> BaseWSGIServer:
    """Listen on loopback; port 0 picks a free one. Call `serve_forever` on the result."""
    slots = threading.BoundedSemaphore(limits.SERVE_REQUESTS)

    @Request.application
    def application(request: Request) -> Response:
        if not slots.acquire(blocking=False):
            busy = f"This server has {limits.SERVE_REQUESTS} requests in hand. Try again shortly."
            return _response(HttpReply.error(Throttled(busy)))
        try:
            response = _response(_answer(services, request))
        except BaseException:
            slots.release()
            raise
        response.call_on_close(slots.release)
        return response

    return _Server(HOST, port, application, _Handler)


def _answer(services: Services, request: Request) -> HttpReply:
    # One byte more, since a chunked body is cut at this length rather than refused.
    request.max_content_length = limits.BODY_BYTES + 1
    try:
        body = request.get_data()
    except RequestEntityTooLarge:
        return HttpReply.error(too_large())
    except (BadRequest, OSError):
        return HttpReply.error(Invalid("The body ended early. Send it again."))
    if len(body) > limits.BODY_BYTES:
        return HttpReply.error(too_large())
    asked = HttpRequest(
        method=request.method,
        path=request.path,
        query={name: values[-1] for name, values in request.args.lists()},
        # WSGI hands over a header's bytes as Latin-1.
        headers={
            name.lower(): value.encode("latin-1").decode(errors="replace")
            for name, value in request.headers
        },
        body=body,
        root=f"http://{request.host}",
    )
    return app.handle(services, asked)


def _response(reply: HttpReply) -> Response:
    body = reply.body if isinstance(reply.body, bytes) else _until_error(reply.body)
    return Response(body, reply.status, reply.headers, content_type=reply.content_type)


def _until_error(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The status has gone out by now, so an error can only be the stream's last event."""
    try:
        yield from chunks
    except SacError as error:
        yield b"event: error\ndata: " + HttpReply.error(error).whole() + b"\n\n"
