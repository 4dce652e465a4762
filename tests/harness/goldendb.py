"""A stand-in for GoldenDB, which has no installable server: real MySQL behind a proxy that takes only plain SQL.

It refuses everything that third parties report some GoldenDB version to refuse or to do badly, so it is stricter than
any one version. It has no shards, and shows nothing about GoldenDB's distributed transactions.
"""

import re
from dataclasses import dataclass

from .mysql_proxy import COM_QUERY, COM_STMT_PREPARE, HEADER_BYTES, MySQLProxy, packet
from .relay import Link

VERSION = b"8.9.99"
ER_NOT_SUPPORTED_YET = 1235
CLIENT_COMPRESS = 0x20
CLIENT_SSL = 0x800
SERVER_STATUS_NO_BACKSLASH_ESCAPES = 0x200

PREPARED = "prepared statements"
# The one feature that a client may try, provided that it carries on when refused.
SETTINGS = "SET other than SET NAMES"
REFUSED = {
    PREPARED: rb"^(PREPARE|EXECUTE)\b",
    "locks": rb"^(LOCK|UNLOCK|FLUSH)\b|\bFOR (UPDATE|SHARE)\b|\bLOCK IN SHARE MODE\b|\bGET_LOCK\b",
    "user variables": rb"(?<!@)@(?!@)",
    "OFFSET": rb"\bOFFSET\b|\bLIMIT \d+ ?,",
    "INSERT ... SELECT": rb"^(INSERT|REPLACE|CREATE)\b.*\bSELECT\b",
    "ON DUPLICATE KEY UPDATE": rb"\bON DUPLICATE KEY\b",
    "SHOW CREATE TABLE": rb"^SHOW CREATE\b",
    "SELECT *": rb"(\bSELECT|\bDISTINCT|[,.]) ?\*",
    "LOAD DATA": rb"^LOAD\b",
    "temporary tables": rb"^CREATE TEMPORARY\b",
    SETTINGS: rb"^SET (?!NAMES [^,]*$)",
}
QUOTED = re.compile(rb"""'[^']*+'|"[^"]*+"|`[^`]*+`""")
QUOTED_WITH_ESCAPES = re.compile(rb"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|`[^`]*+`""", re.DOTALL)


@dataclass(frozen=True)
class Refusal:
    feature: str
    statement: bytes


class GoldenDB(MySQLProxy):
    def __init__(self, server_port: int) -> None:
        super().__init__(server_port)
        self.refusals: list[Refusal] = []
        self._quoted = QUOTED_WITH_ESCAPES

    def to_client(self, link: Link, data: bytes) -> None:
        super().to_client(link, data if link.bytes_to_client else self._greeting(data))

    def on_command(self, link: Link, command: bytes) -> None:
        feature = self._refused_feature(command)
        if feature is None:
            super().on_command(link, re.sub(rb"(?i)\bVERSION\(\)|@@version\b", b"'%s'" % VERSION, command))
            return
        self.refusals.append(Refusal(feature, command[1:300]))
        error = b"\xff" + ER_NOT_SUPPORTED_YET.to_bytes(2, "little") + f"#42000not supported: {feature}".encode()
        link.client.sendall(packet(error, 1))

    def _refused_feature(self, command: bytes) -> str | None:
        if command.startswith(COM_STMT_PREPARE):
            return PREPARED
        if not command.startswith(COM_QUERY):
            return None
        statements = [b" ".join(part.split()) for part in self._quoted.sub(b"?", command[1:]).upper().split(b";")]
        found = (name for name, pattern in REFUSED.items() if any(re.search(pattern, part) for part in statements))
        return next(found, None)

    def _greeting(self, original: bytes) -> bytes:
        """Names another version, and withdraws TLS and compression so that the statements can be read."""
        rest = bytearray(original[original.index(b"\0", HEADER_BYTES) :])
        capabilities, status = slice(14, 16), slice(17, 19)
        offered = int.from_bytes(rest[capabilities], "little") & ~(CLIENT_SSL | CLIENT_COMPRESS)
        rest[capabilities] = offered.to_bytes(2, "little")
        if int.from_bytes(rest[status], "little") & SERVER_STATUS_NO_BACKSLASH_ESCAPES:
            self._quoted = QUOTED
        return packet(b"\x0a" + VERSION + rest, 0)
