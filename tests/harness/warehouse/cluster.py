"""What the nodes share: tables, labels, the stored rows, and a record of what clients did."""

import threading
from collections import deque
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import urlsplit

import pymysql  # type: ignore[import-untyped]

from .bodies import Reader, Row
from .tables import Refused, Table, quote

TableName = tuple[str, str]


class Fault(Enum):
    """What becomes of one load at the backend."""

    NONE = auto()
    UNAVAILABLE = auto()  # status 503
    TOO_MANY_TRANSACTIONS = auto()  # refused before its body is read
    TOO_MANY_VERSIONS = auto()  # rolled back
    CUT_BODY = auto()
    LOST_REPLY = auto()  # commits
    SLOW_COMMIT = auto()  # the connection closes, and it commits once its label has been asked after
    SLOW_ROLLBACK = auto()  # the same, but it rolls back
    PUBLISH_TIMEOUT = auto()  # commits, and shows once its label has been asked after
    LOST_ROW = auto()  # reports success for one row fewer
    HOLD_START = auto()  # these three set `reached`: before the label is taken, and it never is;
    HOLD_COMMIT = auto()  # after the body, and it commits once its label has been asked after;
    HOLD_REPLY = auto()  # after the commit


@dataclass(frozen=True)
class Load:
    """One that committed."""

    table: str
    headers: dict[str, str]
    rows: int


class Cluster:
    def __init__(self, product: str, mysql_url: str) -> None:
        self.starrocks = product == "starrocks"
        self.version = "3.3.9-abc1234"
        self.names_ignore_case = False  # it only says so: tables are still found by their exact names
        self.account = urlsplit(mysql_url)
        self.tables: dict[TableName, Table] = {}
        self.labels: dict[str, str] = {}
        self.error_logs: list[str] = []
        self.lock = threading.RLock()

        self.faults: deque[Fault] = deque()  # for the next loads
        self.denied = r"(?!)"  # statements that the account lacks the privilege for
        self.reached = threading.Event()
        self.asked = threading.Event()  # after a label that was running or only committed
        self.closed = threading.Event()

        self.loads: list[Load] = []
        self.violations: list[str] = []  # requests that the real servers refuse, or answer by losing data
        self._storage = pymysql.connect(
            host=self.account.hostname,
            port=self.account.port,
            user=self.account.username,
            password=self.account.password,
            autocommit=True,
            ssl_disabled=True,
        )

    def close(self) -> None:
        self.closed.set()
        self.asked.set()
        with self.lock:
            self._storage.close()

    def table(self, name: TableName) -> Table:
        if name not in self.tables:
            raise Refused(f"unknown table, tableName={name[1]}")
        return self.tables[name]

    def take_label(self, label: str) -> str | None:
        """Returns the state of the transaction that has it, if one does."""
        with self.lock:
            if self.labels.get(label, "ABORTED") != "ABORTED":
                return self.labels[label]
            self.labels[label] = "PREPARE"
            return None

    def execute(self, *statements: str | tuple[str, list[list[object]]]) -> None:
        """Runs them in MySQL as one transaction."""
        with self.lock, self._storage.cursor() as cursor:
            try:
                self._storage.begin()
                for statement in statements:
                    cursor.execute(statement) if isinstance(statement, str) else cursor.executemany(*statement)
                self._storage.commit()
            except pymysql.Error as error:
                if self._storage.open:
                    self._storage.rollback()
                raise Refused(str(error)) from error

    def store(self, name: TableName, reader: Reader, rows: list[Row]) -> None:
        stored = stored_name(name).replace("%", "%%")
        columns = [quote(column.name).replace("%", "%%") for column in reader.columns]
        key = reader.table.unique_key
        insert = f"{'INSERT' if reader.partial else 'REPLACE'} INTO {stored} ({', '.join(columns)}) "
        insert += f"VALUES ({', '.join(['%s'] * len(columns))})"
        if reader.partial:
            insert += " ON DUPLICATE KEY UPDATE " + ", ".join(f"{column} = VALUES({column})" for column in columns)
        delete = f"DELETE FROM {stored} WHERE " + " AND ".join(f"{column} = %s" for column in columns[: len(key)])
        # Within one load the servers promise no order, so here the first row of a key wins.
        self.execute(
            (
                insert,
                [[row[column.name] for column in reader.columns] for row in rows[::-1] if not reader.deletes(row)],
            ),
            (delete, [[row[column.name] for column in key] for row in rows if reader.deletes(row)]),
        )


def stored_name(name: TableName) -> str:
    return ".".join(map(quote, name))
