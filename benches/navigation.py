"""Times indexing, navigation and references on Django, beside codegraph, ast-grep's parse-only scan and ripgrep."""

import ast
import os
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from harness import LATHE, Command, Server, conda, corpus, median_ms, npm, pip, run, scratch_home, table, wall_and_peak

FILES = ["shortcuts", "db/models/query", "db/models/base", "forms/fields", "utils/text", "contrib/admin/options",
         "urls/resolvers", "http/response"]  # fmt: skip
NAMES = ["slugify", "QuerySet", "get_object_or_404", "ModelAdmin", "mark_safe", "URLResolver", "JsonResponse",
         "bulk_create"]  # fmt: skip
SYMBOLS = [("db/models/base", "Model.save"), ("db/models/query", "QuerySet.filter"), ("forms/fields", "Field.clean"),
           ("dispatch/dispatcher", "Signal.send"), ("urls/base", "reverse"), ("utils/text", "slugify"),
           ("shortcuts", "get_object_or_404"), ("utils/safestring", "mark_safe")]  # fmt: skip
MATCHES_NOTHING = "{id: none, language: python, rule: {kind: identifier, regex: '^no such name$'}}"
PEER_SETTINGS = {
    "CODEGRAPH_TELEMETRY": "0",
    "CODEGRAPH_NO_UPDATE_CHECK": "1",
    "CODEGRAPH_MCP_TOOLS": "node,search,callers",
    "CODEGRAPH_NO_DAEMON": "1",
}


def warm_ms(calls: Iterable[Callable[[], object]]) -> float:
    """The median of the calls' medians, each after a call to warm up."""
    return statistics.median((call(), median_ms(call, 15))[1] for call in calls)


def handshake_ms(start: Callable[[], Server]) -> float:
    def once() -> float:
        started = time.perf_counter()
        with start():
            return (time.perf_counter() - started) * 1000

    return statistics.median(once() for _ in range(5))


def edit_ms(tree: Path, outline: Callable[[str], str]) -> float:
    """From saving a file until its outline shows the change."""
    with (tree / "django/utils/text.py").open("a") as file:
        file.write("\ndef freshly_saved(): ...\n")
    started = time.perf_counter()
    while "freshly_saved" not in outline("utils/text") and time.perf_counter() - started < 30:
        time.sleep(0.05)
    return (time.perf_counter() - started) * 1000


def blast_ms(tree: Path, server: Server) -> float:
    """The median for eleven changes, each to the last line of a seeded random function."""
    dice, times = random.Random(0), list[float]()
    files = sorted(tree.glob("django/**/*.py"))
    while len(times) < 11:
        file = dice.choice(files)
        original = file.read_text()
        functions = [node for node in ast.walk(ast.parse(original)) if isinstance(node, ast.FunctionDef)]
        if functions:
            lines = original.split("\n")
            lines[(dice.choice(functions).end_lineno or 1) - 1] += "  # changed"
            file.write_text("\n".join(lines))
            times.append(median_ms(partial(server.call, "graph_blast", since="HEAD"), 1))
            file.write_text(original)
    return statistics.median(times)


