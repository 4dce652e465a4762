"""Seeded kills and lost connections, over every mode and kind of output. Each ends with every row there once.

The suite runs the first two trials of each output, and scripts/fault-trials runs 200.
"""

import hashlib
import os
import random
import resource
import signal
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from harness.faults import DURABLE, Answer, BytesReceived, BytesSent, Effect, FaultyRelay, Reply, Request
from support.milvus import with_milvus
from support.numbered import KEYED, KEYLESS, create_numbered
from support.program import pipeline
from support.trial_outputs import LOADS_BY_KEY, OUTPUTS, WarehouseOutput

COUNT = int(os.environ.get("PENSTOCK_FAULT_TRIALS", 2 * len(OUTPUTS)))
# With an account that may not create tables, these cannot be asked what became of a commit.
WITHOUT_RECEIPTS = ("goldendb", "gaussdb", "postgresql_odbc", "mariadb_odbc")


@dataclass
class Trial:
    seed: int

    def __post_init__(self):
        pick = random.Random(self.seed)
        turn, place = divmod(self.seed, len(OUTPUTS))
        self.output, kind = list(OUTPUTS.items())[place]
        # Each output goes through all its loads, in an order of its own.
        self.mode, self.table = random.Random(place).sample(kind.loads, len(kind.loads))[turn % len(kind.loads)]
        is_warehouse = kind is WarehouseOutput
        may_restrict = kind.has_accounts and self.table != "new" and not (is_warehouse and self.mode == "replace")
        self.is_restricted = may_restrict and pick.random() < 0.5
        # A warehouse gets statements that write only where there is a work table.
        has_statements = not is_warehouse or not (self.is_restricted or self.mode == "upsert")
        self.point = pick.choice(["source", *(one for one in kind.points if has_statements or "commit" not in one)])
        self.is_at_statement = "commit" in self.point
        self.fault = "kill" if self.point == "file" else pick.choice(["kill", "cut"])
        self.share = pick.random()  # of the way through
        self.source = pick.choice(["mysql", "mariadb", "postgresql"])
        self.has_key = kind.loads is LOADS_BY_KEY or self.mode == "upsert" or pick.random() < 0.7
        # The larger table is written in parallel, and committed range by range.
        self.count, self.width = (6000, 1440) if kind.has_ranges and pick.random() < 0.4 else (2000, 96)
        self.concurrency = pick.randint(1, 4)
        self.file_format = pick.choice(["csv", "csv.gz", "jsonl", "parquet"])

    def __str__(self):
        account = "-restricted" if self.is_restricted else ""
        return f"{self.seed}-{self.output}-{self.mode}-{self.table}{account}-{self.fault}-{self.point}"

    @property
    def old_rows(self):
        return [] if self.table == "new" else [(0, "old")] if self.mode == "insert" else [(0, "old"), (1, "old")]

    @property
    def final_rows(self):
        bodies = (hashlib.md5(b"%d" % key).hexdigest() * (self.width // 32) for key in range(1, self.count + 1))
        return [*([] if self.mode == "replace" else self.old_rows[:1]), *enumerate(bodies, 1)]


class Bench:
    def __init__(self, trial, penstock, source, output):
        self.trial, self.penstock, self.source, self.output = trial, penstock, source, output
        self.is_at_source = trial.point in ("source", "file")

    def relay(self, point, effect=Effect.HOLD):
        return FaultyRelay(self.source.port if self.is_at_source else self.output.port(), point, effect)

    def document(self, relay):
        at_source, at_target = (relay, None) if self.is_at_source else (None, relay)
        read = {"query": self.output.query} if self.output.query else {"split_key": "id"}
        urls = self.source.url(via=at_source), self.output.url(at_target)
        return pipeline(*urls, read, self.output.write_options(), concurrency=self.trial.concurrency)

    def choose_point(self):
        trial = self.trial
        if not trial.is_at_statement:
            among_rows = round(trial.count * trial.width * (0.2 + 0.8 * trial.share))
            points = {"source": BytesReceived, "rows": BytesSent, "answer": Answer}
            return points[trial.point](among_rows) if trial.point in points else BytesReceived(1)
        self.output.prepare(trial.old_rows)
        with self.relay(Request(DURABLE, count=0)) as counter:
            self.penstock.run(self.document(counter)).succeeded(rows=trial.count)
        return (Request if trial.point == "commit" else Reply)(DURABLE, 1 + int(counter.counted * trial.share))

    def strike(self, relay):
        """Gives the result of the run, having made sure that the fault met it."""
        running = self.penstock.launch(self.document(relay)).reach(relay)
        assert running.process.poll() is None, "the run ended before the fault"
        if self.trial.point == "file":
            # The kernel kills it, as abruptly, when it writes past that byte. No format packs an MD5 into 16 bytes.
            limit = 1000 + round(self.trial.count * 15 * self.trial.share)
            resource.prlimit(running.process.pid, resource.RLIMIT_CORE, (0, 0))
            resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (limit, limit))
            relay.release()
            return running.finish().failed(codes=(-signal.SIGXFSZ,))
        if self.trial.fault == "kill":
            killed = running.end().failed(codes=(-signal.SIGKILL,))
            relay.release()
            return killed
        links = list(relay.links)
        for link in links:
            link.cut()
        relay.release()
        result = running.finish()
        assert len(relay.links) > len(links), f"the run never had to connect again: {result}"
        return result

    def is_in_doubt(self, result):
        may_be = self.trial.is_restricted and self.trial.mode == "insert" and self.trial.output in WITHOUT_RECEIPTS
        return may_be and self.trial.is_at_statement and "cannot say whether" in result.stderr

    def finish(self, result, relay):
        """Does what a user would."""
        if self.trial.fault == "kill":
            if self.trial.mode == "replace" and self.trial.table != "new":
                assert self.output.rows() in (self.trial.old_rows, self.trial.final_rows)
            result = self.penstock.run(self.document(relay))
        if not self.is_in_doubt(result):
            result.succeeded()
        elif self.output.rows() == self.trial.old_rows:
            self.penstock.run(self.document(relay), "--restart").succeeded()


@pytest.mark.parametrize(
    "trial",
    [
        pytest.param(trial, id=str(trial), marks=[with_milvus] if trial.output == "milvus" else [])
        for trial in map(Trial, range(COUNT))
    ],
)
def test_every_row_arrives_once(penstock, new_database, request, trial):
    source = new_database(trial.source)
    create_numbered(source, trial.count, KEYED if trial.has_key else KEYLESS, width=trial.width)
    with ExitStack() as stack:
        output = OUTPUTS[trial.output](trial, request, stack)
        bench = Bench(trial, penstock, source, output)
        relay = stack.enter_context(bench.relay(bench.choose_point()))
        output.prepare(trial.old_rows)
        bench.finish(bench.strike(relay), relay)
        assert output.rows() == trial.final_rows
        assert output.leftovers() == []
