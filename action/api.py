"""GitHub's REST API, with the redirects and the waits that its documentation asks for."""

from __future__ import annotations

import http.client
import json
import os
import time
import urllib.request
from typing import Any, Callable
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit

ATTEMPTS = 4
MOST_REDIRECTS = 5
# The job pays for every second, and the job summary has the result already.
MOST_WAITING_SECONDS = 180
HEADERS = {
    "Accept": "application/vnd.github+json",
    "Content-Type": "application/json",
    "User-Agent": "slowdiff",
    "X-GitHub-Api-Version": "2022-11-28",
}


class Refused(Exception):
    """Asking again would not help."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"HTTP {status}: {message}")
        self.status = status


class Unavailable(Exception):
    """A later attempt may work. `seconds` is the wait before the first of them."""

    def __init__(self, message: str, seconds: float = 1, is_stated: bool = False) -> None:
        super().__init__(message)
        self.seconds, self.is_stated = seconds, is_stated


class OwnRedirects(urllib.request.HTTPRedirectHandler):
    """urllib's would turn a POST into a GET, or refuse it."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def message_of(error: HTTPError) -> str:
    try:
        return str(json.load(error)["message"])
    except (OSError, http.client.HTTPException, ValueError, LookupError, TypeError):
        return str(error.reason)


def stated_wait(error: HTTPError) -> float | None:
    after, reset = (error.headers.get(name, "") for name in ("Retry-After", "X-RateLimit-Reset"))
    if after.isdigit():
        return int(after)
    if error.headers.get("X-RateLimit-Remaining") == "0" and reset.isdigit():
        return max(int(reset) - time.time(), 0) + 1
    return None


def failure_of(error: HTTPError) -> Exception:
    message, wait = message_of(error), stated_wait(error)
    said = f"HTTP {error.code}: {message}"
    if wait is not None and (error.code in (403, 429) or error.code >= 500):
        return Unavailable(said, wait, is_stated=True)
    if error.code == 429 or (error.code == 403 and "rate limit" in message.lower()):
        return Unavailable(said, seconds=60)
    return Unavailable(said) if error.code >= 500 else Refused(error.code, message)


def call(method: str, path: str, token: str, body: object = None) -> Any:
    """Returns the reply to a GET. For a write, the status says all."""
    url = os.environ["GITHUB_API_URL"] + path
    origin = urlsplit(url)[:2]
    data = None if body is None else json.dumps(body).encode()
    headers = {**HEADERS, "Authorization": f"Bearer {token}"}
    for _ in range(MOST_REDIRECTS):
        request = urllib.request.Request(url, data, headers, method=method)
        try:
            with urllib.request.build_opener(OwnRedirects).open(request, timeout=30) as response:
                return json.load(response) if method == "GET" else None
        except HTTPError as error:
            if error.code not in (301, 302, 307, 308):
                raise failure_of(error) from error
            url = urljoin(url, error.headers.get("Location", ""))
            if urlsplit(url)[:2] != origin:
                raise Refused(error.code, "the token is not sent to another server") from error
        except (OSError, http.client.HTTPException, ValueError) as error:
            raise Unavailable(f"no whole reply came: {error}") from error
    raise Refused(307, "too many redirects")


def with_retries(task: Callable[[], None]) -> None:
    """A write that fails may still have been made, so `task` must look before it writes."""
    waited = 0.0
    for attempt in range(ATTEMPTS):
        try:
            return task()
        except Unavailable as error:
            seconds = error.seconds * (1 if error.is_stated else 2**attempt)
            waited += seconds
            if attempt + 1 == ATTEMPTS or waited > MOST_WAITING_SECONDS:
                raise
            time.sleep(seconds)
