"""A removal takes away the row that it means, whatever the steps have made of that row."""

import pytest

from harness.faults import Effect, FaultyRelay, Request
from support.routes import between, cases
from support.steps import reading, step, writing
from support.streams import Stream

pytestmark = between(("postgresql", "postgresql"))
KEY = "00112233445566778899aabbccddeeff"
NUMBER = "CAST(coalesce(code, '') AS INT)"


@pytest.fixture
def stream(penstock, source, target):
    penstock.environment["KEY"] = KEY
    return Stream(penstock, source, target)


@cases(
    "steps",
    {
        "compute": [step("compute", fields={"n": NUMBER})],
        "computed key": [
            step("compute", name="keyed", fields={"k": "id", "n": NUMBER}),
            step("select", "keyed", keep=["k", "code"]),
            writing(key=["k"]),
        ],
        "filter": [step("filter", where=f"{NUMBER} > 0")],
    },
)
def test_step_may_fail_on_the_values_that_the_log_leaves_out_of_an_old_row(stream, source, steps):
    source.create("t", "id INT PRIMARY KEY, code TEXT", [(n, str(n)) for n in range(1, 5)])
    stream.define(*steps, max_rejects=1).after()
    changes = "DELETE FROM t WHERE id = 1", "UPDATE t SET id = 9 WHERE id = 2", "UPDATE t SET code = 'x' WHERE id = 3"
    assert [row[:2] for row in stream.after(*changes)] == [(4, "4"), (9, "2")]


@pytest.mark.parametrize(("emptied", "left"), [("a", "second"), ("b", "first")])
def test_clash_ends_with_the_row_that_stayed_also_after_encrypting(stream, source, emptied, left):
    source.create("a", "id INT PRIMARY KEY, name TEXT, secret TEXT", [(1, "first", "x")])
    source.create("b", "id INT PRIMARY KEY, name TEXT, secret TEXT")
    stream.define(step("union", ["a", "b"], "both"), step("encrypt", "both", fields="secret", key="${env:KEY}")).after()
    rows = stream.after("INSERT INTO b VALUES (1, 'second', 'y')", f"DELETE FROM {emptied}")
    assert [row[:2] for row in rows] == [(1, left)]


def test_texts_that_are_cast_to_one_key_clash(stream, source):
    source.create("t", "id TEXT PRIMARY KEY, name TEXT", [("1", "first")])
    stream.define(step("select", cast={"id": "bigint"}), writing(key=["id"])).after()
    source.execute("INSERT INTO t VALUES ('01', 'second')")
    stream.catch_up().failed("id=1", "cast")
    assert stream.after("DELETE FROM t WHERE id = '01'") == [(1, "first")]


@pytest.mark.parametrize("kept", [["id", "k", "since", "rate"], ["k", "since", "rate"]])
@pytest.mark.parametrize("rate", [1, 2])
def test_version_outlasts_the_one_that_it_corrects(stream, source, kept, rate):
    source.create("a", "id INT PRIMARY KEY, k INT, made DATE")
    source.create("b", "id INT PRIMARY KEY, k INT, since DATE, rate INT", [(1, 1, "2024-01-01", 1)])
    join = step("join", ["a", "rates"], kind="left", match={"k": "k"}, as_of={"made": "since"})
    stream.define(step("select", "b", "rates", keep=kept), join).after()
    corrected = f"INSERT INTO b VALUES (2, 1, '2024-01-01', {rate})", "DELETE FROM b WHERE id = 1"
    assert [row[-1] for row in stream.after(*corrected, "INSERT INTO a VALUES (1, 1, '2024-06-01')")] == [rate]


@pytest.mark.parametrize("kind", ["mask", "encrypt"])
def test_another_key_is_refused(stream, source, penstock, kind):
    source.create("t", "id INT PRIMARY KEY, name TEXT", [(1, "x")])
    stream.define(step(kind, fields="name", key="${env:KEY}")).after()
    stream.after()
    penstock.environment["KEY"] = KEY[::-1]
    stream.catch_up().failed("other steps or keys", "--restart")


