"""`bisect` between two installations of pandas that differ in 16 ways (5 minutes)."""

import subprocess
import sys
import time

from harness import CACHE, print_table, slowdiff_json

COMMON = ["numpy==1.26.4", "pandas==2.2.2"]
BYSTANDERS = {
    "attrs": ("23.1.0", "23.2.0"),
    "certifi": ("2023.11.17", "2024.2.2"),
    "click": ("8.1.6", "8.1.7"),
    "idna": ("3.6", "3.7"),
    "jinja2": ("3.1.2", "3.1.4"),
    "joblib": ("1.3.2", "1.4.2"),
    "markupsafe": ("2.1.3", "2.1.5"),
    "packaging": ("23.2", "24.0"),
    "python-dateutil": ("2.8.2", "2.9.0.post0"),
    "pytz": ("2023.3", "2024.1"),
    "pyyaml": ("6.0", "6.0.1"),
    "six": ("1.15.0", "1.16.0"),
    "tqdm": ("4.66.1", "4.66.4"),
    "typing-extensions": ("4.9.0", "4.11.0"),
    "tzdata": ("2023.3", "2024.1"),
}
ACCELERATOR = "bottleneck==1.3.8"
FRAME = "import numpy as np, pandas as pd; df = pd.DataFrame(np.random.rand(1_000_000, 8))"
# No public package that we know does this, so it is ours.
SIDE_EFFECT = "import pandas; pandas.set_option('compute.use_bottleneck', False)"


def environment(name, side, accelerated=True, style=None):
    folder = CACHE / "environments" / name
    python = folder / "bin" / "python"
    if not list(folder.glob("lib/*/site-packages/pandas")):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        wanted = [f"{package}=={versions[side]}" for package, versions in BYSTANDERS.items()]
        wanted += COMMON + [ACCELERATOR] * accelerated
        pip = [sys.executable, "-m", "pip", "--python", python, "install", "-q"]
        subprocess.run([*pip, *wanted], check=True)
    (site,) = folder.glob("lib/*/site-packages")
    version, code = style or ("1.0", "")
    info = site / f"housestyle-{version}.dist-info"
    info.mkdir(exist_ok=True)
    (site / "housestyle.py").write_text(code)
    (info / "METADATA").write_text(f"Name: housestyle\nVersion: {version}\n")
    (info / "RECORD").write_text(f"housestyle.py,,\n{info.name}/METADATA,,\n{info.name}/RECORD,,\n")
    return f"python={python}"


def main(_arguments):
    base = ["--base", environment("old", 0)]
    deviation = ["--setup", f"import housestyle; {FRAME}", "--stmt", "df.std()"]
    product = ["--setup", f"{FRAME}; a = np.random.rand(700, 700)", "--stmt", "a @ a"]
    cases = {
        "package.bottleneck": [*deviation, "--head", environment("bare", 1, accelerated=False)],
        "package.housestyle": [
            *deviation,
            *("--head", environment("styled", 1, style=("1.1", SIDE_EFFECT))),
        ],
        "env.OPENBLAS_CORETYPE": [
            *product,
            *("--head", environment("new", 1), "--head", "env.OPENBLAS_CORETYPE=Prescott"),
        ],
    }
    rows = []
    for guilty, arguments in cases.items():
        start = time.monotonic()
        result = slowdiff_json("bisect", *base, *arguments)
        seconds = time.monotonic() - start
        named = " ".join(culprit["key"] for culprit in result.get("culprits", []))
        head = result["diff"]["cases"][0]["head"]
        rows.append(
            [guilty, named, f"{1e3 * head:.0f} ms", len(result["steps"]), f"{seconds:.0f} s"]
        )
    print_table(["guilty", "named", "statement", "steps", "took"], rows)
