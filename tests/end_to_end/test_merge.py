import json

import pytest
from stored_files import FIXTURES, case, near, report
from test_ab import Repository

QUICK = ("--budget", "50ms", "--no-explain", "--threshold", "10000%")


def shard(index, *cases, count=3, suite="suite", **fields):
    return report(*cases, shards=[{"index": index, "count": count, "suite": suite}], **fields)


def write_all(slowdiff, *documents):
    return [slowdiff.write(f"{i}.json", each).name for i, each in enumerate(documents)]


def test_real_shards_merge_into_the_whole_suite(slowdiff):
    slowdiff.write("suite.json", {"name": "count", "command": "seq {n}", "params": {"n": [2, 10]}})
    for index in 1, 2, 3:
        slowdiff("run", "suite.json", *QUICK, "--shard", f"{index}/3", "-o", f"{index}.json")
    slowdiff("merge", "3.json", "1.json", "2.json", "-o", "all.json")
    merged = slowdiff.json("show", "all.json")
    assert [each["id"] for each in merged["cases"]] == ["count/n=2", "count/n=10"]
    assert [each["index"] for each in merged["shards"]] == [1, 2, 3]


def test_environments_are_kept_and_findings_span_the_shards(slowdiff):
    def part(index, cpu, sizes):
        times = {n: near(n * (1e-6 if n < 100 else 1e-5)) for n in sizes}
        cases = [case(f"sort/n={n}", *[times[n]] * 3, params={"n": n}) for n in sizes]
        return shard(index, *cases, count=2, environment={"cpu.model": cpu, "os.name": "Linux"})

    files = write_all(slowdiff, part(1, "A", [8, 16, 32, 64]), part(2, "B", [128, 256, 512]))
    merged = slowdiff.json("merge", *files)
    assert [each["environment"]["cpu.model"] for each in merged["shards"]] == ["A", "B"]
    assert merged["environment"] == {"cpu.model": "A | B", "os.name": "Linux"}
    assert "differ in cpu.model" in merged["notes"][0]
    assert "cliff" in [finding["kind"] for finding in merged["findings"]]


def test_whole_runs_of_different_cases_merge_and_a_failure_shows(slowdiff):
    failed = report(case("b", status="failed", reason="crashed"), partial=True)
    merged = slowdiff.json("merge", *write_all(slowdiff, report(case("a", [1])), failed), exits=3)
    assert [each["id"] for each in merged["cases"]] == ["a", "b"]
    assert merged["partial"]


def test_a_run_that_was_interrupted_does_not_pass_once_it_is_merged(slowdiff):
    files = write_all(slowdiff, report(case("a", [1])), report(case("b", [1]), partial=True))
    assert "partial" in slowdiff("merge", *files, exits=4).stderr


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([shard(1), shard(3)], "missing shard 2/3"),
        (
            [shard(1), shard(2), shard(2), shard(3)],
            "shard 2/3 is given twice, in 1.json and 2.json",
        ),
        ([shard(1), shard(2, count=2)], "one of 3 shards but 1.json is one of 2"),
        ([shard(1), shard(2), shard(3, suite="other")], "different suites"),
        ([shard(1), report()], "0.json is a shard but 1.json is not"),
        ([report(case("a", [1])), report(case("a", [2]))], 'the case "a" is given twice'),
        ([report(), (FIXTURES / "version_1" / "diff.json").read_text()], "1.json is not"),
    ],
)
def test_files_that_do_not_fit_are_refused_and_nothing_is_written(slowdiff, documents, message):
    files = write_all(slowdiff, *documents)
    assert message in slowdiff("merge", *files, "-o", "all.json", exits=2).stderr
    assert not (slowdiff.folder / "all.json").exists()


def test_merged_diffs_take_the_worst_verdict_and_keep_each_machine(slowdiff):
    for index, factor in (1, 1), (2, 2):
        for side, seconds in ("base", 1), ("head", factor):
            measured, machine = case(f"case{index}", near(seconds)), {"cpu.model": f"cpu{index}"}
            slowdiff.write(f"{side}.json", shard(index, measured, count=2, environment=machine))
        slowdiff("diff", "base.json", "head.json", "-o", f"{index}.json", exits=(0, 1))
    merged = slowdiff.json("merge", "1.json", "2.json", exits=1)
    assert (merged["verdict"], len(merged["cases"])) == ("slower", 2)
    assert [each["environment"]["cpu.model"] for each in merged["shards"]] == ["cpu1", "cpu2"]
    assert "missing shard 1/2" in slowdiff("merge", "2.json", exits=2).stderr


