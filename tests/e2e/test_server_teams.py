"""Permissions on data sources, and the way from development to production."""

import pytest

from support.serving import ALL, Project, copying, file_step, slowly

HOUR = 3_600_000


def lacking(error):
    return {need["source"]: need["permissions"] for need in error["needs"]}


def test_request_approve_expire_renew_and_return(serve):
    project = Project(serve(clock=0))
    owner, mei = project.add_member("owen", "developer"), project.add_member("mei", "developer")
    source = project.add_source("shop", by=owner)
    browsing = ("GET", f"/sources/{source}/tables")
    [need] = mei.refused(403, *browsing)["needs"]
    assert [listed["permissions"]["prod"] for user in (mei, owner) for listed in user.items("/sources")] == [[], ALL]

    declined = mei.post("/grants", **need)
    mei.refused(409, "POST", "/grants", **need)
    assert owner.post(f"/grants/{declined['id']}/decline")["status"] == "declined"
    owner.refused(409, "POST", f"/grants/{declined['id']}/approve")
    grant = f"/grants/{mei.post('/grants', **need, expires_at=HOUR, reason='a report')['id']}"
    assert mei.get(f"/sources/{source}")["pending"]
    mei.refused(403, *browsing)
    assert [waiting["reason"] for waiting in owner.items("/grants", scope="owned", status="pending")] == ["a report"]
    owner.post(f"{grant}/approve")
    mei.expect(200, *browsing)
    mei.refused(403, *browsing, environment="dev")

    project.server.set_clock(HOUR)
    assert mei.items("/grants", scope="mine")[0]["status"] == "expired"
    mei.post(f"{grant}/renew", expires_at=2 * HOUR)
    mei.refused(409, "POST", f"{grant}/renew")
    mei.refused(403, *browsing)
    assert owner.post(f"{grant}/approve")["expires_at"] == 2 * HOUR
    mei.expect(200, *browsing)
    assert mei.post(f"{grant}/return")["status"] == "returned"
    mei.refused(403, *browsing)
    mei.refused(403, "POST", "/grants", **need, user_id=owner.id)

    assert "until 1970-01-01 02:00" in project.admin.items("/audit", action="grant.approve")[0]["detail"]
    actions = [entry["action"] for entry in project.admin.items("/audit", action="grant", user="mei")]
    assert actions == ["grant.return", "grant.renew", "grant.request", "grant.request"]


def test_every_path_asks_for_what_it_does(project):
    mei = project.add_member("mei", "developer")
    project.add_source("source")
    project.add_source("target")
    project.admin.post("/sources", name="pepper", system="key", prod={"password": "secret"})
    read = {"source": ["read"], "pepper": ["read"]}
    masking = [{"name": "hide", "type": "mask", "fields": "a", "key": "pepper"}]
    document = copying(between=masking)
    asked = {
        "fields": read,
        "preview": read,
        "ddl": read,
        "mapping": read | {"target": ["write"]},
        "check": read | {"target": ["write"]},
        "ddl/execute": read | {"target": ["execute"]},
    }
    for route, needs in asked.items():
        refusal = mei.refused(403, "POST", f"{project.route}/{route}", document=document, step="writing", sql="")
        assert lacking(refusal) == needs, route

    def lacking_on_target(write=None, params=None, **options):
        pipeline = project.add_pipeline(copying(write=write))
        return lacking(mei.refused(403, "POST", f"{pipeline}/runs", params=params, **options))["target"]

    assert lacking_on_target() == ["write"]
    assert lacking_on_target(kind="verify") == ["read"]
    assert lacking_on_target(kind="verify", repair=True) == ["read", "write"]
    for write in ({"before": "SELECT 1"}, {"after": "SELECT 1"}, {"create": True}):
        assert lacking_on_target(write) == ["write", "execute"]
    assert lacking_on_target({"type": "${a}", "connection": "${b}"}, {"a": "output", "b": "target"}) == ["write"]


@pytest.mark.parametrize("loss", ["revoked", "disabled", "removed"])
def test_a_run_ends_with_its_permission(project, loss):
    admin, mei = project.admin, project.add_member("mei", "developer")
    project.upload("a.csv", "n\n" + "1\n" * 1000)
    grant = project.grant(project.add_source("target"), mei, ALL)
    write = {"create": True} if loss == "revoked" else file_step("b.csv")
    run = project.start_slow_run(project.add_pipeline(copying(file_step("a.csv"), write, slowly())), mei)
    if loss == "revoked":
        admin.refused(409, "DELETE", f"/sources/{grant['source_id']}")
        admin.post(f"/grants/{grant['id']}/revoke")
    elif loss == "disabled":
        admin.patch(f"/users/{mei.id}", disabled=True)
    else:
        admin.delete(f"{project.route}/members/{mei.id}")
    ended = admin.ended(run)
    assert (ended["status"], ended["error"]["kind"]) == ("failed", "forbidden")


