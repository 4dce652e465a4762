"""What the schemas of real applications hold: foreign keys, sequences, inheritance, policies, collations and JSON."""

import json
import random

from support.numbered import assert_each_row_once, body, create_numbered
from support.routes import between, into


@into("mysql", "mariadb", "postgresql")
def test_tables_are_loaded_after_those_they_refer_to(penstock, source, target):
    names = [f"t{n}" for n in range(9, -1, -1)]
    for parent, name in zip([None, *names], names, strict=False):
        source.create(name, "id INTEGER PRIMARY KEY", [(1,), (2,)])
        target.create(
            name, "id INTEGER PRIMARY KEY" + (f", FOREIGN KEY (id) REFERENCES {parent} (id)" if parent else "")
        )
    penstock.copy(source, target, table="*").succeeded(rows=20)
    assert target.rows("t0") == [(1,), (2,)]


@into("mysql", "postgresql")
def test_a_large_table_that_refers_to_itself(penstock, source, target):
    source.create("t", "id BIGINT PRIMARY KEY, parent BIGINT, body TEXT")
    source.execute(f"INSERT INTO t SELECT n, NULLIF(n - 1, 0), {body('n', 1440)} FROM {source.series(8000)}")
    source.analyze("t")
    target.create("t", "id BIGINT PRIMARY KEY, parent BIGINT, body TEXT, FOREIGN KEY (parent) REFERENCES t (id)")
    penstock.copy(source, target).succeeded(rows=8000)
    assert_each_row_once(target, 8000, width=1440)


@into("postgresql")
def test_sequences_move_past_the_rows_and_never_back(penstock, source, target):
    source.create("t", "id INTEGER PRIMARY KEY, a INTEGER, b INTEGER", [(1, 1, 5), (40, 0, 6)])
    target.create("t", "id SERIAL PRIMARY KEY, a INTEGER GENERATED ALWAYS AS IDENTITY, b SERIAL")
    target.execute("SELECT setval('t_b_seq', 99)")
    penstock.copy(source, target).succeeded(rows=2)
    assert target.query("INSERT INTO t DEFAULT VALUES RETURNING *") == [(41, 2, 100)]


@between(("postgresql", "postgresql"))
def test_replacing_a_parent_keeps_the_rows_of_its_children(penstock, source, target):
    for database in (source, target):
        database.execute("CREATE TABLE parent (id INT)", "CREATE TABLE child () INHERITS (parent)")
    source.execute("INSERT INTO parent VALUES (1)", "INSERT INTO child VALUES (2)")
    penstock.copy(source, target, "--mode", "replace", table="*").succeeded(rows=2)
    assert (target.rows("parent"), target.rows("child")) == ([(1,), (2,)], [(2,)])


@between(("postgresql", "postgresql"))
def test_row_level_security(penstock, source, target):
    urls = []
    for database, rows in ((source, [(1,), (2,)]), (target, [])):
        database.create("t", "id INTEGER", rows)
        database.execute("ALTER TABLE t ENABLE ROW LEVEL SECURITY", "CREATE POLICY low ON t USING (id < 2)")
        urls.append(database.url(user=database.add_account("SELECT, INSERT")))
    assert "row-level security" in penstock.copy(*urls).succeeded(rows=1).stderr
    assert target.rows() == [(1,)]


@into("mysql", "mariadb", "goldendb")
def test_an_upsert_does_not_merge_keys_that_only_the_target_finds_equal(penstock, source, target):
    source.create("t", "id VARCHAR(9) PRIMARY KEY, n INTEGER", [("abc", 1)])
    target.create("t", "id VARCHAR(9) PRIMARY KEY, n INTEGER", [("abc", 0)])
    penstock.copy(source, target, "--mode", "upsert").succeeded(rows=1)
    source.insert("t", [("ABC", 2)])
    penstock.copy(source, target, "--mode", "upsert").failed("key")
    assert target.rows() == [("abc", 1)]


