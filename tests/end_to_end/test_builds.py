"""What `--git` learns from a build that it runs: lines, flags, definitions and layouts."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import BUILD

DIGEST = """#include "limits.h"
unsigned mix(unsigned x);
unsigned digest(unsigned x) {
  for (int round = 0; round < ROUNDS * 500; ++round) x = mix(x + round);
  return x;
}
"""
FILES = {
    "limits.h": "#define ROUNDS 2\n",
    "digest.c": DIGEST,
    "mix.c": "unsigned mix(unsigned x) {\n  unsigned s = 0;\n"
    "  for (unsigned i = 0; i < 4096; ++i) s += (x ^ i) & 7;\n  return s;\n}\n",
    "main.c": "unsigned digest(unsigned);\nint main(int n, char** _) { return digest(n) == 1; }\n",
    "Makefile": "FLAGS = -O2\njob:\n\t$(CC) $(FLAGS) -fPIC -shared digest.c mix.c -o libdigest.so\n"
    "\t$(CC) -O2 main.c -L. -ldigest -Wl,-rpath,$(CURDIR) -o job\n",
}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"no {program}")


COMPILERS = [pytest.param(name, marks=needs(name)) for name in ("gcc", "clang")]


def commit(slowdiff, texts):
    for name, text in texts.items():
        slowdiff.write(name, text)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init", "-q"], ["add", *texts], ["commit", "-qm", "edit"]):
        subprocess.run([*git, *words], cwd=slowdiff.folder, check=True)


@pytest.fixture
def compare(slowdiff):
    def compare(file, old, new, *options, compiler="gcc", files=FILES):
        commit(slowdiff, files)
        commit(slowdiff, {file: files[file].replace(old, new)})
        build = ("--git=HEAD~..HEAD", "--build", f"make CC={compiler}", "--budget=5s")
        diff = slowdiff.json("ab", *build, *options, "--", "./job", exits=1)
        return diff, diff["cases"][0]["findings"][0]

    return compare


def place_of(found):
    return found["kind"], found["source"].get("file"), found["source"].get("line")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_build_without_debug_information_gets_its_line(compare, compiler):
    more = "  for (int i = 0; i < 9000; ++i) x ^= mix(x + i);\n  return x;"
    diff, found = compare("digest.c", "  return x;", more, compiler=compiler)
    assert place_of(found) == ("changed_code", "digest.c", 5)
    assert not diff.get("environment")


def test_a_second_loop_with_the_same_header_is_blamed_and_not_the_first(compare):
    more = "  for (int round = 0; round < ROUNDS * 500; ++round) x ^= mix(mix(x));\n  return x;"
    files = FILES | {"limits.h": "#define ROUNDS 10\n"}
    _, found = compare("digest.c", "  return x;", more, files=files)
    assert place_of(found) == ("changed_code", "digest.c", 5)


def test_a_plain_build_gets_none(compare):
    diff, _ = compare("digest.c", "500", "5000", "--plain-build")
    assert any("no debug information" in note for note in diff["cases"][0]["notes"])


def test_a_changed_macro_is_named_with_its_user(compare):
    _, found = compare("limits.h", "2", "20")
    assert place_of(found) == ("changed_code", "limits.h", 1)
    assert "digest (digest.c:4) uses it" in found["message"]
    assert "-#define ROUNDS 2\n+#define ROUNDS 20" in found["evidence"]["hunk"]


def test_the_only_edit_is_named_though_no_time_lies_under_it(compare):
    files = FILES | {
        "limits.h": "extern int rounds;\n#define ROUNDS rounds\n",
        "main.c": "int rounds;\nunsigned digest(unsigned);\n"
        "static void set_up() {\n  rounds = 2;\n}\n"
        "int main(int n, char** _) { set_up(); return digest(n) == 1; }\n",
    }
    _, found = compare("main.c", "= 2", "= 20", files=files)
    assert place_of(found) == ("changed_code", "main.c", 4)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_changed_flag_is_named_at_its_line(compare, compiler):
    files = FILES | {"limits.h": "#define ROUNDS 10\n"}
    _, found = compare("Makefile", "FLAGS = -O2", "FLAGS = -O0", compiler=compiler, files=files)
    assert place_of(found) == ("changed_build", "Makefile", 1)
    assert [found["evidence"][key] for key in ("base", "head", "file")] == ["-O2", "-O0", "mix.c"]


def test_line_tables_leave_the_machine_code_as_it_is(tmp_path):
    (tmp_path / "a.cpp").write_text("#include <map>\nint f(std::map<int, int>& m) { return m[3]; }")

    def built(*variables):
        subprocess.run(["env", *variables, "g++", "-O2", "-c", "a.cpp"], cwd=tmp_path, check=True)
        code = subprocess.check_output(["objdump", "-d", "a.o"], cwd=tmp_path)
        return code, b".debug_line" in (tmp_path / "a.o").read_bytes()

    code, has_lines = built(f"COMPILER_PATH={BUILD}/modules/compiler_hooks")
    assert has_lines and built() == (code, False)


PRINTS_ITS_LAYOUT = {
    "main.c": "#include <stdio.h>\nextern char __executable_start;\n"
    "int main(int count, char** words) {\n"
    '  return !fprintf(fopen(words[1], "a"), "%ld\\n", (char*)main - &__executable_start);\n}\n',
}


@pytest.mark.parametrize(
    ("build", "why_fixed"),
    [
        ("gcc -O2 main.c -o job", None),
        pytest.param("clang -O2 main.c -o job", None, marks=COMPILERS[1].marks),
        ("gcc -c -ffunction-sections main.c && gcc -Wl,--gc-sections main.o -o job", None),
        ("gcc main.c -o job && strip job", "as after `strip`"),
        ("gcc -c main.c && gcc main.o -o job && rm main.o", None),
        ("gcc main.c -o built && cp built job", None),
        ("gcc main.c && mv a.out job", None),
        ("gcc -c main.c && echo main.o > objects && gcc @objects -o job", None),
        *(
            pytest.param(f"gcc -fuse-ld={name} main.c -o job", None, marks=needs(f"ld.{name}"))
            for name in ("gold", "lld", "mold")
        ),
        ("gcc -flto -O2 main.c -o job", "linking it again failed"),
    ],
)
def test_each_pair_has_a_layout_of_its_own_where_a_link_can_be_repeated(slowdiff, build, why_fixed):
    commit(slowdiff, PRINTS_ITS_LAYOUT)
    commit(slowdiff, {"main.c": PRINTS_ITS_LAYOUT["main.c"].replace("return !", "return 0 > ")})
    log = slowdiff.folder / "offsets"
    options = ("--git=HEAD~..HEAD", "--threshold=2%", "--budget=1s", "--no-explain")
    command = ("--", "sh", "-c", './job "$LOG"')
    arguments = ("ab", *options, "--build", build, *command)
    diff = slowdiff.json(*arguments, env={"LOG": str(log)}, exits=(0, 1, 4))
    notes = " ".join(diff.get("notes", []))
    offsets = set(log.read_text().split())
    if why_fixed:
        assert len(offsets) <= 2 and why_fixed in notes
    else:
        assert len(offsets) >= 4 and "one layout" not in notes


def test_a_new_call_is_blamed_and_not_a_rewording_below_it(slowdiff):
    text = (
        "import inspect\ndef describe(x):\n    return inspect.signature(x)\n"
        "def make():\n    y = sum(range(200))\n    return y\n"
    )
    commit(slowdiff, {"m.py": text})
    text = text.replace("signature(x)", "signature(x, follow_wrapped=True)")
    commit(slowdiff, {"m.py": text.replace("return y", "return y, describe(list.append)")})
    statement = ("--python", sys.executable, "--setup=import m", "--stmt=m.make()")
    (case,) = slowdiff.json("ab", "--git=HEAD~..HEAD", *statement, exits=1)["cases"]
    assert place_of(case["findings"][0]) == ("changed_code", "m.py", 6)


@pytest.mark.skipif(not shutil.which("ccache"), reason="no ccache")
def test_cached_objects_keep_their_lines_and_stay_apart_from_the_user_s(slowdiff, tmp_path):
    commit(slowdiff, FILES)
    more = "  for (int i = 0; i < 9000; ++i) x ^= mix(x + i);\n  return x;"
    commit(slowdiff, {"digest.c": DIGEST.replace("  return x;", more)})
    build = "for c in *.c; do ccache gcc -O2 -c $c; done && gcc *.o -o job"
    env = {"CCACHE_DIR": str(tmp_path / "cache")}
    for _ in range(2):
        diff = slowdiff.json(
            "ab", "--git=HEAD~..HEAD", "--build", build, "--", "./job", env=env, exits=1
        )
        assert place_of(diff["cases"][0]["findings"][0]) == ("changed_code", "digest.c", 5)
    subprocess.run(build, shell=True, cwd=slowdiff.folder, env=os.environ | env, check=True)
    assert b".debug_line" not in (slowdiff.folder / "digest.o").read_bytes()
