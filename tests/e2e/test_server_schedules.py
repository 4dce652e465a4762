"""Schedules, on a clock that the tests set."""

import signal
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness.api import wait_for
from support.serving import Project, Webhook, copying, file_step, slowly

WRITING = copying(file_step("a.csv"), file_step("${bizdate}_$[HH].csv"))


def at(text):
    return int(datetime.fromisoformat(text).timestamp() * 1000)


class Scheduled(Project):
    def __init__(self, server, document=WRITING, **schedule):
        super().__init__(server)
        self.upload("a.csv", "n\n" + "1\n" * 1000)
        self.pipeline = self.add_pipeline(document)
        self.admin.put(f"{self.pipeline}/schedule", **schedule)

    def advance(self, time):
        """Returns once the scheduler has seen that time, and its runs have ended."""
        self.server.set_clock(at(time))
        wait_for(lambda: self.admin.get(f"{self.pipeline}/schedule")["schedule"]["next_at"] > at(time))
        return [(run["bizdate"], run["status"]) for run in self.settled_runs(0)]

    def restart(self, time):
        self.server.stop(signal.SIGKILL)
        self.server.set_clock(at(time))
        self.server.start()
        return self.advance(time)

    def written(self):
        return [file["name"] for file in self.admin.items(f"{self.route}/uploads")][:-1]


@pytest.mark.parametrize(
    ("cron", "zone", "now", "times"),
    [
        ("30 2 * * *", "Europe/Berlin", "2027-03-27T12:00Z", ["03-28 03:00 +02:00", "03-29 02:30 +02:00"]),
        ("0,30 2,3 * * *", "Europe/Berlin", "2027-03-27T12:00Z", ["03-28 03:00 +02:00", "03-28 03:30 +02:00"]),
        ("30 2 * * *", "Europe/Berlin", "2027-10-30T12:00Z", ["10-31 02:30 +02:00", "11-01 02:30 +01:00"]),
        ("30 * * * *", "Europe/Berlin", "2027-10-31T00:00Z", ["10-31 02:30 +02:00", "10-31 02:30 +01:00"]),
        ("@daily", "America/Santiago", "2027-09-04T12:00Z", ["09-05 01:00 -03:00", "09-06 00:00 -03:00"]),
        ("0 9 L * ?", "Asia/Kolkata", "2027-01-31T04:00Z", ["02-28 09:00 +05:30", "03-31 09:00 +05:30"]),
        ("0 0 13 jan fri-sun", "UTC", "2027-01-10T00:00Z", ["01-13 00:00 +00:00", "01-15 00:00 +00:00"]),
        (" 5/20  8-9 * * 7 ", "UTC", "2027-01-03T09:30Z", ["01-03 09:45 +00:00", "01-10 08:05 +00:00"]),
    ],
)
def test_the_next_times(serve, cron, zone, now, times):
    found = serve(clock=at(now)).set_up().post("/cron/preview", cron=cron, time_zone=zone, count=2)["items"]
    assert [time["local"] for time in found] == [f"2027-{time}" for time in times]


def test_each_day_has_one_time_in_every_kind_of_zone(serve):
    server = serve(clock=0)
    admin = server.set_up()
    for zone in ("America/New_York", "Australia/Lord_Howe", "Africa/Cairo", "America/Havana", "Europe/Dublin"):
        for start in (datetime(2024, 2, 20, 12, tzinfo=UTC), datetime(2024, 9, 1, 12, tzinfo=UTC)):
            server.set_clock(int(start.timestamp() * 1000))
            for hour in (0, 1, 2, 23):
                times = admin.post("/cron/preview", cron=f"15 {hour} * * *", time_zone=zone, count=100)["items"]
                days = [datetime.fromtimestamp(time["at"] / 1000, ZoneInfo(zone)).date() for time in times]
                assert days == [days[0] + timedelta(days=n) for n in range(100)], (zone, hour)


def test_a_wrong_expression_is_named(project):
    wrong = {"* * * *": "five", "0 0 2 * * ?": "five", "60 * * * *": "minute", "*/0 * * * *": "step"}
    for cron, word in (wrong | {"0 5-2 * * *": "backwards", "0 0 30 2 *": "never", "1, * * * *": "minute"}).items():
        assert word in project.admin.refused(400, "POST", "/cron/preview", cron=cron)["message"]
    assert project.admin.refused(400, "POST", "/cron/preview", cron="@daily", time_zone="Mars")["field"] == "time_zone"


