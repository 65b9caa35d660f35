import subprocess
import sys

ENGINE = "import time\nseconds = 0.002\ndef run(): time.sleep(seconds)"
QUICK = ("--no-explain", "--budget=0.3s")


def environment(slowdiff, name, packages):
    """`packages` gives each one's version, and its files."""
    folder = slowdiff.folder / name
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (site,) = folder.glob("lib/python*/site-packages")
    for package, (version, files) in packages.items():
        record = f"{package}-{version}.dist-info/RECORD"
        for path, text in {**files, record: "".join(f"{f},,\n" for f in [*files, record])}.items():
            slowdiff.write(site / path, text)


def bisect(slowdiff, setup, *args, **options):
    sides = ("--base=python=old/bin/python", "--head=python=new/bin/python")
    statement = ("--setup", setup, "--stmt", "engine.run()")
    return slowdiff.json("bisect", *QUICK, *statement, *sides, *args, **options)


def test_a_removed_accelerator_is_named_and_neither_side_changes(slowdiff):
    engine = ENGINE + "\ntry: import space.turbo\nexcept ImportError: seconds = 0.02"
    shared = {"engine": ("1", {"engine.py": engine})}
    turbo = {"turbo": ("1", {"space/turbo/__init__.py": ""})}
    environment(slowdiff, "old", {**shared, **turbo, "other": ("1", {"space/other.py": ""})})
    environment(slowdiff, "new", {**shared, "other": ("2", {"space/other.py": ""})})
    env = {"PYTHONDONTWRITEBYTECODE": "1"}
    before = sorted(slowdiff.folder.rglob("*"))
    result = bisect(slowdiff, "import engine, space.other", "--head=env.UNUSED=1", env=env)
    assert result["culprits"] == [{"key": "package.turbo", "base": "1", "head": None}]
    assert sorted(slowdiff.folder.rglob("*")) == before
    slowdiff.write("b.json", result)
    assert "Slowed by: package.turbo" in slowdiff("show", "b.json").stdout


def test_a_package_and_a_variable_that_are_slow_together(slowdiff):
    slow = ENGINE + "\nimport os\nif 'MODE' in os.environ: seconds = 0.02"
    environment(slowdiff, "old", {"engine": ("1", {"engine/__init__.py": ENGINE})})
    environment(slowdiff, "new", {"engine": ("1", {"engine/__init__.py": slow})})
    result = bisect(slowdiff, "import engine", "--head=env.MODE=on")
    assert [culprit["key"] for culprit in result["culprits"]] == ["package.engine", "env.MODE"]


def test_variables_of_a_command(slowdiff):
    script = 'sleep "${PAUSE:-0}"'
    sides = ("--head=env.A=1", "--head=env.PAUSE=0.05", "--head=env.Z=1")
    result = slowdiff.json("bisect", *QUICK, *sides, "--", "sh", "-c", script)
    assert result["culprits"] == [{"key": "env.PAUSE", "base": None, "head": "0.05"}]


def test_wrong_use_is_refused(slowdiff):
    def error(*args):
        return " ".join(slowdiff("bisect", *args, exits=2).stderr.split())

    assert "change what is run" in error("--base=n=1", "--head=n=2", "--", "sleep", "{n}")
    assert "nothing to bisect" in error("--base=env.A=1", "--head=env.A=1", "--", "true")
    assert "give one" in error("--git=a..b", "--head=env.A=1", "--", "true")
    missing = ("--base=python=python3", "--head=python=no/python")
    assert "no/python" in error("--stmt=1", *missing)
