"""Files as outputs: exact, readable by other programs, and never seen half written."""

import csv
import gzip
import json
import signal
from decimal import Decimal

import duckdb

from harness.faults import BytesReceived, Effect, FaultyRelay
from support.numbered import create_numbered
from support.program import pipeline
from support.routes import between, cases

from_postgresql = between(("postgresql", "postgresql"))
COLUMNS = (
    "id BIGINT PRIMARY KEY, note TEXT, amount NUMERIC(30,10), day DATE, seen TIMESTAMPTZ, data BYTEA, "
    "ratio FLOAT8, span INTERVAL"
)
ROWS = [
    (
        1,
        'a,"b"\r\nc;\t数😀\\',
        "12345678901234567890.0000000001",
        "0001-01-01",
        "2024-01-01 00:00:00.000001+00",
        "\\x00ff",
        0.1,
        "1 mon 0.000001 s",
    ),
    (2, "", "-0.1", "9999-12-31", "1969-12-31 23:59:59+00", "\\x", 1e-300, "-1 day"),
    (3, None, None, None, None, None, None, None),
    (4, " 007 ", 0, None, None, None, None, None),
]


def to_file(source, path, read=None, **options):
    document = pipeline(source, source, read)
    document["steps"][1] = {"name": "writing", "type": "output", "from": "reading", "path": path, **options}
    return document


def files_in(folder):
    return sorted(path.name for path in folder.iterdir())


@from_postgresql
@cases("name", {name: name for name in ("t.csv", "t.tsv.gz", "t.csv.zst", "t.jsonl", "t.jsonl.gz", "t.parquet")})
def test_a_table_comes_back_from_a_file_unchanged(penstock, source, target, name):
    source.create("t", COLUMNS, ROWS)
    target.create("t", COLUMNS)
    penstock.run(to_file(source, f"out/{name}")).succeeded(rows=4)
    assert files_in(penstock.folder / "out") == [name]
    back = pipeline(target, target)
    back["steps"][0] = {"name": "reading", "type": "input", "path": f"out/{name}"}
    penstock.run(back).succeeded(rows=4)
    assert target.rows(columns="t::text") == source.rows(columns="t::text")


@from_postgresql
def test_other_programs_read_the_files(penstock, source, target):
    source.create("t", COLUMNS, ROWS)
    for name in ("t.csv.gz", "t.jsonl", "t.parquet"):
        penstock.run(to_file(source, name, {"fields": ["id", "note", "amount"]})).succeeded(rows=4)
    expected = source.rows(columns="id, note, amount")
    with gzip.open(penstock.folder / "t.csv.gz", "rt", newline="") as text:
        assert [row["note"] for row in csv.DictReader(text)] == [note or "" for _, note, _ in expected]
    lines = (penstock.folder / "t.jsonl").read_text().splitlines()
    assert [tuple(json.loads(line, parse_float=Decimal).values()) for line in lines] == expected
    assert duckdb.read_parquet(str(penstock.folder / "t.parquet")).fetchall() == expected


@from_postgresql
def test_no_rows_still_give_the_columns(penstock, source, target):
    source.create("t", "id INTEGER, note TEXT")
    for name in ("t.csv", "t.parquet"):
        penstock.run(to_file(source, name)).succeeded(rows=0)
    assert (penstock.folder / "t.csv").read_text() == "id,note\n"
    assert duckdb.read_parquet(str(penstock.folder / "t.parquet")).columns == ["id", "note"]


@from_postgresql
def test_text_stays_text_in_a_spreadsheet(penstock, source, target):
    source.create("t", "note TEXT, n INTEGER", [("=1+1", -5)])
    penstock.run(to_file(source, "t.csv", for_spreadsheet=True, delimiter=";")).succeeded(rows=1)
    assert (penstock.folder / "t.csv").read_text() == '\ufeffnote;n\n"\'=1+1";-5\n'
    for encoding, mark in {"gbk": "", "utf-16": "", "utf-16le": "\ufeff"}.items():
        penstock.run(to_file(source, "t.csv", for_spreadsheet=True, encoding=encoding)).succeeded(rows=1)
        assert (penstock.folder / "t.csv").read_text(encoding) == mark + 'note,n\n"\'=1+1",-5\n'


@from_postgresql
def test_format_shows_through_each_extension_of_a_compression(penstock, source, target):
    source.create("t", "n INTEGER", [(5,)])
    penstock.run(to_file(source, "t.jsonl.gzip")).succeeded(rows=1)
    assert gzip.decompress((penstock.folder / "t.jsonl.gzip").read_bytes()) == b'{"n":5}\n'


@from_postgresql
def test_rows_around_one_that_needs_quotes_are_written_once(penstock, source, target):
    query = "SELECT i, (ARRAY['a||b', 'a|'])[i % 9000 + 1] AS v, i AS j FROM generate_series(2, 30000) i"
    document = to_file(source, "t.csv", {"query": query}, quote="none", delimiter="||", header=False)
    assert penstock.run(document | {"settings": {"max_rejects": 9}}).succeeded().summary["rows_rejected"] == 6
    written = (penstock.folder / "t.csv").read_text().splitlines()
    assert written == [f"{i}||||{i}" for i in range(2, 30001) if i % 9000 > 1]


@from_postgresql
@cases("ending", {"kill": signal.SIGKILL, "interrupt": signal.SIGINT})
def test_the_old_file_stays_until_the_new_one_is_whole(penstock, source, target, ending):
    create_numbered(source, 30000)
    file = penstock.folder / "out" / "t.csv"
    file.parent.mkdir()
    file.write_text("old")
    file.chmod(0o600)
    with FaultyRelay(source.port, BytesReceived(2_000_000), Effect.HOLD) as relay:
        penstock.launch(to_file(source.url(via=relay), "out/t.csv")).reach(relay).end(ending)
    assert file.read_text() == "old"
    assert len(files_in(file.parent)) == (2 if ending == signal.SIGKILL else 1)
    penstock.run(to_file(source, "out/t.csv")).succeeded(rows=30000)
    assert (files_in(file.parent), len(file.read_text().splitlines()), file.stat().st_mode & 0o777) == (
        ["t.csv"],
        30001,
        0o600,
    )


@from_postgresql
def test_an_increment_never_takes_the_place_of_an_earlier_one(penstock, source, target):
    source.create("t", "id INTEGER", [(1,)])
    read = {"incremental": "id"}
    penstock.run(to_file(source, "first.csv", read)).succeeded()
    source.insert("t", [(2,)])
    penstock.run(to_file(source, "first.csv", read)).failed("exists")
    penstock.run(to_file(source, "second.csv", read)).succeeded()
    assert [(penstock.folder / name).read_text() for name in ("first.csv", "second.csv")] == ["id\n1\n", "id\n2\n"]
