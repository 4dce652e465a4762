import json
import sys

import dlt  # type: ignore[import-not-found]
from dlt.sources.sql_database import sql_table  # type: ignore[import-not-found]

job = json.loads(sys.argv[1])
rows = sql_table(
    credentials=job["source_url"],
    table=job["relation"],
    backend="connectorx",
    backend_kwargs=job["reading"],
    chunk_size=100_000,
    reflection_level="full_with_precision",
)
destination = getattr(dlt.destinations, job["destination"])(job["target_url"])
pipeline = dlt.pipeline("bench", destination=destination, dataset_name=job["schema"])
print(
    pipeline.run(
        rows,
        table_name=job["table"],
        primary_key=job["key"],
        columns=job["columns"],
        write_disposition=job["disposition"],
        loader_file_format=job["file_format"],
    )
)
