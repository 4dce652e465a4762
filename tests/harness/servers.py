"""Throw-away MySQL, MariaDB and PostgreSQL servers on free loopback ports.

with MySQL(["--local-infile=ON"]) as server:
    print(server.url, server.pid, server.bin_dir)
"""

import os
import shutil
import signal
import socket
import subprocess
import sysconfig
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Self

from .install import IS_ROOT, conda_prefix, debian_prefix

HOST = "127.0.0.1"
USER = "penstock"
PASSWORD = "loopback-only"
DATABASE = "penstock"
DEADLINE_SECONDS = 120


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


class Server(ABC):
    """A server with stock settings plus `options`, one empty database and one account that may do everything."""

    scheme: ClassVar[str]
    stop_signal: ClassVar[signal.Signals]
    # Options that trade safety in a power cut for speed, which suits tests but not benchmarks.
    without_sync: ClassVar[tuple[str, ...]]
    # Options without which its changes cannot be followed.
    with_log: ClassVar[tuple[str, ...]] = ()
    run_as: ClassVar[str | None] = None

    bin_dir: Path
    folder: Path
    _process: subprocess.Popen[bytes]

    def __init__(self, options: Sequence[str] = ()) -> None:
        self.options = list(options)
        self.port = free_port()
        # What the programs in bin_dir need in order to run and to log in.
        self.environment = dict(os.environ)

    @classmethod
    def for_tests(cls) -> Self:
        return cls([*cls.without_sync, *cls.with_log])

    @classmethod
    def url_variable(cls) -> str:
        """Names the environment variable through which tests find a running server."""
        return f"PENSTOCK_TEST_{cls.scheme.upper()}_URL"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{USER}:{PASSWORD}@{HOST}:{self.port}/{DATABASE}"

    @property
    def pid(self) -> int:
        return self._process.pid

    def start(self) -> Self:
        self._install()
        try:
            self._prepare_folder()
            self._launch(self._first_login())
        except BaseException:
            self.stop()
            raise
        return self

    def restart(self) -> None:
        """Crashes the server, and starts it again on the same port with the same data."""
        self._end()
        self._launch(self._later_login())

    def stop(self) -> None:
        """Ends the server and deletes its data."""
        self._end()
        shutil.rmtree(self.folder, ignore_errors=True)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _prepare_folder(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix=f"penstock-{self.scheme}-"))
        self._create_data()

    def _create_data(self) -> None:
        if self.run_as:
            shutil.chown(self.folder, self.run_as)
        self._spawn(self._initialise())
        if self._process.wait(DEADLINE_SECONDS) != 0:
            raise self._failure("could not create its data folder")

    def _end(self, deadline: float | None = DEADLINE_SECONDS) -> None:
        if hasattr(self, "_process"):
            self._process.send_signal(self.stop_signal)
            self._process.wait(deadline)

    def _spawn(self, command: list[str]) -> None:
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.environment,
                user=self.run_as,
            )

    def _launch(self, login: list[str]) -> None:
        self._spawn(self._serve())
        deadline = time.monotonic() + DEADLINE_SECONDS
        while subprocess.run(login, env=self.environment, capture_output=True, check=False).returncode:
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise self._failure("did not start")
            time.sleep(0.1)

    def _failure(self, what: str) -> RuntimeError:
        return RuntimeError(f"{self.scheme} {what}:\n{(self.folder / 'log').read_text(errors='replace')}")

    def _later_login(self) -> list[str]:
        """Returns a command that fails until the restarted server is ready."""
        return self._first_login()

    @abstractmethod
    def _install(self) -> None:
        """Installs the programs if need be, and sets bin_dir and environment."""

    @abstractmethod
    def _initialise(self) -> list[str]:
        """Returns the command that creates the data folder."""

    @abstractmethod
    def _serve(self) -> list[str]:
        """Returns the command that runs the server in the foreground."""

    @abstractmethod
    def _first_login(self) -> list[str]:
        """Returns the command that creates the database, and fails until the server is ready."""


