"""`incremental` reads what is new, and misses nothing that ties, commits late or follows a crash."""

from harness.faults import Effect, FaultyRelay, Reply
from support.program import pipeline
from support.routes import between, cases, every_input, into, out_of

UPSERT = {"mode": "upsert", "create": True}
BY_TIME = {"incremental": "updated"}


def create(source, rows, kind=None):
    kind = kind or ("DATETIME(6)" if source.family == "mysql" else "TIMESTAMP")
    source.create("t", f"id INTEGER PRIMARY KEY, updated {kind} NULL, note VARCHAR(9)", rows)


def at(clock):
    return f"2024-05-06 {clock}"


def ids(target):
    return [row[0] for row in target.rows()]


@every_input
@cases("write", {"upsert": UPSERT, "insert": {"create": True}})
def test_ties_and_late_commits_arrive_once(penstock, source, target, write):
    create(source, [(1, at("08:00:00"), "a"), (2, at("12:00:00"), "b"), (3, None, "c")])
    penstock.transfer(source, target, BY_TIME, write).succeeded(rows=3)
    source.insert("t", [(4, at("12:00:00"), "tie"), (5, at("11:56:00"), "late"), (6, at("13:00:00"), "new")])
    assert penstock.transfer(source, target, BY_TIME, write).succeeded().summary["rows_read"] == 5
    assert penstock.transfer(source, target, BY_TIME, write).succeeded().summary["rows_read"] == 2
    assert ids(target) == [1, 2, 3, 4, 5, 6]


@between(("mysql_odd", "postgresql"), ("goldendb_odd", "postgresql"), ("postgresql_odd", "mariadb"))
def test_a_zoned_column_on_a_server_in_another_zone(penstock, source, target):
    create(
        source,
        [(1, at("11:00:00"), "a"), (2, at("12:00:00"), "b")],
        "TIMESTAMP(6)" if source.family == "mysql" else "TIMESTAMPTZ",
    )
    penstock.transfer(source, target, BY_TIME, UPSERT).succeeded(rows=2)
    source.insert("t", [(3, at("11:55:00"), "late")])
    penstock.transfer(source, target, BY_TIME, UPSERT).succeeded(rows=2)
    assert ids(target) == [1, 2, 3]


@out_of("mysql")
def test_a_row_from_the_future_hides_nothing(penstock, source, target):
    create(source, [(1, "2099-01-01", "a")])
    penstock.transfer(source, target, BY_TIME, UPSERT).succeeded(rows=1)
    source.execute("INSERT INTO t VALUES (2, NOW() + INTERVAL 1 DAY, 'b')")
    penstock.transfer(source, target, BY_TIME, UPSERT).succeeded()
    assert ids(target) == [1, 2]


@out_of("postgresql")
def test_an_integer_with_a_filter_and_its_own_overlap(penstock, source, target):
    read = {"incremental": {"field": "id", "overlap_ids": 10}, "filter": "note = 'a' OR note = 'b'"}
    create(source, [(1, None, "a"), (100, None, "b"), (200, None, "other")])
    penstock.transfer(source, target, read, UPSERT).succeeded(rows=2)
    source.insert("t", [(90, None, "a"), (101, None, "a")])
    penstock.transfer(source, target, read, UPSERT).succeeded(rows=3)
    assert ids(target) == [1, 90, 100, 101]


@out_of("mysql")
def test_a_failed_run_moves_nothing_and_a_lost_target_starts_over(penstock, source, target):
    create(source, [(1, at("01:00:00"), "a"), (2, at("02:00:00"), "b")])
    target.create("t", "id INTEGER PRIMARY KEY, updated TIMESTAMP, note TEXT NOT NULL")
    penstock.transfer(source, target, BY_TIME, UPSERT).succeeded(rows=2)
    source.insert("t", [(3, at("03:00:00"), None), (4, at("04:00:00"), "d")])
    penstock.transfer(source, target, BY_TIME, UPSERT).failed("note")
    source.execute("UPDATE t SET note = 'c' WHERE id = 3")
    penstock.transfer(source, target, BY_TIME, UPSERT).succeeded(rows=3)
    for loss in ("DELETE FROM t", "DROP TABLE t"):
        target.execute(loss)
        penstock.transfer(source, target, BY_TIME, UPSERT).succeeded(rows=4)
    penstock.run(pipeline(source, target, BY_TIME, UPSERT), "--restart").succeeded(rows=4)


