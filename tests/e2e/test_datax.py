"""DataX jobs against real servers. DataX itself is not run: the expected values follow its source."""

import gzip
import hashlib
from datetime import UTC, datetime

import pytest

from harness.servers import PASSWORD
from harness.tablestore import INSTANCE, KEY_ID, Tablestore
from support.jobs import Jobs, constants, jdbc_url, job, plugin, reader, writer
from support.milvus import with_milvus

ROWS = "id INT PRIMARY KEY, v VARCHAR(20)"


@pytest.fixture
def jobs(penstock):
    return Jobs(penstock)


@pytest.fixture
def mysql(new_database):
    return new_database("mysql")


@pytest.fixture
def postgresql(new_database):
    return new_database("postgresql")


def test_a_job_and_its_import_give_the_same_rows(jobs, penstock, mysql, postgresql):
    for number in (8, 9, 10):
        mysql.create(f"t_{number:02}", f"{ROWS}, day INT", [(number, f"v{number}", 1), (number + 100, "other", 2)])
    postgresql.create("t", "a INT PRIMARY KEY, origin TEXT, b TEXT, c INT, d TEXT", [(1, "old", "", 0, "")])
    postgresql.create("log", "n INT")
    columns = ["`id`", "'shop' as origin, v", "id", "null"]
    document = job(
        reader(mysql, "t_[10-08]", column=columns, where="day = $day；", splitPk="id"),
        writer(postgresql, "T", column=["a", "origin", '"b"', "c", "d"], preSql=["delete from @table"], batchSize="2",
               postSql=["insert into log select count(*) from @table where a > ${least}"]),
        speed={"channel": "3"},
    )  # fmt: skip
    expected = [(number, "shop", f"v{number}", number, None) for number in (8, 9, 10)]
    jobs.run(document, "-p", "-Dday=1 -Dleast=8", "--json").succeeded(rows=3)
    assert postgresql.rows() == expected

    imported = jobs.imported(document).succeeded()
    assert ("table: t_[08-10]" in imported.stdout, "split_key: id" in imported.stdout) == (True, True)
    for database in (mysql, postgresql):
        assert f"environment variable {database.name.upper()}_PASSWORD" in imported.stderr
        penstock.environment[f"{database.name.upper()}_PASSWORD"] = PASSWORD
    (penstock.folder / "job.yaml").write_text(imported.stdout)
    penstock("run", "job.yaml", "-p", "day=1", "-p", "least=9", "--json").succeeded(rows=3)
    assert (postgresql.rows(), postgresql.rows("log")) == (expected, [(1,), (2,)])


def test_the_source_evaluates_column_expressions(jobs, postgresql):
    for table in ("t0", "t1"):
        postgresql.create(table, ROWS, [(1, table), (2, "no")])
    columns = ["id + 1", "upper(v)", "upper(v || ',')", "CASE WHEN id = 1 THEN 'y' END", "'a'", "'b'", "v AS w"]
    assert jobs.printed(job(reader(postgresql, "t[0-1]", column=columns, where="id = 1 -- one"))) == [
        ["2", table.upper(), f'"{table.upper()},"', "y", "a", "b", table] for table in ("t0", "t1")
    ]


def test_queries_and_connections_are_paired_by_position(jobs, mysql, new_database):
    other = new_database("mariadb")
    reading = reader(mysql, querySql=["select 'x' as a, 'y' as b;", "select 'p' as b, 'q' as a"])
    reading["parameter"]["connection"].append({"jdbcUrl": [jdbc_url(other)], "querySql": ["select 'm', 'n'"]})
    assert sorted(jobs.printed(job(reading))) == [["m", "n"], ["p", "q"], ["x", "y"]]


@pytest.mark.parametrize("system", ["mysql", "postgresql"])
def test_a_query_may_repeat_a_column_name(jobs, new_database, system):
    database = new_database(system)
    database.create("t", ROWS, [(1, "a"), (2, "b")])
    query = "select a.id, b.id, a.v, b.v, 'x', 'x' from t a join t b on b.id = a.id + 1"
    assert jobs.printed(job(reader(database, querySql=[query]))) == [["1", "2", "a", "b", "x", "x"]]


def test_unequal_numbers_of_columns_write_nothing(jobs, mysql):
    mysql.create("t", "id INT", [(1,)])
    mysql.create("u", "a INT, b INT")
    jobs.run(job(reader(mysql), writer(mysql, "u", column=["a", "b"]))).refused("1 input fields for the 2")
    jobs.run(job(reader(mysql, column=["id"]), writer(mysql, "u", column=["a", "b"]))).refused("paired by position")
    assert mysql.rows("u") == []


