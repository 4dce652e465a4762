"""Steps on changes: after any of them, the target holds what a query or a batch run gives."""

from decimal import Decimal
from pathlib import Path

import pytest

from support.routes import between, cases
from support.steps import reading, step, writing
from support.streams import CAUGHT_UP, RandomWriter, Stream

# MariaDB logs whole old rows; PostgreSQL only their keys.
both_logs = between(("mariadb", "postgresql"), ("postgresql", "postgresql"))
one_log = between(("mariadb", "postgresql"))


@pytest.fixture
def stream(penstock, source, target):
    return Stream(penstock, source, target)


def joined(kind):
    ids = {"id": "coalesce(id, 0)", "b_id": "coalesce(b_id, 0)"}
    return [step("join", ["a", "b"], "pairs", kind=kind, match={"k": "k"}), step("compute", "pairs", fields=ids)]


PAIRS = "SELECT coalesce(a.id, 0), coalesce(a.k, b.k), a.v, coalesce(b.id, 0), b.v FROM a {} JOIN b ON a.k = b.k"
PARTS = {"n": "count(*)", "c": "count(DISTINCT v)", "s": "sum(v)", "lo": "min(v)", "hi": "max(v)"}
PARTS["m"] = "round(avg(v), 2)"
GRAPHS = {
    "filter": ([step("filter", "a", where="v > 40")], "SELECT * FROM a WHERE v > 40"),
    "route": (
        [step("route", "a", "big", where="v > 40"), step("compute", "big.false", fields={"v": "v * 2"})],
        "SELECT id, k, v * 2 FROM a WHERE v <= 40 OR v IS NULL",
    ),
    "route and union": (
        [step("route", "a", "big", where="v > 40"), step("union", ["big.true", "big.false"])],
        "SELECT * FROM a",
    ),
    "inner join": (joined("inner"), PAIRS.format("")),
    "left join": (joined("left"), PAIRS.format("LEFT")),
    "right join": (joined("right"), PAIRS.format("RIGHT")),
    "full join": (joined("full"), PAIRS.format("LEFT") + " UNION " + PAIRS.format("RIGHT")),
    "chain": (
        [
            step("join", ["a", "b"], "first", kind="left", match={"k": "id"}),
            step("join", ["first", "c"], match={"b_k": "id"}),
        ],
        "SELECT a.*, b.k, b.v, c.k, c.v FROM a LEFT JOIN b ON a.k = b.id JOIN c ON b.k = c.id",
    ),
    "self join": (
        [step("select", "a", "up"), step("join", ["a", "up"], kind="left", match={"k": "id"})],
        "SELECT a.*, up.k, up.v FROM a LEFT JOIN a up ON a.k = up.id",
    ),
    "aggregate": (
        [step("filter", "a", "keyed", where="k > 0"), step("aggregate", "keyed", by=["k"], fields=PARTS)],
        f"SELECT k, {', '.join(PARTS.values())} FROM a WHERE k > 0 GROUP BY k",
    ),
    "aggregate of a join without keys": (
        [
            step("select", "a", "bare", drop=["id"]),
            step("join", ["bare", "b"], "pairs", match={"k": "k"}),
            step("aggregate", "pairs", by=["k"], fields={"n": "count(*) FILTER (v > b_v)", "hi": "max(v + b_v)"}),
        ],
        "SELECT a.k, count(CASE WHEN a.v > b.v THEN 1 END), max(a.v + b.v) FROM a JOIN b ON a.k = b.k GROUP BY a.k",
    ),
    "one group": (
        [
            step("aggregate", "a", "sums", fields={"s": "sum(v)"}),
            step("compute", "sums", fields={"one": "1"}),
            writing(key=["one"]),
        ],
        "SELECT sum(v), 1 FROM a",
    ),
}


