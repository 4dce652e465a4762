"""Running again after any failure ends with each row once, and `replace` is atomic."""

import signal
from dataclasses import dataclass

import pytest

from harness.faults import COMMIT, DURABLE, BytesReceived, BytesSent, Effect, FaultyRelay, Reply, Request, SlowRelay
from support.background import repeating
from support.numbered import KEYED, KEYLESS, assert_each_row_once, create_numbered
from support.program import pipeline
from support.routes import SERVERS, every_output, into

ROWS = 6000
# Rows this wide make a table large enough to be written in parallel and committed range by range.
WIDE = 1440


@dataclass(frozen=True)
class Load:
    source_columns: str
    target_columns: str | None
    mode: str = "insert"
    width: int = 32

    @property
    def half_way(self):
        return ROWS * self.width // 2

    def fill(self, source):
        create_numbered(source, ROWS, self.source_columns, width=self.width)

    def prepare(self, target):
        target.execute("DROP TABLE IF EXISTS t")
        if self.target_columns:
            target.create("t", self.target_columns, [] if self.mode == "insert" else [(1, "old")])

    def document(self, source, target, **settings):
        write = {"mode": self.mode, "create": True}
        return pipeline(source, target, {"split_key": "id"}, write, **{"concurrency": 2} | settings)

    def assert_complete(self, target):
        assert_each_row_once(target, ROWS, width=self.width)
        assert target.tables() == ["t"]


RANGES = Load(KEYED, KEYLESS, width=WIDE)
LOADS = {
    "new": Load(KEYED, None),
    "keyed": Load(KEYED, KEYED),
    "ranges": RANGES,
    "keyless": Load(KEYLESS, KEYLESS),
    "upsert": Load(KEYED, KEYED, "upsert", WIDE),
    "replace": Load(KEYLESS, KEYLESS, "replace"),
}


def loads(*names):
    return pytest.mark.parametrize("load", [LOADS[name] for name in names], ids=names)


