"""Tables that are altered while a stream is down, so that it meets old rows and new ones."""

import random

import pytest

from harness.faults import Effect, FaultyRelay, Reply
from support.following import ROWS
from support.routes import between, cases

both_binlogs = between(("mysql", "postgresql"), ("mariadb", "postgresql"))
every_log = between(("mysql", "postgresql"), ("mariadb", "postgresql"), ("postgresql", "postgresql"))
from_postgresql = between(("postgresql", "mariadb"))
PARTITIONS = "PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (5), PARTITION high VALUES LESS THAN MAXVALUE)"
MOOD = "CREATE TYPE mood AS ENUM ('low', 'high')"
RELABEL = "ALTER TYPE mood RENAME VALUE 'low' TO 'down'"
REWRITE = "ALTER TABLE t ALTER note TYPE VARCHAR(9) USING 'other'"


@both_binlogs
def test_old_rows_are_read_with_the_columns_of_their_time(replica, target):
    replica.begin("id INT PRIMARY KEY, a INT, b INT, c INT", [], read={"fields": ["id", "a", "b"]})
    replica.after(
        "INSERT INTO t (id, a, b) VALUES (1, 10, 20)",
        "ALTER TABLE t MODIFY b INT AFTER id",
        "INSERT INTO t (id, a, b) VALUES (2, 10, 20)",
        "ALTER TABLE t DROP c, ADD d INT FIRST",
        "INSERT INTO t (id, a, b) VALUES (3, 10, 20)",
    )
    assert target.rows() == [(row, 10, 20) for row in (1, 2, 3)]


def random_alteration(pick, others, number):
    """Changes `others`, the columns that are not followed, to match."""
    new = pick.choice([f"n{number}", f'"first {number}, `x`"', f"列{number}"])
    kind = pick.choice(["INT", "DECIMAL(30,4) DEFAULT 1.5", "ENUM('a,b',')')", "DATETIME(3)", "TEXT COMMENT 'AFTER a'"])
    old = others.pop(pick.randrange(len(others))) if others and pick.random() < 0.6 else None
    moved = pick.choice("ab")
    place = pick.choice(["", "FIRST", *(f"AFTER {name}" for name in {"id", "a", "b", *others[:1]} - {moved})])
    if old is None:
        others.append(new)
        return pick.choice([f"ADD {new} {kind} {place}", f"ADD COLUMN ({new} {kind}), MODIFY {moved} INT {place}"])
    if pick.random() < 0.4:
        return pick.choice([f"DROP {old}", f"/*!50100 DROP COLUMN {old} */ /*!99999 , DROP a */"])
    others.append(new)
    return pick.choice([f"RENAME COLUMN {old} TO {new}", f"DROP {old}, -- and\nADD {new} {kind} {place}"])


@both_binlogs
def test_random_alterations(replica, source):
    replica.begin("id INT PRIMARY KEY, a INT, b INT", [])
    pick, others = random.Random(3), []
    for number in range(60):
        source.execute(
            f"ALTER TABLE t {random_alteration(pick, others, number)}",
            f"INSERT INTO t (id, a, b) VALUES ({number}, {number + 100}, {number + 200})",
        )
        if number % 20 == 19:
            replica.follows(columns="id, a, b")


@both_binlogs
def test_changes_of_type_that_keep_the_values(replica, source, target):
    target.create("t", "id BIGINT PRIMARY KEY, n NUMERIC(20), price NUMERIC(30,3), word TEXT, color TEXT")
    numbers = "id INT PRIMARY KEY, n INT UNSIGNED AUTO_INCREMENT UNIQUE, price DECIMAL(5,2)"
    replica.begin(f"{numbers}, word VARCHAR(2) CHARSET gbk, color ENUM('r','b')", [])
    replica.follows(
        "INSERT INTO t VALUES (-1, 3000000000, -1.25, '数据', 'b')",
        "ALTER TABLE t MODIFY id BIGINT, CHANGE n n SERIAL, MODIFY price DEC(30, 3), MODIFY color ENUM('b','g','r')",
        "INSERT INTO t VALUES (5000000000, 18000000000000000000, 1e20, '同步', 'b')",
        "ALTER TABLE t MODIFY word CHARACTER VARYING(300) COLLATE utf8mb4_bin",
        "INSERT INTO t VALUES (3, 3, 3.125, repeat('🚰', 300), 'g')",
    )


