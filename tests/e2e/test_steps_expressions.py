import random
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import pytest

from support.steps import reading, step

COLUMNS = "id INT PRIMARY KEY, price DECIMAL(15,2), quantity DECIMAL(15,2), n TINYINT, ratio DOUBLE, note TEXT"
ROWS = [(1, "10.01", "3", 100, 0.5, "7"), (2, "9999999999999.99", "0", 127, 2.0, "x"), (3, None, "8", None, None, None)]


@pytest.fixture
def filled(steps):
    steps.source.create("t", COLUMNS, ROWS)
    return steps


def test_filter_drops_rows_for_which_the_condition_is_false_or_null(filled):
    assert [row[0] for row in filled.rows(step("filter", where="price < 100 -- cheap"))] == [1]
    assert filled.target.primary_key() == ["id"]


def test_compute_adds_and_replaces_and_sees_its_earlier_fields(filled):
    fields = {"total": "price * quantity", "note": "upper(note)", "taxed": "total * 1.1", "same": "'a'"}
    rows = filled.rows(step("compute", fields=fields))
    assert [row[5:] for row in rows] == [
        ("7", Decimal("30.03"), Decimal("33.033"), "a"),
        ("X", 0, 0, "a"),
        (None, None, None, "a"),
    ]
    assert filled.target.primary_key() == ["id"]


def test_a_recomputed_key_is_no_key(filled):
    assert [row[0] for row in filled.rows(step("compute", fields={"id": "id // 2"}))] == [0, 1, 1]
    assert filled.target.primary_key() == []


def test_decimal_arithmetic_is_exact(filled):
    big = Decimal("9999999999999.99")
    expected = {
        "price * price": Decimal("99999999999999800000000000.0001"),
        "price / 1000": big / 1000,
        "price / -0.08": big / Decimal("-0.08"),
        "round(price / 7, 10)": Decimal("1428571428571.4271428571"),
        "CAST(price / n AS DECIMAL(30,12))": Decimal("78740157480.314881889764"),
        "n + n": 254,
        "ratio * price": 19999999999999.98,
        "CAST(price AS DOUBLE) / 3": float(big) / 3,
        "1e0 / n": 1 / 127,
    }
    fields = {f"f{number}": expression for number, expression in enumerate(expected)}
    assert filled.rows(step("compute", fields=fields))[1][6:] == tuple(expected.values())


def test_rounded_quotients_match_fractions(steps):
    chance = random.Random(5)
    pairs = [(chance.randint(-(10**20), 10**20), chance.choice([-8, 16, 3, 10**9 + 7])) for _ in range(200)]
    rows = [(i, f"{a}e-4", f"{b}e-2") for i, (a, b) in enumerate([*pairs, (50, 100), (-50, 100)])]
    steps.source.create("t", "id INT, a DECIMAL(25,4), b DECIMAL(12,2)", rows)
    for _, a, b, quotient in steps.rows(step("compute", fields={"q": "round(a / b, 2)"})):
        exact = Fraction(a) / Fraction(b) * 100
        assert Fraction(quotient) * 100 == int(exact + Fraction(1 if exact > 0 else -1, 2))


REFUSED = {
    "price / quantity": "round(a / b, 2)",
    "price * (id / n)": "DOUBLE",
    "sqrt(price)": "CAST(x AS DOUBLE)",
    "coalesce(CAST(price AS DECIMAL(38,2)), price * price)": "DECIMAL(38,4)",
    "price / 0": "division by zero",
    "pryce + 1": "pryce",
    "price +": "syntax error",
    "id = 'seven'": "'seven' is not a valid INTEGER",
    "sum(price) OVER ()": "one row at a time",
    "unnest([1, 2])": "one row at a time",
    "(SELECT max(content) FROM read_text('pipeline.json'))": "disabled",
    "getenv('HOME')": "getenv",
    "current_setting('temp_directory')": "not allowed",
}


@pytest.mark.parametrize(("expression", "words"), REFUSED.items())
def test_a_wrong_expression_is_refused_before_the_run(filled, expression, words):
    result = filled(step("compute", fields={"fine": "1", "wrong": expression}), max_rejects=10)
    result.failed("step result", "column wrong", words, codes=(2,))


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("CAST(note AS INT)", "'x'"),
        ("round(price / quantity, 2)", "division by zero"),
        ("id % CAST(quantity AS INT)", "division by zero"),
        ("price * price * price", "overflow"),
    ],
)
def test_an_error_in_one_row_names_it(filled, expression, words):
    computing = step("compute", fields={"fine": "id + 1", "bad": expression, "later": "id"})
    filled(computing).failed("step result", "column bad", "id=2", words)
    assert [row[0] for row in filled.rows(computing, max_rejects=1)] == [1, 3]


def test_every_bad_row_of_a_large_batch_is_found(steps):
    text = "CASE WHEN n % 1999 = 0 THEN 'x' ELSE CAST(n AS TEXT) END"
    steps.source.execute(f"CREATE TABLE t AS SELECT n, {text} AS s FROM {steps.source.series(40000)}")
    result = steps(step("filter", where="CAST(s AS INT) % 2 = 0"), max_rejects=100).succeeded()
    assert result.summary["rows_rejected"] == 20
    assert steps.target.rows(columns="n") == [(n,) for n in range(2, 40001, 2) if n % 1999]


@pytest.mark.parametrize(
    ("where", "value", "kept"),
    [
        ("price >= ${v}", "10.014", [2]),
        ("price = ${v}", "10.01", [1]),
        ("note = ${v}", "x' OR 'a' = 'a", []),
        ("DATE '2024-01-01' + id = ${v}", "20240104", [3]),
    ],
)
def test_a_parameter_stays_the_value_it_is(filled, where, value, kept):
    filled.penstock.run(filled.document(step("filter", where=where)), "-p", f"v={value}").succeeded()
    assert [row[0] for row in filled.target.rows()] == kept


def test_the_zone_is_utc(steps):
    steps.source.create("t", "moment TIMESTAMPTZ", [("2024-03-01 23:30:00+00",)])
    steps(step("compute", fields={"day": "CAST(moment AS DATE)", "clock": "CAST(moment AS TIMESTAMP)"})).succeeded()
    assert steps.target.rows(columns="day, clock") == [(date(2024, 3, 1), datetime(2024, 3, 1, 23, 30))]


@pytest.mark.parametrize("steps", [("postgresql", "postgresql")], indirect=True)
def test_numbers_of_any_length_count_as_numbers(steps):
    rows = [(1, "9.5"), (2, "10.25"), (3, "1e-30"), (4, "NaN")]
    steps.source.create("t", "id INT PRIMARY KEY, v NUMERIC", rows)
    chain = [step("filter", name="large", where="v > 9.75"), step("compute", "large", fields={"square": "v * v"})]
    steps(*chain).failed("step large", "column v", "id=3", "select step")
    assert steps.rows(*chain, max_rejects=2) == [(2, Decimal("10.25"), Decimal("105.0625"))]


def test_the_clock_goes_on_from_batch_to_batch(filled):
    filled(reading("t", batch_rows=1), step("compute", fields={"seen": "localtimestamp"}), concurrency=1).succeeded()
    assert len({row[-1] for row in filled.target.rows()}) > 1


@pytest.mark.parametrize("operator", ["/", "//", "%"])
def test_dividing_by_a_parameter_of_zero_is_refused(filled, operator):
    document = filled.document(step("compute", fields={"part": f"id {operator} ${{d}}"}))
    filled.penstock.run(document, "-p", "d=0").refused("division by zero")
