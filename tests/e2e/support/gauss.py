"""Databases of GaussDB(DWS) and openGauss: of the stand-in, and of a real server if the environment names one."""

import os

import psycopg

from harness.gauss import Gauss

from .databases import PostgresDatabase

STAND_INS = ["gaussdb", "opengauss"]
REAL_GAUSS = {
    f"{product}_real": url for product in STAND_INS if (url := os.environ.get(f"PENSTOCK_TEST_{product.upper()}_URL"))
}
GAUSS = [*STAND_INS, *REAL_GAUSS]


class GaussStandIn(PostgresDatabase):
    """The program goes through the stand-in, and the test's own SQL straight to PostgreSQL."""

    def __init__(self, server_url, product, compatibility=None):
        super().__init__(server_url, encoding="SQL_ASCII")
        self.stand_in = Gauss(product, self.port, compatibility)
        self.scheme, self.port = product, self.stand_in.port

    def __enter__(self):
        self.stand_in.__enter__()
        return super().__enter__()

    def __exit__(self, *_):
        self.stand_in.close()
        super().__exit__()
        assert self.stand_in.refusals == []


class RealGauss(PostgresDatabase):
    """The test's own driver is libpq, so the account needs an MD5 password as well."""

    def __init__(self, server_url, compatibility=None):
        super().__init__("postgresql:" + server_url.partition(":")[2])
        self.scheme = server_url.partition(":")[0]
        self.mode = f" DBCOMPATIBILITY '{compatibility}'" if compatibility else ""

    def __enter__(self):
        self.administrator = psycopg.connect(self.server.geturl(), autocommit=True)
        self.administrator.execute(f"CREATE DATABASE {self.name} TEMPLATE template0 ENCODING 'UTF8'{self.mode}")
        self.connection = self.connect()
        return self

    def __exit__(self, *_):
        self.connection.close()
        with self.administrator:
            self.administrator.execute(f"DROP DATABASE {self.name}")
            for user in self.accounts:
                self.administrator.execute(f"DROP USER {user}")

    def url(self, **options):
        return super().url(**({"sslmode": "prefer"} | options))
