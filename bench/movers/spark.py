from harness.servers import HOST, PASSWORD, USER

from ..cases import TARGET_DATABASE, TARGET_TABLE, Engine, Target
from ..servers import KeptServer
from ..workloads import KEY
from .mover import CORES, Job, Joined, Launch, NotMeasured, Peer, output_of, shard_notes

DRIVERS = ("com.mysql:mysql-connector-j:9.7.0", "org.postgresql:postgresql:42.7.15")
URL_OPTIONS = {
    Engine.MYSQL: "rewriteBatchedStatements=true&allowPublicKeyRetrieval=true",
    Engine.POSTGRESQL: "reWriteBatchedInserts=true&stringtype=unspecified",
}
# Connector/J streams a result only with this fetch size.
FETCH_SIZES = {Engine.MYSQL: -(2**31), Engine.POSTGRESQL: 10_000}


class Spark(Peer):
    name = "spark"
    package = "pyspark"

    def install(self) -> str:
        version = super().install()
        for driver in DRIVERS:
            _, artifact, release = driver.split(":")
            if not (self.prefix / "jdbc" / f"{artifact}-{release}.jar").exists():
                maven = ["mvn", "--batch-mode", "--quiet", "dependency:copy"]
                output_of([*maven, f"-Dartifact={driver}", f"-DoutputDirectory={self.prefix}/jdbc"])
        return version

    def placement(self) -> dict[str, str]:
        return {"spark.master": "local[*]"}

    def launch(self, job: Job) -> Launch:
        case = job.case
        if case.target == Target.UPSERT:
            raise NotMeasured("has no upsert")
        command = self.script(
            settings={
                **self.placement(),
                "spark.driver.memory": "2g",
                "spark.driver.extraClassPath": f"{self.prefix}/jdbc/*",
                "spark.ui.enabled": "false",
            },
            source_url=_jdbc_url(job.source, case.source_database),
            relation=case.workload.relation,
            ranges=case.key_ranges(CORES),
            fetch_size=FETCH_SIZES[case.source_engine],
            target_url=_jdbc_url(job.target, TARGET_DATABASE),
            table=TARGET_TABLE,
            joined=_join_arguments(job.joined) if job.joined else None,
        )
        environment = {"JAVA_HOME": f"{self.prefix}/lib/jvm", "SPARK_LOCAL_IP": HOST, "PYSPARK_PYTHON": self.python}
        return Launch(command, environment, shard_notes(case))


def _join_arguments(joined: Joined) -> dict[str, str]:
    return {
        "url": _jdbc_url(joined.server, joined.database),
        "table": joined.table,
        "fetch_size": str(FETCH_SIZES[Engine(joined.server.scheme)]),
        "key": KEY,
        "on": joined.on,
    }


def _jdbc_url(server: KeptServer, database: str) -> str:
    options = f"user={USER}&password={PASSWORD}&{URL_OPTIONS[Engine(server.scheme)]}"
    return f"jdbc:{server.scheme}://{HOST}:{server.port}/{database}?{options}"
