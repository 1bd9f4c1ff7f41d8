"""What the supervisor adds to a stdio session, and how soon the session follows a promote."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from harness import LATHE, install_two_releases

from .projects import Project
from .report import Figure, duration
from .timing import in_turns, memory_mib, start_ms


def measure(project: Project) -> Iterator[Figure]:
    installed, other = install_two_releases(project.env)
    project.lathe("index")
    with ExitStack() as stack:
        starts = [partial(project.serve, binary=binary) for binary in (LATHE, installed)]
        alone, supervised = (stack.enter_context(start()) for start in starts)
        searches = [partial(server.call, "search_symbol", query="get_or_create") for server in (alone, supervised)]
        rows = {"search": in_turns([*searches], 1000)}
        rows["start to handshake"] = [start_ms(start) for start in starts]
        for name, (without, with_it) in rows.items():
            yield Figure(f"{name}, supervised", f"{duration(with_it)}, against {duration(without)}")

        follows = []
        for turn in range(20):
            project.run(installed, "deploy", *(["rollback"] if turn % 2 else ["promote", other]))
            started = time.perf_counter()
            while (other in supervised.call("health_check")) == bool(turn % 2):
                pass
            follows.append((time.perf_counter() - started) * 1000)
        yield Figure("a promote's end to the new release's answer, worst of 20", duration(max(follows)))
        yield Figure("its private memory after those", f"{memory_mib(supervised.process.pid, 'RssAnon'):.1f} MiB")
