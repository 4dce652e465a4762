"""Streams from table to table: starting, stopping, targets with constraints, and tables that change."""

import csv
import signal
from datetime import UTC, datetime
from pathlib import Path

import pytest

from support.routes import between, cases, into
from support.steps import reading, step, writing
from support.streams import CAUGHT_UP, RandomWriter, Stream

both_ways = between(("mysql", "postgresql"), ("postgresql", "mariadb"))
to_postgresql = between(("mariadb", "postgresql"))
ROWS = "id INT PRIMARY KEY, v INT"


@pytest.fixture
def stream(penstock, source, target):
    return Stream(penstock, source, target).define(writing("t"))


@pytest.fixture
def follow(penstock, source, target):
    return lambda *more, table="t": penstock.copy(source, target, "--follow", *CAUGHT_UP, *more, table=table)


@into("mysql", "mariadb", "goldendb", "postgresql", "duckdb")
def test_every_output_takes_deletes_and_key_changes(stream, source):
    writer = RandomWriter(source, ["t"])
    for _ in range(3):
        writer.write(40)
        assert stream.after() == source.rows()


@both_ways
def test_follows_until_it_is_told_to_stop(penstock, source, target, follow):
    source.create("t", ROWS, [(1, 10)])
    running = penstock.start("copy", source, target, "--table", "t", "--follow", "--json")
    assert running.wait_until(lambda: "follows" in running.stderr)
    source.execute("UPDATE t SET v = 11", "INSERT INTO t VALUES (2, 20)")
    assert running.wait_until(lambda: target.rows() == [(1, 11), (2, 20)])
    follow().failed("already running")
    assert running.end(signal.SIGTERM).succeeded().summary["rows_read"] == 3
    follow().succeeded(rows=0)


@between(("postgresql", "duckdb"))
def test_drop_removes_the_slot_and_the_state(stream, source, penstock):
    def kept():
        slots = source.value("SELECT count(*) FROM pg_replication_slots WHERE database = current_database()")
        return (
            slots,
            source.value("SELECT count(*) FROM pg_publication"),
            len(list(penstock.folder.glob("*/streams/*"))),
        )

    source.create("t", ROWS, [(1, 10)])
    stream.command("check").succeeded()
    assert kept() == (0, 0, 0)
    stream.after()
    assert kept() == (1, 1, 1)
    stream.command("drop").succeeded()
    assert kept() == (0, 0, 0)


@both_ways
def test_start_now_takes_only_later_changes(stream, source):
    source.create("t", ROWS, [(1, 10), (2, 20)])
    assert stream.define(reading("t", start="now"), writing("t")).after() == []
    assert stream.after("UPDATE t SET v = 21 WHERE id = 2", "DELETE FROM t WHERE id = 1") == [(2, 21)]


@both_ways
def test_added_table_is_copied_alone(source, target, follow):
    source.create("a", ROWS, [(1, 10), (2, 20)])
    follow(table="*").succeeded(rows=2)
    source.create("b", ROWS, [(3, 30)])
    target.execute("UPDATE a SET v = 0 WHERE id = 1")
    source.execute("UPDATE a SET v = 21 WHERE id = 2")
    follow(table="*").succeeded()
    source.execute("INSERT INTO b VALUES (4, 40)")
    follow(table="*").succeeded(rows=1)
    assert (target.rows("a"), target.rows("b")) == ([(1, 0), (2, 21)], [(3, 30), (4, 40)])


@both_ways
def test_copy_adds_a_new_column_with_its_default(source, target, follow):
    source.create("t", ROWS, [(1, 10), (2, 20)])
    follow().succeeded()
    source.execute("UPDATE t SET v = 11 WHERE id = 1", "ALTER TABLE t ADD w INT DEFAULT 5")
    source.execute("ALTER TABLE t ALTER w DROP DEFAULT", "INSERT INTO t VALUES (3, 30, 6)")
    follow().succeeded()
    assert target.rows() == [(1, 11, 5), (2, 20, 5), (3, 30, 6)]


