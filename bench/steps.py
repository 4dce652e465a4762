"""The cases that do more than copy a table: each step, and each file and system as input and as output."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from harness.embeddings import MODEL

from .workloads import KEY, PARTS, WORKLOADS, Column, Workload

NARROW = WORKLOADS["narrow"]
PLAIN_COPY = "copy"
FIRST_STEP, JOINED_STEP = "lines", "joined"
KEY_VARIABLE, CIPHER_KEY = "BENCH_KEY", "00112233445566778899aabbccddeeff"
PASSWORD_VARIABLE = "BENCH_PASSWORD"
# The share of a table's rows that each system is given. A stand-in that handles each row does so in Python.
_SYSTEMS = {"odbc": 0.2, "goldendb": 0.2, "gaussdb": 0.2, "milvus": 0.02, "starrocks": 0.02, "tablestore": 0.002}
_TAKE_LARGE_VALUES = ("odbc", "goldendb", "gaussdb", "embedding")
_FILE_FORMATS = ("csv", "csv.gz", "jsonl", "parquet", "duckdb")


@dataclass(frozen=True)
class Join:
    """A table of the PostgreSQL source, whose key is matched with the column `on` of the rows."""

    workload: Workload
    on: str


@dataclass(frozen=True)
class Step:
    name: str
    # Penstock's steps. Each takes the rows of the one before.
    stages: tuple[Mapping[str, object], ...] = field(default=(), compare=False)
    # What Penstock is compared with.
    rivals: tuple[str, ...] = ("duckdb",)
    # The columns that the target has after the source's. Their formulas are over those, and over `i`, the number of
    # the joined row, so that MySQL alone can work out what must arrive.
    added: tuple[Column, ...] = ()
    where: str = "TRUE"
    # If set, the target has only the added columns.
    group_by: str = ""
    # DuckDB's way, where it is not just those three.
    duckdb: str = ""
    join: Join | None = None
    # The extension of a file that takes the place of the source table, or of the target table.
    reads: str | None = None
    writes: str | None = None
    # Likewise, the name of a system in systems.py; or of one that the step asks.
    from_system: str | None = None
    to_system: str | None = None
    service: str | None = None
    share: float = 1

    @property
    def system(self) -> str | None:
        return self.from_system or self.to_system or self.service

    @property
    def changes_rows(self) -> bool:
        return bool(self.added) or self.where != "TRUE"

    def suits(self, workload: Workload) -> bool:
        if self.join and self.join.workload is NARROW:
            return workload is NARROW
        if workload.name == "values10mb" and self.system not in (None, *_TAKE_LARGE_VALUES):
            return False
        return workload.shards == 1 and any(column.name == "partkey" for column in workload.columns)

    def result(self, workload: Workload) -> Workload:
        if self.group_by:
            return replace(workload, columns=self.added, key=(self.group_by,))
        return replace(workload, columns=workload.columns + self.added)

    def query(self, rows: str) -> str:
        return self.duckdb.format(rows) or self._select(rows)

    def expected_rows(self, workload: Workload) -> str:
        """A relation in MySQL's source database that holds the rows which must arrive."""
        return f"({self._select(f'(SELECT *, partkey + 1 AS i FROM {workload.name}) AS numbered')}) AS expected"

    def _select(self, rows: str) -> str:
        columns = [*([] if self.group_by else ["*"]), *(f"{c.formula} AS {c.name}" for c in self.added)]
        grouping = f" GROUP BY {self.group_by}" if self.group_by else ""
        return f"SELECT {', '.join(columns)} FROM {rows} WHERE {self.where}{grouping}"


def _formulas(columns: tuple[Column, ...]) -> dict[str, str]:
    return {column.name: column.formula for column in columns}


