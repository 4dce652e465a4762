"""Streams under a server."""

import os
import signal

import pytest

from harness.api import wait_for
from support.serving import Webhook, copying, slowly

pytestmark = pytest.mark.parametrize(("source", "target"), [("postgresql", "mysql")], indirect=True)
SLOTS = "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()"


@pytest.fixture
def stream(project, source, target):
    source.create("t", "id int PRIMARY KEY", [(0,)])
    target.create("t", "id int PRIMARY KEY")
    project.add_source("source", source)
    project.add_source("target", target)
    yield project.add_pipeline(copying(mode="stream", between=slowly(50)))
    project.server.stop()


def follows(source, target, key):
    source.insert("t", [(key,)])
    wait_for(lambda: target.rows() == source.rows())


def test_a_stream_outlives_its_process_and_its_server(project, stream, source, target):
    admin, server = project.admin, project.server
    assert admin.post(f"{project.route}/check", text=admin.get(stream)["text"])["problems"] == []
    admin.post(f"{stream}/runs")
    follows(source, target, 1)
    os.kill(*server.workers(), signal.SIGKILL)
    follows(source, target, 2)
    for key, ending in ((3, signal.SIGKILL), (4, signal.SIGTERM)):
        server.stop(ending)
        server.start()
        follows(source, target, key)
    *earlier, current = project.runs()
    assert [run["trigger"] for run in (*earlier, current)] == ["manual"] + ["recovery"] * 3
    wait_for(lambda: admin.get(f"/runs/{current['id']}")["steps"].get("writing", {}).get("rows"))
    wait_for(lambda: b"penstock_stream_lag_seconds{" in admin.fetch("GET", "/metrics").body)

    admin.refused(409, "POST", f"{stream}/reset")
    assert admin.ended(admin.post(f"/runs/{current['id']}/stop"))["status"] == "stopped"
    server.stop()
    server.start()
    admin.put(stream, revision=1, name="renamed")
    assert (len(project.runs()), source.value(SLOTS)) == (4, 1)
    admin.refused(409, "DELETE", "/sources/2")
    admin.post(f"{stream}/reset")
    assert source.value(SLOTS) == 0
    admin.delete("/sources/2")


def test_revoking_stops_a_stream_and_deleting_it_frees_its_slot(project, stream, source, target):
    admin, mei = project.admin, project.add_member("mei", "developer")
    admin.refused(409, "PUT", f"{stream}/schedule", cron="@daily")
    reading, _ = project.grant(1, mei, ["read"]), project.grant(2, mei, ["write"])
    run = mei.post(f"{stream}/runs")
    follows(source, target, 1)
    admin.post(f"/grants/{reading['id']}/revoke")
    assert admin.ended(run)["error"]["needs"][0]["source"] == "source"
    assert len(project.runs()) == 1
    assert admin.delete(stream)["notices"] == []
    assert source.value(SLOTS) == 0


def test_the_lag_of_a_stream_that_is_stuck_reaches_the_webhook(project, stream, source, target):
    with Webhook() as webhook:
        project.admin.put(f"{project.route}/webhook", url=webhook.url, lag_seconds=1)
        run = project.admin.post(f"{stream}/runs")
        wait_for(lambda: project.admin.get(f"/runs/{run['id']}")["lag_ms"] is not None)
        source.insert("t", [(key,) for key in range(2, 2000)])
        event = wait_for(lambda: webhook.events)[0]
    assert (event["event"], event["run_id"], event["lag_ms"] > 1000) == ("stream.lagging", run["id"], True)


def test_a_stream_that_keeps_dying_is_reported(project, stream):
    with Webhook() as webhook:
        project.admin.put(f"{project.route}/webhook", url=webhook.url)
        project.admin.post(f"{stream}/runs")
        for count in (1, 2, 3):
            wait_for(lambda count=count: len(project.runs()) == count and project.runs()[-1]["lag_ms"] is not None)
            os.kill(*project.server.workers(), signal.SIGKILL)
        [event] = wait_for(lambda: webhook.events)
    assert (event["event"], event["attempt"]) == ("run.failed", 3)


def test_a_reset_frees_the_source_that_a_stream_had_before(project, stream, source, target, new_database):
    admin, other = project.admin, new_database("postgresql")
    other.create("t", "id int PRIMARY KEY")
    project.add_source("other", other)
    run = admin.post(f"{stream}/runs")
    follows(source, target, 1)
    admin.post(f"{stream}/stop")
    admin.ended(run)
    admin.put(stream, revision=1, document=copying({"connection": "other"}, mode="stream"))
    project.run(stream, status="failed")
    admin.post(f"{stream}/reset")
    assert (source.value(SLOTS), other.value(SLOTS)) == (0, 0)
