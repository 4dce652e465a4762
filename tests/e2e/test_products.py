"""What PolarDB, AnalyticDB and the products behind ODBC all do: every mode, streams, and being read back."""

import datetime as dt
from decimal import Decimal

import pytest

from harness.alibaba import MYSQL_PRODUCTS, Checker
from harness.faults import BytesSent, Effect, FaultyRelay, Reply
from harness.goldendb import QUOTED_WITH_ESCAPES
from support.numbered import KEYED, KEYLESS, assert_each_row_once, create_numbered
from support.products import ALIBABA, PRODUCTS, REAL_DRIVERS, VENDORS
from support.program import pipeline
from support.routes import between, into
from support.serving import copying, file_step
from support.steps import writing
from support.streams import RandomWriter, Stream

PAIR = "id INT PRIMARY KEY, name VARCHAR(9)"
COLUMNS = "id INT PRIMARY KEY, name VARCHAR(9), price DECIMAL(20,4), ratio DOUBLE, seen DATETIME, note TEXT"
ROW = (
    1,
    "é'\\表😀",
    Decimal("-1234567890123456.0078"),
    0.30000000000000004,
    dt.datetime(2024, 2, 29, 23, 59, 58),
    "n" * 9000,
)
WITHOUT_REPLACE = ["polardb-x", "adb-mysql"]


def from_mariadb(*systems):
    return between(*(("mariadb", system) for system in systems))


def rows(target):
    """Oracle and Db2 have the table's name in capitals."""
    [table] = target.tables()
    return target.rows(table)


@from_mariadb(*ALIBABA, *VENDORS)
def test_create_upsert_replace_and_read_back(penstock, source, target):
    source.create("t", COLUMNS, [[str(value) for value in ROW], (2, None, None, None, None, None)])
    penstock.copy(source, target).succeeded(rows=2)
    assert rows(target) == source.rows()
    assert rows(target)[0] == ROW
    penstock.copy(source, target).failed("key")

    source.execute("UPDATE t SET name = 'new'", "INSERT INTO t (id) VALUES (3)")
    document = pipeline(source, target, write={"mode": "upsert"})
    assert penstock("verify", penstock.save(document)).code == 3
    penstock.run(document).succeeded(rows=3)
    assert rows(target) == source.rows()
    penstock("verify", penstock.save(document)).succeeded()

    before = rows(target)
    source.execute("DELETE FROM t WHERE id = 2")
    replaced = penstock.copy(source, target, "--mode", "replace")
    if target.scheme in WITHOUT_REPLACE:
        replaced.refused("cannot replace", "upsert")
    else:
        replaced.succeeded(rows=2)
    assert rows(target) == (before if target.scheme in WITHOUT_REPLACE else source.rows())


@from_mariadb(*PRODUCTS)
def test_stream(penstock, source, target):
    stream = Stream(penstock, source, target).define(writing("t", add_columns=True))
    writer = RandomWriter(source, ["t"])
    for statements in (
        [],
        [],
        [
            "TRUNCATE t",
            "INSERT INTO t VALUES (1, 2, 3)",
            "ALTER TABLE t ADD more VARCHAR(5)",
            "INSERT INTO t VALUES (2, 3, 4, 'more')",
        ],
    ):
        writer.write(40)
        source.execute(*statements)
        stream.catch_up().succeeded()
        assert rows(target) == source.rows()


@from_mariadb("polardb-x", "adb-pg", "oracle", "mariadb_odbc")
def test_key_change_keeps_the_targets_own_columns(penstock, source, target):
    source.create("t", PAIR, [(1, "a")])
    target.create("t", f"{PAIR}, own INT")
    stream = Stream(penstock, source, target).define(writing("t"))
    stream.after()
    target.execute("UPDATE t SET own = 7")
    assert stream.after("UPDATE t SET id = 2") == [(2, "a", 7)]


@between(("polardb-mysql", "postgresql"), ("polardb-pg", "mariadb"))
def test_polardb_can_be_followed(penstock, source, target):
    source.create("t", PAIR, [(1, "a")])
    stream = Stream(penstock, source, target).define(writing("t"))
    assert stream.after() == [(1, "a")]
    assert stream.after("INSERT INTO t VALUES (2, 'b')", "DELETE FROM t WHERE id = 1") == [(2, "b")]


