"""Measures the pull request against its merge base, and writes the summary and annotations."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import runner

OUTPUTS = ("diff.json", "diff.md", "diff.xml", "diff.html")


def git(*words: str) -> str | None:
    done = subprocess.run(["git", *words], capture_output=True, text=True)
    return done.stdout.strip() if done.returncode == 0 else None


def merge_base(target: str, head: str) -> str:
    """In a shallow clone git may give none, or a wrong one."""
    is_shallow = git("rev-parse", "--is-shallow-repository")
    if is_shallow is None:
        runner.fail("There is no repository here. Run actions/checkout before slowdiff.")
    if is_shallow == "true" or not git("merge-base", target, head):
        depth = ["--unshallow"] if is_shallow == "true" else []
        git("fetch", "--no-tags", *depth, "origin", target, head)
    return git("merge-base", target, head) or runner.fail(
        "The merge base could not be fetched. Give actions/checkout `fetch-depth: 0`."
    )


def annotate(case: Any, head: str) -> None:
    def is_in_the_repository(finding: Any) -> bool:
        source = finding.get("source", {})
        return "line" in source and git("cat-file", "-e", f"{head}:{source['file']}") is not None

    title = f"Slower: {case['id']}"
    if placed := next(filter(is_in_the_repository, case["findings"]), None):
        source = placed["source"]
        runner.say(
            "error", placed["message"], file=source["file"], line=source["line"], title=title
        )
    else:
        causes = (finding["message"] for finding in case["findings"])
        runner.say("error", next(causes, "The job summary has the figures."), title=title)


def main() -> None:
    request = runner.pull_request()
    head = request["head"]["sha"]
    base = merge_base(request["base"]["sha"], head)
    try:
        measure = shlex.split(os.environ["MEASURE"].replace("\\\n", ""))
    except ValueError as error:
        runner.fail(f"The input `measure` cannot be split into words: {error}")

    results = Path(tempfile.mkdtemp(prefix="slowdiff-", dir=os.environ["RUNNER_TEMP"]))
    command = [os.environ["PROGRAM"], "ab", "--git", f"{base}..{head}"]
    command += [word for name in OUTPUTS for word in ("-o", str(results / name))]
    if build := os.environ["BUILD"].strip():
        command += ["--build", build]
    # The measured code has no use for the files by which a step steers the later ones.
    steering = {f"GITHUB_{name}" for name in ("ENV", "PATH", "OUTPUT", "STATE", "STEP_SUMMARY")}
    hidden = steering | {"PROGRAM", "MEASURE", "BUILD"}
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    with runner.output_stays_text():
        done = subprocess.run([*command, *measure], env=environment, stderr=subprocess.STDOUT)
    runner.set_output("exit-code", done.returncode)
    runner.set_output("results", results)

    summary = results / "diff.md"
    if not summary.exists():
        summary.write_text("slowdiff could not compare this commit. The job's log says why.\n")
    runner.append("GITHUB_STEP_SUMMARY", summary.read_text(encoding="utf-8"))
    if (results / "diff.json").exists():
        for case in json.loads((results / "diff.json").read_bytes())["cases"]:
            if case["verdict"] == "slower":
                annotate(case, head)


if __name__ == "__main__":
    main()
