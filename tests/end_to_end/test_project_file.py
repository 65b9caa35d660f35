"""slowdiff.json, the working tree as the head, and accepted slowdowns."""

import json
import shlex

import jsonschema
import pytest
from conftest import ROOT
from projects import QUICK, SETTINGS, Project, files_in, verdicts_of
from referencing import Registry, Resource


@pytest.fixture
def project(slowdiff):
    return Project(slowdiff)


def test_a_bare_ab_compares_the_working_tree_with_the_merge_base(slowdiff, project):
    project.git("branch", "work")
    slowdiff.write("size", "80")
    project.commit("Larger on main")
    project.git("checkout", "-q", "work")
    slowdiff.write("size", "3")
    project.git("stash", "-q")
    slowdiff.write("size", "20")
    project.git("add", "size")
    project.grow()
    docs = slowdiff.write("docs/untracked", "").parent
    before = files_in(slowdiff.folder)
    diff = project.ab(cwd=docs, exits=1)
    assert files_in(slowdiff.folder) == before
    assert diff["head_name"] == "the working tree" and "merge base" in diff["notes"][0]
    assert diff["cases"][0]["head"] > 40 << 20


def test_untracked_files_count_and_ignored_ones_do_not(slowdiff):
    project = Project(slowdiff, build="cat more > built || cp size built; test ! -e ignored")
    slowdiff.write(".git/info/exclude", "ignored\n")
    slowdiff.write("ignored", "")
    slowdiff.write("more", "40")
    project.ab(exits=1)


def test_a_change_that_git_was_told_to_overlook_counts(project):
    project.git("update-index", "--assume-unchanged", "size")
    project.grow()
    project.ab(exits=1)


def test_what_an_earlier_build_left_untracked_is_built_again(slowdiff):
    slowdiff.write("Makefile", "built: stale\n\tcp stale built\nstale: size\n\tcp size stale\n")
    project = Project(slowdiff, build="test ! -e out && make")
    slowdiff.write("stale", "2")
    slowdiff.write("out/CMakeCache.txt", "")
    project.grow()
    project.ab(exits=1)


def test_a_working_tree_that_adds_nothing_is_refused(slowdiff, project):
    assert "adds nothing to main" in slowdiff("ab", exits=2).stderr


def test_the_file_that_a_bare_ab_shows_can_be_copied(slowdiff):
    said = slowdiff("ab", exits=2).stderr
    shown = json.loads(said[said.index("{") : said.rindex("}") + 1])
    slowdiff.write("slowdiff.json", shown | {"build": "true"})
    slowdiff.write("bench", "#!/bin/sh\n").chmod(0o755)
    assert slowdiff("list").stdout == "bench\n"


def test_run_list_and_bisect_need_no_operand(slowdiff, project):
    project.git("checkout", "-qb", "work")
    for size in (2, 40, 40):
        slowdiff.write("size", str(size))
        project.commit(f"Size {size}")
    inside = {"cwd": slowdiff.write("docs/a", "").parent}
    assert slowdiff("list", **inside).stdout == "job\n"
    assert "serialize/" in slowdiff("list", "--no-project", **inside).stdout
    (case,) = slowdiff.json("run", *QUICK, **inside)["cases"]
    assert (case["status"], case["threshold"]) == ("ok", 0.5)
    assert not (slowdiff.folder / "built").exists()
    assert slowdiff.json("bisect", *QUICK, **inside)["commit"] == project.git("rev-parse", "@~")


def test_two_settings_are_compared_in_a_built_copy(slowdiff):
    Project(
        slowdiff,
        scenarios=[{"command": 'echo "$SIZE" > built; sh job.sh; test -e made'}],
        build="touch made",
    )
    slowdiff("ab", "--base=env.SIZE=2", "--head=env.SIZE=40", *QUICK, exits=1)
    assert not (slowdiff.folder / "built").exists()


def test_each_side_has_its_own_file(slowdiff):
    slowdiff.write("bench/old.json", {"command": "true"})
    project = Project(slowdiff, scenarios=[*SETTINGS["scenarios"], "bench/old.json"])
    (slowdiff.folder / "bench/old.json").unlink()
    project.set(build="echo 40 > built", scenarios=[*SETTINGS["scenarios"], {"command": "true"}])
    assert verdicts_of(project.ab(exits=1)) == {"job": "slower", "old": "removed", "true": "added"}


@pytest.mark.parametrize("bases", [None, '{"bild": "make"}'])
def test_the_heads_file_serves_a_base_that_has_no_sound_one(slowdiff, project, bases):
    project.git("rm", "-q", "slowdiff.json")
    if bases:
        slowdiff.write("slowdiff.json", bases)
    project.commit("Before the file")
    slowdiff.write("job.json", {"command": "sh job.sh"})
    project.set(scenarios=["job.json"])
    project.grow()
    assert verdicts_of(project.ab(exits=1)) == {"job": "slower"}


