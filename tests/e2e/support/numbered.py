"""Tables of any size whose every row can be checked inside the server."""

KEYED = "id BIGINT PRIMARY KEY, body TEXT"
KEYLESS = "id BIGINT, body TEXT"


def body(number, width):
    return f"repeat(md5(concat('', {number})), {width // 32})"


def create_numbered(database, count, columns=KEYED, table="t", width=96, first=1):
    database.create(table, columns)
    number = f"n + {first - 1}"
    database.execute(f"INSERT INTO {table} SELECT {number}, {body(number, width)} FROM {database.series(count)}")
    database.analyze(table)


def assert_each_row_once(database, count, table="t", width=96):
    right = f"CASE WHEN id BETWEEN 1 AND {count} AND body = {body('id', width)} THEN id END"
    [(rows, distinct_right_rows)] = database.query(f"SELECT count(*), count(DISTINCT {right}) FROM {table}")
    assert (rows, distinct_right_rows) == (count, count)


def connections_that_read_rows(relay):
    return sum(link.bytes_to_client > 50_000 for link in relay.links)
