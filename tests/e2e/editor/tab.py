"""One browser tab, worked as a person would: by the words on the page."""

import re

import yaml
from playwright.sync_api import expect

from harness.api import USER_PASSWORD, wait_for


class Tab:
    def __init__(self, page, origin):
        self.page = page
        self.faults = []
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", lambda said: "Content Security Policy" in said.text and self.faults.append(said.text))
        page.on("request", lambda asked: origin in asked.url or self.faults.append(asked.url))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else self._unexpected(dialog))

    def _unexpected(self, dialog):
        self.faults.append(f"a script opened a dialog: {dialog.message}")
        dialog.dismiss()

    def start(self, user, path):
        if user:
            login = {"name": user, "password": USER_PASSWORD}
            assert self.page.request.post("/api/v1/login", data=login, headers={"X-Penstock": "1"}).ok
        self.page.goto(path)
        return self

    @property
    def dialog(self):
        return self.page.get_by_role("dialog").filter(has=self.page.get_by_role("heading")).last

    @property
    def panel(self):
        return self.page.get_by_label("Step settings")

    @property
    def dock(self):
        return self.page.locator(".dock")

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def click(self, name, within=None):
        self.button(name, within).click()

    def box(self, label, within=None):
        """A required field's label ends in an asterisk."""
        labelled = (within or self.page).get_by_label(re.compile(rf"^{re.escape(label)}( \*)?$"))
        return labelled.and_(self.page.locator("input, textarea, [contenteditable]"))

    def fill(self, values, within=None):
        for label, value in values.items():
            self.box(label, within).fill(str(value))

    def submit(self, action, values=None):
        """Fills in the dialog on top, and sees it close."""
        dialog = self.dialog.element_handle()
        self.fill(values or {}, self.dialog)
        self.click(action, self.dialog)
        dialog.wait_for_element_state("hidden")

    def option(self, name):
        return self.page.get_by_role("option").filter(has=self.page.get_by_text(name, exact=True))

    def select(self, label, name, within=None):
        self.box(label, within).click()
        self.option(name).click()

    def pick(self, label, name):
        """From one of the lists that a data source fills."""
        self.click(label, self.panel)
        self.option(name).click()

    def switch_to(self, name, within=None):
        (within or self.page).get_by_role("radiogroup").get_by_text(name, exact=True).click()

    def open_tab(self, name):
        self.page.get_by_role("tab", name=name).click()

    def menu(self, item, within=None):
        self.click("More", within)
        self.page.get_by_role("menuitem", name=item, exact=True).click()

    def go(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def row(self, *words):
        rows = self.page.get_by_role("row")
        for word in words:
            rows = rows.filter(has_text=word)
        return rows

    def sees(self, text, within=None):
        expect((within or self.page).get_by_text(text).first).to_be_visible()

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def node(self, name):
        return self.page.locator(f'.react-flow__node[data-id="{name}"]')

    def mark(self, name):
        return self.node(name).get_by_label("Incomplete")

    def has_steps(self, *names):
        expect(self.page.locator(".step-card-name")).to_have_text(list(names))

    def switch_library(self, group):
        library = self.page.get_by_role("complementary", name="Component library")
        self.switch_to(group, library)
        return library

    def drag_in(self, group, component, x, y=160):
        self.button(component, self.switch_library(group)).drag_to(
            self.page.locator(".canvas"), target_position={"x": x, "y": y}
        )

    def wire(self, source, target):
        self.node(source).locator(".source").first.drag_to(self.node(target).locator(".target"), steps=3, force=True)

    def use_tool(self, step, tool):
        """A step's tools show under the pointer, and the canvas may still be moving."""

        def shows():
            self.node(step).hover()
            return self.button(tool, self.node(step)).is_visible()

        wait_for(shows)
        self.click(tool, self.node(step))

    def configure(self, name):
        self.use_tool(name, "Configure")
        expect(self.box("Step name")).to_have_value(name)

    def has_lines(self, *pairs):
        lines = self.page.locator(".mapping-lines [role=img]")
        for pair in pairs:
            expect(lines.and_(self.page.get_by_label(pair, exact=True))).to_be_attached()
        expect(lines).to_have_count(len(pairs))

    def has_fields(self, *names):
        rows = self.panel.get_by_role("listitem")
        expect(rows.locator(":scope > div > .clip")).to_have_text(list(names))

    def batch_add(self, form, text):
        self.click("Batch add")
        self.switch_to(form, self.dialog)
        self.submit("OK", {"Fields": text})

    def save(self):
        self.click("Save")
        expect(self.page.get_by_text("Unsaved")).to_be_hidden()

    def run(self, status="Succeeded"):
        self.click("Run")
        self.has_run(status)

    def has_run(self, status="Succeeded"):
        expect(self.page.get_by_role("tab", name="Last run")).to_contain_text(status)

    def saved_steps(self, client):
        """Saves, and gives the steps that the server then has."""
        self.save()
        text = client.get(re.search(r"/pipelines/\d+", self.page.url)[0])["text"]
        return {step["name"]: step for step in yaml.safe_load(text)["steps"]}
