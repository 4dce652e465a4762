"""The commands of "Getting started" and "Three real jobs" do what those pages say."""

import re
from datetime import datetime

import pytest

from harness.api import wait_for
from support.manual import Reader
from support.milvus import with_milvus

ORDERS = """id BIGINT AUTO_INCREMENT PRIMARY KEY, customer_id INT NOT NULL, amount DECIMAL(12,2) DEFAULT 0,
    updated_at DATETIME NOT NULL, KEY (updated_at)"""


def without_times(text):
    return re.sub(r"[\d.]+ s\b.*?(?=\.\s)", "T", text)


def test_getting_started(penstock):
    reader = Reader(penstock, "getting-started.md")
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(reader.blocks("console")), re.MULTILINE):
        assert without_times(reader.types(command).stdout) == without_times(shown)


@pytest.fixture
def shop(new_database):
    shop = new_database("mysql")
    for shard in range(4):
        shop.create(f"orders_0{shard}", ORDERS, [(n, n + shard, n * 1.5, f"2026-12-0{n}") for n in (1, 2, 3)])
    return shop


@pytest.mark.parametrize("system", ["postgresql", "starrocks"])
def test_shards_to_a_warehouse(penstock, serve, shop, new_database, system):
    def at(time):
        return int(datetime.fromisoformat(time).timestamp() * 1000)

    def ends(run):
        wait_for(lambda: admin.get("/projects/1/runs")["total"] == run)
        ended = admin.ended({"id": run})
        assert ended["status"] == "succeeded", ended["error"]
        return ended["trigger"], ended["rows_read"]

    warehouse, server = new_database(system), serve(clock=at("2027-01-01T12:00+08:00"))
    admin = server.set_up()
    given = {"SERVER": server.url.rstrip("/"), "TOKEN": admin.post("/tokens", name="manual")["token"]}
    reader = Reader(
        penstock, "examples.md", "Shards to a warehouse, every night", SHOP_URL=shop, WAREHOUSE_URL=warehouse, **given
    )
    reader.text = reader.text.replace('"postgresql"', f'"{system}"')
    reader.follows()
    assert ends(1) == ("manual", 12)

    shop.execute("UPDATE orders_02 SET amount = 99, updated_at = '2026-12-09' WHERE id = 1")
    server.set_clock(at("2027-01-02T02:00+08:00"))
    assert ends(2) == ("schedule", 5)  # that row, and each shard's newest once more
    rows = warehouse.rows("orders", "shard, id, amount")
    assert len(rows) == 12
    assert ("orders_02", 1, 99) in rows


def test_a_join_that_stays_current(penstock, shop, new_database):
    shop.create("customers", "id INT PRIMARY KEY, name TEXT, region TEXT", [(1, "张伟", "east"), (2, "Ana", None)])
    warehouse = new_database("postgresql")
    reader = Reader(penstock, "examples.md", "A join that stays current", SHOP_URL=shop, WAREHOUSE_URL=warehouse)
    assert "12 rows, all as expected" in reader.follows()

    shop.execute("UPDATE customers SET name = 'Ana Lima' WHERE id = 2", "DELETE FROM orders_00 WHERE id = 1")
    assert "11 rows, all as expected" in reader.follows()
    assert warehouse.query("SELECT shard, id, name FROM wide_orders WHERE name IS NOT NULL ORDER BY 1") == [
        ("orders_00", 2, "Ana Lima"),
        ("orders_01", 1, "Ana Lima"),
    ]
    assert "Dropped the stream" in reader.types("penstock drop wide_orders.yaml").stdout
    assert "held no stream" in reader.types("penstock drop wide_orders.yaml").stdout


@with_milvus
def test_a_table_to_milvus(penstock, new_database, milvus):
    shop = new_database("mysql")
    products = [(1, "Kettle", "kitchen", "[0.1, 0.9, 0.3, 0.2]"), (2, "Spade", None, "[0.8, 0.1, 0.1]")]
    shop.create("products", "id INT PRIMARY KEY, title VARCHAR(80), category VARCHAR(30), embedding JSON", products)
    reader = Reader(penstock, "examples.md", "A table to Milvus", SHOP_URL=shop, MILVUS_URL=milvus)
    assert "has 3 dimensions, not 4" in reader.types("penstock check product_search.yaml").stdout
    assert milvus.client.list_collections() == []

    shop.execute("UPDATE products SET embedding = '[0.8, 0.1, 0.1, 0]' WHERE id = 2")
    assert "2 rows, all as expected" in reader.follows()
    hits = milvus.client.search("products", [[1, 0, 0, 0]], output_fields=["title"], consistency_level=0)
    assert hits[0][0]["entity"]["title"] == "Spade"
