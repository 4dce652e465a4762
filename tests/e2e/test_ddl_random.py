"""Seeded random tables: their DDL obeys each product's rules, parses in SQLFluff, and runs on the servers."""

import random
import re

import pytest

from support.databases import literal, quote
from support.ddl import Statement, ddl, draft, parse_in_sqlfluff
from support.program import pipeline

TABLES = 25
LONGEST = "VARCHAR(1048576)"
WAREHOUSES = ["starrocks", "doris", "gaussdb", "opengauss"]
# A source's type, and what holds its values in each of WAREHOUSES. The last given stands for the rest.
TYPES = {
    "mariadb": {
        "TINYINT": ("TINYINT", "TINYINT", "SMALLINT"),
        "TINYINT UNSIGNED": ("SMALLINT",),
        "SMALLINT UNSIGNED": ("INT", "INT", "INTEGER"),
        "MEDIUMINT UNSIGNED": ("INT", "INT", "INTEGER"),
        "INT UNSIGNED": ("BIGINT",),
        "BIGINT": ("BIGINT",),
        "BIGINT UNSIGNED": ("LARGEINT", "LARGEINT", "NUMERIC(20,0)"),
        "BIT(9)": ("SMALLINT",),
        "YEAR": ("SMALLINT",),
        "DECIMAL(10,2)": ("DECIMAL(10,2)", "DECIMAL(10,2)", "NUMERIC(10,2)"),
        "DECIMAL(19,0)": ("DECIMAL(19,0)", "DECIMAL(19,0)", "NUMERIC(19,0)"),
        "DECIMAL(65,30)": ("VARCHAR(68)", "VARCHAR(68)", "NUMERIC(65,30)"),
        "FLOAT": ("FLOAT", "FLOAT", "REAL"),
        "DOUBLE": ("DOUBLE", "DOUBLE", "DOUBLE PRECISION"),
        "CHAR(100)": ("VARCHAR(400)",),
        "VARCHAR(4)": ("VARCHAR(16)",),
        "TINYTEXT": ("VARCHAR(255)",),
        "TEXT": ("VARCHAR(65535)", "STRING", "VARCHAR(65535)"),
        "LONGTEXT": (LONGEST, "STRING", "TEXT"),
        "ENUM('a','数据')": ("VARCHAR(6)",),
        "SET('ab','cd')": ("VARCHAR(6)",),
        "VARBINARY(9)": ("VARBINARY(9)", "VARCHAR(18)", "VARCHAR(18)", "BYTEA"),
        "LONGBLOB": ("VARBINARY(1048576)", "STRING", "TEXT", "BYTEA"),
        "JSON": (LONGEST, "STRING", "JSON", "TEXT"),  # MariaDB keeps its spelling
        "DATE": ("DATE",),
        "DATETIME": ("DATETIME", "DATETIME(0)", "TIMESTAMP(0)"),
        "DATETIME(6)": ("DATETIME", "DATETIME(6)", "TIMESTAMP(6)"),
        "TIME(3)": ("VARCHAR(32)", "VARCHAR(32)", "INTERVAL"),
    },
    "postgresql": {
        "BOOLEAN": ("BOOLEAN", "BOOLEAN", "SMALLINT", "BOOLEAN"),
        "INT": ("INT", "INT", "INTEGER"),
        "NUMERIC": (LONGEST, "STRING", "NUMERIC"),
        "NUMERIC(38,38)": ("DECIMAL(38,38)", "DECIMAL(38,38)", "NUMERIC(38,38)"),
        "NUMERIC(5,-2)": ("VARCHAR(10)", "VARCHAR(10)", "NUMERIC"),
        "FLOAT8": ("DOUBLE", "DOUBLE", "DOUBLE PRECISION"),
        "VARCHAR(16383)": ("VARCHAR(65532)",),
        "VARCHAR(16384)": ("VARCHAR(65536)", "STRING", "VARCHAR(65536)"),
        "VARCHAR(3000000)": (LONGEST, "STRING", "TEXT"),
        "TEXT": (LONGEST, "STRING", "TEXT"),
        "BYTEA": ("VARBINARY(1048576)", "STRING", "TEXT", "BYTEA"),
        "JSONB": ("JSON", "JSON", "JSON", "TEXT"),
        "UUID": ("VARCHAR(36)",),
        "TIME": ("VARCHAR(32)", "VARCHAR(32)", "TIME(6)"),
        "INTERVAL": ("VARCHAR(100)", "VARCHAR(100)", "INTERVAL"),
        "TIMESTAMPTZ(3)": ("DATETIME", "DATETIME(3)", "TIMESTAMP(3) WITH TIME ZONE"),
        "INT[]": (LONGEST, "STRING", "TEXT"),
    },
}
NOT_INDEXED = {"mariadb": ("TEXT", "BLOB", "JSON"), "postgresql": ()}
NAMES = ["id", "Key", "select", "order by", "名称", "a-b", "a;b", "it's", "_x", "table", "n1", "n2", "n3", "(x)"]
COMMENTS = ["", "", "plain", "it's", 'say "hi"', "ends in \\", "two\nlines", "); DROP TABLE t; --", "订单 /*"]
# From the manuals of StarRocks and Doris.
KEY_TYPES = {
    "PRIMARY KEY": "BOOLEAN TINYINT SMALLINT INT BIGINT LARGEINT VARCHAR DATE DATETIME",
    "UNIQUE KEY": "BOOLEAN TINYINT SMALLINT INT BIGINT LARGEINT VARCHAR DATE DATETIME DECIMAL CHAR",
    "DUPLICATE KEY": "BOOLEAN TINYINT SMALLINT INT BIGINT LARGEINT VARCHAR DATE DATETIME DECIMAL CHAR",
}


