"""CSV files as people save them."""

import gzip

import pytest

from support.files import Loader

TABLE = 'id,name,price\n1,"bolt, 5"" long",0.10\n2,螺母,12.50\n'
ROWS = [("1", 'bolt, 5" long', "0.10"), ("2", "螺母", "12.50")]


@pytest.fixture
def load(penstock, new_database):
    return Loader(penstock, new_database("duckdb"))


READABLE = {
    "plain": (TABLE, {}),
    "byte-order mark": ("\ufeff" + TABLE, {}),
    "CRLF": (TABLE.replace("\n", "\r\n"), {}),
    "CR": (TABLE.replace("\n", "\r"), {}),
    "LF and CRLF": (TABLE.replace("0.10\n", "0.10\r\n"), {}),
    "line of spaces": (TABLE + "  \n", {}),
    "no final line end": (TABLE[:-1], {}),
    "UTF-16": (TABLE.encode("utf-16"), {}),
    "GBK": (TABLE.encode("gbk"), {"encoding": "gbk"}),
    "GBK in gzip": (gzip.compress(TABLE.encode("gbk")), {"encoding": "gbk", "path": "data.csv.gz"}),
    "semicolons": ('id;name;price\n1;"bolt, 5"" long";0.10\n2;螺母;12.50\n', {}),
    "decimal commas": ('id;name;price\n1;bolt, 5" long;0,10\n2;螺母;12,50\n', {"decimal_comma": True}),
    "tabs": ('id\tname\tprice\n1\tbolt, 5" long\t0.10\n2\t螺母\t12.50\n', {"path": "data.tsv"}),
    "spaces after commas": ('id, name, price\n1, "bolt, 5"" long", 0.10\n2, 螺母, 12.50\n', {}),
    "delimiter named for Excel": ("sep=,\n" + TABLE, {}),
    "blank lines": ("\n" + TABLE.replace("\n", "\n\n"), {}),
    "delimiter ends each line": (TABLE.replace("\n", ",\n"), {}),
    "backslash escapes": (TABLE.replace('""', '\\"'), {"escape": "\\"}),
    "title": ("Price list\n\n" + TABLE, {}),
    "title of two lines": ('"Price\nlist"\n' + TABLE, {}),
    "title with a blank line": ('"Price list\n\n2024"\n' + TABLE, {}),
    "skipped title of two lines": ('"Price\nlist"\n' + TABLE, {"skip_rows": 2}),
    "skipped title with a stray quote": ('Big sale, "draft\n' + TABLE, {"skip_rows": 1}),
    "skipped heading of two lines": (
        TABLE.replace("name", '"long\nname"'),
        {"header": False, "skip_rows": 1, "fields": ["id", "name", "price"]},
    ),
    "title padded with delimiters": ("Price list,,\n,,\n" + TABLE, {}),
    "title of several cells": ("Price list,net\n\n" + TABLE, {"skip_rows": 2}),
    "no header": (TABLE.partition("\n")[2], {"header": False, "fields": ["id", "name", "price"]}),
    "wildcards in the name": (TABLE, {"path": "a[1]/b=2 *'.csv"}),
}


@pytest.mark.parametrize(("content", "options"), READABLE.values(), ids=READABLE)
def test_file_reads_right(load, content, options):
    load(content, **options).succeeded(rows=2)
    assert load.text() == ROWS
    assert load.types() == {"id": "BIGINT", "name": "VARCHAR", "price": "DECIMAL(18,2)"}


LONG = "a,b\n" + "x,y\n" * 5000
UNREADABLE = {
    "title or a header with unnamed columns": ("Price list,,\na,b,c\nd,e,f\n", "skip_rows: 1"),
    "title of several cells": ("Prices,net,\na,b,c\n1,2,3\n4,5,6\n", "skip_rows: 1"),
    "title with a stray quote": ('"Big sale\nname,city\nann,"rome"\nbob,oslo\ncy,bern\n', "line 1 has a quote"),
    "no header": (TABLE.partition("\n")[2], "header: false"),
    "repeated heading": ("a,b,a\n1,2,3\n", "twice"),
    "two possible delimiters": ("a;b,c\nx;y,z\n", "delimiter"),
    "short row": (LONG + "x\n", "line 5002"),
    "long row": (LONG + "x,y,z\n", "line 5002"),
    "unclosed quote": (LONG + 'x,"y\nx,y\n', "quote"),
    "mixed line ends": (LONG + "x,y\rx,y\n", "line end"),
    "GBK without encoding": (TABLE.encode("gbk"), "encoding"),
    "UTF-16 without a mark": (TABLE.encode("utf-16-le"), "encoding"),
    "gzip cut short": (gzip.compress(LONG.encode())[:-4], "cut short"),
    "workbook": (b"PK\x03\x04rest", "workbook"),
    "empty": ("", "empty"),
}


