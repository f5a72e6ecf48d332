"""Just enough of the XRootD protocol to see what a client sends."""

import contextlib
import socket
import ssl
import struct
import threading
from collections.abc import Iterator

from remote.servers import LOOPBACK, Authority

OPEN, READV = 3010, 3025
ERROR, NOT_AUTHORIZED = 4003, 3010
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


def _reply(connection: socket.socket, request: bytes, body: bytes, status: int = 0) -> None:
    connection.sendall(request[:2] + struct.pack("!HI", status, len(body)) + body)


def hear_token_login(listener: socket.socket, tls: Authority) -> bytes:
    """Accepts one roots:// client and offers it only a login by bearer token. Refuses and returns its answer."""
    version, data_server, demands_tls = 0x511, 1, 0xC4000000
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tls.host_certificate, tls.host_key)
    with listener.accept()[0] as plain:
        greeting = plain.recv(HANDSHAKE_BYTES + HEADER.size, socket.MSG_WAITALL)
        _reply(plain, greeting, struct.pack("!II", version, data_server))
        _reply(plain, greeting[HANDSHAKE_BYTES:], struct.pack("!II", version, data_server | demands_tls))
        with context.wrap_socket(plain, server_side=True) as secure, secure.makefile("rb") as stream:
            login = stream.read(HEADER.size)
            stream.read(HEADER.unpack(login)[1])
            _reply(secure, login, bytes(16) + b"&P=ztn,0:4096:\0")
            header = stream.read(HEADER.size)
            if not header:
                return b""
            credentials = stream.read(HEADER.unpack(header)[1])
            _reply(secure, header, struct.pack("!I", NOT_AUTHORIZED) + b"refused\0", ERROR)
            stream.read()  # until the client hangs up
            return credentials
