"""The steps of the GitHub Action, against a local repository and a mock of GitHub."""

import io
import json
import os
import platform
import zipfile

import pytest
from mock_github import BOT, PERSON, READER, WRITER, GitHub, Job
from test_ab import Repository
from test_changed_code import C

WHEEL = f"slowdiff-1.2.3-py3-none-manylinux_2_28_{platform.machine()}.whl"
QUICKLY = "--budget 100ms --no-explain --threshold 10000% -- true"


def wheel_that_starts(program):
    info = "slowdiff-1.2.3.dist-info"
    files = {
        "slowdiff-1.2.3.data/scripts/slowdiff": f'#!/bin/sh\nexec "{program}" "$@"\n',
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: slowdiff\nVersion: 1.2.3\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n",
        f"{info}/RECORD": "",
    }
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, text)
    return packed.getvalue()


class PullRequest:
    """It adds a slow line. Its target has moved on since, to code that is slower still."""

    def __init__(self, slowdiff, temp):
        self.temp, self.github = temp, GitHub()
        release = f"/maker/slowdiff/releases/download/v1.2.3/{WHEEL}"
        self.github.files[release] = wheel_that_starts(slowdiff.path)
        origin = Repository(slowdiff)
        for added in ("", "spin(200 * size);", "spin(20 * size);"):
            if len(origin.commits) == 2:
                origin.git("checkout", "-qb", "$(touch${IFS}ran)", "HEAD~")
            slowdiff.write("src/work.c", C.replace("/* added */", added))
            origin.commit("true")
        _, target, self.head = origin.commits
        self.workspace = temp / "workspace"
        origin.git("clone", "-q", "--depth=1", f"file://{slowdiff.folder}", self.workspace)
        event = {"number": 7, "base": {"sha": target}, "head": {"sha": self.head}}
        (temp / "event.json").write_text(json.dumps({"pull_request": event}))
        # A test must not change the machine's settings.
        (temp / "bin").mkdir()
        for name, script in (
            ("sysctl", "echo 4"),
            ("sudo", f'echo sudo "$@" >{temp}/asked; exit 1'),
        ):
            (temp / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (temp / "bin" / name).chmod(0o755)

    def run(self, token=WRITER, event="pull_request", **inputs):
        context = {
            "github.token": token,
            "github.workflow": "performance",
            "github.job": "slowdiff",
            "github.action_repository": "maker/slowdiff",
            "github.action_ref": "v1.2.3",
        }
        variables = {
            "GITHUB_API_URL": self.github.url,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_REPOSITORY": "owner/project",
            "GITHUB_EVENT_NAME": event,
            "GITHUB_SHA": self.head,
            "GITHUB_EVENT_PATH": self.temp / "event.json",
            "RUNNER_TEMP": self.temp,
            "PATH": f"{self.temp}/bin:{os.environ['PATH']}",
            "no_proxy": "127.0.0.1",
        }
        return Job(self.workspace, self.temp, context, variables).run(
            {"measure": QUICKLY, **inputs}
        )


@pytest.fixture
def pull_request(slowdiff, tmp_path_factory):
    made = PullRequest(slowdiff, tmp_path_factory.mktemp("runner"))
    yield made
    made.github.shutdown()
    made.github.server_close()


def test_a_slower_pull_request_fails_with_its_line_and_a_first_comment(pull_request):
    seen = pull_request.temp / "seen"
    job = pull_request.run(
        build=f"env >{seen}\ncc -O2 -g src/work.c\n",
        measure="--budget 1s --name '::warning::a,b 100%' -- ./a.out",
    )
    assert job.exit_code == 1, job.log
    assert WRITER not in seen.read_text() and "GITHUB_OUTPUT" not in seen.read_text()
    assert (
        pull_request.temp / "asked"
    ).read_text() == "sudo -n sysctl kernel.perf_event_paranoid=2\n"
    (comment,) = pull_request.github.comments
    assert "slower" in job.summary and job.summary.strip() in comment["body"]
    assert pull_request.head in comment["body"]

    notice, error = job.commands()
    assert notice.startswith("::notice::This runner forbids perf events")
    assert "title=Slower%3A %3A%3Awarning%3A%3Aa%2Cb 100%25::" in error
    if "forbidden" not in job.log:
        assert error.startswith("::error file=src/work.c,line=10,")


def test_a_project_file_stands_for_the_inputs(pull_request):
    scenario = {"name": "work", "command": "./a.out", "budget": "1s"}
    settings = {"build": "cc -O2 src/work.c", "scenarios": [scenario]}
    (pull_request.workspace / "slowdiff.json").write_text(json.dumps(settings))
    job = pull_request.run(measure="")
    assert job.exit_code == 1 and "src/work.c" in job.summary, job.log


def test_our_own_comment_is_found_on_a_later_page_and_updated(pull_request):
    github = pull_request.github
    assert pull_request.run().exit_code == 0
    marker = github.comments.pop()["body"].splitlines()[0]
    for number in range(230):
        github.add_comment(marker if number == 3 else "Looks good", PERSON)
    github.add_comment("<!-- slowdiff of another job -->", BOT)
    ours = github.add_comment(f"{marker}\nan old result", BOT)
    before = [dict(comment) for comment in github.comments[:-1]]

    job = pull_request.run(measure="no-such-scenario")
    assert job.exit_code == 2 and "no-such-scenario" in job.log
    assert github.comments == [*before, ours]
    assert ours["body"].startswith(f"{marker}\nslowdiff could not compare")


def test_a_fork_is_refused_its_comment_and_keeps_its_verdict(pull_request):
    job = pull_request.run(token=READER)
    assert job.exit_code == 0, job.log
    assert job.summary.strip() and pull_request.github.comments == []
    assert "usual for a fork" in job.commands()[-1]


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_no_code_runs_where_a_fork_would_have_a_write_token(pull_request, event):
    job = pull_request.run(event=event, build=f"touch {pull_request.temp}/built")
    assert job.exit_code == 2 and "on: pull_request" in job.commands()[0]
    assert not (pull_request.temp / "built").exists()
