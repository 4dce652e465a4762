"""What `copy` offers to someone who has no pipeline file."""

import socket

from support.routes import between

CAUGHT_UP = ("--follow", "--until", "caught-up")
mysql_to_postgresql = between(("mysql", "postgresql"))


@between(("postgresql", "mysql"))
def test_through_a_file(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY, note VARCHAR(9)", [(1, "a,b"), (2, None)])
    penstock.copy(source, "t.parquet").succeeded(rows=2)
    penstock("copy", "t.parquet", target, "--to", "back", "--json").succeeded(rows=2)
    assert target.rows("back") == source.rows()
    penstock("copy", "t.parquet", target).failed("--to is required", codes=(2,))
    penstock("copy", "t.parquet", "./t.parquet").failed("the same file", codes=(2,))
    penstock.copy(source, "t.csv", "--follow").failed("two databases", codes=(2,))


@mysql_to_postgresql
def test_check_and_verify_write_nothing(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY, n INT", [(1, 70_000)])
    source.create("u", "id INT PRIMARY KEY", [(1,)])
    target.create("t", "id INT PRIMARY KEY, n SMALLINT")
    penstock.copy(source, target, "--check").failed("column n", "1 value would be rejected", codes=(2,))
    penstock.copy(source, target, "--check", table="u").succeeded()
    assert penstock.copy(source, target, "--verify", table="u").failed(codes=(3,)).summary["missing"] == 1
    assert target.tables() == ["t"]
    source.execute("UPDATE t SET n = 7")
    penstock.copy(source, target, "--table", "u").succeeded(rows=2)
    assert penstock.copy(source, target, "--verify", table="*").succeeded().summary["rows_found"] == 2


@between(("mysql", "postgresql"), ("postgresql", "mysql"))
def test_follow_with_a_filter(penstock, source, target):
    def catch_up(*arguments):
        return penstock.copy(source, target, *CAUGHT_UP, "--filter", "region = 'east'", *arguments).succeeded()

    source.create("t", "id INT PRIMARY KEY, region VARCHAR(9)", [(1, "east"), (2, "west"), (3, "east")])
    assert "DuckDB SQL" in catch_up().stderr
    source.execute("UPDATE t SET region = 'west' WHERE id = 1", "UPDATE t SET region = 'east' WHERE id = 2")
    catch_up()
    assert target.rows() == [(2, "east"), (3, "east")]
    catch_up("--drop")


@mysql_to_postgresql
def test_follow_names_all_tables_without_a_key_and_how_to_leave_them_out(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY", [(1,)])
    for name in ("log", "visits"):
        source.create(name, "id INT")
    error = penstock.copy(source, target, *CAUGHT_UP, table="*").failed(".log", ".visits", codes=(2,)).summary["error"]
    penstock.copy(source, target, *CAUGHT_UP, table="*" + error["hint"].split()[-1]).succeeded()
    assert target.tables() == ["t"]


def test_exceptions_in_a_table_expression(penstock, new_database):
    def matches(expression):
        return penstock("tables", database, expression)

    database = new_database("postgresql")
    for name in ("a", "b_1", "b_2", "!c"):
        database.create(name, "id INT")
    assert matches("*;!b_*;!none_*").succeeded().stdout.split() == ['"!c"', "a"]
    assert matches('!b_2; b_[1-2]; "!c"').succeeded().stdout.split() == ["b_1", '"!c"']
    matches("*;!b_3").failed("no such table")
    matches("a;!a").failed("leaves out every table")
    matches("!a").failed("only leaves tables out", codes=(2,))


@mysql_to_postgresql
def test_it_says_what_a_created_table_lacks(penstock, source, target):
    source.create("plain", "id INT PRIMARY KEY")
    source.create("t", "id INT PRIMARY KEY, n INT DEFAULT 1")
    source.create("u", "id INT PRIMARY KEY, n INT, KEY (n)")
    source.create("v", "id INT PRIMARY KEY, n INT, KEY (n)")
    assert penstock.copy(source, target, table="plain").succeeded().summary["notices"] == []
    [notice] = penstock.copy(source, target, table="t;u").succeeded().summary["notices"]
    assert "not the source's defaults" in notice
    assert penstock.copy(source, target, table="t;u").succeeded().summary["notices"] == []
    assert notice in penstock.copy(source, target, *CAUGHT_UP, table="v").succeeded().summary["notices"]


@mysql_to_postgresql
def test_a_missing_schema_and_a_port_of_something_else(penstock, source, target):
    source.create("t", "id INT")
    penstock.copy(source, target, "--to", "absent.t").failed("CREATE SCHEMA")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"mysql://etl@127.0.0.1:{silent.getsockname()[1]}/shop"
        assert penstock.copy(url, target, "--timeout", "1s").failed("check the port").summary["retries"] == 0
