"""Vectors between the SQL databases and files, and through the steps."""

import json
import struct

import pytest

from support.routes import between, cases
from support.steps import Steps, reading, step, writing

VECTORS = [[0.1, -2, 3e38], [1e-5, 1e-45, 16777216], None]


def as_floats(vector):
    return vector and list(struct.unpack(f"{len(vector)}f", struct.pack(f"{len(vector)}f", *vector)))


def read_back(value):
    if isinstance(value, bytes):
        return list(struct.unpack("<3f", value))
    return as_floats(json.loads(value) if isinstance(value, str) else value)


@pytest.fixture
def pgvector(new_database):
    database = new_database("postgresql")
    database.execute("CREATE EXTENSION vector")
    database.create("t", "id INT PRIMARY KEY, v vector(3)", [(i, v and str(v)) for i, v in enumerate(VECTORS)])
    return database


@pytest.mark.parametrize(
    ("system", "column"),
    [
        *[("postgresql", column) for column in (None, "vector(3)", "real[]", "float8[]", "jsonb", "bytea")],
        *[("mysql", column) for column in (None, "JSON", "BLOB")],
        *[("duckdb", column) for column in (None, "FLOAT[3]", "FLOAT[]", "DOUBLE[]")],
    ],
)
def test_vector_goes_there_and_back(penstock, pgvector, new_database, system, column):
    target = new_database(system)
    if column == "vector(3)":
        target.execute("CREATE EXTENSION vector")
    if column:
        target.create("t", f"id INT PRIMARY KEY, v {column}")
    penstock.transfer(pgvector, target, write={"create": True, "mode": "upsert"}).succeeded(rows=3)
    assert [read_back(v) for _, v in target.rows()] == [as_floats(v) for v in VECTORS]
    pgvector.create("back", "id INT PRIMARY KEY, v vector(3)")
    penstock.transfer(target, pgvector, write={"table": "back"}).succeeded(rows=3)
    assert pgvector.rows("back") == pgvector.rows()


@pytest.mark.parametrize("path", ["v.csv", "v.jsonl", "v.parquet"])
def test_vector_goes_through_a_file(penstock, pgvector, path):
    steps = Steps(penstock, pgvector, pgvector)
    steps(reading("t"), {"name": "out", "type": "output", "from": "t", "path": path}).succeeded()
    pgvector.create("back", "id INT PRIMARY KEY, v vector(3)")
    steps({"name": "file", "type": "input", "path": path}, writing("file", "back")).succeeded(rows=3)
    assert pgvector.rows("back") == pgvector.rows()


def test_vector_passes_through_steps(penstock, pgvector, new_database):
    rows = Steps(penstock, pgvector, new_database("duckdb")).rows(
        step("filter", name="some", where="v IS NOT NULL"),
        step("compute", "some", "measured", fields={"size": "len(v)", "again": "v"}),
        step("deduplicate", "measured", "distinct", key="v"),
        step("sql", "distinct", query='SELECT id, v, again, size FROM "distinct"'),
    )
    assert [(i, list(v), list(again), size) for i, v, again, size in rows] == [
        (i, as_floats(v), as_floats(v), 3) for i, v in enumerate(VECTORS[:2])
    ]


@between(("duckdb", "duckdb"))
@cases(
    ("text", "kind", "expected"),
    {
        "spaces and braces": (" { 1 , -2.5e0 } ", "vector(2)", "[1,-2.5]"),
        "packed": ("\\x0000803f", "vector", "[1]"),
        "float16": ("[0.1, 65504]", "float16_vector(2)", "[0.099975586,65504]"),
        "bfloat16 ties to even": ("[1.00390625, 1.01171875]", "bfloat16_vector(2)", "[1,1.015625]"),
        "int8": ("[-128, 127.0]", "int8_vector(2)", "[-128,127]"),
        "bits": ("[0,1,1,0,0,0,0,1]", "binary_vector(8)", "01100001"),
        "bytes": ("[255, 1]", "binary_vector(16)", "1111111100000001"),
        "sparse object": ('{"9": 1, "2": 0.5}', "sparse_vector", '{"2":0.5,"9":1}'),
        "sparse list": ('["9:1", "2:0.5"]', "sparse_vector", '{"2":0.5,"9":1}'),
        "sparsevec": ("{1:2}/5", "sparse_vector", '{"0":2}'),
        "other dimension": ("[1]", "vector(2)", None),
        "too large": ("[1e39]", "vector(1)", None),
        "too large for float16": ("[65520]", "float16_vector(1)", None),
        "fraction as int8": ("[1.5]", "int8_vector(1)", None),
        "NULL element": ("[1,null]", "vector(2)", None),
        "something after": ("[1]2", "vector", None),
        "index twice": ('{"1":1,"1":2}', "sparse_vector", None),
    },
)
def test_spelling_of_a_vector(penstock, source, target, text, kind, expected):
    source.create("t", "id INT PRIMARY KEY, v TEXT", [(7042, text)])
    target.create("t", "id INT, v TEXT")
    result = Steps(penstock, source, target)(step("select", cast={"v": kind}))
    result.succeeded() if expected else result.failed("7042", kind)
    assert target.rows() == ([(7042, expected)] if expected else [])
