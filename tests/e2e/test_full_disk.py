"""A full disk ends a run with an error that names the folder. Nothing is lost: with room, the next run is exact."""

import csv
import gzip
import json
import os

import duckdb
import pytest

from harness.api import Server, wait_for
from harness.small_disk import SmallDisk
from harness.tablestore import Tablestore
from support.numbered import KEYED, KEYLESS, assert_each_row_once, body, create_numbered
from support.program import pipeline
from support.routes import between, cases, into
from support.serving import Project, copying, slowly
from support.steps import Steps, step, writing
from support.streams import Stream

ROWS = 5000
LITTLE = 32 << 10
to_postgresql = into("postgresql")


@pytest.fixture
def disk(penstock):
    with SmallDisk(penstock.folder) as small:
        penstock.binary = small.enter(penstock.binary)
        yield small


@pytest.fixture
def home(penstock, disk):
    penstock.environment["PENSTOCK_HOME"] = str(disk.path / "home")
    return disk


@pytest.fixture
def scratch(penstock, disk):
    penstock.environment["TMPDIR"] = str(disk.path)
    return disk


def fails_until_there_is_room(disk, run, leaving=0, meanwhile=lambda: None):
    disk.fill(leaving)
    for _ in range(2):
        failure = run().failed(str(disk.path))
        assert any(words in failure.stderr for words in ("No space left", "disk is full")), failure.stderr
    meanwhile()
    disk.make_room()
    return run().succeeded()


def add_rows(source, count, first, width=96):
    number = f"n + {first - 1}"
    source.execute(f"INSERT INTO t SELECT {number}, {body(number, width)} FROM {source.series(count)}")


def joining(penstock, source, target):
    source.create("u", "id BIGINT PRIMARY KEY", [(1,)])
    return Stream(penstock, source, target).define(step("join", ["t", "u"], kind="left", match={"id": "id"}))


@to_postgresql
@pytest.mark.parametrize("leaving", [0, 8 * LITTLE])
def test_state_of_a_first_copy(penstock, source, target, home, leaving):
    create_numbered(source, ROWS)
    fails_until_there_is_room(home, joining(penstock, source, target).catch_up, leaving)
    assert_each_row_once(target, ROWS)


@between(("mariadb", "postgresql"), ("postgresql", "mariadb"))
@pytest.mark.parametrize("leaving", [0, LITTLE])
def test_state_of_a_running_stream(penstock, source, target, home, leaving):
    create_numbered(source, 10)
    stream = joining(penstock, source, target)
    running = penstock.launch(stream.pipeline)
    assert running.wait_until(lambda: target.tables() == ["t"] and len(target.rows()) == 10)
    home.fill(leaving)
    add_rows(source, ROWS - 9, first=11)
    running.finish().failed(str(home.path), "No space left", "make room")
    assert leaving == 0 or len(target.rows()) == ROWS + 1  # which the state does not know
    source.execute(f"DELETE FROM t WHERE id > {ROWS}")
    home.make_room()
    stream.catch_up().succeeded()
    assert_each_row_once(target, ROWS)


@into("mariadb", "postgresql")
def test_checkpoint_of_an_account_that_may_only_insert(penstock, source, target, home):
    create_numbered(source, ROWS)
    target.create("t", KEYLESS)
    url = target.url(user=target.add_account("INSERT"))
    fails_until_there_is_room(home, lambda: penstock.transfer(source, url))
    assert_each_row_once(target, ROWS)


@to_postgresql
@pytest.mark.parametrize("mode", ["insert", "upsert"])
def test_mark_of_an_incremental_input(penstock, source, target, home, mode):
    create_numbered(source, 10)
    target.create("t", KEYLESS if mode == "insert" else KEYED)
    document = pipeline(source, target, {"incremental": {"field": "id"}}, {"mode": mode})
    penstock.run(document).succeeded(rows=10)
    add_rows(source, 10, first=11)
    fails_until_there_is_room(home, lambda: penstock.run(document))
    assert_each_row_once(target, 20)


@pytest.mark.parametrize("source", ["mariadb"], indirect=True)
def test_notes_of_the_keys_that_were_sent(penstock, source, home):
    create_numbered(source, 3000, width=32)
    with Tablestore() as store:
        store.create("t", {"id": "INTEGER"})
        fails_until_there_is_room(home, lambda: penstock.transfer(source, store), 2 * LITTLE)
        assert [(item["id"], item["body"]) for item in store.items()] == source.rows()


@to_postgresql
@pytest.mark.parametrize("mode", ["batch", "stream"])
def test_rejects(penstock, source, target, home, mode):
    source.create("t", KEYED)
    target.create("t", "id BIGINT PRIMARY KEY, body VARCHAR(5)")
    stream = Stream(penstock, source, target).define(writing("t"), max_rejects=ROWS)
    if mode == "stream":
        stream.catch_up().succeeded()
    add_rows(source, ROWS, first=1)
    source.execute("INSERT INTO t VALUES (0, 'good')")
    run = stream.catch_up if mode == "stream" else lambda: penstock.transfer(source, target, max_rejects=ROWS)

    def assert_nothing_committed():
        assert target.rows() == []

    result = fails_until_there_is_room(home, run, 8 * LITTLE, assert_nothing_committed)
    assert target.rows() == [(0, "good")]
    [file] = (home.outside / os.path.relpath(result.summary["rejects"], home.path)).iterdir()
    assert sorted(int(json.loads(line)["id"]) for line in file.open()) == list(range(1, ROWS + 1))


