import csv
import shutil
from pathlib import Path

from support.databases import DuckDatabase

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_quickstart_loads_the_file_exactly_and_can_run_again(penstock, tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "examples", ignore=shutil.ignore_patterns("*.duckdb*"))
    with (folder / "products.csv").open(encoding="utf-8") as file:
        _, *expected = (tuple(value or None for value in row) for row in csv.reader(file))
    database = DuckDatabase(folder / "quickstart.duckdb")
    for _ in range(2):
        penstock("run", folder / "quickstart.yaml", "--json").succeeded(rows=len(expected))
        assert database.rows("products", "CAST(COLUMNS(*) AS VARCHAR)") == expected
        assert database.tables() == ["products"]
