"""Marks that give a test its `source` and `target` databases. A system named NAME_odd is in odd_servers.py."""

import pytest

from .gauss import REAL_GAUSS
from .products import REAL_DRIVERS

CONNECTORS = ["mysql", "mariadb", "goldendb", "postgresql", "duckdb"]
# The two GaussDB products take rows in the same way, and the stand-in for DWS is the stricter.
OUTPUTS = [*CONNECTORS, "gaussdb", *REAL_GAUSS, *REAL_DRIVERS]
SERVERS = ["mysql", "mariadb", "goldendb", "postgresql"]


def partner(system):
    """A system of another family."""
    return "mariadb" if system.startswith("postgresql") or "gauss" in system else "postgresql"


def between(*pairs):
    return pytest.mark.parametrize(("source", "target"), pairs, indirect=True, ids=[f"{a}>{b}" for a, b in pairs])


def out_of(*systems):
    return between(*((system, partner(system)) for system in systems))


def into(*systems):
    return between(*((partner(system), system) for system in systems))


def cases(names, table):
    """Parametrizes a test from {id: values}."""
    return pytest.mark.parametrize(names, table.values(), ids=table.keys())


every_input = out_of(*CONNECTORS, *REAL_DRIVERS)
every_output = into(*OUTPUTS)
