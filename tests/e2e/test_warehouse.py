"""What StarRocks, Doris and SelectDB do as outputs and inputs. These also run against a real cluster."""

import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from support.program import pipeline
from support.routes import between, cases
from support.warehouses import WAREHOUSES

every_warehouse = between(*(("mariadb", system) for system in WAREHOUSES))
# A batch size makes an insert go by way of a work table.
both_ways = cases("write", {"one load": {}, "work table": {"batch": {"rows": 2}}})
PAIR = "id INT PRIMARY KEY, name VARCHAR(9)"
DETAIL = "id INT, name VARCHAR(9)"


def assert_verified(penstock, source, target, **write):
    result = penstock("verify", penstock.save(pipeline(source, target, write=write)))
    assert result.code == 0, result.stdout + result.stderr


@every_warehouse
@both_ways
@cases(
    ("mode", "expected"),
    {
        "insert": ("insert", [(1, "old"), (2, "new"), (3, None), (4, "")]),
        "upsert": ("upsert", [(1, "old"), (2, "new"), (3, None), (4, "")]),
        "replace": ("replace", [(2, "new"), (3, None), (4, "")]),
    },
)
def test_mode(penstock, source, target, write, mode, expected):
    source.create("t", PAIR, [(2, "new"), (3, None), (4, "")])
    target.create("t", PAIR, [(1, "old")] + ([] if mode == "insert" else [(2, "old"), (3, "old")]))
    penstock.transfer(source, target, write={"mode": mode, **write}).succeeded(rows=3)
    assert (target.rows(), target.tables()) == (expected, ["t"])


@every_warehouse
@both_ways
def test_insert_fails_on_a_key_conflict_and_changes_no_row(penstock, source, target, write):
    source.create("t", PAIR, [(1, "new"), (2, "new"), (7042, "new")])
    target.create("t", PAIR, [(7042, "old")])
    penstock.transfer(source, target, write=write).failed("id=7042")
    assert (target.rows(), target.tables()) == ([(7042, "old")], ["t"])


@every_warehouse
@both_ways
def test_conflict_needs_every_column_of_the_key(penstock, source, target, write):
    columns = "day DATE NOT NULL, name VARCHAR(9) NOT NULL"
    source.create("t", columns, [("2024-02-29", "it's \\"), ("2024-03-01", "b")])
    target.create("t", columns, [("2024-02-29", "b"), ("2024-03-01", "B")], key=["day", "name"])
    penstock.transfer(source, target, write=write).succeeded(rows=2)
    penstock.transfer(source, target, {"filter": "day < '2024-03-01'"}, write).failed("day=2024-02-29, name=it's")
    assert len(target.rows()) == 4


@every_warehouse
@cases("write", {"one load": {}, "work table": {"batch": {"rows": 2}}, "replace": {"mode": "replace"}})
def test_rows_that_share_a_key_fail_the_run(penstock, source, target, write):
    source.create("t", DETAIL, [(7042, "a"), (1, "b"), (7042, "c")])
    target.create("t", PAIR, [(5, "old")])
    penstock.transfer(source, target, write=write).failed("id=7042")
    assert (target.rows(), target.tables()) == ([(5, "old")], ["t"])


@every_warehouse
def test_keys_that_become_one_fail_the_run(penstock, source, target):
    source.create("t", "id VARCHAR(9) PRIMARY KEY", [("1",), ("01",)])
    target.create("t", "id INT PRIMARY KEY")
    penstock.transfer(source, target).failed("id=1")
    penstock.transfer(source, target, write={"mode": "replace"}, timeout="1s").failed("2 rows were loaded, but 1")
    assert target.rows() == []


@every_warehouse
@both_ways
def test_finished_insert_run_again_is_a_new_load(penstock, source, target, write):
    source.create("t", DETAIL, [(1, "same")] * 4)
    target.create("t", DETAIL)
    for _ in range(2):
        penstock.transfer(source, target, write=write).succeeded(rows=4)
    assert target.rows() == [(1, "same")] * 8


@every_warehouse
@cases(("mode", "expected"), {"insert": ("insert", [(1, "old")]), "replace": ("replace", [])})
def test_no_rows(penstock, source, target, mode, expected):
    source.create("t", PAIR)
    target.create("t", PAIR, [(1, "old")])
    penstock.copy(source, target, "--mode", mode).succeeded(rows=0)
    assert target.rows() == expected


