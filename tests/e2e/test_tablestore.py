"""Against the stand-in of tests/harness/tablestore. Its tables are read back through the official SDK."""

import json

import pytest

from harness.servers import PASSWORD
from harness.tablestore import Tablestore
from support.program import pipeline
from support.streams import RandomWriter, Stream

ID = {"id": "INTEGER"}
UPSERT = {"mode": "upsert"}


@pytest.fixture(scope="module")
def stand_in():
    with Tablestore() as running:
        yield running


@pytest.fixture
def store(stand_in):
    stand_in.ask("reset")
    yield stand_in
    stand_in.ask("release")
    assert stand_in.status()["refusals"] == []


@pytest.fixture
def source(new_database):
    return new_database("postgresql")


def numbered(source, count):
    source.create("t", "id INT PRIMARY KEY, v TEXT")
    source.execute(f"INSERT INTO t SELECT n, 'v' || n FROM {source.series(count)}")
    return [{"id": n, "v": f"v{n}"} for n in range(1, count + 1)]


def test_creates_a_table_and_keeps_every_type_exactly(penstock, source, store):
    source.create(
        "t",
        "region TEXT, id BIGINT, code BYTEA, yes BOOL, f4 REAL, f8 FLOAT8, price NUMERIC(30,4), day DATE, "
        "at TIMESTAMPTZ, doc JSONB, raw BYTEA, memo TEXT, PRIMARY KEY (region, id, code)",
        [
            ("东", -(2**63), "\\x00ff", "t", 0.1, 0.30000000000000004, "12345678901234567890.1200", "2024-02-29",
             "2024-01-02 03:04:05.678901+00", '{"a": 1}', "\\x80", ""),
            ("西", 2**63 - 1, "\\x01", *[None] * 9),
        ],
    )  # fmt: skip
    document = pipeline(source, store, write={"create": {"properties": {"time_to_live": 86400}}})
    penstock.run(document).succeeded(rows=2)
    assert store.items() == [
        {"region": "东", "id": -(2**63), "code": b"\0\xff", "yes": True, "f4": 0.1, "f8": 0.30000000000000004,
         "price": "12345678901234567890.1200", "day": "2024-02-29", "at": "2024-01-02 03:04:05.678901+00",
         "doc": '{"a": 1}', "raw": b"\x80", "memo": ""},
        {"region": "西", "id": 2**63 - 1, "code": b"\1"},
    ]  # fmt: skip
    assert store.status()["keys"] == {"t": [("region", "STRING"), ("id", "INTEGER"), ("code", "BINARY")]}
    assert store.status()["lifetimes"] == {"t": 86400}
    penstock("verify", penstock.save(document)).succeeded()


def test_ddl_prints_the_table_and_creates_it(penstock, source, store):
    numbered(source, 1)
    file = penstock.save(pipeline(source, store))
    printed = penstock("ddl", file, "--step", "writing").succeeded().stdout
    assert ("id INTEGER PARTITION KEY" in printed, "v STRING ATTRIBUTE" in printed) == (True, True)
    assert store.status()["keys"] == {}
    penstock("ddl", file, "--step", "writing", "--execute").succeeded()
    assert store.status()["keys"] == {"t": [("id", "INTEGER")]}


def test_requests_keep_within_the_limits(penstock, source, store):
    rows = numbered(source, 1500)
    source.execute("UPDATE t SET v = repeat('x', 1500000) WHERE id <= 4")
    penstock.copy(source, store).succeeded(rows=1500)
    assert [row | {"v": len(row["v"])} for row in store.items()[:4]] == [{"id": n, "v": 1500000} for n in (1, 2, 3, 4)]
    assert store.items()[4:] == rows[4:]
    assert (max(store.status()["writes"]), sum(store.status()["writes"])) == (200, 1500)


@pytest.mark.parametrize("mode", ["insert", "upsert"])
@pytest.mark.parametrize("fault", ["busy", "busy_rows", "timeout_rows", "no_reply", "gateway"])
def test_a_passing_fault_costs_no_row_and_makes_no_conflict(penstock, source, store, fault, mode):
    rows = numbered(source, 10)
    store.create("t", ID)
    store.plan_faults(fault, fault)
    assert penstock.transfer(source, store, write={"mode": mode}).succeeded(rows=10).summary["retries"] == 0
    assert store.items() == rows
    assert store.status()["writes"] == ([10, 5, 3] if fault.endswith("_rows") else [10, 10, 10])


def test_insert_changes_no_row_that_exists_however_often_it_runs(penstock, source, store):
    numbered(source, 3)
    store.create("t", ID)
    store.put("t", {"id": 2, "v": "v2"})
    for _ in range(2):
        penstock.transfer(source, store).failed("duplicate key", "id=2")
    result = penstock.transfer(source, store, max_rejects=1).succeeded()
    assert (result.summary["rows_rejected"], [row["id"] for row in store.items()]) == (1, [1, 2, 3])


def test_insert_does_not_take_a_racing_writers_row_for_its_own(penstock, source, store):
    numbered(source, 1)
    store.create("t", ID)
    store.plan_faults("race")
    for _ in range(2):
        penstock.transfer(source, store).failed("duplicate key")
    assert store.items() == [{"id": 1, "by": "another"}]


def test_a_repeated_key_fails_an_insert_and_its_last_row_wins_an_upsert(penstock, source, store):
    source.create("t", "id INT, v TEXT", [(1, "first"), (1, "last")])
    store.create("t", ID)
    penstock.transfer(source, store).failed("the input has it twice")
    assert store.items() == [{"id": 1, "v": "first"}]
    penstock.transfer(source, store, write=UPSERT).succeeded()
    assert store.items() == [{"id": 1, "v": "last"}]


