"""Every MySQL and MariaDB column type at its extremes, and every character set."""

import pytest

from support.databases import literal
from support.routes import between, cases, out_of
from support.types import assert_round_trip, assert_same_copy, create_typed, values_by_type

AS_TEXT = "CAST({} AS CHAR)"
AS_HEX = "hex({})"
EVERY_BYTE = f"x'{bytes(range(256)).hex()}'"
AWKWARD_TEXT = [literal(text) for text in ["", "NULL", "\\N", "a\tb\nc\r\\", "'\"`%_\x1a", " é数🚰", "\\."]]
MEMBERS = [f"m{number}" for number in range(64)]


def integers():
    for name, bits in {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "INT": 32, "BIGINT": 64}.items():
        yield name, [-(2 ** (bits - 1)), -1, 0, 2 ** (bits - 1) - 1]
        yield f"{name} UNSIGNED", [0, 2 ** (bits - 1), 2**bits - 1]
    yield "TINYINT(1)", [0, 1, 7, -3]
    yield "INT(6) ZEROFILL", [0, 42, 2**32 - 1]
    yield "YEAR", [0, 1901, 2000, 2155]
    for bits in (1, 7, 9, 32, 63, 64):
        yield f"BIT({bits})", [0, 1, 2**bits - 1]


def decimals():
    for precision, scale in [(1, 0), (4, 4), (10, 2), (18, 9), (19, 0), (38, 0), (38, 30), (39, 1), (65, 0), (65, 30)]:
        largest = "9" * (precision - scale) + "." + "9" * scale
        smallest = f"0.{1:0{scale}}" if scale else "1"
        yield f"DECIMAL({precision},{scale})", [largest, f"-{largest}", "0", smallest, f"-{smallest}"]
    yield "DECIMAL(9,2) UNSIGNED ZEROFILL", ["0", "10000", "1.50"]


def times():
    yield "DATE", ["0001-01-01", "1000-01-01", "1582-10-10", "1969-12-31", "1988-07-15", "2000-02-29", "9999-12-31"]
    for digits in range(7):
        most, quarter = (".999999"[: digits + 1], ".250001"[: digits + 1]) if digits else ("", "")
        yield f"TIME({digits})", ["838:59:59", "-838:59:59", "00:00:00", f"-700:10:05{most}", f"-00:00:00{quarter}"]
        yield (
            f"DATETIME({digits})",
            ["1000-01-01 00:00:00", f"1969-12-31 23:59:59{most}", "2023-03-26 02:30:00", f"9999-12-31 23:59:59{most}"],
        )
        # The middle two are the same hour on a clock in Berlin.
        yield (
            f"TIMESTAMP({digits})",
            ["1970-01-01 00:00:01", "2023-10-29 00:30:00", "2023-10-29 01:30:00", f"2038-01-19 03:14:07{most}"],
        )


def shapes():
    yield "GEOMETRY", ["POINT(0.1 -2)", "LINESTRING(0 0,1 1)"]
    yield "POINT", ["POINT(1e300 0.30000000000000004)"]
    yield "LINESTRING", ["LINESTRING(0 0,1 1,2 0)"]
    yield "POLYGON", ["POLYGON((0 0,4 0,4 4,0 0))"]
    yield "MULTIPOINT", ["MULTIPOINT(0 0,1 1)"]
    yield "MULTILINESTRING", ["MULTILINESTRING((0 0,1 1),(2 2,3 3))"]
    yield "MULTIPOLYGON", ["MULTIPOLYGON(((0 0,4 0,4 4,0 0)))"]
    yield "GEOMETRYCOLLECTION", ["GEOMETRYCOLLECTION(POINT(1 1),LINESTRING(0 0,1 1))"]


def literals(columns, wrap="{}"):
    return {kind: [wrap.format(literal(value)) for value in values] for kind, values in columns}


