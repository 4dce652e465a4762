"""An input reads only the columns that its steps use, and that changes no result."""

import json
from pathlib import Path

import pytest

from support.routes import between, cases
from support.steps import Steps, reading, step, writing

pytestmark = between(("postgresql", "postgresql"), ("mysql", "postgresql"))
WIDTH = 50_000


@pytest.fixture
def steps(penstock, source, target):
    source.create("t", "id INT PRIMARY KEY, k INT, n INT, body TEXT", [(i, i % 2, i, "x" * WIDTH) for i in (1, 2, 3)])
    return Steps(penstock, source, target)


def summing(start="t", **fields):
    return step("aggregate", start, by=["K"], fields=fields or {"total": "sum(n)"})


@cases(
    ("between_steps", "rows", "reads_body"),
    {
        "aggregate": ([summing()], [(0, 2), (1, 4)], False),
        "count": ([step("aggregate", fields={"n": "count(*)"})], [(3,)], False),
        "after other steps": (
            [
                step("filter", "t", "some", where="id > 1"),
                step("compute", "some", "more", fields={"n": "n * 2", "m": "n + 1"}),
                summing("more", total="sum(m)"),
            ],
            [(0, 3), (1, 4)],
            False,
        ),
        "select": ([step("select", keep=["n"], rename={"n": "m"})], [(1,), (2,), (3,)], False),
        "sql": ([step("sql", query="SELECT max(x.n) AS top FROM t x ORDER BY top")], [(3,)], False),
        "used": ([summing(total="max(length(body))")], [(0, WIDTH), (1, WIDTH)], True),
        "star": ([step("sql", query="SELECT count(*) AS c FROM (SELECT DISTINCT * FROM t)")], [(3,)], True),
        "pattern": ([step("sql", query="SELECT max(length(COLUMNS('^bo'))) AS c FROM t")], [(WIDTH,)], True),
        "whole row": ([step("sql", query="SELECT (max(length(t::TEXT)) > 50000)::INT AS c FROM t")], [(1,)], True),
    },
)
def test_result_and_what_is_read(steps, target, between_steps, rows, reads_body):
    summary = steps(*between_steps).succeeded().summary
    assert sorted(target.rows()) == rows
    assert (summary["bytes_read"] > WIDTH) == reads_body


def test_second_reader_gets_every_field(steps, target):
    steps(reading("t"), summing(), writing(table="sums"), step("select", "t", "all"), writing("all", "t")).succeeded()
    assert target.value("SELECT min(length(body)) FROM t") == WIDTH


def test_misspelt_field_is_still_recognised(steps):
    steps(step("select", keep=["boddy"])).refused("boddy", "'body'")


def test_reject_stays_whole(steps):
    broken = step("compute", "t", "broken", fields={"m": "n // (id - 1)"})
    summary = steps(broken, summing("broken"), max_rejects=1).succeeded().summary
    assert len(json.loads(Path(summary["rejects"], "broken.jsonl").read_text())["body"]) == WIDTH
