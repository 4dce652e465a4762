"""The proxy: TLS, the login, and then one PostgreSQL session for each client."""

import os
import re
import select
import socket
import ssl
import struct
from contextlib import suppress

import psycopg

from ..relay import Link, Relay
from ..servers import HOST, PASSWORD
from .login import Challenge
from .statements import Cluster, RefusalError, Session

TLS_REQUEST = struct.pack(">i", 80877103)
EMPTY_VALUE = re.compile(rb"(?:^|(?<=[\t\n]))(?=[\t\n])")


def message(kind: bytes, body: bytes) -> bytes:
    return kind + struct.pack(">i", len(body) + 4) + body


def read_exactly(client: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (more := client.recv(size - len(data))):
            raise ConnectionError
        data += more
    return bytes(data)


def read_body(client: socket.socket) -> bytes:
    return read_exactly(client, int.from_bytes(read_exactly(client, 4)) - 4)


class Gauss(Relay):
    """The database behind it should be in SQL_ASCII, where PostgreSQL too counts a VARCHAR's length in bytes."""

    def __init__(self, product: str, server_port: int, compatibility: str | None = None) -> None:
        super().__init__(server_port)
        self.cluster = Cluster(product, compatibility or ("ORA" if product == "gaussdb" else "A"))
        self.login_method = "sha256"
        self.tls: ssl.SSLContext | None = None
        self.refusals: list[str] = []
        self.statements: list[str] = []

    def _serve(self, client: socket.socket) -> None:
        session = Session(self.cluster)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            startup = read_body(client)
            if startup == TLS_REQUEST:
                client.sendall(b"S" if self.tls else b"N")
                client = self.tls.wrap_socket(client, server_side=True) if self.tls else client
                startup = read_body(client)
            if server := self._log_in(client, startup):
                with server:
                    self.links.append(Link(client, server))
                    self._relay(client, server, session)
        session.end_transaction()
        client.close()

    def _log_in(self, client: socket.socket, startup: bytes) -> socket.socket | None:
        words = startup[4:].decode().split("\0")
        given = dict(zip(words[::2], words[1::2], strict=False))
        challenge = Challenge(self.login_method, given["user"], PASSWORD)
        client.sendall(message(b"R", challenge.request(int.from_bytes(startup[2:4]))))
        if read_exactly(client, 1) != b"p" or not challenge.accepts(read_body(client)):
            client.sendall(message(b"E", b"SFATAL\0C28P01\0MInvalid username/password,login denied.\0\0"))
            return None
        connection = psycopg.connect(
            host=HOST,
            port=self._server_port,
            user=given["user"],
            password=PASSWORD,
            dbname=given["database"],
            sslmode="disable",
            client_encoding=given.get("client_encoding"),
            application_name=given.get("application_name"),
        )
        server = socket.socket(fileno=os.dup(connection.fileno()))
        # Its goodbye goes nowhere, so the session that it has logged in stays open.
        with socket.socket(socket.AF_UNIX) as nowhere:
            os.dup2(nowhere.fileno(), connection.fileno())
        connection.close()
        server.setblocking(True)
        greeting = message(b"S", b"server_version\x009.2.4\0") + message(b"K", bytes(8)) + message(b"Z", b"I")
        client.sendall(message(b"R", bytes(4)) + greeting)
        return server

    def _relay(self, client: socket.socket, server: socket.socket, session: Session) -> None:
        partial_row = b""
        while True:
            is_pending = isinstance(client, ssl.SSLSocket) and client.pending() > 0
            if not is_pending and server in select.select([client, server], [], [])[0]:
                if not (reply := server.recv(1 << 18)):
                    return
                client.sendall(reply)
                continue
            kind, body = read_exactly(client, 1), read_body(client)
            if kind == b"Q":
                body = self._translate(session, body[:-1]) + b"\0"
            elif kind == b"P":
                name, sql, types = body.split(b"\0", 2)
                body = b"\0".join([name, self._translate(session, sql), types])
            elif kind == b"d" and not session.keeps_empty:
                rows, end, partial_row = (partial_row + body).rpartition(b"\n")
                body = EMPTY_VALUE.sub(rb"\\N", rows + end)
            server.sendall(message(kind, body))

    def _translate(self, session: Session, sql: bytes) -> bytes:
        self.statements.append(sql.decode())
        try:
            return session.translate(sql.decode()).encode()
        except RefusalError as refusal:
            if not refusal.expected:
                self.refusals.append(f"{refusal}: {sql[:300]!r}")
            reason = str(refusal).replace("'", "''")
            return f"DO $$ BEGIN RAISE USING ERRCODE = '0A000', MESSAGE = '{reason}'; END $$".encode()
