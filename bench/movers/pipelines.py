"""Penstock's pipeline for each case with a step."""

from .. import tables
from ..cases import TARGET_TABLE
from ..steps import COMPUTE, JOINED_STEP, SPILL
from ..workloads import KEY
from .mover import Job

_INPUTS_PER_BUDGET = 10
# Keeps a trial at a small scale from failing for a budget that no join fits in.
_LEAST_BUDGET_MB = 32


def pipeline(job: Job) -> dict[str, object]:
    case = job.case
    connections = {"source": job.source_url, "target": job.target_url}
    origin = {"path": str(job.file)} if job.file else {"connection": "source", "table": case.workload.name}
    steps: list[dict[str, object]] = [{"name": "lines", "type": "input", **origin}]

    def add(name: str, step_type: str, options: dict[str, object]) -> None:
        steps.append({"name": name, "type": step_type, "from": steps[-1]["name"], **options})

    if case.step == COMPUTE:
        add("kept", "filter", {"where": COMPUTE.where})
        add("computed", "compute", {"fields": {column.name: column.formula for column in COMPUTE.added}})
    if joined := job.joined:
        connections["second"] = joined.server.url_of(joined.database)
        steps.append({"name": JOINED_STEP, "type": "input", "connection": "second", "table": joined.table})
        add("paired", "join", {"from": ["lines", JOINED_STEP], "kind": "inner", "match": {joined.on: KEY}})
    add("stored", "output", {"connection": "target", "table": TARGET_TABLE})
    # In bytes, since the report's MB is 10^6 and a pipeline's is 2^20.
    settings = {"settings": {"memory": _budget_mb(job) * 10**6}} if case.step == SPILL else {}
    return {"connections": connections, **settings, "steps": steps}


def pipeline_notes(job: Job) -> list[str]:
    if job.case.step != SPILL:
        return []
    inputs_mb, budget_mb = _inputs_mb(job), _budget_mb(job)
    return [f"inputs of {inputs_mb:.0f} MB are {inputs_mb / budget_mb:.1f} times the budget of {budget_mb} MB"]


def _inputs_mb(job: Job) -> float:
    return 2 * tables.source_bytes(job.source, job.case) / 1e6


def _budget_mb(job: Job) -> int:
    return max(_LEAST_BUDGET_MB, int(_inputs_mb(job) / _INPUTS_PER_BUDGET))