def test_each_of_several_tables_goes_to_its_own(jobs, mysql):
    for number in (0, 1):
        mysql.create(f"t{number}", ROWS, [(number, "v")])
        mysql.create(f"u{number}", ROWS, [(9, "old")])
    jobs.run(job(reader(mysql, "t0,t1"), writer(mysql, "u[0-1]", preSql=["truncate @table"]))).succeeded()
    assert (mysql.rows("u0"), mysql.rows("u1")) == ([(0, "v")], [(1, "v")])
    jobs.run(job(reader(mysql, "t0"), writer(mysql, "u[0-1]"))).refused("the writer has 2 tables")


@pytest.mark.parametrize(
    ("columns", "mode", "expected"),
    [
        (ROWS, "replace", [(1, "new")]),
        ("id INT UNIQUE, v TEXT, serial INT AUTO_INCREMENT PRIMARY KEY", "UPDATE", [(1, "new")]),
        ("id INT UNIQUE, v TEXT", "update (id)", [(1, "new")]),
        ("id INT, v TEXT", "replace", [(1, "new"), (1, "old")]),
    ],
)
def test_write_modes_follow_the_tables_keys(jobs, mysql, columns, mode, expected):
    mysql.create("t", columns)
    mysql.execute("INSERT INTO t (id, v) VALUES (1, 'old')")
    writing = writer(mysql, column=["id", "v"], writeMode=mode, session=["set session sql_mode='ANSI'"])
    jobs.run(job(constants(1, "new"), writing)).succeeded()
    assert sorted(mysql.rows(columns="id, v")) == expected


def test_bad_rows_need_an_error_limit(jobs, mysql, postgresql):
    mysql.create("t", ROWS, [(1, "a"), (2, "too long"), (3, "c"), (4, "d")])
    postgresql.create("t", "id INT, v VARCHAR(1)")
    plugins = reader(mysql), writer(postgresql)
    jobs.run(job(*plugins)).failed("too long", "job.setting.errorLimit")
    jobs.run(job(*plugins, errorLimit={"record": 0, "percentage": 1})).failed("too long")
    jobs.run(job(*plugins, errorLimit={"percentage": "0.2"})).failed("20%")
    assert postgresql.rows() == []
    assert jobs.run(job(*plugins, errorLimit={"record": "1"}), "--json").succeeded().summary["rows_rejected"] == 1


def test_times_keep_the_local_clock_and_zero_dates_become_null(jobs, mysql, postgresql):
    mysql.create("t", "zoned TIMESTAMP, plain DATETIME, zero DATE")
    mysql.execute(
        "SET sql_mode = ''", "INSERT INTO t VALUES ('2024-01-01 00:00:00', '2024-01-01 08:00:00', '0000-00-00')"
    )
    postgresql.create("t", "plain TIMESTAMP, zoned TIMESTAMPTZ, zero DATE")
    jobs.run(job(reader(mysql), writer(postgresql))).succeeded()
    assert postgresql.rows() == [(datetime(2024, 1, 1, 8), datetime(2024, 1, 1, tzinfo=UTC), None)]
    elsewhere = job(reader(mysql)) | {"common": {"column": {"timeZone": "GMT-3:30"}}}
    assert jobs.printed(elsewhere) == [["2023-12-31 20:30:00", "2024-01-01 08:00:00", "null"]]


def test_a_time_that_the_clocks_skip_or_repeat_is_a_bad_row(jobs, postgresql):
    postgresql.create("t", "at TIMESTAMPTZ")

    def load(time):
        berlin = {"common": {"column": {"timeZone": "Europe/Berlin"}}}
        return jobs.run(job(constants(time), writer(postgresql)) | berlin)

    for time in ("2023-03-26 02:30:00", "2023-10-29 02:30:00"):
        load(time).failed("skipped or repeated")
    for time in ("2023-01-01 01:00:00", "2023-07-01 02:00:00", "2023-10-29 01:00:00+01"):
        load(time).succeeded()
    assert postgresql.rows() == [(datetime(2023, *day, tzinfo=UTC),) for day in ((1, 1), (7, 1), (10, 29))]


def transformer(name, index, *paras):
    return {"name": f"dx_{name}", "parameter": {"columnIndex": index, "paras": [*paras]}}


MD5 = [hashlib.md5(text.encode()).hexdigest().upper() for text in ("数据abc", "xy", "")]
TRANSFORMERS = [
    (("substr", 1, "1", "2"), ["据a", "y", "null"]),
    (("pad", 1, "l", "4", "01"), ["数据ab", "01xy", "0101"]),
    (("pad", 0, "R", "3", "'"), ["数据abc", "xy", "null"]),
    (("replace", 1, "2", "2", "**"), ["数据**c", "xy**", "null"]),
    (("digest", 1, "md5", "toUpperCase"), MD5),
    (("filter", 0, ">", "9"), ["数据abc", "xy"]),
    (("filter", 0, "<=", "9"), ["null"]),
    (("filter", 1, "=", "xy"), ["数据abc", "null"]),
    (("filter", 1, "=", "null"), ["数据abc", "xy"]),
    (("filter", 1, "!=", "xy"), ["xy"]),
    (("filter", 1, "!=", "null"), ["null"]),
    (("filter", 1, "like", "x."), ["数据abc", "null"]),
    (("filter", 1, "not like", "x.?"), ["xy"]),
]


