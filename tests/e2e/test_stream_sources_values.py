"""Every type and character set gives the same value from the log as from a table read."""

import json
import random
import struct

import pytest

import test_mysql_types as mysql
import test_postgresql_types as postgresql
from support.databases import literal
from support.following import Replica, server_setting
from support.routes import between, cases
from support.types import create_typed, values_by_type

both_binlogs = between(("mysql", "postgresql"), ("mariadb", "postgresql"))
from_mysql = between(("mysql", "postgresql"))
MARIADB_TYPES = {
    "UUID": ["123e4567-e89b-12d3-a456-426655440000", "0189f7e1-2c3a-7def-8000-0000000000ff", "0" * 32],
    "INET4": ["192.0.2.1", "10.0.0.0", "0.0.0.0"],
    "INET6": [
        "2001:db8::1",
        "::ffff:192.0.2.1",
        "::192.0.2.1",
        "::",
        "::1",
        "1::",
        "1:0:2:0:0:3:0:0",
        "1:2:3:4:5:6:0:8",
    ],
    "VARCHAR(900) COMPRESSED": ["", "short", "é" * 900],
    "TEXT COMPRESSED CHARACTER SET latin1": ["é" * 5000],
    "BLOB COMPRESSED": ["x" * 5000],
}
WITHOUT_CODEC = ['"char"', "bit(9)", "bit varying(100)", "timetz", "jsonpath", "xml", "tsvector", "tsquery"]
WITH_CODEC = {
    kind: values
    for kind, values in (postgresql.NUMBERS | postgresql.TEXTS | postgresql.TIMES | postgresql.DOCUMENTS).items()
    if kind not in WITHOUT_CODEC
}
# One such column makes the server send every value as text.
AS_TEXT = {"integer[]": ["{1}"]}


def assert_log_agrees(replica, columns, probe="{}::text"):
    """Each row comes once from the first copy, and then again as an insert and as an update."""
    source, target = replica.source, replica.target
    replica.copying().catch_up().succeeded()
    copied = values_by_type(target, "t", columns, probe)
    names = ", ".join(f"c{number}" for number in range(len(columns)))
    source.execute(f"INSERT INTO t SELECT id + 1000, {names} FROM t", "UPDATE t SET id = id + 2000 WHERE id < 1000")
    replica.catch_up().succeeded()
    expected = {(kind, row + shift): value for (kind, row), value in copied.items() for shift in (1000, 2000)}
    assert values_by_type(target, "t", columns, probe) == expected


@between(("mysql", "postgresql"), ("mariadb", "postgresql"), ("mysql_own", "postgresql"))
@pytest.mark.parametrize("group", mysql.GROUPS)
def test_mysql_types(replica, source, group):
    columns, _ = mysql.GROUPS[group]
    create_typed(source, columns)
    assert_log_agrees(replica, columns)


@between(("mysql", "mariadb"), ("mariadb_own", "mariadb"))
def test_values_that_only_mysql_can_hold(replica, source):
    columns = {
        "DATE": ["'0000-00-00'", "'2021-04-00'", "'2021-00-00'", "'0000-01-01'", "'2021-02-31'"],
        "DATETIME(6)": ["'0000-00-00 00:00:00'", "'2021-04-00 01:02:03.000004'"],
        "TIMESTAMP(2)": ["'0000-00-00 00:00:00'", "'2023-10-29 01:30:00.25'"],
        "VARCHAR(3)": ["x'700071'"],
    }
    source.execute("SET sql_mode = CONCAT(@@sql_mode, ',ALLOW_INVALID_DATES')")
    create_typed(source, columns)
    assert_log_agrees(replica, columns, mysql.AS_TEXT)


@both_binlogs
def test_labels(replica, source):
    columns = {
        "ENUM('red','blue')": ["'blue'", "'no such label'"],
        "ENUM('🚰','why?','🙂')": ["'🙂'", "'why?'", "'🚰'"],
        "SET('a','🚰','b','🙂')": ["'🙂'", "'a,🚰,🙂'", "'b'"],
        "SET('','a','b')": ["1", "3", "7"],
        "ENUM('é','数') CHARACTER SET gbk": ["'数'", "'é'"],
        "ENUM('é','x') CHARACTER SET utf32": ["'é'"],
    }
    source.execute("SET sql_mode = 'ANSI_QUOTES'")
    create_typed(source, columns)
    assert_log_agrees(replica, columns)