_COMPUTED = (
    Column("total", "DECIMAL(20,4)", "price * quantity"),
    Column("routing", "VARCHAR(12)", "CONCAT(returnflag, '-', shipmode)"),
)
_TOTALS = (Column("orders", "BIGINT", "COUNT(*)"), Column("revenue", "DECIMAL(20,4)", "SUM(price * quantity)"))
_MOST, _HALF = "suppkey >= 10", "suppkey % 2 = 0"
_CIPHER = {"fields": ["comment"], "key": f"${{env:{KEY_VARIABLE}}}"}
_EMBEDDING = {"model": MODEL, "dimensions": 768, "key": f"${{env:{PASSWORD_VARIABLE}}}"}

VERIFY = Step("verify", rivals=(PLAIN_COPY,))
# Both sides are large, since a join needs only its smaller side in memory.
SPILL = Step(
    "spill",
    rivals=(),
    added=tuple(replace(c, name=f"{JOINED_STEP}_{c.name}", formula=c.name) for c in NARROW.columns[1:]),
    join=Join(NARROW, KEY),
)

STEPS = {
    step.name: step
    for step in (
        Step(
            "compute",
            ({"type": "filter", "where": _MOST}, {"type": "compute", "fields": _formulas(_COMPUTED)}),
            (PLAIN_COPY, "duckdb"),
            _COMPUTED,
            _MOST,
        ),
        Step("select", ({"type": "select", "cast": {"partkey": "bigint", "price": "decimal(18,2)"}},)),
        Step(
            "route",
            (
                {"name": "halves", "type": "route", "where": _HALF},
                {"type": "union", "from": ["halves.true", "halves.false"]},
            ),
        ),
        Step("throttle", ({"type": "throttle", "rows_per_second": 10**9},), (PLAIN_COPY,)),
        Step(
            "mask",
            ({"type": "compute", "fields": {"hashed": "comment"}}, {"type": "mask", "fields": ["hashed"]}),
            added=(Column("hashed", "VARCHAR(64)", "SHA2(CONVERT(comment USING utf8mb4), 256)", True),),
            duckdb="SELECT *, sha256(comment) AS hashed FROM {}",
        ),
        Step("cipher", ({"type": "encrypt", **_CIPHER}, {"type": "decrypt", **_CIPHER}), (PLAIN_COPY,)),
        Step(
            "embed",
            (
                {"type": "compute", "fields": {"words": f"CONCAT(shipmode, ' ', {KEY})"}},
                {"type": "embed", "field": "words", "into": "vector", **_EMBEDDING},
                # The stand-in gives each word a quarter.
                {"type": "compute", "fields": {"word_count": "CAST(4 * list_sum(vector) AS INT)"}},
            ),
            (PLAIN_COPY,),
            (Column("word_count", "INT", "2"),),
            service="embedding",
            share=0.002,
        ),
        Step("join", rivals=("duckdb", "spark"), added=PARTS.columns[1:], join=Join(PARTS, "partkey")),
        Step(
            "aggregate",
            ({"type": "aggregate", "by": ["suppkey"], "fields": _formulas(_TOTALS)},),
            added=(Column("suppkey", "INT", "suppkey"), *_TOTALS),
            group_by="suppkey",
        ),
        Step("deduplicate", ({"type": "deduplicate", "key": [KEY]},), duckdb=f"SELECT DISTINCT ON ({KEY}) * FROM {{}}"),
        Step("sql", ({"type": "sql", "query": f"SELECT * FROM {FIRST_STEP} WHERE {_HALF}"},), where=_HALF),
        *(Step(f"from-{extension}", reads=extension) for extension in _FILE_FORMATS),
        *(Step(f"to-{extension}", writes=extension) for extension in _FILE_FORMATS),
        *(Step(f"from-{name}", rivals=(PLAIN_COPY,), from_system=name, share=n) for name, n in _SYSTEMS.items()),
        *(Step(f"to-{name}", rivals=(PLAIN_COPY,), to_system=name, share=n) for name, n in _SYSTEMS.items()),
        VERIFY,
        SPILL,
    )
}
