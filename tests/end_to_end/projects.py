"""A repository with a slowdiff.json, whose job takes as much memory as a file says."""

import subprocess

# So that a verdict rests on sizes, and comes at once.
QUICK = ("--budget=50ms", "--warmup=0", "--no-explain")
JOB = 'exec dd if=/dev/zero of=/dev/null bs="$(cat "$(dirname "$0")/built")M" count=1\n'
SETTINGS = {
    "build": "cp size built",
    "metric": "memory",
    "threshold": "50%",
    "scenarios": [{"name": "job", "command": "sh job.sh"}],
}


class Project:
    def __init__(self, slowdiff, **settings):
        self.slowdiff = slowdiff
        self.git("init", "-qb", "main")
        slowdiff.write(".gitignore", "built\n")
        slowdiff.write("job.sh", JOB)
        slowdiff.write("size", "2")
        self.set(**settings)
        self.commit("First")

    def git(self, *words, folder="."):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        argv = ["git", *who, "-c", "protocol.file.allow=always", *map(str, words)]
        return subprocess.check_output(argv, cwd=self.slowdiff.folder / folder, text=True).strip()

    def set(self, **settings):
        self.slowdiff.write("slowdiff.json", SETTINGS | settings)

    def commit(self, message):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def grow(self):
        self.slowdiff.write("size", "40")

    def ab(self, *args, **options):
        return self.slowdiff.json("ab", *QUICK, *args, **options)


def files_in(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def verdicts_of(diff):
    return {case["id"]: case["verdict"] for case in diff["cases"]}
