"""The cases that do more than copy a table. Each starts from `narrow` and ends in PostgreSQL."""

from dataclasses import dataclass, replace

from .workloads import KEY, PARTS, WORKLOADS, Column, Workload

NARROW = WORKLOADS["narrow"]
PLAIN_COPY = "copy"
JOINED_STEP = "joined"


@dataclass(frozen=True)
class Join:
    """A table of the PostgreSQL source, whose key is matched with the column `on` of `narrow`."""

    workload: Workload
    on: str


@dataclass(frozen=True)
class Step:
    name: str
    # What Penstock is compared with.
    rivals: tuple[str, ...] = ()
    # The columns that the target has after those of `narrow`. Their formulas are over its columns, and over
    # `i`, the number of the joined row, so that MySQL alone can work out what must arrive.
    added: tuple[Column, ...] = ()
    where: str = "TRUE"
    join: Join | None = None
    file_format: str | None = None

    @property
    def expected_rows(self) -> str:
        """A relation in MySQL's source database that holds the rows which must arrive."""
        columns = [*(c.name for c in NARROW.columns), *(f"{c.formula} AS {c.name}" for c in self.added)]
        numbered = f"(SELECT *, partkey + 1 AS i FROM {NARROW.name}) AS numbered"
        return f"(SELECT {', '.join(columns)} FROM {numbered} WHERE {self.where}) AS expected"


COMPUTE = Step(
    "compute",
    (PLAIN_COPY,),
    added=(
        Column("total", "DECIMAL(20,4)", "price * quantity"),
        Column("routing", "VARCHAR(12)", "CONCAT(returnflag, '-', shipmode)"),
    ),
    where="suppkey >= 10",
)
VERIFY = Step("verify", (PLAIN_COPY,))
# Both sides are large, since a join needs only its smaller side in memory.
SPILL = Step(
    "spill",
    added=tuple(replace(c, name=f"{JOINED_STEP}_{c.name}", formula=c.name) for c in NARROW.columns[1:]),
    join=Join(NARROW, KEY),
)

STEPS = {
    step.name: step
    for step in (
        COMPUTE,
        Step("join", ("duckdb", "spark"), added=PARTS.columns[1:], join=Join(PARTS, "partkey")),
        Step("csv", ("duckdb",), file_format="csv"),
        Step("parquet", ("duckdb",), file_format="parquet"),
        VERIFY,
        SPILL,
    )
}
