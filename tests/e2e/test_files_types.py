"""Guessed and declared types of text files."""

import pytest

from support.files import Loader


@pytest.fixture
def load(penstock, new_database):
    return Loader(penstock, new_database("duckdb"))


def column(*values):
    return "n;v\n" + "".join(f"{n};{value}\n" for n, value in enumerate(values))


@pytest.mark.parametrize(
    ("values", "guessed"),
    [
        (["1", "-9223372036854775808"], "BIGINT"),
        (["1", "12345678901234567890"], "DECIMAL(38,0)"),
        (["0.10", "-12.00"], "DECIMAL(18,2)"),
        (["true", "false"], "BOOLEAN"),
        (["2024-02-29"], "DATE"),
        (["2024-02-29 01:02:03.000004"], "TIMESTAMP"),
        (["1.1", "1.10"], "VARCHAR"),
        (["1", "9" * 40], "VARCHAR"),
        *((["1", odd], "VARCHAR") for odd in ["00123", "+1", "1e5", "-0", "1.", ".5", " 1", "1,000", "NaN", "0x1F"]),
        *(
            (["2024-01-01", odd], "VARCHAR")
            for odd in ["2023-02-29", "0000-00-00", "20240101", "2024-01-01 10:00:00", "2024.1.5"]
        ),
        (["2024-01-01 00:00:00.123456789"], "VARCHAR"),
        (["2024-01-01 10:00:00", "2024-01-01 10:00:00Z"], "VARCHAR"),
    ],
)
def test_guess_keeps_every_value(load, values, guessed):
    load(column(*values)).succeeded(rows=len(values))
    assert load.types()["v"] == guessed
    assert [value for _, value in load.text()] == values


def test_guess_looks_at_the_last_row(load):
    load(column(*range(300_000), "007")).succeeded(rows=300_001)
    assert load.target.value("SELECT v FROM t WHERE n = 300000") == "007"


def test_numbers_of_mixed_scale_make_a_decimal(load):
    load(column("7", "12.5", "3.25")).succeeded(rows=3)
    assert load.text() == [("0", "7.00"), ("1", "12.50"), ("2", "3.25")]


@pytest.mark.parametrize("values", [["7", "12.5", "3.25"], ["TRUE"], ["2024-01-01T10:00:00+05:30"], ["31/01/2024"]])
def test_text_column_gets_the_spelling_of_the_file(load, values):
    load.target.create("t", "n INT, v TEXT")
    load(column(*values)).succeeded(rows=len(values))
    assert [value for _, value in load.text()] == values


@pytest.mark.parametrize(
    ("values", "options", "first"),
    [
        (["01/02/2024", "13/02/2024"], {}, "2024-02-01"),
        (["1/2/2024", "2/13/2024"], {}, "2024-01-02"),
        (["01.02.2024 9:30"], {"date_order": "day_first"}, "2024-02-01 09:30:00"),
        (["01/02/2024"], {"date_order": "month_first"}, "2024-01-02"),
        (["01/02/2024", "13/02/2024"], {"fields": "CREATE TABLE t (n INT, v DATE)"}, "2024-02-01"),
        (["2024/1/2"], {}, "2024-01-02"),
        (["2024-01-01T10:00:00+05:30"], {}, "2024-01-01 04:30:00+00"),
        (["01/02/2024"], {"guess_types": False}, "01/02/2024"),
    ],
)
def test_dates(load, values, options, first):
    load(column(*values), **options).succeeded(rows=len(values))
    assert load.text()[0][1] == first


@pytest.mark.parametrize("options", [{}, {"fields": "CREATE TABLE t (n INT, v DATE)"}])
def test_ambiguous_date_names_the_option(load, options):
    load(column("01/02/2024", "03/04/2024"), **options).failed("column v", "01/02/2024", "date_order")


def test_ambiguous_date_in_a_column_left_out_does_not_matter(load):
    load(column("01/02/2024"), fields=["n"]).succeeded(rows=1)


@pytest.mark.parametrize(
    ("declared", "good", "bad"),
    [
        ("DECIMAL(10,2)", "1.00", "1.005"),
        ("DECIMAL(3,1)", "1", "100"),
        ("INT", "007", "1.5"),
        ("TINYINT", "1", "300"),
        ("DOUBLE", "0.1", "12345678901234567890"),
        ("VARCHAR(3)", "abc", "abcd"),
        ("DATE", "2024-02-29", "2023-02-29"),
    ],
)
def test_value_that_does_not_fit_its_declared_type_is_rejected(load, declared, good, bad):
    load(column(good, bad), fields=f"CREATE TABLE t (n INT, v {declared})").failed("column v", bad, "row 2 of data.csv")
    assert load.target.tables() == []


def test_filter_compares_typed_values_of_fields_that_are_not_read(load):
    load(column(*(f"{n}.5" for n in range(10_000))), filter="v > 9 AND n % 1000 = 0", fields=["n"]).succeeded(rows=9)
    assert load.target.rows() == [(n,) for n in range(1000, 10_000, 1000)]


def test_filter_leaves_out_bad_values_only_in_fields_that_it_does_not_test(load):
    load(column("x", "2"), fields="CREATE TABLE t (n INT, v INT)", filter="v = 2").failed("'x'")
    load(column("x", "2"), fields="CREATE TABLE t (n INT, v INT)", filter="n = 1").succeeded(rows=1)


def test_wrong_filter_is_reported_even_without_rows(load):
    load(column(), filter="missing > 1").refused("missing")


def test_a_long_file_is_parsed_exactly_by_the_types_of_an_existing_table(penstock, new_database):
    target = new_database("postgresql")
    target.create("t", "id INTEGER, price NUMERIC(6,2), day DATE, code TEXT")
    rows = "id,price,day,code\n" + "1,0.5,2024-01-31,7\n" * 30000
    output = {"name": "out", "type": "output", "from": "in", "connection": "target", "table": "t"}
    document = {
        "connections": {"target": str(target)},
        "steps": [{"name": "in", "type": "input", "path": "t.csv"}, output],
    }
    (penstock.folder / "t.csv").write_text(rows + "2,0.505,2024-01-31,7\n")
    penstock.run(document).failed("price", "0.505", "rounded")
    (penstock.folder / "t.csv").write_text(rows + '2,"",2024/2/1,007\n')
    penstock.run(document).succeeded(rows=30001)
    assert target.query("SELECT price, day::text, code FROM t WHERE id = 2") == [(None, "2024-02-01", "007")]
