"""Keeps one comment on the pull request up to date. A failure here never decides the gate."""

from __future__ import annotations

import hashlib
import itertools
import os
from pathlib import Path
from typing import Any, Iterator

import api
import runner

PAGE_SIZE = 100
LONGEST_COMMENT = 65536


def comments(path: str, token: str) -> Iterator[Any]:
    for page in itertools.count(1):
        listed = api.call("GET", f"{path}?per_page={PAGE_SIZE}&page={page}", token)
        yield from listed
        if len(listed) < PAGE_SIZE:
            return


def is_author(user: Any, token: str) -> bool:
    try:
        return bool(user["id"] == api.call("GET", "/user", token)["id"])
    except api.Refused:  # a workflow's token belongs to no user
        return bool(user["type"] == "Bot")


def post(request: Any, token: str) -> None:
    key = hashlib.sha256(os.environ["KEY"].encode()).hexdigest()[:16]
    marker = f"<!-- slowdiff {key} -->"
    summary = Path(os.environ["RESULTS"], "diff.md").read_text(encoding="utf-8")
    ending = f"\nMeasured at {request['head']['sha']}."
    body = {"body": f"{marker}\n{summary}"[: LONGEST_COMMENT - len(ending)] + ending}
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    thread = f"{issues}/{request['number']}/comments"
    for comment in comments(thread, token):
        is_marked = (comment["body"] or "").startswith(marker)
        if is_marked and comment["user"] and is_author(comment["user"], token):
            api.call("PATCH", f"{issues}/comments/{comment['id']}", token, body)
            return
    api.call("POST", thread, token, body)


def main() -> None:
    try:
        api.with_retries(lambda: post(runner.pull_request(), os.environ["TOKEN"].strip()))
    except Exception as error:
        if isinstance(error, api.Refused) and error.status in (403, 404):
            runner.say(
                "notice",
                "The token may not comment, so the result is in the job summary alone. That is "
                "usual for a fork. Otherwise, give the job `permissions: pull-requests: write`. "
                f"GitHub said: {error}",
            )
        else:
            runner.say("warning", f"The comment could not be written: {error}")


if __name__ == "__main__":
    main()