@both_binlogs
def test_statement_in_another_character_set(replica, source):
    replica.begin("id INT PRIMARY KEY, v ENUM('a'), w VARCHAR(3) CHARSET latin1", [])
    source.execute("INSERT INTO t VALUES (1, 'a', 'é')", "SET NAMES gbk, sql_mode = 'STRICT_ALL_TABLES'")
    # The second byte of this character is a backslash.
    source.execute("ALTER TABLE t MODIFY v ENUM('a','昞','z'), CONVERT TO CHARSET utf8mb4".encode("gbk"))
    source.reconnect()
    replica.target.execute("ALTER TABLE t ALTER w TYPE text")
    replica.follows("INSERT INTO t VALUES (2, '昞', '🚰'), (3, 'z', 'é')")


@both_binlogs
def test_column_that_is_widened_while_the_stream_runs(replica, source, target):
    target.create("t", "id INT PRIMARY KEY, v BIGINT")
    running = replica.begin().running()
    source.execute(
        "INSERT INTO t VALUES (2, -20)", "ALTER TABLE t MODIFY v BIGINT", "INSERT INTO t VALUES (3, 5000000000)"
    )
    assert running.wait_until(lambda: target.rows() == source.rows()), running.stderr


@from_postgresql
def test_postgresql_column_that_is_widened_while_the_stream_runs(replica, source, target):
    target.create("t", "id INT PRIMARY KEY, v TEXT")
    running = replica.begin("id INT PRIMARY KEY, v VARCHAR(2)", [(1, "a")]).running()
    source.execute(
        "INSERT INTO t VALUES (2, 'b')", "ALTER TABLE t ALTER v TYPE TEXT", "INSERT INTO t VALUES (3, 'long')"
    )
    assert running.wait_until(lambda: target.rows() == source.rows()), running.stderr


@every_log
def test_new_columns_reach_a_running_copy(penstock, source, target):
    target.connection.prepare_threshold = None  # a prepared SELECT * would fail on the new column
    source.create("t", ROWS, [(1, 10), (2, 20)])
    running = penstock.start("copy", source, target, "--table", "t", "--follow")
    assert running.wait_until(lambda: "follows" in running.stderr)
    source.execute("ALTER TABLE t ADD w INT DEFAULT 5")
    assert running.wait_until(lambda: target.rows() == source.rows()), running.stderr
    running.end()
    source.execute(
        "UPDATE t SET v = 11", "ALTER TABLE t ADD x VARCHAR(3) NOT NULL DEFAULT 'new'", "DELETE FROM t WHERE id = 2"
    )
    penstock.copy(source, target, "--follow", "--until", "caught-up").succeeded()
    assert target.rows() == [(1, 11, 5, "new")]


@both_binlogs
@cases(
    ("copy", "create", "swap"),
    {
        "gh-ost": ("_t_gho", "LIKE t", ["RENAME /* gh-ost */ TABLE t TO _t_del, _t_gho TO t"]),
        "in two steps": ("_t_gho", "LIKE t", ["ALTER TABLE t RENAME _t_del", "ALTER TABLE _t_gho RENAME t"]),
        "pt-osc": ("_t_new", "(id int NOT NULL, v int, PRIMARY KEY (id))", ["RENAME TABLE t TO _t_del, _t_new TO t"]),
    },
)
@pytest.mark.parametrize("began", ["before the stream", "while it follows"])
def test_online_schema_change(replica, source, copy, create, swap, began):
    source.create("t", ROWS, [(1, 10)])
    replica.copying()
    if began == "while it follows":
        replica.follows()
    replica.follows(f"CREATE TABLE {copy} {create}", f"ALTER TABLE {copy} ADD w INT DEFAULT 5 AFTER id")
    source.execute("INSERT INTO t VALUES (2, 20)", f"INSERT INTO {copy} (id, v) SELECT * FROM t")
    replica.follows(*swap, "UPDATE t SET v = v + 1", "DROP TABLE _t_del", columns="id, v")