def test_change_counts_once_while_a_replace_waits_for_another_log(stream, source, target, new_database):
    other = new_database("postgresql")
    source.create("a", "id INT PRIMARY KEY, k INT", [(1, 5)])
    other.create("b", "k INT PRIMARY KEY", [(5,)])
    target.create("t", "k INT PRIMARY KEY, n BIGINT", [(0, 0)])
    counting = step("aggregate", "a", by=["k"], fields={"n": "count(*)"})
    stream.define(reading("b", "other"), counting, writing(mode="replace"), writing("b", "copied"))
    with FaultyRelay(other.port, Request(rb"START_REPLICATION"), Effect.HOLD) as relay:
        stream.pipeline["connections"]["other"] = other.url(via=relay, sslmode="disable")
        running = stream.penstock.launch(stream.pipeline).reach(relay)
        for number in (2, 3):
            source.execute(f"INSERT INTO a VALUES ({number}, 5)")
            passed = f"confirmed_flush_lsn >= '{source.value('SELECT pg_current_wal_flush_lsn()')}'"
            slot = f"SELECT {passed} FROM pg_replication_slots WHERE database = current_database()"
            assert running.wait_until(lambda slot=slot: source.value(slot))
        relay.release()
        assert running.wait_until(lambda: target.rows("copied") and (0, 0) not in target.rows())
        assert target.rows() == [(5, 3)]


def test_texts_that_the_target_makes_one_key_clash(stream, source, target):
    source.create("t", "id TEXT PRIMARY KEY, name TEXT", [("1", "first")])
    target.create("t", "id BIGINT PRIMARY KEY, name TEXT")
    stream.define(writing("t")).after()
    assert stream.after("INSERT INTO t VALUES ('01', 'second')", "DELETE FROM t WHERE id = '01'") == [(1, "first")]


def test_tables_with_cast_keys_do_not_clash_with_each_other(stream, source, target):
    for table in "ab":
        source.create(table, "id TEXT PRIMARY KEY, name TEXT", [("1", table)])
    both = reading("t") | {"table": "a;b"}
    stream.define(both, step("select", cast={"id": "bigint"}), writing(table=None)).catch_up().succeeded()
    assert (target.rows("a"), target.rows("b")) == ([(1, "a")], [(1, "b")])


def test_truncate_passes_a_cast_key_without_a_first_copy(stream, source):
    source.create("t", "id TEXT PRIMARY KEY")
    stream.define(reading("t", start="now"), step("select", cast={"id": "bigint"})).after()
    assert stream.after("INSERT INTO t VALUES ('1'), ('2')", "TRUNCATE t", "INSERT INTO t VALUES ('01')") == [(1,)]


def test_row_changes_sides_of_a_route_before_a_step_that_never_repeats(stream, source):
    source.create("t", "id INT PRIMARY KEY, v INT", [(1, 0)])
    sides = step("route", name="r", where="v > 0"), step("union", ["r.true", "r.false"], "both")
    stream.define(*sides, step("compute", "both", fields={"toss": "random()"})).after()
    for values in ([1], [0, 2], [3, 0]):
        rows = stream.after("BEGIN", *(f"UPDATE t SET v = {value}" for value in values), "COMMIT")
        assert [row[:2] for row in rows] == [(1, values[-1])]


def test_row_from_before_the_start_takes_no_other_away(stream, source):
    source.create("a", "id INT PRIMARY KEY, name TEXT", [(1, "old")])
    source.create("b", "id INT PRIMARY KEY, name TEXT")
    stream.define(reading("a", start="now"), reading("b", start="now"), step("union", ["a", "b"])).after()
    assert stream.after("INSERT INTO b VALUES (1, 'new')", "DELETE FROM a") == [(1, "new")]


def test_version_that_moves_to_another_table_stays(stream, source):
    source.create("a", "id INT PRIMARY KEY, k INT, made DATE")
    source.create("b", "k INT PRIMARY KEY, since DATE, rate INT", [(1, "2024-01-01", 5)])
    source.create("c", "k INT PRIMARY KEY, since DATE, rate INT")
    join = step("join", ["a", "rates"], kind="left", match={"k": "k"}, as_of={"made": "since"})
    stream.define(step("union", ["b", "c"], "rates"), join).after()
    rows = stream.after("INSERT INTO c TABLE b", "DELETE FROM b", "INSERT INTO a VALUES (1, 1, '2024-06-01')")
    assert [row[-1] for row in rows] == [5]


def test_removal_finds_a_key_that_is_a_copy_in_another_type(stream, source):
    source.create("t", "id INT PRIMARY KEY", [(1,), (2,)])
    copied = step("compute", name="a", fields={"k": "id"})
    cast = step("select", "a", "b", cast={"id": "decimal(10,2)", "k": "text"})
    stream.define(copied, cast, step("filter", "b", where="id > 0"), writing(key=["k"])).after()
    assert [row[1] for row in stream.after("DELETE FROM t WHERE id = 1")] == ["2"]
