"""A cold index beside ast-grep's parse of the same files. `LANGUAGE FOLDER` measures any tree, such as Linux's."""

import shutil
import sys
from pathlib import Path

from harness import LATHE, Command, corpus, npm, run, scratch_home, table, wall_and_peak

EXTENSIONS = {"c": ["c", "h"], "cpp": ["cpp", "cc"], "kotlin": ["kt"], "csharp": ["cs"], "php": ["php"], "ruby": ["rb"]}
CORPORA = {
    "c": "deb:linux-libc-dev",
    "cpp": "npm:react-native@0.81.0",
    "kotlin": "npm:react-native@0.81.0",
    "csharp": "pypi:pythonnet==3.0.5",
    "php": "deb:php-twig",
    "ruby": "deb:ruby-rack",
}


def measure(language: str, source: Path) -> list[object]:
    with scratch_home() as env:
        root = Path(env["HOME"], "project")
        files = [path for ending in EXTENSIONS[language] for path in source.rglob(f"*.{ending}") if path.is_file()]
        for path in files:
            (root / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, root / path.relative_to(source))
        kind = "line_comment" if language == "kotlin" else "comment"
        rule = f"{{id: none, language: {language}, rule: {{kind: {kind}, regex: no_such_name}}}}"
        scan: Command = [npm("@ast-grep/cli@0.51.1") / "ast-grep", "scan", "--inline-rules", rule, "."]
        run(scan, cwd=root, env=env)
        parse, _ = wall_and_peak(scan, cwd=root, env=env)
        index, peak = wall_and_peak([LATHE, "index"], cwd=root, env=env)
    return [language, len(files), parse, index, index / parse, peak]


trees = {sys.argv[1]: Path(sys.argv[2])} if sys.argv[1:] else {name: corpus(spec) for name, spec in CORPORA.items()}
table(["language", "files", "ast-grep, s", "lathe, s", "ratio", "peak MiB"], [measure(*tree) for tree in trees.items()])
