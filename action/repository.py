"""The workspace's repository, and the commit in it that a pull request is compared with."""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import runner

FETCH_ATTEMPTS = 3


def run_git(*words: str) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"}
    return subprocess.run(
        ["git", *words], capture_output=True, text=True, errors="replace", env=environment
    )


def git(*words: str) -> str | None:
    done = run_git(*words)
    return done.stdout.strip() if done.returncode == 0 else None


def commit_of(name: str) -> str | None:
    return git("rev-parse", "--quiet", "--verify", name + "^{commit}")


def trust_other_owners() -> None:
    """For this step alone. Submodules and checkouts are repositories too, so no path is named."""
    home = Path(os.environ.get("HOME", "/"))
    folder = Path(os.environ.get("XDG_CONFIG_HOME", home / ".config"))
    chosen = os.environ.get("GIT_CONFIG_GLOBAL")
    settings = str(Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]), "gitconfig"))
    for path in [chosen] if chosen else [folder / "git/config", home / ".gitconfig"]:
        git("config", "--file", settings, "--add", "include.path", str(path))
    git("config", "--file", settings, "safe.directory", "*")
    os.environ["GIT_CONFIG_GLOBAL"] = settings


def open_workspace() -> None:
    try:
        done = run_git("rev-parse", "--git-dir")
    except FileNotFoundError:
        runner.fail("git is not installed. Install it in a step before actions/checkout.")
    # In a container job, the workspace belongs to the runner's user and not to ours.
    if "safe.directory" in done.stderr:
        trust_other_owners()
        done = run_git("rev-parse", "--git-dir")
    if "not a git repository" in done.stderr:
        runner.fail("There is no repository here. Run actions/checkout before slowdiff.")
    if done.returncode != 0:
        runner.fail(f"git cannot open the workspace: {done.stderr.strip()}")


def fetch_history(head: str) -> None:
    """In a shallow clone git may give no merge base, or a wrong one."""
    is_shallow = git("rev-parse", "--is-shallow-repository") == "true"
    if not is_shallow and commit_of(head):
        return
    for attempt in range(FETCH_ATTEMPTS):
        time.sleep(attempt)
        done = run_git("fetch", "--no-tags", *["--unshallow"] * is_shallow, "origin", head)
        if done.returncode == 0:
            return
    runner.fail(
        "The history could not be fetched. Give actions/checkout `fetch-depth: 0`.\n"
        + done.stderr.strip()
    )


def fetched(commit: str) -> str | None:
    if not commit_of(commit):
        git("fetch", "--no-tags", "origin", commit)
    return commit_of(commit)


def target_commits(request: Any) -> list[str]:
    """The event's base.sha may be older than commits of the target that the head has merged."""
    head = request["head"]["sha"]
    # For this event, GITHUB_SHA is the head merged into its target.
    merge = os.environ.get("GITHUB_SHA", head)
    if merge != head and fetched(merge) and commit_of(f"{merge}^2") == head:
        return [f"{merge}^1"]
    targets = [fetched(request["base"]["sha"])]
    if branch := request["base"].get("ref"):
        tracking = f"refs/remotes/origin/{branch}"
        git("fetch", "--no-tags", "origin", f"+refs/heads/{branch}:{tracking}")
        # Once the pull request is merged, the branch would have the head compared with itself.
        if git("merge-base", "--is-ancestor", head, tracking) is None:
            targets.append(commit_of(tracking))
    return [target for target in targets if target]


def merge_base(request: Any) -> str:
    head = request["head"]["sha"]
    fetch_history(head)
    return git("merge-base", head, *target_commits(request)) or runner.fail(
        "The merge base could not be fetched. Give actions/checkout `fetch-depth: 0`."
    )
