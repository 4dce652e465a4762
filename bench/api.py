"""Times the server: its memory, a run beside the command line's, a preview, open run pages and long lists."""

import argparse
import http.client
import json
import os
import re
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness.api import Server

from . import tables
from .cases import TARGET_DATABASE, TARGET_TABLE, Case, Target, case_at
from .options import count, positive
from .servers import KeptMySQL, KeptPostgreSQL, lock_data

PENSTOCK = os.environ["PENSTOCK_BIN"]
PIPELINES, RUNS, PAGES, CALLS = 1000, 100_000, 50, 20


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def report(name: str, figure: str) -> None:
    print(f"| {name} | {figure} |", flush=True)


def report_calls(name: str, call: Callable[[], object], pause: float = 0) -> None:
    times = []
    for _ in range(CALLS):
        times.append(seconds(call) * 1000)
        time.sleep(pause)
    report(name, f"median {statistics.median(times):.1f} ms, slowest {max(times):.1f} ms")


class Bench:
    def __init__(self, server: Server, source: KeptMySQL, target: KeptPostgreSQL, case: Case) -> None:
        self.server, self.target, self.case = server, target, case
        self.admin = server.set_up()
        self.project = f"/projects/{self.admin.post('/projects', name='bench')['id']}"
        self.urls = {"source": source.url_of(case.source_database), "target": target.url_of(TARGET_DATABASE)}
        for name, url in self.urls.items():
            self.admin.post("/sources", name=name, system=urlsplit(url).scheme, prod={"url": url})
        self.reading = {"name": "reading", "type": "input", "connection": "source", "table": case.workload.name}
        writing = {"name": "writing", "type": "output", "from": "reading", "connection": "target"}
        self.copying = {"steps": [self.reading, writing | {"table": TARGET_TABLE}]}

    def add_pipeline(self, name: str, document: dict[str, Any]) -> str:
        return f"/pipelines/{self.admin.post(f'{self.project}/pipelines', name=name, document=document)['id']}"

    def memory(self, name: str) -> None:
        resident = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.server.process.pid}/status").read_text())
        report(name, f"{int(resident[0]) * 1024 / 1e6:.0f} MB")

    def runs(self, repeats: int) -> None:
        pipeline, file = self.add_pipeline("copy", self.copying), self.server.home / "copy.json"
        file.write_text(json.dumps(self.copying | {"connections": self.urls}))

        def by_command() -> None:
            subprocess.run([PENSTOCK, "run", file], env=self.server.environment, check=True, capture_output=True)

        ways: dict[str, Callable[[], object]] = {
            "the command line": by_command,
            "the API": lambda: self.admin.ended(self.admin.post(f"{pipeline}/runs"), pause=0.05),
        }
        times: dict[str, list[float]] = {name: [] for name in ways}
        for name in [*ways] * repeats:
            tables.prepare_target(self.target, self.case)
            times[name].append(seconds(ways[name]))
            if self.target.sql(f"SELECT count(*) FROM {TARGET_TABLE};", TARGET_DATABASE) != [str(self.case.rows)]:
                raise SystemExit(f"Rows are missing after a run through {name}.")
        command, api = map(statistics.median, times.values())
        report(
            f"A run of {self.case.rows:,} rows", f"{api:.2f} s; {command:.2f} s by command; ratio {api / command:.3f}"
        )

    def preview(self) -> None:
        asking = partial(self.admin.post, f"{self.project}/preview", document=self.copying, step="reading")
        report_calls("A preview of that table", asking)

    def open_pages(self) -> None:
        """Each page keeps its connection, and asks each second for the run, its log and its samples."""
        slow = {"name": "slow", "type": "throttle", "from": "reading", "rows_per_second": self.case.rows // 60 + 1}
        steps = [self.reading, slow, {"name": "writing", "type": "output", "from": "slow", "path": "out.csv"}]
        run = f"/runs/{self.admin.post(self.add_pipeline('slow', {'steps': steps}) + '/runs')['id']}"
        closed = threading.Event()

        def page(number: int) -> None:
            time.sleep(number / PAGES)
            with closing(http.client.HTTPConnection(urlsplit(self.server.url).netloc)) as connection:
                while True:
                    for part in ("", "/log", "/samples"):
                        connection.request("GET", f"/api/v1{run}{part}", headers=self.admin.headers)
                        reply = connection.getresponse()
                        if not reply.read() or reply.status != 200:
                            raise SystemExit(f"A page got the status {reply.status}.")
                    if closed.wait(1):
                        return

        with ThreadPoolExecutor(PAGES) as pool:
            pages = pool.map(page, range(PAGES))
            try:
                time.sleep(1.5)
                listing = partial(self.admin.get, f"{self.project}/pipelines")
                report_calls(f"A list call while {PAGES} pages watch a run", listing, pause=0.23)
            finally:
                closed.set()
            list(pages)
        self.admin.ended(self.admin.post(f"{run}/stop"))

    def long_lists(self) -> None:
        """The history is copied from a real run, in the store: so many runs would take hours."""
        for number in range(PIPELINES - 2):
            self.add_pipeline(f"pipeline {number}", self.copying)
        with closing(sqlite3.connect(self.server.home / "server/store.sqlite")) as store, store:
            names = [f'"{name}"' for _, name, *_ in store.execute("PRAGMA table_info(runs)")][2:]
            store.execute(
                f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {RUNS}) "
                f"INSERT INTO runs (pipeline_id, {', '.join(names)}) "
                f"SELECT n % {PIPELINES} + 1, {', '.join(names)} FROM copies, runs WHERE id = 1"
            )
        calls: dict[str, tuple[str, dict[str, Any]]] = {
            f"All {PIPELINES:,} pipelines, each with its last run": ("pipelines", {"limit": PIPELINES}),
            "A search among them": ("pipelines", {"q": "line 99"}),
            f"The newest 100 of {RUNS:,} runs": ("runs", {}),
            "The oldest 100": ("runs", {"offset": RUNS - 100}),
            "The stopped ones": ("runs", {"status": "stopped", "environment": "prod"}),
            "Those of one pipeline": ("runs", {"pipeline_id": 500}),
        }
        for name, (route, query) in calls.items():
            if not self.admin.items(f"{self.project}/{route}", **query):
                raise SystemExit(f"{name}: the list is empty.")
            report_calls(name, partial(self.admin.send, "GET", f"{self.project}/{route}", **query))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run-api", description=__doc__)
    parser.add_argument("-s", "--scale", type=positive, default=1, help="multiplies the table's rows (default: 1)")
    parser.add_argument("-r", "--repeats", type=count, default=5, help="runs to take the median of (default: 5)")
    options = parser.parse_args()
    case = case_at("narrow", "my-pg", Target.BARE, options.scale)
    with ExitStack() as stack:
        lock_data(stack)
        source, target = stack.enter_context(KeptMySQL("source")), stack.enter_context(KeptPostgreSQL("target"))
        tables.prepare_source(source, case)
        tables.warm_source(source, case)
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="penstock-bench-")))
        bench = Bench(stack.enter_context(Server(PENSTOCK, home, os.environ)), source, target, case)
        print("| Case | Result |\n|---|---|")
        bench.memory("Memory when idle")
        bench.runs(options.repeats)
        bench.preview()
        bench.open_pages()
        bench.long_lists()
        bench.memory("Memory when idle again")


if __name__ == "__main__":
    main()
