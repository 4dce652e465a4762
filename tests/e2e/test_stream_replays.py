"""Windows that must be written neither twice nor out of turn, with a fault on either side of the target's commit."""

import pytest

from harness.faults import COMMIT, Effect, FaultyRelay, Reply, Request
from support.following import ROWS
from support.routes import between, cases, into
from support.steps import reading, step, writing
from support.streams import CAUGHT_UP, Stream

SWAP = [f"UPDATE t SET id = {new} WHERE id = {old}" for old, new in ((1, 9), (2, 1), (9, 2))]
TAKE_OVER = ["DELETE FROM t WHERE id = 2", "UPDATE t SET id = 2"]
WRITING = "SELECT, INSERT, UPDATE, DELETE"
either_side = cases("point", {"before the commit": Request(COMMIT), "after it": Reply(COMMIT)})


@pytest.fixture
def relay(target):
    with FaultyRelay(target.port, None, Effect.HOLD) as faulty:
        yield faulty


@pytest.fixture
def stream(penstock, source, target):
    return Stream(penstock, source, target).define(writing("t", mode="upsert"))


def begin(stream, relay, privileges=None):
    """The target has a column of its own, which tells the rows apart."""
    stream.source.create("t", ROWS, [(1, 10), (2, 20)])
    stream.target.create("t", ROWS + ", note INT")
    user = privileges and stream.target.add_account(privileges)
    stream.pipeline["connections"]["target"] = stream.target.url(via=relay, user=user)
    stream.after()
    stream.target.execute("UPDATE t SET note = id")


def interrupt(stream, relay, point, statements, kills=True):
    """A statement that the relay holds never reaches the server."""
    stream.source.execute("BEGIN", *statements, "COMMIT")
    relay.arm(point)
    running = stream.penstock.launch(stream.pipeline, *CAUGHT_UP).reach(relay)
    if kills:
        running.end()
    for link in list(relay.links):
        link.cut()
    relay.release()
    return running.finish()


@into("mysql", "goldendb", "postgresql", "gaussdb", "mariadb_odbc")
@either_side
def test_swapped_keys_keep_their_other_columns(stream, target, relay, point):
    begin(stream, relay)
    interrupt(stream, relay, point, SWAP)
    assert stream.after() == [(1, 20, 2), (2, 10, 1)]
    assert target.tables() == ["t"]


@into("mysql", "mariadb", "postgresql")
@either_side
def test_swap_by_an_account_that_may_not_create_tables(stream, relay, point):
    begin(stream, relay, WRITING)
    interrupt(stream, relay, point, SWAP)
    assert stream.after() == [(1, 20, 2), (2, 10, 1)]


@into("goldendb")
def test_commit_that_nothing_can_tell_of_stops_the_stream(stream, target, relay):
    begin(stream, relay, WRITING)
    interrupt(stream, relay, Reply(COMMIT), SWAP)
    stream.catch_up().failed("cannot say whether", "--restart")
    assert target.rows() == [(1, 20, 2), (2, 10, 1)]


@into("duckdb")
def test_swap_in_an_embedded_database(stream, source, target):
    source.create("t", ROWS, [(1, 10), (2, 20)])
    target.create("t", ROWS + ", note INT", [(1, 0, 1), (2, 0, 2)])
    stream.after()
    assert stream.after("BEGIN", *SWAP, "COMMIT") == [(1, 20, 2), (2, 10, 1)]
    assert target.tables() == ["t"]


@into("postgresql")
@either_side
def test_freed_key_is_taken_once_when_the_connection_breaks(stream, target, relay, point):
    begin(stream, relay)
    interrupt(stream, relay, point, TAKE_OVER, kills=False).succeeded()
    assert target.rows() == [(2, 10, 1)]


@into("mariadb")
@cases(
    ("privileges", "point"), {"ledger": (None, Reply(COMMIT)), "prepared transaction": (WRITING, Reply(rb"XA PREPARE"))}
)
def test_drop_leaves_nothing_on_the_target(stream, target, relay, privileges, point):
    begin(stream, relay, privileges)
    interrupt(stream, relay, point, SWAP)
    stream.command("drop").succeeded()
    target.execute("SET innodb_lock_wait_timeout = 1", "DELETE FROM t")
    assert target.tables() == ["t"]