@both_logs
@cases(("steps", "query"), GRAPHS)
def test_target_equals_the_query(stream, source, steps, query):
    writer = RandomWriter(source, ["a", "b", "c"])
    writer.write(60)
    running = stream.penstock.launch(stream.define(*steps).pipeline)
    assert running.wait_until(lambda: "follows" in running.stderr), running.stderr

    def agree():
        return sorted(map(numbers, stream.target.rows())) == sorted(map(numbers, source.query(query)))

    for changes in (0, 1, 3, 40, 2, 90):
        writer.write(changes)
        assert running.wait_until(agree), running.stderr
    for table in "ba":
        source.execute(f"TRUNCATE TABLE {table}")
        assert running.wait_until(agree), running.stderr


def numbers(row):
    return tuple(-1 if value is None else Decimal(value) for value in row)


@both_logs
def test_state_survives_restarts_and_outgrows_memory(stream, source):
    for table in "ab":
        source.create(table, "id INT PRIMARY KEY, k INT, v INT")
    source.execute(f"INSERT INTO a SELECT n, n % 3, n FROM {source.series(6000)}", "INSERT INTO b VALUES (1, 0, 0)")
    stream.define(step("join", ["a", "b"], kind="left", match={"k": "id"}), memory="1MB")
    query = "SELECT a.*, b.k, b.v FROM a LEFT JOIN b ON a.k = b.id ORDER BY 1"
    for changes in ([], ["UPDATE a SET k = 2 - k", "UPDATE b SET id = 2"], ["TRUNCATE TABLE b"]):
        assert stream.after(*changes) == source.query(query)


@one_log
def test_failed_window_takes_back_what_it_spilled(stream, source, target):
    source.create("t", "id INT PRIMARY KEY, k INT, v INT")
    source.execute(f"INSERT INTO t SELECT n, n % 2000, n FROM {source.series(4000)}")
    stream.define(step("aggregate", by=["k"], fields={"s": "sum(v)", "hi": "max(v)"}), memory="1MB").after()
    target.execute("ALTER TABLE t ADD CONSTRAINT small CHECK (hi <= 4000)")
    source.execute("UPDATE t SET v = v + 1")
    before = target.rows()
    stream.catch_up().failed("small")
    assert target.rows() == before
    target.execute("ALTER TABLE t DROP CONSTRAINT small")
    assert stream.after() == source.query("SELECT k, sum(v), max(v) FROM t GROUP BY k ORDER BY k")


@one_log
def test_aggregates_give_what_a_batch_run_gives(stream, source):
    source.create("t", "id INT PRIMARY KEY, k INT NOT NULL, n BIGINT, d DECIMAL(9,2), f DOUBLE, s VARCHAR(9), t DATE")
    rows = [(1, 1, 2**62, 1.25, 1e20, "b", "2024-01-02"), (2, 1, 2**62, 2.5, 1, "a", "2023-01-02")]
    source.insert("t", [*rows, (3, 1, 7, 0.01, 0.5, "c", None), (4, 2, None, None, None, None, None)])
    fields = {"sn": "sum(n)", "an": "avg(n)", "half": "sum(n) / count(*)", "sd": "sum(d * 2)", "ad": "round(avg(d), 3)"}
    fields |= {"sf": "sum(f)", "af": "avg(f)", "lo": "min(s)", "hi": "max(t)", "next": "k + 1"}
    stream.define(step("aggregate", by=["k"], fields=fields)).after()
    assert stream.after("DELETE FROM t WHERE id = 1")[0][6] == 1.5
    stream.command("verify").succeeded()


