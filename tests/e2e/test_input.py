"""What every connector does as an input."""

from datetime import date
from decimal import Decimal

import pytest

from support.databases import quote
from support.numbered import assert_each_row_once, create_numbered
from support.program import pipeline
from support.routes import between, every_input, out_of

PEOPLE = [(1, "Ada", 36), (2, "O'Neil", None), (3, "", 0), (4, None, -1), (5, "数据 🚰", 99)]


def create_people(database):
    database.create("t", "id INT PRIMARY KEY, name VARCHAR(20), age INT", PEOPLE)


def create_shards(database, *names):
    for number, name in enumerate(names, 1):
        database.create(name, "id INT PRIMARY KEY, origin VARCHAR(30)", [(number, name)])


def origins(database):
    return sorted(origin for (origin,) in database.rows(columns="origin"))


@every_input
def test_table(penstock, source, target):
    create_people(source)
    penstock.copy(source, target).succeeded(rows=5)
    assert target.rows() == PEOPLE
    assert target.tables() == source.tables() == ["t"]


@every_input
def test_empty_table(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY")
    penstock.copy(source, target).succeeded(rows=0)
    assert target.rows() == []


@every_input
def test_view(penstock, source, target):
    create_people(source)
    source.execute("CREATE VIEW adults AS SELECT id, name FROM t WHERE age > 17")
    penstock.copy(source, target, table="adults").succeeded(rows=2)
    assert target.rows("adults") == [(1, "Ada"), (5, "数据 🚰")]


@every_input
def test_query(penstock, source, target):
    create_people(source)
    query = "SELECT count(*) AS people, max(id) * 1.5 AS score, DATE '2024-02-29' AS counted FROM t WHERE id > 1;\n"
    penstock.transfer(source, target, {"query": query}, {"create": True}).succeeded(rows=1)
    assert list(target.columns()) == ["people", "score", "counted"]
    [(people, score, counted)] = target.rows()
    assert (people, Decimal(score), counted) == (4, Decimal("7.5"), date(2024, 2, 29))


@every_input
def test_query_with_a_mistake_keeps_the_servers_words(penstock, source, target):
    create_people(source)
    penstock.transfer(source, target, {"query": "SELECT nmae FROM t"}, {"create": True}).refused("reading", "nmae")
    assert target.tables() == []


@every_input
@pytest.mark.parametrize("splitting", [[], ["--split-key", "id"]], ids=["whole", "split"])
def test_filter_with_or_and_a_closing_comment(penstock, source, target, splitting):
    create_people(source)
    penstock.copy(source, target, "--filter", "id = 1 OR age IS NULL -- the founders", *splitting).succeeded(rows=2)
    assert target.rows() == PEOPLE[:2]


@out_of("mysql", "mysql_odd", "goldendb", "goldendb_odd", "postgresql", "postgresql_odd", "duckdb")
@pytest.mark.parametrize("condition", ["name = ${who}", "name = '${who}'"], ids=["bare", "quoted"])
def test_parameter_stays_a_value(penstock, source, target, condition):
    who = "x\\' OR 1=1 -- "
    source.create("t", "id INT, name VARCHAR(20)", [(1, who), (2, "x")])
    document = pipeline(source, target, {"filter": condition}, {"create": True})
    penstock.run(document, "-p", f"who={who}").succeeded(rows=1)
    assert target.rows() == [(1, who)]


@every_input
def test_fields_choose_and_order_columns(penstock, source, target):
    create_people(source)
    read = {"fields": ["name", "age"], "split_key": "id", "filter": "id = 1"}
    penstock.transfer(source, target, read, {"create": True}).succeeded(rows=1)
    assert (list(target.columns()), target.rows()) == (["name", "age"], [("Ada", 36)])


@every_input
def test_field_that_the_table_lacks(penstock, source, target):
    create_people(source)
    penstock.transfer(source, target, {"fields": ["id", "agee"]}, {"create": True}).refused("reading", "agee")
    assert target.tables() == []


@every_input
@pytest.mark.parametrize("batch_rows", [1, 100])
def test_batch_rows(penstock, source, target, batch_rows):
    create_numbered(source, 300)
    penstock.transfer(source, target, {"batch_rows": batch_rows}, {"create": True}).succeeded(rows=300)
    assert_each_row_once(target, 300)


@every_input
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("s_[001-002];s_102", ["s_001", "s_002", "s_102"]),
        ("s_[1-2]_[9-10]", ["s_1_10", "s_1_9", "s_2_10", "s_2_9"]),
        ("s_0*;s_001;s_[001-002]", ["s_001", "s_002", "s_003"]),
    ],
)
def test_union_reads_each_matched_table_once(penstock, source, target, expression, expected):
    create_shards(source, "s_001", "s_002", "s_003", "sx001", "s_1", "s_102", "s_1_9", "s_1_10", "s_2_9", "s_2_10")
    penstock.copy(source, target, "--to", "t", table=expression).succeeded(rows=len(expected))
    assert origins(target) == expected


