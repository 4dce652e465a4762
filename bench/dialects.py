"""The SQL that differs between MySQL and PostgreSQL, by column type."""

from dataclasses import dataclass

from .cases import Engine
from .workloads import Column, Workload


@dataclass(frozen=True)
class Dialect:
    types: dict[str, str]
    # Turns a column's formula into its value.
    values: dict[str, str]
    # Prints a value the same way in both engines, whichever type a mover gave its column.
    printed: dict[str, str]
    numbers: str
    crc32: str
    before_filling: str
    after_filling: str
    schema: str
    table_options: str = ""

    def create_table(self, table: str, workload: Workload, *, keyed: bool) -> str:
        parts = [self._definition(column) for column in workload.columns]
        if keyed:
            parts.append(f"PRIMARY KEY ({', '.join(workload.key)})")
        return f"CREATE TABLE {table} ({', '.join(parts)}){self.table_options.format(workload.charset)};"

    def fill(self, table: str, workload: Workload, keys: range, *, stale: bool = False) -> str:
        """A stale row has its neighbour's values, and changed before any current row did."""
        origin = "2010-01-01" if stale else "2020-01-01"
        values = ", ".join(self.values.get(c.type, "{}").format(c.formula, origin=origin) for c in workload.columns)
        numbers = self.numbers.format(first=keys.start, last=keys[-1], step=keys.step)
        return (
            f"{self.before_filling} INSERT INTO {table} SELECT {values} "
            f"FROM (SELECT k, k + {int(stale)} AS i FROM {numbers}) AS numbered; {self.after_filling.format(table)}"
        )

    def checksum(self, relation: str, workload: Workload) -> str:
        """Selects the number of rows and the sum of their CRCs, which does not depend on their order."""
        values = [self.printed.get(c.type, "{}").format(c.name) for c in workload.columns]
        # PostgreSQL's functions take at most 100 arguments.
        groups = ", ".join(f"CONCAT_WS('|', {', '.join(values[n : n + 90])})" for n in range(0, len(values), 90))
        row = self.crc32.format(f"CONCAT_WS('|', {groups})")
        return f"SELECT COUNT(*), COALESCE(SUM({row}), 0) FROM {relation};"

    def text_size(self, workload: Workload) -> str:
        """Selects the bytes of all rows as plain text, with one separator between values."""
        row = f"CONCAT_WS('|', {', '.join(column.name for column in workload.columns)})"
        return f"SELECT SUM(OCTET_LENGTH({row})) FROM {workload.relation};"

    def count_primary_keys(self, table: str) -> str:
        return (
            "SELECT COUNT(*) FROM information_schema.table_constraints "
            f"WHERE table_schema = {self.schema} AND table_name = '{table}' AND constraint_type = 'PRIMARY KEY';"
        )

    def _definition(self, column: Column) -> str:
        return f"{column.name} {self.types.get(column.type, column.type)}{'' if column.nullable else ' NOT NULL'}"


_DECIMAL_PRINTED = "CAST({} AS DECIMAL(20,4))"

DIALECTS = {
    Engine.MYSQL: Dialect(
        types={"UUID": "CHAR(36)"},
        values={
            "DATE": "DATE '{origin}' + INTERVAL {} DAY",
            "DATETIME(6)": "TIMESTAMP '{origin} 00:00:00' + INTERVAL {} MICROSECOND",
            "UUID": "BIN_TO_UUID(UNHEX({}))",
        },
        printed={
            "DECIMAL(15,2)": _DECIMAL_PRINTED,
            "DATE": "CAST({} AS DATE)",
            "DATETIME(6)": "CAST({} AS DATETIME(6))",
        },
        numbers=(
            "(WITH RECURSIVE counter (k) AS (SELECT {first} UNION ALL SELECT k + {step} FROM counter WHERE k < {last}) "
            "SELECT k FROM counter) AS numbers"
        ),
        crc32="CRC32(CONVERT({} USING utf8mb4))",
        # The client must see the new mode before it reads the next line.
        before_filling=(
            "SET cte_max_recursion_depth = 4294967295, sql_mode = 'STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES';\n"
        ),
        after_filling="ANALYZE TABLE {};",
        schema="DATABASE()",
        table_options=" CHARACTER SET {}",
    ),
    Engine.POSTGRESQL: Dialect(
        types={"TINYINT": "SMALLINT", "DATETIME(6)": "TIMESTAMP(6)", "LONGTEXT": "TEXT"},
        values={
            "DATE": "DATE '{origin}' + CAST({} AS INT)",
            "DATETIME(6)": "TIMESTAMP '{origin}' + {} * INTERVAL '1 microsecond'",
            "UUID": "CAST({} AS UUID)",
        },
        printed={
            "DECIMAL(15,2)": _DECIMAL_PRINTED,
            "DATE": "CAST({} AS DATE)",
            "DATETIME(6)": "TO_CHAR(CAST({} AS TIMESTAMP), 'YYYY-MM-DD HH24:MI:SS.US')",
        },
        numbers="generate_series({first}, {last}, {step}) AS k",
        crc32="CRC32(CONVERT_TO({}, 'UTF8'))",
        before_filling="",
        after_filling="VACUUM (FREEZE, ANALYZE) {};",
        schema="CURRENT_SCHEMA()",
    ),
}
