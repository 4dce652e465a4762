import json
import sys

from pyspark.sql import SparkSession  # type: ignore[import-not-found]

job = json.loads(sys.argv[1])
spark = SparkSession.builder.config(map=job["settings"]).getOrCreate()
reading = {"fetchsize": str(job["fetch_size"])}
rows = spark.read.jdbc(job["source_url"], job["relation"], predicates=job["ranges"], properties=reading)
if joined := job["joined"]:
    other = spark.read.jdbc(joined["url"], joined["table"], properties={"fetchsize": joined["fetch_size"]})
    rows = rows.join(other.withColumnRenamed(joined["key"], joined["on"]).hint("broadcast"), joined["on"])
rows.write.jdbc(job["target_url"], job["table"], mode="append", properties={"batchsize": "10000"})
spark.stop()
