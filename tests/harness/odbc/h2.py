"""H2, which has a compatibility mode for each of Oracle, SQL Server and Db2."""

import subprocess
from pathlib import Path

from ..install import conda_prefix
from .drivers import prefix
from .vendors import Execution

Rows = list[tuple[str | None, ...]]


def replay(mode: str, executions: list[Execution]) -> list[Rows]:
    """Runs them on an empty database, and returns the rows of each run as text. Raises if one fails."""
    lines = [
        "\t".join(
            [
                f"jdbc:h2:mem:test;MODE={mode}",
                each.sql.encode().hex(),
                *(f"{v[0]}:{v[1].encode().hex()}" if v else "" for v in row),
            ]
        )
        for each in executions
        for row in each.rows
    ]
    java: list[str | Path] = [conda_prefix("java") / "bin" / "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    command = [*java, "-cp", prefix() / "share/java/h2.jar", Path(__file__).with_name("Replay.java")]
    done = subprocess.run(command, input="\n".join(lines), text=True, capture_output=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr[:2000])
    return [
        [
            tuple(None if value == "-" else bytes.fromhex(value).decode() for value in row.split(","))
            for row in line.split()
        ]
        for line in done.stdout.splitlines()
    ]
