import os
from pathlib import Path

from ..cases import TARGET_TABLE, Target
from .mover import Job, Launch, Mover, output_of


class Penstock(Mover):
    name = "penstock"

    def __init__(self, arguments: list[str]) -> None:
        self.program = str(Path(os.environ["PENSTOCK_BIN"]).resolve())
        self.arguments = arguments

    def install(self) -> str:
        return " ".join([output_of([self.program, "--version"]).removeprefix("penstock "), *self.arguments])

    def launch(self, job: Job) -> Launch:
        workload = job.case.workload
        tables = f"shard_[0001-{workload.shards:04}]" if workload.shards > 1 else workload.name
        command = [self.program, "copy", job.source_url, job.target_url, "--table", tables, "--to", TARGET_TABLE]
        if job.case.target == Target.UPSERT:
            command += ["--mode", "upsert"]
        return Launch([*command, "--json", *self.arguments])
