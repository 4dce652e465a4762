"""Stand-ins for Oracle, SQL Server and the two Db2s: the forwarding driver, and real PostgreSQL.

The program sends each product's own connection string and SQL. They are checked and recorded here, and then turned into
PostgreSQL's. Types and errors are PostgreSQL's, so nothing here shows how a vendor's driver or catalog behaves.
"""

import re
import socketserver
import struct
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from ..servers import HOST, PASSWORD, USER

SQL_C = {
    "char": 1,
    "wide": -8,
    "binary": -2,
    "bit": -7,
    "bigint": -25,
    "float": 7,
    "double": 8,
    "date": 91,
    "stamp": 93,
}
TEXT = r"N?('(?:[^']|'')*')"
NOTHING = "SELECT 1 WHERE false"
COLUMN_FACTS = (
    r"SELECT attname, (attgenerated <> '')::int, (attidentity <> '')::int, {charset}, "
    r"col_description(attrelid, attnum), CASE atttypid WHEN 'numeric'::regtype THEN {digits} END "
    r"FROM pg_attribute WHERE attnum > 0 "
    r"AND attrelid = format('%I.%I', \1::text, \2::text)::regclass"
)
ROW_COUNT = r"SELECT reltuples::int8 FROM pg_class WHERE oid = format('%I.%I', \1::text, \2::text)::regclass"
FOLDED = {r"\bentry\b": '"ENTRY"', r"\bcontent\b": '"CONTENT"'}
NOWHERE = r"\bLIMIT\b|\bON CONFLICT\b|\bON DUPLICATE\b|\bIF (NOT )?EXISTS \"|::|\bAS q\b|`"


@dataclass(frozen=True)
class Product:
    driver: str
    login: str  # all of the connection string after the password
    lacks: str
    rewrites: dict[str, str]
    h2_mode: str
    sqlfluff: str


def _catalog(columns: str, rows: str) -> dict[str, str]:
    return {
        rf"^SELECT .* FROM {columns}\b.*?= {TEXT} AND \S+ = {TEXT}$": COLUMN_FACTS,
        rf"^SELECT .* FROM {rows}\b.*?{TEXT}.*{TEXT}$": ROW_COUNT,
    }


DB2_REWRITES = {
    **FOLDED,
    r"^SET CURRENT LOCK TIMEOUT \d+$": NOTHING,
    r"^SET SCHEMA ": "SET search_path = ",
    r"^SELECT RTRIM\(CURRENT_SCHEMA\) .*": "SELECT current_schema()",
    r"^SELECT CURRENT_TIMESTAMP .*": "SELECT localtimestamp",
    r"\bSYSIBM\.SYSDUMMY1\b": "(SELECT 1)",
    r" ON ROLLBACK RETAIN CURSORS$": "",
    r" CCSID 1208\b": "",
    r"\bCLOB\(\w+\)": "text",
    r"\b(BLOB|VARBINARY)\(\w+\)": "bytea",
    r"\bDOUBLE\b": "float8",
    r"\bBX'(\w*)'": r"decode('\1', 'hex')",
}
DB2_LACKS = r"\bTOP\b|\bTEXT\b|WITH TIME ZONE|\bTIME\(|\bDECIMAL\((6[4-9]|[7-9]\d)"

