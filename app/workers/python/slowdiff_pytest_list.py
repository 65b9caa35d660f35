"""Lists a suite's benchmarks for slowdiff_pytest, and says why a test or a module ended."""

from __future__ import annotations

import json
import os
from typing import Any

import pytest
from slowdiff_pytest_ids import TestIds


def reason_of(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2]).replace("Skipped: ", "", 1)
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash and crash.message:
        return f"{crash.message.splitlines()[0]} ({os.path.basename(crash.path)}:{crash.lineno})"
    lines = str(report.longrepr).splitlines()
    errors = [line[1:].strip() for line in lines if line[:2] == "E "]
    return errors[-1] if errors else "".join(lines[:1]) or "it failed"


def tail_of(report: Any) -> str:
    return "\n".join(report.longreprtext.splitlines()[-12:]) if report.failed else ""


def turn_benchmarks_on(config: Any) -> bool:
    """Returns whether they were on. pytest-benchmark has by now weighed its options, from wherever
    they came, and whatever a conftest.py did to them."""
    session = getattr(config, "_benchmarksession", None)
    if session is None:
        return False
    were_on = not session.skip and not session.disabled
    session.skip = session.disabled = False
    return were_on


def obstacle_in(config: Any) -> str:
    """Why the `benchmark` fixture is not one that slowdiff can drive."""
    if config.getoption("codspeed", False):
        return "pytest-codspeed times it; install pytest-benchmark, and leave --codspeed out"
    if not hasattr(config, "_benchmarksession"):
        return "pytest-benchmark is not loaded; install it beside this pytest"
    return ""


class Lister:
    """Writes the tests as pytest-benchmark writes its results, for the same importer."""

    def __init__(self, path: str, ids: TestIds) -> None:
        self.path, self.ids = path, ids
        self.uncollected: list[dict[str, object]] = []

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session: Any) -> None:
        option = session.config.getoption
        are_on = turn_benchmarks_on(session.config) or option("codspeed", False)
        self.enabled = are_on and not option("collectonly") and not option("setuponly", False)

    def pytest_collectreport(self, report: Any) -> None:
        if report.passed:
            return
        reason = reason_of(report)
        if reason.startswith("ModuleNotFoundError"):
            reason += "; install it, or have --build generate it"
        self.uncollected.append(
            {
                "id": report.nodeid,
                "skipped": report.skipped,
                "reason": reason,
                "traceback": tail_of(report),
            }
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool:
        tests = [
            {"fullname": name, "params": self.params_of(item), "stats": {"mean": 1}}
            for name, item in self.ids.benchmarks(session).items()
        ]
        listed = {
            "benchmarks": tests,
            "uncollected": self.uncollected,
            "enabled": self.enabled,
            "obstacle": obstacle_in(session.config),
        }
        with open(self.path, "w") as file:
            json.dump(listed, file)
        return True

    def params_of(self, item: Any) -> dict[str, object]:
        def plain(value: object) -> object:
            if isinstance(value, str):
                return self.ids.steady(value.encode(errors="backslashreplace").decode())
            return value if isinstance(value, (int, float, type(None))) else "UNSERIALIZABLE"

        params = item.callspec.params if hasattr(item, "callspec") else {}
        return {name: plain(value) for name, value in params.items()}
