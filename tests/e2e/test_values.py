"""A value arrives exactly, or its row is rejected. Round trips cannot show a mistake that the way back undoes."""

import pytest

from support.routes import between, cases, into, out_of
from support.types import create_typed

# Source type: (value, created type, value as the target prints it).
MYSQL_TO_POSTGRESQL = {
    "TINYINT UNSIGNED": ("200", "smallint", "200"),
    "MEDIUMINT UNSIGNED": ("9000000", "integer", "9000000"),
    "INT UNSIGNED": ("3000000000", "bigint", "3000000000"),
    "BIGINT UNSIGNED": ("18000000000000000000", "numeric(20,0)", "18000000000000000000"),
    "TINYINT(1)": ("-3", "smallint", "-3"),
    "BIT(9)": ("258", "smallint", "258"),
    "YEAR": ("2155", "smallint", "2155"),
    "DECIMAL(12,8)": ("0.00000412", "numeric(12,8)", "0.00000412"),
    "FLOAT": ("1234567.875", "real", "1.2345679e+06"),
    "FLOAT(20,6)": ("812.3457", "real", "812.3457"),
    "DOUBLE": ("0.30000000000000004", "double precision", "0.30000000000000004"),
    "DATE": ("'1988-07-15'", "date", "1988-07-15"),
    "TIME(3)": ("'-00:00:00.250'", "interval", "-00:00:00.25"),
    "TIME(1)": ("'-700:10:05.5'", "interval", "-700:10:05.5"),
    "DATETIME(6)": ("'2023-03-26 02:30:00.000001'", "timestamp without time zone", "2023-03-26 02:30:00.000001"),
    "TIMESTAMP(6)": ("'2023-10-29 00:30:00'", "timestamp with time zone", "2023-10-29 00:30:00+00"),
    "TIMESTAMP(0)": ("'2023-10-29 01:30:00'", "timestamp with time zone", "2023-10-29 01:30:00+00"),
    "CHAR(4)": ("'a'", "character", "a"),
    "VARCHAR(4) CHARACTER SET gbk": ("'数据同步'", "character varying(4)", "数据同步"),
    "VARCHAR(1) CHARACTER SET gbk": ("x'955C'", "character varying(1)", b"\x95\x5c".decode("gbk")),
    "VARCHAR(2) CHARACTER SET ucs2": ("'é数'", "character varying(2)", "é数"),
    "VARCHAR(1) CHARACTER SET latin1": ("x'80'", "character varying(1)", "€"),
    "ENUM('2','1','a,b')": ("1", "text", "2"),
    "SET('a','b','c')": ("5", "text", "a,c"),
    "VARBINARY(3)": ("x'005cff'", "bytea", "\\x005cff"),
    "POINT": ("POINT(0, 0)", "bytea", "\\x000000000101" + "00" * 19),
}
POSTGRESQL_TO_MYSQL = {
    "boolean": ("true", "tinyint(1)", "1"),
    "numeric": ("0.00000412", "longtext", "0.00000412"),
    "numeric(45,0)": ("9" * 45, "decimal(45,0)", "9" * 45),
    "double precision": ("0.30000000000000004", "double", "0.30000000000000004"),
    "date": ("'1988-07-15'", "date", "1988-07-15"),
    "timestamp": ("'2023-03-26 02:30'", "datetime(6)", "2023-03-26 02:30:00.000000"),
    "timestamptz": ("'2023-10-29 02:30+02'", "datetime(6)", "2023-10-29 00:30:00.000000"),
    "uuid": ("'F23E4567E89B12D3A4564266554400FF'", "char(36)", "f23e4567-e89b-12d3-a456-4266554400ff"),
    "jsonb": ("'null'", "json", "null"),
    "json": ("'[1,  1.10]'", "longtext", "[1,  1.10]"),
    "date[]": ("'{2024-01-02,NULL}'", "longtext", "{2024-01-02,NULL}"),
}