VENDORS = {
    "oracle": Product(
        driver="Oracle 23 ODBC driver",
        login=r"(\w+=\w+;)+DBQ=\(DESCRIPTION=\(CONNECT_DATA=\(SERVICE_NAME=(?P<database>\w+)\)\)"
        r"\(ADDRESS=\(HOST=(?P<host>[\d.]+)\)\(PORT=(?P<port>\d+)\)\(PROTOCOL=TCP\)\)\)",
        lacks=r";\s*$|\bRELEASE SAVEPOINT\b|\bADD COLUMN\b|\" AS [a-z]\b|\), \(|\b(BOOLEAN|BIGINT|TEXT)\b|^BEGIN$",
        rewrites={
            **_catalog("all_tab_cols.*WHERE c.owner", "all_tables"),
            **FOLDED,
            r"^ALTER SESSION SET CURRENT_SCHEMA ": "SET search_path ",
            r"^ALTER SESSION .*": NOTHING,
            r"^SELECT SYS_CONTEXT.*'SID'.*": "SELECT pg_backend_pid()",
            r"^SELECT SYS_CONTEXT.*": "SELECT current_schema()",
            r"^SELECT CAST\(SYSTIMESTAMP .*": "SELECT localtimestamp",
            r"^SELECT COUNT\(\*\) FROM session_privs .*": "SELECT 1",
            r"\b(USING|FROM) dual\b": r"\1 (SELECT 1) s",
            r" PURGE$": "",
            r"\bNUMBER\(": "numeric(",
            r"\bVARCHAR2\((\d+) CHAR\)": r"varchar(\1)",
            r"\bCLOB\b": "text",
            r"\bBLOB\b|\bRAW\(\d+\)": "bytea",
            r"\bBINARY_FLOAT\b": "float4",
            r"\bBINARY_DOUBLE\b": "float8",
            r"\" DATE\b": '" timestamp(0)',
            r"\bHEXTORAW\(('\w*')\)": r"decode(\1, 'hex')",
        },
        h2_mode="Oracle",
        sqlfluff="oracle",
    ),
    "sqlserver": Product(
        driver="ODBC Driver 18 for SQL Server",
        login=r"Server=tcp:(?P<host>[\d.]+),(?P<port>\d+);Database=(?P<database>\w+);(\w+=\w+;?)+",
        lacks=r"^MERGE .*[^;]$|\bSAVEPOINT\b|\bADD COLUMN\b|\bFETCH FIRST\b|^COMMENT\b|\b(BOOLEAN|TEXT|TIMESTAMP)\b|"
        r"(\?[^?]*){2100}",
        rewrites={
            rf"^SELECT c\.name, .*QUOTENAME\({TEXT}\).*QUOTENAME\({TEXT}\)\)$": COLUMN_FACTS,
            rf"^SELECT SUM\(p\.rows\) .*QUOTENAME\({TEXT}\).*QUOTENAME\({TEXT}\)\)$": ROW_COUNT,
            r"^(SET QUOTED_IDENTIFIER|SET IDENTITY_INSERT|IF EXISTS) .*": NOTHING,
            r"@@SPID": "pg_backend_pid()",
            r"^SELECT SCHEMA_NAME\(\)": "SELECT current_schema()",
            r"^SELECT CAST\(SYSDATETIME.*": "SELECT localtimestamp",
            rf"^DECLARE @outcome .*@Resource = {TEXT}.*": r"SELECT 1 FROM pg_advisory_lock(hashtext(\1))",
            rf"^EXEC sp_releaseapplock @Resource = {TEXT}.*": r"SELECT pg_advisory_unlock(hashtext(\1))",
            r"^EXEC sp_rename N'(.*)', N'(.*)'$": r'ALTER TABLE \1 RENAME TO "\2"',
            r"^IF @@TRANCOUNT > 0 ": "",
            r"^SAVE TRANSACTION\b": "SAVEPOINT",
            r"^ROLLBACK TRANSACTION\b": "ROLLBACK TO",
            r"^SELECT TOP 1 (.*)": r"SELECT \1 LIMIT 1",
            r" WITH \((HOLDLOCK|TABLOCKX)\)": "",
            r"\bLatin1_General_100_BIN2\b": '"C"',
            r"\bN'": "'",
            r"\[([^]]*)\]": r'"\1"',
            r"\bNVARCHAR\(MAX\)": "text",
            r"\bNVARCHAR\(": "varchar(",
            r"\bVARBINARY\(\w+\)": "bytea",
            r"\bDATETIME2\b": "timestamp",
            r"\bTINYINT\b": "smallint",
            r"\bBIT\b": "boolean",
            r"\bUNIQUEIDENTIFIER\b": "uuid",
        },
        h2_mode="MSSQLServer;CASE_INSENSITIVE_IDENTIFIERS=TRUE",
        sqlfluff="tsql",
    ),
    "db2": Product(
        driver="IBM DB2 ODBC DRIVER",
        login=r"Hostname=(?P<host>[\d.]+);Port=(?P<port>\d+);Database=(?P<database>\w+);Protocol=TCPIP;(\w+=\w+;)+",
        lacks=DB2_LACKS + r"|\bDECIMAL\((3[2-9]|[4-6]\d)|\bCCSID\b",
        rewrites={**_catalog(r"SYSCAT\.COLUMNS", r"SYSCAT\.TABLES"), **DB2_REWRITES},
        h2_mode="DB2",
        sqlfluff="db2",
    ),
    "db2i": Product(
        driver="IBM i Access ODBC Driver",
        login=r"System=(?P<host>[\d.]+);DBQ=(?P<database>\w+);NAM=0;CMT=1;(\w+=\w+;?)+",
        lacks=DB2_LACKS + r"|\bSYSCAT\b|\bLOCK TIMEOUT\b|^CREATE .*(VARCHAR|CLOB)\(\w+\)(?! CCSID)",
        rewrites={**_catalog(r"QSYS2\.SYSCOLUMNS", r"QSYS2\.SYSTABLESTAT"), **DB2_REWRITES},
        h2_mode="DB2",
        sqlfluff="db2",
    ),
}

