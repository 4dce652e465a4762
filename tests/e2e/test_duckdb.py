"""What is particular to DuckDB. The tests that every connector passes are elsewhere."""

import duckdb
import pytest

from support.databases import DuckDatabase
from support.program import pipeline


@pytest.fixture
def source(new_database):
    return new_database("duckdb")


@pytest.fixture
def target(new_database):
    return new_database("duckdb")


def test_every_type_keeps_its_type_and_its_extremes(penstock, source, target):
    # DuckDB's earliest timestamps are before Penstock's.
    early = ", ".join(
        f"CASE WHEN {name} < '0001-01-01' THEN '-infinity' ELSE {name} END AS {name}"
        for name in ['"timestamp"', "timestamp_s", "timestamp_ms", "timestamp_tz"]
    )
    source.execute(
        f"CREATE TABLE t AS SELECT * REPLACE ({early}), '{{\"a\": 1.10}}'::JSON AS json FROM test_all_types()"
    )
    penstock.copy(source, target).succeeded(rows=3)
    assert target.columns() == source.columns()
    everything = 'SELECT CAST(COLUMNS(*) AS VARCHAR), union_tag("union") FROM t'
    assert target.query(everything) == source.query(everything)


def test_types_without_a_counterpart_reach_postgresql_exactly(penstock, source, new_database):
    values = {
        "HUGEINT": "-170141183460469231731687303715884105728",
        "UBIGINT": "18446744073709551615",
        "TIMESTAMP_NS": "2024-01-01 00:00:00.123456789",
        "INTERVAL": "256204778:00:54.775806",
        "DATE": "-infinity",
        "ENUM('a', 'b')": "b",
        "INT[]": "[1, NULL]",
    }
    source.create("t", ", ".join(f"c{i} {name}" for i, name in enumerate(values)), [tuple(values.values())])
    target = new_database("postgresql")
    penstock.copy(source, target).succeeded(rows=1)
    assert target.rows(columns=", ".join(f"c{i}::text" for i in range(len(values)))) == [tuple(values.values())]


def test_one_file_is_both_source_and_target(penstock, source):
    source.execute("CREATE TABLE t AS FROM range(300000)")
    penstock.copy(source, source, "--to", "u").succeeded(rows=300_000)
    penstock.copy(source, source).succeeded(rows=300_000)
    assert source.query("SELECT count(*), count(DISTINCT range) FROM t") == [(600_000, 300_000)]
    assert source.tables() == ["t", "u"]


def test_source_is_shared_with_other_readers_and_left_unchanged(penstock, source, target):
    source.create("t", "id INT", [(1,)])
    before = source.path.read_bytes()
    with duckdb.connect(source.path, read_only=True):
        penstock.copy(source, target).succeeded(rows=1)
    assert source.path.read_bytes() == before


def test_missing_source_is_not_created(penstock, source, target):
    penstock.copy(source, target).refused(source.path.name, "no such file")
    assert not source.path.exists()
    assert not target.path.exists()


def test_check_does_not_create_the_target_file(penstock, source, target):
    source.create("t", "id INT")
    penstock("check", penstock.save(pipeline(source, target, write={"create": True}))).succeeded()
    assert not target.path.exists()


def test_target_in_use_by_another_program_says_so(penstock, source, target):
    source.create("t", "id INT", [(1,)])
    with duckdb.connect(target.path):
        penstock.transfer(source, target, write={"create": True}, retries=0).failed("lock", "other program")


def test_file_that_is_no_database_is_left_alone(penstock, source, tmp_path):
    source.create("t", "id INT", [(1,)])
    other = tmp_path / "rows.csv"
    other.write_text("id\n2\n")
    penstock.copy(source, DuckDatabase(other)).failed("not a valid DuckDB database")
    assert other.read_text() == "id\n2\n"


def test_schema_may_have_the_name_of_the_file(penstock, source, tmp_path):
    source.create("t", "id INT", [(1,)])
    target = DuckDatabase(tmp_path / "sales.duckdb")
    penstock.copy(source, target, "--to", "sales.t").succeeded(rows=1)
    assert target.query("FROM sales.sales.t") == [(1,)]


def test_query_runs_in_utc_and_loads_no_extension(penstock, source, target):
    source.create("t", "id INT")
    query = "SELECT hour(TIMESTAMPTZ '2024-01-01 10:00:00Z'), current_setting('autoload_known_extensions')"
    penstock.transfer(source, target, {"query": query}, {"create": True}).succeeded(rows=1)
    assert target.rows() == [(10, False)]


def test_error_late_in_a_query_fails_the_run(penstock, source, target):
    source.create("t", "id INT")
    query = "SELECT if(range = 900000, error('late'), range) AS n FROM range(1000000)"
    penstock.transfer(source, target, {"query": query}, {"create": True}).failed("late")
    assert target.tables() == []


@pytest.mark.measures_memory
def test_memory_does_not_grow_with_the_table(penstock, new_database):
    peaks = []
    for rows in (1_000_000, 2_000_000):
        source, target = new_database("duckdb"), new_database("duckdb")
        source.execute(f"CREATE TABLE t AS SELECT range AS id, repeat(md5(range::TEXT), 8) AS body FROM range({rows})")
        running = penstock.launch(pipeline(source, target, write={"create": True}))
        running.finish().succeeded(rows=rows)
        peaks.append(running.peak_megabytes)
    assert peaks[1] < 1.15 * peaks[0]
