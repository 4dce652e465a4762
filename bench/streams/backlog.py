"""The tables that are followed, and the changes that wait in the log."""

from dataclasses import dataclass, replace

from ..cases import Engine
from ..dialects import DIALECTS
from ..steps import NARROW
from ..workloads import KEY, PARTS, Workload

MIXED_CHANGES, HUGE_ROWS = 1_000_000, 2_000_000
# A transaction has this many deletes, and twice as many inserts and updates.
_DELETES = 40
_UPDATE = "SET price = price + 1, shipmode = 'CHANGED'"


@dataclass(frozen=True)
class Backlog:
    """Every change is to another row, so that no tool saves work by collapsing them."""

    name: str
    scale: float

    @property
    def is_huge(self) -> bool:
        return self.name == "huge"

    @property
    def is_joined(self) -> bool:
        return self.name in ("join", "spill")

    @property
    def transactions(self) -> int:
        return max(1, round(MIXED_CHANGES * self.scale / (5 * _DELETES)))

    @property
    def first_rows(self) -> int:
        return 3 * _DELETES * (self.transactions if self.name not in ("huge", "latency") else 100)

    @property
    def changes(self) -> int:
        return round(HUGE_ROWS * self.scale) if self.is_huge else 5 * _DELETES * self.transactions

    @property
    def result(self) -> Workload:
        return replace(NARROW, columns=NARROW.columns + PARTS.columns[1:]) if self.is_joined else NARROW

    @property
    def expected(self) -> str:
        """The relation in the source that the target must equal."""
        if not self.is_joined:
            return NARROW.name
        parts = f"SELECT {KEY} AS partkey, partname, material, listprice FROM {PARTS.name}"
        return f"{NARROW.name} LEFT JOIN ({parts}) AS p USING (partkey)"

    def first_table(self, engine: Engine, table: str) -> str:
        dialect = DIALECTS[engine]
        return dialect.create_table(table, NARROW, keyed=True) + dialect.fill(
            table, NARROW, range(1, self.first_rows + 1)
        )

    def new_rows(self, engine: Engine, table: str) -> str:
        count = self.changes if self.is_huge else 2 * _DELETES * self.transactions
        return DIALECTS[engine].fill(table, NARROW, range(self.first_rows + 1, self.first_rows + count + 1))

    def source_tables(self, engine: Engine) -> str:
        dialect = DIALECTS[engine]
        script = self.first_table(engine, NARROW.name)
        if self.is_joined:
            parts = range(1, max(2, round(PARTS.full_rows * min(self.scale, 1))) + 1)
            script += dialect.create_table(PARTS.name, PARTS, keyed=True) + dialect.fill(PARTS.name, PARTS, parts)
        if self.name not in ("huge", "latency"):
            script += dialect.create_table("waiting", NARROW, keyed=True) + self.new_rows(engine, "waiting")
        return script

    def script(self, engine: Engine) -> str:
        if self.is_huge:
            return self.new_rows(engine, NARROW.name)
        lines = []
        for number in range(self.transactions):
            # Of each three neighbouring rows two are updated and one is deleted. A transaction's lie far apart.
            deleted = [3 * (number + 1 + step * self.transactions) for step in range(_DELETES)]
            updated = [key - back for key in deleted for back in (1, 2)]
            last = self.first_rows + 2 * _DELETES * number
            lines += [
                "BEGIN;",
                f"INSERT INTO narrow SELECT * FROM waiting WHERE {KEY} BETWEEN {last + 1} AND {last + 2 * _DELETES};",
                f"UPDATE narrow {_UPDATE} WHERE {KEY} IN ({', '.join(map(str, updated))});",
                f"DELETE FROM narrow WHERE {KEY} IN ({', '.join(map(str, deleted))});",
                f"UPDATE parts SET listprice = listprice + 1 WHERE {KEY} = {number};" if self.is_joined else "",
                "COMMIT;",
            ]
        return "\n".join(lines)

    def staging(self, engine: Engine, table: str) -> str:
        """Puts the outcome of the changes beside a table that is still as it was first."""
        script = DIALECTS[engine].create_table("staged", NARROW, keyed=False)
        if not self.is_huge:
            script += f"INSERT INTO staged SELECT * FROM {table} WHERE {KEY} % 3 > 0; UPDATE staged {_UPDATE};"
        removed = f"SELECT {KEY} FROM {table} WHERE {KEY} % 3 = 0 AND {not self.is_huge}"
        return f"{script} {self.new_rows(engine, 'staged')} CREATE TABLE removed AS {removed};"
