"""The corpora, what is asked about each, and scratch copies of them."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import LATHE, Command, Server, corpus, run, scratch_home


@dataclass
class Corpus:
    source: str
    language: str
    # Each gives a file to outline, a name to search and a symbol to look up. The verbs work on the first, a function.
    addresses: str
    # A file in `language` with a function named `{}`.
    function: str = "\ndef {}(): ...\n"
    # What the verbs that parse or resolve all of a folder are given.
    folder: str = "."
    # A module that can be moved.
    module: str = ""
    # Where the project lies in the source.
    top: str = "."

    @property
    def symbols(self) -> list[tuple[str, str]]:
        return [(address.partition(":")[0], address.partition(":")[2]) for address in self.addresses.split()]


DJANGO = """django/urls/base.py:reverse django/db/models/base.py:Model.save django/db/models/query.py:QuerySet.filter
    django/forms/fields.py:Field.clean django/dispatch/dispatcher.py:Signal.send django/utils/text.py:slugify
    django/shortcuts.py:get_object_or_404 django/utils/safestring.py:mark_safe"""
H11 = """h11/_headers.py:get_comma_header h11/_connection.py:Connection.send h11/_util.py:bytesify
    h11/_readers.py:maybe_read_from_IDLE_client h11/_writers.py:write_headers h11/_state.py:ConnectionState.process_event
    h11/_receivebuffer.py:ReceiveBuffer.maybe_extract_lines h11/_events.py:Request"""
GO_TOOLS = """go/ast/astutil/enclosing.go:PathEnclosingInterval go/packages/packages.go:Load go/ssa/create.go:NewProgram
    go/ast/inspector/inspector.go:Inspector.Preorder go/analysis/analysis.go:Pass.Reportf txtar/archive.go:Parse
    go/types/typeutil/callee.go:StaticCallee go/loader/loader.go:Config.Load"""
LINUX = """kernel/sched/wait.c:prepare_to_wait fs/open.c:filp_open mm/util.c:kstrdup net/core/skbuff.c:skb_clone
    kernel/locking/mutex.c:mutex_trylock lib/idr.c:idr_alloc drivers/base/core.c:device_add kernel/kthread.c:kthread_stop"""
CORPORA = {
    "small": Corpus("pypi:h11==0.16.0", "python", H11, module="h11/_util.py"),
    "django": Corpus("django", "python", DJANGO, module="django/utils/text.py"),
    "unseen": Corpus(
        "deb:golang-golang-x-tools-dev",
        "go",
        GO_TOOLS,
        "\nfunc {}() {{}}\n",
        top="usr/share/gocode/src/golang.org/x/tools",
    ),
    "linux": Corpus("linux", "c", LINUX, "\nvoid {}(void) {{}}\n", folder="kernel"),
    "tenfold": Corpus("django", "python", DJANGO, module="django/utils/text.py"),
}


@dataclass
class Project:
    """A copy of a corpus in git, with a home of its own."""

    name: str
    corpus: Corpus
    tree: Path
    env: dict[str, str]

    @property
    def home(self) -> Path:
        return Path(self.env["HOME"])

    @property
    def options(self) -> dict[str, Any]:
        return {"cwd": self.tree, "env": self.env}

    def run(self, *command: str | Path) -> str:
        return run(command, **self.options)

    def lathe(self, *arguments: str | Path) -> str:
        return self.run(LATHE, *arguments)

    def serve(self, *arguments: str, binary: str | Path = LATHE) -> Server:
        return Server([binary, "mcp", "serve", *arguments], **self.options)

    def commit(self) -> None:
        steps: list[Command] = [["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", self.name]]
        for step in steps:
            self.run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", *step)

    def restore(self) -> None:
        self.run("git", "checkout", "-q", ".")
        self.run("git", "clean", "-qffdx")

    @contextmanager
    def appending(self, path: str, text: str) -> Iterator[None]:
        original = (self.tree / path).read_bytes()
        (self.tree / path).write_bytes(original + text.encode())
        try:
            yield
        finally:
            (self.tree / path).write_bytes(original)


@contextmanager
def checked_out(name: str) -> Iterator[Project]:
    with scratch_home() as env, scratch_home() as other:
        project = Project(name, CORPORA[name], Path(other["HOME"], "project"), env)
        source = corpus(project.corpus.source)
        if project.corpus.top == ".":
            run(["git", "clone", "-q", "--shared", source, project.tree], env=env)
        else:
            shutil.copytree(source / project.corpus.top, project.tree, symlinks=True)
            project.commit()
        os.sync()  # Or else the first figures pay for writing the copy.
        yield project
