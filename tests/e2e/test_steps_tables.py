"""join, aggregate, deduplicate and sql."""

import random
import shutil
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from support.databases import DuckDatabase
from support.numbered import create_numbered
from support.steps import reading, step, writing

KINDS = ("inner", "left", "right", "full")


def model_join(left, right, kind):
    """Rows are (key, key, payload)."""
    matches = [(a, b) for a in left for b in right if a[:2] == b[:2] and None not in a[:2]]
    rows = [(*a, b[2]) for a, b in matches]
    if kind in ("left", "full"):
        rows += [(*a, None) for a in left if all(a != found for found, _ in matches)]
    if kind in ("right", "full"):
        rows += [(*b[:2], None, b[2]) for b in right if all(b != found for _, found in matches)]
    return Counter(rows)


@pytest.mark.parametrize("seed", range(10))
def test_joins_match_a_model(steps, seed):
    chance = random.Random(seed)

    def table(count, numbers):
        payloads = [None, "", "x" * 300, "é", "p", "q"]
        texts = [None, "", "a", "A", "a "]
        return [(chance.choice(numbers), chance.choice(texts), chance.choice(payloads)) for _ in range(count)]

    left = table(0 if seed == 0 else 150, [None, -1, 0, 1, 2, 2**62])
    right = table(0 if seed == 1 else 60, [None, 0, 1, Decimal("1.50"), 2**62, 2**62 + 1, 10**25])
    if seed >= 6:  # so the left's rows pass through an index of the right
        right = list({row[:2]: row for row in right}.values())
    steps.source.create("a", "n BIGINT, s TEXT, v TEXT", left)
    steps.source.create("b", "m DECIMAL(30,2), s TEXT, v TEXT", [(m and str(m), s, v) for m, s, v in right])
    joins = [step("join", ["a", "b"], name=kind, kind=kind, match={"n": "m", "s": "s"}) for kind in KINDS]
    steps(reading("a", batch_rows=37), *joins, *(writing(kind, kind) for kind in KINDS)).succeeded()
    for kind in KINDS:
        assert list(steps.target.columns(kind)) == ["n", "s", "v", "b_v"]
        assert Counter(steps.target.rows(kind)) == model_join(left, right, kind), kind


@pytest.mark.parametrize(
    ("kind", "match", "key", "nullable"),
    [
        ("inner", "id", ["id"], [False, False, False]),
        ("left", "id", ["id"], [False, False, True]),
        ("left", "size", [], [False, False, True]),
        ("full", "id", [], [True, False, True]),
    ],
)
def test_a_join_keeps_key_and_not_null_only_where_they_hold(steps, kind, match, key, nullable):
    steps.source.create("a", "id INT PRIMARY KEY, b INT NOT NULL")
    steps.source.create("b", "id INT PRIMARY KEY, size INT NOT NULL")
    steps(step("join", ["a", "b"], kind=kind, match={"b": match})).succeeded(rows=0)
    assert steps.target.primary_key() == key
    assert [column.nullable for column in steps.target.columns().values()] == nullable


@pytest.mark.parametrize("other", ["TEXT", "DOUBLE"])
def test_keys_that_cannot_be_compared_exactly_are_refused(steps, other):
    steps.source.create("a", "id BIGINT")
    steps.source.create("b", f"id {other}")
    steps(step("join", ["a", "b"], match={"id": "id"})).failed("step result", "exactly", "select step", codes=(2,))


@pytest.mark.parametrize("steps", [("mysql", "postgresql")], indirect=True)
def test_a_join_across_systems_compares_numbers_by_value(steps):
    steps.source.create("a", "id INT PRIMARY KEY, k DECIMAL(10,2)", [(1, "1.50"), (2, "100"), (3, "0"), (4, "7")])
    steps.target.create("b", "k NUMERIC, label TEXT", [("1.5", "x"), ("100.000", "y"), ("0", "z"), ("NaN", "n")])
    rows = steps.rows(reading("b", "target"), step("join", ["a", "b"], kind="left", match={"k": "k"}))
    assert rows == [(1, Decimal("1.5"), "x"), (2, 100, "y"), (3, 0, "z"), (4, 7, None)]


@pytest.mark.parametrize("steps", [("mysql", "mysql")], indirect=True)
def test_fields_that_duckdb_cannot_hold_pass_untouched(steps):
    rows = [(1, "0000-00-00", "9" * 60 + ".12345", "b", 5), (2, "2021-04-00", "1.00000", "a", 6)]
    steps.source.create("t", "id INT PRIMARY KEY, d DATE, v DECIMAL(65,5), e ENUM('a','b'), m MEDIUMINT UNSIGNED", rows)
    steps(
        step("filter", name="kept", where="id > 0"),
        step("compute", "kept", name="computed", fields={"next": "id + 1"}),
        step("deduplicate", "computed", name="single", key="d", order_by="d"),
        step("aggregate", name="counted", by="d", fields={"n": "count(*)"}),
        step("join", ["single", "counted"], match={"d": "d"}),
    ).succeeded()
    assert steps.target.rows(columns="id, d, v, e, m") == steps.source.rows()
    assert steps.source.columns().items() <= steps.target.columns().items()


@pytest.fixture
def sales(steps):
    rows = [(1, "east", "0.10"), (2, "east", "0.25"), (3, "west", None), (4, "east", "9999999999999.99")]
    steps.source.create("t", "id INT PRIMARY KEY, region TEXT NOT NULL, price DECIMAL(15,2)", rows)
    return steps


