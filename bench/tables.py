"""Generates sources, sets up targets and checks what arrived."""

import hashlib
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .cases import TARGET_DATABASE, TARGET_TABLE, Case, Engine, Target
from .dialects import DIALECTS
from .servers import KeptServer


class Checksum(NamedTuple):
    rows: int
    crc_sum: int


def prepare_source(server: KeptServer, case: Case) -> Checksum:
    """Generates the case's rows unless the server has them already, and returns their checksum."""
    script = _source_script(case)
    query = DIALECTS[case.source_engine].checksum(case.workload.relation, case.workload)
    record = _record(server, case, script + query)
    if not record.exists():
        print(f"Generating {case.source_database} in {case.source_engine}", file=sys.stderr)
        for outdated in server.folder.glob(f"{case.source_database}-*.checksum"):
            outdated.unlink()
        server.drop_database(case.source_database)
        server.sql(f"CREATE DATABASE {case.source_database};")
        server.sql(script, case.source_database)
        server.flush(case.source_database)
        record.write_text(" ".join(server.sql(query, case.source_database)))
    return Checksum(*map(int, record.read_text().split()))


def expected_checksum(server: KeptServer, case: Case) -> Checksum:
    """Prepares the source, and returns the checksum of the rows that must arrive."""
    whole = prepare_source(server, case)
    if not case.step or not case.step.changes_rows:
        return whole
    query = DIALECTS[case.source_engine].checksum(case.step.expected_rows(case.workload), case.target_workload)
    return Checksum(*_kept_answer(server, case, query))


def source_bytes(server: KeptServer, case: Case) -> int:
    return _kept_answer(server, case, DIALECTS[case.source_engine].text_size(case.workload))[0]


def warm_source(server: KeptServer, case: Case) -> None:
    """Reads every page into the server's cache, which the first mover would otherwise have to do."""
    last_column = case.workload.columns[-1].name
    server.sql("".join(f"SELECT COUNT({last_column}) FROM {t};" for t in case.workload.tables), case.source_database)


def clear_target(server: KeptServer) -> None:
    # Some movers stage rows in a database of their own.
    for database in server.databases():
        server.drop_database(database)


def prepare_target(server: KeptServer, case: Case) -> None:
    dialect = DIALECTS[case.target_engine]
    if case.source_engine == Engine.MYSQL:
        # A UUID that the source keeps as text stays text: not every mover converts it.
        dialect = replace(dialect, types=dialect.types | {"UUID": DIALECTS[Engine.MYSQL].types["UUID"]})
    clear_target(server)
    server.sql(f"CREATE DATABASE {TARGET_DATABASE};")
    if case.target != Target.NEW:
        keyed = case.target != Target.BARE
        server.sql(dialect.create_table(TARGET_TABLE, case.target_workload, keyed=keyed), TARGET_DATABASE)
    if case.target == Target.UPSERT:
        server.sql(dialect.fill(TARGET_TABLE, case.workload, range(1, case.rows + 1, 2), stale=True), TARGET_DATABASE)
    server.flush(TARGET_DATABASE)


def target_checksum(server: KeptServer, case: Case) -> Checksum:
    query = DIALECTS[case.target_engine].checksum(TARGET_TABLE, case.target_workload)
    return Checksum(*map(int, server.sql(query, TARGET_DATABASE)))


def target_has_key(server: KeptServer, case: Case) -> bool:
    return server.sql(DIALECTS[case.target_engine].count_primary_keys(TARGET_TABLE), TARGET_DATABASE) == ["1"]


def _record(server: KeptServer, case: Case, sql: str) -> Path:
    return server.folder / f"{case.source_database}-{hashlib.sha256(sql.encode()).hexdigest()[:12]}.checksum"


def _kept_answer(server: KeptServer, case: Case, query: str) -> list[int]:
    """Asks the source once, until it is generated again."""
    record = _record(server, case, query)
    if not record.exists():
        record.write_text(" ".join(server.sql(query, case.source_database)))
    return [int(word) for word in record.read_text().split()]


def _source_script(case: Case) -> str:
    dialect, workload = DIALECTS[case.source_engine], case.workload
    table_rows = case.rows // workload.shards
    statements = []
    for n, table in enumerate(workload.tables):
        keys = range(n * table_rows + 1, (n + 1) * table_rows + 1)
        statements += [dialect.create_table(table, workload, keyed=True), dialect.fill(table, workload, keys)]
    if workload.shards > 1:
        union = " UNION ALL ".join(f"SELECT * FROM {table}" for table in workload.tables)
        statements.append(f"CREATE VIEW {workload.relation} AS {union};")
    return "\n".join(statements)
