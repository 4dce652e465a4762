"""What runs on Spark and what is refused. Spark is a stand-in here, and real in test_spark_cluster.py."""

import json
from pathlib import Path

import pytest

from harness.faults import Effect, FaultyRelay, Request
from support.milvus import KEY, embed, field, on, with_milvus
from support.numbered import KEYED, KEYLESS, assert_each_row_once, create_numbered
from support.program import pipeline
from support.routes import between, cases, into, out_of
from support.spark import SPLIT, TWINS
from support.steps import reading, step, writing

ROWS = 400
HERE = "on this machine"
FROM_HERE = "writes from this machine"
in_postgresql = pytest.mark.parametrize("steps", [("postgresql", "postgresql")], indirect=True, ids=["postgresql"])
postgresql = between(("postgresql", "postgresql"))
BY_SPLIT = SPLIT | {"consistency": "per_split"}


@into("postgresql", "mysql", "mariadb", "starrocks", "doris")
@pytest.mark.parametrize("mode", ["create", "insert", "upsert", "replace"])
def test_every_mode_with_every_task_run_twice(spark, source, target, mode):
    create_numbered(source, ROWS)
    if mode != "create":
        old = {"insert": [], "upsert": [(1, "old")], "replace": [(1, "old"), (ROWS + 1, "gone")]}[mode]
        target.create("t", KEYLESS if mode == "insert" else KEYED, old)
    write = {"create": True} if mode == "create" else {"mode": mode}
    result = spark.run(pipeline(source, target, BY_SPLIT, write, retries=0), TWINS).succeeded(rows=ROWS)
    assert "this machine" not in result.stderr
    assert result.summary["rows_committed"] == ROWS
    assert_each_row_once(target, ROWS)
    assert target.tables() == ["t"]


@into("duckdb", "goldendb", "gaussdb")
def test_other_targets_are_written_by_the_coordinator(spark, source, target):
    create_numbered(source, ROWS)
    result = spark.run(
        pipeline(source, target, SPLIT if source.family == "postgresql" else BY_SPLIT, {"create": True}), TWINS
    )
    assert FROM_HERE in result.succeeded(rows=ROWS).stderr
    assert_each_row_once(target, ROWS)


@with_milvus
@on("lite2")
@pytest.mark.parametrize("steps", [("postgresql", "duckdb")], indirect=True)
def test_tasks_embed_for_milvus(spark, steps, milvus, embeddings):
    create_numbered(steps.source, 40)
    milvus.create(KEY, field("embedding", "FLOAT_VECTOR", dim=4))
    steps.target = milvus
    output = {"name": "out", "type": "output", "from": "result", "connection": "target", "collection": "t"}
    document = steps.document(reading("t", **SPLIT), embed(embeddings, dimensions=4), output)
    spark.run(document, TWINS).succeeded(rows=40)
    assert [entity["id"] for entity in milvus.entities()] == list(range(1, 41))


@out_of("mysql", "duckdb")
def test_source_without_a_shared_moment_is_read_by_the_coordinator(spark, source, target):
    create_numbered(source, 20_000)
    result = spark.run(pipeline(source, target, SPLIT, {"create": True}, concurrency=2), TWINS).succeeded(rows=20_000)
    assert f"step reading reads {HERE}" in result.stderr
    assert ("consistency: per_split" in result.stderr) == (source.family == "mysql")
    assert_each_row_once(target, 20_000)


@postgresql
def test_tasks_read_the_moment_of_the_plan(spark, source, target):
    create_numbered(source, ROWS)
    with FaultyRelay(target.port, Request(b"COPY "), Effect.HOLD) as relay:
        running = spark.launch(pipeline(source, target.url(via=relay), SPLIT, {"create": True}, concurrency=1))
        running.reach(relay)
        source.execute(f"UPDATE t SET id = -id, body = 'later' WHERE id <= {ROWS}")
        relay.release()
        running.finish().succeeded(rows=ROWS)
    assert_each_row_once(target, ROWS)


