"""Start and recall beside smart-coding-mcp, on the same lessons, and recall at 100,000."""

import itertools
import json
import random
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from harness import LATHE, Command, Server, corpus, median_ms, pip, run, scratch_home, table

PEER: Command = [pip("smart-coding-mcp==0.3.0") / "smart-coding-mcp"]
OURS: Command = [LATHE, "mcp", "serve"]
CHOICE = random.Random(6)


def prose() -> list[str]:
    """Sentences of Django's documentation, so that words are as common and as rare as in real notes."""
    text = " ".join(page.read_text() for page in sorted((corpus("django") / "docs").rglob("*.txt")))
    return [sentence for sentence in re.findall(r"[A-Z][a-z]*(?: [a-zA-Z]+){5,30}", " ".join(text.split()))]


def lessons(sentences: list[str], count: int) -> Iterator[tuple[str, str]]:
    for number in range(count):
        yield f"{CHOICE.choice(sentences)} case{number}", ". ".join(CHOICE.sample(sentences, 2))


def recall_ms(server: Server, queries: list[str]) -> float:
    pending = iter(queries)
    return median_ms(lambda: server.call("recall_lessons", query=next(pending)), len(queries))


def start_ms(command: Command, env: dict[str, str]) -> float:
    """To the answer of a first recall."""
    times = []
    for _ in range(5):
        started = time.perf_counter()
        with Server(command, env=env, cwd=env["HOME"]) as server:
            server.call("recall_lessons", query="cache")
            times.append((time.perf_counter() - started) * 1000)
    return sorted(times)[2]


def main() -> None:
    sentences = prose()
    asked = CHOICE.sample(sentences, 60)
    long_words = [[word for word in sentence.split() if len(word) > 4] or ["model"] for sentence in asked]
    queries = {
        "one word": [words[0] for words in long_words],
        "three words": [" ".join(words[:3]) for words in long_words],
        "a sentence": asked,
        "ten of the commonest words": ["django model field use set method object file class query"] * 20,
    }
    rows: list[list[object]] = []
    with scratch_home() as env:
        home = Path(env["HOME"])
        with Server(PEER, env=env, cwd=home) as peer:
            peer.call("store_stats")
        made = lessons(sentences, 100_000)
        with closing(sqlite3.connect(home / ".local/share/smart-agent/store.db")) as store, store:
            insert = "INSERT INTO lessons (ts, category, summary, evidence) VALUES (1.7e9, 'bug', ?, ?)"
            store.executemany(insert, itertools.islice(made, 10_000))
        run([LATHE, "memory", "import", "--here"], env=env, cwd=home)
        pairs = [("start", start_ms(OURS, env), start_ms(PEER, env))]
        with Server(OURS, env=env, cwd=home) as ours, Server(PEER, env=env, cwd=home) as peer:
            pairs += [(f"10,000: {kind}", recall_ms(ours, some), recall_ms(peer, some)) for kind, some in queries.items()]
        rows += [[name, lathe, other, other / lathe] for name, lathe, other in pairs]
        (home / "more").write_text("\n".join(json.dumps({"summary": text, "evidence": more}) for text, more in made))
        run([LATHE, "memory", "import", "more"], env=env, cwd=home)
        with Server(OURS, env=env, cwd=home) as ours:
            rows += [[f"100,000: {kind}", recall_ms(ours, some), "", ""] for kind, some in queries.items()]
            pending = iter(asked)
            rows.append(["100,000: record", median_ms(lambda: ours.call("record_lesson", summary=next(pending))), "", ""])
    table(["median ms", "lathe", "smart-coding-mcp", "ratio"], rows)


if __name__ == "__main__":
    main()
