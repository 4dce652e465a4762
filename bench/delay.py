"""A slow link to a server, made in user space, as not every kernel can delay packets."""

import copy
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress

from harness.relay import Link, Relay

from .servers import KeptServer

# What Linux lets one connection have in flight, by default.
_WINDOW_BYTES = 4 << 20
# Reading a bulk transfer less often keeps the relay's own CPU time small.
_GATHER_SECONDS, _BULK_BYTES = 0.001, 8000


def far_port(stack: ExitStack, port: int, round_trip: float) -> int:
    return stack.enter_context(_SlowRelay(port, round_trip)).port if round_trip else port


def behind_delay(stack: ExitStack, server: KeptServer, round_trip: float) -> KeptServer:
    far = copy.copy(server)
    far.port = far_port(stack, server.port, round_trip)
    return far


class _SlowRelay(Relay):
    def __init__(self, server_port: int, round_trip: float) -> None:
        super().__init__(server_port)
        self._round_trip = round_trip

    def _serve(self, client: socket.socket) -> None:
        time.sleep(self._round_trip)  # TCP's handshake
        super()._serve(client)

    def _pump(self, link: Link, origin: socket.socket, deliver: Callable[[Link, bytes], None]) -> None:  # type: ignore[override]
        flying: deque[tuple[float, bytes]] = deque()
        waiting = threading.Semaphore(0)

        def land() -> None:
            with suppress(OSError):
                while waiting.acquire() and flying[0][1]:
                    time.sleep(max(0.0, flying[0][0] - time.monotonic()))
                    deliver(link, flying[0][1])
                    flying.popleft()
            link.cut()

        lander = threading.Thread(target=land, daemon=True)
        lander.start()
        with suppress(OSError):
            origin.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := origin.recv(_WINDOW_BYTES // 4):
                flying.append((time.monotonic() + self._round_trip / 2, data))
                waiting.release()
                if _BULK_BYTES <= len(data) < _WINDOW_BYTES // 16:
                    time.sleep(_GATHER_SECONDS)
                while lander.is_alive() and sum(len(chunk) for _, chunk in tuple(flying)) > _WINDOW_BYTES:
                    time.sleep(_GATHER_SECONDS)
        flying.append((0, b""))
        waiting.release()
        lander.join()
