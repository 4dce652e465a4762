"""Drawing a stream from MariaDB through a transform into MySQL, and keeping it running."""

from playwright.sync_api import expect

from harness.api import wait_for
from harness.servers import PASSWORD, USER


def test_configure_a_streaming_output(project, open_tab, new_database):
    source, target = new_database("mariadb"), new_database("mysql")
    source.create("orders", "id INT PRIMARY KEY, total INT", [(1, 5), (2, 500)])
    target.create("large_orders", "order_id INT PRIMARY KEY, amount SMALLINT")
    project.admin.patch(f"/sources/{project.add_source('shop', source)}", region="Beijing")
    tab = open_tab(project.server)

    tab.go("Streaming pipelines")
    tab.click("New pipeline")
    tab.box("The canvas (DAG)").check()
    tab.submit("Create", {"Name": "large orders"})
    tab.drag_in("Input", "MariaDB input", 140)
    tab.node("MariaDB_input_1").click()
    tab.pick("Data source", "shop")
    tab.pick("Table", "orders")
    tab.click("OK")
    tab.drag_in("Transform", "Filter", 440)
    tab.wire("MariaDB_input_1", "filter_1")
    with tab.page.expect_response("**/fields"):
        tab.node("filter_1").click()
    tab.box("Condition").press_sequentially("tot")
    tab.option("total").click()
    tab.box("Condition").press_sequentially(" >= 100")
    tab.click("OK")

    output = "MySQL_output_1"
    tab.drag_in("Output", "MySQL output", 740)
    tab.wire("filter_1", output)
    tab.mark(output).hover()
    expect(tab.page.get_by_role("tooltip")).to_contain_text("connection")
    tab.node(output).click()
    tab.click("+ New data source")
    address = {"Host": "127.0.0.1", "Port": target.port, "Database": target.name, "User name": USER}
    tab.submit("Create", {"Name": "reports", "Region": "Hangzhou", **address, "Password": PASSWORD})
    tab.select("Region", "Hangzhou")
    tab.click("Data source")
    expect(tab.page.get_by_role("option")).to_have_count(1)
    tab.option("reports").click()
    tab.pick("Table", "large_orders")
    tab.select("Loading policy", "Upsert")
    tab.open_tab("Field mapping")
    tab.button("Input field id").drag_to(tab.button("Output field order_id"))
    tab.click("Input field total")
    tab.click("Output field amount")
    tab.has_lines("id → order_id", "total → amount")
    expect(tab.button("Output field amount").get_by_label("A value could overflow")).to_be_visible()
    tab.click("OK")
    expect(tab.mark(output)).to_be_hidden()

    tab.run("Running")
    wait_for(lambda: target.rows("large_orders") == [(2, 500)])
    source.execute("UPDATE orders SET total = 100 WHERE id = 1", "DELETE FROM orders WHERE id = 2")
    wait_for(lambda: target.rows("large_orders") == [(1, 100)])
    expect(tab.page.get_by_label(f"filter_1 > {output}", exact=True)).to_contain_text("/s")
    tab.click("Stop")
    tab.has_run("Stopped")
    source.insert("orders", [(3, 300)])
    tab.click("Resume")
    wait_for(lambda: target.rows("large_orders") == [(1, 100), (3, 300)])
    tab.has_run("Running")
    tab.page.get_by_role("link", name="Details of run").click()
    for chart in ("Rows per second", "Lag"):
        expect(tab.page.get_by_role("img", name=chart)).to_be_visible()
    tab.click("Stop")
    tab.sees("Stopped")
