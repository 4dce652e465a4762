"""The same stream, through `penstock serve`."""

import os
from contextlib import ExitStack

from harness.api import Server, wait_for

from ..movers.api import save_pipeline
from ..movers.mover import Request
from ..workloads import KEY
from .backlog import TABLE
from .followers import SOURCE_DATABASE, Follower, PenstockFollower, Route, stream_pipeline
from .session import session

_POLL_SECONDS = 0.01


class ServedFollower(Follower):
    """A stream on the server never ends, so it is timed until the row of the last transaction is in the target."""

    name = "api"
    joins = True

    def __init__(self) -> None:
        self._command = PenstockFollower()

    def install(self) -> str:
        return self._command.install()

    def begin(self, route: Route) -> None:
        self._server = route.stack.enter_context(Server(self._command.program, route.scratch, os.environ))
        self._admin, document = self._server.set_up(), stream_pipeline(route)
        _, self._runs = save_pipeline(self._admin, document, document.pop("connections"))
        run = f"/runs/{self._admin.post(self._runs)['id']}"
        wait_for(lambda: "follows" in str(self._admin.get(f"{run}/log")))
        # A join writes its first rows only now.
        count = f"SELECT count(*) FROM {TABLE};"
        rows = route.source.sql(count, SOURCE_DATABASE)
        wait_for(lambda: route.target.sql(count, route.database) == rows, 0.5)
        self._admin.ended(self._admin.post(f"{run}/stop"))

    def drain(self, route: Route) -> Request:
        key = route.backlog.workload.key
        last = route.source.sql(f"SELECT {', '.join(key)} FROM {TABLE} ORDER BY {KEY} DESC LIMIT 1;", SOURCE_DATABASE)
        is_last = " AND ".join(f"{name} = '{value}'" for name, value in zip(key, last, strict=True))
        ending = ExitStack()
        ask = ending.enter_context(session(route.target, route.database))

        def work() -> None:
            run = self._admin.post(self._runs)
            ending.callback(lambda: self._admin.ended(self._admin.post(f"/runs/{run['id']}/stop")))
            wait_for(lambda: ask(f"SELECT count(*) FROM {TABLE} WHERE {is_last}"), _POLL_SECONDS)

        return Request(work, self._server.process.pid, ending.close)
