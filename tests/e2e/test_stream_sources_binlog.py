"""What a binlog can hold besides plain rows."""

import pytest

from support.following import ROWS, server_setting
from support.routes import between, cases

both_binlogs = between(("mysql", "mariadb"), ("mariadb", "mariadb"))
own_binlogs = between(("mysql_own", "mariadb"), ("mariadb_own", "mariadb"))


@both_binlogs
def test_unrelated_statements_are_passed_over(replica, source):
    other = source.add_space("other")
    source.add_account("SELECT", "*")
    replica.begin()
    replica.follows(
        "INSERT INTO t VALUES (2, 20)",
        "FLUSH TABLES t",
        "ANALYZE TABLE t",
        "OPTIMIZE TABLE t",
        f"GRANT INSERT ON t TO {source.accounts[0]}",
        f"CREATE TABLE {other}.t (v TEXT, `drop` INT) /* ALTER TABLE t DROP v */ COMMENT 'DROP TABLE t'",
        f"ALTER TABLE {other}.t DROP v, RENAME TO {other}.u",
        "CREATE TABLE copied AS SELECT * FROM t",
        "CREATE TABLE IF NOT EXISTS t (other INT)",
        "CREATE VIEW seen AS SELECT * FROM t",
        "CREATE PROCEDURE p() BEGIN DELETE FROM t; TRUNCATE t; END",
        "CREATE TRIGGER doubled BEFORE INSERT ON t FOR EACH ROW SET NEW.v = NEW.v * 2",
        "SET binlog_format = STATEMENT",
        "INSERT INTO copied SELECT id + 10, RAND() FROM t",
        "UPDATE copied SET v = (SELECT max(v) FROM t)",
        "SET binlog_format = ROW",
        "TRUNCATE copied",
        "INSERT INTO t VALUES (3, 30)",
    )


@both_binlogs
def test_truncate(replica):
    replica.begin().follows("INSERT INTO t VALUES (2, 20)", "/* now */ truncate `t`", "INSERT INTO t VALUES (3, 30)")


@both_binlogs
def test_rows_larger_than_a_packet(replica, source, target):
    replica.begin("id INT PRIMARY KEY, a LONGBLOB", [])
    source.execute("INSERT INTO t VALUES (1, repeat('a', 9000000))", "UPDATE t SET id = 2, a = repeat('b', 9000001)")
    replica.catch_up().succeeded()
    assert target.rows(columns="id, md5(a)") == source.rows(columns="id, md5(a)")


@between(("mysql", "mariadb"))
def test_compressed_transactions(replica, source):
    replica.begin("id INT PRIMARY KEY, v TEXT", [])
    replica.follows(
        "SET binlog_transaction_compression = ON",
        f"INSERT INTO t SELECT n, repeat(md5(n), 1500) FROM {source.series(50)}",
        "UPDATE t SET v = 'short' WHERE id % 7 = 0",
    )


@between(("mariadb_own", "mariadb"))
def test_compressed_events_and_changing_checksums(replica, source):
    replica.begin("id INT PRIMARY KEY, v TEXT", [])
    with server_setting(source, "log_bin_compress", 1), server_setting(source, "binlog_checksum", "NONE"):
        source.execute(
            "INSERT INTO t VALUES (1, repeat('a', 2000)), (2, repeat('b', 2000))",
            f"ALTER TABLE t ADD w INT COMMENT '{'c' * 500}' FIRST",
            "UPDATE t SET v = repeat('c', 2000)",
            "DELETE FROM t WHERE id = 1",
        )
    replica.follows("INSERT INTO t VALUES (0, 3, 'plain')", columns="id, v")


