"""Causes on which no sample lies: definitions, -D, the compiler and set-up. The slower side
does many times the work, so that no test rests on a fine timing."""

import shutil
import subprocess
import sys

import pytest
from machine import need_probes
from test_builds import COMPILERS, FILES, commit, place_of


def findings(slowdiff, files, edits, *command):
    need_probes()
    commit(slowdiff, files)
    commit(slowdiff, {file: files[file].replace(*edit) for file, edit in edits.items()})
    diff = slowdiff.json("ab", "--git=HEAD~..HEAD", "--budget=1s", *command, exits=1)
    return diff["cases"][0]["findings"]


def needing(program, *values):
    missing = pytest.mark.skipif(not shutil.which(program), reason=f"no {program}")
    return pytest.param(*values, marks=missing)


CPP = """#include "limits.hpp"
unsigned digest(unsigned x, int scale) {
  for (long i = 0; i < Limits::steps * scale * passes; ++i) x = x * x + 7;
  return x;
}
int main(int n, char**) { return digest(n) == 1; }
"""
CPP_LIMITS = """enum { other = 1,
  passes = 3 };
constexpr long rounds = 2;
struct Limits { static constexpr long steps = rounds * 100000; };
unsigned digest(unsigned x, int scale = 4);
"""
GO = """package main

func digest(x uint32) uint32 {
	for i := 0; i < rounds*passes*500000; i++ {
		x = x*x + 7
	}
	return x
}

func main() { println(digest(3)) }
"""
GO_LIMITS = "package main\n\nconst (\n\tother = 1\n\trounds = 2\n)\n\nvar passes int = 3\n"
RUST = """mod limits;
fn main() {
    let mut x = std::env::args().count() as u32;
    for _ in 0..limits::ROUNDS * 1500000 {
        x = x.wrapping_mul(x).wrapping_add(7);
    }
    println!("{}", x);
}
"""
PYTHON = """import limits
def digest(x,
           scale=3):
    for _ in range(limits.ROUNDS * scale * 500):
        x = (x * x + 7) % 65521
"""
STATEMENT = ("--python", sys.executable, "--setup=import job", "--stmt=job.digest(3)")
PROJECTS = {
    "c++": ({"job.cpp": CPP, "limits.hpp": CPP_LIMITS}, "c++ -O2 job.cpp -o job"),
    "go": ({"job.go": GO, "limits.go": GO_LIMITS}, "go build -o job job.go limits.go"),
    "rustc": ({"job.rs": RUST, "limits.rs": "pub const ROUNDS: u64 = 2;\n"}, "rustc -O -g job.rs"),
    "python": ({"job.py": PYTHON, "limits.py": "ROUNDS = 2\n"}, None),
}


@pytest.mark.parametrize(
    ("language", "file", "old", "line"),
    [
        ("c++", "limits.hpp", "= 3", 2),
        ("c++", "limits.hpp", "= 2", 3),
        ("c++", "limits.hpp", "= 4", 5),
        needing("go", "go", "limits.go", "= 2", 5),
        needing("go", "go", "limits.go", "= 3", 8),
        needing("rustc", "rustc", "limits.rs", "= 2", 1),
        ("python", "limits.py", "= 2", 1),
        ("python", "job.py", "=3", 3),
    ],
)
def test_a_changed_constant_or_default_is_named(slowdiff, language, file, old, line):
    files, build = PROJECTS[language]
    command = ("--build", build, "--", "./job") if build else STATEMENT
    edits = {file: (old, old + "0"), "settings.txt": ("a", "b")}
    first = findings(slowdiff, files | {"settings.txt": "a\n"}, edits, *command)[0]
    assert place_of(first) == ("changed_code", file, line)


def test_a_small_diff_is_shown_where_no_line_is_named(slowdiff):
    text = "class Job:\n    def __init__(self):\n        self.size = 2\n\n"
    text += "    def name(self):\n        return 2\n\n"
    text += "job = Job()\ndef digest(x):\n    return sum(range(job.size * 5000))\n"
    found = findings(slowdiff, {"job.py": text}, {"job.py": (" 2", " 20")}, *STATEMENT)
    shown = [one for one in found if one["kind"] == "changed_code"]
    assert [one["source"]["line"] for one in shown] == [3, 6]
    assert "+        self.size = 20" in shown[0]["evidence"]["hunk"]


def test_a_new_function_counts_as_a_change_of_a_small_diff(slowdiff):
    old = "class Job:\n    def size(self):\n        return 2\nclass Mine(Job):\n    x = 1\n\n\n"
    old += "def name():\n    return 3\ndef digest(x):\n    sum(range(Mine().size() * 5000))\n"
    new = old.replace("= 1\n", "= 1\n    def size(self):\n        return 20\n").replace("3", "4")
    found = findings(slowdiff, {"job.py": old}, {"job.py": (old, new)}, *STATEMENT)
    assert [one["source"]["line"] for one in found if one["kind"] == "changed_code"] == [6, 11]


