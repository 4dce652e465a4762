"""Input that is too large is refused with its limit, by a program whose memory and processor time are capped."""

import gzip
import http.client
import json
import socket
from urllib.parse import urlsplit

import pytest

from support.routes import cases, into

pytestmark = pytest.mark.measures_memory
MB = 1 << 20
ONE_ROW = {"query": "SELECT 1 AS n"}


@pytest.fixture(autouse=True)
def capped(penstock):
    """The server's workers inherit the caps."""
    launcher = penstock.folder / "capped"
    caps = f"--data={512 * MB} --fsize={256 * MB} --cpu=20 --core=0"
    launcher.write_text(f'#!/bin/sh\nexec prlimit {caps} "{penstock.binary}" "$@"\n')
    launcher.chmod(0o755)
    penstock.binary = launcher


def document(read=ONE_ROW, *between, **top):
    steps = [{"name": "s0", "type": "input", **read}]
    for step in [*between, {"type": "output", "path": "out.csv"}]:
        steps.append({"name": f"s{len(steps)}", "from": steps[-1]["name"], **step})
    return json.dumps({**top, "steps": steps})


def computing(*expressions, read=ONE_ROW, **top):
    return document(read, {"type": "compute", "fields": {f"f{i}": sql for i, sql in enumerate(expressions)}}, **top)


def reading_tables(*expressions):
    steps = [{"name": f"s{i}", "type": "input", "connection": "d", "table": one} for i, one in enumerate(expressions)]
    return json.dumps({"connections": {"d": "duckdb:d.duckdb"}, "steps": steps})


def multiplying(first, line):
    return first + "".join(line.format(now=level, before=level - 1) for level in range(1, 40))


def typed(name):
    return {"path": "in.csv", "fields": [{"name": "v", "type": name}]}


