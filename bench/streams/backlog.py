"""The tables that are followed, and the changes that wait in the log."""

from dataclasses import dataclass, replace

from ..cases import Engine
from ..dialects import DIALECTS
from ..steps import NARROW
from ..workloads import KEY, PARTS, Workload

TABLE = "followed"
MIXED_CHANGES, HUGE_ROWS = 1_000_000, 2_000_000
# A transaction has this many deletes, and twice as many inserts and updates.
_DELETES = 40
_UPDATE = "SET price = price + 1, shipmode = 'CHANGED'"


@dataclass(frozen=True)
class Backlog:
    """Every change is to another row, so that no tool saves work by collapsing them."""

    name: str
    scale: float
    workload: Workload = NARROW

    @property
    def is_huge(self) -> bool:
        return self.name == "huge"

    @property
    def is_joined(self) -> bool:
        return self.name in ("join", "spill")

    @property
    def transactions(self) -> int:
        return max(1, round(self._wanted / (5 * self._deletes)))

    @property
    def _wanted(self) -> float:
        """Changes, of which a table with larger rows gets fewer."""
        share = self.workload.full_rows / NARROW.full_rows
        return (HUGE_ROWS if self.is_huge else MIXED_CHANGES) * self.scale * share

    @property
    def _deletes(self) -> int:
        return max(1, min(_DELETES, round(self._wanted / 5)))

    @property
    def first_rows(self) -> int:
        return 3 * self._deletes * (self.transactions if self.name not in ("huge", "latency") else 100)

    @property
    def changes(self) -> int:
        return max(1, round(self._wanted)) if self.is_huge else 5 * self._deletes * self.transactions

    @property
    def result(self) -> Workload:
        rows = self.workload
        return replace(rows, columns=rows.columns + PARTS.columns[1:]) if self.is_joined else rows

    @property
    def expected(self) -> str:
        """The relation in the source that the target must equal."""
        if not self.is_joined:
            return TABLE
        parts = f"SELECT {KEY} AS partkey, partname, material, listprice FROM {PARTS.name}"
        return f"{TABLE} LEFT JOIN ({parts}) AS p USING (partkey)"

    def first_table(self, engine: Engine, table: str) -> str:
        dialect = DIALECTS[engine]
        return dialect.create_table(table, self.workload, keyed=True) + dialect.fill(
            table, self.workload, range(1, self.first_rows + 1)
        )

    def new_rows(self, engine: Engine, table: str) -> str:
        count = self.changes if self.is_huge else 2 * self._deletes * self.transactions
        return DIALECTS[engine].fill(table, self.workload, range(self.first_rows + 1, self.first_rows + count + 1))

    def source_tables(self, engine: Engine) -> str:
        dialect = DIALECTS[engine]
        script = self.first_table(engine, TABLE)
        if self.is_joined:
            parts = range(1, max(2, round(PARTS.full_rows * min(self.scale, 1))) + 1)
            script += dialect.create_table(PARTS.name, PARTS, keyed=True) + dialect.fill(PARTS.name, PARTS, parts)
        if self.name not in ("huge", "latency"):
            script += dialect.create_table("waiting", self.workload, keyed=True) + self.new_rows(engine, "waiting")
            if self.workload.key != (KEY,):
                script += "".join(f"CREATE INDEX {table}_id ON {table} ({KEY});" for table in (TABLE, "waiting"))
        return script

    def script(self, engine: Engine) -> str:
        if self.is_huge:
            return self.new_rows(engine, TABLE)
        lines = []
        for number in range(self.transactions):
            # Of each three neighbouring rows two are updated and one is deleted. A transaction's lie far apart.
            deleted = [3 * (number + 1 + step * self.transactions) for step in range(self._deletes)]
            updated = [key - back for key in deleted for back in (1, 2)]
            last = self.first_rows + 2 * self._deletes * number
            lines += [
                "BEGIN;",
                f"INSERT INTO {TABLE} SELECT * FROM waiting WHERE {KEY} BETWEEN {last + 1} AND {last + len(updated)};",
                f"UPDATE {TABLE} {_UPDATE} WHERE {KEY} IN ({', '.join(map(str, updated))});",
                f"DELETE FROM {TABLE} WHERE {KEY} IN ({', '.join(map(str, deleted))});",
                f"UPDATE parts SET listprice = listprice + 1 WHERE {KEY} = {number};" if self.is_joined else "",
                "COMMIT;",
            ]
        return "\n".join(lines)

    def staging(self, engine: Engine, table: str) -> str:
        """Puts the outcome of the changes beside a table that is still as it was first."""
        script = DIALECTS[engine].create_table("staged", self.workload, keyed=False)
        if not self.is_huge:
            script += f"INSERT INTO staged SELECT * FROM {table} WHERE {KEY} % 3 > 0; UPDATE staged {_UPDATE};"
        removed = f"SELECT {', '.join(self.workload.key)} FROM {table} WHERE {KEY} % 3 = 0 AND {not self.is_huge}"
        return f"{script} {self.new_rows(engine, 'staged')} CREATE TABLE removed AS {removed};"