@both_binlogs
def test_savepoints(replica, source):
    # Only a write to a table without transactions makes the server log what is then rolled back.
    source.execute("CREATE TABLE plain (n INT) ENGINE = MyISAM")
    replica.begin("id INT PRIMARY KEY, v MEDIUMTEXT", [])
    replica.follows(
        "BEGIN",
        "INSERT INTO t VALUES (1, 'kept')",
        'SAVEPOINT "First ""one"',
        f"INSERT INTO t SELECT n + 10, repeat('x', 500000) FROM {source.series(20)}",
        "INSERT INTO plain VALUES (1)",
        "SAVEPOINT second",
        "UPDATE t SET v = 'undone' WHERE id = 1",
        "ROLLBACK TO second",
        'ROLLBACK TO "first ""one"',
        "INSERT INTO t VALUES (2, 'kept')",
        "COMMIT",
        "BEGIN",
        "SAVEPOINT early",
        "INSERT INTO t VALUES (3, 'undone')",
        "INSERT INTO plain VALUES (2)",
        "ROLLBACK TO early",
        "INSERT INTO t VALUES (4, 'kept')",
        "COMMIT",
        "BEGIN",
        "DELETE FROM t",
        "INSERT INTO plain VALUES (3)",
        "ROLLBACK",
    )


@own_binlogs
def test_xa_transactions_count_when_they_commit(replica, source):
    def prepare(xid, row):
        with source.connect() as other:
            for statement in (
                f"XA START {xid}",
                f"INSERT INTO t VALUES ({row}, 0)",
                f"XA END {xid}",
                f"XA PREPARE {xid}",
            ):
                source.query(statement, other)
            session = other.thread_id()
        while source.query(f"SELECT 1 FROM information_schema.processlist WHERE id = {session}"):
            pass

    source.create("t", ROWS)
    prepare("'Before', 'b', 7", 1)
    source.execute("FLUSH BINARY LOGS")
    replica.copying().follows()
    for row in (2, 3, 4):
        prepare(f"'x{row}'", row)
    replica.follows("XA COMMIT 'x2'")
    replica.follows("XA COMMIT 'x3'", "XA ROLLBACK 'x4'", "XA COMMIT 'Before', 'b', 7")
    replica.follows("XA START 'y'", "INSERT INTO t VALUES (5, 0)", "XA END 'y'", "XA COMMIT 'y' ONE PHASE")
    assert replica.target.rows(columns="id") == [(1,), (2,), (3,), (5,)]


@both_binlogs
@cases(
    ("statements", "word"),
    {
        "minimal": (["SET binlog_row_image = MINIMAL", "UPDATE t SET v = 5"], "binlog_row_image"),
        "noblob": (["SET binlog_row_image = NOBLOB", "UPDATE t SET v = 5"], "note"),
        "statement": (["SET binlog_format = STATEMENT", "UPDATE LOW_PRIORITY t x SET v = 5"], "binlog_format"),
        "through a view": (
            ["CREATE VIEW w AS SELECT * FROM t", "SET binlog_format = STATEMENT", "DELETE FROM w"],
            "binlog_format",
        ),
        "through a trigger": (
            [
                "CREATE TABLE u (n INT)",
                "CREATE TRIGGER g AFTER INSERT ON u FOR EACH ROW DELETE FROM t",
                "SET binlog_format = STATEMENT",
                "INSERT INTO u VALUES (1)",
            ],
            "binlog_format",
        ),
    },
)
def test_change_without_whole_rows_stops_the_stream(replica, statements, word):
    replica.begin(f"{ROWS}, note TEXT", [(1, 10, "kept")]).stops(statements, word, "--restart")
    replica.catch_up("--restart").succeeded()
    replica.follows()


@both_binlogs
def test_partial_image_of_columns_that_are_not_followed(replica):
    replica.begin(f"{ROWS}, note TEXT", [(1, 10, "kept")], read={"fields": ["id", "v"]})
    replica.follows("SET binlog_row_image = NOBLOB", "UPDATE t SET v = 5", columns="id, v")


@both_binlogs
@pytest.mark.parametrize("action", ["ON DELETE CASCADE", "ON DELETE SET NULL", "ON UPDATE CASCADE"])
def test_cascading_foreign_key_is_refused(replica, source, action):
    source.create("parent", "id INT PRIMARY KEY")
    source.create("t", f"{ROWS}, CONSTRAINT to_parent FOREIGN KEY (v) REFERENCES parent (id) {action}")
    replica.copying().command("check").refused("to_parent", "DROP FOREIGN KEY")
    replica.catch_up().refused("to_parent")
