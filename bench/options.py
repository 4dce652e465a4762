"""The command line."""

import argparse
import math
import shlex
import time
from itertools import product, starmap
from pathlib import Path

from .cases import DIRECTIONS, Case, Target, case_at, step_case, survey
from .movers import all_movers
from .movers.api import PenstockApi
from .movers.mover import BENCH, Mover
from .movers.penstock import Penstock, PlainCopy
from .steps import STEPS
from .workloads import WORKLOADS

_SELECTIONS: dict[str, tuple[list[str], str]] = {
    "workloads": (list(WORKLOADS), "narrow"),
    "directions": (list(DIRECTIONS), "my-pg"),
    "targets": ([target.value for target in Target], "bare"),
    "movers": ([mover.name for mover in all_movers([])], "all"),
}

_EXAMPLES = """\
examples:
  bench/run                                   a survey of cases against every peer
  bench/run -w narrow -m penstock pipe -r 3   one case, median of three
  bench/run -w uuid -d all -t new upsert      eight cases
  bench/run -w narrow -m penstock -s 1 10     memory at ten times the rows
  bench/run --steps join from-csv -r 3        cases that do more than copy
"""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description="Times Penstock beside other data movers. Unless cases are named, it runs a survey.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    for name, (choices, default) in _SELECTIONS.items():
        description = f"{', '.join(choices)} or all (default: {default})"
        flags = f"-{name[0]}", f"--{name}"
        parser.add_argument(*flags, nargs="+", choices=[*choices, "all"], metavar="NAME", help=description)
    add = parser.add_argument
    add("--steps", nargs="*", choices=list(STEPS), metavar="CASE", help=f"{', '.join(STEPS)} (default: all of them)")
    add("-s", "--scales", nargs="+", type=positive, default=[1], metavar="N", help="multiplies the rows (default: 1)")
    add("-r", "--repeats", type=count, default=1, metavar="N", help="runs to take the median of (default: 1)")
    add("--limit", type=positive, default=180, metavar="SECONDS", help="stops a longer run (default: 180)")
    add("--delay", type=positive, default=0, metavar="MS", help="of a round trip to either server (default: none)")
    add("--local-infile", choices=["on", "off"], default="on", help="the MySQL target's setting (default: on)")
    add("--penstock-args", type=shlex.split, default=[], metavar="TEXT", help="added to penstock copy")
    add("--prepare", action="store_true", help="install the movers and generate the sources, but time nothing")
    output = BENCH.parent / "build" / "bench" / time.strftime("%Y%m%d-%H%M%S")
    add(
        "--output", type=Path, default=output, metavar="FOLDER", help="for results and logs (default: build/bench/TIME)"
    )
    options = parser.parse_args()
    if options.steps is not None:
        if options.directions or options.penstock_args:
            parser.error("--steps cannot be combined with -d or --penstock-args")
        if not set(selected(options, "targets")) <= {Target.BARE, Target.KEYED}:
            parser.error("--steps takes the targets bare and keyed")
    return options


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be above 0")
    return float(text)


def count(text: str) -> int:
    positive(text)
    return int(text)


def selected(options: argparse.Namespace, selection: str) -> list[str]:
    choices, default = _SELECTIONS[selection]
    names = getattr(options, selection) or [default]
    return choices if "all" in names else names


def selected_movers(options: argparse.Namespace, cases: list[Case]) -> list[Mover]:
    names = selected(options, "movers")
    movers = [mover for mover in all_movers(options.penstock_args) if mover.name in names]
    if options.steps is not None and Penstock.name in names:
        movers.insert(0, PlainCopy([]))
    return [mover for mover in movers if any(takes_part(mover, case) for case in cases)]


def takes_part(mover: Mover, case: Case) -> bool:
    return not case.step or mover.name in (Penstock.name, PenstockApi.name, *case.step.rivals)


def selected_cases(options: argparse.Namespace) -> list[Case]:
    targets = map(Target, selected(options, "targets"))
    if options.steps is not None:
        steps = [STEPS[name] for name in options.steps or STEPS]
        combined = product(selected(options, "workloads"), steps, targets, options.scales)
        cases = [case for case in starmap(step_case, combined) if case.step and case.step.suits(case.workload)]
    elif options.workloads or options.directions or options.targets:
        combinations = product(selected(options, "workloads"), selected(options, "directions"), targets, options.scales)
        cases = [case_at(*combination) for combination in combinations]
    else:
        cases = [case for scale in options.scales for case in survey(scale)]
    return list(dict.fromkeys(cases))
