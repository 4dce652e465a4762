"""The statements for Oracle, SQL Server and the Db2s: on a stand-in, on H2, and in SQLFluff."""

import re

import pytest

from harness.odbc import VENDORS, Vendor
from harness.odbc.h2 import replay
from harness.odbc.vendors import Execution
from support.ddl import ddl, draft, parse_in_sqlfluff
from support.program import pipeline
from support.routes import between, cases
from support.steps import writing
from support.streams import Stream

COLUMNS = "id INT, code VARCHAR(9), price DECIMAL(9,2), seen DATETIME(6), body BLOB, note TEXT, PRIMARY KEY (id, code)"
# H2 has no table hints, and none of the vendors' catalogs, settings and procedures.
RUNS_ON_H2 = re.compile(r'(CREATE|ALTER|DROP) TABLE|COMMENT|INSERT|MERGE|DELETE|UPDATE|SELECT .*FROM "APP"', re.DOTALL)
NOT_IN_SQLFLUFF = ("LOCK TABLE", "SET TRANSACTION", "SET CURRENT LOCK TIMEOUT")
HINT = re.compile(r" WITH \((HOLDLOCK|TABLOCKX)\)")


def from_mariadb(*systems):
    return between(*(("mariadb", system) for system in systems))


@from_mariadb(*VENDORS)
def test_statements_run_on_h2_and_parse(penstock, source, target):
    source.create(
        "t", COLUMNS, [(n, f"é'{n}", "1.50", "2024-02-29 01:02:03.000004", "bytes", "表") for n in range(1, 8)]
    )
    stream = Stream(penstock, source, target).define(writing("t", add_columns=True))
    stream.catch_up().succeeded()
    source.execute(
        "DELETE FROM t WHERE id < 3",
        "UPDATE t SET id = 9, price = -2 WHERE id = 4",
        "ALTER TABLE t ADD n INT",
        "UPDATE t SET n = id",
    )
    stream.catch_up().succeeded()
    penstock.copy(source, target, "--to", "copied").succeeded(rows=5)
    penstock.copy(source, target, "--to", "copied", "--mode", "replace").succeeded(rows=5)
    for mode in ("upsert", "replace"):
        penstock("check", penstock.save(pipeline(source, target, write={"table": "copied", "mode": mode}))).succeeded()
    penstock.copy(target, source, "--to", "back", "--split-key", "id", "--filter", "1 = 1", table="t").succeeded(rows=5)
    assert source.rows("back") == source.rows()

    sent, product = target.vendor.executions, target.vendor.product
    assert {"CREATE", "ALTER", "INSERT", "MERGE", "DELETE", "SELECT"} <= {each.sql.split()[0] for each in sent}
    on_h2 = [Execution('CREATE SCHEMA "APP"')]
    table = '"APP"."t"' if target.scheme == "sqlserver" else '"APP"."T"'
    for each in sent:
        if renamed := re.fullmatch(r"EXEC sp_rename N'(.*)', N'(.*)'", each.sql):
            on_h2.append(Execution(f'ALTER TABLE {renamed[1]} RENAME TO "{renamed[2]}"'))
        elif RUNS_ON_H2.match(each.sql) and "_trial_" not in each.sql:
            on_h2.append(Execution(re.sub(r" COLLATE \w+| CCSID 1208| PURGE$", "", HINT.sub("", each.sql)), each.rows))
    stored = replay(product.h2_mode, [*on_h2, Execution(f"SELECT * FROM {table} ORDER BY 1")])[-1]
    assert stored == [
        (str(n), code, str(price), str(seen), body.decode(), note, str(more))
        for n, code, price, seen, body, note, more in source.rows()
    ]

    distinct = dict.fromkeys(re.sub(r"_penstock_\w+", "work", each.sql.rstrip(";")) for each in sent)
    script = "".join(f"{sql};\n" for sql in distinct if not sql.startswith(NOT_IN_SQLFLUFF))
    parsed = parse_in_sqlfluff(script.replace("?", "1").replace(" CCSID 1208", ""), product.sqlfluff)
    assert parsed.returncode == 0, parsed.stderr[-2500:]


