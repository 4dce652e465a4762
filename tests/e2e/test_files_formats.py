"""JSON Lines, Parquet and zstd."""

from pathlib import Path

import duckdb
import pytest

from support.files import Loader


@pytest.fixture
def load(penstock, new_database):
    return Loader(penstock, new_database("duckdb"))


@pytest.fixture
def export(tmp_path):
    def write(query, name):
        with duckdb.connect() as connection:
            connection.execute(f"COPY ({query}) TO '{tmp_path / name}'")
        return tmp_path / name

    return write


NOT_JSON = ("01", "1.", "-", "1e", "tru", "NaN", "[1,]", '"\\x"', '{"c" 1}', "[1 2]", "[nul]", "1,")


def test_json_keeps_digits_and_strings(load):
    lines = [
        '{"id": 12345678901234567890123, "price": 0.10, "code": "7", "day": "2024-02-29", '
        '"more": {"a": [1.10, null, {}], "b\\"": "[:"}}',
        '{"id": 2, "code": "\\u6570", "price": null, "more": "text", "late": true}',
    ]
    load("\ufeff" + "\r\n\r\n".join(lines), path="data.jsonl").succeeded(rows=2)
    assert list(load.types().values()) == ["DECIMAL(38,0)", "DECIMAL(18,2)", "VARCHAR", "DATE", "JSON", "BOOLEAN"]
    assert load.text() == [
        ("12345678901234567890123", "0.10", "7", "2024-02-29", '{"a":[1.10,null,{}],"b\\"":"[:"}', None),
        ("2", None, "数", None, '"text"', "true"),
    ]


def test_json_keys_in_any_order_and_several_nested_values(load):
    long = "x" * 5000
    lines = [f'{{"a": [ 1e999 ], "b": {{ "c" : "{long}" }}, "d": -0.0}}', '{"d": 1, "b": [], "a": {}}', "{}"]
    load("\n".join(lines), path="data.jsonl").succeeded(rows=3)
    assert load.text() == [("[1e999]", f'{{"c":"{long}"}}', "-0.0"), ("{}", "[]", "1"), (None, None, None)]


def test_json_array_of_objects(load):
    load('[\n  {"a": 1},\n  {\n"a": 2}\n]\n', path="data.json").succeeded(rows=2)
    assert load.target.rows() == [(1,), (2,)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"a": 1', "record 2 is not valid JSON"),
        ("7", "record 2 is not a JSON object"),
        ("null", "record 2"),
        ('{"a": 1, "a": 2}', "twice"),
        *((f'{{"a": {value}}}', "record 2 is not valid JSON") for value in NOT_JSON),
        ('{"a": 1} {"a": 2}', "record 2 is not valid JSON"),
        pytest.param('{"a": ' + "[" * 100_000 + "]" * 100_000 + "}", "more than 1000 levels", id="deep"),
    ],
)
def test_bad_json_fails_with_the_cause(load, line, cause):
    load(f'{{"a": 1}}\n{line}\n{{"a": 3}}\n', path="data.jsonl").failed("data.jsonl", cause)


@pytest.mark.parametrize("name", ["data.csv.zst", "data.jsonl.zst", "data.jsonl.gz"])
def test_compressed_file_is_read_whole_or_not_at_all(load, export, name):
    path = export("SELECT range AS n, md5(range::TEXT) AS hash FROM range(100000)", name)
    whole = path.read_bytes()
    load(whole[: len(whole) // 2], path=name).failed("cut short")
    load(whole, path=name).succeeded(rows=100_000)
    assert load.target.value("SELECT count(DISTINCT n) FROM t WHERE hash = md5(n::TEXT)") == 100_000


def test_parquet_keeps_types_and_values(load, export):
    path = export(
        "SELECT 18446744073709551615::UBIGINT AS id, 0.10::DECIMAL(30,2) AS price, [1, NULL] AS list, {'a': 'x, y'} AS "
        "struct, '2024-01-01 00:00:00.123456789'::TIMESTAMP_NS AS fine, '2024-01-01 10:00:00Z'::TIMESTAMPTZ AS zoned",
        "data.parquet",
    )
    load(path="data.parquet").succeeded(rows=1)
    assert load.target.query("DESCRIBE t") == load.target.query(f"DESCRIBE FROM '{path}'")
    assert load.target.query(f"FROM t EXCEPT FROM '{path}'") == []


def test_parquet_nanoseconds_that_are_unused_make_a_plain_timestamp(load, export):
    export("SELECT '1969-01-01 00:00:00.123456'::TIMESTAMP_NS AS moment", "data.parquet")
    load(path="data.parquet").succeeded(rows=1)
    assert (load.types(), load.text()) == ({"moment": "TIMESTAMP"}, [("1969-01-01 00:00:00.123456",)])


def test_parquet_that_would_be_rounded_is_refused(load):
    """DuckDB writes neither type. pyarrow made the file: `wide` is DECIMAL(40,2), and `moment` is INT96."""
    load.write("data.parquet", (Path(__file__).parent / "data/rounded.parquet").read_bytes())
    load(path="data.parquet", fields=["id", "wide"]).failed("column wide", "38 digits")
    load(path="data.parquet", fields=["id", "moment"]).failed("column moment", "cut_nanoseconds")
    load(path="data.parquet", fields=["id", "moment"], cut_nanoseconds=True).succeeded(rows=1)
    assert load.text() == [("1", "2024-01-31 08:00:00.123456")]


def test_parquet_glob_with_filter_and_declared_type(load, export):
    export("SELECT 1 AS id, 1.25 AS price", "1.parquet")
    export("SELECT 1.50 AS price, 2 AS id", "2.parquet")
    load(path="*.parquet", fields="CREATE TABLE t (id INT, price DECIMAL(3,1))").failed("1.25", "rounded")
    load(path="*.parquet", fields="CREATE TABLE t (id INT, price DECIMAL(3,1))", filter="id = 2").succeeded(rows=1)
    assert load.text() == [("2", "1.5")]


def test_parquet_files_of_differing_types_are_refused(load, export):
    export("SELECT 1 AS id", "1.parquet")
    export("SELECT 1.5 AS id", "2.parquet")
    load(path="*.parquet").failed("2.parquet", "column id")


@pytest.mark.parametrize(
    ("value", "rows", "words"),
    [
        ("repeat('x', 20000)", 2048, "rows have 39 MB"),
        ("repeat('x', 20000)::BLOB", 2048, "rows have 39 MB"),
        ("repeat([7], 3000)", 2048, "lists of 2,048 rows"),
        ("[" * 17 + "1" + "]" * 17, 1, "16 lists"),
        ("{'f': " * 101 + "1" + "}" * 101, 1, "100 deep"),
    ],
    ids=["text", "bytes", "long lists", "deep lists", "deep structs"],
)
def test_small_parquet_file_that_would_take_too_much_is_refused(load, export, value, rows, words):
    file = export(f"SELECT range AS id, {value} AS v FROM range({rows})", "dense.parquet")
    assert file.stat().st_size < 100_000
    load(path=file.name, settings={"memory": "32MB"}).failed(words)
    if rows > 1:
        load(path=file.name, settings={"memory": "32MB"}, fields=["id"]).succeeded(rows=rows)


def test_parquet_with_one_large_page(penstock, export):
    file = export("SELECT repeat(md5(range::TEXT), 22) AS v FROM range(100000)", "paged.parquet")
    steps = [
        {"name": "i", "type": "input", "path": file.name},
        {"name": "o", "type": "output", "from": "i", "path": "/dev/null"},
    ]
    penstock.run({"steps": steps}).succeeded(rows=100_000)
