import json
import os
from dataclasses import replace
from pathlib import Path

from ..cases import TARGET_TABLE, Case, Target
from ..steps import PLAIN_COPY, VERIFY
from .mover import Job, Launch, Mover, output_of
from .pipelines import pipeline, pipeline_notes


class OwnMover(Mover):
    def __init__(self, arguments: list[str]) -> None:
        self.program = str(Path(os.environ["PENSTOCK_BIN"]).resolve())
        self.arguments = arguments

    def install(self) -> str:
        return " ".join([output_of([self.program, "--version"]).removeprefix("penstock "), *self.arguments])


class Penstock(OwnMover):
    name = "penstock"

    def launch(self, job: Job) -> Launch:
        if job.case.step:
            return self._launch_pipeline(job)
        workload = job.case.workload
        tables = f"shard_[0001-{workload.shards:04}]" if workload.shards > 1 else workload.name
        command = [self.program, "copy", job.source_url, job.target_url, "--table", tables, "--to", TARGET_TABLE]
        if job.case.target == Target.UPSERT:
            command += ["--mode", "upsert"]
        return Launch([*command, "--json", *self.arguments])

    def _launch_pipeline(self, job: Job) -> Launch:
        file = job.scratch / "pipeline.json"
        file.write_text(json.dumps(pipeline(job)))
        run, verify = ([self.program, command, str(file), "--json"] for command in ("run", "verify"))
        if job.case.step == VERIFY:
            return Launch(verify, before=run)
        return Launch(run, job.environment, pipeline_notes(job))


class PlainCopy(Penstock):
    """Penstock's copy of the same source, without the case's step."""

    name = PLAIN_COPY

    def share_of(self, case: Case) -> Case:
        return replace(case, step=None)