@in_postgresql
def test_steps_give_what_one_machine_gives(spark, steps, penstock):
    create_numbered(steps.source, ROWS)
    steps.source.create("none", KEYED)
    (penstock.folder / "kinds.csv").write_text("kind,label\n0,zero\n1,one\n1,uno\n9,unused\n")
    chain = [
        reading("t", **SPLIT),
        {"name": "kinds", "type": "input", "path": "kinds.csv"},
        step("union", ["t", "none"], "all"),
        step("filter", "all", "kept", where="id % 10 <> 0"),
        step("compute", "kept", "sorted", fields={"kind": "id % 3"}),
        step("mask", "sorted", "masked", fields=["body"], key="${env:MASK_KEY}"),
        step("join", ["masked", "kinds"], "joined", kind="left", match={"kind": "kind"}),
        step("select", "joined", rename={"label": "name"}),
    ]
    penstock.environment["MASK_KEY"] = "only the coordinator has this"
    here = steps(*chain, writing(table="here")).succeeded().summary
    there = spark.run(steps.document(*chain, writing(table="there")), TWINS).succeeded().summary
    assert (there["rows_read"], there["rows_written"]) == (here["rows_read"], here["rows_written"]) == (404, 480)
    assert sorted(steps.target.rows("there"), key=str) == sorted(steps.target.rows("here"), key=str)


@in_postgresql
@pytest.mark.parametrize("kind", ["inner", "right"])
def test_small_side_on_the_left(spark, steps, kind):
    create_numbered(steps.source, ROWS)
    steps.source.create("few", "id BIGINT, name TEXT", [(1, "one"), (ROWS + 1, "unmatched")])
    join = step("join", ["few", "t"], kind=kind, match={"id": "id"})
    result = spark.run(steps.document(reading("t", **SPLIT), join)).succeeded()
    unmatched = [(n, None) for n in range(2, ROWS + 1)] if kind == "right" else []
    assert steps.target.rows(columns="id, name") == [(1, "one"), *unmatched]
    assert result.summary["rows_read"] == ROWS + 2


@in_postgresql
def test_outputs_of_one_step_get_the_same_rows(spark, steps, penstock):
    create_numbered(steps.source, ROWS)
    to_file = {"name": "to_file", "type": "output", "from": "tails", "path": "tails.jsonl"}
    route = step("route", "t", "coin", where="random() < 0.5")
    ids = step("select", "coin.false", "tails", keep=["id"])
    result = spark.run(steps.document(reading("t", **SPLIT), route, writing("coin.true"), ids, to_file))
    assert f"step coin runs {HERE}" in result.succeeded(rows=ROWS).stderr
    tails = [json.loads(line)["id"] for line in (penstock.folder / "tails.jsonl").read_text().splitlines()]
    assert sorted([*tails, *(row[0] for row in steps.target.rows())]) == list(range(1, ROWS + 1))


@between(("postgresql", "mariadb"), ("mariadb", "postgresql"))
def test_each_table_to_its_own_name(spark, source, target):
    sizes = {"a": 30, "b": 5, "empty": 0}
    for table, size in sizes.items():
        create_numbered(source, size, table=table) if size else source.create(table, KEYED)
    result = spark.transfer(source, target, {"table": "*"}, {"table": None, "create": True}).succeeded(rows=35)
    assert result.summary["tables_created"] == 3
    for table, size in sizes.items():
        assert_each_row_once(target, size, table)


@postgresql
def test_incremental_input_keeps_its_mark(spark, source, target):
    create_numbered(source, 10)
    options = {"incremental": {"field": "id"}}, {"create": True}
    spark.transfer(source, target, *options).succeeded(rows=10)
    source.insert("t", [(11, "new")])
    assert spark.transfer(source, target, *options).succeeded().summary["rows_written"] == 1
    assert target.value("SELECT count(*) FROM t") == 11


