"""The steps that work row by row and take no expression, and how steps fit together."""

import base64
import hashlib
import hmac
import signal
import time
from decimal import Decimal

import pytest

from support.steps import reading, step, writing

KEY = "000102030405060708090a0b0c0d0e0f"


def numbers(database, count, table="t"):
    database.execute(f"CREATE TABLE {table} AS SELECT n AS id FROM {database.series(count)}")


def test_select_keeps_renames_and_casts(steps):
    steps.source.create("t", "id INT PRIMARY KEY, a TEXT, b TEXT, c TEXT", [(1, "2.50", "b", "c")])
    selecting = step("select", keep=["b", "a", "id"], rename={"id": "b", "b": "id"}, cast={"a": "decimal(4,1)"})
    assert steps.rows(selecting) == [("b", Decimal("2.5"), 1)]
    assert steps.types() == {"id": "VARCHAR", "a": "DECIMAL(4,1)", "b": "INTEGER"}
    assert steps.target.primary_key() == ["b"]


@pytest.mark.parametrize(
    ("options", "words", "code"),
    [
        ({"cast": {"a": "decimal(4,1)"}}, ["column a", "id=1", "would be rounded"], 1),
        ({"cast": {"a": "varchar(3)"}}, ["too long"], 1),
        ({"cast": {"a": "decimol"}}, ["decimal"], 2),
        ({"drop": ["idd"]}, ["did you mean 'id'"], 2),
        ({"drop": ["id", "a"]}, ["every field"], 2),
        ({"rename": {"a": "id"}}, ["two fields"], 2),
    ],
)
def test_select_changes_no_value(steps, options, words, code):
    steps.source.create("t", "id INT PRIMARY KEY, a TEXT", [(1, "2.55")])
    steps(step("select", **options)).failed(*words, codes=(code,))


def test_a_route_sends_each_row_one_way_even_on_a_toss(steps):
    numbers(steps.source, 5000)
    routing = step("route", where="CASE WHEN id > 10 THEN random() < 0.5 END")
    result = steps(routing, writing("result.true", "yes"), writing("result.false", "no")).succeeded(rows=5000)
    yes, no = steps.target.rows("yes"), steps.target.rows("no")
    assert sorted(yes + no) == steps.source.rows(), result
    assert len(yes) > 1000
    assert no[:10] == [(n,) for n in range(1, 11)]


def test_exits_must_be_named_and_only_of_routes(steps):
    steps(step("route", where="true")).failed("result.true or result.false", codes=(2,))
    steps(step("filter", "t.true", where="true")).failed("only a route has exits", codes=(2,))


def test_union_matches_by_name_and_widens(steps):
    steps.source.create("a", "id INT, v DECIMAL(5,3), only_a TEXT NOT NULL", [(1, "1.125", "a")])
    steps.source.create("b", "v BIGINT, ID UBIGINT", [(2**63 - 1, 2**64 - 1)])
    assert steps.rows(step("union", ["a", "b"])) == [(1, Decimal("1.125"), "a"), (2**64 - 1, 2**63 - 1, None)]


def test_union_refuses_types_that_have_no_common_one(steps):
    steps.source.create("a", "v BIGINT")
    steps.source.create("b", "v DOUBLE")
    steps(step("union", ["a", "b"])).failed("column v", "int64", "double", "select step", codes=(2,))


def test_a_key_in_two_unioned_steps_is_a_clash_also_after_a_fan_out(steps):
    for table in ("a", "b"):
        steps.source.create(table, "id INT PRIMARY KEY", [(1,)])
    steps.target.create("t", "id INT PRIMARY KEY")
    steps(step("union", ["a", "b"]), writing(mode="upsert"), writing(table="u", mode="upsert")).failed("both", "id=1")


def test_a_fan_out_that_joins_again_reads_its_input_once(steps):
    numbers(steps.source, 200_000)
    result = steps(
        step("compute", name="tossed", fields={"toss": "random()"}),
        step("filter", "tossed", name="even", where="id % 2 = 0"),
        step("join", ["tossed", "even"], match={"id": "id", "toss": "toss"}),
    ).succeeded()
    assert (result.summary["rows_read"], result.summary["rows_written"]) == (200_000, 100_000)


def test_steps_apply_table_by_table_beside_a_union_of_the_same_input(steps):
    steps.source.create("s1", "a INT, b TEXT", [(1, "x"), (-1, "y")])
    steps.source.create("s2", "b TEXT, a INT", [("z", 2)])
    filtering = step("filter", "all", where="a > 0")
    steps(reading("s*") | {"name": "all"}, filtering, writing(table=None), writing("all", "both")).succeeded()
    assert [steps.target.rows(table, "a, b") for table in ("s1", "s2")] == [[(1, "x")], [(2, "z")]]
    assert steps.target.rows("both") == [(-1, "y"), (1, "x"), (2, "z")]


def test_rows_of_a_whole_table_step_need_a_target_name(steps):
    steps(step("deduplicate"), writing(table=None)).failed("needs 'table'", "result", codes=(2,))


