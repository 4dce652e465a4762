"""`max_rejects` sets bad rows aside, and nothing else."""

import json
from pathlib import Path

from harness.faults import BytesSent, Effect, FaultyRelay
from support.program import pipeline
from support.routes import SERVERS, cases, every_output, into

LOOSE = "id INTEGER PRIMARY KEY, code VARCHAR(20), amount DECIMAL(12,3)"
TIGHT = "id INTEGER PRIMARY KEY, code VARCHAR(20) NOT NULL, amount DECIMAL(5,2)"


def rejects(result):
    files = sorted(Path(result.summary["rejects"]).glob("*.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    return sorted(rows, key=lambda row: int(row["id"]))


def counts(result):
    return [result.succeeded().summary[name] for name in ("rows_read", "rows_written", "rows_rejected")]


def three_bad_rows(source, target):
    good = [(n, "ok", 1.5) for n in range(4, 101)]
    source.create("t", LOOSE, [(1, None, 1), (2, "rounded", 1.234), (3, "large", 1000), *good])
    target.create("t", TIGHT)


@every_output
def test_bad_rows_are_set_aside_and_can_be_fed_back(penstock, source, target):
    three_bad_rows(source, target)
    result = penstock.transfer(source, target, max_rejects=3)
    assert counts(result) == [100, 97, 3]
    rows = rejects(result)
    found = [(row["_reject"]["step"], row["_reject"]["key"], row["_reject"]["column"]) for row in rows]
    assert found == [("writing", "id=1", "code"), ("writing", "id=2", "amount"), ("writing", "id=3", "amount")]
    assert "rounded" in rows[1]["_reject"]["reason"]
    assert rows[1]["amount"] == "1.234"

    fixed = penstock.folder / "fixed.jsonl"
    fixed.write_text("".join(json.dumps(row | {"code": "fixed", "amount": "9.99"}) + "\n" for row in rows))
    document = pipeline(source, target)
    document["steps"][0] = {"name": "reading", "type": "input", "path": str(fixed)}
    assert "no column" not in penstock.run(document).succeeded(rows=3).stderr
    assert target.value("SELECT count(*) FROM t WHERE code = 'fixed'") == 3


@into("postgresql")
@cases(("limit", "passes"), {"2": (2, False), "2.9%": ("2.9%", False), "3%": ("3%", True)})
def test_a_run_past_the_limit_writes_nothing(penstock, source, target, limit, passes):
    three_bad_rows(source, target)
    result = penstock.transfer(source, target, max_rejects=limit)
    result.succeeded() if passes else result.failed("max_rejects")
    assert target.value("SELECT count(*) FROM t") == (97 if passes else 0)


@into("mysql", "mariadb", "postgresql")
def test_rows_that_the_server_refuses_are_found(penstock, source, target):
    source.execute(f"CREATE TABLE t AS SELECT n AS id, n % 5000 AS rest FROM {source.series(20000)}")
    target.create("t", "id INTEGER PRIMARY KEY, rest INTEGER CHECK (rest <> 0)", [(1, 77), (12345, 77)])
    result = penstock.transfer(source, target, max_rejects=10)
    assert counts(result) == [20000, 19994, 6]
    assert [row["id"] for row in rejects(result)] == ["1", "5000", "10000", "12345", "15000", "20000"]
    assert target.query("SELECT count(*), sum(CASE WHEN id IN (1, 12345) THEN rest END) FROM t") == [(19996, 154)]


@into("postgresql")
def test_bytes_survive_being_fed_back(penstock, source, target):
    source.execute(
        "CREATE TABLE t (id INT PRIMARY KEY, code CHAR(1), data BLOB)", "INSERT t VALUES (1, NULL, X'00FF5C')"
    )
    target.create("t", "id INTEGER, code TEXT NOT NULL, data BYTEA")
    [row] = rejects(penstock.transfer(source, target, max_rejects=1).succeeded())
    (penstock.folder / "fixed.jsonl").write_text(json.dumps(row | {"code": "x"}))
    document = pipeline(source, target)
    document["steps"][0] = {"name": "reading", "type": "input", "path": "fixed.jsonl"}
    penstock.run(document).succeeded(rows=1)
    assert target.rows() == [(1, "x", b"\x00\xff\\")]


@into(*SERVERS)
def test_a_lost_connection_is_no_bad_row_and_doubles_none(penstock, source, target):
    source.execute(f"CREATE TABLE t AS SELECT n AS id, NULLIF(n % 10000, 7) AS rest FROM {source.series(40000)}")
    target.create("t", "id INTEGER, rest INTEGER NOT NULL")
    with FaultyRelay(target.port, BytesSent(200_000), Effect.CUT) as relay:
        result = penstock.transfer(source, target.url(via=relay), max_rejects=100)
        assert relay.reached.is_set()
    assert counts(result) == [40000, 39996, 4]
    assert [row["id"] for row in rejects(result)] == ["7", "10007", "20007", "30007"]
    assert target.value("SELECT count(*) FROM t") == 39996


@into("mysql", "postgresql")
def test_a_missing_privilege_is_no_bad_row(penstock, source, target):
    three_bad_rows(source, target)
    reader = target.url(user=target.add_account("SELECT"))
    result = penstock.transfer(source, reader, {"filter": "id > 3"}, max_rejects="100%").failed("denied")
    assert result.summary["rows_rejected"] == 0
