"""--git where both sides run the same files, and where they only seem to."""

import json
import os
import subprocess
import sys

import pytest
from conftest import ROOT
from test_ab import Repository

# So wide a threshold leaves the exit code to the gate's other conditions.
QUICK = ("--budget", "50ms", "--warmup", "0", "--no-explain", "--threshold", "10000%")
PYTHON = sys.executable
PLUGIN_HEADER = ROOT / "kernels/include"
PLUGIN = """#include <slowdiff/plugin.h>
int work(void);
static int run(void* state, uint64_t calls) { while (calls--) work(); return 0; }
const slowdiff_workload* slowdiff_plugin(const char* name) {
  static const slowdiff_workload workload = {.version = 1, .run = run};
  return &workload;
}
"""
UNCHANGED = {
    "src/pkg/__init__.py": "",
    "bench.py": "import pkg.work\n",
    "caller.c": "int work(void);\nint main(void) { return work() < 0; }\n",
    "plugin.c": PLUGIN,
}
# Each has the commit's number in place of N.
CHANGED = {
    "src/pkg/work.py": "def work():\n    pass\nsize = N\n",
    "bin/tool": "#!/bin/sh\nset -e\n: N\n",
    "work.c": "int work(void) { return N; }\n",
    "data.txt": "N\n",
}


class Project:
    def __init__(self, slowdiff, outside):
        self.slowdiff, self.root, self.outside = slowdiff, slowdiff.folder, outside
        self.repository = Repository(slowdiff)
        self.commit(UNCHANGED | self.versions(1))

    def versions(self, number):
        return {name: text.replace("N", str(number)) for name, text in CHANGED.items()}

    def commit(self, files):
        for name, text in files.items():
            self.slowdiff.write(name, text).chmod(0o755 if text.startswith("#!") else 0o644)
        self.repository.git("add", "--", ".")
        self.repository.git("commit", "--allow-empty", "-qm", "Change")

    def fill(self, text):
        places = {"@root": self.root, "@out": self.outside, "@python": PYTHON}
        for name, place in places.items():
            text = text.replace(name, str(place))
        return text

    def compare(self, work, *options, build=None, first=None, env=None, verb="ab", exits=0):
        if first:
            subprocess.run(self.fill(first), shell=True, cwd=self.root, check=True)
        if isinstance(work, dict):
            operands = [self.slowdiff.write("s.json", self.fill(json.dumps(work)))]
        else:
            operands = ["--", self.fill(work)]
        built = ("--build", self.fill(build)) if build else ()
        variables = {name: self.fill(value) for name, value in (env or {}).items()}
        args = ("--git", "HEAD~..HEAD", *QUICK, *built, *options, *operands)
        return self.slowdiff.json(verb, *args, env=variables, exits=exits)


@pytest.fixture
def project(slowdiff, tmp_path_factory):
    return Project(slowdiff, tmp_path_factory.mktemp("outside"))


def on_path(folder):
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


STATEMENT = {"python": {"interpreter": "@python", "setup": "import pkg.work", "stmt": "1"}}
LIBRARY = "cc -shared -fPIC work.c -o libwork.so"
CALLER = LIBRARY + " && cc caller.c -L. -lwork -o caller"
SHARED_PLUGIN = f"cc -shared -fPIC -I{PLUGIN_HEADER} plugin.c work.c -o @out/plugin.so"
# The file that the note must name, what is measured, and how.
SHADOWED = {
    "PYTHONPATH": ("work.py", "@python bench.py", {"env": {"PYTHONPATH": "@root/src"}}),
    "bytecode alone is opened": (
        "work.py",
        STATEMENT,
        {"first": "@python -m compileall -q src", "env": {"PYTHONPATH": "@root/src"}},
    ),
    "an older release is installed": (
        "work.py",
        STATEMENT,
        {
            "first": "mkdir -p @out/site-packages/pkg; echo 0 > @out/site-packages/pkg/work.py",
            "env": {"PYTHONPATH": "@out/site-packages"},
        },
    ),
    "an install step": (
        "work.py",
        STATEMENT,
        {"build": "cp -rp src/pkg @out", "env": {"PYTHONPATH": "@out"}},
    ),
    "an editable install": (
        "the head's src/pkg/work.py",
        STATEMENT,
        {"build": "ln -sfn $PWD/src/pkg @out/pkg", "env": {"PYTHONPATH": "@out"}},
    ),
    "PATH": ("bin/tool", "tool data.txt", {"env": on_path("@root/bin")}),
    "installed under another name": ("other", "@out/other", {"build": "cp bin/tool @out/other"}),
    "an absolute path in a script": ("bin/tool", "true && sh @root/bin/tool", {}),
    "LD_LIBRARY_PATH": (
        "libwork.so",
        "./caller",
        {"first": LIBRARY, "build": CALLER, "env": {"LD_LIBRARY_PATH": "@root"}},
    ),
    "a static program built into one place": (
        "program",
        "@out/program data.txt",
        {"build": "cc -static -s caller.c work.c -o @out/program"},
    ),
    "a program that is never rebuilt": (
        "program",
        "program",
        {"first": "cc caller.c work.c -o program", "env": on_path("@root")},
    ),
    "a plugin": ("plugin.so", {"plugin": "@out/plugin.so"}, {"build": SHARED_PLUGIN}),
}
SOUND = {
    "its own script": ("bin/tool", {}),
    "a system tool on its data": ("sort data.txt", {}),
    "a command against itself": ("true", {}),
    "its own package": (STATEMENT | {"env": {"PYTHONPATH": "src"}}, {}),
    "its own library": ("./caller", {"build": CALLER, "env": {"LD_LIBRARY_PATH": "."}}),
    "a shared driver": ("sh @out/driver", {"first": "echo bin/tool > @out/driver"}),
    "shared data": ("bin/tool < @root/data.txt", {}),
    "a namesake": (
        "@python @out/work.py",
        {"first": "printf 'import sys\\nsys.exit()\\n' > @out/work.py"},
    ),
    "installed before each call": (
        {"command": "@out/tool", "before_each": "cp bin/tool @out/tool"},
        {},
    ),
}


