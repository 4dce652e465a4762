"""Marks that give a test its `source` and `target` databases. A system named NAME_odd is in odd_servers.py."""

import pytest

CONNECTORS = ["mysql", "mariadb", "goldendb", "postgresql", "duckdb"]
SERVERS = ["mysql", "mariadb", "goldendb", "postgresql"]


def partner(system):
    """A system of another family."""
    return "mariadb" if system.startswith("postgresql") else "postgresql"


def between(*pairs):
    return pytest.mark.parametrize(("source", "target"), pairs, indirect=True, ids=[f"{a}>{b}" for a, b in pairs])


def out_of(*systems):
    return between(*((system, partner(system)) for system in systems))


def into(*systems):
    return between(*((partner(system), system) for system in systems))


def cases(names, table):
    """Parametrizes a test from {id: values}."""
    return pytest.mark.parametrize(names, table.values(), ids=table.keys())


every_input = out_of(*CONNECTORS)
every_output = into(*CONNECTORS)