def assert_arrives(penstock, source, target, table, as_text):
    create_typed(source, {kind: [value] for kind, (value, _, _) in table.items()})
    penstock.copy(source, target).succeeded(rows=2)
    columns = list(target.columns().items())[1:]
    [row] = target.query(f"SELECT {', '.join(as_text.format(name) for name, _ in columns)} FROM t WHERE id = 0")
    assert dict(zip(table, row, strict=True)) == {kind: text for kind, (_, _, text) in table.items()}
    for (kind, (_, expected, _)), (_, column) in zip(table.items(), columns, strict=True):
        # A created time type may or may not spell out its digits of a second.
        spelt = column.type.replace("(6) with", " with").replace("(0) with", " with")
        assert spelt.startswith(expected), kind


@out_of("mysql", "mysql_odd", "mariadb", "mariadb_odd", "goldendb", "goldendb_odd")
def test_mysql_to_postgresql(penstock, source, target):
    assert_arrives(penstock, source, target, MYSQL_TO_POSTGRESQL, "{}::text")


@between(("postgresql", "mysql"), ("postgresql_odd", "mysql_odd"), ("postgresql", "goldendb_odd"))
def test_postgresql_to_mysql(penstock, source, target):
    assert_arrives(penstock, source, target, POSTGRESQL_TO_MYSQL, "CAST({} AS CHAR)")


def load_one_value(penstock, source, target, source_type, value, target_type, **write):
    source.create("readings", f"id INT PRIMARY KEY, reading {source_type}", [(7042, value)])
    target.create("history", f"id INT PRIMARY KEY, reading {target_type}")
    return penstock.transfer(source, target, {"table": "readings"}, {"table": "history", **write})


def assert_rejected(penstock, source, target, *types_and_value):
    load_one_value(penstock, source, target, *types_and_value).failed("writing", "history", "reading", "7042")
    assert target.rows("history") == []


UNFIT = ("source_type", "value", "target_type")
UNFIT_ANYWHERE = {
    "long text": ("text", "overflowing", "VARCHAR(3)"),
    "long by trailing spaces": ("text", "abc  ", "VARCHAR(3)"),
    "large decimal": ("numeric(4,1)", "123.4", "DECIMAL(3,1)"),
    "fine decimal": ("numeric", "5.125", "DECIMAL(9,2)"),
    "fraction as integer": ("double precision", "1.5", "INT"),
    "large integer": ("integer", 32768, "SMALLINT"),
    "double as float": ("double precision", "0.30000000000000004", "FLOAT4"),
    "integer as double": ("bigint", 2**53 + 1, "FLOAT8"),
    "word as integer": ("text", "12abc", "INT"),
    "time of day as date": ("timestamp", "2024-01-02 03:04:05", "DATE"),
    "fraction of a second": ("timestamp", "2024-01-02 03:04:05.5", "TIMESTAMP(0)"),
    "null": ("integer", None, "INT NOT NULL DEFAULT 0"),
}
UNFIT_INSIDE = {
    "fine decimal": ("numeric[]", "{1.2,1.25}", "numeric(2,1)[]"),
    "two dimensions and bounds": ("text", "[0:0][0:1]={{NULL,1.25}}", "numeric(2,1)[]"),
    "fraction of a second": ("timestamp[]", '{"2024-01-02 03:04:05.5"}', "timestamp(0)[]"),
    "trailing spaces": ("text[]", '{"abc  "}', "varchar(3)[]"),
    "double as float": ("float8[]", "{0.30000000000000004}", "real[]"),
    "JSON list": ("jsonb", "[1.25]", "numeric(2,1)[]"),
    "fraction of a cent": ("text", "{$1.005}", "money[]"),
    "range": ("tsrange", "[2024-01-02 03:04:05,)", "daterange"),
    "multirange": ("text", '{[,2024-01-02),["2024-02-02 00:00:00.0000001",)}', "tsmultirange"),
    "array of ranges": ("tsrange[]", '{"[2024-01-02 03:04:05,)"}', "daterange[]"),
    "record": ("text", '("a, ""b"")",1.255)', "priced"),
    "array of domains": ("text", "{1.255}", "price[]"),
}
UNFIT_IN_MYSQL = {
    "negative as unsigned": ("integer", -1, "INT UNSIGNED"),
    "character outside latin1": ("text", "数", "VARCHAR(9) CHARACTER SET latin1"),
    "character outside utf8mb3": ("text", "🚰", "VARCHAR(9) CHARACTER SET utf8mb3"),
    "bytes of a text": ("text", "数" * 100, "TINYTEXT"),
    "unknown label": ("text", "green", "ENUM('red','blue')"),
    "unknown member": ("text", "red,green", "SET('red','blue')"),
    "two-digit year": ("integer", 24, "YEAR"),
    "many bits": ("integer", 8, "BIT(3)"),
    "rounding float": ("double precision", "0.125", "DOUBLE(9,2)"),
    "not a number": ("double precision", "NaN", "DOUBLE"),
    "year 10000": ("date", "10000-01-01", "DATE"),
    "year 2040": ("timestamptz", "2040-01-01", "TIMESTAMP NULL"),
    "839 hours": ("interval", "839:00:00", "TIME"),
}


