"""On a real standalone cluster. An application takes many seconds to start, so each test checks several things."""

import json
import re
from pathlib import Path

import pytest

from harness.faults import Effect, FaultyRelay, Reply
from harness.install import conda_prefix
from harness.servers import PASSWORD
from harness.spark import SparkCluster, fetch, kill_session, session_of
from support.numbered import KEYLESS, assert_each_row_once, create_numbered
from support.program import pipeline
from support.routes import between
from support.spark import SPLIT, OnSpark, descendants, proc_text, sockets_of, tasks_under
from support.steps import reading, step, writing

pytestmark = pytest.mark.xdist_group("spark")

ROWS = 20_000
DEFAULTS = {"spark.executor.memory": "512m", "spark.eventLog.compress": "false", "spark.ui.port": "0"}
LISTENING = "0A"


@pytest.fixture(scope="module")
def cluster():
    with SparkCluster(conda_prefix("spark"), defaults=DEFAULTS) as started:
        yield started


@pytest.fixture
def spark(penstock, cluster, monkeypatch):
    monkeypatch.setattr("support.program.DEADLINE_SECONDS", 300)  # three JVMs start beside the other tests
    penstock.environment |= cluster.environment
    return OnSpark(penstock, cluster.url)


class EventLog:
    def __init__(self, folder):
        self.folder = folder / "events"
        self.folder.mkdir()
        self.settings = ["spark.eventLog.enabled=true", f"spark.eventLog.dir={self.folder}"]

    def text(self):
        return "".join(file.read_text() for file in self.folder.rglob("events_*"))

    def of_kind(self, kind):
        whole_lines = self.text().split("\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if event["Event"] == f"SparkListener{kind}"]


def listening_addresses(pids):
    inodes = {inode for pid in pids for inode in sockets_of(pid)}
    rows = [line.split() for table in ("tcp", "tcp6") for line in Path(f"/proc/net/{table}").read_text().splitlines()]
    return [row[1].partition(":")[0] for row in rows if row[3] == LISTENING and row[9] in inodes]


def texts_under(folder):
    names = ("*.log", "stdout", "stderr", "*.py")
    return [file.read_text(errors="replace") for name in names for file in folder.rglob(name)]


@between(("postgresql", "mysql"))
def test_speculative_task_overtakes_one_that_hangs(spark, penstock, source, target):
    create_numbered(source, ROWS)
    source.execute("ALTER TABLE t ADD made timestamptz DEFAULT '2024-01-01 00:00+00'")
    target.create("t", KEYLESS + ", made DATETIME")
    penstock.environment["TZ"] = "Asia/Kathmandu"  # the workers have another
    events = EventLog(penstock.folder)
    speculation = ["spark.speculation=true", "spark.speculation.quantile=0.5", "spark.speculation.multiplier=1"]
    with FaultyRelay(target.port, Reply(rb"LOAD DATA|INSERT INTO `[^(]*_rows`"), Effect.HOLD) as relay:
        url = target.url(via=relay, sslmode="disable")
        document = pipeline(source, url, SPLIT, {"time_zone": "local"}, timeout="10min", retries=0)
        settings = [*speculation, "spark.speculation.efficiency.enabled=false", "spark.ui.enabled=false"]
        spark.run(document, *settings, *events.settings).succeeded(rows=ROWS)
        assert relay.reached.is_set()
    ends = events.of_kind("TaskEnd")
    assert any(end["Task Info"]["Speculative"] and end["Task End Reason"]["Reason"] == "Success" for end in ends)
    assert target.value("SELECT count(*) FROM t WHERE made = '2024-01-01 05:45'") == ROWS
    assert_each_row_once(target, ROWS)
    assert target.tables() == ["t"]


# Last, as it leaves one worker.
@pytest.mark.parametrize("steps", [("postgresql", "postgresql")], indirect=True, ids=["postgresql"])
def test_worker_killed_in_a_replace(spark, penstock, cluster, steps):
    source, target = steps.source, steps.target
    create_numbered(source, ROWS)
    source.insert("t", [(ROWS + 1, "too long" * 20)])
    source.create("kinds", "kind BIGINT, label TEXT", [(0, "even"), (1, "odd")])
    target.create("t", "id BIGINT, body VARCHAR(96), label TEXT", [(0, "old", "old")])
    events = EventLog(penstock.folder)
    secrets = (PASSWORD, "the key of the mask", "a secret of Spark's")
    penstock.environment["MASK_KEY"] = secrets[1]
    with FaultyRelay(target.port, Reply(b"PGCOPY", 2), Effect.HOLD) as relay:
        steps.target = target.url(via=relay, sslmode="disable")
        document = steps.document(
            reading("t", **SPLIT),
            step("compute", "t", "sorted", fields={"kind": "id % 2", "hidden": "body"}),
            step("mask", "sorted", "masked", fields=["hidden"], key="${env:MASK_KEY}"),
            step("join", ["masked", "kinds"], match={"kind": "kind"}),
            writing(mode="replace"),
            max_rejects=1,
            timeout="10min",
            retries=0,
        )
        running = spark.launch(document, f"spark.hadoop.some.password={secrets[2]}", *events.settings).reach(relay)
        source.execute("DELETE FROM t WHERE id % 2 = 0")
        assert target.rows() == [(0, "old", "old")]

        api = re.search(r"http://\S+", running.stderr)[0] + "/api/v1/applications"
        api += "/" + json.loads(fetch(api))[0]["id"]
        pages = [fetch(f"{api}/{page}") for page in ("environment", "jobs", "stages?details=true", "allexecutors")]
        assert "to_t: public.t" in pages[1]
        pids = [running.process.pid, *descendants(running.process.pid)]
        pids += [pid for daemon in cluster.daemons for pid in session_of(daemon.pid)]
        seen = [*pages, *(proc_text(pid, "cmdline") for pid in pids), *texts_under(penstock.folder / "home" / "spark")]
        addresses = listening_addresses(pids)
        assert len(addresses) > 6
        assert all(address.endswith("7F") for address in addresses), "a port is open beyond loopback"

        def only_the_held_task_is_left():
            [job] = json.loads(fetch(f"{api}/jobs"))
            return job["numCompletedTasks"] == job["numTasks"] - 1

        assert running.wait_until(only_the_held_task_is_left)
        [worker] = [worker for worker in cluster.workers if tasks_under(worker.pid)]
        kill_session(worker)
        summary = running.finish().succeeded().summary

    assert [summary[f"rows_{name}"] for name in ("read", "written", "rejected")] == [ROWS + 3, ROWS, 1]
    assert json.loads(Path(summary["rejects"], "to_t.jsonl").read_text())["id"] == str(ROWS + 1)
    assert_each_row_once(target, ROWS)
    assert target.value("SELECT count(*) FROM t WHERE label = (ARRAY['even', 'odd'])[id % 2 + 1]") == ROWS
    assert target.tables() == ["t"]
    assert "ExecutorLostFailure" in [end["Task End Reason"]["Reason"] for end in events.of_kind("TaskEnd")]
    seen += [events.text(), json.dumps(cluster.status()), *texts_under(cluster.folder)]
    assert [secret for secret in secrets if any(secret in text for text in seen)] == []