def points_of(penstock, source, target, load, pattern):
    """Loads once undisturbed, and picks the first, middle and last of the statements that match."""
    load.fill(source)
    load.prepare(target)
    with FaultyRelay(target.port, Request(pattern, count=0), Effect.CUT) as counter:
        penstock.run(load.document(source, target.url(via=counter))).succeeded(rows=ROWS)
    last = counter.counted
    assert last > 0
    return sorted({1, 2, last // 2, last - 2, last - 1, last} & set(range(1, last + 1)))


@into("mysql", "goldendb", "postgresql")
@loads("new", "ranges", "keyless")
def test_kill_after_each_durable_step(penstock, source, target, load, subtests):
    for count in points_of(penstock, source, target, load, DURABLE):
        load.prepare(target)
        with subtests.test(count=count), FaultyRelay(target.port, Reply(DURABLE, count), Effect.HOLD) as relay:
            document = load.document(source, target.url(via=relay))
            penstock.launch(document).reach(relay).end()
            relay.release()
            penstock.run(document).succeeded()
            load.assert_complete(target)


@into("mysql", "goldendb", "postgresql")
@loads("new", "ranges", "keyless")
def test_lost_reply_to_each_durable_step(penstock, source, target, load, subtests):
    for count in points_of(penstock, source, target, load, DURABLE):
        load.prepare(target)
        with subtests.test(count=count), FaultyRelay(target.port, Reply(DURABLE, count), Effect.CUT) as relay:
            penstock.launch(load.document(source, target.url(via=relay))).reach(relay).finish().succeeded()
            load.assert_complete(target)


@into("mariadb", "postgresql")
@loads("ranges", "keyless")
def test_commit_that_arrives_after_the_connection_is_lost(penstock, source, target, load):
    points = points_of(penstock, source, target, load, COMMIT)
    load.prepare(target)
    with FaultyRelay(target.port, Request(COMMIT, points[len(points) // 2]), Effect.DELIVER_LATE) as relay:
        penstock.launch(load.document(source, target.url(via=relay))).reach(relay).finish().succeeded()
        relay.wait_for_late_delivery()
    load.assert_complete(target)


@into(*SERVERS)
@loads(*LOADS)
def test_kill_while_writing(penstock, source, target, load):
    load.fill(source)
    load.prepare(target)
    with FaultyRelay(target.port, BytesSent(load.half_way), Effect.HOLD) as relay:
        document = load.document(source, target.url(via=relay))
        penstock.launch(document).reach(relay).end()
        relay.release()
        if load.mode == "replace":
            assert target.rows() == [(1, "old")]
        penstock.run(document).succeeded()
    load.assert_complete(target)


@every_output
@loads("new", "keyless")
@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["kill", "Ctrl-C"])
def test_signal_while_the_source_is_silent(penstock, source, target, load, ending):
    load.fill(source)
    load.prepare(target)
    with FaultyRelay(source.port, BytesReceived(load.half_way), Effect.HOLD) as relay:
        # The timeout is longer than the test's deadline, so only the signal can end the wait.
        document = load.document(source.url(via=relay), target, timeout="600s")
        stopped = penstock.launch(document).reach(relay).end(ending)
        stopped.failed(codes=(1, 130) if ending == signal.SIGINT else (-ending,))
        relay.release()
        penstock.run(document).succeeded()
    load.assert_complete(target)


def kill_with_some_ranges_committed(penstock, source, target, relay, step=None):
    RANGES.fill(source)
    RANGES.prepare(target)
    document = RANGES.document(source, target.url(via=relay), concurrency=1)
    if step:
        document["steps"].insert(1, {"name": "between", "from": "reading"} | step)
        document["steps"][2]["from"] = "between"
    penstock.launch(document).reach(relay).end()
    assert 0 < target.value("SELECT count(*) FROM t") < ROWS
    relay.release()
    return document


@into("mysql", "postgresql")
def test_rerun_resumes_and_says_so(penstock, source, target):
    with FaultyRelay(target.port, BytesSent(RANGES.half_way), Effect.HOLD) as relay:
        document = kill_with_some_ranges_committed(penstock, source, target, relay)
        # The ranges are those of the first run, whatever has happened to the table since.
        source.execute(f"INSERT INTO t VALUES ({10 * ROWS}, 'later')")
        result = penstock.run(document).succeeded()
    assert "later moment" in result.stderr
    assert result.summary["rows_read"] < ROWS
    assert target.query(f"SELECT body FROM t WHERE id > {ROWS}") == [("later",)]
    target.execute(f"DELETE FROM t WHERE id > {ROWS}")
    RANGES.assert_complete(target)


@into("postgresql")
def test_rerun_with_another_key_is_refused(penstock, source, target):
    penstock.environment["KEY"] = key = "0123456789abcdef" * 2
    encrypt = {"type": "encrypt", "fields": "body", "key": "${env:KEY}"}
    with FaultyRelay(target.port, BytesSent(RANGES.half_way), Effect.HOLD) as relay:
        document = kill_with_some_ranges_committed(penstock, source, target, relay, encrypt)
        penstock.environment["KEY"] = key[::-1]
        penstock.run(document).failed("another key", "--restart")
        penstock.environment["KEY"] = key
        penstock.run(document).succeeded()
    assert target.query("SELECT count(*), count(DISTINCT id) FROM t") == [(ROWS, ROWS)]


@into("mysql", "postgresql")
@pytest.mark.parametrize("emptying", ["DELETE FROM t", "TRUNCATE TABLE t", "DROP TABLE t"])
def test_target_emptied_before_the_rerun_is_loaded_from_the_start(penstock, source, target, emptying):
    with FaultyRelay(target.port, BytesSent(RANGES.half_way), Effect.HOLD) as relay:
        document = kill_with_some_ranges_committed(penstock, source, target, relay)
        target.execute(emptying)
        penstock.run(document).succeeded(rows=ROWS)
    RANGES.assert_complete(target)


@into("mysql", "postgresql")
def test_before_that_empties_the_table_loses_no_rows_in_a_rerun(penstock, source, target):
    RANGES.fill(source)
    target.create("t", KEYLESS, [(1, "old")])
    with FaultyRelay(target.port, BytesSent(RANGES.half_way), Effect.HOLD) as relay:
        write = {"before": "DELETE FROM t"}
        document = pipeline(source, target.url(via=relay), {"split_key": "id"}, write, concurrency=1)
        penstock.launch(document).reach(relay).end()
        relay.release()
        penstock.run(document).succeeded()
    RANGES.assert_complete(target)


@every_output
def test_rerun_of_many_tables_after_a_rejected_value(penstock, source, target):
    for table in "abc":
        source.create(table, "id INT", [(1,), (40_000 if table == "b" else 2,)])
    for table in "bc":
        target.create(table, "id SMALLINT")
    penstock.copy(source, target, "--concurrency", "1", table="*").failed("40000")
    source.execute("UPDATE b SET id = 2 WHERE id > 2")
    penstock.copy(source, target, "--concurrency", "1", table="*").succeeded()
    assert {table: target.rows(table) for table in target.tables()} == {table: [(1,), (2,)] for table in "abc"}


@into("mysql", "mariadb", "postgresql")
@pytest.mark.parametrize("point", [BytesSent(100_000), Request(COMMIT), Reply(COMMIT)], ids=["rows", "commit", "reply"])
@pytest.mark.parametrize("effect", [Effect.HOLD, Effect.CUT], ids=["kill", "cut"])
def test_account_that_may_only_insert(penstock, source, target, point, effect):
    load = LOADS["keyless"]
    load.fill(source)
    load.prepare(target)
    with FaultyRelay(target.port, point, effect) as relay:
        document = load.document(source, target.url(via=relay, user=target.add_account("INSERT")))
        running = penstock.launch(document).reach(relay)
        first = running.end() if effect is Effect.HOLD else running.finish()
        relay.release()
        if first.code:
            penstock.run(document).succeeded()
    load.assert_complete(target)


@into(*SERVERS)
def test_replace_shows_readers_the_old_rows_or_the_new(penstock, source, target):
    create_numbered(source, ROWS)
    create_numbered(target, 10, first=ROWS + 1)
    target.execute("CREATE VIEW totals AS SELECT count(*) AS total, max(id) AS highest FROM t")
    seen = set()
    with (
        SlowRelay(target.port) as relay,
        repeating(target, lambda connection: seen.update(target.query("SELECT * FROM totals", connection))),
    ):
        penstock.copy(source, target.url(via=relay), "--mode", "replace", "--split-key", "id").succeeded(rows=ROWS)
    assert seen == {(10, ROWS + 10), (ROWS, ROWS)}


@into(*SERVERS)
def test_replace_keeps_definition_grants_and_views(penstock, source, target):
    source.create("t", "id INT", [(2,)])
    target.create("t", "id INT PRIMARY KEY, state VARCHAR(9) DEFAULT 'fresh', CHECK (id > 0)", [(1, "old")])
    target.execute("CREATE VIEW seen AS SELECT id, state FROM t")
    reader, columns = target.add_account("SELECT"), target.columns()
    penstock.copy(source, target, "--mode", "replace").succeeded(rows=1)
    assert (target.columns(), target.primary_key(), target.rows("seen")) == (columns, ["id"], [(2, "fresh")])
    grants = f"SELECT privilege_type FROM information_schema.table_privileges WHERE grantee LIKE '%{reader}%'"
    assert target.query(grants) == [("SELECT",)]


@every_output
def test_failed_replace_leaves_the_old_rows(penstock, source, target):
    create_numbered(source, ROWS)
    target.create("t", f"{KEYED}, CHECK (id < {ROWS})", [(1, "old")])
    penstock.copy(source, target, "--mode", "replace", "--split-key", "id").failed("constraint")
    assert target.rows() == [(1, "old")]


@into("mysql")
def test_failed_replace_leaves_the_old_rows_of_a_table_without_transactions(penstock, source, target):
    source.create("t", "id INT", [(2,), (40_000,)])
    target.execute("CREATE TABLE t (id SMALLINT) ENGINE MyISAM", "INSERT INTO t VALUES (1)")
    penstock.copy(source, target, "--mode", "replace").refused("transaction")
    assert target.rows() == [(1,)]


@pytest.mark.parametrize("source", ["mysql", "postgresql", "duckdb"], indirect=True)
def test_table_replaced_by_its_own_rows(penstock, source):
    create_numbered(source, ROWS + 10)
    penstock.copy(source, source, "--mode", "replace", "--filter", f"id <= {ROWS}").succeeded(rows=ROWS)
    assert_each_row_once(source, ROWS)
