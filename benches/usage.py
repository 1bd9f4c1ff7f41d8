"""`lathe usage daily` beside `ccusage daily` on 1 GiB of logs: with no cache, and after a little more was logged."""

import json
import shutil
import statistics
import sys
from pathlib import Path

import harness
import usage_logs

REPEATS = 5
MEBIBYTES = int(sys.argv[1]) if sys.argv[1:] else 1024
FIELDS = {"input": "inputTokens", "output": "outputTokens", "cache_read": "cacheReadTokens"}


def native_ccusage() -> Path:
    """The program itself, so that Node's start-up is not held against it."""
    program = next((harness.npm("ccusage@20.0.24").parent / "@ccusage").glob("*/bin/ccusage"))
    program.chmod(0o755)
    return program


def log_a_little(home: Path) -> None:
    """A new session of each agent, and a line more in the largest transcript."""
    for agent in "claude", "codex", "opencode":
        usage_logs.add_session(home, agent)
    largest = max((home / ".claude").rglob("*.jsonl"), key=lambda path: path.stat().st_size)
    with largest.open("a") as log:
        log.write('{"type":"user","message":{"role":"user","content":"go on"}}\n')


def compare(agent: str | None, env: dict[str, str]) -> list[object]:
    home = Path(env["HOME"])
    lathe = [harness.LATHE, "--json", "usage", "daily", *(["--agent", agent] if agent else [])]
    ccusage = [str(native_ccusage()), *([agent] if agent else []), "daily", "--json", "--offline"]
    runs = []
    for _ in range(REPEATS):
        shutil.rmtree(home / ".cache", ignore_errors=True)
        peer, cold = harness.wall_and_peak(ccusage, env=env), harness.wall_and_peak(lathe, env=env)
        log_a_little(home)
        runs.append((peer, cold, harness.wall_and_peak(lathe, env=env)))

    ours, theirs = (json.loads(harness.run(command, env=env))["totals"] for command in (lathe, ccusage))
    assert all(ours[field] == theirs[name] for field, name in FIELDS.items()), (ours, theirs)
    assert agent or all(ours[field] == count for field, count in usage_logs.SERVED.items()), ours
    peer_ms, cold_ms, warm_ms = (statistics.median(run[column][0] for run in runs) * 1000 for column in range(3))
    peaks = [max(run[column][1] for run in runs for column in columns) for columns in ([0], [1, 2])]
    return [agent or "all", peer_ms, cold_ms, peer_ms / cold_ms, warm_ms, peer_ms / warm_ms, *peaks]


with harness.scratch_home() as environment:
    usage_logs.fill(Path(environment["HOME"]), MEBIBYTES << 20)
    results = [compare(agent, environment) for agent in (None, "claude", "codex", "opencode")]
print(f"{MEBIBYTES} MiB, {usage_logs.SERVED['requests']:,} requests; medians of {REPEATS}")
harness.table(["logs", "ccusage ms", "cold ms", "ratio", "warm ms", "ratio", "ccusage MiB", "lathe MiB"], results)
