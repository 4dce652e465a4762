"""Secrets stay secret, TLS is what `sslmode` says, and a server gets no file."""

from pathlib import Path
from urllib.parse import quote

import pytest

from harness.faults import BytesReceived, Effect, FaultyRelay
from harness.mysql_proxy import FileAsker
from harness.relay import Recorder
from support.numbered import create_numbered
from support.odd_servers import CERTIFIED_USER
from support.program import pipeline
from support.routes import cases, into, out_of

SECRET = "s3cr3t:/@#?%& '\\é"
TLS_SERVERS = ["mysql_odd", "mariadb_odd", "postgresql_odd"]


def assert_no_secret(*texts):
    assert [text for text in texts if "s3cr3t" in text] == []


@out_of("mysql", "mariadb", "postgresql")
@pytest.mark.parametrize("given", ["in the URL", "by the environment"])
def test_password_with_awkward_characters(penstock, source, target, given):
    source.create("t", "id INT", [(1,)])
    user = source.add_account("SELECT", password=SECRET)
    document = pipeline(source.url(user=user, password=SECRET), target, write={"create": True})
    if given == "by the environment":
        penstock.environment["SHOP_PASSWORD"] = SECRET
        document["connections"]["source"] = {
            "url": source.url(user=user, password=""),
            "password": "${env:SHOP_PASSWORD}",
        }
    result = penstock.run(document).succeeded(rows=1)
    assert_no_secret(result.stdout, result.stderr)


@out_of("mysql", "postgresql")
@cases(
    "spoil",
    {
        "wrong password": lambda url: url.replace("s3cr3t", "s3cr3t2"),
        "unknown database": lambda url: url + "_absent",
        "unknown option": lambda url: url + "?sslmod=disable",
        "unknown scheme": lambda url: "x" + url,
        "bad port": lambda url: url.replace("127.0.0.1:", "127.0.0.1:x"),
        "password not encoded": lambda url: url.replace(quote(SECRET, safe=""), "a/s3cr3t@s3cr3t#s3cr3t"),
    },
)
def test_errors_hide_the_password(penstock, source, target, spoil):
    source.create("t", "id INT")
    url = spoil(source.url(user=source.add_account("SELECT", password=SECRET), password=SECRET))
    document = penstock.save(pipeline(url, target, write={"create": True}))
    for result in (penstock.copy(url, target), penstock("tables", url), penstock("check", document)):
        assert result.refused().stderr
        assert_no_secret(result.stdout, result.stderr)


@into("mysql", "postgresql")
def test_unfinished_run_shows_no_password_in_its_arguments_or_saved_state(penstock, source, target):
    create_numbered(source, 2000)
    target.create("t", "id INT, body TEXT")
    with FaultyRelay(source.port, BytesReceived(150_000), Effect.HOLD) as relay:
        reader = source.url(via=relay, user=source.add_account("SELECT", password=SECRET), password=SECRET)
        running = penstock.start("copy", reader, target, "--table", "t", "--split-key", "id").reach(relay)
        assert_no_secret(Path(f"/proc/{running.process.pid}/cmdline").read_text())
        running.end()
    saved = [path.read_text(errors="replace") for path in (penstock.folder / "home").rglob("*") if path.is_file()]
    saved += [str(target.rows(table)) for table in target.tables() if table != "t"]
    assert saved
    assert_no_secret(*saved)
    assert not any(target.server.password in text for text in saved)


@out_of(*TLS_SERVERS)
@cases(
    ("mode", "authority", "host", "outcome"),
    {
        "default on loopback": (None, None, None, "plain"),
        "disable": ("disable", None, None, "plain"),
        "prefer": ("prefer", None, None, "encrypted"),
        "require": ("require", None, None, "encrypted"),
        "verify-ca": ("verify-ca", "authority", None, "encrypted"),
        "verify-ca, another name": ("verify-ca", "authority", "localhost", "encrypted"),
        "verify-ca, another authority": ("verify-ca", "other_authority", None, "refused"),
        "verify-full": ("verify-full", "authority", None, "encrypted"),
        "verify-full, another name": ("verify-full", "authority", "localhost", "refused"),
        "verify-full, another authority": ("verify-full", "other_authority", None, "refused"),
        "verify-full, the system's authorities": ("verify-full", None, None, "refused"),
    },
)
def test_sslmode(penstock, source, target, certificates, mode, authority, host, outcome):
    source.create("telltale", "id INT", [(1,)])
    options = {"sslmode": mode, "sslrootcert": authority and getattr(certificates, authority)}
    with Recorder(source.port) as relay:
        url = source.url(via=relay, host=host, **{name: value for name, value in options.items() if value})
        result = penstock.copy(url, target, table="telltale")
    if outcome == "refused":
        result.failed("certificate")
    else:
        result.succeeded(rows=1)
    assert (b"telltale" in relay.sent) == (outcome == "plain")


@out_of("mariadb", "postgresql")
@pytest.mark.parametrize("mode", ["prefer", "require", "verify-full"])
def test_server_without_tls(penstock, source, target, mode):
    source.create("t", "id INT", [(1,)])
    with Recorder(source.port) as relay:
        result = penstock.copy(source.url(via=relay, sslmode=mode), target)
    if mode == "prefer":
        result.succeeded(rows=1)
    else:
        result.failed("sslmode")
        assert source.name.encode() not in relay.sent


@out_of(*TLS_SERVERS)
def test_client_certificate(penstock, source, target, certificates):
    source.create("t", "id INT", [(1,)])
    user = source.add_account("SELECT", user=CERTIFIED_USER)
    if source.family == "mysql":
        source.execute(f"ALTER USER {user} REQUIRE X509")
    tls = {"user": user, "sslmode": "verify-full", "sslrootcert": certificates.authority}
    penstock.copy(source.url(**tls), target).failed("denied" if source.family == "mysql" else "certificate")
    penstock.copy(source.url(**tls, sslcert=certificates.client, sslkey=certificates.client_key), target).succeeded(1)


@cases(
    ("role", "statement"),
    {
        "source, first statement": ("source", rb""),
        "source, catalog": ("source", rb"(?i)information_schema"),
        "target, first statement": ("target", rb""),
        "target, user's statement": ("target", rb"DO 7042"),
        "target, load": ("target", rb"LOAD DATA"),
    },
)
def test_server_that_asks_for_a_local_file_gets_none(penstock, new_database, tmp_path, role, statement):
    private = tmp_path / "private.txt"
    private.write_text(SECRET)
    databases = {"source": new_database("mariadb"), "target": new_database("mariadb")}
    create_numbered(databases["source"], 5000)
    with FileAsker(databases[role].port, statement, private) as asker:
        databases[role] = databases[role].url(via=asker)
        write = {"create": True, "before": "DO 7042"}
        penstock.transfer(*databases.values(), write=write, retries=0, timeout="2s").failed()
    assert asker.times_asked > 0
    assert_no_secret(asker.sent.decode(errors="replace"))