def write_shard(slowdiff, index, command, *options, exits=0):
    suite = {"name": "echo", "command": "echo {n} {a} {b}", "params": {"n": [1, 2], "a": 0, "b": 0}}
    slowdiff.write("suite.json", suite)
    shard_options = ("--shard", f"{index}/2", "-o", f"{index}.json")
    slowdiff(command, "suite.json", *QUICK, *options, *shard_options, exits=exits)


def forget_settings(slowdiff, name):
    """Leaves a shard as the first release wrote it."""
    document = json.loads((slowdiff.folder / name).read_text())
    del document["shards"][0]["settings"]
    slowdiff.write(name, document)


def refusal(slowdiff):
    error = slowdiff("merge", "1.json", "2.json", exits=2).stderr
    assert "1.json" in error
    assert "2.json" in error
    return error


@pytest.mark.parametrize(
    ("command", "first", "second", "option"),
    [
        ("run", ["--set=a=1"], ["--set=a=2"], "--set"),
        ("run", [], ["--set=a=2"], "--set"),
        ("ab", ["--base=a=1", "--head=a=2"], ["--base=a=3", "--head=a=2"], "--base"),
        ("ab", ["--base=a=1", "--head=a=2"], ["--base=a=1", "--head=a=3"], "--head"),
    ],
)
def test_shards_of_different_options_are_refused(slowdiff, command, first, second, option):
    write_shard(slowdiff, 1, command, *first)
    write_shard(slowdiff, 2, command, *second)
    assert f"different {option} values" in refusal(slowdiff)


def test_settings_are_stored_as_digests_and_in_no_order(slowdiff):
    write_shard(slowdiff, 1, "run", "--set=a=hunter22", "--set=b=2")
    write_shard(slowdiff, 2, "run", "--set=b=2", "--set=a=hunter22")
    assert "hunter22" not in json.dumps(slowdiff.json("merge", "1.json", "2.json")["shards"])
    forget_settings(slowdiff, "1.json")
    assert len(slowdiff.json("merge", "1.json", "2.json")["cases"]) == 2


def test_shards_of_different_commits_are_refused(slowdiff):
    repository = Repository(slowdiff)
    for _ in range(3):
        repository.commit("true")
    write_shard(slowdiff, 1, "ab", "--git", "HEAD~..HEAD")
    write_shard(slowdiff, 2, "ab", "--git", "HEAD~2..HEAD")
    assert "the base commit is" in refusal(slowdiff)
    forget_settings(slowdiff, "1.json")
    assert "the same commits" in refusal(slowdiff)

    for index in 1, 2:
        repository.commit("true")
        write_shard(slowdiff, index, "run")
    assert "different commits" in refusal(slowdiff)


def test_diffs_of_shards_keep_the_settings_of_their_bases(slowdiff):
    for index in 1, 2:
        for side, commit in ("base", f"{index}" * 40), ("head", "f" * 40):
            stored = shard(index, case(f"case{index}", near(1)), count=2)
            stored["shards"][0]["settings"] = {"commit": commit}
            slowdiff.write(f"{side}.json", stored)
        slowdiff("diff", "base.json", "head.json", "-o", f"{index}.json")
    assert "the base's commit is 11111111 in one and 22222222" in refusal(slowdiff)


def test_shards_that_did_not_build_give_one_failure(slowdiff):
    repository = Repository(slowdiff)
    for _ in range(2):
        repository.commit("true")
    for index in 1, 2:
        write_shard(slowdiff, index, "ab", "--git=HEAD~..HEAD", "--build=false", exits=3)
    (failure,) = slowdiff.json("merge", "1.json", "2.json", exits=3)["cases"]
    assert "does not build" in failure["reason"]

    write_shard(slowdiff, 1, "ab", "--git=HEAD~..HEAD", "--build=true")
    merged = slowdiff.json("merge", "1.json", "2.json", exits=3)
    assert len(merged["cases"]) == 2
    assert "The build failed only in 2.json." in merged["notes"]
