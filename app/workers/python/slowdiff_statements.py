"""Prints the statements of the files that it is given, without layout, docstrings or annotations.

A line is "file", or "statement ROLE NAME PARENT FIRST LAST END IN_ELSE BOUND" and then that many
names that it binds, and its tokens. A file that does not parse has no statements.
"""

from __future__ import annotations

import ast
import sys
from typing import Any, Iterator

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
IGNORED_FIELDS = {"ctx", "annotation", "returns", "type_comment", "type_params", "kind", "simple"}
CLAUSES = ("ExceptHandler", "match_case")


def is_statement(node: object) -> bool:
    return isinstance(node, ast.stmt) or type(node).__name__ in CLAUSES


def own_parts(value: Any) -> Iterator[Any]:
    """The nodes and values under a statement, but for the statements inside it."""
    yield value
    if isinstance(value, ast.Constant):
        yield f"={value.value!r}"
    elif isinstance(value, ast.AST):
        for name, field in ast.iter_fields(value):
            for part in field if isinstance(field, list) else [field]:
                if name not in IGNORED_FIELDS and part is not None and not is_statement(part):
                    yield from own_parts(part)
        yield ")"


def bound_by(node: object) -> str | None:
    if isinstance(node, (ast.Name, ast.Attribute)) and isinstance(node.ctx, ast.Store):
        return node.id if isinstance(node, ast.Name) else node.attr
    if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.ExceptHandler)):
        return node.name
    if isinstance(node, ast.alias):
        return node.asname
    return node.arg if isinstance(node, ast.arg) else None


def does_nothing(node: ast.AST) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    marks = getattr(node, "decorator_list", ())
    is_overload = any(getattr(one, "id", getattr(one, "attr", "")) == "overload" for one in marks)
    return is_docstring or is_overload or (isinstance(node, ast.AnnAssign) and node.value is None)


def token_of(part: object) -> str:
    if isinstance(part, ast.AST):
        return "(" + type(part).__name__.replace("AnnAssign", "Assign")
    return str(part)


def describe(node: Any, parent: int, rows: list[list[object]], in_else: bool = False) -> None:
    parts = list(own_parts(node))
    inner = [child for child in ast.iter_child_nodes(node) if is_statement(child)]
    placed = [part for part in parts if hasattr(part, "lineno")]
    first = min(part.lineno for part in placed)
    own = [part for part in placed if part is not node or not inner]
    last = max([part.end_lineno for part in own] + [getattr(node, "lineno", first)])
    role = "function" if isinstance(node, FUNCTIONS) else "loop" if isinstance(node, LOOPS) else ""
    role = "scope" if isinstance(node, ast.ClassDef) else role
    name = node.name if role in ("function", "scope") else ""
    bound = [name for name in map(bound_by, parts) if name]
    end = getattr(node, "end_lineno", last)
    index = len(rows)
    place = [parent, first, last, end, int(in_else)]
    rows.append([role, name, *place, len(bound), *bound, *map(token_of, parts)])
    for child in inner:
        if not does_nothing(child):
            describe(child, index, rows, child in getattr(node, "orelse", ()))


def statements_in(path: str) -> list[list[object]]:
    rows: list[list[object]] = []
    try:
        with open(path, "rb") as file:
            module = ast.parse(file.read())
        for node in module.body:
            if not does_nothing(node):
                describe(node, -1, rows)
    except (OSError, SyntaxError, ValueError, RecursionError):
        return []
    return rows


def escaped(word: object) -> str:
    return str(word).replace("%", "%25").replace(" ", "%20").replace("\n", "%0A")


if __name__ == "__main__":
    for path in sys.argv[1:]:
        rows: list[list[object]] = [["file"], *(["statement", *row] for row in statements_in(path))]
        for row in rows:
            line = " ".join(map(escaped, row)) + "\n"
            sys.stdout.buffer.write(line.encode(errors="backslashreplace"))
