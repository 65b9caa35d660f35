"""A kept build is reused, and a stale one never."""

import os
import shutil
import signal
import socket
import subprocess

import machine
import pytest
from processes import started, wait_until
from projects import QUICK, Project, files_in

pytestmark = pytest.mark.skipif(not machine.can_watch_calls(), reason="no seccomp notifications")

KEPT = {"base": "kept", "head": "kept"}
BUILT = {"base": "built", "head": "built"}
NEW_HEAD = {"base": "kept", "head": "built"}
ANY = (0, 1)


@pytest.fixture
def outside(tmp_path_factory):
    return tmp_path_factory.mktemp("outside")


def kept_project(slowdiff, build, **options):
    """Whose two builds have been made, and then reused."""
    project = Project(slowdiff, build=build)
    project.grow()
    assert project.ab(exits=ANY, **options)["builds"] == BUILT
    assert project.ab(exits=ANY, **options)["builds"] == KEPT
    return project


def slots_in(cache):
    return sorted(cache.glob("builds/slowdiff-*"))


def test_what_no_build_depends_on_leaves_it_kept(slowdiff, outside):
    project = kept_project(slowdiff, f"cp size built; echo built >> {outside}/log; mktemp -u")
    slowdiff("ab", *QUICK, "-o", "diff.html", exits=1)
    shell = {"OLDPWD": "/", "SHLVL": "7", "_": "x"}
    assert project.ab("--threshold=60%", env=shell, exits=1)["builds"] == KEPT
    project.git("checkout", "-qb", "work")
    project.git("commit", "-qam", "Grow")
    assert project.ab(exits=1)["builds"] == KEPT
    assert (outside / "log").read_text().count("built") == 2
    assert project.ab("--rebuild", exits=1)["builds"] == BUILT