@between(("mariadb", "postgresql"))
def test_types_that_only_mariadb_has(replica, source):
    columns = mysql.literals(MARIADB_TYPES.items())
    create_typed(source, columns)
    assert_log_agrees(replica, columns)


@between(("mariadb_own", "postgresql"))
def test_times_in_the_format_before_mysql_5_6(replica, source):
    columns, _ = mysql.GROUPS["times"]
    with server_setting(source, "mysql56_temporal_format", "OFF"):
        create_typed(source, columns)
    assert_log_agrees(replica, columns)


@between(("mariadb_own", "postgresql"))
def test_time_in_that_format_that_is_not_followed(replica, source):
    with server_setting(source, "mysql56_temporal_format", "OFF"):
        # One is a byte shorter than without its fraction and one is longer, so the row as a whole still fits.
        columns = "id INT PRIMARY KEY, a DATETIME(3), v INT, b TIME(1)"
        replica.begin(columns, [], read={"fields": ["id", "v"]})
    replica.follows("INSERT INTO t VALUES (1, now(3), 1000, '01:02:03.4')", columns="id, v")


@both_binlogs
def test_every_character_in_every_character_set(replica, source):
    names = [name for (name,) in source.query("SELECT character_set_name FROM information_schema.character_sets")]
    characters = "".join(chr(code) for code in [*range(1, 0xD800), *range(0xE000, 0xFFFE), 0x1F6B0, 0x20000])
    source.execute("SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'", f"SET @characters = {literal(characters)}")
    columns = {}
    for name in set(names) - {"binary"}:
        columns[f"MEDIUMTEXT CHARACTER SET {name}"] = [f"CONVERT(@characters USING {name})"]
        columns[f"CHAR(5) CHARACTER SET {name}"] = ["''", "' a'", f"CONVERT('数†' USING {name})"]
    create_typed(source, columns)
    assert_log_agrees(replica, columns, "md5({})")


@both_binlogs
@pytest.mark.parametrize(("charset", "stored"), [("cp1250", "81"), ("gbk", "AAA1"), ("ucs2", "D800")])
def test_bytes_that_are_no_unicode_character_are_rejected(replica, source, charset, stored):
    replica.begin(f"id INT PRIMARY KEY, word VARCHAR(3) CHARACTER SET {charset}", [])
    source.execute(f"INSERT INTO t VALUES (7042, x'{stored}')")
    replica.catch_up().failed("word", "7042", f"no {charset} character")


@both_binlogs
def test_generated_and_hidden_columns(replica, source):
    hidden = "UNIQUE (note)" if source.is_mariadb else "INDEX ((v + 7))"
    columns = "id INT PRIMARY KEY, v INT, x INT AS (v * 2) VIRTUAL, y INT AS (v * 3) STORED, z INT INVISIBLE, note TEXT"
    replica.begin(f"{columns}, {hidden}", [])
    replica.follows(
        "INSERT INTO t (id, v, z, note) VALUES (1, 5, 6, 'a'), (2, 7, 8, 'b'), (3, 0, 0, 'c')",
        "UPDATE t SET note = 'd' WHERE id = 1",
        "UPDATE t SET v = 9 WHERE id = 2",
        "DELETE FROM t WHERE id = 3",
        columns="id, v, x, y, z, note",
    )


def random_document(pick, depth=0):
    double = struct.unpack("d", struct.pack("Q", pick.randrange(0x7FF << 52)))[0]
    rounded = round(pick.random(), pick.randrange(18)) * 10.0 ** pick.randrange(-20, 20)
    text = "".join(pick.choices('ab é数🚰"\\/\b\t\n\x01\x1f\x7f', k=pick.randrange(4)))
    whole = pick.choice([1, -1]) * pick.randrange(2 ** pick.choice([7, 15, 16, 31, 32, 63]))
    match pick.randrange(3 if depth < 4 else 1):
        case 0:
            return pick.choice([None, True, False, double, rounded, -rounded, text, whole])
        case 1:
            return [random_document(pick, depth + 1) for _ in range(pick.randrange(6))]
    return {f"{text}{number}" * number: random_document(pick, depth + 1) for number in range(pick.randrange(6))}


