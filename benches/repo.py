"""Acquiring Django, and reading it back over MCP."""

import json
import random

from harness import LATHE, Server, corpus, median_ms, scratch_home, table, wall_and_peak

with scratch_home() as env:
    seconds, peak = wall_and_peak([LATHE, "repo", "acquire", corpus("django")], env=env)
    with Server([LATHE, "mcp", "serve", "--toolsets", "repo"], env=env, cwd=env["HOME"]) as server:
        subject = json.loads(server.call("get_subject", repo_id="django"))
        sources = [path for path in subject["content_paths"] if path.endswith(".py")]
        choice = random.Random(8)

        def read() -> None:
            paths = choice.sample(sources, 100)
            reply = server.call("read_files", repo_id="django", commit_sha=subject["commit_sha"], paths=paths)
            assert len(json.loads(reply)["files"]) == 100

        rows = [
            [f"repo acquire ({peak:.0f} MiB)", seconds * 1000],
            ["get_subject", median_ms(lambda: server.call("get_subject", repo_id="django"))],
            ["read_files, 100 files", median_ms(read, 21)],
        ]
table(["Django", "ms"], rows)
