"""`verify` compares a file with the one that its pipeline would write now."""

import pytest

from support.routes import cases

COLUMNS = "id INT PRIMARY KEY, note TEXT, amount NUMERIC(8,2), at TIMESTAMPTZ, raw BYTEA, doc JSONB, list INT[]"
ROWS = [
    (1, "=订单", 1.5, "2024-01-31 08:00:00.25+00", "\\x00ff", '{"a": [1]}', "{1,2}"),
    (2, "", None, None, None, None, None),
    (3, None, 3, "2024-02-01 00:00+00", "\\x", '"text"', "{}"),
]


@pytest.fixture
def source(new_database):
    source = new_database("postgresql")
    source.create("t", COLUMNS, ROWS)
    return source


def exporting(source, read=None, **options):
    reading = {"name": "reading", "type": "input", "connection": "source", "table": "t", **(read or {})}
    writing = {"name": "writing", "type": "output", "from": "reading", **options}
    return {"connections": {"source": str(source)}, "steps": [reading, writing]}


@cases(
    ("options",),
    {
        "csv": ({"path": "t.csv.zst", "for_spreadsheet": True},),
        "odd csv": (
            {"path": "t.tsv", "header": False, "encoding": "gbk", "null_text": "\\N", "date_format": "%d.%m.%Y"},
        ),
        "jsonl": ({"path": "t.jsonl"},),
        "parquet": ({"path": "t.parquet"},),
    },
)
def test_differences_are_listed_by_key(penstock, source, options):
    def verify(*arguments):
        return penstock("verify", penstock.save(document), "--json", *arguments)

    document = exporting(source, **options)
    assert verify().failed(codes=(3,)).summary["missing"] == 3
    penstock.run(document).succeeded(rows=3)
    assert verify().succeeded().summary["rows_found"] == 3

    written = (penstock.folder / options["path"]).read_bytes()
    source.execute("UPDATE t SET id = 4 WHERE id = 1", "UPDATE t SET note = NULL WHERE id = 2")
    [file] = verify("--repair").failed("not repaired", codes=(3,)).summary["tables"]
    differences = [(row["kind"], row["key"].replace("'", "")) for row in file["differences"]]
    assert differences == [("missing", "id=4"), ("extra", "id=1"), ("changed", "id=2")]
    assert (penstock.folder / options["path"]).read_bytes() == written


@pytest.mark.parametrize("path", ["t.csv", "t.jsonl", "t.parquet"])
def test_a_file_without_rows(penstock, source, path):
    document = exporting(source, {"filter": "id > 3"}, path=path)
    penstock.run(document).succeeded(rows=0)
    penstock("verify", penstock.save(document)).succeeded()
    source.execute("INSERT INTO t (id) VALUES (4)")
    assert penstock("verify", penstock.save(document), "--json").failed(codes=(3,)).summary["missing"] == 1


def test_an_incremental_file_is_left_alone(penstock, source):
    document = exporting(source, {"incremental": "id"}, path="t.csv")
    penstock("verify", penstock.save(document)).failed("only one run's new rows", codes=(2,))
    penstock.run(document).succeeded(rows=3)
