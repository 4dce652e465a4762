"""Where a stream stands in a binlog, and what the server and the account need for it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from support.databases import unique_name
from support.following import ROWS, server_setting
from support.routes import between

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
