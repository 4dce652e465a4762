from ..cases import TARGET_TABLE, Target
from ..workloads import KEY
from .mover import CORES, Job, Launch, Peer, shard_notes

STRATEGIES = {Target.NEW: "replace", Target.KEYED: "append", Target.BARE: "append", Target.UPSERT: "merge"}


class Ingestr(Peer):
    name = package = "ingestr"

    def launch(self, job: Job) -> Launch:
        case, workload = job.case, job.case.workload
        command = [
            f"{self.prefix}/bin/ingestr",
            "ingest",
            f"--source-uri={job.source_url}",
            f"--source-table={job.source_schema}.{workload.relation}",
            f"--dest-uri={job.target_url}",
            f"--dest-table={job.target_schema}.{TARGET_TABLE}",
            f"--incremental-strategy={STRATEGIES[case.target]}",
            f"--extract-parallelism={CORES}",
            "--no-load-timestamp",
            "--progress=log",
            "--yes",
        ]
        if case.target in (Target.NEW, Target.UPSERT):
            command += [f"--primary-key={column}" for column in workload.key]
        if not workload.has_integer_id and case.direction == "pg-my":
            command.append(f"--columns={KEY}:varchar(36)")
        if workload.has_integer_key and workload.shards == 1 and workload.scales:
            command.append(f"--extract-partition-by={KEY}")
        return Launch(command, {"INGESTR_DISABLE_TELEMETRY": "true", "DISABLE_TELEMETRY": "true"}, shard_notes(case))
