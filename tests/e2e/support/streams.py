"""Runs steps as a stream, and compares its target with what the source itself works out."""

import random

from support.databases import literal
from support.steps import Steps

CAUGHT_UP = ("--until", "caught-up")


class Stream(Steps):
    def define(self, *steps, **settings):
        self.pipeline = self.document(*steps, **settings) | {"name": "test", "mode": "stream"}
        return self

    def catch_up(self, *arguments):
        return self.penstock.run(self.pipeline, *CAUGHT_UP, *arguments)

    def after(self, *statements, table="t"):
        """The target's rows once these changes have arrived."""
        self.source.execute(*statements)
        self.catch_up().succeeded()
        return self.target.rows(table)

    def command(self, name, *arguments):
        return self.penstock(name, self.penstock.save(self.pipeline), *arguments)


class RandomWriter:
    """Seeded changes to tables (id, k, v) with few keys, so that rows keep meeting and parting."""

    COLUMNS = "id INT PRIMARY KEY, k INT, v INT"

    def __init__(self, database, tables, seed=1):
        self.database, self.random = database, random.Random(seed)
        self.ids = {table: set() for table in tables}
        for table in tables:
            database.create(table, self.COLUMNS)

    def write(self, count):
        self.database.execute("BEGIN", *(self._statement() for _ in range(count)), "COMMIT")

    def _statement(self):
        pick = self.random
        table = pick.choice(sorted(self.ids))
        ids, row, other = self.ids[table], pick.randrange(1, 13), pick.randrange(1, 13)
        k, v = (literal(pick.choice([None, *range(1, top)])) for top in (6, 100))
        if row not in ids:
            ids.add(row)
            return f"INSERT INTO {table} VALUES ({row}, {k}, {v})"
        action = pick.randrange(4)
        if action == 0:
            ids.remove(row)
            return f"DELETE FROM {table} WHERE id = {row}"
        if action == 1 and other not in ids:
            ids ^= {row, other}
            return f"UPDATE {table} SET id = {other} WHERE id = {row}"
        return f"UPDATE {table} SET {f'k = {k}' if action == 2 else f'v = {v}'} WHERE id = {row}"
