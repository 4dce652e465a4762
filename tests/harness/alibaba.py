"""Stand-ins for PolarDB and AnalyticDB, which have no installable server: real MySQL or PostgreSQL behind a proxy.

Each refuses what its product's manual says that it lacks, and turns the product's own clauses into the server's. They
have no shards, so they show nothing about distributed transactions or speed.
"""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, field

from .goldendb import QUOTED_WITH_ESCAPES
from .mysql_proxy import COM_QUERY, COM_STMT_PREPARE, MySQLProxy, packet
from .relay import Link, Relay

POSTGRES_QUOTED = re.compile(rb"""'[^']*+'|"[^"]*+\"""")
NAME = rb"<\d+>"
Replacement = bytes | Callable[[re.Match[bytes]], bytes]


@dataclass(frozen=True)
class Product:
    """Patterns see a statement on one line, with each name or text in quotes replaced by <NUMBER>."""

    lacks: dict[str, bytes]
    rewrites: list[tuple[bytes, Replacement]] = field(default_factory=list)
    prepares: bool = True


def _adb_table(match: re.Match[bytes]) -> bytes:
    """Its text has no length and no collation."""
    key = re.search(rb"PRIMARY KEY \((.*?)\)", match[0])
    return re.sub(rb"\bvarchar\b(?= (NOT )?NULL)", lambda text: _adb_text(text, key is not None), match[0])


def _adb_text(match: re.Match[bytes], has_key: bool) -> bytes:
    return (b"varchar(250)" if has_key and match[1] else b"longtext") + b" COLLATE utf8mb4_0900_bin"


NO_SUPER = {"the SUPER privilege": rb"^SET (GLOBAL|PERSIST)|\bsql_log_bin\b|^FLUSH\b|^PURGE\b|^CHANGE (MASTER|REPL)"}
NO_SESSION_STATE = {
    **NO_SUPER,
    "temporary tables": rb"^CREATE TEMPORARY\b",
    "user variables": rb"(?<!@)@(?!@)",
    "locks": rb"^(LOCK|UNLOCK)\b|\bGET_LOCK\b",
    "LOAD DATA": rb"^LOAD\b",
    "XA statements and savepoints": rb"^XA\b|\bSAVEPOINT\b",
    "snapshots": rb"\bCONSISTENT SNAPSHOT\b",
    "routines and foreign keys": rb"^CALL\b|^CREATE (TRIGGER|PROCEDURE)|\bFOREIGN KEY\b",
}
NO_SUPERUSER = {
    "a superuser": rb"^ALTER SYSTEM|\bsession_replication_role\b|\bFOR ALL TABLES\b|^COPY (?!.* STD(IN|OUT)\b)"
}
NO_BINARY_ROWS = {**NO_SUPERUSER, "binary COPY": rb"\bFORMAT binary\b|\bWITH BINARY\b"}

MYSQL_PRODUCTS = {
    "polardb-mysql": Product(NO_SUPER),
    "polardb-x": Product(
        lacks={
            **NO_SESSION_STATE,
            "DDL that names a database": rb"^(CREATE|DROP|ALTER|RENAME) TABLE (IF (NOT )?EXISTS )?" + NAME + rb"\.",
            "CREATE TABLE ... LIKE or SELECT": rb"^CREATE TABLE .*\b(LIKE|SELECT)\b",
            "subqueries in SET": rb"\b(UPDATE|SET)\b.*= ?(IF ?\(.*)?\(SELECT\b",
            "a shard key of two columns": rb"\bDBPARTITION BY HASH ?\([^)]*,",
            "SELECT INTO OUTFILE": rb"\bINTO OUTFILE\b",
        },
        rewrites=[(rb" (DBPARTITION BY HASH ?\(" + NAME + rb"\)|BROADCAST)$", b"")],
        prepares=False,
    ),
    "adb-mysql": Product(
        lacks={
            **NO_SESSION_STATE,
            "transactions": rb"^(BEGIN|START TRANSACTION|COMMIT|ROLLBACK)\b",
            "unique keys, collations and unsigned types": rb"^(CREATE|ALTER) .*\b(UNIQUE|COLLATE|unsigned|longtext)\b",
            "a key without DISTRIBUTED BY": rb"^CREATE (?!.*\bDISTRIBUTED BY\b).*\bPRIMARY KEY\b",
            "character sets": rb"^(INSERT|REPLACE|UPDATE|DELETE) .*\bCONVERT ?\(",
        },
        rewrites=[
            (rb" DISTRIBUTED BY HASH ?\([^)]*\)$", b""),
            (rb"^(CREATE|ALTER) TABLE .*", _adb_table),
            # A row whose key is taken is dropped, without an error or a warning.
            (rb"^INSERT INTO \S+ \((" + NAME + rb").*", rb"\g<0> ON DUPLICATE KEY UPDATE \1 = \1"),
        ],
        prepares=False,
    ),
}

