"""`verify` tells whether a target is what its pipeline would produce, and can make it so."""

import pytest

from support.program import pipeline
from support.routes import between, every_output, into

COLUMNS = "id INTEGER PRIMARY KEY, note VARCHAR(20), amount DECIMAL(8,2)"


def verify(penstock, document, *arguments, code=0):
    result = penstock("verify", penstock.save(document), "--json", *arguments)
    assert result.code == code, result.stdout + result.stderr
    return result.summary


def differences(summary):
    return [(row["kind"], row["key"]) for table in summary["tables"] for row in table["differences"]]


@every_output
def test_differences_are_listed_and_repaired(penstock, source, target):
    source.create("t", COLUMNS, [(n, f"note {n}" if n % 7 else None, n / 4) for n in range(1, 501)])
    document = pipeline(source, target, write={"create": True})
    penstock.run(document).succeeded(rows=500)
    assert verify(penstock, document)["rows_found"] == 500

    target.execute(
        "DELETE FROM t WHERE id = 5", "UPDATE t SET note = '' WHERE id = 7", "UPDATE t SET amount = 2.01 WHERE id = 8"
    )
    target.insert("t", [(900, "stray", 0)])
    summary = verify(penstock, document, code=3)
    assert differences(summary) == [("missing", "id=5"), ("extra", "id=900"), ("changed", "id=7"), ("changed", "id=8")]
    assert summary["tables"][0]["differences"][3]["detail"] == "amount is 2.01, not 2.00"

    assert verify(penstock, document, "--repair", code=3)["repaired"] == 3
    assert differences(verify(penstock, document, code=3)) == [("extra", "id=900")]
    assert verify(penstock, document, "--repair", "--delete-extra")["repaired"] == 1
    assert target.rows() == source.rows()


@into("postgresql")
def test_values_swapped_between_rows_or_columns_are_noticed(penstock, source, target):
    source.create("t", "id INTEGER PRIMARY KEY, a INTEGER, b INTEGER", [(1, 1, 2), (2, 3, 4), (3, 0, None)])
    target.create("t", "id INTEGER PRIMARY KEY, a INTEGER, b INTEGER", [(1, 3, 4), (2, 1, 2), (3, None, 0)])
    assert verify(penstock, pipeline(source, target), code=3)["changed"] == 3


@into("mysql", "postgresql")
def test_rows_without_a_key_are_counted(penstock, source, target):
    source.create("t", "a INTEGER", [(1,), (1,), (1,), (None,)])
    target.create("t", "a INTEGER", [(1,), (None,)])
    document = pipeline(source, target)
    assert differences(verify(penstock, document, code=3)) == [("missing", "a=1")] * 2
    verify(penstock, document, "--repair")
    verify(penstock, document)
    target.execute("UPDATE t SET a = 2 WHERE a IS NULL")
    penstock("verify", penstock.save(document), "--repair").failed("no key")
    assert target.value("SELECT count(*) FROM t") == 4


@between(("mysql", "postgresql"), ("postgresql", "mysql"))
def test_a_respelled_value_is_the_same_value(penstock, source, target):
    source.create("t", "id INTEGER PRIMARY KEY, doc TEXT, wide TEXT", [(1, '{"bb":1.0, "a":[1e2, "\\u00e9"]}', "1.5")])
    target.create(
        "t", f"id BIGINT PRIMARY KEY, doc {'JSON' if target.family == 'mysql' else 'JSONB'}, wide DECIMAL(50,4)"
    )
    document = pipeline(source, target)
    penstock.run(document).succeeded(rows=1)
    verify(penstock, document)
    target.execute("""UPDATE t SET doc = '{"bb": 1, "a": ["é", 100]}'""")
    assert verify(penstock, document, code=3)["changed"] == 1


@into("postgresql")
def test_the_last_row_of_a_key_is_the_expected_one(penstock, source, target):
    source.create("t", "seq INTEGER PRIMARY KEY, id INTEGER", [(1, 7), (2, 7)])
    target.create("t", "id INTEGER PRIMARY KEY, seq INTEGER")
    document = pipeline(source, target, write={"mode": "upsert"})
    penstock.run(document).succeeded(rows=2)
    verify(penstock, document)


@into("postgresql")
def test_a_row_that_cannot_be_written_is_a_difference_unless_rejects_are_allowed(penstock, source, target):
    source.create("t", COLUMNS, [(1, "far too long", 0), (2, "ok", 0)])
    target.create("t", "id INTEGER PRIMARY KEY, note VARCHAR(2), amount DECIMAL(8,2)", [(2, "ok", 0)])
    assert differences(verify(penstock, pipeline(source, target), code=3)) == [("unwritable", "id=1")]
    verify(penstock, pipeline(source, target, max_rejects=1))


@between(("postgresql", "postgresql"))
@pytest.mark.measures_memory
def test_a_target_that_differs_everywhere_takes_little_memory(penstock, source, target):
    for database, letter in ((source, "a"), (target, "b")):
        database.execute(
            f"CREATE TABLE t AS SELECT n AS id, repeat('{letter}', 1000) AS body FROM {database.series(150000)}"
        )
    target.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
    running = penstock.start("verify", penstock.save(pipeline(source, target)), "--json", "--list", "2")
    summary = running.finish().summary
    assert (summary["changed"], len(differences(summary))) == (150000, 2)
    assert running.peak_megabytes < 128


@into("mariadb")
def test_a_whole_database_and_a_missing_table(penstock, source, target):
    for name in ("a", "b"):
        source.create(name, COLUMNS, [(1, name, 0)])
    document = pipeline(source, target, {"table": "*"}, {"table": None, "create": True})
    penstock.run(document).succeeded(rows=2)
    target.execute("DROP TABLE b")
    assert [table["missing"] for table in verify(penstock, document, code=3)["tables"]] == [0, 1]
    assert target.tables() == ["a"]


@between(("postgresql", "postgresql"))
@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_key_that_two_tables_hold_never_passes(penstock, source, target, mode):
    for table in "ab":
        source.create(table, COLUMNS, [(1, table, 0)])
    target.create("t", COLUMNS, [(1, "a", 0)])
    document = pipeline(source, target, {"table": "a;b"}, {"mode": mode})
    assert differences(verify(penstock, document, "--repair", code=3)) == [("unwritable", "id=1")]
    assert target.rows() == [(1, "a", 0)]


@between(("postgresql", "postgresql"))
def test_file_that_lacks_one_of_two_rows_with_a_key_differs(penstock, source, target):
    for table in "ab":
        source.create(table, "id INT PRIMARY KEY, note TEXT", [(1, table)])
    document = pipeline(source, target, {"table": "a;b"}, {"connection": None, "table": None, "path": "out.csv"})
    penstock.run(document).succeeded(rows=2)
    (penstock.folder / "out.csv").write_text("id,note\n1,b\n")
    assert [kind for kind, _ in differences(verify(penstock, document, code=3))] == ["missing"]


@between(("postgresql", "postgresql"))
def test_rows_that_only_look_extra_are_not_deleted(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY, n TEXT", [(1, "x")])
    target.create("t", "id INT PRIMARY KEY, n INT", [(1, 6)])
    document = pipeline(source, target)
    penstock("verify", penstock.save(document), "--repair", "--delete-extra").failed("cannot be written")
    source.execute("UPDATE t SET id = 2, n = '7'")
    document["steps"].append(document["steps"][-1] | {"name": "again"})
    penstock("verify", penstock.save(document), "--repair", "--delete-extra").refused("two outputs")
    assert target.rows() == [(1, 6)]
