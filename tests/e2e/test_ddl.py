"""`penstock ddl` and the options of `create`."""

import pytest

from support.ddl import Statement, ddl, draft, statement
from support.program import pipeline
from support.routes import between, cases, into

SALE = "note TEXT, region INT, id BIGINT, memo VARCHAR(100), PRIMARY KEY (id, region)"
PAIR = "id INT PRIMARY KEY, name VARCHAR(9)"


@pytest.fixture
def shop(new_database):
    source = new_database("mariadb")
    source.create("t", SALE)
    return source


def test_starrocks_primary_key_table(penstock, shop):
    shop.comment("t", 'the "sales"', "memo", "a \\ b")
    result = ddl(penstock, draft(shop, "starrocks", table="ods.sale", create={"lifetime_rows": 2 * 10**9})).succeeded()
    assert result.stdout == (
        "-- Replicas: 3 on 3 backends, so that loads go on while one is down.\n"
        "-- Size: 2000000000 rows of an estimated 322 bytes come to 599.8 GiB.\n"
        "-- Buckets: 120, one for each 5 GiB, rounded up to a multiple of 3 backends.\n"
        "CREATE TABLE `ods`.`sale` (\n"
        "  `id` BIGINT NOT NULL,\n"
        "  `region` INT NOT NULL,\n"
        "  `note` VARCHAR(65535) NULL,\n"
        '  `memo` VARCHAR(400) NULL COMMENT "a \\\\ b"\n'
        ")\n"
        "ENGINE=OLAP\n"
        "PRIMARY KEY(`id`, `region`)\n"
        'COMMENT "the \\"sales\\""\n'
        "DISTRIBUTED BY HASH(`id`, `region`) BUCKETS 120\n"
        "PROPERTIES (\n"
        '  "replication_num" = "3",\n'
        '  "storage_medium" = "HDD"\n'
        ");\n"
    )


@cases(
    ("backends", "rows", "replicas", "buckets"),
    {
        "small": (3, 100_000, 3, 1),
        "past 100 MiB": (3, 10**6, 3, 3),
        "large": (3, 10**9, 3, 39),
        "one backend": (1, 10**9, 1, 38),
        "two backends": (2, 10**6, 2, 2),
        "many backends": (10, 10**9, 3, 40),
        "more than a partition takes": (10, 10**13, 3, 1020),
    },
)
def test_replicas_and_buckets(penstock, shop, backends, rows, replicas, buckets):
    create = {"backends": backends, "lifetime_rows": rows, "row_bytes": 200}
    result = ddl(penstock, draft(shop, "starrocks", create=create)).succeeded()
    assert f" BUCKETS {buckets}\n" in result.stdout
    assert Statement(result.stdout).properties()["replication_num"] == str(replicas)
    assert ("partitioned" in result.stderr) == (buckets > 128)


@cases(
    ("system", "create", "present", "absent"),
    {
        "buckets left to StarRocks": ("starrocks", {}, ["`region`)\nPROPERTIES"], ["BUCKETS"]),
        "StarRocks detail": ("starrocks", {"table_type": "detail"}, ["DUPLICATE KEY(`id`, `region`)"], ["PRIMARY"]),
        "SSD": ("starrocks", {"storage_medium": "SSD"}, ['"storage_medium" = "SSD"'], ["HDD"]),
        "properties": (
            "starrocks",
            {"properties": {"compression": 'Z"', "replication_num": 1}},
            ['"compression" = "Z\\""', '"replication_num" = "1"'],
            ['= "3"'],
        ),
        "Doris": ("doris", {}, ["UNIQUE KEY(", "BUCKETS AUTO", 'merge_on_write" = "true"'], ["storage_medium"]),
        "Doris detail": ("doris", {"table_type": "detail"}, ["DUPLICATE KEY("], ["merge_on_write"]),
        "SelectDB": ("selectdb", {}, ["UNIQUE KEY(", "merge_on_write"], ["replication_num", "storage_medium"]),
        "DWS": (
            "gaussdb",
            {},
            ['WITH (ORIENTATION = COLUMN, COMPRESSION = LOW, COMPRESSLEVEL = 0)\nDISTRIBUTE BY HASH ("id", "region")'],
            [],
        ),
        "DWS detail": ("gaussdb", {"table_type": "detail"}, ['HASH ("id", "region")'], ["PRIMARY KEY"]),
        "openGauss": (
            "opengauss",
            {"compression": "high", "compress_level": 3},
            ["COMPRESSION = HIGH, COMPRESSLEVEL = 3);", 'PRIMARY KEY ("id", "region")'],
            ["DISTRIBUTE"],
        ),
        "row store": ("opengauss", {"orientation": "row"}, ["WITH (ORIENTATION = ROW);"], ["COMPRESS"]),
        "GoldenDB": ("goldendb", {}, ["`memo` varchar(100) COLLATE utf8mb4_general_ci NULL", "InnoDB"], []),
        "length and type": (
            "doris",
            {"fields": {"memo": {"length": 40}, "note": {"type": "VARCHAR", "length": 9}, "ID": {"type": "LARGEINT"}}},
            ["`memo` VARCHAR(40) ", "`note` VARCHAR(9) ", "`id` LARGEINT NOT NULL"],
            [],
        ),
        "length past the limit": ("doris", {"fields": {"memo": {"length": 70_000}}}, ["`memo` STRING"], []),
    },
)
def test_options(penstock, shop, system, create, present, absent):
    sql = statement(penstock, draft(shop, system, create=create)).sql
    assert [part for part in present if part not in sql] + [part for part in absent if part in sql] == [], sql


