"""An incremental run stays exact when the things around it change, and refuses steps that need every row."""

import pytest

from harness.faults import Effect, FaultyRelay, Request
from support.program import pipeline
from support.routes import between, cases
from support.steps import Steps, reading, step, writing

pytestmark = between(("postgresql", "postgresql"))
BY_ID = {"incremental": "id"}
NEW_ROWS = reading("t", **BY_ID)


@pytest.fixture(autouse=True)
def tables(source, target):
    source.create("t", "id INT PRIMARY KEY, k INT", [(1, 7), (5000, 7)])
    target.create("t", "id INT, k INT")


def ids(target):
    return sorted(row[0] for row in target.rows())


def test_new_column_doubles_no_row(penstock, source, target):
    penstock.transfer(source, target, BY_ID).succeeded()
    source.execute("ALTER TABLE t ADD note TEXT DEFAULT 'x'", "INSERT INTO t VALUES (5001, 7)")
    for _ in range(2):
        penstock.transfer(source, target, BY_ID).succeeded()
        assert ids(target) == [1, 5000, 5001]
    source.execute("ALTER TABLE t DROP note")
    penstock.transfer(source, target, BY_ID).failed("note", "has gone")


def test_longer_overlap_doubles_no_row(penstock, source, target):
    for overlap in (1000, 50_000, 50_000):
        penstock.transfer(source, target, {"incremental": {"field": "id", "overlap_ids": overlap}}).succeeded()
        assert ids(target) == [1, 5000]


def test_run_that_waited_for_another_doubles_no_row(penstock, source, target):
    with FaultyRelay(target.port, Request(rb"pg_advisory_lock"), Effect.HOLD) as relay:
        document = pipeline(source, target.url(via=relay, sslmode="disable"), BY_ID)
        waiting = penstock.launch(document).reach(relay)
        penstock.run(document).succeeded(rows=2)
        relay.release()
        waiting.finish().succeeded()
    assert ids(target) == [1, 5000]


def test_other_mapping_reads_every_row_again(penstock, source, target):
    target.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
    for mapping in ({"id": "id", "k": "k"}, {"id": "id", "k": "id"}):
        penstock.transfer(source, target, BY_ID, {"mode": "upsert", "mapping": mapping}).succeeded(rows=2)


def test_file_is_delivered_once_although_a_later_output_fails(penstock, source, target):
    source.create("u", "code TEXT", [("x",)])
    target.create("u", "code INT")

    def run(path):
        return Steps(penstock, source, target)(NEW_ROWS, step("output", path=path), writing("u", "u"))

    run("first.csv").failed("code")
    source.execute("UPDATE u SET code = '1'", "INSERT INTO t VALUES (5001, 7)")
    run("second.csv").succeeded()
    texts = [(penstock.folder / name).read_text() for name in ("first.csv", "second.csv")]
    assert texts == ["id,k\n1,7\n5000,7\n", "id,k\n5001,7\n"]


def joining(kind, sides, **other):
    return [reading("u", **other), step("join", sides, kind=kind, match={"k": "k"}), writing(table="joined")]


def grouping(by):
    return [step("aggregate", by=[by], fields={"n": "count(*)"}), writing(table="groups", mode="upsert", key=[by])]


def deduplicating(keep, order):
    return [step("deduplicate", key=["k"], keep=keep, order_by=[order]), writing(table="one", mode="upsert", key=["k"])]


def querying(sql):
    return [reading("u"), step("sql", ["t", "u"], query=sql), writing(table="found", mode="upsert", key=["k"])]