@pytest.mark.parametrize("name", SHADOWED)
def test_both_sides_ran_the_same_files(project, name):
    named, work, how = SHADOWED[name]
    project.commit(project.versions(2))
    (case,) = project.compare(work, **how, exits=4)["cases"]
    assert case["suspect"] is True
    assert any(named in note and "To fix it" in note for note in case["notes"])


@pytest.mark.parametrize("name", SOUND)
def test_sharing_on_purpose_is_not_suspect(project, name):
    work, how = SOUND[name]
    project.commit(project.versions(2))
    (case,) = project.compare(work, **how)["cases"]
    assert "suspect" not in case
    assert "not checked" not in str(case.get("notes"))


@pytest.mark.parametrize("files", [{}, {"README.md": "New"}, {"other.py": "pass"}])
@pytest.mark.parametrize("name", ["PYTHONPATH", "an install step", "a plugin"])
def test_a_commit_that_changes_nothing_that_runs_is_not_suspect(project, name, files):
    _, work, how = SHADOWED[name]
    project.commit(files)
    assert "suspect" not in project.compare(work, **how)["cases"][0]


def test_a_driver_that_changed_too_may_stay_fixed(project):
    project.commit({"driver.sh": "bin/tool # 1"})
    project.commit(project.versions(2) | {"driver.sh": "bin/tool # 2"})
    assert "suspect" not in project.compare("true && sh @root/driver.sh")["cases"][0]


def test_a_benchmark_that_changed_too_does_not_excuse_its_package(project):
    project.commit(project.versions(2) | {"bench.py": "import pkg.work  # changed\n"})
    project.compare("@python bench.py", env={"PYTHONPATH": "@root/src"}, exits=4)


def test_it_shows_in_every_format_and_survives_show_and_merge(project, slowdiff):
    project.commit(project.versions(2))
    shard = ("--shard", "1/1", "--fail-on", "none", "-o", "diff.json")
    (case,) = project.compare("tool", *shard, env=on_path("@root/bin"))["cases"]
    assert case["suspect"]
    assert case["verdict"] in ("same", "inconclusive")
    for name in ("table", "markdown", "junit", "html"):
        text = slowdiff("show", "diff.json", "--format", name).stdout
        assert "· tool suspect" in text
        assert "Both sides used" in text
    assert '<failure type="suspect"' in slowdiff("show", "diff.json", "--format=junit").stdout
    assert slowdiff.json("merge", "diff.json", exits=4)["cases"][0]["suspect"]
    slowdiff("merge", "diff.json", "--fail-on", "none")
    slowdiff("merge", "diff.json", "--fail-on", "none,suspect", exits=4)


def test_bisect_does_not_say_that_such_ends_are_alike(project):
    project.commit(project.versions(2))
    result = project.compare("tool", env=on_path("@root/bin"), verb="bisect", exits=4)
    assert "suspect" in result["reason"]
    assert result["diff"]["cases"][0]["suspect"]


@pytest.mark.parametrize(("name", "flags"), [("PYTHONPATH", []), ("PATH", ["-DNO_SECCOMP"])])
def test_where_probes_are_forbidden(project, slowdiff, monkeypatch, name, flags):
    source = ROOT / "tests/end_to_end/programs/forbid_probes.c"
    subprocess.run(["cc", *flags, source, "-o", project.outside / "forbid"], check=True)
    wrapper = project.outside / "slowdiff"
    wrapper.write_text(f'#!/bin/sh\nexec {project.outside}/forbid {slowdiff.path} "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setattr(slowdiff, "path", wrapper)
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # the leak check needs ptrace
    _, work, how = SHADOWED[name]
    project.commit(project.versions(2))
    diff = project.compare(work, **how, exits=4)
    assert ("cannot be watched" in str(diff.get("notes"))) == bool(flags)