def test_a_skipped_time_fires_once_across_restarts(serve):
    project = Scheduled(serve(clock=at("2027-03-27T12:00Z")), cron="30 2 * * *", time_zone="Europe/Berlin")
    assert project.restart("2027-03-28T00:59Z") == []
    assert project.advance("2027-03-28T01:00Z") == [("20270327", "succeeded")]
    assert len(project.restart("2027-03-28T01:30Z")) == 1
    project.restart("2027-03-29T00:30Z")
    assert project.written() == ["20270327_03.csv", "20270328_02.csv"]


def test_a_repeated_time_fires_once_even_if_the_clock_goes_back(serve):
    project = Scheduled(serve(clock=at("2027-10-30T12:00Z")), cron="30 2 * * *", time_zone="Europe/Berlin")
    once = [("20271030", "succeeded")]
    assert project.advance("2027-10-31T00:30Z") == once
    assert project.restart("2027-10-31T00:00Z") == once
    assert project.advance("2027-10-31T01:30Z") == once


@pytest.mark.parametrize(
    ("missed", "runs"),
    [
        (None, [("20270101", "succeeded"), ("20270102", "succeeded"), ("20270103", "succeeded")]),
        ("latest", [("20270101", "skipped"), ("20270103", "succeeded")]),
        ("none", [("20270101", "skipped")]),
    ],
)
def test_times_missed_while_down(serve, missed, runs):
    schedule = {"cron": "0 2 * * *", "time_zone": "Asia/Shanghai", "missed": missed}
    project = Scheduled(serve(clock=at("2027-01-01T12:00+08:00")), **schedule)
    assert project.restart("2027-01-04T12:00+08:00") == runs
    assert project.advance("2027-01-05T02:00+08:00") == [*runs, ("20270104", "succeeded")]


def test_runs_do_not_overlap_and_end_at_their_time_limit(serve):
    slow = copying(file_step("a.csv"), file_step("b.csv"), slowly())
    project = Scheduled(serve(clock=at("2027-01-01T00:00:30Z")), slow, cron="* * * * *", time_limit_seconds=90)
    project.server.set_clock(at("2027-01-01T00:01Z"))
    wait_for(lambda: project.runs(status="running"))
    project.admin.put(project.pipeline, revision=1, document=WRITING)
    project.server.set_clock(at("2027-01-01T00:02:10Z"))
    samples = f"/runs/{project.runs()[0]['id']}/samples"
    wait_for(lambda: project.admin.get(samples)["total"] > 1)
    assert len(project.runs()) == 1
    assert [status for _, status in project.advance("2027-01-01T00:02:31Z")] == ["failed", "succeeded"]
    assert "time limit" in project.runs()[0]["error"]["message"]


def test_retries_wait_and_only_the_last_failure_is_reported(serve):
    missing = copying(file_step("late.csv"), file_step("b.csv"))
    project = Scheduled(serve(clock=at("2027-01-01T12:00Z")), missing, cron="@daily", retries=1)
    with Webhook() as webhook:
        project.admin.put(f"{project.route}/webhook", url=webhook.url)
        project.server.set_clock(at("2027-01-02T00:00Z"))
        wait_for(lambda: [run["status"] for run in project.runs()] == ["failed", "queued"])
        assert project.restart("2027-01-02T00:01Z") == [("20270101", "failed")] * 2
        assert [event["attempt"] for event in wait_for(lambda: webhook.events)] == [2]
    assert project.runs()[1]["started_at"] == at("2027-01-02T00:01Z")


def test_a_backfill_goes_day_by_day_and_the_next_pipeline_follows(serve):
    project = Scheduled(serve(clock=at("2027-01-01T12:00Z")), cron="@yearly")
    admin, first = project.admin, project.pipeline
    second = project.add_pipeline(copying(file_step("${bizdate}_00.csv"), file_step("${bizdate}_then.csv")))
    admin.put(f"{second}/schedule", after_pipeline_id=admin.get(first)["id"])
    admin.refused(400, "PUT", f"{first}/schedule", after_pipeline_id=admin.get(second)["id"])
    admin.refused(409, "DELETE", first)
    admin.refused(400, "POST", f"{first}/backfill", **{"from": "20240301", "to": "20240228"})
    admin.post(f"{first}/backfill", **{"from": "20240228", "to": "20240301"})
    assert {run["status"] for run in project.settled_runs(6)} == {"succeeded"}
    assert project.written() == [f"2024{day}_{end}.csv" for day in ("0228", "0229", "0301") for end in ("00", "then")]


