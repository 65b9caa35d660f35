"""Takes nvbench's options and writes its JSON, as its source describes them. It uses no GPU, and
its times are made up. Under the CUDA stand-in, each state also launches a kernel.

AWKWARD adds benchmarks, and FACTOR and FATE change some. OLD takes --throttle-threshold away. With
THROTTLED=SECONDS, a state whose trials are checked has no sample unless its time-out is longer."""

import ctypes
import itertools
import json
import os
import re
import sys

# Each axis has a type, flags and inputs.
BENCHMARKS = [
    ("copy", {"T": ("type", "", ["I32", "F64"]), "Elements": ("int64", "pow2", ["10", "20"])}),
    ("scan (x+y)", {"Ratio": ("float64", "", ["0.25"]), "Order": ("string", "", ["a,b"])}),
    ("risky", {}),
]
if "AWKWARD" in os.environ:
    BENCHMARKS += [
        ("2d_conv", {"Pad": ("string", "", ["", " x", "same"])}),
        ("twin", {"N": ("int64", "", ["1", "2"])}),
        ("on_cpu", {"Bytes": ("int64", "pow2", ["3", "4"])}),
        ("twin", {"N": ("int64", "", ["2"])}),
        ("close", {"Rate": ("float64", "", ["1.000001", "1.000002"])}),
        ("on_cpu_alone", {}),
    ]
DEVICES = ["0", "1"][: int(os.environ.get("DEVICES", 1))]
SHORT = {"-b": "--benchmark", "-a": "--axis", "-d": "--devices", "--device": "--devices"}
SCOPED = ["--axis", "--devices", "--timeout", "--min-samples", "--profile"]
if "OLD" not in os.environ:
    SCOPED.append("--throttle-threshold")


def index_of(typed):
    """Whatever starts with a number is an index, and a name is the first of that name."""
    names = [name for name, _ in BENCHMARKS]
    number = re.match(r"\d+", typed)
    index = int(number[0]) if number else [*names, typed].index(typed)
    if index >= len(names):
        sys.exit(f"Error handling option --benchmark `{typed}`")
    return index


def print_list():
    print("# Devices\n\n## [0] `Not a GPU`\n\n# Benchmarks\n")
    for index, (name, _) in enumerate(BENCHMARKS):
        print(f"## [{index}] `{name}` (1 configurations)\n")
    sys.exit()


def parse(words):
    """Returns the JSON's path, and each chosen benchmark with the options that apply to it."""
    path, shared, chosen = None, [], []
    while words:
        option = SHORT.get(words[0], words[0])
        if option == "--list":
            print_list()
        value, words = (None, words[1:]) if option == "--profile" else (words[1], words[2:])
        if option == "--json":
            path = value
        elif option == "--benchmark":
            chosen.append((index_of(value), [*shared]))
        elif option in SCOPED:
            (chosen[-1][1] if chosen else shared).append((option, value))
        else:
            sys.exit(f"Unrecognized command-line argument: `{option}`.")
    return path, chosen or [(index, shared) for index in range(len(BENCHMARKS))]


def values_in(spec):
    if re.fullmatch(r"\[[^\]]+,[^\]]+\]", spec):
        return [value.strip() for value in spec[1:-1].split(",")]
    single = re.fullmatch(r"\[?\s*([^,\]:]+?)\s*\]?", spec)
    return [single[1]] if single else sys.exit(f"Invalid axis value spec: {spec}")


def axes_of(index, options):
    axes = dict(BENCHMARKS[index][1])
    for spec in (value for option, value in options if option == "--axis"):
        key, _, values = spec.partition("=")
        axis, _, flags = key.rstrip("]").partition("[")
        axes[axis] = (axes[axis][0], flags, values_in(values))
    return axes


def summary(tag, kind, value):
    return {"tag": f"nv/{tag}", "data": [{"name": "value", "type": kind, "value": str(value)}]}


