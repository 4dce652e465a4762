from ..cases import TARGET_TABLE, Engine, Target
from ..workloads import KEY
from .mover import CORES, Job, Launch, Peer, shard_notes


class Dlt(Peer):
    name = package = "dlt"

    def launch(self, job: Job) -> Launch:
        case, workload = job.case, job.case.workload
        reading: dict[str, object] = {"conn": job.source_url, "return_type": "arrow_stream"}
        if workload.has_integer_key and workload.shards == 1:
            reading |= {"partition_on": KEY, "partition_num": CORES}
        to_postgresql = case.target_engine == Engine.POSTGRESQL
        merge = {"disposition": "merge", "strategy": "upsert" if to_postgresql else "delete-insert"}
        command = self.script(
            source_url=_for_sqlalchemy(job.source_url),
            relation=workload.relation,
            reading=reading,
            destination="postgres" if to_postgresql else "sqlalchemy",
            target_url=job.target_url if to_postgresql else _for_sqlalchemy(job.target_url),
            schema=job.target_schema,
            table=TARGET_TABLE,
            key=KEY,
            columns={} if workload.has_integer_key or to_postgresql else {KEY: {"data_type": "text", "precision": 36}},
            disposition=merge if case.target == Target.UPSERT else "append",
            file_format="csv" if to_postgresql else "parquet",
        )
        environment = {
            "RUNTIME__DLTHUB_TELEMETRY": "false",
            "DLT_DATA_DIR": str(job.scratch),
            # Files are loaded in parallel, so there must be several.
            "DATA_WRITER__FILE_MAX_ITEMS": "100000",
            "DATA_WRITER__DISABLE_COMPRESSION": "true",
            "DESTINATION__SQLALCHEMY__CREATE_PRIMARY_KEYS": "true",
        }
        return Launch(command, environment, shard_notes(case))


def _for_sqlalchemy(url: str) -> str:
    return url.replace("mysql://", "mysql+pymysql://").replace("postgresql://", "postgresql+psycopg2://")