@cases(
    ("system", "expected"),
    {
        "oracle": (
            "oracle",
            [
                '"ID" VARCHAR2(1000 CHAR) NOT NULL',
                '"Mixed" NUMBER(19)',
                '"AT" TIMESTAMP(3) WITH TIME ZONE',
                '"WIDE" VARCHAR2(43 CHAR)',
            ],
        ),
        "sqlserver": (
            "sqlserver",
            [
                '"id" NVARCHAR(450) COLLATE Latin1_General_100_BIN2 NOT NULL',
                '"at" DATETIMEOFFSET(3)',
                '"clock" TIME(6)',
            ],
        ),
        "db2": ("db2", ['"ID" VARCHAR(1000) NOT NULL', '"CLOCK" VARCHAR(32)', '"WIDE" VARCHAR(43)']),
        "db2i": ("db2i", ['"ID" VARCHAR(1000) CCSID 1208 NOT NULL', '"WIDE" DECIMAL(40,2)']),
        "polardb-x": ("polardb-x", ["DBPARTITION BY HASH (`id`)"]),
        "adb-mysql": ("adb-mysql", ["`id` varchar NOT NULL", "`at` varchar", "DISTRIBUTED BY HASH (`id`)"]),
        "adb-pg": ("adb-pg", ['DISTRIBUTED BY ("id")']),
    },
)
def test_ddl_needs_no_driver(penstock, new_database, system, expected):
    source = new_database("postgresql")
    source.create("t", 'id TEXT PRIMARY KEY, "Mixed" BIGINT, at TIMESTAMPTZ(3), clock TIME, wide NUMERIC(40,2)')
    script = ddl(penstock, draft(source, system, {"table": "t"})).succeeded().stdout
    assert [part for part in expected if part not in script] == [], script


@from_mariadb("oracle", "sqlserver", "db2i")
def test_character_that_the_column_lacks_is_a_bad_row(penstock, source, target):
    target.vendor.charset = {"oracle": "WE8MSWIN1252", "sqlserver": "1252", "db2i": "37"}[target.scheme]
    source.create("t", "id INT, name VARCHAR(9)", [(1, "café"), (2, "表"), (3, "plain")])
    target.create("t", "id INT, name VARCHAR(9)")
    penstock.copy(source, target).failed("name", "表", "character set")
    assert penstock.transfer(source, target, max_rejects=1).succeeded().summary["rows_rejected"] == 1
    assert target.rows() == [(1, "café"), (3, "plain")]


@from_mariadb("oracle", "db2")
def test_number_that_a_floating_decimal_would_round_is_a_bad_row(penstock, source, target):
    target.vendor.digits = 16  # as in DECFLOAT(16), or Oracle's FLOAT(53)
    source.create("t", "id INT, n DECIMAL(30,1)", [(1, "1234567890123456000"), (1, "0.5"), (2, "1234567890123456.7")])
    target.create("t", "id INT, n NUMERIC(50,10)")
    penstock.copy(source, target).failed("1234567890123456.7", "rounded")
    penstock.copy(source, target, "--filter", "id = 1").succeeded(rows=2)


@from_mariadb("oracle")
@pytest.mark.parametrize("kind", ["VARCHAR(9)", "VARBINARY(9)"])
def test_empty_value_that_oracle_would_store_as_null(penstock, source, target, kind):
    source.create("t", f"name {kind}", [("",)])
    penstock.copy(source, target).failed("name", "empty", "NULL")


@from_mariadb("sqlserver")
def test_identity_keeps_the_sources_numbers(penstock, source, target):
    source.create("t", "id INT", [(7,)])
    target.create("t", "id INT GENERATED BY DEFAULT AS IDENTITY")
    penstock.copy(source, target).succeeded(rows=1)
    sent = [each.sql for each in target.vendor.executions if '"t"' in each.sql and not each.sql.startswith("SELECT")]
    setting = 'SET IDENTITY_INSERT "APP"."t" '
    assert sent == [setting + "ON", 'INSERT INTO "APP"."t" ("id") VALUES (?)', setting + "OFF"]


@between(("sqlserver", "mariadb"))
def test_parameter_stays_a_value_inside_brackets(penstock, source, target):
    source.create("t", '"it\'s" VARCHAR(9)', [("a'b",), ("c",)])
    document = pipeline(source, target, {"filter": "[it's] = ${value}"}, {"create": True})
    penstock.run(document, "-p", "value=a'b").succeeded(rows=1)
    assert target.rows() == [("a'b",)]


@between(*((system, "mariadb") for system in ("oracle", "sqlserver", "db2")))
def test_incremental_run_reads_only_what_is_new(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY, seen TIMESTAMP", [(1, "2020-01-01"), (2, "2021-01-01 00:00:00.5")])
    document = pipeline(source, target, {"incremental": "seen"}, {"mode": "upsert", "create": True})
    penstock.run(document).succeeded(rows=2)
    source.execute("DELETE FROM t WHERE id = 1")
    source.insert("t", [(0, "2020-01-01"), (3, "2022-01-01")])
    penstock.run(document).succeeded()
    assert target.rows(columns="id") == [(1,), (2,), (3,)]


def test_the_checks_can_fail(tmp_path):
    vendor = Vendor("oracle", 0, tmp_path)
    vendor.answer(b"X", "SELECT 1 FROM t LIMIT 1".encode("utf-16-le"))
    assert len(vendor.refusals) == 1
    with pytest.raises(RuntimeError, match="Syntax error"):
        replay("Oracle", [Execution("MERGE t USING")])
