"""Verdicts here rest on counts or on thresholds that no load can reach."""

import os
import signal
import subprocess
import sys

import pytest
from processes import started, wait_until

QUICK = ("--budget", "0.3s", "--no-explain")
BY_MEMORY = ("--metric", "memory", "--threshold", "50%", *QUICK)


def use_memory(megabytes):
    return f"dd if=/dev/zero of=/dev/null bs={megabytes}M count=1"


def test_two_commands(slowdiff):
    diff = slowdiff.json("ab", use_memory(2), use_memory(16), *BY_MEMORY, exits=1)
    (case,) = diff["cases"]
    assert case["interval"][0] <= case["ratio"] <= case["interval"][1]
    assert case["findings"]
    assert slowdiff.json("ab", use_memory(16), use_memory(2), *BY_MEMORY)["verdict"] == "faster"


def test_the_order_within_pairs_is_random(slowdiff):
    slowdiff("ab", "printf a >> log", "printf b >> log", "--threshold=0%", "--warmup=0",
             "--budget=2s", "--no-explain", exits=(0, 1))  # fmt: skip
    log = (slowdiff.folder / "log").read_text()
    assert {log[i : i + 2] for i in range(0, len(log), 2)} == {"ab", "ba"}


def test_a_command_that_grows_with_every_call_is_the_same_as_itself(slowdiff):
    """Were one side measured after the other, the second would need far more memory."""
    slowdiff.write("log", "")
    command = "printf x >> log; " + use_memory("$((16 + $(wc -c < log)))")
    args = ("--metric=memory", "--threshold=20%", "--warmup=0", "--budget=60s", "--no-explain")
    (case,) = slowdiff.json("ab", command, command, *args)["cases"]
    assert case["verdict"] == "same"
    assert 0.9 < case["ratio"] < 1.1
    # So many calls grow it by over 50%.
    assert (slowdiff.folder / "log").stat().st_size >= 10


def test_sides_of_a_python_scenario(slowdiff):
    python = {"interpreter": sys.executable, "setup": "b = b'x' * {size}", "stmt": "len(b)"}
    scenario = {"name": "p", "python": python, "params": {"size": 1, "other": [1, 2]}}
    args = (slowdiff.write("p.json", scenario), "--filter", "*other=2", "--head", "size=40MB")
    (case,) = slowdiff.json("ab", *args, *BY_MEMORY, exits=1)["cases"]
    assert case["id"] == "p/other=2"
    assert case["params"] == [{"key": "size", "base": "1", "head": "40000000"}]


def test_each_later_command_is_compared_with_the_first(slowdiff):
    commands = [use_memory(size) for size in (16, 40, 2, 16, 16)]
    diff = slowdiff.json("ab", *commands, "false", *BY_MEMORY, exits=1)
    verdicts = ["slower", "faster", "same", "same", "failed"]
    ids = [*commands[1:4], commands[4] + " #2", "false"]
    assert {case["id"]: case["verdict"] for case in diff["cases"]} == dict(zip(ids, verdicts))


def test_each_value_of_the_head_is_compared_with_the_base(slowdiff):
    statement = ("--python", sys.executable, "--setup=b = b'x' * {size}", "--stmt=len(b)")
    sides = ("--base=size=1", "--head=size=2,40MB")
    diff = slowdiff.json("ab", *statement, *sides, *BY_MEMORY, exits=1)
    assert [(case["id"], case["verdict"]) for case in diff["cases"]] == [
        ("size=2", "same"),
        ("size=40MB", "slower"),
    ]


@pytest.mark.parametrize(("base", "head"), [("0,1", "2,3"), ("0", r"2\,3")])
def test_a_comma_can_belong_to_a_value(slowdiff, base, head):
    sides = (f"--base=env.LIST={base}", f"--head=env.LIST={head}")
    slowdiff("ab", *sides, *BY_MEMORY, "--", 'echo "$LIST" >> log')
    assert set((slowdiff.folder / "log").read_text().split()) == {base, "2,3"}


def test_a_failing_side_is_named(slowdiff):
    for base, head, side in [("true", "false", "head"), ("false", "true", "base")]:
        (case,) = slowdiff.json("ab", base, head, *QUICK, exits=3)["cases"]
        assert f"the {side} failed" in case["reason"]


