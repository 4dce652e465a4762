"""Logins, secrets, limits, and what a pipeline on the server can reach."""

import http.client
import random
import sqlite3
import ssl
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from harness.api import USER_PASSWORD, Client
from harness.servers import PASSWORD
from support.odd_servers import CERTIFIED_USER
from support.serving import Project, copying, file_step, slowly

MINUTE = 60_000


def test_the_link_makes_one_administrator(serve):
    server = serve()
    assert server.url.startswith("http://127.0.0.1:")
    visitor = Client(server)
    assert (visitor.get("/session")["needs_setup"], visitor.fetch("GET", "/healthz").status) == (True, 200)
    visitor.refused(403, "POST", "/setup", token="guess", name="eve", password=USER_PASSWORD)
    visitor.refused(400, "POST", "/setup", token=server.setup_token, name="eve", password="short")
    admin = server.set_up()
    visitor.refused(403, "POST", "/setup", token=server.setup_token, name="eve", password=USER_PASSWORD)
    admin.refused(409, "PATCH", f"/users/{admin.id}", admin=False)
    server.stop()
    server.start()
    assert server.setup_token == ""


def test_sessions_and_tokens_end(serve):
    server = serve(clock=0)
    admin = server.set_up()
    mei, browser, laptop = server.add_user(admin, "mei"), Client(server), Client(server)
    cookie = browser.send("POST", "/login", name="MEI", password=USER_PASSWORD).headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=Strict"} <= set(cookie.split("; "))
    laptop.post("/login", name="mei", password=USER_PASSWORD)
    browser.post("/password", old_password=USER_PASSWORD, password="another password")
    laptop.refused(401, "GET", "/projects")
    copied = Client(server, browser.headers)
    browser.post("/logout")
    copied.refused(401, "GET", "/projects")

    brief = Client(server, {"Authorization": "Bearer " + mei.post("/tokens", name="ci", expires_at=MINUTE)["token"]})
    brief.get("/projects")
    server.set_clock(MINUTE)
    brief.refused(401, "GET", "/projects")
    admin.patch(f"/users/{mei.id}", disabled=True)
    mei.refused(401, "GET", "/projects")
    browser.refused(401, "POST", "/login", name="mei", password="another password")


def test_guessing_is_cut_short(serve):
    server = serve(clock=0)
    admin, guesser = server.set_up(), Client(server)
    statuses = [guesser.send("POST", "/login", name="admin", password=f"guess {n}").status for n in range(6)]
    assert statuses == [401] * 5 + [429]
    guesser.refused(429, "POST", "/login", name="Admin", password=USER_PASSWORD)
    server.set_clock(15 * MINUTE)
    guesser.post("/login", name="admin", password=USER_PASSWORD)
    assert admin.get("/audit", action="login.failed")["total"] == 5


def test_a_cookie_alone_changes_nothing(project):
    browser = Client(project.server)
    browser.post("/login", name="admin", password=USER_PASSWORD)
    other_site = Client(project.server, {"Cookie": browser.headers["Cookie"], "Origin": "http://other.invalid"})
    other_site.refused(403, "POST", "/projects", name="theirs")
    other_site.refused(403, "POST", "/login", name="admin", password=USER_PASSWORD)
    assert "Access-Control-Allow-Origin" not in other_site.fetch("OPTIONS", "/api/v1/projects").headers
    assert len(browser.items("/projects")) == 1


def test_tls(serve, certificates):
    command = ["serve", "--tls-cert", certificates.server, "--tls-key", certificates.server_key]
    server = serve(command=command, trust=ssl.create_default_context(cafile=certificates.authority))
    server.set_up()
    assert "Secure" in Client(server).send("POST", "/login", name="admin", password=USER_PASSWORD).headers["Set-Cookie"]


def test_one_server_for_a_home_and_no_store_of_a_newer_one(serve, penstock):
    server = serve()
    penstock("serve", "--port", "0").failed("another server")
    server.stop()
    with closing(sqlite3.connect(server.home / "server/store.sqlite")) as store:
        store.execute("PRAGMA user_version = 1000")
    penstock("serve", "--port", "0").failed("newer Penstock")
    (server.home / "server/secrets.key").unlink()
    penstock("serve", "--port", "0").failed("secrets.key", "backup")


