"""A loopback TCP relay. Subclasses change or withhold what passes through it."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from .servers import HOST


@dataclass(eq=False)
class Link:
    """One relayed connection."""

    client: socket.socket
    server: socket.socket
    bytes_to_client: int = 0
    # Bytes from the client that do not make a whole message yet.
    partial: bytearray = field(default_factory=bytearray)
    closed: threading.Event = field(default_factory=threading.Event)

    def cut(self) -> None:
        hang_up(self.client)
        hang_up(self.server)
        self.closed.set()


def hang_up(end: socket.socket) -> None:
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


class Relay:
    def __init__(self, server_port: int) -> None:
        self.links: list[Link] = []
        self._server_port = server_port
        self._listener = socket.create_server((HOST, 0))
        self.port: int = self._listener.getsockname()[1]

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cuts every connection and refuses new ones."""
        hang_up(self._listener)
        self._listener.close()
        for link in self.links:
            link.cut()

    def to_server(self, link: Link, data: bytes) -> None:
        link.server.sendall(data)

    def to_client(self, link: Link, data: bytes) -> None:
        link.bytes_to_client += len(data)
        link.client.sendall(data)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError), client, socket.create_connection((HOST, self._server_port)) as server:
            link = Link(client, server)
            self.links.append(link)
            replies = threading.Thread(target=self._pump, args=(link, server, self.to_client), daemon=True)
            replies.start()
            self._pump(link, client, self.to_server)
            replies.join()

    @staticmethod
    def _pump(link: Link, origin: socket.socket, deliver: Callable[[Link, bytes], None]) -> None:
        with suppress(OSError):
            origin.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := origin.recv(1 << 18):
                deliver(link, data)
        link.cut()


class Recorder(Relay):
    """Keeps everything that clients send."""

    def __init__(self, server_port: int) -> None:
        super().__init__(server_port)
        self.sent = bytearray()

    def to_server(self, link: Link, data: bytes) -> None:
        self.sent += data
        super().to_server(link, data)
