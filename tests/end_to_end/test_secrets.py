"""Values of secret-looking variables are in no output, and ids still tell cases apart."""

import json
import shutil
import sys

import pytest
import sample_documents as samples
from conftest import ROOT
from test_ab import Repository

ONE, TWO = "hunter2-one", "hunter2 two"
QUICK = ("--budget", "50ms", "--warmup", "0", "--no-explain")
ANY_VERDICT = (0, 1, 4)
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


KEY = "hunter2Zq7x91K"
SPELLINGS = [
    "--password {}", "--token {}", "--api-key {}", "--pass={}", "--auth={}", "-Dapi.key={}",
    "-Ddb.password={}", "-H 'Authorization: Bearer {}'", "-H 'Authorization: token {}'",
    "-H 'X-Api-Key: {}'", "-H 'PRIVATE-TOKEN: {}'", "-H 'Cookie: id={}'", "-u me:{}",
    "--user=me:{}", "https://{}@git.example/o/r.git", "postgres://me:{}/9@db.example/x",
    "redis://:{}@db.example", "'https://db.example/b?sig={}&a=1'", "'Server=db;Pwd={}'",
    "mysql -p{}", "sshpass -p {}", "redis-cli -a {}", "-passin pass:{}", "'me:{}@tcp(db)/x'",
    """-d '{{"password": "{}"}}'""", "ghp_{}0123456789abcdefghijkl",
    "curl -sSu me:{}", "auth=('me', '{}')", "'<password>{}</password>'", "API key '{}'",
]  # fmt: skip
# Each has a value of its own, so that none is masked because another showed it.
SPELLED = [text.format(f"{KEY}{n:02}") for n, text in enumerate(SPELLINGS)]


def test_the_spellings_of_a_command_line(slowdiff):
    results = [{"command": f"cmd {text} -v", "times": [1, 1.1]} for text in SPELLED]
    report = outputs(slowdiff, "show", slowdiff.write("h.json", {"results": results}))
    assert all(name.startswith("cmd ") and name.endswith(" -v") for name in ids(report))


def test_the_same_spellings_in_a_programs_errors(slowdiff):
    slowdiff.write("said", "\n".join(f"cannot run cmd {text} -v" for text in SPELLED))
    (case,) = outputs(slowdiff, "run", *QUICK, "--", "cat said >&2; false", exits=3)["cases"]
    assert case["stderr_tail"].count("***") == case["stderr_tail"].count(" -v") == len(SPELLED)


def test_a_flags_value_is_known_where_it_stands_alone(slowdiff):
    command = ("sh", "-c", 'echo "refused $1" >&2; false', "--password", TWO)
    (case,) = outputs(slowdiff, "run", *QUICK, "--", *command, exits=3)["cases"]
    assert case["stderr_tail"] == "refused ***"


def test_an_inherited_secret_in_an_id(slowdiff):
    def compared(value):
        sides = (f"true old {value}", f"true new {value}")
        return outputs(slowdiff, "ab", *sides, *QUICK, env={"API_TOKEN": value}, exits=ANY_VERDICT)

    diff = compared(ONE)
    assert diff["base_name"].startswith("true old ***")
    assert ids(diff) == ids(compared(KEY)), "the id outlasts a change of the token"


LONG = "hunter2" * 40


@pytest.mark.parametrize(
    ("before", "after"), [("--password ", 4000), ("postgres://me:", 3900), ("", 4000)]
)
def test_a_programs_output_is_masked_before_it_is_cut(slowdiff, before, after):
    slowdiff.write("said", f"{'x ' * 9000}{before}{LONG}@db {'y' * after}")
    variables = {} if before else {"API_KEY": LONG}
    args = ("run", *QUICK, "--", "cat said >&2; false")
    (case,) = outputs(slowdiff, *args, env=variables, exits=3)["cases"]
    assert "***" in case["stderr_tail"]


def test_an_exception_is_masked_before_it_is_cut(slowdiff):
    slowdiff.write("url", f"postgres://me:{LONG * 4}@db")
    code = "raise ValueError(open('url').read())"
    args = ("run", *QUICK, "--python", sys.executable, "--stmt", code)
    (case,) = outputs(slowdiff, *args, exits=3)["cases"]
    assert case["reason"] == "ValueError: postgres://me:***@db"


