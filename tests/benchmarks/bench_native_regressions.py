"""Is the first finding right for real regressions in C, C++ and Node? (5 minutes)

--only WORD chooses by name, and --show prints every finding. It needs micromamba and npm.
"""

import shlex
import subprocess
from pathlib import Path

from bench_real_suites import conda
from bench_regressions import judged, options_in, print_score
from harness import CACHE, scratch

SOURCES = Path(__file__).parent / "real"


def compiled(source, package, *flags):
    def command(version, folder):
        prefix, program = conda(f"{package}={version}"), folder / f"program-{version}"
        paths = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        compiler = "cc" if source.endswith(".c") else "c++"
        argv = [compiler, "-O2", "-g", SOURCES / source, "-o", program, *paths, *flags]
        subprocess.run(argv, check=True)
        return str(program)

    return command


def in_node(package, script):
    def command(version, folder):
        prefix = CACHE / "npm" / f"{package}-{version}"
        if not (prefix / "node_modules").exists():
            install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", prefix]
            subprocess.run([*install, f"{package}@{version}"], check=True)
        (folder / "script.js").write_text(script)
        return shlex.join(["env", f"NODE_PATH={prefix}/node_modules", "node", "script.js"])

    return command


RANGES = """const {satisfies} = require("semver");
for (let i = 0; i < 300000; i++) satisfies("1.4.2", ">=1.2.7 <1.3.0 || ^1.4.0 || 2.x");"""
KEYS = """const text = Array.from({length: 8000}, (_, i) => `key${i}: ${i}`).join("\\n");
require("yaml").parse(text);"""

# Each has the two versions, and words of which a right finding holds one.
REGRESSIONS = [
    # Each certificate's key is read by a search through all providers' decoders.
    ("OpenSSL certificates", "C", compiled("certificates.c", "openssl", "-lssl", "-lcrypto"),
     "1.1.1w", "3.0.8", ["DECODER", "decoder", "x509_pubkey_ex_d2i"]),
    # SHA256() fetches its implementation at each call.
    ("OpenSSL SHA256", "C", compiled("digests.c", "openssl", "-lcrypto"),
     "1.1.1w", "3.0.8", ["fetch", "EVP_Q_digest"]),
    # The destructor moves every value to a stack of its own, so as not to recurse.
    ("nlohmann/json destructor", "C++", compiled("json_objects.cpp", "nlohmann_json"),
     "3.7.1", "3.7.2", ["destroy"]),
    # Range's constructor splits and joins its text before it looks in its cache.
    ("semver ranges", "Node", in_node("semver", RANGES), "7.5.1", "7.5.2", ["Range"]),
    # Each key is compared with all keys before it.
    ("yaml keys", "Node", in_node("yaml", KEYS), "1.10.2", "2.3.4", ["mapIncludes"]),
]  # fmt: skip


def main(arguments):
    options = options_in(arguments)
    rows = []
    for name, language, command, base, head, words in REGRESSIONS:
        if options.only not in name:
            continue
        with scratch() as folder:
            sides = [command(version, folder) for version in (base, head)]
            title = f"{name}, {base} to {head}"
            rows.append(judged(title, language, sides, words, options.show, cwd=folder))
    print_score(rows)
