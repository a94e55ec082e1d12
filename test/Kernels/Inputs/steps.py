"""Layers that AVX2 multiplies in fewer steps, on the inputs that strain them most.

steps.py COMPILER [FLAG...]

Each graph's plan must have the words that are given with it, and its results must be those of
Arm's reference model.
"""

import subprocess
import sys

import numpy as np
from directed import Graph, array, check, rescale_to_bytes
from graph import module

WINDOW = {"pad": array(0, 0, 0, 0), "stride": array(1, 1), "dilation": array(1, 1)}


def draw_weights(g, shape, spread, zero=0):
    """Mostly within `spread` of their zero point, with some at both ends of a byte."""
    weights = g.rng.normal(zero, spread, shape).round().clip(-128, 127)
    ends = g.rng.random(shape) < 0.004
    return np.where(ends, g.rng.choice([-128, 127], shape), weights).astype(int)


def strain(weights, zero=0):
    """For each filter, the inputs that give each part of its sum the greatest and least value."""
    highest = np.where(weights > zero, 127, -128)
    return np.concatenate([highest, -1 - highest, np.full_like(highest[:1], 127)])


def convolve(g, x, weights, zero=0, name="conv2d"):
    kernel = weights.shape[1:3] if name == "conv2d" else weights.shape[:2]
    count = len(weights) if name == "conv2d" else weights.shape[2]
    sizes = [size - taps + 1 for size, taps in zip(x.shape[1:3], kernel, strict=True)]
    operands = [x, g.constant(weights, "i8"), g.constant(range(count), "i32")]
    operands += [g.constant(-7, "i8"), g.constant(zero, "i8")]
    return g.op(name, operands, (x.shape[0], *sizes, count), "i32", acc_type="i32", **WINDOW)


def single_layers():
    for number, (shape, spread, zero, words) in enumerate(
        [
            ((16, 1, 1, 400), 28, 0, "tile=3x16 steps-in-words"),
            ((24, 1, 1, 131), 18, 0, "tile=2x24 steps-in-words"),
            ((37, 1, 1, 1900), 3, 0, "steps-in-words"),
            ((5, 1, 3, 43), 15, 0, "steps-in-words"),
            ((32, 1, 1, 256), 12, 100, "steps-in-words"),
            ((32, 1, 1, 256), 12, -128, "steps-in-words"),
            ((96, 1, 1, 36), 90, 0, "tile=1x96 crossed"),
            ((43, 1, 1, 300), 200, -128, "crossed"),
            ((48, 2, 3, 12), 200, 127, "crossed"),
        ]
    ):
        g = Graph(f"steps{number}", np.random.default_rng(number))
        weights = draw_weights(g, shape, spread, zero)
        # Each pixel of the result has one of these under its kernel.
        image = np.concatenate(list(strain(weights, zero)), 1)[None]
        g.outputs.append(convolve(g, g.input(image, "i8"), weights, zero))
        yield g, words


def sparse_layer():
    """One pixel, and inputs and a whole panel that have no weights."""
    g = Graph("sparse", np.random.default_rng(0))
    weights = draw_weights(g, (48, 1, 1, 600), 9) * (g.rng.random(600) < 0.5)
    weights[16:32] = 0
    g.outputs.append(convolve(g, g.input(strain(weights)[:1], "i8"), weights))
    return g, "tile=1x16 steps-in-words"


def limited_layers():
    """Weights that are too heavy for words, unless the layer before keeps the inputs small."""
    for width, words in ((1, "steps-in-words"), (33, "+ steps-in-words")):
        g = Graph(f"limited{width}", np.random.default_rng(width))
        weights = draw_weights(g, (16, 1, 1, 192), 70)
        image = g.input(strain(weights).reshape(1, -1, width, 192), "i8")
        sums = convolve(g, image, np.full((1, 1, 192, 1), 127), name="depthwise_conv2d")
        multiplier, shift = g.rng.integers(2**30, 2**31, 192), g.rng.integers(38, 41, 192)
        x = rescale_to_bytes(g, sums, multiplier, shift, -128, "DOUBLE", relu=True)
        g.outputs.append(convolve(g, x, weights))
        yield g, words


def shared_layers():
    """Light weights that two layers use keep the layout that both can share."""
    g = Graph("shared", np.random.default_rng(0))
    weights = draw_weights(g, (64, 1, 1, 128), 9)
    for image in np.split(strain(weights)[:-1], 2):
        g.outputs.append(convolve(g, g.input(image, "i8"), weights))
    return g, "dot=pmaddwd weights=8192xi16"


def find_missing(graph, words, command):
    flags = ["-", "--print-kernels", "--compile-to=codegen", "-o", "-"]
    done = subprocess.run([*command, *flags], input=module([graph]), capture_output=True, text=True)
    return [f"{graph.name}: no {w} in {done.stderr}" for w in words.split() if w not in done.stderr]


if __name__ == "__main__":
    cases = [*single_layers(), sparse_layer(), shared_layers(), *limited_layers()]
    problems = [line for case in cases for line in find_missing(*case, sys.argv[1:])]
    wrong = check([graph for graph, _ in cases], [*sys.argv[1:], "--guard-pages"])
    sys.exit("\n".join(problems + [f"{name}: {text}" for name, text in wrong.items()]) or None)
