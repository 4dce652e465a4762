"""GaussDB(DWS) and openGauss, beyond the conformance suite: their login, their text, and their column tables."""

import json
import ssl
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import psycopg
import pytest

from harness.faults import BytesSent, Effect, FaultyRelay, Reply, Request
from support.gauss import GAUSS, STAND_INS
from support.numbered import KEYED, KEYLESS, assert_each_row_once, create_numbered
from support.program import pipeline
from support.routes import between, cases, into
from support.steps import writing
from support.streams import CAUGHT_UP, RandomWriter, Stream

PAIR = "id INT PRIMARY KEY, name VARCHAR(9)"
one_stand_in = into("opengauss")


@one_stand_in
def test_stock_libpq_cannot_log_in(source, target):
    with pytest.raises(psycopg.OperationalError, match="SASL"):
        psycopg.connect(target.url(sslmode="disable").replace("opengauss:", "postgresql:"))


@one_stand_in
@pytest.mark.parametrize("method", ["sha256", "sm3", "md5"])
def test_login(penstock, source, target, method):
    target.stand_in.login_method = method
    target.create("t", PAIR)
    assert "t" in penstock("tables", target).succeeded().stdout
    wrong = penstock("tables", target.url(password="not-the-one")).failed("login denied", "user and password")
    assert "not-the-one" not in wrong.stderr


@one_stand_in
@cases(("method", "cure"), {"md5 rule": ("md5 over sha256", "sha256 in pg_hba.conf"), "clear": ("clear", "sslmode")})
def test_login_that_cannot_be_done_names_its_cure(penstock, source, target, method, cure):
    target.stand_in.login_method = method
    penstock("tables", target).failed(cure)


@between(("mariadb", "postgresql"))
def test_scram_login_as_a_pooler_asks_for_it(penstock, source, target):
    target.create("t", PAIR)
    target.scheme = "opengauss"
    assert "t" in penstock("tables", target).succeeded().stdout
    penstock("tables", target.url(password="not-the-one")).failed("password")


@one_stand_in
def test_server_of_another_kind(penstock, source, target):
    penstock("tables", target.url(via=source)).failed("not in GaussDB's protocol")


@one_stand_in
def test_tls(penstock, source, target, certificates):
    create_numbered(source, 3000)
    target.create("t", KEYED)
    penstock("tables", target.url(sslmode="require")).failed("does not offer TLS", "sslmode")
    penstock("tables", target.url(sslmode="prefer")).succeeded()
    target.stand_in.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    target.stand_in.tls.load_cert_chain(certificates.server, certificates.server_key)
    trusted = {"sslrootcert": certificates.authority}
    penstock.copy(source, target.url(sslmode="verify-full", **trusted)).succeeded(rows=3000)
    assert_each_row_once(target, 3000)
    penstock("tables", target.url(sslmode="verify-ca", host="localhost", **trusted)).succeeded()
    penstock("tables", target.url(sslmode="verify-full", host="localhost", **trusted)).failed("hostname mismatch")
    penstock("tables", target.url(sslmode="verify-ca", sslrootcert=certificates.other_authority)).failed("not trusted")
    penstock("tables", target.url(sslmode="verify-full")).failed("not trusted")


@into(*GAUSS)
@pytest.mark.parametrize("orientation", ["column", "row"])
def test_every_mysql_type_arrives_and_verifies(penstock, source, target, orientation):
    source.execute(
        "CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, small TINYINT, wide DECIMAL(65,30), f FLOAT, d DOUBLE, "
        "code VARCHAR(4), body TEXT, doc JSON, raw VARBINARY(4), day DATE, at DATETIME(6), span TIME(3), "
        "stamp TIMESTAMP NULL, tag UUID) CHARACTER SET utf8mb4"
    )
    wide, text, doc = "9" * 35 + "." + "1" * 30, "tab\t line\n\r \\N \\.", '{"b": 1,  "a": 12345678901234567890123}'
    tag = "123e4567-e89b-12d3-a456-426614174000"
    source.execute(
        f"INSERT INTO t VALUES (18446744073709551615, -128, {wide}, 0.1, 0.30000000000000004, '🚰🚰🚰🚰', '{text}', "
        f"'{doc}', X'00FF5C0A', '1988-07-15', '9999-12-31 23:59:59.999999', '-838:59:58.250', '2023-10-29 00:30:00', "
        f"'{tag}')",
        "INSERT INTO t (id) VALUES (0)",
    )
    document = pipeline(source, target, write={"create": {"orientation": orientation}})
    penstock.run(document).succeeded(rows=2)
    is_hex = (target.scheme, orientation) == ("gaussdb", "column")
    columns = "id, small, wide, f, d, code, body, doc::text, raw, day::timestamp, at, span, stamp, tag::text"
    assert target.rows(columns=columns) == [
        (0, *[None] * 13),
        (
            *(2**64 - 1, -128, Decimal(wide), 0.1, 0.30000000000000004, "🚰🚰🚰🚰", text, doc),
            "00ff5c0a" if is_hex else b"\x00\xff\\\n",
            *(datetime(1988, 7, 15), datetime.max, -timedelta(hours=838, minutes=59, seconds=58.25)),
            *(datetime(2023, 10, 29, 0, 30, tzinfo=UTC), tag),
        ),
    ]
    penstock("verify", penstock.save(document)).succeeded()