# Each is made on demand, and comes with words of its refusal.
DOCUMENTS = {
    "range": (lambda: reading_tables("t_[1-999999999]"), "100000 names"),
    "product of ranges": (lambda: reading_tables("t[1-999]_[1-999]_[1-999]"), "100000 names"),
    "many ranges": (lambda: reading_tables(*["t_[1-99999]"] * 5000), "500000 names in all"),
    "aliases": (lambda: multiplying("a0: &a0 x\n", "a{now}: &a{now} [*a{before}, *a{before}]\n"), "32MB"),
    "merges": (
        lambda: multiplying("a0: &a0 {x: y}\n", "a{now}: &a{now} {{<<: *a{before}, k{now}: *a{before}}}\n"),
        "32MB",
    ),
    "deep YAML": (lambda: "- " * MB, "64 deep"),
    "deep JSON": (lambda: '{"a":' * 100_000, "64 deep"),
    "only brackets": (lambda: "[" * 3 * MB, "300000 commas and brackets"),
    "long list": (lambda: "layout:\n" + "-\n" * MB, "300000 keys and values"),
    "long file": (lambda: "#" * 5 * MB, "at most 4"),
    "deep list of fields": (lambda: document({"path": "in.csv", "fields": "[" * 100_000}), "64 deep"),
    "many steps": (lambda: reading_tables(*["t"] * 10_001), "10000 steps"),
    "long chain": (lambda: document(ONE_ROW, *[{"type": "filter", "where": "true"}] * 300), "250 steps"),
    "parameter in SQL": (lambda: computing("'" + "${a}" * 5000 + "'", params={"a": "x" * MB}), "16MB in all"),
    "parameter in many values": (lambda: computing(*["'${a}'"] * 5000, params={"a": "x" * MB}), "16MB in all"),
    "parameters in parameters": (
        lambda: document(params={"p0": "x"} | {f"p{i + 1}": f"${{p{i}}}" * 9 for i in range(30)}),
        "16MB in all",
    ),
    "concurrency": (lambda: document(settings={"concurrency": 10**30}), "1 to 256"),
    "memory": (lambda: document(settings={"memory": f"{10**30}TB"}), "1MB to 1TB"),
    "timeout": (lambda: document(settings={"timeout": f"{10**19}d"}), "100ms to 1d"),
    "dimension": (lambda: document(typed("vector(2000000000)")), "what is in the parentheses"),
}
QUERIES = {
    "parentheses": (lambda: computing("(" * 100_000 + "1" + ")" * 100_000), "1000 deep"),
    "operators": (lambda: computing("n" + "+n" * 100_000), "1000 deep"),
    "an input's query": (lambda: document({"query": "SELECT " + "(" * 100_000 + "1" + ")" * 100_000}), "1000 deep"),
    "between": (lambda: computing("(" * 30 + "n" + " BETWEEN 0 AND 1)::INT" * 30), "10 deep"),
    "nullif": (lambda: computing("nullif(" * 30 + "n" + ", 2)" * 30), "10 deep"),
    "divisors": (lambda: computing("n / (" * 30 + "n" + ")" * 30), "10 deep"),
    "rounded quotients": (lambda: computing("round(" * 30 + "n" + " / 7, 2)" * 30), "10 deep"),
    "unions": (lambda: document(ONE_ROW, {"type": "sql", "query": " UNION ".join(["SELECT 1"] * 1001)}), "1000 SELECT"),
    "long SQL": (lambda: computing(repr("x" * MB)), "256KB"),
    "many fields": (lambda: computing(*["1 + 1"] * 19_000), "256KB"),
    "large value": (lambda: computing("repeat('x', 2000000000)"), "settings.memory"),
}
DEEP_JSON = b"[" * 500_000 + b"]" * 500_000
FILES = {
    "endless line": ("in.csv", lambda: b"a,b\n1," + b"x" * 40 * MB, None, "longer than 32 MB"),
    "endless header": ("in.csv", lambda: b"x" * 40 * MB, None, "longer than 32 MB"),
    "endless record": ("in.jsonl", lambda: b'{"a": "' + b"x" * 40 * MB, None, "longer than 32 MB"),
    "many columns": ("in.csv", lambda: b"x," * MB, None, "16384 values"),
    "many keys": ("in.jsonl", lambda: json.dumps(dict.fromkeys(range(20_000))).encode(), None, "16384"),
    "gzip bomb": ("in.csv.gz", lambda: gzip.compress(b"1\n" * MB) * 200, None, "500 times"),
    # A frame without a size, and then blocks that each repeat one byte 131,072 times.
    "zstd bomb": ("in.csv.zst", lambda: b"\x28\xb5\x2f\xfd\x00\x58" + b"\x02\x00\x10x" * 50_000, None, "500 times"),
    "long vector": ("in.csv", lambda: b'v\n"[' + b"1," * MB + b'1]"\n', document(typed("vector(3)")), "not 3"),
    "deep record": ("in.jsonl", lambda: b'{"a": ' + DEEP_JSON + b"}\n", None, "1000 levels deep"),
    "deep value in SQL": (
        "in.csv",
        lambda: b"id,a\n1," + DEEP_JSON + b"\n",
        computing("json_structure(a)", read={"path": "in.csv"}),
        "1000 deep",
    ),
}


def run_on_server(project, text):
    """The refusal, wherever it comes."""
    saved = project.admin.send("POST", f"{project.route}/pipelines", name="p", text=text)
    if saved.status != 200:
        return saved.body.decode()
    started = project.admin.send("POST", f"/pipelines/{saved.json['id']}/runs")
    return started.body.decode() if started.status != 200 else json.dumps(project.admin.ended(started.json)["error"])


@cases(("text", "words"), DOCUMENTS | QUERIES)
def test_pipeline(penstock, text, words):
    (penstock.folder / "pipeline.yaml").write_text(text())
    assert len(penstock("run", "pipeline.yaml").refused(words).stderr) < 2000


def test_pipelines_on_the_server(project):
    project.add_source("d")
    for name, (text, words) in DOCUMENTS.items():
        draft = text().replace('"connections": {"d": "duckdb:d.duckdb"}, ', "")
        assert words in project.admin.send("POST", f"{project.route}/validate", text=draft).body.decode(), name
    for name, (text, words) in QUERIES.items():
        reply = project.admin.send("POST", f"{project.route}/preview", text=text(), step=last_with_rows(text()))
        assert words in reply.body.decode(), name


def last_with_rows(text):
    return json.loads(text)["steps"][-1]["from"]


