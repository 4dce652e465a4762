"""Pipeline files: their documentation and schema, and parameters and field lists on real databases."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from support.program import pipeline
from support.routes import between, cases, every_input

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "docs/pipeline.schema.json").read_text())


def documented_pipelines():
    pages = [ROOT / "docs/pipeline.md", *ROOT.glob("README.md")]
    blocks = [block for page in pages for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)]
    return [block for block in blocks if "\nsteps:" in block] + [p.read_text() for p in ROOT.glob("examples/*.yaml")]


@cases(
    ("name", "command"),
    {
        "schema": ("pipeline.schema.json", "schema"),
        "page": ("options.md", "schema --markdown"),
        "systems": ("systems.md", "systems"),
    },
)
def test_generated_file_is_current(penstock, name, command):
    generated = penstock(*command.split()).succeeded().stdout
    assert (ROOT / "docs" / name).read_text() == generated, f"run: penstock {command} > docs/{name}"


def test_documented_pipelines_are_valid(penstock):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    assert documented_pipelines()
    for text in documented_pipelines():
        for name in re.findall(r"\$\{env:(\w+)}", text):
            penstock.environment[name] = "mysql://db1/shop" if name.endswith("_URL") else "x"
        (penstock.folder / "example.yaml").write_text(text)
        penstock("check", "example.yaml", "--offline").succeeded()
        jsonschema.validate(yaml.safe_load(text), SCHEMA)


def test_example_of_each_option_is_valid(penstock):
    def examples(group):
        return {key: option["examples"][0] for key, option in group["properties"].items() if "examples" in option}

    reading, writing, *transforms = SCHEMA["properties"]["steps"]["items"]["anyOf"]
    document = examples(SCHEMA) | {"settings": examples(SCHEMA["properties"]["settings"])}
    document["connections"]["warehouse"] = document["connections"]["shop"]
    document["steps"] = [examples(reading), examples(writing) | {"name": "out"}]
    document["steps"].append(examples(reading) | {"name": "customers"})
    document["steps"] += [examples(step) | {"name": f"step{number}"} for number, step in enumerate(transforms)]
    penstock.environment |= dict.fromkeys(["FIELD_KEY", "MASK_KEY", "OPENAI_API_KEY"], "00" * 16)
    jsonschema.validate(document, SCHEMA)
    # No step takes all its options at once, but nothing else may be wrong.
    problems = penstock("check", penstock.save(document), "--offline", "--json").summary["problems"]
    assert [
        p["message"]
        for p in problems
        if not re.search("together with|does not apply|applies only|takes no upsert", p["message"])
    ] == []


@pytest.mark.parametrize("write", [{"mod": "insert"}, {"mode": "merge"}, {"batch": {"rows": 0}}, {"from": None}])
def test_schema_and_check_refuse_the_same(penstock, write):
    document = pipeline("duckdb:a.duckdb", "duckdb:b.duckdb", write=write)
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(document)
    penstock("check", penstock.save(document), "--offline").failed(codes=(2,))


@pytest.mark.parametrize("command", ["check", "run"])
def test_problems_have_their_places(penstock, command):
    (penstock.folder / "job.yaml").write_text("settings:\n  concurency: 2\n  memory: lots\n")
    result = penstock(command, "job.yaml", "--json").failed(codes=(2,))
    assert "job.yaml:2:3: error: unknown key 'concurency' in 'settings'; did you mean 'concurrency'?" in result.stderr
    assert [tuple(problem["position"].values()) for problem in result.summary["problems"]] == [(1, 1), (2, 3), (3, 11)]


def test_paths_start_at_the_file(penstock, new_database):
    target = new_database("duckdb")
    (penstock.folder / "jobs").mkdir()
    (penstock.folder / "jobs/in.csv").write_text("id,code\n1,007\n")
    (penstock.folder / "jobs/job.yaml").write_text(
        f"connections: {{db: 'duckdb:../{target.path.name}'}}\n"
        "steps:\n"
        "- {name: a, type: input, path: in.csv, fields: 'code,String;id,Long'}\n"
        "- {name: b, type: output, from: a, connection: db, table: t, create: true}\n"
    )
    penstock("run", "jobs/job.yaml", "--json").succeeded(rows=1)
    assert target.rows() == [("007", 1)]


@every_input
def test_bare_parameter_suits_every_type(penstock, source, target):
    columns = "id BIGINT, n INT, d DATE, s VARCHAR(8)"
    source.create("t", columns, [(2**53 + i, 20240131, "2024-01-31", "007") for i in (0, 1)])
    source.insert("t", [(2**53 + 1, 20240131, "2024-01-31", "7")])
    query = (
        "SELECT id FROM t WHERE id = ${id} AND n = ${bizdate} AND s = ${s} "
        "AND d = ${yyyy-mm-dd} AND d > DATE '$[yyyy-mm-dd]' - INTERVAL ${days} DAY LIMIT ${days}"
    )
    document = pipeline(source, target, {"query": query}, {"create": True}) | {"params": {"s": "007", "days": 5}}
    penstock.run(document, "--bizdate", "20240131", "-p", f"id={2**53 + 1}").succeeded(rows=1)
    assert target.rows() == [(2**53 + 1,)]


@between(("mariadb", "postgresql"))
def test_parameter_stays_a_value_in_every_kind_of_quotes(penstock, source, target):
    value = "a'b\\'$$ \" ${x} --"
    source.create("t", "id INT")
    target.create("log", "note TEXT")
    after = [f"INSERT INTO log VALUES ({form})" for form in ("${v}", "'${v}'", "E'${v}'", "U&'${v}'", "$$${v}$$")]
    after.append("DO $$ BEGIN INSERT INTO log VALUES ('${v}'); END $$")
    penstock.run(pipeline(source, target, write={"create": True, "after": after}), "-p", f"v={value}").succeeded()
    assert target.rows("log") == [(value,)] * len(after)


@between(("mariadb", "postgresql"))
def test_field_lists_choose_and_create(penstock, source, target):
    source.create("t", "id INT, unused INT, price DECIMAL(6,2)", [(1, 0, 2.5)])
    read = {"fields": "2,price,money_of_our_own\n1,id,varchar(9),String"}
    write = {"create": True, "fields": "CREATE TABLE x (price decimal(10,2) COMMENT 'net', id bigint PRIMARY KEY,);"}
    penstock.transfer(source, target, read, write).succeeded(rows=1)
    assert target.rows() == [(2.5, 1)]
    assert target.primary_key() == ["id"]
    assert target.columns()["price"].comment == "net"


def test_backslash_n_in_double_quotes_is_refused(penstock):
    output = '{name: o, type: output, from: t, path: out.csv, null_text: "\\N"}'
    (penstock.folder / "p.yaml").write_text(f"steps:\n- {{name: t, type: input, query: SELECT 1}}\n- {output}\n")
    penstock("run", "p.yaml").failed("p.yaml:3", "single quotes", codes=(2,))