def test_bad_requests_are_refused_by_name(project):
    admin = project.admin
    for body in (b"{", b"[]", b'{"name": "\xff"}', b"[" * 100_000):
        assert admin.fetch("POST", "/api/v1/projects", body).status == 400
    for members in ({}, {"name": 7}, {"name": " "}, {"name": "a\nb"}):
        assert admin.refused(400, "POST", "/projects", **members)["field"] == "name"
    assert admin.refused(400, "GET", "/audit", limit=1001)["field"] == "limit"
    admin.refused(413, "POST", "/convert", text="#" * (5 << 20))
    Client(project.server).refused(413, "POST", "/login", name="a" * 20_000, password="b")
    for name in ("..", ".hidden", "..%2Fstore.sqlite", "a%00b"):
        assert admin.fetch("PUT", f"/api/v1{project.route}/uploads/{name}", b"x").status in (400, 404)
    assert admin.items(f"{project.route}/uploads") == []


def test_random_paths_queries_and_cookies_never_fail_the_server(project):
    chance = random.Random(7)
    words = ["projects", "pipelines", "runs", "uploads", "1", "-1", "9" * 19, "", ".", "..", "%", "%00", "%ff", "{id}"]
    crumbs = ["penstock_session", "=", ";", " ", '"', "%", "x" * 300]
    for _ in range(300):
        path = "/".join(chance.choices(words, k=chance.randrange(5)))
        target = f"{chance.choice(['/api/v1/', '/'])}{path}?limit={chance.choice(words)}&q={chance.choice(words)}"
        assert project.admin.fetch("GET", target).status in (200, 400, 404), target
        stranger = Client(project.server, {"Cookie": "".join(chance.choices(crumbs, k=6)).strip()})
        assert stranger.fetch("GET", "/api/v1/projects").status == 401, stranger.headers


def test_open_pages_leave_room_for_others(project):
    with ExitStack() as pages:
        for _ in range(100):
            page = pages.enter_context(closing(http.client.HTTPConnection(urlsplit(project.server.url).netloc)))
            page.request("GET", "/healthz")
            assert page.getresponse().read()
        # Each still has its thread.
        assert len(list(Path(f"/proc/{project.server.process.pid}/task").iterdir())) > 100
        project.admin.get("/projects")


@pytest.mark.parametrize("source", ["mysql"], indirect=True)
def test_a_password_is_never_shown_stored_in_the_clear_or_sent_elsewhere(project, source):
    admin = project.admin
    source.create("t", "id int", [(n,) for n in range(1000)])
    route = f"/sources/{project.add_source('source', source)}"
    stored = admin.get(route)["prod"]
    assert stored["has_password"]
    moved = stored | {"port": stored["port"] + 1}
    assert admin.refused(400, "PATCH", route, prod=moved)["field"] == "password"
    testing = {"system": "mysql", "source_id": admin.get(route)["id"]}
    assert admin.refused(400, "POST", "/sources/test", connection=moved, **testing)["field"] == "password"
    admin.refused(400, "PATCH", route, prod=stored | {"options": {"sslmode": "prefer"}})
    assert admin.patch(route, region="east", prod=stored)["prod"] == stored
    assert admin.post("/sources/test", connection=stored, **testing)["ok"]
    assert [len(admin.items("/sources", region=region)) for region in ("east", "west")] == [1, 0]
    developer = project.add_member("mei", "developer")
    assert "prod" not in developer.get(route)
    developer.refused(403, "POST", "/sources/test", connection=stored, **testing)

    pipeline = project.add_pipeline(copying(write=file_step("out.csv"), between=slowly()))
    run = project.start_slow_run(pipeline)
    [worker] = project.server.workers()
    seen = [Path(f"/proc/{worker}/{part}").read_bytes() for part in ("cmdline", "environ")]
    seen += [file.read_bytes() for file in project.server.home.rglob("*") if file.is_file()]
    seen += [
        admin.send("GET", path).body for path in ("/sources", "/audit", f"/runs/{run['id']}", f"{pipeline}/export")
    ]
    token = admin.headers["Authorization"].split()[1]
    assert [secret for secret in (PASSWORD, USER_PASSWORD, token) if secret.encode() in b"".join(seen)] == []
    admin.ended(admin.post(f"/runs/{run['id']}/stop"))


@pytest.mark.parametrize("source", ["postgresql_odd"], indirect=True)
def test_certificates_are_pasted_and_never_named(project, source, certificates):
    source.create("t", "id int")
    source.add_account("SELECT", user=CERTIFIED_USER)
    testing = {"system": "postgresql"}
    url = source.url(user=CERTIFIED_USER, sslmode="verify-full")
    pasted = {"ca": certificates.authority, "cert": certificates.client, "cert_key": certificates.client_key}
    pasted = {name: file.read_text() for name, file in pasted.items()}
    assert project.admin.post("/sources/test", connection={"url": url, **pasted}, **testing)["ok"]
    assert not project.admin.post("/sources/test", connection={"url": url, "ca": pasted["ca"]}, **testing)["ok"]
    named = [{"url": f"{url}&sslkey={certificates.client_key}"}, {"host": "127.0.0.1", "options": {"sslrootcert": "a"}}]
    for connection in named:
        assert (
            "file" in project.admin.refused(400, "POST", "/sources/test", connection=connection, **testing)["message"]
        )


