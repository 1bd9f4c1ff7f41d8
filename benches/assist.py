"""What lathe itself costs in `assist compress`, `check lint` and the fix loop. Needs .ci/setup/60-assist.sh."""

import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from harness import LATHE, REPOSITORY, Command, corpus, median_ms, pip, scratch_home, table

PATCH = "--- a/django/utils/text.py\n+++ b/django/utils/text.py\n@@ -1,1 +1,2 @@\n+# fixed\n import gzip\n"
TEST = "grep -q '^# fixed' django/utils/text.py || { echo 'django/utils/text.py:1: error: not fixed'; exit 1; }"


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": PATCH}}]}).encode())

    def log_message(self, *_: object) -> None:
        pass


def main() -> None:
    django = corpus("django")
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with scratch_home(LATHE_LLM_PLANNER_URL=f"http://127.0.0.1:{server.server_port}") as env:
        env["PATH"] = f"{pip('pytest', 'ruff')}:{env['PATH']}"
        home = Path(env["HOME"])

        def timed(folder: Path, says: str, *commands: Command) -> float:
            def once() -> None:
                runs = [subprocess.run(it, cwd=folder, env=env, capture_output=True, check=False) for it in commands]
                assert says.encode() in runs[-1].stdout, runs[-1]

            once()
            return median_ms(once)

        rows: list[tuple[object, ...]] = []
        logs = b"".join(path.read_bytes() for path in sorted(REPOSITORY.glob("tests/it/assist/logs/*.log")))
        for copies in 1, 100, 1000:
            (home / "log").write_bytes(logs * copies)
            label = f"compress, {len(logs) * copies / 1e6:.2f} MB of failures"
            rows.append((label, timed(django, "more errors", [LATHE, "assist", "compress", home / "log"]), ""))

        small = home / "small"
        shutil.copytree(django / "django/utils", small / "utils")
        (small / "test_one.py").write_text("def test_one():\n    assert 1 == 2\n")
        ruff: Command = ["ruff", "check", "--no-cache", "--output-format=json", "."]
        pytest: Command = ["pytest", "-q", "--tb=line", "--no-header"]
        lint: Command = [LATHE, "check", "lint"]
        both = timed(small, "pytest:failed", lint), timed(small, "1 failed", ruff, pytest)
        rows.append(("lint, ruff and pytest on django/utils with one test", *both))
        both = timed(django, "ruff:", [*lint, "--runs", "ruff"]), timed(django, "filename", ruff)
        rows.append(("lint, ruff on Django", *both))
        loop: Command = [LATHE, "assist", "loop", "fix it", TEST, "--dry-run"]
        rows.append(("loop on Django: fail, ask, patch, pass", timed(django, "attempt 2 passed", loop), ""))
    table(["Case", "lathe, ms", "The bare tools in turn, ms"], rows)


if __name__ == "__main__":
    main()