def test_insert_completes_after_a_kill(penstock, source, store):
    rows = numbered(source, 500)
    store.create("t", ID)
    store.plan_faults(None, "hold")
    running = penstock.launch(pipeline(source, store))
    assert running.wait_until(lambda: store.ask("holding"))
    running.end()
    penstock.transfer(source, store).succeeded()
    assert store.items() == rows
    penstock.transfer(source, store).failed("duplicate key")


def test_upsert_keeps_other_attributes_unless_it_puts_rows(penstock, source, store):
    source.create("t", "id INT PRIMARY KEY, v TEXT", [(1, "new"), (2, None), (3, None)])
    store.create("t", ID)
    store.put("t", {"id": 1, "v": "old", "other": 1}, {"id": 2, "v": "old", "other": 2})
    penstock.transfer(source, store, write=UPSERT).succeeded(rows=3)
    assert store.items() == [{"id": 1, "v": "new", "other": 1}, {"id": 2, "other": 2}, {"id": 3}]
    penstock.transfer(source, f"{store}?put_rows=true", write=UPSERT).succeeded(rows=3)
    assert store.items() == [{"id": 1, "v": "new"}, {"id": 2}, {"id": 3}]


def test_bad_rows_are_set_aside(penstock, source, store):
    source.create("t", "id TEXT PRIMARY KEY, n TEXT, v TEXT, f FLOAT8")
    source.insert("t", [("a", "1", "refused", 1), ("b", "2", "good", 1), ("c", "x", "", 1), ("d", "4", "", "NaN")])
    source.execute("INSERT INTO t VALUES (repeat('k', 1025), '5', '', 1), ('f', '6', repeat('x', 2097153), 1)")
    store.create("t", {"id": "STRING"}, defined={"n": "INTEGER"})
    store.plan_faults("bad_row", "bad_row")
    result = penstock.transfer(source, store, write=UPSERT, max_rejects=5).succeeded()
    assert (result.summary["rows_rejected"], store.items()) == (5, [{"id": "b", "n": 2, "v": "good", "f": 1.0}])
    [file] = (penstock.folder / "home/rejects").glob("*/*.jsonl")
    reasons = " ".join(json.loads(line)["_reject"]["reason"] for line in file.read_text().splitlines())
    assert [word in reasons for word in ("OTSOutOfRowSizeLimit", "not finite", "too long", "2 MB")] == [True] * 4


def test_verify_finds_differences_and_repairs_them(penstock, source, store):
    rows = numbered(source, 900)
    document = pipeline(source, store, write={"create": True})
    penstock.run(document).succeeded()
    store.put("t", {"id": 800, "v": "changed"}, {"id": 5000, "v": "extra"})
    penstock("verify", penstock.save(document)).failed(codes=(3,))
    penstock("verify", penstock.save(document), "--repair", "--delete-extra").succeeded()
    assert store.items() == rows


def test_reads_a_table_and_misses_no_attribute(penstock, source, store):
    numbered(source, 1001)
    penstock.copy(source, store).succeeded()
    penstock.copy(store, source, "--to", "back").succeeded(rows=1001)
    assert source.rows("back") == source.rows()
    store.put("t", {"id": 2000, "late": 7})
    penstock.copy(store, source, "--to", "again").failed("late", "`fields`")
    read = {"fields": [{"name": "late", "type": "int"}]}
    penstock.transfer(store, source, read, {"table": "late", "create": True}).succeeded(rows=1002)
    assert source.rows("late")[:2] == [(7,), (None,)]


def test_what_cannot_work_is_refused_before_any_write(penstock, source, store):
    numbered(source, 1)
    store.create("t", ID, allow_update=False)
    store.create("counted", {"id": "INTEGER", "serial": "AUTO"})
    source.create("keyless", "v TEXT")
    source.create("odd", 'id INT PRIMARY KEY, "名" TEXT')
    penstock.transfer(source, store, write={"mode": "replace"}).refused("cannot replace", "upsert")
    penstock.transfer(source, store, write=UPSERT).refused("put_rows=true")
    penstock.transfer(source, store, write={"table": "counted"}).refused("auto-increment")
    penstock.copy(source, store, table="keyless").refused("key columns")
    penstock.copy(source, store, table="odd").refused("名", "rename")
    penstock.transfer(store, source, {"filter": "id = 1"}).refused("filter step")
    assert store.status()["writes"] == []


def test_signatures_count_both_ways(penstock, source, store):
    numbered(source, 1)
    result = penstock.copy(source, str(store).replace(PASSWORD, "wrong-secret")).failed("OTSAuthFailed", "access key")
    assert "wrong-secret" not in result.stderr
    store.create("t", ID)
    penstock("tables", str(store).replace(PASSWORD, f"{PASSWORD}:session-token")).succeeded()
    assert store.ask("last_token") == "session-token"
    store.plan_faults("forged")
    penstock.copy(source, store).failed("not signed")


@pytest.mark.parametrize("system", ["mysql", "postgresql"])
def test_a_stream_takes_deletes_key_changes_truncate_and_a_kill(penstock, new_database, store, system):
    def rows():
        return [(row["id"], row.get("k"), row.get("v")) for row in store.items()]

    source = new_database(system)
    writer = RandomWriter(source, ["t"])
    stream = Stream(penstock, source, store).define({"name": "result", "type": "select", "from": "t"})
    for round_number in range(3):
        writer.write(40)
        if round_number == 2:
            store.plan_faults("hold")
            running = penstock.launch(stream.pipeline)
            assert running.wait_until(lambda: store.ask("holding"))
            running.end()
        stream.catch_up().succeeded()
        assert rows() == source.rows()
    source.execute("TRUNCATE t", "INSERT INTO t VALUES (99, NULL, NULL)")
    stream.catch_up().succeeded()
    assert rows() == [(99, None, None)]
