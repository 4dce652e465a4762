"""The MySQL protocol side of a frontend. Queries go on to MySQL; whatever the products lack is refused."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ..mysql_proxy import COM_QUERY, COM_STMT_PREPARE, HEADER_BYTES, MySQLProxy, packet
from ..relay import Link
from .cluster import Cluster, TableName, stored_name
from .tables import NAME, Refused, Table, quote, read_columns, unquote

_QUALIFIED = rf"({NAME})\.({NAME})"
_OK = b"\x00\x00\x00\x02\x00\x00\x00"
_CLIENT_CONNECT_WITH_DB = 8
_ER_UNKNOWN = 1105
_VARIABLES = "query_timeout net_write_timeout wait_timeout sql_select_limit insert_timeout enable_insert_strict"
_STARROCKS_VARIABLES = "dynamic_overwrite"
_DORIS_VARIABLES = (
    "group_commit enable_unique_key_partial_update enable_auto_create_when_overwrite enable_unicode_name_support"
)
_MYSQL_ONLY = re.compile(r"GET_LOCK|FOR UPDATE|@@|information_schema\.(?!SCHEMATA|TABLES|COLUMNS)", re.IGNORECASE)


def _login_database(login: bytes) -> str:
    """It follows 32 bytes of settings, the user's name, and the counted proof of the password."""
    proof = login.index(b"\0", 32) + 1
    names_one = login[0] & _CLIENT_CONNECT_WITH_DB
    return login[proof + 1 + login[proof] :].partition(b"\0")[0].decode() if names_one else ""


def _literal(value: object) -> str:
    if isinstance(value, str):
        return f"CONVERT(X'{value.encode().hex()}' USING utf8mb4) COLLATE utf8mb4_bin"
    return "NULL" if value is None else str(value)


def _select(names: str, rows: Iterable[Sequence[object]]) -> str:
    empty = f"SELECT {', '.join(f'NULL AS {name}' for name in names.split())} FROM DUAL WHERE FALSE"
    return " UNION ALL ".join([empty, *(f"SELECT {', '.join(map(_literal, row))}" for row in rows)])


