import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SLOWDIFF_BUILD", ROOT / "build"))


class Slowdiff:
    """The real executable, run in an empty folder of the test's own."""

    path = BUILD / "slowdiff"

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *args, exits=0, env=None, **options):
        """Runs it and checks the exit code against `exits`: one code, or a tuple of them."""
        result = subprocess.run(
            [self.path, *map(str, args)],
            **{"cwd": self.folder, "timeout": 300, **options},
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
        )
        allowed = exits if isinstance(exits, tuple) else (exits,)
        assert result.returncode in allowed, result.stdout[-3000:] + result.stderr[-3000:]
        return result

    def json(self, command, *args, **options):
        return json.loads(self(command, "--format", "json", *args, **options).stdout)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """Builds are kept apart from the user's, and from those of other tests."""
    users = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    monkeypatch.setenv("GOCACHE", os.environ.get("GOCACHE") or str(users / "go-build"))
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "slowdiff"


@pytest.fixture
def slowdiff(tmp_path):
    return Slowdiff(tmp_path)


@pytest.fixture
def public_data():
    """Result files from other projects, which the repository does not hold."""
    folder = Path(os.environ.get("SLOWDIFF_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no public result files: set SLOWDIFF_DATA to their folder")
    return folder
