"""Runs `penstock ddl`, and takes its statements apart."""

import re
import subprocess
from dataclasses import dataclass

from harness.install import conda_prefix

from .program import pipeline

NAME = r"""`(?:[^`]|``)+`|"(?:[^"]|"")+\""""
COLUMN = re.compile(rf"  ({NAME}) (.*?)(?: (NOT NULL|NULL))?(?: COMMENT (.*?))?,?")


def draft(source, system, read=None, **write):
    """A pipeline whose output names a system, and no connection."""
    document = pipeline(source, "", read, {"connection": None, "system": system} | write)
    del document["connections"]["target"]
    return document


def ddl(penstock, document, *arguments):
    return penstock("ddl", penstock.save(document), "--step", "writing", *arguments)


def parse_in_sqlfluff(sql, dialect):
    script = "import sys, sqlfluff; sqlfluff.parse(sys.stdin.read(), sys.argv[1])"
    python = conda_prefix("sqlfluff") / "bin" / "python"
    return subprocess.run([python, "-c", script, dialect], input=sql, text=True, capture_output=True, check=False)


def unquote(name):
    return name[1:-1].replace(name[0] * 2, name[0])


@dataclass
class Statement:
    sql: str

    def columns(self):
        """Gives {name: (type, is nullable, comment as written)}."""
        lines = self.sql[self.sql.index("CREATE TABLE") : self.sql.index("\n)")].split("\n")
        found = filter(None, map(COLUMN.fullmatch, lines))
        return {unquote(each[1]): (each[2], each[3] != "NOT NULL", each[4]) for each in found}

    def types(self):
        return {name: column[0] for name, column in self.columns().items()}

    def names_after(self, words):
        found = re.search(rf"^ *{words} ?\(((?:(?:{NAME})(?:, )?)+)\)", self.sql, re.MULTILINE)
        return [unquote(name) for name in re.findall(NAME, found[1])] if found else None

    def properties(self):
        return dict(re.findall(r'^  "(.*)" = "(.*)",?$', self.sql, re.MULTILINE))


def statement(penstock, document, *arguments):
    return Statement(ddl(penstock, document, *arguments).succeeded().stdout)
