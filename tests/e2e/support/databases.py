"""Empty databases for one test each, reached with drivers that share no code with Penstock.

All of them take the same SQL: names in double quotes, strings without backslash escapes, times in UTC.
"""

import secrets
from dataclasses import dataclass
from urllib.parse import quote as percent_encode
from urllib.parse import urlencode, urlsplit

import duckdb
import psycopg
import pymysql


def quote(name):
    return '"' + name.replace('"', '""') + '"'


def literal(value):
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else str(value)


def unique_name():
    return f"test_{secrets.token_hex(5)}"


@dataclass
class Column:
    type: str
    nullable: bool
    comment: str


class Database:
    """Its string form is its URL."""

    def execute(self, *statements):
        for statement in statements:
            self.query(statement)

    def value(self, sql):
        [(value,)] = self.query(sql)
        return value

    def create(self, table, columns, rows=()):
        self.execute(f"CREATE TABLE {quote(table)} ({columns}){self.table_options}")
        self.insert(table, rows)

    def insert(self, table, rows):
        if rows:
            values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
            self.execute(f"INSERT INTO {quote(table)} VALUES {values}")

    def rows(self, table="t", columns="*"):
        return self.query(f"SELECT {columns} FROM {quote(table)} ORDER BY 1")

    def tables(self):
        names = self.query(f"SELECT table_name FROM information_schema.tables WHERE table_schema = {self.here}")
        return sorted(name for (name,) in names)

    def columns(self, table="t"):
        rows = self.query(self.columns_query.format(table=literal(table), name=literal(quote(table))))
        return {name: Column(kind, bool(nullable), comment or "") for name, kind, nullable, comment in rows}

    def primary_key(self, table="t"):
        names = self.query(
            "SELECT column_name FROM information_schema.key_column_usage "
            "JOIN information_schema.table_constraints USING (table_schema, table_name, constraint_name) "
            f"WHERE constraint_type = 'PRIMARY KEY' AND table_schema = {self.here} AND table_name = {literal(table)} "
            "ORDER BY ordinal_position"
        )
        return [name for (name,) in names]


class StandardSql:
    """What PostgreSQL and DuckDB have in common."""

    here = "current_schema()"
    table_options = ""

    def series(self, count):
        return f"generate_series(1, {count}) AS series(n)"

    def add_space(self, suffix):
        self.execute(f"CREATE SCHEMA space_{suffix}")
        return f"space_{suffix}"

    def comment(self, table, table_comment, column, column_comment):
        self.execute(
            f"COMMENT ON TABLE {table} IS {literal(table_comment)}",
            f"COMMENT ON COLUMN {table}.{column} IS {literal(column_comment)}",
        )

    def analyze(self, table):
        self.execute(f"ANALYZE {table}")


class ServerDatabase(Database):
    def __init__(self, server_url):
        self.server = urlsplit(server_url)
        self.scheme = self.server.scheme
        self.port = self.server.port
        self.name = unique_name()
        self.accounts = []

    def __str__(self):
        return self.url()

    def url(self, *, via=None, host=None, user=None, password=None, **options):
        """`via` is a relay in front of this database's port."""
        password = self.server.password if password is None else password
        login = (user or self.server.username) + (f":{percent_encode(password, safe='')}" if password else "")
        address = f"{host or self.server.hostname}:{(via or self).port}"
        return f"{self.scheme}://{login}@{address}/{self.name}" + (f"?{urlencode(options)}" if options else "")

    def reconnect(self):
        self.connection.close()
        self.connection = self.connect()

    def query(self, sql, connection=None):
        with (connection or self.connection).cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []

    def add_account(self, privileges, table="t", password=None, user=None):
        """Returns the name of an account with those privileges on one table, and no others."""
        user = user or unique_name()
        self.execute(self.create_account.format(user=user, password=literal(password or self.server.password)))
        self.accounts.append(user)
        self.execute(f"GRANT {privileges} ON {table} TO {user}")
        return user


