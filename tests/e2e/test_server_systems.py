"""The systems beyond MySQL and PostgreSQL, as data sources of a server."""

import pytest

from harness.embeddings import DIMENSION, MODEL, embedding
from harness.servers import PASSWORD
from support.milvus import KEY, field, on, with_milvus
from support.serving import copying, file_step


@pytest.mark.parametrize("target", ["goldendb", "starrocks", "gaussdb"], indirect=True)
def test_a_table_is_created_loaded_and_found(project, target):
    admin = project.admin
    project.upload("a.csv", "id,note\n1,数据\n")
    route = f"/sources/{project.add_source('target', target)}"
    source = admin.get(route)
    assert admin.patch(route, prod=source["prod"])["prod"] == source["prod"]
    assert admin.post("/sources/test", system=source["system"], source_id=source["id"])["ok"]

    document = copying(file_step("a.csv"), {"key": "id", "mode": "upsert"})
    at_output = {"document": document, "step": "writing"}
    admin.post(f"{project.route}/ddl/execute", sql=admin.post(f"{project.route}/ddl", **at_output)["sql"], **at_output)
    assert [table["ref"] for table in admin.items(f"{route}/tables")] == ["t"]
    assert len(admin.post(f"{project.route}/mapping", **at_output)["pairs"]) == 2
    project.run(project.add_pipeline(document))
    assert target.rows() == [(1, "数据")]


@with_milvus
@on("lite3")
def test_texts_are_embedded_into_a_collection(project, milvus, embeddings):
    admin = project.admin
    milvus.create(KEY, field("v", "FLOAT_VECTOR", dim=DIMENSION))
    project.upload("a.csv", "id,body\n1,some words\n")
    route = f"/sources/{project.add_source('target', milvus)}"
    service = admin.post("/sources", name="ai", system="embedding", prod={"url": embeddings.url, "password": PASSWORD})
    admin.refused(400, "PATCH", f"/sources/{service['id']}", prod={"url": "http://127.0.0.1:1/v1"})
    assert [table["name"] for table in admin.items(f"{route}/tables")] == ["t"]
    assert admin.items(f"{route}/partitions", table="t") == ["_default"]

    def document(**options):
        embedding_step = {"name": "e", "type": "embed", "field": "body", "into": "v", "model": MODEL, **options}
        return copying(file_step("a.csv"), {"table": None, "collection": "t", "mode": "upsert"}, [embedding_step])

    for wrong in ({"url": embeddings.url}, {"url": "ai", "key": "ai"}):
        assert admin.post(f"{project.route}/validate", document=document(**wrong))["problems"]
    mapping = admin.post(f"{project.route}/mapping", document=document(url="ai"), step="writing")
    assert [pair["target"] for pair in mapping["pairs"]] == ["id", "v"]
    project.run(project.add_pipeline(document(url="ai")))
    assert milvus.rows() == [(1, embedding("some words"))]


@pytest.mark.parametrize(
    ("system", "condition", "needs"),
    [
        ("mysql", "mine(a) = 1", ["read"]),
        ("goldendb", "lower(a) IN ('mine(') AND (b = 1)", ["read"]),
        ("goldendb", "db.lower(a) = 1", ["read", "execute"]),
        ("goldendb", "`mine` /* */ (a) = 1", ["read", "execute"]),
        ("postgresql", "mine(a) = 1", ["read"]),
        ("postgresql", """1 = "pg_drop_replication_slot"('a')""", ["read", "execute"]),
        ("postgresql", "query_to_xml('SELECT 1', true, true, '') IS NULL", ["read", "execute"]),
        ("sqlserver", "[订单 id] > 1.5 AND 名字 = 'drop'", ["read"]),
        ("sqlserver", "a = 1. DELETE FROM t", ["read", "execute"]),
        ("sqlserver", "a = 1DELETE FROM t", ["read", "execute"]),
        ("sqlserver", "a = b\u00a0COMMIT", ["read", "execute"]),
        ("sqlserver", "a = 1 DROP TABLE t", ["read", "execute"]),
        ("sqlserver", "['] = 1 DROP TABLE t --']", ["read", "execute"]),
        ("gaussdb", "set_config('a', 'b', false) = ''", ["read", "execute"]),
    ],
)
def test_a_filter_that_could_write_needs_more_than_read(project, system, condition, needs):
    project.admin.post("/sources", name="source", system=system, prod={"host": "127.0.0.1"})
    document = copying({"filter": condition}, file_step("a.csv"))
    found = project.add_member("mei", "developer").post(f"{project.route}/validate", document=document)
    assert (found["problems"], found["needs"][0]["permissions"]) == ([], needs)