@every_warehouse
def test_upsert_keeps_unmapped_columns(penstock, source, target):
    source.create("t", PAIR, [(1, "new")])
    target.create("t", f'{PAIR}, note VARCHAR(9) NOT NULL DEFAULT "default"', [(1, "old", "mine")])
    penstock.copy(source, target, "--mode", "upsert").succeeded(rows=1)
    source.execute("UPDATE t SET id = 2")
    penstock.copy(source, target).succeeded(rows=1)
    assert target.rows() == [(1, "new", "mine"), (2, "new", "default")]


@every_warehouse
@pytest.mark.parametrize("batch_rows", [70, 50_000])
def test_upsert_keeps_the_last_row_of_each_key(penstock, source, target, batch_rows):
    source.create("t", "n INT", [(n,) for n in range(300)])
    target.create("t", "id INT PRIMARY KEY, n INT")
    write = {"mode": "upsert", "batch": {"rows": batch_rows}}
    penstock.transfer(source, target, {"query": "SELECT n, n % 3 AS id FROM t ORDER BY n"}, write).succeeded()
    assert target.rows() == [(0, 297), (1, 298), (2, 299)]


EVERY_CONTROL = "".join(map(chr, range(32)))
TEXTS = {
    "plain": ["", " a ", 'tab\t"quote",\\n\\', "line\nend\r\n", "NULL", "数据😀", "\\\\N", "a\\N"],
    "separators": ["a\x01b", "\x02", "\x03\x00"],
    "every control character": [EVERY_CONTROL, "x"],
    "like NULL": ["\\N", "\x01\n", '"'],
    "byte order mark": ["\ufeffa"],
}


@every_warehouse
@cases("texts", TEXTS)
def test_text_arrives_exactly(penstock, source, target, texts):
    rows = [(text, number) for number, text in enumerate([*texts, None])]
    source.create("t", "body VARCHAR(40), n INT", rows)
    target.create("t", "body VARCHAR(40), n INT")
    penstock.copy(source, target).succeeded(rows=len(rows))
    assert target.query("SELECT body, n FROM t ORDER BY n") == rows


@every_warehouse
def test_empty_string_is_a_row_of_a_table_with_one_column(penstock, source, target):
    source.create("t", "body VARCHAR(9)", [("",), (None,), ("a",)])
    target.create("t", "body VARCHAR(9)")
    penstock.copy(source, target).succeeded(rows=3)
    assert target.rows() == [(None,), ("",), ("a",)]


TYPED = {
    "TINYINT(1)": [-128, 7],
    "INT UNSIGNED": [0, 4294967295],
    "BIGINT": [-(2**63), 2**63 - 1, 99999999, 100000000],
    "BIGINT UNSIGNED": [2**64 - 1],
    "FLOAT": [1234567.875, -1.17549435e-38],
    "DOUBLE": [0.30000000000000004, 1.7976931348623157e308],
    "DECIMAL(15,2)": [Decimal("0.05"), Decimal("-0.05"), Decimal("999999.99"), Decimal("1000000.00")],
    "DECIMAL(38,10)": [Decimal("-" + "9" * 28 + ".0000000001")],
    "DECIMAL(65,20)": [Decimal("9" * 45 + ".00000000000000000001")],
    "DATE": [date(1, 1, 1), date(9999, 12, 31)],
    "DATETIME(6)": [datetime(2023, 3, 26, 2, 30), datetime(9999, 12, 31, 23, 59, 59, 999999)],
    "DATETIME(3)": [datetime(1969, 12, 31, 23, 59, 59, 50000)],
    "TIMESTAMP": [datetime(2023, 10, 29, 0, 30)],
    "TIME(3)": ["-700:10:05.5"],
    "VARCHAR(4)": ["😀😀😀😀", "a "],
    "VARBINARY(9)": [b"\x00\x01\x02\xff\\N", b"", b"abcd"],
    "JSON": ['{"a": [1, "\\n", null]}', '"text"'],
}