def test_a_wrong_value_in_a_file_is_masked_before_it_is_cut(slowdiff):
    report = samples.report_of([{"id": "a", "processes": f"postgres://me:{LONG}@db"}])
    said = slowdiff("show", slowdiff.write("r.json", report), exits=2).stderr
    assert "postgres://me:***@db" in said


def go_results(slowdiff, name, values, nanoseconds=100):
    lines = [
        f"BenchmarkLex/token={value}-8 1000 {nanoseconds}.{n} ns/op\n"
        for value in values
        for n in range(5)
    ]
    return slowdiff.write(name, "".join(["pkg: e.com/p\n", *lines, "PASS\nok e.com/p 3.0s\n"]))


def test_a_harnesss_names_lose_only_known_values(slowdiff):
    base = go_results(slowdiff, "a.txt", ["ident", "number", KEY])
    head = go_results(slowdiff, "b.txt", ["ident", KEY])
    options = {"env": {"API_TOKEN": KEY}, "exits": 4}
    names = " ".join(ids(outputs(slowdiff, "diff", base, head, **options)))
    assert "token=ident" in names and "token=***" in names
    assert "token=number" in slowdiff("diff", base, head, **options).stderr


def stored(slowdiff, name, names, seconds=1e-3, **fields):
    cases = [{**samples.case(id, seconds), **fields} for id in names]
    return slowdiff.write(name, samples.report_of(cases))


def test_names_that_an_older_release_masked_still_pair(slowdiff):
    head = go_results(slowdiff, "b.txt", ["ident", "number"], 300)
    old = slowdiff.json("show", go_results(slowdiff, "a.txt", ["ident", "number"]))
    for case in old["cases"]:
        del case["named_by_harness"]
    base = slowdiff.write("a.json", slowdiff.json("show", slowdiff.write("a.json", old)))
    assert "ident" not in base.read_text()

    diff = slowdiff.json("diff", base, head, exits=1)
    assert ids(diff) == ids(old)
    assert all(case["verdict"] == "slower" and not case.get("params") for case in diff["cases"])
    assert ids(slowdiff.json("diff", head, base)) == ids(old)
    history = slowdiff.json("history", "--order", "given", base, base, head, head, exits=1)
    assert ids(history) == ids(old)
    assert "***" not in slowdiff("diff", base, head, exits=1).stdout
    renamed = go_results(slowdiff, "c.txt", ["ident", "keyword"])
    assert "removed" in slowdiff("diff", base, renamed, exits=4).stdout


@pytest.mark.parametrize("old", ["TOKEN=***2bdca098", f"--password {KEY}", f"-x {KEY}"])
def test_a_case_pairs_however_each_run_masked_it(slowdiff, old):
    base = stored(slowdiff, "a.json", [f"{tool} {old} -v" for tool in ("get", "put")])
    typed = [f"{tool} {old.replace('***2bdca098', KEY)} -v" for tool in ("get", "put")]
    head = stored(slowdiff, "b.json", typed, 3e-3)
    slowdiff.write("b.json", slowdiff.json("show", head, env={"API_TOKEN": KEY}))
    diff = outputs(slowdiff, "diff", base, head, exits=1)
    assert [case["verdict"] for case in diff["cases"]] == ["slower", "slower"]
    history = slowdiff.json("history", "--order", "given", base, base, head, head, exits=1)
    assert ids(history) == ids(diff)


def test_masks_that_fit_several_cases_pair_none(slowdiff):
    base = stored(slowdiff, "a.json", ["TOKEN=a cmd", "TOKEN=b cmd"])
    head = stored(slowdiff, "b.json", ["TOKEN=a cmd", "TOKEN=c cmd", "TOKEN=d cmd"])
    verdicts = [case["verdict"] for case in slowdiff.json("diff", base, head, exits=4)["cases"]]
    assert sorted(verdicts) == ["added", "added", "removed", "same"]


def test_a_version_is_no_secret(slowdiff):
    report = {**samples.report(), "environment": {"package.tiktoken": "0.7.0"}}
    shown = slowdiff.json("show", slowdiff.write("r.json", report))
    assert shown["environment"] == report["environment"]
