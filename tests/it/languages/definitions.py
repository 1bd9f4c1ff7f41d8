"""Prints the functions, classes and top-level variables that Python's parser finds below a folder."""

import ast
import json
import sys
from pathlib import Path


def definitions(node, is_in_function=False):
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield node.name, node.lineno
    elif isinstance(node, ast.Assign | ast.AnnAssign) and not is_in_function:
        for target in getattr(node, "targets", None) or [node.target]:
            names = [
                name for name in ast.walk(target) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
            ]
            yield from ((name.id, name.lineno) for name in names)
    for child in ast.iter_child_nodes(node):
        yield from definitions(child, is_in_function or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))


root, found = Path(sys.argv[1]), {}
for path in root.rglob("*.py"):
    # This one file is invalid on purpose.
    if path.name != "tests_syntax_error.py":
        found[str(path.relative_to(root))] = list(definitions(ast.parse(path.read_bytes())))
json.dump(found, sys.stdout)
