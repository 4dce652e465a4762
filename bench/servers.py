"""The test harness's servers, tuned for bulk loads and with their data kept between runs."""

import fcntl
import shutil
import signal
import subprocess
import sys
from abc import abstractmethod
from contextlib import ExitStack
from typing import ClassVar

from harness.install import CACHE_HOME
from harness.servers import HOST, PASSWORD, USER, MySQL, PostgreSQL, Server

from .cases import Engine

DATA_FOLDER = CACHE_HOME / "penstock" / "bench-data"


def lock_data(stack: ExitStack) -> None:
    DATA_FOLDER.mkdir(parents=True, exist_ok=True)
    try:
        fcntl.flock(stack.enter_context((DATA_FOLDER / "lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit(f"Another benchmark is using {DATA_FOLDER}.")


class SqlError(Exception):
    pass


class KeptServer(Server):
    settings: ClassVar[tuple[str, ...]]
    # A database that always exists, and a query for those that a run may have made.
    home_database: ClassVar[str]
    own_databases: ClassVar[str]

    def __init__(self, role: str) -> None:
        super().__init__(self.settings)
        self.folder = DATA_FOLDER / f"{role}-{self.scheme}"

    def stop(self) -> None:
        """Shuts the server down cleanly, so that the next start needs no recovery."""
        self._end(deadline=None)

    def _prepare_folder(self) -> None:
        initialised = self.folder / "initialised"
        (self.folder / "log").unlink(missing_ok=True)
        if not initialised.exists():
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir()
            self._create_data()
            initialised.touch()

    def url_of(self, database: str) -> str:
        return f"{self.scheme}://{USER}:{PASSWORD}@{HOST}:{self.port}/{database}"

    def sql(self, script: str, database: str | None = None) -> list[str]:
        """Runs statements and returns the words that they print."""
        command = self.client(database or self.home_database)
        done = subprocess.run(command, input=script, env=self.environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SqlError(done.stderr.strip())
        return done.stdout.split()

    def databases(self) -> list[str]:
        return self.sql(self.own_databases)

    @abstractmethod
    def client(self, database: str) -> list[str]:
        """Returns the command of a client that prints bare rows and stops at the first error."""

    @abstractmethod
    def drop_database(self, database: str) -> None: ...

    @abstractmethod
    def flush(self, database: str) -> None:
        """Writes out changed pages, so that the next run does not pay for them."""


class KeptMySQL(KeptServer, MySQL):
    stop_signal = signal.SIGTERM
    settings: ClassVar[tuple[str, ...]] = (
        "--innodb-buffer-pool-size=6G",
        "--innodb-redo-log-capacity=4G",
        "--innodb-buffer-pool-load-at-startup=OFF",
        "--skip-log-bin",
        # The built-in default of conda-forge's build is utf8mb3.
        "--character-set-server=utf8mb4",
        "--collation-server=utf8mb4_0900_ai_ci",
        "--table-open-cache=8000",
        "--table-definition-cache=8000",
        "--default-time-zone=+00:00",
        "--tls-version=",
    )
    home_database = "mysql"
    own_databases = (
        "SELECT schema_name FROM information_schema.schemata "
        "WHERE schema_name NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema');"
    )

    def client(self, database: str) -> list[str]:
        login = [f"--host={HOST}", f"--port={self.port}", f"--user={USER}", "--get-server-public-key"]
        output = ["--batch", "--skip-column-names", "--default-character-set=utf8mb4"]
        return [f"{self.bin_dir}/mysql", "--no-defaults", *login, *output, f"--database={database}"]

    def drop_database(self, database: str) -> None:
        self.sql(f"DROP DATABASE IF EXISTS `{database}`;")

    def flush(self, database: str) -> None:
        # Locking a table for export is the one statement that makes InnoDB write its pages.
        tables = self.sql(
            "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND engine = 'InnoDB';",
            database,
        )
        self.sql("".join(f"FLUSH TABLES {table} FOR EXPORT; UNLOCK TABLES;" for table in tables), database)

    def _first_login(self) -> list[str]:
        return [*self.client(self.home_database), "--execute=SELECT 1"]


class KeptPostgreSQL(KeptServer, PostgreSQL):
    stop_signal = signal.SIGINT
    settings: ClassVar[tuple[str, ...]] = (
        "--shared_buffers=4GB",
        "--maintenance_work_mem=512MB",
        "--work_mem=64MB",
        "--min_wal_size=4GB",
        "--max_wal_size=16GB",
        "--checkpoint_timeout=1h",
        "--autovacuum=off",
        "--max_locks_per_transaction=256",
        "--timezone=UTC",
    )
    home_database = "postgres"
    own_databases = "SELECT datname FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres';"

    def client(self, database: str) -> list[str]:
        login = [f"--host={HOST}", f"--port={self.port}", f"--username={USER}"]
        output = ["--quiet", "--tuples-only", "--no-align", "--field-separator= ", "--set=ON_ERROR_STOP=1"]
        return [f"{self.bin_dir}/psql", "--no-psqlrc", *login, *output, f"--dbname={database}"]

    def drop_database(self, database: str) -> None:
        self.sql(f'DROP DATABASE IF EXISTS "{database}" WITH (FORCE);')

    def flush(self, database: str) -> None:
        self.sql("CHECKPOINT;")

    def _first_login(self) -> list[str]:
        return [*self.client(self.home_database), "--command=SELECT 1"]


SERVER_TYPES: dict[Engine, type[KeptServer]] = {Engine.MYSQL: KeptMySQL, Engine.POSTGRESQL: KeptPostgreSQL}
