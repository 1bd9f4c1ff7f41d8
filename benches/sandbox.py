"""What lathe adds to a bubblewrap run and to Podman's own create-to-remove cycle, on Django's tree.

It needs root and what .ci/setup/20-sandbox.sh installs.
"""

import http.client
import json
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import LATHE, TOOLS, Command, Server, corpus, median_ms, run, scratch_home, table

IMAGE = "localhost/busybox:test"
ROUNDS = 31
PROJECT = corpus("django")


@contextmanager
def podman(environment: dict[str, str]) -> Iterator[str]:
    """A service with its own storage in the scratch home. Gives its socket."""
    home = environment["HOME"]
    variables = {**environment, "CONTAINERS_CONF": str(TOOLS / "containers.conf")}
    command = ["podman", *(f"--{folder}={home}/{folder}" for folder in ("root", "runroot", "tmpdir"))]
    run([*command, "import", "-q", TOOLS / "busybox.tar", IMAGE], env=variables)
    service = subprocess.Popen([*command, "system", "service", "-t", "0", f"unix://{home}/podman.sock"], env=variables)
    try:
        while service.poll() is None and not Path(home, "podman.sock").exists():
            time.sleep(0.05)
        yield f"{home}/podman.sock"
    finally:
        service.terminate()
        service.wait()
        subprocess.run(["umount", "--lazy", f"{home}/root/overlay"], check=False, stderr=subprocess.DEVNULL)


def cycle(address: str) -> None:
    def request(method: str, path: str, body: object = None) -> Any:
        connection = http.client.HTTPConnection("engine")
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.connect(address)
        connection.request(method, f"/containers/{path}", json.dumps(body) if body else None)
        reply = connection.getresponse()
        assert reply.status < 300, reply.read()
        return json.loads(reply.read() or "null")

    body = {"Image": IMAGE, "Cmd": ["/bin/sh", "-c", "true"], "HostConfig": {"NetworkMode": "none"}}
    name = request("POST", "create", body)["Id"]
    request("POST", f"{name}/start")
    assert request("POST", f"{name}/wait")["StatusCode"] == 0
    request("DELETE", name)


def compare(name: str, bare: Callable[[], object], environment: dict[str, str]) -> list[list[object]]:
    """Takes turns, so that a change of load falls on all alike."""
    with Server([LATHE, "mcp", "serve"], cwd=PROJECT, env=environment) as server:
        ways: dict[str, Callable[[], object]] = {
            "bare": bare,
            "command line": lambda: run([LATHE, "sandbox", "run", "true"], cwd=PROJECT, env=environment),
            "MCP": lambda: server.call("execute_in_sandbox", command="true"),
        }
        rounds = [[median_ms(action, 1) for action in ways.values()] for _ in range(ROUNDS)]
    own, *others = (statistics.median(times) for times in zip(*rounds, strict=True))
    return [[f"{name}, {way}", own, total, total - own] for way, total in zip(list(ways)[1:], others, strict=True)]


def main() -> None:
    links = [word for folder in ("bin", "lib", "lib64") for word in ("--symlink", f"usr/{folder}", f"/{folder}")]
    system = ["--unshare-all", "--die-with-parent", "--ro-bind", "/usr", "/usr", "--proc", "/proc", "--dev", "/dev"]
    bwrap: Command = ["bwrap", *system, *links, "--overlay-src", PROJECT, "--tmp-overlay", "/w", "sh", "-c", "true"]
    with scratch_home() as environment:
        rows = compare("bubblewrap", lambda: run(bwrap), environment)
        with podman(environment) as address:
            settings = {"LATHE_SANDBOX_IMAGE": IMAGE, "LATHE_SANDBOX_SOCKET": address}
            rows += compare("Podman", lambda: cycle(address), {**environment, **settings})
    table(["Run of `true`", "Bare, ms", "Through lathe, ms", "Added, ms"], rows)


if __name__ == "__main__":
    main()
