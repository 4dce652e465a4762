"""Keys, partitions, faults, limits and logins on the real Milvus server."""

import itertools
import json
import shutil
from pathlib import Path

import pytest

from harness.embeddings import MODEL, embedding
from harness.faults import BytesSent, Effect, FaultyRelay, Reply
from harness.milvus import Milvus
from harness.relay import Recorder
from harness.servers import PASSWORD
from support.databases import unique_name
from support.milvus import KEY, VECTOR, embed, field, with_milvus
from support.program import pipeline
from support.steps import reading, step, writing
from support.streams import RandomWriter, Stream

pytestmark = with_milvus

UPSERT = {"mode": "upsert"}
ROWS = "id INT PRIMARY KEY, v TEXT"
WRITE = rb"\x12\x01v\x22"  # the name of the vector field before its values, as only a request with rows has it


@pytest.fixture
def source(new_database):
    return new_database("postgresql")


def numbered(source, count):
    source.create("t", ROWS)
    source.execute(f"INSERT INTO t SELECT i, format('[%s,1]', i) FROM generate_series(1, {count}) i")
    return [(i, [i, 1]) for i in range(1, count + 1)]


def values(*rows):
    listed = ", ".join(f"({key}, '{vector}')" for key, vector in rows)
    return {"query": f"SELECT * FROM (VALUES {listed}) r(id, v)"}


def lose_reply(penstock, source, milvus, stored, write=None):
    """Runs a transfer whose connections break once the collection has that many rows, with a reply still held back."""
    with FaultyRelay(milvus.port, Reply(WRITE), Effect.HOLD) as relay:
        running = penstock.launch(pipeline(source, milvus.url(via=relay), write=write)).reach(relay)
        assert running.wait_until(lambda: milvus.count() >= stored)
        for link in relay.links:
            link.cut()
        return running.finish()


def test_insert_fails_on_a_key_and_changes_no_row(penstock, source, milvus):
    milvus.create(rows=[{"id": 12, "v": [9, 9]}])
    for _ in range(2):
        result = penstock.transfer(source, milvus, values((11, [1, 1]), (12, [2, 2])))
        result.failed("id=12", "has it already", "upsert", "No rows were committed")
    penstock.transfer(source, milvus, values((1, [1, 1]), (1, [2, 2]))).failed("id=1", "twice")
    assert milvus.rows() == [(12, [9, 9])]

    apart = values((2, [1, 1]), (3, [1, 1]), (4, [1, 1]), (5, [1, 1]), (6, [1, 1]), (2, [2, 2]))
    for _ in range(2):
        penstock.transfer(source, milvus, apart, {"batch": {"rows": 1}}).failed("id=2", "twice", "5 rows stay")
    assert milvus.rows() == [*((key, [1, 1]) for key in range(2, 7)), (12, [9, 9])]

    # A finished insert is forgotten, so its rows are in the way of the next.
    penstock.transfer(source, milvus, values((20, [1, 1]))).succeeded(rows=1)
    penstock.transfer(source, milvus, values((20, [1, 1]))).failed("id=20", "has it already")
    mixed = values((30, [1, 1]), (12, [2, 2]), (31, [1, 1]), (30, [2, 2]), (32, [1, 1]))
    assert penstock.transfer(source, milvus, mixed, max_rejects=2).succeeded().summary["rows_rejected"] == 2
    assert milvus.rows()[5:] == [(12, [9, 9]), (20, [1, 1]), (30, [1, 1]), (31, [1, 1]), (32, [1, 1])]
    penstock.transfer(source, milvus, mixed, {"mode": "replace"}).refused("cannot replace")
    for extreme in (-(2**63), 2**63 - 1):
        penstock.transfer(source, milvus, values((extreme, [1, 1]))).succeeded(rows=1)
        penstock.transfer(source, milvus, values((extreme, [1, 1]))).failed("has it already")


def test_upsert_keeps_the_last_row_of_a_key(penstock, source, milvus):
    milvus.create(rows=[{"id": 4, "v": [9, 9]}, {"id": 99, "v": [9, 9]}])
    query = "SELECT i % 50 AS id, format('[%s,1]', i) AS v FROM generate_series(0, 2999) i"
    for batch in (7, 1024):
        penstock.transfer(source, milvus, {"query": query}, UPSERT | {"batch": {"rows": batch}}).succeeded(rows=3000)
        assert milvus.rows() == [*((key, [2950 + key, 1]) for key in range(50)), (99, [9, 9])]
    by_row = {"query": "SELECT 99 AS a, '[1,2]' AS b"}
    penstock.transfer(source, milvus, by_row, UPSERT | {"mapping": "by_row"}).succeeded(rows=1)
    assert milvus.rows()[-1] == (99, [1, 2])
    penstock.transfer(source, milvus, by_row, UPSERT | {"mapping": {"v": "b"}}).refused("id")


