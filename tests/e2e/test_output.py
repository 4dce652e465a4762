"""What every connector does as an output: modes, mappings, batches, and SQL before and after."""

import pytest

from harness.relay import Recorder
from support.numbered import KEYED, assert_each_row_once, create_numbered
from support.program import pipeline
from support.routes import CONNECTORS, OUTPUTS, cases, every_output, into

PAIR = "id INT PRIMARY KEY, name VARCHAR(9)"
# The odd MySQL and MariaDB servers have LOAD DATA set the other way.
every_write_path = into(*OUTPUTS, "mysql_odd", "mariadb_odd")


@every_write_path
@cases(
    ("mode", "expected"),
    {
        "insert": ("insert", [(1, "old"), (2, "new"), (3, None)]),
        "upsert": ("upsert", [(1, "old"), (2, "new"), (3, None)]),
        "replace": ("replace", [(2, "new"), (3, None)]),
    },
)
def test_mode(penstock, source, target, mode, expected):
    source.create("t", PAIR, [(2, "new"), (3, None)])
    target.create("t", PAIR, [(1, "old")] + ([] if mode == "insert" else [(2, "old"), (3, "old")]))
    penstock.copy(source, target, "--mode", mode).succeeded(rows=2)
    assert (target.rows(), target.tables()) == (expected, ["t"])


@every_write_path
def test_insert_fails_on_a_key_conflict_and_changes_no_row(penstock, source, target):
    source.create("t", PAIR, [(1, "new"), (7042, "new")])
    target.create("t", PAIR, [(7042, "old")])
    penstock.copy(source, target).failed("7042")
    assert target.rows() == [(7042, "old")]


@every_output
def test_finished_insert_run_again_is_a_new_load(penstock, source, target):
    source.create("t", "id INT", [(1,)])
    for _ in range(2):
        penstock.copy(source, target).succeeded(rows=1)
    assert target.rows() == [(1,), (1,)]


@every_output
def test_replace_with_no_rows_empties_the_table(penstock, source, target):
    source.create("t", PAIR)
    target.create("t", PAIR, [(1, "old")])
    penstock.copy(source, target, "--mode", "replace").succeeded(rows=0)
    assert target.rows() == []


@every_write_path
def test_upsert_keeps_unmapped_columns(penstock, source, target):
    source.create("t", PAIR, [(1, "new"), (2, "new")])
    target.create("t", f"{PAIR}, note VARCHAR(9) DEFAULT 'default'", [(1, "old", "mine")])
    penstock.copy(source, target, "--mode", "upsert").succeeded(rows=2)
    assert target.rows() == [(1, "new", "mine"), (2, "new", "default")]


@every_output
def test_upsert_of_key_columns_alone(penstock, source, target):
    source.create("t", "a INT, b INT", [(1, 1), (1, 2)])
    target.create("t", "a INT, b INT, PRIMARY KEY (b, a)", [(1, 2), (2, 3)])
    penstock.copy(source, target, "--mode", "upsert").succeeded(rows=2)
    assert sorted(target.rows()) == [(1, 1), (1, 2), (2, 3)]


@every_write_path
@pytest.mark.parametrize("batch_rows", [7, 50_000])
def test_upsert_keeps_the_last_row_of_each_key(penstock, source, target, batch_rows):
    source.create("t", "n INT", [(n,) for n in range(300)])
    target.create("t", "id INT PRIMARY KEY, n INT")
    write = {"mode": "upsert", "batch": {"rows": batch_rows}}
    penstock.transfer(source, target, {"query": "SELECT n % 3 AS id, n FROM t ORDER BY n"}, write).succeeded()
    assert target.rows() == [(0, 297), (1, 298), (2, 299)]


@every_output
def test_upsert_by_a_unique_key_that_is_not_the_primary_key(penstock, source, target):
    source.create("t", "code VARCHAR(9), amount INT", [("a", 10)])
    target.create("t", "id INT DEFAULT 0 PRIMARY KEY, code VARCHAR(9) UNIQUE, amount INT", [(5, "a", 1)])
    penstock.transfer(source, target, write={"mode": "upsert", "key": ["code"]}).succeeded(rows=1)
    assert target.rows() == [(5, "a", 10)]


