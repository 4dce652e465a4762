"""Every type into Milvus and out again, values that do not fit, and created collections."""

import json
import re
import struct
from pathlib import Path

import pytest

from support.milvus import KEY, VECTOR, field, on, pymilvus, with_milvus
from support.program import pipeline
from support.routes import between

pytestmark = with_milvus

REFERENCE = [
    field("id", "INT64", is_primary=True),
    *(field(f"f_{kind.lower()}", kind) for kind in ("BOOL", "INT8", "INT16", "INT32", "INT64", "FLOAT", "DOUBLE")),
    field("f_varchar", "VARCHAR", max_length=8),
    field("f_json", "JSON"),
    field("f_array_int", "ARRAY", element_type="INT32", max_capacity=3),
    field("f_array_varchar", "ARRAY", element_type="VARCHAR", max_capacity=3, max_length=4),
    field("f_array_float", "ARRAY", element_type="FLOAT", max_capacity=3),
    field("f_array_bool", "ARRAY", element_type="BOOL", max_capacity=3),
    VECTOR,
]
NAMES = [name for name, *_ in REFERENCE]
LOW = [-(2**63), False, -128, -32768, -(2**31), -(2**63), -0.5, 5e-324, "", {}, [], [], [], [], [0, -0.25]]
HIGH = [2**63 - 2, True, 127, 32767, 2**31 - 1, 2**63 - 1, 2.0**24, 1.7976931348623157e308, "🚰'\"\\\n"]
HIGH += [{"a": [1, None, "数"]}, [-1, 0, 2**31 - 1], ["", 'a",', "null"], [1.5], [True, False], [2.0**100, 1]]
UNFIT = [
    ("f_int8", "128", "out of range"),
    ("f_float", "0.123456789", "rounded"),
    ("f_double", "NaN", "not finite"),
    ("f_varchar", "数数数", "too long"),
    ("f_varchar", None, "NULL"),
    ("f_json", "{broken", "not JSON"),
    ("f_json", "[1]", "not a JSON object"),
    ("f_array_int", "[1,2,3,4]", "more than 3"),
    ("f_array_int", "[1.5]", "rounded"),
    ("f_array_int", "[null]", "NULL element"),
    ("f_array_int", "[[1]]", "flat array"),
    ("f_array_varchar", '["数数"]', "too long"),
    ("v", "[1,2,3]", "3 dimensions, not 2"),
    ("v", "[1,NaN]", "not finite"),
    ("v", "[1,1e39]", "out of range"),
    ("v", "1,2", "not a list"),
]


def as_text(row):
    return [value if isinstance(value, str) else json.dumps(value) for value in row]


def verified(penstock, document):
    penstock("verify", penstock.save(document)).succeeded()


def test_every_type_from_text_with_each_bad_row_named(penstock, milvus, new_database):
    source = new_database("mysql")
    bad = [[str(7000 + i), *as_text(LOW)[1:]] for i in range(len(UNFIT))]
    for row, (name, value, _) in zip(bad, UNFIT, strict=True):
        row[NAMES.index(name)] = value
    columns = ", ".join(f"{name} TEXT" for name in NAMES[1:])
    source.create("t", f"id BIGINT PRIMARY KEY, {columns}", [as_text(LOW), *bad, as_text(HIGH)])
    milvus.create(*REFERENCE, rows=[dict(zip(NAMES, [5, *LOW[1:]], strict=True))])
    penstock.transfer(source, milvus).failed("id=7000", "f_int8")
    document = pipeline(source, milvus, max_rejects=len(UNFIT))
    assert penstock.run(document).succeeded().summary["rows_rejected"] == len(UNFIT)
    rejects = "".join(path.read_text() for path in penstock.folder.glob("home/rejects/**/*.jsonl")).splitlines()
    for i, (name, _, words) in enumerate(UNFIT):
        assert any(str(7000 + i) in line and name in line and words in line for line in rejects), (name, words)
    milvus.client.delete("t", [5])
    assert milvus.rows(fields=NAMES) == [tuple(LOW), tuple(HIGH)]
    verified(penstock, document)

    # A migration keeps every type.
    penstock.copy(milvus, milvus, "--to", "moved").succeeded(rows=2)
    assert milvus.entities("moved") == milvus.entities()
    described = [milvus.client.describe_collection(name)["fields"] for name in ("t", "moved")]
    assert described[0] == described[1]


