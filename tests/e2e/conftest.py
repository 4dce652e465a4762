import functools
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from harness.api import Server  # noqa: E402
from harness.goldendb import SETTINGS, GoldenDB  # noqa: E402
from harness.servers import SERVERS  # noqa: E402
from harness.warehouse import Warehouse  # noqa: E402
from support.databases import DuckDatabase, MySqlDatabase, PostgresDatabase, unique_name  # noqa: E402
from support.following import Replica  # noqa: E402
from support.gauss import REAL_GAUSS, GaussStandIn, RealGauss  # noqa: E402
from support.milvus import embeddings, milvus, milvus_server  # noqa: E402, F401
from support.odd_servers import Certificates, odd_server, own_server  # noqa: E402
from support.products import PRODUCTS, product_database  # noqa: E402
from support.program import Program  # noqa: E402
from support.serving import Project  # noqa: E402
from support.spark import spark  # noqa: E402, F401
from support.steps import Steps  # noqa: E402
from support.warehouses import REAL_CLUSTERS, WarehouseDatabase  # noqa: E402

KINDS = {kind.scheme: kind for kind in SERVERS}
BEHIND_STAND_IN = {"goldendb": "mysql", "goldendb_odd": "mysql_odd", "goldendb_offset": "mariadb_odd"}


@pytest.fixture
def penstock(tmp_path):
    program = Program(os.environ["PENSTOCK_BIN"], tmp_path)
    yield program
    for running in program.started:
        running.process.kill()
        running.process.wait()


@pytest.fixture
def serve(penstock):
    """Starts `penstock serve`, and fails the test if the server itself reports an error."""
    servers = []
    with ExitStack() as running:

        def start(home=penstock.folder / "home", **options):
            servers.append(running.enter_context(Server(penstock.binary, home, penstock.environment, **options)))
            return servers[-1]

        yield start
    assert [server.output for server in servers if "error:" in server.output] == []


@pytest.fixture
def project(serve):
    return Project(serve())


@pytest.fixture(scope="session")
def certificates():
    # Not under pytest's own folder, which PostgreSQL's user may be unable to enter.
    with tempfile.TemporaryDirectory(prefix="penstock-certificates-") as folder:
        yield Certificates(Path(folder))


@pytest.fixture(scope="session")
def server(certificates):
    """Gives a server that belongs to this process alone, and starts on first use."""
    with ExitStack() as running:

        @functools.cache
        def started(name):
            system, _, variant = name.partition("_")
            if variant:
                return running.enter_context({"odd": odd_server, "own": own_server}[variant](system, certificates))
            return running.enter_context(KINDS[system].for_tests())

        yield started


@pytest.fixture(scope="session")
def server_url(server):
    """Gives the URL of a server, which starts on first use unless the environment names a running one."""
    return lambda name: (name in KINDS and os.environ.get(KINDS[name].url_variable())) or server(name).url


@pytest.fixture
def restart(server):
    """Crashes the server of a database of a NAME_own system, and returns once it is back."""

    def restart_server_of(database):
        own = server(f"{database.scheme}_own")
        assert own.port == database.port
        own.restart()
        database.reconnect()

    return restart_server_of


@pytest.fixture
def new_database(request, server_url, tmp_path):
    """Gives an empty database of a system, and fails the test if GoldenDB was sent more than plain SQL."""
    stand_ins = []
    with ExitStack() as opened:

        def create(system, **options):
            if system in PRODUCTS:
                return opened.enter_context(product_database(system, server_url, request.getfixturevalue("penstock")))
            if system == "duckdb":
                return DuckDatabase(tmp_path / f"{unique_name()}.duckdb")
            if system in REAL_CLUSTERS:
                return opened.enter_context(WarehouseDatabase(REAL_CLUSTERS[system]))
            if system in ("starrocks", "doris", "selectdb"):
                warehouse = opened.enter_context(Warehouse(system, server_url("mysql")))
                return opened.enter_context(WarehouseDatabase(warehouse.url, warehouse))
            if system in REAL_GAUSS:
                return opened.enter_context(RealGauss(REAL_GAUSS[system], **options))
            if system in ("gaussdb", "opengauss"):
                return opened.enter_context(GaussStandIn(server_url("postgresql"), system, **options))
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


@pytest.fixture
def replica(penstock, source, target):
    return Replica(penstock, source, target)
