"""Creating a target table from an output's form. StarRocks and Doris are the Stream Load stand-in."""

import pytest
from playwright.sync_api import expect

from support.serving import copying

ROWS = [(1, "bolt"), (2, "nut")]


@pytest.fixture
def begin(project, open_tab, new_database):
    def open_dialog(target, title):
        source = new_database("mysql")
        source.create("t", "id INT PRIMARY KEY, label VARCHAR(20)", ROWS)
        project.add_source("source", source)
        project.add_source("target", target)
        tab = open_tab(project.server, path=project.add_pipeline({"steps": copying()["steps"][:1]}))
        tab.drag_in("Output", f"{title} output", 1100, 200)
        name = title.partition("(")[0] + "_output_1"
        tab.wire("reading", name)
        tab.node(name).click()
        tab.pick("Data source", "target")
        tab.click("Create table")
        expect(tab.button("Generate SQL")).to_be_disabled()
        tab.fill({"Table name": "parts"})
        return tab

    return open_dialog


def sql_of(tab):
    return "\n".join(tab.box("SQL").locator(".cm-line").all_inner_texts())


def generate(tab, *phrases):
    tab.click("Generate SQL")
    for phrase in phrases:
        expect(tab.box("SQL")).to_contain_text(phrase)


def execute_and_run(tab, target):
    tab.submit("Execute")
    tab.sees("Table parts created")
    expect(tab.button("Table", tab.panel)).to_have_text("parts")
    tab.sees("Fields: 2")
    tab.run()
    assert target.rows("parts") == ROWS


def test_create_a_starrocks_table(begin, new_database):
    target = new_database("starrocks")
    tab = begin(target, "StarRocks")
    expect(tab.box("BE nodes")).to_have_attribute("placeholder", "Default: 3; in a run, those alive")
    tab.select("Table type", "Detail")
    generate(tab, "DUPLICATE KEY", '"HDD"', '"replication_num" = "3"')

    tab.select("Table type", "Primary key")
    tab.select("Primary key", "id")
    tab.fill({"BE nodes": 1, "Rows over its lifetime": 2_000_000_000})
    tab.sees("The parameters have changed")
    generate(tab, "PRIMARY KEY", "BUCKETS", '"replication_num" = "1"')
    generated = sql_of(tab)

    statement = generated[generated.index("CREATE") :].split()
    tab.box("SQL").fill(" ".join(statement))
    tab.click("Format SQL")
    expect(tab.box("SQL").locator(".cm-line").nth(3)).to_be_visible()
    tab.click("Copy")
    assert "".join(tab.clipboard().split()) == "".join(statement)
    narrow = tab.box("SQL").bounding_box()["width"]
    tab.click("Enlarge")
    assert tab.box("SQL").bounding_box()["width"] > narrow
    tab.click("Shrink")
    tab.click("Reset")
    assert sql_of(tab) == generated
    execute_and_run(tab, target)


def test_create_a_doris_table_with_a_length_of_ones_own(begin, new_database):
    target = new_database("doris")
    tab = begin(target, "Doris")
    tab.fill({"BE nodes": 1, "Rows over its lifetime": 1000, "Fields: name 1": "label", "Length": 400})
    generate(tab, "UNIQUE KEY", "VARCHAR(400)")
    execute_and_run(tab, target)


def test_a_gaussdb_table_is_a_column_store_with_low_compression(begin, new_database):
    """Only the statement: what it is sent to is tested with the connector."""
    tab = begin(str(new_database("postgresql")).replace("postgresql:", "gaussdb:"), "GaussDB(DWS)")
    expect(tab.box("BE nodes")).to_be_hidden()
    generate(tab, "ORIENTATION = COLUMN", "COMPRESSION = LOW", "COMPRESSLEVEL = 0")


def test_a_failure_keeps_the_dialog_and_the_corrected_sql_runs(begin, new_database):
    target = new_database("postgresql")
    tab = begin(target, "PostgreSQL")
    generate(tab, "(20)")
    generated = sql_of(tab)
    tab.box("SQL").fill(generated.replace("integer", "no_such_type"))
    tab.click("Execute")
    expect(tab.dialog.get_by_role("alert")).to_contain_text('type "no_such_type" does not exist')
    assert target.tables() == []
    tab.box("SQL").fill(generated.replace("(20)", "(99)"))
    execute_and_run(tab, target)
    assert target.columns("parts")["label"].type == "character varying(99)"
