"""100 clients make mixed read calls on Django over HTTP, through a promote. Its argument is the seconds (60)."""

import json
import os
import random
import re
import selectors
import socket
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from harness import corpus, install_two_releases, run, scratch_home, table

CLIENTS = 100
TOKEN = "bench"
LENGTH = re.compile(rb"content-length: (\d+)")


def request(tool: str, arguments: dict[str, Any], stateless: bool) -> bytes:
    version = "2026-07-28" if stateless else "2025-11-25"
    params: dict[str, Any] = {"name": tool, "arguments": arguments}
    if stateless:
        meta = {"protocolVersion": version, "clientCapabilities": {}}
        params["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).encode()
    head = (
        f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Type: application/json\r\n"
        f"Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: {version}\r\n"
        f"Mcp-Method: tools/call\r\nMcp-Name: {tool}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


def mixed_requests(symbols: list[dict[str, Any]]) -> list[bytes]:
    """Equal parts of search, source and outline, about 1,000 definitions, in both eras."""
    requests = []
    for number, symbol in enumerate(random.Random(1).sample(symbols, 1000)):
        calls = {
            "search_symbol": {"query": symbol["name"]},
            "get_node": {"symbol": f"{symbol['path']}:{symbol['line']}"},
            "get_file_skeleton": {"path": symbol["path"]},
        }
        requests += [request(tool, arguments, number % 2 == 0) for tool, arguments in calls.items()]
    return requests


class Load:
    """Clients that each have one call open at all times, on a keep-alive connection, and never retry."""

    def __init__(self, port: int, requests: list[bytes]) -> None:
        self.port, self.requests, self.sent = port, requests, 0
        self.selector = selectors.DefaultSelector()
        self.open: dict[socket.socket, tuple[float, bytearray]] = {}
        for _ in range(CLIENTS):
            self.send(self.connect())

    def connect(self) -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self.port))
        self.selector.register(connection, selectors.EVENT_READ, connection)
        return connection

    def send(self, connection: socket.socket) -> None:
        self.sent += 1
        self.open[connection] = time.perf_counter(), bytearray()
        connection.sendall(self.requests[self.sent % len(self.requests)])

    def run(self, seconds: float) -> tuple[list[float], int]:
        """Returns each call's milliseconds, and how many failed."""
        times: list[float] = []
        outcomes: Counter[bool] = Counter()
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            for key, _ in self.selector.select(1):
                connection = key.data
                started, response = self.open[connection]
                if not (received := connection.recv(1 << 16)):
                    raise RuntimeError("the server closed a connection under a call")
                response += received
                head, _, body = response.partition(b"\r\n\r\n")
                if not (length := LENGTH.search(head)) or len(body) < int(length[1]):
                    continue
                times.append((time.perf_counter() - started) * 1000)
                outcomes[b'"isError":false' in body] += 1
                if b"connection: close" in head:
                    self.selector.unregister(connection)
                    del self.open[connection]
                    connection.close()
                    connection = self.connect()
                self.send(connection)
        return times, outcomes[False]


def cpu_ms(process: Path) -> float:
    user, system = (process / "stat").read_text().split()[13:15]
    return (int(user) + int(system)) * 1000 / os.sysconf("SC_CLK_TCK")


def main() -> None:
    period = float(sys.argv[1] if len(sys.argv) > 1 else 60) / 6
    with scratch_home(LATHE_MCP_TOKEN=TOKEN) as env:
        lathe, other = install_two_releases(env)
        options: dict[str, Any] = {"env": env, "cwd": corpus("django")}
        found = run([lathe, "--json", "search", "e", "--kind", "class,function,method", "--path", "django"], **options)
        requests = mixed_requests(json.loads(found)["symbols"])
        server = subprocess.Popen([lathe, "mcp", "serve", "--http", "0"], stderr=subprocess.PIPE, text=True, **options)
        try:
            assert server.stderr
            load = Load(int(re.findall(r":(\d+)/mcp", server.stderr.readline())[0]), requests)
            process, rows = Path(f"/proc/{server.pid}"), []
            for number in range(6):
                if number == 3:
                    promote = subprocess.Popen([lathe, "deploy", "promote", other], stdout=subprocess.DEVNULL, env=env)
                cpu_before = cpu_ms(process)
                times, failed = load.run(period)
                cpu = (cpu_ms(process) - cpu_before) / len(times)
                mib = int(re.findall(r"VmRSS:\s+(\d+)", (process / "status").read_text())[0]) / 1024
                release = "new" if other in str((process / "exe").readlink()) else "old"
                p99 = statistics.quantiles(times, n=100)[98]
                speed = [round(len(times) / period), failed, statistics.median(times), p99, max(times), cpu]
                rows.append([f"{(number + 1) * period:.0f}", release, *speed, mib])
            milliseconds = [f"{name}, ms" for name in ("Median", "p99", "Worst", "CPU a call")]
            table(["Until, s", "Release", "Calls/s", "Failed", *milliseconds, "RSS, MiB"], rows)
            if promote.wait() or release != "new":
                raise RuntimeError("the promote did not take")
        finally:
            server.kill()


if __name__ == "__main__":
    main()
