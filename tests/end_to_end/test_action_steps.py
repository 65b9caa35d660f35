"""Single steps of the Action, where GitHub or the workspace is awkward."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
import sample_documents as samples
from conftest import ROOT, Slowdiff
from mock_github import THREAD, WRITER, Fault, GitHub

# Runs a step, and prints each wait in place of waiting.
WITHOUT_WAITS = """
import runpy, sys, time
time.sleep = lambda seconds: seconds and print("waits", round(seconds))
sys.path.insert(0, sys.argv[1])
runpy.run_module(sys.argv[2], run_name="__main__")
"""


class Workspace:
    """A repository whose pull request has merged a commit of main that its event does not know."""

    def __init__(self, temp: Path) -> None:
        self.temp, self.folder = temp, temp / "origin"
        self.folder.mkdir()
        self.git("init", "-qb", "main")
        self.stale = self.commit("first")
        self.git("branch", "topic")
        self.main = self.commit("a slowdown on main")
        self.git("checkout", "-q", "topic")
        self.commit("the pull request")
        self.git("merge", "-q", "--no-edit", "main")
        self.head = self.git("rev-parse", "HEAD")
        self.git("checkout", "-qb", "merge", "main")
        self.git("merge", "-q", "--no-ff", "--no-edit", "topic")
        self.merge = self.git("rev-parse", "HEAD")

    def git(self, *words: str) -> str:
        argv = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
        return subprocess.check_output(argv, cwd=self.folder, text=True).strip()

    def commit(self, subject: str) -> str:
        self.git("commit", "-q", "--allow-empty", "-m", subject)
        return self.git("rev-parse", "HEAD")

    def clone(self, *options: str) -> None:
        self.git("clone", "-q", *options, f"file://{self.folder}", str(self.temp / "clone"))
        self.folder = self.temp / "clone"

    def step(self, name: str, **variables: object) -> list[str]:
        event = {
            "number": 7,
            "base": {"sha": self.stale, "ref": "main"},
            "head": {"sha": self.head},
        }
        (self.temp / "event").write_text(json.dumps({"pull_request": event}))
        files = {f"GITHUB_{file}": self.temp / file for file in ("OUTPUT", "STEP_SUMMARY")}
        given = {
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": self.temp / "event",
            "GITHUB_REPOSITORY": "owner/project",
            "GITHUB_SHA": self.merge,
            "RUNNER_TEMP": self.temp,
            "no_proxy": "127.0.0.1",
            **files,
            **variables,
        }
        argv = [sys.executable, "-B", "-c", WITHOUT_WAITS, str(ROOT / "action"), name]
        env = {**os.environ, **{key: str(value) for key, value in given.items()}}
        return subprocess.check_output(argv, cwd=self.folder, env=env, text=True).splitlines()

    def compare(self, script: str, **variables: object) -> list[str]:
        """`script` stands for slowdiff."""
        program = self.temp / "program"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        return self.step("compare", PROGRAM=program, MEASURE="", BUILD="", **variables)

    def comment(self, github: GitHub) -> list[str]:
        (self.temp / "diff.md").write_text("Verdict: slower")
        given = {"TOKEN": WRITER, "KEY": "key", "RESULTS": self.temp}
        return self.step("comment", GITHUB_API_URL=github.url, **given)


@pytest.fixture
def workspace(tmp_path: Path) -> Workspace:
    return Workspace(tmp_path)


@pytest.fixture
def github() -> Iterator[GitHub]:
    with GitHub() as server:
        yield server
        server.shutdown()


@pytest.mark.parametrize("clone", [(), ("--depth=1",), ("--depth=1", "--branch=topic")])
@pytest.mark.parametrize("has_merge", [True, False])
def test_commits_merged_from_main_are_not_charged(
    workspace: Workspace, clone: tuple[str, ...], has_merge: bool
) -> None:
    workspace.clone(*clone)
    said = workspace.compare("echo $3", GITHUB_SHA=workspace.merge if has_merge else "1" * 40)
    assert f"{workspace.main}..{workspace.head}" in said


def test_a_run_after_the_merge_has_the_same_base(workspace: Workspace) -> None:
    workspace.git("branch", "-f", "main", "merge")
    workspace.clone()
    assert f"{workspace.main}..{workspace.head}" in workspace.compare("echo $3")


def test_a_workspace_of_another_user(workspace: Workspace) -> None:
    settings = workspace.temp / "settings"
    settings.write_text("[user]\nname = kept\n")
    foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": 1, "GIT_CONFIG_NOSYSTEM": 1}
    script = "git rev-parse HEAD; git config user.name"
    said = workspace.compare(script, GIT_CONFIG_GLOBAL=settings, **foreign)
    assert workspace.merge in said and "kept" in said
    assert "safe" not in settings.read_text()


def annotations(
    slowdiff: Slowdiff, workspace: Workspace, head: list[object], count: int
) -> list[str]:
    base = [samples.case(f"case{n}", 1e-3) for n in range(count)]
    files = [
        slowdiff.write(f"{n}.json", samples.report_of(side)) for n, side in enumerate((base, head))
    ]
    said = workspace.compare(f'shift 3; exec {slowdiff.path} diff {files[0]} {files[1]} "$@"')
    return [line for line in said if line.startswith(("::error", "::warning", "::notice"))]


def test_the_worst_cases_get_the_ten_annotations(slowdiff: Slowdiff, workspace: Workspace) -> None:
    head = [samples.case(f"case{n}", (n + 5) * 1e-3) for n in range(12)]
    *errors, notice = annotations(slowdiff, workspace, head, 12)
    assert [line.split("::")[1] for line in errors] == [
        f"error title=Slower%3A case{n}" for n in range(11, 1, -1)
    ]
    assert "2 more" in notice


def test_an_accepted_case_gets_a_notice(slowdiff: Slowdiff, workspace: Workspace) -> None:
    memory = {"verdict": "slower", "gated": True, "ratio": 2}
    case = samples.compared("meant", "slower", 3, accepted=True, metrics={"memory": memory})
    stored = slowdiff.write("accepted.json", samples.diff_of([case]))
    said = workspace.compare(f'shift 3; {slowdiff.path} show {stored} "$@"; true')
    assert [line.split("::")[1] for line in said if " title=" in line] == [
        "notice title=Slower (accepted)%3A meant",
        "notice title=More memory (accepted)%3A meant (memory)",
    ]


def test_a_removed_case_fails_and_is_named(slowdiff: Slowdiff, workspace: Workspace) -> None:
    (error,) = annotations(slowdiff, workspace, [samples.case("case0", 1e-3)], 2)
    assert error.startswith("::error title=Removed%3A case1::")
    assert "exit-code=4" in (workspace.temp / "OUTPUT").read_text()


@pytest.mark.parametrize(
    ("method", "faults", "waits"),
    [
        ("POST", [Fault(missing=50, is_applied=True)], []),
        ("POST", [Fault(502, is_applied=True)], [1]),
        ("POST", [Fault(403, {"Retry-After": 7})], [7]),
        ("POST", [Fault(403, message="You have exceeded a secondary rate limit")] * 2, [60, 120]),
        ("POST", [Fault(307, {"Location": THREAD})], []),
        ("GET", [Fault(missing=50, is_applied=True), Fault(503)], [1, 2]),
        ("GET", [Fault(429, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1})], [1]),
    ],
)
def test_one_comment_is_written_through_faults(
    workspace: Workspace, github: GitHub, method: str, faults: list[Fault], waits: list[int]
) -> None:
    github.faults[method] = list(faults)
    assert workspace.comment(github) == [f"waits {seconds}" for seconds in waits]
    assert len(github.comments) == 1


@pytest.mark.parametrize(
    ("faults", "posts"),
    [
        ([Fault(500)] * 9, 4),
        ([Fault(422)], 1),
        ([Fault(403, {"Retry-After": 3600})], 1),
    ],
)
def test_a_comment_that_cannot_be_written_is_a_warning(
    workspace: Workspace, github: GitHub, faults: list[Fault], posts: int
) -> None:
    github.faults["POST"] = list(faults)
    assert workspace.comment(github)[-1].startswith("::warning::")
    assert github.requests.count("POST") == posts


def test_the_token_follows_no_redirect_to_another_server(
    workspace: Workspace, github: GitHub
) -> None:
    with GitHub() as other:
        github.faults["GET"] = [Fault(301, {"Location": other.url + THREAD})]
        assert workspace.comment(github)[-1].startswith("::warning::")
        other.shutdown()
    assert other.requests == []
