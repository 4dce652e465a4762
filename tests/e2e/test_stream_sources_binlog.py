"""What a binlog can hold besides plain rows, and where a stream stands in it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from support.databases import unique_name
from support.following import ROWS, server_setting
from support.routes import between, cases

both_binlogs = between(("mysql", "mariadb"), ("mariadb", "mariadb"))
own_binlogs = between(("mysql_own", "mariadb"), ("mariadb_own", "mariadb"))
own_mysql = between(("mysql_own", "mariadb"))


def file_position(database):
    return database.query("SHOW MASTER STATUS" if database.is_mariadb else "SHOW BINARY LOG STATUS")[0][:2]


def gtid_position(database):
    return database.value("SELECT @@global." + ("gtid_binlog_pos" if database.is_mariadb else "gtid_executed"))


def purge_binlogs(database):
    database.execute("FLUSH BINARY LOGS")
    # MariaDB keeps a file until InnoDB has flushed its transactions.
    while len(database.query("SHOW BINARY LOGS")) > 1:
        database.execute("FLUSH ENGINE LOGS", f"PURGE BINARY LOGS TO '{file_position(database)[0]}'")


@contextmanager
def without_gtids(database):
    database.execute(*(f"SET GLOBAL gtid_mode = {mode}" for mode in ("ON_PERMISSIVE", "OFF_PERMISSIVE", "OFF")))
    try:
        yield
    finally:
        database.execute(*(f"SET GLOBAL gtid_mode = {mode}" for mode in ("OFF_PERMISSIVE", "ON_PERMISSIVE", "ON")))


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


@own_binlogs
@pytest.mark.parametrize(
    "position", [gtid_position, lambda source: "{}:{}".format(*file_position(source))], ids=["gtid", "file"]
)
def test_start_at_a_position_and_read_across_files(replica, source, position):
    source.create("t", ROWS, [(1, 10)])
    replica.copying({"start": position(source)})
    source.execute("INSERT INTO t VALUES (2, 20)", "FLUSH BINARY LOGS", "ALTER TABLE t ADD w INT DEFAULT 5 AFTER id")
    assert replica.after("INSERT INTO t VALUES (3, 6, 30)") == [(2, 5, 20), (3, 6, 30)]
    assert replica.after("FLUSH BINARY LOGS", "FLUSH BINARY LOGS", "DELETE FROM t WHERE id = 2") == [(3, 6, 30)]


@both_binlogs
def test_start_before_columns_were_moved_is_refused(replica, source):
    source.create("t", "id INT PRIMARY KEY, a INT, b INT")
    replica.copying({"start": "{}:{}".format(*file_position(source))})
    source.execute("INSERT INTO t VALUES (1, 10, 20)", "ALTER TABLE t MODIFY b INT AFTER id")
    replica.catch_up().failed("altered", "later position")
    replica.copying({"start": "yesterday"}).catch_up().refused("yesterday", "binlog.000012:157")


@own_mysql
def test_tagged_gtids(replica, source):
    replica.begin()
    for row in (2, 3):
        replica.follows("SET gtid_next = 'AUTOMATIC:Night_Job'", f"INSERT INTO t VALUES ({row}, 0)")
    replica.catch_up().succeeded(rows=0)


@between(("mariadb_own", "mariadb"))
def test_several_domains_and_alter_in_two_phases(replica, source):
    replica.begin().follows("SET gtid_domain_id = 7, binlog_alter_two_phase = ON", "INSERT INTO t VALUES (2, 10)")
    with pytest.raises(Exception, match="Duplicate"):
        source.execute("ALTER TABLE t ADD x INT FIRST, ADD UNIQUE (v)")
    replica.follows("ALTER TABLE t ADD w INT FIRST, FORCE", "UPDATE t SET v = id", columns="id, v")
    replica.catch_up().succeeded(rows=0)


@own_mysql
def test_row_that_is_in_the_binlog_before_it_can_be_seen(replica, source):
    source.create("t", ROWS)
    with without_gtids(source), ThreadPoolExecutor() as pool, source.connect() as other:
        with server_setting(source, "binlog_group_commit_sync_delay", 1_000_000):
            before = file_position(source)
            insert = pool.submit(source.query, "INSERT INTO t VALUES (1, 10)", other)
            while file_position(source) == before:
                pass
            replica.copying().catch_up().succeeded()
            insert.result()
        replica.follows()


@own_binlogs
@pytest.mark.parametrize("by_file", [False, True], ids=["gtid", "file"])
def test_quiet_table_outlives_a_purge_but_unread_changes_do_not(replica, source, by_file):
    source.create("t", ROWS)
    source.create("busy", ROWS)
    replica.copying({"start": "{}:{}".format(*file_position(source))} if by_file else {}).follows()
    replica.follows("INSERT INTO busy VALUES (1, 1)", "FLUSH BINARY LOGS")
    source.execute(f"PURGE BINARY LOGS TO '{file_position(source)[0]}'")
    replica.follows("INSERT INTO t VALUES (1, 10)")
    source.execute("INSERT INTO t VALUES (2, 20)")
    purge_binlogs(source)
    source.execute("INSERT INTO t VALUES (3, 30)")
    replica.catch_up().failed("purged", "--restart")
    assert replica.target.rows() == [(1, 10)]


@own_binlogs
def test_binlog_that_was_reset_is_not_taken_for_the_old_one(replica, source):
    replica.begin().follows(*(f"UPDATE t SET v = {n}" for n in range(5)))
    source.execute("RESET MASTER" if source.is_mariadb else "RESET BINARY LOGS AND GTIDS", "UPDATE t SET v = 99")
    replica.catch_up().failed("not the binlog", "--restart")


@own_binlogs
def test_binlog_over_tls(replica, source, certificates):
    source.create("t", ROWS)
    replica.copying().pipeline["connections"]["source"] = source.url(
        sslmode="verify-full", sslrootcert=certificates.authority
    )
    replica.follows()
    replica.follows(f"INSERT INTO t SELECT n, n FROM {source.series(5000)}")


@own_binlogs
def test_check_names_each_setting_and_privilege(replica, source):
    source.create("t", ROWS, [(1, 10)])
    user = source.add_account("SELECT", user=unique_name())
    replica.copying().pipeline["connections"]["source"] = source.url(user=user)
    grants = [f"GRANT REPLICATION {kind} ON *.* TO '{user}'@'%';" for kind in ("CLIENT", "SLAVE")]
    with server_setting(source, "binlog_format", "MIXED"), server_setting(source, "binlog_row_image", "MINIMAL"):
        replica.command("check").refused("binlog_format = 'ROW'", "binlog_row_image = 'FULL'", *grants)
    source.execute(*grants)
    replica.command("check").succeeded()
    replica.follows()
    replica.follows("UPDATE t SET v = 11")


@between(("mysql_odd", "mariadb"), ("mariadb_odd", "mariadb"))
def test_check_names_a_missing_binlog(replica, source):
    source.create("t", ROWS)
    replica.copying().command("check").refused("log_bin")


@between(("mariadb", "mariadb"))
def test_system_versioning_is_refused(replica, source):
    source.execute(f"CREATE TABLE t ({ROWS}) WITH SYSTEM VERSIONING")
    replica.copying().catch_up().refused("system versioning")