Value = tuple[str, str] | None  # a type of SQL_C, and the value as text


@dataclass
class Execution:
    sql: str
    rows: list[list[Value]] = field(default_factory=lambda: [[]])


def _value(c_type: int, data: bytes) -> tuple[str, str]:
    kind = next(name for name, code in SQL_C.items() if code == c_type)
    if kind in ("char", "wide"):
        return kind, data.decode("utf-16-le" if kind == "wide" else "ascii")
    if kind == "date":
        return kind, "{:04}-{:02}-{:02}".format(*struct.unpack("hHH", data))
    if kind == "stamp":
        return kind, "{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:09}".format(*struct.unpack("hHHHHHI", data))
    formats = {"bit": "B", "bigint": "q", "float": "f", "double": "d"}
    return kind, data.hex() if kind == "binary" else repr(struct.unpack(formats[kind], data)[0])


def _with_types(merge: re.Match[str]) -> str:
    """PostgreSQL gives the markers of a VALUES list no type, but for that of a row before them."""
    typed = ", ".join(f"(NULL::{merge[2]}).{column}" for column in merge[5].split(", "))
    return f"{merge[1]}({typed}), {merge[3]} OFFSET 1{merge[4]}"


def _execution(message: bytes) -> Execution:
    markers, at = struct.unpack_from("qq", message)
    sql, at = message[16 : 16 + at].decode("utf-16-le"), at + 16
    values: list[Value] = []
    while at < len(message):
        c_type, length = struct.unpack_from("qq", message, at)
        values.append(None if length < 0 else _value(c_type, message[at + 16 : at + 16 + length]))
        at += 16 + max(length, 0)
    return Execution(sql, [values[first : first + markers] for first in range(0, len(values), markers)])


class Vendor:
    """`charset` is what the product's catalog says of every text column; None stands for Unicode.

    `digits`, if set, are the significant digits that it gives for every decimal.
    """

    def __init__(self, system: str, server_port: int, folder: Path) -> None:
        self.product = VENDORS[system]
        self.charset: str | None = None
        self.digits: int | None = None
        self.executions: list[Execution] = []
        self.refusals: list[str] = []
        self._socket = str(folder / "vendor")  # the forwarder looks for it beside odbcinst.ini
        self._server_port = server_port

    def __enter__(self) -> Self:
        vendor = self

        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                message = self.rfile.read()
                self.wfile.write(vendor.answer(message[:1], message[1:]).encode("utf-16-le"))

        self._server = socketserver.UnixStreamServer(self._socket, Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def answer(self, kind: bytes, body: bytes) -> str:
        if kind == b"E":
            self.executions.append(_execution(body))
            return ""
        text = body.decode("utf-16-le")
        if kind == b"C":
            return self._log_in(text)
        if kind == b"X":
            self.executions.append(Execution(text))
        return self._translate(" ".join(text.split("\n")).strip())

    def _log_in(self, request: str) -> str:
        start = rf"Driver=\{{{self.product.driver}\}};UID={USER};PWD=\{{?{re.escape(PASSWORD)}\}}?;"
        parts = re.fullmatch(start + self.product.login, request)
        if parts is None or parts["host"] != HOST:
            self.refusals.append(request)
            return f"Server={HOST};Port={self._server_port};Database=refused"
        return (
            f"Server={HOST};Port={parts.groupdict().get('port', self._server_port)};Database={parts['database']};"
            f"UID={USER};PWD={PASSWORD};SSLmode=disable;Protocol=7.4-0;BoolsAsChar=0;LFConversion=0;"
            "MaxVarcharSize=40000;MaxLongVarcharSize=100000000;UnknownSizes=1"
        )

    def _translate(self, sql: str) -> str:
        if lacking := re.search(f"{NOWHERE}|{self.product.lacks}", re.sub(TEXT, "''", sql)):
            self.refusals.append(f"{lacking[0][:50]}: {sql[:300]}")
            return "not supported"
        facts = {"charset": f"'{self.charset}'" if self.charset else "NULL", "digits": self.digits or "NULL"}
        for pattern, replacement in self.product.rewrites.items():
            sql = re.sub(pattern, replacement.format(**facts), sql)
        return re.sub(r"^(MERGE INTO (\S+) .*?\(VALUES )(.*)(\) AS s \((.*?)\))", _with_types, sql)
