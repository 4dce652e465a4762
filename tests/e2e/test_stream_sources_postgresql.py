"""PostgreSQL's log: values that it leaves out, partitions, replica identities, slots and publications."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.faults import Effect, FaultyRelay, Reply
from support.following import ROWS, server_setting
from support.routes import between, cases
from support.steps import step, writing

shared = between(("postgresql", "mariadb"))
own = between(("postgresql_own", "mariadb"))
LONG_TEXT = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 3200))"
SLOT = "FROM pg_replication_slots WHERE database = current_database()"


def with_identity(source, columns, identity):
    source.create("t", columns)
    source.execute(f"ALTER TABLE t REPLICA IDENTITY {identity}")


@shared
@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_unchanged_toast_values(replica, source, identity):
    with_identity(source, f"{ROWS}, body TEXT NOT NULL", identity)
    replica.copying().follows()
    replica.follows(f"INSERT INTO t SELECT n, 0, {LONG_TEXT} FROM {source.series(4)}", "UPDATE t SET v = 1")
    replica.follows("UPDATE t SET v = 2")
    replica.follows("UPDATE t SET id = 11 WHERE id = 1")
    replica.follows("UPDATE t SET v = 3", "DELETE FROM t WHERE id = 2", "UPDATE t SET id = 13 WHERE id = 3")
    replica.follows("UPDATE t SET v = 4", "UPDATE t SET body = 'short' WHERE id = 4")


@shared
def test_unchanged_toast_value_through_a_join(replica, source):
    source.create("t", f"{ROWS}, body TEXT")
    source.create("u", "k INT PRIMARY KEY, label TEXT", [(1, "one"), (2, "two")])
    replica.define(step("join", ["t", "u"], match={"v": "k"}), writing()).catch_up().succeeded()
    for statement in (f"INSERT INTO t VALUES (1, 1, {LONG_TEXT})", "UPDATE t SET v = 2", "UPDATE u SET label = 'x'"):
        assert replica.after(statement) == source.query("SELECT t.*, label FROM t JOIN u ON v = k")


@between(("postgresql", "postgresql"))
def test_key_that_is_stored_out_of_line(replica, source):
    source.create("t", "id TEXT STORAGE EXTERNAL PRIMARY KEY, v INT")
    replica.copying().follows()
    replica.follows(f"INSERT INTO t VALUES (left({LONG_TEXT}, 2500), 1)")
    replica.follows("UPDATE t SET v = 2")


@own
def test_value_is_looked_up_only_once_its_transaction_can_be_seen(replica, source, target):
    replica.begin(f"{ROWS}, body TEXT", []).follows(f"INSERT INTO t VALUES (1, 0, {LONG_TEXT})")
    running = replica.running()

    def sessions(condition):
        return source.value(f"SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND {condition}")

    with ThreadPoolExecutor() as pool, source.connect() as other:
        # The commit is then in the log, and waits for a standby that never comes.
        with server_setting(source, "synchronous_standby_names", "nobody"):
            while not sessions("wait_event = 'SyncRep'"):  # the setting takes a moment
                update = pool.submit(source.query, "UPDATE t SET id = id + 1", other)
                assert running.wait_until(lambda job=update: job.done() or sessions("wait_event = 'SyncRep'"))
            assert running.wait_until(lambda: sessions("query = 'SELECT txid_current_snapshot()'"))
        update.result()
    assert running.wait_until(lambda: target.rows() == source.rows()), running.stderr


@shared
@pytest.mark.parametrize(("kind", "identity"), [("STORED", "DEFAULT"), ("STORED", "FULL"), ("VIRTUAL", "DEFAULT")])
def test_generated_columns(replica, source, kind, identity):
    with_identity(source, f"{ROWS}, twice INT GENERATED ALWAYS AS (v * 2) {kind}", identity)
    replica.copying().follows()
    replica.follows("INSERT INTO t VALUES (1, 10), (2, 20)", "UPDATE t SET v = v + 1", "DELETE FROM t WHERE id = 2")


@shared
def test_replica_identity_may_change(replica, source):
    with_identity(source, f"{ROWS} NOT NULL, UNIQUE (v, id)", "FULL")
    replica.copying().follows("INSERT INTO t VALUES (1, 10), (2, 20)")
    for identity in ("FULL", "DEFAULT", "USING INDEX t_v_id_key", "FULL"):
        update = "UPDATE t SET id = id + 2, v = v + 1"
        replica.follows(update, f"ALTER TABLE t REPLICA IDENTITY {identity}", update)


@shared
@cases(
    ("columns", "identity", "cure"),
    {
        "nothing": (ROWS, "NOTHING", "REPLICA IDENTITY DEFAULT"),
        "another index": (f"{ROWS} NOT NULL UNIQUE", "USING INDEX t_v_key", "REPLICA IDENTITY DEFAULT"),
        "deferrable": ("id INT PRIMARY KEY DEFERRABLE, v INT", "DEFAULT", "deferrable"),
        "virtual": (f"{ROWS}, twice INT GENERATED ALWAYS AS (v * 2) VIRTUAL", "FULL", "REPLICA IDENTITY DEFAULT"),
        "no key": ("id INT, v INT", "DEFAULT", "primary key"),
    },
)
def test_publishing_never_breaks_the_application(replica, source, columns, identity, cure):
    with_identity(source, columns, identity)
    replica.copying().catch_up().refused(cure)
    source.execute("INSERT INTO t VALUES (1, 10)", "UPDATE t SET v = 11", "DELETE FROM t")
    assert source.value(f"SELECT count(*) {SLOT}") == 0


@shared
def test_table_that_inherits_later_is_not_published(replica, source):
    replica.begin()
    source.execute("CREATE TABLE child () INHERITS (t)", "INSERT INTO child VALUES (2, 20)", "UPDATE t SET v = 0")
    replica.catch_up().refused("primary key")


@shared
def test_unlogged_table_is_refused(replica, source):
    source.execute(f"CREATE UNLOGGED TABLE t ({ROWS})")
    replica.copying().catch_up().refused("unlogged")


@pytest.fixture
def partitioned(replica, source):
    source.execute(
        f"CREATE TABLE t ({ROWS}) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10)",
        "CREATE TABLE middle (v INT, id INT NOT NULL)",
        "ALTER TABLE t ATTACH PARTITION middle FOR VALUES FROM (10) TO (20)",
        "INSERT INTO t VALUES (1, 10), (11, 110)",
    )
    replica.copying().follows()
    return replica


@shared
def test_partitions(partitioned):
    partitioned.follows("INSERT INTO t VALUES (2, 20), (12, 120)", "UPDATE t SET id = 13 WHERE id = 1")
    partitioned.follows(
        "CREATE TABLE high PARTITION OF t FOR VALUES FROM (20) TO (40) PARTITION BY RANGE (id)",
        "CREATE TABLE higher PARTITION OF high FOR VALUES FROM (20) TO (30)",
        "CREATE TABLE empty (LIKE t)",
        "ALTER TABLE t ATTACH PARTITION empty FOR VALUES FROM (40) TO (50)",
        "INSERT INTO t VALUES (21, 210), (41, 410)",
    )
    partitioned.follows("TRUNCATE t", "INSERT INTO t VALUES (3, 30)")


@shared
@cases(
    ("statements", "word"),
    {
        "truncated": (["TRUNCATE middle"], "truncated"),
        "dropped": (["DROP TABLE middle"], "dropped"),
        "attached": (
            ["CREATE TABLE u (LIKE t)", "INSERT INTO u VALUES (21, 0)", "ALTER TABLE t ATTACH PARTITION u DEFAULT"],
            "attached",
        ),
        "attached at once": (
            ["CREATE TABLE u (LIKE t); INSERT INTO u VALUES (21, 0); ALTER TABLE t ATTACH PARTITION u DEFAULT"],
            "attached",
        ),
    },
)
def test_rows_that_come_or_go_with_a_partition_stop_the_stream(partitioned, statements, word):
    partitioned.stops(statements, "partition", word, "--restart")


@shared
def test_truncate_within_a_transaction(replica):
    replica.begin().follows(
        "BEGIN", "INSERT INTO t VALUES (2, 20)", "TRUNCATE t", "INSERT INTO t VALUES (3, 30)", "COMMIT"
    )


@shared
def test_commit_that_has_not_waited_for_the_disk(replica):
    replica.begin().follows("SET synchronous_commit = off", "INSERT INTO t VALUES (2, 20)")


@shared
def test_start_at_a_position_that_the_slot_has_kept(replica, penstock, source):
    source.create("t", ROWS)
    replica.copying({"start": "1/2/3"}).catch_up().refused("1/2/3", "16/B374D848")
    replica.copying({"start": "0/1"}).catch_up().failed("no longer has")
    replica.copying({"start": "now"}).follows()
    shutil.rmtree(penstock.folder / "home")
    source.execute("INSERT INTO t VALUES (1, 10)")
    replica.copying({"start": source.value("SELECT pg_current_wal_flush_lsn()")})
    assert replica.after("INSERT INTO t VALUES (2, 20)") == [(2, 20)]


@shared
def test_slot_is_never_ahead_of_the_checkpoint(replica, source, target):
    source.create("t", ROWS)
    with FaultyRelay(target.port, None, Effect.HOLD) as relay:
        replica.copying().pipeline["connections"]["target"] = target.url(via=relay)
        running = replica.running()
        relay.arm(Reply(rb"(?i)commit"))
        source.execute("INSERT INTO t VALUES (5, 50)")
        running.reach(relay)
        source.execute("INSERT INTO t VALUES (6, 60)")
        sixth = source.value("SELECT pg_current_wal_flush_lsn()")
        sent = f"SELECT sent_lsn >= '{sixth}' FROM pg_stat_replication WHERE pid = (SELECT active_pid {SLOT})"
        assert running.wait_until(lambda: source.value(sent))
        running.end()
        assert source.value(f"SELECT confirmed_flush_lsn < '{sixth}' {SLOT}")
        relay.release()
        replica.follows()


@shared
def test_idle_slot_moves_on(replica, source, new_database):
    running = replica.begin().running()
    elsewhere = new_database("postgresql")
    elsewhere.execute(f"CREATE TABLE busy AS SELECT n, md5(n::text) FROM {elsewhere.series(50_000)}")
    end = source.value("SELECT pg_current_wal_flush_lsn()")
    assert running.wait_until(lambda: source.value(f"SELECT confirmed_flush_lsn >= '{end}' {SLOT}"))


@shared
@cases(
    ("statement", "word"),
    {
        "dropped": (f"SELECT pg_drop_replication_slot(slot_name) {SLOT}", "was dropped"),
        "advanced": (f"SELECT pg_replication_slot_advance(slot_name, pg_current_wal_flush_lsn()) {SLOT}", "moved on"),
        "unpublished": (
            "DO $$BEGIN EXECUTE (SELECT 'ALTER PUBLICATION ' || pubname || ' DROP TABLE t' FROM pg_publication); END$$",
            "publication",
        ),
    },
)
def test_lost_changes_stop_the_stream(replica, source, statement, word):
    replica.begin()
    while source.value(f"SELECT active {SLOT}"):
        pass
    source.execute("INSERT INTO t VALUES (2, 20)", statement, "INSERT INTO t VALUES (3, 30)")
    for _ in range(2):
        replica.catch_up().failed(word, "--restart")
    replica.catch_up("--restart").succeeded()
    replica.follows("INSERT INTO t VALUES (4, 40)")


@own
def test_invalidated_slot_stops_the_stream(replica, source):
    replica.begin()
    with server_setting(source, "max_slot_wal_keep_size", 0):
        while source.value(f"SELECT wal_status <> 'lost' {SLOT}"):
            source.execute("UPDATE t SET v = v + 1", "SELECT pg_switch_wal()", "CHECKPOINT")
    replica.catch_up().failed("invalidated", "max_slot_wal_keep_size", "--restart")
    replica.catch_up("--restart").succeeded()
    replica.follows("INSERT INTO t VALUES (2, 20)")


@shared
def test_added_table_gets_the_rows_of_a_transaction_that_was_open(penstock, source, target):
    source.create("t", ROWS)
    source.create("u", ROWS)
    follow = ("copy", source, target, "--follow", "--until", "caught-up", "--table")
    penstock(*follow, "t").succeeded()
    with source.connect() as other:
        source.query("BEGIN; INSERT INTO u VALUES (1, 10)", other)
        running = penstock.start(*follow, "t;u")
        waiting = (
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT DISTINCT pid%'"
        )
        assert running.wait_until(lambda: source.query(waiting))
        source.query("COMMIT", other)
    running.finish().succeeded()
    assert target.rows("u") == [(1, 10)]


@own
def test_check_names_each_privilege_and_its_statement_cures_it(replica, source, certificates):
    source.create("t", ROWS, [(1, 10)])
    user = source.add_account("SELECT")
    url = source.url(user=user, sslmode="verify-full", sslrootcert=certificates.authority)
    replica.copying().pipeline["connections"]["source"] = url
    report = replica.command("check").refused(f"ALTER ROLE {user} REPLICATION", "CREATE PUBLICATION")
    source.execute(*re.findall(r"(?:ALTER ROLE|CREATE PUBLICATION) [^;]*;", report.stderr))
    replica.command("check").succeeded()
    replica.follows()
    replica.follows(f"INSERT INTO t SELECT n + 1, n FROM {source.series(5000)}")
    replica.command("drop").succeeded()
    assert source.value(f"SELECT count(*) {SLOT}") == 0


@between(("postgresql_odd", "mariadb"))
def test_check_names_the_wal_level(replica, source):
    source.create("t", ROWS)
    replica.copying().command("check").refused("ALTER SYSTEM SET wal_level = logical")