def test_a_follower_takes_the_day_that_its_upstream_names(serve):
    project = Scheduled(serve(), WRITING | {"params": {"bizdate": "20200101"}}, cron="@yearly")
    second = project.add_pipeline(copying(file_step("${bizdate}_00.csv"), file_step("then.csv")))
    project.admin.put(f"{second}/schedule", after_pipeline_id=project.admin.get(project.pipeline)["id"])
    project.run(project.pipeline)
    assert [(run["bizdate"], run["status"]) for run in project.settled_runs(2)] == [("20200101", "succeeded")] * 2


def test_a_misspelt_member_is_refused_but_a_reply_can_be_sent_back(serve):
    project = Scheduled(serve(), cron="@yearly")
    route = f"{project.pipeline}/schedule"
    assert "'time_zone'" in project.admin.refused(400, "PUT", route, cron="@daily", timezone="Asia/Shanghai")["hint"]
    project.admin.put(route, **project.admin.get(route)["schedule"])


def test_a_schedule_runs_as_the_production_account(serve):
    project = Scheduled(serve(clock=at("2027-01-01T12:00Z")), cron="@daily")
    source = project.add_source("target", for_production=False)
    project.admin.put(project.pipeline, revision=1, document=copying(file_step("a.csv"), {"create": True}))
    [need] = project.admin.get(f"{project.pipeline}/schedule")["schedule"]["needs"]
    assert (need["source_id"], need["holder"]) == (source, "project")
    assert project.advance("2027-01-02T00:00Z") == [("20270101", "failed")]
    project.admin.post("/grants", **need, project_id=project.id)
    assert project.advance("2027-01-03T00:00Z")[1] == ("20270102", "succeeded")
    assert (
        project.admin.put(f"{project.pipeline}/schedule", cron="@daily", enabled=False)["schedule"]["next_at"] is None
    )


def test_later_days_wait_for_a_retry(serve):
    daily = copying(file_step("${bizdate}.csv"), file_step("latest.csv"))
    project = Scheduled(serve(clock=at("2027-01-01T12:00Z")), daily, cron="@yearly", retries=1)
    project.upload("20240102.csv", "day\nsecond\n")
    project.admin.post(f"{project.pipeline}/backfill", **{"from": "20240101", "to": "20240102"})
    wait_for(lambda: len(project.runs()) == 3)
    project.upload("20240101.csv", "day\nfirst\n")
    project.server.set_clock(at("2027-01-01T12:01Z"))
    _, second, retry = project.settled_runs(3)
    assert (second["started_at"], retry["status"]) == (retry["started_at"], "succeeded")
    assert project.download("latest.csv") == "day\nsecond\n"


def test_waiting_times_outlast_a_change_but_not_the_end_of_their_schedule(serve):
    slow = copying(file_step("a.csv"), file_step("b.csv"), slowly())
    project = Scheduled(serve(clock=at("2027-01-01T12:00Z")), slow, cron="@daily")
    admin, schedule = project.admin, f"{project.pipeline}/schedule"
    project.start_slow_run(project.pipeline)
    project.server.set_clock(at("2027-01-03T12:00Z"))
    admin.put(schedule, cron="@weekly")
    assert [run["bizdate"] for run in project.runs(status="queued")] == ["20270101", "20270102"]
    admin.post(f"{project.pipeline}/backfill", **{"from": "20240101", "to": "20240103"})
    admin.put(schedule, cron="@weekly", enabled=False)
    assert [run["trigger"] for run in project.runs(status="queued")] == ["backfill"] * 3
    assert admin.post(f"{project.pipeline}/stop") == {"stopped": 4}
    assert {run["status"] for run in project.settled_runs(6)} == {"stopped"}


def test_a_schedule_whose_parameter_was_renamed_can_be_read_and_disabled(serve):
    settings = {"cron": "@daily", "params": {"region": "east"}}
    project = Scheduled(serve(), WRITING | {"params": {"region": "west"}}, **settings)
    project.admin.put(project.pipeline, revision=1, document=WRITING | {"params": {"regions": "west"}})
    schedule = f"{project.pipeline}/schedule"
    assert project.admin.get(schedule)["schedule"]["enabled"]
    assert "regions" in project.admin.refused(400, "PUT", schedule, **settings)["hint"]
    project.admin.put(schedule, **settings, enabled=False)
