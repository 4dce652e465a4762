"""Tasks and coordinators that die, freeze or come back. Spark is a stand-in here."""

import signal
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest

from harness.faults import Effect, FaultyRelay, Reply, Request
from harness.servers import HOST, free_port
from harness.warehouse import Fault
from support.numbered import KEYED, KEYLESS, assert_each_row_once, create_numbered
from support.program import DEADLINE_SECONDS, pipeline
from support.routes import between, cases
from support.spark import SPLIT, TWINS, descendants, is_alive, signal_all, sockets_of, tasks_under
from support.terminal import Terminal

ROWS = 400
OLD = [(1, "old")]
sql_targets = between(("postgresql", "postgresql"), ("postgresql", "mariadb"))
postgresql = between(("postgresql", "postgresql"))
SENDING = rb"PGCOPY|LOAD DATA|INSERT INTO `[^(]*_(new|rows)`"
TASKS_COMMIT = rb"COMMIT"
MERGE = rb"(?s)INSERT INTO .*SELECT .*_rows"
modes = cases("write", {"create": {"create": True}, "insert": {}, "replace": {"mode": "replace"}})


@pytest.fixture(autouse=True)
def rows(source):
    create_numbered(source, ROWS)


def prepare(target, write):
    """Without a key, nothing but Penstock keeps a row from arriving twice."""
    if "create" not in write:
        target.create("t", KEYLESS, OLD if write else [])


@contextmanager
def broken(spark, source, target, point, effect, write=None, **settings):
    """Gives the run once the fault has struck. Its tasks go one at a time."""
    with FaultyRelay(target.port, point, effect) as relay:
        document = pipeline(source, target.url(via=relay, sslmode="disable"), SPLIT, write, concurrency=1, **settings)
        yield spark.launch(document).reach(relay), relay


def await_end(pids):
    deadline = time.monotonic() + DEADLINE_SECONDS
    while any(map(is_alive, pids)):
        assert time.monotonic() < deadline, "a process has outlived its run"
        time.sleep(0.01)


def assert_loaded_once(target):
    assert_each_row_once(target, ROWS)
    assert target.tables() == ["t"]


@sql_targets
@modes
def test_killed_task_is_retried_alone(spark, source, target, write):
    prepare(target, write)
    with broken(spark, source, target, Reply(SENDING, 2), Effect.HOLD, write, retries=0) as (running, _):
        signal_all(tasks_under(running.process.pid))
        running.finish().succeeded(rows=ROWS)
    assert_loaded_once(target)


@postgresql
def test_task_that_loses_its_connection_is_retried_alone(spark, source, target):
    prepare(target, {})
    with broken(spark, source, target, Request(SENDING, 2), Effect.CUT, retries=0) as (running, _):
        running.finish().succeeded(rows=ROWS)
    assert_loaded_once(target)


@sql_targets
@cases("point", {"request": Request(TASKS_COMMIT, 2), "reply": Reply(TASKS_COMMIT, 2)})
def test_commit_in_doubt_starts_the_load_over(spark, source, target, point):
    write = {"mode": "replace"}
    prepare(target, write)
    with broken(spark, source, target, point, Effect.CUT, write) as (running, _):
        assert "lost while it committed" in running.finish().succeeded(rows=ROWS).stderr
    assert_loaded_once(target)


@between(("postgresql", "starrocks"), ("postgresql", "doris"))
@pytest.mark.parametrize("fault", [Fault.HOLD_START, Fault.HOLD_COMMIT, Fault.HOLD_REPLY], ids=lambda each: each.name)
def test_task_killed_during_its_stream_load(spark, source, target, fault):
    prepare(target, {})
    target.stand_in.faults.extend([Fault.NONE, fault])
    running = spark.launch(pipeline(source, target, SPLIT, concurrency=1, retries=0)).reach(target.stand_in)
    signal_all(tasks_under(running.process.pid))
    running.finish().succeeded(rows=ROWS)
    assert sum(load.rows for load in target.stand_in.loads) == ROWS
    assert_loaded_once(target)


@sql_targets
@modes
def test_frozen_task_that_wakes_after_the_commit_adds_nothing(spark, source, target, write):
    prepare(target, write)
    with FaultyRelay(target.port, Reply(SENDING), Effect.HOLD) as relay:
        document = pipeline(
            source, target.url(via=relay, sslmode="disable"), {}, write, concurrency=1, timeout="2s", retries=0
        )
        running = spark.launch(document, TWINS).reach(relay)
        # Its twin, which waits for a place, has only the one connection to the coordinator.
        zombies = [max(tasks_under(running.process.pid), key=lambda pid: len(sockets_of(pid)))]
        signal_all(zombies, signal.SIGSTOP)
        try:
            relay.release()
            running.finish().succeeded(rows=ROWS)
            assert list(map(is_alive, zombies)) == [True]
        finally:
            signal_all(zombies, signal.SIGCONT)
        await_end(zombies)
    assert_loaded_once(target)


