"""Records the seeds of change_logs.cpp in logs/: what real servers log for tables of every type.

Usage: PYTHONPATH=tests python tests/fuzz/record_logs.py
"""

import struct
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

import psycopg

from harness.servers import DATABASE, HOST, USER, MariaDB, MySQL, PostgreSQL

TABLES = {
    "a TINYINT, b MEDIUMINT UNSIGNED, c BIGINT UNSIGNED, d BIT(9), e YEAR, f FLOAT": "-1, 2, 3, 257, 2000, 0.5",
    "a DECIMAL(10,2), b DECIMAL(30,12), c DECIMAL(65,30), d DOUBLE": "-1.5, 1e15, -1e-20, 1e300",
    "a DATE, b TIME(3), c DATETIME(6), d TIMESTAMP(1) NULL": "'2024-02-29', '-1:2:3.4', '2024-1-2 3:4:5.6', NOW()",
    "a CHAR(99), b BINARY(3), c TEXT CHARSET gbk, d VARCHAR(9) CHARSET utf16": "'é', 'a', '数', '🚰'",
    "a ENUM('x','?'), b SET('x','y'), c VARCHAR(9) CHARSET ujis, d POINT": "2, 3, 'é数', POINT(1, 2)",
    "a JSON": "JSON_OBJECT('k', JSON_ARRAY(1, 70000, 5e0, 1.5, NULL, NOW(), CURTIME(), x'00'), 'b', SPACE(99))",
}
MYSQL_TABLES = {"a TEXT CHARSET gb18030": "'数🚰'"}
MARIADB_TABLES = {
    "a UUID, b INET6, c INET4, d TEXT COMPRESSED": "UUID(), '::ffff:1.2.3.4', '1.2.3.4', REPEAT('a', 300)"
}
CHANGES = """
    INSERT INTO t VALUES (1, {0}); BEGIN; UPDATE t SET id = 2; SAVEPOINT s; COMMIT;
    XA START 'x'; INSERT INTO t VALUES (1, {0}); XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x';
    ALTER TABLE t ADD (n INT DEFAULT 1, m ENUM('a') COLLATE latin1_bin), CHANGE id id INT FIRST, ADD INDEX (n);
    CREATE TABLE _t_gho LIKE t; ALTER TABLE _t_gho DROP m; RENAME TABLE t TO old, _t_gho TO t; DROP TABLE old;
    {1}; INSERT INTO t VALUES (1, {0}, 2); DELETE FROM t; TRUNCATE t;
"""
MYSQL_SETTINGS = "SET gtid_next = 'AUTOMATIC:tag', binlog_transaction_compression = ON"
MARIADB_SETTINGS = "SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10"
PATCH = """
    SET binlog_row_value_options = PARTIAL_JSON; INSERT INTO t VALUES (1, {0});
    UPDATE t SET a = JSON_REMOVE(JSON_SET(a, '$.k[last]', 1, '$."c d"', 'e'), '$.k[0]');
"""
POSTGRESQL_VALUES = {
    "int4": "1", "bool": "t", "int8": "-5", "float4": "0.5", "money": "-1", "numeric": "1e-20", "numeric(9,2)": "1.5",
    "char(3)": "é", "bytea": "\\x00", "jsonb": "[1]", "uuid": "0" * 32, "date": "1-1-1 BC", "time": "1:2:3.4",
    "timestamptz": "2024-01-02 03:04+05", "interval": "1 mon -1 day 2:00", "int4[]": "{1}",
}  # fmt: skip


def framed(choice: bool, messages: Iterable[bytes]) -> bytes:
    return b"%d\n" % choice + b"".join(struct.pack("<H", len(message)) + message for message in messages)


def events_in(binlog: bytes) -> Iterator[bytes]:
    at = 4
    while at < len(binlog):
        (size,) = struct.unpack_from("<I", binlog, at + 9)
        yield binlog[at + 4 : at + 5] + binlog[at + 19 : at + size]
        at += size


def binlog_seeds(kind: type[MySQL]) -> Iterator[bytes]:
    is_mariadb = kind is MariaDB
    gtids = [] if is_mariadb else ["--gtid-mode=ON", "--enforce-gtid-consistency=ON"]
    with kind([*kind.without_sync, *kind.with_log, *gtids, "--binlog-checksum=NONE"]) as server:
        client = [f"{server.bin_dir}/mysql", "--no-defaults", f"-h{HOST}", f"-P{server.port}", f"-u{USER}", DATABASE]
        for columns, values in (TABLES | (MARIADB_TABLES if is_mariadb else MYSQL_TABLES)).items():
            create = f"CREATE TABLE t (id INT PRIMARY KEY, {columns}) CHARSET utf8mb4"
            scripts = [CHANGES.format(values, MARIADB_SETTINGS if is_mariadb else MYSQL_SETTINGS)]
            if columns == "a JSON" and not is_mariadb:
                scripts.append(PATCH.format(values))
            for script in scripts:
                begin = f"SET NAMES utf8mb4; CREATE DATABASE fuzz; USE fuzz; {create}; FLUSH BINARY LOGS;"
                end = "FLUSH BINARY LOGS; DROP DATABASE fuzz;" + (
                    MARIADB_SETTINGS.replace("= ON", "= OFF") * is_mariadb
                )
                subprocess.run(client, input=(begin + script + end).encode(), env=server.environment, check=True)
                binlog = sorted((server.folder / "data").glob("binlog.0*"))[-2].read_bytes()
                yield framed(is_mariadb, [create.encode(), *events_in(binlog)])


def pgoutput_seeds() -> Iterator[bytes]:
    with PostgreSQL.for_tests() as server, psycopg.connect(server.url, autocommit=True) as database:
        columns = ", ".join(f"c{number} {kind}" for number, kind in enumerate(POSTGRESQL_VALUES))
        values = ", ".join(f"'{value}'" for value in POSTGRESQL_VALUES.values())
        database.execute(f"CREATE TABLE t ({columns}, PRIMARY KEY (c0)); CREATE PUBLICATION p FOR TABLE t")
        described = "SELECT atttypid, atttypmod FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0"
        types = b"".join(struct.pack(">Ii", *row) for row in database.execute(f"{described} ORDER BY attnum"))
        for slot, identity in enumerate(("DEFAULT", "FULL")):
            database.execute(f"ALTER TABLE t REPLICA IDENTITY {identity}")
            database.execute(f"SELECT pg_create_logical_replication_slot('s{slot}', 'pgoutput')")
            database.execute(f"INSERT INTO t VALUES ({values}); UPDATE t SET c0 = 2; DELETE FROM t; TRUNCATE t")
            for binary in ("true", "false"):
                options = f"'proto_version', '1', 'publication_names', 'p', 'binary', '{binary}'"
                peek = f"SELECT data FROM pg_logical_slot_peek_binary_changes('s{slot}', NULL, NULL, {options})"
                yield framed(identity == "FULL", [types, *(message for (message,) in database.execute(peek))])


def main() -> None:
    folder = Path(__file__).with_name("logs")
    folder.mkdir(exist_ok=True)
    logs = {"mysql-{}.binlog": binlog_seeds(MySQL), "mariadb-{}.binlog": binlog_seeds(MariaDB)}
    for name, seeds in (logs | {"postgresql-{}.pgoutput": pgoutput_seeds()}).items():
        for number, seed in enumerate(seeds):
            (folder / name.format(number)).write_bytes(seed)


main()
