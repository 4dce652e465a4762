"""Relays that understand enough of the MySQL protocol to answer some commands themselves."""

import re
from pathlib import Path

from .relay import Link, Recorder, Relay

COM_QUERY = b"\x03"
COM_STMT_PREPARE = b"\x16"
HEADER_BYTES = 4


def packet(payload: bytes, sequence: int) -> bytes:
    return len(payload).to_bytes(3, "little") + bytes([sequence]) + payload


class MySQLProxy(Relay):
    def on_command(self, link: Link, command: bytes) -> None:
        link.server.sendall(packet(command, 0))

    def to_server(self, link: Link, data: bytes) -> None:
        waiting = link.partial
        waiting += data
        while len(waiting) >= (end := HEADER_BYTES + int.from_bytes(waiting[:3], "little")):
            whole = bytes(waiting[:end])
            del waiting[:end]
            # A command starts a new sequence of packets; the login and a command's further packets do not.
            if whole[3] == 0:
                self.on_command(link, whole[HEADER_BYTES:])
            else:
                link.server.sendall(whole)


class FileAsker(Recorder, MySQLProxy):
    """Answers each statement that matches by asking the client for a file, as LOAD DATA LOCAL lets a server do."""

    def __init__(self, server_port: int, pattern: bytes, file: Path) -> None:
        super().__init__(server_port)
        self.times_asked = 0
        self._pattern = pattern
        self._file = file

    def on_command(self, link: Link, command: bytes) -> None:
        if command.startswith(COM_QUERY) and re.search(self._pattern, command):
            self.times_asked += 1
            link.client.sendall(packet(b"\xfb" + bytes(self._file), 1))
        else:
            super().on_command(link, command)