@every_input
def test_union_across_databases(penstock, source, target):
    for number in (1, 2, 3):
        space = source.add_space(number)
        source.execute(f"CREATE TABLE {space}.part (id INT PRIMARY KEY)", f"INSERT INTO {space}.part VALUES ({number})")
    stem = space.removesuffix("3")
    penstock.copy(source, target, "--to", "t", table=f"{stem}[1-2].part").succeeded(rows=2)
    penstock.copy(source, target, "--to", "u", table=f"{stem}*.p*").succeeded(rows=3)
    assert (target.rows("t"), target.rows("u")) == ([(1,), (2,)], [(1,), (2,), (3,)])


@every_input
def test_expression_is_resolved_at_each_run(penstock, source, target):
    create_shards(source, "s_1")
    document = pipeline(source, target, {"table": "s_*"}, {"create": True, "mode": "replace"})
    penstock.run(document).succeeded(rows=1)
    source.create("s_2", "id INT PRIMARY KEY, origin VARCHAR(30)", [(2, "s_2")])
    penstock.run(document).succeeded(rows=2)
    assert origins(target) == ["s_1", "s_2"]


@every_input
def test_source_table_field_keeps_shards_with_one_key_apart(penstock, source, target):
    for name in ("s_1", "s_2"):
        source.create(name, "id INT PRIMARY KEY, note VARCHAR(9)", [(1, f"in {name}")])
    penstock.transfer(source, target, {"table": "s_*", "source_table_field": "shard"}, {"create": True}).succeeded(2)
    assert target.rows(columns="shard, id, note") == [("s_1", 1, "in s_1"), ("s_2", 1, "in s_2")]


@every_input
@pytest.mark.parametrize("expression", ["absent_*", "s_1;absent_2"])
def test_item_that_matches_nothing(penstock, source, target, expression):
    create_shards(source, "s_1")
    penstock.copy(source, target, "--to", "t", table=expression).refused("absent_")
    assert target.tables() == []


@every_input
@pytest.mark.parametrize("columns", ["id INT PRIMARY KEY", "id INT PRIMARY KEY, origin DATE"], ids=["missing", "type"])
def test_union_of_differing_tables(penstock, source, target, columns):
    create_shards(source, "s_1")
    source.create("s_2", columns)
    penstock.copy(source, target, "--to", "t", table="s_*").refused("s_2", "origin")
    assert target.tables() == []


@every_input
def test_tables_lists_matches_and_no_work_table(penstock, source, target):
    create_shards(source, "shard_1", "shard_2", "other", "_penstock_left")
    listing = penstock("tables", source, "shard_[1-2]").succeeded().stdout
    assert [name in listing for name in ("shard_1", "shard_2", "other")] == [True, True, False]
    listing = penstock("tables", source, "*").succeeded().stdout
    assert [name in listing for name in ("other", "_penstock_left")] == [True, False]


AWKWARD_NAMES = ["order", "Mixed Case", "it's", 'a"b', "a`b", "a\\b", "50%?", "a.b;c", "订单", "x'); DROP TABLE t; --"]


@between(("mysql", "postgresql"), ("postgresql", "mariadb"), ("goldendb", "duckdb"), ("duckdb", "goldendb"))
@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_whole_database_with_awkward_names(penstock, source, target, mode):
    for name in AWKWARD_NAMES:
        source.create(name, f"{quote(name)} INT PRIMARY KEY, {quote(name + '2')} VARCHAR(30)", [(1, name)])
    penstock.copy(source, target, table="*").succeeded(rows=len(AWKWARD_NAMES))
    for name in AWKWARD_NAMES:
        source.execute(f"UPDATE {quote(name)} SET {quote(name)} = 2")
    penstock.copy(source, target, "--mode", mode, table="*").succeeded(rows=len(AWKWARD_NAMES))
    assert target.tables() == sorted(AWKWARD_NAMES)
    for name in AWKWARD_NAMES:
        assert (list(target.columns(name)), target.rows(name)) == ([name, name + "2"], [(1, name), (2, name)])


@out_of("postgresql")
def test_whole_database_reads_partitions_and_inherited_rows_once(penstock, source, target):
    source.execute(
        "CREATE TABLE parted (id INT PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (10)",
        "CREATE TABLE parted_high PARTITION OF parted FOR VALUES FROM (10) TO (20)",
        "INSERT INTO parted VALUES (1), (11)",
        "CREATE TABLE parent (id INT PRIMARY KEY)",
        "CREATE TABLE child (PRIMARY KEY (id)) INHERITS (parent)",
        "INSERT INTO parent VALUES (21)",
        "INSERT INTO child VALUES (31)",
    )
    penstock.copy(source, target, "--to", "t", table="*").succeeded()
    assert target.rows() == [(1,), (11,), (21,), (31,)]


@between(("postgresql", "postgresql"))
def test_schema_option(penstock, source, target):
    source.execute(f"CREATE TABLE {source.add_space('a')}.t AS SELECT 1 AS id", "CREATE TABLE t AS SELECT 2 AS id")
    target.add_space("b")
    penstock.copy(source.url(schema="space_a"), target.url(schema="space_b")).succeeded(rows=1)
    assert (target.query("TABLE space_b.t"), target.tables()) == ([(1,)], [])