def random_tables(source, system):
    """Creates them, and gives {table: ({column: type}, key)}. Each type is used."""
    choose = random.Random(system)
    unused = list(TYPES[system])
    tables = {}
    for number in range(TABLES):
        names = choose.sample(NAMES, choose.choice([1, 2, 3, 5, 8]))
        columns = {name: unused.pop() if unused else choose.choice(list(TYPES[system])) for name in names}
        fit = [name for name in names if not columns[name].endswith(NOT_INDEXED[system])]
        key = choose.sample(fit, min(len(fit), choose.choice([0, 0, 1, 1, 2, 4])))
        parts = [f"{quote(name)} {kind}{choose.choice(['', ' NOT NULL'])}" for name, kind in columns.items()]
        notes = [literal(choose.choice(COMMENTS)) for _ in names]
        if system == "mariadb":
            parts = [f"{part} COMMENT {note}" for part, note in zip(parts, notes, strict=True)]
        table = f"t{number:02}"
        source.create(table, ", ".join(parts + [f"PRIMARY KEY ({', '.join(map(quote, key))})"] * bool(key)))
        if system == "postgresql":
            source.execute(*(f"COMMENT ON COLUMN {table}.{quote(a)} IS {b}" for a, b in zip(names, notes, strict=True)))
        tables[table] = (columns, key)
    assert not unused
    return tables


def check_keys(made, system, key):
    """Gives the key's columns."""
    clause = ("PRIMARY KEY" if system == "starrocks" else "UNIQUE KEY") if key else "DUPLICATE KEY"
    leading = made.names_after(clause)
    assert leading == list(made.columns())[: len(leading)] == (key or leading)
    for name in leading:
        kind, nullable, _ = made.columns()[name]
        assert kind.split("(")[0] in KEY_TYPES[clause].split()
        assert not (key and nullable)
    assert made.names_after("DISTRIBUTED BY HASH") == (key or None)
    assert ("DISTRIBUTED BY RANDOM" in made.sql) == (not key)
    assert ("enable_unique_key_merge_on_write" in made.properties()) == (clause == "UNIQUE KEY")
    longest = 1048576 if system == "starrocks" else 65533
    assert all(int(length) <= longest for length in re.findall(r" VARCHAR\((\d+)\)", made.sql))
    return leading


@pytest.mark.parametrize("source_system", TYPES)
def test_warehouse_ddl_obeys_the_rules_and_parses(penstock, new_database, source_system):
    source = new_database(source_system)
    tables = random_tables(source, source_system)
    for place, system in enumerate(WAREHOUSES):
        document = draft(source, system, {"table": "*"}, table=None, create={"lifetime_rows": 10**9})
        script = ddl(penstock, document).succeeded().stdout
        statements = [Statement(sql) for sql in re.split(r"(?<=;\n)\n", script)]
        for made, (columns, key) in zip(statements, tables.values(), strict=True):
            assert sorted(made.types()) == sorted(columns), made.sql
            retyped = check_keys(made, system, key) if place < 2 else key
            for name in set(columns) - set(retyped):
                expected = TYPES[source_system][columns[name]]
                assert made.types()[name] == expected[min(place, len(expected) - 1)], (system, columns[name])
        if place < 2:
            parsed = parse_in_sqlfluff(script, system)
            assert parsed.returncode == 0, parsed.stderr[-1500:]


def test_sqlfluff_can_refuse():
    assert "unparsable" in parse_in_sqlfluff("CREATE TABLE t (a INT) BUCKETS 3 ENGINE=OLAP;", "starrocks").stderr


@pytest.mark.parametrize("source_system", TYPES)
@pytest.mark.parametrize("system", ["mysql", "mariadb", "postgresql", "duckdb", "gaussdb", "opengauss"])
def test_ddl_runs_and_keeps_names_keys_and_comments(penstock, new_database, source_system, system):
    source, target = new_database(source_system), new_database(system)
    tables = random_tables(source, source_system)
    ddl(penstock, pipeline(source, target, {"table": "*"}, {"table": None}), "--execute").succeeded()
    assert target.tables() == list(tables)
    for table, (_, key) in list(tables.items())[:: 3 if system == "duckdb" else 1]:
        facts = [
            [(name, each.nullable, each.comment.removesuffix("[hex]").strip()) for name, each in columns.items()]
            for columns in (source.columns(table), target.columns(table))
        ]
        assert facts[0] == facts[1]
        assert target.primary_key(table) == key


@pytest.mark.parametrize("source_system", TYPES)
@pytest.mark.parametrize("system", ["starrocks", "doris", "selectdb"])
def test_ddl_runs_on_the_warehouse_stand_in(penstock, new_database, source_system, system):
    source, target = new_database(source_system), new_database(system)
    tables = random_tables(source, source_system)
    created = ddl(penstock, pipeline(source, target, {"table": "*"}, {"table": None}), "--execute", "--json")
    assert [name.split(".")[-1] for name in created.succeeded().summary["created"]] == list(tables)