FLOATS = {
    "FLOAT": ["1234567.875", "0.1", "3.402823466e38", "-1.175494351e-38", "1.4e-45", "16777216", "0"],
    "FLOAT(20,6)": ["812.3457", "-0.000001"],
    "DOUBLE": ["0.30000000000000004", "1.7976931348623157e308", "-2.2250738585072014e-308", "5e-324", "1e23"],
    "DOUBLE(12,3)": ["123456789.125", "0.1"],
}
TEXTS = {
    "CHAR(0)": ["''"],
    "CHAR(255)": [*AWKWARD_TEXT, "repeat('🚰', 255)"],
    "VARCHAR(4)": ["'🚰🚰🚰🚰'", "'a  '", "' '"],
    "VARCHAR(10000)": [*AWKWARD_TEXT, "repeat('🚰', 10000)"],
    "TINYTEXT": [*AWKWARD_TEXT, "repeat('x', 255)"],
    "TEXT": ["repeat('\\', 65535)"],
    "MEDIUMTEXT": ["repeat('数', 70000)"],
    "LONGTEXT": ["''", "repeat('é\n', 100000)"],
    "ENUM('2','1','a,b','it''s','','数\\')": ["'2'", "'1'", "'a,b'", "'it''s'", "''", "'数\\'"],
    f"SET({','.join(map(literal, MEMBERS))})": ["''", "'m63'", literal(",".join(MEMBERS))],
}
BYTES = {
    "BINARY(4)": ["x'00000000'", "x'ff000020'", "x'5c'"],
    "VARBINARY(256)": ["''", EVERY_BYTE, "x'5c4e'", "x'955c'", "x'6100'"],
    "TINYBLOB": ["''", "repeat(x'00', 255)"],
    "BLOB": [EVERY_BYTE, "repeat(x'27', 65535)"],
    "MEDIUMBLOB": [f"repeat({EVERY_BYTE}, 300)"],
    "LONGBLOB": [f"repeat({EVERY_BYTE}, 2000)"],
}
DOCUMENTS = [
    "null",
    '""',
    '{"": "", "n": 3000000000, "a": [null, true, 0.1, -1.5], "s": "\\"\\\\\\n\\u00e9🚰"}',
    "[18446744073709551615, -9223372036854775808, 0.30000000000000004]",
    "[" + ", ".join(['"ab"'] * 40_000) + "]",
]
GROUPS = {
    "integers": (literals(integers()), "CAST({} + 0 AS CHAR)"),
    "decimals": (literals(decimals()), AS_TEXT),
    "floats": (FLOATS, "CAST({} AS DOUBLE)"),
    "times": (literals(times()), AS_TEXT),
    "texts": (TEXTS, AS_HEX),
    "bytes": (BYTES, AS_HEX),
    "json": (literals([("JSON", DOCUMENTS)]), AS_TEXT),
    "shapes": (literals(shapes(), "ST_GeomFromText({}, 3857)"), AS_HEX),
}
every_group = cases(("columns", "probe"), GROUPS)
same_product = between(
    ("mysql", "mysql_odd"),
    ("mysql_odd", "mysql"),
    ("mariadb", "mariadb_odd"),
    ("mariadb_odd", "mariadb"),
    ("goldendb", "goldendb"),
)
there_and_back = between(
    ("mysql", "postgresql"),
    ("mysql_odd", "postgresql_odd"),
    ("mariadb", "postgresql"),
    ("goldendb_offset", "postgresql"),
    ("mysql", "mariadb"),
    ("mysql", "duckdb"),
)


@same_product
@every_group
def test_copy_keeps_types_and_values(penstock, source, target, columns, probe):
    create_typed(source, columns)
    assert_same_copy(penstock, source, target, columns, probe)


@there_and_back
@every_group
def test_round_trip(penstock, source, target, columns, probe):
    create_typed(source, columns)
    assert_round_trip(penstock, source, target, columns, probe)


@between(("mysql", "mysql_odd"), ("mysql_odd", "mysql"), ("mariadb_odd", "mariadb"), ("mariadb", "goldendb_offset"))
def test_values_that_only_mysql_can_hold(penstock, source, target):
    columns = {
        "DATE": ["'0000-00-00'", "'2021-04-00'", "'2021-00-00'", "'0000-01-01'"],
        "DATETIME(6)": ["'0000-00-00 00:00:00'", "'2021-04-00 01:02:03.000004'"],
        "TIMESTAMP": ["'0000-00-00 00:00:00'"],
        "VARCHAR(3)": ["x'700071'"],
        "ENUM('red','blue')": ["'blue'"],
    }
    create_typed(source, columns)
    assert_same_copy(penstock, source, target, columns, AS_TEXT)


@between(("mariadb", "mariadb_odd"), ("mariadb", "postgresql"), ("mariadb", "mysql"))
def test_types_that_only_mariadb_has(penstock, source, target):
    columns = {
        "UUID": ["'123e4567-e89b-12d3-a456-426655440000'", "'00000000-0000-0000-0000-000000000000'"],
        "INET4": ["'192.0.2.1'"],
        "INET6": ["'2001:db8::1'", "'::ffff:192.0.2.1'"],
    }
    create_typed(source, columns)
    assert_round_trip(penstock, source, target, columns, AS_TEXT)


