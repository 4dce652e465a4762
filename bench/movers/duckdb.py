from harness.servers import HOST, PASSWORD, USER

from ..cases import TARGET_DATABASE, TARGET_TABLE, Engine, Target
from ..servers import KeptServer
from ..workloads import KEY
from .mover import Job, Launch, NotMeasured, Peer, shard_notes

SCANNERS = {Engine.MYSQL: "mysql", Engine.POSTGRESQL: "postgres"}


class DuckDB(Peer):
    name = package = "duckdb"

    def launch(self, job: Job) -> Launch:
        case = job.case
        source, target = f"src.{case.workload.relation}", f"dst.{TARGET_TABLE}"
        if case.target == Target.NEW:
            copy = f"CREATE TABLE {target} AS SELECT * FROM {source}"
        elif case.target != Target.UPSERT:
            copy = f"INSERT INTO {target} SELECT * FROM {source}"
        elif case.target_engine == Engine.POSTGRESQL:
            actions = "WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"
            copy = f"MERGE INTO {target} USING {source} USING ({KEY}) {actions}"
        else:
            raise NotMeasured("upserts only into PostgreSQL")
        statements = [
            "SET autoinstall_known_extensions = false",
            "SET preserve_insertion_order = false",
            *(self._load(engine) for engine in sorted({case.source_engine, case.target_engine})),
            _attach(job.source, case.source_database, "src"),
            _attach(job.target, TARGET_DATABASE, "dst"),
            copy,
        ]
        return Launch(self.script(statements=statements), notes=shard_notes(case))

    def _load(self, engine: Engine) -> str:
        scanner = f"{SCANNERS[engine]}_scanner"
        pattern = f"lib/python*/site-packages/duckdb_extension_{scanner}/extensions/*/{scanner}.duckdb_extension"
        return f"LOAD '{next(self.prefix.glob(pattern))}'"


def _attach(server: KeptServer, database: str, alias: str) -> str:
    engine = Engine(server.scheme)
    database_key = "database" if engine == Engine.MYSQL else "dbname"
    address = f"host={HOST} port={server.port} user={USER} password={PASSWORD} {database_key}={database}"
    return f"ATTACH '{address}' AS {alias} (TYPE {SCANNERS[engine]})"
