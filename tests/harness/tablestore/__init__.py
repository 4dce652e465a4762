"""A stand-in for Tablestore, which has no server to install. It runs in the official SDK's environment."""

import ast
import subprocess
from pathlib import Path
from typing import Any, Self

from ..install import conda_prefix
from ..servers import HOST, PASSWORD

INSTANCE, KEY_ID = "shop", "key-id"


class Tablestore:
    """Its string form is its URL. Tests reach its tables through the SDK's own client."""

    def __enter__(self) -> Self:
        command = [str(conda_prefix("tablestore") / "bin/python"), "-B", str(Path(__file__).with_name("service.py"))]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.port = self.ask("start", HOST, INSTANCE, KEY_ID, PASSWORD)
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def __str__(self) -> str:
        return f"tablestore://{KEY_ID}:{PASSWORD}@{HOST}:{self.port}/{INSTANCE}"

    def ask(self, method: str, *arguments: object) -> Any:
        """Calls a method of service.Control."""
        assert self._process.stdin
        assert self._process.stdout
        print(ascii((method, arguments)), file=self._process.stdin, flush=True)
        return ast.literal_eval(self._process.stdout.readline())

    def create(self, table: str, key: dict[str, str], **options: object) -> None:
        self.ask("create", table, key, options)

    def put(self, table: str, *rows: dict[str, object]) -> None:
        self.ask("put", table, rows)

    def items(self, table: str = "t") -> list[dict[str, Any]]:
        """In the order of their keys."""
        return list(self.ask("rows", table))

    def plan_faults(self, *effects: str | None) -> None:
        """One for each of the next BatchWriteRow requests: see Instance.BatchWriteRow."""
        self.ask("plan_faults", effects)

    def status(self) -> dict[str, Any]:
        return dict(self.ask("status"))