@to_postgresql
@cases(
    ("width", "steps"),
    {
        "past the memory": (8000, [step("deduplicate", key=["id"]), writing()]),
        "several readers": (96, [writing("t"), writing("t", "u")]),
    },
)
def test_spill_of_a_step(penstock, source, target, scratch, width, steps):
    create_numbered(source, ROWS, width=width)
    fails_until_there_is_room(scratch, lambda: Steps(penstock, source, target)(*steps, memory="32MB"), LITTLE)
    assert_each_row_once(target, ROWS, width=width)
    assert list(scratch.outside.iterdir()) == []


@to_postgresql
def test_spill_of_a_large_transaction(penstock, source, target, scratch):
    source.create("t", KEYED)
    stream = Stream(penstock, source, target).define(writing("t"))
    stream.catch_up().succeeded()
    add_rows(source, ROWS, first=1, width=1024)
    fails_until_there_is_room(scratch, stream.catch_up, LITTLE)
    assert_each_row_once(target, ROWS, width=1024)


def test_unpacked_copy_of_a_file(penstock, steps, scratch):
    (penstock.folder / "t.csv.gz").write_bytes(gzip.compress(b"word\n" + b"text\n" * 20_000))
    reading = {"name": "t", "type": "input", "path": "t.csv.gz"}
    fails_until_there_is_room(scratch, lambda: steps(reading, writing("t")), LITTLE)
    assert steps.target.query("SELECT word, count(*) FROM t GROUP BY word") == [("text", 20_000)]


@pytest.mark.parametrize("source", ["mariadb"], indirect=True)
@pytest.mark.parametrize("name", ["t.csv", "t.jsonl.gz", "t.csv.zst", "t.parquet"])
def test_file_output_keeps_the_old_file(penstock, source, disk, name):
    create_numbered(source, ROWS)
    file = disk.outside / name
    file.write_text("old")
    document = pipeline(source, source, write={"path": str(disk.path / name), "connection": None, "table": None})

    def assert_untouched():
        assert (file.read_text(), {path.name for path in disk.outside.iterdir()}) == ("old", {name, "ballast"})

    fails_until_there_is_room(disk, lambda: penstock.run(document), LITTLE, assert_untouched)
    (penstock.folder / name).write_bytes(file.read_bytes())
    assert duckdb.execute(f"FROM '{penstock.folder / name}' ORDER BY id").fetchall() == source.rows()


@pytest.mark.parametrize("source", ["mariadb"], indirect=True)
def test_files_of_a_stream(penstock, source, disk):
    source.create("t", KEYED)
    output = {"name": "log", "type": "output", "from": "t", "path": str(disk.path / "t.csv"), "changes": "append"}
    stream = Stream(penstock, source, source).define(output)
    stream.catch_up().succeeded()
    add_rows(source, ROWS, first=1)
    fails_until_there_is_room(disk, stream.catch_up, LITTLE)
    written = [(int(row["id"]), row["body"]) for file in disk.outside.iterdir() for row in csv.DictReader(file.open())]
    assert sorted(written) == source.rows()


@to_postgresql
@pytest.mark.parametrize("mode", ["insert", "replace"])
def test_duckdb_target(penstock, source, target, disk, mode):
    create_numbered(source, ROWS)
    url = f"duckdb://{disk.path}/a.duckdb"
    penstock.copy(source, url, "--filter", "id <= 10").succeeded(rows=10)
    rest = "id > 10" if mode == "insert" else "id > 0"
    fails_until_there_is_room(disk, lambda: penstock.copy(source, url, "--mode", mode, "--filter", rest), LITTLE)
    penstock.copy(url, target).succeeded(rows=ROWS)
    assert_each_row_once(target, ROWS)


@to_postgresql
def test_store_of_the_server(penstock, source, target, disk):
    create_numbered(source, 40)
    # Its standard error goes to the same disk.
    server = Server(penstock.binary, disk.outside / "home", penstock.environment)
    server.environment["PENSTOCK_HOME"] = str(disk.path / "home")
    with server:
        project = Project(server)
        admin = project.admin
        project.add_source("source", source)
        project.add_source("target", target)
        project.upload("a.csv", "old")
        route = project.add_pipeline(copying(write={"create": True}, between=slowly(20)))
        run = project.start_slow_run(route)
        disk.fill()
        for number in range(100):  # more than fills the page that its output has
            refusal = admin.refused(500, "POST", "/projects", name=f"p{number}", mode="basic")
        assert str(disk.path) in refusal["message"]
        assert "disk is full" in refusal["message"]
        upload = admin.fetch("PUT", f"/api/v1{project.route}/uploads/a.csv?environment=prod", b"new")
        assert (upload.status, str(disk.path) in upload.json["error"]["message"]) == (500, True)
        wait_for(lambda: target.tables() == ["t"])
        assert project.download("a.csv") == "old"
        disk.make_room()
        ended = admin.ended(run)
        assert (ended["status"], ended["rows_written"]) == ("succeeded", 40)
        admin.post("/projects", name="later", mode="basic")
        server.stop()
        server.start()
        assert sorted(each["name"] for each in admin.items("/projects")) == ["later", "sales"]
    assert_each_row_once(target, 40)