@between(*(("postgresql", system) for system in ("mysql", "mariadb", "goldendb_offset", "postgresql")))
@cases(UNFIT, UNFIT_ANYWHERE)
def test_value_that_does_not_fit_is_rejected(penstock, source, target, source_type, value, target_type):
    assert_rejected(penstock, source, target, source_type, value, target_type)


@into("duckdb")
@cases(UNFIT, {name: case for name, case in UNFIT_ANYWHERE.items() if "VARCHAR" not in case[2]})
def test_value_that_does_not_fit_duckdb_is_rejected(penstock, source, target, source_type, value, target_type):
    assert_rejected(penstock, source, target, source_type, value, target_type)


@between(("postgresql", "postgresql"))
@cases(UNFIT, UNFIT_INSIDE)
def test_value_inside_another_is_checked_too(penstock, source, target, source_type, value, target_type):
    target.execute("CREATE DOMAIN price AS numeric(6,2); CREATE TYPE priced AS (label text, amount price)")
    assert_rejected(penstock, source, target, source_type, value, target_type)


@between(("postgresql", "postgresql"))
@cases(
    (*UNFIT, "expected"),
    {
        "decimals": ("numeric[]", "{1.20,NULL}", "numeric(2,1)[]", "{1.2,NULL}"),
        "JSON list": ("jsonb", r'["a\"\u00e9", null, ""]', "varchar(3)[]", r'{"a\"é",NULL,""}'),
        "money": ("text", '{"$1,000.50"}', "money[]", '{"$1,000.50"}'),
        "range": ("tsrange", "[2024-01-02,infinity)", "daterange", "[2024-01-02,infinity)"),
        "empty range": ("text", "empty", "daterange", "empty"),
    },
)
def test_value_inside_another_that_fits(penstock, source, target, source_type, value, target_type, expected):
    load_one_value(penstock, source, target, source_type, value, target_type).succeeded(rows=1)
    assert target.value("SELECT reading::text FROM history") == expected


@into("mysql", "mariadb", "goldendb_offset")
@cases(UNFIT, UNFIT_IN_MYSQL)
def test_value_that_does_not_fit_mysql_is_rejected(penstock, source, target, source_type, value, target_type):
    assert_rejected(penstock, source, target, source_type, value, target_type)


