"""A connection that stays open, for statements whose time counts."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
import pymysql  # type: ignore[import-untyped]

from harness.servers import HOST, PASSWORD, USER

from ..cases import Engine
from ..servers import KeptServer


@contextmanager
def session(server: KeptServer, database: str) -> Iterator[Callable[[str], Any]]:
    """Gives a function that runs a statement and returns its first value."""
    connection: Any
    if server.scheme == Engine.MYSQL:
        login = {"host": HOST, "port": server.port, "user": USER, "password": PASSWORD, "database": database}
        connection = pymysql.connect(**login, autocommit=True)
    else:
        connection = psycopg.connect(server.url_of(database), autocommit=True)
    with connection, connection.cursor() as cursor:

        def run(sql: str) -> Any:
            cursor.execute(sql)
            return cursor.fetchone()[0] if cursor.description else None

        yield run
