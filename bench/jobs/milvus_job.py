"""What the Milvus benchmark does through pymilvus, in the server's environment. Usage: milvus_job.py ACTION JOB"""

import json
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import grpc  # type: ignore
import numpy  # type: ignore
import orjson  # type: ignore
import pymilvus  # type: ignore
import pymysql  # type: ignore

BATCH_ROWS = 1024
IN_FLIGHT = 4
NAME = "vectors"

job = json.loads(sys.argv[2])
Columns = tuple[list[int], Any]


def in_parallel(send: Callable[[Any], object], batches: Iterable[Any]) -> None:
    waiting: deque[Future[object]] = deque()
    with ThreadPoolExecutor(IN_FLIGHT) as pool:
        for batch in batches:
            if len(waiting) == IN_FLIGHT:
                waiting.popleft().result()
            waiting.append(pool.submit(send, batch))
    for last in waiting:
        last.result()


def from_mysql() -> Iterator[Columns]:
    with pymysql.connect(**job["mysql"], ssl_disabled=True).cursor(pymysql.cursors.SSCursor) as cursor:
        cursor.execute(f"SELECT id, v FROM {NAME}")
        while rows := cursor.fetchmany(BATCH_ROWS):
            yield [row[0] for row in rows], [orjson.loads(row[1]) for row in rows]


def from_parquet() -> Iterator[Columns]:
    from pyarrow import parquet  # type: ignore

    for batch in parquet.ParquetFile(job["parquet"]).iter_batches(BATCH_ROWS):
        yield batch["id"].to_pylist(), batch["v"].flatten().to_numpy().reshape(-1, job["dimension"])


def generate() -> None:
    import pyarrow
    from pyarrow import parquet

    vectors = numpy.random.default_rng(1).standard_normal((job["rows"], job["dimension"]), dtype="float32")
    lists = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), job["dimension"])
    table = pyarrow.table({"id": numpy.arange(job["rows"]), "v": lists})
    parquet.write_table(table, job["parquet"], row_group_size=16 * BATCH_ROWS, use_dictionary=False)


def collection() -> Any:
    pymilvus.connections.connect(uri=f"http://{job['address']}")
    return pymilvus.Collection(NAME) if pymilvus.utility.has_collection(NAME) else None


def reset() -> None:
    if old := collection():
        old.drop()
    key = pymilvus.FieldSchema("id", pymilvus.DataType.INT64, is_primary=True)
    vector = pymilvus.FieldSchema("v", pymilvus.DataType.FLOAT_VECTOR, dim=job["dimension"])
    made = pymilvus.Collection(NAME, pymilvus.CollectionSchema([key, vector]))
    made.create_index("v", {"index_type": "FLAT", "metric_type": "L2"})
    made.load()
    if job["has_a_row"]:
        made.insert([[-1], [[0.5] * job["dimension"]]])


def check() -> None:
    [counted] = collection().query("id >= 0", ["count(*)"], consistency_level="Strong")
    if counted["count(*)"] != job["rows"]:
        sys.exit(f"the collection has {counted['count(*)']} rows of {job['rows']}")


def load() -> None:
    target = collection()
    in_parallel(lambda columns: target.insert(list(columns)), from_mysql() if job["mysql"] else from_parquet())


def replay() -> None:
    """Prints the time that the server needs for requests that are already encoded."""
    messages, types = pymilvus.grpc_gen.milvus_pb2, pymilvus.DataType
    requests = []
    for keys, vectors in from_parquet():
        request = messages.InsertRequest(collection_name=NAME, num_rows=len(keys))
        request.fields_data.add(field_name="id", type=types.INT64).scalars.long_data.data.extend(keys)
        packed = request.fields_data.add(field_name="v", type=types.FLOAT_VECTOR).vectors
        packed.dim = job["dimension"]
        packed.float_vector.data.extend(vectors.ravel().tolist())
        requests.append(request.SerializeToString())
    insert = grpc.insecure_channel(job["address"]).unary_unary("/milvus.proto.milvus.MilvusService/Insert")
    started = time.monotonic()
    in_parallel(insert, requests)
    print(f"replayed in {time.monotonic() - started}")


{action.__name__: action for action in (generate, reset, check, load, replay)}[sys.argv[1]]()
