"""Another client that uses a database while Penstock does."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager


@contextmanager
def repeating(database, action):
    """Calls action(connection) over and over, from before the block starts until after it ends."""
    done = threading.Event()

    def repeat():
        while not done.wait(0.002):
            action(connection)

    with database.connect() as connection, ThreadPoolExecutor() as pool:
        action(connection)
        repeats = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        repeats.result()
        action(connection)