def assert_documents_agree(replica, *statements):
    replica.after(*statements)
    assert replica.target.rows(columns="id, doc") == replica.source.rows(columns="id, CAST(doc AS CHAR)")


@from_mysql
def test_json_is_printed_as_the_server_prints_it(replica, source, target):
    target.create("t", "id INT PRIMARY KEY, doc TEXT")
    replica.begin("id INT PRIMARY KEY, doc JSON", [])
    pick = random.Random(1)
    documents = [random_document(pick) for _ in range(500)]
    documents += [[10.0**power for power in range(-20, 20)], [-0.0, 0.0], {"big": documents * 3, "n": 70000}]
    source.insert("t", list(enumerate(map(json.dumps, documents))))
    others = (
        "1.50, -0.001, 12345678901234567890123456789012345.6789012345, DATE '2024-02-29', TIME '-838:59:58.5', "
        "TIMESTAMP '2024-02-29 23:59:59.000001', x'00ff', b'101', CAST(repeat('z', 200) AS BINARY), CAST(7 AS UNSIGNED)"
    )
    assert_documents_agree(replica, f"INSERT INTO t VALUES (-1, JSON_ARRAY({others})), (-2, NULL), (-3, 'null')")


@from_mysql
def test_partial_json_updates(replica, source, target):
    target.create("t", "id INT PRIMARY KEY, v INT, doc TEXT")
    document = json.dumps({"a": 1, "list": [1, [2, 3], 4], 'odd "key"\n': {"é": "long enough"}, "pad": "x" * 500})
    replica.begin("id INT PRIMARY KEY, v INT, other JSON, doc JSON", [(1, 1, "[1]", document), (2, 2, None, document)])
    source.execute("SET binlog_row_value_options = PARTIAL_JSON")
    for change in [
        "v = v + 1, doc = JSON_SET(doc, '$.a', 2)",
        "doc = JSON_SET(doc, '$.zz', JSON_OBJECT('k', 1), '$.b', 'new', '$.zz.j', 0.5, '$.list[9]', NULL)",
        r"""other = JSON_SET(other, '$[0]', 2), doc = JSON_REPLACE(doc, '$."odd \"key\"\n"."é"', 'short')""",
        "doc = JSON_REMOVE(JSON_SET(doc, '$.list[last]', 5, '$.list[last - 1]', 6), '$.list[1][0]', '$.a')",
        "doc = JSON_SET(doc, '$.b[0]', 'in place', '$.b[1]', 'wrapped')",
        "doc = JSON_SET(doc, '$.zz.k[0]', 3)",
        "v = v + 1, doc = JSON_REMOVE(doc, '$.absent')",
    ]:
        assert_documents_agree(replica, f"UPDATE t SET {change}")
    assert target.rows(columns="v") == [(3,), (4,)]


@between(("postgresql_own", "postgresql"))
@cases(
    "columns",
    {
        "binary": WITH_CODEC,
        "text": WITH_CODEC | AS_TEXT,
        "binary extremes": postgresql.EXTREMES,
        "text extremes": postgresql.EXTREMES | AS_TEXT,
        "others": postgresql.TEXTS | postgresql.TIMES | postgresql.DOCUMENTS | postgresql.OTHERS,
        "collections": postgresql.COLLECTIONS,
        "own": postgresql.OWN,
        "binary own": {kind: postgresql.OWN[kind] for kind in ("mood", "price", "vector(3)")},
    },
)
def test_postgresql_types(replica, source, target, columns):
    for database in (source, target):
        database.execute(postgresql.OWN_TYPES)
    postgresql.create(source, columns)
    assert_log_agrees(replica, columns)


@pytest.mark.parametrize("more", [{}, AS_TEXT], ids=["binary", "text"])
def test_postgresql_database_in_another_encoding(penstock, new_database, more):
    replica = Replica(penstock, new_database("postgresql", encoding="EUC_CN"), new_database("postgresql"))
    columns = {"text": ["数据同步"]} | more
    postgresql.create(replica.source, columns)
    assert_log_agrees(replica, columns)