@both_logs
def test_lookup_keeps_the_row_that_it_saw(stream, source):
    source.create("a", "id INT PRIMARY KEY, k VARCHAR(9)", [(1, "x"), (2, "X"), (3, None), (4, "it's")])
    source.create("b", "k VARCHAR(4) PRIMARY KEY, v INT", [("x", 1), ("it's", 2)])
    stream.define(step("join", ["a", "b"], kind="left", match={"k": "k"}, lookup=True))
    assert stream.after() == [(1, "x", 1), (2, "X", None), (3, None, None), (4, "it's", 2)]
    changes = ["UPDATE b SET v = v * 10", "UPDATE a SET k = 'x' WHERE id = 3", "DELETE FROM a WHERE id IN (2, 4)"]
    changes.append("INSERT INTO a VALUES (5, 'too long')")
    assert stream.after(*changes) == [(1, "x", 1), (3, "x", 10), (5, "too long", None)]


@one_log
def test_lookup_in_a_file_feeds_an_aggregate(stream, source, tmp_path):
    source.create("a", "id INT PRIMARY KEY, k INT", [(1, 1), (2, 2), (3, 3)])
    regions = tmp_path / "regions.csv"
    regions.write_text("k,region\n1,east\n2,west\n")
    stream.define(
        {"name": "b", "type": "input", "path": "regions.csv"},
        step("join", ["a", "b"], "placed", match={"k": "k"}, lookup=True),
        step("aggregate", "placed", by=["region"], fields={"n": "count(*)"}),
    )
    assert stream.after() == [("east", 1), ("west", 1)]
    regions.write_text("k,region\n1,north\n2,north\n")
    assert stream.after("UPDATE a SET k = 2 WHERE id = 1") == [("north", 1), ("west", 1)]
    regions.write_text("k,region\n1,north\n1,south\n")
    source.execute("INSERT INTO a VALUES (4, 1)")
    stream.catch_up().failed("more than one row", "k=1")


def at(minute):
    return f"'2024-01-01 10:{minute:02}:00'"


AS_OF = step("join", ["a", "b"], kind="left", match={"k": "k"}, as_of={"made": "since"}, delay="5m")


@one_log
def test_temporal_join_takes_the_version_that_held(stream, source):
    def rates(*statements):
        return [row[-1] for row in stream.after(*statements)]

    source.create("a", "id INT PRIMARY KEY, k INT, made DATETIME")
    source.create("b", "k INT PRIMARY KEY, since DATETIME, rate INT")
    stream.define(AS_OF).after(f"INSERT INTO b VALUES (1, {at(10)}, 100)")
    stream.after(f"UPDATE b SET since = {at(20)}, rate = 200")
    events = f"INSERT INTO a VALUES (1, 1, {at(5)}), (2, 1, {at(15)}), (3, 1, {at(25)}), (4, 1, {at(40)})"
    assert rates(events) == [None, 100, 200, 200]
    assert rates(f"UPDATE b SET since = {at(24)}, rate = 240") == [None, 100, 200, 200], "too late to correct"
    assert rates(f"UPDATE b SET since = {at(36)}, rate = 360") == [None, 100, 200, 360]
    late = f"INSERT INTO a VALUES (5, 1, {at(30)}), (6, 1, {at(50)})"
    stream.after("DELETE FROM b", "DELETE FROM a WHERE id < 4")
    assert rates(late) == [360, 240, None]


@one_log
def test_temporal_join_of_a_history_equals_the_batch_run(stream, source):
    source.create("a", "id INT PRIMARY KEY, k INT, made DATETIME")
    source.create("b", "k INT, since DATETIME, rate INT, PRIMARY KEY (k, since)")
    events = f"INSERT INTO a VALUES (1, 1, {at(10)}), (2, 1, {at(12)}), (3, 2, {at(12)}), (4, 1, NULL)"
    stream.define(AS_OF).after(events, f"INSERT INTO b VALUES (1, {at(0)}, 1), (1, {at(11)}, 2)")
    rows = stream.after(f"INSERT INTO b VALUES (2, {at(12)}, 3)", "DELETE FROM b WHERE rate = 2")
    assert [row[-1] for row in rows] == [1, 1, 3, None]
    stream.command("verify").succeeded()


