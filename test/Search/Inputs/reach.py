#!/usr/bin/env python3
"""Bring seeded random layers to seeded random accelerators.

    reach.py --seed 1 --count 3000 --keep failures

Each case is one layer on one chip, and a few share a chip. The results must equal those of Arm's
reference model, every op on the unit must meet its limits, and no convolution or matmul may be
left on the CPU. A failure prints the options that repeat it.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "Random/Inputs"))

import layers
from chips import LAYERS, random_profile, read_placement, takes
from compare import mismatch, write_case
from graph import Graph, Tensor, array
from quantisation import random_data, zero_point

LAYERS_PER_CHIP = 4


def conv3d(g: Graph, x: Tensor) -> Tensor:
    x = g.reshape(x, (1, *x.shape))
    kernel, stride, dilation = ([g.between(1, most) for _ in range(3)] for most in (3, 2, 2))
    fits = [
        layers.window(g, *each) for each in zip(x.shape[1:4], kernel, stride, dilation, strict=True)
    ]
    weights = (g.between(1, 9), *kernel, x.shape[4])
    shape = (1, *(fit[2] for fit in fits), weights[0])
    padding = [amount for fit in fits for amount in fit[:2]]
    attributes = {"pad": array(*padding), "stride": array(*stride), "dilation": array(*dilation)}
    terms = math.prod(weights[1:])
    return layers.contract(g, "conv3d", x, zero_point(g, "i8"), weights, shape, terms, **attributes)


def odd_window(g: Graph, x: Tensor) -> Tensor:
    """A stride, a dilation or a padding larger than any chip's."""
    kernel, stride, dilation = ([g.pick(1, g.between(1, 5)) for _ in range(2)] for _ in range(3))
    fits = [
        layers.window(g, *each) for each in zip(x.shape[1:3], kernel, stride, dilation, strict=True)
    ]
    padding, sizes = [], []
    for (before, after, count), step in zip(fits, stride, strict=True):
        more = g.pick(0, 0, 2)
        padding += [before + more * step, after]
        sizes.append(count + more)
    attributes = {"pad": array(*padding), "stride": array(*stride), "dilation": array(*dilation)}
    name, weights = g.pick(
        ("conv2d", (x.shape[3], *kernel, x.shape[3])),
        ("depthwise_conv2d", (*kernel, x.shape[3], 1)),
    )
    shape, terms = (x.shape[0], *sizes, x.shape[3]), math.prod(weights)
    return layers.contract(g, name, x, zero_point(g, "i8"), weights, shape, terms, **attributes)


KINDS = [
    *[layers.convolution, layers.depthwise, odd_window] * 3,
    *[layers.matmul, layers.transposed_convolution, conv3d, layers.pool, layers.resize],
]


def random_layer(seed: int, index: int, is_small: bool) -> Graph:
    """One whose weights are constants."""
    rng = np.random.default_rng([seed, index])
    while True:
        g = Graph(f"g{index}", rng)
        most = 5 if is_small else 20
        shape = (
            g.pick(1, 1, 1, 2, 3),
            g.between(1, most),
            g.between(1, most),
            g.between(1, 2 * most),
        )
        g.outputs.append(g.pick(*KINDS)(g, g.input(random_data(g, shape, "i8"), "i8")))
        reads_itself = any('"tosa.transpose"' in line for line in g.lines)
        if len(g.inputs) == 1 and not reads_itself:
            return g


def find_problem(
    graphs: list[Graph], profile: dict, fired: Counter, keep: Path | None
) -> str | None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "chip.json").write_text(json.dumps(profile))
        inputs, outputs = write_case(graphs, folder)
        command = ["tosa-compile", f"--target={folder.absolute() / 'chip.json'}"]
        placed = subprocess.run(
            [*command, folder / "model.mlir", "--compile-to=place"], capture_output=True, text=True
        )
        if placed.returncode:
            return f"exits {placed.returncode}: {placed.stderr[:400]}"
        fired.update(re.findall(r'rewrite = "([\w-]+)"[^<]*outcome = "fired"', placed.stdout))
        for op in read_placement(placed.stdout):
            if op.on_unit and not takes(profile["units"][0], op):
                return f"the unit does not take {op.text}"
            if not op.on_unit and op.name in LAYERS:
                return f"the CPU is left {op.text}"
        files = [f"--input={name}" for name in inputs] + [f"--output=our_{n}" for n in outputs]
        ran = subprocess.run(
            [*command, "model.mlir", "--run", *files], cwd=folder, capture_output=True, text=True
        )
        if ran.returncode:
            return f"exits {ran.returncode}: {ran.stderr[:400]}"
        problems = (mismatch(np.load(folder / f"our_{n}"), np.load(folder / n)) for n in outputs)
        return next(filter(None, problems), None)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the index of the first case")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="a folder for the files of each failure")
    options = parser.parse_args()

    indices, failed, fired = range(options.first, options.first + options.count), 0, Counter()
    for chip in sorted({index // LAYERS_PER_CHIP for index in indices}):
        profile = random_profile(Graph("", np.random.default_rng([options.seed, chip, 0])))
        # Through depthwise convolutions alone, a layer takes an op for every few weights.
        is_small = not profile["units"][0]["ops"].keys() & {"conv2d", "matmul"}
        own = [index for index in indices if index // LAYERS_PER_CHIP == chip]
        graphs = [random_layer(options.seed, index, is_small) for index in own]
        together = find_problem(graphs, profile, fired, None)
        if not together:
            continue
        before = failed
        for index, graph in zip(own, graphs, strict=True):
            keep = options.keep and options.keep / f"{options.seed}-{index}"
            if problem := find_problem([graph], profile, Counter(), keep):
                print(
                    f"FAIL --seed {options.seed} --first {index} --count 1: {problem}", flush=True
                )
                failed += 1
        if failed == before:
            print(f"FAIL --seed {options.seed} --first {own[0]} --count {len(own)}: {together}")
            failed += len(own)
    print("fired:", ", ".join(f"{name} {count}" for name, count in fired.most_common()))
    print(f"{options.count - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
