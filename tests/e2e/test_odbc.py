"""The ODBC connector on real drivers, beyond the tests that every connector takes."""

import pytest

from harness.faults import BytesReceived, BytesSent, Effect, FaultyRelay
from harness.odbc import Drivers
from harness.odbc.drivers import library
from harness.relay import Recorder
from harness.servers import HOST, free_port
from support.numbered import KEYED, assert_each_row_once, connections_that_read_rows, create_numbered
from support.products import REAL_DRIVERS
from support.program import pipeline
from support.routes import between, cases, into, out_of

TEXTS = ["", " both ends ", "é表😀\\'\"\r\n\t?{fn}", "😀" * 300_000]
VALUES = {
    "postgresql": {
        "BOOLEAN": ["true", "false"],
        "BIGINT": ["-9223372036854775808", "9223372036854775807"],
        "REAL": ["1.1754944e-38", "16777216", "NaN"],
        "FLOAT8": ["0.30000000000000004", "-1.7976931348623157e308", "Infinity"],
        "NUMERIC(38,10)": ["-9999999999999999999999999999.9999999999", "0.0000000001"],
        "NUMERIC": ["0.00000412", "1" * 45],
        "TEXT": TEXTS,
        "VARCHAR(20)": TEXTS[:3],
        "CHAR(5)": ["a", "表"],
        "BYTEA": ["\\x", "\\x00ff5c00", "\\x" + "00ff" * 200_000],
        "DATE": ["0001-01-01", "9999-12-31"],
        "TIME": ["23:59:59.999999"],
        "TIMESTAMP": ["0001-01-01 00:00:00.000001", "2023-03-26 02:30:00", "9999-12-31 23:59:59.999999"],
        "TIMESTAMPTZ": ["1988-07-15 00:30:00.25+00"],
        "INTERVAL": ["1 year -3 days 04:05:06.7"],
        "UUID": ["0a1b2c3d-0000-4000-8000-00000000ffff"],
        "JSONB": ['{"a": [1, "é"]}'],
    },
    "mysql": {
        "TINYINT": ["-128"],
        "INT UNSIGNED": ["4294967295"],
        "BIGINT UNSIGNED": ["18446744073709551615"],
        "FLOAT": ["1234567.875"],
        "DOUBLE": ["0.30000000000000004"],
        "DECIMAL(65,30)": ["-" + "9" * 35 + "." + "1" * 30],
        "LONGTEXT": TEXTS,
        "VARCHAR(20)": TEXTS[:3],
        "LONGBLOB": ["", "\0é\0" * 100_000],
        "DATE": ["1000-01-01", "9999-12-31"],
        "TIME(3)": ["-700:10:05.5"],
        "DATETIME(6)": ["2023-03-26 02:30:00.000001"],
        "TIMESTAMP(2) NULL": ["2023-10-29 01:30:00.25"],
    },
}
ROWS = 5000


@between(
    ("postgresql", "postgresql_odbc"),
    ("postgresql_odbc", "postgresql"),
    ("mariadb", "mariadb_odbc"),
    ("mariadb_odbc", "mariadb"),
)
@pytest.mark.parametrize("has_long_values", [False, True], ids=["bound", "long"])
def test_values_cross_exactly(penstock, source, target, has_long_values):
    is_long = ("TEXT", "BYTEA", "JSONB", "NUMERIC", "LONGTEXT", "LONGBLOB")
    types = {kind: values for kind, values in VALUES[source.family].items() if has_long_values or kind not in is_long}
    columns = "id INT PRIMARY KEY, " + ", ".join(f"c{number} {kind}" for number, kind in enumerate(types))
    source.create(
        "t", columns, [(row, *([*values, *[None] * 5][row] for values in types.values())) for row in range(5)]
    )
    target.create("t", columns)
    for mode in ("insert", "upsert"):
        penstock.copy(source, target, "--mode", mode).succeeded(rows=5)
        for number, kind in enumerate(types):
            assert repr(target.rows(columns=f"id, c{number}")) == repr(source.rows(columns=f"id, c{number}")), kind


@cases(
    ("source", "target", "kind", "value"),
    {
        "infinity": ("postgresql_odbc", "mariadb", "DATE", "infinity"),
        "year 10000": ("postgresql", "postgresql_odbc", "DATE", "10000-01-01"),
        "zero date": ("mariadb_odbc", "postgresql", "DATE", "0000-00-00"),
    },
)
def test_date_that_a_driver_would_change_is_rejected(penstock, new_database, source, target, kind, value):
    source, target = new_database(source), new_database(target)
    source.create("t", f"day {kind}", [(value,)])
    target.create("t", f"day {kind}")
    penstock.copy(source, target).failed("day", value)
    assert target.rows() == []


