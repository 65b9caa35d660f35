"""Values of secret-looking variables are in no output, and ids still tell cases apart."""

import json
import shutil
import sys

import pytest
from conftest import ROOT
from test_ab import Repository

ONE, TWO = "hunter2-one", "hunter2 two"
QUICK = ("--budget", "50ms", "--warmup", "0", "--no-explain")
ANY_VERDICT = (0, 1)
FILES = ("out.json", "out.md", "out.xml", "out.html")
UNMASKED = ROOT / "tests/fixtures/unmasked"
ECHO = 'echo "refused $DB_PASSWORD" >&2; false'


def outputs(slowdiff, command, *args, **options):
    """Runs it in every format, checks them all, and returns the JSON."""
    result = slowdiff(command, *(word for name in FILES for word in ("-o", name)), *args, **options)
    texts = [(slowdiff.folder / name).read_text() for name in FILES]
    for text in (result.stdout, result.stderr, *texts):
        assert "hunter2" not in text
    return json.loads(texts[0])


def ids(document):
    return [case["id"] for case in document["cases"]]


def test_sides_that_differ_in_a_secret(slowdiff):
    sides = ("--base", f"env.DB_PASSWORD={ONE}", "--head", f"env.DB_PASSWORD={TWO}")
    command = 'echo "$DB_PASSWORD" >> log'
    diff = outputs(slowdiff, "ab", *sides, *QUICK, "--", command, exits=ANY_VERDICT)
    assert diff["base_name"] != diff["head_name"]
    assert diff["head_name"].startswith("env.DB_PASSWORD=***")
    assert "two" not in diff["head_name"]
    assert set((slowdiff.folder / "log").read_text().splitlines()) == {ONE, TWO}


@pytest.mark.parametrize(
    "command",
    [
        [f"DB_PASSWORD='{TWO}' sh -c '{ECHO}'"],
        ["env", f"DB_PASSWORD={TWO}", "sh", "-c", ECHO],
        ["sh", "-c", f"export DB_PASSWORD={ONE}; {ECHO}"],
    ],
)
def test_a_command_line_and_what_the_command_says(slowdiff, command):
    (case,) = outputs(slowdiff, "run", *QUICK, "--", *command, exits=3)["cases"]
    assert "DB_PASSWORD=***" in case["id"]
    assert "two" not in case["id"]
    assert case["stderr_tail"] == "refused ***"


@pytest.mark.parametrize(
    "scenario",
    [
        {"command": ECHO, "env": {"DB_PASSWORD": ONE}},
        {"command": "true", "before": f"export DB_PASSWORD={ONE}; {ECHO}"},
        {"command": "true", "before_each": f"export DB_PASSWORD={ONE}; {ECHO}"},
        {"command": ECHO, "env": {"DB_PASSWORD": "{v}"}, "params": {"v": [ONE, TWO]}},
        {"command": f"export DB_PASSWORD={{v}}; {ECHO}", "params": {"v": ONE}},
        {
            "python": {
                "interpreter": sys.executable,
                "setup": f"password = '{ONE}'",
                "stmt": "raise ValueError('refused ' + password)",
            }
        },
    ],
)
def test_scenarios(slowdiff, scenario):
    path = slowdiff.write("s.json", scenario)
    report = outputs(slowdiff, "run", path, *QUICK, exits=3)
    assert "refused ***" in json.dumps(report)
    listed = slowdiff.json("list", path)
    assert "hunter2" not in json.dumps(listed)
    assert ids(listed) == ids(report)
    assert len(set(ids(report))) == len(report["cases"])


def test_an_inherited_secret_that_a_build_prints(slowdiff):
    repository = Repository(slowdiff)
    for _ in range(2):
        repository.commit("true", 'echo "bad $NPM_TOKEN or $API_KEY"; false')
    args = ("--git", "HEAD~..HEAD", "--build", f"API_KEY='{TWO}' sh build.sh", "--", "true")
    diff = outputs(slowdiff, "ab", *args, env={"NPM_TOKEN": ONE}, exits=3)
    assert "bad *** or ***" in diff["cases"][0]["reason"]


def test_errors(slowdiff):
    for args in [
        ("ab", "--base", f"DB_PASSWORD={TWO}", "--", "true"),
        ("run", "--", f"env TOKEN={ONE} echo 'open"),
        ("run", "--filter", "none", "--", f"TOKEN={ONE} true"),
        ("run", f"--token={ONE}"),
    ]:
        said = slowdiff(*args, exits=2).stderr
        assert "hunter2" not in said
        assert "two" not in said


def test_a_filter_may_hold_the_value_or_its_mask(slowdiff):
    path = slowdiff.write("s.json", {"command": "true"})
    args = ("list", path, "--set", f"env.TOKEN={ONE},{TWO}")
    first, _ = slowdiff(*args).stdout.splitlines()
    for chosen in (first, f"*={ONE}"):
        assert slowdiff(*args, "--filter", chosen).stdout == first + "\n"


def test_other_variables_are_shown(slowdiff):
    command = "TOKENIZERS_PARALLELISM=false MAX_TOKENS=4096 true"
    assert ids(slowdiff.json("run", *QUICK, "--", command)) == [command]


def test_imported_commands(slowdiff):
    results = [{"command": f"TOKEN='{value}' cmd", "times": [1, 1.1]} for value in (ONE, TWO)]
    report = outputs(slowdiff, "show", slowdiff.write("h.json", {"results": results}))
    assert len(set(ids(report))) == 2


@pytest.mark.parametrize("name", ["report.json", "diff.json"])
def test_files_from_before_masking_are_masked_when_shown(slowdiff, name):
    assert "hunter2" in (UNMASKED / name).read_text()
    assert "***" in json.dumps(outputs(slowdiff, "show", UNMASKED / name))


@pytest.mark.parametrize("scenario", ["report", "filled"])
def test_a_report_from_before_masking_still_matches(slowdiff, scenario):
    shutil.copy(UNMASKED / f"{scenario}_scenario.json", slowdiff.folder / "s.json")
    sweep = ("--set", f"env.DB_PASSWORD={ONE},{TWO}") if scenario == "report" else ()
    slowdiff("run", "s.json", *sweep, *QUICK, "-o", "new.json")
    diff = outputs(slowdiff, "diff", UNMASKED / f"{scenario}.json", "new.json", exits=ANY_VERDICT)
    assert ids(diff) == ids(json.loads((slowdiff.folder / "new.json").read_text()))
    assert all("ratio" in case and "base_id" not in case for case in diff["cases"])
