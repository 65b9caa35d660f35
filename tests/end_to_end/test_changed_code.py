"""The line that changed, and the places of other findings. The slower side does many times the
work, so that no test rests on a fine timing."""

import json
import shutil
import socket
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from machine import need_probes
from test_ab import Repository

BUDGET = ("--budget", "1s")
C = """#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static void spin(long steps) {
  for (volatile long step = 0; step < steps; ++step) {}
}

static inline void handle(long size) {
  spin(size);
  /* added */
}

int main(void) {
  handle(getenv("MORE") ? 30000000 : 1000000);
  return 0;
}
"""
PYTHON = """import os, time

def spin(steps):
    for step in range(steps):
        pass

def handle(size):
    spin(size)
    # added

def main():
    handle(8000000 if os.environ.get("MORE") else 500000)

if __name__ == "__main__":
    main()
"""
LANGUAGES = {
    "c": ("src/work.c", C, "/* added */", ("--build", "cc -O2 -g src/work.c", "--", "./a.out")),
    "python": ("src/work.py", PYTHON, "# added", ("--", sys.executable, "-S", "src/work.py")),
}


def compared(slowdiff, *arguments):
    need_probes()
    case = slowdiff.json("ab", *BUDGET, *arguments, exits=1)["cases"][0]
    assert all(len(finding["message"]) <= 200 for finding in case["findings"])
    return case


def compare_commits(slowdiff, language, change, *options):
    path, text, _, command = LANGUAGES[language]
    repository = Repository(slowdiff)
    for version in (text, change(text)):
        slowdiff.write(path, version)
        repository.commit("true")
    return compared(slowdiff, "--git", "HEAD~..HEAD", *options, *command)


def kinds(case):
    return [finding["kind"] for finding in case["findings"]]


@pytest.mark.parametrize(("language", "line"), [("c", 10), ("python", 9)])
def test_a_line_added_to_a_caller_is_named(slowdiff, language, line):
    path, _, mark, _ = LANGUAGES[language]
    added = 'spin(20 * size + 0 * "<b>"[0]);' if language == "c" else 'spin(16 * size or "<b>")'
    outputs = ("-o", "diff.xml", "-o", "diff.md", "-o", "diff.html")
    case = compare_commits(slowdiff, language, lambda text: text.replace(mark, added), *outputs)
    first = case["findings"][0]
    assert first["kind"] == "changed_code"
    assert first["message"].startswith(f"handle ({path}:{line})")
    assert first["source"] == {"function": "handle", "file": path, "line": line}
    assert (first["evidence"]["text"], first["evidence"]["leaf"]) == (added, "spin")
    rows = first["evidence"]["hunk"].split("\n")
    assert [row[1:].strip() for row in rows if row[0] in "+-"] == [mark, added]
    test = ElementTree.parse(slowdiff.folder / "diff.xml").find(".//testcase")
    assert (test.get("file"), test.get("line")) == (path, str(line))
    for page in ("diff.md", "diff.html"):
        text = (slowdiff.folder / page).read_text()
        assert f"{path}:{line}" in text
        # A fenced hunk is not read as markup.
        assert "<b>" not in "".join(text.split("```")[::2])


@pytest.mark.parametrize("language", LANGUAGES)
def test_reformatting_and_renaming_are_not_blamed(slowdiff, language):
    def restyle(text):
        for old, new in ("size", "amount"), ("handle", "serve"), ("step", "turn"), ("(", "( "):
            text = text.replace(old, new)
        return "\n\n" + text

    case = compare_commits(slowdiff, language, restyle, "--head", "env.MORE=1")
    assert "changed_code" not in kinds(case)
    assert case["findings"][0]["source"]["function"] == "spin"


def test_overloads_for_a_type_checker_are_not_blamed(slowdiff):
    stub = "import typing\n@typing.overload\ndef spin(steps: int): ...\ndef spin("
    case = compare_commits(
        slowdiff, "python", lambda text: text.replace("def spin(", stub), "--head", "env.MORE=1"
    )
    assert "changed_code" not in kinds(case)


@pytest.mark.parametrize(
    ("language", "added", "kind", "line"),
    [
        ("c", "usleep(50000);", "waiting", 10),
        ("c", 'for (int i = 0; i < 30000; ++i) access("/no/such/file", 0);', "syscalls", 10),
        ("python", "time.sleep(0.2)", "waiting", 9),
    ],
)
def test_waits_and_calls_name_their_line_without_quoting_it(slowdiff, language, added, kind, line):
    mark = LANGUAGES[language][2]
    case = compare_commits(
        slowdiff, language, lambda text: text.replace(mark, added), "--no-source"
    )
    assert kinds(case)[:2] == ["changed_code", kind]
    assert [finding["source"]["line"] for finding in case["findings"][:2]] == [line, line]
    assert added[:12] not in json.dumps(case).replace('\\"', '"')


def install(slowdiff, side, package, version, text):
    folder = f"{side}/site-packages"
    slowdiff.write(f"{folder}/{package}-{version}.dist-info/RECORD", f"{package}/__init__.py,,\n")
    slowdiff.write(f"{folder}/{package}/__init__.py", text)


