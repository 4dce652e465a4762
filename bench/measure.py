"""Runs a command and measures it and the servers, through Linux's process accounting."""

import ctypes
import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36
_TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
_SAMPLE_SECONDS = 0.1
_EXIT_GRACE_SECONDS = 5
_WAITER = ThreadPoolExecutor(1)
# Fields of /proc/PID/stat, counted from the one after the program's name.
_PARENT, _OWN_TICKS, _REAPED_TICKS, _RESIDENT_PAGES = 1, slice(11, 13), slice(13, 15), 21


@dataclass(frozen=True)
class Usage:
    wall_s: float
    mover_cpu_s: float
    source_cpu_s: float
    target_cpu_s: float
    other_cpu_s: float
    peak_mb: float


class RunFailed(Exception):
    pass


def measure(
    command: list[str], environment: dict[str, str], folder: Path, log: Path, servers: list[int], limit: float
) -> Usage:
    """Runs `command` in `folder` for at most `limit` seconds. `servers` are pids: sources, then the target."""
    # Adopt orphans, such as a JVM that outlives its Python driver, so that their CPU time reaches us.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    meter = _Meter(servers)
    started = time.monotonic()
    with log.open("wb") as output:
        mover = subprocess.Popen(
            command,
            env=environment,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,
        )
    try:
        peak_bytes = _watch(mover.pid, started + limit)
        wall = time.monotonic() - started
    except BaseException:
        os.killpg(mover.pid, signal.SIGKILL)
        raise
    finally:
        usages = _reap(mover)
    if mover.returncode:
        raise RunFailed(f"exit status {mover.returncode}")

    # The kernel's exact peak for one process catches what sampling misses, but starts from the parent's size.
    exact_kib = max(usage.ru_maxrss for usage in usages)
    if exact_kib > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss or wall < 2 * _SAMPLE_SECONDS:
        peak_bytes = max(peak_bytes, exact_kib * 1024)
    return meter.usage(wall, sum(usage.ru_utime + usage.ru_stime for usage in usages), peak_bytes)


def measure_call(work: Callable[[], None], worker: int, servers: list[int]) -> Usage:
    """Times a request to the running process `worker`, whose memory is not measured."""
    meter, cpu_before = _Meter(servers), _server_cpu(worker)
    started = time.monotonic()
    work()
    return meter.usage(time.monotonic() - started, _server_cpu(worker) - cpu_before, 0)


class _Meter:
    def __init__(self, servers: list[int]) -> None:
        self._servers = {pid: _server_cpu(pid) for pid in servers}  # one that is both counts as the target
        self._machine = _machine_cpu()

    def usage(self, wall: float, mover_cpu: float, peak_bytes: int) -> Usage:
        *sources, target = (_server_cpu(pid) - before for pid, before in self._servers.items())
        other = max(0.0, _machine_cpu() - self._machine - mover_cpu - sum(sources) - target)
        return Usage(wall, mover_cpu, sum(sources), target, other, peak_bytes / 1e6)


def _watch(leader: int, deadline: float) -> int:
    """Waits for `leader` to end, and returns the most memory that its process group was seen to hold."""
    peak_pages = 0
    ended = _WAITER.submit(os.waitid, os.P_PID, leader, os.WEXITED | os.WNOWAIT)
    while not wait([ended], _SAMPLE_SECONDS).done:
        if time.monotonic() > deadline:
            raise TimeoutError
        group = _processes(lambda pid: os.getpgid(pid) == leader)
        peak_pages = max(peak_pages, sum(int(fields[_RESIDENT_PAGES]) for fields in group))
    return peak_pages * resource.getpagesize()


def _reap(mover: subprocess.Popen[bytes]) -> list[resource.struct_rusage]:
    usages = []
    deadline = time.monotonic() + _EXIT_GRACE_SECONDS
    with suppress(ChildProcessError):
        while True:
            pid, status, usage = os.wait4(-mover.pid, os.WNOHANG)
            if pid == mover.pid:
                mover.returncode = os.waitstatus_to_exitcode(status)
            if pid:
                usages.append(usage)
            elif time.monotonic() > deadline:
                os.killpg(mover.pid, signal.SIGKILL)
            else:
                time.sleep(0.01)
    return usages


def _server_cpu(server: int) -> float:
    """Counts the server, its live children and those that have exited."""
    while True:
        reaped = _stat(server)[_REAPED_TICKS]
        children = [fields for fields in _processes(lambda _: True) if int(fields[_PARENT]) == server]
        own = _stat(server)
        # A child that was reaped during the scan may have been counted twice or not at all.
        if own[_REAPED_TICKS] == reaped:
            ticks = [*reaped, *(tick for fields in (own, *children) for tick in fields[_OWN_TICKS])]
            return sum(map(int, ticks)) / _TICKS_PER_SECOND


def _machine_cpu() -> float:
    user, nice, system, _, _, irq, softirq, stolen = map(int, Path("/proc/stat").read_text().split()[1:9])
    return (user + nice + system + irq + softirq + stolen) / _TICKS_PER_SECOND


def _processes(wanted: Callable[[int], bool]) -> Iterator[list[str]]:
    for entry in os.scandir("/proc"):
        with suppress(ProcessLookupError, FileNotFoundError):
            if entry.name.isdigit() and wanted(int(entry.name)):
                yield _stat(int(entry.name))


def _stat(pid: int) -> list[str]:
    return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()
