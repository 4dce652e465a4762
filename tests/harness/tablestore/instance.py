"""The tables of the stand-in, with the limits that the service documents. Every codec is the official SDK's."""

import re
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from tablestore import INF_MAX, INF_MIN
from tablestore.plainbuffer.plain_buffer_builder import PlainBufferBuilder
from tablestore.plainbuffer.plain_buffer_coded_stream import PlainBufferCodedInputStream
from tablestore.plainbuffer.plain_buffer_crc8 import PlainBufferCrc8
from tablestore.plainbuffer.plain_buffer_stream import PlainBufferInputStream
from tablestore.protobuf import table_store_pb2 as pb

KEY_TYPES = {pb.INTEGER: int, pb.STRING: str, pb.BINARY: bytes}
DEFINED_TYPES = {
    pb.DCT_INTEGER: int,
    pb.DCT_DOUBLE: float,
    pb.DCT_BOOLEAN: bool,
    pb.DCT_STRING: str,
    pb.DCT_BLOB: bytes,
}
PAGE_ROWS = 700
HEADER_SIZE = 4

Cells = list[tuple[str, Any]]


class RefusalError(Exception):
    def __init__(self, code: str, message: str, status: int = 400) -> None:
        self.code, self.message, self.status = code, message, status


def require(condition: object, message: str) -> None:
    if not condition:
        raise RefusalError("OTSParameterInvalid", message)


def require_name(name: str) -> None:
    require(re.fullmatch(r"[A-Za-z_]\w{0,254}", name, re.ASCII), f"Invalid name: '{name}'.")


class Decoder(PlainBufferCodedInputStream):  # type: ignore[misc]
    """The SDK reads only what a server sends, which has no cell that deletes. Such a cell gets the value None."""

    def __init__(self, data: bytes) -> None:
        super().__init__(PlainBufferInputStream(data))
        self.data = data

    def read_column(self, row_checksum: int) -> Any:
        at = self.input_stream.cur_pos
        end = at + 5 + int.from_bytes(self.data[at + 1 : at + 5], "little")
        if self.data[end : end + 3] != b"\x06\x01\x0a":
            return super().read_column(row_checksum)
        name = self.data[at + 5 : end].decode()
        checksum = PlainBufferCrc8.crc_int8(PlainBufferCrc8.crc_string(0, name), 1)
        require(self.data[at] == 4 and self.data[end + 3] == checksum, "Checksum mismatch.")
        self.input_stream.cur_pos = end + 4
        self.input_stream.read_tag()
        return name, None, None, PlainBufferCrc8.crc_int8(row_checksum, checksum)


def plain(value: Any) -> Any:
    return bytes(value) if isinstance(value, bytearray) else value


def for_sdk(cells: Any) -> Cells:
    return [(name, bytearray(value) if isinstance(value, bytes) else value) for name, value in cells]


def size_of(value: Any) -> int:
    return len(value.encode() if isinstance(value, str) else value) if isinstance(value, str | bytes) else 8


