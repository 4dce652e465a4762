"""The commands: usage, exit statuses, what goes to which stream, the terminal and signals."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness.faults import BytesReceived, Effect, FaultyRelay
from support.numbered import create_numbered
from support.program import pipeline
from support.routes import between, cases
from support.terminal import Terminal

COPY = ["copy", "duckdb:a.duckdb", "duckdb:b.duckdb", "--table", "t"]
mariadb_to_postgresql = between(("mariadb", "postgresql"))


def test_version(penstock):
    assert re.fullmatch(r"penstock \d+\.\d+\.\d+\n", penstock("--version").succeeded().stdout)


@pytest.mark.parametrize("command", ["run", "copy", "check", "tables", "schema"])
def test_help_has_examples_and_the_manual_has_every_option(penstock, command):
    assert command in penstock("--help").succeeded().stdout
    text = penstock(command, "--help").succeeded().stdout
    assert penstock("help", command).succeeded().stdout == text
    assert f"  penstock {command} " in text.partition("Examples:")[2]
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text()
    assert [option for option in re.findall(r"--[a-z-]+", text) if option not in manual] == []


@cases(
    ("arguments", "words"),
    {
        "no command": ([], ["--help"]),
        "misspelt command": (["cpoy"], ["did you mean 'copy'"]),
        "misspelt option": (["copy", "a", "b", "--tabel", "t"], ["did you mean '--table'"]),
        "missing option": (COPY[:3], ["--table", "required"]),
        "repeated option": ([*COPY, "--to", "u", "--to", "v"], ["--to"]),
        "stray word": ([*COPY, "u"], ["too many arguments"]),
        "missing file": (["run", "absent.yaml"], ["absent.yaml", "No such file"]),
        "folder": (["check", "."], ["directory"]),
        "bad day": ([*COPY, "--bizdate", "20230229"], ["YYYYMMDD"]),
        "bad expression": (["tables", "duckdb:a.duckdb", "t[2-1]"], ["backwards"]),
        "unset variable": (["tables", "mysql://u:${env:UNSET_HERE}@localhost/d"], ["UNSET_HERE"]),
        "all at once": (
            [*COPY, "--mode", "upsrt", "--concurrency", "0", "--filter", "a = ${b}"],
            ["--mode: error", "did you mean 'upsert'", "--concurrency: error", "--filter: error", "3 problems"],
        ),
        "follow": ([*COPY, "--start", "now"], ["--start needs --follow"]),
        "until": ([*COPY, "--until", "caught-up"], ["--until applies only to a stream"]),
        "spark": (["run", "a.yaml", "--spark"], ["--spark", "MASTER"]),
        "import": (["import", "kettle", "job.json"], ["kettle", "datax"]),
    },
)
def test_wrong_usage(penstock, arguments, words):
    assert penstock(*arguments).failed(*words, codes=(2,)).stdout == ""
    summary = penstock(*arguments, "--json").failed(codes=(2,)).summary
    assert (summary["status"], summary["rows_written"], summary["error"]["kind"]) == ("invalid", 0, "invalid")
    assert not list(penstock.folder.glob("*.duckdb"))


@pytest.mark.parametrize(
    "arguments",
    [
        ["mysql://u:zebra@localhost/d"],
        ["run", "mysql://u:zebra@localhost/d"],
        ["tables", "mysql://u:a/zebra@localhost/d"],
        ["tables", "mysql://u:zebra"],
        ["tables", "duckdb:a.duckdb", "t", "mysql://u:zebra@localhost/d"],
        [*COPY, "-pzebra"],
        [*COPY, "--password=zebra"],
        [*COPY, "--password", "zebra"],
        [*COPY, "--mode", "mysql://u:zebra@localhost/d"],
    ],
)
def test_wrong_usage_shows_no_password(penstock, arguments):
    result = penstock(*arguments, "--json").failed(codes=(2,))
    assert "zebra" not in result.stdout + result.stderr


def test_output_that_is_closed_or_full(penstock):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as closed, Path("/dev/full").open("wb") as full:
        assert subprocess.run([penstock.binary, "schema"], stdout=closed, check=False).returncode == 0
        assert subprocess.run([penstock.binary, "schema"], stdout=full, check=False).returncode == 1


@mariadb_to_postgresql
def test_copy_with_its_options(penstock, source, target):
    for shard in ("east", "west"):
        source.create(f"t_{shard}", "id INT PRIMARY KEY, ds INT", [(1, 20240131), (2, 20240130)])
    target.create("days", "id INT, ds INT, shard TEXT, UNIQUE (id, shard)", [(1, 0, "t_east")])
    penstock.environment["SOURCE"] = str(source)
    result = penstock(
        *("copy", "${env:SOURCE}", target, "--table", "t_*", "--to", "${into}", "-p", "into=days"),
        *("--mode", "upsert", "--key", "id,shard", "--source-table-field", "shard", "--split-key", "id"),
        *("--filter", "ds = ${bizdate}", "--bizdate", "20240131", "--consistency", "per_split", "--restart"),
        *("--concurrency", "2", "--memory", "64MB", "--timeout", "10s", "--retries", "0"),
    ).succeeded()
    assert sorted(target.rows("days")) == [(1, 20240131, "t_east"), (1, 20240131, "t_west")]
    assert result.stdout == ""
    assert result.stderr.splitlines()[-1].startswith("Wrote 2 rows to 1 table in ")
    assert "\x1b" not in result.stderr


@mariadb_to_postgresql
def test_failure_says_what_stays_committed(penstock, source, target):
    source.create("a", "id INT PRIMARY KEY, note TEXT", [(1, "x"), (2, "y")])
    source.create("b", "id INT PRIMARY KEY, note TEXT", [(7, "too long")])
    target.create("b", "id INT PRIMARY KEY, note VARCHAR(3)")
    result = penstock.copy(source, target, "--concurrency", "1", table="a;b").failed("committed")
    error = result.summary["error"]
    assert (result.summary["status"], error["kind"], error["column"]) == ("failed", "data", "note")
    assert error["key"].startswith("id=7")
    assert result.summary["rows_committed"] == (len(target.rows("a")) if "a" in target.tables() else 0)


@mariadb_to_postgresql
@pytest.mark.parametrize("limit", ["1", "50%"])
def test_summary_says_where_rejected_rows_are(penstock, source, target, limit):
    source.create("t", "id INT PRIMARY KEY, note TEXT", [(1, "x"), (2, "too long")])
    target.create("t", "id INT PRIMARY KEY, note VARCHAR(3)")
    result = penstock.copy(source, target, "--max-rejects", limit).succeeded()
    assert f"Set 1 bad row aside in {result.summary['rejects']}" in result.stderr
    [saved] = Path(result.summary["rejects"]).iterdir()
    assert "too long" in saved.read_text()
    assert target.rows() == [(1, "x")]


@mariadb_to_postgresql
def test_tables(penstock, source, target):
    for name in ("b", "a.1"):
        source.create(name, "id INT", [(1,)])
    assert penstock("tables", source).succeeded().stdout == '"a.1"\nb\n'
    assert penstock("tables", source, f"{source.name}.b").succeeded().stdout == f"{source.name}.b\n"
    [table] = penstock("tables", source, "b", "--json").succeeded().summary["tables"]
    assert (table["space"], table["name"]) == (source.name, "b")
    assert re.search(r"rows.*size\s+b +\d+ +[\d.]+ KB", Terminal(penstock, "tables", source, "b").finish())
    penstock("tables", source, "bb").failed("did you mean 'b'")


@mariadb_to_postgresql
def test_check_asks_the_databases_and_writes_nothing(penstock, source, target):
    source.create("t", "id INT")
    path = penstock.save(pipeline(source, target, write={"create": True, "before": "CREATE TABLE u (id INT)"}))
    assert penstock("check", path, "--json").succeeded().summary["problems"] == []
    assert target.tables() == []

    path = penstock.save(pipeline(source, target, {"fields": ["idd"]}, {"create": True}))
    penstock("check", path, "--offline").succeeded()
    [problem] = penstock("check", path, "--json").failed("did you mean 'id'", codes=(2,)).summary["problems"]
    assert '"reading"' in path.read_text().splitlines()[problem["position"]["line"]]


@mariadb_to_postgresql
def test_progress_bar_gives_way_to_the_summary(penstock, source, target):
    create_numbered(source, 5000)
    with FaultyRelay(source.port, BytesReceived(200_000), Effect.HOLD) as relay:
        terminal = Terminal(penstock, "copy", source.url(via=relay), target, "--table", "t")
        assert "] 0%" in terminal.read(until="] 0%")
        relay.release()
        last_line = terminal.finish().rpartition("\x1b[K")[2]
    assert last_line.startswith("Wrote 5,000 rows to 1 table (1 created)")


@mariadb_to_postgresql
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_signal_ends_with_a_summary(penstock, source, target, ending):
    create_numbered(source, 5000)
    with FaultyRelay(source.port, BytesReceived(200_000), Effect.HOLD) as relay:
        document = pipeline(source.url(via=relay), target, write={"create": True})
        running = penstock.launch(document, "-p", "token=zebra").reach(relay)
        assert "zebra" not in Path(f"/proc/{running.process.pid}/cmdline").read_text()
        assert running.end(ending).failed("Stopped after").summary["status"] == "cancelled"
