"""Text as people paste it gives the right value, or an error that says what to change."""

import csv
import json

from support.routes import cases


@cases(
    ("text", "words"),
    {
        "? in a list": ("layout: [a?b]", "quotes around a value that holds ?"),
        "URL in a map": ("connections: {a: mysql://db1/shop?sslmode=require}", "quotes around a value that holds ?"),
        "parameter in a map": ("params: {a: ${b}}", "quotes around a value that holds ${...}"),
        "range in a map": ("steps: [{table: t_[1-9]}]", "quotes around a value that holds ${...} or [...]"),
        "Windows path": ('name: "C:\\Users\\etl"', "write \\ as \\\\"),
        "full-width colon": ("name：a\nmode: batch", "full-width"),
    },
)
def test_yaml(penstock, text, words):
    (penstock.folder / "pipeline.yaml").write_text(text)
    penstock("check", "pipeline.yaml", "--offline").refused(words)


@cases(
    ("sql", "words"),
    {
        "no-break space": ("CREATE\u00a0TABLE t (id INT)", "no-break"),
        "full-width parentheses": ("CREATE TABLE t （id INT）", "holds （"),
        "curly quotes": ("CREATE TABLE t (“id” INT)", "holds “"),
        "code fence": ("```sql\nCREATE TABLE t (id INT)\n```", "remove any ``` line"),
        "MySQL's quotes": ("CREATE TABLE `t` (id INT)", "double quotes"),
        "no semicolon": ("CREATE TABLE t (id INT)\nCOMMENT ON TABLE t IS 'a'", "lacks a ;"),
        "marks inside quotes": ("CREATE TABLE t (id INT); COMMENT ON TABLE t IS '（“a”）' -- （b）", None),
    },
)
def test_create_sql(penstock, sql, words):
    steps = [
        {"name": "in", "type": "input", "query": "SELECT 1 AS id"},
        {"name": "out", "type": "output", "from": "in", "connection": "d", "table": "t", "create": {"sql": sql}},
    ]
    result = penstock.run({"connections": {"d": "duckdb:d.duckdb"}, "steps": steps})
    result.refused(words) if words else result.succeeded(rows=1)


@cases(
    ("text", "outcome"),
    {
        "NumPy": ("[ 0.5  -1.25  3.  ]", [0.5, -1.25, 3]),
        "NumPy, over two lines": ("[ 5.00e-01 -1.25e+00\n  3.00e+00]", [0.5, -1.25, 3]),
        "NumPy, cut short": ("[0.5 ... 3. ]", "as NumPy prints a long array"),
        "decimal commas": ("[0,5 1,25]", "such as [0.5,-1]"),
        "no brackets": ("0.5,1,2", "such as [0.5,-1]"),
    },
)
def test_vector(penstock, text, outcome):
    with (penstock.folder / "in.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows([("id", "v"), (1, text)])
    steps = [
        {"name": "in", "type": "input", "path": "in.csv", "fields": [{"name": "v", "type": "vector(3)"}]},
        {"name": "out", "type": "output", "from": "in", "path": "out.jsonl"},
    ]
    result = penstock.run({"steps": steps})
    if isinstance(outcome, str):
        result.failed(outcome)
    else:
        result.succeeded(rows=1)
        assert json.loads((penstock.folder / "out.jsonl").read_text()) == {"v": outcome}
