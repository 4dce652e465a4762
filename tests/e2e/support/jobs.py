"""Builds DataX jobs."""

import json

from harness.servers import PASSWORD


def jdbc_url(database):
    return f"jdbc:{database.scheme}://{database.server.hostname}:{database.port}/{database.name}"


def plugin(name, **parameter):
    return {"name": name, "parameter": parameter}


def reader(database, table="t", querySql=None, **parameter):
    what = {"querySql": querySql} if querySql else {"table": [table]}
    connection = [{"jdbcUrl": [jdbc_url(database)], **what}]
    defaults = {"column": ["*"], "connection": connection}
    return plugin(
        f"{database.family}reader", username=database.server.username, password=PASSWORD, **defaults | parameter
    )


def writer(database, table="t", **parameter):
    defaults = {"column": ["*"], "connection": [{"jdbcUrl": jdbc_url(database), "table": [table]}]}
    return plugin(
        f"{database.family}writer", username=database.server.username, password=PASSWORD, **defaults | parameter
    )


def constants(*values, count=1):
    columns = [{"type": "long" if isinstance(value, int) else "string", "value": value} for value in values]
    return plugin("streamreader", column=columns, sliceRecordCount=count)


PRINT = plugin("streamwriter")


def job(reading, writing=PRINT, transformers=(), **setting):
    content = {"reader": reading, "writer": writing, "transformer": [*transformers]}
    return {"job": {"setting": {"speed": {"channel": 1}} | setting, "content": [content]}}


class Jobs:
    def __init__(self, penstock):
        self.penstock = penstock
        self.file = penstock.folder / "job.json"

    def save(self, document):
        self.file.write_text(
            document if isinstance(document, str) else json.dumps(document, indent=2, ensure_ascii=False)
        )
        return self.file

    def run(self, document, *arguments):
        return self.penstock("run", self.save(document), *arguments)

    def printed(self, document, *arguments):
        return [line.split("\t") for line in self.run(document, *arguments).succeeded().stdout.splitlines()]

    def imported(self, document, *arguments):
        return self.penstock("import", "datax", self.save(document), *arguments)
