"""The canvas and the text as two views of one document."""

import pytest
from playwright.sync_api import expect

TEXT = """\
# Keep this comment.
params: {code: 007, rate: 1.10}
steps:
  - {name: parts, type: input, path: parts.csv}
  - name: cheap
    type: filter
    from: parts
    where: price < 10 # and this one
  - {name: saved, type: output, from: cheap, path: cheap.csv}
layout:
  parts: [0, 0]
  cheap: [304, 0]
  saved: [608, 0]
"""


@pytest.fixture
def pipeline(project):
    project.upload("parts.csv", "name,price\nbolt,2\nnut,1\ngear,30\n")
    return f"/pipelines/{project.admin.post(f'{project.route}/pipelines', name='cheap', text=TEXT)['id']}"


def test_an_edit_changes_only_its_own_lines(project, pipeline, open_tab):
    tab = open_tab(project.server, path=f"{pipeline}?view=split")
    tab.configure("cheap")
    tab.fill({"Condition": "price < 2", "Step name": "cheapest"})
    tab.click("OK")
    tab.sees("price < 2", tab.box("Pipeline text"))
    tab.configure("saved")
    tab.fill({"Step name": "regretted"})
    tab.select("Format", "Parquet")
    tab.click("Cancel")
    tab.save()
    expected = TEXT.replace("price < 10", "price < 2").replace(": cheap,", ": cheapest,")
    assert project.admin.get(pipeline)["text"] == expected.replace(": cheap\n", ": cheapest\n").replace(
        "cheap:", "cheapest:"
    )

    tab.box("Pipeline text").fill("steps: [{name: a")
    tab.sees("The canvas waits until line")
    tab.has_steps("parts", "cheapest", "saved")
    tab.box("Pipeline text").fill("steps: [{name: constructor, type: filter}]")
    tab.has_steps("constructor")
    tab.open_tab("Problems")
    tab.dock.get_by_role("button", name="where").click()
    expect(tab.box("Step name")).to_have_value("constructor")
    tab.page.reload()
    tab.has_steps("constructor")
    tab.menu("Discard changes")
    tab.has_steps("parts", "cheapest", "saved")


def test_what_is_typed_reaches_the_program_as_it_is(project, pipeline, open_tab):
    names = ["Paid?", "null", "1.10 kg", "a: b", "#1, [2]", "订单 'x'"]
    project.upload("parts.csv", "price," + ",".join(f'"{name}"' for name in names) + "\n1,a,b,c,d,e,f\n")
    tab = open_tab(project.server, path=pipeline)
    tab.node("cheap").click()
    tab.click("Select", tab.switch_library("Transform"))
    tab.configure("select_1")
    for name in names:
        tab.box("Keep").fill(name)
        tab.box("Keep").press("Enter")
    tab.page.keyboard.press("Escape")
    tab.click("Preview", tab.panel)
    expect(tab.dock.get_by_role("columnheader")).to_contain_text(names)


def test_an_alias_outlives_the_step_that_has_its_anchor(project, open_tab):
    text = TEXT.replace("where: price", "where: &low price").replace(
        "layout:", "  - {name: again, type: filter, from: parts, where: *low}\nlayout:"
    )
    made = project.admin.post(f"{project.route}/pipelines", name="cheap", text=text)
    tab = open_tab(project.server, path=f"/pipelines/{made['id']}")
    tab.use_tool("cheap", "Delete")
    tab.has_steps("parts", "saved", "again")
    assert tab.saved_steps(project.admin)["again"]["where"] == "price < 10"


