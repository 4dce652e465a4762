"""What the editor asks of the server while a pipeline is drawn."""

import json
import random
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from harness.api import Client
from support.serving import Project, copying, file_step


def test_demo_runs_the_example_and_serves_it_ready_to_edit(serve):
    server = serve(command=["demo"])
    assert "Ran the example" in server.output
    admin = server.set_up()
    [project] = admin.items("/projects")
    [pipeline] = admin.items(f"/projects/{project['id']}/pipelines")
    assert pipeline["last_run"]["status"] == "succeeded"
    [source] = admin.items("/sources")
    assert source["owner"] == "admin"
    assert [table["name"] for table in admin.items(f"/sources/{source['id']}/tables")] == ["stock"]
    again = admin.ended(admin.post(f"/pipelines/{pipeline['id']}/runs"))
    assert (again["status"], again["steps"]["report"]["rows"]) == ("succeeded", again["rows_written"])

    # The embedded database is open to one process at a time.
    draft = {"text": admin.get(f"/pipelines/{pipeline['id']}")["text"]}
    with ThreadPoolExecutor() as pool:
        checks = pool.map(lambda _: admin.post(f"/projects/{project['id']}/check", **draft)["problems"], range(3))
    assert list(checks) == [[]] * 3

    server.stop()
    server.start()
    assert len(admin.items(f"/projects/{project['id']}/runs")) == 2


def test_the_editor_is_inside_the_program_or_in_a_folder(serve, tmp_path):
    page = Client(serve()).fetch("GET", "/projects/1/anything")
    assert (page.status, page.headers["Content-Type"]) == (200, "text/html; charset=utf-8")
    assert b"<script" in page.body
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]

    (tmp_path / "editor/assets").mkdir(parents=True)
    (tmp_path / "editor/index.html").write_text("mine")
    (tmp_path / "editor/assets/a.js").write_text("code")
    (tmp_path / "outside").write_text("private")
    visitor = Client(serve(tmp_path / "other", command=["serve", "--editor", tmp_path / "editor"]))
    assert "immutable" in visitor.fetch("GET", "/assets/a.js").headers["Cache-Control"]
    assert visitor.fetch("GET", "/assets/b.js").status == 404
    assert {visitor.fetch("GET", path).body for path in ("/", "/../outside", "/%2e%2e/outside")} == {b"mine"}


def test_the_catalog_comes_from_the_declarations(project, penstock):
    catalog = project.admin.get("/catalog")
    schema = json.loads(penstock("schema").stdout)["properties"]["steps"]["items"]["anyOf"]
    assert [[option["name"] for option in step["options"]] for step in catalog["steps"]] == [
        list(step["properties"]) for step in schema
    ]
    options = {(step["type"], option["name"]): option for step in catalog["steps"] for option in step["options"]}
    assert (options["input", "path"]["picker"], options["input", "path"]["systems"]) == ("upload", ["file"])
    assert options["input", "table"]["picker"] == "table"
    assert (options["encrypt", "key"]["picker"], options["encrypt", "key"]["systems"]) == ("source", ["key"])
    systems = {system["system"]: system for system in catalog["systems"]}
    # The editor completes names with these. To StarRocks and Milvus, "Name" would be a text.
    assert [systems[name]["quote"] for name in ("mysql", "starrocks", "oracle", "milvus")] == ["`", "`", '"', ""]
    assert (systems["goldendb"]["default_port"], systems["goldendb"]["stream_input"]) == (8880, False)
    assert systems["postgresql"]["options"] == ["sslmode", "schema"]


def test_any_text_survives_the_way_from_json_to_yaml_and_back(project):
    pieces = [*" \n\t\r#:-,[]{}'\"\\|>&*!%@`?~", "null", "yes", "007", "1.50", "a", "数据", "😀", "${x}", ": "]
    chance = random.Random(7)
    texts = ["".join(chance.choices(pieces, k=chance.randint(0, 5))) for _ in range(1500)]
    steps = [
        {"name": text, "type": "compute", "from": [text], "fields": {text: text, "b": f"a{text}a"}} for text in texts
    ]
    document = {"settings": {"retries": 0}, "steps": steps, "layout": {"a": {"x": -1.5, "y": 20}}}
    converted = project.admin.post("/convert", document=document)
    assert converted["document"] == document
    assert yaml.safe_load(converted["text"]) == document
    typed = project.admin.post("/convert", text="steps: [{type: output, name: 007, table: 12, create: Yes}]")
    assert typed["document"]["steps"] == [{"type": "output", "name": "007", "table": "12", "create": True}]