@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_lost_reply_adds_no_duplicate(penstock, source, milvus, mode):
    expected = numbered(source, 5000)
    milvus.create(rows=[{"id": 0, "v": [9, 9]}])
    assert "retrying" in lose_reply(penstock, source, milvus, 1 + 4 * 1024, {"mode": mode}).succeeded(rows=5000).stderr
    assert milvus.rows() == [(0, [9, 9]), *expected]


@pytest.mark.parametrize("is_loaded", [True, False])
def test_rerun_after_kill_adds_no_duplicate(penstock, source, milvus, is_loaded):
    expected = numbered(source, 9000)
    milvus.create(load=is_loaded)
    with FaultyRelay(milvus.port, Reply(WRITE, 2), Effect.HOLD) as relay:
        document = pipeline(source, milvus.url(via=relay))
        running = penstock.launch(document).reach(relay)
        penstock.run(document).failed("already running")
        running.end()
        penstock.run(document).succeeded(rows=9000)
        penstock.run(document).failed("has it already" if is_loaded else "not loaded")
    assert list(penstock.folder.glob("home/checkpoints/*")) == []
    penstock.transfer(source, milvus, write=UPSERT).succeeded(rows=9000)
    if not is_loaded:
        penstock.transfer(milvus, source, write=UPSERT).failed("not loaded", "load it")
        milvus.load()
    assert milvus.rows() == expected


def test_auto_id(penstock, source, milvus):
    numbered(source, 50)
    create = {"create": {"auto_id": True, "dimension": {"v": 2}}, "batch": {"rows": 10}}
    source.execute("UPDATE t SET v = 'bad' WHERE id = 50")
    document = pipeline(source, milvus, {"batch_rows": 10}, create)
    penstock.run(document).failed("id=50")
    assert milvus.count() == 40
    source.execute("UPDATE t SET v = '[50,1]' WHERE id = 50")
    penstock.run(document).succeeded(rows=50)
    assert milvus.rows() == [(i, [i, 1]) for i in range(1, 51)]
    penstock.transfer(source, milvus, write=UPSERT).refused("makes up")
    lose_reply(penstock, source, milvus, 100).failed("no reply for 50 rows", "autoID", "--restart")
    assert milvus.count() == 100


def test_partitions(penstock, source, milvus):
    def write(day, rows, **options):
        place = {"table": None, "collection": "t", "database": milvus.name, "partition": "ds=${bizdate}"}
        url = milvus.url().removesuffix(milvus.name)
        return penstock.run(pipeline(source, url, rows, place | options), "--bizdate", day)

    create = {"create": {"dimension": {"v": 2}}, "key": "id"}
    result = write("20240101", values((1, [1, 1]), (2, [1, 1])), **create).succeeded(rows=2)
    assert "ds=20240101" in result.stderr
    assert "ds_20240101" in result.stderr
    write("20240102", values((3, [2, 2]))).failed("no partition ds_20240102", "create")
    write("20240102", values((2, [2, 2])), **create).failed("has it already")
    write("20240102", values((2, [2, 2]), (3, [2, 2])), **UPSERT).succeeded(rows=2)
    assert milvus.rows(partition_names=["ds_20240101"]) == [(1, [1, 1])]
    assert milvus.rows(partition_names=["ds_20240102"]) == [(2, [2, 2]), (3, [2, 2])]
    read = {"partition": "ds=20240102", "filter": "id > ${least}"}
    penstock.run(pipeline(milvus, source, read, {"create": True}), "-p", "least=2").succeeded(rows=1)
    assert source.rows("t", "id") == [(3,)]
    penstock.transfer(source, source, write={"partition": "p"}).refused("only to Milvus")


def test_parameter_in_a_filter_stays_a_value(penstock, source, milvus):
    text = "a\r\n'\" or \\"
    source.create("t", f"{ROWS}, note VARCHAR(20)", [(1, "[1,1]", text), (2, "[1,1]", "a")])
    penstock.transfer(source, milvus, write={"create": {"dimension": {"v": 2}}}).succeeded(rows=2)
    read = {"filter": """note == ${text} and note == "${text}" and note == '${text}'"""}
    document = pipeline(milvus, source, read, {"table": "back", "create": True})
    penstock.run(document, "-p", f"text={text}").succeeded(rows=1)
    assert source.rows("back", "note") == [(text,)]


