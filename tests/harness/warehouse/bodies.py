"""Reads the headers and body of a load into rows, with the quirks of the real readers."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .tables import NAME, Column, Refused, Table, unquote
from .values import Value, convert

Row = dict[str, Value]
_DERIVED = re.compile(
    rf"(?P<column>{NAME})=(?:hex_decode_binary\((?P<hex>\w+)\)|json_query\(parse_json\((?P<json>\w+)\),'\$\.v'\))"
)
_LONGEST_PRIMARY_KEY = 128


class Filtered(Exception):
    pass


@dataclass
class Reader:
    table: Table
    headers: Mapping[str, str]
    starrocks: bool
    reads_base64: bool

    def __post_init__(self) -> None:
        items = re.findall(rf"{_DERIVED.pattern}|(?P<plain>{NAME})", self.headers["columns"])
        self.fields = [unquote(plain) for *_, plain in items if plain]
        self.derived = {unquote(column): (hexed, wrapped) for column, hexed, wrapped, plain in items if not plain}
        self.delete_field = "__op" if self.starrocks else "__DORIS_DELETE_SIGN__"
        self.partial = self.headers.get("partial_update" if self.starrocks else "partial_columns") == "true"
        self.columns = [column for column in self.table.columns if column.name in (*self.fields, *self.derived)]
        for column in self.table.columns:
            is_optional = column.nullable or column.default is not None or column.auto_increment or self.partial
            if column not in self.columns and not is_optional:
                raise Refused(f"Column has no default value. column: {column.name}")

    def read(self, body: bytes) -> tuple[list[Row], list[str]]:
        """Returns the good rows, and a line of the error log for each other one."""
        rows, log = [], []
        for line, record in self._json(body) if self.headers["format"] == "json" else self._csv(body):
            try:
                rows.append(self._row(record))
            except Filtered as reason:
                log.append(
                    f"Error: {reason}. Row: {line}" if self.starrocks else f"Reason: {reason}. src line [{line}]; "
                )
        return rows, log

    def deletes(self, row: Row) -> bool:
        # For any other table the flag is one more field that names no column.
        return self.table.model == ("PRIMARY" if self.starrocks else "UNIQUE") and row.get(self.delete_field) == "1"

    def _separator(self, header: str, default: str) -> str:
        spelled = self.headers.get(header, default)
        return bytes.fromhex(spelled[2:]).decode() if spelled.startswith("\\x") else spelled

    def _csv(self, body: bytes) -> Iterator[tuple[str, Mapping[str, object] | None]]:
        row_end = self._separator("row_delimiter" if self.starrocks else "line_delimiter", "\n")
        field_end = self._separator("column_separator", "\t")
        text = body.decode(errors="surrogateescape")
        for line in filter(None, (text if self.starrocks else text.removeprefix("\ufeff")).split(row_end)):
            values = [None if value == "\\N" else value for value in line.split(field_end)]
            is_sound = len(values) == len(self.fields) and not re.search("[\udc80-\udcff]", line)
            yield line, dict(zip(self.fields, values, strict=True)) if is_sound else None

    def _json(self, body: bytes) -> Iterator[tuple[str, Mapping[str, object] | None]]:
        if self.headers.get("strip_outer_array") == "true":
            records = json.loads(body)
        elif self.headers.get("read_json_by_line") == "true" and not self.starrocks:
            records = [json.loads(line) for line in body.split(b"\n") if line]
        else:
            raise Refused("the body is not one JSON object")
        for record in records:
            yield json.dumps(record), record

    def _value(self, column: Column, record: Mapping[str, object]) -> Value:
        hexed, wrapped = self.derived.get(column.name, ("", ""))
        given = record.get(hexed or wrapped or column.name)
        if given is None:
            return None
        if hexed:
            return bytes.fromhex(str(given))
        if wrapped:
            return json.dumps(json.loads(str(given))["v"], ensure_ascii=False)
        if column.type in ("map", "struct"):
            # Stricter than StarRocks, whose CSV reader takes the maps that have no escape, space or array.
            if not isinstance(given, dict):
                raise Filtered(f"Expected value type [object], got [string]. column={column.name}")
            return json.dumps(given, ensure_ascii=False)
        if self.headers["format"] == "json" and self.starrocks:
            if column.type == "json":
                return json.dumps(given, ensure_ascii=False)
            if column.type == "varbinary":
                raise Filtered(f"Unsupported value type. column={column.name}")
        elif self.starrocks and column.type == "array" and re.search(r"\s", re.sub(r'"[^"]*"', "", str(given))):
            raise Filtered(f"The field (name = {column.name}, pos = 0) is out of range")
        text = given if isinstance(given, str) else json.dumps(int(given) if isinstance(given, bool) else given)
        try:
            return convert(text, column, self.starrocks, self.reads_base64)
        except ValueError:
            raise Filtered(f"Value '{text}' is out of range. The type of '{column.name}' is {column.type}") from None

    def _row(self, record: Mapping[str, object] | None) -> Row:
        if record is None:
            raise Filtered("Target column count doesn't match source value column count")
        row = {column.name: self._value(column, record) for column in self.columns}
        for column in self.columns:
            if row[column.name] is None and not column.nullable:
                raise Filtered(f"NULL value in non-nullable column '{column.name}'")
        if (partition := self.table.partition) and int(str(row[partition[0]])) >= partition[1]:
            raise Filtered("The row is out of partition ranges" if self.starrocks else "no partition for this tuple")
        key_bytes = sum(len(str(row.get(column.name)).encode()) for column in self.table.unique_key)
        if self.table.model == "PRIMARY" and key_bytes > _LONGEST_PRIMARY_KEY:
            raise Refused("primary key size exceed the limit.")
        return row | {self.delete_field: str(record.get(self.delete_field))}
