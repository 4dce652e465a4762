"""Runs steps between the tables of one database and table t of another."""

from dataclasses import dataclass

from support.program import Program


def step(step_type, source="t", name="result", **options):
    return {"name": name, "type": step_type, "from": source, **options}


def reading(table, connection="source", **options):
    return {"name": table, "type": "input", "connection": connection, "table": table, **options}


def writing(source="result", table="t", **options):
    output = {"name": f"to_{table}", "type": "output", "from": source, "connection": "target", "create": True}
    return output | ({"table": table} if table else {}) | options


@dataclass
class Steps:
    penstock: Program
    source: object
    target: object

    def document(self, *steps, **settings):
        """Each name in `from` that is no step's becomes an input. Without an output, "result" goes to t."""
        steps = [*steps] if any(one["type"] == "output" for one in steps) else [*steps, writing()]
        sources = [one.get("from", []) for one in steps]
        wanted = {name.split(".")[0] for names in sources for name in ([names] if isinstance(names, str) else names)}
        inputs = [reading(table) for table in sorted(wanted - {one["name"] for one in steps})]
        connections = {"source": str(self.source), "target": str(self.target)}
        return {"connections": connections, "settings": settings, "steps": [*inputs, *steps]}

    def __call__(self, *steps, **settings):
        return self.penstock.run(self.document(*steps, **settings))

    def rows(self, *steps, **settings):
        self(*steps, **settings).succeeded()
        return self.target.rows()

    def types(self):
        return {name: column.type for name, column in self.target.columns().items()}
