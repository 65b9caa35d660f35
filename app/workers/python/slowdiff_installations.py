"""Lists what a Python has installed, and mixes two installations in a folder of links.

list OUT             what this interpreter has, as JSON
compare BASE HEAD    prints a line for each difference: KEY BASE HEAD [BOUND KEY...]
mix BASE HEAD FOLDER [KEY...]    the base, with the head's side of each KEY
"""

from __future__ import annotations

import contextlib
import csv
import hashlib
import json
import os
import re
import site
import sys
from typing import Any, Dict, List, Tuple

Package = Dict[str, Any]  # its "version", "digest", "folder" and "files"
Installation = Dict[str, Any]
Placed = Tuple[str, Package, List[str]]  # a key, its package, and the parts of one of its paths

ABSENT = "-"
BUILT_FOR_ONE_PYTHON = re.compile(r"\.(cpython|pypy)[^/]*\.so$")


def key_of(name: str) -> str:
    return "package." + name.lower().replace("_", "-")


def package_of(folder: str, version: str, contents: dict[str, str]) -> Package:
    # Metadata says where it was installed from, which is no difference.
    code = sorted(item for item in contents.items() if "-info" not in item[0].split("/")[0])
    digest = hashlib.sha256(repr(code).encode()).hexdigest()
    return {"version": version, "digest": digest, "folder": folder, "files": list(contents)}


def is_code(path: str) -> bool:
    return bool(path) and not path.startswith(("..", "/")) and "__pycache__" not in path


def digest_of(path: str) -> str:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return hashlib.sha256(file.read()).hexdigest()
    return ""


def recorded_contents(folder: str, entry: str) -> dict[str, str]:
    with contextlib.suppress(OSError), open(f"{folder}/{entry}/RECORD", encoding="utf-8") as file:
        rows = [row for row in csv.reader(file) if len(row) > 1 and is_code(row[0])]
        return {path: digest or digest_of(f"{folder}/{path}") for path, digest, *_ in rows}
    return {}


def loose_contents(folder: str, entry: str) -> dict[str, str]:
    paths = [f"{top}/{name}" for top, _, names in os.walk(f"{folder}/{entry}") for name in names]
    return {
        path[len(folder) + 1 :]: digest_of(path)
        for path in paths or [f"{folder}/{entry}"]
        if "__pycache__" not in path
    }


def packages_in(folder: str) -> dict[str, Package]:
    entries = sorted(os.listdir(folder))
    found, owned = {}, {"__pycache__"}
    for entry in entries:
        stem, suffix = os.path.splitext(entry)
        if suffix == ".dist-info" and (contents := recorded_contents(folder, entry)):
            name, _, version = stem.partition("-")
            found[key_of(name)] = package_of(folder, version, contents)
            owned |= {path.split("/")[0] for path in contents}
    # Debian's packages list no files, and some were put there by hand. These go by their names.
    loose: dict[str, dict[str, str]] = {}
    versions = {}
    for entry in (entry for entry in entries if entry not in owned):
        key = key_of(re.split(r"[-.]", entry)[0])
        key = key if key not in found else key_of(entry)
        loose.setdefault(key, {}).update(loose_contents(folder, entry))
        if entry.endswith("-info") and entry.count("-") > 1:
            versions[key] = os.path.splitext(entry)[0].split("-")[1]
    for key, contents in loose.items():
        found[key] = package_of(folder, versions.get(key, "present"), contents)
    return found


def own_installation() -> Installation:
    sites = {*site.getsitepackages(), site.getusersitepackages()}
    packages: dict[str, Package] = {}
    for folder in reversed(sys.path):
        if folder in sites and os.path.isdir(folder):
            packages.update(packages_in(folder))
    name = "pypy" if sys.implementation.name == "pypy" else "python"
    return {
        "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
        "version": sys.version.split()[0],
        "library": f"{name}{sys.version_info[0]}.{sys.version_info[1]}"
        + ("t" if "t" in sys.abiflags else ""),
        "packages": packages,
    }


