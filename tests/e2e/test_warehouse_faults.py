"""Stream Load when things go wrong, against the stand-in: lost replies, kills, missing privileges, other nodes."""

import signal
import socket
import ssl
import time
from os import utime

import pytest

from harness.faults import Effect, FaultyRelay, Reply, Request
from harness.servers import HOST
from harness.warehouse import Fault
from support.numbered import KEYED, KEYLESS, assert_each_row_once, create_numbered
from support.program import pipeline
from support.routes import between, cases
from support.warehouses import STAND_INS

both_products = between(*(("mariadb", system) for system in STAND_INS))
starrocks = between(("mariadb", "starrocks"))
doris = between(("mariadb", "doris"))
ROWS = 100
IN_BATCHES = {"batch": {"rows": 30}}
NO_WORK_TABLES = r"^(CREATE|DROP|ALTER) "


@pytest.fixture
def cluster(source, target):
    """The stand-in, with rows to load into an empty detail table."""
    create_numbered(source, ROWS)
    target.create("t", KEYLESS)
    return target.stand_in


def assert_loaded_once(target):
    assert_each_row_once(target, ROWS)
    assert target.tables() == ["t"]


@both_products
@cases("write", {"one load": {}, "work table": IN_BATCHES})
@pytest.mark.parametrize(
    "fault",
    [
        Fault.UNAVAILABLE,
        Fault.TOO_MANY_TRANSACTIONS,
        Fault.TOO_MANY_VERSIONS,
        Fault.CUT_BODY,
        Fault.LOST_REPLY,
        Fault.SLOW_COMMIT,
        Fault.SLOW_ROLLBACK,
        Fault.PUBLISH_TIMEOUT,
    ],
    ids=lambda fault: fault.name,
)
def test_load_commits_once_under_one_label(penstock, source, target, cluster, write, fault):
    cluster.faults.append(fault)
    penstock.transfer(source, target, write=write, retries=0).succeeded(rows=ROWS)
    assert not cluster.faults
    assert [load.rows for load in cluster.loads] == ([30, 30, 30, 10] if write else [ROWS])
    assert set(cluster.labels.values()) == {"VISIBLE"}
    assert_loaded_once(target)


@starrocks
def test_silent_backend_is_given_up(penstock, source, target, cluster):
    cluster.faults.append(Fault.HOLD_REPLY)
    penstock.transfer(source, target, timeout="1s", retries=0).succeeded(rows=ROWS)
    assert_loaded_once(target)


@starrocks
def test_run_is_retried_when_a_load_keeps_failing(penstock, source, target, cluster):
    cluster.faults.extend([Fault.LOST_REPLY, *[Fault.UNAVAILABLE] * 4])
    assert "retrying" in penstock.transfer(source, target).succeeded(rows=ROWS).stderr
    assert_loaded_once(target)


@starrocks
def test_lost_row_fails_the_run_and_the_next(penstock, source, target, cluster):
    cluster.faults.append(Fault.LOST_ROW)
    penstock.transfer(source, target).failed("100 rows", "committed 99")
    penstock.transfer(source, target).failed("--restart")
    assert len(cluster.loads) == 1


@both_products
@pytest.mark.parametrize("fault", [Fault.HOLD_START, Fault.HOLD_COMMIT, Fault.HOLD_REPLY], ids=lambda fault: fault.name)
def test_kill_during_the_one_load(penstock, source, target, cluster, fault):
    cluster.faults.append(fault)
    penstock.launch(pipeline(source, target)).reach(cluster).end()
    penstock.transfer(source, target).succeeded()
    assert_loaded_once(target)
    assert [path for path in (penstock.folder / "home").rglob("*") if path.is_file()] == []


@starrocks
def test_forgotten_label_stops_the_next_run(penstock, source, target, cluster):
    cluster.faults.append(Fault.HOLD_REPLY)
    penstock.launch(pipeline(source, target)).reach(cluster).end()
    cluster.labels.clear()
    [note] = (penstock.folder / "home").rglob("*.begun")
    utime(note, (0, time.time() - 86_400))
    penstock.transfer(source, target).failed("cannot say whether the rows arrived")
    assert_loaded_once(target)


@both_products
@cases("ending", {"kill": signal.SIGKILL, "interrupt": signal.SIGINT})
def test_run_ended_among_its_loads_leaves_the_table_alone(penstock, source, target, cluster, ending):
    cluster.faults.extend([Fault.NONE, Fault.HOLD_REPLY])
    penstock.launch(pipeline(source, target, write=IN_BATCHES)).reach(cluster).end(ending)
    assert (target.rows(), len(target.tables())) == ([], 2 if ending == signal.SIGKILL else 1)
    source.execute("UPDATE t SET id = 101 - id + 1000", "UPDATE t SET id = id - 1000, body = repeat(md5(id), 3)")
    penstock.transfer(source, target, write=IN_BATCHES).succeeded(rows=ROWS)
    assert_loaded_once(target)


