"""The run that follows one whose `after` SQL failed adds no row twice, and passes over no load that is due."""

import pytest

from support.routes import into

DAYS = "id INT, day INT"
FAILING, WORKING = "DELETE FROM absent", "DELETE FROM t WHERE id < 0"


@pytest.fixture
def run(penstock, source, target):
    source.create("t", DAYS, [(1, 2), (2, 2), (3, 2)])
    target.create("t", DAYS, [(1, 1)])
    return lambda before, after: penstock.transfer(source, target, write={"before": before, "after": after})


@into("mysql", "goldendb", "postgresql", "duckdb", "gaussdb", "mariadb_odbc")
@pytest.mark.parametrize(("before", "kept"), [("DELETE FROM t", []), ("DELETE FROM t WHERE day = 2", [(1, 1)])])
def test_before_that_clears_the_rows_brings_a_new_load(run, source, target, before, kept):
    run(before, FAILING).failed("after")
    source.execute("UPDATE t SET id = id + 10")
    run(before, WORKING).succeeded(rows=3)
    assert (target.rows(), target.tables()) == ([*kept, *source.rows()], ["t"])


@into("postgresql")
@pytest.mark.parametrize("before", [None, WORKING])
def test_rows_that_stay_are_not_loaded_again(run, target, before):
    for _ in range(2):
        run(before, FAILING).failed("the rows are in", "--restart")
    run(before, "INSERT INTO t VALUES (9, 9)").succeeded(rows=0)
    assert sorted(target.rows()) == [(1, 1), (1, 2), (2, 2), (3, 2), (9, 9)]


@into("postgresql")
def test_before_that_clears_some_of_the_rows_stops_every_later_run(run):
    run("DELETE FROM t WHERE id = 2", FAILING).failed("after")
    for _ in range(2):
        run("DELETE FROM t WHERE id = 2", WORKING).failed("left 3 rows", "removed 1", "--restart")


@into("postgresql")
def test_before_that_removes_as_many_other_rows_brings_no_second_load(run, target):
    target.insert("t", [(2, 1), (3, 1)])
    run(WORKING, FAILING).failed("after")
    run("DELETE FROM t WHERE day = 1", WORKING).failed("left 3 rows", "removed 3")
    assert sorted(target.rows()) == [(1, 2), (2, 2), (3, 2)]


@into("postgresql")
def test_size_noted_for_a_journal_that_has_gone_counts_for_nothing(run, target):
    run("DELETE FROM t WHERE id = 2", FAILING).failed("after")
    run("DELETE FROM t WHERE id = 2", WORKING).failed("left 3 rows")
    [ledger] = set(target.tables()) - {"t"}
    target.execute(f"DROP TABLE {ledger}", "DELETE FROM t")
    run(WORKING, FAILING).failed("after")
    run(WORKING, WORKING).succeeded(rows=0)
    assert len(target.rows()) == 3
