"""Debian's drivers, registered with unixODBC in a folder of their own."""

import functools
import hashlib
import subprocess
import tempfile
from pathlib import Path

from ..install import SCRIPTS, debian_prefix

REAL_DRIVERS = {"PostgreSQL Unicode": "psqlodbcw.so", "MariaDB Unicode": "libmaodbc.so"}
FORWARDER = Path(__file__).with_name("forwarder.cc")


@functools.cache
def prefix() -> Path:
    return debian_prefix("odbc-drivers", ["odbc-postgresql", "odbc-mariadb", "tdsodbc", "libh2-java"])


def library(name: str) -> Path:
    return next(prefix().glob(f"lib/*/odbc/{name}"))


def forwarder() -> Path:
    """Builds the driver that stands in for the vendors' ones."""
    built = prefix() / f"forwarder-{hashlib.sha256(FORWARDER.read_bytes()).hexdigest()[:12]}.so"
    if not built.exists():
        toolchain = Path(
            subprocess.check_output([SCRIPTS / "conda-prefix", SCRIPTS.parent / "environment.yml"], text=True).strip()
        )
        real = library("psqlodbcw.so")
        with tempfile.TemporaryDirectory(dir=prefix()) as folder:
            command: list[str | Path] = [
                next(toolchain.glob("bin/*-linux-gnu-g++")),
                "-std=c++23",
                "-shared",
                "-fPIC",
                FORWARDER,
            ]
            options: list[str | Path] = [f"-I{toolchain}/include", "-Wl,--no-as-needed", real]
            subprocess.run([*command, *options, f"-Wl,-rpath,{real.parent}", "-o", f"{folder}/built"], check=True)
            Path(folder, "built").rename(built)
    return built


class Drivers:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "odbcinst.ini"
        self._file.touch()
        # Only these: Debian's database libraries must not take the place of the program's own.
        for pattern in ("libodbcinst.so.?", "libltdl.so.?"):
            for needed in prefix().glob(f"lib/*/{pattern}"):
                if not (folder / needed.name).exists():
                    (folder / needed.name).symlink_to(needed)
        self.environment = {"ODBCSYSINI": str(folder), "LD_LIBRARY_PATH": str(folder)}

    def register(self, name: str, file: Path) -> None:
        if f"[{name}]" not in (known := self._file.read_text()):
            self._file.write_text(f"{known}[{name}]\nDriver = {file}\n")

    def register_real(self, name: str) -> None:
        self.register(name, library(REAL_DRIVERS[name]))
