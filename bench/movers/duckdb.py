from pathlib import Path

from harness.servers import HOST, PASSWORD, USER

from ..cases import TARGET_DATABASE, TARGET_TABLE, Case, Engine, Target
from ..servers import KeptServer
from ..workloads import KEY
from .mover import Job, Launch, NotMeasured, Peer, shard_notes

SCANNERS = {Engine.MYSQL: "mysql", Engine.POSTGRESQL: "postgres"}


class DuckDB(Peer):
    name = package = "duckdb"

    def launch(self, job: Job) -> Launch:
        case = job.case
        source, target = f"src.{case.workload.relation}", f"dst.{TARGET_TABLE}"
        databases = {} if job.written_file else {"dst": (job.target, TARGET_DATABASE)}
        opening = ""
        if job.file:
            opening, source = _reading(job.file, case.workload.relation, case)
        else:
            databases["src"] = (job.source, case.source_database)
        if joined := job.joined:
            databases["second"] = (joined.server, joined.database)
            pairs = f"{source} l JOIN second.{joined.table} r ON l.{joined.on} = r.{KEY}"
            source = f"(SELECT l.*, r.* EXCLUDE ({KEY}) FROM {pairs})"
        elif case.step:
            source = f"({case.step.query(source)})"
        if job.written_file:
            copy = _writing(job.written_file, source, TARGET_TABLE, case)
        elif case.target == Target.NEW:
            copy = f"CREATE TABLE {target} AS SELECT * FROM {source}"
        elif case.target != Target.UPSERT:
            copy = f"INSERT INTO {target} SELECT * FROM {source}"
        elif case.target_engine == Engine.POSTGRESQL:
            actions = "WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT"
            copy = f"MERGE INTO {target} USING {source} USING ({', '.join(case.workload.key)}) {actions}"
        else:
            raise NotMeasured("upserts only into PostgreSQL")
        return Launch(self._command(databases, opening + copy), notes=shard_notes(case))

    def export(self, server: KeptServer, case: Case, file: Path) -> list[str]:
        """Returns the command that writes the case's source in the format that the file's extension names."""
        table = case.workload.relation
        return self._command({"src": (server, case.source_database)}, _writing(file, f"src.{table}", table, case))

    def load(self, file: Path, server: KeptServer, case: Case) -> list[str]:
        """Returns the command that copies a file into the target table."""
        opening, rows = _reading(file, TARGET_TABLE, case, exactly=True)
        statements = f"{opening}INSERT INTO dst.{TARGET_TABLE} BY NAME FROM {rows}"
        return self._command({"dst": (server, TARGET_DATABASE)}, statements)

    def _command(self, databases: dict[str, tuple[KeptServer, str]], statement: str) -> list[str]:
        engines = {Engine(server.scheme) for server, _ in databases.values()}
        statements = [
            "SET autoinstall_known_extensions = false",
            "SET preserve_insertion_order = false",
            *(self._load(engine) for engine in sorted(engines)),
            *(_attach(server, database, alias) for alias, (server, database) in databases.items()),
            statement,
        ]
        return self.script(statements=statements)

    def _load(self, engine: Engine) -> str:
        scanner = f"{SCANNERS[engine]}_scanner"
        pattern = f"lib/python*/site-packages/duckdb_extension_{scanner}/extensions/*/{scanner}.duckdb_extension"
        return f"LOAD '{next(self.prefix.glob(pattern))}'"


def _reading(file: Path, table: str, case: Case, *, exactly: bool = False) -> tuple[str, str]:
    """Returns the statements that open a file, and its rows as a relation."""
    as_text = f", columns = {dict.fromkeys((column.name for column in case.workload.columns), 'VARCHAR')}"
    if file.suffix == ".duckdb":
        return f"ATTACH '{file}' AS stored (READ_ONLY); ", f"stored.{table}"
    if file.suffix == ".parquet":
        return "", f"'{file}'"
    if file.suffix == ".jsonl":
        # It fails on the types that it guesses itself.
        return "", f"read_json('{file}', format = 'newline_delimited'{as_text})"
    longest_line = ", max_line_size = 16777216" if case.workload.name == "values10mb" else ""
    return "", f"read_csv('{file}', header = true{longest_line}{as_text if exactly else ''})"


def _writing(file: Path, rows: str, table: str, case: Case) -> str:
    if file.suffix != ".duckdb":
        return f"COPY (FROM {rows}) TO '{file}'"
    keying = f"ALTER TABLE made.{table} ADD PRIMARY KEY ({', '.join(case.workload.key)})"
    return f"ATTACH '{file}' AS made; CREATE TABLE made.{table} AS FROM {rows}; {keying}"


def _attach(server: KeptServer, database: str, alias: str) -> str:
    engine = Engine(server.scheme)
    database_key = "database" if engine == Engine.MYSQL else "dbname"
    address = f"host={HOST} port={server.port} user={USER} password={PASSWORD} {database_key}={database}"
    return f"ATTACH '{address}' AS {alias} (TYPE {SCANNERS[engine]})"