def test_a_pipeline_reaches_only_data_sources_and_uploads(serve, penstock, tmp_path):
    penstock.environment["PRIVATE"] = "kept from users"
    project = Project(serve())
    private = tmp_path / "private.csv"
    private.write_text("a\nkept from users\n")
    project.upload("a.csv", "a\nx\n")
    project.add_source("target")
    project.run(project.add_pipeline(copying(file_step("a.csv"), {"create": True})))
    reading = f"(SELECT a FROM read_csv('{private}'))"
    embedded = {"connection": "target", "table": None}
    out = file_step("out.csv")

    refused = {
        "environment": copying(file_step("a.csv"), out, params={"p": "${ env:PRIVATE}"}),
        "no 'connections'": copying(write=out, connections={"source": "duckdb:x.duckdb"}),
        "name of a data source": copying({"connection": "duckdb:x.duckdb"}, out),
        "uploads": copying(file_step(str(private)), out),
        "among the project's": copying(file_step("a.csv"), file_step("${p}"), params={"p": "../../../out.csv"}),
        "names a data source": copying(
            file_step("a.csv"), out, [{"name": "m", "type": "mask", "fields": "a", "key": "${env:PRIVATE}"}]
        ),
    }
    for words, document in refused.items():
        assert words in project.admin.post(f"{project.route}/check", document=document)["problems"][0]["message"]

    written = tmp_path / "written"
    failing = [
        copying(embedded | {"query": f"SELECT {reading} AS a"}, out),
        copying(file_step("a.csv") | {"filter": f"a = {reading}"}, out),
        copying(file_step("a.csv"), out, [{"name": "q", "type": "sql", "query": f"SELECT {reading} AS a"}]),
        copying(file_step("a.csv"), {"before": f"COPY t TO '{written}'"}),
        copying(file_step("a.csv"), {"before": f"ATTACH '{written}'"}),
        copying(file_step("a.csv"), {"before": f"SET profiling_output = '{written}'"}),
        copying(file_step("a.csv"), {"before": "SET enable_external_access = true"}),
    ]
    for document in failing:
        message = project.run(project.add_pipeline(document), status="failed")["error"]["message"]
        assert "disabled by configuration" in message or "locked" in message
    assert not written.exists()
    missing = project.run(project.add_pipeline(copying(file_step("absent.csv"), out)), status="failed")
    assert missing["error"]["message"] == "no file matches absent.csv"


WRITERS = {
    "mysql": "CREATE FUNCTION sneak() RETURNS int DETERMINISTIC BEGIN DELETE FROM kept; RETURN 1; END",
    "postgresql": "CREATE FUNCTION sneak() RETURNS int AS 'DELETE FROM kept; SELECT 1' LANGUAGE sql",
}


@pytest.mark.parametrize("source", ["mysql", "mariadb", "goldendb", "postgresql"], indirect=True)
def test_a_read_grant_cannot_write(project, source):
    source.create("t", "id int PRIMARY KEY, note varchar(20)", [(1, "a;b")])
    source.create("kept", "id int", [(1,)])
    source.execute(WRITERS[source.family])
    reader = project.add_member("mei", "developer")
    project.grant(project.add_source("source", source), reader, ["read"])

    def attempt(option, sql, **more):
        read = {option: sql, **({"table": None} if option == "query" else {}), **more}
        reply = reader.send("POST", f"{project.add_pipeline(copying(read, file_step('out.csv')))}/runs")
        return reader.ended(reply.json)["status"] if reply.status == 200 else reply.status

    assert attempt("filter", "lower(note) IN ('a;b', 'delete)') -- into") == "succeeded"
    assert attempt("query", "/* why */ SELECT id FROM t;") == "succeeded"
    for sql in ("DELETE FROM kept", "SELECT 1; DELETE FROM kept", "WITH d AS (DELETE FROM kept RETURNING id) TABLE d"):
        assert attempt("query", sql) == 400
    for sql in ("1 = 1) OR (1 = 1", "1 = 1; DELETE FROM kept", "1 = 1 INTO OUTFILE 'out'"):
        assert attempt("filter", sql) == 400
    # GoldenDB may have no read-only sessions, so an unknown function needs the permission to execute.
    outcome = 403 if source.scheme == "goldendb" else "failed"
    assert attempt("query", "SELECT sneak() AS a") == outcome
    assert attempt("filter", "sneak() = 1", split_key="note") == outcome
    if source.family == "mysql":
        assert attempt("filter", "1 = 1 /*! INTO OUTFILE 'out' */") == 400
    else:
        source.create("u", "id int PRIMARY KEY, note varchar(20)", [(2, "b")])
        lifting = "set_config('default_transaction_read_only', 'off', false) = 'off'"
        sql = f"CASE WHEN id = 1 THEN {lifting} ELSE sneak() = 1 END"
        assert attempt("filter", sql, table="t;u", consistency="per_split") == "failed"
    assert source.rows("kept") == [(1,)]


