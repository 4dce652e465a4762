import json

from ..cases import TARGET_TABLE, Engine, Target
from ..workloads import KEY
from .mover import Job, Launch, Peer, shard_notes

MODES = {Target.NEW: "full-refresh", Target.KEYED: "truncate", Target.BARE: "truncate", Target.UPSERT: "incremental"}


class Sling(Peer):
    name = "sling"
    package = "sling-linux-amd64"

    def launch(self, job: Job) -> Launch:
        case = job.case
        command = [
            str(next(self.prefix.glob(f"lib/python*/site-packages/sling_linux_amd64/bin/{self.package}"))),
            "run",
            f"--src-conn={_without_tls(job.source_url)}",
            f"--src-stream={job.source_schema}.{case.workload.relation}",
            f"--tgt-conn={_without_tls(job.target_url)}",
            f"--tgt-object={job.target_schema}.{TARGET_TABLE}",
            f"--mode={MODES[case.target]}",
        ]
        if case.target == Target.NEW:
            command.append(f"--tgt-options={json.dumps({'table_keys': {'primary': [KEY]}})}")
        if case.target == Target.UPSERT:
            command.append(f"--primary-key={KEY}")
        environment = {
            "SLING_DISABLE_TELEMETRY": "true",
            "SLING_LOADED_AT_COLUMN": "false",
            "SLING_DIRECT_INSERT": "false" if case.target == Target.UPSERT else "true",
        }
        return Launch(command, environment, shard_notes(case))


def _without_tls(url: str) -> str:
    return f"{url}?sslmode=disable" if url.startswith(Engine.POSTGRESQL) else url
