"""Configuring a Milvus output from the library to a run, against the real server."""

from playwright.sync_api import expect

from support.milvus import KEY, VECTOR, field, with_milvus
from support.serving import copying

pytestmark = with_milvus

STEP = "Milvus_output_1"


def test_configure_a_milvus_output(project, open_tab, new_database, milvus):
    source = new_database("mysql")
    source.create(
        "t", "id BIGINT PRIMARY KEY, embedding TEXT, title VARCHAR(20)", [(1, "[1, 2]", "new"), (2, "[3, 4]", "b")]
    )
    milvus.create(KEY, VECTOR, field("title", "VARCHAR", max_length=80), name="articles")
    milvus.client.create_partition("articles", "ds_1000")
    milvus.client.insert("articles", [{"id": 1, "v": [0, 0], "title": "old"}], partition_name="ds_1000")
    developer = project.add_member("dana", "developer")
    project.add_source("source", source, by=developer)
    project.add_source("vectors", milvus.url().removesuffix(milvus.name) + "default")
    project.add_pipeline({"steps": copying()["steps"][:1]})
    tab = open_tab(project.server, "dana")

    tab.go("p1")
    tab.drag_in("Output", "Milvus output", 1100, 200)
    tab.wire("reading", STEP)
    tab.configure(STEP)
    tab.click("Data source")
    tab.click("Request", tab.option("vectors"))
    tab.submit("Send request")
    [request] = project.admin.items("/grants", status="pending")
    assert request["permissions"] == ["write"]
    project.admin.post(f"/grants/{request['id']}/approve")
    tab.pick("Data source", "vectors")
    tab.click("Copy the name")
    assert tab.clipboard() == "vectors"

    tab.pick("Database", milvus.name)
    tab.pick("Collection", "articles")
    tab.sees("Key: id")
    tab.pick("Partition", "ds_1000")
    tab.select("Loading policy", "Upsert")
    tab.fill({"Bytes": "16MB", "Rows": 20000})

    tab.open_tab("Field mapping")
    tab.has_lines("id → id", "title → title")
    outputs = tab.panel.locator(".mapping-target > button > .clip:first-child")
    tab.click("Manage fields")
    tab.box("title", tab.dialog).check()
    tab.click("Move to unselected")
    tab.box("v", tab.dialog).check()
    tab.click("Move to unselected")
    tab.box("title", tab.dialog).check()
    tab.click("Move to selected")
    tab.submit("OK")
    expect(outputs).to_have_text(["id", "title"])
    tab.batch_add("JSON", '[{"name": "v", "type": "String"}]')
    expect(outputs).to_have_text(["v"])
    tab.batch_add("DDL", "CREATE TABLE tablename (id INT PRIMARY KEY, title VARCHAR(50));")
    expect(outputs).to_have_text(["id", "title"])
    tab.batch_add("TEXT", "id,Long\nv,String")
    tab.click("Add field")
    tab.submit("Add", {"Name": "title", "Type": "String"})
    tab.switch_to("By row")
    tab.has_lines("id → id", "embedding → v", "title → title")
    tab.switch_to("By name")
    tab.has_lines("id → id", "title → title")
    tab.button("Input field embedding").drag_to(tab.button("Output field v"))
    tab.has_lines("id → id", "embedding → v", "title → title")
    tab.click("OK")

    assert tab.saved_steps(project.admin)[STEP]["batch"] == {"bytes": "16MB", "rows": 20000}
    tab.run()
    rows = milvus.rows("articles", ("id", "v", "title"), partition_names=["ds_1000"])
    assert rows == [(1, [1, 2], "new"), (2, [3, 4], "b")]
