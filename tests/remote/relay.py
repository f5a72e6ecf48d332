"""A TCP relay that notes the requests an XRootD client sends."""

import contextlib
import socket
import struct
import threading
from collections.abc import Iterator

from remote.servers import LOOPBACK

OPEN, READV = 3010, 3025
HANDSHAKE_BYTES = 20
HEADER = struct.Struct("!2xH16xI")  # the request's code, and the length of what follows


def _pass_requests(client: socket.socket, server: socket.socket, codes: list[int]) -> None:
    with contextlib.suppress(OSError), client.makefile("rb") as stream:
        server.sendall(stream.read(HANDSHAKE_BYTES))
        while header := stream.read(HEADER.size):
            code, size = HEADER.unpack(header)
            codes.append(code)
            server.sendall(header + stream.read(size))
        server.shutdown(socket.SHUT_RDWR)


def _serve(listener: socket.socket, port: int, codes: list[int]) -> None:
    with contextlib.suppress(OSError), listener.accept()[0] as client:
        with socket.create_connection((LOOPBACK, port)) as server:
            threading.Thread(target=_pass_requests, args=[client, server, codes], daemon=True).start()
            while data := server.recv(1 << 16):
                client.sendall(data)


@contextlib.contextmanager
def xrootd_relay(port: int) -> Iterator[tuple[int, list[int]]]:
    """Relays one connection to `port`. Gives its own port, and the growing list of request codes."""
    codes: list[int] = []
    with socket.create_server((LOOPBACK, 0)) as listener:
        threading.Thread(target=_serve, args=[listener, port, codes], daemon=True).start()
        yield listener.getsockname()[1], codes
