"""The tables that `create` makes."""

import pytest

from support.routes import CONNECTORS, between, cases, every_output, into, partner

both_ways = between(*dict.fromkeys(pair for a in CONNECTORS for pair in [(a, partner(a)), (partner(a), a)]))


@both_ways
def test_order_nullability_key_and_comments(penstock, source, target):
    source.create("t", "note TEXT, a INT, b INT, amount INT NOT NULL, PRIMARY KEY (b, a)", [("x", 1, 2, 3)])
    source.comment("t", "it's a \\ table; 订单", "note", 'a "note" \\\' --')
    penstock.copy(source, target).succeeded(rows=1)
    columns = target.columns()
    nullable = [(name, column.nullable) for name, column in columns.items()]
    assert nullable == [("note", True), ("a", False), ("b", False), ("amount", False)]
    assert target.primary_key() == ["b", "a"]
    assert (target.table_comment("t"), columns["note"].comment) == ("it's a \\ table; 订单", 'a "note" \\\' --')
    assert (target.rows(), target.tables()) == ([("x", 1, 2, 3)], ["t"])


@into(*CONNECTORS, "mysql_odd")
@pytest.mark.parametrize("kind", ["VARCHAR(9)", "TEXT"])
def test_keys_that_differ_in_case_accent_or_trailing_space_stay_distinct(penstock, source, target, kind):
    keys = ["a", "A", "á", "a ", "", " ", "🚰", "🚿"]
    if source.family == "mysql":
        kind = "VARCHAR(9) COLLATE utf8mb4_nopad_bin" if kind != "TEXT" else "VARCHAR(700) COLLATE utf8mb4_nopad_bin"
    source.create("t", f"code {kind} PRIMARY KEY", [(key,) for key in keys])
    penstock.copy(source, target).succeeded(rows=len(keys))
    assert sorted(code for (code,) in target.rows()) == sorted(keys)
    assert target.primary_key() == ["code"]


@every_output
def test_key_option_becomes_the_primary_key(penstock, source, target):
    source.create("t", "code VARCHAR(9), amount INT", [("a", 1)])
    penstock.transfer(source, target, write={"create": True, "mode": "upsert", "key": ["code"]}).succeeded(rows=1)
    assert target.primary_key() == ["code"]


@every_output
def test_key_is_left_out_when_part_of_it_is_not_copied(penstock, source, target):
    source.create("t", "a INT, b INT, PRIMARY KEY (a, b)", [(1, 1), (1, 2)])
    penstock.transfer(source, target, {"fields": ["a"]}, {"create": True}).succeeded(rows=2)
    assert (target.primary_key(), target.rows()) == ([], [(1,), (1,)])


@into("mysql", "mariadb", "postgresql", "duckdb")
def test_failed_load_leaves_no_table(penstock, source, target):
    for name in ("s_1", "s_2"):
        source.create(name, "id INT PRIMARY KEY", [(7042,)])
    penstock.copy(source, target, "--to", "t", table="s_*").failed("7042")
    assert "t" not in target.tables()


@between(("postgresql", "mysql"), ("postgresql", "mariadb"))
@cases(
    ("count", "length"),
    {"one long": (1, 16384), "together past the row limit": (10, 4000), "together past the page limit": (60, 60)},
)
def test_text_columns_too_wide_for_a_mysql_row(penstock, source, target, count, length):
    row = ("🚰" * length,) * count
    source.create("t", ", ".join(f"c{n} VARCHAR({length})" for n in range(count)), [row])
    penstock.copy(source, target).succeeded(rows=1)
    assert target.rows() == [row]


@between(("mysql", "postgresql"))
def test_name_too_long_for_the_target_is_not_cut(penstock, source, target):
    name = "列" * 22
    source.create("t", f"{name} INT", [(1,)])
    penstock.copy(source, target).refused(name)
    assert target.tables() == []


@between(("mysql", "postgresql"), ("postgresql", "mysql"))
def test_longest_table_names(penstock, source, target):
    names = ["n" * 62 + last for last in "ab"]
    for name in names:
        source.create(name, "name VARCHAR(63) PRIMARY KEY", [(name,)])
    penstock.copy(source, target, table="*").succeeded(rows=2)
    assert [target.rows(name) for name in target.tables()] == [[(name,)] for name in names]


@between(("mysql", "mysql"), ("mariadb", "postgresql"), ("postgresql", "postgresql"))
def test_generated_column_is_copied_as_its_values(penstock, source, target):
    source.create("t", "id INT, twice INT GENERATED ALWAYS AS (id * 2) STORED")
    source.execute("INSERT INTO t (id) VALUES (21)")
    penstock.copy(source, target).succeeded(rows=1)
    assert target.rows() == [(21, 42)]


@between(("mysql", "mariadb"), ("mariadb", "mysql"))
def test_default_collation_of_one_mysql_product_in_the_other(penstock, source, target):
    rows = [("a", "🚰"), ("a " if not source.is_mariadb else "b", "é")]
    source.create("t", "code VARCHAR(9) PRIMARY KEY, note TEXT", rows)
    penstock.copy(source, target).succeeded(rows=2)
    assert sorted(target.rows()) == rows