@doris
@pytest.mark.parametrize("mode", ["insert", "replace"])
@pytest.mark.parametrize("point", [Request(b"WITH LABEL"), Reply(b"WITH LABEL")], ids=["before", "after"])
@pytest.mark.parametrize("effect", [Effect.CUT, Effect.HOLD], ids=["cut", "kill"])
def test_fault_at_the_statement_that_takes_the_rows_over(penstock, source, target, cluster, mode, point, effect):
    with FaultyRelay(target.port, point, effect) as relay:
        document = pipeline(source, target.url(via=relay), write={"mode": mode, **IN_BATCHES})
        if effect is Effect.HOLD:
            penstock.launch(document).reach(relay).end()
        penstock.run(document).succeeded()
        assert relay.reached.is_set()
    assert_loaded_once(target)


@starrocks
def test_kill_while_a_table_is_created(penstock, source, target):
    create_numbered(source, ROWS)
    target.stand_in.faults.append(Fault.HOLD_REPLY)
    document = pipeline(source, target, write={"create": True})
    penstock.launch(document).reach(target.stand_in).end()
    assert "t" not in target.tables()
    penstock.run(document).succeeded(rows=ROWS)
    assert_loaded_once(target)


@starrocks
def test_load_of_a_killed_upsert_cannot_undo_the_next_run(penstock, source, target):
    source.create("t", KEYED, [(1, "old")])
    target.create("t", KEYED)
    target.stand_in.faults.append(Fault.HOLD_COMMIT)
    document = pipeline(source, target, write={"mode": "upsert"})
    penstock.launch(document).reach(target.stand_in).end()
    source.execute("UPDATE t SET body = 'new'")
    penstock.run(document).succeeded(rows=1)
    assert (len(target.stand_in.loads), target.rows()) == (2, [(1, "new")])


@starrocks
def test_second_copy_of_a_running_insert_is_refused(penstock, source, target, cluster):
    cluster.faults.append(Fault.HOLD_REPLY)
    penstock.launch(pipeline(source, target)).reach(cluster)
    penstock.transfer(source, target).failed("already running")


@starrocks
def test_large_batch_of_repeating_keys_goes_as_several_loads(penstock, source, target):
    create_numbered(source, 600, width=32_000)
    target.create("t", "id BIGINT PRIMARY KEY, n BIGINT, body TEXT")
    read = {"query": "SELECT id % 500 AS id, id AS n, body FROM t ORDER BY n"}
    penstock.transfer(source, target, read, {"mode": "upsert"}, concurrency=1).succeeded()
    assert (len(target.stand_in.loads), sum(load.rows for load in target.stand_in.loads)) == (2, 500)
    assert target.query("SELECT min(n), max(n), count(*) FROM t") == [(101, 600, 500)]


@doris
@cases(
    ("last", "separator"),
    {"CSV": ("repeat(md5(id), 1000)", "\\x01"), "other separators": ("char(1)", "\\x03"), "JSON": ("'\\N'", None)},
)
def test_account_that_may_only_load_gets_one_load_of_any_size(penstock, source, target, last, separator):
    create_numbered(source, 400, width=32_000)
    source.execute(f"UPDATE t SET body = {last} WHERE id = 400")
    target.create("t", KEYLESS)
    target.stand_in.denied = NO_WORK_TABLES
    penstock.transfer(source, target, write=IN_BATCHES).succeeded(rows=400)
    assert [load.headers.get("column_separator") for load in target.stand_in.loads] == [separator]
    assert target.rows(columns="id, md5(body)") == source.rows(columns="id, md5(body)")


@starrocks
def test_several_writers_fill_one_work_table(penstock, source, target):
    create_numbered(source, 400, width=32_000)
    target.create("t", KEYED)
    penstock.transfer(source, target, write=IN_BATCHES, concurrency=3).succeeded(rows=400)
    assert_each_row_once(target, 400, width=32_000)


@doris
def test_missing_privileges_are_named(penstock, source, target, cluster):
    target.insert("t", [(0, "old")])
    cluster.denied = NO_WORK_TABLES
    penstock.copy(source, target, "--mode", "replace").failed("replace needs a work table", "denied")
    cluster.denied = "STREAM LOAD"
    penstock.copy(source, target).failed("denied", "password")
    penstock("check", penstock.save(pipeline(source, target))).refused("denied")
    assert target.rows() == [(0, "old")]


@pytest.fixture
def dead_port():
    with socket.socket() as unheard:
        unheard.bind((HOST, 0))
        yield unheard.getsockname()[1]


@starrocks
def test_next_frontend_is_used_when_one_is_down(penstock, source, target, cluster, dead_port):
    url = target.url(http_port=dead_port, frontends=f"{HOST}:{cluster.frontend.server_port}")
    penstock.copy(source, url).succeeded(rows=ROWS)
    assert_loaded_once(target)


