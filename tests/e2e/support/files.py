"""Loads files into table t of a database."""

from dataclasses import dataclass

from support.program import Program


@dataclass
class Loader:
    penstock: Program
    target: object

    def write(self, name, content):
        path = self.penstock.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def __call__(self, content=None, path="data.csv", settings=None, **options):
        if content is not None:
            self.write(path, content)
        reading = {"name": "reading", "type": "input", "path": path, **options}
        writing = {"name": "writing", "type": "output", "from": "reading", "connection": "target", "table": "t"}
        steps = [reading, writing | {"create": True}]
        return self.penstock.run(
            {"connections": {"target": str(self.target)}, "settings": settings or {}, "steps": steps}
        )

    def text(self):
        """The rows in the order of the file, with every value as DuckDB prints it."""
        return self.target.query("SELECT CAST(COLUMNS(*) AS VARCHAR) FROM t")

    def types(self):
        return {name: column.type for name, column in self.target.columns().items()}
