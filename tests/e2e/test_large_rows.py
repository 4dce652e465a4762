"""Many columns and large values pass through the embedded DuckDB under the default memory."""

import pytest

from support.routes import between
from support.steps import Steps, step, writing

pytestmark = between(("postgresql", "postgresql"))

MEASUREMENTS = ("n * {0}", "(n * {0} * 0.01)::numeric(15,2)", "DATE '2020-01-01' + (n::int + {0})", "'c' || n + {0}")
WIDE = ", ".join(f"{MEASUREMENTS[n % 4].format(n)} AS m{n}" for n in range(500))


def pass_through(penstock, source, target, tmp_path, way):
    """Returns the highest peak of the runs."""
    steps = Steps(penstock, source, target)
    if way == "sql":
        documents = [steps.document(step("sql", query="SELECT * FROM t"))]
    else:
        place = {"connection": "file", "table": "t"} if way == "duckdb" else {"path": f"rows.{way}"}
        output = step("output", **place, **({"create": True} if way == "duckdb" else {}))
        documents = [steps.document(output), steps.document({"name": "t", "type": "input", **place}, writing("t"))]
        for document in documents:
            document["connections"]["file"] = f"duckdb://{tmp_path}/rows.duckdb"
    runs = [run for document in documents if (run := penstock.launch(document)).finish().succeeded()]
    return max(run.peak_megabytes for run in runs)


@pytest.mark.parametrize("way", ["sql", "parquet", "duckdb"])
def test_500_columns(penstock, source, target, tmp_path, way):
    source.execute(f"CREATE VIEW t AS SELECT n AS id, {WIDE} FROM {source.series(5000)}")
    pass_through(penstock, source, target, tmp_path, way)
    digest = "SELECT count(*), sum(hashtext(t::text)) FROM t"
    assert target.query(digest) == source.query(digest)


def create_documents(source, count):
    """300 MB in all."""
    body = f"repeat(md5(n::text) || E',\\n', {300 * 2**20 // count // 34})"
    source.execute(f"CREATE VIEW t AS SELECT n AS id, {body} AS body FROM {source.series(count)}")


@pytest.mark.measures_memory
@pytest.mark.parametrize("count", [30, 3000])
@pytest.mark.parametrize("way", ["sql", "parquet", "csv"])
def test_large_values(penstock, source, target, tmp_path, way, count):
    create_documents(source, count)
    assert pass_through(penstock, source, target, tmp_path, way) < 400
    digest = "SELECT id, hashtext(body) FROM t ORDER BY id"
    assert target.query(digest) == source.query(digest)


def test_sql_that_would_hoard_large_rows_is_refused(penstock, source, target):
    create_documents(source, 30)
    Steps(penstock, source, target)(step("sql", query="FROM t WHERE id > 0")).failed("too large", "filter or join step")
    Steps(penstock, source, target)(step("sql", query='SELECT length(body) AS "JOIN_FILTER" FROM t')).succeeded(rows=30)


@pytest.mark.measures_memory
def test_left_join_with_a_wide_empty_table(penstock, source, target):
    source.execute(f"CREATE TABLE a AS SELECT n AS id FROM {source.series(70_000)}")
    source.execute(f"CREATE TABLE b AS SELECT n AS id, {WIDE} FROM {source.series(0)}")
    joined = step("join", ["a", "b"], kind="left", match={"id": "id"})
    running = penstock.launch(
        Steps(penstock, source, target).document(joined, step("output", "result", "o", path="/dev/null"))
    )
    assert running.finish().succeeded().summary["rows_written"] == 70_000
    assert running.peak_megabytes < 200