@into(*REAL_DRIVERS)
def test_rows_that_the_server_refuses_are_set_aside(penstock, source, target):
    source.create("t", "id INT", [(n,) for n in range(1000)])
    target.create("t", "id INT PRIMARY KEY CHECK (id <> 700)", [(3,), (999,)])
    summary = penstock.transfer(source, target, max_rejects=5).succeeded().summary
    assert (summary["rows_written"], summary["rows_rejected"]) == (997, 3)
    assert target.rows() == [(n,) for n in range(1000) if n != 700]


@into("mariadb_odbc")
def test_upsert_does_not_overwrite_a_key_that_differs_in_case(penstock, source, target):
    source.create("t", "id VARCHAR(9) PRIMARY KEY, n INT", [("A", 2)])
    target.create("t", "id VARCHAR(9) PRIMARY KEY, n INT", [("a", 1)])
    penstock.copy(source, target, "--mode", "upsert").failed()
    assert target.rows() == [("a", 1)]


@into(*REAL_DRIVERS)
def test_replace_refuses_to_cascade(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY")
    target.create("t", "id INT PRIMARY KEY", [(1,)])
    target.create("child", "parent INT, FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE", [(1,)])
    penstock.copy(source, target, "--mode", "replace").failed("child")
    assert target.rows("child") == [(1,)]


@out_of(*REAL_DRIVERS)
def test_split_key_reads_in_parallel(penstock, source, target):
    create_numbered(source, 4 * ROWS)
    with Recorder(source.port) as relay:
        read = {"split_key": "id"}
        penstock.transfer(source.url(via=relay), target, read, {"create": True}, concurrency=2).succeeded(rows=4 * ROWS)
    assert_each_row_once(target, 4 * ROWS)
    assert connections_that_read_rows(relay) == 2


@out_of(*REAL_DRIVERS)
@pytest.mark.parametrize("effect", [Effect.CUT, Effect.HOLD], ids=["cut", "stall"])
def test_source_connection_breaks(penstock, source, target, effect):
    create_numbered(source, ROWS)
    target.create("t", KEYED)
    with FaultyRelay(source.port, BytesReceived(200_000), effect) as relay:
        penstock.launch(pipeline(source.url(via=relay), target, timeout="1s")).reach(relay).finish().succeeded(
            rows=ROWS
        )
    assert_each_row_once(target, ROWS)


@into(*REAL_DRIVERS)
def test_target_connection_breaks(penstock, source, target):
    create_numbered(source, ROWS)
    target.create("t", KEYED)
    with FaultyRelay(target.port, BytesSent(200_000), Effect.CUT) as relay:
        penstock.launch(pipeline(source, target.url(via=relay))).reach(relay).finish().succeeded(rows=ROWS)
    assert_each_row_once(target, ROWS)
    assert target.tables() == ["t"]


@into("postgresql_odbc")
def test_password_stays_a_value_and_a_secret(penstock, source, target):
    password = "a};Database=postgres;+%41{ "
    source.create("t", "id INT", [(1,)])
    target.create("t", "id INT")
    user = target.add_account("INSERT", password=password)
    penstock.copy(source, target.url(user=user, password=password)).succeeded(rows=1)
    assert target.rows() == [(1,)]
    assert (
        "Database="
        not in penstock.copy(source, target.url(user=user, password=password + "x")).failed("password").stderr
    )


@cases(
    ("url", "words"),
    {
        "oracle": ("oracle://u@{}/s", ["no ODBC driver for Oracle", "Instant Client", "FreeTDS"]),
        "db2": ("db2://u@{}/d", ["libdb2o.so"]),
        "db2i": ("db2i://u@{}/d", ["ibm-iaccess"]),
        "unregistered": ("sqlserver://u@{}/d?driver=libtdsodbc.so", ["not a driver registered"]),
        "library": ("sqlserver://u@{}/d?driver=/lib/a.so", ["takes a name"]),
        "keyword in a user": ("sqlserver://u%3BDSN=a@{}/d", ["takes no user"]),
        "keyword in a database": ("sqlserver://u@{}/d%3BSaveFile=a", ["takes no database"]),
        "descriptor in a service": ("oracle://u@{}/a)(b=c?driver=FreeTDS", ["takes no database"]),
        "unchecked TLS": ("sqlserver://u@{}/d?sslmode=verify-full", ["cannot do sslmode=verify-full", "require"]),
        "nobody there": ("sqlserver://u@{}/d", ["cannot connect", "check the host"]),
    },
)
def test_connection_mistakes(penstock, url, words):
    drivers = Drivers(penstock.folder)
    drivers.register("FreeTDS", library("libtdsodbc.so"))
    penstock.environment |= drivers.environment
    penstock("tables", url.format(f"{HOST}:{free_port()}")).refused(*words)
