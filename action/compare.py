"""Measures the pull request against its merge base, and writes the summary and annotations."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import repository
import runner
from annotate import annotate

OUTPUTS = ("diff.json", "diff.md", "diff.xml", "diff.html")


def main() -> None:
    request = runner.pull_request()
    head = request["head"]["sha"]
    repository.open_workspace()
    base = repository.merge_base(request)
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
        annotate(json.loads((results / "diff.json").read_bytes()), head, done.returncode)


if __name__ == "__main__":
    main()
