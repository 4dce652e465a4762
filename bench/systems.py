"""The other systems, as one end of a case. All but ODBC and Milvus are the test harness's stand-ins."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlsplit

from harness.embeddings import EmbeddingService
from harness.gauss import Gauss
from harness.goldendb import GoldenDB
from harness.milvus import Milvus
from harness.odbc import Drivers
from harness.servers import HOST, PASSWORD, USER
from harness.tablestore import Tablestore
from harness.warehouse import Warehouse

from .cases import Engine
from .delay import far_port
from .servers import KeptServer
from .workloads import KEY, Workload

ODBC_DRIVER = "PostgreSQL Unicode"
_DATABASE = "stopover"
_VECTOR = "vector"


@dataclass(frozen=True)
class Stopover:
    """A system that is ready for the rows of one run."""

    url: str
    # The process that does its work. A stand-in's own work counts as Other CPU.
    pid: int | None = None
    environment: dict[str, str] = field(default_factory=dict)
    # Added to the steps that read and write it.
    reading: Mapping[str, object] = field(default_factory=dict)
    writing: Mapping[str, object] = field(default_factory=dict)
    # The fields that it needs besides the rows' own, and the query of an input whose shape its table is created with.
    computed: Mapping[str, str] = field(default_factory=dict)
    model: str = ""


class Systems:
    """Each method starts the system of its name, until `run` is closed."""

    def __init__(self, stack: ExitStack, target: Callable[[Engine], KeptServer], delay: float) -> None:
        self._target, self._delay = target, delay
        self._milvus = cache(lambda: stack.enter_context(Milvus(Milvus.IMPATIENT)))
        self._collections = 0

    def open(self, name: str, run: ExitStack, workload: Workload, scratch: Path) -> Stopover:
        start: Callable[[ExitStack, Workload, Path], Stopover] = getattr(self, f"_{name}_system")
        return start(run, workload, scratch)

    def _url(self, run: ExitStack, scheme: str, port: int, options: str = "") -> str:
        return f"{scheme}://{USER}:{PASSWORD}@{HOST}:{far_port(run, port, self._delay)}/{_DATABASE}{options}"

    def _storage(self, run: ExitStack, engine: Engine, options: str = "") -> KeptServer:
        server = self._target(engine)
        server.drop_database(_DATABASE)
        server.sql(f"CREATE DATABASE {_DATABASE} {options};")
        run.callback(server.drop_database, _DATABASE)
        return server

    def _odbc_system(self, run: ExitStack, _: Workload, scratch: Path) -> Stopover:
        server, drivers = self._storage(run, Engine.POSTGRESQL), Drivers(scratch)
        drivers.register_real(ODBC_DRIVER)
        url = self._url(run, server.scheme, server.port, f"?driver={quote(ODBC_DRIVER)}")
        return Stopover(url, server.pid, drivers.environment)

    def _goldendb_system(self, run: ExitStack, *_: object) -> Stopover:
        server = self._storage(run, Engine.MYSQL)
        return Stopover(self._url(run, "goldendb", run.enter_context(GoldenDB(server.port)).port), server.pid)

    def _gaussdb_system(self, run: ExitStack, *_: object) -> Stopover:
        server = self._storage(run, Engine.POSTGRESQL, "ENCODING SQL_ASCII LOCALE 'C' TEMPLATE template0")
        return Stopover(self._url(run, "gaussdb", run.enter_context(Gauss("gaussdb", server.port)).port), server.pid)

    def _starrocks_system(self, run: ExitStack, *_: object) -> Stopover:
        server = self._storage(run, Engine.MYSQL)
        cluster = run.enter_context(Warehouse("starrocks", server.url_of("")))
        cluster.frontend.redirect = f"http://{HOST}:{far_port(run, cluster.backend.server_port, self._delay)}"
        options = f"?http_port={far_port(run, cluster.frontend.server_port, self._delay)}"
        return Stopover(self._url(run, "starrocks", cluster.port, options), server.pid)

    def _tablestore_system(self, run: ExitStack, workload: Workload, _: Path) -> Stopover:
        service = run.enter_context(Tablestore())
        return Stopover(self._far_url(run, str(service)), reading=_each_field(workload))

    def _milvus_system(self, run: ExitStack, workload: Workload, _: Path) -> Stopover:
        """Milvus 2.3 has no NULL and takes 64 fields, so the columns are dynamic fields."""
        server = self._milvus()
        self._collections += 1
        table = {"table": f"{_DATABASE}{self._collections}"}
        return Stopover(
            self._far_url(run, server.url),
            server.pid,
            reading=table | _each_field(workload),
            writing=table | {"key": [KEY], "create": {"dynamic_fields": True}},
            computed={_VECTOR: "CAST([1, 0] AS FLOAT[2])"},
            model=f"SELECT 0::BIGINT AS {KEY}, CAST([1, 0] AS FLOAT[2]) AS {_VECTOR} LIMIT 0",
        )

    def _embedding_system(self, run: ExitStack, *_: object) -> Stopover:
        return Stopover(self._far_url(run, run.enter_context(EmbeddingService()).url))

    def _far_url(self, run: ExitStack, url: str) -> str:
        port = urlsplit(url).port or 0
        return url.replace(f"{HOST}:{port}", f"{HOST}:{far_port(run, port, self._delay)}")


def _each_field(workload: Workload) -> dict[str, object]:
    """What these systems hold of decimals and dates is their text."""
    kinds = {column.name: "bigint" if column.type.endswith("INT") else "text" for column in workload.columns}
    return {"fields": [{"name": name, "type": kind} for name, kind in kinds.items()]}
