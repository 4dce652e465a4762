"""A stand-in for StarRocks and Doris, neither of which has a server that installs without a cluster.

It follows their documentation and source code, and keeps its rows in a real MySQL so that they can be read back. It
shows nothing about their storage, their speed or their distributed transactions.
"""

from .cluster import Fault
from .standin import Warehouse

__all__ = ["Fault", "Warehouse"]
