"""A stream that joins two servers' tables under steady changes keeps the right rows, in memory that stays flat.

It takes minutes, so only scripts/long-stream runs it.
"""

import os
import random
import re
import signal
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from support.steps import reading, step, writing
from support.streams import Stream

MINUTES = float(os.environ.get("PENSTOCK_LONG_STREAM_MINUTES", "20"))
ORDERS, CUSTOMERS = 20_000, 2_000
ROUNDS_PER_SECOND = 5
# A small budget, so that every cache is full within the first quarter, which the slope leaves out.
MEMORY = "32MB"
MOST_KILOBYTES_PER_MINUTE = 100


@dataclass
class Sample:
    minute: float
    kilobytes: int
    descriptors: int
    threads: int

    @classmethod
    def of(cls, pid, minute):
        status = Path(f"/proc/{pid}/status").read_text()
        # Not the pages of the program's files, which the kernel may take back and so hide a leak.
        names = ("RssAnon", "VmSwap", "Threads")
        resident, swapped, threads = (int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in names)
        return cls(minute, resident + swapped, len(list(Path(f"/proc/{pid}/fd").iterdir())), threads)


class Shop:
    """Orders in one database and customers in another. Their keys are bounded, and so is the stream's state."""

    def __init__(self, orders, customers):
        self.orders, self.customers, self.random = orders, customers, random.Random(1)
        orders.create("orders", "id INT PRIMARY KEY, customer INT, note VARCHAR(200)")
        customers.create("customers", "number INT PRIMARY KEY, score INT", [(n, n) for n in range(CUSTOMERS)])
        orders.insert("orders", [self._order(n) for n in range(ORDERS)])

    def _order(self, key):
        return key, self.random.randrange(CUSTOMERS), self.random.randbytes(self.random.randrange(100)).hex()

    def change(self):
        some_orders = [self.random.sample(range(ORDERS), 20) for _ in range(4)]
        gone, new, noted, moved = some_orders
        first, second, third = self.random.sample(range(CUSTOMERS), 3)
        self.orders.execute(
            "BEGIN",
            f"DELETE FROM orders WHERE id IN {tuple(gone)}",
            "REPLACE INTO orders VALUES " + ", ".join(str(self._order(key)) for key in new),
            f"UPDATE orders SET note = md5(note) WHERE id IN {tuple(noted)}",
            f"UPDATE orders SET customer = {first} WHERE id IN {tuple(moved)}",
            f"UPDATE IGNORE orders SET id = {gone[0]} WHERE id = {moved[0]}",
            "COMMIT",
        )
        self.customers.execute(
            f"UPDATE customers SET score = score + 1 WHERE number = {first};"
            f"DELETE FROM customers WHERE number = {second};"
            f"INSERT INTO customers VALUES ({third}, 0) ON CONFLICT DO NOTHING"
        )

    def joined(self):
        scores = dict(self.customers.rows("customers"))
        return [(*order, scores.get(order[1])) for order in self.orders.rows("orders")]


def test_rows_stay_right_and_memory_stays_flat(penstock, new_database):
    orders, customers, target = map(new_database, ("mysql", "postgresql", "postgresql"))
    shop = Shop(orders, customers)
    join = step("join", ["orders", "customers"], kind="left", match={"customer": "number"})
    stream = Stream(penstock, orders, target).define(reading("customers", "other"), join, writing(), memory=MEMORY)
    stream.pipeline["connections"]["other"] = str(customers)
    stream.catch_up().succeeded()
    running = penstock.launch(stream.pipeline)

    def assert_caught_up():
        expected = shop.joined()
        assert running.wait_until(lambda: time.sleep(0.2) or target.rows() == expected), running.stderr

    samples, began = [], time.monotonic()
    for quarter in range(1, 5):
        while (minute := (time.monotonic() - began) / 60) < MINUTES * quarter / 4:
            assert running.process.poll() is None, running.stderr
            samples.append(Sample.of(running.process.pid, minute))
            shop.change()
            time.sleep(1 / ROUNDS_PER_SECOND)
        assert_caught_up()
        print(f"rows right at {samples[-1]}", flush=True)
    summary = running.end(signal.SIGTERM).succeeded().summary

    settled = [sample for sample in samples if sample.minute >= MINUTES / 4]
    kilobytes = [sample.kilobytes for sample in settled]
    slope = statistics.linear_regression([sample.minute for sample in settled], kilobytes).slope
    state = sum(path.stat().st_size for path in penstock.folder.glob("home/streams/*/*"))
    print(f"{summary['rows_read']} changes in {MINUTES:g} minutes, with {state / 1e6:.1f} MB of state at the end")
    print(f"memory after the first quarter: {min(kilobytes)} to {max(kilobytes)} kB, {slope:+.1f} kB a minute")
    assert "connecting again" not in running.stderr  # which would free what had leaked
    assert slope < MOST_KILOBYTES_PER_MINUTE
    assert settled[-1].descriptors <= settled[0].descriptors + 10
    assert settled[-1].threads <= settled[0].threads + 2