def measure(scratch: Path, env: dict[str, str]) -> list[list[object]]:
    codegraph, ast_grep = npm("@colbymchenry/codegraph@1.6.1") / "codegraph", pip("ast-grep-cli==0.51.1") / "ast-grep"
    ours, theirs = (Path(shutil.copytree(corpus("django"), scratch / name, symlinks=True)) for name in ("a", "b"))

    def command_ms(*command: str | Path) -> float:
        return median_ms(lambda: run(command, cwd=ours, env=env), 11)

    def cold(command: Command) -> tuple[float, float]:
        shutil.rmtree(Path(env["HOME"], ".cache/lathe"), ignore_errors=True)
        return wall_and_peak(command, cwd=ours, env=env)

    floor = statistics.median(cold([ast_grep, "scan", "--inline-rules", MATCHES_NOTHING, "."])[0] for _ in range(5))
    seconds, peak = map(statistics.median, zip(*(cold([LATHE, "index"]) for _ in range(5)), strict=True))
    cached = sum(file.stat().st_size for file in Path(env["HOME"], ".cache/lathe").rglob("*")) / 2**20
    peer_seconds, peer_peak = wall_and_peak([codegraph, "init", theirs], cwd=theirs, env=env)
    rows: list[list[object]] = [
        ["cold index, s", seconds, "codegraph", peer_seconds],
        ["cold index, s", seconds, "ast-grep, parse only", floor],
        ["peak memory, MiB", peak, "codegraph's largest process", peer_peak],
        ["cache, MiB", cached, "codegraph", sum(file.stat().st_size for file in theirs.glob(".codegraph/*")) / 2**20],
    ]
    run(["git", "worktree", "add", "-q", scratch / "second"], cwd=ours, env=env)
    second = wall_and_peak([LATHE, "index"], cwd=scratch / "second", env=env)[0]
    rows.append(["a second worktree, s", second, "lathe, cold", seconds])
    grep = command_ms(conda("ripgrep") / "rg", "-nw", "-t", "py", "mark_safe", ".")
    rows += [[f"`lathe {verb}`, ms", command_ms(LATHE, verb, "mark_safe"), "`rg -w`", grep] for verb in ("search", "refs")]

    start = partial(Server, [LATHE, "mcp", "serve"], cwd=ours, env=env)
    start_peer = partial(Server, [codegraph, "serve", "--mcp"], cwd=theirs, env=env)
    rows.append(["start to handshake, ms", handshake_ms(start), "codegraph", handshake_ms(start_peer)])
    with start() as lathe, start_peer() as peer:

        def outline(file: str) -> str:
            return lathe.call("get_file_skeleton", path=f"django/{file}.py")

        def peer_outline(file: str) -> str:
            return peer.call("codegraph_node", file=f"django/{file}.py", symbolsOnly=True)

        def compare(name: str, own: Iterable[Callable[[], object]], other: Iterable[Callable[[], object]]) -> None:
            rows.append([name, warm_ms(own), "codegraph", warm_ms(other)])

        compare("outline, ms", (partial(outline, f) for f in FILES), (partial(peer_outline, f) for f in FILES))
        searches = [partial(lathe.call, "search_symbol", query=name) for name in NAMES]
        compare("search, ms", searches, (partial(peer.call, "codegraph_search", query=name) for name in NAMES))
        references = [partial(lathe.call, "find_references", symbol=f"django/{file}.py:{name}") for file, name in SYMBOLS]
        for (_, name), first in zip(SYMBOLS, references, strict=True):
            elapsed = median_ms(first, 1)
            occurrences = sum(int(word) for word in first().partition("\n")[0].split() if word.isdigit())
            rows.append([f"first references of `{name}`, ms", elapsed, "5 ms + 10 µs each", 5 + occurrences / 100])
        callers = (partial(peer.call, "codegraph_callers", symbol=name, file=f"django/{file}.py") for file, name in SYMBOLS)
        compare("repeated references, ms", references, callers)
        run(["git", "status"], cwd=ours, env=env)  # The copy left git's own index stale.
        rows.append(["blast of a change, ms", blast_ms(ours, lathe), "the target", 100.0])
        rows.append(["a saved file shows, ms", edit_ms(ours, outline), "codegraph", edit_ms(theirs, peer_outline)])
    return rows


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, scratch_home(**PEER_SETTINGS) as env:
        env["PATH"] = f"{conda('nodejs=22')}{os.pathsep}{env['PATH']}"
        rows = measure(Path(scratch), env)
    table(["", "lathe", "beside", "its figure", "ratio"], [[*row, float(str(row[3])) / float(str(row[1]))] for row in rows])


if __name__ == "__main__":
    main()