@pytest.mark.parametrize("rate", [{"rows_per_second": 2000}, {"bytes_per_second": 16000}])
def test_a_throttle_is_shared_by_all_tables(steps, rate):
    for table in ("s1", "s2", "s3"):
        numbers(steps.source, 1000, table)
    started = time.monotonic()
    steps(reading("s*") | {"name": "t"}, step("throttle", **rate), writing(table=None)).succeeded(rows=3000)
    assert time.monotonic() - started >= 1.5


def test_a_throttled_run_can_be_interrupted(steps):
    steps.source.create("t", "v TEXT", [("x" * 1000,)])
    running = steps.penstock.launch(steps.document(step("throttle", bytes_per_second=1)))
    assert running.wait_until(steps.target.path.exists)
    running.end(signal.SIGINT).failed("interrupted", codes=(1, 130))


def test_mask(steps):
    rows = [(1, "13812345678", "数据同步工具"), (2, None, "abc")]
    steps.source.create("t", "id INT PRIMARY KEY, phone TEXT, label TEXT", rows)
    steps.penstock.environment["MASK_KEY"] = "pepper"
    masked = steps.rows(
        step("mask", name="a", fields="id"),
        step("mask", "a", name="b", fields="phone", key="${env:MASK_KEY}"),
        step("mask", "b", fields="label", method="partial", keep_first=1, keep_last=2),
    )
    assert masked == [
        (hashlib.sha256(b"1").hexdigest(), hmac.new(b"pepper", b"13812345678", "sha256").hexdigest(), "数***工具"),
        (hashlib.sha256(b"2").hexdigest(), None, "***"),
    ]
    assert steps.target.primary_key() == ["id"]


def sealed(nonce, ciphertext, tag):
    return base64.b64encode(bytes.fromhex(nonce + ciphertext + tag)).decode()


def test_decrypt_reads_the_published_gcm_test_case(steps):
    # Test case 2 of the GCM specification: key, nonce and plaintext are all zeros.
    value = sealed("00" * 12, "0388dace60b6a392f328c2b971b2fe78", "ab6e47d42cec13bdf53a67b21257bddf")
    steps.source.create("t", "v TEXT", [(value,)])
    steps.penstock.environment["KEY"] = "00" * 16
    assert steps.rows(step("decrypt", fields="v", key="${env:KEY}", binary=True)) == [(bytes(16),)]


@pytest.mark.parametrize(("algorithm", "key"), [("aes-gcm", KEY * 2), ("sm4-gcm", KEY)])
def test_decrypt_undoes_encrypt_only_with_the_same_key(steps, algorithm, key):
    rows = [(1, "秘密"), (2, "秘密"), (3, ""), (4, None)]
    steps.source.create("t", "id INT PRIMARY KEY, v TEXT", rows)
    steps.penstock.environment |= {"KEY": key, "OTHER": key[::-1]}
    options = {"fields": "v", "algorithm": algorithm}
    encrypting = step("encrypt", name="hidden", key="${env:KEY}", **options)
    wrong = steps(encrypting, step("decrypt", "hidden", key="${env:OTHER}", **options)).failed("another key", "id=1")
    assert key[::-1] not in wrong.stderr
    decrypting = step("decrypt", "hidden", key="${env:KEY}", **options)
    assert steps.rows(encrypting, decrypting, writing(), writing("hidden", "hidden")) == rows
    first, second, empty, _ = (value for _, value in steps.target.rows("hidden"))
    assert first != second
    assert [len(base64.b64decode(value)) for value in (first, empty)] == [12 + 6 + 16, 12 + 16]


@pytest.mark.parametrize(("key", "words"), [(KEY, "environment"), ("${env:KEY}", "hexadecimal")])
def test_a_wrong_key_is_refused_and_not_shown(steps, key, words):
    steps.penstock.environment["KEY"] = KEY + "z"
    result = steps(step("encrypt", fields="v", key=key)).failed(words, codes=(2,))
    assert KEY not in result.stderr + result.stdout


def test_a_key_in_two_branches_of_one_input_is_a_clash(steps):
    steps.source.create("t", "id INT PRIMARY KEY", [(1,)])
    steps.target.create("t", "id INT PRIMARY KEY, side TEXT")
    sides = [step("compute", name=name, fields={"side": f"'{name}'"}) for name in "ab"]
    steps(*sides, step("union", ["a", "b"]), writing(mode="upsert")).failed("union", "id=1")


def test_a_second_reader_leaves_the_order_of_a_union(steps):
    steps.source.create("a", "k INT, v TEXT", [(1, "first"), (1, "last")])
    steps.source.create("b", "k INT, v TEXT", [(1, "between")])
    routed = step("route", "a", "r", where="v = 'first'"), step("union", ["r.true", "b", "r.false"], "all")
    last = step("deduplicate", "all", key=["k"], keep="last")
    assert steps.rows(*routed, last, writing(), writing("all", "u")) == [(1, "last")]
