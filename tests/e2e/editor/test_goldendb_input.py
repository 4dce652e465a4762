"""Configuring a GoldenDB input from the library to a run, against the GoldenDB stand-in."""

from playwright.sync_api import expect

from harness.servers import PASSWORD, USER
from support.serving import Project

COLUMNS = "id INT PRIMARY KEY, user_name VARCHAR(40), email VARCHAR(80), note TEXT, ds INT"
AS_JSON = """// Example: [{ "index": 1, "name": "id", "type": "int(10)", "mapType": "Long", "comment": "comment1" },
{ "index": 2, "name": "user_name", "type": "varchar(255)", "mapType": "String", "comment": "comment2" }]"""


def test_configure_a_goldendb_input(serve, open_tab, new_database):
    source, target = new_database("goldendb"), new_database("postgresql")
    for number in (1, 2, 3, 102):
        rows = [(number * 10 + day, f"user {number}", None, "x", 20210100 + day) for day in (1, 2)]
        source.create(f"table_{number:03}", COLUMNS, rows)
    target.create("users", "id INT PRIMARY KEY, user_name TEXT, ds INT")
    other = Project(serve(), name="another")
    project = Project(other.server, other.admin, mode="dev_prod")
    developer = project.add_member("dana", "developer")
    other.admin.put(f"{other.route}/members/{developer.id}", role="viewer")
    project.add_source("locked", source, dev=source)
    project.add_source("warehouse", target, dev=target, by=developer)
    developer.post(f"{project.route}/pipelines", name="users")
    tab = open_tab(project.server, "dana")

    tab.select("Project", "sales")
    tab.switch_to("Development")
    tab.go("Batch pipelines")
    tab.go("users")
    tab.click("Component library")
    expect(tab.box("Search components")).to_be_hidden()
    tab.click("Component library")
    tab.drag_in("Input", "GoldenDB input", 200)
    expect(tab.mark("GoldenDB_input_1")).to_be_visible()
    tab.configure("GoldenDB_input_1")

    for name in ("no-dashes", "x" * 65):
        tab.fill({"Step name": name})
        tab.sees("Use Chinese characters, letters, digits and _, at most 64")
    tab.fill({"Step name": "用户_1"})
    tab.has_steps("用户_1")

    tab.click("Data source")
    expect(tab.button("Request", tab.option("locked"))).to_be_visible()
    expect(tab.option("warehouse")).to_be_hidden()
    tab.page.keyboard.press("Escape")
    tab.click("+ New data source")
    expect(tab.box("System")).to_have_value("GoldenDB")
    address = {"Host": "127.0.0.1", "Port": source.port, "Database": source.name, "User name": USER}
    tab.fill({"Name": "core", **address, "Password": PASSWORD})
    tab.click("Create")
    tab.click("Copy from Development")
    tab.submit("Create")
    tab.click("Copy the name")
    assert tab.clipboard() == "core"

    tab.click("Table", tab.panel)
    tab.fill({"Search by keyword": "_00"})
    expect(tab.page.get_by_role("option")).to_have_text(["table_001", "table_002", "table_003", "Use “_00”"])
    tab.click("Exact match")
    tab.sees("There is no table named _00")
    tab.click("Table", tab.panel)
    tab.fill({"Search by keyword": "table_102"})
    tab.click("Exact match")
    tab.sees("Key: id")
    tab.click("Copy the table name")
    assert tab.clipboard() == "table_102"

    tab.switch_to("Multiple tables")
    tab.fill({"Table expression": "table_[001-002];table_102"})
    tab.click("Exact match")
    expect(tab.dialog.get_by_role("listitem")).to_contain_text(["table_001", "table_002", "table_102"])
    tab.submit("Confirm")
    tab.select("Split key", "id")
    tab.page.keyboard.press("Escape")
    tab.fill({"Batch size": 1024, "Input filter": "ds=${bizdate}"})

    tab.open_tab("Output fields")
    tab.has_fields("id", "user_name", "email", "note", "ds")
    tab.click("Remove note")
    tab.click("Manage fields")
    for name in ("email", "ds"):
        tab.box(name, tab.dialog).check()
    tab.click("Move to unselected")
    expect(tab.dialog.get_by_role("group", name="Unselected").get_by_role("checkbox")).to_have_count(3)
    tab.submit("OK")
    tab.has_fields("id", "user_name")
    tab.batch_add("DDL", "CREATE TABLE tablename ( id serial, email VARCHAR (255), );")
    tab.has_fields("id", "email")
    tab.batch_add("TEXT", "1,ds,int(10),Long,comment1;2,note,varchar(255),Long,comment2")
    tab.has_fields("ds", "note")
    tab.batch_add("JSON", AS_JSON)
    tab.click("Add field")
    tab.select("Mapping type", "Long")
    tab.submit("Add", {"Name": "ds", "Type": "int", "Comment": "The day"})
    tab.has_fields("id", "user_name", "ds")
    tab.click("OK")
    expect(tab.panel).to_be_hidden()

    tab.drag_in("Output", "PostgreSQL output", 520)
    tab.wire("用户_1", "PostgreSQL_output_1")
    tab.configure("PostgreSQL_output_1")
    tab.pick("Data source", "warehouse")
    tab.pick("Table", "users")
    expect(tab.page.get_by_label("Incomplete")).to_have_count(0)
    tab.click("Run")
    tab.submit("Run", {"Business date": "2021-01-02"})
    tab.has_run()
    assert target.rows("users") == [(12, "user 1", 20210102), (22, "user 2", 20210102), (1022, "user 102", 20210102)]
