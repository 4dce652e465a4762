"""The source tables. Every value is a function of the row's number, so both engines hold the same rows."""

from dataclasses import dataclass
from itertools import cycle

KEY = "id"
CHANGE_TIME = "updated"
ALL_SHARDS_VIEW = "all_shards"
_PART_COUNT = 200_000


@dataclass(frozen=True)
class Column:
    """`formula` is SQL that both engines accept, over `k` (picks the key) and `i` (picks the other values).

    It gives days for a DATE, microseconds for a DATETIME(6) and 32 hexadecimal digits for a UUID.
    """

    name: str
    type: str
    formula: str
    nullable: bool = False


@dataclass(frozen=True)
class Workload:
    name: str
    columns: tuple[Column, ...]
    full_rows: int
    shards: int = 1
    scales: bool = True
    key: tuple[str, ...] = (KEY,)
    # Of the tables in MySQL.
    charset: str = "utf8mb4"

    @property
    def has_integer_id(self) -> bool:
        return self.columns[0].type == "BIGINT"

    @property
    def has_integer_key(self) -> bool:
        return self.has_integer_id and self.key == (KEY,)

    @property
    def tables(self) -> list[str]:
        return [f"shard_{n:04}" for n in range(1, self.shards + 1)] if self.shards > 1 else [self.name]

    @property
    def relation(self) -> str:
        """The one table or view that holds every row."""
        return ALL_SHARDS_VIEW if self.shards > 1 else self.name

    def rows_at(self, scale: float) -> int:
        if not self.scales:
            return self.full_rows
        return max(2, round(self.full_rows * scale / self.shards)) * self.shards


def _noise(stream: int, below: int) -> str:
    multiplier = 2_654_435_761 + 1_013_904_242 * stream
    return f"(i * {multiplier} % 4294967291 % {below})"


def _one_of(*choices: str) -> str:
    branches = " ".join(f"WHEN {n} THEN '{choice}'" for n, choice in enumerate(choices))
    return f"CASE i % {len(choices)} {branches} END"


def _hex(salt: str) -> str:
    return f"MD5(CONCAT('{salt}', i))"


def _null_every(period: int, formula: str) -> str:
    return f"CASE WHEN i % {period} > 0 THEN {formula} END"


_PLAIN = "the parcel left the northern depot on time and was signed for at the side door of the workshop " * 3
# What text formats must quote or escape, and characters of two to four bytes.
_MIXED = (
    "The customer wrote, \"it''s the wrong size\", and asked for a label.\nA copy is in D:\\returns\\open for now. "
    "订单已从仓库发出，预计三天内送达。 Größe geändert,\tcafé crème 📦 and the rest of the order is as it was before. "
) * 5


def _excerpt(text: str, stream: int, shortest: int, longest: int) -> str:
    start, length = f"1 + (i + {stream * 17}) % 89", f"{shortest} + (i + {stream * 29}) % {longest - shortest}"
    return f"CONCAT(i, ' ', SUBSTRING('{text}', {start}, {length}), '.')"


_INTEGER_KEY = Column(KEY, "BIGINT", "k")
_UPDATED = Column(CHANGE_TIME, "DATETIME(6)", f"{_noise(0, 4_000_000_000)} * 1001")

_ORDER_LINE = (
    _INTEGER_KEY,
    Column("orderkey", "BIGINT", "FLOOR(i / 4)"),
    Column("partkey", "INT", _noise(1, _PART_COUNT)),
    Column("suppkey", "INT", _noise(2, 10_000)),
    Column("linenumber", "TINYINT", "i % 7"),
    Column("quantity", "DECIMAL(15,2)", f"1 + {_noise(3, 50)}"),
    Column("price", "DECIMAL(15,2)", f"{_noise(4, 10_000_000)} * 0.01"),
    Column("discount", "DECIMAL(15,2)", "i % 11 * 0.01"),
    Column("tax", "DECIMAL(15,2)", "i % 9 * 0.01"),
    Column("returnflag", "CHAR(1)", _one_of("A", "N", "R")),
    Column("linestatus", "CHAR(1)", _one_of("O", "F")),
    Column("shipdate", "DATE", _noise(5, 2500)),
    Column("commitdate", "DATE", _noise(6, 2500)),
    _UPDATED,
    Column("instruct", "VARCHAR(25)", _one_of("LEAVE AT THE DOOR", "RING FIRST", "NONE", "HOLD AT THE DEPOT")),
    Column("shipmode", "VARCHAR(10)", _one_of("AIR", "RAIL", "SHIP", "TRUCK", "POST")),
    Column("comment", "VARCHAR(64)", _null_every(20, f"LEFT(CONCAT({_hex('a')}, {_hex('b')}), 10 + i % 40)"), True),
)

