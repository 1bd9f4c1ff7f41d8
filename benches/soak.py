"""Ten sessions on one project through edits, branch switches and promotes: any wrong answer or growth fails.

Usage: soak.py [MINUTES]
"""

import itertools
import json
import random
import re
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from harness import Server, install_two_releases, run, scratch_home, table

SESSIONS, MODULES, SAMPLES = 10, 300, 10
PAUSE_SECONDS = 0.5
# How far the last samples may lie above the early ones. Small segments come and go, each with a note beside it.
SLACK = {"processes": 0, "threads": 20, "open files": 100, "watches": 0, "private MiB": 10, "files": 20, "cache KiB": 1024}


def write_module(project: Path, number: int, step: int) -> None:
    path = project / f"p{number % 10}/m{number}.py"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"from core import hub\n\ndef made_{number}_{step}():\n" + "    hub()\n" * random.randint(1, 3))


def check(session: Server, sources: dict[str, str], release: str) -> None:
    """Compares a session's answers with what reading every file gives."""
    names = {(path, name) for path, text in sources.items() for name in re.findall(r"made_\w+", text)}
    found = json.loads(session.call("search_symbol", query="made_", limit=2 * MODULES))["symbols"]
    assert {(symbol["path"], symbol["name"]) for symbol in found} == names
    uses = json.loads(session.call("find_references", symbol="core.py:hub", limit=1))["total"]
    assert uses == sum(text.count("hub") for text in sources.values())
    assert json.loads(session.call("health_check"))["release"] == release


def sample(sessions: list[Server], home: Path) -> list[float]:
    """The figures of SLACK, summed over all sessions. Zombies count as processes."""
    processes = [Path(f"/proc/{session.process.pid}") for session in sessions]
    statuses = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            statuses[process] = dict(re.findall(r"(\w+):\s+(\d+)", (process / "status").read_text()))
        except OSError:
            continue
    processes += [process for process, status in statuses.items() if Path("/proc", status["PPid"]) in processes]
    descriptors = [file.read_text() for process in processes for file in (process / "fdinfo").iterdir()]
    return [
        len(processes),
        sum(int(statuses[process]["Threads"]) for process in processes),
        len(descriptors),
        sum(text.count("inotify wd:") for text in descriptors),
        sum(int(statuses[process].get("RssAnon", 0)) for process in processes) // 1024,
        sum(1 for folder in (".cache", ".local", "prefix") for _ in (home / folder).rglob("*")),
        sum(file.stat().st_size for file in (home / ".cache").rglob("*")) // 1024,
    ]


def main(minutes: float) -> None:
    random.seed(1)
    with scratch_home(LATHE_REPLY_CHARS="1000000") as env, ExitStack() as stack:
        home = Path(env["HOME"])
        project = home / "project"
        project.mkdir()
        lathe, other = install_two_releases(env)
        release = (home / "prefix/current").resolve().name

        def git(*arguments: str) -> None:
            run(["git", "-c", "user.name=soak", "-c", "user.email=soak@example.invalid", *arguments], env=env, cwd=project)

        def switch(*arguments: str) -> None:
            git("add", "-A")
            git("commit", "-q", "--allow-empty", "-m", "step")
            git("switch", "-q", *arguments)

        (project / "core.py").write_text("def hub(): ...\n")
        for number in range(MODULES):
            write_module(project, number, 0)
        git("init", "-q")
        switch("-c", "side")
        serve = [str(lathe), "mcp", "serve", "--json"]
        sessions = [stack.enter_context(Server(serve, env=env, cwd=project)) for _ in range(SESSIONS)]

        samples: list[list[float]] = []
        started = time.monotonic()
        for step in itertools.count(1):
            elapsed = (time.monotonic() - started) / 60
            number = random.randrange(MODULES)
            if elapsed >= minutes * (len(samples) + 1) / SAMPLES:
                time.sleep(1)  # Workers that a promote replaced get time to end.
                samples.append([elapsed, step, *sample(sessions, home)])
                if len(samples) == SAMPLES:
                    break
            # The last half has no promote, since a new worker would hide what the old one leaked.
            if step % 30 == 0 and elapsed < minutes / 2:
                release, other = other, release
                run([lathe, "deploy", "promote", release], env=env, cwd=project)
            elif step % 7 == 0:
                switch("-")
            elif step % 5 == 0:
                (project / f"p{number % 10}/m{number}.py").unlink(missing_ok=True)
            else:
                write_module(project, number, step)
            sources = {str(path.relative_to(project)): path.read_text() for path in project.glob("p*/*.py")}
            for session in random.sample(sessions, 4):
                check(session, sources, release)
            time.sleep(PAUSE_SECONDS)

    table(["minutes", "steps", *SLACK], samples)
    for column, (name, slack) in enumerate(SLACK.items(), 2):
        settled = max(row[column] for row in samples[:-3])
        assert min(row[column] for row in samples[-2:]) <= settled + slack, f"{name} grew"


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 20)