@both_ways
def test_unused_new_column_stops_nothing(stream, source):
    source.create("t", ROWS, [(1, 10)])
    stream.after()
    assert stream.after("ALTER TABLE t ADD w INT", "INSERT INTO t VALUES (2, 20, 0)") == [(1, 10), (2, 20)]


@both_ways
@pytest.mark.parametrize("where", ["v > 0", None])
def test_target_key_follows_a_changed_column(stream, source, target, where):
    source.create("t", "id INT PRIMARY KEY, day INT NOT NULL, v INT", [(8, 1, 1), (9, 1, 1)])
    target.create("t", "id INT, day INT, v INT, PRIMARY KEY (day, id)")
    stream.define(*([step("filter", where=where)] if where else [writing("t")])).after()
    assert stream.after("UPDATE t SET day = 2 WHERE id = 8", "DELETE FROM t WHERE id = 9") == [(8, 2, 1)]


@into("mysql", "goldendb", "postgresql")
def test_swapped_unique_values_trip_nothing(stream, source, target):
    for database in (source, target):
        database.create("t", "id INT PRIMARY KEY, v INT UNIQUE")
    stream.after("INSERT INTO t VALUES (1, 10), (2, 20)")
    moves = [f"UPDATE t SET v = {v} WHERE id = {row}" for row, v in ((1, 0), (2, 10), (1, 20))]
    assert stream.after(*moves) == [(1, 20), (2, 10)]


@both_ways
def test_foreign_keys_of_the_target_neither_fail_nor_cascade(stream, source, target):
    source.create("parent", ROWS)
    source.create("child", ROWS)
    target.create("parent", ROWS + ", note INT")
    refers = "FOREIGN KEY (v) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE"
    target.create("child", f"{ROWS}, note INT, {refers}")
    stream.define(reading("child;parent", name="both"), writing("both", None)).after(table="child")
    stream.after("INSERT INTO parent VALUES (1, 0), (2, 0)", "INSERT INTO child VALUES (7, 1)", table="child")
    target.execute("UPDATE parent SET note = id", "UPDATE child SET note = id")
    changes = ["BEGIN", "UPDATE child SET v = 2", "DELETE FROM parent WHERE id = 1"]
    changes += ["UPDATE parent SET id = 3", "UPDATE child SET v = 3", "COMMIT"]
    assert stream.after(*changes, table="child") == [(7, 3, 7)]
    assert target.rows("parent") == [(3, 0, 2)]


@between(("postgresql", "mysql"))
def test_key_that_changes_only_its_case_survives(stream, source, target):
    source.create("t", "id VARCHAR(9) PRIMARY KEY", [("a",)])
    target.create("t", "id VARCHAR(9) PRIMARY KEY")
    target.create("child", "id VARCHAR(9), FOREIGN KEY (id) REFERENCES t (id)")
    stream.after()
    assert stream.after("UPDATE t SET id = 'A'") == [("A",)]


@both_ways
@pytest.mark.parametrize("label", [None, "shard"])
def test_shards_move_rows_and_truncate_their_own(stream, source, label):
    for number in (1, 2):
        source.create(f"s{number}", ROWS, [(number, number), (10 + number, number)])
    options = {"source_table_field": label} if label else {}
    stream.define(reading("s[1-2]", name="shards", **options), writing("shards")).after()
    moved = stream.after("BEGIN", "INSERT INTO s2 VALUES (1, 2)", "DELETE FROM s1 WHERE id = 1", "COMMIT")
    assert [row[:2] for row in moved] == [(1, 2), (2, 2), (11, 1), (12, 2)]
    assert [row[:2] for row in stream.after("TRUNCATE TABLE s2", "INSERT INTO s2 VALUES (3, 2)")] == [(3, 2), (11, 1)]


@to_postgresql
def test_shards_that_share_a_key_stop_the_stream(stream, source, target):
    for number in (1, 2):
        source.create(f"s{number}", ROWS, [(number, number)])
    stream.define(reading("s[1-2]", name="shards"), writing("shards")).after()
    source.execute("INSERT INTO s2 VALUES (1, 2)")
    stream.catch_up().failed("id=1", "source_table_field")
    assert target.rows() == [(1, 1), (2, 2)]
    assert stream.after("DELETE FROM s1") == [(1, 2), (2, 2)]


