"""An annotation for each case that fails the gate or was accepted, the worst first."""

from __future__ import annotations

import math
from typing import Any

import runner
from repository import git

# GitHub drops a step's further annotations of one level.
MOST_ANNOTATIONS = 10
# In the order of their weight, with what is said where the case gives no cause.
STATES = {
    "slower": "The job summary has the figures.",
    "failed": "The job summary says why.",
    "lost": "The base ran it, and the head did not.",
    "unresolved": "It may be much slower. Raise --budget in `measure`, or use a quieter runner.",
    "suspect": "It probably did not measure what was meant. The job summary says why.",
    "removed": "The head lacks it, so it was not measured. If that is meant, leave `removed` out "
    "of --fail-on in `measure`.",
}
# What "slower" means for a metric that is no time.
GROWTH = {
    "memory": "more memory",
    "gpu_memory": "more memory",
    "local_bytes": "more local memory",
    "registers": "more registers",
    "shared_bytes": "more shared memory",
    "code_bytes": "more code",
    "occupancy": "lower occupancy",
}
GATE_CONDITION = 4  # the exit code


def state_of(case: Any) -> str | None:
    return next((state for state in STATES if case["verdict"] == state or case.get(state)), None)


def is_accepted(case: Any) -> bool:
    return bool(case.get("accepted")) and case["verdict"] != "failed"


def rows_of(diff: Any) -> list[Any]:
    """Each case, and each other metric of it that is gated."""
    rows = [{"metric": diff.get("metric"), **case} for case in diff["cases"]]
    for case in diff["cases"]:
        for name, other in case.get("metrics", {}).items():
            if other.get("gated"):
                names = {"id": f"{case['id']} ({name})", "metric": name}
                rows.append({**other, **names, "accepted": case.get("accepted")})
    return rows


def rank_of(case: Any) -> tuple[int, float]:
    # A rate falls as it gets worse, and a change from 0 has no ratio.
    size = abs(math.log(case["ratio"])) if case.get("ratio") else math.inf
    return list(STATES).index(state_of(case) or ""), -size


def annotate_case(level: str, case: Any, head: str) -> None:
    def is_in_the_repository(finding: Any) -> bool:
        source = finding.get("source", {})
        return "line" in source and git("cat-file", "-e", f"{head}:{source['file']}") is not None

    state, findings = state_of(case) or "", case.get("findings", [])
    words = GROWTH.get(case["metric"], state) if state == "slower" else state
    title = f"{words.capitalize()}{' (accepted)' if is_accepted(case) else ''}: {case['id']}"
    if placed := next(filter(is_in_the_repository, findings), None):
        source = placed["source"]
        runner.say(level, placed["message"], file=source["file"], line=source["line"], title=title)
    elif state == "slower" and findings:
        runner.say(level, findings[0]["message"], title=title)
    else:
        reason = case.get("reason") if state in ("failed", "lost") else None
        runner.say(level, reason or STATES[state], title=title)


def annotate(diff: Any, head: str, exit_code: int) -> None:
    def level_of(case: Any) -> str:
        if is_accepted(case):
            return "notice"
        # Under another exit code, --fail-on may have let the case pass.
        fails = state_of(case) in ("slower", "failed") or exit_code == GATE_CONDITION
        return "error" if fails else "warning"

    ranked = sorted(filter(state_of, rows_of(diff)), key=rank_of)
    left_out = 0
    for level in ("error", "warning", "notice"):
        cases = [case for case in ranked if level_of(case) == level]
        # The last notice is kept for saying what was left out.
        room = MOST_ANNOTATIONS - (level == "notice")
        left_out += len(cases[room:])
        for case in cases[:room]:
            annotate_case(level, case, head)
    if left_out:
        runner.say("notice", f"GitHub has no room for {left_out} more. The job summary has them.")