def test_aggregate(sales):
    fields = {"n": "count(price)", "total": "sum(price)", "mean": "round(avg(price), 6)", "shout": "upper(region)"}
    assert sales.rows(step("aggregate", by="region", fields=fields)) == [
        ("east", 3, Decimal("10000000000000.34"), Decimal("3333333333333.446667"), "EAST"),
        ("west", 0, None, None, "WEST"),
    ]
    assert sales.target.primary_key() == ["region"]


def test_an_aggregate_of_no_rows_is_one_row(sales):
    counting = step("aggregate", "none", fields={"n": "count(*)"})
    assert sales.rows(step("filter", name="none", where="false"), counting) == [(0,)]


@pytest.mark.parametrize(
    ("expression", "words"),
    [("avg(price)", "round(avg(x), 2)"), ("median(price)", "quantile_disc"), ("price", "GROUP BY")],
)
def test_a_wrong_aggregate_is_refused(sales, expression, words):
    sales(step("aggregate", by="region", fields={"v": expression})).failed("column v", words, codes=(2,))


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, [1, 5]),
        ({"keep": "last"}, [4, 6]),
        ({"order_by": "v"}, [4, 5]),
        ({"order_by": "v", "keep": "last"}, [3, 6]),
        ({"order_by": "v desc"}, [2, 5]),
        ({"order_by": ["day", "id desc"]}, [2, 6]),
    ],
)
def test_deduplicate(steps, options, kept):
    rows = [(1, 7, "9", "2020-01-02"), (2, 7, "10", "1999-01-01"), (3, 7, "10", "2020-01-01")]
    rows += [(4, 7, None, "2020-01-01"), (5, None, "1", None), (6, None, "1", None)]
    steps.source.create("t", "id INT, k INT, v DECIMAL(4,1), day DATE", rows)
    assert steps.rows(step("deduplicate", key="k", **options)) == [row for row in steps.source.rows() if row[0] in kept]
    assert steps.target.primary_key() == []


def test_sql_reads_its_inputs_by_name(sales):
    query = """
        WITH shares AS (SELECT price / 4 AS quarter, count(*) AS n FROM small_true GROUP BY price / 4)
        SELECT quarter, n, (SELECT count(*) FROM small_false) AS others FROM shares ORDER BY quarter DESC;
    """
    sales(
        step("route", name="small", where="price < 1"), step("sql", ["small.true", "small.false"], query=query)
    ).succeeded()
    assert sales.target.query("FROM t") == [(Decimal("0.0625"), 1, 2), (Decimal("0.025"), 1, 2)]


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT * FROM read_text('pipeline.json')", "disabled"),
        ("SELECT * FROM duckdb_settings()", "not allowed"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("COPY t TO 'out.csv'", "one SELECT"),
        ("SELECT * FROM other", "other"),
    ],
)
def test_sql_sees_only_its_inputs(sales, query, words):
    sales(step("sql", query=query)).failed("step result", words, codes=(2,))


@pytest.mark.parametrize("steps", [("mysql", "postgresql")], indirect=True)
def test_a_join_may_write_back_into_a_table_without_snapshots(steps):
    create_numbered(steps.source, 30_000, width=512)
    steps.source.execute("ALTER TABLE t ENGINE = MyISAM")
    steps.source.create("b", "id INT", [(number,) for number in range(0, 30_000, 2)])
    rewritten = step("compute", "joined", name="rewritten", fields={"body": "upper(body)"})
    back = step("output", "rewritten", name="back", connection="source", table="t", mode="upsert", key="id")
    joined = step("join", ["t", "b"], name="joined", kind="left", match={"id": "id"})
    steps(joined, rewritten, back, timeout="5s").succeeded()
    assert steps.source.query("SELECT count(*) FROM t WHERE BINARY body = upper(body)") == [(30_000,)]


@pytest.mark.parametrize("steps", [("postgresql", "postgresql")], indirect=True)
@pytest.mark.measures_memory
def test_a_large_row_that_many_match_is_held_only_a_few_times(steps):
    steps.source.execute(
        f"CREATE VIEW a AS SELECT 1 AS id FROM {steps.source.series(2000)}",
        "CREATE VIEW b AS SELECT 1 AS id, repeat('x', 300000) AS body",
    )
    joined = step("join", ["a", "b"], name="joined", match={"id": "id"})
    running = steps.penstock.launch(steps.document(joined, step("select", "joined", keep="id")))
    running.finish().succeeded()
    assert steps.target.rows() == [(1,)] * 2000
    assert running.peak_megabytes < 256


@pytest.mark.parametrize("steps", [("postgresql", "postgresql")], indirect=True)
@pytest.mark.measures_memory
def test_a_join_ten_times_the_budget_stays_near_it(steps):
    count = 640_000
    view = f"CREATE VIEW {{}} AS SELECT n AS id, repeat(md5(n::text), 16) AS {{}} FROM {steps.source.series(count)}"
    steps.source.execute(view.format("a", "x"), view.format("b", "y"))
    document = steps.document(
        step("join", ["a", "b"], name="joined", match={"id": "id"}),
        step("aggregate", "same", fields={"n": "count(*)"}),
        step("filter", "joined", name="same", where="x = y"),
        memory="64MB",
    )
    running = steps.penstock.launch(document)
    running.finish().succeeded()
    assert steps.target.rows() == [(count,)]
    assert running.peak_megabytes < 64 + 128


def test_the_stock_report_example(penstock, tmp_path):
    examples = Path(__file__).parents[2] / "examples"
    for name in ("stock_report.yaml", "products.csv"):
        shutil.copy(examples / name, tmp_path)
    penstock("run", "stock_report.yaml").succeeded()
    rows = DuckDatabase(tmp_path / "stock_report.duckdb").rows("stock", "sku, value, percent")
    assert len(rows) == 8
    assert rows[:2] == [("00101", 4440, Decimal("30.0")), ("00102", 10349, Decimal("70.0"))]
