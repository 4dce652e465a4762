"""Every PostgreSQL column type at its extremes."""

import pytest

from support.databases import literal
from support.routes import between, cases
from support.types import assert_round_trip, assert_same_copy, create_typed, values_by_type

AS_TEXT = "{}::text"
AWKWARD_TEXT = ["", "NULL", "\\N", "a\tb\nc\r\\", "'\"`%_\x1a", " é数🚰 ", "\\."]

NUMBERS = {
    "boolean": ["true", "false"],
    "smallint": ["-32768", "32767"],
    "integer": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "oid": ["0", "4294967295"],
    "real": ["1234567.875", "0.1", "3.4028235e38", "-1.1754944e-38", "1e-45"],
    "double precision": ["0.30000000000000004", "1.7976931348623157e308", "5e-324", "1e23"],
    "money": ["-92233720368547758.08", "92233720368547758.07", "0.01"],
    "numeric": ["0.00000412", "5", "5.125", "5.000", "9" * 45, "1e300", "-1e-300", "NaN", "Infinity", "-Infinity"],
    "numeric(10,2)": ["-99999999.99", "0.01", "10000", "0"],
    "numeric(38,38)": ["0." + "9" * 38, "-1e-38"],
    "numeric(39,0)": ["9" * 39],
    "numeric(1000,500)": ["9" * 500 + "." + "9" * 500, "1"],
    "numeric(3,-2)": ["99900", "-100"],
    "numeric(2,5)": ["0.00099"],
}
TEXTS = {
    "text": [*AWKWARD_TEXT, "数" * 70_000],
    "varchar": AWKWARD_TEXT,
    "varchar(4)": ["🚰🚰🚰🚰", "a  "],
    "char(5)": ["", " a", "🚰🚰🚰🚰🚰"],
    "char(300)": ["é" * 300],
    '"char"': ["a", "\\377"],
    "name": ["n" * 63],
    "bytea": ["", "\\x" + bytes(range(256)).hex(), "\\x" + "5c" * 70_000],
    "uuid": ["00000000-0000-0000-0000-000000000000", "f23e4567-e89b-12d3-a456-4266554400ff"],
    "bit(9)": ["000000001", "111111111"],
    "bit varying(100)": ["", "0", "1" * 100],
}
TIMES = {
    "date": ["0001-01-01", "1582-10-10", "1969-12-31", "1988-07-15", "9999-12-31"],
    "time": ["00:00:00", "23:59:59.999999", "24:00:00"],
    "time(2)": ["12:00:00.25"],
    "timetz": ["00:00:00+15:59", "23:59:59.999999-08:30:15"],
    "timestamp": ["0001-01-01", "1999-12-31 23:59:59.999999", "2023-03-26 02:30", "9999-12-31 23:59:59.999999"],
    "timestamp(0)": ["1969-12-31 23:59:59"],
    "timestamptz": ["0001-01-01+00", "2023-10-29 00:30+00", "2023-10-29 01:30+00", "9999-12-31 23:59:59.999999+00"],
    "timestamptz(3)": ["1900-01-01 00:00:00.125+00"],
    "interval": ["0", "-00:00:00.25", "1 mon -1 day 25:00:00.000001", "-178000000 years", "2000000000 hours"],
    "interval year to month": ["1 year 2 mons"],
    "interval(3)": ["-1 day 00:00:00.125"],
}
DOCUMENTS = {
    "json": ["null", '{"b": 1,  "a": 1.10, "b": 1e400}', '"\\u0000"'],
    "jsonb": ["null", '""', '{"": [true, 3000000000, 0.1, "\\"\\\\\\n🚰"]}', "[" + '"ab",' * 40_000 + "1]"],
    "jsonpath": ['$.a[*] ? (@ > 2)."b c"'],
    "xml": ["<a b='1'>é &amp;\n</a>", "bare content"],
    "tsvector": ["'it''s':1A fat:2,4", ""],
    "tsquery": ["fat & !(rat | 数:*)"],
}
OTHERS = {
    "inet": ["192.0.2.1", "192.0.2.1/24", "2001:db8::1/64"],
    "cidr": ["192.0.2.0/24", "::/0"],
    "macaddr": ["08:00:2b:01:02:03"],
    "macaddr8": ["08:00:2b:01:02:03:04:05"],
    "point": ["(0.30000000000000004,-1e300)"],
    "line": ["{1,-1,0}"],
    "lseg": ["[(0,0),(1,1)]"],
    "box": ["(1,1),(0,0)"],
    "path": ["[(0,0),(1,1)]", "((0,0),(1,1),(2,0))"],
    "polygon": ["((0,0),(1,1),(2,0))"],
    "circle": ["<(0,0),0.1>"],
    "pg_lsn": ["FFFFFFFF/FFFFFFFF"],
    "pg_snapshot": ["10:20:10,14,15"],
    "tid": ["(4294967295,65535)"],
    "xid": ["4294967295"],
    "xid8": ["18446744073709551615"],
    "regtype": ["integer"],
}
COLLECTIONS = {
    "integer[]": ["{}", "{1,NULL}", "{{1,2},{3,4}}", "[-1:0]={7,8}"],
    "text[]": ['{"","NULL",NULL,"a,b","\\"\\\\","🚰"}'],
    "varchar(3)[]": ["{abc}"],
    "double precision[]": ["{0.30000000000000004,NaN,-Infinity}"],
    "bytea[]": ['{"\\\\x00ff"}'],
    "timestamptz[]": ['{"2023-01-02 03:04:05.000006+00",infinity}'],
    "interval[]": ['{"-1 day +01:00:00"}'],
    "int4range": ["empty", "(,)", "[1,5)"],
    "int8range": ["[-9223372036854775808,)"],
    "numrange": ["(0.10,1e30]"],
    "daterange": ["[2024-01-02,infinity)"],
    "tsrange": ["[2024-01-02 03:04:05.000006,)"],
    "tstzrange": ["(,2024-01-02 03:04:05+00]"],
    "int4multirange": ["{}", "{[1,2),[5,9)}"],
    "datemultirange": ["{[2024-01-02,2024-02-01)}"],
}
# MySQL has no type for these.
EXTREMES = {
    "real": ["NaN", "Infinity", "-Infinity", "-0"],
    "double precision": ["NaN", "Infinity", "-Infinity", "-0"],
    "numeric": ["1e131071", "1e-16383"],
    "numeric(10,2)": ["NaN"],
    "date": ["4713-01-01 BC", "5874897-12-31", "infinity", "-infinity"],
    "timestamp": ["4713-01-01 BC", "294276-12-31 23:59:59.999999", "infinity", "-infinity"],
    "timestamptz": ["4713-01-01 00:00+00 BC", "294276-12-31 23:59:59.999999+00", "infinity", "-infinity"],
    "interval": ["infinity", "-infinity"],
    "jsonb": ["[1.10, 1e400, 0.12345678901234567890123]"],
}
OWN_TYPES = """
    CREATE EXTENSION vector;
    CREATE TYPE mood AS ENUM ('sad', 'it''s ok', '');
    CREATE TYPE pair AS (label text, amount numeric);
    CREATE DOMAIN price AS numeric(6,2) CHECK (VALUE >= 0);
"""
OWN = {
    "mood": ["it's ok", ""],
    "mood[]": ["{sad,NULL}"],
    "pair": ['("a, ""b""",1.50)', "(,)"],
    "price": ["9999.99"],
    "vector(3)": ["[0.1,-2,3e38]"],
}
GROUPS = {
    "numbers": NUMBERS,
    "texts": TEXTS,
    "times": TIMES,
    "documents": DOCUMENTS,
    "others": OTHERS,
    "collections": COLLECTIONS,
}