def test_text_is_kept_as_typed_and_a_second_saver_is_told(project):
    other = project.add_member("mei", "developer")
    text = "# why\nsteps:\n  - {name: a, type: input}   # unfinished\n"
    route = project.add_pipeline({})
    saved = project.admin.put(route, revision=1, text=text)
    assert (saved["text"], saved["document"]) == (text, {"steps": [{"name": "a", "type": "input"}]})
    conflict = other.expect(409, "PUT", route, revision=1, text="steps: []")
    assert "admin has saved" in conflict["error"]["message"]
    assert conflict["current"]["text"] == other.get(route)["text"] == text
    assert other.put(route, revision=2, text="steps: [")["document"] is None

    copy = other.post(f"{route}/duplicate", name="订单 copy")
    other.refused(409, "POST", f"{route}/duplicate", name="订单 copy")
    assert [found["id"] for found in other.items(f"{project.route}/pipelines", q="订单 CO")] == [copy["id"]]
    other.delete(route)
    assert other.get(f"{project.route}/pipelines")["total"] == 1


def test_an_unfinished_graph_has_its_problems_by_step(project):
    project.add_source("source")
    steps = [
        {"name": "a", "type": "input", "connection": "source", "table": "t", "filter": "day = ${day}"},
        {"name": "b", "type": "filter", "from": "a"},
        {"name": "c", "type": "output", "from": "b", "connection": "nowhere", "table": "t", "mode": "merge"},
    ]
    found = project.admin.post(f"{project.route}/validate", document={"params": {"day": None}, "steps": steps})
    assert [(problem["step"], problem["option"]) for problem in found["problems"]] == [
        ("b", None),
        ("c", "connection"),
        ("c", "mode"),
    ]
    assert found["parameters"] == [{"name": "day", "default": None}]
    [problem] = project.admin.post(f"{project.route}/validate", text="steps:\n  - [")["problems"]
    assert "invalid YAML" in problem["message"]


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("json", '[{"index": 1, "name": "id", "type": "int(10)", "mapType": "Long"}, {"index": 2, "name": "姓名"}]'),
        ("text", "1,id,int(10),Long,one\r\n2,姓名,varchar(255),String,two"),
        ("ddl", "CREATE TABLE t (id int(10), `姓名` VARCHAR (50),);"),
    ],
)
def test_pasted_fields(project, form, text):
    parsed = project.admin.post("/fields/parse", text=text)
    assert (parsed["form"], [field["name"] for field in parsed["fields"]]) == (form, ["id", "姓名"])
    assert parsed["fields"][0]["mapType"] == "Long"
    assert "twice" in project.admin.refused(400, "POST", "/fields/parse", text="a,int\na,int")["message"]


def test_a_source_is_tested_step_by_step(project, new_database):
    database = new_database("mysql")

    def steps(url):
        result = project.admin.post("/sources/test", system="mysql", connection={"url": url})
        return [step["status"] for step in result["steps"]]

    assert steps(database.url()) == ["passed"] * 3
    assert steps(database.url(password="wrong")) == ["passed", "failed", "skipped"]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert steps(f"mysql://a@127.0.0.1:{closed.getsockname()[1]}/b") == ["failed", "skipped", "skipped"]


