"""A file system that can really be filled, without root: a small tmpfs in a mount namespace of its own."""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Self

MEGABYTES = 128


class SmallDisk:
    """Programs that are started through enter() find it at `folder`/disk. The test's own way to it is `outside`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "disk"

    def __enter__(self) -> Self:
        self.path.mkdir()
        mount = f"mount -t tmpfs -o size={MEGABYTES}m tmpfs disk && echo mounted && exec cat"
        self._holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", mount],
            cwd=self.path.parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout
        assert self._holder.stdout.readline(), "the tmpfs could not be mounted"
        self.outside = Path(f"/proc/{self._holder.pid}/root{self.path}")
        return self

    def __exit__(self, *_: object) -> None:
        self._holder.communicate()

    def enter(self, program: str) -> Path:
        """Returns a program that becomes that one, inside the namespace."""
        entry = self.path.with_name("enter")
        command = f"nsenter --target {self._holder.pid} --user --mount --preserve-credentials --wd"
        entry.write_text(f'#!/bin/sh\nexec {command} {shlex.quote(program)} "$@"\n')
        entry.chmod(0o755)
        return entry

    def fill(self, leaving: int = 0) -> None:
        """Takes all the room but that many bytes."""
        room = os.statvfs(self.outside)
        with (self.outside / "ballast").open("wb") as ballast:
            os.posix_fallocate(ballast.fileno(), 0, room.f_bavail * room.f_frsize - leaving)

    def make_room(self) -> None:
        (self.outside / "ballast").unlink()
