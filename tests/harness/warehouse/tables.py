"""Table definitions: reading CREATE TABLE, and showing a table as each product's catalog does."""

import re
from dataclasses import dataclass

NAME = r"(?:`(?:[^`]|``)+`|\w+)"
STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
INTEGER_BITS = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64, "largeint": 128}
_DISPLAY_WIDTHS = {"tinyint": 4, "smallint": 6, "int": 11, "bigint": 20}
_COLUMN = re.compile(
    rf"\s*(?P<name>{NAME})\s+(?P<type>\w+)(?:\((?P<size>\d+)(?:, ?(?P<scale>\d+))?\)|<(?P<element>[^<>]+)>)?"
    rf"(?:\s+(?P<null>NOT NULL|NULL))?(?P<auto>\s+AUTO_INCREMENT)?(?:\s+DEFAULT\s+(?P<default>{STRING}))?"
    rf"(?:\s+COMMENT\s+(?P<comment>{STRING}))?\s*(?:,|$)",
    re.DOTALL,
)
_TABLE = re.compile(
    rf"\((?P<columns>.*)\)\s*ENGINE ?= ?OLAP\s+(?P<model>PRIMARY|UNIQUE|DUPLICATE) KEY ?\((?P<key>(?:{NAME}|[, ])*)\)"
    rf"(?:\s+COMMENT\s+(?P<comment>{STRING}))?"
    rf'(?:\s+PARTITION BY RANGE ?\((?P<part>{NAME})\) \(PARTITION \w+ VALUES LESS THAN \("(?P<below>\d+)"\)\))?'
    rf"\s+DISTRIBUTED BY (?:HASH ?\((?:{NAME}|[, ])*\)|RANDOM)(?: BUCKETS \w+)?(?:\s+PROPERTIES ?\(.*\))?\s*",
    re.DOTALL,
)


class Refused(Exception):
    """The server's words for a statement or a load that it does not carry out."""


def unquote(text: str) -> str:
    if text.startswith("`"):
        return text[1:-1].replace("``", "`")
    if text[0] in "\"'":
        return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], text[1:-1], flags=re.DOTALL)
    return text


def quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    size: int | None = None
    scale: int = 0
    nullable: bool = True
    default: str | None = None
    auto_increment: bool = False
    comment: str = ""
    element: str = ""  # of an array; the parts of a map or a struct

    def shown_type(self, starrocks: bool) -> str:
        match self.type:
            case "boolean":
                return "tinyint(1)"
            case "largeint":
                return "bigint(20) unsigned" if starrocks else "largeint"
            case "decimal":
                return f"decimal{'' if starrocks else 'v3'}({self.size}, {self.scale})"
            case "array":
                return f"array<{Column(self.name, self.element).shown_type(starrocks)}>"
            case "map" | "struct":
                return f"{self.type}<{self.element}>"
        size = _DISPLAY_WIDTHS.get(self.type, self.size)
        return self.type + (f"({size})" if size else "")

    def stored(self, is_key: bool) -> str:
        """The column in MySQL."""
        kind = {
            "boolean": "TINYINT",
            "largeint": "DECIMAL(39)",
            "decimal": f"DECIMAL({self.size}, {min(self.scale, 30)})",
            "datetime": "DATETIME(6)",
            "varbinary": "VARBINARY(200)" if is_key else "LONGBLOB",
        }.get(self.type, self.type)
        if self.type in ("char", "varchar", "string", "json", "array", "map", "struct"):
            kind = f"{'VARCHAR(200)' if is_key else 'LONGTEXT'} COLLATE utf8mb4_0900_bin"
        default = "" if self.default is None else f" DEFAULT ('{self.default}')"
        return f"{quote(self.name)} {kind}{' AUTO_INCREMENT' * self.auto_increment}{default}"


def read_columns(text: str, starrocks: bool) -> tuple[Column, ...]:
    own_types = ("varbinary", "map", "struct") if starrocks else ("string",)
    known = (*INTEGER_BITS, *own_types, "boolean", "float", "double", "decimal", "char", "varchar", "date", "datetime")
    columns = []
    while text.strip():
        found = _COLUMN.match(text)
        if not found or found["type"].lower() not in (*known, "json", "array"):
            raise Refused(f"Syntax error near: {text[:60]}")
        columns.append(
            Column(
                unquote(found["name"]),
                found["type"].lower(),
                int(found["size"]) if found["size"] else None,
                int(found["scale"] or 0),
                found["null"] != "NOT NULL",
                unquote(found["default"]) if found["default"] else None,
                bool(found["auto"]),
                unquote(found["comment"] or '""'),
                (found["element"] or "").lower(),
            )
        )
        text = text[found.end() :]
    return tuple(columns)


@dataclass(frozen=True)
class Table:
    columns: tuple[Column, ...]
    model: str
    key_length: int
    comment: str
    partition: tuple[str, int] | None  # a column, and the value below which it must be

    @classmethod
    def read(cls, definition: str, starrocks: bool) -> "Table":
        """`definition` is what follows the name in CREATE TABLE."""
        found = _TABLE.fullmatch(definition)
        if not found or (found["model"] == "PRIMARY" and not starrocks):
            raise Refused(f"Syntax error in: {definition}")
        columns = read_columns(found["columns"], starrocks)
        key = [unquote(name) for name in re.findall(NAME, found["key"])]
        if key != [column.name for column in columns[: len(key)]]:
            raise Refused("Key columns should be a ordered prefix of the schema")
        partition = (unquote(found["part"]), int(found["below"])) if found["part"] else None
        return cls(columns, found["model"], len(key), unquote(found["comment"] or '"OLAP"'), partition)

    @property
    def unique_key(self) -> tuple[Column, ...]:
        return () if self.model == "DUPLICATE" else self.columns[: self.key_length]

    def stored(self) -> str:
        parts = [column.stored(column in self.unique_key) for column in self.columns]
        if self.unique_key:
            parts.append(f"UNIQUE ({', '.join(quote(column.name) for column in self.unique_key)})")
        return f"({', '.join(parts)}) CHARACTER SET utf8mb4"

    def shown(self, name: str, starrocks: bool) -> str:
        lines = [
            f"  {quote(column.name)} {column.shown_type(starrocks)} {'NULL' if column.nullable else 'NOT NULL'}"
            + " AUTO_INCREMENT" * column.auto_increment
            + ("" if column.default is None else f' DEFAULT "{column.default}"')
            + f' COMMENT "{column.comment}"'
            for column in self.columns
        ]
        key = ", ".join(quote(column.name) for column in self.columns[: self.key_length])
        return f"CREATE TABLE {quote(name)} (\n" + ",\n".join(lines) + f"\n) ENGINE=OLAP \n{self.model} KEY({key})\n"
