"""What a fault trial needs of each kind of output: a table to start from, a way in through a relay, and its rows."""

import duckdb

from harness.servers import HOST
from harness.tablestore import Tablestore
from support.milvus import KEY, VECTOR, Collections, field
from support.numbered import KEYED, KEYLESS

MODES = {"insert": ("new", "keyed", "keyless"), "upsert": ("new", "keyed"), "replace": ("new", "keyed", "keyless")}
LOADS = [(mode, table) for mode, tables in MODES.items() for table in tables]
LOADS_BY_KEY = [(mode, table) for mode, table in LOADS if mode != "replace" and table != "keyless"]


class SqlOutput:
    """A class says which trials suit it, and an instance serves one."""

    loads = LOADS
    # Where a fault can strike beside the source: among the rows, in the server's answer to them, at a statement that
    # makes something last or in the answer to that, or in a write to a local file.
    points = ("rows", "answer", "commit", "committed")
    has_accounts = has_ranges = True
    batch = None
    query = None  # in place of the source's table

    def __init__(self, trial, request, stack):
        self.trial, self.user = trial, None
        self.database = request.getfixturevalue("new_database")(trial.output)

    def prepare(self, rows):
        self.drop()
        if self.trial.table != "new":
            self.database.create("t", KEYED if self.trial.table == "keyed" else KEYLESS, rows)
        if self.trial.is_restricted:
            self.restrict()

    def drop(self):
        self.database.execute("DROP TABLE IF EXISTS t")

    def restrict(self):
        privileges = "INSERT" if self.trial.mode == "insert" else "SELECT, INSERT, UPDATE, DELETE"
        self.user = self.database.add_account(privileges)
        if (self.trial.output, self.trial.mode) == ("gaussdb", "upsert"):
            self.database.execute(f"GRANT TEMPORARY ON DATABASE {self.database.name} TO {self.user}")

    def port(self):
        return self.database.port

    def url(self, relay):
        return self.database.url(via=relay, user=self.user)

    def write_options(self):
        return {"mode": self.trial.mode, "create": True, "batch": self.batch}

    def rows(self):
        return self.database.rows()

    def leftovers(self):
        return [table for table in self.database.tables() if table != "t"]


class WarehouseOutput(SqlOutput):
    has_ranges = False
    batch = {"rows": 700}  # noqa: RUF012

    def drop(self):
        self.database.execute(f'DROP TABLE IF EXISTS "{self.database.name}"."t"')

    def restrict(self):
        self.database.stand_in.denied = r"^(CREATE|DROP|ALTER) "

    def port(self):
        return self.database.port if self.trial.is_at_statement else self.database.stand_in.backend.server_port

    def url(self, relay):
        if relay is None or self.trial.is_at_statement:
            return self.database.url(via=relay)
        return self.database.url(backends=f"{HOST}:{relay.port}")


class DuckOutput(SqlOutput):
    points = ("file",)
    has_accounts = False

    def url(self, relay):
        return str(self.database)


class FileOutput(DuckOutput):
    loads = (("replace", "new"), ("replace", "keyless"))
    has_ranges = False

    def __init__(self, trial, request, stack):
        self.trial = trial
        self.path = request.getfixturevalue("tmp_path") / "out" / f"t.{trial.file_format}"

    def prepare(self, rows):
        self.path.parent.mkdir()
        if self.trial.table != "new":
            duckdb.execute(f"COPY (FROM (VALUES {', '.join(map(str, rows))}) r(id, body)) TO '{self.path}'")

    def url(self, relay):
        return "duckdb:unused.duckdb"

    def write_options(self):
        return {"path": str(self.path), "connection": None, "table": None}

    def rows(self):
        return duckdb.execute(f"SELECT id, body FROM '{self.path}' ORDER BY id").fetchall()

    def leftovers(self):
        return [path for path in self.path.parent.iterdir() if path != self.path]


class TablestoreOutput(SqlOutput):
    loads = LOADS_BY_KEY
    points = ("rows", "answer")
    has_accounts = has_ranges = False

    def __init__(self, trial, request, stack):
        self.trial, self.store = trial, stack.enter_context(Tablestore())

    def prepare(self, rows):
        if self.trial.table != "new":
            self.store.create("t", {"id": "INTEGER"})
            self.store.put("t", *({"id": key, "body": body} for key, body in rows))

    def port(self):
        return self.store.port

    def url(self, relay):
        return str(self.store).replace(f":{self.store.port}/", f":{(relay or self.store).port}/")

    def rows(self):
        return [(item["id"], item["body"]) for item in self.store.items()]

    def leftovers(self):
        return [table for table in self.store.status()["keys"] if table != "t"]


class MilvusOutput(TablestoreOutput):
    batch = {"rows": 400}  # noqa: RUF012
    query = "SELECT id, body, concat('[', id, ',1]') AS v FROM t"

    def __init__(self, trial, request, stack):
        self.trial = trial
        self.milvus = stack.enter_context(Collections(request.getfixturevalue("milvus_server")("real")))

    def prepare(self, rows):
        if self.trial.table != "new":
            entities = [{"id": key, "body": body, "v": [0, 0]} for key, body in rows]
            self.milvus.create(KEY, field("body", "VARCHAR", max_length=200), VECTOR, rows=entities)

    def port(self):
        return self.milvus.port

    def url(self, relay):
        return self.milvus.url(via=relay)

    def write_options(self):
        return super().write_options() | {"key": ["id"], "create": {"dimension": {"v": 2}}}

    def rows(self):
        return self.milvus.rows(fields=("id", "body"))

    def leftovers(self):
        return [name for name in self.milvus.client.list_collections() if name != "t"]


OUTPUTS = {
    **dict.fromkeys(("mysql", "mariadb", "postgresql", "goldendb", "gaussdb"), SqlOutput),
    **dict.fromkeys(("postgresql_odbc", "mariadb_odbc"), SqlOutput),
    **dict.fromkeys(("starrocks", "doris"), WarehouseOutput),
    "duckdb": DuckOutput,
    "file": FileOutput,
    "tablestore": TablestoreOutput,
    "milvus": MilvusOutput,
}
