"""The tutorial's commands, as a reader would paste them."""

import os
import re
import subprocess

from conftest import BUILD, ROOT

AUTHOR = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "test"), ("EMAIL", "test@example.com"))
}


def test_the_tutorial_does_what_it_says(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, flags=re.DOTALL))
    script = re.sub(r"(?m)^(.*)# exits (\d)$", r"\1 && exit 99 || test $? = \2", script)
    # No noise of a test machine reaches this threshold, and the planted fault is far beyond it.
    script = 'slowdiff() { command slowdiff "$1" --threshold 50% "${@:2}"; }\n' + script
    path = f"{BUILD}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-ec", script],
        cwd=tmp_path,
        env={**os.environ, **AUTHOR, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Verdict: slower" in result.stdout
    assert re.search(r"First slow commit: \w+\nLet readers follow the file", result.stdout)
    assert (tmp_path / "squares/diff.html").exists()
