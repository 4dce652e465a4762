"""Runs inside a new network namespace: starts a server there, and lets it be reached through one socket from outside.

Usage: isolated.py LISTENING_DESCRIPTOR PORT COMMAND...
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import threading
from contextlib import suppress

SET_INTERFACE_FLAGS = 0x8914
PIPE_BYTES = 1 << 20


def bring_up_loopback() -> None:
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", 1))


def forward(origin: socket.socket, destination: socket.socket) -> None:
    """The bytes stay in the kernel, so that a benchmark measures the server."""
    out_of_pipe, into_pipe = os.pipe()
    with suppress(OSError):
        destination.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        fcntl.fcntl(into_pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    with suppress(OSError):
        while waiting := os.splice(origin.fileno(), into_pipe, PIPE_BYTES):
            while waiting:
                waiting -= os.splice(out_of_pipe, destination.fileno(), waiting)
    for end in (origin, destination):
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
    os.close(out_of_pipe)
    os.close(into_pipe)


def serve(client: socket.socket, port: int) -> None:
    with suppress(OSError), client, socket.create_connection(("127.0.0.1", port)) as server:
        replies = threading.Thread(target=forward, args=(server, client))
        replies.start()
        forward(client, server)
        replies.join()


def accept(listener: socket.socket, port: int) -> None:
    while True:
        threading.Thread(target=serve, args=(listener.accept()[0], port), daemon=True).start()


if __name__ == "__main__":
    bring_up_loopback()
    threading.Thread(
        target=accept, args=(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2])), daemon=True
    ).start()
    sys.exit(subprocess.call(sys.argv[3:]))
