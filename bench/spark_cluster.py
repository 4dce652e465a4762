"""Times `penstock run --spark` beside Spark's own JDBC copy, on one standalone cluster and with start-up included."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from harness.spark import WORKER_HOSTS, SparkCluster

from .cases import TARGET_TABLE, Engine, Target, case_at
from .movers.mover import CORES, Job, Launch, Mover, output_of
from .movers.spark import Spark
from .options import count, positive
from .results import Result
from .runner import Runner
from .servers import DATA_FOLDER, lock_data

DIRECTIONS = ("pg-pg", "my-pg")
LIMIT_SECONDS = 600


class JdbcCopy(Spark):
    cluster: SparkCluster

    def placement(self) -> dict[str, str]:
        return {"spark.master": self.cluster.url, "spark.executor.extraClassPath": f"{self.prefix}/jdbc/*"}

    def launch(self, job: Job) -> Launch:
        launch = super().launch(job)
        return replace(launch, environment=launch.environment | self.cluster.environment)


class PenstockOnSpark(Mover):
    name = "penstock"

    def __init__(self, program: Path, cluster: SparkCluster, settings: dict[str, str]) -> None:
        self._program, self._cluster, self._settings = program, cluster, settings

    def install(self) -> str:
        return output_of([self._program, "--version"])

    def launch(self, job: Job) -> Launch:
        steps = [
            {"name": "rows", "type": "input", "connection": "source", "table": job.case.workload.name},
            {"name": "load", "type": "output", "from": "rows", "connection": "target", "table": TARGET_TABLE},
        ]
        connections = {"source": job.source_url, "target": job.target_url}
        file = job.scratch / "pipeline.json"
        file.write_text(json.dumps({"connections": connections, "settings": self._settings, "steps": steps}))
        return Launch([str(self._program), "run", str(file), "--spark", self._cluster.url], self._cluster.environment)


def packaged(stack: ExitStack) -> Path:
    """Returns the program in an installed tree, so that its libraries are shipped as they are for a user."""
    program = Path(os.environ["PENSTOCK_BIN"]).resolve()
    if not (program.parent / "cmake_install.cmake").exists():
        return program
    prefix = stack.enter_context(tempfile.TemporaryDirectory(prefix="penstock-bench-"))
    root = Path(__file__).resolve().parents[1]
    toolchain = output_of([root / "scripts" / "conda-prefix", root / "environment.yml"])
    install = [f"{toolchain}/bin/cmake", "--install", str(program.parent), "--prefix", prefix]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    return Path(prefix, "bin", "penstock")


def row_of(result: Result, peer: Result) -> str:
    usage, peers = result.usage, peer.usage
    start = f"| {result.case.direction} | {result.case.rows:,} | {result.mover} |"
    if not usage:
        return f"{start} {result.failure} | | |"
    # The executors belong to the cluster, so their time is among the machine's other work.
    cpu = usage.mover_cpu_s + usage.other_cpu_s
    return f"{start} {usage.wall_s:.1f} | {cpu:.1f} | " + (f"{peers.wall_s / usage.wall_s:.2f}x |" if peers else "|")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run-spark", description=__doc__)
    parser.add_argument("-s", "--scale", type=positive, default=1, help="multiplies the rows (default: 1)")
    parser.add_argument("-r", "--repeats", type=count, default=3, help="runs to take the median of (default: 3)")
    parser.add_argument("-d", "--direction", choices=DIRECTIONS, action="append", help="default: both")
    options = parser.parse_args()
    peer = JdbcCopy()
    version = peer.install()
    failed = False
    with ExitStack() as stack:
        lock_data(stack)
        logs = DATA_FOLDER / "spark-logs"
        logs.mkdir(exist_ok=True)
        runner = Runner(stack, logs, local_infile=False, limit=LIMIT_SECONDS, delay=0)
        program, cores = packaged(stack), max(CORES // len(WORKER_HOSTS), 1)
        cluster = peer.cluster = stack.enter_context(SparkCluster(peer.prefix, cores, {"spark.ui.enabled": "false"}))
        print(f"Spark {version}, {len(WORKER_HOSTS)} workers of {cores} core(s). Logs are in {logs}.\n")
        print("| Direction | Rows | Mover | Wall s | CPU s without the databases | Speed |\n|---|---|---|---|---|---|")
        for direction in options.direction or DIRECTIONS:
            case = case_at("narrow", direction, Target.BARE, options.scale)
            movers = {"Spark JDBC": peer, "Penstock": PenstockOnSpark(program, cluster, {})}
            if case.source_engine == Engine.MYSQL:  # like Spark JDBC, it then reads no single moment
                movers["Penstock, per_split"] = PenstockOnSpark(program, cluster, {"consistency": "per_split"})
            results = [Result(case, name) for name in movers]
            for result in results * options.repeats:
                if not result.failure:
                    runner.run(movers[result.mover], result)
            print("\n".join(row_of(result, results[0]) for result in results), flush=True)
            failed |= any(result.failure for result in results)
    sys.exit(failed)


if __name__ == "__main__":
    main()