@every_write_path
def test_upsert_does_not_overwrite_a_row_that_clashes_on_another_unique_key(penstock, source, target):
    source.create("t", "id INT, code VARCHAR(9), amount INT", [(2, "taken", 20)])
    target.create("t", "id INT PRIMARY KEY, code VARCHAR(9) UNIQUE, amount INT", [(1, "taken", 10)])
    penstock.copy(source, target, "--mode", "upsert").failed("key")
    assert target.rows() == [(1, "taken", 10)]


@into("mysql", "mariadb", "goldendb", "postgresql")
def test_upsert_fires_no_cascade(penstock, source, target):
    source.create("t", PAIR, [(1, "new")])
    target.create("t", PAIR, [(1, "old")])
    target.create("child", "parent INT, FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE", [(1,)])
    penstock.copy(source, target, "--mode", "upsert").succeeded(rows=1)
    assert (target.rows(), target.rows("child")) == ([(1, "new")], [(1,)])


@every_output
@pytest.mark.parametrize("key", [None, ["name"]], ids=["no key", "not unique"])
def test_upsert_needs_a_unique_key(penstock, source, target, key):
    source.create("t", PAIR, [(1, "new")])
    target.create("t", PAIR if key else "id INT, name VARCHAR(9)")
    penstock.transfer(source, target, write={"mode": "upsert", "key": key}).refused("writing", "key")
    assert target.rows() == []


@every_output
@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_shards_that_share_a_key_fail_the_run(penstock, source, target, mode):
    for name in ("s_1", "s_2"):
        source.create(name, PAIR, [(7042, name)])
    target.create("t", PAIR)
    penstock.copy(source, target, "--to", "t", "--mode", mode, table="s_*").failed("7042")


@every_output
@cases(
    ("mapping", "columns", "expected"),
    {
        "by_name": ("by_name", "b INT, extra INT, a INT", (2, None, 1)),
        "by_name in another case": ("by_name", '"B" INT, "A" INT', (2, 1)),
        "by_row": ("by_row", "b INT, a INT", (1, 2)),
        "explicit": ({"x": "b", "z": "b"}, "x INT, a INT, z INT", (2, None, 2)),
    },
)
def test_mapping(penstock, source, target, mapping, columns, expected):
    source.create("t", "a INT, b INT", [(1, 2)])
    target.create("t", columns)
    penstock.transfer(source, target, write={"mapping": mapping}).succeeded(rows=1)
    assert target.rows() == [expected]


@every_output
def test_required_column_left_unmapped_stops_the_run_before_anything_is_written(penstock, source, target):
    source.create("t", PAIR, [(2, "new")])
    target.create("t", f"{PAIR}, needed INT NOT NULL", [(1, "old", 0)])
    document = pipeline(source, target, write={"before": "DELETE FROM t"})
    penstock.run(document).refused("writing", "needed")
    checked = penstock("check", penstock.save(document)).refused()
    assert "needed" in checked.stdout + checked.stderr
    assert (target.rows(), target.tables()) == ([(1, "old", 0)], ["t"])


@into(*CONNECTORS)  # GaussDB has no identity columns
def test_columns_that_the_target_fills_need_no_mapping(penstock, source, target):
    source.create("t", "amount INT", [(21,)])
    own = {
        "mysql": "id INT AUTO_INCREMENT PRIMARY KEY, twice INT AS (amount * 2) STORED",
        "postgresql": "id INT GENERATED ALWAYS AS IDENTITY, twice INT GENERATED ALWAYS AS (amount * 2) STORED",
        "duckdb": "id INT NOT NULL DEFAULT 1, twice INT AS (amount * 2)",
    }
    target.create("t", f"amount INT, state VARCHAR(9) NOT NULL DEFAULT 'fresh', {own[target.family]}")
    penstock.copy(source, target).succeeded(rows=1)
    assert target.rows() == [(21, "fresh", 1, 42)]


@into("mysql", "mysql_odd", "mariadb")
def test_zero_in_an_auto_increment_column_stays_zero(penstock, source, target):
    source.create("t", "id INT", [(0,), (5,)])
    target.create("t", "id INT AUTO_INCREMENT PRIMARY KEY")
    penstock.copy(source, target).succeeded(rows=2)
    assert target.rows() == [(0,), (5,)]


@every_output
def test_missing_table_is_created_only_on_request(penstock, source, target):
    source.create("t", PAIR, [(1, "new")])
    target.create("other", PAIR)
    penstock.transfer(source, target, write={"table": "absent"}).refused("absent", "create")
    assert target.tables() == ["other"]


