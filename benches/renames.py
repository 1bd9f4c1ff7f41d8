"""Random renames and module moves in real packages, each followed by the compiler or the package's tests.

usage: renames.py RENAMES MOVES [LANGUAGE...]
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from harness import LATHE, Command, conda, corpus, npm, pip, run, scratch_home, table

TSCONFIG = {"strict": True, "noEmit": True, "skipLibCheck": True, "target": "esnext", "moduleResolution": "bundler"}


@dataclass
class Package:
    corpus: str
    inside: str
    """The folder of the corpus that is the project."""
    sources: str
    """The files whose symbols are renamed."""
    check: Callable[[Path], Command]
    """Given a scratch folder, the command that must keep passing."""
    moves: bool = False


def rustc(edition: str) -> Callable[[Path], Command]:
    compiler = Path(run(["rustc", "--print", "sysroot"]).strip(), "bin/rustc")
    flags = [
        "--edition",
        edition,
        "--test",
        "--emit=metadata",
        "-Awarnings",
        '--cfg=feature="std"',
        '--cfg=feature="string"',
    ]
    return lambda scratch: [compiler, *flags, "--out-dir", scratch, "src/lib.rs"]


def tsc(_: Path) -> Command:
    Path("tsconfig.json").write_text(json.dumps({"compilerOptions": TSCONFIG, "include": ["src"]}))
    Path("src/process.d.ts").write_text("declare const process: any\n")
    return [npm("typescript@7") / "tsc"]


def lax_tsc(scratch: Path) -> Command:
    Path("src/node.d.ts").write_text("declare const global: any\ndeclare function setTimeout(f: any, ms?: any): any\n")
    return [*tsc(scratch), "--target", "es2025", "--strict", "false"]


def pytest(_: Path) -> Command:
    return [pip("pytest") / "python", "-B", "-m", "pytest", "-qx", "-p", "no:cacheprovider"]


def go_test(_: Path) -> Command:
    """Compiles the packages and their tests, and runs none."""
    return [conda("go-nocgo") / "go", "test", "-vet=off", "-exec=true", "./..."]


def javac(module: str) -> Callable[[Path], Command]:
    quick = "-J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -nowarn"
    return lambda out: ["sh", "-c", f"javac {quick} -d {out} --patch-module {module}=. $(find . -name '*.java')"]


PACKAGES = {
    "rust": Package("crate:regex-lite@0.1.7", "", "src/**/*.rs", rustc("2021"), moves=True),
    "typescript": Package("npm:@tanstack/query-core@5.90.2", "", "src/**/*.ts", tsc, moves=True),
    "python": Package("pypi:h11==0.16.0", "", "h11/*.py", pytest, moves=True),
    "go": Package(
        "deb:golang-github-burntsushi-toml-dev", "usr/share/gocode/src/github.com/BurntSushi/toml", "**/*.go", go_test
    ),
    "rust-2": Package("crate:roxmltree@0.20.0", "", "src/**/*.rs", rustc("2021"), moves=True),
    "typescript-2": Package("npm:mobx@6.13.7", "", "src/**/*.ts", lax_tsc, moves=True),
    "python-2": Package("pypi:pathspec==0.12.1", "", "pathspec/**/*.py", pytest, moves=True),
    "java": Package("deb:openjdk-17-source", "jdk.httpserver", "**/*.java", javac("jdk.httpserver")),
}


class Trial:
    """A copy of a package, as the working directory."""

    def __init__(self, package: Package, scratch: Path, environment: dict[str, str]) -> None:
        self.environment = environment
        source, root = corpus(package.corpus), scratch / package.inside / "project"
        if archive := next(source.rglob("src.zip"), None):
            with zipfile.ZipFile(archive) as modules:
                wanted = [name for name in modules.namelist() if name.startswith(package.inside + "/")]
                modules.extractall(source := scratch / "unpacked", wanted)
        shutil.copytree(source / package.inside, root, ignore=shutil.ignore_patterns(".git", "build", "__tests__"))
        os.chdir(root)
        self.files = sorted(str(path) for path in Path().glob(package.sources))
        self.check = package.check(scratch)
        assert not self.breakage(), self.breakage()

    def lathe(self, *arguments: str) -> Any:
        done = subprocess.run([LATHE, "--json", *arguments], env=self.environment, capture_output=True, check=False)
        return json.loads(done.stdout)

    def breakage(self) -> str:
        done = subprocess.run(self.check, env=self.environment, capture_output=True, text=True, check=False)
        return (done.stdout + done.stderr)[-600:] if done.returncode else ""

    def renames(self, dice: random.Random) -> Iterator[list[str]]:
        symbols = [symbol for file in self.files for symbol in self.lathe("outline", file)["symbols"]]
        for symbol in dice.sample(symbols, len(symbols)):
            name = symbol["name"]
            line = Path(symbol["path"]).read_text().split("\n")[symbol["line"] - 1]
            if name.isidentifier() and (found := re.search(rf"\b{name}\b", line)):
                address = f"{symbol['path']}:{symbol['line']}:{found.start() + 1}"
                yield ["symbol", address, name + ("_ZQ" if name.isupper() else "Zq")]

    def moves(self, dice: random.Random) -> Iterator[list[str]]:
        """Under a new name, in the same folder, a new one, or another module's."""
        roots = {"lib", "main", "mod", "__init__", "__main__"}
        modules = [Path(file) for file in self.files if Path(file).stem not in roots and ".d." not in file]
        while True:
            old = dice.choice(modules)
            folder = dice.choice([old.parent, old.parent / "inner", dice.choice(modules).parent])
            yield ["module", str(old), str(folder / f"{old.stem}_zq{old.suffix}")]

    def attempt(self, edit: list[str]) -> str:
        error = self.lathe("rename", *edit).get("error")
        if error:
            print(*edit, error["code"], error["message"][:300], file=sys.stderr)
            return "asked" if error["code"] == "UNRESOLVED" else "refused"
        breakage = self.breakage()
        assert self.lathe("edit", "undo")["applied"]
        if breakage:
            print(*edit, "BROKE", breakage, file=sys.stderr)
        return "broke" if breakage else "applied"


def main(renames: int, moves: int, languages: list[str]) -> None:
    rows = []
    for language in languages or PACKAGES:
        package = PACKAGES[language]
        with scratch_home() as environment, tempfile.TemporaryDirectory() as scratch:
            trial = Trial(package, Path(scratch), environment)
            plans = [("renames", trial.renames, renames), ("moves", trial.moves, moves if package.moves else 0)]
            for kind, edits, count in filter(lambda plan: plan[2], plans):
                results = Counter(map(trial.attempt, islice(edits(random.Random(1)), count)))
                counts = [results[result] for result in ("applied", "broke", "asked", "refused")]
                rows.append([language, package.corpus, f"{results.total()} {kind}", *counts])
    table(["Language", "Package", "Tried", "Applied, passes", "Applied, broke", "Decision asked", "Refused"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
