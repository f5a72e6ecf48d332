"""An HTTP server that misbehaves to order. Left alone, it serves ranges of one file correctly under any path."""

import contextlib
import socket
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from remote.servers import LOOPBACK, Authority
from remote.shell import DATA


@dataclass
class Exchange:
    """A request, and the correct reply to it, which a script may change."""

    path: str
    request: dict[str, str]  # names in lower case
    has_certificate: bool
    status: int = 206
    headers: dict[str, object] = field(default_factory=dict)  # None leaves one out
    body: bytes = b""
    stall: bool = False  # after `n_sent` bytes of the body, or before the headers if that is None
    n_sent: int | None = None  # the connection ends after this much of the body

    def answer(self, status: int, body: bytes = b"", **headers: object) -> None:
        self.status, self.body, self.headers = status, body, {}
        self.change(**headers)

    def change(self, **headers: object) -> None:
        self.headers.update({name.replace("_", "-"): value for name, value in headers.items()})


Script = Callable[[Exchange], object]


def answer(status: int, body: bytes = b"", **headers: object) -> Script:
    return lambda exchange: exchange.answer(status, body, **headers)


def change(**headers: object) -> Script:
    return lambda exchange: exchange.change(**headers)


def cut(after: int) -> Script:
    return lambda exchange: setattr(exchange, "n_sent", after)


def stall(after: int | None = None) -> Script:
    return lambda exchange: vars(exchange).update(stall=True, n_sent=after)


def behave(_: Exchange) -> None:
    """The script that changes nothing."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Mock"

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def do_GET(self) -> None:
        has_certificate = isinstance(self.connection, ssl.SSLSocket) and bool(self.connection.getpeercert())
        request = {name.lower(): value for name, value in self.headers.items()}
        exchange = Exchange(self.requestline.split()[1], request, has_certificate)
        self.server.decide(exchange)
        if not exchange.stall or exchange.n_sent is not None:
            self.send_response(exchange.status)
            for name, value in {"Content-Length": len(exchange.body), **exchange.headers}.items():
                if value is not None:
                    self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(exchange.body[: exchange.n_sent])
        if exchange.stall:
            self.connection.recv(1)  # until the client hangs up
        self.close_connection = exchange.stall or exchange.n_sent is not None or "Content-Length" in exchange.headers

    def log_message(self, *_: Any) -> None:
        pass


class Mock(ThreadingHTTPServer):
    """Each request takes the first script of `once`, or else `always`, and is added to `seen`.

    The request for the last bytes runs beside the first of an open. It takes `on_tail`, and is added to `tails`.
    """

    request_queue_size = 256

    def __init__(self, data: bytes = DATA, tls: Authority | None = None) -> None:
        super().__init__((LOOPBACK, 0), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = socket.create_server((LOOPBACK, 0), backlog=self.request_queue_size)
        self.data = data
        self.once: list[Script] = []
        self.always: Script = behave
        self.on_tail: Script = behave
        self.seen: list[Exchange] = []
        self.tails: list[Exchange] = []
        self.origin = f"{'https' if tls else 'http'}://{LOOPBACK}:{self.socket.getsockname()[1]}"
        self.url = f"{self.origin}/a.root"
        self._lock = threading.Lock()
        if tls:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tls.certificate)
            context.load_cert_chain(tls.host_certificate, tls.host_key)
            context.verify_mode = ssl.CERT_OPTIONAL
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def decide(self, exchange: Exchange) -> None:
        start, end = exchange.request["range"].removeprefix("bytes=").split("-")  # one range
        first, last = (int(start), int(end)) if start else (max(len(self.data) - int(end), 0), len(self.data))
        exchange.body = self.data[first : last + 1]
        exchange.change(
            Content_Range=f"bytes {first}-{first + len(exchange.body) - 1}/{len(self.data)}",
            ETag='"one"',
            Last_Modified="Tue, 01 Oct 2024 12:00:00 GMT",
        )
        with self._lock:
            (self.seen if start else self.tails).append(exchange)
            script = self.on_tail if not start else self.once.pop(0) if self.once else self.always
        script(exchange)

    def sent(self, header: str) -> list[str | None]:
        """That header of each request so far."""
        return [exchange.request.get(header) for exchange in self.seen]
