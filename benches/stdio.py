"""Measures the stdio server on Django, alone and under its supervisor: handshake, round trips, memory and a promote."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import LATHE, Server, corpus, install_two_releases, median_ms, run, scratch_home, table

CALLS: dict[str, Callable[[Server], object]] = {
    "ping, ms": lambda server: server.request("ping"),
    "`search_symbol`, ms": lambda server: server.call("search_symbol", query="get_or_create"),
    "`get_file_skeleton`, ms": lambda server: server.call("get_file_skeleton", path="django/db/models/query.py"),
}


def private_mib(pid: int) -> float:
    """The memory that a process shares with no other; its code is the worker's too."""
    fields = dict(line.split()[:2] for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    return int(fields["Anonymous:"]) / 1024


def main() -> None:
    django = corpus("django")
    with scratch_home() as env:
        installed, other = install_two_releases(env)
        run([LATHE, "index"], env=env, cwd=django)

        def start(binary: str | Path) -> Server:
            return Server([binary, "mcp", "serve"], env=env, cwd=django)

        def handshake_ms(binary: str | Path) -> float:
            started = time.perf_counter()
            with start(binary):
                return (time.perf_counter() - started) * 1000

        alone_ms, supervised_ms = (statistics.median(handshake_ms(b) for _ in range(31)) for b in (LATHE, installed))
        rows: list[list[object]] = [["start to handshake, ms", alone_ms, supervised_ms, supervised_ms - alone_ms]]
        with start(LATHE) as alone, start(installed) as supervised:
            for name, call in CALLS.items():
                # Rounds alternate, so that both servers meet the same noise.
                rounds = [[median_ms(partial(call, server), 200) for server in (alone, supervised)] for _ in range(9)]
                alone_ms, supervised_ms = map(statistics.median, zip(*rounds, strict=True))
                rows.append([name, alone_ms, supervised_ms, supervised_ms - alone_ms])

            follows = []
            for turn in range(20):
                run([installed, "deploy", *(["rollback"] if turn % 2 else ["promote", other])], env=env)
                started = time.perf_counter()
                while (other in supervised.call("health_check")) == bool(turn % 2):
                    pass
                follows.append((time.perf_counter() - started) * 1000)
            rows.append(["a promote's end to the new release's answer, worst of 20, ms", "", max(follows), ""])
            rows.append(["the supervisor's own memory, MiB", "", "", private_mib(supervised.process.pid)])
        table(["", "Alone", "Supervised", "Added"], rows)


if __name__ == "__main__":
    main()