def test_a_deleted_sources_name_stays_its_owners(project):
    owner, other = project.add_member("owen", "developer"), project.add_member("mei", "developer")
    owner.delete(f"/sources/{project.add_source('warehouse', by=owner)}")
    other.refused(409, "POST", "/sources", name="warehouse", system="duckdb")
    project.add_source("warehouse", by=owner)


def test_submit_publish_and_roll_back(serve, new_database):
    project = Project(serve(), mode="dev_prod")
    developer, operator = project.add_member("mei", "developer"), project.add_member("otto", "operator")
    dev, prod = new_database("postgresql"), new_database("postgresql")
    for database, note in ((dev, "trial"), (prod, "real")):
        database.create("t", "note text", [(note,)])
        database.create("u", "note text")
    source = project.add_source("source", prod, dev, for_production=False)
    project.grant(source, developer, ALL, environment="dev")

    def document(expression):
        computing = [{"name": "c", "type": "compute", "fields": {"note": expression}}]
        return copying(write={"connection": "source", "table": "u", "mode": "replace"}, between=computing)

    pipeline = project.add_pipeline({"steps": [{"name": "a", "type": "input"}]}, developer)
    assert developer.expect(400, "POST", f"{pipeline}/versions", revision=1)["problems"]
    developer.put(pipeline, revision=1, document=document("note"))
    project.run(pipeline, developer)
    assert (dev.rows("u"), prod.rows("u")) == ([("trial",)], [])
    developer.refused(409, "POST", f"{pipeline}/versions", revision=1)
    assert developer.post(f"{pipeline}/versions", revision=2, comment="first")["number"] == 1
    operator.refused(409, "POST", f"{pipeline}/runs", environment="prod")
    assert operator.items(f"{project.route}/pipelines", environment="prod") == []

    [need] = operator.post(f"{pipeline}/versions/1/publish")["needs"]
    assert (need["holder"], need["permissions"]) == ("project", ["read", "write"])
    project.admin.refused(403, "POST", f"{pipeline}/runs", environment="prod")
    project.admin.post(f"/grants/{operator.post('/grants', **need, project_id=project.id)['id']}/approve")

    assert not developer.put(pipeline, revision=2, document=document("note") | {"layout": {"c": {"x": 1}}})["changed"]
    assert developer.put(pipeline, revision=3, document=document("upper(note)"))["changed"]
    assert project.run(pipeline, operator, environment="prod")["version"] == 1
    assert prod.rows("u") == [("real",)]
    developer.post(f"{pipeline}/versions", revision=4)
    difference = operator.get(f"{pipeline}/diff", **{"from": 1, "to": 2})
    assert difference["steps"] == {"added": [], "removed": [], "changed": ["c"]}
    assert [line["op"] + line["text"].strip() for line in difference["lines"] if line["op"] != " "] == [
        "-fields: {note: note}",
        '+fields: {note: "upper(note)"}',
    ]
    for number, note in ((2, "REAL"), (1, "real")):
        operator.post(f"{pipeline}/versions/{number}/publish")
        project.run(pipeline, operator, environment="prod")
        assert prod.rows("u") == [(note,)]
    assert [version["published"] for version in operator.items(f"{pipeline}/versions")] == [False, True]
    assert project.admin.items(f"{project.route}/audit", action="pipeline")[0]["action"] == "pipeline.rollback"
    developer.refused(403, "DELETE", pipeline)


def test_development_never_falls_back_on_production(serve):
    project = Project(serve(), mode="dev_prod")
    project.admin.post("/sources", name="source", system="mysql", prod={"host": "127.0.0.1"})
    project.upload("a.csv", "a\nx\n", "prod")
    pipeline = project.add_pipeline(copying(write=file_step("b.csv")))
    assert "no development connection" in project.admin.refused(400, "POST", f"{pipeline}/runs")["message"]
    project.run(project.add_pipeline(copying(file_step("a.csv"), file_step("b.csv"))), status="failed")