POSTGRES_PRODUCTS = {
    "polardb-pg": Product(NO_SUPERUSER),
    "polardb-oracle": Product(
        lacks=NO_BINARY_ROWS,
        rewrites=[(rb"^(CREATE|ALTER) TABLE .*", lambda match: re.sub(rb"\bdate\b", b"timestamp(0)", match[0]))],
    ),
    # Its release 6 descends from PostgreSQL 9.4.
    "adb-pg": Product(
        lacks={
            **NO_BINARY_ROWS,
            "upserts on every kind of table": rb"\bON CONFLICT\b|^MERGE\b",
            "what came after 9.4": rb"\b(OVERRIDING|TABLESAMPLE|attidentity|attgenerated|relispartition|indnkeyatts|"
            rb"wait_event\w*|hashtextextended|txid_status|row_security_active|pg_sequence|pg_partition_tree|jit|"
            rb"idle_in_transaction_session_timeout|SET TRANSACTION SNAPSHOT)\b",
            "a key on a table that is spread at random": rb"\bPRIMARY KEY\b.*\bDISTRIBUTED RANDOMLY\b",
        },
        rewrites=[(rb" DISTRIBUTED (BY \([^)]*\)|RANDOMLY|REPLICATED)$", b"")],
    ),
}


class Checker:
    def __init__(self, product: Product, quoted: re.Pattern[bytes]) -> None:
        self.refusals: list[str] = []
        self.statements: list[bytes] = []
        self._product = product
        self._quoted = quoted

    def translate(self, sql: bytes) -> bytes | None:
        """Returns None for SQL that the product would refuse."""
        self.statements.append(sql)
        hidden: list[bytes] = []

        def hide(match: re.Match[bytes]) -> bytes:
            hidden.append(match[0])
            return b"<%d>" % (len(hidden) - 1)

        statements = [b" ".join(part.split()) for part in self._quoted.sub(hide, sql).split(b";")]
        for feature, pattern in self._product.lacks.items():
            if any(re.search(pattern, each, re.IGNORECASE) for each in statements):
                self.refusals.append(f"{feature}: {sql[:300]!r}")
                return None
        rewritten = statements
        for pattern, replacement in self._product.rewrites:
            rewritten = [re.sub(pattern, replacement, each) for each in rewritten]
        if rewritten == statements:
            return sql
        return re.sub(rb"<(\d+)>", lambda match: hidden[int(match[1])], b"; ".join(rewritten))


class MySqlStandIn(MySQLProxy):
    def __init__(self, product: str, server_port: int) -> None:
        super().__init__(server_port)
        self.checker = Checker(MYSQL_PRODUCTS[product], QUOTED_WITH_ESCAPES)
        self._prepares = MYSQL_PRODUCTS[product].prepares

    def on_command(self, link: Link, command: bytes) -> None:
        kind, sql = command[:1], command[1:]
        if kind == COM_STMT_PREPARE and not self._prepares:
            self.checker.refusals.append(f"prepared statements: {sql[:300]!r}")
        elif kind not in (COM_QUERY, COM_STMT_PREPARE):
            return super().on_command(link, command)
        elif (translated := self.checker.translate(sql)) is not None:
            return super().on_command(link, kind + translated)
        return link.client.sendall(packet(b"\xff\xd3\x04#42000not supported", 1))


class PostgresStandIn(Relay):
    def __init__(self, product: str, server_port: int) -> None:
        super().__init__(server_port)
        self.checker = Checker(POSTGRES_PRODUCTS[product], POSTGRES_QUOTED)

    def to_server(self, link: Link, data: bytes) -> None:
        waiting = link.partial
        waiting += data
        if not link.bytes_to_client:  # the first message has no type, and gives the protocol's version
            if waiting[4:8] != struct.pack(">hh", 3, 0):
                self.checker.refusals.append(f"protocol {waiting[4:8].hex()}")
            link.server.sendall(waiting)
            waiting.clear()
        while len(waiting) >= 5 and len(waiting) >= (end := 1 + int.from_bytes(waiting[1:5])):
            kind, body = bytes(waiting[:1]), bytes(waiting[5:end])
            del waiting[:end]
            if kind in (b"Q", b"P"):
                parts = body.split(b"\0", 2)
                place = 1 if kind == b"P" else 0
                translated = self.checker.translate(parts[place])
                parts[place] = b"not supported" if translated is None else translated
                body = b"\0".join(parts)
            link.server.sendall(kind + struct.pack(">i", len(body) + 4) + body)
