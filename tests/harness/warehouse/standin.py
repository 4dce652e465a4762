"""Puts the nodes of the stand-in on loopback ports."""

import ssl
import threading
from contextlib import ExitStack, suppress
from typing import Self

from ..relay import hang_up
from ..servers import HOST
from .cluster import Cluster
from .nodes import Backend, Frontend, Handler, Node
from .statements import Statements


class Warehouse(Cluster):
    """`product` is a URL scheme. The account of `mysql_url` is the cluster's too."""

    def __init__(self, product: str, mysql_url: str) -> None:
        super().__init__(product, mysql_url)
        self._running = ExitStack()
        self._running.callback(self.close)
        self.port = self._running.enter_context(Statements(self)).port
        self.backend = self.add_backend()
        self.frontend = self.add_frontend(f"http://{HOST}:{self.backend.server_port}")
        login = f"{self.account.username}:{self.account.password}"
        self.url = f"{product}://{login}@{HOST}:{self.port}/?http_port={self.frontend.server_port}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def add_backend(self, tls: ssl.SSLContext | None = None) -> Node:
        return self._start(Backend, tls)

    def add_frontend(self, backend_url: str, tls: ssl.SSLContext | None = None) -> Node:
        frontend = self._start(Frontend, tls)
        frontend.redirect = backend_url
        return frontend

    def _start(self, handler: type[Handler], tls: ssl.SSLContext | None) -> Node:
        node = Node(self, handler)
        if tls:
            node.socket = tls.wrap_socket(node.socket, server_side=True)
        self._running.callback(node.socket.close)
        self._running.callback(hang_up, node.socket)
        threading.Thread(target=_serve, args=(node,), daemon=True).start()
        return node


def _serve(node: Node) -> None:
    """Unlike serve_forever, this ends the moment that the socket is shut down."""
    with suppress(OSError):
        while True:
            with suppress(ssl.SSLError, ConnectionError):
                node.process_request(*node.get_request())
