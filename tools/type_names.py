"""Checks that no two types share a name: the linker would silently mix up their members."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator

NAMESPACE = re.compile(r"namespace ?([\w:]*) \{$")
TYPE = re.compile(r"(?:struct|class|enum class|enum) (\w+)(?: [^;(]*)? \{")


def shared_types(path: Path) -> Iterator[tuple[str, int]]:
    """The full names and lines of the types outside unnamed namespaces, in formatted code."""
    namespaces: list[str] = []
    for number, line in enumerate(path.read_text().splitlines(), start=1):
        if opened := NAMESPACE.match(line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (defined := TYPE.match(line)) and namespaces and "" not in namespaces:
            yield "::".join([*namespaces, defined[1]]), number


def check(files: list[Path]) -> bool:
    clean = True
    first_seen: dict[str, Path] = {}
    for path in files:
        for name, number in shared_types(path):
            if first_seen.setdefault(name, path) != path:
                print(f"{path}:{number}: {name} is also defined in {first_seen[name]}; rename one")
                clean = False
    return clean