def describe(device, axes, inputs):
    shown, values = [f"Device={device}"] * (device is not None), []
    for (axis, (kind, flags, _)), text in zip(axes.items(), inputs):
        label = f"{float(text):.5g}" if kind == "float64" else text
        shown.append(f"{axis}={'2^' * bool(flags)}{label}")
        value = str(2 ** int(text)) if flags else text
        values.append({"name": axis, "type": kind.replace("type", "string"), "value": value})
    # Without a device, nvbench writes whatever lies in an empty std::optional.
    number = 1000 + os.getpid() if device is None else int(device)
    return {"name": " ".join(shown), "device": number, "axis_values": values or None}


def microseconds_of(index, device, inputs, options):
    """In the awkward suite, it tells which state ran, and with which options."""
    if "AWKWARD" not in os.environ:
        return 1000 * (int(os.environ.get("FACTOR", 1)) if inputs == ("F64", "20") else 1)
    state = sum("".join(inputs).encode()) + 7 * int(device or 0)
    return 1000 * (index + 1) + state + 100_000 * int(options.get("--min-samples", 0))


def times_of(microseconds, device, options):
    seconds = microseconds * 1e-6
    if device is None:
        return [summary("cpu_only/time/cpu/mean", "float64", seconds)]
    batch = summary("batch/time/gpu/mean", "float64", seconds / 2)
    # A benchmark's own set_throttle_threshold() overrides the option.
    threshold = os.environ.get("OWN_THRESHOLD") or options.get("--throttle-threshold", 75)
    is_checked = "OLD" not in os.environ and float(threshold) > 0
    if is_checked and float(options.get("--timeout", 15)) <= float(os.environ.get("THROTTLED", 0)):
        return [summary("cold/sample_size", "int64", 0), batch]
    return [
        summary("cold/sample_size", "int64", 100),
        summary("cold/time/gpu/mean", "float64", seconds),
        summary("cold/time/cpu/mean", "float64", seconds + 5e-6),
        batch,
    ]


def run(index, device, axes, inputs, options):
    name, state = BENCHMARKS[index][0], describe(device, axes, inputs)
    is_profiled = "--profile" in options
    with open("states", "a") as log:
        print(
            name, state["name"], "profiled" if is_profiled else options.get("--timeout"), file=log
        )
    fate = os.environ.get("FATE") if index == int(os.environ.get("FATED", 2)) else None
    if fate == "crash":
        os.abort()
    if fate == "skip":
        return {**state, "summaries": None, "is_skipped": True, "skip_reason": "too large"}
    microseconds = microseconds_of(index, device, inputs, options)
    if hasattr(cuda := ctypes.CDLL(None), "cudaStandInLaunch"):
        cuda.cudaStandInLaunch(f"{name}_kernel".encode(), microseconds, None)
        cuda.cudaDeviceSynchronize()
    times = None if is_profiled or fate == "return" else times_of(microseconds, device, options)
    return {**state, "summaries": times, "is_skipped": False}


def main(words):
    path, chosen = parse(words)
    with open(path or os.devnull, "w") as file:
        benchmarks = []
        for index, given in chosen:
            name, axes, options = BENCHMARKS[index][0], axes_of(index, given), dict(given)
            devices = values_in(options["--devices"]) if "--devices" in options else DEVICES
            if not set(devices) <= set(DEVICES):
                sys.exit(f"Error handling option --devices `{options['--devices']}`")
            states = [
                run(index, device, axes, point, options)
                for device in ([None] if name.startswith("on_cpu") else devices)
                for point in itertools.product(*(inputs for _, _, inputs in axes.values()))
            ]
            benchmarks.append({"name": name, "index": len(benchmarks), "states": states})
        cards = [{"id": int(device), "name": "Not a GPU"} for device in DEVICES]
        json.dump({"devices": cards, "benchmarks": benchmarks}, file)


if __name__ == "__main__":
    main(sys.argv[1:])