@between(*(("postgresql", system) for system in GAUSS))
def test_round_trip_of_postgresql_types(penstock, source, target, new_database):
    columns = "id INT PRIMARY KEY, yes BOOLEAN, n NUMERIC, c CHAR(3), i INTERVAL, clock TIME, z TIMESTAMPTZ, f FLOAT8"
    row = (1, "t", "-0.00000412", "é", "1 mon -2 days 00:00:00.5", "24:00:00", "1850-01-01 00:00:00+00", "NaN")
    source.create("t", columns, [row, (2, "f", "1e45", None, None, None, "infinity", "-Infinity")])
    back = new_database("postgresql")
    back.create("t", columns)
    penstock.copy(source, target).succeeded(rows=2)
    penstock.copy(target, back).succeeded(rows=2)
    assert back.rows(columns="t::text") == source.rows(columns="t::text")


@into(*GAUSS)
def test_length_counts_bytes(penstock, source, target):
    source.create("t", PAIR, [(1, "数据同"), (7042, "数据同步")])
    target.create("t", PAIR)
    penstock.copy(source, target).failed("id=7042", "name", "too long")


@into("gaussdb")
def test_empty_text_is_not_silently_null(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY, name VARCHAR(9) NOT NULL", [(1, "a"), (7042, "")])
    penstock.copy(source, target).failed("id=7042", "name", "empty_strings")
    assert target.tables() == []
    document = pipeline(source, target, write={"create": True, "empty_strings": "null"})
    penstock.run(document).succeeded(rows=2)
    assert target.rows() == [(1, "a"), (7042, None)]
    penstock("verify", penstock.save(document)).succeeded()


@cases(("product", "mode"), {"accept_empty_str": ("opengauss", "A"), "another mode": ("gaussdb", "TD")})
def test_empty_text_is_kept_where_it_can_be(penstock, new_database, product, mode):
    source, target = new_database("mariadb"), new_database(product, compatibility=mode)
    source.create("t", PAIR, [(1, ""), (2, None)])
    penstock.transfer(source, target, write={"create": True, "empty_strings": "null"}).succeeded(rows=2)
    assert target.rows() == [(1, ""), (2, None)]


@into(*GAUSS)
def test_large_upsert_into_a_column_table(penstock, source, target):
    create_numbered(source, 12_000, width=1024)
    penstock.transfer(source, target, {"filter": "id % 2 = 0"}, {"create": True}, concurrency=3).succeeded(rows=6000)
    target.execute("UPDATE t SET body = 'stale' WHERE id % 4 = 0")
    write = {"mode": "upsert", "batch": {"rows": 1000}}
    penstock.transfer(source, target, write=write, concurrency=3).succeeded(rows=12_000)
    assert_each_row_once(target, 12_000, width=1024)


@into(*STAND_INS)
@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_rows_that_the_server_refuses_are_set_aside(penstock, source, target, mode):
    source.create("t", "id INT PRIMARY KEY, rest INT", [(n, n % 20) for n in range(1, 51)])
    target.create("t", "id INT PRIMARY KEY, rest INT CHECK (rest <> 0)")
    summary = penstock.transfer(source, target, write={"mode": mode}, max_rejects=5).succeeded().summary
    assert (summary["rows_written"], summary["rows_rejected"]) == (48, 2)
    assert [row[0] for row in target.rows()] == [n for n in range(1, 51) if n % 20]


@one_stand_in
@cases(
    ("point", "effect"),
    {
        "cut in the COPY": (BytesSent(100_000), Effect.CUT),
        "stalled in the COPY": (BytesSent(100_000), Effect.HOLD),
        "COMMIT lost": (Request(rb"COMMIT\0"), Effect.CUT),
        "its reply lost": (Reply(rb"COMMIT\0"), Effect.CUT),
    },
)
def test_broken_connection_leaves_each_row_once(penstock, source, target, point, effect):
    create_numbered(source, 3000)
    target.create("t", KEYLESS)
    with FaultyRelay(target.port, point, effect) as relay:
        patience = {"timeout": "300ms"} if effect == Effect.HOLD else {}
        penstock.transfer(source, target.url(via=relay), **patience).succeeded()
        assert relay.reached.is_set()
    assert_each_row_once(target, 3000)
    assert target.tables() == ["t"]


@one_stand_in
def test_statement_that_outlasts_the_timeout_is_waited_for(penstock, source, target):
    create_numbered(source, 1)
    target.create("t", KEYED)
    penstock.transfer(source, target, write={"after": "SELECT pg_sleep(2.5)"}, timeout="1s").succeeded(rows=1)


@into(*GAUSS)
def test_sequence_moves_past_the_rows(penstock, source, target):
    source.create("t", "id INT", [(1,), (41,)])
    target.create("t", "id SERIAL PRIMARY KEY")
    penstock.copy(source, target).succeeded(rows=2)
    assert target.value("SELECT nextval('t_id_seq')") == 42


@one_stand_in
def test_check_names_the_privilege_that_an_upsert_lacks(penstock, source, target):
    source.create("t", PAIR, [(1, "new")])
    target.create("t", PAIR)
    account = target.url(user=target.add_account("SELECT, INSERT, UPDATE"))
    checked = penstock("check", penstock.save(pipeline(source, account, write={"mode": "upsert"}))).refused()
    assert "GRANT TEMPORARY" in checked.stdout + checked.stderr
    penstock.transfer(source, account).succeeded(rows=1)


@between(("opengauss", "mariadb"))
def test_query_is_read_and_cannot_write(penstock, source, target):
    source.create("t", PAIR, [(1, "a"), (2, "b")])
    source.execute("CREATE SEQUENCE s")
    document = pipeline(source, target, {"query": "SELECT id * 1.5 AS n, name FROM t WHERE id > 1;"})
    shown = penstock("preview", penstock.save(document), "--step", "reading", "--json").succeeded()
    assert json.loads(shown.stdout)["rows"] == [{"n": "3.0", "name": "b"}]
    penstock.transfer(source, target, {"filter": "nextval('s') > 0"}, {"create": True}).failed("read-only")


@into(*GAUSS)
def test_stream_takes_deletes_key_changes_a_truncate_and_a_new_column(penstock, source, target):
    stream = Stream(penstock, source, target).define(writing("t", add_columns=True))
    writer = RandomWriter(source, ["t"])
    for _ in range(3):
        writer.write(40)
        assert stream.after() == source.rows()
    assert stream.after("TRUNCATE t", "INSERT INTO t VALUES (1, 2, 3)") == [(1, 2, 3)]
    added = stream.after("ALTER TABLE t ADD note VARCHAR(2)", "INSERT INTO t VALUES (2, 0, 0, '数据')")
    assert added == [(1, 2, 3, None), (2, 0, 0, "数据")]


@between(*(("postgresql", system) for system in GAUSS))
def test_stream_keeps_unwritten_columns_when_a_key_changes(penstock, source, target):
    stream = Stream(penstock, source, target).define(writing("t"))
    source.create("t", PAIR, [(1, "a")])
    stream.after()
    target.execute("ALTER TABLE t ADD mine INT", "UPDATE t SET mine = 7")
    assert stream.after("UPDATE t SET id = 2, name = 'b'") == [(2, "b", 7)]


@into("gaussdb")
def test_stream_killed_at_its_commit(penstock, source, target):
    writer = RandomWriter(source, ["t"])
    writer.write(20)
    with FaultyRelay(target.port, None, Effect.HOLD) as relay:
        stream = Stream(penstock, source, target.url(via=relay)).define(writing("t"))
        stream.catch_up().succeeded()
        writer.write(40)
        relay.arm(Reply(rb"COMMIT\0"))
        penstock.launch(stream.pipeline, *CAUGHT_UP).reach(relay).end()
        relay.release()
        writer.write(20)
        stream.catch_up().succeeded()
    assert target.rows() == source.rows()
