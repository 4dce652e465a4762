"""Times a DataX job beside the pipeline that one would write for it: `narrow`, from MySQL to PostgreSQL."""

import argparse
import json
import os
import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness.servers import HOST, PASSWORD, USER

from . import tables
from .cases import TARGET_DATABASE, TARGET_TABLE, Case, Target, case_at
from .measure import Usage, measure
from .options import count, positive
from .servers import KeptMySQL, KeptPostgreSQL, KeptServer, lock_data
from .workloads import KEY

CHANNELS = 2
LIMIT_SECONDS = 60


def job(case: Case, source: KeptServer, target: KeptServer) -> object:
    shared = {"username": USER, "password": PASSWORD, "column": [column.name for column in case.workload.columns]}
    origin = {"jdbcUrl": [f"jdbc:mysql://{HOST}:{source.port}/{case.source_database}"], "table": [case.workload.name]}
    place = {"jdbcUrl": f"jdbc:postgresql://{HOST}:{target.port}/{TARGET_DATABASE}", "table": [TARGET_TABLE]}
    content = {
        "reader": {"name": "mysqlreader", "parameter": {**shared, "splitPk": KEY, "connection": [origin]}},
        "writer": {"name": "postgresqlwriter", "parameter": {**shared, "connection": [place]}},
    }
    return {"job": {"setting": {"speed": {"channel": CHANNELS}}, "content": [content]}}


def pipeline(case: Case, source: KeptServer, target: KeptServer) -> object:
    return {
        "connections": {"source": source.url_of(case.source_database), "target": target.url_of(TARGET_DATABASE)},
        "settings": {"concurrency": CHANNELS},
        "steps": [
            {"name": "rows", "type": "input", "connection": "source", "table": case.workload.name, "split_key": KEY},
            {"name": "load", "type": "output", "from": "rows", "connection": "target", "table": TARGET_TABLE},
        ],
    }


def timed(document: object, pids: list[int]) -> Usage:
    with tempfile.TemporaryDirectory(prefix="penstock-bench-") as scratch:
        file = Path(scratch, "work.json")
        file.write_text(json.dumps(document))
        command = [os.environ["PENSTOCK_BIN"], "run", str(file)]
        return measure(
            command, {"HOME": scratch, "TZ": "UTC"}, Path(scratch), Path(scratch, "log"), pids, LIMIT_SECONDS
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run-datax", description=__doc__)
    parser.add_argument("-s", "--scale", type=positive, default=1, help="multiplies the rows (default: 1)")
    parser.add_argument("-r", "--repeats", type=count, default=3, help="runs to take the median of (default: 3)")
    options = parser.parse_args()
    case = case_at("narrow", "my-pg", Target.BARE, options.scale)
    runs: dict[str, list[Usage]] = {"pipeline": [], "job": []}
    with ExitStack() as stack:
        lock_data(stack)
        source, target = stack.enter_context(KeptMySQL("source")), stack.enter_context(KeptPostgreSQL("target"))
        expected = tables.prepare_source(source, case)
        tables.warm_source(source, case)
        for form in [pipeline, job] * options.repeats:
            tables.prepare_target(target, case)
            runs[form.__name__].append(timed(form(case, source, target), [source.pid, target.pid]))
            if tables.target_checksum(target, case) != expected:
                raise SystemExit(f"the {form.__name__} wrote other rows than the source has")
        tables.clear_target(target)
    print(f"{case}\n\n| Form | Wall s | Own CPU s |\n|---|---|---|")
    for name, usages in runs.items():
        wall, cpu = (statistics.median(getattr(usage, each) for usage in usages) for each in ("wall_s", "mover_cpu_s"))
        print(f"| {name} | {wall:.2f} | {cpu:.2f} |")


if __name__ == "__main__":
    main()
