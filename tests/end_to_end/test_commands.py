"""What a command is given, what it prints, and how its parts end."""

import os
import shlex

import pytest
from conftest import ROOT
from test_ab import Repository

QUICK = ("--budget", "50ms", "--warmup", "0", "--no-explain", "--threshold", "10000%")
CRASH = "#!/bin/sh\nulimit -c 0; kill -SEGV $$\n"


@pytest.mark.parametrize(
    "command",
    [
        "./crash | wc -l",
        "true | ./crash | cat",
        "./crash; true",
        "echo $(./crash)",
        "bash -c './crash | cat'",
        "./script",
        "env A=1 ./script",
        "echo >> runs; [ $(wc -l < runs) != 5 ] || ./crash | cat",
    ],
)
def test_a_crash_in_any_part_fails_the_case(slowdiff, command):
    slowdiff.write("crash", CRASH).chmod(0o755)
    slowdiff.write("script", "#!/usr/bin/env bash\n./crash | cat\n").chmod(0o755)
    (case,) = slowdiff.json("ab", "true | cat", command, *QUICK, exits=3)["cases"]
    assert "SIGSEGV" in case["reason"]


@pytest.mark.parametrize(
    "command",
    [
        "yes | head -1",
        "false | cat",
        "sleep 100 & kill $!; wait",
        "! printenv LD_PRELOAD | grep /proc",
    ],
)
def test_parts_may_end_as_they_do_in_any_shell(slowdiff, command):
    slowdiff("ab", command, command, *QUICK)


@pytest.mark.parametrize("verb", ["ab", "run"])
@pytest.mark.parametrize("source", ["file", "pipe"])
def test_every_run_gets_the_standard_input(slowdiff, verb, source):
    check = "cmp - expected"
    slowdiff.write("expected", "data\n")
    args = ("ab", check, check, *QUICK) if verb == "ab" else ("run", "--budget=50ms", "--", check)
    with slowdiff.write("input", "head\ndata\n").open("rb", buffering=0) as file:
        file.seek(len("head\n"))
        slowdiff(*args, **({"stdin": file} if source == "file" else {"input": "data\n"}))


def test_a_pipe_that_no_command_reads_is_left_alone(slowdiff):
    read, write = os.pipe()
    with open(read, "rb", buffering=0) as pipe, open(write, "wb", buffering=0) as producer:
        producer.write(b"for the next command")
        slowdiff("ab", "true", "true", *QUICK, stdin=pipe)
        assert pipe.read(100) == b"for the next command"
        result = slowdiff("ab", "cat", "cat", "--timeout=0.3s", *QUICK, stdin=pipe, exits=2)
        assert "< /dev/null" in result.stderr


@pytest.mark.parametrize(
    ("base", "head", "differs"),
    [("echo 1", "echo 2", True), ("pwd", "pwd", False), ("echo $$", "echo a $$", False)],
)
def test_other_output_is_shown_and_passes(slowdiff, base, head, differs):
    repository = Repository(slowdiff)
    for program in (base, head):
        repository.commit(program)
    (case,) = slowdiff.json("ab", *repository.args(*QUICK, "-o", "diff.json"))["cases"]
    assert case.get("output_differs", False) == differs
    for name in ("table", "markdown", "junit", "html"):
        text = slowdiff("show", "diff.json", "--format", name).stdout
        assert ("the output differs" in text) == differs


def test_other_output_in_stored_runs(slowdiff):
    for name in ("base", "head"):
        slowdiff.write("text", name)
        slowdiff("run", "--budget=50ms", "--no-explain", "-o", f"{name}.json", "--", "cat text")
    diff = slowdiff.json("diff", "base.json", "head.json", "--threshold", "10000%")
    assert diff["cases"][0]["output_differs"]


def test_two_commands_need_not_print_the_same(slowdiff):
    (case,) = slowdiff.json("ab", "echo 1", "echo 2", *QUICK)["cases"]
    assert "output_differs" not in case


def test_the_manuals_statements_run(slowdiff):
    lines = (ROOT / "docs/measuring.md").read_text().splitlines()
    examples = [line for line in lines if line.startswith("slowdiff") and "--stmt" in line]
    whole = [line for line in examples if not line.endswith("\\")]
    assert len(whole) >= 2
    for line in whole:
        slowdiff(*shlex.split(line)[1:], "--budget=50ms", "--no-explain", "--threshold=10000%")
