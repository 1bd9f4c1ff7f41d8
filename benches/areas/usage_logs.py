"""Writes logs in the shape that Claude Code, Codex and OpenCode write them, with Django's source as their text."""

import json
import random
import sqlite3
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import harness

Record = dict[str, Any]
RANDOM = random.Random(1)
SOURCE = "".join(path.read_text() for path in sorted((harness.corpus("django") / "django/db").rglob("*.py")))
# Every request that a log tells of, once.
SERVED: Counter[str] = Counter()
SCHEMA = """
pragma journal_mode = wal;
create table session (id text primary key, parent_id text, directory text, title text, time_created integer);
create table message (id text primary key, session_id text, time_created integer, time_updated integer, data text);
create table part (id text primary key, message_id text, session_id text, data text);
"""


def text(median: int) -> str:
    """Most texts are short and a few are very long."""
    start = RANDOM.randrange(len(SOURCE) // 2)
    return SOURCE[start : start + int(median * RANDOM.lognormvariate(0, 1.2))]


def name() -> str:
    return str(uuid.UUID(int=RANDOM.getrandbits(128)))


def dump(record: Record) -> str:
    return json.dumps(record, separators=(",", ":"))


def iso(ms: int) -> str:
    return datetime.fromtimestamp(ms / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def requests() -> Iterator[tuple[int, int, int, int]]:
    """The time, input, output and cache read of a session's requests, some time in the last 90 days."""
    ms = int(time.time() - RANDOM.uniform(1, 90) * 86400) * 1000
    for _ in range(1 + int(30 * RANDOM.lognormvariate(0, 1))):
        ms += RANDOM.randrange(2000, 30000)
        fresh, output, cached = RANDOM.randrange(1, 3000), RANDOM.randrange(50, 900), RANDOM.randrange(9000, 99000)
        SERVED.update(requests=1, input=fresh, output=output, cache_read=cached)
        yield ms, fresh, output, cached


def claude(session: str, cwd: str) -> Iterator[Record]:
    for ms, fresh, output, cached in requests():
        head = {"parentUuid": name(), "isSidechain": False}
        tail = {"uuid": name(), "timestamp": iso(ms), "userType": "external", "cwd": cwd, "sessionId": session}
        tail |= {"version": "2.1.358", "gitBranch": "main"}
        usage = {"input_tokens": fresh, "cache_creation_input_tokens": 0, "cache_read_input_tokens": cached}
        details = {"server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0}, "service_tier": "standard"}
        reply = {"id": f"msg_{name()}", "type": "message", "role": "assistant", "model": "claude-sonnet-4-6"}
        call = {"type": "tool_use", "id": name(), "name": "Edit", "input": {"new_string": text(250)}}
        for block, so_far in ({"type": "text", "text": text(150)}, 2), (call, output):
            message = {**reply, "content": [block], "usage": {**usage, "output_tokens": so_far, **details}}
            yield {**head, "message": message, "requestId": f"req_{reply['id']}", "type": "assistant", **tail}
        result = text(1500)
        answer = {"role": "user", "content": [{"tool_use_id": call["id"], "type": "tool_result", "content": result}]}
        yield {**head, "type": "user", "message": answer, "toolUseResult": {"stdout": result}, **tail}


def codex(session: str, cwd: str) -> Iterator[Record]:
    total: Counter[str] = Counter()
    for ms, fresh, output, cached in requests():
        last = {"input_tokens": fresh + cached, "cached_input_tokens": cached, "output_tokens": output}
        last |= {"reasoning_output_tokens": 20, "total_tokens": fresh + cached + output}
        meta = {"id": session, "timestamp": iso(ms), "cwd": cwd, "base_instructions": {"text": SOURCE[:20000]}}
        lines: list[tuple[str, Record]] = [] if total else [("session_meta", meta)]
        total.update(last)
        lines += [
            ("turn_context", {"cwd": cwd, "model": "gpt-5.2"}),
            ("response_item", {"type": "reasoning", "encrypted_content": RANDOM.randbytes(700).hex()}),
            ("response_item", {"type": "function_call", "name": "exec_command", "arguments": text(250)}),
            ("token_usage_record", {"thread_id": session, "response_id": name(), "model": "gpt-5.2", "usage": last}),
            ("response_item", {"type": "function_call_output", "output": text(1500)}),
            ("event_msg", {"type": "token_count", "info": {"total_token_usage": total, "last_token_usage": last}}),
        ]
        yield from ({"timestamp": iso(ms), "type": kind, "payload": payload} for kind, payload in lines)


def opencode(store: sqlite3.Connection, session: str, cwd: str) -> int:
    size = 0
    store.execute("insert into session values (?, null, ?, 'title', 0)", (session, cwd))
    for ms, fresh, output, cached in requests():
        tokens = {"input": fresh, "output": output, "reasoning": 0, "cache": {"write": 0, "read": cached}}
        data = {"parentID": name(), "role": "assistant", "path": {"cwd": cwd, "root": cwd}, "cost": 0, "tokens": tokens}
        data |= {"modelID": "glm-5.2", "providerID": "opencode-go", "time": {"created": ms}, "finish": "stop"}
        message, part = name(), dump({"type": "tool", "output": text(3000)})
        store.execute("insert into message values (?, ?, ?, ?, ?)", (message, session, ms, ms, dump(data)))
        store.execute("insert into part values (?, ?, ?, ?)", (name(), message, session, part))
        size += len(part) + 1000
    return size


def add_session(home: Path, agent: str) -> int:
    """Returns the bytes written."""
    session, project = name(), f"project{RANDOM.randrange(12)}"
    cwd = f"/home/user/{project}"
    path = (
        home
        / {
            "claude": f".claude/projects/-home-user-{project}/{session}.jsonl",
            "codex": f".codex/sessions/2026/12/{RANDOM.randint(1, 28):02}/rollout-{session}.jsonl",
            "opencode": ".local/share/opencode/opencode.db",
        }[agent]
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    if agent != "opencode":
        records = claude(session, cwd) if agent == "claude" else codex(session, cwd)
        return path.write_text("".join(dump(record) + "\n" for record in records))
    schema = "" if path.exists() else SCHEMA
    with sqlite3.connect(path) as store:
        store.executescript(f"pragma synchronous = off; {schema}")
        size = opencode(store, session, cwd)
    store.close()
    return size


def fill(home: Path, total_bytes: int) -> None:
    for agent, share in ("claude", 0.6), ("codex", 0.3), ("opencode", 0.1):
        written = 0
        while written < total_bytes * share:
            written += add_session(home, agent)