@cases(("name", "content", "text", "words"), FILES)
def test_file(penstock, project, name, content, text, words):
    text = text or document({"path": name})
    (penstock.folder / name).write_bytes(content := content())
    (penstock.folder / "pipeline.yaml").write_text(text)
    penstock("run", "pipeline.yaml").refused(words)
    assert project.admin.fetch("PUT", f"/api/v1{project.route}/uploads/{name}?environment=prod", content).status == 200
    assert words in run_on_server(project, text)


@cases(
    ("job", "words"),
    {
        "deep": ('{"job": {"content": ' + "[" * MB, "64 deep"),
        "variables": ('{"job": {"content": [{"reader": {"name": "' + "${a}" * 10_000 + '"}}]}}', "16MB"),
    },
)
def test_datax_job(penstock, project, job, words):
    (penstock.folder / "job.json").write_text(job)
    penstock("run", "job.json", "-p", "a=" + "x" * 50_000).refused(words)
    if "${" not in job:  # importing leaves variables in place
        penstock("import", "datax", "job.json").refused(words)
        assert words in run_on_server(project, job)


@into("mysql", "postgresql")
def test_json_that_is_too_deep_for_the_target_is_a_bad_row(penstock, source, target):
    source.create("t", "id INT, v " + ("MEDIUMTEXT" if source.family == "mysql" else "TEXT"))
    source.insert("t", [(1, DEEP_JSON.decode()), (2, "[]")])
    target.create("t", "id INT, v JSON")
    assert penstock.transfer(source, target, max_rejects=1).succeeded().summary["rows_rejected"] == 1
    assert target.query("SELECT id FROM t") == [(2,)]


def test_largest_settings_take_no_memory_for_a_small_file(penstock):
    for name, content in {"in.csv": "n\n1\n", "in.jsonl": '{"n": 1}\n'}.items():
        (penstock.folder / name).write_text(content)
        text = computing(
            "n + 1", read={"path": name, "batch_rows": 10**9}, settings={"memory": "1TB", "concurrency": 256}
        )
        penstock.run(json.loads(text)).succeeded(rows=1)
        (penstock.folder / "out.csv").unlink()


def test_requests(project):
    def answer(line, *headers, body=b""):
        address = urlsplit(project.server.url)
        fields = [f"{line} HTTP/1.1", "Authorization: " + project.admin.headers["Authorization"], *headers]
        with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
            connection.sendall("\r\n".join([*fields, "", ""]).encode() + body)
            reply = http.client.HTTPResponse(connection)
            reply.begin()
            return reply.status, json.loads(reply.read())["error"]["message"]

    create, upload = "POST /api/v1/projects", f"PUT /api/v1{project.route}/uploads/in.csv"
    chunks = (b"100000\r\n" + b" " * MB + b"\r\n") * 16 + b"1\r\n \r\n"
    bomb = gzip.compress(b" " * MB) * 10
    deep, wide = b'{"a":' * 100_000, b'{"a": [' + b"1," * MB + b"1]}"
    for (status, message), expected, words in [
        (answer(create, f"Content-Length: {16 * MB + 1}", body=b" " * (16 * MB + 1)), 413, "16384 KB"),
        (answer(create, "Transfer-Encoding: chunked", body=chunks), 413, "16384 KB"),
        (answer(upload, f"Content-Length: {1 << 40}"), 413, "16 GB"),
        (answer(create, "Content-Encoding: gzip", f"Content-Length: {len(bomb)}", body=bomb), 415, "compressed"),
        (answer(upload, "Content-Encoding: gzip", f"Content-Length: {len(bomb)}", body=bomb), 415, "compressed"),
        (answer(create, f"Content-Length: {len(deep)}", body=deep), 400, "64"),
        (answer(create, f"Content-Length: {len(wide)}", body=wide), 400, "300000"),
        (answer("GET /api/v1/projects", "Cookie: " + "x" * 10_000), 400, "8 KB"),
        (answer("GET /api/v1/projects", *["X-Many: 1"] * 200), 400, "100 headers"),
        (answer("GET /api/v1/projects?" + "x" * 10_000), 414, "8 KB"),
    ]:
        assert (status, words in message) == (expected, True), message
    assert project.admin.items(f"{project.route}/uploads") == []
