"""Is the first finding right for real regressions in C and C++? (5 minutes)

--only WORD chooses by name, and --show prints every finding. It needs micromamba.
"""

import subprocess
from pathlib import Path

from bench_real_suites import conda
from bench_regressions import judged, options_in, print_score
from harness import scratch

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


def installed(package, arguments):
    return lambda version, _: f"{conda(f'{package}={version}')}/bin/{package} {arguments}"


# Each has the two versions, and words of which the `source` of a right finding holds one.
REGRESSIONS = [
    # Each certificate's key is read by a search through all providers' decoders.
    ("OpenSSL certificates", "C", compiled("certificates.c", "openssl", "-lssl", "-lcrypto"),
     "1.1.1w", "3.0.8", ["DECODER", "decoder", "x509_pubkey_ex_d2i"]),
    # SHA256() fetches its implementation at each call.
    ("OpenSSL SHA256", "C", compiled("digests.c", "openssl", "-lcrypto"),
     "1.1.1w", "3.0.8", ["fetch", "EVP_Q_digest"]),
    # The destructor moves every value to a stack of its own, so as not to recurse.
    ("nlohmann/json destructor", "C++", compiled("json_objects.cpp", "nlohmann_json"),
     "3.6.1", "3.7.3", ["destroy"]),
    # Dates are written by fmt's own code, but those of a locale through a stream made for each.
    ("fmt dates", "C++", compiled("local_dates.cpp", "fmt", "-DFMT_HEADER_ONLY"),
     "8.0.1", "8.1.1", ["format_localized", "do_write", "on_datetime"]),
    # Each call sets up its cipher anew, by name.
    ("OpenSSL ciphers", "C", compiled("ciphers.c", "openssl", "-lcrypto"),
     "1.1.1w", "3.0.8", ["fetch", "evp_cipher_init_internal"]),
    # Each builtin is bound through all those before it, at every start.
    ("jq's start", "C", installed("jq", "-n 1"),
     "1.5", "1.6", ["builtins_bind", "block_bind"]),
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
