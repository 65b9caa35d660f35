"""Installs slowdiff outside the workspace and off the PATH, to leave the project's Python alone."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import runner

ROOT = Path(__file__).resolve().parent.parent


def released_wheel() -> str | None:
    repository = os.environ["ACTION_REPOSITORY"]
    version = re.fullmatch(r"v(\d+\.\d+\.\d+)", os.environ["ACTION_REF"])
    if not repository or not version:
        return None
    release = f"{os.environ['GITHUB_SERVER_URL']}/{repository}/releases/download/{version[0]}"
    return f"{release}/slowdiff-{version[1]}-py3-none-manylinux_2_28_{platform.machine()}.whl"


def install(package: str) -> Path | None:
    folder = Path(tempfile.mkdtemp(prefix="slowdiff-", dir=os.environ["RUNNER_TEMP"]))
    # Isolated, since the current folder holds the pull request's files.
    if subprocess.run([sys.executable, "-I", "-m", "venv", folder]).returncode != 0:
        runner.fail("Python cannot make an environment. In a container, install python3-venv.")
    done = subprocess.run([folder / "bin/pip", "install", "-q", "--no-deps", "--", package])
    return folder / "bin/slowdiff" if done.returncode == 0 else None


def build() -> Path:
    runner.say("notice", "No released wheel fits this ref, so slowdiff is built, in some minutes.")
    # Without CI, a newer compiler's warnings are no errors.
    subprocess.run([ROOT / "dev", "build"], env={**os.environ, "CI": ""}, check=True)
    return ROOT / "build/slowdiff"


def main() -> None:
    runner.pull_request()  # before anything in the workspace is installed or run
    if package := os.environ["PACKAGE"]:
        program = install(package) or runner.fail("pip could not install `package`; see the log.")
    else:
        wheel = released_wheel()
        program = (install(wheel) if wheel else None) or build()
    runner.set_output("program", program)


if __name__ == "__main__":
    main()