@sql_targets
@cases(
    ("point", "write"),
    {
        "create, in a task": (Reply(SENDING, 2), {"create": True}),
        "replace, in a task": (Reply(SENDING, 2), {"mode": "replace"}),
        "replace, in the merge": (Reply(MERGE), {"mode": "replace"}),
        "insert, in the merge": (Reply(MERGE), {}),
        "insert, after the commit": (Request(rb"DROP TABLE IF EXISTS \S*_rows", 2), {}),
    },
)
def test_rerun_after_the_coordinator_is_killed(spark, source, target, point, write):
    prepare(target, write)
    with broken(spark, source, target, point, Effect.HOLD, write) as (running, _):
        others = descendants(running.process.pid)
        running.end()
        await_end(others)
    if "mode" in write:
        assert target.rows() == OLD
    spark.transfer(source, target, write=write).succeeded()
    assert_loaded_once(target)


@postgresql
def test_rerun_notices_that_committed_rows_have_gone(spark, source, target):
    target.create("t", KEYED, [(0, "someone else's")])
    with broken(spark, source, target, Request(rb"DROP TABLE IF EXISTS \S*_rows", 2), Effect.HOLD) as (running, _):
        running.end()
    target.execute("DELETE FROM t WHERE id > 0")
    spark.transfer(source, target).failed("have since gone")


@postgresql
def test_interrupt_leaves_the_old_rows_and_no_work_table(spark, source, target):
    write = {"mode": "replace"}
    prepare(target, write)
    with broken(spark, source, target, Reply(SENDING, 2), Effect.HOLD, write) as (running, _):
        others = descendants(running.process.pid)
        running.end(signal.SIGINT).failed("interrupted", "No rows were committed")
        await_end(others)
        assert (target.tables(), target.rows()) == (["t"], OLD)


@postgresql
def test_lost_snapshot_starts_the_run_over(spark, source, target):
    prepare(target, {})
    with broken(spark, source, target, Reply(SENDING), Effect.HOLD) as (running, relay):
        holder = f"datname = '{source.name}' AND query = 'SELECT pg_export_snapshot()'"
        assert source.query(f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE {holder}") == [
            (True,)
        ]
        relay.release()
        assert running.finish().succeeded(rows=ROWS).summary["retries"] == 1
    assert_loaded_once(target)


@postgresql
def test_unfinished_run_of_one_machine_is_not_repeated(spark, penstock, source, target):
    source.execute("DROP TABLE t")
    create_numbered(source, 100_000)
    target.create("t", KEYED)
    with FaultyRelay(target.port, Request(SENDING, 2), Effect.HOLD) as relay:
        url = target.url(via=relay, sslmode="disable")
        penstock.launch(pipeline(source, url, concurrency=1)).reach(relay).end()
    spark.transfer(source, target, {}).failed("an unfinished run on one machine")


@postgresql
def test_caller_without_the_key_learns_nothing(spark, penstock, source, target):
    port = free_port()
    with FaultyRelay(target.port, Reply(SENDING), Effect.HOLD) as relay:
        document = pipeline(source, target.url(via=relay, sslmode="disable"), SPLIT, {"create": True})
        running = spark.launch(document, f"spark.penstock.port={port}").reach(relay)
        ticket = f"{HOST} {port} {'00' * 32} 1 0"
        stranger = subprocess.run([penstock.binary, "spark-task"], input=ticket, text=True, capture_output=True)
        assert (stranger.returncode, stranger.stderr) == (1, "error: the connection to the coordinator was lost\n")
        with socket.create_connection((HOST, port)):  # and one that says nothing holds nobody up
            relay.release()
            running.finish().succeeded(rows=ROWS)


@postgresql
def test_cluster_that_runs_no_task(spark, source, target):
    document = pipeline(source, target, write={"create": True})
    spark.run(document, "spark.task.maxFailures=0", "spark.penstock.patience=1s").failed("has run no task for 1s")
    assert target.tables() == []


@postgresql
def test_progress_shows_while_a_task_is_still_running(spark, source, target):
    with FaultyRelay(target.port, Request(TASKS_COMMIT), Effect.HOLD) as relay:
        document = pipeline(source, target.url(via=relay, sslmode="disable"), write={"create": True})
        terminal = Terminal(spark.penstock, "run", spark.penstock.save(document), "--spark", spark.master)
        assert "Wrote" not in terminal.read(until=f"{ROWS} rows  ")
        assert relay.reached.wait(DEADLINE_SECONDS)
        relay.release()
        assert f"Wrote {ROWS} rows" in terminal.finish()
