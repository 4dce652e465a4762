"""The other GoldenDB tests mean something only while the stand-in is strict."""

import pymysql
import pytest

from harness.goldendb import GoldenDB
from harness.mysql_proxy import COM_STMT_PREPARE

REFUSED = [
    "PREPARE s FROM 'SELECT 1'",
    "LOCK TABLES t READ",
    "SELECT id FROM t FOR UPDATE",
    "SELECT GET_LOCK('a', 1)",
    "SELECT @n := 1",
    "SELECT id FROM t LIMIT 1 OFFSET 1",
    "select id from t limit 1, 1",
    "INSERT INTO t\nSELECT 2",
    "INSERT INTO t VALUES (1) ON DUPLICATE KEY UPDATE id = 1",
    "SHOW CREATE TABLE t",
    "SELECT * FROM t",
    "SELECT t.* FROM t",
    "LOAD DATA LOCAL INFILE 'rows' INTO TABLE t",
    "CREATE TEMPORARY TABLE u (id INT)",
    "SET time_zone = '+00:00'",
    "SET NAMES utf8mb4, time_zone = '+00:00'",
    "SELECT 1; SET sql_mode = ''",
]


def test_only_plain_sql_passes(new_database):
    database = new_database("mysql")
    database.create("t", "id INT PRIMARY KEY", [(1,)])
    login = {"user": database.server.username, "password": database.server.password, "database": database.name}
    with (
        GoldenDB(database.port) as stand_in,
        pymysql.connect(host=database.server.hostname, port=stand_in.port, autocommit=None, **login) as connection,
    ):
        assert connection.get_server_info() == "8.9.99"
        plain = r"SELECT version(), count(*), 'it\'s; SELECT * @a', @@autocommit FROM t AS `OFFSET` LIMIT 1"
        assert database.query(plain, connection) == [("8.9.99", 1, "it's; SELECT * @a", 1)]
        for statement in REFUSED:
            with pytest.raises(pymysql.NotSupportedError):
                database.query(statement, connection)
        connection._execute_command(COM_STMT_PREPARE[0], "SELECT 1")
        with pytest.raises(pymysql.NotSupportedError):
            connection._read_packet()
    assert len(stand_in.refusals) == len(REFUSED) + 1
