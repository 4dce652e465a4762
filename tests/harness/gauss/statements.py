"""Refuses the SQL that the products lack, and turns the rest into PostgreSQL's."""

import re
from dataclasses import dataclass, field

QUOTED = re.compile(r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+"|--[^\n]*""")
NAME = r"(?:«\d+»|\w+)(?:\.(?:«\d+»|\w+))?"
CREATE = re.compile(
    rf"CREATE (?P<temporary>TEMPORARY )?TABLE (?:IF NOT EXISTS )?(?P<name>{NAME}) ?\((?P<body>.*?)\)"
    r"(?P<rest>(?: WITH ?\((?P<options>[^()]*)\))?"
    r"(?P<spread> DISTRIBUTE BY (?:HASH ?\((?P<hashed>[^()]*)\)|ROUNDROBIN|REPLICATION))?)",
    re.IGNORECASE,
)
# The catalogs and functions that both share with PostgreSQL 9.2, as far as a client needs them.
KNOWN = re.compile(
    r"pg_(class|inherits|namespace|attribute|type|index|constraint|settings|stat_activity|advisory_(un)?lock|"
    r"terminate_backend|get_serial_sequence|sleep)",
    re.IGNORECASE,
)
LACKING = re.compile(
    r"\b(ON CONFLICT|ON DUPLICATE KEY|FORMAT binary|BINARY|OVERRIDING|WITH ORDINALITY|LATERAL|TABLESAMPLE|FILTER ?\(|"
    r"attidentity|attgenerated|relispartition|relrowsecurity|indnkeyatts|wait_event\w*|to_reg\w+|hashtextextended|"
    r"txid_status|row_security_active|SELECT FROM|SET TRANSACTION SNAPSHOT)\b",
    re.IGNORECASE,
)
SETTINGS = (
    "standard_conforming_strings datestyle intervalstyle extra_float_digits bytea_output statement_timeout search_path "
    "client_min_messages default_transaction_read_only default_transaction_isolation lc_monetary"
)
OWN_SETTINGS = {
    "session_timeout": "gauss.session_timeout",
    "lockwait_timeout": "lock_timeout",
    "update_lockwait_timeout": "gauss.update_lockwait_timeout",
    "behavior_compat_options": "gauss.behavior_compat_options",
}
HASHABLE = "smallint integer int bigint numeric decimal varchar text date time timestamp interval"
COLUMN_STORE_TYPES = {
    "gaussdb": f"{HASHABLE} real double json jsonb",
    "opengauss": f"{HASHABLE} real double boolean bytea",
}


class RefusalError(Exception):
    """`expected` is for what a client may try, provided that it carries on."""

    def __init__(self, message: str, *, expected: bool = False) -> None:
        super().__init__(message)
        self.expected = expected


@dataclass
class Cluster:
    product: str
    compatibility: str
    hashed_by: dict[str, list[str]] = field(default_factory=dict)
    being_changed: dict[str, "Session"] = field(default_factory=dict)


def items(text: str) -> list[str]:
    return [item.strip() for item in re.split(r",(?![^()]*\))", text)]