@dataclass
class Table:
    meta: Any
    options: Any
    created: int = field(default_factory=time.time_ns)
    rows: dict[tuple[Any, ...], dict[str, Any]] = field(default_factory=dict)

    @property
    def key(self) -> list[str]:
        return [column.name for column in self.meta.primary_key]

    def decode(self, data: bytes) -> tuple[tuple[Any, ...], dict[str, Any]]:
        key_cells, cells = Decoder(data).read_row()
        key = tuple(plain(value) for _, value in key_cells)
        if [(name, type(plain(value))) for name, value in key_cells] != [
            (each.name, KEY_TYPES[each.type]) for each in self.meta.primary_key
        ]:
            raise RefusalError("OTSInvalidPK", "Validate PK fail.")
        require(all(size_of(value) <= 1024 for value in key), "The length of a primary key column exceeds 1024.")
        attributes = {name: plain(value) for name, value, _ in cells}
        require(len(attributes) == len(cells) <= 1024, "Too many columns, or a column twice.")
        defined = {column.name: DEFINED_TYPES[column.type] for column in self.meta.defined_column}
        for name, value in attributes.items():
            require_name(name)
            require(name not in self.key, f"Duplicated attribute column name with primary key column: '{name}'.")
            require(value is None or size_of(value) <= 2 << 20, "The length of an attribute column exceeds 2 MB.")
            require(value is None or type(value) is defined.get(name, type(value)), f"Wrong type for '{name}'.")
        return key, attributes

    def key_cells(self, key: Any) -> Cells:
        return for_sdk(zip(self.key, key, strict=True))

    def encode(self, key: tuple[Any, ...], wanted: Any) -> bytes:
        """Empty for a row that has none of the wanted columns."""
        key_cells = [cell for cell in self.key_cells(key) if not wanted or cell[0] in wanted]
        cells = [(*cell, 1) for cell in for_sdk(sorted(self.rows[key].items())) if not wanted or cell[0] in wanted]
        return bytes(PlainBufferBuilder.serialize_for_put_row(key_cells, cells)) if key_cells or cells else b""

    def check_change(self, row: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
        key, attributes = self.decode(row.row_change)
        if row.type == pb.UPDATE:
            require(attributes, "No attribute column specified to update.")
            require(not self.options.HasField("allow_update") or self.options.allow_update, "Update is forbidden.")
        elif row.type == pb.DELETE:
            require(row.row_change == PlainBufferBuilder.serialize_for_delete_row(self.key_cells(key)), "Not a delete.")
        else:
            require(None not in attributes.values(), "A put deletes no column.")
            own = PlainBufferBuilder.serialize_for_put_row(self.key_cells(key), for_sdk(attributes.items()))
            require(row.row_change == own, "The SDK would spell this row differently.")
        return key, attributes

    def change(self, row: Any, key: tuple[Any, ...], attributes: dict[str, Any]) -> str | None:
        """Returns the code of the row's error."""
        if row.condition.row_existence == (pb.EXPECT_NOT_EXIST if key in self.rows else pb.EXPECT_EXIST):
            return "OTSConditionCheckFail"
        merged = (self.rows.get(key, {}) if row.type == pb.UPDATE else {}) | attributes
        values = {name: value for name, value in merged.items() if value is not None}
        if row.type == pb.DELETE:
            self.rows.pop(key, None)
        elif row.type == pb.PUT or values or key in self.rows:  # an update that only deletes adds no row
            self.rows[key] = values
        return None


class Instance:
    """Each operation fills its response."""

    def __init__(self) -> None:
        self.tables: dict[str, Table] = {}
        self.faults: list[str | None] = []
        self.writes: list[int] = []  # the rows of each request
        self.lock = threading.Lock()

    def table(self, name: str) -> Table:
        require_name(name)
        if name not in self.tables:
            raise RefusalError("OTSObjectNotExist", "Requested table does not exist.", 404)
        return self.tables[name]

    def ListTable(self, _: Any, response: Any) -> None:
        response.table_names.extend(self.tables)

    def CreateTable(self, request: Any, _: Any) -> None:
        meta, options = request.table_meta, request.table_options
        for name in (meta.table_name, *(column.name for column in meta.primary_key)):
            require_name(name)
        require(1 <= len(meta.primary_key) <= 4, "The number of primary key columns must be in range: [1, 4].")
        require(options.time_to_live == -1 or options.time_to_live >= 86400, "TimeToLive is too short.")
        require(options.max_versions > 0, "MaxVersions must be positive.")
        if meta.table_name in self.tables:
            raise RefusalError("OTSObjectAlreadyExist", "Requested table already exists.", 409)
        self.tables[meta.table_name] = Table(meta, options)

    def DescribeTable(self, request: Any, response: Any) -> None:
        table = self.table(request.table_name)
        response.table_meta.CopyFrom(table.meta)
        response.table_options.CopyFrom(table.options)
        response.reserved_throughput_details.capacity_unit.read = 0
        response.reserved_throughput_details.last_increase_time = table.created

    def GetRange(self, request: Any, response: Any) -> None:
        table = self.table(request.table_name)
        require(request.max_versions == 1 and len(request.columns_to_get) <= 128, "Bad versions or columns.")
        least, greatest = (
            PlainBufferBuilder.serialize_primary_key([(name, end) for name in table.key]) for end in (INF_MIN, INF_MAX)
        )
        require(request.direction == pb.FORWARD and request.exclusive_end_primary_key == greatest, "Unsupported range.")
        start = request.inclusive_start_primary_key
        first = () if start == least else table.decode(start)[0]
        keys = sorted(key for key in table.rows if key >= first)
        count = min(request.limit or PAGE_ROWS, PAGE_ROWS)
        rows = [row for key in keys[:count] if (row := table.encode(key, request.columns_to_get))]
        response.rows = b"".join([*rows[:1], *(row[HEADER_SIZE:] for row in rows[1:])])
        response.consumed.capacity_unit.read = 1
        if len(keys) > count:
            response.next_start_primary_key = bytes(
                PlainBufferBuilder.serialize_primary_key(table.key_cells(keys[count]))
            )

    def BatchGetRow(self, request: Any, response: Any) -> None:
        [asked] = request.tables
        table = self.table(asked.table_name)
        keys = [table.decode(key)[0] for key in asked.primary_key]
        require(len(set(keys)) == len(keys) <= 100 and asked.max_versions == 1, "Too many rows, or a row twice.")
        answer = response.tables.add(table_name=asked.table_name)
        for key in keys:
            answer.rows.add(is_ok=True, row=table.encode(key, asked.columns_to_get) if key in table.rows else b"")

    def BatchWriteRow(self, request: Any, response: Any) -> str | None:
        """Returns the planned fault, some of which are for the HTTP server to act on.

        `busy` refuses the request. `busy_rows` refuses every other row, and `timeout_rows` writes those and says that
        it failed. `bad_row` refuses the first. `race` has another writer add the first row's key just before.
        """
        [asked] = request.tables
        table = self.table(asked.table_name)
        changes = [table.check_change(row) for row in asked.rows]
        require(0 < len({key for key, _ in changes}) == len(changes) <= 200, "Too many rows, or a row twice.")
        fault = self.faults.pop(0) if self.faults else None
        self.writes.append(len(changes))
        if fault == "busy":
            raise RefusalError("OTSServerBusy", "Server is busy.", 503)
        if fault == "race":
            table.rows[changes[0][0]] = {"by": "another"}
        answer = response.tables.add(table_name=asked.table_name)
        for index, (row, change) in enumerate(zip(asked.rows, changes, strict=True)):
            if fault == "busy_rows" and index % 2 == 0:
                code: str | None = "OTSNotEnoughCapacityUnit"
            elif fault == "bad_row" and index == 0:
                code = "OTSOutOfRowSizeLimit"
            else:
                code = table.change(row, *change)
            if fault == "timeout_rows" and index % 2 == 0:
                code = "OTSTimeout"
            result = answer.rows.add(is_ok=code is None)
            if code:
                result.error.code, result.error.message = code, "The row failed."
        return fault