def changed_packages(base: Installation, head: Installation) -> list[str]:
    def identity(side: Installation, key: str) -> list[Any]:
        return [side["packages"].get(key, {}).get(field) for field in ("version", "digest")]

    keys = sorted({*base["packages"], *head["packages"]})
    return [key for key in keys if identity(base, key) != identity(head, key)]


def bound_to_python(base: Installation, head: Installation) -> list[str]:
    """The packages that can only change together with the interpreter."""

    def has_extension(side: Installation, key: str) -> bool:
        return any(map(BUILT_FOR_ONE_PYTHON.search, side["packages"].get(key, {}).get("files", [])))

    if base["library"] == head["library"]:
        return []
    changed = changed_packages(base, head)
    return [key for key in changed if has_extension(base, key) or has_extension(head, key)]


def compare(base: Installation, head: Installation) -> None:
    def say(*words: str) -> None:
        print(*(w.replace("%", "%25").replace(" ", "%20").replace("\n", "%0A") for w in words))

    bound = bound_to_python(base, head)
    if base["executable"] != head["executable"]:
        field = "version" if base["version"] != head["version"] else "executable"
        say("python", base[field], head[field], *bound)
    for key in changed_packages(base, head):
        old, new = (side["packages"].get(key, {}).get("version", ABSENT) for side in (base, head))
        if key not in bound:
            say(key, old, new if new != old else f"{new} (other files)")


def link(folder: str, paths: list[Placed], depth: int = 0) -> None:
    """A folder that one package owns becomes one link. One that several share is made anew."""
    os.makedirs(folder)
    by_name: dict[str, list[Placed]] = {}
    for placed in paths:
        by_name.setdefault(placed[2][depth], []).append(placed)
    for name, below in by_name.items():
        _, package, parts = below[0]
        is_file = any(len(other) == depth + 1 for _, _, other in below)
        if is_file or (depth > 0 and len({key for key, _, _ in below}) == 1):
            os.symlink(os.path.join(package["folder"], *parts[: depth + 1]), f"{folder}/{name}")
        else:
            link(f"{folder}/{name}", below, depth + 1)
            link_bytecode(f"{folder}/{name}", below, depth + 1)


def link_bytecode(folder: str, paths: list[Placed], depth: int) -> None:
    _, package, parts = paths[0]
    cache = os.path.join(package["folder"], *parts[:depth], "__pycache__")
    if os.path.isdir(cache):
        os.symlink(cache, f"{folder}/__pycache__")


def mix(base: Installation, head: Installation, folder: str, keys: set[str]) -> None:
    python = head if "python" in keys else base
    if "python" in keys:
        keys |= set(bound_to_python(base, head))
    packages = {key: one for key, one in base["packages"].items() if key not in keys}
    packages.update({key: one for key, one in head["packages"].items() if key in keys})
    paths = [(key, one, path.split("/")) for key, one in packages.items() for path in one["files"]]
    link(f"{folder}/lib/{python['library']}/site-packages", paths)
    os.mkdir(f"{folder}/bin")
    os.symlink(python["executable"], f"{folder}/bin/python")
    with open(f"{folder}/pyvenv.cfg", "w", encoding="utf-8") as file:
        file.write(f"home = {os.path.dirname(python['executable'])}\n")
        file.write("include-system-site-packages = false\n")


def load(path: str) -> Any:
    with open(path, encoding="utf-8") as file:
        return json.load(file)


def main(verb: str, *words: str) -> None:
    if verb == "list":
        with open(words[0], "w", encoding="utf-8") as file:
            json.dump(own_installation(), file)
    elif verb == "compare":
        compare(load(words[0]), load(words[1]))
    else:
        mix(load(words[0]), load(words[1]), words[2], set(words[3:]))


if __name__ == "__main__":
    main(*sys.argv[1:])