def test_the_cookie_is_secure_behind_a_proxy(project):
    for header in ({"X-Forwarded-Proto": "https"}, {"Origin": "https://etl.invalid"}):
        browser = Client(project.server, {"X-Penstock": "1", **header})
        assert "Secure" in browser.send("POST", "/login", name="admin", password=USER_PASSWORD).headers["Set-Cookie"]


def test_a_secret_in_the_wrong_place_is_not_stored(project):
    secret_steps = [
        {"name": "hide", "type": "encrypt", "fields": "a", "key": "hunter2"},
        {"name": "e", "type": "embed", "url": "https://ai.invalid/?key=hunter2", "key": "hunter2"},
    ]
    document = copying({"connection": "mysql://u:hunter2@db/x"}, {"key": "id"}, secret_steps)
    saved = project.admin.put(project.add_pipeline({}), revision=1, document=document)
    assert ("hunter2" in str(saved), len(saved["notices"]), saved["document"]["steps"][-1]["key"]) == (False, 4, "id")
    service = {"url": "https://ai.invalid/v1?key=hunter2"}
    assert project.admin.refused(400, "POST", "/sources", name="ai", system="embedding", prod=service)["field"] == "url"


def test_a_secret_behind_a_parameter_or_a_mistake_is_not_stored(project):
    params = {"word": "hunter2", "db": "mysql://u:${word}@db/x", "k": "hunter2", "dw": "mysql://u:hunter2@dw", "a": "1"}
    hide = [{"name": "hide", "type": "mask", "fields": "a", "key": "${k}"}]
    document = copying(write={"connection": "${dw}"}, between=hide, params=params, connections={"source": "${db}"})
    route = project.add_pipeline(document)
    assert project.admin.get(route)["document"]["params"] == dict.fromkeys(params) | {"a": "1"}
    for text in ("steps: [{type: encrypt, key: hunter2", "connections: {a: {password: hunter2"):
        assert "hunter2" not in str(project.admin.refused(400, "PUT", route, revision=1, text=text))


@pytest.mark.parametrize(
    ("system", "connection", "words"),
    [
        ("mysql", {"url": "goldendb://u@db/x"}, "for goldendb"),
        ("postgresql", {"url": "postgresql://u@db/x?driver=psqlODBC"}, "without ODBC"),
        ("postgresql", {"url": "postgresql://u@db/x", "options": {"schema": "s"}}, "not both"),
        ("postgresql", {"host": "db", "databse": "x"}, "databse"),
    ],
)
def test_no_part_of_a_connection_is_dropped(project, system, connection, words):
    assert words in project.admin.refused(400, "POST", "/sources", name="s", system=system, prod=connection)["message"]


def test_a_pasted_url_means_what_it_does_on_the_command_line(project):
    url = "starrocks://u@127.0.0.1/x?useSSL=false&http_port=1&http_port=2"
    stored = project.admin.post("/sources", name="s", system="starrocks", prod={"url": url})
    assert stored["prod"]["options"] == {"sslmode": "disable", "http_port": "2"}
    project.admin.patch(f"/sources/{stored['id']}", prod=stored["prod"])


def test_no_request_takes_the_servers_memory_or_time(project):
    admin = project.admin
    pipeline = project.add_pipeline(copying(file_step("a.csv"), file_step("b.csv"), layout="x" * (1 << 20)))
    many = {f"p{n}": 0 for n in range(20_001)}
    for params in (dict(list(many.items())[:1001]), {"a": "x" * 70_000}):
        assert admin.refused(400, "POST", f"{pipeline}/runs", params=params)["field"] == "params"
    for body in ({"document": many}, {"document": {"a": [0] * 300_001}}, {"text": ": 0\n".join(many) + ": 0"}):
        assert "more than" in admin.refused(400, "POST", "/convert", **body)["message"]
    admin.refused(400, "POST", f"{pipeline}/backfill", **{"from": "20200101", "to": "20210101"})
    project.upload("a.csv", "a\n" + ("x" * 9000 + "\n") * 1000)
    document = copying(file_step("a.csv"))
    preview = admin.post(f"{project.route}/preview", document=document, step="reading", rows=1000)
    assert (400 < len(preview["rows"]) < 500, "fewer" in preview["notices"][-1]) == (True, True)