def test_an_unknown_metric_is_refused(slowdiff):
    result = slowdiff("ab", "true", "true", "--metric", "memroy", *QUICK, exits=2)
    assert 'did you mean "memory"' in result.stderr


class Repository:
    def __init__(self, slowdiff):
        self.slowdiff = slowdiff
        self.commits = []
        self.git("init", "-q")

    def git(self, *words):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *who, *words], cwd=self.slowdiff.folder, text=True)

    def commit(self, program, build="cp source program"):
        self.slowdiff.write("source", f"#!/bin/sh\n{program} # {len(self.commits)}\n").chmod(0o755)
        self.slowdiff.write("build.sh", build)
        self.git("add", ".")
        self.git("commit", "-qm", f"Change {len(self.commits)}")
        self.commits.append(self.git("rev-parse", "HEAD").strip())

    def args(self, *options):
        built = ("--build", "sh build.sh", "--", "./program")
        return ("--git", f"{self.commits[0]}..HEAD", *options, *built)

    def state(self):
        index = (self.slowdiff.folder / ".git/index").read_bytes()
        return index, self.git("worktree", "list"), sorted(os.listdir(self.slowdiff.folder))


@pytest.fixture
def repository(slowdiff):
    return Repository(slowdiff)


def test_commits_are_compared_without_touching_the_checkout(slowdiff, repository, tmp_path_factory):
    paths = tmp_path_factory.mktemp("log") / "paths"
    repository.commit(use_memory(2), f"cp source program; pwd >> {paths}")
    repository.commit(use_memory(16), f"cp source program; pwd >> {paths}")
    work = slowdiff.write("source", "uncommitted work")
    before = repository.state()
    slowdiff("ab", *repository.args(*BY_MEMORY), exits=1)
    assert repository.state() == before
    assert work.read_text() == "uncommitted work"
    base, head = paths.read_text().split()
    assert base != head
    assert len(base) == len(head)


def test_worktrees_are_removed_after_a_failed_build(slowdiff, repository):
    repository.commit("true")
    repository.commit("true", "echo no compiler; false")
    before = repository.state()
    assert "no compiler" in slowdiff("ab", *repository.args(), exits=3).stdout
    assert repository.state() == before


def test_worktrees_are_removed_after_ctrl_c(slowdiff, repository, tmp_path_factory):
    mark = tmp_path_factory.mktemp("log") / "building"
    repository.commit("true")
    repository.commit("true", f"touch {mark}; sleep 1000")
    before = repository.state()
    with started(slowdiff, "ab", *repository.args()) as process:
        wait_until(mark.exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert repository.state() == before


def test_bisect_passes_a_commit_that_does_not_build(slowdiff, repository):
    for number in range(16):
        build = "false" if number in (7, 8) else "cp source program"
        repository.commit(use_memory(16 if number >= 11 else 2), build)
    result = slowdiff.json("bisect", *repository.args(*BY_MEMORY))
    assert result["commit"] == repository.commits[11]
    assert result["diff"]["verdict"] == "slower"
    assert "skipped" in [step["outcome"] for step in result["steps"]]


def test_bisect_counts_a_time_out_as_slow(slowdiff, repository):
    for number in range(32):
        repository.commit("sleep 1000" if number >= 27 else use_memory(2))
    result = slowdiff.json("bisect", *repository.args("--timeout", "1s", *BY_MEMORY))
    assert result["commit"] == repository.commits[27]
    assert len(result["steps"]) <= 6


def test_bisect_lists_the_candidates_that_broken_commits_hide(slowdiff, repository):
    repository.commit(use_memory(2))
    repository.commit(use_memory(2), "false")
    repository.commit(use_memory(16))
    result = slowdiff.json("bisect", *repository.args(*BY_MEMORY), exits=3)
    assert not result.get("commit")
    assert set(result["candidates"]) == set(repository.commits[1:])


def test_bisect_says_when_the_ends_do_not_differ(slowdiff, repository):
    for _ in range(3):
        repository.commit(use_memory(8))
    assert "do not differ" in slowdiff("bisect", *repository.args(*BY_MEMORY), exits=2).stdout
