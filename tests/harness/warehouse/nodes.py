"""The HTTP side: a frontend that redirects loads and knows labels, and a backend that carries loads out."""

import base64
import json
import re
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from ..servers import HOST
from .bodies import Reader, Row
from .cluster import Cluster, Fault, Load, TableName
from .tables import Refused

_LOAD = re.compile(r"/api/([^/]+)/([^/]+)/_stream_load")
_SAFE_HEADERS = {"strict_mode": "true", "max_filter_ratio": "0"}
_LOGGED_ERRORS = 50


class Node(ThreadingHTTPServer):
    def __init__(self, cluster: Cluster, handler: type[BaseHTTPRequestHandler]) -> None:
        super().__init__((HOST, 0), handler)
        self.cluster = cluster
        self.redirect = ""  # for a frontend, the backend's scheme and address
        self.requests = 0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Node

    @property
    def cluster(self) -> Cluster:
        return self.server.cluster

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def handle_expect_100(self) -> bool:
        return True

    def log_message(self, format: str, *args: object) -> None:
        pass

    def answer(self, body: object, status: int = 200, **headers: str) -> None:
        text = (body if isinstance(body, str) else json.dumps(body)).encode(errors="surrogateescape")
        self.send_response(status)
        for name, value in {"Content-Length": str(len(text)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    def logs_in(self) -> bool:
        self.server.requests += 1
        account = f"{self.cluster.account.username}:{self.cluster.account.password}"
        known = self.headers["Authorization"] == "Basic " + base64.b64encode(account.encode()).decode()
        if known and not re.search(self.cluster.denied, "STREAM LOAD"):
            return True
        self.answer({"status": "FAILED", "msg": "Access denied"}, 401, Connection="close")
        return False


class Frontend(Handler):
    def do_PUT(self) -> None:
        if not self.logs_in():
            return
        if self.headers["Expect"] != "100-continue":
            self.answer({"status": "FAILED", "msg": "There is no 100-continue header"}, Connection="close")
            return
        account = "" if self.cluster.starrocks else f"{self.cluster.account.username}:{self.cluster.account.password}@"
        self.answer(
            "", 307, Location=self.server.redirect.replace("://", "://" + account) + self.path, Connection="close"
        )

    def do_GET(self) -> None:
        found = re.fullmatch(r"/api/[^/]+/get_load_state\?label=(\w+)", self.path)
        if not found:
            self.answer("Not Found", 404)
        elif self.logs_in():
            state = self.cluster.labels.get(found[1], "UNKNOWN")
            if state in ("PREPARE", "COMMITTED"):
                self.cluster.asked.set()
            self.answer(
                {"state": state, "status": "OK"} if self.cluster.starrocks else {"msg": "success", "data": state}
            )


class Backend(Handler):
    def do_GET(self) -> None:
        self.answer(self.cluster.error_logs[int(self.path.removeprefix("/api/_load_error_log?file="))])

    def do_PUT(self) -> None:
        found = _LOAD.fullmatch(self.path)
        if not found or not self.logs_in():
            self.close_connection = True
            return
        self.options = {name.lower(): value.encode("latin1").decode() for name, value in self.headers.items()}
        self.label = self.options.get("label", "")
        if not re.fullmatch(r"\w{1,128}", self.label, re.ASCII) or not self.options.items() >= _SAFE_HEADERS.items():
            self.cluster.violations.append(f"a load that may lose or repeat rows: {self.options}")
        with self.cluster.lock:
            fault = self.cluster.faults.popleft() if self.cluster.faults else Fault.NONE
        if self.is_turned_away(fault):
            return
        try:
            self.load((unquote(found[1]), unquote(found[2])), fault)
        except Refused as reason:
            self.cluster.labels[self.label] = "ABORTED"
            self.answer({"Status": "Fail", "Message": str(reason)}, Connection="close")

    def is_turned_away(self, fault: Fault) -> bool:
        if fault is Fault.HOLD_START:
            self.hold()
        elif fault is Fault.UNAVAILABLE:
            self.answer("<html>Service Unavailable</html>", 503, Connection="close")
        elif fault is Fault.TOO_MANY_TRANSACTIONS:
            message = "current running txns on db 10 is 1000, larger than limit 1000"
            self.answer({"Status": "Fail", "Message": message}, Connection="close")
        elif state := self.cluster.take_label(self.label):
            earlier = "RUNNING" if state == "PREPARE" else "FINISHED"
            reply = {"Status": "Label Already Exists", "ExistingJobStatus": earlier, "NumberLoadedRows": 0}
            self.answer(reply, Connection="close")
        else:
            return False
        return True

    def hold(self) -> None:
        self.cluster.reached.set()
        self.cluster.closed.wait()
        self.close_connection = True

    def load(self, name: TableName, fault: Fault) -> None:
        cluster = self.cluster
        reads_base64 = not cluster.version.startswith("3.0.")
        reader = Reader(cluster.table(name), self.options, cluster.starrocks, reads_base64)
        self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        size = int(self.options["content-length"])
        body = self.rfile.read(size // 2 if fault is Fault.CUT_BODY else size)
        if len(body) < size:
            cluster.labels[self.label] = "ABORTED"
            self.close_connection = True
            return
        if fault is Fault.TOO_MANY_VERSIONS:
            raise Refused("tablet 10042 has too many versions")
        rows, log = reader.read(body)
        rows = rows[1:] if fault is Fault.LOST_ROW else rows
        counts = {"NumberLoadedRows": len(rows), "NumberFilteredRows": len(log), "NumberUnselectedRows": 0}
        if log:
            with cluster.lock:
                cluster.labels[self.label] = "ABORTED"
                cluster.error_logs.append("\n".join(log[:_LOGGED_ERRORS]) + "\n")
                url = f"http://{HOST}:{self.server.server_port}/api/_load_error_log?file={len(cluster.error_logs) - 1}"
            self.answer({"Status": "Fail", "Message": "too many filtered rows", "ErrorURL": url, **counts})
        else:
            self.finish_load(name, reader, rows, counts, fault)

    def finish_load(
        self, name: TableName, reader: Reader, rows: list[Row], counts: dict[str, int], fault: Fault
    ) -> None:
        cluster = self.cluster
        is_late = fault in (Fault.SLOW_COMMIT, Fault.SLOW_ROLLBACK, Fault.HOLD_COMMIT, Fault.PUBLISH_TIMEOUT)
        if is_late:
            self.close_connection = True
            if fault is Fault.PUBLISH_TIMEOUT:
                cluster.labels[self.label] = "COMMITTED"
                self.answer({"Status": "Publish Timeout", **counts}, Connection="close")
            elif fault is Fault.HOLD_COMMIT:
                cluster.reached.set()
            else:
                self.connection.shutdown(2)
            cluster.asked.wait()
        if fault is Fault.SLOW_ROLLBACK:
            raise Refused("cancelled")
        with cluster.lock:
            cluster.store(name, reader, rows)
            cluster.loads.append(Load(name[1], self.options, len(rows)))
            cluster.labels[self.label] = "VISIBLE"
        if fault is Fault.HOLD_REPLY:
            self.hold()
        elif fault is Fault.LOST_REPLY:
            self.close_connection = True
        elif not is_late:
            self.answer({"Status": "Success", "Message": "OK", "Label": self.label, **counts})