@into("mysql", "postgresql")
def test_an_insert_killed_after_its_commit_doubles_nothing(penstock, source, target):
    create(source, [(1, at("01:00:00"), "a")])
    target.create("t", "id INTEGER")
    with FaultyRelay(target.port, Reply(rb"(?<![A-Z])COMMIT(?![A-Z])"), Effect.HOLD) as relay:
        document = pipeline(source, target.url(via=relay), BY_TIME)
        penstock.launch(document).reach(relay).end()
        relay.release()
        source.insert("t", [(2, at("01:00:00"), "b")])
        for _ in range(2):
            penstock.run(document).succeeded()
    assert ids(target) == [1, 2]


@out_of("mysql")
@cases(
    ("read", "write", "words"),
    {
        "replace": (BY_TIME, {"mode": "replace"}, ["replace", "upsert"]),
        "text": ({"incremental": "note"}, UPSERT, ["note", "varchar"]),
        "misspelt": ({"incremental": "updatd"}, UPSERT, ["did you mean 'updated'"]),
        "time for a count": ({"incremental": {"field": "id", "overlap": "1h"}}, UPSERT, ["overlap_ids"]),
    },
)
def test_refusals(penstock, source, target, read, write, words):
    create(source, [(1, None, "a")])
    penstock.transfer(source, target, read, write | {"create": True}).failed(*words, codes=(2,))
    assert target.tables() == []


@out_of("mysql")
def test_each_shard_has_a_mark_of_its_own(penstock, source, target):
    for name, first in (("t_1", 50000), ("t_2", 1)):
        source.create(name, "id INTEGER PRIMARY KEY", [(first,)])
    read = {"table": "t_*", "incremental": "id"}
    penstock.transfer(source, target, read, UPSERT).succeeded(rows=2)
    source.insert("t_2", [(2,)])
    source.create("t_3", "id INTEGER PRIMARY KEY", [(3,)])
    penstock.transfer(source, target, read, UPSERT).succeeded()
    assert ids(target) == [1, 2, 3, 50000]


@between(("mysql", "mariadb"), ("mariadb", "mysql"))
@cases("kind", {"datetime": "DATETIME", "timestamp": "TIMESTAMP"})
def test_a_zero_date_is_not_passed_over(penstock, source, target, kind):
    source.create("t", f"id INTEGER PRIMARY KEY, updated {kind} NOT NULL", [(1, at("01:00:00"))])
    penstock.transfer(source, target, BY_TIME, UPSERT).succeeded(rows=1)
    source.insert("t", [(2, "0000-00-00 00:00:00")])
    penstock.transfer(source, target, BY_TIME, UPSERT).succeeded(rows=2)


@out_of("mysql")
def test_a_full_load_that_fails_is_still_owed(penstock, source, target):
    create(source, [(1, at("01:00:00"), "a"), (2, at("02:00:00"), "b")])
    write = UPSERT | {"before": "SELECT 1"}
    penstock.transfer(source, target, BY_TIME, write).succeeded(rows=2)
    target.execute("DROP TABLE t")
    penstock.transfer(source, target, BY_TIME, write).succeeded(rows=2)
    target.execute("DELETE FROM t WHERE id = 1", "ALTER TABLE t ADD CONSTRAINT late CHECK (id > 1)")
    penstock.run(pipeline(source, target, BY_TIME, write), "--restart").failed("late")
    target.execute("ALTER TABLE t DROP CONSTRAINT late")
    penstock.transfer(source, target, BY_TIME, write).succeeded(rows=2)