@cases(
    ("write", "words"),
    {
        "no key": ({"fields": ["note"], "create": {"table_type": "primary_key"}}, ["key fields", "`key`"]),
        "upsert into detail": ({"mode": "upsert", "create": {"table_type": "detail"}}, ["no key to upsert"]),
        "unknown field": ({"create": {"fields": {"mem": {"length": 3}}}}, ["did you mean 'memo'"]),
        "length of a number": ({"create": {"fields": {"id": {"length": 3}}}}, ["BIGINT takes no length"]),
        "illegal key type": ({"create": {"fields": {"id": {"type": "DOUBLE"}}}}, ["no DOUBLE in a key"]),
        "more than a type": ({"create": {"fields": {"id": {"type": "INT); DROP TABLE x"}}}}, ["type of one column"]),
        "names that clash": ({"mapping": {"a": "id", "A": "region"}}, ["takes this for the name 'a'"]),
        "reserved name": ({"mapping": {"__op": "id"}}, ["__op", "mapping"]),
    },
)
def test_mistakes(penstock, shop, write, words):
    assert ddl(penstock, draft(shop, "starrocks", **write)).refused(*words).stdout == ""


@cases(
    ("system", "columns", "key_type", "notice"),
    {
        "decimal": ("starrocks", "k DECIMAL(10,2) PRIMARY KEY", "VARCHAR(13)", "cannot be DECIMAL"),
        "18 whole digits": ("starrocks", "k DECIMAL(18,0) PRIMARY KEY", "BIGINT", "cannot be DECIMAL"),
        "19 whole digits": ("starrocks", "k DECIMAL(19,0) PRIMARY KEY", "LARGEINT", "cannot be DECIMAL"),
        "bytes": ("starrocks", "k BINARY(16) PRIMARY KEY", "VARCHAR(32)", "hexadecimal"),
        "long text": ("starrocks", "k VARCHAR(33) PRIMARY KEY", "VARCHAR(132)", "128 bytes"),
        "double": ("doris", "k DOUBLE PRIMARY KEY", "VARCHAR(32)", "cannot be DOUBLE"),
        "none, and one that can lead": ("doris", "a TEXT, b DOUBLE, k INT", "INT", ""),
        "none that can lead": ("doris", "a DOUBLE, k LONGTEXT", "VARCHAR(65533)", "a longer value is a bad row"),
    },
)
def test_key_gets_a_legal_type(penstock, new_database, system, columns, key_type, notice):
    source = new_database("mariadb")
    source.create("t", columns)
    result = ddl(penstock, draft(source, system)).succeeded()
    assert next(iter(Statement(result.stdout).types().items())) == ("k", key_type)
    assert notice in result.stderr


def test_defaults_are_dropped_with_a_notice(penstock, new_database):
    source = new_database("mariadb")
    source.create("t", "id INT PRIMARY KEY, at DATETIME(6) DEFAULT NOW(6), word VARCHAR(9) DEFAULT 'it''s', rest INT")
    result = ddl(penstock, draft(source, "doris")).succeeded()
    assert "DEFAULT" not in result.stdout
    assert "default for at, word is not carried over" in result.stderr