def test_transformers(jobs, postgresql):
    postgresql.create("t", ROWS, [(1, "数据abc"), (9, "xy"), (10, None)])
    for call, expected in TRANSFORMERS:
        assert [row[1] for row in jobs.printed(job(reader(postgresql), transformers=[transformer(*call)]))] == expected
    late = job(reader(postgresql, column=["id", "v"]), transformers=[transformer("substr", 1, "3", "9")])
    jobs.run(late).failed("ends before position 3", "id=9")


def test_streamreader_gives_each_channel_its_rows(jobs):
    columns = [
        {"type": "date", "value": "1949/10/01", "dateFormat": "yyyy/MM/dd"},
        {"type": "bool", "value": True},
        {"type": "bytes", "value": "it's"},
        {"type": "long", "random": "3, 4"},
        {"type": "string", "random": "0,2"},
        {"type": "date", "random": "2022-01-01 00:00:00,2022-01-01 00:00:01"},
        {"type": "bool", "random": "1,1"},
    ]
    rows = jobs.printed(job(plugin("streamreader", column=columns, sliceRecordCount="100"), speed={"channel": 3}))
    assert len(rows) == 300
    values = [set(column) for column in zip(*rows, strict=True)]
    assert values[:4] == [{"1949-10-01 00:00:00"}, {"true"}, {"it's"}, {"3", "4"}]
    assert ({len(text) for text in values[4]}, len(values[5])) == ({0, 1, 2}, 2)
    silent = job(constants(1, count=5), plugin("streamwriter", print="false"))
    jobs.run(silent, "--json").succeeded(rows=5)


def test_text_files_are_read_by_index(jobs, penstock, postgresql):
    folder = penstock.folder / "in"
    folder.mkdir()
    (folder / "a").write_bytes("title\n2024.01.31|7|数|x|0.10\n".encode("gbk"))
    (folder / "b").write_bytes(gzip.compress(b"title\n\\N|8||x|1e2\n"))
    postgresql.create("t", "id INT, day DATE, v TEXT, fixed TEXT, n NUMERIC")
    columns = [
        {"index": 1, "type": "long"},
        {"index": "0", "type": "date", "format": "yyyy.MM.dd"},
        {"index": 2, "type": "String"},
        {"value": "k", "type": "string"},
        {"index": 4, "type": "double"},
    ]
    reading = plugin(
        "txtfilereader",
        path=["in"],
        column=columns,
        fieldDelimiter="|",
        encoding="GBK",
        skipHeader="true",
        nullFormat="\\N",
    )
    jobs.run(job(reading, writer(postgresql))).succeeded()
    assert postgresql.rows(columns="id, day::text, v, fixed, n::text") == [
        (7, "2024-01-31", "数", "k", "0.10"),
        (8, None, "", "k", "100"),
    ]


def test_text_files_are_written_as_asked(jobs, penstock, postgresql):
    def written(mode="truncate", **parameter):
        return job(
            reader(postgresql),
            plugin("txtfilewriter", path="out", fileName="t", writeMode=mode, **parameter),
            errorLimit={"record": 2},
        )

    rows = [(1, "数;据", "2024-01-31 10:00:00"), (2, None, None), (3, "a,b", None), (4, "😀", None)]
    postgresql.create("t", f"{ROWS}, at TIMESTAMP", rows)
    out = penstock.folder / "out"
    jobs.run(written(encoding="GBK", dateFormat="yyyy'年'M'月'dd", header=["a", "b", "c"])).succeeded()
    assert (out / "t").read_bytes().decode("gbk") == "a,b,c\n1,数;据,2024年1月31\n2,null,null\n"
    jobs.run(written(fileFormat="csv", nullFormat="\\N", compress="gzip")).succeeded()
    assert gzip.decompress((out / "t").read_bytes()).decode().splitlines()[1:3] == ["2,\\N,\\N", '3,"a,b",\\N']
    jobs.run(written("nonConflict")).refused("is in the folder")
    for _ in range(2):
        jobs.run(written("append")).succeeded()
    assert len([*out.iterdir()]) == 3
    jobs.run(written()).refused("deletes no other")


