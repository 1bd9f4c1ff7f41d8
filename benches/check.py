"""`check analyze` beside a cold index of the same project."""

import statistics

from harness import LATHE, corpus, scratch_home, table, wall_and_peak


def cold_seconds(name: str, *verb: str) -> float:
    with scratch_home() as env:
        return wall_and_peak([LATHE, *verb], env=env, cwd=corpus(name))[0]


rows = []
for name in "django", "effect", "tokio":
    runs = [(cold_seconds(name, "check", "analyze"), cold_seconds(name, "index")) for _ in range(3)]
    analyze, index = (statistics.median(times) for times in zip(*runs, strict=True))
    rows.append([name, analyze, index, analyze / index])
table(["median s", "check analyze", "cold index", "ratio"], rows)
