"""criterion and Catch2 3, which are slow to install and to build. Run by ./dev harnesses."""

import os
import subprocess

import pytest
from conftest import BUILD, Slowdiff
from suite_programs import built, check_catch2, compare, copy_suite, first_cause, verdicts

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

    # The other benchmark of its test case takes longer, and has changed by more.
    parse = "text, [both] ways/short/parse"
    changes = "STEPS=300000 OTHERS=2000000 CRASH=1"
    chosen = ("--filter=*parse", "--filter=unreliable*", "--budget=1s", "--threshold=100%")
    cases = compare(slowdiff, [program], changes, *chosen)
    assert verdicts(cases) == {parse: "slower", "unreliable/after": "failed"}
    assert first_cause(cases[parse])["evidence"]["function"] == "parse"
    assert "SIGABRT" in cases["unreliable/after"]["reason"]


def test_criterion(tmp_path, monkeypatch):
    slowdiff = Slowdiff(tmp_path)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(BUILD / "cargo"))
    copy_suite(slowdiff, "criterion", needs="cargo")
    slowdiff.write(".cargo/config.toml", DEBIAN_CRATES)
    subprocess.run(["cargo", "bench", "--offline", "--no-run"], cwd=tmp_path, check=True)

    command = ["cargo", "bench", "--offline", "--", "a.b|risky|real", "--sample-size", "20"]
    cases = compare(slowdiff, command, "MICROSECONDS=130 PANIC=1 STEPS=20000", "--budget=1s")
    assert verdicts(cases) == {
        "encode/a+b (x)/64": "slower",
        "risky": "failed",
        "real work": "slower",
    }
    assert cases["encode/a+b (x)/64"]["head"] == pytest.approx(130e-6)
    assert "out of range" in cases["risky"]["reason"]
    assert first_cause(cases["real work"])["evidence"]["function"] == "codec::spin"
    assert not (BUILD / "cargo" / "criterion").exists()