@pytest.mark.parametrize("system", ["starrocks", "doris", "selectdb"])
def test_stream_load_follows_the_tables_model(jobs, new_database, system):
    target = new_database(system)
    target.create("keyed", ROWS)
    target.create("detail", "id INT, v VARCHAR(20)")
    url = jdbc_url(target).replace(system, "mysql")
    for table in ("keyed", "detail"):
        writing = plugin(
            f"{system}writer",
            username=target.server.username,
            password=PASSWORD,
            column=["`id`", "v"],
            loadUrl=[f"{target.server.hostname}:{target.server.query.split('http_port=')[1].split('&')[0]}"],
            connection=[{"jdbcUrl": url, "selectedDatabase": target.name, "table": [table]}],
            loadProps={"format": "json", "strip_outer_array": True},
        )
        for value in ("old", "new"):
            jobs.run(job(constants(1, value), writing)).succeeded()
    assert (target.rows("keyed"), sorted(target.rows("detail"))) == ([(1, "new")], [(1, "new"), (1, "old")])


@pytest.mark.parametrize("system", ["oracle", "sqlserver", "db2", "starrocks", "doris"])
def test_other_readers_take_tables_and_queries(jobs, new_database, system):
    source = new_database(system)
    table = "T" if system in ("oracle", "db2") else "t"
    source.create(table, ROWS, [(1, "a"), (2, "it's"), (3, None)])
    address = f"{source.server.hostname}:{source.port}"
    url = {
        "oracle": f"jdbc:oracle:thin:@//{address}/{source.name}",
        "sqlserver": f"jdbc:sqlserver://{address};DatabaseName={source.name}",
        "db2": f"jdbc:db2://{address}/{source.name}",
    }.get(system, f"jdbc:mysql://{address}/{source.name}")

    def read(what, **parameter):
        login = {"username": source.server.username, "password": PASSWORD}
        reading = plugin(f"{system}reader", **login, connection=[{"jdbcUrl": [url], **what}], **parameter)
        return sorted(jobs.printed(job(reading)))

    written = "[t]" if system == "sqlserver" else "t"
    rows = read({"table": [written]}, column=["ID", "v", "'k'"], where="id > 1", splitPk="id")
    assert rows == [["2", "it's", "k"], ["3", "null", "k"]]
    quoted = '"T"' if table == "T" else "t"  # the stand-ins fold no name to capitals
    assert read({"querySql": [f"SELECT v, id FROM {quoted} WHERE id = 1"]}) == [["a", "1"]]


def test_adbpgwriter_takes_its_address_in_parts(jobs, new_database):
    target = new_database("adb-pg")
    target.create("t", ROWS, [(9, "old")])
    place = {"host": target.server.hostname, "port": target.port, "database": target.name, "schema": "public"}
    login = {"username": target.server.username, "password": PASSWORD}
    writing = plugin("adbpgwriter", **place, **login, table="T", column=["v", "id"], preSql=["DELETE FROM @table"])
    jobs.run(job(constants("new", 1), writing)).succeeded()
    assert target.rows() == [(1, "new")]


@with_milvus
def test_milvuswriter_creates_its_collection_and_upserts(jobs, milvus):
    columns = [
        {"name": "id", "type": "Int64", "primaryKey": "true"},
        {"name": "v", "type": "FloatVector", "dimension": "2"},
        {"name": "title", "type": "VarChar", "maxLength": 8},
        {"name": "tags", "type": "Array", "elementType": "Int32", "maxCapacity": 4},
    ]
    place = {"endpoint": f"http://127.0.0.1:{milvus.port}", "database": milvus.name, "collection": "t"}
    writing = plugin("milvuswriter", **place, token=milvus.account, partition="day", column=columns)
    for vector in ("[1,2]", "[0.5,3]"):
        jobs.run(job(constants(1, vector, "a", "[7,8]"), writing)).succeeded()
    assert milvus.rows(fields=("id", "v", "title", "tags"), partition_names=["day"]) == [(1, [0.5, 3], "a", [7, 8])]


def test_tablestore_is_written_and_read(jobs):
    with Tablestore() as store:
        store.create("t", {"id": "INTEGER"})
        store.put("t", {"id": 1, "old": True})
        login = {
            "endpoint": f"http://127.0.0.1:{store.port}",
            "accessId": KEY_ID,
            "accessKey": PASSWORD,
            "instanceName": INSTANCE,
            "table": "t",
        }
        columns = [{"name": "n", "type": "INT"}, {"name": "s", "type": "string"}]
        writing = plugin("otswriter", **login, primaryKey=["id"], column=columns, writeMode="PutRow")
        jobs.run(job(constants(1, "7", 8), writing)).succeeded()
        assert store.items() == [{"id": 1, "n": 7, "s": "8"}]
        columns = [{"name": "n"}, {"type": "STRING", "value": "k"}, {"name": "absent"}]
        whole = {"begin": [{"type": "INF_MIN"}], "end": [{"type": "INF_MAX"}]}
        assert jobs.printed(job(plugin("otsreader", **login, column=columns, range=whole))) == [["7", "k", "null"]]