@pytest.mark.parametrize(("source", "target"), [("mysql", "postgresql")], indirect=True)
def test_from_picking_a_table_to_a_verified_run(project, source, target):
    admin = project.admin
    for name in ("t_01", "t_02"):
        source.create(name, "id bigint PRIMARY KEY, note varchar(20)", [(int(name[-1]), "<b>=1</b>")])
    source.create("odd;name", "id int")
    route = f"/sources/{project.add_source('source', source)}"
    project.add_source("target", target)

    assert admin.get(f"{route}/databases")["default"] == source.name
    assert [table["name"] for table in admin.items(f"{route}/tables", q="T_")] == ["t_01", "t_02"]
    assert admin.items(f"{route}/tables", q="t_", exact=1) == []
    [odd] = admin.items(f"{route}/tables", q="odd;name", exact=1)
    assert admin.get(f"{route}/table", table=odd["ref"])["table"]["name"] == "odd;name"
    assert admin.get(f"{route}/table", table="absent")["table"] is None
    matches = admin.items(f"{route}/matches", expression=f"t_[01-02];{odd['ref']}")
    assert [match["same_fields"] for match in matches] == [True, True, False]

    document = copying({"table": "t_[01-02]"}, between=[{"name": "big", "type": "compute", "fields": {"n": "id * 2"}}])
    at_output = {"document": document, "step": "writing"}
    unfinished = {"steps": [*document["steps"][:2], {"name": "writing", "type": "output", "from": "big"}]}
    fields = admin.post(f"{project.route}/fields", document=unfinished, step="writing")["fields"]
    assert [(field["name"], field["map_type"]) for field in fields[:2]] == [("id", "Long"), ("note", "String")]
    preview = admin.post(f"{project.route}/preview", document=unfinished, step="big", rows=1)
    assert preview["rows"] == [["1", "<b>=1</b>", "2"]]

    assert admin.post(f"{project.route}/mapping", **at_output)["target"] is None
    assert admin.post(f"{project.route}/check", document=document)["problems"][0]["step"] == "writing"
    sql = admin.post(f"{project.route}/ddl", **at_output)["sql"]
    failure = admin.refused(422, "POST", f"{project.route}/ddl/execute", sql=sql.replace("bigint", "nope"), **at_output)
    assert "nope" in failure["message"]
    made = admin.post(f"{project.route}/ddl/execute", sql=sql.replace("bigint", "smallint"), **at_output)
    assert made["tables"] == ["t"]
    mapping = admin.post(f"{project.route}/mapping", **at_output)
    assert [(pair["target"], pair["risk"]) for pair in mapping["pairs"][:2]] == [("id", "overflow"), ("note", None)]
    assert mapping["risks"][mapping["input"][0]["type"]]["id"] == "overflow"
    assert admin.post(f"{project.route}/check", document=document)["problems"] == []
    assert target.rows() == []

    pipeline = project.add_pipeline(document)
    project.run(pipeline)
    assert [row[:2] for row in target.rows()] == [(1, "<b>=1</b>"), (2, "<b>=1</b>")]
    assert [entry["action"] for entry in admin.items("/audit", action="ddl")] == ["ddl", "ddl.failed"]


def test_an_export_runs_on_the_command_line_and_an_import_drops_its_passwords(project, penstock, new_database):
    target = new_database("duckdb")
    project.add_source("target")
    project.admin.post("/sources", name="field key", system="key", prod={"password": "ab" * 16})
    masking = [{"name": "hide", "type": "mask", "fields": "a", "key": "field key"}]
    document = copying(file_step("a.csv"), {"create": True}, masking)
    project.upload("a.csv", "a\nx\n")
    exported = project.admin.get(f"{project.add_pipeline(document)}/export")
    assert "abab" not in exported["text"]
    (penstock.folder / "a.csv").write_text("a\nx\n")
    (penstock.folder / "job.yaml").write_text(exported["text"])
    penstock.environment |= {"TARGET_URL": str(target), "SOURCE_2_KEY": "ab" * 16}
    penstock("run", "job.yaml").succeeded()
    preview = project.admin.post(f"{project.route}/preview", document=document, step="hide")
    assert [tuple(row) for row in preview["rows"]] == target.rows()

    text = "name: nightly\nconnections: {shop: 'mysql://u:hunter2@db/x'}\nsteps: []\n"
    imported = Project(project.server, project.admin, name="other")
    reply = imported.admin.post(f"{imported.route}/pipelines", text=text)
    assert (reply["name"], "shop" in reply["notices"][0], "hunter2" in str(reply)) == ("nightly", True, False)
    for broken in (text + "  - [", "just words", "a: b"):
        assert "hunter2" not in str(imported.admin.refused(400, "POST", f"{imported.route}/pipelines", text=broken))


def test_an_export_keeps_sources_apart_that_differ_in_case(project):
    for name in ("shop", "SHOP"):
        project.add_source(name)
    route = project.add_pipeline(copying({"connection": "shop"}, {"connection": "SHOP"}))
    assert len(set(yaml.safe_load(project.admin.get(f"{route}/export")["text"])["connections"].values())) == 2


def test_the_mode_is_no_parameter(project):
    document = copying(mode="${m}", params={"m": "stream"})
    error = project.admin.refused(400, "POST", f"{project.route}/pipelines", name="p", document=document)
    assert "'mode' takes no parameter" in error["message"]