class MySQL(Server):
    scheme = "mysql"
    stop_signal = signal.SIGKILL
    without_sync = ("--innodb-flush-log-at-trx-commit=2", "--sync-binlog=0", "--innodb-flush-method=nosync")

    def _install(self) -> None:
        self.bin_dir = conda_prefix("mysql") / "bin"
        self.environment["MYSQL_PWD"] = PASSWORD

    def _initialise(self) -> list[str]:
        return [f"{self.bin_dir}/mysqld", *self._locations(), "--initialize-insecure", "--innodb-flush-method=nosync"]

    def _serve(self) -> list[str]:
        return [f"{self.bin_dir}/mysqld", *self._locations(), "--mysqlx=OFF", *self._serving_options()]

    def _first_login(self) -> list[str]:
        login = [f"--host={HOST}", f"--port={self.port}", f"--user={USER}"]
        return [f"{self.bin_dir}/mysql", "--no-defaults", *login, f"--execute=CREATE DATABASE IF NOT EXISTS {DATABASE}"]

    def _locations(self) -> list[str]:
        user = ["--user=root"] if IS_ROOT else []
        # A server that starts removes the temporary tables in its folder, whoever made them.
        folders = [f"--datadir={self.folder}/data", f"--tmpdir={self.folder}"]
        return ["--no-defaults", f"--basedir={self.bin_dir.parent}", *folders, *user]

    def _serving_options(self) -> list[str]:
        accounts = self.folder / "accounts.sql"
        accounts.write_text(
            "DROP USER IF EXISTS root@localhost;\n"
            f"CREATE USER IF NOT EXISTS {USER} IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {USER} WITH GRANT OPTION;\n"
        )
        return [
            f"--bind-address={HOST}",
            f"--port={self.port}",
            f"--socket={self.folder}/socket",
            f"--init-file={accounts}",
            *self.options,
        ]


class MariaDB(MySQL):
    scheme = "mariadb"
    with_log = ("--log-bin=binlog", "--binlog-format=ROW")

    def _install(self) -> None:
        prefix = debian_prefix("mariadb", ["mariadb-server-core", "mariadb-client-core"])
        self.bin_dir = prefix / "bin"
        libraries = prefix / "lib" / sysconfig.get_config_var("MULTIARCH")
        self.environment |= {"MYSQL_PWD": PASSWORD, "LD_LIBRARY_PATH": str(libraries)}

    def _initialise(self) -> list[str]:
        return [f"{self.bin_dir}/mariadb-install-db", *self._locations(), "--skip-test-db", "--skip-name-resolve"]

    def _serve(self) -> list[str]:
        # Debian's configuration file sets this character set; the built-in default is latin1.
        charset = "--character-set-server=utf8mb4"
        return [f"{self.bin_dir.parent}/sbin/mariadbd", *self._locations(), charset, *self._serving_options()]


class PostgreSQL(Server):
    """Takes its options as --name=value."""

    scheme = "postgresql"
    stop_signal = signal.SIGQUIT
    without_sync = ("--fsync=off",)
    with_log = ("--wal_level=logical", "--max_replication_slots=40", "--max_wal_senders=40")
    run_as = "nobody" if IS_ROOT else None

    def _install(self) -> None:
        self.bin_dir = conda_prefix("postgresql") / "bin"
        self.environment["PGPASSWORD"] = PASSWORD

    def _initialise(self) -> list[str]:
        (self.folder / "password").write_text(PASSWORD)
        account = [f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"]
        return [f"{self.bin_dir}/initdb", "--pgdata=data", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync", *account]

    def _serve(self) -> list[str]:
        address = [f"--listen_addresses={HOST}", f"--port={self.port}", "--unix_socket_directories="]
        return [f"{self.bin_dir}/postgres", "-D", "data", *address, *self.options]

    def _first_login(self) -> list[str]:
        return [f"{self.bin_dir}/createdb", f"--host={HOST}", f"--port={self.port}", f"--username={USER}", DATABASE]

    def _later_login(self) -> list[str]:
        return [f"{self.bin_dir}/pg_isready", f"--host={HOST}", f"--port={self.port}", f"--username={USER}"]


SERVERS: tuple[type[Server], ...] = (MySQL, MariaDB, PostgreSQL)
