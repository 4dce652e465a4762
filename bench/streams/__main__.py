import argparse
import signal
import sys
import time
from contextlib import ExitStack
from itertools import product
from pathlib import Path

from ..cases import DIRECTIONS, Engine
from ..measure import Usage
from ..movers.mover import BENCH, NotMeasured
from ..options import positive
from ..report import table
from ..servers import SERVER_TYPES, lock_data
from ..steps import STEPS
from ..workloads import WORKLOADS
from .backlog import Backlog
from .followers import ApitapFollower, Debezium, Follower, PenstockFollower, TargetAlone
from .served import ServedFollower
from .trial import LOGGING_SERVERS, Trial

CASES = ["drain", "join", "spill", "huge", "latency"]
WORKLOAD_NAMES = [name for name, workload in WORKLOADS.items() if STEPS["compute"].suits(workload)]
LATENCY_SECONDS = 20
_HEADINGS = (
    "Mover",
    "Wall s",
    "× Penstock",
    "Changes/s",
    "Mover CPU s",
    "Source CPU s",
    "Target CPU s",
    "Peak MB",
    "Notes",
)


def parse(movers: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run-streams", description="Times streams beside other tools.")
    add = parser.add_argument
    add("cases", nargs="+", choices=CASES)
    add("-d", "--directions", nargs="+", choices=list(DIRECTIONS), default=["my-pg"])
    add("-w", "--workloads", nargs="+", choices=WORKLOAD_NAMES, default=["narrow"])
    add("--delay", type=positive, default=0, metavar="MS", help="of a round trip to either server (default: none)")
    add("-m", "--movers", nargs="+", choices=movers, default=movers)
    add("-s", "--scale", type=positive, default=1, help="multiplies the changes (default: 1)")
    add("--limit", type=positive, default=120, metavar="SECONDS", help="stops a longer run (default: 120)")
    add(
        "--output",
        type=Path,
        default=BENCH.parent / "build" / "bench" / time.strftime("%Y%m%d-%H%M%S"),
        help="for logs",
    )
    return parser.parse_args()


def row(name: str, outcomes: dict[str, Usage | str], changes: int) -> list[str]:
    usage, base = outcomes[name], outcomes.get(PenstockFollower.name)
    if isinstance(usage, str):
        return [name, *[""] * (len(_HEADINGS) - 2), usage]
    ratio = f"{usage.wall_s / base.wall_s:.2f}" if isinstance(base, Usage) else ""
    cpu = [f"{seconds:.2f}" for seconds in (usage.mover_cpu_s, usage.source_cpu_s, usage.target_cpu_s)]
    return [name, f"{usage.wall_s:.2f}", ratio, f"{changes / usage.wall_s:,.0f}", *cpu, f"{usage.peak_mb:.0f}", ""]


def install(followers: list[Follower]) -> dict[str, Usage | str]:
    """Prints the versions, and returns why some tools cannot be measured."""
    missing: dict[str, Usage | str] = {}
    for follower in followers:
        try:
            print(f"- {follower.name}: {follower.install()}")
        except NotMeasured as reason:
            missing[follower.name] = f"not measured: {reason}"
    return missing


def main() -> int:
    penstock = PenstockFollower()
    followers: list[Follower] = [penstock, ServedFollower(), TargetAlone(), ApitapFollower(), Debezium()]
    options = parse([follower.name for follower in followers])
    has_peers = {"drain", "huge"} & set(options.cases)
    followers = [one for one in followers if one.name in options.movers and (has_peers or one.joins)]
    missing = install(followers)
    options.output.mkdir(parents=True, exist_ok=True)
    failed = False
    for case, workload, direction in product(options.cases, options.workloads, options.directions):
        backlog = Backlog(case, options.scale, WORKLOADS[workload])
        source_engine, target_engine = DIRECTIONS[direction]
        with ExitStack() as stack:
            lock_data(stack)
            source = stack.enter_context(LOGGING_SERVERS[source_engine]("log-source"))
            target = stack.enter_context(SERVER_TYPES[target_engine]("target"))
            if target_engine == Engine.MYSQL:
                target.sql("SET GLOBAL local_infile = 1;")
            trial = Trial(stack, backlog, source, target, options.output, options.limit, options.delay / 1000)
            if case == "latency":
                print(f"\n## latency {direction}\n\n{trial.latency(penstock, LATENCY_SECONDS * options.scale)}")
                continue
            entrants = [one for one in followers if one.name not in missing and (one.joins or not backlog.is_joined)]
            outcomes = trial.drain(entrants) | ({} if backlog.is_joined else missing)
        failed |= any(isinstance(outcomes.get(name), str) for name in (penstock.name, ServedFollower.name))
        rows = [row(name, outcomes, backlog.changes) for name in outcomes]
        print(
            f"\n## {case} {workload} {direction}, {backlog.changes:,} changes\n\n{table(_HEADINGS, rows)}", flush=True
        )
    return int(failed)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
