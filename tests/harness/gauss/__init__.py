"""A stand-in for GaussDB(DWS) and openGauss, which have no installable server: real PostgreSQL behind a proxy.

The proxy demands their login, stores '' as NULL, takes their CREATE TABLE, and refuses what their manuals say they
lack. It has no column store and no nodes, so it shows nothing about their speed or their distributed transactions.
"""

from .server import Gauss

__all__ = ["Gauss"]
