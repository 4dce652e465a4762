"""The stand-in's process: signed HTTP for the program, and a Python literal a line on standard input for the test."""

import ast
import base64
import hashlib
import logging
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import tablestore as sdk
from instance import Instance, RefusalError, for_sdk, plain
from tablestore.protobuf import table_store_pb2 as pb
from tablestore.protocol import OTSProtocol

DATE_FORMAT = "%Y-%m-%dT%H:%M:%S.000Z"
MOST_REQUEST_BYTES = 5 << 20


def md5(body: bytes) -> str:
    return base64.b64encode(hashlib.md5(body).digest()).decode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    control: "Control"

    def log_message(self, *_: object) -> None:
        pass

    def handle(self) -> None:
        with suppress(ConnectionError):  # the program was killed
            super().handle()

    def authenticate(self, body: bytes) -> None:
        protocol = self.control.protocol
        headers = {name.lower(): value for name, value in self.headers.items()}
        skew = datetime.strptime(headers["x-ots-date"], DATE_FORMAT).replace(tzinfo=UTC) - datetime.now(UTC)
        expected = {
            "x-ots-signature": protocol._make_request_signature(self.path, headers).decode(),
            "x-ots-contentmd5": md5(body),
            "x-ots-accesskeyid": protocol.user_id,
            "x-ots-instancename": protocol.instance_name,
            "x-ots-apiversion": protocol.api_version,
        }
        self.control.token = headers.get("x-ots-ststoken")
        if any(headers.get(name) != value for name, value in expected.items()) or abs(skew) > timedelta(minutes=15):
            raise RefusalError("OTSAuthFailed", "Signature mismatch.", 403)

    def perform(self, body: bytes) -> tuple[Any, str | None]:
        self.authenticate(body)
        if len(body) > MOST_REQUEST_BYTES:
            raise RefusalError("OTSRequestBodyTooLarge", "The size of POST data is too large.", 413)
        operation = self.path[1:]
        request, response = getattr(pb, f"{operation}Request").FromString(body), getattr(pb, f"{operation}Response")()
        if not request.IsInitialized():
            raise RefusalError("OTSParameterInvalid", "Failed to parse the ProtoBuf message.")
        with self.control.instance.lock:
            return response, getattr(self.control.instance, operation)(request, response)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, fault = 200, None
        try:
            response, fault = self.perform(body)
        except RefusalError as refusal:
            status, response = refusal.status, pb.Error(code=refusal.code, message=refusal.message)
            if refusal.status == 400:
                self.control.refusals.append(refusal.message)
        if fault == "hold":
            self.control.held += 1
            self.control.released.wait()
        if fault in ("hold", "no_reply"):
            self.close_connection = True
        else:
            self.reply(status, response.SerializeToString(), fault)

    def reply(self, status: int, body: bytes, fault: str | None) -> None:
        protocol = self.control.protocol
        headers = {
            "x-ots-contentmd5": md5(body),
            "x-ots-requestid": "1",
            "x-ots-date": datetime.now(UTC).strftime(DATE_FORMAT),
            "x-ots-contenttype": "protocol buffer",
        }
        signature = protocol._make_response_signature("/forged" if fault == "forged" else self.path, headers).decode()
        if fault == "gateway":
            status, headers, body = 502, {}, b"<html>Bad Gateway</html>"
        self.send_response(status)
        for name, value in (*headers.items(), ("Authorization", f"OTS {protocol.user_id}:{signature}")):
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Control:
    def start(self, host: str, instance: str, key_id: str, secret: str) -> int:
        self.reset()
        self.protocol = OTSProtocol(key_id, secret, None, instance, "utf8", logging.getLogger())
        Handler.control = self
        ThreadingHTTPServer.request_queue_size = 64
        server = ThreadingHTTPServer((host, 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.client = sdk.OTSClient(f"http://{host}:{server.server_port}", key_id, secret, instance)
        return server.server_port

    def reset(self) -> None:
        self.instance = Instance()
        self.refusals: list[str] = []
        self.token: str | None = None
        self.held = 0
        self.released = threading.Event()

    def create(self, table: str, key: dict[str, str], options: dict[str, Any]) -> None:
        columns = [
            (name, "INTEGER", sdk.PK_AUTO_INCR) if kind == "AUTO" else (name, kind) for name, kind in key.items()
        ]
        meta = sdk.TableMeta(table, columns, list(options.pop("defined", {}).items()))
        self.client.create_table(
            meta, sdk.TableOptions(-1, 1, **options), sdk.ReservedThroughput(sdk.CapacityUnit(0, 0))
        )

    def put(self, table: str, rows: list[dict[str, Any]]) -> None:
        key = self.instance.tables[table].key
        for row in rows:
            cells = for_sdk(row.items())
            item = sdk.PutRowItem(sdk.Row(cells[: len(key)], cells[len(key) :]), sdk.Condition("IGNORE"))
            request = sdk.BatchWriteRowRequest()
            request.add(sdk.TableInBatchWriteRowItem(table, [item]))
            assert self.client.batch_write_row(request).is_all_succeed()

    def rows(self, table: str) -> list[dict[str, Any]]:
        key = self.instance.tables[table].key
        start, end = ([(name, bound) for name in key] for bound in (sdk.INF_MIN, sdk.INF_MAX))
        rows = self.client.xget_range(table, "FORWARD", start, end, sdk.CapacityUnit(0, 0), max_version=1)
        return [{cell[0]: plain(cell[1]) for cell in (*row.primary_key, *row.attribute_columns)} for row in rows]

    def plan_faults(self, effects: list[str | None]) -> None:
        self.instance.faults = list(effects)

    def release(self) -> None:
        self.released.set()

    def status(self) -> dict[str, Any]:
        tables = {name: self.client.describe_table(name) for name in self.instance.tables}
        return {
            "keys": {
                name: [each[:2] for each in table.table_meta.schema_of_primary_key] for name, table in tables.items()
            },
            "lifetimes": {name: table.table_options.time_to_live for name, table in tables.items()},
            "writes": self.instance.writes,
            "refusals": self.refusals,
        }

    def holding(self) -> int:
        return self.held

    def last_token(self) -> str | None:
        return self.token


if __name__ == "__main__":
    control = Control()
    for line in sys.stdin:
        method, arguments = ast.literal_eval(line)
        print(ascii(getattr(control, method)(*arguments)), flush=True)