def test_partition_key(penstock, source, milvus):
    source.create("t", f"{ROWS}, tenant INT")
    source.execute("INSERT INTO t SELECT i, '[1,1]', i % 9 FROM generate_series(1, 300) i")
    create = {"create": {"dimension": {"v": 2}, "partition_key": "tenant"}}
    penstock.transfer(source, milvus, write=create).succeeded(rows=300)
    source.execute("UPDATE t SET tenant = tenant + 1")
    penstock.transfer(source, milvus, write=UPSERT).succeeded(rows=300)
    assert milvus.rows(fields=["id", "tenant"]) == source.rows("t", "id, tenant")
    assert len(milvus.client.list_partitions("t")) > 1
    penstock.transfer(source, milvus, write=UPSERT | {"partition": "p"}).refused("partition key")


def test_reading_pages_by_awkward_keys_and_repair(penstock, source, milvus):
    keys = ["".join(parts) for parts in itertools.product(["", '"', "\\", "'", "\n", "é", "🚰", "a"], repeat=3)]
    source.create("t", "id TEXT PRIMARY KEY, v TEXT", [(key, "[1,1]") for key in set(keys)])
    milvus.create(field("id", "VARCHAR", is_primary=True, max_length=20), VECTOR, rows=[{"id": "extra", "v": [0, 0]}])
    document = pipeline(source, milvus, write={"batch": {"rows": 50}})
    penstock.run(document).succeeded(rows=len(set(keys)))
    milvus.client.upsert("t", [{"id": "\\", "v": [1, 2]}])
    penstock("verify", penstock.save(document)).failed(codes=(3,))
    penstock("verify", penstock.save(document), "--repair", "--delete-extra")
    penstock("verify", penstock.save(document)).succeeded()
    assert milvus.rows() == [(key, [1, 1]) for key in sorted(set(keys))]

    milvus.client.insert("t", [{"id": "a", "v": [1, 1]}])
    penstock.copy(milvus, source, "--to", "back").failed("stored more than once")
    penstock.copy(milvus, source, "--to", "back", "--consistency", "per_split").succeeded(rows=len(set(keys)))


def test_batch_larger_than_a_message_is_split(penstock, source, milvus):
    milvus.create(KEY, field("v", "FLOAT_VECTOR", dim=4096), load=False)
    query = "SELECT i AS id, decode(repeat('0000803f', 4096), 'hex') AS v FROM generate_series(1, 4500) i"
    batch = {"batch": {"rows": 100_000, "bytes": "1GB"}}
    assert penstock.transfer(source, milvus, {"query": query}, batch, memory="2GB").succeeded(rows=4500)
    milvus.client.flush("t")
    assert milvus.client.get_collection_stats("t")["row_count"] == 4500


@pytest.mark.parametrize(("batch", "requests"), [({}, 3), ({"rows": 500}, 5), ({"rows": 5000, "bytes": "5KB"}, 9)])
def test_batch_closes_at_the_first_limit(penstock, source, milvus, batch, requests):
    numbered(source, 2500)
    milvus.create(load=False)
    with Recorder(milvus.port) as relay:
        penstock.transfer(source, milvus.url(via=relay), write={"batch": batch}).succeeded(rows=2500)
    assert relay.sent.count(b"\x12\x01v\x22") == requests


def test_rate_limit_slows_the_load_and_loses_nothing(penstock, source, milvus):
    milvus.create(load=False)
    milvus.client.alter_collection_properties("t", {"collection.insertRate.max.mb": 0.05})
    # The limit takes effect a moment later.
    for first in itertools.count(1, 6000):
        query = f"SELECT i AS id, '[1,1]' AS v FROM generate_series({first}, {first + 5999}) i"
        if first == 1 + 6000:
            milvus.load()
        result = penstock.transfer(source, milvus, {"query": query}, retries=0).succeeded(rows=6000)
        if "rate limit" in result.stderr and first > 1:
            break
        assert first < 100_000
    assert milvus.count() == first + 5999