@between(("mysql", "postgresql"), ("mariadb", "postgresql"), ("goldendb", "postgresql"), ("mysql_odd", "mysql_odd"))
def test_every_character_in_every_character_set(penstock, source, target):
    names = source.query("SELECT character_set_name FROM information_schema.character_sets")
    characters = "".join(chr(code) for code in [*range(1, 0xD800), *range(0xE000, 0xFFFE), 0x1F6B0, 0x20000])
    # The server writes ? for each character that a set lacks.
    source.execute("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'", f"SET @characters = {literal(characters)}")
    columns = {
        f"MEDIUMTEXT CHARACTER SET {name}": [f"CONVERT(@characters USING {name})"]
        for (name,) in names
        if name != "binary"
    }
    assert len(columns) >= 39
    create_typed(source, columns)
    decoded = "md5(CONVERT({} USING utf8mb4))"
    assert_round_trip(penstock, source, target, columns, decoded)
    arrived = values_by_type(target, "t", columns, "md5({})" if target.family == "postgresql" else decoded)
    assert arrived == values_by_type(source, "t", columns, decoded)


@out_of("mysql", "mariadb", "goldendb")
@pytest.mark.parametrize(
    ("charset", "stored"), [("cp1250", "81"), ("cp1250", "3F81"), ("gbk", "AAA1"), ("gbk", "AAA13F"), ("ucs2", "D800")]
)
def test_bytes_that_are_no_unicode_character_are_rejected(penstock, source, target, charset, stored):
    source.create("t", f"id INT PRIMARY KEY, word VARCHAR(3) CHARACTER SET {charset}")
    source.execute(f"INSERT INTO t VALUES (7042, x'{stored}')")
    penstock.copy(source, target).failed("word", "7042")
    query = {"query": "SELECT id, concat(word, word) AS twice FROM t"}
    penstock.transfer(source, target, query, {"create": True}).failed("twice")
    source.execute("UPDATE t SET word = '?'")
    penstock.transfer(source, target, query, {"create": True}).succeeded(rows=1)
    assert target.rows() == [(7042, "??")]


@between(("mysql", "postgresql"), ("mariadb", "postgresql"), ("mysql_odd", "postgresql"))
def test_large_tables_give_the_same_characters(penstock, source, target):
    """Penstock converts their text itself."""
    names = ["gbk", "big5", "sjis", "cp932", "euckr", "gb2312", "latin1", "cp1250", "swe7", "ucs2", "utf16", "utf32"]
    characters = "".join(chr(code) for code in [*range(1, 0xD800), *range(0xE000, 0xFFFE), 0x1F6B0])
    columns = ", ".join(f"{name}_text MEDIUMTEXT CHARACTER SET {name}" for name in names)
    source.create("t", f"id INT PRIMARY KEY, choice ENUM('甲', '乙') CHARACTER SET gbk, {columns}")
    source.execute("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'", f"SET @characters = {literal(characters)}")
    texts = ", ".join(f"CONVERT(@characters USING {name})" for name in names)
    source.execute(f"INSERT INTO t SELECT n, '乙', {texts} FROM {source.series(3)}", "ANALYZE TABLE t")
    source.execute("INSERT INTO t (id, gbk_text) VALUES (4, x'3FAAA1')", "INSERT INTO t (id, gbk_text) VALUES (5, '')")
    result = penstock.transfer(source, target, write={"create": True}, max_rejects=1).succeeded()
    assert result.summary["rows_rejected"] == 1
    digests = "SELECT id, choice, " + ", ".join(f"md5({{0}}{name}_text{{1}})" for name in names) + " FROM t"
    expected = source.query(digests.format("CONVERT(", " USING utf8mb4)") + " WHERE id <> 4 ORDER BY id")
    assert target.query(digests.format("", "") + " ORDER BY id") == expected


@out_of("mysql_odd")
def test_text_that_outgrows_the_packet_limit_when_converted_never_arrives_as_null(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY, body MEDIUMTEXT CHARACTER SET gbk")
    source.execute("INSERT INTO t VALUES (1, repeat(CONVERT('数' USING gbk), 1800000))")
    query = {"query": "SELECT id, body FROM t"}
    penstock.transfer(source, target, query, {"create": True}).succeeded(rows=1)
    assert target.query("SELECT body = repeat('数', 1800000) FROM t") == [(True,)]
    source.execute("UPDATE t SET body = concat(body, '?')")
    penstock.transfer(source, target, query, {"mode": "replace"}).failed("body")


@out_of("mysql", "mariadb", "goldendb")
def test_question_marks_in_other_character_sets_are_kept(penstock, source, target):
    rows = [(1, "?", "吗?"), (2, "", None), (3, "数据 ", "数"), (4, "好?吗??", "? ?")]
    source.create("t", "id INT PRIMARY KEY, a VARCHAR(9) CHARACTER SET gbk, b CHAR(4) CHARACTER SET gbk", rows)
    target.create("t", "id INT, a TEXT, b TEXT")
    penstock.copy(source, target).succeeded(rows=4)
    assert target.rows() == rows
