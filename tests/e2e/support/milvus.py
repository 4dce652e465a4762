"""Collections for a test, made and read back through pymilvus."""

import functools
import importlib
import os
import sys
from contextlib import ExitStack

import pytest

from harness.embeddings import MODEL, EmbeddingService
from harness.milvus import STOCK_ACCOUNT, Milvus, MilvusLite2, MilvusLite3, site_packages
from harness.servers import HOST, PASSWORD
from support.databases import unique_name
from support.program import DEADLINE_SECONDS
from support.steps import step

# Puts a file's tests in the one process that runs the servers.
with_milvus = pytest.mark.xdist_group("milvus")

LOCKED_AND_LIMITED = {"common.security.authorizationEnabled": "true", "quotaAndLimits.dml.enabled": "true"}
SERVERS = {
    "real": lambda: Milvus({**Milvus.IMPATIENT, **LOCKED_AND_LIMITED}),
    "lite2": MilvusLite2,
    "lite3": MilvusLite3,
}


@functools.cache
def pymilvus():
    """It lives in the servers' environment, which has the same Python as the tests'."""
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    sys.path.append(str(site_packages()))
    return importlib.import_module("pymilvus")


def field(name, kind, **options):
    return name, kind, options


KEY = field("id", "INT64", is_primary=True)
VECTOR = field("v", "FLOAT_VECTOR", dim=2)


class Collections:
    """A database of its own on the real server. Milvus Lite has only one, which is emptied afterwards."""

    def __init__(self, server):
        self.port = server.port
        self.is_real = isinstance(server, Milvus)
        self.account = ":".join(STOCK_ACCOUNT) if self.is_real else ""
        self.name = unique_name() if self.is_real else "default"
        connect = functools.partial(pymilvus().MilvusClient, f"http://{HOST}:{self.port}", token=self.account)
        if self.is_real:
            connect().create_database(self.name)
        self.client = connect(db_name=self.name)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in self.client.list_collections():
            self.client.drop_collection(name)
        if self.is_real:
            self.client.drop_database(self.name)

    def __str__(self):
        return self.url()

    def url(self, via=None, account=None, query=""):
        account = self.account if account is None else account
        return f"milvus://{account and account + '@'}{HOST}:{(via or self).port}/{self.name}{query}"

    def create(self, *fields, name="t", rows=(), load=True, dynamic=False):
        types = pymilvus().DataType
        schema = self.client.create_schema(enable_dynamic_field=dynamic)
        for field_name, kind, options in fields or (KEY, VECTOR):
            element = {"element_type": types[options["element_type"]]} if "element_type" in options else {}
            schema.add_field(field_name, types[kind], **(options | element))
        partitions = {"num_partitions": 4} if any(one.is_partition_key for one in schema.fields) else {}
        self.client.create_collection(name, schema=schema, **partitions)
        if rows:
            self.client.insert(name, list(rows))
        if load:
            self.load(name)

    def load(self, name="t"):
        indexes = self.client.prepare_index_params()
        for one in self.client.describe_collection(name)["fields"]:
            if one["type"].name == "FLOAT_VECTOR":
                indexes.add_index(one["name"], "FLAT", metric_type="L2")
        self.client.create_index(name, indexes, timeout=DEADLINE_SECONDS)
        self.client.load_collection(name, timeout=DEADLINE_SECONDS)

    def count(self, name="t", **options):
        return self.client.query(name, "", ["count(*)"], consistency_level="Strong", **options)[0]["count(*)"]

    def entities(self, name="t", **options):
        """In the order of their keys. A query shows a duplicate key once, so the count has to agree."""
        found = list(self.client.query(name, "", ["*"], limit=16_384, consistency_level="Strong", **options))
        assert len(found) == self.count(name, **options)
        return sorted((dict(entity) for entity in found), key=lambda entity: entity["id"])

    def rows(self, name="t", fields=("id", "v"), **options):
        return [tuple(entity.get(one) for one in fields) for entity in self.entities(name, **options)]


@pytest.fixture(scope="session")
def milvus_server():
    with ExitStack() as running:
        yield functools.cache(lambda kind: running.enter_context(SERVERS[kind]()))


@pytest.fixture
def milvus(request, milvus_server):
    """On the real server, unless the test is marked with on()."""
    with Collections(milvus_server(getattr(request, "param", "real"))) as collections:
        yield collections


def on(*kinds):
    return pytest.mark.parametrize("milvus", kinds, indirect=True)


@pytest.fixture
def embeddings(penstock):
    penstock.environment["EMBEDDING_KEY"] = PASSWORD
    with EmbeddingService() as service:
        yield service


def embed(service, source="t", name="result", **options):
    given = {"field": "body", "url": service.url, "model": MODEL, "key": "${env:EMBEDDING_KEY}"}
    return step("embed", source, name, **(given | options))
