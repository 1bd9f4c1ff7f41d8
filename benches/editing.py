"""The speed of a large rename, and of structural queries beside ast-grep, on Django with a warm index."""

import json
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from harness import LATHE, Command, Server, corpus, median_ms, npm, run, scratch_home, table, wall_and_peak

PATTERNS = [
    "reverse($$$A)",
    "mark_safe($A)",
    "$X.select_related($$$A)",
    "get_random_string($$$A)",
    "$A == $B",
    "class $A($B): $$$C",
]


def main() -> None:
    # The package's own launcher would add the start of Node.js to every run.
    ast_grep = next(npm("@ast-grep/cli@0.51.1").parent.glob("@ast-grep/cli-*/ast-grep"))
    with scratch_home() as environment, tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(corpus("django"), Path(scratch, "django"), symlinks=True)

        def quietly(command: Command) -> None:
            subprocess.run(command, cwd=root, env=environment, stdout=subprocess.DEVNULL, check=True)

        output = partial(run, cwd=root, env=environment)
        quietly([LATHE, "index"])
        rows = []
        with Server([LATHE, "mcp", "serve"], cwd=root, env=environment) as server:
            for pattern in PATTERNS:
                ours: Command = [LATHE, "ast", "query", pattern, "--lang", "python"]
                theirs: Command = [ast_grep, "run", "--pattern", pattern, "--lang", "python"]
                found = json.loads(output([*ours, "--json"]))["total"], len(json.loads(output([*theirs, "--json"])))
                peer, command = (median_ms(partial(quietly, command), 3) for command in (theirs, ours))
                tool = median_ms(partial(server.call, "ast_query", pattern=pattern, lang="python"), 3)
                rows.append([f"`{pattern}`", *found, peer, command, peer / command, tool, peer / tool])
        table(["Pattern", "Matches", "ast-grep's", "ast-grep ms", "Command ms", "Ratio", "Tool ms", "Ratio"], rows)

        rename = [LATHE, "rename", "symbol", "django.urls.reverse", "reverse_url", "--possible", "keep"]
        preview = json.loads(output([*rename, "--dry-run", "--json"]))
        seconds = []
        for _ in range(5):
            seconds.append(wall_and_peak(rename, cwd=root, env=environment)[0])
            quietly([LATHE, "edit", "undo"])
            quietly([LATHE, "index"])
        sites = preview["diff"].count("reverse_url")
        print(f"\nrename: {sites} sites in {len(preview['files'])} files, {sorted(seconds)[2]:.2f} s")


if __name__ == "__main__":
    main()