@to_postgresql
def test_bad_row_stops_the_stream_or_leaves_the_target(stream, source, target):
    source.create("t", ROWS, [(1, 1), (2, 2), (3, 3)])
    target.create("t", "id INT PRIMARY KEY, v SMALLINT CHECK (v >= 0)")
    stream.after()
    source.execute("UPDATE t SET v = 99999 WHERE id = 1", "UPDATE t SET v = -1 WHERE id = 2")
    stream.catch_up().failed("id=1", "column v")
    assert stream.define(writing("t"), max_rejects=5).catch_up().succeeded().summary["rows_rejected"] == 2
    assert target.rows() == [(3, 3)]
    assert stream.after("UPDATE t SET v = 4") == [(1, 4), (2, 4), (3, 4)]


@to_postgresql
@pytest.mark.parametrize("steps", [[], [step("aggregate", "t", by=["id"], fields={"v": "max(v)"})]], ids=str)
def test_mode_decides_about_rows_that_are_there(stream, source, target, steps):
    source.create("t", ROWS, [(1, 10)])
    target.create("t", ROWS, [(1, 0), (2, 0)])
    last = "result" if steps else "t"
    stream.define(*steps, writing(last)).catch_up().failed("upsert")
    assert stream.define(*steps, writing(last, mode="upsert")).after() == [(1, 10), (2, 0)]
    stream.define(*steps, writing(last, mode="replace")).catch_up("--restart").succeeded()
    assert target.rows() == [(1, 10)]


@to_postgresql
def test_changed_steps_need_a_restart(stream, source):
    source.create("t", ROWS, [(1, 10)])
    stream.after()
    stream.define(step("compute", fields={"v": "v + 1"}), writing(mode="upsert")).catch_up().failed("--restart")
    stream.catch_up("--restart").succeeded()
    assert stream.after("INSERT INTO t VALUES (2, 20)") == [(1, 11), (2, 21)]


HISTORY = [("insert", 1, 10), ("update_before", 1, 10), ("update_after", 1, 11), ("insert", 2, 20), ("delete", 1, 11)]
CHANGES = ["UPDATE t SET v = 11", "INSERT INTO t VALUES (2, 20)", "DELETE FROM t WHERE id = 1"]


@both_ways
def test_append_writes_each_change(stream, source):
    source.create("t", ROWS, [(1, 10)])
    stream.define(writing("t", changes="append")).after()
    assert [(kind, *row) for _, kind, _, *row in stream.after(*CHANGES)] == HISTORY


@to_postgresql
def test_append_gives_the_time_of_each_change(stream, source):
    source.create("t", ROWS)
    stream.define(writing("t", changes="append")).after()
    seconds = [1700000000, 1700000060]
    changes = [sql for at in seconds for sql in (f"SET timestamp = {at}", f"INSERT INTO t VALUES ({at}, 0)")]
    assert [row[2] for row in stream.after(*changes)] == [datetime.fromtimestamp(at, UTC) for at in seconds]


@to_postgresql
def test_append_to_files(stream, source, tmp_path):
    source.create("t", ROWS, [(1, 10)])
    stream.define({"name": "log", "type": "output", "from": "t", "path": "log.csv", "changes": "append"})
    stream.catch_up().succeeded()
    source.execute(*CHANGES)
    stream.catch_up().succeeded()
    rows = [row for path in sorted(tmp_path.glob("log.*.csv")) for row in csv.DictReader(path.read_text().splitlines())]
    assert [(row["_change"], int(row["id"]), int(row["v"])) for row in rows] == HISTORY


