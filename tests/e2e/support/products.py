"""Databases that the program reaches through ODBC, or through a stand-in for PolarDB or AnalyticDB.

The test's own SQL goes straight to the MySQL or PostgreSQL behind them.
"""

from contextlib import contextmanager

from harness.alibaba import MYSQL_PRODUCTS, POSTGRES_PRODUCTS, MySqlStandIn, PostgresStandIn
from harness.odbc import VENDORS, Drivers, Vendor
from harness.odbc.drivers import forwarder

from .databases import MySqlDatabase, PostgresDatabase

REAL_DRIVERS = {"postgresql_odbc": "PostgreSQL Unicode", "mariadb_odbc": "MariaDB Unicode"}
ALIBABA = [*MYSQL_PRODUCTS, *POSTGRES_PRODUCTS]
PRODUCTS = [*ALIBABA, *VENDORS, *REAL_DRIVERS]


@contextmanager
def product_database(system, server_url, program):
    """Fails the test if the product was sent something that it lacks."""
    is_mysql = system in MYSQL_PRODUCTS or system == "mariadb_odbc"
    behind = "mariadb" if system == "mariadb_odbc" else "mysql" if is_mysql else "postgresql"
    drivers = Drivers(program.folder)
    program.environment |= drivers.environment
    with (MySqlDatabase if is_mysql else PostgresDatabase)(server_url(behind)) as database:
        if system in REAL_DRIVERS:
            drivers.register_real(REAL_DRIVERS[system])
            plain_url = database.url
            database.url = lambda **options: plain_url(driver=REAL_DRIVERS[system], **options).replace("+", "%20")
            yield database
        elif system in VENDORS:
            path = 'SET search_path = "APP"'
            database.execute('ALTER SCHEMA public RENAME TO "APP"', f"ALTER DATABASE {database.name} {path}", path)
            drivers.register(VENDORS[system].driver, forwarder())
            with Vendor(system, database.port, program.folder) as database.vendor:
                database.scheme, database.port = system, 8471 if system == "db2i" else database.port
                yield database
            assert database.vendor.refusals == []
        else:
            with (MySqlStandIn if is_mysql else PostgresStandIn)(system, database.port) as stand_in:
                database.scheme, database.port, database.checker = system, stand_in.port, stand_in.checker
                yield database
            assert stand_in.checker.refusals == []
