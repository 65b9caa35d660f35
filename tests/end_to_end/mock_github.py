"""The parts of GitHub that the Action meets: the API for comments, a release, and the runner."""

import json
import os
import re
import subprocess
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import yaml
from conftest import ROOT

BOT = {"id": 1, "type": "Bot"}
PERSON = {"id": 2, "type": "User"}
WRITER, READER = "token-that-writes", "token-that-reads"
THREAD = "/repos/owner/project/issues/7/comments"


@dataclass
class Fault:
    """What goes wrong with one request."""

    status: int = 0
    headers: dict[str, object] = field(default_factory=dict)
    message: str = "a fault"
    missing: int = 0  # bytes of the reply
    is_applied: bool = False


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        url, comments = urlsplit(self.path), self.server.comments
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if url.path in self.server.files:
            return 200, self.server.files[url.path]
        if token not in (WRITER, READER):
            return 401, {}
        if url.path == "/user" or (self.command != "GET" and token == READER):
            return 403, {"message": "Resource not accessible by integration"}
        if (self.command, url.path) == ("GET", THREAD):
            query = {name: int(values[0]) for name, values in parse_qs(url.query).items()}
            size = min(query.get("per_page", 30), 100)
            return 200, comments[(query.get("page", 1) - 1) * size :][:size]
        body = json.loads(self.body)["body"]
        if (self.command, url.path) == ("POST", THREAD):
            return 201, self.server.add_comment(body, BOT)
        number = re.fullmatch(r"/repos/owner/project/issues/comments/(\d+)", url.path)[1]
        comments[int(number) - 1]["body"] = body
        return 200, {}

    def do_GET(self):
        self.server.requests.append(self.command)
        faults = self.server.faults.get(self.command)
        fault = faults.pop(0) if faults else Fault(is_applied=True)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body = self.answer() if fault.is_applied else (500, {"message": fault.message})
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(fault.status or status)
        for name, value in {**fault.headers, "Content-Length": len(data) + fault.missing}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PATCH = do_GET

    def log_message(self, *_):
        pass


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments, self.files = [], {}
        self.requests, self.faults = [], {}  # both by method
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def add_comment(self, body, user):
        self.comments.append({"id": len(self.comments) + 1, "body": body, "user": user})
        return self.comments[-1]


class Job:
    """Runs the steps of action.yml as the runner does, until one fails."""

    def __init__(self, workspace, temp, context, variables):
        self.workspace, self.temp, self.context = workspace, temp, context
        self.files = {name: temp / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        self.variables = {**os.environ, **variables, **self.files, "GITHUB_ACTION_PATH": ROOT}
        self.log, self.exit_code = "", 0

    def expand(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: self.context[found[1]], text)

    def run(self, inputs):
        action = yaml.safe_load((ROOT / "action.yml").read_text())
        assert inputs.keys() <= action["inputs"].keys()
        for name, declared in action["inputs"].items():
            default = self.expand(declared.get("default", ""))
            self.context[f"inputs.{name}"] = inputs.get(name, default)
        self.files["GITHUB_STEP_SUMMARY"].write_text("")
        for step in action["runs"]["steps"]:
            condition = re.fullmatch(r"(\S+) == '(.*)'", step["if"]) if "if" in step else None
            if not self.exit_code and (not condition or self.context[condition[1]] == condition[2]):
                self.run_step(step)
        self.summary = self.files["GITHUB_STEP_SUMMARY"].read_text()
        return self

    def run_step(self, step):
        assert "${{" not in step["run"], "a value in a script would be code"
        self.files["GITHUB_OUTPUT"].write_text("")
        given = {name: self.expand(value) for name, value in step.get("env", {}).items()}
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace,
            env={**self.variables, **given},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.log += done.stdout
        self.exit_code = done.returncode
        for line in self.files["GITHUB_OUTPUT"].read_text().splitlines():
            name, _, value = line.partition("=")
            self.context[f"steps.{step['id']}.outputs.{name}"] = value

    def commands(self):
        """The lines that the runner would obey."""
        heard = re.sub(r"::stop-commands::(\w+)\n.*?\n::\1::\n", "", self.log, flags=re.DOTALL)
        return [line for line in heard.splitlines() if line.lstrip().startswith("::")]
