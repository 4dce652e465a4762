"""Faults in each phase of a stream, under seeded random writes. Each ends with the target equal to the SQL join."""

import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import psycopg
import pymysql
import pytest

from harness.faults import BytesReceived, BytesSent, Effect, FaultyRelay, Reply, Request
from harness.relay import Relay
from support.following import ROWS
from support.routes import between
from support.steps import step, writing

own_servers = between(
    ("mysql_own", "postgresql_own"), ("mariadb_own", "postgresql_own"), ("postgresql_own", "mariadb_own")
)
every_log = between(("mysql", "postgresql"), ("mariadb", "postgresql"), ("postgresql", "mariadb"))
PHASES = ["snapshot", "hand-over", "streaming", "checkpoint"]
ORDERS, CUSTOMERS = 1500, 20
JOIN = [step("join", ["t", "customers"], kind="left", match={"customer": "number"}), writing()]
JOINED = "SELECT t.*, score FROM t LEFT JOIN customers ON customer = number ORDER BY 1"
# A request for the log that waits for more at its end.
OPENING_THE_LOG = rb"(?s)START_REPLICATION|^...\x00(\x12....|\x1e)\x00\x00"


def create_tables(source):
    source.create("t", "id INT PRIMARY KEY, customer INT, note VARCHAR(200)")
    source.create("customers", "number INT PRIMARY KEY, score INT", [(n, n) for n in range(0, CUSTOMERS, 2)])
    source.execute(f"INSERT INTO t SELECT n, n % {CUSTOMERS}, repeat('x', 200) FROM {source.series(ORDERS)}")


def random_statement(pick):
    order, other = (pick.choice([pick.randrange(30), pick.randrange(ORDERS + 200)]) for _ in range(2))
    customer, number = pick.randrange(CUSTOMERS), pick.randrange(10**6)
    return pick.choice(
        [
            f"INSERT INTO t VALUES ({order}, {customer}, 'new {number}')",
            f"UPDATE t SET customer = {pick.choice([customer, 'NULL'])} WHERE id = {order}",
            f"UPDATE t SET note = 'changed {number}' WHERE id BETWEEN {order} AND {order + 3}",
            f"UPDATE t SET id = {other} WHERE id = {order}",
            f"DELETE FROM t WHERE id = {order}",
            f"INSERT INTO customers VALUES ({customer}, {number})",
            f"UPDATE customers SET score = {number} WHERE number = {customer}",
            f"DELETE FROM customers WHERE number = {customer}",
        ]
    )


@contextmanager
def random_writes(source, seed, writers=1):
    """Gives a function that returns once twenty more transactions have committed."""
    done, committed = threading.Event(), threading.Semaphore(0)

    def write(pick):
        while not done.wait(0.05):
            # The server may be restarting.
            with suppress(pymysql.Error, psycopg.Error), source.connect() as connection:
                while not done.wait(0.01):
                    source.query("BEGIN", connection)
                    try:
                        for _ in range(pick.randrange(1, 3)):
                            source.query(random_statement(pick), connection)
                    except (pymysql.IntegrityError, psycopg.IntegrityError):
                        source.query("ROLLBACK", connection)
                    else:
                        source.query("COMMIT", connection)
                        committed.release()

    def wait_for_writes():
        while committed.acquire(blocking=False):
            pass
        assert all(committed.acquire(timeout=60) for _ in range(20))

    with ThreadPoolExecutor(writers) as pool:
        jobs = [pool.submit(write, random.Random(f"{seed} {number}")) for number in range(writers)]
        try:
            wait_for_writes()
            yield wait_for_writes
        finally:
            done.set()
        for job in jobs:
            job.result()


