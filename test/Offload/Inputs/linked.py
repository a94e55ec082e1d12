"""Links each case with a driver, checks its results, and says where its work ran.

    linked.py --target=PROFILE --link="FILES AND FLAGS" [--scratchpad=BYTES,...] FOLDER...

With tile-x's simulator among the files, this also compares its cycles with the compiler's estimate,
and with a roofline that gives each layer the longer of its engine's time and that to move its
input, weights and output once.
"""

import argparse
import ctypes
import json
import math
import re
import statistics
import tempfile
from pathlib import Path

from cases import find_cases, run
from library import Library

MULTIPLYING = ("tosa.conv2d", "tosa.depthwise_conv2d", "tosa.matmul")


class Counters(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_uint64)
        for name in ("cycles", "engine_cycles", "dma_cycles", "dma_bytes", "macs", "pending")
    ]


def roofline(case):
    total = 0
    for line in run([*case.command(), "--compile-to=import"]).splitlines():
        if op := re.search(r"= tosa\.(conv2d|depthwise_conv2d) ", line):
            shapes = re.findall(r"tensor<([\dx]+)xi", line)
            image, weights, output = ([*map(int, shapes[at].split("x"))] for at in (0, 1, -1))
            taps, depth = (weights[1:3], image[3]) if op[1] == "conv2d" else (weights[:2], 1)
            blocks = [math.ceil(size / 16) for size in (output[3], depth)]
            moved = sum(map(math.prod, (image, weights, output))) + 9 * output[3]
            total += max(math.prod(output[:3] + taps + blocks), math.ceil(moved / 8))
    return total


def check(case, profile, link, scratchpad, folder):
    """Prints one line, and gives the cycles over the roofline's if there is a simulator."""
    if scratchpad:
        profile["memories"][0]["bytes"] = scratchpad
    target, code, file = (folder / name for name in ("target.json", "model.o", "report.json"))
    target.write_text(json.dumps(profile))
    run([*case.command(), f"--target={target}", "-o", code, f"--report={file}"])
    library = folder / "model.so"
    run(["cc", "-O2", "-shared", "-fPIC", f"-I{folder}", code, *link, "-lm", "-o", library])
    symbols = ctypes.CDLL(str(library))
    simulates = hasattr(symbols, "tilex_reset")
    if simulates:
        symbols.tilex_reset(scratchpad)
    Library(library, case).check()

    report = json.loads(file.read_text())
    on_cpu = [op["op"] for op in report["ops"] if op["region"] is None]
    said = f"{case.name}: right; on the CPU {len(on_cpu)} ops, "
    said += f"{sum(op in MULTIPLYING for op in on_cpu)} of them layers"
    if scratchpad:
        tiles = report["tiles"]
        assert max(layer["scratchpad_bytes"] for layer in tiles) <= scratchpad
        said += f"; {sum(layer['tiles'] for layer in tiles)} tiles"
    ratio = None
    if simulates:
        symbols.tilex_count.restype = Counters
        counters = symbols.tilex_count()
        assert counters.pending == 0
        cycles = counters.cycles / len(case.calls)
        estimate = report["units"][0]["estimate"]["cycles"]
        ratio = cycles / roofline(case)
        said += f"; {cycles:.0f} cycles, estimate {estimate / cycles:.2f}, roofline {ratio:.2f}"
    print(said, flush=True)
    return ratio


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--target", required=True)
    parser.add_argument("--link", type=str.split, required=True)
    parser.add_argument("--scratchpad", default="0")
    parser.add_argument("--mean", type=float, help="the most cycles, over the roofline's")
    parser.add_argument("--worst", type=float)
    args = parser.parse_args()
    profile = json.loads(run(["tosa-compile", f"--target={args.target}", "--print-target"]))
    for scratchpad in map(int, args.scratchpad.split(",")):
        ratios = []
        for case in find_cases(args.folders):
            with tempfile.TemporaryDirectory() as folder:
                ratios.append(check(case, profile, args.link, scratchpad, Path(folder)))
        if args.mean:
            mean = statistics.geometric_mean(ratios)
            print(f"mean {mean:.2f}, worst {max(ratios):.2f}")
            assert mean <= args.mean and max(ratios) <= args.worst


if __name__ == "__main__":
    main()
