"""Runs as child processes: watching, stopping, crashes, pruning and backups."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

from harness.api import Client, wait_for
from support.serving import Project, Webhook, copying, file_step, slowly

DAY = 86_400_000
NUMBERS = "n\n" + "".join(f"{n}\n" for n in range(1000))
PAIR = pytest.mark.parametrize(("source", "target"), [("mysql", "postgresql")], indirect=True)


def test_rows_are_counted_on_every_edge(project):
    project.upload("数 字.csv", NUMBERS)
    steps = [
        {"name": "all", "type": "input", "path": "数 字.csv"},
        {"name": "some", "type": "filter", "from": "all", "where": "n < ${most}"},
        {"name": "small", "type": "route", "from": "some", "where": "n < 10"},
        {"name": "total", "type": "aggregate", "from": "small.false", "fields": {"rows": "count(*)"}},
        {"name": "first", "type": "output", "from": "small.true", "path": "small_${bizdate}.csv"},
        {"name": "second", "type": "output", "from": "total", "path": "total.csv"},
    ]
    pipeline = project.add_pipeline({"steps": steps})
    assert "most" in project.admin.refused(400, "POST", f"{pipeline}/runs")["message"]
    run = project.run(pipeline, params={"most": 100}, bizdate="2024-02-29")
    assert {name: step["rows"] for name, step in run["steps"].items()} == {
        "all": 1000,
        "some": 100,
        "small": 100,
        "small.true": 10,
        "small.false": 90,
        "total": 1,
        "first": 10,
        "second": 1,
    }
    assert (project.download("total.csv"), len(project.download("small_20240229.csv").split())) == ("rows\n90\n", 11)
    first, last = project.admin.items(f"/runs/{run['id']}/log")
    assert last["text"] == "Done: 1000 rows read, 11 written and 0 rejected."
    assert project.admin.items(f"/runs/{run['id']}/log", after=first["id"]) == [last]
    assert project.admin.items(f"/runs/{run['id']}/samples")[-1]["rows_written"] == 11


@PAIR
def test_rejects_and_differences_are_for_those_who_may_read(project, source, target):
    source.create("t", "id int PRIMARY KEY, note text", [(1, "a"), (2, "too long"), (3, "also long")])
    target.create("t", "id int PRIMARY KEY, note varchar(3)")
    project.add_source("source", source)
    project.add_source("target", target)
    viewer = project.add_member("vera", "viewer")
    pipeline = project.add_pipeline(copying(settings={"max_rejects": 5}))
    rejects = f"/runs/{project.run(pipeline)['id']}/rejects"
    page = project.admin.get(rejects, offset=1, limit=1)
    [reject] = page["items"]
    assert (page["total"], reject["column"], reject["row"]) == (2, "note", {"id": "3", "note": "also long"})
    assert [need["source"] for need in viewer.refused(403, "GET", rejects)["needs"]] == ["source"]

    source.execute("DELETE FROM t WHERE id > 1", "UPDATE t SET note = 'b'")
    verified = project.run(pipeline, kind="verify")
    [table] = verified["verify"]
    assert (table["matches"], table["changed"], table["listed"][0]["key"]) == (False, 1, "id=1")
    assert viewer.get(f"/runs/{verified['id']}")["verify"][0]["listed"] == []
    assert project.run(pipeline, kind="verify", repair=True)["verify"][0]["matches"]
    assert target.rows() == [(1, "b")]


@PAIR
@pytest.mark.parametrize("ending", ["stop", "worker killed", "server killed", "server stopped"])
def test_a_run_that_is_cut_short_resumes(project, source, target, ending):
    admin, server = project.admin, project.server
    source.create("t", "id int PRIMARY KEY", [(n,) for n in range(1000)])
    target.create("t", "id int")
    project.add_source("source", source)
    project.add_source("target", target)
    pipeline = project.add_pipeline(copying(between=slowly(10)))
    run = project.start_slow_run(pipeline)
    admin.refused(409, "POST", f"{pipeline}/runs")
    admin.refused(409, "DELETE", pipeline)
    assert 'penstock_run_rows_read{project="sales",pipeline="p1"' in admin.fetch("GET", "/metrics").body.decode()
    admin.put(pipeline, revision=1, document=copying(between=slowly(10**6)))
    [worker] = server.workers()

    if ending == "stop":
        admin.post(f"/runs/{run['id']}/stop")
    elif ending == "worker killed":
        os.kill(worker, signal.SIGKILL)
    else:
        assert server.stop(signal.SIGKILL if ending == "server killed" else signal.SIGTERM) in (0, -signal.SIGKILL)
        server.start()
    assert admin.ended(run)["status"] == ("stopped" if ending == "stop" else "failed")
    assert admin.ended(admin.post(f"/runs/{run['id']}/resume"))["status"] == "succeeded"
    assert target.rows() == [(n,) for n in range(1000)]


def test_runs_wait_for_a_place(project):
    admin = project.admin
    admin.patch("/settings", max_concurrent_runs=1)
    project.upload("a.csv", NUMBERS)
    slow = project.start_slow_run(project.add_pipeline(copying(file_step("a.csv"), file_step("b.csv"), slowly())))
    quick = [project.add_pipeline(copying(file_step("a.csv"), file_step(name))) for name in ("c.csv", "d.csv")]
    waiting, dropped = (admin.post(f"{pipeline}/runs") for pipeline in quick)
    assert admin.post(f"/runs/{dropped['id']}/stop")["status"] == "stopped"
    admin.post(f"/runs/{slow['id']}/stop")
    assert admin.ended(waiting)["started_at"] >= admin.ended(slow)["ended_at"]
    assert [file["name"] for file in admin.items(f"{project.route}/uploads")] == ["a.csv", "c.csv"]


def test_a_failure_reaches_the_webhook_and_the_metrics(project):
    outsider = project.server.add_user(project.admin, "olga")
    with Webhook() as webhook:
        assert "secret-token" not in str(project.admin.put(f"{project.route}/webhook", url=webhook.url))
        assert project.admin.post(f"{project.route}/webhook/test") == {"status": 204}
        run = project.run(project.add_pipeline(copying(file_step("a.csv"), file_step("b.csv"))), status="failed")
        [event] = wait_for(lambda: webhook.events[1:])
    assert (event["event"], event["run_id"], event["error"]["step"]) == ("run.failed", run["id"], "reading")
    metrics = project.admin.fetch("GET", "/metrics").body.decode().splitlines()
    assert 'penstock_runs{status="failed"} 1' in metrics
    assert 'penstock_last_run_succeeded{project="sales",pipeline="p1",environment="prod"} 0' in metrics
    assert b"sales" not in outsider.fetch("GET", "/metrics").body
    assert Client(project.server).fetch("GET", "/metrics").status == 401


def test_old_runs_are_pruned_with_their_rejects(serve):
    project = Project(serve(clock=DAY))
    project.admin.patch("/settings", keep_run_days=7)
    project.upload("a.csv", "n\n1\nx\n")
    read = file_step("a.csv") | {"fields": "n,int"}
    pipeline = project.add_pipeline(copying(read, file_step("b.csv"), settings={"max_rejects": 1}))
    project.run(pipeline)
    project.server.set_clock(5 * DAY)
    kept = project.run(pipeline)
    project.server.set_clock(9 * DAY)
    wait_for(lambda: [run["id"] for run in project.runs()] == [kept["id"]])
    wait_for(
        lambda: [folder.name for folder in (project.server.home / "server/rejects").iterdir()] == [str(kept["id"])]
    )


@pytest.mark.parametrize("source", ["mysql"], indirect=True)
def test_the_backup_of_a_live_server_restores(project, source, serve, penstock, tmp_path):
    source.create("t", "id int PRIMARY KEY", [(1,)])
    project.add_source("source", source)
    embedded = project.add_source("target")
    project.upload("a.csv", NUMBERS)
    pipeline = project.add_pipeline(copying(write={"create": True, "mode": "upsert"}))
    project.run(pipeline)
    live = project.start_slow_run(project.add_pipeline(copying(file_step("a.csv"), file_step("b.csv"), slowly())))
    assert "is running" in penstock("backup", tmp_path / "backup").succeeded().stderr
    penstock("backup", tmp_path / "backup").refused("already holds")

    project.server = serve(tmp_path / "backup")
    project.admin = Client(project.server, project.admin.headers)
    assert project.admin.get(f"/runs/{live['id']}")["status"] == "failed"
    assert project.download("a.csv") == NUMBERS
    assert [table["name"] for table in project.admin.items(f"/sources/{embedded}/tables")] == ["t"]
    assert project.run(pipeline, kind="verify")["verify"][0]["matches"]


def test_a_backup_keeps_its_marks_in_another_folder(project, serve, penstock, tmp_path):
    project.add_source("source")
    project.upload("a.csv", "n\n1\n2\n")
    project.run(project.add_pipeline(copying(file_step("a.csv"), {"connection": "source", "create": True})))
    pipeline = project.add_pipeline(copying({"incremental": "n"}, file_step("${part}.csv")))
    assert project.run(pipeline, params={"part": "a1"})["rows_written"] == 2
    penstock("backup", tmp_path / "backup").succeeded()
    project.admin = Client(serve(tmp_path / "backup"), project.admin.headers)
    assert project.run(pipeline, params={"part": "a2"})["rows_written"] == 0


def test_parameters_keep_their_digits_and_null_is_not_given(project):
    project.upload("a.csv", "n\n1\n")
    pipeline = project.add_pipeline(copying(file_step("a.csv"), file_step("${a}_${b}.csv"), params={"b": "usual"}))
    body = b'{"params": {"a": 12345678901234567.80, "b": null}}'
    project.admin.ended(project.admin.fetch("POST", f"/api/v1{pipeline}/runs", body).json)
    assert project.download("12345678901234567.80_usual.csv") == "n\n1\n"


def test_projects_take_turns_at_their_webhooks_and_a_crash_loses_no_alert(project):
    other = Project(project.server, project.admin, name="other")
    failing = copying(file_step("a.csv"), file_step("b.csv"))
    with Webhook(status=500) as broken, Webhook() as working:
        project.admin.put(f"{project.route}/webhook", url=broken.url)
        project.admin.put(f"{other.route}/webhook", url=working.url)
        project.admin.post(f"{project.add_pipeline(failing)}/backfill", **{"from": "20240101", "to": "20240108"})
        runs = project.settled_runs(8)
        other.run(other.add_pipeline(failing), status="failed")
        wait_for(lambda: working.events)
        assert runs[-1]["id"] not in [event["run_id"] for event in broken.events]
        project.server.stop(signal.SIGKILL)
        broken.status = 204
        project.server.start()
        wait_for(lambda: {event["run_id"] for event in broken.events} == {run["id"] for run in runs})


def test_a_run_without_a_process_is_ended(project):
    run = project.run(project.add_pipeline(copying(file_step("a.csv"), file_step("b.csv"))), status="failed")
    # As a full disk leaves it, when the store fails after the run has been taken.
    with closing(sqlite3.connect(project.server.home / "server/store.sqlite")) as store, store:
        store.execute("UPDATE runs SET status = 'running', ended_at = NULL")
    assert "could not start" in project.admin.ended(run)["error"]["message"]
