"""Times the editor in headless Chromium, which draws without a GPU, against a real server and PostgreSQL."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
from playwright.sync_api import Browser, Page

from harness.api import USER_PASSWORD, Client, Server
from harness.chromium import chromium
from harness.servers import PostgreSQL

WATCH_FRAMES = """() => {
  const gaps = (window.gaps = []);
  let last;
  const tick = (now) => {
    if (last) gaps.push(now - last);
    last = now;
    if (window.gaps === gaps) requestAnimationFrame(tick);
  };
  requestAnimationFrame(tick);
}"""
FIRST_PAINT = """() => new Promise((resolve) => new PerformanceObserver((list) => {
  for (const entry of list.getEntriesByName('first-contentful-paint')) resolve(entry.startTime);
}).observe({type: 'paint', buffered: true}))"""
PAINTED = "() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))"


def report(case: str, figure: str) -> None:
    print(f"| {case} | {figure} |", flush=True)


@contextmanager
def timed(page: Page, case: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    page.evaluate(PAINTED)
    report(case, f"{(time.monotonic() - start) * 1000:.0f} ms")


@contextmanager
def frames(page: Page, case: str) -> Iterator[None]:
    page.evaluate(WATCH_FRAMES)
    yield
    gaps = page.evaluate("() => { const seen = window.gaps; window.gaps = null; return seen; }")
    slow = statistics.quantiles(gaps, n=20)[-1]
    report(case, f"{statistics.median(gaps):.0f} ms a frame; 95% within {slow:.0f} ms")


def scroll(page: Page) -> None:
    for _ in range(60):
        page.mouse.wheel(0, 120)


def logged_in(browser: Browser, server: Server) -> Page:
    page = browser.new_page(base_url=server.url, viewport={"width": 1440, "height": 900})
    page.request.post("/api/v1/login", data={"name": "admin", "password": USER_PASSWORD}, headers={"X-Penstock": "1"})
    return page


def first_paint(browser: Browser, server: Server) -> None:
    paints, lists = [], []
    for _ in range(3):
        with logged_in(browser, server) as page:
            page.goto("/batch", wait_until="commit")
            paints.append(page.evaluate(FIRST_PAINT))
            page.wait_for_function("() => document.querySelector('tbody tr') && (window.listed ??= performance.now())")
            lists.append(page.evaluate("() => window.listed"))
    report("First paint, with an empty cache", f"{statistics.median(paints):.0f} ms")
    report("The list of pipelines is there", f"{statistics.median(lists):.0f} ms")


def graph_of(nodes: int) -> dict[str, object]:
    steps = [
        {"name": f"s{n}", "type": "filter", "from": f"s{n - 1}", "where": f"c0 > {n}"}
        if n % 10
        else {"name": f"s{n}", "type": "input", "connection": "source", "table": "t0"}
        for n in range(nodes)
    ]
    return {"steps": steps, "layout": {f"s{n}": [n % 10 * 304, n // 10 * 112] for n in range(nodes)}}


def large_graph(page: Page, path: str, nodes: int) -> None:
    with timed(page, f"{nodes} steps: open, all in view"):
        page.goto(path)
        page.locator(".react-flow__edge").last.wait_for(state="attached")
    page.wait_for_load_state("networkidle")
    page.locator('.react-flow__node[data-id="s1"]').hover()
    page.mouse.down()
    with frames(page, f"{nodes} steps: drag one"):
        page.mouse.move(900, 700, steps=60)
    with timed(page, f"{nodes} steps: drop it"):
        page.mouse.up()
    page.mouse.move(310, 120)
    page.mouse.down()
    with frames(page, f"{nodes} steps: pan"):
        page.mouse.move(500, 300, steps=60)
    page.mouse.up()


def wide_mapping(page: Page, columns: int) -> None:
    with timed(page, f"{columns:,} columns: open the mapping"):
        page.get_by_role("tab", name="Field mapping").click()
        page.locator(".mapping-lines path").first.wait_for(state="attached")
    page.locator(".mapping-input").first.click()
    with timed(page, f"{columns:,} columns: draw a line"):
        page.locator(".mapping-target > button").nth(1).click()
    with frames(page, f"{columns:,} columns: scroll"):
        scroll(page)


def many_tables(page: Page, tables: int) -> None:
    with timed(page, f"{tables:,} tables: open the list"):
        page.get_by_role("button", name="Table", exact=True).click()
        page.locator(".list-row").first.hover()
    with frames(page, f"{tables:,} tables: scroll"):
        scroll(page)
    with timed(page, f"{tables:,} tables: search"):
        page.get_by_label("Search by keyword").fill("t9")


def prepare(admin: Client, url: str, options: argparse.Namespace) -> list[str]:
    """Returns the paths of the large graph and of the wide copy."""
    with psycopg.connect(url, autocommit=True, sslmode="disable") as connection:
        connection.execute(f"CREATE TABLE wide ({', '.join(f'c{n} int' for n in range(options.columns))})")
        for number in range(options.tables):
            connection.execute(f"CREATE TABLE t{number} (c0 int)")
    project = admin.post("/projects", name="bench", mode="basic")["id"]
    admin.post("/sources", name="source", system="postgresql", prod={"url": url})
    wide = {"connection": "source", "table": "wide"}
    copy = {"steps": [{"name": "a", "type": "input", **wide}, {"name": "b", "type": "output", "from": "a", **wide}]}
    return [
        f"/pipelines/{admin.post(f'/projects/{project}/pipelines', name=name, document=document)['id']}"
        for name, document in (("graph", graph_of(options.nodes)), ("copy", copy))
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run-editor", description=__doc__)
    parser.add_argument("--nodes", type=int, default=200)
    parser.add_argument("--columns", type=int, default=1000)
    parser.add_argument("--tables", type=int, default=10_000)
    options = parser.parse_args()
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="penstock-editor-")))
        database = stack.enter_context(PostgreSQL.for_tests())
        server = stack.enter_context(Server(os.environ["PENSTOCK_BIN"], home, os.environ))
        graph, copy = prepare(server.set_up(), database.url, options)
        browser = stack.enter_context(chromium())
        print("| Case | Time |\n|---|---|")
        first_paint(browser, server)
        page = logged_in(browser, server)
        large_graph(page, graph, options.nodes)
        page = logged_in(browser, server)
        page.goto(copy)
        page.locator('.react-flow__node[data-id="b"]').click()
        many_tables(page, options.tables)
        page.keyboard.press("Escape")
        wide_mapping(page, options.columns)


if __name__ == "__main__":
    main()
