"""A relay that breaks one connection at a chosen point, so that no test has to race the program."""

import re
import threading
import time
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

from .relay import Link, Relay, hang_up

LATE_SECONDS = 2
COMMIT = rb"(?<!ON )(?<![A-Z])COMMIT(?![A-Z])"
# The statements after which a target may hold something new.
DURABLE = COMMIT + rb"|(CREATE|ALTER|RENAME|DROP) TABLE|XA PREPARE|WITH LABEL"


class Effect(Enum):
    CUT = auto()  # drop the data and close both ends
    HOLD = auto()  # forward nothing more that way, and close nothing, until release()
    DELIVER_LATE = auto()  # close the client's end now; the server gets the data LATE_SECONDS later


@dataclass(frozen=True)
class BytesSent:
    count: int


class Answer(BytesSent):
    """What the server says next on the connection that has brought the bytes sent to `count`."""


@dataclass(frozen=True)
class BytesReceived:
    count: int


@dataclass(frozen=True)
class Request:
    """The `count`th request that matches, before the server sees it."""

    pattern: bytes
    count: int = 1


class Reply(Request):
    """The server's answer to such a request."""


Point = BytesSent | BytesReceived | Request


class FaultyRelay(Relay):
    """Applies `effect` once, when the traffic of all connections together reaches `point`, or one given to arm()."""

    def __init__(self, server_port: int, point: Point | None, effect: Effect) -> None:
        super().__init__(server_port)
        self.reached = threading.Event()
        self.counted = 0
        self._point = point
        self._effect = effect
        self._released = threading.Event()
        self._awaiting_reply: Link | None = None
        self._lock = threading.Lock()

    def arm(self, point: Point) -> Self:
        """Counts towards `point` from now on."""
        self._point = point
        return self

    def release(self) -> None:
        self._released.set()

    def wait_for_late_delivery(self) -> None:
        """Returns once the late data has gone to the server, or the server has closed the connection."""
        self._struck_link.closed.wait()

    def close(self) -> None:
        super().close()
        self.release()

    def to_server(self, link: Link, data: bytes) -> None:
        match self._point:
            case BytesSent() if self._count(len(data)):
                self._arrive(link)
            case Request(pattern) if re.search(pattern, data) and self._count(1):
                self._arrive(link)
        super().to_server(link, data)

    def to_client(self, link: Link, data: bytes) -> None:
        if link is self._awaiting_reply or (isinstance(self._point, BytesReceived) and self._count(len(data))):
            self._awaiting_reply = None
            self._strike(link)
        super().to_client(link, data)

    def _count(self, amount: int) -> bool:
        with self._lock:
            self.counted += amount
            return self._point is not None and self.counted - amount < self._point.count <= self.counted

    def _arrive(self, link: Link) -> None:
        if isinstance(self._point, Answer | Reply):
            self._awaiting_reply = link
        else:
            self._strike(link)

    def _strike(self, link: Link) -> None:
        self._struck_link = link
        self.reached.set()
        match self._effect:
            case Effect.CUT:
                link.cut()
            case Effect.HOLD:
                self._released.wait()
            case Effect.DELIVER_LATE:
                hang_up(link.client)
                time.sleep(LATE_SECONDS)


class SlowRelay(Relay):
    """Delays each request, as a distant server would."""

    def to_server(self, link: Link, data: bytes) -> None:
        time.sleep(0.01)
        super().to_server(link, data)
