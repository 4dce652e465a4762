"""Penstock's pipeline for each case with a step."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import tables
from ..cases import TARGET_TABLE, Target
from ..steps import FIRST_STEP, JOINED_STEP, SPILL
from ..workloads import KEY
from .mover import Job

_INPUTS_PER_BUDGET = 10
# Keeps a trial at a small scale from failing for a budget that no join fits in.
_LEAST_BUDGET_MB = 32
_LARGE_ROWS_BUDGET = "4GB"


def pipeline(job: Job) -> dict[str, Any]:
    case = job.case
    connections: dict[str, str] = {}

    def place(name: str, url: str, table: str, file: Path | None) -> dict[str, object]:
        if file and file.suffix != ".duckdb":
            return {"path": str(file)}
        connections[name] = f"duckdb://{file}" if file else url
        return {"connection": name, "table": table}

    origin = place("source", job.source_url, case.workload.relation, job.file)
    steps: list[dict[str, object]] = [{"name": FIRST_STEP, "type": "input", **origin}]

    def add(step: Mapping[str, object]) -> None:
        steps.append({"name": f"step{len(steps)}", "from": steps[-1]["name"], **step})

    for stage in case.step.stages if case.step else ():
        add(stage)
    if joined := job.joined:
        second = place("second", joined.server.url_of(joined.database), joined.table, None)
        steps.append({"name": JOINED_STEP, "type": "input", **second})
        add({"type": "join", "from": [FIRST_STEP, JOINED_STEP], "kind": "inner", "match": {joined.on: KEY}})
    output = place("target", job.target_url, TARGET_TABLE, job.written_file)
    if "table" in output:
        output |= {"create": True, "mode": "upsert" if case.target == Target.UPSERT else "insert"}
    add({"type": "output", **output})
    settings: dict[str, object] = {"memory": _LARGE_ROWS_BUDGET} if _has_large_rows_in_duckdb(job) else {}
    if case.step == SPILL:
        # In bytes, since the report's MB is 10^6 and a pipeline's is 2^20.
        settings["memory"] = _budget_mb(job) * 10**6
    return {"connections": connections, "settings": settings, "steps": steps}


def pipeline_notes(job: Job) -> list[str]:
    if job.case.step != SPILL:
        return [f"needs memory: {_LARGE_ROWS_BUDGET}"] if _has_large_rows_in_duckdb(job) else []
    inputs_mb, budget_mb = _inputs_mb(job), _budget_mb(job)
    return [f"inputs of {inputs_mb:.0f} MB are {inputs_mb / budget_mb:.1f} times the budget of {budget_mb} MB"]


def _has_large_rows_in_duckdb(job: Job) -> bool:
    """DuckDB holds 2,048 rows at a time, however large, and buffers for each column that it stores."""
    step = job.case.step.name if job.case.step else ""
    stores = step in ("sql", "to-parquet", "to-duckdb")
    reads = step.startswith("from-") and step != "from-jsonl"
    return {"values10mb": stores or reads, "columns500": stores}.get(job.case.workload.name, False)


def _inputs_mb(job: Job) -> float:
    return 2 * tables.source_bytes(job.source, job.case) / 1e6


def _budget_mb(job: Job) -> int:
    return max(_LEAST_BUDGET_MB, int(_inputs_mb(job) / _INPUTS_PER_BUDGET))
