"""Starts `penstock serve`, and calls its API with nothing but the standard library."""

import http.client
import json
import re
import signal
import ssl
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import urlencode, urlsplit

DEADLINE_SECONDS = 90
USER_PASSWORD = "correct horse battery"
T = TypeVar("T")


def wait_for(attempt: Callable[[], T | None], pause: float = 0.02) -> T:
    """The first true result."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while not (result := attempt()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(pause)
    return result


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


class Client:
    """One user. The named methods insist on success, and take a JSON body, or a query, as keywords."""

    def __init__(self, server: "Server", headers: Mapping[str, str] | None = None) -> None:
        self.server = server
        self.headers = dict({"X-Penstock": "1"} if headers is None else headers)
        self.id = 0

    def fetch(self, method: str, target: str, body: bytes | None = None) -> Reply:
        address = urlsplit(self.server.url).netloc
        connection = (
            http.client.HTTPSConnection(address, timeout=DEADLINE_SECONDS, context=self.server.trust)
            if self.server.trust
            else http.client.HTTPConnection(address, timeout=DEADLINE_SECONDS)
        )
        try:
            connection.request(method, target, body, self.headers)
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read())
        finally:
            connection.close()
        if cookie := reply.headers["Set-Cookie"]:
            self.headers["Cookie"] = cookie.split(";")[0]
        return reply

    def send(self, method: str, route: str, /, **members: Any) -> Reply:
        if method in ("GET", "DELETE"):
            return self.fetch(method, f"/api/v1{route}?{urlencode(members)}")
        return self.fetch(method, f"/api/v1{route}", json.dumps(members).encode())

    def expect(self, status: int, method: str, route: str, /, **members: Any) -> Any:
        reply = self.send(method, route, **members)
        assert reply.status == status, f"{method} {route}: {reply.status} {reply.body!r}"
        return reply.json

    def refused(self, status: int, method: str, route: str, /, **members: Any) -> Any:
        return self.expect(status, method, route, **members)["error"]

    def get(self, route: str, /, **members: Any) -> Any:
        return self.expect(200, "GET", route, **members)

    def items(self, route: str, /, **members: Any) -> Any:
        return self.get(route, **members)["items"]

    def post(self, route: str, /, **members: Any) -> Any:
        return self.expect(200, "POST", route, **members)

    def put(self, route: str, /, **members: Any) -> Any:
        return self.expect(200, "PUT", route, **members)

    def patch(self, route: str, /, **members: Any) -> Any:
        return self.expect(200, "PATCH", route, **members)

    def delete(self, route: str, /, **members: Any) -> Any:
        return self.expect(200, "DELETE", route, **members)

    def ended(self, run: Mapping[str, Any], pause: float = 0.02) -> Any:
        """The run, once it has ended."""
        return wait_for(lambda: now if (now := self.get(f"/runs/{run['id']}"))["ended_at"] else None, pause)


class Server:
    """A server with its data under `home`. With `clock`, its time stands still until that is set again."""

    def __init__(
        self,
        binary: str | Path,
        home: Path,
        environment: Mapping[str, str],
        command: Sequence[str | Path] = ("serve",),
        clock: int | None = None,
        trust: ssl.SSLContext | None = None,
    ) -> None:
        self.command = [binary, *command, "--port", "0"]
        self.home = home
        self.trust = trust
        self.environment = {**environment, "PENSTOCK_HOME": str(home)}
        self.url = ""
        self.setup_token = ""
        home.mkdir(parents=True, exist_ok=True)
        self._output = home / "output"
        if clock is not None:
            self.environment["PENSTOCK_CLOCK_FILE"] = str(home / "clock")
            self.set_clock(clock)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def output(self) -> str:
        return self._output.read_text()

    def start(self) -> None:
        with self._output.open("wb") as output:
            self.process = subprocess.Popen(
                self.command, env=self.environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        wait_for(lambda: "Listening on" in self.output or self.process.poll() is not None, 0.005)
        found = re.search(r"Listening on (\S+)/\n(?:.*#(\w+))?", self.output)
        assert found, self.output
        self.url, self.setup_token = found[1], found[2] or ""

    def stop(self, ending: int = signal.SIGTERM) -> int:
        self.process.send_signal(ending)
        try:
            return self.process.wait(DEADLINE_SECONDS)
        finally:
            self.process.kill()

    def workers(self) -> list[int]:
        """The ids of its child processes."""
        found = []
        for status in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):  # that process has ended
                if f"\nPPid:\t{self.process.pid}\n" in status.read_text():
                    found.append(int(status.parent.name))
        return found

    def set_clock(self, milliseconds: int) -> None:
        (self.home / "clock.next").write_text(str(milliseconds))
        (self.home / "clock.next").replace(self.home / "clock")

    def set_up(self) -> Client:
        """Creates the administrator `admin`, who has a token that outlasts any turn of the clock."""
        client = Client(self)
        client.id = client.post("/setup", token=self.setup_token, name="admin", password=USER_PASSWORD)["user"]["id"]
        return self._with_token(client)

    def add_user(self, admin: Client, name: str) -> Client:
        admin.post("/users", name=name, password=USER_PASSWORD)
        client = Client(self)
        client.id = client.post("/login", name=name, password=USER_PASSWORD)["user"]["id"]
        return self._with_token(client)

    @staticmethod
    def _with_token(client: Client) -> Client:
        client.headers = {"Authorization": "Bearer " + client.post("/tokens", name="test")["token"]}
        return client
