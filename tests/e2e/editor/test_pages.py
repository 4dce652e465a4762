"""Data sources, lists and runs; what is shown as text; languages; long lists."""

import re
from pathlib import Path

from playwright.sync_api import expect

from harness.servers import PASSWORD, USER
from support.databases import quote
from support.serving import copying

MARKUP = "<img src=x onerror=alert(1)><b>x</b>"
EXAMPLES = Path(__file__).parents[3] / "examples"
TRANSLATIONS = Path(__file__).parents[3] / "web/src/i18n/zh"


def test_a_data_source_is_tested_step_by_step(project, open_tab, new_database):
    database = new_database("postgresql")
    tab = open_tab(project.server, path="/sources")
    tab.click("New data source")
    tab.select("System", "PostgreSQL")
    tab.fill({"Name": "dw", "Host": "127.0.0.1", "Port": database.port, "Database": database.name})
    tab.fill({"User name": USER, "Password": "wrong"})
    tab.click("Test connection")
    expect(tab.dialog.get_by_role("listitem")).to_contain_text(["Passed", "password authentication failed", "Skipped"])
    tab.submit("Create", {"Password": PASSWORD})

    tab.click("Edit")
    expect(tab.box("Password")).to_have_value("")
    tab.click("Test connection")
    expect(tab.dialog.get_by_role("listitem")).to_contain_text(["Passed"] * 3)
    tab.submit("Save", {"Region": "east"})
    project.add_source("elsewhere")
    tab.page.reload()
    tab.select("Region", "east")
    expect(tab.page.locator("tbody tr")).to_contain_text(["dw"])
    expect(tab.row("elsewhere")).to_be_hidden()


def test_import_upload_duplicate_search_and_export(project, open_tab, tmp_path):
    tab = open_tab(project.server)
    (tmp_path / "gbk.yaml").write_bytes("steps: [{name: 订单, type: input}]".encode("gbk"))
    tab.click("Import")
    tab.dialog.locator("[type=file]").set_input_files(tmp_path / "gbk.yaml")
    tab.click("Import", tab.dialog)
    tab.sees("The file is not UTF-8 text")
    tab.dialog.locator("[type=file]").set_input_files(EXAMPLES / "stock_report.yaml")
    tab.submit("Import", {"Name": "stock"})
    expect(tab.page.locator(".step-card")).to_have_count(8)
    tab.configure("catalogue")
    tab.panel.locator("[type=file]").set_input_files(EXAMPLES / "products.csv")
    tab.sees("File uploaded")
    tab.open_tab("Output fields")
    tab.sees("in_stock", tab.panel)

    tab.go("Batch pipelines")
    tab.menu("Duplicate")
    tab.submit("Create", {"Name": "second"})
    tab.go("Batch pipelines")
    tab.fill({"Search pipelines": "sec"})
    expect(tab.page.locator("tbody tr")).to_have_count(1)
    with tab.page.expect_download() as download:
        tab.menu("Export")
    assert "in_stock > 0" in download.value.path().read_text()


def test_names_and_values_stay_text_through_rejects_and_verify(project, open_tab, new_database):
    database = new_database("postgresql")
    database.create(MARKUP, f"id INT PRIMARY KEY, {quote(MARKUP)} TEXT", [(1, "ok"), (2, MARKUP)])
    database.create("t", f"id INT PRIMARY KEY, {quote(MARKUP)} VARCHAR(5)")
    project.admin.patch(f"/sources/{project.add_source('source', database)}", description=MARKUP, region=MARKUP)
    document = copying({"table": None}, {"connection": "source"}, settings={"max_rejects": 1})
    project.admin.post(f"{project.route}/pipelines", name=MARKUP, description=MARKUP, document=document)
    tab = open_tab(project.server, path="/sources")

    def shows_text(within=None):
        tab.sees(MARKUP, within)
        expect(tab.page.locator("img[src=x]")).to_have_count(0)

    shows_text()
    tab.go("Batch pipelines")
    tab.go(MARKUP)
    tab.configure("reading")
    tab.pick("Table", MARKUP)
    shows_text(tab.node("reading"))
    tab.click("Preview", tab.panel)
    expect(tab.dock.get_by_role("cell")).to_have_text(["1", "ok", "2", MARKUP])
    tab.configure("writing")
    tab.open_tab("Field mapping")
    tab.has_lines("id → id", f"{MARKUP} → {MARKUP}")
    shows_text(tab.panel)
    tab.open_tab("Problems")
    tab.click("Check against the databases")
    shows_text(tab.dock)

    tab.run()
    tab.page.get_by_role("link", name="Details of run").click()
    tab.open_tab("Rejected rows")
    shows_text(tab.row("id=2"))
    database.execute(f"UPDATE t SET {quote(MARKUP)} = '<b>'")
    tab.click("Open pipeline")
    tab.menu("Verify the target")
    tab.submit("Verify")
    tab.sees("The target differs")
    tab.page.get_by_role("link", name="Details of run").click()
    shows_text(tab.row("id=1", "<b>"))


def test_chinese_and_dark_follow_the_browser_and_the_choice_is_kept(project, open_tab):
    tab = open_tab(project.server, path=project.add_pipeline(copying()), locale="zh-CN", color_scheme="dark")
    root = tab.page.locator("html")
    expect(root).to_have_css("color-scheme", "dark")
    tab.node("writing").click()
    expect(tab.box("加载策略")).to_be_visible()
    tab.click("浅色主题")
    tab.click("简体中文")
    tab.page.get_by_role("menuitem", name="English").click()
    expect(tab.box("Loading policy")).to_be_visible()
    tab.page.reload()
    expect(tab.button("Run")).to_be_visible()
    expect(root).to_have_css("color-scheme", "light")


def test_no_translation_outlives_its_description(project):
    """A description that is reworded would silently turn English."""

    def texts(value):
        parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
        return {value} if isinstance(value, str) else {text for part in parts for text in texts(part)}

    keys = re.findall(r"""^  (?:'(.+?)'|"(.+?)"):""", (TRANSLATIONS / "descriptions.ts").read_text(), re.MULTILINE)
    assert keys
    assert {single or double for single, double in keys} - texts(project.admin.get("/catalog")) == set()


def test_a_wide_mapping_draws_only_what_is_in_view(project, open_tab, new_database):
    database = new_database("postgresql")
    database.create("t", ", ".join(f"c{number} INT" for number in range(1000)))
    project.add_source("source", database)
    tab = open_tab(project.server, path=project.add_pipeline(copying(write={"connection": "source"})))
    tab.configure("writing")
    tab.open_tab("Field mapping")
    tab.sees("1,000 of 1,000 fields mapped")
    assert tab.page.locator(".mapping-row").count() < 60
    tab.click("Input field c0")
    tab.page.mouse.wheel(0, 40_000)
    tab.click("Output field c999")
    mapping = tab.saved_steps(project.admin)["writing"]["mapping"]
    assert mapping == {f"c{number}": f"c{number % 999}" for number in range(1000)}
