"""Databases of StarRocks, Doris and SelectDB: of the stand-in, and of a real cluster if the environment names one."""

import os
import re
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import pymysql

from .databases import Database, literal, unique_name

STAND_INS = ["starrocks", "doris"]
REAL_CLUSTERS = {
    f"{product}_real": url
    for product in (*STAND_INS, "selectdb")
    if (url := os.environ.get(f"PENSTOCK_TEST_{product.upper()}_URL"))
}
WAREHOUSES = [*STAND_INS, *REAL_CLUSTERS]


class WarehouseDatabase(Database):
    family = "streamload"

    def __init__(self, server_url, stand_in=None):
        self.server = urlsplit(server_url)
        self.scheme = self.server.scheme
        self.port = self.server.port or 9030
        self.name = unique_name()
        self.here = literal(self.name)
        self.stand_in = stand_in

    def __enter__(self):
        self.connection = pymysql.connect(
            host=self.server.hostname,
            port=self.port,
            user=unquote(self.server.username),
            password=unquote(self.server.password or ""),
            autocommit=True,
            ssl_disabled=self.stand_in is not None,
        )
        self.execute(f"CREATE DATABASE {self.name}")
        self.connection.select_db(self.name)
        return self

    def __exit__(self, *_):
        if self.stand_in:
            self.stand_in.denied = "(?!)"
        with self.connection:
            self.execute(f"DROP DATABASE {self.name}")
        assert not self.stand_in or self.stand_in.violations == []

    def __str__(self):
        return self.url()

    def url(self, *, via=None, **options):
        """`via` is a relay in front of the MySQL protocol's port."""
        login = self.server.netloc.rpartition("@")[0]
        query = urlencode(dict(parse_qsl(self.server.query)) | options)
        return f"{self.scheme}://{login}@{self.server.hostname}:{(via or self).port}/{self.name}?{query}"

    def query(self, sql):
        """As elsewhere, names are in double quotes and strings have no escapes."""
        respelled = re.sub(
            r"""'[^']*'|"[^"]*\"""",
            lambda part: part[0].replace("\\", "\\\\") if part[0][0] == "'" else f"`{part[0][1:-1]}`",
            sql,
        )
        return self._run(respelled)

    def _run(self, sql):
        with self.connection.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []

    def create(self, table, columns, rows=(), key=(), below=None):
        """A detail table, unless it has a `key` or a column says PRIMARY KEY. Its first column stays `below`."""
        key = ", ".join(key or re.findall(r"(\w+) \S+ PRIMARY KEY", columns))
        columns = re.sub(r"\bTEXT\b", "VARCHAR(65533)", columns.replace("PRIMARY KEY", "NOT NULL"))
        first = columns.split()[0]
        model = "DUPLICATE" if not key else "PRIMARY" if self.scheme == "starrocks" else "UNIQUE"
        partition = f'PARTITION BY RANGE({first}) (PARTITION p VALUES LESS THAN ("{below}")) ' if below else ""
        merge_on_write = ', "enable_unique_key_merge_on_write" = "true"' if model == "UNIQUE" else ""
        self._run(
            f"CREATE TABLE {self.name}.`{table}` ({columns}) ENGINE=OLAP {model} KEY({key or first}) {partition}"
            f'DISTRIBUTED BY HASH({first}) BUCKETS 1 PROPERTIES ("replication_num" = "1"{merge_on_write})'
        )
        self.insert(table, rows)