@cases(
    ("steps", "works"),
    {
        "aggregate": (grouping("k"), False),
        "aggregate by the field": (grouping("id"), True),
        "first of a key": (deduplicating("first", "id"), False),
        "last by another field": (deduplicating("last", "k"), False),
        "latest of a key": (deduplicating("last", "id"), True),
        "latest, by descending": (deduplicating("first", "id desc"), True),
        "sql row by row": (querying("SELECT DISTINCT k + 1 AS k FROM t UNION ALL SELECT 0"), True),
        "sql groups": (querying("SELECT k, count(*) AS n FROM t GROUP BY ALL"), False),
        "sql groups by the field": (querying("SELECT max(k) + id AS k FROM t GROUP BY id"), True),
        "sql totals": (querying("SELECT coalesce(id, 0) AS k, count(*) AS n FROM t GROUP BY ROLLUP (id)"), False),
        "sql window": (querying("SELECT id AS k, sum(k) OVER (ORDER BY id) AS n FROM t"), False),
        "sql top": (querying("SELECT k FROM t ORDER BY id LIMIT 1"), False),
        "sql first of a key": (querying("SELECT DISTINCT ON (k) k, id FROM t ORDER BY id"), False),
        "sql groups of the other": (querying("SELECT id AS k, (SELECT max(k) FROM u) AS n FROM t"), True),
        "sql kept side": (querying("SELECT id AS k FROM t LEFT JOIN u USING (k)"), True),
        "sql optional side": (querying("WITH c AS (FROM t) SELECT u.k FROM u LEFT JOIN c USING (k)"), False),
        "sql optional left side": (querying("SELECT u.k FROM t FULL JOIN u USING (k)"), False),
        "sql absence": (querying("SELECT k FROM u WHERE NOT EXISTS (FROM t WHERE t.k = u.k)"), False),
        "sql difference": (querying("SELECT k FROM u EXCEPT SELECT k FROM t"), False),
        "sql self join": (querying("SELECT a.id AS k FROM t a JOIN t b ON a.id = b.k"), False),
        "kept side": (joining("left", ["t", "u"]), True),
        "optional side": (joining("left", ["u", "t"]), False),
        "optional left side": (joining("right", ["t", "u"]), False),
        "right side": (joining("inner", ["u", "t"]), True),
        "both sides": (joining("inner", ["t", "u"], incremental="k"), False),
    },
)
def test_step_that_needs_the_earlier_rows_is_refused(penstock, source, target, steps, works):
    source.create("u", "k INT", [(7,)])
    result = Steps(penstock, source, target)(NEW_ROWS, *steps)
    result.succeeded() if works else result.refused("step result", "mode: stream")


@pytest.mark.parametrize(("left", "works"), [("id", True), ("k", False)])
def test_self_join_must_stay_within_the_new_rows(penstock, source, target, left, works):
    joined = step("select", name="up"), step("join", ["t", "up"], kind="left", match={left: "id"})
    result = Steps(penstock, source, target)(NEW_ROWS, *joined, writing(table="joined"))
    result.succeeded() if works else result.refused("step result", "earlier runs")


def test_more_fields_and_more_places_double_no_row(penstock, source, target):
    source.execute("ALTER TABLE t ALTER k TYPE numeric(10,2), ADD note TEXT")
    penstock.transfer(source, target, BY_ID | {"fields": ["id", "k"]}).succeeded()
    source.execute("ALTER TABLE t ALTER k TYPE numeric(12,3)")
    penstock.transfer(source, target, BY_ID | {"fields": ["id", "k", "note"]}).succeeded()
    assert ids(target) == [1, 5000]


def test_retry_after_the_rows_are_in_leaves_the_file(penstock, source, target):
    source.create("u", "id INT", [(1,)])
    second_login = Request(rb"SET standard_conforming_strings", 2)  # that of the SQL in `after`
    with FaultyRelay(target.port, second_login, Effect.CUT) as relay:
        steps = Steps(penstock, source, target.url(via=relay, sslmode="disable"))
        result = steps(NEW_ROWS, step("output", path="new.csv"), writing("u", "u", after="INSERT INTO u VALUES (2)"))
    assert "retrying" in result.succeeded(rows=3).stderr
    assert target.rows("u") == [(1,), (2,)]
    assert (penstock.folder / "new.csv").read_text() == "id,k\n1,7\n5000,7\n"


def test_another_key_reads_every_row_of_an_upsert_again(penstock, source, target):
    source.create("u", "id INT PRIMARY KEY, name TEXT", [(1, "x"), (5000, "x")])
    masked = reading("u", **BY_ID), step("mask", "u", fields="name", key="${env:KEY}")
    for key, rows in [("one", 2), ("one", 1), ("two", 2)]:
        penstock.environment["KEY"] = key
        Steps(penstock, source, target)(*masked, writing(table="masked", mode="upsert")).succeeded(rows=rows)
        assert target.query("SELECT count(DISTINCT name) FROM masked") == [(1,)]
