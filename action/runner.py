"""What the steps of the Action read from GitHub's runner, and say to it."""

from __future__ import annotations

import contextlib
import json
import os
import secrets
import sys
from pathlib import Path
from typing import Any, Iterator, NoReturn


def say(level: str, message: str, **properties: object) -> None:
    def escaped(text: object, special: str = "%\r\n") -> str:
        return "".join(f"%{ord(c):02X}" if c in special else c for c in str(text))

    listed = ",".join(name + "=" + escaped(value, "%\r\n:,") for name, value in properties.items())
    print(f"::{level} {listed}".rstrip() + f"::{escaped(message)}", flush=True)


def fail(message: str) -> NoReturn:
    say("error", message)
    sys.exit(2)


@contextlib.contextmanager
def output_stays_text() -> Iterator[None]:
    """The runner would otherwise obey a line that starts with two colons, whoever printed it."""
    word = secrets.token_hex(16)
    print(f"::stop-commands::{word}", flush=True)
    try:
        yield
    finally:
        print(f"\n::{word}::", flush=True)


def append(file_variable: str, text: str) -> None:
    with open(os.environ[file_variable], "a", encoding="utf-8") as file:
        file.write(text + "\n")


def set_output(name: str, value: object) -> None:
    append("GITHUB_OUTPUT", f"{name}={value}")


def pull_request() -> Any:
    event = os.environ["GITHUB_EVENT_NAME"]
    if event != "pull_request":
        fail(
            f"slowdiff runs a pull request's code, so it needs `on: pull_request`, not {event}. "
            "Under pull_request_target or workflow_run, a fork's code would have a write token."
        )
    return json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