@postgresql
def test_last_row_of_a_key_wins(spark, source, target):
    source.create("t", "id BIGINT PRIMARY KEY, slot BIGINT", [(n, n % 2) for n in range(1, ROWS + 1)])
    target.create("t", "id BIGINT, slot BIGINT PRIMARY KEY")
    assert (
        "the order of the rows matters" in spark.transfer(source, target, write={"mode": "upsert"}).succeeded().stderr
    )
    assert target.rows() == [(ROWS - 1, 1), (ROWS, 0)]


@between(("postgresql", "postgresql"), ("postgresql", "mysql"), ("postgresql", "starrocks"))
def test_upsert_keeps_columns_that_are_not_mapped(spark, source, target):
    source.create("t", KEYED, [(1, "new"), (2, "added")])
    target.create("t", KEYED + ", note TEXT", [(1, "old", "kept")])
    spark.transfer(source, target, write={"mode": "upsert"}).succeeded(rows=2)
    assert target.rows() == [(1, "new", "kept"), (2, "added", None)]


@between(("postgresql", "mysql"))
def test_upsert_does_not_take_one_key_for_another(spark, source, target):
    source.create("t", "name VARCHAR(9) PRIMARY KEY, n INT", [("ABC", 2)])
    target.create("t", "name VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY, n INT", [("abc", 1)])
    spark.transfer(source, target, {}, {"mode": "upsert"}).failed("differ only in case")
    assert target.rows() == [("abc", 1)]


@between(("mysql", "mysql"), ("mariadb", "mariadb"))
def test_odd_values_pass_through_the_work_table(spark, source, target):
    columns = "id INT AUTO_INCREMENT PRIMARY KEY, e ENUM('a'), d DATE, f FLOAT, j JSON, b BIT(3), s TIMESTAMP(6) NULL"
    for database in (source, target):
        database.create("t", columns + ", g DOUBLE AS (f + 1)")
    source.execute(
        "SET sql_mode = 'ANSI_QUOTES'",
        "INSERT INTO t (e, d, f, j, b, s) VALUES ('?', 0, 1234567.875, '[0.1]', 5, '2020-01-01 00:00:00.000001')",
    )
    spark.transfer(source, target, BY_SPLIT).succeeded(rows=1)
    assert target.rows(columns="t.*, e + 0, f + 0e0") == source.rows(columns="t.*, e + 0, f + 0e0")


@into("postgresql", "mariadb")
def test_account_that_may_only_insert(spark, source, target):
    create_numbered(source, ROWS)
    target.create("t", KEYED)
    result = spark.transfer(source, target.url(user=target.add_account("INSERT")), BY_SPLIT).succeeded(rows=ROWS)
    assert "may not create a work table" in result.stderr
    assert_each_row_once(target, ROWS)


@into("postgresql", "mysql", "starrocks")
def test_key_conflict_changes_nothing(spark, source, target):
    create_numbered(source, ROWS)
    target.create("t", KEYED, [(7, "old")])
    assert spark.transfer(source, target, BY_SPLIT).failed("7").summary["rows_committed"] == 0
    assert (target.tables(), target.rows()) == (["t"], [(7, "old")])


def rejected_ids(result):
    lines = [line for file in Path(result.summary["rejects"]).iterdir() for line in file.read_text().splitlines()]
    return sorted(int(json.loads(line)["id"]) for line in lines)