@between(("mysql", "postgresql"))
@cases(
    "alteration",
    {
        "not null": "MODIFY w INT NOT NULL",
        "unique": "ADD UNIQUE (v)",
        "check": "ADD CHECK (id < 2)",
        "collation": "MODIFY code VARCHAR(9) COLLATE utf8mb4_general_ci",
    },
)
@pytest.mark.parametrize("began", ["before the stream", "while it follows"])
def test_online_schema_change_that_loses_values_stops_the_stream(replica, source, alteration, began):
    source.create(
        "t", f"{ROWS}, w INT, code VARCHAR(9) COLLATE utf8mb4_bin UNIQUE", [(1, 7, 1, "a"), (2, 7, None, "A")]
    )
    replica.copying()
    if began == "while it follows":
        replica.follows()
    replica.follows("CREATE TABLE _t_gho LIKE t", f"ALTER TABLE _t_gho {alteration}")
    source.execute("INSERT IGNORE INTO _t_gho SELECT * FROM t", "RENAME TABLE t TO _t_del, _t_gho TO t")
    assert source.rows() != source.rows("_t_del")
    replica.catch_up().failed("online schema change", "--restart")


@between(("mariadb", "postgresql"))
def test_timestamp_that_is_made_not_null_stops_the_stream(replica, source):
    replica.begin(f"{ROWS}, seen TIMESTAMP NULL", [(1, 10, None)])
    replica.stops(["ALTER TABLE t MODIFY seen TIMESTAMP NOT NULL"], "seen", "NULL")
    assert source.value("SELECT seen FROM t") is not None


@both_binlogs
@cases(
    ("statements", "word"),
    {
        "dropped and added": (["ALTER TABLE t DROP note, ADD note VARCHAR(9)"], "note"),
        "swapped names": (["ALTER TABLE t CHANGE v w INT, CHANGE w v INT"], "renamed"),
        "nulls replaced": (["SET sql_mode = ''", "ALTER TABLE t MODIFY w INT NOT NULL"], "NULL"),
        "nulls numbered": (["ALTER TABLE t MODIFY w INT AUTO_INCREMENT UNIQUE"], "AUTO_INCREMENT"),
        "partition": ([f"ALTER TABLE t {PARTITIONS}", "ALTER TABLE t TRUNCATE PARTITION low"], "TRUNCATE PARTITION"),
        "exchanged": (
            [
                "CREATE TABLE u LIKE t",
                f"ALTER TABLE u {PARTITIONS}",
                "ALTER TABLE u EXCHANGE PARTITION low WITH TABLE t",
            ],
            "EXCHANGE PARTITION",
        ),
        "dropped and added in a copy": (
            [
                "CREATE TABLE _t_gho LIKE t",
                "ALTER TABLE _t_gho DROP note, ADD note VARCHAR(9)",
                "RENAME TABLE t TO _t_del, _t_gho TO t",
            ],
            "renamed",
        ),
        "replaced": (["CREATE TABLE u LIKE t", "RENAME TABLE t TO old, u TO t"], "renamed"),
        "made anew": (["CREATE TABLE u LIKE t", "DROP TABLE t", "CREATE TABLE t LIKE u"], "dropped"),
        "cascade": (
            [
                "ALTER TABLE t ADD CONSTRAINT loop_back FOREIGN KEY (w) REFERENCES t (id) ON DELETE CASCADE",
                "ALTER TABLE t DROP FOREIGN KEY loop_back",
            ],
            "loop_back",
        ),
        "unlogged": (
            ["SET sql_log_bin = 0", "ALTER TABLE t ADD x INT FIRST", "SET sql_log_bin = 1", "UPDATE t SET v = 5"],
            "sql_log_bin",
        ),
    },
)
def test_binlog_stops_before_what_it_cannot_tell(replica, statements, word):
    replica.begin(f"{ROWS}, w INT, note VARCHAR(9)", [(1, 10, None, "007")]).stops(statements, word, "--restart")