@pytest.mark.parametrize(("content", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_file_fails_with_the_cause(load, content, cause):
    load(content).failed("data.csv", cause)
    assert load.target.tables() == []


def test_unclosed_quote_in_a_large_file_loses_no_rows_silently(load):
    load('a,b\nx,"y\n' + "x,y\n" * 6_000_000).failed("quote")


def test_lines_of_a_quoted_value_are_no_rows_anywhere_in_a_large_file(load):
    body = "well, then\n" * 10_000
    load("id,body\n" + "".join(f'{n},"{body}"\n' for n in range(200))).succeeded(rows=200)
    assert load.target.query("SELECT DISTINCT body FROM t") == [(body,)]


def test_wrong_encoding_names_the_line(load):
    load(b"a\nx\n\x81\n", encoding="gbk").failed("line 3", "gbk")


def test_characters_may_straddle_the_blocks_of_a_decoded_file(load):
    load(("ab\n" + "数据同步数据同步\n" * 200_000).encode("gbk"), encoding="gbk").succeeded(rows=200_000)
    assert load.target.query("SELECT DISTINCT ab FROM t") == [("数据同步数据同步",)]


def test_heading_may_hold_a_line_break(load):
    load('"unit\nprice",b\r\n1,"x\r\ny"\r\n').succeeded(rows=1)
    assert load.target.rows(columns='"unit\nprice", b') == [(1, "x\r\ny")]


@pytest.mark.parametrize(("line_end", "rows", "notice"), [("\n", 4, "kept 2"), ("\r\n", 2, "passed over 2")])
def test_empty_rows_count_unless_a_spreadsheet_saved_them(load, line_end, rows, notice):
    content = "a,b\n1,x\n,\n\n2,y\n,\n".replace("\n", line_end)
    assert notice in load(content).succeeded(rows=rows).stderr
    load(content, skip_empty_rows=True).succeeded(rows=2)
    load(content, skip_empty_rows=False).succeeded(rows=4)


@pytest.mark.parametrize("columns", ["s, n", "s", "n"])
@pytest.mark.parametrize("header", [True, False])
def test_rows_without_values_survive_a_round_trip(load, steps, columns, header):
    steps.source.create("t", "s TEXT, n INT", [(None, None), ("x", 1), ("", None), (" ", None), (None, None)])
    query = f"SELECT {columns} FROM t"
    reading = {"name": "t", "type": "input", "connection": "source", "query": query}
    steps(reading, {"name": "file", "type": "output", "from": "t", "path": "data.csv", "header": header}).succeeded()
    load(header=header).succeeded(rows=5)
    assert load.target.query("FROM t") == steps.source.query(query)


def test_only_a_quoted_empty_value_is_text(load):
    load('n,s\n1,\n"",""\n"",x\nN/A,N/A\n3,""\n', null_text="N/A").succeeded(rows=5)
    assert load.target.query("FROM t") == [(1, None), (None, ""), (None, "x"), (None, None), (3, "")]


def test_unnamed_column_does_not_take_the_name_of_another(load):
    load(",column_1,b\n1,2,3\n").succeeded(rows=1)
    assert (list(load.types()), load.target.query("FROM t")) == (["column_1_", "column_1", "b"], [(1, 2, 3)])


def test_wide_file(load):
    load(",".join(f"c{i}" for i in range(600)) + "\n" + ",".join(map(str, range(600))) + "\n").succeeded(rows=1)
    assert load.target.rows() == [tuple(range(600))]


def test_glob_matches_columns_by_name_and_guesses_over_all_files(load):
    load.write("in/1.csv", "id,code\n1,7\n")
    load.write("in/2.csv", "code;id\n007;2\n")
    load.write("in/3.csv", "")
    load(path="in/*.csv").succeeded(rows=2)
    assert load.target.rows() == [(1, "7"), (2, "007")]


def test_glob_over_different_columns_names_the_file_and_column(load):
    load.write("in/1.csv", "id,code\n1,7\n")
    load.write("in/2.csv", "id,cost\n1,7\n")
    load(path="in/*.csv").failed("2.csv", "code")


def test_glob_that_matches_nothing_fails(load):
    load(path="*.tsv").refused("no file matches")


def test_file_options_are_refused_for_a_table(penstock, new_database):
    database = new_database("duckdb")
    penstock.transfer(database, database, read={"encoding": "gbk"}).failed("encoding", codes=(2,))


def test_value_with_very_many_commas_leaves_the_delimiter_clear(load):
    numbers = ",".join("1" * 20_000)
    load(f'id;v\n1;"x{numbers}"\n').succeeded(rows=1)
    assert load.text() == [("1", "x" + numbers)]