def test_stalled_server_has_a_deadline(penstock, source, milvus):
    numbered(source, 5000)
    milvus.create(load=False)
    with FaultyRelay(milvus.port, BytesSent(20_000), Effect.HOLD) as relay:
        penstock.transfer(source, milvus.url(via=relay), timeout="1s", retries=0).failed("timed out")


def test_login(penstock, milvus):
    user = unique_name()
    milvus.client.create_user(user, PASSWORD)
    milvus.client.grant_role(user, "admin")
    milvus.create(load=False)
    for url in (milvus.url(account=f"{user}:{PASSWORD}"), milvus.url(account="", query=f"?token={user}:{PASSWORD}")):
        assert "t" in penstock("tables", url).succeeded().stdout
    penstock("tables", milvus.url(account=f"root:{PASSWORD}")).failed("check the user and password")
    penstock("tables", milvus.url(account="")).failed("check the user and password")
    penstock("tables", milvus.url() + "x").failed("database")


def test_tls(penstock, source, certificates):
    numbered(source, 2000)
    files = {"caPemPath": certificates.authority, "serverPemPath": certificates.server}
    files["serverKeyPath"] = shutil.copy(certificates.server_key, penstock.folder)  # the original is not ours
    with Milvus({**Milvus.IMPATIENT, "common.security.tlsMode": 2, **{f"tls.{k}": v for k, v in files.items()}}) as tls:
        client = f"sslcert={certificates.client}&sslkey={certificates.client_key}"
        trusting = f"{tls.url}?sslmode=verify-full&{client}&sslrootcert="
        create = {"create": {"dimension": {"v": 2}}}
        penstock.transfer(source, f"{trusting}{certificates.authority}", write=create).succeeded(rows=2000)
        penstock("verify", penstock.folder / "pipeline.json").succeeded()
        penstock("tables", f"{trusting}{certificates.other_authority}").failed("certificate", "sslrootcert")
        penstock("tables", tls.url).failed("sslmode")


def test_example_makes_a_table_searchable(penstock, new_database, milvus, embeddings):
    blog = new_database("mysql")
    articles = [(1, "Dams", "water turns the turbine"), (2, "Bread", "flour and yeast"), (3, "Empty", None)]
    blog.create("articles", "id BIGINT UNSIGNED PRIMARY KEY, title VARCHAR(80) NOT NULL, body TEXT", articles)
    given = {"mysql": blog, "milvus": milvus, "service": embeddings.url, "model": MODEL}
    example = Path(__file__).parents[2] / "examples/semantic_search.yaml"
    for _ in range(2):
        penstock("run", example, "--json", *(f"-p{name}={value}" for name, value in given.items())).succeeded(rows=3)
    hits = milvus.client.search("articles", [embedding("yeast flour")], output_fields=["title"], consistency_level=0)
    assert (hits[0][0]["entity"]["title"], milvus.count("articles")) == ("Bread", 3)


def test_stream_with_a_join_and_embeddings(penstock, source, milvus, embeddings):
    writer = RandomWriter(source, ["t", "u"])
    text = {"body": "concat_ws(' ', 'row', v, u_v)"}
    with FaultyRelay(milvus.port, None, Effect.HOLD) as relay:
        stream = Stream(penstock, source, milvus.url(via=relay)).define(
            reading("u", fields=["id", "v"]),
            step("join", ["t", "u"], "joined", kind="left", match={"k": "id"}),
            step("compute", "joined", "texts", fields=text),
            embed(embeddings, "texts"),
            writing(fields=["id", "body", "embedding"]),
        )

        def assert_caught_up():
            stream.catch_up().succeeded()
            joined = "SELECT t.id, concat_ws(' ', 'row', t.v, u.v) FROM t LEFT JOIN u ON u.id = t.k ORDER BY 1"
            expected = [(key, body, embedding(body)) for key, body in source.query(joined)]
            assert milvus.rows(fields=["id", "body", "embedding"]) == expected

        for _ in range(3):
            writer.write(40)
            assert_caught_up()
        writer.write(40)
        penstock.launch(stream.pipeline).reach(relay.arm(Reply(rb"\x12\x09embedding\x22"))).end()
        assert_caught_up()
        embeddings.requests.clear()
        source.execute("DELETE FROM t WHERE id < 6")
        assert_caught_up()
        assert {json.dumps(request) for request in embeddings.requests} == {'["dimension"]'}
        source.execute("TRUNCATE t", "INSERT INTO t VALUES (1, 1, 1)")
        assert_caught_up()
        stream.command("drop").succeeded()