@into("mysql", "postgresql")
def test_an_upsert_into_an_empty_table(penstock, source, target):
    create_numbered(source, 8000, width=1440)
    target.create("t", "id BIGINT PRIMARY KEY, body TEXT")
    for _ in range(2):
        assert penstock.copy(source, target, "--mode", "upsert").succeeded(rows=8000).summary["retries"] == 0
        assert_each_row_once(target, 8000, width=1440)


@into("mysql", "mysql_odd", "goldendb")
def test_doubles_inside_json_keep_every_bit(penstock, source, target):
    chance = random.Random(7)
    numbers = [chance.uniform(-180, 180) * 10 ** chance.randint(-6, 6) for _ in range(5000)]
    numbers += [chance.uniform(-10, 10) * 10.0 ** chance.randint(-300, 300) for _ in range(5000)]
    numbers += [5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 1e-30, 1e23, -1.2345678901234567e-200]
    source.create("t", "id INTEGER PRIMARY KEY, doc TEXT", [(i, json.dumps({"x": n})) for i, n in enumerate(numbers)])
    target.create("t", "id INTEGER PRIMARY KEY, doc JSON")
    source.insert("t", [(-1, "[-0.014811361967268571]")])  # MySQL's parser yields this double for no spelling
    penstock.copy(source, target).failed("column doc", "id=-1", "-0.014811361967268571")
    source.execute("DELETE FROM t WHERE id = -1")
    penstock.copy(source, target).succeeded(rows=len(numbers))
    assert [json.loads(doc)["x"] for _, doc in target.rows()] == numbers


@between(("mariadb", "postgresql"), ("mariadb", "mysql"))
def test_json_with_a_repeated_key_is_rejected_where_it_would_lose_a_value(penstock, source, target):
    source.create("t", "id INTEGER PRIMARY KEY, doc JSON", [(1, '{"a": {"a": "a"}, "b": [{"a": ":"}]}')])
    target.create("t", f"id INTEGER PRIMARY KEY, doc {'JSON' if target.family == 'mysql' else 'JSONB'}")
    penstock.copy(source, target).succeeded(rows=1)
    source.insert("t", [(2, '{"a": 1, "b": {}, "a": 2}')])
    penstock.copy(source, target, "--mode", "upsert").failed("id=2", "twice")


@between(("mariadb", "mariadb"))
def test_a_newer_mariadb_collation_is_kept(penstock, source, target):
    source.create("t", "a VARCHAR(15000) COLLATE utf8mb3_uca1400_ai_ci", [("x",)])
    penstock.copy(source, target).succeeded(rows=1)
    assert target.columns() == source.columns()


@into("mysql", "mariadb")
def test_hundreds_of_text_columns(penstock, source, target):
    source.create("t", ", ".join(f"c{n} TEXT" for n in range(500)), [tuple(map(str, range(500)))])
    penstock.copy(source, target).succeeded(rows=1)
    assert target.rows() == source.rows()


@into("mysql")
def test_a_setting_in_before_does_not_shift_the_rows(penstock, source, target):
    source.create("t", "at TIMESTAMPTZ", [("2020-01-01 12:00:00+00",)])
    target.create("t", "at TIMESTAMP NULL")
    penstock.transfer(source, target, write={"before": "SET time_zone = '+08:00'"}).succeeded(rows=1)
    assert target.value("SELECT UNIX_TIMESTAMP(at) FROM t") == 1577880000


def test_postgresql_databases_in_other_encodings(penstock, new_database):
    source = new_database("mariadb")
    source.create("t", "note VARCHAR(4) COMMENT '备注'", [("éé  ",)])
    assert (
        "no comments" in penstock.copy(source, new_database("postgresql", encoding="LATIN1")).succeeded(rows=1).stderr
    )
    counts_bytes = new_database("postgresql", encoding="SQL_ASCII")
    counts_bytes.create("narrow", "note VARCHAR(4)")
    penstock.copy(source, counts_bytes, "--to", "narrow").failed("too long")
    penstock.copy(source, counts_bytes).succeeded(rows=1)
    assert counts_bytes.value("SELECT octet_length(note) FROM t") == 6
