"""Runs one server of each kind until interrupted, and prints shell exports of their URLs."""

import signal
import sys
from contextlib import ExitStack

from .servers import SERVERS


def main() -> None:
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit(0))
    with ExitStack() as running:
        for kind in SERVERS:
            server = running.enter_context(kind.for_tests())
            print(f"export {kind.url_variable()}={server.url}", flush=True)
        print("The servers are running. Ctrl-C stops them and deletes their data.", file=sys.stderr)
        signal.pause()


main()
