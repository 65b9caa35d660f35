"""The user's code as a __main__ module: in the worker, and in a child that is not forked."""

from __future__ import annotations

import ast
import importlib.util
import itertools
import linecache
import os
import sys
import types
from importlib.machinery import ModuleSpec
from typing import Any

DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
# No program can be started with a variable of over 128 KiB.
MOST_SOURCE_BYTES = 130_000


def parse(source: str, name: str) -> ast.Module:
    # With the source in the cache, tracebacks show the user's lines.
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    return ast.parse(source, name)


def become_main(setup: str, stmt: str) -> dict[str, Any]:
    """Gives the user's code a __main__ of its own, so that what it defines can be pickled."""
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    if len(os.fsencode(setup + stmt)) <= MOST_SOURCE_BYTES:
        module.__spec__ = ModuleSpec("slowdiff_child", None)
        os.environ.update(SLOWDIFF_SETUP=setup, SLOWDIFF_STMT=stmt)
    return vars(module)


def is_installed(module: str) -> bool:
    package = module.partition(".")[0]
    if package in sys.modules:
        return True
    spec = importlib.util.find_spec(package)
    origin = (spec and spec.origin) or ""
    is_standard = origin.startswith(("built-in", "frozen", os.path.dirname(os.__file__) + "/"))
    return is_standard or "-packages/" in origin


def imports_installed(statement: ast.stmt) -> bool:
    """The user's own modules are left out: they may write files as they are imported."""
    if isinstance(statement, ast.ImportFrom):
        return statement.level == 0 and is_installed(statement.module or "")
    return isinstance(statement, ast.Import) and all(is_installed(n.name) for n in statement.names)


def import_packages(setup: str) -> None:
    """Runs the imports that a set-up begins with, so that it will find them done."""
    for statement in itertools.takewhile(imports_installed, parse(setup, "<setup>").body):
        exec(compile(ast.Module([statement], []), "<setup>", "exec"), {})


def only_defines(statement: ast.stmt) -> bool:
    assigns = isinstance(statement, (ast.Assign, ast.AnnAssign))
    calls = any(isinstance(node, ast.Call) for node in ast.walk(statement))
    return isinstance(statement, DEFINITIONS) or (assigns and not calls)


class StartsProcess(BaseException):
    """Not an Exception, so that the user's handlers let it through."""


def refuse_to_start(_: object) -> None:
    raise StartsProcess


def run_in_child(statement: ast.stmt, name: str, namespace: dict[str, Any]) -> bool:
    """Returns whether it tried to start a process."""
    try:
        exec(compile(ast.Module([statement], []), name, "exec"), namespace)
    except StartsProcess:
        return True
    except Exception as error:  # as from set_start_method or mkdir, which the parent has done
        print(f"a child process skipped {name}:{statement.lineno}: {error!r}", file=sys.stderr)
    return False


def rebuild_main(setup: str, stmt: str) -> types.ModuleType:
    """Runs the set-up again, as multiprocessing would a script. Its first process stands for the
    guard that a script has: what follows may wait for that process, so only definitions are run."""
    from multiprocessing.process import BaseProcess

    module = sys.modules["__main__"]
    namespace = vars(module)
    del namespace["__getattr__"]
    process_class: Any = BaseProcess
    start, process_class.start = process_class.start, refuse_to_start
    past_guard = False
    for statement in parse(setup, "<setup>").body:
        if not past_guard or only_defines(statement):
            past_guard |= run_in_child(statement, "<setup>", namespace)
    for statement in parse(stmt, "<stmt>").body:
        if isinstance(statement, DEFINITIONS):
            run_in_child(statement, "<stmt>", namespace)
    process_class.start = start
    return module
