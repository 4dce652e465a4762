"""Penstock's pipeline for each case with a step."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .. import tables
from ..cases import TARGET_TABLE, Target
from ..steps import FIRST_STEP, JOINED_STEP, SPILL
from ..systems import Stopover
from ..workloads import KEY
from .mover import Job

_INPUTS_PER_BUDGET = 10
# Keeps a trial at a small scale from failing for a budget that no join fits in.
_LEAST_BUDGET_MB = 32
_LARGE_ROWS_BUDGET = "4GB"


class _Draft:
    def __init__(self) -> None:
        self.connections: dict[str, str] = {}
        self.steps: list[dict[str, object]] = []

    def place(self, name: str, url: str, table: str, file: Path | None = None) -> dict[str, object]:
        if file and file.suffix != ".duckdb":
            return {"path": str(file)}
        self.connections[name] = f"duckdb://{file}" if file else url
        return {"connection": name, "table": table}

    def start(self, origin: Mapping[str, object], name: str = FIRST_STEP) -> None:
        self.steps.append({"name": name, "type": "input", **origin})

    def add(self, step: Mapping[str, object]) -> None:
        self.steps.append({"name": f"step{len(self.steps)}", "from": self.steps[-1]["name"], **step})

    def read_source(self, job: Job) -> None:
        self.start(self.place("source", job.source_url, job.case.workload.relation, job.file))

    def write_target(self, job: Job) -> None:
        output = self.place("target", job.target_url, TARGET_TABLE, job.written_file)
        if "table" in output:
            output |= {"create": True, "mode": "upsert" if job.case.target == Target.UPSERT else "insert"}
        self.add({"type": "output", **output})

    def read(self, system: Stopover) -> None:
        self.start({**self.place("system", system.url, TARGET_TABLE), **system.reading})

    def write(self, system: Stopover) -> None:
        self.add({"type": "output", **self.place("system", system.url, TARGET_TABLE), "create": True, **system.writing})

    def document(self, **settings: object) -> dict[str, Any]:
        return {"connections": self.connections, "settings": settings, "steps": self.steps}


def pipeline(job: Job) -> dict[str, Any]:
    step = job.case.step
    if step and step.from_system:
        return out_of_system(job)
    if step and step.to_system:
        return into_system(job)
    draft = _Draft()
    draft.read_source(job)
    for stage in step.stages if step else ():
        draft.add({**stage, "url": job.system.url} if job.system and stage["type"] == "embed" else stage)
    if joined := job.joined:
        draft.start(draft.place("second", joined.server.url_of(joined.database), joined.table), JOINED_STEP)
        draft.add({"type": "join", "from": [FIRST_STEP, JOINED_STEP], "kind": "inner", "match": {joined.on: KEY}})
    draft.write_target(job)
    if step == SPILL:
        # In bytes, since the report's MB is 10^6 and a pipeline's is 2^20.
        return draft.document(memory=_budget_mb(job) * 10**6)
    return draft.document(memory=_LARGE_ROWS_BUDGET) if _has_large_rows_in_duckdb(job) else draft.document()


def into_system(job: Job) -> dict[str, Any]:
    assert job.system
    draft = _Draft()
    draft.read_source(job)
    if job.system.computed:
        draft.add({"type": "compute", "fields": job.system.computed})
    draft.write(job.system)
    return draft.document()


def out_of_system(job: Job) -> dict[str, Any]:
    assert job.system
    draft = _Draft()
    draft.read(job.system)
    draft.write_target(job)
    return draft.document()


def creation(system: Stopover) -> dict[str, Any]:
    draft = _Draft()
    draft.start({"query": system.model})
    draft.write(system)
    return draft.document()


def pipeline_notes(job: Job) -> list[str]:
    if job.case.step != SPILL:
        return [f"needs memory: {_LARGE_ROWS_BUDGET}"] if _has_large_rows_in_duckdb(job) else []
    inputs_mb, budget_mb = _inputs_mb(job), _budget_mb(job)
    return [f"inputs of {inputs_mb:.0f} MB are {inputs_mb / budget_mb:.1f} times the budget of {budget_mb} MB"]


def _has_large_rows_in_duckdb(job: Job) -> bool:
    """In its own files, in Parquet and after a filter, DuckDB holds 2,048 rows at a time, however large."""
    step = job.case.step.name if job.case.step else ""
    return job.case.workload.name == "values10mb" and step in ("sql", "from-parquet", "from-duckdb", "to-duckdb")


def _inputs_mb(job: Job) -> float:
    return 2 * tables.source_bytes(job.source, job.case) / 1e6


def _budget_mb(job: Job) -> int:
    return max(_LEAST_BUDGET_MB, int(_inputs_mb(job) / _INPUTS_PER_BUDGET))
