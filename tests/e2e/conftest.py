import functools
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from harness.goldendb import SETTINGS, GoldenDB  # noqa: E402
from harness.servers import SERVERS  # noqa: E402
from support.databases import DuckDatabase, MySqlDatabase, PostgresDatabase, unique_name  # noqa: E402
from support.odd_servers import Certificates, odd_server  # noqa: E402
from support.program import Program  # noqa: E402
from support.steps import Steps  # noqa: E402

BEHIND_STAND_IN = {"goldendb": "mysql", "goldendb_odd": "mysql_odd", "goldendb_offset": "mariadb_odd"}


@pytest.fixture
def penstock(tmp_path):
    program = Program(os.environ["PENSTOCK_BIN"], tmp_path)
    yield program
    for running in program.started:
        running.process.kill()
        running.process.wait()


@pytest.fixture(scope="session")
def certificates():
    # Not under pytest's own folder, which PostgreSQL's user may be unable to enter.
    with tempfile.TemporaryDirectory(prefix="penstock-certificates-") as folder:
        yield Certificates(Path(folder))


@pytest.fixture(scope="session")
def server_url(certificates):
    """Gives the URL of a server, which starts on first use unless the environment names a running one."""
    with ExitStack() as running:

        @functools.cache
        def url(name):
            if name.endswith("_odd"):
                return running.enter_context(odd_server(name.removesuffix("_odd"), certificates)).url
            kind = next(kind for kind in SERVERS if kind.scheme == name)
            return os.environ.get(kind.url_variable()) or running.enter_context(kind(kind.without_sync)).url

        yield url


@pytest.fixture
def new_database(server_url, tmp_path):
    """Gives an empty database of a system, and fails the test if GoldenDB was sent more than plain SQL."""
    stand_ins = []
    with ExitStack() as opened:

        def create(system, **options):
            if system == "duckdb":
                return DuckDatabase(tmp_path / f"{unique_name()}.duckdb")
            if system.startswith("postgresql"):
                return opened.enter_context(PostgresDatabase(server_url(system), **options))
            database = opened.enter_context(MySqlDatabase(server_url(BEHIND_STAND_IN.get(system, system))))
            if system in BEHIND_STAND_IN:
                stand_ins.append(opened.enter_context(GoldenDB(database.port)))
                database.scheme, database.port = "goldendb", stand_ins[-1].port
            return database

        yield create
    assert [refusal for stand_in in stand_ins for refusal in stand_in.refusals if refusal.feature != SETTINGS] == []


@pytest.fixture
def source(request, new_database):
    return new_database(request.param)


@pytest.fixture
def target(request, new_database):
    return new_database(request.param)


@pytest.fixture
def steps(request, penstock, new_database):
    """Between two DuckDB files, unless the test names a pair of systems."""
    return Steps(penstock, *map(new_database, getattr(request, "param", ("duckdb", "duckdb"))))