def test_flags_override_a_scenario_and_a_scenario_the_file(slowdiff):
    scenarios = [{"name": name, "command": "true"} for name in ("a", "b1", "b2", "b3")]
    scenarios[3]["threshold"] = "90%"
    project = Project(slowdiff, scenarios=scenarios, thresholds={"b*": "70%", "b2": "80%"})
    project.grow()
    for flags, wanted in [((), [0.5, 0.7, 0.8, 0.9]), (("--threshold=60%",), [0.6] * 4)]:
        cases = slowdiff.json("run", *QUICK, *flags)["cases"]
        assert [case["threshold"] for case in cases] == pytest.approx(wanted)


def test_a_loosened_gate_is_shown(project):
    project.set(thresholds={"j*": "5000%"})
    project.grow()
    assert "loosens the threshold of job from 50% to 5000%" in project.ab()["notes"][0]
    project.set(metric="wall", threshold="100000%")
    assert "no longer gates peak memory" in " ".join(project.ab()["notes"])


MISTAKES = [
    ('"bild": "make"', 'unknown key "bild"; did you mean "build"'),
    ('"threshold": "fast"', "must be a percentage"),
    ('"threshold": ["3%", "memroy=5%"]', 'did you mean "memory"'),
    ('"thresholds": ["a"]', "must be an object"),
    ('"metric": "wal"', 'did you mean "wall"'),
    ('"base": "nowhere"', 'has no commit "nowhere"'),
    ('"scenarios": ["gone.json"]', 'no scenario file "gone.json"'),
    ('"scenarios": [{"comand": "true"}]', 'did you mean "command"'),
]


@pytest.mark.parametrize(("line", "words"), MISTAKES)
def test_a_mistake_is_named_with_its_line_before_any_build(slowdiff, project, line, words):
    log = slowdiff.folder / "log"
    cases = "" if "scenarios" in line else ', "scenarios": [{"command": "true"}]'
    slowdiff.write("slowdiff.json", f'{{"build": "touch {log}"{cases},\n{line}}}')
    said = slowdiff("ab", exits=2).stderr
    assert "slowdiff.json:2" in said and words in said and not log.exists()


def test_a_scenario_or_a_report_of_that_name_is_no_project(slowdiff):
    slowdiff.write("slowdiff.json", {"command": "true"})
    assert slowdiff("list", "slowdiff.json").stdout == "slowdiff\n"
    assert "serialize/" in slowdiff("list").stdout


def test_the_schema_agrees():
    def schema(name):
        return json.loads((ROOT / f"scenarios/{name}.schema.json").read_text())

    known = Registry().with_resource(
        "scenario.schema.json", Resource.from_contents(schema("scenario"))
    )
    validator = jsonschema.Draft202012Validator(schema("project"), registry=known)
    validator.validate(json.loads((ROOT / "slowdiff.json").read_text()))
    validator.validate(SETTINGS | {"threshold": ["3%", "memory=9%"], "thresholds": {"a*": 0.1}})
    for line in (MISTAKES[0][0], MISTAKES[1][0], MISTAKES[3][0], MISTAKES[7][0]):
        assert not validator.is_valid(json.loads(f"{{{line}}}"))


def test_an_accepted_case_keeps_its_verdict_and_passes(project):
    project.git("checkout", "-qb", "work")
    project.grow()
    assert "none has such an id" in project.ab("--accept=other", exits=1)["notes"][0]
    by_flag = project.ab("--accept=j*")
    project.commit("Grow\n\nSlowdiff-Accept: job")
    project.commit("Go on")
    for diff in (by_flag, project.ab(), project.ab("--git=main..HEAD")):
        assert (diff["cases"][0]["verdict"], diff["cases"][0]["accepted"]) == ("slower", True)


def test_a_trailer_of_the_base_accepts_nothing(project):
    project.commit("Earlier\n\nSlowdiff-Accept: *")
    project.grow()
    project.ab(exits=1)


@pytest.mark.parametrize("file", ["job.sh", "size"])
def test_a_failure_cannot_be_accepted(slowdiff, project, file):
    (slowdiff.folder / file).unlink()
    assert "accepted" not in project.ab("--accept=*", exits=3)["cases"][0]


def test_the_diffs_command_repeats_it(slowdiff, project):
    project.git("checkout", "-qb", "work")
    project.grow()
    project.commit("Grow")
    first = project.ab(exits=1)
    project.git("checkout", "-q", "main")
    again = slowdiff.json(*shlex.split(first["command"])[1:], exits=1)
    assert (again["base_name"], again["head_name"]) == (first["base_name"], first["head_name"])
