"""A project on a running server, as the tests of the API set one up."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

from harness.api import wait_for

ALL = ["read", "write", "execute"]


def copying(read=None, write=None, between=(), **top):
    """A document that copies table t of the data source `source` to table t of `target`."""
    steps = [{"name": "reading", "type": "input", "connection": "source", "table": "t", **(read or {})}]
    for step in between:
        steps.append({"from": steps[-1]["name"], **step})
    writing = {"name": "writing", "type": "output", "from": steps[-1]["name"], "connection": "target", "table": "t"}
    steps.append(writing | (write or {}))
    return {**top, "steps": [{key: value for key, value in step.items() if value is not None} for step in steps]}


def file_step(path):
    return {"path": path, "connection": None, "table": None}


def slowly(rows_per_second=1):
    return [{"name": "slow", "type": "throttle", "rows_per_second": rows_per_second}]


class Project:
    def __init__(self, server, admin=None, mode="basic", name="sales"):
        self.server = server
        self.admin = admin or server.set_up()
        self.id = self.admin.post("/projects", name=name, mode=mode)["id"]
        self.route = f"/projects/{self.id}"
        self.count = 0

    def add_member(self, name, role):
        user = self.server.add_user(self.admin, name)
        self.admin.put(f"{self.route}/members/{user.id}", role=role)
        return user

    def add_source(self, name, database=None, dev=None, by=None, for_production=True):
        """Without a database, an embedded one."""
        connections = {key: {"url": str(value)} for key, value in (("prod", database), ("dev", dev)) if value}
        return (by or self.admin).post(
            "/sources",
            name=name,
            system=str(database).split(":")[0] if database else "duckdb",
            project_id=self.id if for_production else None,
            **connections,
        )["id"]

    def grant(self, source, user, permissions, **terms):
        return self.admin.post("/grants", source_id=source, user_id=user.id, permissions=permissions, **terms)

    def upload(self, name, text, environment="prod"):
        target = f"/api/v1{self.route}/uploads/{quote(name)}?environment={environment}"
        reply = self.admin.fetch("PUT", target, text.encode())
        assert reply.status == 200, reply.body

    def download(self, name):
        return self.admin.fetch("GET", f"/api/v1{self.route}/uploads/{quote(name)}?environment=prod").body.decode()

    def add_pipeline(self, document, by=None):
        """Returns its route."""
        self.count += 1
        pipeline = (by or self.admin).post(f"{self.route}/pipelines", name=f"p{self.count}", document=document)
        return f"/pipelines/{pipeline['id']}"

    def run(self, pipeline, by=None, status="succeeded", **options):
        run = self.admin.ended((by or self.admin).post(f"{pipeline}/runs", **options))
        assert run["status"] == status, run["error"]
        return run

    def start_slow_run(self, pipeline, by=None):
        """Returns once it has read a row."""
        run = (by or self.admin).post(f"{pipeline}/runs")
        wait_for(lambda: self.admin.get(f"/runs/{run['id']}")["rows_read"])
        return run

    def runs(self, **filters):
        """Oldest first."""
        return self.admin.items(f"{self.route}/runs", limit=1000, **filters)[::-1]

    def settled_runs(self, count):
        wait_for(lambda: len(runs := self.runs()) >= count and all(run["ended_at"] for run in runs))
        return self.runs()


class Webhook(HTTPServer):
    """Keeps what is posted to it, on loopback."""

    def __init__(self, status=204):
        self.events = []
        self.status = status
        webhook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                webhook.events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(webhook.status)
                self.end_headers()

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/secret-token"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