DEFINING = FILES | {
    "limits.h": "#define ROUNDS (LEVEL + 1)\n",
    "Makefile": FILES["Makefile"].replace("-O2\n", "-O2 -DSTAMP=$$$$\nFLAGS += -DLEVEL=1\n", 1),
}


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_macro_of_the_build_is_named_at_its_line(slowdiff, compiler):
    edits = {"Makefile": ("LEVEL=1", "LEVEL=19")}
    edits["main.c"] = ("int main", "int unused(void) { return 1; }\nint main")
    first = findings(slowdiff, DEFINING, edits, "--build", f"make CC={compiler}", "--", "./job")[0]
    assert place_of(first) == ("changed_build", "Makefile", 2)
    assert (first["evidence"]["base"], first["evidence"]["head"]) == ("-DLEVEL=1", "-DLEVEL=19")


def test_a_macro_that_only_a_system_header_uses_is_named(slowdiff):
    files = FILES | {
        "digest.c": "#include <assert.h>\n"
        + FILES["digest.c"].replace(
            "  return", "  for (int i = 0; i < 9000; ++i) assert(mix(i));\n  return"
        ),
        "Makefile": FILES["Makefile"].replace("-O2\n", "-O2 -DSTAMP=$$$$ -DNDEBUG\n", 1),
    }
    edits = {"Makefile": (" -DNDEBUG", "")}
    first = findings(slowdiff, files, edits, "--build", "make", "--", "./job")[0]
    assert place_of(first) == ("changed_build", "Makefile", 1)
    assert (first["evidence"]["base"], first["evidence"]["head"]) == ("-DNDEBUG", "")


@pytest.mark.skipif(not shutil.which("clang"), reason="no clang")
def test_a_changed_compiler_is_named(slowdiff):
    files = FILES | {
        "limits.h": "#ifdef __clang__\n#define ROUNDS 40\n#else\n#define ROUNDS 2\n#endif\n",
        "Makefile": "CC = gcc\n" + FILES["Makefile"],
    }
    edits = {"Makefile": ("gcc", "clang")}
    first = findings(slowdiff, files, edits, "--build", "make", "--", "./job")[0]
    assert place_of(first) == ("changed_build", "Makefile", 1)
    assert "GCC" in first["evidence"]["base"] and "clang" in first["evidence"]["head"]


def test_a_file_of_a_submodule_has_its_whole_path(slowdiff):
    need_probes()
    library = type(slowdiff)(slowdiff.folder / "vendor" / "digest")
    commit(library, FILES)
    modules = '[submodule "digest"]\n\tpath = vendor/digest\n\turl = ./digest\n'
    for rounds in ("500", "5000"):
        commit(library, {"digest.c": FILES["digest.c"].replace("500", rounds) + "\n"})
        subprocess.run(["git", "init", "-q"], cwd=slowdiff.folder, check=True)
        subprocess.run(["git", "add", "vendor"], cwd=slowdiff.folder, check=True)
        commit(slowdiff, {".gitmodules": modules})
    build = ("--git=HEAD~..HEAD", "--build", "cc -O2 vendor/digest/*.c -o job")
    (case,) = slowdiff.json("ab", *build, "--", "./job", exits=1)["cases"]
    assert place_of(case["findings"][0]) == ("changed_code", "vendor/digest/digest.c", 4)


def test_an_edit_in_a_branch_that_never_ran_is_not_blamed(slowdiff):
    text = (
        "def digest(x):\n    if x < 0:\n        print(2)\n    else:\n        sum(range(job.size))\n"
    )
    text += "class Job:\n    def __init__(self):\n        self.size = 2 * 5000\njob = Job()\n"
    edits = {"job.py": ("2", "20")}
    assert findings(slowdiff, {"job.py": text}, edits, *STATEMENT)[0]["kind"] == "hot_function"


def test_a_pass_through_is_not_blamed_for_what_is_new_below_it(slowdiff):
    body = "    a = [x] * 9\n    b = sum(range(300))\n    c = len(a)\n"
    old = f"def digest(x):\n{body}"
    new = f"def digest(x):\n    return _digest(x)\ndef _digest(x):\n{body}    sorted(range(9000))\n"
    first = findings(slowdiff, {"job.py": old}, {"job.py": (old, new)}, *STATEMENT)[0]
    assert first["source"] == {"function": "_digest", "file": "job.py", "line": 7}


def test_a_new_call_is_blamed_and_not_a_helper_that_replaced_another_below_it(slowdiff):
    old = "def order():\n    y = sorted(range(9000))\ndef digest(x):\n    sum(range(300))\n"
    new = (
        old.replace("sorted(", "in_order(")
        + "    order()\ndef in_order(x):\n    return sorted(x)\n"
    )
    first = findings(slowdiff, {"job.py": old}, {"job.py": (old, new)}, *STATEMENT)[0]
    assert first["source"] == {"function": "digest", "file": "job.py", "line": 5}