@between(("postgresql", "mysql_odd"), ("postgresql", "postgresql_odd"), ("postgresql", "duckdb"))
@cases(
    (*UNFIT, "expected"),
    {
        "narrower integer": ("bigint", -32768, "SMALLINT", "-32768"),
        "zeros past the scale": ("numeric", "5.100", "DECIMAL(3,1)", "5.1"),
        "float as its shortest decimal": ("real", "0.1", "DECIMAL(12,10)", "0.1000000000"),
        "float as double": ("real", "0.1", "FLOAT8", "0.1"),
        "digits as integer": ("text", "-42", "INT", "-42"),
        "integer as text": ("integer", 42, "VARCHAR(2)", "42"),
        "midnight as date": ("timestamp", "2024-01-02", "DATE", "2024-01-02"),
        "padding": ("char(9)", "ab", "VARCHAR(2)", "ab"),
    },
)
def test_value_that_fits_another_type(penstock, source, target, source_type, value, target_type, expected):
    load_one_value(penstock, source, target, source_type, value, target_type).succeeded(rows=1)
    assert target.value("SELECT concat('', reading) FROM history") == expected


@between(("postgresql", "mysql_odd"), ("postgresql", "goldendb_offset"), ("postgresql", "postgresql_odd"))
def test_time_without_a_zone_counts_as_utc(penstock, source, target):
    zoned = "TIMESTAMP NULL" if target.family == "mysql" else "timestamptz"
    load_one_value(penstock, source, target, "timestamp", "2023-03-26 02:30:00", zoned).succeeded(rows=1)
    assert target.value("SELECT concat('', reading) FROM history").startswith("2023-03-26 02:30:00")


@into("goldendb_odd")
def test_repeated_hour_is_not_written_through_a_session_stuck_in_a_zone_with_summer_time(penstock, source, target):
    result = load_one_value(penstock, source, target, "timestamptz", "2023-10-29 01:30+00", "TIMESTAMP NULL")
    result.failed("reading", "time zone")
    assert target.rows("history") == []


@between(("mysql", "postgresql"), ("goldendb", "postgresql"), ("mariadb", "duckdb"))
@cases(("kind", "invalid"), {"zero": ("DATETIME", "0000-00-00 00:00:00"), "zero day": ("DATE", "2021-04-00")})
def test_invalid_dates(penstock, source, target, kind, invalid):
    source.create("t", f"id INT PRIMARY KEY, seen {kind} NOT NULL", [(1, "2020-05-06"), (7042, invalid)])
    penstock.copy(source, target).failed("seen", "7042", "invalid_dates")
    penstock.transfer(source, target, write={"create": True, "invalid_dates": "null"}).succeeded(rows=2)
    assert target.rows(columns="id, seen::date::text") == [(1, "2020-05-06"), (7042, None)]


@between(("mysql", "postgresql"))
@cases(("kind", "value"), {"text": ("VARCHAR(9)", "p\0q"), "json": ("JSON", '"p\\u0000q"')})
@pytest.mark.parametrize(("policy", "expected"), [("strip", "pq"), ("replace", "p\ufffdq")])
def test_nul_bytes(penstock, source, target, kind, value, policy, expected):
    source.create("t", f"id INT PRIMARY KEY, word {kind}", [(7042, value)])
    penstock.copy(source, target).failed("word", "7042", "nul_bytes")
    penstock.transfer(source, target, write={"create": True, "nul_bytes": policy}).succeeded(rows=1)
    assert target.rows() == [(7042, expected)]


@between(("mysql", "postgresql"))
def test_json_that_only_looks_as_if_it_held_a_nul(penstock, source, target):
    source.create("t", "doc JSON", [('"\\\\u0000"',)])
    penstock.copy(source, target).succeeded(rows=1)
    assert target.rows(columns="pg_typeof(doc)::text, doc") == [("jsonb", "\\u0000")]


@between(("mysql", "postgresql"), ("mysql", "mysql"), ("mariadb", "mariadb"))
def test_enum_index_zero_is_an_empty_string(penstock, source, target):
    source.execute("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'")
    source.create("t", "id INT, colour ENUM('red','blue')", [(1, "unknown"), (2, "blue")])
    penstock.copy(source, target).succeeded(rows=2)
    assert target.rows() == [(1, ""), (2, "blue")]