@every_output
def test_check_writes_nothing(penstock, source, target):
    source.create("t", PAIR, [(1, "new")])
    target.create("log", "id INT")
    document = pipeline(source, target, write={"create": True, "before": "INSERT INTO log VALUES (1)"})
    penstock("check", penstock.save(document)).succeeded()
    assert (target.tables(), target.rows("log")) == (["log"], [])


@every_write_path
@pytest.mark.parametrize("batch", [{"rows": 7}, {"bytes": "1KB"}], ids=["rows", "bytes below one row"])
def test_small_batches(penstock, source, target, batch):
    create_numbered(source, 100, width=2048)
    target.create("t", KEYED)
    penstock.transfer(source, target, write={"batch": batch}).succeeded(rows=100)
    assert_each_row_once(target, 100, width=2048)


@into("goldendb")
@pytest.mark.parametrize(
    "batch", [{"rows": 10, "bytes": "1MB"}, {"rows": 1000, "bytes": "20KB"}], ids=["rows", "bytes"]
)
def test_batch_closes_at_whichever_limit_comes_first(penstock, source, target, batch):
    create_numbered(source, 100, width=2048)
    target.create("t", KEYED)
    with Recorder(target.port) as relay:
        penstock.transfer(source, target.url(via=relay), write={"batch": batch}).succeeded(rows=100)
    assert 9 <= relay.sent.count(b"`t` (`id`") <= 13


@into("mysql_odd", "mariadb_odd", "goldendb_odd")
def test_batch_larger_than_the_servers_packet_limit(penstock, source, target):
    create_numbered(source, 300, width=32768)
    target.create("t", KEYED)
    write = {"batch": {"rows": 1000, "bytes": "32MB"}}
    penstock.transfer(source, target, write=write, concurrency=1).succeeded(rows=300)
    assert_each_row_once(target, 300, width=32768)


@pytest.mark.parametrize(
    ("system", "allowed"), [("mysql", False), ("mysql_odd", True), ("mariadb", True), ("mariadb_odd", False)]
)
def test_load_data_is_used_where_the_server_allows_it(penstock, new_database, system, allowed):
    source, target = new_database("postgresql"), new_database(system)
    create_numbered(source, 5000)
    with Recorder(target.port) as relay:
        penstock.copy(source, target.url(via=relay)).succeeded(rows=5000)
    assert (b"LOAD DATA" in relay.sent) == allowed
    assert_each_row_once(target, 5000)


@every_output
def test_before_and_after_run_once_and_in_order(penstock, source, target):
    create_numbered(source, 500)
    target.create("t", KEYED, [(1, "old")])
    target.create("log", "step INT, seen INT")

    def note(step):
        return (
            f"INSERT INTO log VALUES ({step}, 0)",
            f"UPDATE log SET seen = (SELECT count(*) FROM t) WHERE step = {step}",
        )

    write = {"before": [*note(1), "DELETE FROM t", *note(2)], "after": note(3)}
    penstock.transfer(source, target, {"split_key": "id"}, write).succeeded(rows=500)
    assert target.rows("log") == [(1, 1), (2, 0), (3, 500)]


@every_output
@pytest.mark.parametrize("failing", ["before", "load", "after"])
def test_failure_ends_the_run_at_that_stage(penstock, source, target, failing):
    source.create("t", PAIR, [(1, "new")])
    target.create("t", "id INT, name VARCHAR(9)" + (", CHECK (id > 1)" if failing == "load" else ""))
    target.create("log", "id INT")
    write = {"after": "INSERT INTO log VALUES (1)"} | ({} if failing == "load" else {failing: "DELETE FROM absent"})
    penstock.transfer(source, target, write=write).failed("writing")
    assert (len(target.rows()), target.rows("log")) == (int(failing == "after"), [])


def test_each_output_of_one_input_gets_every_row(penstock, new_database):
    source, *targets = map(new_database, ["mariadb", "postgresql", "mysql", "duckdb"])
    create_numbered(source, 3000)
    document = pipeline(source, targets[0], {"split_key": "id"}, {"create": True})
    for number, target in enumerate(targets[1:]):
        document["connections"][f"more_{number}"] = str(target)
        document["steps"].append(document["steps"][1] | {"name": f"more_{number}", "connection": f"more_{number}"})
    penstock.run(document).succeeded()
    for target in targets:
        assert_each_row_once(target, 3000)
