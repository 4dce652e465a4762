"""A stream that keeps table t of the target equal to table t of the source."""

from contextlib import contextmanager

from support.steps import reading, writing
from support.streams import Stream

ROWS = "id INT PRIMARY KEY, v INT"


class Replica(Stream):
    def copying(self, read=None, **settings):
        return self.define(reading("t", **(read or {})), writing("t", mode="replace"), **settings)

    def begin(self, columns=ROWS, rows=((1, 10),), read=None, **settings):
        self.source.create("t", columns, rows)
        self.copying(read, **settings).catch_up().succeeded()
        return self

    def follows(self, *statements, columns="*"):
        self.after(*statements)
        assert self.target.rows(columns=columns) == self.source.rows(columns=columns)

    def stops(self, statements, *words):
        """The change before the statements arrives, and then the stream stops, now and when it is run again."""
        self.source.execute("UPDATE t SET v = 77 WHERE id = 1", *statements)
        for _ in range(2):
            self.catch_up().failed(*words)
            assert self.target.value("SELECT v FROM t WHERE id = 1") == 77

    def running(self):
        process = self.penstock.launch(self.pipeline)
        assert process.wait_until(lambda: "follows" in process.stderr), process.stderr
        return process


@contextmanager
def server_setting(database, name, value):
    """For a NAME_own server."""
    if database.family == "postgresql":
        database.execute(f"ALTER SYSTEM SET {name} = {value}", "SELECT pg_reload_conf()")
        undo = [f"ALTER SYSTEM RESET {name}", "SELECT pg_reload_conf()"]
    else:
        undo = [f"SET GLOBAL {name} = {database.value(f'SELECT @@global.{name}')!r}"]
        database.execute(f"SET GLOBAL {name} = {value}")
    try:
        yield
    finally:
        database.execute(*undo)