@from_postgresql
@cases(
    ("statements", "word"),
    {
        "dropped and added": (["ALTER TABLE t DROP note, ADD note VARCHAR(9)"], "note"),
        "rewritten": ([REWRITE], "rewritten"),
        "rewritten to a wider type": (["ALTER TABLE t ALTER v TYPE BIGINT USING v * 100"], "rewritten"),
        "rewritten and altered": ([REWRITE, "ALTER TABLE t ADD x INT"], "rewritten"),
        "rewritten and frozen": ([REWRITE, "VACUUM (FULL, FREEZE) t"], "rewritten"),
        "no identity for a while": (
            [
                "CREATE UNIQUE INDEX by_v ON t (v)",
                "ALTER TABLE t ALTER v SET NOT NULL, REPLICA IDENTITY USING INDEX by_v",
                "DELETE FROM t",
                "ALTER TABLE t REPLICA IDENTITY DEFAULT",
            ],
            "replica identity",
        ),
    },
)
def test_postgresql_stops_before_what_it_cannot_tell(replica, statements, word):
    replica.begin(f"{ROWS}, note VARCHAR(9)", [(1, 10, "007")]).stops(statements, word, "--restart")


@every_log
@pytest.mark.parametrize("change", ["type", "key"])
@pytest.mark.parametrize("then", [[], ["UPDATE t SET v = 11"]], ids=["quiet", "written"])
def test_incompatible_change_stops_a_running_stream(replica, source, target, change, then):
    clause = {
        ("mysql", "type"): "MODIFY note INT",
        ("mysql", "key"): "DROP PRIMARY KEY, ADD PRIMARY KEY (id, v)",
        ("postgresql", "type"): "ALTER note TYPE INT USING note::int",
        ("postgresql", "key"): "DROP CONSTRAINT t_pkey, ADD PRIMARY KEY (id, v)",
    }[source.family, change]
    running = replica.begin(f"{ROWS}, note VARCHAR(9)", [(1, 10, "007")]).running()
    source.execute(f"ALTER TABLE t {clause}", *then)
    running.finish().failed("(9) " if change == "type" else "primary key", "--restart")
    replica.catch_up().refused()
    assert target.rows() == [(1, 10, "007")]


@from_postgresql
@cases(
    ("set_up", "statement", "word"),
    {
        "unwritten default": (
            [f"CREATE TABLE t ({ROWS})", "ALTER TABLE t ADD note VARCHAR(9) DEFAULT '007'"],
            REWRITE,
            "rewritten",
        ),
        "partitioned": (
            [
                f"CREATE TABLE t ({ROWS}, note VARCHAR(9)) PARTITION BY RANGE (id)",
                "CREATE TABLE rest PARTITION OF t DEFAULT",
            ],
            REWRITE,
            "rewritten",
        ),
        "label": ([MOOD, f"CREATE TABLE t ({ROWS}, note mood DEFAULT 'low')"], RELABEL, "label"),
        "expression": (
            [f"CREATE TABLE t ({ROWS}, note INT GENERATED ALWAYS AS (v * 2) STORED)"],
            "ALTER TABLE t ALTER note SET EXPRESSION AS (v * 3)",
            "rewritten",
        ),
    },
)
def test_postgresql_values_that_change_unlogged(replica, source, set_up, statement, word):
    source.execute(*set_up, "INSERT INTO t (id, v) VALUES (1, 10)")
    replica.copying().follows()
    replica.stops([statement], "note", word, "--restart")


