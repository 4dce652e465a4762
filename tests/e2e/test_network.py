"""Lost connections are retried, every wait has a deadline, and memory follows the budget."""

import socket

import pytest

from harness.faults import BytesReceived, BytesSent, Effect, FaultyRelay
from harness.relay import Relay
from harness.servers import HOST, free_port
from support.numbered import KEYED, KEYLESS, assert_each_row_once, body, create_numbered
from support.program import pipeline
from support.routes import SERVERS, between, cases, into, out_of

ROWS = 5000
PART_WAY = 200_000  # bytes
cut_or_stall = pytest.mark.parametrize("effect", [Effect.CUT, Effect.HOLD], ids=["cut", "stall"])


@out_of(*SERVERS)
@cut_or_stall
@cases(("columns", "read"), {"split": (KEYED, {"split_key": "id"}), "whole": (KEYLESS, {})})
def test_source_connection_breaks(penstock, source, target, effect, columns, read):
    create_numbered(source, ROWS, columns)
    target.create("t", KEYLESS)
    with FaultyRelay(source.port, BytesReceived(PART_WAY), effect) as relay:
        document = pipeline(source.url(via=relay), target, read, timeout="2s")
        penstock.launch(document).reach(relay).finish().succeeded(rows=ROWS)
    assert_each_row_once(target, ROWS)


@into(*SERVERS)
@cases(
    ("effect", "mode"),
    {
        "cut insert": (Effect.CUT, "insert"),
        "cut upsert": (Effect.CUT, "upsert"),
        "cut replace": (Effect.CUT, "replace"),
        "stall insert": (Effect.HOLD, "insert"),
        "stall replace": (Effect.HOLD, "replace"),
    },
)
def test_target_connection_breaks(penstock, source, target, effect, mode):
    """After a stall the server still holds the first attempt's locks."""
    create_numbered(source, ROWS)
    target.create("t", KEYED, [] if mode == "insert" else [(1, "old")])
    with FaultyRelay(target.port, BytesSent(PART_WAY), effect) as relay:
        document = pipeline(source, target.url(via=relay), {"split_key": "id"}, {"mode": mode}, timeout="2s")
        running = penstock.launch(document).reach(relay)
        if target.scheme == "goldendb":
            # Plain SQL cannot end another session, so here the network recovers once the retry has begun.
            running.wait_until(lambda: "retrying" in running.stderr)
            relay.release()
        running.finish().succeeded(rows=ROWS)
    assert_each_row_once(target, ROWS)
    assert target.tables() == ["t"]


@out_of("mysql", "postgresql")
def test_server_that_stays_away_fails_the_run(penstock, source, target):
    create_numbered(source, ROWS)
    with FaultyRelay(source.port, BytesReceived(PART_WAY), Effect.HOLD) as relay:
        running = penstock.launch(pipeline(source.url(via=relay), target, write={"create": True}, retries=2))
        running.reach(relay)
    running.finish().failed("reading")
    assert "t" not in target.tables()


@pytest.mark.parametrize("scheme", ["mysql", "postgresql"])
@pytest.mark.parametrize("listening", [True, False], ids=["never answers", "nothing listens"])
def test_server_that_cannot_be_reached(penstock, new_database, scheme, listening):
    with socket.create_server((HOST, 0)) as silent:
        port = silent.getsockname()[1] if listening else free_port()
        url = f"{scheme}://someone@{HOST}:{port}/shop"
        result = penstock.transfer(url, new_database("duckdb"), write={"create": True}, timeout="1s", retries=0)
    result.failed("reading", str(port))


@out_of("mysql", "postgresql")
def test_slow_statement_is_not_taken_for_a_stall(penstock, source, target):
    query = {"mysql": "SELECT 1 + sleep(3) AS id", "postgresql": "SELECT 1 AS id FROM pg_sleep(3)"}[source.family]
    penstock.transfer(source, target, {"query": query}, {"create": True}, timeout="1s", retries=0).succeeded(rows=1)
    assert target.rows() == [(1,)]


@out_of("postgresql")
def test_asking_after_a_slow_statement_needs_no_temporary_folder(penstock, source, target, tmp_path):
    (tmp_path / "gone").mkdir()
    penstock.environment["TMPDIR"] = str(tmp_path / "gone")
    read = {"query": "SELECT 1 AS id FROM pg_sleep(2)"}
    running = penstock.launch(pipeline(source, target, read, {"create": True}, timeout="1s", retries=0))
    assert running.wait_until(target.tables)
    (tmp_path / "gone").rmdir()
    running.finish().succeeded(rows=1)


@out_of("mysql", "postgresql")
def test_wrong_password_is_not_retried(penstock, source, target):
    with Relay(source.port) as relay:
        penstock.copy(source.url(via=relay, password="wrong"), target).failed(source.server.username)
    assert len(relay.links) == 1


def create_large_view(database, rows, width):
    database.execute(f"CREATE TABLE numbers AS SELECT n FROM {database.series(rows)}")
    database.execute(f"CREATE VIEW t AS SELECT n AS id, {body('n', width)} AS body FROM numbers")


@between(("mysql", "postgresql"), ("goldendb", "postgresql"), ("postgresql", "mariadb"), ("postgresql", "duckdb"))
@cases(("rows", "width"), {"many rows": (100_000, 4096), "rows of 10 MB": (40, 10_000_000)})
@pytest.mark.measures_memory
def test_memory_stays_under_the_default_budget(penstock, source, target, rows, width):
    create_large_view(source, rows, width)
    running = penstock.start("copy", source, target, "--table", "t", "--json")
    result = running.finish()
    assert 0 < running.peak_megabytes < 256
    if target.family == "duckdb" and width > 1_000_000:
        # DuckDB stores 2,048 rows at a time, so it can keep to the budget only by refusing.
        result.failed("settings.memory")
        assert target.tables() == []
    else:
        result.succeeded(rows=rows)
        assert_each_row_once(target, rows, width=width)


@between(("mariadb", "postgresql"), ("postgresql", "postgresql"))
@pytest.mark.measures_memory
def test_stalled_target_holds_the_source_back(penstock, source, target):
    create_large_view(source, 50_000, 4096)
    with FaultyRelay(target.port, BytesSent(PART_WAY), Effect.HOLD) as relay:
        settings = {"memory": "64MB", "timeout": "3s", "retries": 0}
        running = penstock.launch(pipeline(source, target.url(via=relay), write={"create": True}, **settings))
        running.reach(relay).finish().failed("writing")
    assert 0 < running.peak_megabytes < 100