def compare_installations(slowdiff, setup, stmt):
    python = {"interpreter": sys.executable, "setup": setup, "stmt": stmt}
    sides = [f"--{side}=env.PYTHONPATH={side}/site-packages" for side in ("base", "head")]
    return compared(slowdiff, slowdiff.write("s.json", {"name": "s", "python": python}), *sides)


def test_time_goes_to_the_line_that_spent_it_and_to_no_bystander(slowdiff):
    text = "def cheap():\n    return 1\ndef work():\n    text = 'a' * {}\n    return cheap()\n"
    for side, version, size in ("base", "1.0", 10), ("head", "2.0", 100_000):
        install(slowdiff, side, "guilty", version, text.format(size))
        for number in range(40):
            install(slowdiff, side, f"other{number}", version, f"VERSION = {version}")
    first, *rest = compare_installations(slowdiff, "import guilty", "guilty.work()")["findings"]
    assert first["source"] == {"function": "work", "file": "guilty/__init__.py", "line": 4}
    assert all("other" not in found["message"] for found in (first, *rest))


def test_a_dependency_that_went_is_named(slowdiff):
    text = "def work():\n    try:\n        import helper\n    except ImportError:\n        pass\n"
    install(slowdiff, "base", "helper", "1.0", "")
    for side in ("base", "head"):
        install(slowdiff, side, "client", "1.0", text)
    first = compare_installations(slowdiff, "import client", "client.work()")["findings"][0]
    assert first["evidence"]["key"] == "package.helper"
    assert first["source"]["line"] == 3


def test_an_extension_that_stopped_loading_is_named(slowdiff):
    text = """import ctypes, os
def work(steps):
    for step in range(steps):
        pass
try:
    work = ctypes.CDLL(os.path.dirname(__file__) + "/_fast.so").work
except OSError:
    pass
"""
    for side in ("base", "head"):
        install(slowdiff, side, "mixed", "1.0", text)
    source = slowdiff.write("fast.c", "void work(int n) { for (volatile int i = 0; i < n; ++i); }")
    library = slowdiff.folder / "base/site-packages/mixed/_fast.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
    first = compare_installations(slowdiff, "import mixed", "mixed.work(100000)")["findings"][0]
    assert "mixed/_fast.so no longer runs" in first["message"]


def test_a_spawned_child_of_a_script_is_sampled(slowdiff):
    slowdiff.write("work.py", PYTHON.replace("500000", "30000000"))
    parent = "import subprocess, sys; subprocess.run([sys.executable, 'work.py'])"
    quick = ("--budget=0.05s", "--warmup=0")
    env = {"SLOWDIFF_PROCESSES": "1"}
    case = slowdiff.json("run", *quick, "--", sys.executable, "-c", parent, env=env)["cases"][0]
    need_probes()
    assert any(site["function"] == "spin" for site in case["profile"]["sites"])


def test_a_server_that_before_started_is_probed(slowdiff):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    server = f"""import socket, work
listener = socket.create_server(("127.0.0.1", {port}))
if not work.os.fork():
    while True:
        with listener.accept()[0]:
            work.main()
"""
    slowdiff.write("work.py", PYTHON)
    slowdiff.write("server.py", server)
    client = ["bash", "-c", f"cat </dev/tcp/127.0.0.1/{port}"]
    scenario = {"name": "s", "before": [sys.executable, "server.py"], "command": client}
    case = compared(slowdiff, slowdiff.write("s.json", scenario), "--head", "env.MORE=1")
    assert case["findings"][0]["source"]["function"] == "spin"


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_functions_of_node_have_names(slowdiff):
    script = "function spin(n) {\n  let x = 0;\n  while (n--) x = (x * 31 + n) % 65521;\n"
    slowdiff.write("work.js", script + "  return x;\n}\nspin(process.argv[2]);\n")
    first = compared(slowdiff, "node work.js 1000", "node work.js 30000000")["findings"][0]
    assert first["message"].startswith("spin (work.js:1)")
    assert [path.name for path in slowdiff.folder.iterdir()] == ["work.js"]


def test_what_is_missing_is_said(slowdiff):
    source = slowdiff.write("work.c", C)
    subprocess.run(["cc", "-O2", source, "-o", slowdiff.folder / "work"], check=True)
    case = compared(slowdiff, "./work", "env MORE=1 ./work")
    assert case["findings"][0]["source"] == {"function": "spin"}
    assert any("build with -g" in note for note in case["notes"])

    modules = slowdiff.folder / "modules"
    ignored = shutil.ignore_patterns("*.so", "py-spy")
    shutil.copytree(slowdiff.path.parent / "modules", modules, ignore=ignored)
    slowdiff.write("work.py", PYTHON)
    python = {"interpreter": sys.executable, "setup": "import work", "stmt": "work.main()"}
    scenario = slowdiff.write("s.json", {"name": "s", "python": python})
    env = {"SLOWDIFF_MODULE_DIR": str(modules)}
    case = slowdiff.json("run", "--budget=0.2s", scenario, env=env)["cases"][0]
    assert "py-spy is missing" in case["unavailable"]["python_stacks"]
    assert any(stack.endswith("spin (work.py)") for stack in case["profile"]["python_stacks"])
