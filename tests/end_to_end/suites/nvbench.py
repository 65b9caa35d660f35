"""Takes nvbench's options and writes its JSON, as its source describes them. It uses no GPU, and
its times are made up. Under the CUDA stand-in, each state also launches a kernel."""

import ctypes
import itertools
import json
import os
import sys

# Each axis has a type, flags and inputs.
BENCHMARKS = {
    "copy": {"T": ("type", "", ["I32", "F64"]), "Elements": ("int64", "pow2", ["10", "20"])},
    "scan (x+y)": {"Ratio": ("float64", "", ["0.25"]), "Order": ("string", "", ["a,b"])},
    "risky": {},
}
WITH_VALUE = {"-b": "--benchmark", "-a": "--axis", "-d": "--devices", "--device": "--devices"}


def parse(words):
    """Returns the JSON's path, and each chosen benchmark with the options that apply to it."""
    path, shared, chosen = None, [], []
    while words:
        option = WITH_VALUE.get(words[0], words[0])
        value, words = (None, words[1:]) if option == "--profile" else (words[1], words[2:])
        if option == "--json":
            path = value
        elif option == "--benchmark":
            chosen.append((list(BENCHMARKS)[int(value)] if value.isdigit() else value, [*shared]))
        elif option in ("--axis", "--devices", "--timeout", "--min-samples", "--profile"):
            (chosen[-1][1] if chosen else shared).append((option, value))
        else:
            sys.exit(f"Unrecognized command-line argument: `{option}`.")
    return path, chosen or [(name, shared) for name in BENCHMARKS]


def axes_of(name, options):
    axes = dict(BENCHMARKS[name])
    for spec in (value for option, value in options if option == "--axis"):
        key, _, values = spec.partition("=")
        axis, _, flags = key.rstrip("]").partition("[")
        if not values.startswith("[") and set(values) & set(",:"):
            sys.exit(f"Invalid axis value spec: {values}")
        axes[axis] = (axes[axis][0], flags, values.strip("[]").split(","))
    return axes


def summary(tag, kind, value):
    return {"tag": f"nv/cold/{tag}", "data": [{"name": "value", "type": kind, "value": str(value)}]}


def run(name, axes, inputs, is_profiled):
    shown, values = ["Device=0"], []
    for (axis, (kind, flags, _)), text in zip(axes.items(), inputs):
        shown.append(f"{axis}={'2^' * bool(flags)}{text}")
        value = str(2 ** int(text)) if flags else text
        values.append({"name": axis, "type": kind.replace("type", "string"), "value": value})
    state = {"name": " ".join(shown), "device": 0, "axis_values": values or None}
    with open("states", "a") as log:
        print(os.getpid(), name, state["name"], "profiled" * is_profiled, file=log)
    fate = os.environ.get("FATE") if name == "risky" else None
    if fate == "crash":
        os.abort()
    if fate == "skip":
        return {**state, "summaries": None, "is_skipped": True, "skip_reason": "too large"}
    is_changed = inputs == ("F64", "20")
    microseconds = 1000 * (int(os.environ.get("FACTOR", 1)) if is_changed else 1)
    if hasattr(cuda := ctypes.CDLL(None), "cudaStandInLaunch"):
        cuda.cudaStandInLaunch(f"{name}_kernel".encode(), microseconds, None)
        cuda.cudaDeviceSynchronize()
    times = [
        summary("sample_size", "int64", 100),
        summary("time/gpu/mean", "float64", microseconds * 1e-6),
        summary("time/cpu/mean", "float64", microseconds * 1e-6 + 5e-6),
    ]
    return {**state, "summaries": None if is_profiled else times, "is_skipped": False}


def main(words):
    if "--list" in words:
        print("# Devices\n\n## [0] `Not a GPU`\n\n# Benchmarks\n")
        for index, name in enumerate(BENCHMARKS):
            print(f"## [{index}] `{name}` (1 configurations)\n")
        return
    path, chosen = parse(words)
    with open(path or os.devnull, "w") as file:
        benchmarks = []
        for name, options in chosen:
            axes = axes_of(name, options)
            points = itertools.product(*(inputs for _, _, inputs in axes.values()))
            states = [run(name, axes, point, ("--profile", None) in options) for point in points]
            benchmarks.append({"name": name, "states": states})
        json.dump({"devices": [{"id": 0, "name": "Not a GPU"}], "benchmarks": benchmarks}, file)


if __name__ == "__main__":
    main(sys.argv[1:])