def test_keyboard_clipboard_and_undo(project, pipeline, open_tab):
    tab = open_tab(project.server, path=pipeline)
    press = tab.page.keyboard.press
    tab.has_steps("parts", "cheap", "saved")
    for key in ("ArrowRight", "ArrowRight", "a"):
        press(key)
    tab.box("Add a step").fill("dedup")
    press("Enter")
    for key in ("Control+a", "Control+c", "Control+v", "l"):
        press(key)
    steps = tab.saved_steps(project.admin)
    assert {name: step.get("from") for name, step in steps.items()} == {
        "parts": None,
        "cheap": "parts",
        "saved": "cheap",
        "deduplicate_1": "cheap",
        "parts_1": None,
        "cheap_1": "parts_1",
        "saved_1": "cheap_1",
        "deduplicate_2": "cheap_1",
    }

    press("Delete")
    tab.has_steps("parts", "cheap", "saved", "deduplicate_1")
    for _ in range(4):
        press("Control+z")
    tab.has_steps("parts", "cheap", "saved")
    tab.save()
    assert project.admin.get(pipeline)["text"] == TEXT
    press("Control+Shift+z")
    tab.has_steps("parts", "cheap", "saved", "deduplicate_1")


def test_wires(project, pipeline, open_tab):
    tab = open_tab(project.server, path=pipeline)
    tab.page.locator('[data-id="cheap > saved"]').hover(force=True)
    tab.click("Insert a step")
    tab.click("Route", tab.page.get_by_role("dialog"))
    tab.node("route_1").locator(".source").last.drag_to(
        tab.page.locator(".canvas"), target_position={"x": 900, "y": 640}, steps=3
    )
    tab.click("File output", tab.page.get_by_role("dialog"))
    tab.wire("route_1", "cheap")
    tab.page.locator('[data-id="parts > cheap"]').hover(force=True)
    tab.click("Disconnect")
    sources = {name: step.get("from") for name, step in tab.saved_steps(project.admin).items()}
    assert sources == {
        "parts": None,
        "cheap": None,
        "route_1": "cheap",
        "saved": "route_1.true",
        "File_output_1": "route_1.false",
    }


def test_preview_goes_stale_and_a_run_labels_the_edges(project, pipeline, open_tab):
    tab = open_tab(project.server, path=pipeline)
    tab.configure("cheap")
    tab.click("Preview", tab.panel)
    expect(tab.dock.get_by_role("cell")).to_have_text(["bolt", "2", "nut", "1"])
    tab.fill({"Condition": "price > CAST(${rate} AS DECIMAL(5,2))"})
    tab.sees("Edited since")
    tab.click("Refresh")
    expect(tab.dock.get_by_role("cell")).to_have_text(["bolt", "2", "gear", "30"])
    tab.click("Run")
    tab.submit("Run", {"rate": "25"})
    tab.has_run()
    expect(tab.page.get_by_role("note")).to_have_text(["3", "1"])
    assert project.download("cheap.csv").split() == ["name,price", "gear,30"]


@pytest.mark.parametrize(
    ("choice", "where", "path"),
    [
        ("Combine both", "price < 3", "other.csv"),
        ("Load theirs", "price < 10", "other.csv"),
        ("Overwrite with mine", "price < 3", "parts.csv"),
    ],
)
def test_two_people_save_at_once(project, pipeline, open_tab, choice, where, path):
    project.add_member("dana", "developer")
    first, second = (open_tab(project.server, user, f"{pipeline}?view=yaml") for user in ("dana", "admin"))
    second.box("Pipeline text").fill(TEXT.replace("price < 10", "price < 3"))
    first.box("Pipeline text").fill(TEXT.replace("parts.csv", "other.csv"))
    first.save()
    second.click("Save")
    second.sees("dana saved this pipeline while you were editing")
    second.sees("other.csv", second.dialog)
    assert "price < 3" not in project.admin.get(pipeline)["text"]

    second.submit(choice)
    if choice == "Combine both":
        second.save()
    expected = TEXT.replace("price < 10", where).replace("parts.csv", path)
    assert project.admin.get(pipeline)["text"] == expected
    expect(second.box("Pipeline text")).to_have_text(expected, use_inner_text=True)
