"""ODBC drivers for tests, and stand-ins for the products whose servers and drivers cannot be installed."""

from .drivers import Drivers
from .vendors import VENDORS, Vendor

__all__ = ["VENDORS", "Drivers", "Vendor"]
