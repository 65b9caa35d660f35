"""--git measures each side's own code, and leaves nothing behind."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from processes import started, wait_until
from projects import files_in
from test_ab import BY_MEMORY, Repository, use_memory

# So wide a threshold leaves the exit code to the gate's other conditions.
QUICK = ("--budget", "50ms", "--warmup", "0", "--no-explain", "--threshold", "10000%")
SOURCE = ("--", "./source")


@pytest.fixture
def repository(slowdiff) -> Repository:
    return Repository(slowdiff)


@pytest.fixture
def two_commits(repository: Repository) -> Repository:
    for _ in range(2):
        repository.commit("true")
    return repository


@pytest.fixture
def outside(tmp_path_factory) -> Path:
    return tmp_path_factory.mktemp("outside")


@pytest.fixture
def diverged(repository: Repository) -> Repository:
    """Since `topic` left it, `trunk` has grown even more than `topic` has."""
    repository.git("checkout", "-qb", "trunk")
    repository.commit(use_memory(2))
    repository.commit(use_memory(40))
    repository.git("tag", "v1")
    repository.git("update-ref", "refs/remotes/origin/trunk", "trunk")
    repository.git("checkout", "-qb", "topic", "HEAD~")
    repository.commit(use_memory(2))
    repository.commit(use_memory(12))
    return repository


@pytest.mark.parametrize("base", ["trunk", "origin/trunk", "FETCH_HEAD"])
def test_a_branch_that_moved_on_stands_for_the_merge_base(slowdiff, diverged, base):
    diverged.git("fetch", "-q", ".", "trunk")
    diff = slowdiff.json("ab", "--git", f"{base}..HEAD", *BY_MEMORY, *SOURCE, exits=1)
    assert diff["base_name"].startswith(diverged.commits[0][:8])
    assert "merge base" in diff["notes"][0]


def test_a_tag_or_a_hash_is_taken_as_it_is(slowdiff, diverged):
    for base in ("v1", diverged.commits[1]):
        diff = slowdiff.json("ab", "--git", f"{base}..HEAD", *QUICK, "--", "true")
        assert diff["base_name"].startswith(diverged.commits[1][:8])


def test_bisect_starts_from_the_merge_base(slowdiff, diverged):
    text = slowdiff("bisect", "--git", "trunk..HEAD", *BY_MEMORY, *SOURCE).stdout
    assert f"First slow commit: {diverged.commits[3]}" in text
    assert "merge base" in " ".join(text.split())


@pytest.mark.parametrize("start", ["HEAD", "HEAD~"])
def test_a_change_that_is_not_committed_is_refused(slowdiff, two_commits, start):
    two_commits.git("branch", "trunk")
    two_commits.git("checkout", "-qb", "topic", start)
    slowdiff.write("source", "changed")
    assert "uncommitted" in slowdiff("ab", "--git", "trunk..", *QUICK, *SOURCE, exits=2).stderr


def test_a_commit_is_compared_with_itself_only_on_purpose(slowdiff, two_commits):
    two_commits.git("branch", "trunk")
    assert "HEAD..HEAD" in slowdiff("ab", "--git", "trunk..", *QUICK, *SOURCE, exits=2).stderr
    slowdiff("ab", "--git", "HEAD..HEAD", *QUICK, *SOURCE)
    slowdiff("ab", "--git", "trunk..", "--head", "env.A=1", *QUICK, *SOURCE)


@pytest.fixture
def nested(slowdiff, repository: Repository, outside: Path) -> Repository:
    """The head bumps `lib`, which bumps `lib/deep`. Neither can be fetched any more."""
    deep, lib = (make_repository(slowdiff, outside / name) for name in ("deep", "lib"))
    for megabytes in (2, 16):
        deep.commit(use_memory(megabytes))
    for parent, child, path in [(lib, deep, "deep"), (repository, lib, "lib")]:
        submodule = ("-c", "protocol.file.allow=always", "submodule", "-q")
        parent.git(*submodule, "add", "--name", f"the {path}", child.slowdiff.folder, path)
        for commit in child.commits:
            parent.git("-C", path, "checkout", "-q", commit)
            parent.commit(f"{path}/source")
        parent.git(*submodule, "update", "--init", "--recursive")
    shutil.rmtree(outside)
    return repository


def make_repository(slowdiff, folder: Path) -> Repository:
    folder.mkdir()
    return Repository(type(slowdiff)(folder))


def test_submodules_come_from_the_local_clone(slowdiff, nested):
    before = files_in(slowdiff.folder)
    build = ("--build", "git submodule update --init --recursive")
    for options in ((), build):
        slowdiff("ab", "--git", "HEAD~..", *options, *BY_MEMORY, "--", "lib/deep/source", exits=1)
    assert files_in(slowdiff.folder) == before


def test_a_submodule_that_the_head_moved(slowdiff, nested):
    nested.git("mv", "lib", "other")
    nested.commit("true")
    slowdiff("ab", "--git", "HEAD~2..", *BY_MEMORY, "--", "exec */deep/source", exits=1)


def test_a_submodule_that_the_clone_lacks(slowdiff, nested, tmp_path_factory):
    nested.commit("true")
    clone = tmp_path_factory.mktemp("clone")
    nested.git("clone", "-q", ".", clone)
    changed = slowdiff("ab", "--git", "HEAD~2..", *QUICK, "--", "true", cwd=clone, exits=2)
    assert "git submodule update --init" in changed.stderr
    unchanged = slowdiff.json("ab", "--git", "HEAD~..", *QUICK, "--", "true", cwd=clone)
    assert "left empty: lib" in unchanged["notes"][0]


def test_a_build_can_ask_git_but_not_change_the_users_repository(slowdiff, two_commits, outside):
    two_commits.git("tag", "v1", "HEAD~")
    two_commits.git("config", "our.setting", "kept")
    before = files_in(slowdiff.folder)
    build = (
        f"(git describe --tags --dirty; git config our.setting) >> {outside}/log; "
        "git config our.setting changed; git tag built"
    )
    slowdiff("ab", "--git", "HEAD~..", "--build", build, *QUICK, *SOURCE)
    head = f"v1-1-g{two_commits.commits[1][:7]}"
    assert (outside / "log").read_text().split() == ["v1", "kept", head, "kept"]
    assert files_in(slowdiff.folder) == before


@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
@pytest.mark.parametrize("way", ["variable", "configuration", "option"])
def test_cargos_shared_folder_is_kept_apart(slowdiff, repository, outside, way):
    slowdiff.write("Cargo.toml", '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n')
    if way == "configuration":
        slowdiff.write(".cargo/config.toml", f'[build]\ntarget-dir = "{outside}"\n')
    for megabytes in (2, 32):
        work = f"std::hint::black_box(vec![1u8; {megabytes} << 20]);"
        slowdiff.write("src/main.rs", f"fn main() {{ {work} }}")
        repository.commit("true")
    build = "cargo build --offline" + (f" --target-dir {outside}" if way == "option" else "")
    env = {"CARGO_TARGET_DIR": str(outside)} if way == "variable" else {}
    args = ("--git", "HEAD~..", "--build", build, *BY_MEMORY, "--", outside / "debug/app")
    slowdiff("ab", *args, env=env, exits=1)
    assert not any(outside.iterdir())


def commit_a_makefile(repository: Repository, objects: Path | str) -> None:
    rules = f"app: {objects}/work\n\tcp $< $@\n{objects}/work: work.c\n\tinstall -D $< $@\n"
    repository.slowdiff.write("Makefile", rules)
    for megabytes in (2, 16):
        repository.slowdiff.write("work.c", f"#!/bin/sh\n{use_memory(megabytes)}\n")
        repository.commit("true")


@pytest.mark.parametrize("is_absolute", [True, False])
def test_make_rebuilds_in_a_folder_outside(slowdiff, repository, outside, is_absolute):
    commit_a_makefile(repository, outside if is_absolute else "../objects")
    args = ("--git", "HEAD~..", "--build", "make", *BY_MEMORY, "--", "./app")
    slowdiff("ab", *args, env={"TMPDIR": str(outside)}, exits=1)
    assert os.listdir(outside) == (["work"] if is_absolute else [])


def test_a_head_that_was_never_compiled_is_suspect(slowdiff, repository, outside):
    if os.statvfs(outside).f_flag & os.ST_NOATIME:
        pytest.skip("this file system does not record reads")
    commit_a_makefile(repository, outside)
    build = f"test -e {outside}/work || make; cp {outside}/work app"
    diff = slowdiff.json("ab", "--git", "HEAD~..", "--build", build, *QUICK, "--", "./app", exits=4)
    assert "nothing read the head's" in str(diff["cases"][0]["notes"])


def test_a_built_program_with_a_space_in_its_path(slowdiff, two_commits):
    build = ("--build", "cp source 'my bench'")
    slowdiff("ab", "--git", "HEAD~..", *build, *QUICK, "--", "./my bench")


@pytest.mark.parametrize(
    ("words", "exits"),
    [
        (("--", "cat", "data/in.txt"), 3),
        (("--", "cat data/*.txt | wc -l"), 4),
        (("--", "ls", "data"), 3),
        (("--build", "cp data/in.txt .", "--", "true"), 3),
        (("--stmt", "open('data/in.txt').close()"), 3),
    ],
)
def test_a_file_of_the_users_checkout_alone_is_named(slowdiff, two_commits, words, exits):
    slowdiff.write("data/in.txt", "text")
    (case,) = slowdiff.json("ab", "--git", "HEAD~..", *QUICK, *words, exits=exits)["cases"]
    assert any(f"absolute path, {slowdiff.folder}/data" in note for note in case["notes"])


def test_untracked_data_by_its_absolute_path_and_an_old_output(slowdiff, two_commits):
    data = slowdiff.write("in.txt", "text")
    slowdiff.write("out.txt", "of an earlier run")
    slowdiff("ab", "--git", "HEAD~..", *QUICK, "--", "cp", data, "out.txt")


@pytest.mark.parametrize(
    "signals", [[signal.SIGTERM], [signal.SIGHUP], [signal.SIGUSR1], [signal.SIGINT] * 3]
)
def test_a_decided_verdict_survives_a_signal(slowdiff, repository, outside, signals):
    """The second case hangs, after the first has had its turn."""
    for megabytes in (2, 16):
        repository.commit(use_memory(megabytes))
    slowdiff.write("a.json", {"command": "./source"})
    slowdiff.write("b.json", {"command": f"touch {outside}/mark; sleep 1000"})
    args = ("a.json", "b.json", "--git", "HEAD~..", *BY_MEMORY, "-o", outside / "diff.json")
    temporary = outside / "tmp"
    temporary.mkdir()
    with subprocess.Popen(
        [slowdiff.path, "ab", *args],
        cwd=slowdiff.folder,
        env={**os.environ, "TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signals[0], signal.SIG_DFL),  # nohup ignores one
    ) as process:
        wait_until((outside / "mark").exists)
        for number in signals:
            process.send_signal(number)
        assert "more memory" in process.communicate(timeout=60)[0].lower()
    assert process.returncode == 128 + signals[0]
    diff = json.loads((outside / "diff.json").read_text())
    assert diff["partial"]
    assert diff["cases"][0]["verdict"] == "slower"
    wait_until(lambda: not any(temporary.iterdir()))


def test_nothing_stays_after_sigkill_in_mid_checkout(slowdiff, repository, outside):
    slowdiff.write(".gitattributes", "source filter=slow\n")
    for _ in range(2):
        repository.commit("true")
    repository.git("config", "filter.slow.smudge", f"touch {outside}/mark; sleep 1000")
    before = files_in(slowdiff.folder)
    temporary = outside / "tmp"
    temporary.mkdir()
    env = {**os.environ, "TMPDIR": str(temporary)}
    with started(slowdiff, "ab", "--git", "HEAD~..", *SOURCE, env=env):
        wait_until((outside / "mark").exists)
        assert any(temporary.iterdir())
    wait_until(lambda: not any(temporary.iterdir()))
    assert files_in(slowdiff.folder) == before


def test_read_only_output_is_removed(slowdiff, two_commits, outside):
    # Without these capabilities, root obeys permissions too.
    drop = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    build = "mkdir -p cache/x; touch cache/x/f; chmod 0 cache/x; chmod a-w cache ."
    subprocess.run(
        [*drop, slowdiff.path, "ab", "--git", "HEAD~..", "--build", build, *QUICK, *SOURCE],
        cwd=slowdiff.folder,
        env={**os.environ, "TMPDIR": str(outside)},
        check=True,
    )
    assert not any(outside.iterdir())