def survive(replica, phase, fault, restart, query):
    source, target = replica.source, replica.target
    with ExitStack() as stack:
        relays = [stack.enter_context(FaultyRelay(side.port, None, Effect.HOLD)) for side in (source, target)]
        replica.pipeline["connections"] = {"source": source.url(via=relays[0]), "target": target.url(via=relays[1])}
        with random_writes(source, f"{phase} {fault}") as wait_for_writes:
            if phase in ("snapshot", "hand-over"):
                relay = relays[0].arm(BytesReceived(200_000) if phase == "snapshot" else Request(OPENING_THE_LOG))
                running = replica.penstock.launch(replica.pipeline)
            else:
                replica.catch_up().succeeded()
                running = replica.running()
                # Between the target's commit and the stream's own.
                relay = relays[1].arm(Request(rb"changed \d") if phase == "streaming" else Reply(rb"(?i)commit"))
            running.reach(relay)
            wait_for_writes()
            match fault:
                case "kill":
                    running.end()
                case "cut":
                    for link in relays[0].links + relays[1].links:
                        link.cut()
                case _:
                    restart(source if fault == "source restart" else target)
            relay.release()
            if fault == "kill":
                running = replica.penstock.launch(replica.pipeline)
            wait_for_writes()
        expected = source.query(query)
        assert running.wait_until(lambda: "t" in target.tables() and target.rows() == expected), running.stderr
        running.end(signal.SIGTERM).succeeded()
        assert replica.after() == expected


@own_servers
@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("fault", ["kill", "cut", "source restart", "target restart"])
def test_join(replica, source, restart, phase, fault):
    create_tables(source)
    survive(replica.define(*JOIN), phase, fault, restart, JOINED)


@every_log
@pytest.mark.parametrize("phase", PHASES)
def test_plain_copy_is_killed(replica, source, phase):
    create_tables(source)
    survive(replica.define(writing("t")), phase, "kill", None, "SELECT * FROM t ORDER BY 1")


@own_servers
def test_hand_over_among_many_writers(replica, source):
    create_tables(source)
    replica.copying({"split_key": "id"})
    for seed in range(2):
        with random_writes(source, seed, writers=6):
            running = replica.penstock.launch(replica.pipeline, "--restart", "--until", "caught-up")
            source.execute("SELECT pg_switch_wal()" if source.family == "postgresql" else "FLUSH BINARY LOGS")
            running.finish().succeeded()
        replica.follows()


class Network(Relay):
    def __init__(self, server_port):
        super().__init__(server_port)
        self.lost = set()

    def lose_links(self):
        """Neither end of the links there are hears from the other again, not even that it has closed."""
        for link in self.links:
            link.cut = lambda: None
            self.lost.add(link)

    def lead_to(self, server_port):
        self._server_port = server_port

    def to_server(self, link, data):
        if link not in self.lost:
            super().to_server(link, data)

    def to_client(self, link, data):
        if link not in self.lost:
            super().to_client(link, data)


@every_log
def test_silent_log_is_noticed(replica, source, target):
    source.create("t", ROWS)
    with Network(source.port) as network:
        replica.copying(timeout="1s").pipeline["connections"]["source"] = source.url(via=network)
        running = replica.running()
        source.execute("INSERT INTO t VALUES (1, 10)")
        assert running.wait_until(lambda: target.rows() == source.rows())
        network.lose_links()
        source.execute("INSERT INTO t VALUES (2, 20)")
        assert running.wait_until(lambda: target.rows() == source.rows()), running.stderr
        assert "silent" in running.stderr


@every_log
def test_another_server_at_the_same_address_stops_the_stream(replica, source, server_url):
    twin = type(source)(server_url(f"{source.scheme}_own"))
    twin.name = source.name
    with twin, Network(source.port) as network:
        source.create("t", ROWS, [(1, 10)])
        twin.create("t", ROWS, [(2, 20)])
        replica.copying().pipeline["connections"]["source"] = source.url(via=network)
        replica.follows()
        network.lead_to(twin.port)
        replica.catch_up().failed("same server as before", "--restart")


@between(("mariadb", "postgresql"), ("postgresql", "postgresql"))
@pytest.mark.measures_memory
def test_transaction_far_larger_than_memory_with_a_kill_half_way(replica, source, target):
    count, size = 150_000, 1500
    source.create("t", "id INT PRIMARY KEY, note TEXT")
    with FaultyRelay(target.port, None, Effect.HOLD) as relay:
        replica.copying(memory="32MB").pipeline["connections"]["target"] = target.url(via=relay)
        running = replica.running()
        relay.arm(BytesSent(count * size // 8))
        source.execute(f"INSERT INTO t SELECT n, repeat('x', {size}) FROM {source.series(count)}")
        running.reach(relay).end()
        relay.release()
        assert target.rows() == []
        running = replica.penstock.launch(replica.pipeline, "--until", "caught-up")
        running.finish().succeeded()
    assert running.peak_megabytes < 150
    assert target.query("SELECT count(*), min(length(note)) FROM t") == [(count, size)]
