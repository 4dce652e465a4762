"""Tables with one column for each type under test, and their comparison."""

from itertools import zip_longest


def create_typed(database, columns):
    """`columns` maps each type to SQL expressions for its values. The last row is all NULL."""
    definitions = ", ".join(f"c{number} {kind} NULL" for number, kind in enumerate(columns))
    database.create("t", f"id INT PRIMARY KEY, {definitions}")
    rows = [*zip_longest(*columns.values(), fillvalue="NULL"), ["NULL"] * len(columns)]
    for number, row in enumerate(rows):
        database.execute(f"INSERT INTO t VALUES ({number}, {', '.join(row)})")


def values_by_type(database, table, columns, probe):
    """`probe` is an expression over {} that shows every bit of a value."""
    rows = database.rows(table, ", ".join(["id", *(probe.format(f"c{number}") for number in range(len(columns)))]))
    return {(kind, row[0]): value for row in rows for kind, value in zip(columns, row[1:], strict=True)}


def assert_round_trip(penstock, source, target, columns, probe):
    """Copies into a table that Penstock creates, and from there back into a table like the first."""
    penstock.copy(source, target).succeeded()
    like = "(LIKE t INCLUDING ALL)" if source.family == "postgresql" else "LIKE t"
    source.execute(f"CREATE TABLE back {like}")
    penstock.copy(target, source, "--to", "back").succeeded()
    assert values_by_type(source, "back", columns, probe) == values_by_type(source, "t", columns, probe)


def assert_same_copy(penstock, source, target, columns, probe):
    penstock.copy(source, target).succeeded()
    assert values_by_type(target, "t", columns, probe) == values_by_type(source, "t", columns, probe)
    assert target.columns() == source.columns()
