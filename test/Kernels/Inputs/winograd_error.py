"""Holds Winograd's method to TOSA's two bounds on a dot product, where its error is largest.

    winograd_error.py STRIDE COMPILER [FLAG...]

That is with the fewest channels, inputs that all have about the largest magnitude, and filters
that have nearly all of their weight in one tap.
"""

import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Random" / "Inputs"))

import numpy as np
from graph import Graph, array, module

SIDE, CHANNELS, FILTERS, STRIDE = 32, 16, 36, int(sys.argv[1])
g = Graph("g", np.random.default_rng(0))
shape = (1, *[(SIDE - 1) * STRIDE + 3] * 2, CHANNELS)
image = (g.rng.uniform(0.9, 1, shape) * g.rng.choice([-1, 1], shape)).astype(np.float32)
weights = g.rng.normal(0, 1e-4, (FILTERS, 3, 3, CHANNELS)).astype(np.float32)
for number, taps in enumerate(weights):
    taps[number // 3 % 3, number % 3, 0] = g.rng.uniform(1, 2)
operands = [g.input(image, "f32"), g.constant(weights, "f32")]
operands += [g.constant(0, "f32") for _ in range(3)]
window = {"pad": array(0, 0, 0, 0), "stride": array(STRIDE, STRIDE), "dilation": array(1, 1)}
g.outputs = [g.op("conv2d", operands, (1, SIDE, SIDE, FILTERS), "f32", acc_type="f32", **window)]
Path("model.mlir").write_text(module([g]))
np.save("x.npy", image)
flags = ["--run", "--input=x.npy", "--output=y.npy", "--print-kernels"]
subprocess.run([*sys.argv[2:], "model.mlir", *flags], check=True)

windows = np.lib.stride_tricks.sliding_window_view(image.astype(np.float64), (3, 3), (1, 2))
exact = np.einsum("nyxcij,fijc->nyxf", windows[:, ::STRIDE, ::STRIDE], weights)
unit = np.abs(image).max() * np.abs(weights).sum((1, 2, 3)) * 2.0**-24
errors = (np.load("y.npy") - exact) / unit
terms = 9 * CHANNELS
largest, variance = np.abs(errors).max(), (errors**2).mean((0, 1, 2)).max()
if not (largest <= 2 * terms and variance <= 1.6 * terms):
    sys.exit(f"the largest error is {largest}, and the variance {variance}")