_TICKET = (
    _INTEGER_KEY,
    _UPDATED,
    *(Column(f"label{n}", "VARCHAR(100)", _excerpt(_PLAIN, n, 10, 70)) for n in range(1, 15)),
    Column("subject", "VARCHAR(255)", _excerpt(_MIXED, 15, 40, 160)),
    Column("body", "TEXT", _excerpt(_MIXED, 16, 200, 700)),
    Column("reply", "TEXT", _null_every(5, _excerpt(_MIXED, 17, 50, 350)), True),
)

_EVENT = (
    Column(KEY, "UUID", "MD5(CONCAT('key', k))"),
    Column("account", "BIGINT", _noise(1, 5_000_000)),
    Column("kind", "VARCHAR(20)", _one_of("opened", "viewed", "paid", "refunded", "closed")),
    Column("amount", "DECIMAL(15,2)", f"{_noise(2, 1_000_000)} * 0.01"),
    _UPDATED,
    Column("detail", "VARCHAR(100)", _null_every(10, _excerpt(_PLAIN, 1, 20, 80)), True),
)

# What the cases with steps name, besides `comment`.
_SHARED = tuple(
    column
    for column in _ORDER_LINE
    if column.name in (KEY, "partkey", "suppkey", "quantity", "price", "returnflag", "shipmode", CHANGE_TIME)
)
_COMMENT = _ORDER_LINE[-1]
_CHINESE = "客户来电说明包装在运输途中受潮，希望更换同款商品并重新开具发票。仓库已确认库存充足，今天下午安排发货，" * 6


def _measurements(count: int, filled_every: int = 1) -> list[Column]:
    kinds = (("INT", "{}"), ("DECIMAL(15,2)", "{} * 0.01"), ("DATE", "{} % 2500"), ("VARCHAR(8)", "CONCAT('c', {})"))
    columns = []
    for n, (kind, formula) in zip(range(count), cycle(kinds)):
        value = formula.format(_noise(n % 9, 100_000 + n))
        columns.append(Column(f"m{n}", kind, f"CASE WHEN (i + {n}) % {filled_every} = 0 THEN {value} END", True))
    return columns


# 5,000 characters that PostgreSQL cannot compress, as it looks back only 4 KB.
_PAGE = "LEFT(CONCAT({}), 5000)".format(", ".join(f"CONCAT({_hex(f'd{n}')}, {_hex(f'e{n}')})" for n in range(79)))
_DOCUMENT = Column("comment", "LONGTEXT", f"REPEAT({_PAGE}, 2000)")
_CHINESE_NOTES = (
    *(Column(f"note{n}", "VARCHAR(60)", _excerpt(_CHINESE, n, 4, 30)) for n in range(4)),
    Column("comment", "VARCHAR(255)", _excerpt(_CHINESE, 5, 30, 150)),
)
# Its first column has three values, of which one holds most rows.
_COMPOSITE_KEY = (
    Column("tenant", "VARCHAR(12)", "CASE k % 10 WHEN 0 THEN 'north' WHEN 1 THEN 'west' ELSE 'south' END"),
    Column("placed", "DATE", "FLOOR(k / 5000)"),
)

# One row for each `partkey` of an order line.
PARTS = Workload(
    "parts",
    (
        Column(KEY, "INT", "k - 1"),
        Column("partname", "VARCHAR(100)", _excerpt(_PLAIN, 1, 10, 40)),
        Column("material", "VARCHAR(10)", _one_of("STEEL", "BRASS", "OAK", "NYLON")),
        Column("listprice", "DECIMAL(15,2)", f"{_noise(2, 100_000)} * 0.01"),
    ),
    _PART_COUNT,
    scales=False,
)

WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("narrow", _ORDER_LINE, 3_000_000),
        Workload("wide", _TICKET, 300_000),
        Workload("uuid", _EVENT, 1_000_000),
        Workload("shards", _ORDER_LINE, 1_000_000, shards=1000),
        Workload("small", _ORDER_LINE, 1000, scales=False),
        Workload("columns500", (*_SHARED, *_measurements(491), _COMMENT), 30_000),
        Workload("values10mb", (*_SHARED, _DOCUMENT), 30),
        Workload("sparse", (*_SHARED, *_measurements(91, filled_every=20), _COMMENT), 500_000),
        Workload("gbk", (*_SHARED, *_CHINESE_NOTES), 400_000, charset="gbk"),
        Workload("composite", (*_SHARED, *_COMPOSITE_KEY, _COMMENT), 1_000_000, key=("tenant", "placed", KEY)),
    )
}
