"""Streams into StarRocks, Doris and SelectDB."""

import pytest

from harness.warehouse import Fault
from support.routes import between
from support.steps import writing
from support.streams import CAUGHT_UP, RandomWriter, Stream
from support.warehouses import STAND_INS, WAREHOUSES

every_warehouse = between(*(("mariadb", system) for system in WAREHOUSES))
both_stand_ins = between(*(("mariadb", system) for system in STAND_INS))
ROWS = "id INT PRIMARY KEY, v INT"


@pytest.fixture
def stream(penstock, source, target):
    return Stream(penstock, source, target).define(writing("t"))


@every_warehouse
def test_deletes_and_key_changes(stream, source):
    writer = RandomWriter(source, ["t"])
    for _ in range(3):
        writer.write(40)
        assert stream.after() == source.rows()


@every_warehouse
def test_delete_from_a_table_whose_columns_all_need_values(stream, source):
    others = "day DATE NOT NULL, body JSON NOT NULL, data VARBINARY(4) NOT NULL, price DECIMAL(2,2) NOT NULL"
    keys = ["\\N", "a\x01", "b"]
    source.create("t", f"id VARCHAR(9) PRIMARY KEY, {others}", [(key, "2024-01-01", "{}", "x", 0) for key in keys])
    stream.after()
    for deleted, key in enumerate(keys, start=1):
        assert [row[0] for row in stream.after(f"DELETE FROM t WHERE id = '{key}'")] == keys[deleted:]


@every_warehouse
def test_truncate_and_a_new_column(penstock, source, target):
    def follow(*changes):
        source.execute(*changes)
        penstock.copy(source, target, "--follow", *CAUGHT_UP).succeeded()
        return target.rows()

    source.create("t", ROWS, [(1, 10), (2, 20)])
    follow()
    assert follow("TRUNCATE TABLE t", "INSERT INTO t VALUES (2, 21)") == [(2, 21)]
    assert follow("ALTER TABLE t ADD w TEXT", "INSERT INTO t VALUES (3, 30, 'a')") == [(2, 21, None), (3, 30, "a")]


@both_stand_ins
def test_load_that_equals_an_earlier_one_is_no_repeat(penstock, source, target):
    source.create("t", ROWS, [(1, 0)])
    running = penstock.start("copy", source, target, "--table", "t", "--follow")
    assert running.wait_until(lambda: "follows" in running.stderr)
    for value in (1, 2, 1):
        source.execute(f"UPDATE t SET v = {value}")
        assert running.wait_until(lambda value=value: target.rows() == [(1, value)])


@both_stand_ins
def test_load_of_a_killed_stream_cannot_undo_later_changes(stream, penstock, source, target):
    source.create("t", ROWS, [(1, 10)])
    stream.after()
    source.execute("UPDATE t SET v = 11")
    target.stand_in.faults.append(Fault.HOLD_COMMIT)
    penstock.launch(stream.pipeline).reach(target.stand_in).end()
    assert stream.after("DELETE FROM t", "INSERT INTO t VALUES (2, 20)") == [(2, 20)]
    assert "PREPARE" not in target.stand_in.labels.values()


@both_stand_ins
def test_row_refused_in_a_later_batch_takes_no_other_row_with_it(stream, source, target):
    source.create("t", ROWS)
    target.create("t", ROWS, below=100)
    stream.define(writing("t", batch={"rows": 2}), max_rejects=1).after()
    assert stream.after("INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (700, 0)") == [(1, 0), (2, 0), (3, 0)]
    assert stream.after("DELETE FROM t WHERE id > 1") == [(1, 0)]
