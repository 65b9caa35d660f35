"""Ranges in the clones that CI servers make. Each remedy that an error names is tried."""

import re
import subprocess

import pytest
from test_ab import Repository

WORK = ("--budget", "50ms", "--no-explain", "--threshold", "10000%", "--", "true")


@pytest.fixture
def origin(slowdiff):
    """`topic` left `trunk` two commits ago, and `alone` has no commit in common with either."""
    repository = Repository(slowdiff)
    for start in (("--orphan", "alone"), ("--orphan", "trunk"), ("-b", "topic", "HEAD~")):
        repository.git("checkout", "-q", *start)
        for _ in range(2):
            repository.commit("true")
    return repository


def clone(origin, *options):
    origin.git("clone", "-q", *options, f"file://{origin.slowdiff.folder}", "clone")
    return origin.slowdiff.folder / "clone"


def remedy(message, folder):
    subprocess.run(re.search("`(git [^`]+)`", message)[1], shell=True, cwd=folder, check=True)


@pytest.mark.parametrize(
    ("options", "commits", "causes"),
    [
        (("--depth=1", "--no-single-branch"), "origin/trunk...HEAD", ["shallow"]),
        (("--depth=1",), "HEAD~..HEAD", ["shallow"]),
        (("--single-branch",), "origin/trunk..HEAD", ["not fetched"]),
        (("--depth=1",), "origin/trunk...HEAD", ["not fetched", "shallow"]),
        (("--depth=1",), "trunk...HEAD", ["not fetched", "shallow"]),
    ],
)
def test_what_a_clone_lacks_is_named(slowdiff, origin, options, commits, causes):
    folder = clone(origin, *options)
    for cause in causes:
        message = slowdiff("ab", "--git", commits, *WORK, cwd=folder, exits=2).stderr
        assert cause in message
        remedy(message, folder)
    slowdiff("ab", "--git", commits, *WORK, cwd=folder)


def test_a_shallow_clone_that_reaches_the_merge_base_works(slowdiff, origin):
    folder = clone(origin, "--depth=3", "--no-single-branch")
    diff = slowdiff.json("ab", "--git", "origin/trunk...HEAD", *WORK, cwd=folder)
    assert diff["base_name"].startswith(origin.commits[2][:8])


def test_a_branch_that_only_the_remote_has(slowdiff, origin):
    result = slowdiff("ab", "--git", "trunk..HEAD", *WORK, cwd=clone(origin), exits=2)
    assert "did you mean origin/trunk?" in result.stderr


def test_unrelated_histories(slowdiff, origin):
    message = slowdiff("ab", "--git", "alone...HEAD", *WORK, exits=2).stderr
    assert "no commit in common" in message
    assert "alone..HEAD" in message


def test_bisect_across_a_gap_in_a_shallow_clone(slowdiff, origin):
    origin.git("branch", "good", origin.commits[2])
    folder = clone(origin, "--depth=1", "--no-single-branch")
    result = slowdiff("bisect", "--git", "origin/good..HEAD", *WORK, cwd=folder, exits=2)
    assert "shallow" in result.stderr