def test_arrays_and_vectors_from_postgresql_and_back(penstock, milvus, new_database):
    database = new_database("postgresql")
    database.execute("CREATE EXTENSION vector")
    columns = "id INT PRIMARY KEY, v vector(2), tags varchar(4)[], counts int2[], price numeric(6,2), day date"
    rows = [
        (1, "[1,0]", '{"a b","🚰🚰🚰🚰",""}', "{-1}", "0.10", "2024-01-02"),
        (2, "[0,1]", "{}", "{}", "5", "infinity"),
    ]
    database.create("t", columns, rows)
    database.comment("t", "Goods", "v", "What it is like")
    document = pipeline(database, milvus, write={"create": {"metric": "L2", "index": "HNSW"}})
    document["steps"][1]["create"]["index_params"] = {"M": 8, "efConstruction": 64}
    printed = penstock("ddl", penstock.save(document), "--step", "writing").succeeded().stdout
    assert "field tags Array<VarChar(16)>(4096)" in printed
    assert "index v index_type=HNSW, metric_type=L2, M=8, efConstruction=64" in printed
    penstock("ddl", penstock.save(document), "--step", "writing", "--execute").succeeded()
    penstock.run(document).succeeded(rows=2)
    assert milvus.entities()[0] == {
        "id": 1,
        "v": [1, 0],
        "tags": ["a b", "🚰🚰🚰🚰", ""],
        "counts": [-1],
        "price": 0.1,
        "day": "2024-01-02",
    }
    assert milvus.client.describe_index("t", "v")["index_type"] == "HNSW"
    assert [hit["id"] for hit in milvus.client.search("t", [[0.1, 0.9]], consistency_level="Strong")[0]] == [2, 1]
    verified(penstock, document)
    database.create("back", columns)
    penstock.transfer(milvus, database, write={"table": "back"}).succeeded(rows=2)
    assert database.rows("back", "back::text") == database.rows("t", "t::text")


def test_vectors_from_arrays_bytes_and_parquet(penstock, milvus, new_database):
    milvus.create()
    database, duck = new_database("postgresql"), new_database("duckdb")
    packed = "\\x" + struct.pack("<2f", 0.5, -2).hex()
    for key, value in enumerate(
        ["'{0.5,-2}'::float8[]", "'{0.5,-2}'::real[]", f"'{packed}'::bytea", "'[0.5,-2]'::jsonb"]
    ):
        penstock.transfer(database, milvus, {"query": f"SELECT {key} AS id, {value} AS v"}).succeeded(rows=1)
    for key, kind in enumerate(["FLOAT[]", "DOUBLE[]"], 4):
        rows = f"VALUES ({key}, [0.5, -2]::{kind}), (7042, [1, NULL]), (7043, NULL), (7044, [1])"
        duck.execute(f"COPY (FROM ({rows}) r(id, v)) TO '{penstock.folder}/v.parquet'")
        document = pipeline(database, milvus, max_rejects=3)
        document["steps"][0] = {"name": "reading", "type": "input", "path": "v.parquet"}
        assert penstock.run(document).succeeded().summary["rows_rejected"] == 3
    assert milvus.rows() == [(key, [0.5, -2]) for key in range(6)]


@on("lite2")
def test_newer_vector_types(penstock, milvus, new_database):
    source = new_database("duckdb")
    values = {"bits": "[255, 1]", "half": "[0.1, -2]", "brain": "[1.5, -2]", "sparse": '{"9": 1, "2": 0.5}'}
    source.create("t", "id INT PRIMARY KEY, bits TEXT, half TEXT, brain TEXT, sparse TEXT", [(1, *values.values())])
    types = ["BinaryVector(16)", "FLOAT16_VECTOR(2)", "BFloat16Vector(2)", "SparseFloatVector"]
    create = {"fields": {name: {"type": kind} for name, kind in zip(values, types, strict=True)}, "index": "FLAT"}
    document = pipeline(source, milvus, write={"create": create})
    penstock.run(document).succeeded(rows=1)
    assert milvus.rows(fields=values) == [
        ([b"\xff\x01"], [struct.pack("<2e", 0.1, -2)], [b"\xc0\x3f\x00\xc0"], {2: 0.5, 9: 1})
    ]
    verified(penstock, document)
    source.execute("""UPDATE t SET id = 7042, sparse = '{"1": -1}'""")
    penstock.run(document).failed("7042", "negative")


@on("lite3")
def test_nullable_and_default_fields(penstock, milvus, new_database):
    source = new_database("duckdb")
    source.create("t", "id INT PRIMARY KEY, v TEXT, n INT, s TEXT, a INT[], d INT")
    source.insert("t", [(1, "[1,1]", None, "x", None, 1), (2, "[2,2]", 5, None, "[7]", 2)])
    milvus.create(
        KEY,
        VECTOR,
        field("n", "INT32", nullable=True),
        field("s", "VARCHAR", max_length=9, nullable=True),
        field("a", "ARRAY", element_type="INT64", max_capacity=2, nullable=True),
        field("d", "INT64", default_value=42),
    )
    document = pipeline(source, milvus)
    penstock.run(document).succeeded(rows=2)
    verified(penstock, document)

    # An upsert keeps what it does not map.
    source.execute("UPDATE t SET v = '[3,3]', n = 6", "UPDATE t SET id = 3, d = NULL WHERE id = 1")
    penstock.transfer(source, milvus, write={"mode": "upsert", "fields": ["id", "v"]}).succeeded(rows=2)
    assert milvus.rows(fields=["id", "v", "n", "s", "a", "d"]) == [
        (1, [1, 1], None, "x", None, 1),
        (2, [3, 3], 5, None, [7], 2),
        (3, [3, 3], None, None, None, 42),
    ]
    penstock.transfer(source, milvus, write={"mode": "upsert"}).failed("id=3", "column d", "NULL")
    penstock.transfer(source, milvus, write={"table": "made", "create": {"dimension": {"v": 2}}}).succeeded(rows=2)
    assert milvus.rows("made", ["id", "s", "d"]) == [(2, None, 2), (3, "x", None)]