def test_schema_is_that_after_the_transforms_and_the_target_is_not_asked(penstock, shop):
    document = pipeline(shop, "starrocks://etl@127.0.0.1:1/ods", write={"from": "chosen"})
    document["steps"] += [
        {"name": "more", "type": "compute", "from": "reading", "fields": {"is_large": "region > 5"}},
        {"name": "chosen", "type": "select", "from": "more", "drop": ["note", "memo"], "rename": {"region": "zone"}},
    ]
    summary = ddl(penstock, document, "--json").succeeded().summary
    made = Statement(summary["sql"])
    assert made.types() == {"id": "BIGINT", "zone": "INT", "is_large": "BOOLEAN"}
    assert made.names_after("PRIMARY KEY") == ["id", "zone"]
    assert (summary["system"], summary["tables"], summary["created"]) == ("starrocks", ["t"], [])


def test_a_draft_only_prints(penstock, shop):
    document = draft(shop, "doris")
    ddl(penstock, document, "--execute").failed("connection", codes=(2,))
    penstock.run(document).failed("connection", codes=(2,))
    penstock("ddl", penstock.save(document), "--step", "reading").failed("only an output", codes=(2,))
    penstock("ddl", penstock.save(document), "--step", "writeing").failed("did you mean 'writing'", codes=(2,))


def test_profile_sizes_the_table(penstock, new_database):
    source = new_database("postgresql")
    rows = [(n, "数" * (n % 21), "x" * 9, None, n / 8, "{1,2}") for n in range(1, 301)]
    source.create("t", "id INT PRIMARY KEY, note TEXT, code VARCHAR(9), unused TEXT, price NUMERIC, list INT[]", rows)
    made = statement(penstock, draft(source, "starrocks", create={"lifetime_rows": 10**9}), "--profile")
    assert made.types() == {
        "id": "INT",
        "note": "VARCHAR(128)",  # 60 bytes at most
        "code": "VARCHAR(32)",
        "unused": "VARCHAR(1048576)",
        "price": "DECIMAL(38,3)",
        "list": "VARCHAR(16)",
    }
    assert "-- Profile: 300 rows, of 57 bytes" in made.sql
    assert "-- Key: unique." in made.sql
    assert "BUCKETS 12\n" in made.sql
    own = statement(penstock, draft(source, "postgresql"), "--profile").types()
    assert [own[name] for name in ("note", "price", "list")] == ["varchar(64)", "numeric", "integer[]"]


def test_profile_finds_keys_that_repeat_or_are_null(penstock, new_database):
    source = new_database("mariadb")
    source.create("t", "id INT", [(1,), (7042,), (7042,), (None,)])
    result = ddl(penstock, draft(source, "doris", key=["id"]), "--profile").succeeded()
    assert "not unique: 1 of 4 rows repeat one, such as id=7042" in result.stderr
    assert "1 of 4 rows have NULL in the key" in result.stderr


@into("mysql", "goldendb", "postgresql", "duckdb", "gaussdb")
def test_execute_creates_a_table_once(penstock, source, target):
    source.create("t", PAIR, [(1, "new")])
    source.comment("t", "first", "name", "")
    document = pipeline(source, target)
    assert "Created" in ddl(penstock, document, "--profile", "--execute").succeeded().stderr
    penstock.run(document).succeeded(rows=1)
    source.comment("t", "second", "name", "")
    ddl(penstock, document, "--execute").failed("already exists")
    assert (target.rows(), target.table_comment("t")) == ([(1, "new")], "first")


@cases(
    ("system", "create", "query", "expected"),
    {
        "mysql": (
            "mysql",
            {"properties": {"ROW_FORMAT": "COMPACT"}},
            "SELECT create_options FROM information_schema.tables WHERE table_schema = DATABASE()",
            "row_format=COMPACT",
        ),
        "postgresql": (
            "postgresql",
            {"properties": {"fillfactor": 70}},
            "SELECT reloptions[1] FROM pg_class WHERE relname = 't'",
            "fillfactor=70",
        ),
    },
)
def test_run_takes_the_options(penstock, new_database, system, create, query, expected):
    source, target = new_database("mariadb"), new_database(system)
    source.create("t", PAIR, [(1, "new")])
    create = create | {"table_type": "detail", "fields": {"name": {"length": 77}, "id": {"type": "decimal(9,1)"}}}
    penstock.transfer(source, target, write={"create": create}).succeeded(rows=1)
    types = [column.type for column in target.columns().values()]
    assert ("(9,1)" in types[0], "(77)" in types[1], target.primary_key()) == (True, True, [])
    assert target.value(query) == expected