@between(("mariadb", "postgresql"), ("postgresql", "mariadb"))
@either_side
def test_table_is_taken_out_just_after_a_crash(stream, source, target, relay, point):
    source.create("u", ROWS)
    begin(stream.define(reading("t;u", name="all"), writing("all", None, mode="upsert")), relay)
    interrupt(stream, relay, point, ["INSERT INTO u VALUES (1, 1)", *SWAP, "INSERT INTO u VALUES (2, 2)"])
    stream.pipeline["steps"][0]["table"] = "t"
    assert stream.after("DROP TABLE u", "UPDATE t SET id = 3 WHERE id = 1") == [(2, 10, 1), (3, 20, 2)]


@between(("mariadb", "postgresql"), ("postgresql", "mariadb"))
def test_unique_value_moved_within_a_very_large_transaction(stream, source, target, relay):
    for database in (source, target):
        database.create("t", "id INT PRIMARY KEY, v INT UNIQUE, filler TEXT")
    stream.define(writing("t"), memory="32MB").pipeline["connections"]["target"] = target.url(via=relay)
    stream.after()
    filling = f"INSERT INTO t SELECT n + 9, NULL, repeat('x', 4000) FROM {source.series(1500)}"
    moving = ["UPDATE t SET v = NULL WHERE id = 1", "INSERT INTO t VALUES (2, 7, '')"]
    interrupt(stream, relay, Reply(COMMIT), ["INSERT INTO t VALUES (1, 7, '')", filling, *moving])
    assert stream.after() == source.rows()


@between(("mariadb", "postgresql"))
@cases(("rows", "width"), {"many chunks": (1500, 1), "one chunk that a step enlarges": (100, 20)})
def test_parent_is_deleted_only_after_its_children_have_left(stream, source, target, rows, width):
    columns = f"{ROWS}, filler TEXT"
    source.create("parent", columns, [(1, 0, ""), (2, 0, "")])
    source.create("child", columns, [(7, 1, "")])
    target.create("parent", columns)
    target.create("child", f"{columns}, note INT, FOREIGN KEY (v) REFERENCES parent ON DELETE CASCADE")
    enlarging = step("compute", "both", fields={"filler": f"repeat(filler, {width})"})
    stream.define(reading("child;parent", name="both"), enlarging, writing(table=None), memory="32MB")
    stream.after(table="child")
    target.execute("UPDATE child SET note = 5")
    # Wherever the transaction is cut, a parent's rows come first in some chunk, and its delete among them.
    changes = []
    for part in range(10):
        series = source.series(rows // 10)
        changes += [
            f"INSERT INTO parent VALUES ({part + 3}, 0, '')",
            f"UPDATE child SET v = {part + 2}",
            f"DELETE FROM parent WHERE id = {part + 1}",
            f"INSERT INTO parent SELECT n + {1000 * (part + 1)}, 0, repeat('x', 4000) FROM {series}",
        ]
    assert stream.after("BEGIN", *changes, "COMMIT", table="child") == [(7, 11, "", 5)]
    assert target.rows("parent", "id") == source.rows("parent", "id")


@between(("postgresql", "mariadb"))
@cases("table", {"added table": "u", "added column": "t"})
def test_rewrite_after_a_copy_is_seen_despite_a_crash(penstock, source, target, table):
    source.create("t", ROWS, [(1, 10)])
    with FaultyRelay(source.port, None, Effect.HOLD) as relay:
        command = ["copy", source.url(via=relay), target, "--table", "*", "--follow", *CAUGHT_UP]
        penstock(*command).succeeded()
        if table == "u":
            source.create("u", ROWS, [(1, 10)])
        source.execute(f"ALTER TABLE {table} ADD w INT", f"UPDATE {table} SET w = 1")
        relay.arm(Request(rb"START_REPLICATION"))
        penstock.start(*command).reach(relay).end()
        relay.release()
        assert target.rows(table) == [(1, 10, 1)]
        source.execute(f"ALTER TABLE {table} ALTER w TYPE INT USING w * 100")
        penstock(*command).failed("rewritten")
