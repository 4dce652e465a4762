"""Times the encoding of `narrow` for Stream Load, and a load into a backend that discards beside only reading."""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness.servers import HOST
from harness.warehouse import Warehouse
from harness.warehouse.tables import Column, Table

from .. import tables
from ..cases import Case, Target, case_at
from ..measure import Usage, measure
from ..options import count, positive
from ..servers import KeptMySQL, lock_data

PENSTOCK = os.environ["PENSTOCK_BIN"]
PROBE = str(Path(PENSTOCK).with_name("stream_load_probe"))
LIMIT_SECONDS = 180


def target_table(case: Case) -> Table:
    columns = []
    for column in case.workload.columns:
        kind, _, numbers = column.type.lower().rstrip(")").partition("(")
        size, _, scale = numbers.partition(",")
        columns.append(Column(column.name, kind, int(size) if size else None, int(scale or 0), column.nullable))
    return Table(tuple(columns), "PRIMARY", 1, "", None)


def start_sink(stack: ExitStack, source: KeptMySQL, case: Case) -> tuple[str, int]:
    """Returns the URL of a cluster whose backend discards, and that backend's pid."""
    backend = stack.enter_context(subprocess.Popen([PROBE, "discard"], stdout=subprocess.PIPE, text=True))
    stack.callback(backend.kill)
    assert backend.stdout
    warehouse = stack.enter_context(Warehouse("starrocks", source.url_of("")))
    warehouse.frontend.redirect = f"http://{HOST}:{backend.stdout.readline().strip()}"
    warehouse.tables[case.source_database, case.workload.name] = target_table(case)
    return warehouse.url.replace("/?", f"/{case.source_database}?"), backend.pid


def timed(command: list[str], pids: list[int], case: Case) -> Usage:
    with tempfile.TemporaryDirectory(prefix="penstock-bench-") as scratch:
        log = Path(scratch, "log")
        usage = measure(command, {"HOME": scratch}, Path(scratch), log, pids, LIMIT_SECONDS)
        [rows] = map(int, re.findall(r'"rows_written": ?(\d+)', log.read_text()))
    if rows != case.rows:
        raise SystemExit(f"{command[0]} handled {rows:,} rows of {case.rows:,}")
    return usage


def report(lanes: int, runs: dict[str, list[Usage]]) -> None:
    def median(name: str, figure: str) -> float:
        return float(statistics.median(getattr(usage, figure) for usage in runs[name]))

    for name in runs:
        cells = [f"{median(name, each):.2f}" for each in ("wall_s", "mover_cpu_s", "source_cpu_s", "target_cpu_s")]
        ratio = median(name, "wall_s") / median("read only", "wall_s")
        print(f"| {lanes} | {name} | {' | '.join(cells)} | {ratio:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run-stream-load", description=__doc__)
    parser.add_argument("-s", "--scale", type=positive, default=1, help="multiplies the rows (default: 1)")
    parser.add_argument("-r", "--repeats", type=count, default=3, help="runs to take the median of (default: 3)")
    parser.add_argument("-c", "--concurrency", type=count, nargs="+", default=[1, 3], help="(default: 1 3)")
    options = parser.parse_args()
    case = case_at("narrow", "my-my", Target.UPSERT, options.scale)
    with ExitStack() as stack:
        lock_data(stack)
        source = stack.enter_context(KeptMySQL("source"))
        tables.prepare_source(source, case)
        tables.warm_source(source, case)
        url, table = source.url_of(case.source_database), case.workload.name
        micros = [float(subprocess.check_output([PROBE, "encode", url, table])) for _ in range(options.repeats)]
        print(f"Encoding {case.rows:,} rows: {statistics.median(micros):.3f} microseconds a row\n")
        sink, backend = start_sink(stack, source, case)
        print("| Lanes | Case | Wall s | Own CPU s | MySQL CPU s | Backend CPU s | Ratio |\n" + "|---" * 7 + "|")
        for lanes in options.concurrency:
            copy = [PENSTOCK, "copy", url, sink, "--table", table, "--mode", "upsert", "--json"]
            commands = {"read only": [PROBE, "read", url, table, str(lanes)], "load": [*copy, f"--concurrency={lanes}"]}
            runs: dict[str, list[Usage]] = {name: [] for name in commands}
            for name in [*commands] * options.repeats:
                runs[name].append(timed(commands[name], [source.pid, backend], case))
            report(lanes, runs)


if __name__ == "__main__":
    main()
