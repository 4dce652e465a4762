import json
import sys

from pyspark.sql import SparkSession  # type: ignore[import-not-found]

job = json.loads(sys.argv[1])
spark = SparkSession.builder.config(map=job["settings"]).getOrCreate()
reading = {"fetchsize": str(job["fetch_size"])}
rows = spark.read.jdbc(job["source_url"], job["relation"], predicates=job["ranges"], properties=reading)
rows.write.jdbc(job["target_url"], job["table"], mode="append", properties={"batchsize": "10000"})
spark.stop()
