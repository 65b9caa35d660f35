"""Files as people save them, our own formats' promises, and the limits on what is read."""

import gzip
import json
import re

import jsonschema
import pytest
from conftest import ROOT
from stored_files import FIXTURES, IMPORTS, case, near, report

CLEAN = json.dumps(report(case("café 😀", [0.25, 0.5, 0.75])), indent=1, ensure_ascii=False)
LOGS = "[INFO] start\n[3/9] Linking\n{'seed': 1}\n" + '{"level": "info", "msg": "go"}\n'
SAVED_AS = {
    "gzip": gzip.compress(CLEAN.encode()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 big-endian, gzipped": gzip.compress(("\ufeff" + CLEAN).encode("utf-16-be")),
    "UTF-32": CLEAN.encode("utf-32"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "escapes": json.dumps(json.loads(CLEAN)).encode(),
    "sorted keys": json.dumps(json.loads(CLEAN), sort_keys=True).encode(),
    "comments": ("/* a\n{ */\n" + CLEAN.replace("1,", "1, // b\n /* c */") + "# d").encode(),
    "trailing commas": re.sub(r"(\n *[]}])", r",\1", CLEAN).encode(),
    "quoted numbers": re.sub(r"([\d.]+)", r'"\1"', CLEAN.replace("f.r", "f·r"))
    .replace("·", ".")
    .encode(),
    "logs around it": (LOGS + CLEAN + "\n[INFO] done\n").encode(),
    "unknown fields": CLEAN.replace('"id"', '"later": [{}], "id"').encode(),
}


def show_bytes(slowdiff, content, **options):
    (slowdiff.folder / "mes résultats").write_bytes(content)
    return slowdiff("show", "mes résultats", "--format", "json", **options)


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_saved_form_reads_like_the_clean_file(slowdiff, form):
    clean = show_bytes(slowdiff, CLEAN.encode()).stdout
    assert json.loads(clean)["cases"][0]["seconds"]["median"] == 0.5
    assert show_bytes(slowdiff, SAVED_AS[form], env={"LC_ALL": "de_DE.UTF-8"}).stdout == clean


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_a_pipe_serves_as_a_file(slowdiff, name):
    assert slowdiff.json("show", name, input=CLEAN)["cases"][0]["id"] == "café 😀"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "is empty"),
        (CLEAN[:-20], "truncated"),
        (gzip.compress(CLEAN.encode())[:-12], "gzip data is truncated"),
        (CLEAN.encode("cp1252", "ignore"), ":6: a string holds bytes that are not UTF-8"),
        (
            CLEAN.replace("😀", "\ud83d").encode("utf-16", "surrogatepass"),
            ":6: the text is damaged",
        ),
        (CLEAN.encode("utf-16") + b"\n", "the text is damaged"),
        (CLEAN.encode("utf-16-le"), "UTF-16 with no byte-order mark"),
        (CLEAN + "\n" + CLEAN, "a second JSON document"),
        (CLEAN.replace("0.5,", "0.5"), ":12: not valid JSON: expected a comma"),
        (CLEAN.replace("0.5,", '"0,5",'), ':11: "samples" must be a plain number'),
        (CLEAN.replace("0.5,", "-0.5,"), "must be 0 or more"),
        (CLEAN.replace("0.5,", "NaN,"), "must be a finite number"),
        (CLEAN.replace('"id"', '"id": "b", "id"'), 'duplicate key "id"'),
        (CLEAN.replace('"id"', '"status": "skiped", "id"'), 'did you mean "skipped"'),
        (
            CLEAN.replace('"version": 1', '"version": 2').replace('"id"', '"x"'),
            "version 2 is newer",
        ),
        (json.dumps(report(case("a"), case("a"))), 'two cases have the id "a"'),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_wrong_file_is_named_with_its_fault(slowdiff, content, message):
    content = content if isinstance(content, bytes) else content.encode()
    error = show_bytes(slowdiff, content, exits=2).stderr
    assert "mes résultats" in error
    assert message in error


def test_a_missing_file_and_a_folder_are_told_apart(slowdiff):
    assert "no such file" in slowdiff("show", "absent.json", exits=2).stderr
    assert "is a folder" in slowdiff("show", ".", exits=2).stderr


@pytest.mark.parametrize(
    ("start", "filler", "mebibytes", "limit"),
    [
        (b'{"a":', b"[", 1, "200 levels"),
        (b'{"a":"', b"x", 80, "64 MiB"),
        (b"{\n", b" ", 80, "64 MiB"),
        (b"", b"log\n", 20, "16 MiB"),
        (b'{"a":[', b"0,", 10, "4000000 values"),
    ],
)
def test_a_file_past_a_limit_is_refused(slowdiff, start, filler, mebibytes, limit):
    mebibyte = gzip.compress(filler * (2**20 // len(filler)))
    bomb = gzip.compress(start) + mebibyte * mebibytes
    assert limit in show_bytes(slowdiff, bomb, exits=2).stderr


def test_a_huge_file_is_refused_before_it_is_read(slowdiff):
    with open(slowdiff.folder / "huge.json", "wb") as sparse:
        sparse.truncate(5 * 2**30)
    assert "4 GiB" in slowdiff("show", "huge.json", exits=2).stderr


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


STORED = [
    path for path in sorted((FIXTURES / "version_1").rglob("*.json")) if "scenario" not in path.name
]


@pytest.mark.parametrize("path", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_an_old_file_opens_whole(slowdiff, path):
    stored, shown = json.loads(path.read_text()), slowdiff.json("show", path)
    if "traceEvents" in stored:
        gpu = json.loads(path.with_name("traced.json").read_text())["cases"][0]["gpu"]
        stored = {"cases": [{"gpu": {k: gpu[k] for k in ("kernels", "copies", "syncs", "apis")}}]}
    assert holds(shown, stored)
    slowdiff("show", path, "-o", "out.md", "-o", "out.xml", "-o", "out.html")


def test_version_1_scenario_runs_and_real_output_fits_the_schemas(slowdiff):
    def validate(document, kind):
        schema = json.loads((ROOT / "reports" / "json" / f"{kind}.schema.json").read_text())
        jsonschema.validate(document, schema)
        assert document.keys() <= schema["properties"].keys()
        for each in document["cases"]:
            assert each.keys() <= schema["$defs"]["case"]["properties"].keys()

    measured = slowdiff.json("run", FIXTURES / "version_1" / "scenario.json", "-o", "head.json")
    assert [each["id"] for each in measured["cases"]] == ["count/size=10", "count/size=1000"]
    validate(measured, "report")
    slowdiff.write("base.json", report(case("count/size=10", near(1e-6)), case("gone", [1])))
    validate(slowdiff.json("diff", "base.json", "head.json", exits=1), "diff")
    for path in IMPORTS.glob("*.json"):
        validate(slowdiff.json("show", path), "report")
