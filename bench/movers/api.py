import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness.api import Client, Server
from harness.servers import PASSWORD

from ..measure import RunFailed
from ..steps import CIPHER_KEY, VERIFY
from .mover import Job, NotMeasured, Request
from .penstock import OwnMover
from .pipelines import pipeline

_POLL_SECONDS = 0.01


class PenstockApi(OwnMover):
    """Runs the same pipeline through `penstock serve`. Starting the server and moving files are not timed."""

    name = "api"

    def launch(self, job: Job) -> Request:
        document = pipeline(job)
        connections = document.pop("connections")
        if job.case.step == VERIFY or any(
            url.startswith("duckdb:") or "driver=" in url for url in connections.values()
        ):
            raise NotMeasured("the API has no way to it")
        server = job.stack.enter_context(Server(self.program, job.scratch / "server", os.environ))
        admin = server.set_up()
        project, runs = save_pipeline(admin, document, connections)

        def run() -> None:
            ended = admin.ended(admin.post(runs), _POLL_SECONDS)
            if ended["status"] != "succeeded":
                raise RunFailed(str(ended["error"]))

        def download() -> None:
            if file := job.written_file:
                file.write_bytes(admin.fetch("GET", f"/api/v1{project}/uploads/{file.name}").body)

        return Request(run, server.process.pid, download)


def save_pipeline(admin: Client, document: dict[str, Any], connections: dict[str, str]) -> tuple[str, str]:
    """Returns the routes of its project and of its runs."""
    project = f"/projects/{admin.post('/projects', name='bench')['id']}"
    for name, url in connections.items():
        admin.post("/sources", name=name, system=urlsplit(url).scheme, prod={"url": url})
    for step in document["steps"]:
        _confine(step, admin, project)
    return project, f"/pipelines/{admin.post(f'{project}/pipelines', name='timed', document=document)['id']}/runs"


def _confine(step: dict[str, Any], admin: Client, project: str) -> None:
    """A pipeline on the server names uploads and data sources, and no file or variable of the machine."""
    if step["type"] in ("encrypt", "decrypt"):
        admin.post("/sources", name=step["name"], system="key", prod={"password": CIPHER_KEY})
        step["key"] = step["name"]
    if step["type"] == "embed":
        admin.post("/sources", name=step["name"], system="embedding", prod={"url": step["url"], "password": PASSWORD})
        step["url"] = step["name"]
        del step["key"]
    if "path" in step:
        file = Path(step["path"])
        step["path"] = file.name
        if step["type"] == "input":
            admin.fetch("PUT", f"/api/v1{project}/uploads/{file.name}", file.read_bytes())