@into("mysql", "postgresql", "duckdb", "opengauss")
def test_own_statement(penstock, source, target):
    source.create("t", "code VARCHAR(9), amount INT", [("a", 1)])
    sql = "-- mine; really\nCREATE TABLE IF NOT EXISTS t (code VARCHAR(5), amount INT, mark VARCHAR(9) DEFAULT ';', "
    sql += "PRIMARY KEY (code));"
    document = pipeline(source, target, write={"mode": "upsert", "create": {"sql": sql}})
    assert ddl(penstock, document).succeeded().stdout == sql + "\n"
    penstock("check", penstock.save(document)).succeeded()
    assert target.tables() == []
    for _ in range(2):
        penstock.run(document).succeeded(rows=1)
    assert target.rows() == [("a", 1, ";")]


@into("mysql", "postgresql")
def test_servers_reason_is_reported_and_an_edited_file_runs(penstock, source, target):
    source.create("t", PAIR)
    wrong = pipeline(source, target, write={"create": {"sql": "CREATE TABLE t (id no_such_type)"}})
    failure = ddl(penstock, wrong, "--execute", "--json").failed("no_such_type")
    assert "no_such_type" in failure.stdout
    edited = penstock.folder / "edited.sql"
    text = ddl(penstock, pipeline(source, target)).succeeded().stdout.replace("(9)", "(33)")
    edited.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    ddl(penstock, wrong, "--execute", "--sql-file", edited).succeeded()
    assert "(33)" in target.columns()["name"].type


REFUSED = {
    "drop": ("postgresql", "DROP TABLE kept; CREATE TABLE t (a INT)", "DROP TABLE kept"),
    "alter": ("mysql", "CREATE TABLE t (a INT); ALTER TABLE kept ADD b INT", "ALTER TABLE kept"),
    "replace": ("mariadb", "CREATE OR REPLACE TABLE t (a INT)", "CREATE OR REPLACE"),
    "temporary": ("postgresql", "CREATE TEMP TABLE t (a INT)", "CREATE TEMP"),
    "another table": ("mysql", "CREATE TABLE u (a INT)", "creates u"),
    "another schema": ("postgresql", "CREATE TABLE other.t (a INT)", "creates other.t"),
    "another case": ("postgresql", 'CREATE TABLE "T" (a INT)', "creates T"),
    "comment elsewhere": ("postgresql", "CREATE TABLE t (a INT); COMMENT ON TABLE kept IS 'x'", "comments on kept"),
    "query": ("postgresql", "CREATE TABLE t (a) AS WITH d AS (DELETE FROM kept RETURNING a) TABLE d", "with AS"),
    "partition": ("postgresql", "CREATE TABLE t PARTITION OF kept DEFAULT", "PARTITION"),
    "child": ("postgresql", "CREATE TABLE t (b INT) INHERITS (kept)", "INHERITS"),
    "comment that runs": ("mysql", "CREATE TABLE t (a INT) /*!50000 SELECT 1 AS a */", "/*!"),
    "after an escape": ("postgresql", "CREATE TABLE t (a TEXT DEFAULT E'\\''); DROP TABLE kept; --')", "DROP TABLE"),
    "after a backslash": ("postgresql", "CREATE TABLE t (a TEXT DEFAULT '\\'); DROP TABLE kept", "DROP TABLE"),
    "after dollars": ("postgresql", "CREATE TABLE t (a TEXT DEFAULT $$'$$); DROP TABLE kept; --'", "DROP TABLE"),
    "nothing": ("mysql", "-- to do", "no CREATE TABLE"),
}


@cases(("system", "sql", "words"), REFUSED)
def test_anything_but_the_steps_table_is_refused(penstock, new_database, system, sql, words):
    target = new_database(system)
    target.create("kept", "a INT", [(1,)])
    document = pipeline(target, target, {"table": "kept"}, {"create": {"sql": sql}})
    penstock.run(document).failed(words, codes=(2,))
    (penstock.folder / "edited.sql").write_text(sql)
    document = pipeline(target, target, {"table": "kept"})
    ddl(penstock, document, "--execute", "--sql-file", "edited.sql").failed(words, codes=(2,))
    assert (target.tables(), target.rows("kept")) == (["kept"], [(1,)])


@between(("mariadb", "duckdb"))
def test_duckdb_gets_its_schema_too(penstock, source, target):
    source.create("t", PAIR)
    ddl(penstock, pipeline(source, target, write={"table": "raw.t"}), "--execute").succeeded()
    assert target.query("SELECT * FROM raw.t") == []
