"""Timing calls and commands."""

import os
import re
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from harness import Command, Server

T = TypeVar("T")


class Cost(NamedTuple):
    ms: float
    cpu_ms: float
    # That of the largest process.
    peak_mib: float


def elapsed_ms(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def repeated(trial: Callable[[], T], most: int, seconds: float) -> list[T]:
    """Results of one to `most` trials; none starts after `seconds`."""
    end, results = time.perf_counter() + seconds, [trial()]
    while len(results) < most and time.perf_counter() < end:
        results.append(trial())
    return results


def start_ms(start: Callable[[], Server], first: Callable[[Server], object] = id) -> float:
    """The median time from starting a server to the end of its handshake, and of `first`."""

    def once() -> float:
        started = time.perf_counter()
        with start() as server:
            first(server)
            return (time.perf_counter() - started) * 1000

    return statistics.median(repeated(once, 15, 2))


def warm_ms(calls: Iterable[Callable[[], object]]) -> float:
    """The median of the calls' medians. Each first run only warms up, unless it is the only one."""

    def warm(call: Callable[[], object]) -> float:
        times = repeated(lambda: elapsed_ms(call), 16, 1)
        return statistics.median(times[1:] or times)

    return statistics.median(map(warm, calls))


def in_turns(actions: list[Callable[[], object]], rounds: int) -> list[float]:
    """Each action's median. They take turns, so that a change of load falls on all alike."""
    times = [[elapsed_ms(action) for action in actions] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


@contextmanager
def capped(process: subprocess.Popen[bytes], seconds: int) -> Iterator[None]:
    """Ends the process, which must lead its group, and raises `TimeoutError` if what is inside takes longer."""
    timer, end = threading.Timer(seconds, os.killpg, [process.pid, signal.SIGKILL]), time.perf_counter() + seconds
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        if time.perf_counter() >= end:
            raise TimeoutError(f"over {seconds} s")


def median_cost(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def cost(command: Command, cap: int = 600, allowed: tuple[int, ...] = (0,), **options: Any) -> Cost:
    """Runs a command, and raises `TimeoutError` once it has taken `cap` seconds."""
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as errors:
        # A child of Python would start with Python's own peak, so a small program stands between.
        wrapped: Command = ["time", "-qf%M", "-o", peak.name, "timeout", "-sKILL", str(cap), *command]
        started = time.perf_counter()
        process = subprocess.Popen(wrapped, stdout=subprocess.DEVNULL, stderr=errors, **options)
        _, status, usage = os.wait4(process.pid, 0)
        ms, process.returncode = (time.perf_counter() - started) * 1000, os.waitstatus_to_exitcode(status)
        if ms >= cap * 1000:
            raise TimeoutError(f"over {cap} s")
        if process.returncode not in allowed:
            errors.seek(0)
            raise RuntimeError(f"{command} failed: {errors.read()[-2000:]}")
        return Cost(ms, (usage.ru_utime + usage.ru_stime) * 1000, int(peak.read()) / 1024)


def cpu_ms(pid: int) -> float:
    """That of all its threads, counted in nanoseconds."""
    return time.clock_gettime(~pid << 3 | 2) * 1000  # The id that clock_getcpuclockid(3) gives.


def memory_mib(pid: int, field: str) -> float:
    """`VmHWM` for the peak, `VmRSS` for all that is resident, or `RssAnon` for what no other process can share."""
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
