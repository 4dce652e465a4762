"""How the text of a DataX job is read, refused and imported. No database is reached."""

import json

import pytest
import yaml

from support.jobs import PRINT, Jobs, constants, job, plugin

SECRET = "hunter2$word"


@pytest.fixture
def jobs(penstock):
    return Jobs(penstock)


def table_plugin(name, url="jdbc:mysql://127.0.0.1:1/shop", **parameter):
    connection = [{"jdbcUrl": [url] if name.endswith("reader") else url, "table": ["t"]}]
    return plugin(
        name, **{"username": "etl", "password": SECRET, "column": ["id"], "connection": connection} | parameter
    )


def test_a_job_is_read_as_people_save_it(jobs):
    text = """\ufeff// nightly\r
    {job: {/* the "content" */ 'content': [{
      "reader": {"name": "streamreader", "parameter": {"sliceRecordCount": 9, "sliceRecordCount": ${n},
        "column": [{"value": "$a_b/${a}/$ab/\\ud83d\\ude00\\u0001"}, ${more},],}},
      "writer": {"name": "streamwriter", "parameter": {"fieldDelimiter": "\t", "_note": "x"}},
    }], "setting": {"speed": {"channel": "1"}, "errorLimit": 0.0}}, "setting": {}}"""
    result = jobs.run(text, "-p", """-Dn=2 -Da_b='x y' -Dmore='{"value": "${z}"}'""", "-p-Da=1", "-p", "unused=1")
    assert result.succeeded().stdout == "x y/1/$ab/😀\1\t${z}\n" * 2
    assert ("no value is given for $ab" in result.stderr, "variable 'unused'" in result.stderr) == (True, True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"job": {\n  "content": [] "x": 1}}', ["job.json:2:17", "comma"]),
        ('{"job": {"a": "${long}", "b" 1}}', ["job.json:1:30", "colon"]),
        ('{"job": {"password": hunter2}}', ["job.json:1:22", "quotes"]),
        ('{"job": {"password": "hunter2\\N"}}', ["backslash"]),
        ('{"job": {"content": [}', ["bracket"]),
        ('{"job": ' + "[" * 100, ["nested"]),
        ('{"job": {}}', ["'content' is missing"]),
        ('{"job": {"content": [{"reader": [1], "writer": {"name": {"a": 1}}, "transformer": [2]}]}}', ["object"]),
    ],
)
def test_a_mistake_is_reported_at_its_place(jobs, text, words):
    assert "hunter2" not in jobs.run(text, "-p", "-Dlong=" + "x" * 99).failed(*words, codes=(2,)).stderr


def test_all_that_cannot_be_honoured_is_refused_by_name_and_line(jobs):
    document = job(
        table_plugin("mysqlreader", mandatoryEncoding="GBK", splitKey="id"),
        table_plugin(
            "mysqlwriter", writeMode="insert ignore", session=["set foreign_key_checks=0"], **{"*password": "x"}
        ),
        [{"name": "dx_groovy", "parameter": {"code": "return record"}}],
        dryRun=True,
        keyVersion="v1",
    )
    result = jobs.run(document).failed(codes=(2,))
    lines = jobs.file.read_text().splitlines()
    for name, written in [
        *(
            (name, name)
            for name in (
                "mandatoryEncoding",
                "splitKey",
                "insert ignore",
                "*password",
                "dx_groovy",
                "dryRun",
                "keyVersion",
            )
        ),
        ("session", "foreign_key_checks"),
    ]:
        [message] = [line for line in result.stderr.splitlines() if name in line and "error" in line]
        assert written in lines[int(message.split(":")[1]) - 1]
    jobs.run(job(plugin("hdfsreader", path="/x"))).failed("no 'hdfsreader'", "mysqlreader", codes=(2,))
    jobs.run(job(table_plugin("mysqlreader", where="ds = '${day}'"))).failed("undefined parameter 'day'", codes=(2,))
    jobs.run(job(table_plugin("mysqlreader", "jdbc:mysql://h/db?sessionVariables=a"))).failed(
        "sessionVariables", codes=(2,)
    )


