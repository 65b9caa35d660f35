"""The interpreter's build, its packages and its BLAS, as keys of a report's environment."""

from __future__ import annotations

import contextlib
import os
import sys
import sysconfig

# Of configure's options, only these: the rest hold paths of the machine that built it.
SPEED_OPTIONS = [
    "--enable-optimizations",
    "--with-lto",
    "--enable-shared",
    "--with-pydebug",
    "--disable-gil",
    "--enable-experimental-jit",
    "--with-computed-gotos",
    "--without-pymalloc",
    "--enable-bolt",
]
OPENBLAS_SPELLINGS = [(prefix, suffix) for prefix in ("", "scipy_") for suffix in ("", "64_")]


def interpreter() -> dict[str, str]:
    configured = str(sysconfig.get_config_var("CONFIG_ARGS") or "")
    return {
        "python.version": sys.version.split()[0],
        "python.implementation": sys.implementation.name,
        "python.build": " ".join(sys.version.split()[1:]),
        "python.options": " ".join(o for o in SPEED_OPTIONS if o in configured) or "none",
    }


def package_key(name: str) -> str:
    return "package." + name.lower().replace("_", "-")


def packages() -> dict[str, str]:
    """From the names of the metadata folders: importlib.metadata would take far longer."""
    found = {}
    for folder in reversed(sys.path):
        with contextlib.suppress(OSError):
            for entry in sorted(os.listdir(folder)):
                stem, suffix = os.path.splitext(entry)
                if suffix in (".dist-info", ".egg-info") and "-" in stem:
                    name, version = stem.split("-")[:2]
                    found[package_key(name)] = version
    # What was imported from a plain folder has no metadata.
    library = os.path.dirname(os.__file__)
    for name, module in list(sys.modules.items()):
        fields = getattr(module, "__dict__", {}) if "." not in name else {}
        declared, file = fields.get("__version__"), str(fields.get("__file__") or library)
        if isinstance(declared, str) and not file.startswith(library) and "-packages" not in file:
            found.setdefault(package_key(name), str(declared))
    return found


def packages_by_module() -> dict[str, str]:
    """The key of the package that holds each top-level module, as "package.pillow" does PIL."""
    known = packages()
    holders = {key[len("package.") :].replace("-", "_"): key for key in known}
    with contextlib.suppress(Exception):  # new in Python 3.10, and metadata can be broken
        from importlib.metadata import packages_distributions

        for module, (name, *others) in packages_distributions().items():
            if not others and (key := package_key(name)) in known:
                holders[module.lower()] = key
    return holders


def blas() -> dict[str, str]:
    with open("/proc/self/maps", errors="replace") as maps:
        paths = {line[line.find("/") :].rstrip("\n") for line in maps if "openblas" in line}
    for path in sorted(paths):
        with contextlib.suppress(OSError, ImportError, AttributeError):
            import ctypes

            library = ctypes.CDLL(path)
            for prefix, suffix in OPENBLAS_SPELLINGS:
                if kernel := getattr(library, f"{prefix}openblas_get_corename{suffix}", None):
                    kernel.restype = ctypes.c_char_p
                    threads = getattr(library, f"{prefix}openblas_get_num_threads{suffix}")
                    return {"blas.kernel": kernel().decode(), "blas.threads": str(threads())}
    return {}


def describe() -> dict[str, str]:
    return {**interpreter(), **packages(), **blas()}