@doris
def test_named_backends_take_the_place_of_a_redirect(penstock, source, target, cluster, dead_port):
    cluster.frontend.redirect = f"http://{HOST}:{dead_port}"
    penstock.transfer(source, target, retries=0).failed(f"{HOST}:{dead_port}", "backends=")
    backends = f"{HOST}:{dead_port},{HOST}:{cluster.backend.server_port}"
    penstock.copy(source, target.url(backends=backends)).succeeded(rows=ROWS)
    assert_loaded_once(target)


@starrocks
def test_tls_is_verified_and_kept_through_a_redirect(penstock, source, target, cluster, certificates):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificates.server, certificates.server_key)
    frontend = cluster.add_frontend(cluster.frontend.redirect, tls)

    def copy(authority):
        url = target.url(http_port=frontend.server_port, http_sslmode="verify-full", sslrootcert=authority)
        return penstock.copy(source, url)

    copy(certificates.other_authority).failed("certificate", "sslrootcert")
    copy(certificates.authority).failed("without TLS", "http_sslmode")
    assert cluster.backend.requests == 0
    frontend.redirect = f"https://{HOST}:{cluster.add_backend(tls).server_port}"
    copy(certificates.authority).succeeded(rows=ROWS)


@doris
def test_proxy_variables_are_ignored(penstock, source, target, cluster, dead_port):
    penstock.environment |= {"http_proxy": f"http://{HOST}:{dead_port}", "no_proxy": "", "NO_PROXY": ""}
    penstock.copy(source, target).succeeded(rows=ROWS)


@between(("mariadb", "selectdb"))
def test_selectdb_is_told_its_compute_cluster(penstock, source, target, cluster):
    penstock.copy(source, target.url(cluster="etl", redirect_policy="public")).succeeded(rows=ROWS)
    expected = {"cloud_cluster": "etl", "redirect-policy": "public", "timezone": "Asia/Shanghai"}
    assert cluster.loads[0].headers.items() >= expected.items()


@starrocks
@pytest.mark.parametrize("version", ["3.0.9-a", "3.10.1-a"])
def test_binary_is_spelled_as_the_release_reads_it(penstock, source, target, version):
    source.create("t", "id INT, data VARBINARY(9)", [(1, "abcd")])
    target.create("t", "id INT, data VARBINARY(9)")
    target.stand_in.version = version
    penstock.copy(source, target).succeeded(rows=1)
    assert target.rows() == [(1, b"abcd")]


@starrocks
@cases("write", {"one load": {}, "work table": IN_BATCHES})
def test_insert_overwrites_no_row_with_a_binary_key(penstock, source, target, write):
    columns = "id VARBINARY(9) PRIMARY KEY, name VARCHAR(9)"
    source.create("t", columns, [("abcd", "new")])
    target.create("t", columns, [("abcd", "old")])
    penstock.transfer(source, target, write=write).failed("id=61626364")
    assert target.rows() == [(b"abcd", "old")]


@starrocks
def test_row_with_a_binary_key_is_deleted(penstock, source, target):
    columns = "id VARBINARY(9) PRIMARY KEY, name VARCHAR(9)"
    source.create("t", columns, [("abcd", "same")])
    target.create("t", columns, [("abcd", "same"), ("wxyz", "extra")])
    penstock("verify", penstock.save(pipeline(source, target)), "--repair", "--delete-extra")
    assert target.rows() == [(b"abcd", "same")]


@doris
def test_table_is_found_in_another_case_where_the_server_ignores_case(penstock, source, target):
    source.create("t", KEYED, [(1, "a")])
    target.create("orders", KEYED)
    target.stand_in.names_ignore_case = True
    penstock.copy(source, target, "--to", "Orders", "--mode", "upsert").succeeded(rows=1)
    assert (target.rows("orders"), target.tables()) == ([(1, "a")], ["orders"])


@doris
def test_column_name_cannot_add_a_header(penstock, source, target):
    name = "a\r\nmax_filter_ratio: 1"
    source.create("t", f'id INT, "{name}" INT', [(1, 1)])
    target.create("t", f"id INT, `{name}` INT")
    penstock.copy(source, target).refused("line break")
    assert target.stand_in.backend.requests == 0


@cases(
    ("option", "words"),
    {
        "port": ("http_port=99999", "http_port"),
        "empty": ("backends=", "no value"),
        "host": ("frontends=a/b", "malformed"),
        "policy": ("redirect_policy=pubic", "public"),
        "misspelt": ("httpport=1", "http_port"),
    },
)
def test_wrong_url_option(penstock, option, words):
    document = pipeline("duckdb:a.duckdb", f"doris://etl@{HOST}/db?{option}")
    penstock("check", penstock.save(document), "--offline").failed(words, codes=(2,))