@every_warehouse
@cases("last", {"as CSV": "'a'", "as JSON": "'\\N'"})
def test_every_type_comes_back_from_a_created_table(penstock, source, target, last):
    columns = ", ".join(f"c{number} {kind} NULL" for number, kind in enumerate(TYPED))
    for table in ("t", "back"):
        source.create(table, f"note VARCHAR(9), {columns}, id INT PRIMARY KEY")
    for row in range(5):
        values = [(values[row : row + 1] or [None])[0] for values in TYPED.values()]
        with source.connection.cursor() as cursor:
            spelled = [
                f"X'{value.hex()}'" if isinstance(value, bytes) else cursor.mogrify("%s", [value]) for value in values
            ]
        source.execute(f"INSERT INTO t VALUES ({last}, {', '.join(spelled)}, {row})")
    penstock.copy(source, target).succeeded(rows=5)
    assert_verified(penstock, source, target)
    penstock.copy(target, source, "--to", "back").succeeded(rows=5)
    exact = "SELECT *, c4 * 1e0 FROM {} ORDER BY id"
    assert source.query(exact.format("back")) == source.query(exact.format("t"))
    assert target.tables() == ["t"]


@every_warehouse
@cases("values", {"scalars": ["1.5", "true", '"1"', "[\n1]"], "null": ["null", '"null"', '{"a": null}', "false"]})
def test_json_keeps_its_kind(penstock, source, target, values):
    rows = list(enumerate([*values, None]))
    source.create("t", "id INT, body TEXT, note TEXT", [(*row, "\\N") for row in rows])
    target.create("t", "id INT, body JSON, note VARCHAR(9)")
    for fields in (["id", "body"], ["id", "body", "note"]):
        penstock.transfer(source, target, {"fields": fields}, {"mode": "replace"}).succeeded()
        found = [text and [json.loads(text)] for _, text in target.rows(columns="id, body")]
        assert repr(found) == repr([text and [json.loads(text)] for _, text in rows])


@every_warehouse
@cases(
    ("kind", "value", "words"),
    {
        "bytes, not characters": ("VARCHAR(3)", "数据", "too long"),
        "overflow": ("DECIMAL(3,1)", "123.4", "out of range"),
        "rounding": ("DECIMAL(3,1)", "1.25", "rounded"),
        "not a number": ("DOUBLE", "NaN", "not finite"),
        "zero date": ("DATE", "0000-00-00", "calendar"),
        "not JSON": ("JSON", "{}},{", "not JSON"),
    },
)
def test_unfit_value_fails_the_run(penstock, source, target, kind, value, words):
    source.create("t", "id INT PRIMARY KEY, v TEXT", [(1, None), (7042, value)])
    target.create("t", f"id INT, v {kind}")
    penstock.copy(source, target).failed("id=7042", "column v", words)
    assert target.rows() == []