@from_postgresql
def test_postgresql_values_that_change_while_an_added_table_is_copied(penstock, source, target):
    source.create("t", ROWS)
    source.execute(
        MOOD, "CREATE TABLE u (id INT PRIMARY KEY, a mood, b TEXT)", "INSERT INTO u VALUES (1, 'low', 'copied')"
    )
    with FaultyRelay(target.port, None, Effect.HOLD) as relay:
        follow = ("copy", source, target.url(via=relay), "--follow", "--until", "caught-up", "--table")
        penstock(*follow, "t").succeeded()
        relay.arm(Reply(rb"copied"))
        running = penstock.start(*follow, "t;u")
        running.reach(relay)
        source.execute(RELABEL)
        relay.release()
        running.finish().failed("label", "--restart")
        penstock(*follow, "t;u").failed("label", "--restart")


@from_postgresql
def test_postgresql_rewrites_that_keep_the_values(replica, source):
    source.execute(MOOD)
    source.create("t", f"{ROWS}, note mood", [(1, 10, "low"), (2, 20, "low")])
    source.execute("ALTER TABLE t ADD w INT DEFAULT 5")
    replica.copying().follows()
    for statements in (
        ["ALTER TABLE t ALTER v SET DEFAULT 1", "VACUUM FULL t"],
        ["ALTER TABLE t ALTER v SET NOT NULL", "CLUSTER t USING t_pkey"],
        ["ALTER TYPE mood ADD VALUE 'fair' BEFORE 'high'", "ALTER TABLE t ADD x FLOAT DEFAULT random()"],
    ):
        replica.follows(*statements, "UPDATE t SET v = v + 1 WHERE id = 1", columns="id, v, note, w")


@from_postgresql
def test_postgresql_table_that_is_made_anew(replica, source):
    running = replica.begin().running()
    source.execute("BEGIN", "DROP TABLE t", f"CREATE TABLE t ({ROWS})", "INSERT INTO t VALUES (2, 20)", "COMMIT")
    running.finish().failed("replaced", "--restart")
    replica.catch_up().failed("replaced", "--restart")
    replica.catch_up("--restart").succeeded()
    replica.follows("UPDATE t SET v = 21")


@from_postgresql
def test_postgresql_changes_of_type_that_keep_the_values(replica, target):
    target.create("t", "id BIGINT PRIMARY KEY, price DECIMAL(30,3), word TEXT")
    replica.begin(
        "id SMALLINT PRIMARY KEY, price NUMERIC(5,3), word VARCHAR(3), unused INT",
        [],
        read={"fields": ["id", "price", "word"]},
    )
    replica.follows(
        "INSERT INTO t VALUES (-1, -1.25, 'a')",
        "ALTER TABLE t ALTER price TYPE NUMERIC(30,3), ALTER word TYPE TEXT, DROP unused",
        "INSERT INTO t VALUES (2, 1e20, 'longer ')",
        columns="id, price, word",
    )


@every_log
def test_tables_that_are_added_while_the_stream_is_down(penstock, source, target):
    def follow(tables):
        penstock.copy(source, target, "--follow", "--until", "caught-up", table=tables).succeeded()
        for table in tables.split(";"):
            assert target.rows(table) == source.rows(table)

    source.create("t", ROWS, [(1, 10)])
    source.create("older", ROWS, [(1, 10)])
    follow("t")
    source.create("newer", "id INT PRIMARY KEY, word VARCHAR(3)", [(1, "é")])
    source.execute("UPDATE t SET v = 11", "UPDATE older SET v = 12", "ALTER TABLE older ADD w INT DEFAULT 5")
    follow("t;older;newer")
    source.execute("UPDATE t SET v = 13", "UPDATE older SET w = 6", "UPDATE newer SET word = '数'")
    follow("t;older;newer")
    source.execute("UPDATE t SET v = 14", "UPDATE older SET w = 7")
    follow("t")
