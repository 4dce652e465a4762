"""How long a change takes to become visible in the target, at a steady rate."""

import time
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor

from ..workloads import KEY
from .backlog import TABLE
from .followers import SOURCE_DATABASE, Route
from .session import session

CHANGES_PER_SECOND = 5000
_ROWS = 25  # a transaction inserts as many, and updates as many
_POLL_SECONDS = 0.004


def _write(route: Route, transactions: int) -> list[tuple[int, float]]:
    """Returns each transaction's highest key, and when its COMMIT was sent."""
    others = ", ".join(column.name for column in route.backlog.workload.columns[1:])
    commits = []
    with session(route.source, SOURCE_DATABASE) as run:
        began = time.monotonic()
        for number in range(transactions):
            time.sleep(max(0, began + number * 2 * _ROWS / CHANGES_PER_SECOND - time.monotonic()))
            last = route.backlog.first_rows + number * _ROWS
            old = number * _ROWS % route.backlog.first_rows
            run("BEGIN")
            run(f"INSERT INTO {TABLE} SELECT {KEY} + {last}, {others} FROM {TABLE} WHERE {KEY} <= {_ROWS}")
            run(f"UPDATE {TABLE} SET price = price + 1 WHERE {KEY} > {old} AND {KEY} <= {old + _ROWS}")
            commits.append((last + _ROWS, time.monotonic()))
            run("COMMIT")
    return commits


def measure_latency(route: Route, seconds: float, limit: float) -> tuple[float, list[float]]:
    """Returns the changes a second that were made, and each transaction's delay in seconds, sorted."""
    transactions = max(2, round(seconds * CHANGES_PER_SECOND / (2 * _ROWS)))
    final_key = route.backlog.first_rows + transactions * _ROWS
    keys, times = [0], [time.monotonic()]
    with ThreadPoolExecutor(1) as pool, session(route.target, route.database) as run:
        writer = pool.submit(_write, route, transactions)
        while keys[-1] < final_key:
            if times[-1] > times[0] + limit or (writer.done() and writer.exception()):
                raise writer.exception() or TimeoutError
            time.sleep(_POLL_SECONDS)
            keys.append(run(f"SELECT max({KEY}) FROM {TABLE}"))
            times.append(time.monotonic())
        commits = writer.result()
    rate = 2 * _ROWS * (transactions - 1) / (commits[-1][1] - commits[0][1])
    return rate, sorted(times[bisect_left(keys, key)] - sent for key, sent in commits)
