"""Files of a source table, which DuckDB writes once, and files that a mover wrote, which DuckDB reads back."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from .cases import Case
from .measure import RunFailed
from .movers.duckdb import DuckDB
from .servers import DATA_FOLDER, KeptServer
from .tables import prepare_source

_FOLDER = DATA_FOLDER / "files"


def prepare_file(server: KeptServer, case: Case, file_format: str) -> Path:
    file = _FOLDER / f"{case.source_database}-{prepare_source(server, case).crc_sum}.{file_format}"
    if not file.exists():
        print(f"Generating {case.source_database} as {file_format}", file=sys.stderr)
        _FOLDER.mkdir(exist_ok=True)
        unfinished = file.with_name(f"unfinished.{file_format}")
        unfinished.unlink(missing_ok=True)
        subprocess.run(_duckdb().export(server, case, unfinished), check=True, stdout=subprocess.DEVNULL)
        unfinished.replace(file)
    return file


def load_file(file: Path, server: KeptServer, case: Case) -> None:
    """Copies the file's rows into the target table, where they are checked like any others."""
    if subprocess.run(_duckdb().load(file, server, case), check=False, stdout=subprocess.DEVNULL).returncode:
        raise RunFailed("a file that DuckDB cannot read")


@cache
def _duckdb() -> DuckDB:
    program = DuckDB()
    program.install()
    return program


def warm_file(file: Path) -> None:
    """Reads the file into the system's cache."""
    with file.open("rb") as content:
        while content.read(2**20):
            pass
