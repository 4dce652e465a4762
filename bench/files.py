"""Files of a source table, which DuckDB writes once."""

import subprocess
import sys
from pathlib import Path

from .cases import Case
from .movers.duckdb import DuckDB
from .servers import DATA_FOLDER, KeptServer
from .tables import prepare_source

_FOLDER = DATA_FOLDER / "files"


def prepare_file(server: KeptServer, case: Case, file_format: str) -> Path:
    file = _FOLDER / f"{case.source_database}-{prepare_source(server, case).crc_sum}.{file_format}"
    if not file.exists():
        print(f"Generating {case.source_database} as {file_format}", file=sys.stderr)
        _FOLDER.mkdir(exist_ok=True)
        unfinished = file.with_stem("unfinished")
        writer = DuckDB()
        writer.install()
        subprocess.run(writer.export(server, case, unfinished), check=True, stdout=subprocess.DEVNULL)
        unfinished.replace(file)
    return file


def warm_file(file: Path) -> None:
    """Reads the file into the system's cache."""
    with file.open("rb") as content:
        while content.read(2**20):
            pass
