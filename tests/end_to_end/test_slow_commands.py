"""What `ab` says while it works, and which commands it lets run at once."""

import sys

# Each run has a length of its own, which no number of whole pairs resolves.
JOB = """
import os, random
try:
    os.mkdir("lock")
except FileExistsError:
    os.mkdir("clash")
sum(range(random.randrange(4_000_000, 6_000_000)))
os.rmdir("lock")
"""


def test_the_verdict_is_said_before_the_probes(slowdiff):
    said = slowdiff("ab", "sleep 0.01", "sleep 0.05", exits=1).stderr
    assert said.startswith("slower: ")
    assert "looking for the cause" in said


def test_a_command_that_changes_a_file_never_runs_twice_at_once(slowdiff):
    slowdiff.write("job.py", JOB)
    command = f"{sys.executable} -B job.py"
    slowdiff(
        "ab", "--no-explain", "--budget=3s", "--threshold=0.5%", command, command, exits=(0, 1)
    )
    assert not (slowdiff.folder / "clash").exists()
