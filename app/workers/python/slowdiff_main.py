"""The user's code as a __main__ module: in the worker, and in a child that is not forked."""

from __future__ import annotations

import ast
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