@from_mariadb(*WITHOUT_REPLACE)
def test_upsert_replaces_only_whole_rows(penstock, source, target):
    source.create("t", PAIR, [(1, "new"), (2, "new")])
    target.create("t", f"{PAIR}, own INT", [(1, "old", 7)])
    target.create("whole", PAIR, [(1, "old")])
    for table, expected in (("t", [(1, "new", 7), (2, "new", None)]), ("whole", source.rows())):
        penstock.copy(source, target, "--mode", "upsert", "--to", table).succeeded(rows=2)
        assert target.rows(table) == expected
        assert any(sql.startswith(b"REPLACE") for sql in target.checker.statements) == (table == "whole")


@into("adb-mysql")
@pytest.mark.parametrize("keys", [["a", "b", "a"], ["a", "taken"], ["a", "A"]], ids=["twice", "taken", "collation"])
def test_a_key_that_the_server_would_drop_fails_the_insert(penstock, source, target, keys):
    source.create("t", "id TEXT, n INT", [(key, 1) for key in keys])
    target.create("t", "id VARCHAR(9) PRIMARY KEY, n INT", [("taken", 0)])
    penstock.copy(source, target).failed("key")
    assert ("taken", 0) in target.rows()


@into("adb-mysql")
@pytest.mark.parametrize("columns", [KEYED, KEYLESS], ids=["keyed", "keyless"])
def test_insert_without_transactions_that_is_killed(penstock, source, target, columns):
    create_numbered(source, 5000)
    target.create("t", columns)
    with FaultyRelay(target.port, Reply(rb"INSERT INTO", 2), Effect.HOLD) as relay:
        document = pipeline(source, target.url(via=relay))
        penstock.launch(document).reach(relay).end()
        left = target.value("SELECT count(*) FROM t")
        assert 0 < left < 5000
        again = penstock.run(document)
    if columns == KEYED:
        again.succeeded(rows=5000)
        assert_each_row_once(target, 5000)
    else:
        again.failed("without a key", "--restart")
        assert target.value("SELECT count(*) FROM t") == left


@from_mariadb("oracle", "sqlserver", "polardb-x", "adb-pg", *REAL_DRIVERS)
@pytest.mark.parametrize("point", [BytesSent(50_000), Reply(rb"COMMIT")], ids=["writing", "committed"])
def test_killed_insert_ends_with_each_row_once(penstock, source, target, point):
    create_numbered(source, 1000)
    target.create("t", KEYLESS)
    with FaultyRelay(target.port, point, Effect.HOLD) as relay:
        document = pipeline(source, target.url(via=relay))
        penstock.launch(document).reach(relay).end()
        for link in relay.links:
            link.cut()
        penstock.run(document).succeeded()
    assert_each_row_once(target, 1000)
    assert target.tables() == ["t"]


@into("polardb-x")
def test_polardb_x_creates_tables_only_in_its_own_database(penstock, source, target):
    source.create("t", PAIR)
    other = target.add_space("other")
    penstock.copy(source, target, "--to", f"{other}.t").refused("own database", other)


@into(*REAL_DRIVERS)
def test_real_driver_reads_back_what_it_wrote(penstock, source, target):
    create_numbered(source, 5000)
    document = pipeline(source, target, write={"create": True})
    penstock.run(document).succeeded(rows=5000)
    assert_each_row_once(target, 5000)
    penstock("verify", penstock.save(document)).succeeded()


@pytest.mark.parametrize(
    ("system", "statement"),
    [
        ("polardb-mysql", b"SET GLOBAL a = 1"),
        ("polardb-x", b"CREATE TABLE `a`.`b` (c INT)"),
        ("adb-mysql", b"SELECT 1; BEGIN"),
    ],
)
def test_the_stand_ins_can_refuse(system, statement):
    checker = Checker(MYSQL_PRODUCTS[system], QUOTED_WITH_ESCAPES)
    assert checker.translate(b"SELECT '" + statement + b"'") is not None
    assert (checker.translate(statement), len(checker.refusals)) == (None, 1)


@pytest.mark.parametrize("target", ["oracle", "adb-pg"], indirect=True)
def test_data_source_of_a_server(target, project):
    assert {*ALIBABA, *VENDORS} <= {
        each["system"] for each in project.admin.get("/catalog")["systems"] if each["output"]
    }
    project.upload("a.csv", "id,note\n1,数据\n")
    project.add_source("target", target)
    project.run(project.add_pipeline(copying(file_step("a.csv"), {"key": "id", "mode": "upsert", "create": True})))
    assert rows(target) == [(1, "数据")]
