"""The webhook, the server's settings, declining and revoking, and importing a DataX job."""

import json

from playwright.sync_api import expect

from support.jobs import job, reader, writer
from support.serving import Webhook


def test_webhook_and_settings(project, open_tab):
    tab = open_tab(project.server, path="/project")
    with Webhook() as webhook:
        tab.click("Edit")
        tab.fill({"URL": "not a URL"})
        tab.click("Save", tab.dialog)
        tab.sees("an http or https URL", tab.dialog)
        tab.submit("Save", {"URL": webhook.url})
        tab.click("Edit")
        tab.submit("Save", {"Report a lag above (seconds)": 90})  # keeps the URL, which is never shown again
        tab.click("Send a test")
        tab.sees("The webhook answered with status 204")
    assert len(webhook.events) == 1
    assert "secret-token" not in tab.page.content()
    assert project.admin.get(f"{project.route}/webhook")["lag_seconds"] == 90
    tab.click("Remove")
    tab.sees("Not set")

    tab.go("Server settings")
    tab.fill({"Runs at once": 9, "Days to keep runs": 30})
    tab.click("Save")
    tab.sees("Saved")
    assert project.admin.get("/settings") == {"max_concurrent_runs": 9, "keep_run_days": 30}


def test_decline_and_revoke(project, open_tab):
    source = project.add_source("source", for_production=False)
    dana, omar = (project.add_member(name, "developer") for name in ("dana", "omar"))
    dana.post("/grants", source_id=source, permissions=["read"])
    project.grant(source, omar, ["read"])
    tab = open_tab(project.server, path="/permissions")
    tab.click("Decline", tab.row("dana"))
    expect(tab.row("dana")).to_contain_text("Declined")
    tab.click("Revoke", tab.row("omar"))
    tab.submit("Revoke")
    expect(tab.row("omar")).to_contain_text("Revoked")
    for user in (dana, omar):
        user.refused(403, "GET", f"/sources/{source}/tables")


def test_a_datax_job_is_imported_and_runs(project, open_tab, new_database, tmp_path):
    source, target = new_database("mysql"), new_database("postgresql")
    source.create("t", "id INT PRIMARY KEY", [(1,), (2,)])
    target.create("t", "id INT PRIMARY KEY")
    project.add_source(source.name, source)
    project.add_source("warehouse", target)
    (tmp_path / "job.json").write_text(json.dumps(job(reader(source, where="id > 1"), writer(target))))
    tab = open_tab(project.server)
    tab.click("Import")
    tab.dialog.locator("[type=file]").set_input_files(tmp_path / "job.json")
    tab.submit("Import")
    tab.has_steps("reader", "writer")
    expect(tab.mark("writer")).to_be_visible()  # no data source has the name of its database
    tab.configure("writer")
    tab.pick("Data source", "warehouse")
    tab.pick("Table", "t")
    expect(tab.box("Changes")).to_have_count(0)  # only a stream has those
    tab.run()
    assert target.rows() == [(2,)]