@between(("mysql", "postgresql"))
def test_two_servers_and_two_outputs(stream, source, target, new_database):
    other = new_database("postgresql")
    source.create("a", "id INT PRIMARY KEY, k INT", [(1, 5)])
    other.create("b", "k INT PRIMARY KEY, v CHAR(1)", [(5, "x")])
    join = step("join", ["a", "b"], kind="left", match={"k": "k"})
    stream.define(reading("b", "other"), join, writing(), writing(table="log", changes="append"))
    stream.pipeline["connections"]["other"] = str(other)
    assert stream.after() == [(1, 5, "x")]
    other.execute("UPDATE b SET v = 'y'")
    assert stream.after() == [(1, 5, "y")]
    other.execute("DELETE FROM b")
    assert stream.after("INSERT INTO a VALUES (2, NULL)") == [(1, 5, None), (2, None, None)]
    assert target.rows("log", "_change, id, v").count(("update_after", 1, "y")) == 1


@between(("mysql", "mysql"))
def test_example_keeps_the_joined_table_current(penstock, source, target):
    def after(*statements):
        source.execute(*statements)
        penstock("run", Path(__file__).parents[2] / "examples/stream_join.yaml", *CAUGHT_UP).succeeded()
        return target.rows("c")

    penstock.environment |= {"SOURCE_URL": str(source), "TARGET_URL": str(target)}
    source.create("a", "field1 INT PRIMARY KEY, field2 TEXT, field3 INT", [(1, "one", 7), (2, "two", 8)])
    source.create("b", "field3 INT PRIMARY KEY, field4 TEXT, field5 INT", [(7, "seven", 0)])
    assert after() == [(1, "one", 7, "seven", 0)]
    assert list(target.columns("c")) == ["field1", "field2", "field3", "field4", "field5"]
    assert after("UPDATE b SET field3 = 8, field5 = 1") == [(2, "two", 8, "seven", 1)]


@one_log
def test_temporal_join_gives_a_backlog_what_it_would_have_had(stream, source):
    source.create("a", "id INT PRIMARY KEY, k INT, made DATETIME")
    source.create("b", "k INT PRIMARY KEY, since DATETIME, rate INT")
    source.execute(f"INSERT INTO b VALUES (1, {at(0)}, 1)", f"INSERT INTO a VALUES (1, 1, {at(9)})")
    # The first output has the left side sent first.
    stream.define(writing("a", "plain"), AS_OF, writing()).after()
    changes = [f"INSERT INTO a VALUES (2, 1, {at(10)})", f"UPDATE b SET since = {at(11)}, rate = 2"]
    rows = stream.after("BEGIN", *changes, f"INSERT INTO a VALUES (3, 1, {at(50)})", "COMMIT")
    assert [row[-1] for row in rows] == [1, 1, 2]


@one_log
def test_join_refuses_tables_whose_rows_have_other_names(stream, source):
    for table in ("a", "a2", "b"):
        source.create(table, "id INT PRIMARY KEY, k INT")
    join = step("join", ["a", "b"], match={"k": "id"})
    stream.define(join).after()
    stream.define(reading("a;a2", name="a"), join).catch_up().failed("--restart")


@between(("postgresql", "postgresql"))
def test_unchanged_large_value_comes_from_the_mirror(stream, source):
    source.create("t", "id INT PRIMARY KEY, v INT, big TEXT")
    source.execute("ALTER TABLE t ALTER big SET STORAGE EXTERNAL", "INSERT INTO t VALUES (1, 1, repeat('x', 9000))")
    stream.define(writing("t", changes="append")).after()
    stream.after("UPDATE t SET v = 2", "UPDATE t SET big = 'small'", "DELETE FROM t")
    changes = stream.target.rows("t", "_change_id, v, length(big)")
    assert [row[1:] for row in changes] == [(1, 9000), (1, 9000), (2, 9000), (2, 9000), (2, 5), (2, 5)]