@between(("postgresql", "duckdb"))
def test_dynamic_fields(penstock, milvus, source, target):
    columns = "id INT PRIMARY KEY, v TEXT, note TEXT, amount NUMERIC(30,2), tags TEXT[], doc JSONB, day DATE"
    source.create("t", columns, [(1, "[1,1]", 'a"\n', "1.50", "{x,y}", '{"k": 1}', "2024-01-02")])
    source.insert("t", [(2, "[2,2]", *[None] * 5), (7042, "[2,2]", "x" * 70_000, *[None] * 4)])
    milvus.create(dynamic=True, rows=[{"id": 1, "v": [0, 0], "note": "old", "other": [1]}])
    penstock.transfer(source, milvus, write={"mode": "upsert"}).failed("7042", "65536")
    document = pipeline(source, milvus, write={"mode": "upsert"}, max_rejects=1)
    penstock.run(document).succeeded()
    values = {"note": 'a"\n', "amount": 1.5, "tags": ["x", "y"], "doc": {"k": 1}, "day": "2024-01-02", "other": [1]}
    assert milvus.entities() == [{"id": 1, "v": [1, 1], **values}, {"id": 2, "v": [2, 2]}]
    source.execute("DELETE FROM t WHERE id = 7042")
    verified(penstock, document)
    penstock.transfer(milvus, target, {"fields": ["id", "other"]}, {"create": True}).succeeded(rows=2)
    assert target.rows() == [(1, "[1]"), (2, None)]
    penstock.copy(milvus, milvus, "--to", "moved").succeeded(rows=2)
    assert milvus.entities("moved") == milvus.entities()


@pytest.mark.parametrize(
    ("columns", "create", "words"),
    [
        ("id INT PRIMARY KEY, v TEXT", True, "needs a vector field"),
        ("id INT, v FLOAT[2]", True, "needs a key"),
        ("a INT, b INT, v FLOAT[2], PRIMARY KEY (a, b)", True, "one field"),
        ("id INT PRIMARY KEY, v FLOAT[2], b BLOB", True, "no type"),
        ("id INT PRIMARY KEY, v FLOAT[2]", {"fields": {"v": {"type": "Vector"}}}, "no type 'Vector'"),
        ("id INT PRIMARY KEY, v FLOAT[2]", {"index": "NOSUCH"}, "index"),
    ],
)
def test_collection_that_cannot_be_made(penstock, milvus, new_database, columns, create, words):
    source = new_database("duckdb")
    source.create("t", columns)
    penstock.transfer(source, milvus, write={"create": create}).refused(words)
    if words != "index":  # which only the server knows
        penstock("check", penstock.folder / "pipeline.json").refused(words)
    assert milvus.client.list_collections() == []


def test_our_proto_agrees_with_pymilvus():
    generated = pymilvus().grpc_gen
    files = [module.DESCRIPTOR for module in (generated.milvus_pb2, generated.schema_pb2, generated.common_pb2)]
    theirs = {name: one for file in files for name, one in file.message_types_by_name.items()}
    theirs |= dict(theirs["FlushResponse"].nested_types_by_name)
    theirs |= {name: one for file in files for name, one in file.enum_types_by_name.items()}
    scalars = {1: "double", 2: "float", 3: "int64", 4: "uint64", 5: "int32", 8: "bool", 9: "string", 12: "bytes"}

    def declared(name):
        if name == "MilvusService":
            methods = files[0].services_by_name[name].methods
            return {f"rpc {one.name}({one.input_type.name}) returns ({one.output_type.name})" for one in methods}
        if hasattr(theirs[name], "values"):
            return {f"{one.name} = {one.number}" for one in theirs[name].values}
        return {
            f"{'repeated ' * one.is_repeated}{kind.name if kind else scalars.get(one.type, 'uint32')} "
            f"{one.name} = {one.number}"
            for one in theirs[name].fields
            for kind in [one.message_type or one.enum_type]
        }

    text = (Path(__file__).parents[2] / "src/connectors/milvus/milvus.proto").read_text()
    ours = [
        (name, line) for name, body in re.findall(r"(\w+) {([^}]*)}", text) for line in re.findall(r"  (.*);", body)
    ]
    assert len(ours) == text.count(";") - 2
    assert [(name, line) for name, line in ours if line not in declared(name)] == []
