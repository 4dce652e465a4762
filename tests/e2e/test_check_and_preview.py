"""`check` and `preview` connect, and write nothing."""

from support.program import pipeline
from support.routes import cases, every_input, every_output, into


@every_output
def test_check_names_each_column_that_loses_values_with_samples(penstock, source, target):
    rows = [(1, 5, 1.5, 1), (2, 70000, 1.5, 1), (3, 5, 1.234, 1)]
    source.create("t", "id INTEGER PRIMARY KEY, big BIGINT, fine DECIMAL(6,3), roomy BIGINT", rows)
    target.create("t", "id INTEGER PRIMARY KEY, big SMALLINT, fine DECIMAL(6,2), roomy INTEGER")
    result = penstock("check", penstock.save(pipeline(source, target)))
    result.failed("column big", "id=2", "70000", "column fine", "id=3", "1.234", "roomy", "could overflow", codes=(2,))
    assert "column id" not in result.stderr
    assert (target.tables(), target.rows()) == (["t"], [])

    source.execute("DELETE FROM t WHERE id > 1")
    assert "could be rounded" in penstock("check", penstock.save(pipeline(source, target))).succeeded().stderr


@into("mysql", "mariadb", "postgresql", "postgresql_odbc", "mariadb_odbc")
@cases(
    ("granted", "write", "needed"),
    {
        "insert": ("SELECT", {}, "INSERT"),
        "upsert": ("SELECT, INSERT", {"mode": "upsert"}, "UPDATE"),
        "replace": ("SELECT, INSERT", {"mode": "replace"}, "DELETE"),
        "create": ("SELECT, INSERT", {"table": "fresh", "create": True}, "CREATE"),
    },
)
def test_check_names_a_missing_privilege(penstock, source, target, granted, write, needed):
    for database in (source, target):
        database.create("t", "id INTEGER PRIMARY KEY, note VARCHAR(5)")
    limited = target.url(user=target.add_account(granted))
    penstock("check", penstock.save(pipeline(source, limited, write=write))).failed(needed, codes=(2,))
    penstock("check", penstock.save(pipeline(source, target, write=write))).succeeded()
    assert target.tables() == ["t"]


@every_input
def test_preview_shows_the_first_rows(penstock, source, target):
    source.create("t", "id INTEGER PRIMARY KEY, note VARCHAR(9)", [(1, "数据"), (2, None), (3, "a\nb"), (4, "last")])
    file = penstock.save(pipeline(source, target, write={"create": True}))
    shown = penstock("preview", file, "--step", "reading", "--rows", "3").succeeded().stdout.splitlines()
    assert [line.split() for line in shown[:1] + shown[3:]] == [
        ["id", "note"],
        ["1", "数据"],
        ["2", "NULL"],
        ["3", r"a\x0ab"],
    ]
    summary = penstock("preview", file, "--step", "writing", "--json").succeeded().summary
    assert summary["rows"][1:3] == [{"id": "2", "note": None}, {"id": "3", "note": "a\nb"}]
    assert target.tables() == []
    penstock("preview", file, "--step", "raeding").failed("did you mean 'reading'", codes=(2,))


@into("mysql")
def test_preview_does_not_read_to_the_end(penstock, source, target):
    endless = {"query": "SELECT generate_series(1, 1000000000000) AS n"}
    file = penstock.save(pipeline(source, target, endless))
    assert len(penstock("preview", file, "--step", "reading", "--json").succeeded().summary["rows"]) == 20