@pytest.mark.parametrize(
    ("name", "url", "expected"),
    [
        (
            "mysql",
            f"jdbc:mysql://db:3307/shop?useUnicode=true&useSSL=false&password={SECRET}",
            "mysql://etl@db:3307/shop?useSSL=false",
        ),
        ("drds", "jdbc:mysql://db/shop", "polardb-x://etl@db/shop"),
        ("adbmysql", "jdbc:mysql://db/shop", "adb-mysql://etl@db/shop"),
        ("mysql", "jdbc:goldendb://db/shop", "goldendb://etl@db/shop"),
        ("postgresql", "jdbc:postgresql://db/shop?currentSchema=s", "postgresql://etl@db/shop?currentSchema=s"),
        ("gaussdb", "jdbc:opengauss://db:5432/shop", "opengauss://etl@db:5432/shop"),
        ("oracle", f"jdbc:oracle:thin:other/{SECRET}@//db:1521/shop", "oracle://etl@db:1521/shop"),
        ("oracle", "jdbc:oracle:thin:@db:1521:orcl", "oracle://etl@db:1521/orcl?sid=orcl"),
        ("sqlserver", "jdbc:sqlserver://db:1433;DatabaseName=shop;", "sqlserver://etl@db:1433/shop"),
        ("rdbms", "jdbc:db2://db:50000/shop:currentSchema=S;", "db2://etl@db:50000/shop?currentschema=S"),
        ("rdbms", "jdbc:as400://db/shop", "db2i://etl@db/shop"),
    ],
)
def test_each_systems_writer_becomes_a_valid_pipeline(jobs, penstock, name, url, expected):
    document = job(constants(1), table_plugin(f"{name}writer", url))
    printed = jobs.imported(document).succeeded()
    [connection] = yaml.safe_load(printed.stdout)["connections"].values()
    assert (connection["url"], "hunter2" in printed.stdout + printed.stderr) == (expected, False)
    penstock("check", jobs.file, "--offline").succeeded()


def test_import_refuses_what_a_run_would_and_prints_no_secret_of_a_url(jobs):
    for options in (f"trustStorePassword={SECRET}&x=${{unset}}", "sessionVariables=hunter2"):
        result = jobs.imported(job(table_plugin("mysqlreader", f"jdbc:mysql://db/shop?{options}")))
        assert "hunter2" not in result.failed(options.split("=")[0], codes=(2,)).stdout + result.stderr


def test_milvuswriter_describes_its_collection(jobs, penstock):
    columns = [
        {"name": "id", "type": "Int64", "primaryKey": "true"},
        {"name": "v", "type": "Float16Vector", "dimension": "3"},
        {"name": "tags", "type": "Array", "elementType": "VarChar", "maxLength": 8},
    ]
    writing = plugin(
        "milvuswriter", endpoint="https://milvus.example", token=SECRET, collection="c", column=columns, batchSize=100
    )
    imported = yaml.safe_load(jobs.imported(job(constants(1, "[1,2,3]", "[]"), writing)).succeeded().stdout)
    assert imported["connections"] == {
        "milvus": {"url": "milvus://milvus.example:443/?sslmode=verify-full", "password": "${env:MILVUS_PASSWORD}"}
    }
    output = imported["steps"][-1]
    assert (output["mode"], output["create"], output["batch"]) == ("upsert", True, {"rows": 100})
    assert [field["type"] for field in output["fields"]] == ["bigint", "float16_vector(3)", "varchar(8)[]"]
    penstock("check", jobs.file, "--offline").succeeded()


def test_speed_limits_become_a_throttle_and_give_the_channels(jobs):
    document = job(constants(1), speed={"channel": 9, "record": 1000, "byte": "4096"})
    document["core"] = {"transport": {"channel": {"speed": {"record": 250, "byte": 2048}}}}
    imported = yaml.safe_load(jobs.imported(document).succeeded().stdout)
    throttle = imported["steps"][1]
    assert (imported["settings"], throttle["rows_per_second"], int(throttle["bytes_per_second"])) == (
        {"concurrency": 2},
        1000,
        4096,
    )


def test_a_variable_sets_the_tls_mode_of_urls_that_name_none(jobs):
    document = job(table_plugin("mysqlreader"), table_plugin("mysqlwriter", "jdbc:mysql://db/ods?useSSL=true"))
    connections = yaml.safe_load(jobs.imported(document, "-p", "-Dsslmode=prefer").stdout)["connections"]
    assert [each["url"].split("?")[1] for each in connections.values()] == ["sslmode=prefer", "useSSL=true"]


def test_the_server_imports_a_job_without_its_passwords(project):
    text = json.dumps(
        job(table_plugin("mysqlreader", where="ds = '$day'"), table_plugin("mysqlwriter", "jdbc:mysql://db/ods"))
    )
    reply = project.admin.post(f"{project.route}/pipelines", name="nightly", text=text)
    assert [step["connection"] for step in reply["document"]["steps"]] == ["shop", "ods"]
    assert (reply["document"]["params"], "hunter2" in str(reply), "shop, ods" in reply["notices"][-1]) == (
        {"day": None},
        False,
        True,
    )
    pasted = project.admin.put(f"/pipelines/{reply['id']}", revision=reply["revision"], text=text)
    assert pasted["text"] == reply["text"]
    refusal = project.admin.refused(
        400, "POST", f"{project.route}/pipelines", name="x", text=json.dumps(job(plugin("ftpreader"), PRINT))
    )
    assert "ftpreader" in str(refusal)
