"""The servers' own clients, one piped into the other."""

import shlex

from ..cases import TARGET_DATABASE, TARGET_TABLE, Case, Engine, Target
from ..dialects import DIALECTS
from ..workloads import KEY
from .mover import Job, Launch, Mover, NotMeasured

STREAMS = 2


class Pipe(Mover):
    name = "pipe"

    def install(self) -> str:
        return f"{STREAMS} streams"

    def launch(self, job: Job) -> Launch:
        case = job.case
        if case.target == Target.UPSERT:
            raise NotMeasured("has no upsert")
        if case.target_engine == Engine.MYSQL and not job.local_infile:
            raise NotMeasured("needs local_infile")
        lines = ["set -eo pipefail"]
        lines += [f"({_reader(job, queries)} | {_writer(job)}) & streams+=($!)" for queries in _queries(case)]
        lines.append('for stream in "${streams[@]}"; do wait "$stream"; done')
        notes = []
        if case.target == Target.NEW:
            notes.append("is handed its CREATE TABLE")
            key_afterwards = case.target_engine == Engine.POSTGRESQL
            create = DIALECTS[case.target_engine].create_table(TARGET_TABLE, case.workload, keyed=not key_afterwards)
            lines.insert(1, _on_target(job, create))
            if key_afterwards:
                lines.append(_on_target(job, f"ALTER TABLE {TARGET_TABLE} ADD PRIMARY KEY ({KEY})"))
        script = job.scratch / "pipe.sh"
        script.write_text("\n".join(lines))
        return Launch(["bash", str(script)], notes=notes)


def _queries(case: Case) -> list[list[str]]:
    """Returns each stream's queries."""
    tables = case.workload.tables
    if len(tables) == 1:
        return [[f"SELECT * FROM {tables[0]} WHERE {condition}"] for condition in case.key_ranges(STREAMS)]
    share = len(tables) // STREAMS
    return [[f"SELECT * FROM {table}" for table in tables[n * share : (n + 1) * share]] for n in range(STREAMS)]


def _is_binary(case: Case) -> bool:
    # Binary COPY streams cannot be joined end to end.
    return case.source_engine == case.target_engine == Engine.POSTGRESQL and case.workload.shards == 1


def _reader(job: Job, queries: list[str]) -> str:
    client = job.source.client(job.case.source_database)
    if job.case.source_engine == Engine.MYSQL:
        return shlex.join([*client, "--quick", f"--execute={'; '.join(queries)}"])
    options = " (FORMAT binary)" if _is_binary(job.case) else ""
    return shlex.join([*client, *(f"--command=COPY ({query}) TO STDOUT{options}" for query in queries)])


def _writer(job: Job) -> str:
    # The mysql client prints a null as the word NULL, which LOAD DATA reads only if there is an enclosing character.
    from_mysql = job.case.source_engine == Engine.MYSQL
    if job.case.target_engine == Engine.MYSQL:
        options = " FIELDS ENCLOSED BY X'01'" if from_mysql else ""
        return _on_target(job, f"LOAD DATA LOCAL INFILE '/dev/stdin' INTO TABLE {TARGET_TABLE}{options}")
    options = " (FORMAT binary)" if _is_binary(job.case) else " (NULL 'NULL')" if from_mysql else ""
    return _on_target(job, f"COPY {TARGET_TABLE} FROM STDIN{options}")


def _on_target(job: Job, statement: str) -> str:
    client = job.target.client(TARGET_DATABASE)
    if job.case.target_engine == Engine.MYSQL:
        return shlex.join([*client, "--local-infile", f"--execute={statement}"])
    return shlex.join([*client, f"--command={statement}"])
