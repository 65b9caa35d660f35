"""Says which of pytest's tests are benchmarks, under ids that two checkouts agree on."""

from __future__ import annotations

import os
import re
import tempfile
import types
from pathlib import Path
from typing import Any, Iterator


def fixtures_named_in(function: Any, seen: set[object]) -> Iterator[object]:
    """What it, or a global function that it names, may pass to request.getfixturevalue."""
    if not isinstance(function, types.FunctionType) or function in seen:
        return
    seen.add(function)
    yield from fixtures_named_in(getattr(function, "__wrapped__", None), seen)
    codes = [function.__code__]
    for code in codes:
        codes += (one for one in code.co_consts if isinstance(one, types.CodeType))
        if "getfixturevalue" in code.co_names:
            yield from code.co_consts
        for name in code.co_names:
            yield from fixtures_named_in(function.__globals__.get(name), seen)


class TestIds:
    """A plugin. An id may hold the checkout's path, a temporary name or an address, which differ
    between the sides and between processes."""

    def __init__(self) -> None:
        self.collected: list[Any] = []
        self.random_names: list[str] = []
        self.asks_by_name: dict[object, bool] = {}
        self.watch_temporary_names()

    def pytest_configure(self, config: Any) -> None:
        root = Path(config.rootdir)
        folders = [root, *root.parents]
        top = next((at for at, one in enumerate(folders) if (one / ".git").exists()), 0)
        self.folders = {str(one): os.path.relpath(one, root) for one in folders[: top + 1]}
        self.folders.setdefault(os.getcwd(), os.path.relpath(os.getcwd(), root))
        self.folders.setdefault(tempfile.gettempdir(), "/tmp")
        self.folders.pop("/", None)

    def watch_temporary_names(self) -> None:
        module: Any = tempfile
        self.next_name = module._RandomNameSequence.__next__

        def next_name(sequence: Any) -> str:
            self.random_names.append(self.next_name(sequence))
            return self.random_names[-1]

        module._RandomNameSequence.__next__ = next_name

    def pytest_itemcollected(self, item: Any) -> None:
        self.collected.append(item)

    def pytest_collection_finish(self) -> None:
        module: Any = tempfile
        module._RandomNameSequence.__next__ = self.next_name

    def steady(self, text: str) -> str:
        for folder in sorted(self.folders, key=len, reverse=True):
            short = self.folders[folder]
            # pytest escapes what is not ASCII.
            for spelling in (folder, folder.encode("unicode_escape").decode()):
                pattern = rf"(?<![\w.]){re.escape(spelling)}(?![\w.])"
                if short == ".":
                    text = re.sub(pattern + "/", "", text)
                text = re.sub(pattern, short.replace("\\", r"\\"), text)
        for name in self.random_names:
            text = text.replace(name, "X" * len(name))
        text = re.sub(r"(/pytest-of-[^/]+/pytest-)\d+", r"\1X", text)
        return re.sub(r"( at 0x)[0-9a-f]+>", r"\1X>", text)

    def is_benchmark(self, item: Any) -> bool:
        if "benchmark" in getattr(item, "fixturenames", ()):
            return True
        if not hasattr(item, "_fixtureinfo") or item.config.getoption("benchmark_only", False):
            return False
        fixtures = item._fixtureinfo.name2fixturedefs.values()
        for function in [item.function, *(one.func for kinds in fixtures for one in kinds)]:
            if function not in self.asks_by_name:
                named = fixtures_named_in(getattr(function, "__func__", function), set())
                self.asks_by_name[function] = "benchmark" in named
            if self.asks_by_name[function]:
                return True
        return False

    def benchmarks(self, session: Any) -> dict[str, Any]:
        """By id. One that repeats is numbered as it was collected, since a plugin may shuffle."""
        order = {id(item): at for at, item in enumerate(self.collected)}
        names: dict[int, str] = {}
        uses: dict[str, int] = {}
        for item in sorted(session.items, key=lambda item: order.get(id(item), len(order))):
            if self.is_benchmark(item):
                name = self.steady(item.nodeid)
                uses[name] = uses.get(name, 0) + 1
                names[id(item)] = name if uses[name] == 1 else f"{name} #{uses[name]}"
        return {names[id(item)]: item for item in session.items if id(item) in names}