JOINED = step("join", ["t", "u"], match={"v": "v"})
REFUSALS = {
    "sql": ([step("sql", query="FROM t")], "cannot run on a stream"),
    "deduplicate": ([step("deduplicate")], "cannot run on a stream"),
    "input filter": ([reading("t", filter="v > 1"), writing("t")], "filter step"),
    "file": ([{"name": "out", "type": "output", "from": "t", "path": "t.csv"}], "changes: append"),
    "no primary key": ([writing("bare")], "primary key"),
    "key dropped": ([step("select", drop=["id"])], "no key tells the rows apart"),
    "key too narrow": ([JOINED, writing(key=["id"])], "key the table on (id, u_id)"),
    "key may be NULL": ([JOINED | {"kind": "left"}, writing(key=["id", "u_id"])], "coalesce(u_id, 0)"),
    "clock": ([step("filter", where="now() > '2020-01-01'")], "now()"),
    "chance": ([step("compute", name="a", fields={"v": "random()"}), step("filter", "a", where="v > 0")], "random()"),
    "median": ([step("aggregate", by=["id"], fields={"m": "median(v)"})], "count, sum, avg, min and max"),
    "join from now": ([reading("t", start="now"), JOINED], "needs every row"),
}


@between(("mariadb", "duckdb"))
@cases(("steps", "words"), REFUSALS)
def test_check_refuses_what_cannot_be_kept_current(stream, source, steps, words):
    source.create("t", ROWS)
    source.create("u", ROWS)
    source.create("bare", "v INT")
    stream.define(*steps).command("check").failed(words, codes=(2,))


@to_postgresql
def test_ddl_of_a_log_of_changes_is_the_table_that_the_stream_needs(stream, source):
    source.create("t", ROWS, [(1, 10)])
    stream.define(writing("t", changes="append", create=False)).command("ddl", "--step=to_t", "--execute").succeeded()
    assert [(kind, *row) for _, kind, _, *row in stream.after()] == HISTORY[:1]


@to_postgresql
def test_conflict_from_collapsing_is_no_reject(stream, source, target):
    source.create("t", "id INT PRIMARY KEY, v INT UNIQUE", [(1, 10), (2, 20)])
    target.create("t", "id INT PRIMARY KEY, v SMALLINT UNIQUE")
    stream.define(writing("t"), max_rejects=1).after()
    moves = [f"UPDATE t SET v = {v} WHERE id = {row}" for row, v in ((1, 0), (2, 10), (1, 20))]
    source.execute("BEGIN", "INSERT INTO t VALUES (3, 99999)", *moves, "COMMIT")
    summary = stream.catch_up().succeeded().summary
    assert target.rows() == [(1, 20), (2, 10)]
    assert summary["rows_rejected"] == len((Path(summary["rejects"]) / "to_t.jsonl").read_text().splitlines()) == 1


@to_postgresql
def test_row_that_takes_a_freed_key_brings_its_other_columns(stream, source, target):
    source.create("t", ROWS, [(1, 10), (2, 20)])
    target.create("t", ROWS + ", note INT")
    stream.after()
    target.execute("UPDATE t SET note = id")
    assert stream.after("BEGIN", "DELETE FROM t WHERE id = 2", "UPDATE t SET id = 2", "COMMIT") == [(2, 10, 1)]


@between(("postgresql", "postgresql"))
def test_deferrable_key_does_not_name_a_row(stream, source):
    source.create("t", "id INT PRIMARY KEY, v INT NOT NULL UNIQUE DEFERRABLE")
    stream.define(writing("t", key=["v"])).catch_up().failed("key the table on (id)", codes=(2,))


@to_postgresql
def test_wildcard_passes_over_the_copy_that_gh_ost_fills(source, target, follow):
    for table in ("t", "_t_gho", "_other_gho"):
        source.create(table, ROWS)
    follow(table="*").succeeded()
    assert target.tables() == ["_other_gho", "t"]


@both_ways
def test_many_inserts_still_overwrite_rows_that_were_there(stream, source, target):
    source.create("t", ROWS)
    stream.after()
    assert len(stream.after(f"INSERT INTO t SELECT n, n FROM {source.series(600)}")) == 600
    target.insert("t", [(1000, 0)])
    assert stream.after(f"INSERT INTO t SELECT n + 600, n FROM {source.series(600)}") == source.rows()