class Session:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.keeps_empty = cluster.compatibility not in ("A", "ORA")
        self._in_transaction = False
        self._quoted: list[str] = []

    def translate(self, sql: str) -> str:
        self._quoted = []
        statements = (" ".join(part.split()) for part in QUOTED.sub(self._hide, sql).split(";"))
        return self._reveal("; ".join(self._statement(each) for each in statements if each))

    def end_transaction(self) -> None:
        self._in_transaction = False
        for table, session in list(self.cluster.being_changed.items()):
            if session is self:
                del self.cluster.being_changed[table]

    def _hide(self, match: re.Match[str]) -> str:
        if match[0].startswith("--"):
            return " "
        self._quoted.append("NULL" if match[0] == "''" and not self.keeps_empty else match[0])
        return f"«{len(self._quoted) - 1}»"

    def _reveal(self, text: str) -> str:
        return re.sub(r"«(\d+)»", lambda match: self._quoted[int(match[1])], text)

    def _name(self, text: str) -> str:
        return self._reveal(text.split(".")[-1]).strip('"')

    def _statement(self, sql: str) -> str:
        unknown = [word for word in re.findall(r"\bpg_\w+", sql) if not KNOWN.fullmatch(word)]
        if lacking := unknown or LACKING.findall(sql):
            raise RefusalError(f"{lacking[0]} is not supported")
        if setting := re.match(r"(?i)SET (\w+) = (.*)", sql):
            return self._set(setting[1].lower(), setting[2])
        if re.match(r"(?i)CREATE (TEMPORARY )?TABLE", sql):
            return self._create(sql)
        if renamed := re.fullmatch(rf"(?i)ALTER TABLE ({NAME}) RENAME TO ({NAME})", sql):
            self.cluster.hashed_by[self._name(renamed[2])] = self.cluster.hashed_by.pop(self._name(renamed[1]), [])
        if changed := re.match(rf"(?i)(?:UPDATE|DELETE FROM) ({NAME})(?:(?: t)? SET (.*?) (?:FROM|WHERE) )?", sql):
            self._change(self._name(changed[1]), re.findall(rf"(?:^|, )({NAME}) =", changed[2] or ""))
        if re.match(r"(?i)START TRANSACTION|BEGIN", sql):
            self._in_transaction = True
        if re.fullmatch(r"(?i)COMMIT|ROLLBACK", sql):
            self.end_transaction()
        settings = dict.fromkeys(OWN_SETTINGS, "") | {
            "sql_compatibility": self.cluster.compatibility,
            "server_encoding": "UTF8",
        }
        rows = ", ".join(f"('{name}', '{value}')" for name, value in settings.items())
        return sql.replace("pg_settings", f"(VALUES {rows}) AS settings(name, setting)")

    def _set(self, name: str, value: str) -> str:
        if name not in SETTINGS.split() and name not in OWN_SETTINGS:
            raise RefusalError(f"unrecognized configuration parameter {name}")
        if "accept_empty_str" in self._reveal(value):
            if self.cluster.product == "gaussdb":
                raise RefusalError("invalid behavior compat option accept_empty_str", expected=True)
            self.keeps_empty = True
        return f"SET {OWN_SETTINGS.get(name, name)} = {value}"

    def _change(self, table: str, columns: list[str]) -> None:
        if set(map(self._name, columns)) & set(self.cluster.hashed_by.get(table, [])):
            raise RefusalError("Distributed key column can't be updated")
        if self._in_transaction and self.cluster.being_changed.setdefault(table, self) is not self:
            raise RefusalError("These rows have been deleted or updated by another session")

    def _create(self, sql: str) -> str:
        parts = CREATE.fullmatch(sql)
        if parts is None:
            raise RefusalError("syntax error in CREATE TABLE")
        definitions = items(parts["body"])
        keys = [found[1] for each in definitions if (found := re.fullmatch(r"(?i)PRIMARY KEY ?\((.*)\)", each))]
        columns = [each for each in definitions if not each.upper().startswith("PRIMARY KEY")]
        types = {self._name(each.split()[0]): re.split(r"[ (]", each)[1].lower() for each in columns}
        options = dict(each.upper().replace(" ", "").split("=") for each in items(parts["options"] or "") if each)
        self._check_store(options, types, inline_key=any("PRIMARY KEY" in each.upper() for each in columns))

        if parts["spread"] and self.cluster.product == "opengauss":
            raise RefusalError("Un-support feature: the distributed capability is not supported currently")
        key = [self._name(name) for name in items(keys[0])] if keys else []
        hashed = [self._name(name) for name in items(parts["hashed"])] if parts["hashed"] else []
        if any(types[name] not in HASHABLE.split() for name in hashed):
            raise RefusalError("a column is not of a hash distributable data type")
        if key and (not set(hashed) <= set(key) or "ROUNDROBIN" in (parts["spread"] or "").upper()):
            raise RefusalError("Cannot create index whose evaluation cannot be enforced to remote nodes")
        self.cluster.hashed_by.setdefault(self._name(parts["name"]), hashed)
        plain = sql[: parts.start("rest")]
        return re.sub(r"(?i)\bDATE\b", "TIMESTAMP(0)", plain) if self.cluster.compatibility in ("A", "ORA") else plain

    def _check_store(self, options: dict[str, str], types: dict[str, str], *, inline_key: bool) -> None:
        allowed = {"ORIENTATION": "ROW", "FILLFACTOR": r"\d+"}
        if options.get("ORIENTATION") == "COLUMN":
            allowed = {"ORIENTATION": "COLUMN", "COMPRESSION": "YES|NO|LOW|MIDDLE|HIGH", "COMPRESSLEVEL": "[0-3]"}
            allowed["MAX_BATCHROW"] = r"\d+"
            if unfit := set(types.values()) - set(COLUMN_STORE_TYPES[self.cluster.product].split()):
                raise RefusalError(f"type {min(unfit)} is not supported in column store")
            if inline_key and self.cluster.product == "gaussdb":
                raise RefusalError("column tables take only table-level constraints")
        for name, value in options.items():
            if name not in allowed or not re.fullmatch(allowed[name], value):
                raise RefusalError(f"unrecognized parameter {name} = {value}")