class MySqlDatabase(ServerDatabase):
    family = "mysql"
    here = "DATABASE()"
    table_options = " CHARACTER SET utf8mb4"
    create_account = "CREATE USER {user} IDENTIFIED BY {password}"
    columns_query = (
        "SELECT column_name, concat_ws(' ', column_type, collation_name), is_nullable = 'YES', column_comment "
        "FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = {table} "
        "ORDER BY ordinal_position"
    )

    def __enter__(self):
        self.connection = self.connect(select=False)
        self.is_mariadb = "MariaDB" in self.connection.get_server_info()
        self.execute(f"CREATE DATABASE {self.name}", f"USE {self.name}")
        self.spaces = [self.name]
        return self

    def __exit__(self, *_):
        self.connection.close()  # with whatever a test left open, or a restart broke
        self.connection = self.connect(select=False)
        with self.connection:
            self.execute(*(f"DROP DATABASE {space}" for space in self.spaces))
            self.execute(*(f"DROP USER {user}" for user in self.accounts))

    def connect(self, select=True):
        return pymysql.connect(
            host=self.server.hostname,
            port=self.server.port,
            user=self.server.username,
            password=self.server.password,
            database=self.name if select else None,
            autocommit=True,
            ssl_disabled=True,
            sql_mode="ANSI_QUOTES,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES",
            init_command="SET time_zone = '+00:00', lock_wait_timeout = 60",
        )

    def series(self, count):
        if self.is_mariadb:
            return f"(SELECT seq AS n FROM seq_1_to_{count}) AS series"
        self.execute(f"SET cte_max_recursion_depth = {count}")
        return f"(WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {count}) TABLE s) AS series"

    def add_space(self, suffix):
        self.spaces.append(f"{self.name}_{suffix}")
        self.execute(f"CREATE DATABASE {self.spaces[-1]}")
        return self.spaces[-1]

    def comment(self, table, table_comment, column, column_comment):
        kind = self.columns(table)[column].type.split()[0]
        self.execute(
            f"ALTER TABLE {table} COMMENT {literal(table_comment)}, "
            f"MODIFY {column} {kind} COMMENT {literal(column_comment)}"
        )

    def table_comment(self, table):
        where = f"table_schema = DATABASE() AND table_name = {literal(table)}"
        return self.value(f"SELECT table_comment FROM information_schema.tables WHERE {where}")

    def analyze(self, table):
        self.execute(f"ANALYZE TABLE {table}")


class PostgresDatabase(StandardSql, ServerDatabase):
    family = "postgresql"
    create_account = "CREATE USER {user} PASSWORD {password}"
    columns_query = (
        "SELECT attname, format_type(atttypid, atttypmod), NOT attnotnull, col_description(attrelid, attnum) "
        "FROM pg_attribute WHERE attrelid = {name}::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
    )

    def __init__(self, server_url, encoding="UTF8"):
        super().__init__(server_url)
        self.encoding = encoding

    def __enter__(self):
        with self._administrator() as administrator:
            administrator.execute(f"CREATE DATABASE {self.name} TEMPLATE template0 LOCALE 'C' ENCODING {self.encoding}")
        self.connection = self.connect()
        self.execute(f"REVOKE TEMPORARY ON DATABASE {self.name} FROM PUBLIC")
        return self

    def __exit__(self, *_):
        self.connection.close()
        with self._administrator() as administrator:
            # The database takes its replication slots with it, but only once nobody reads them.
            administrator.execute(f"ALTER DATABASE {self.name} ALLOW_CONNECTIONS false")
            readers = "SELECT pg_terminate_backend(active_pid, 60000) FROM pg_replication_slots WHERE database = %s"
            administrator.execute(readers, [self.name])
            administrator.execute(f"DROP DATABASE {self.name} WITH (FORCE)")
            for user in self.accounts:
                administrator.execute(f"DROP USER {user}")

    def _administrator(self):
        return psycopg.connect(self.server.geturl(), autocommit=True, sslmode="disable")

    def connect(self):
        settings = (
            "TimeZone=UTC DateStyle=ISO,MDY IntervalStyle=postgres extra_float_digits=1 bytea_output=hex "
            "standard_conforming_strings=on client_encoding=UTF8 lock_timeout=60s"
        )
        options = " ".join(f"-c{setting}" for setting in settings.split())
        return psycopg.connect(
            self.server.geturl(), dbname=self.name, autocommit=True, sslmode="disable", options=options
        )

    def table_comment(self, table):
        return self.value(f"SELECT obj_description({literal(table)}::regclass)")


class DuckDatabase(StandardSql, Database):
    family = "duckdb"
    columns_query = (
        "SELECT column_name, data_type, is_nullable, comment FROM duckdb_columns() "
        "WHERE schema_name = current_schema() AND table_name = {table} ORDER BY column_index"
    )

    def __init__(self, path):
        self.path = path

    def __str__(self):
        return f"duckdb://{self.path}"

    def query(self, sql):
        # Only one process at a time may have the file open.
        with duckdb.connect(self.path, config={"autoinstall_known_extensions": False}) as connection:
            connection.execute("SET TimeZone = 'UTC'")
            return connection.execute(sql).fetchall()

    def table_comment(self, table):
        return self.value(f"SELECT comment FROM duckdb_tables() WHERE table_name = {literal(table)}")