def test_a_header_outside(slowdiff, outside):
    early, late = outside / "early", outside / "late"
    for folder in (early, late):
        folder.mkdir()
    (late / "factor.h").write_text("#define FACTOR 1\n")
    slowdiff.write("size.c", '#include "factor.h"\nFACTOR\n')
    project = kept_project(
        slowdiff, f"echo $(($(cc -E -P -I{early} -I{late} size.c) * $(cat size))) > built"
    )
    before = (late / "factor.h").stat()
    (late / "factor.h").write_text("#define FACTOR 2\n")
    os.utime(late / "factor.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.ab(exits=1)["cases"][0]["head"] > 80 << 20
    # One that was looked for, and not found.
    (early / "factor.h").write_text("#define FACTOR 3\n")
    assert project.ab(exits=1)["cases"][0]["head"] > 120 << 20


def test_the_compiler(slowdiff, outside):
    for name in ("one", "two"):
        (outside / name).write_text(f"#!/bin/sh\ncp size built # {name}\n")
        (outside / name).chmod(0o755)
    (outside / "late").mkdir()
    (outside / "late/compile").symlink_to(outside / "one")
    path = {"env": {"PATH": f"{outside}/early:{outside}/late:{os.environ['PATH']}"}}
    project = kept_project(slowdiff, "compile", **path)
    (outside / "late/compile").unlink()
    (outside / "late/compile").symlink_to(outside / "two")
    assert project.ab(exits=1, **path)["builds"] == BUILT
    (outside / "early").mkdir()
    shutil.copy(outside / "one", outside / "early/compile")
    assert project.ab(exits=1, **path)["builds"] == BUILT


def test_a_variable_the_command_and_an_untracked_file(slowdiff):
    project = kept_project(slowdiff, "cp size built")
    assert project.ab(env={"ANYTHING": "1"}, exits=1)["builds"] == BUILT
    assert project.ab("--build", "cat size > built", exits=1)["builds"] == BUILT
    for text in ("one", "two"):
        slowdiff.write("untracked", text)
        assert project.ab(exits=1)["builds"] == NEW_HEAD


def test_a_link_that_leads_out_and_a_folder_that_is_listed(slowdiff, outside):
    for name in ("one", "two"):
        (outside / name).mkdir()
        (outside / name / "a").write_text("")
    (outside / "current").symlink_to("one")
    (slowdiff.folder / "sdk").symlink_to(outside / "current")
    project = kept_project(slowdiff, "cat sdk/* size > built")
    (outside / "one/b").write_text("")
    assert project.ab(exits=1)["builds"] == BUILT
    (outside / "current").unlink()
    (outside / "current").symlink_to("two")
    assert project.ab(exits=1)["builds"] == BUILT


def test_a_submodule(slowdiff, outside):
    project = Project(slowdiff, build="cp part/size built")
    project.git("clone", "-q", ".", outside / "part")
    project.git("submodule", "-q", "add", outside / "part", "part")
    project.commit("Add a part")
    slowdiff.write("part/untracked", "")
    assert project.ab()["builds"] == BUILT
    assert project.ab()["builds"] == KEPT
    slowdiff.write("part/size", "40")
    before = files_in(slowdiff.folder)
    assert project.ab(exits=1)["builds"] == NEW_HEAD
    assert files_in(slowdiff.folder) == before
    slowdiff.write("part/size", "3")
    project.git("commit", "-qam", "Shrink", folder="part")
    assert project.ab()["builds"] == NEW_HEAD


def test_a_build_that_asks_git_is_kept_for_its_commit(slowdiff):
    project = kept_project(slowdiff, "git rev-parse HEAD > version; cp size built")
    project.git("checkout", "-qb", "work")
    project.commit("Grow")
    assert project.ab(exits=1)["builds"] == NEW_HEAD


def test_what_it_wrote_outside_must_still_be_there(slowdiff, outside):
    build = f"cp size {outside}/$(cat size) && ln -s {outside}/$(cat size) built"
    project = kept_project(slowdiff, build)
    (outside / "40").write_text("2")
    assert project.ab(exits=1)["builds"] == NEW_HEAD
    (outside / "2").unlink()
    assert project.ab(exits=1)["builds"] == {"base": "built", "head": "kept"}


def test_a_build_that_uses_a_server_is_not_kept(slowdiff):
    with socket.create_server(("127.0.0.1", 0)) as server:
        build = f"bash -c ': > /dev/tcp/127.0.0.1/{server.getsockname()[1]}'; cp size built"
        project = Project(slowdiff, build=build)
        project.grow()
        assert "not kept: it used the network" in slowdiff("ab", *QUICK, exits=1).stderr
        assert project.ab(exits=1)["builds"] == BUILT


def test_what_measuring_leaves_is_removed_and_what_it_changes_is_built_again(slowdiff, own_cache):
    project = kept_project(slowdiff, "cp size built")
    assert project.ab("--", "sh", "-c", "touch left; sh job.sh", exits=1)["builds"] == KEPT
    assert not list(own_cache.rglob("left"))
    project.ab("--", "sh", "-c", "echo 2 > built", exits=(0, 4))
    assert project.ab(exits=1)["builds"] == BUILT


def test_the_cache_is_bounded(slowdiff, own_cache):
    project = Project(slowdiff, build="cp size built; head -c 1000000 /dev/urandom > large")
    for size in (40, 41, 42):
        slowdiff.write("size", str(size))
        diff = project.ab(env={"SLOWDIFF_CACHE_SIZE": "2.5MB"}, exits=1)
    assert diff["builds"] == NEW_HEAD and len(slots_in(own_cache)) == 2


def test_two_runs_at_once_share_no_build(slowdiff, outside):
    project = kept_project(slowdiff, "cp size built")
    waits = f"touch {outside}/in; while [ ! -e {outside}/go ]; do sleep 0.05; done; sh job.sh"
    with started(slowdiff, "ab", *QUICK, "--", waits) as first:
        wait_until((outside / "in").exists)
        assert project.ab(exits=1)["builds"] == BUILT
        (outside / "go").touch()
        assert first.wait(60) == 1


@pytest.mark.parametrize("stop", ["base", "head", "pair"])
def test_a_killed_run_leaves_a_sound_cache(slowdiff, outside, own_cache, stop):
    def hold(when):
        return f"{when} && [ ! -e {outside}/in ] && touch {outside}/in && sleep 100"

    size = {"base": 2, "head": 40, "pair": 0}[stop]
    project = Project(
        slowdiff, build=f"echo 2 > built; {hold(f'grep -qx {size} size')}; cp size built"
    )
    project.grow()
    before = files_in(slowdiff.folder)
    command = ("--", hold("echo 2 > built")) if stop == "pair" else ()
    with started(slowdiff, "ab", *QUICK, *command, start_new_session=True) as run:
        wait_until((outside / "in").exists)
        os.killpg(run.pid, signal.SIGKILL)
    assert project.ab(exits=1)["cases"][0]["head"] > 40 << 20
    assert files_in(slowdiff.folder) == before
    wait_until(
        lambda: all((slot / ".slowdiff/records/key").exists() for slot in slots_in(own_cache))
    )


def test_a_killed_bisect_goes_on_where_it_stopped(slowdiff, outside, own_cache):
    log = outside / "log"
    hold = f'grep -qx 12 n && [ -n "$HOLD" ] && touch {outside}/in && sleep 100'
    project = Project(slowdiff, build=f"cat n >> {log}; {hold}; cp size built")
    project.git("checkout", "-qb", "work")
    for number in range(1, 17):
        slowdiff.write("n", f"{number}\n")
        slowdiff.write("size", "2" if number < 14 else "40")
        project.commit(f"Commit {number}")
    holding = {"env": os.environ | {"HOLD": "1"}, "stderr": subprocess.DEVNULL}
    with started(slowdiff, "bisect", *QUICK, **holding):
        wait_until((outside / "in").exists)
    assert log.read_text().split() == ["16", "8", "12"]
    log.unlink()
    result = slowdiff.json("bisect", *QUICK)
    assert result["subject"] == "Commit 14" and result["steps"][1]["subject"] == "Commit 8"
    assert "8" not in log.read_text().split()
    assert not list(own_cache.glob("bisections/*.json"))
