import json
import re
import subprocess

import pytest
from conftest import BUILD, ROOT, Slowdiff


def output_of(*argv, **options):
    result = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture
def installed(prefix, tmp_path):
    slowdiff = Slowdiff(tmp_path)
    slowdiff.path = prefix / "bin/slowdiff"
    return slowdiff


def test_a_moved_installation_finds_its_modules(installed, prefix):
    checks = {check["name"]: check["status"] for check in installed.json("doctor")["checks"]}
    assert checks["modules"] == "ok"
    assert checks["blas"] != "unavailable"
    for name in ("project", "scenario", "report", "diff"):
        assert json.loads((prefix / f"share/slowdiff/schemas/{name}.schema.json").read_text())


def test_a_plugin_builds_against_the_cmake_package(installed, prefix):
    installed.write(
        "CMakeLists.txt",
        f"""cmake_minimum_required(VERSION 3.20)
        project(mine C)
        find_package(slowdiff 0.1 REQUIRED)
        add_library(mine MODULE "{ROOT}/examples/plugin/sort.c")
        target_link_libraries(mine PRIVATE slowdiff::plugin)""",
    )
    output_of("cmake", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", ".", cwd=installed.folder)
    output_of("cmake", "--build", installed.folder)
    installed.write("s.json", {"name": "sort", "plugin": "libmine.so", "budget": "20ms"})
    assert installed.json("run", "s.json", "--no-explain")["cases"][0]["status"] == "ok"


def test_the_man_page_and_completions_name_every_option(installed, prefix):
    commands = re.findall(r"^  (\w+)   *\S", installed("--help").stdout, flags=re.MULTILINE)
    assert {"run", "ab", "doctor"} <= set(commands)
    helps = "".join(installed(command, "--help").stdout for command in commands)
    options = set(re.findall(r"^  --([\w-]+)", helps, flags=re.MULTILINE))
    assert "no-explain" in options
    for name in (
        "man/man1/slowdiff.1",
        "bash-completion/completions/slowdiff",
        "zsh/site-functions/_slowdiff",
        "fish/vendor_completions.d/slowdiff.fish",
    ):
        text = (prefix / "share" / name).read_text().replace("\\-", "-")
        assert [word for word in [*commands, *options] if word not in text] == []


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("do", ["doctor"]),
        ("run ge", ["gesv", "gear 2.json"]),
        ("run --dev", ["--device"]),
        ("diff --dev", []),
        ("run --device g", ["gpu"]),
        ("run -o ge", ["gear 2.json"]),
        ("run -- cat ge", ["gear 2.json"]),
    ],
)
def test_bash_completes(slowdiff, typed, offered):
    slowdiff.write("gear 2.json", "")
    script = slowdiff("generate", "bash").stdout + (
        f"COMP_WORDS=(slowdiff {typed}); COMP_CWORD={len(typed.split())}\n"
        '_slowdiff; for word in "${COMPREPLY[@]}"; do echo "$word"; done'
    )
    assert output_of("bash", "-c", script, cwd=slowdiff.folder).splitlines() == offered
