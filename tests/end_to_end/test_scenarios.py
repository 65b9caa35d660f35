import json
import re

import jsonschema
import pytest
from conftest import ROOT

SCHEMA = json.loads((ROOT / "scenarios/scenario.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
TRUE = {"command": "true"}

GOOD = [
    {"$schema": "s", "name": "n", "description": "d", "command": ["sleep", 0], "cwd": "."},
    {"python": {"interpreter": "python3", "setup": ["a = 1", "b = 2"], "stmt": "a + b"}},
    {"plugin": "./lib.so", "flush_l2": True, "env": {"A": "1", "B": 2}},
    {**TRUE, "params": [{"a": [1, "2MB"], "b": True}, {"a": 3}], "full": {"a": ["2^31"]}},
    {**TRUE, "threshold": "2.5%", "budget": "200ms", "timeout": 60, "warmup": "auto"},
    {**TRUE, "threshold": 0.05, "warmup": 0, "before": "", "before_each": [], "after": ["true"]},
    {**TRUE, "warmup": "2s"},
    *({"kernel": name} for name in SCHEMA["properties"]["kernel"]["enum"]),
]
BAD = [
    [],
    {},
    {"kernel": "gesvv"},
    {"command": ""},
    {"command": []},
    {"command": [["a"]]},
    {"python": "a + b"},
    {"python": {"setup": "pass"}},
    {"python": {"stmt": "pass", "statement": "pass"}},
    *(
        {**TRUE, key: value}
        for key, values in {
            "plugin": ["a.so"],
            "parms": [{}],
            "name": ["", 3],
            "params": [[], 3, {"a": []}, {"a": None}, {"a": {}}, {"a=b": 1}, {"env.A": 1}],
            "threshold": [5, "-1%", "3s"],
            "budget": [0, "fast", "2MB"],
            "warmup": [-1, 0.5, "never"],
            "env": [["A=1"], {"A=B": "1"}, {"A": [1]}],
            "flush_l2": [1, True],
        }.items()
        for value in values
    ),
]


def without_comments(text):
    return json.loads(re.sub(r"^\s*//.*", "", text, flags=re.MULTILINE))


def listed_ids(slowdiff, *args, **options):
    return [case["id"] for case in slowdiff.json("list", *args, **options)["cases"]]


def test_schema_and_loader_agree(slowdiff):
    VALIDATOR.check_schema(SCHEMA)
    for scenario in GOOD + BAD:
        result = slowdiff("list", slowdiff.write("s.json", scenario), exits=(0, 2))
        is_good = any(scenario is good for good in GOOD)
        assert (result.returncode == 0) == is_good, (scenario, result.stderr)
        assert VALIDATOR.is_valid(scenario) == is_good, scenario
        assert is_good or "s.json:1" in result.stderr


def test_schema_knows_every_key_and_kernel(slowdiff):
    def choices(scenario):
        message = slowdiff("list", slowdiff.write("s.json", scenario), exits=2).stderr
        return set(message.split("choose from ")[1].replace(",", " ").split())

    assert choices({"zzzzzz": 1}) == set(SCHEMA["properties"])
    assert choices({"kernel": "zzzzzz"}) == set(SCHEMA["properties"]["kernel"]["enum"])
    sweeps = list(ROOT.glob("kernels/*/sweep.json"))
    assert len(sweeps) == len(SCHEMA["properties"]["kernel"]["enum"])
    for path in sweeps:
        VALIDATOR.validate(without_comments(path.read_text()))


def test_the_manuals_example_has_the_cases_that_it_says(slowdiff):
    example = (ROOT / "docs/scenarios.md").read_text().split("```jsonc")[1].split("```")[0]
    expected = [f"compress/level={level}" for level in (1, 6, 9)]
    assert listed_ids(slowdiff, "/dev/stdin", input=example) == expected


@pytest.mark.parametrize("command", ["touch {name}", "touch '{name}' && true"])
def test_a_value_is_one_word_and_paths_start_from_the_file(slowdiff, command):
    name = "a b; touch c $(touch d) 'é\""
    scenario = slowdiff.write("my dir/s.json", {"command": command, "params": {"name": name}})
    slowdiff("run", "my dir/s.json", "--budget", "10ms", "--warmup", "0", "--no-explain")
    assert {path.name for path in scenario.parent.iterdir()} == {"s.json", name}


def test_too_much_text_is_refused(slowdiff):
    params = {"text": "x" * 1_000_000, "n": list(range(1000))}
    path = slowdiff.write("s.json", {**TRUE, "params": params})
    assert "256 MiB" in slowdiff("list", path, exits=2).stderr
