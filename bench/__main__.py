import os
import re
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

from . import report
from .movers.mover import Mover, NotMeasured
from .options import parse, selected_cases, selected_movers, takes_part
from .results import Result
from .runner import Runner
from .servers import lock_data


def main() -> int:
    options = parse()
    cases = selected_cases(options)
    movers = selected_movers(options, cases)
    versions, missing = _install(movers)
    setup = {"machine": _machine(), "repeats": str(options.repeats), "local_infile": options.local_infile}
    setup |= {"delay": f"{options.delay:g} ms", **versions}
    results: list[Result] = []
    with ExitStack() as stack:
        lock_data(stack)
        runner = Runner(stack, options.output, options.local_infile == "on", options.limit, options.delay / 1000)
        for case in cases:
            runner.prepare(case)
        if options.prepare:
            return 0
        options.output.mkdir(parents=True, exist_ok=True)
        print(f"Results and logs go to {options.output}", file=sys.stderr)
        for case in cases:
            entrants = [mover for mover in movers if takes_part(mover, case)]
            turns = [(mover, Result(case, mover.name, failure=missing.get(mover.name))) for mover in entrants]
            results += [result for _, result in turns]
            # Movers take turns, so that a slow spell of the machine falls on all of them.
            for mover, result in turns * options.repeats:
                if not result.failure:
                    runner.run(mover, result)
                    outcome = result.failure or f"{result.runs[-1].wall_s:.2f} s"
                    print(f"{case}: {mover.name}: {outcome}", file=sys.stderr)
                report.write(options.output, setup, results)
    print(report.markdown(setup, results), end="")
    return int(any(result.failure for result in results if result.mover in report.OWN_MOVERS))


def _install(movers: list[Mover]) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the versions of the movers that are ready, and why the others are not."""
    versions, missing = {}, {}
    for mover in movers:
        try:
            versions[mover.name] = mover.install()
        except NotMeasured as reason:
            missing[mover.name] = f"not measured: {reason}"
            print(f"{mover.name}: {reason}", file=sys.stderr)
    return versions, missing


def _machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return ", ".join([*models[:1], f"{os.cpu_count()} cores", f"{memory_gib:.0f} GiB"])


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
