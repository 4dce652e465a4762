import json
import sys

import duckdb

with duckdb.connect() as connection:
    for statement in json.loads(sys.argv[1])["statements"]:
        connection.execute(statement)
