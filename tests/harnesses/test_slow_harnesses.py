"""criterion and Catch2 3, which are slow to install and to build. Run by ./dev harnesses."""

import os
import subprocess

import pytest
from conftest import BUILD, Slowdiff
from suite_programs import (
    built,
    check_against_own_run,
    check_awkward_catch2,
    check_catch2,
    compare,
    copy_suite,
    first_cause,
    run_once,
    verdicts,
)

DEBIAN_CRATES = """[source.crates-io]
replace-with = "debian"
[source.debian]
directory = "/usr/share/cargo/registry"
"""


def test_catch2(tmp_path, tmp_path_factory):
    prefix = os.environ["SLOWDIFF_CATCH2"]
    flags = (f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-O1")
    program = built(tmp_path_factory, "catch2.cpp", *flags, "-lCatch2Main", "-lCatch2")
    slowdiff = Slowdiff(tmp_path)
    check_catch2(slowdiff, program)
    assert len(check_awkward_catch2(slowdiff, program, "[odd],[!benchmark]")) == 10
    assert len(check_awkward_catch2(slowdiff, program)) == 12
    assert len(check_awkward_catch2(slowdiff, program, "~[text]", "~[risky]")) == 9

    # The other benchmark of its test case takes longer, and has changed by more.
    parse = "text, [both] ways/short/parse"
    changes = "STEPS=300000 OTHERS=2000000 CRASH=1"
    chosen = ("--filter=*parse", "--filter=unreliable*", "--budget=1s", "--threshold=100%")
    cases = compare(slowdiff, [program], changes, *chosen)
    assert verdicts(cases) == {parse: "slower", "unreliable/after": "failed"}
    assert first_cause(cases[parse])["evidence"]["function"] == "parse"
    assert "SIGABRT" in cases["unreliable/after"]["reason"]


@pytest.fixture
def crate(tmp_path, monkeypatch):
    slowdiff = Slowdiff(tmp_path)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(BUILD / "cargo"))
    copy_suite(slowdiff, "criterion", needs="cargo")
    slowdiff.write(".cargo/config.toml", DEBIAN_CRATES)
    subprocess.run(["cargo", "bench", "--offline", "--no-run"], cwd=tmp_path, check=True)
    return slowdiff


def test_criterion(crate):
    command = ["cargo", "bench", "--offline", "--", "a.b|risky|real", "--sample-size", "20"]
    cases = compare(crate, command, "MICROSECONDS=130 PANIC=1 STEPS=20000", "--budget=1s")
    assert verdicts(cases) == {
        "encode/a+b (x)/64": "slower",
        "risky": "failed",
        "real work": "slower",
    }
    assert cases["encode/a+b (x)/64"]["head"] == pytest.approx(130e-6)
    assert "out of range" in cases["risky"]["reason"]
    assert first_cause(cases["real work"])["evidence"]["function"] == "codec::spin"
    assert not (BUILD / "cargo" / "criterion").exists()


def test_criterion_s_awkward_ids_are_those_of_its_own_run(crate):
    command = ["cargo", "bench", "--offline", "--", "twice|own| [ab]$"]
    brief = ["--warm-up-time", "1", "--measurement-time", "1", "--nresamples", "1001", "--noplot"]
    home = crate.folder / "own"
    env = {**os.environ, "CRITERION_HOME": str(home)}
    subprocess.run([*command, *brief], cwd=crate.folder, env=env, check=True)
    assert len(check_against_own_run(crate, command, home)) == 5

    command[-1] = "overwritten"
    reasons = [case["reason"] for case in run_once(crate, command, exits=3).values()]
    assert ["namesake" in reason for reason in reasons] == [True, True]
