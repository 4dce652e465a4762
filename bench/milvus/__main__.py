"""Times a load of vectors into a real Milvus, beside a pymilvus loader and a replay of ready-made requests."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from harness.milvus import Milvus
from harness.servers import DATABASE, HOST, PASSWORD, USER, MySQL

from ..measure import Usage, measure
from ..options import count, positive

PENSTOCK = os.environ["PENSTOCK_BIN"]
JOB = Path(__file__).parents[1] / "jobs" / "milvus_job.py"
ROWS = {768: 60_000, 128: 300_000}
LIMIT_SECONDS = 180
LOADER, REPLAY, CHECKED = "pymilvus", "replay", "penstock insert, looking keys up"
CONTENDERS = (LOADER, REPLAY, "penstock insert, empty collection", CHECKED, "penstock upsert")


@dataclass
class Bench:
    folder: Path
    milvus: Milvus
    mysql: MySQL | None
    dimension: int
    rows: int

    def job(self, action: str, has_a_row: bool = False) -> list[str]:
        login = {"host": HOST, "user": USER, "password": PASSWORD, "database": DATABASE}
        job = {
            "address": f"{HOST}:{self.milvus.port}",
            "mysql": self.mysql and {**login, "port": self.mysql.port},
            "parquet": str(self.folder / "vectors.parquet"),
            "dimension": self.dimension,
            "rows": self.rows,
            "has_a_row": has_a_row,
        }
        return [str(self.milvus.prefix / "bin" / "python"), "-Wignore", str(JOB), action, json.dumps(job)]

    def penstock(self, reading: dict[str, object], writing: dict[str, object]) -> list[str]:
        steps = [
            {"name": "reading", "type": "input", **reading},
            {"name": "writing", "type": "output", "from": "reading", "table": "vectors", **writing},
        ]
        connections = {"milvus": self.milvus.url} | ({"mysql": self.mysql.url} if self.mysql else {})
        (self.folder / "pipeline.json").write_text(json.dumps({"connections": connections, "steps": steps}))
        return [PENSTOCK, "run", str(self.folder / "pipeline.json")]

    def prepare(self) -> None:
        subprocess.run(self.job("generate"), check=True)
        if not self.mysql:
            return
        before = "CREATE TABLE vectors (id BIGINT PRIMARY KEY, v MEDIUMTEXT CHARACTER SET utf8mb4 NOT NULL)"
        writing: dict[str, object] = {"connection": "mysql", "before": before, "after": "ANALYZE TABLE vectors"}
        command = self.penstock({"path": "vectors.parquet"}, writing)
        subprocess.run(command, env={"HOME": str(self.folder)}, check=True, capture_output=True)

    def run(self, contender: str) -> Usage:
        subprocess.run(self.job("reset", has_a_row=contender == CHECKED), check=True)
        if contender in (LOADER, REPLAY):
            command = self.job("load" if contender == LOADER else "replay")
        else:
            reading: dict[str, object] = {"path": "vectors.parquet"}
            if self.mysql:
                reading = {"connection": "mysql", "table": "vectors"}
            command = self.penstock(reading, {"connection": "milvus", "mode": contender.split()[1].rstrip(",")})
        log = self.folder / "log"
        servers = [*([self.mysql.pid] if self.mysql else []), self.milvus.pid]
        usage = measure(command, {"HOME": str(self.folder)}, self.folder, log, servers, LIMIT_SECONDS)
        subprocess.run(self.job("check"), check=True)
        replayed = re.search(r"replayed in (\S+)", log.read_text())
        return replace(usage, wall_s=float(replayed[1]), mover_cpu_s=0, peak_mb=0) if replayed else usage


def report(runs: dict[str, list[Usage]]) -> None:
    def median(name: str, figure: str) -> float:
        return float(statistics.median(getattr(usage, figure) for usage in runs[name]))

    print("| Mover | Wall s | Own CPU s | MySQL CPU s | Milvus CPU s | Peak MB | Times pymilvus's speed | Of replay |")
    print("|---" * 8 + "|")
    for name in runs:
        cells = [median(name, each) for each in ("wall_s", "mover_cpu_s", "source_cpu_s", "target_cpu_s", "peak_mb")]
        cells += [median(LOADER, "wall_s") / cells[0], cells[0] / median(REPLAY, "wall_s")]
        print(f"| {name} | {' | '.join(f'{cell:.2f}' for cell in cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run-milvus", description=__doc__)
    parser.add_argument("source", choices=["mysql", "parquet"], help="JSON text in MySQL, or lists of floats")
    parser.add_argument("dimension", type=int, choices=ROWS)
    parser.add_argument("-s", "--scale", type=positive, default=1, help="multiplies the rows (default: 1)")
    parser.add_argument("-r", "--repeats", type=count, default=1, help="runs to take the median of (default: 1)")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="penstock-bench-")))
        settings = [*MySQL.without_sync, "--skip-log-bin", "--innodb-buffer-pool-size=2G"]
        mysql = stack.enter_context(MySQL(settings)) if options.source == "mysql" else None
        rows = max(1, round(ROWS[options.dimension] * options.scale))
        bench = Bench(folder, stack.enter_context(Milvus()), mysql, options.dimension, rows)
        bench.prepare()
        runs: dict[str, list[Usage]] = {name: [] for name in CONTENDERS}
        for name in CONTENDERS * options.repeats:
            runs[name].append(bench.run(name))
    print(f"{rows:,} vectors of {options.dimension} dimensions, from {options.source}\n")
    report(runs)


if __name__ == "__main__":
    main()
