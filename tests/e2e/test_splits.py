"""Every source row once, as of one moment, however the table is split."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

from harness.faults import SlowRelay
from harness.relay import Recorder, Relay
from support.background import repeating
from support.numbered import KEYED, KEYLESS, assert_each_row_once, connections_that_read_rows, create_numbered
from support.routes import CONNECTORS, cases, out_of

MICROSECOND = timedelta(microseconds=1)
WORDS = [
    "1x",
    "apple",
    "Apple",
    "apple ",
    "Mango",
    "pear",
    "Zoo",
    "Éclair",
    "eclair",
    "it's",
    "a\\",
    "%",
    "",
    " ",
    "🚰",
]
# Type: how to draw a value. The few distinct values of some put many rows on each bound.
KEYS = {
    "BIGINT": lambda rng: rng.choice([rng.randrange(100), 7 * 10**18 + rng.randrange(10), -(2**63), 2**63 - 1]),
    "DECIMAL(38,10)": lambda rng: f"{10**27 + rng.randrange(3)}.{rng.randrange(9):010}",
    "FLOAT4": lambda rng: str(Decimal(rng.randrange(-20, 20)) / 10),
    "VARCHAR(20)": lambda rng: rng.choice(WORDS) + rng.choice(["", "", "a", "B"]),
    "DATE": lambda rng: str(date(2024, 2, 27) + timedelta(rng.randrange(5))),
    "TIMESTAMP(6)": lambda rng: str(
        datetime(2023, 10, 29) + timedelta(minutes=20 * rng.randrange(7)) + rng.randrange(-1, 2) * MICROSECOND
    ),
}
MYSQL_KEYS = {
    "BIGINT UNSIGNED": lambda rng: 2**64 - 1 - rng.randrange(50),
    "DATETIME": lambda rng: rng.choice(["0000-00-00", "2021-04-00", "2021-04-01", "2021-03-31", "9999-12-31"]),
    "TIME(1)": lambda rng: f"{rng.choice('- ').strip()}{rng.randrange(0, 800, 90)}:00:00.5",
    "ENUM('z','2','1','a')": lambda rng: rng.choice("z21a"),
    "VARCHAR(9) CHARACTER SET gbk": lambda rng: "".join(rng.choices("数据同步aZ", k=2)),
    "VARBINARY(9)": lambda rng: "".join(rng.choices("\0 'é\\a", k=2)),
    "BIT(8)": lambda rng: rng.randrange(256),
}
POSTGRESQL_KEYS = {
    'text COLLATE "und-x-icu"': KEYS["VARCHAR(20)"],
    "uuid": lambda rng: str(UUID(int=rng.getrandbits(128))),
    "numeric": lambda rng: rng.choice(["NaN", "Infinity", "-Infinity", "1.0", "1.00", "1e-50", "2e-50", "1e50"]),
    "timestamptz": lambda rng: rng.choice(["infinity", "-infinity", "0044-03-15 BC", KEYS["TIMESTAMP(6)"](rng)]),
    "boolean": lambda rng: rng.choice(["true", "false"]),
}


def assert_split_reads_each_row_once(penstock, source, target, columns, rows, split_key, concurrency=4):
    source.create("t", f"id INT NOT NULL, {columns}", [(number, *row) for number, row in enumerate(rows)])
    read = {"split_key": split_key, "fields": ["id"]}
    target.create("t", "id INT")
    penstock.transfer(source, target, read, concurrency=concurrency).succeeded(rows=len(rows))
    assert target.rows() == [(number,) for number in range(len(rows))]


def check_random_keys(penstock, source, target, kind, draw):
    rng = random.Random(f"{kind} {source.family}")
    rows = [(None if rng.random() < 0.1 else draw(rng),) for _ in range(rng.randrange(200, 600))]
    assert_split_reads_each_row_once(penstock, source, target, f"k {kind} NULL", rows, "k", rng.randrange(2, 7))


@out_of(*CONNECTORS, "mysql_odd", "goldendb_odd", "postgresql_odd")
@pytest.mark.parametrize("kind", KEYS)
def test_random_keys(penstock, source, target, kind):
    check_random_keys(penstock, source, target, kind, KEYS[kind])


@out_of("mysql", "mariadb", "goldendb")
@pytest.mark.parametrize("kind", MYSQL_KEYS)
def test_random_mysql_keys(penstock, source, target, kind):
    check_random_keys(penstock, source, target, kind, MYSQL_KEYS[kind])


@out_of("postgresql_odd")
@pytest.mark.parametrize("kind", POSTGRESQL_KEYS)
def test_random_postgresql_keys(penstock, source, target, kind):
    check_random_keys(penstock, source, target, kind, POSTGRESQL_KEYS[kind])


@out_of(*CONNECTORS)
@pytest.mark.parametrize("seed", range(4))
def test_random_composite_keys(penstock, source, target, seed):
    rng = random.Random(seed)
    first, second = rng.sample(sorted(KEYS), 2)
    is_primary = seed % 2 == 0

    def draw(kind):
        return KEYS[kind](rng) if is_primary or rng.random() < 0.8 else None

    rows = [(draw(first), draw(second)) for _ in range(400)]
    columns = f"a {first}, b {second}, PRIMARY KEY (a, b, id)" if is_primary else f"a {first} NULL, b {second} NULL"
    assert_split_reads_each_row_once(penstock, source, target, columns, rows, ["a", "b", "id"])


@out_of(*CONNECTORS)
@cases(
    "keys", {"some null": [3, None, 40, None], "all null": [None] * 3, "empty": [], "one": [5], "all equal": [5] * 9}
)
def test_few_keys(penstock, source, target, keys):
    assert_split_reads_each_row_once(penstock, source, target, "k INT", [(key,) for key in keys], "k")


@out_of(*CONNECTORS)
def test_split_key_that_the_table_lacks(penstock, source, target):
    source.create("t", KEYED)
    penstock.copy(source, target, "--split-key", "idd").refused("idd")


@out_of("mysql", "goldendb", "postgresql")
def test_skewed_key_is_split_by_rows_and_not_by_span(penstock, source, target):
    create_numbered(source, 100_000)
    source.insert("t", [(7 * 10**18 + number, "far") for number in range(10)])
    with Relay(source.port) as relay:
        penstock.copy(source.url(via=relay), target, "--split-key", "id").succeeded(rows=100_010)
    shares = [link.bytes_to_client for link in relay.links]
    assert max(shares) < 0.8 * sum(shares)
    assert target.query("SELECT count(*), count(DISTINCT id) FROM t") == [(100_010, 100_010)]


@out_of("mysql", "mariadb")
def test_key_whose_first_column_has_few_values_is_split_without_a_scan(penstock, source, target):
    create_numbered(source, 60_000)
    source.execute(
        "CREATE TABLE u (tenant VARCHAR(9), id INT, PRIMARY KEY (tenant, id))",
        "INSERT INTO u SELECT IF(id % 20 = 0, 'north', 'south'), id FROM t",
        "ANALYZE TABLE u",
    )
    target.create("t", "id INT")
    with Recorder(source.port) as relay:
        reading = {"table": "u", "split_key": ["tenant", "id"], "fields": ["id"]}
        penstock.transfer(source.url(via=relay), target, reading).succeeded(rows=60_000)
    assert relay.sent.count(b"SELECT `id` FROM") >= 6
    assert b"RAND()" not in relay.sent
    assert target.query("SELECT count(*), count(DISTINCT id) FROM t") == [(60_000, 60_000)]


@cases(
    ("system", "columns"),
    {
        "mysql integer": ("mysql", KEYED),
        "mysql text": ("mysql", "id VARCHAR(9) PRIMARY KEY, body TEXT"),
        "mariadb composite": ("mariadb", "id INT, body VARCHAR(600), PRIMARY KEY (body, id)"),
        "postgresql integer": ("postgresql", KEYED),
        "postgresql pages": ("postgresql", KEYLESS),
    },
)
def test_large_table_is_split_unasked(penstock, new_database, system, columns):
    source, target = new_database(system), new_database("postgresql")
    create_numbered(source, 40_000, columns, width=512)
    target.create("t", KEYLESS)
    with SlowRelay(source.port) as relay:
        penstock.copy(source.url(via=relay), target).succeeded(rows=40_000)
    assert connections_that_read_rows(relay) > 1
    assert_each_row_once(target, 40_000, width=512)


ACCOUNTS = 20_000


def read_during_transfers(penstock, source, target, read, user=None, padding=20):
    """Moves money and rows between distant keys of two tables while they are read. No commit changes the totals."""
    half = ACCOUNTS // 2
    for table, first in (("s_1", 0), ("s_2", half)):
        source.create(table, "id INT PRIMARY KEY, balance INT, padding TEXT")
        rows = f"SELECT 2 * (n + {first}), 100, repeat('x', {padding}) FROM {source.series(half)}"
        source.execute(f"INSERT INTO {table} {rows}")
        source.analyze(table)
    if user:
        user = source.add_account(user, "s_1")
        source.execute(f"GRANT SELECT ON s_2 TO {user}")
    target.create("t", "id INT, balance INT, padding TEXT")
    rng = random.Random(1)
    places = list(range(2, 2 * half + 1, 2))

    def transfer(connection):
        payer = rng.randrange(half)
        old = places[payer]
        if (new := rng.randrange(1, 2 * half, 2)) in places:
            return
        places[payer] = new
        for statement in (
            "BEGIN",
            f"UPDATE s_1 SET id = {new}, balance = balance - 1 WHERE id = {old}",
            f"UPDATE s_2 SET balance = balance + 1 WHERE id = {2 * (half + rng.randrange(1, half))}",
            "COMMIT",
        ):
            source.query(statement, connection)

    with SlowRelay(source.port) as relay, repeating(source, transfer):
        result = penstock.transfer(source.url(via=relay, user=user), target, {"table": "s_*", **read}).succeeded()
    totals = "SELECT count(*), count(DISTINCT id), sum(balance) FROM t"
    assert target.query(totals) == [(ACCOUNTS, ACCOUNTS, 100 * ACCOUNTS)]
    moved = f"SELECT sum(balance) - {100 * half} FROM {{}} WHERE id > {2 * half}"
    assert 0 < target.value(moved.format("t")) < source.value(moved.format("s_2")), "nothing was written meanwhile"
    return result, connections_that_read_rows(relay)


@out_of("mysql", "mysql_odd", "mariadb", "postgresql")
def test_parallel_read_shows_one_moment(penstock, source, target):
    _, readers = read_during_transfers(penstock, source, target, {"split_key": "id"})
    assert readers > 1


@out_of("postgresql")
def test_page_ranges_show_one_moment(penstock, source, target):
    _, readers = read_during_transfers(penstock, source, target, {}, user="SELECT", padding=1200)
    assert readers > 1


@out_of("mysql", "mariadb")
def test_account_that_may_not_lock_reads_on_one_connection_and_says_why(penstock, source, target):
    result, readers = read_during_transfers(penstock, source, target, {"split_key": "id"}, user="SELECT")
    assert readers == 1
    assert "LOCK TABLES" in result.stderr


@out_of("goldendb")
def test_goldendb_reads_on_one_connection_and_says_why(penstock, source, target):
    result, readers = read_during_transfers(penstock, source, target, {}, padding=1200)
    assert readers == 1
    assert "one connection" in result.stderr


@out_of("mysql", "goldendb")
def test_per_split_consistency_reads_in_parallel_without_locks(penstock, source, target):
    create_numbered(source, 40_000, width=512)
    with SlowRelay(source.port) as relay:
        reader = source.url(via=relay, user=source.add_account("SELECT"))
        penstock.transfer(reader, target, write={"create": True}, consistency="per_split").succeeded(rows=40_000)
    assert connections_that_read_rows(relay) > 1
    assert_each_row_once(target, 40_000, width=512)
