"""Users, permissions, versions and schedules, each from the browser of the person whose job it is."""

import re
import time

from playwright.sync_api import expect

from harness.api import USER_PASSWORD, Client
from support.serving import Project, copying

DAY = 86_400_000


def test_first_administrator_project_member_and_token(serve, open_tab):
    server = serve()
    tab = open_tab(server, user=None, path=f"/setup#{server.setup_token}")
    tab.fill({"User name": "admin", "Password": USER_PASSWORD})
    tab.click("Create administrator")
    tab.click("New project")
    tab.submit("Create", {"Name": "sales"})
    tab.sees("No pipelines yet")
    tab.go("Users")
    tab.click("New user")
    tab.submit("Create", {"User name": "vera", "Password": USER_PASSWORD})
    tab.go("Project and members")
    tab.click("Add member")
    tab.select("User", "vera", tab.dialog)
    tab.select("Role", "Viewer", tab.dialog)
    tab.submit("Add")
    tab.go("Audit log")
    tab.select("Action", "Member")
    expect(tab.row("member.")).to_contain_text(["vera"])
    expect(tab.row("user.")).to_have_count(0)

    tab.page.get_by_role("button", name="admin").click()
    tab.page.get_by_role("menuitem", name="Log out").click()
    tab.fill({"User name": "vera", "Password": "not the password"})
    tab.click("Log in")
    expect(tab.page.get_by_role("alert")).to_contain_text("password")
    tab.fill({"Password": USER_PASSWORD})
    tab.click("Log in")
    tab.sees("No pipelines yet")
    expect(tab.button("New pipeline")).to_be_hidden()
    tab.page.goto("/account")
    tab.click("New token")
    tab.submit("Create", {"Name": "nightly"})
    script = Client(server, {"Authorization": "Bearer " + tab.dialog.get_by_role("code").inner_text()})
    assert [project["role"] for project in script.items("/projects")] == ["viewer"]
    tab.click("Close")
    tab.click("Delete")
    tab.submit("Delete")
    script.refused(401, "GET", "/projects")


def test_request_approve_expire_renew_and_return(serve, open_tab, new_database):
    now = int(time.time() * 1000)
    project = Project(serve(clock=now))
    source = new_database("mysql")
    source.create("t", "id INT PRIMARY KEY", [(4711,)])
    project.add_source("source", source)
    project.add_member("dana", "developer")
    pipeline = project.add_pipeline({"steps": copying()["steps"][:1]})
    dana, owner = open_tab(project.server, "dana", pipeline), open_tab(project.server)

    def preview():
        dana.start("dana", pipeline).use_tool("reading", "Preview")
        return dana.dock

    def approve():
        owner.start("admin", "/permissions").click("Approve", owner.row("dana"))
        expect(owner.button("Revoke", owner.row("dana"))).to_be_visible()

    expect(dana.mark("reading")).to_be_visible()
    dana.configure("reading")
    dana.click("Data source")
    dana.click("Request", dana.option("source"))
    dana.select("Expires", "In 7 days")
    dana.submit("Send request", {"Reason": "the weekly report"})
    dana.sees("Your request waits for admin")
    approve()
    owner.sees("the weekly report")
    expect(preview().get_by_role("cell")).to_have_text(["4711"])

    project.server.set_clock(now + 8 * DAY)
    dana.sees("You need Read on source", preview())
    dana.go("Permissions")
    dana.click("Renew", dana.row("Expired"))
    dana.submit("Send request")
    approve()
    expect(preview().get_by_role("cell")).to_have_text(["4711"])

    dana.go("Permissions")
    dana.click("Return", dana.row("dana", "Active"))
    dana.submit("Return")
    expect(dana.row("Returned")).to_be_visible()
    dana.sees("You need Read on source", preview())


def test_submit_publish_and_roll_back(serve, open_tab, new_database):
    project = Project(serve(), mode="dev_prod")
    development, production = new_database("postgresql"), new_database("postgresql")
    development.create("t", "id INT", [(7,)])
    production.create("t", "id INT", [(1,), (2,), (3,)])
    developer = project.add_member("dana", "developer")
    project.add_member("otto", "operator")
    project.add_source("source", production, dev=development, by=developer)
    write = {"connection": "source", "table": "copied", "create": True, "mode": "replace"}
    pipeline = project.add_pipeline(copying({"filter": "id > 1"}, write))
    dana, otto = (open_tab(project.server, user, pipeline) for user in ("dana", "otto"))

    def release(action, version, rows):
        otto.click("Versions")
        otto.click(action, otto.row(version))
        otto.submit(action)
        expect(otto.row(version)).to_contain_text("In production")
        otto.click("Close", otto.dialog)
        otto.switch_to("Production")
        with otto.page.expect_response(f"**{pipeline}/runs") as started:
            otto.click("Run")
        project.admin.ended(started.value.json())
        assert production.rows("copied") == rows

    otto.switch_to("Production")
    otto.click("Go to Development")
    dana.run()
    assert (development.rows("copied"), production.tables()) == ([(7,)], ["t"])
    dana.click("Submit")
    dana.submit("Submit", {"Comment": "first"})
    release("Publish", "first", [(2,), (3,)])

    dana.configure("reading")
    dana.fill({"Input filter": "id > 2"})
    dana.click("Submit")
    expect(dana.dialog.locator(".diff-line:not([data-op=' '])")).to_have_text(
        [re.compile("^-.*id > 1"), re.compile(r"^\+.*id > 2")]
    )
    dana.submit("Submit", {"Comment": "second"})
    dana.click("Versions")
    expect(dana.row("second")).to_be_visible()
    expect(dana.button("Publish")).to_be_hidden()
    release("Publish", "second", [(3,)])
    release("Roll back", "first", [(2,), (3,)])

    dana.click("Close", dana.dialog)
    dana.switch_to("Production")
    dana.sees("Read only")
    expect(dana.button("Run")).to_be_hidden()
    dana.configure("reading")
    expect(dana.box("Input filter")).to_have_text("id > 1")


def test_schedule_and_backfill(serve, open_tab):
    project = Project(serve(clock=1_800_000_000_000))  # 2027-01-15 08:00 UTC
    project.upload("in.csv", "id\n1\n")
    reading = {"name": "reading", "type": "input", "path": "in.csv"}
    project.add_pipeline(
        {"steps": [reading, {"name": "w", "type": "output", "from": "reading", "path": "${bizdate}.csv"}]}
    )
    tab = open_tab(project.server, path="/schedules")
    tab.click("New schedule")
    tab.select("Pipeline", "p1")
    tab.fill({"Cron expression": "61 2 * * *", "Time zone": "Shanghai"})
    tab.option("Asia/Shanghai").click()
    expect(tab.box("Cron expression")).to_have_attribute("aria-invalid", "true")
    tab.fill({"Cron expression": "30 2 * * *"})
    expect(tab.row("2027-01-16 02:30 +08:00")).to_contain_text("20270115")
    tab.submit("Save")

    tab.click("Backfill", tab.row("30 2 * * *"))
    tab.submit("Start", {"First date": "2026-12-31", "Last date": "2027-01-01"})
    expect(tab.row("Backfill", "Succeeded")).to_contain_text(["20270101", "20261231"])
    tab.go("Files")
    with tab.page.expect_download() as download:
        tab.click("Download", tab.row("20261231.csv"))
    assert download.value.path().read_text().split() == ["id", "1"]