def create(database, columns):
    create_typed(database, {kind: [literal(value) for value in values] for kind, values in columns.items()})


@between(("postgresql", "postgresql_odd"), ("postgresql_odd", "postgresql"))
@pytest.mark.parametrize("group", [*GROUPS, "extremes"])
def test_copy_keeps_types_and_values(penstock, source, target, group):
    columns = GROUPS.get(group, EXTREMES)
    create(source, columns)
    assert_same_copy(penstock, source, target, columns, AS_TEXT)


@between(
    ("postgresql", "mysql"),
    ("postgresql_odd", "mysql_odd"),
    ("postgresql", "mariadb"),
    ("postgresql", "goldendb"),
    ("postgresql", "duckdb"),
)
@pytest.mark.parametrize("group", GROUPS)
def test_round_trip(penstock, source, target, group):
    create(source, GROUPS[group])
    assert_round_trip(penstock, source, target, GROUPS[group], AS_TEXT)


@between(("postgresql", "postgresql"), ("postgresql", "mysql"))
def test_types_that_only_the_source_defines(penstock, source, target):
    source.execute(OWN_TYPES)
    create(source, OWN)
    assert_round_trip(penstock, source, target, OWN, AS_TEXT)


@between(("postgresql", "postgresql"))
def test_types_that_both_sides_define(penstock, source, target):
    for database in (source, target):
        database.execute(OWN_TYPES)
    create(source, OWN)
    create(target, OWN)
    penstock.copy(source, target, "--mode", "replace").succeeded()
    assert values_by_type(target, "t", OWN, AS_TEXT) == values_by_type(source, "t", OWN, AS_TEXT)


@between(("postgresql", "mysql"), ("postgresql", "duckdb"))
@cases(
    ("kind", "value"),
    {
        f"{kind} {value}": (kind, value)
        for kind in ("double precision", "numeric(10,2)", "date", "timestamptz", "jsonb")
        for value in EXTREMES[kind]
        if value != "-0"
    },
)
def test_extreme_is_kept_or_rejected(penstock, source, target, kind, value):
    create(source, {kind: [value]})
    result = penstock.copy(source, target, "--to", "trial")
    if result.code:
        result.failed("c0")
    else:
        assert_round_trip(penstock, source, target, [kind], AS_TEXT)


@cases(("encoding", "text"), {"LATIN1": ("LATIN1", "é\\ÿ"), "EUC_CN": ("EUC_CN", "数据同步")})
def test_database_in_another_encoding(penstock, new_database, encoding, text):
    source, target = new_database("postgresql", encoding=encoding), new_database("mysql")
    create(source, {"text": [text]})
    assert_round_trip(penstock, source, target, ["text"], AS_TEXT)
    assert target.rows() == [(0, text), (1, None)]