@postgresql
class TestBadRows:
    BAD = (50, 150, 250, 350)

    @pytest.fixture(autouse=True)
    def tables(self, source, target):
        source.create("t", KEYED, [(n, "too long" if n in self.BAD else "ok") for n in range(1, ROWS + 1)])
        target.create("t", "id BIGINT PRIMARY KEY, body VARCHAR(2)")

    @pytest.mark.parametrize("limit", [4, "1%"])
    def test_come_back_once(self, spark, source, target, limit):
        result = spark.run(pipeline(source, target, SPLIT, max_rejects=limit), TWINS).succeeded()
        assert [result.summary[f"rows_{name}"] for name in ("read", "written", "rejected")] == [ROWS, ROWS - 4, 4]
        assert rejected_ids(result) == list(self.BAD)

    @pytest.mark.parametrize("limit", [0, 3, "0.5%"])
    def test_limit_is_for_all_tasks(self, spark, source, target, penstock, limit):
        spark.transfer(source, target, max_rejects=limit).failed(
            "step writing", "column body", "key id=", "max_rejects"
        )
        assert (target.tables(), target.rows()) == (["t"], [])
        assert not any("id=" in log.read_text() for log in (penstock.folder / "home" / "spark").iterdir())

    def test_include_those_that_only_the_target_refuses(self, spark, source, target):
        target.insert("t", [(7, "x")])
        result = spark.transfer(source, target, max_rejects=5).succeeded()
        assert rejected_ids(result) == [7, *self.BAD]
        assert (target.tables(), target.value("SELECT count(*) FROM t")) == (["t"], ROWS - 4)


@cases(
    ("refused", "words"),
    {
        "aggregate": (step("aggregate", by=["id"], fields={"n": "count(*)"}), "all rows of a group"),
        "deduplicate": (step("deduplicate"), "all rows of a key"),
        "sql": (step("sql", query="SELECT * FROM t"), "a sql step"),
        "throttle": (step("throttle", rows_per_second=5), "settings.concurrency"),
        "full join": (step("join", ["t", "u"], kind="full", match={"id": "id"}), "a full join"),
    },
)
def test_refused_from_the_file_alone(spark, steps, penstock, refused, words):
    document = steps.document(refused)
    spark.run(document).failed("step result", words, codes=(2,))
    penstock("check", penstock.save(document), "--offline", "--spark", "yarn").failed("step result", words, codes=(2,))
    penstock("check", penstock.save(document), "--offline").succeeded()


@postgresql
def test_stream_is_refused(spark, source, target):
    spark.run(pipeline(source, target, write={"mode": "upsert"}) | {"mode": "stream"}).failed("a stream", codes=(2,))


@in_postgresql
@cases(
    ("kind", "sides", "words"), {"inner": ("inner", ["t", "u"], "both are"), "left": ("left", ["few", "u"], "is u,")}
)
def test_join_without_a_small_side_is_refused(spark, steps, penstock, kind, sides, words):
    for table in ("t", "u"):
        steps.source.create(table, KEYED, [(1, "a")])
        steps.source.execute(f"INSERT INTO {table} SELECT n, repeat('x', 1900) FROM generate_series(2, 20000) n")
    steps.source.create("few", KEYED)
    document = steps.document(step("join", sides, kind=kind, match={"id": "id"}), memory="32MB")
    spark.run(document).failed("step result", words, "settings.memory (32MB)", codes=(2,))
    penstock("check", penstock.save(document), "--spark", "yarn").failed(words, codes=(2,))
    assert steps.target.tables() == []


@postgresql
def test_mistakes_in_starting_spark(spark, source, target, penstock):
    create_numbered(source, 1)
    document = pipeline(source, target, write={"create": True})
    spark.run(document, "executor.cores=2").failed("--spark-conf takes NAME=VALUE", codes=(2,))
    spark.run(document, "spark.penstock.port=http").failed("spark.penstock.port", codes=(2,))
    penstock.run(document, "--spark-conf", "spark.a=b").failed("only with --spark", codes=(2,))
    submit = penstock.folder / "spark" / "bin" / "spark-submit"
    submit.write_text("#!/bin/sh\necho JAVA_HOME is not set >&2\nexit 1\n")
    spark.run(document).failed("JAVA_HOME is not set", "Spark's log is")
    submit.unlink()
    spark.run(document).failed("cannot run", "SPARK_HOME")
    assert target.tables() == []