@every_warehouse
def test_elements_of_an_array_are_checked(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY, v TEXT", [(1, "{1,-2}"), (2, "[]"), (3, None), (7042, "[3000000000]")])
    target.create("t", "id INT, v ARRAY<INT>")
    penstock.copy(source, target).failed("id=7042", "out of range")
    penstock.copy(source, target, "--filter", "id < 9").succeeded(rows=3)
    assert [(key, text and json.loads(text)) for key, text in target.rows()] == [(1, [1, -2]), (2, []), (3, None)]


@every_warehouse
def test_array_of_dates_may_be_spelled_with_spaces(penstock, source, target):
    days = ["2024-02-29", "2024-03-01"]
    source.create("t", "id INT PRIMARY KEY, v TEXT", [(1, json.dumps(days, separators=(", ", ": ")))])
    target.create("t", "id INT, v ARRAY<DATE>")
    penstock.copy(source, target).succeeded(rows=1)
    assert [(key, json.loads(text)) for key, text in target.rows()] == [(1, days)]


@between(("postgresql", "starrocks"))
def test_map_and_struct_reach_starrocks_as_objects(penstock, source, target):
    rows = [(1, '{1:"a\\"b:",-2:"{3:}"}', '{"n": 1,\n"s": ","}'), (2, "{}", None), (7042, '{},"id":5', None)]
    source.create("t", "id INT PRIMARY KEY, m TEXT, s TEXT", rows)
    target.create("t", "id INT, m MAP<INT,VARCHAR(9)>, s STRUCT<n INT, s VARCHAR(9)>")
    penstock.copy(source, target).failed("object", "column=m")
    penstock.copy(source, target, "--filter", "id < 9").succeeded(rows=2)
    stored = [(key, json.loads(pairs), record and json.loads(record)) for key, pairs, record in target.rows()]
    assert stored == [(1, {"1": 'a"b:', "-2": "{3:}"}, {"n": 1, "s": ","}), (2, {}, None)]


@every_warehouse
def test_row_that_the_server_refuses_is_explained(penstock, source, target):
    source.create("t", PAIR, [(1, "a"), (7042, "b")])
    target.create("t", PAIR, [(2, "old")], below=100)
    for mode in ("insert", "upsert", "replace"):
        penstock.copy(source, target, "--mode", mode).failed("partition", "7042")
    assert (target.rows(), target.tables()) == ([(2, "old")], ["t"])


@every_warehouse
@cases(("mode", "columns"), {"insert": ("insert", DETAIL), "upsert": ("upsert", PAIR)})
def test_rows_that_the_server_refuses_are_set_aside(penstock, source, target, mode, columns):
    ids = [1, 2, 700, 3, 4, 5, 800, 6]
    source.create("t", DETAIL, [(each, "a") for each in ids] + [(9, "数据数据")])
    target.create("t", columns, below=100)
    result = penstock.transfer(source, target, write={"mode": mode}, max_rejects=3).succeeded()
    assert [result.summary[count] for count in ("rows_written", "rows_rejected")] == [6, 3]
    assert (target.rows(columns="id"), target.tables()) == ([(n,) for n in range(1, 7)], ["t"])
    [file] = Path(penstock.folder, "home", "rejects").glob("*/writing.jsonl")
    reasons = {row["id"]: row["_reject"]["reason"] for row in map(json.loads, file.read_text().splitlines())}
    assert sorted(reasons) == ["700", "800", "9"]
    assert "partition" in reasons["700"]


@every_warehouse
def test_ddl_is_executed_in_the_database_of_the_url(penstock, source, target):
    source.create("t", PAIR, [(1, "a")])
    file = penstock.save(pipeline(source, target, write={"create": {"backends": 1}}))
    penstock("ddl", file, "--step", "writing", "--execute").succeeded()
    assert (target.tables(), target.rows()) == (["t"], [])


@every_warehouse
@cases(("mode", "kept"), {"insert": ("insert", 0), "upsert": ("upsert", 2)})
def test_failed_run_says_how_many_rows_stay(penstock, source, target, mode, kept):
    source.create("t", PAIR, [(1, "a"), (2, "b"), (3, "c"), (700, "d")])
    target.create("t", PAIR, below=100)
    result = penstock.transfer(source, target, write={"mode": mode, "batch": {"rows": 2}}).failed("partition")
    assert result.summary["rows_committed"] == len(target.rows()) == kept


@every_warehouse
def test_verify_finds_and_repairs_differences(penstock, source, target):
    columns = "id INT PRIMARY KEY, day DATE NOT NULL, name VARCHAR(9) NOT NULL"
    source.create("t", columns, [(1, "2024-01-01", "same"), (2, "2024-01-01", "new"), (3, "2024-01-01", "missing")])
    target.create("t", columns, [(1, "2024-01-01", "same"), (2, "2024-01-01", "old"), (4, "2024-01-01", "extra")])
    file = penstock.save(pipeline(source, target))
    assert penstock("verify", file).code == 3
    penstock("verify", file, "--repair", "--delete-extra")
    assert target.rows() == source.rows()
    assert_verified(penstock, source, target)


@between(*((system, "mariadb") for system in WAREHOUSES))
@cases(
    ("read", "expected"),
    {
        "filter": ({"filter": "id < 3"}, [1, 2]),
        "query": ({"query": "SELECT id + 100 AS id, name FROM t WHERE id = 1"}, [101]),
        "splits": ({"split_key": "id"}, list(range(1, 41))),
    },
)
def test_input(penstock, source, target, read, expected):
    source.create("t", PAIR, [(n, "数据") for n in range(1, 41)])
    penstock.transfer(source, target, read, {"create": True}).succeeded()
    assert target.rows() == [(n, "数据") for n in expected]