class Statements(MySQLProxy):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster.account.port or 0)
        self._cluster = cluster
        self._databases: dict[Link, str] = {}
        overwrite = "OVERWRITE" if cluster.starrocks else "OVERWRITE TABLE"
        # Each returns what to ask MySQL, or nothing if the statement is done.
        self._handlers: dict[str, Callable[..., str | None]] = {
            r"(SET (?:NAMES|AUTOCOMMIT).*|(?:CREATE|DROP) DATABASE \w+|SHOW PROCESSLIST)": str,
            r"((?:INSERT INTO \S+ VALUES|DELETE FROM|TRUNCATE TABLE) .*)": str,
            r"SET (\w+) = \w+": self._set,
            r"SHOW BACKENDS": lambda: _select("Id Alive Leaving", [(1, "true", "false"), (2, "false", "false")]),
            r"SELECT @@lower_case_table_names": lambda: f"SELECT {int(cluster.names_ignore_case)}",
            r"SELECT @@time_zone": lambda: "SELECT 'Asia/Shanghai'",
            rf"SHOW CREATE TABLE {_QUALIFIED}": self._show,
            rf"CREATE TABLE {_QUALIFIED} LIKE {_QUALIFIED}": self._create_like,
            rf"CREATE TABLE (?:IF NOT EXISTS )?{_QUALIFIED} ?(\(.*)": self._create,
            rf"DROP TABLE IF EXISTS {_QUALIFIED}(?: FORCE)?": self._drop,
            rf"ALTER TABLE {_QUALIFIED} RENAME ({NAME})": self._rename,
            rf"ALTER TABLE {_QUALIFIED} ADD COLUMN (.*)": self._add_column,
            rf"INSERT (INTO|{overwrite}) {_QUALIFIED} WITH LABEL (\w+) (\(.*\) SELECT .*)": self._insert,
            r"((?:SELECT|WITH)\b.*)": self._query,
        }
        if cluster.starrocks:
            self._handlers = {r"SELECT current_version\(\)": lambda: f"SELECT '{cluster.version}'", **self._handlers}
        else:
            self._handlers[rf"USE @{NAME}"] = lambda: None

    def to_server(self, link: Link, data: bytes) -> None:
        if link not in self._databases:
            self._databases[link] = _login_database(data[HEADER_BYTES:])
        super().to_server(link, data)

    def _statement(self, link: Link, command: bytes) -> str:
        """Without its leading comments, and with the session's database before the name of a new table."""
        text = re.sub(r"\A(\s*--.*\n)+", "", command[1:].decode()).strip()
        if not (found := re.match(rf"CREATE TABLE (?:IF NOT EXISTS )?(?={NAME} ?\()", text)):
            return text
        if not self._databases[link]:
            raise Refused("No database selected")
        return f"{found[0]}{quote(self._databases[link])}.{text[found.end() :]}"

    def on_command(self, link: Link, command: bytes) -> None:
        try:
            if command.startswith(COM_STMT_PREPARE):
                self._violate("a prepared statement")
            if not command.startswith(COM_QUERY):
                super().on_command(link, command)
            elif query := self._run(self._statement(link, command)):
                super().on_command(link, COM_QUERY + query.encode())
            else:
                link.client.sendall(packet(_OK, 1))
        except Refused as reason:
            link.client.sendall(packet(b"\xff" + _ER_UNKNOWN.to_bytes(2, "little") + f"#HY000{reason}".encode(), 1))

    def _run(self, statement: str) -> str | None:
        if re.search(self._cluster.denied, statement):
            raise Refused("Access denied; you need (at least one of) the privilege(s) for this operation")
        for pattern, handler in self._handlers.items():
            if found := re.fullmatch(pattern, statement, re.DOTALL):
                with self._cluster.lock:
                    return handler(*found.groups())
        self._violate(statement)
        return None

    def _violate(self, statement: str) -> None:
        self._cluster.violations.append(statement[:300])
        raise Refused(f"Syntax error in: {statement[:300]}")

    def _set(self, variable: str) -> None:
        own = _STARROCKS_VARIABLES if self._cluster.starrocks else _DORIS_VARIABLES
        if variable not in f"{_VARIABLES} {own}".split():
            raise Refused(f"Unknown system variable '{variable}'")

    def _query(self, query: str) -> str:
        if _MYSQL_ONLY.search(query):
            self._violate(query)
        if "information_schema" not in query:
            return query
        tables = self._cluster.tables.items()
        listed = _select(
            "TABLE_SCHEMA TABLE_NAME TABLE_TYPE TABLE_ROWS DATA_LENGTH TABLE_COMMENT",
            [(*name, "BASE TABLE", 0, 0, table.comment) for name, table in tables],
        )
        columns = _select(
            "TABLE_SCHEMA TABLE_NAME ORDINAL_POSITION COLUMN_NAME COLUMN_TYPE IS_NULLABLE COLUMN_DEFAULT COLUMN_KEY "
            "COLUMN_COMMENT",
            [(*name, *column) for name, table in tables for column in self._describe(table)],
        )
        views = {"TABLES": listed, "COLUMNS": columns}
        return re.sub(r"(?i)information_schema\.(TABLES|COLUMNS)", lambda view: f"({views[view[1].upper()]}) v", query)

    def _describe(self, table: Table) -> Iterable[tuple[object, ...]]:
        """Each product as its least telling releases: no defaults, and in Doris no key."""
        starrocks = self._cluster.starrocks
        for number, column in enumerate(table.columns):
            key = table.model[:3] if number < table.key_length and starrocks else ""
            nullable = "YES" if column.nullable else "NO"
            yield number + 1, column.name, column.shown_type(starrocks), nullable, None, key, column.comment

    def _show(self, space: str, name: str) -> str:
        shown = self._cluster.table((unquote(space), unquote(name))).shown(unquote(name), self._cluster.starrocks)
        return _select("name definition", [(unquote(name), shown)])

    def _new_name(self, space: str, name: str) -> TableName:
        if not self._cluster.starrocks and not unquote(name)[0].isalpha():
            raise Refused(f"Incorrect table name {name}")
        return unquote(space), unquote(name)

    def _add(self, name: TableName, table: Table) -> None:
        self._cluster.execute(f"CREATE TABLE {stored_name(name)} {table.stored()}")
        self._cluster.tables[name] = table

    def _create(self, space: str, name: str, definition: str) -> None:
        self._add(self._new_name(space, name), Table.read(definition, self._cluster.starrocks))

    def _create_like(self, space: str, name: str, model_space: str, model: str) -> None:
        self._add(self._new_name(space, name), self._cluster.table((unquote(model_space), unquote(model))))

    def _drop(self, space: str, name: str) -> None:
        if self._cluster.tables.pop((unquote(space), unquote(name)), None):
            self._cluster.execute(f"DROP TABLE {space}.{name}")

    def _rename(self, space: str, name: str, new_name: str) -> None:
        old, new = (unquote(space), unquote(name)), self._new_name(space, new_name)
        self._cluster.table(old)
        self._cluster.execute(f"RENAME TABLE {stored_name(old)} TO {stored_name(new)}")
        self._cluster.tables[new] = self._cluster.tables.pop(old)

    def _add_column(self, space: str, name: str, definition: str) -> None:
        table = self._cluster.table(key := (unquote(space), unquote(name)))
        [column] = read_columns(definition, self._cluster.starrocks)
        self._cluster.execute(f"ALTER TABLE {stored_name(key)} ADD {column.stored(is_key=False)}")
        self._cluster.tables[key] = replace(table, columns=(*table.columns, column))

    def _insert(self, verb: str, space: str, name: str, label: str, rows: str) -> None:
        cluster, stored = self._cluster, f"{quote(unquote(space))}.{quote(unquote(name))}"
        if cluster.take_label(label):
            raise Refused(f"Label [{label}] has already been used")
        cluster.labels[label] = "ABORTED"
        cluster.execute(*([] if verb == "INTO" else [f"DELETE FROM {stored}"]), f"REPLACE INTO {stored} {rows}")
        cluster.labels[label] = "VISIBLE"
