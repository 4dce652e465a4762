from dataclasses import replace
from urllib.parse import quote

from harness.odbc import Drivers

from ..cases import Engine
from ..systems import ODBC_DRIVER
from .mover import Job, Launch, NotMeasured
from .penstock import Penstock


class PenstockOdbc(Penstock):
    """Writes through the ODBC connector and psqlODBC, the only driver here whose server Spark can write to as well."""

    name = "odbc"

    def launch(self, job: Job) -> Launch:
        if job.case.target_engine != Engine.POSTGRESQL:
            raise NotMeasured("writes only to PostgreSQL")
        drivers = Drivers(job.scratch)
        drivers.register_real(ODBC_DRIVER)
        native = super().launch(job)
        command = [f"{word}?driver={quote(ODBC_DRIVER)}" if word == job.target_url else word for word in native.command]
        return replace(native, command=command, environment=drivers.environment)
