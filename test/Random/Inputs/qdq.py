#!/usr/bin/env python3
"""Check the bound of qdq-to-integer on seeded random layers, as torch-mlir writes them.

    qdq.py --compiler build/bin/tosa-compile --seed 1 --count 2000

Each graph dequantises i8 inputs, computes one layer in f32, and quantises the result. Arm's
reference model runs that. After the rewrite no float may be left, each result must be within one
step, and few may differ at all, since a wrong bias could hide inside that step.
"""

import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from compare import SETUPS, ToolError, check_stays_writable, execute, make_parser, write_case
from graph import Graph, Tensor, array
from layers import window
from quantisation import clamp, zero_point

TURNS = ("host", "ethos-u55")
MOST_MOVED = 0.02
TO_NHWC, TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)


def scalar(g: Graph, like: Tensor, value: float, dtype: str = "f32") -> Tensor:
    return g.constant(np.full([1] * len(like.shape), value), dtype)


def dequantised(g: Graph, shape, scale: float | None = None) -> Tensor:
    """A new input, whose values are about 1 in magnitude."""
    x = g.input(g.rng.integers(-128, 128, shape), "i8")
    zero = zero_point(g, "i8")
    if g.chance(0.8):
        x = g.elementwise("sub", g.elementwise("cast", x, dtype="i32"), scalar(g, x, zero, "i32"))
        x = g.elementwise("cast", x, dtype="f32")
    else:
        x = g.elementwise("sub", g.elementwise("cast", x, dtype="f32"), scalar(g, x, zero))
    return g.mul(x, scalar(g, x, scale or g.rng.uniform(0.5, 2) / math.hypot(74, zero)))


def round_to_even(g: Graph, x: Tensor) -> Tensor:
    def test(name: str, *operands: Tensor) -> Tensor:
        return g.elementwise(name, *operands, dtype="i1")

    half, floor = scalar(g, x, 0.5), g.elementwise("floor", x)
    fraction = g.elementwise("sub", x, floor)
    even = test("equal", floor, g.mul(g.elementwise("floor", g.mul(floor, half)), scalar(g, x, 2)))
    tie = test("logical_and", test("equal", fraction, half), even)
    down = test("logical_or", test("greater", half, fraction), tie)
    return g.elementwise("select", down, floor, g.elementwise("ceil", x))


def quantise(g: Graph, x: Tensor, scale: float | None = None) -> Tensor:
    x = g.mul(x, scalar(g, x, 1 / scale if scale else 40 * math.exp(g.rng.normal(0, 0.5))))
    if g.chance(0.7):
        x = round_to_even(g, x)
    x = g.elementwise("add", x, scalar(g, x, g.pick(0, -128, g.between(-60, 60))))
    return g.elementwise("cast", clamp(g, x, -128.0, 127.0) if g.chance(0.7) else x, dtype="i8")


def per_channel(g: Graph, x: Tensor, axis: int, mean: float = 0) -> Tensor:
    shape = [size if index == axis else 1 for index, size in enumerate(x.shape)]
    return g.constant(g.rng.normal(mean, 0.5, shape), "f32")


def weights(g: Graph, shape, channel_axes, terms: int) -> Tensor:
    """Dequantised by ops, which import folds. Some channels are dead, or nearly."""
    channels = [size if axis in channel_axes else 1 for axis, size in enumerate(shape)]
    most = g.pick(127, 127, 63, 7)
    levels = g.rng.integers(-most, most + 1, shape) * (g.rng.random(channels) > 0.05)
    scales = np.exp(g.rng.normal(0, 0.5, channels if g.chance(0.8) else [1] * len(shape)))
    scales *= np.where(g.rng.random(scales.shape) < 0.05, 1e-9, 1.7 / most / math.sqrt(terms))
    floats = g.elementwise("cast", g.constant(levels, "i8"), dtype="f32")
    return g.mul(floats, g.constant(scales, "f32"))


def image(g: Graph, **flags) -> Tensor:
    shape = (g.pick(1, 1, 2), g.between(1, 20), g.between(3, 9), g.between(3, 9))
    return g.transpose(dequantised(g, shape, **flags), TO_NHWC)


def zeros(g: Graph) -> list[Tensor]:
    return [g.constant(0, "f32") for _ in range(2)]


def convolve(g: Graph, x: Tensor, name: str, count: int) -> Tensor:
    kernel, stride = ([g.between(1, most) for _ in range(2)] for most in (3, 2))
    axes = list(zip(x.shape[1:3], kernel, stride, strict=True))
    terms = math.prod(kernel) * x.shape[3]
    if name == "transpose_conv2d":
        sizes = [(size - 1) * step + taps for size, taps, step in axes]
        attributes = {"out_pad": array(0, 0, 0, 0)}
    else:
        fits = [window(g, *axis) for axis in axes]
        sizes = [fit[2] for fit in fits]
        attributes = {"pad": array(*fits[0][:2], *fits[1][:2]), "dilation": array(1, 1)}
    if name == "depthwise_conv2d":
        filters = weights(g, (*kernel, x.shape[3], g.between(1, 2)), (2, 3), math.prod(kernel))
        count = math.prod(filters.shape[2:])
    else:
        filters = weights(g, (count, *kernel, x.shape[3]), (0,), terms)
    # An exporter's bias is a multiple of the sums' scale. These are harder: any small number.
    operands = [x, filters, g.constant(g.rng.normal(0, 0.3, g.pick(count, count, 1)), "f32")]
    attributes |= {"stride": array(*stride), "acc_type": "f32"}
    return g.op(name, operands + zeros(g), (x.shape[0], *sizes, count), "f32", **attributes)


def convolution(g: Graph) -> Tensor:
    x = image(g)
    if g.chance(0.2):
        x = g.pad(x, [0, 0, 1, 0, 0, 2, 0, 0], 0)
    name = g.pick("conv2d", "conv2d", "depthwise_conv2d", "transpose_conv2d")
    y = g.transpose(convolve(g, x, name, g.between(1, 20)), TO_NCHW)
    if g.chance(0.3):
        y = g.elementwise("add", g.mul(y, per_channel(g, y, 1, 1)), per_channel(g, y, 1))
    return clamp(g, y, 0.0, g.pick(1.5, "0x7F800000")) if g.chance(0.5) else y


def grouped_convolution(g: Graph) -> Tensor:
    x, count = dequantised(g, (1, 4, 4, 6)), g.between(1, 5)
    attributes = {"pad": array(0, 0, 0, 0), "stride": array(1, 1), "dilation": array(1, 1)}
    parts = []
    for first in (0, 3):
        operands = [
            g.slice(x, (0, 0, 0, first), (1, 4, 4, 3)),
            weights(g, (count, 1, 1, 3), (0,), 3),
        ]
        operands += [g.constant(0, "f32"), *zeros(g)]
        parts.append(
            g.op("conv2d", operands, (1, 4, 4, count), "f32", acc_type="f32", **attributes)
        )
    return g.op("concat", parts, (1, 4, 4, 2 * count), "f32", axis="3 : i32")


def matmul(g: Graph) -> Tensor:
    batch, rows, depth, columns = g.between(1, 2), *(g.between(1, 30) for _ in range(3))
    if g.chance(0.6):
        right = weights(g, (batch, depth, columns), (2,), depth)
    else:
        right = g.transpose(dequantised(g, (batch, columns, depth), 0.01 / depth**0.5), (0, 2, 1))
    operands = [dequantised(g, (batch, rows, depth)), right, *zeros(g)]
    y = g.reshape(g.op("matmul", operands, (batch, rows, columns), "f32"), (batch * rows, columns))
    return g.elementwise("add", y, per_channel(g, y, 1)) if g.chance(0.7) else y


def integer_layer(g: Graph) -> Tensor:
    """With one scale for all weights, torch-mlir leaves only the requantising in floats."""
    x = g.input(g.rng.integers(-128, 128, (1, 9, 16)), "i8")
    operands = [x, g.constant(g.rng.integers(-127, 128, (1, 16, 5)), "i8")]
    operands += [g.constant(g.between(-20, 20), "i8"), g.constant(0, "i8")]
    sums = g.transpose(g.op("matmul", operands, (1, 9, 5), "i32"), (0, 2, 1))
    y = g.mul(g.elementwise("cast", sums, dtype="f32"), scalar(g, sums, 1 / 20000))
    return g.elementwise("add", y, per_channel(g, y, 1)) if g.chance(0.5) else y


def binary(g: Graph) -> Tensor:
    name = g.pick("add", "add", "sub", "mul")
    x = image(g)
    if name != "mul" and g.chance(0.25):
        x = convolve(g, x, "conv2d", g.between(1, 9))
    shape = g.pick(x.shape, x.shape, [g.pick(1, size) for size in x.shape])
    y = dequantised(g, shape)
    if name == "mul":
        return g.mul(x, y)
    y = g.constant(g.rng.normal(size=shape), "f32") if g.chance(0.2) else y
    y = g.elementwise(name, *g.pick((x, y), (y, x)))
    return g.elementwise("maximum", y, scalar(g, y, 0)) if g.chance(0.3) else y


def pool(g: Graph, name: str, x: Tensor) -> Tensor:
    kernel, pad = g.pick(((3, 3), 0), ((3, 3), 1), (x.shape[1:3], 0))
    sizes = [size + 2 * pad - taps + 1 for size, taps in zip(x.shape[1:3], kernel, strict=True)]
    attributes = {"kernel": array(*kernel), "stride": array(1, 1), "pad": array(*[pad] * 4)}
    operands, shape = [x], (x.shape[0], *sizes, x.shape[3])
    if name == "avg_pool2d":
        operands, attributes = [x, *zeros(g)], attributes | {"acc_type": "f32"}
    return g.op(name, operands, shape, "f32", **attributes)


def pooled(g: Graph) -> Tensor:
    x = image(g)
    if g.chance(0.25):
        sums = g.reduce("sum", g.reduce("sum", x, 2), 1)
        return g.mul(sums, scalar(g, x, 1 / math.prod(x.shape[1:3])))
    if g.chance(0.2):
        x = convolve(g, g.pad(x, [0, 0, 3, 3, 3, 3, 0, 0], 0), "conv2d", 4)
        return pool(g, "max_pool2d", x)
    return g.transpose(pool(g, g.pick("avg_pool2d", "avg_pool2d", "max_pool2d"), x), TO_NCHW)


def resized(g: Graph) -> Tensor:
    x, mode = image(g), g.pick("BILINEAR", "NEAREST_NEIGHBOR")
    operands = [x, g.extents([4, 2, 4, 2]), g.extents([-1, -1]), g.extents([1, 1])]
    shape = (x.shape[0], 2 * x.shape[1], 2 * x.shape[2], x.shape[3])
    return g.op("resize", operands, shape, "f32", mode=f"#tosa.resize_mode<{mode}>")


def elementwise(g: Graph) -> Tensor:
    x = dequantised(g, (1, g.between(2, 9), 8, 8))
    match g.pick("same", "norm", "offset", "swish", "leaky"):
        case "norm":
            x = g.elementwise("sub", per_channel(g, x, 1), g.mul(x, per_channel(g, x, 1)))
        case "offset":
            x = g.elementwise("add", x, per_channel(g, x, 1))
        case "swish":
            x = g.mul(x, g.elementwise("sigmoid", x))
        case "leaky":
            x = g.elementwise("maximum", x, g.mul(x, scalar(g, x, 0.1)))
    return g.transpose(x, TO_NHWC) if g.chance(0.5) else x


LAYERS = [convolution] * 4 + [matmul, binary, pooled, elementwise] * 2
LAYERS += [grouped_convolution, integer_layer, resized]


def random_layer(seed: int, index: int) -> Graph:
    g = Graph(f"g{index}", np.random.default_rng([seed, index]))
    if g.chance(0.05):
        g.outputs = [quantise(g, pool(g, "avg_pool2d", image(g, scale=0.013)), 0.013)]
    else:
        g.outputs = [quantise(g, g.pick(*LAYERS)(g))]
    return g


def measure_steps(compiler: Path, graphs: list[Graph], setup: str) -> list[np.ndarray]:
    """How far each graph's results are from the reference model's."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        inputs, outputs = write_case(graphs, folder)
        check_stays_writable(compiler, setup, folder)
        for line in (folder / "rewritten.mlir").read_text().splitlines():
            if "f32>" in line and "tosa." in line:
                raise ToolError(f"a float op is left: {line.strip()[:200]}")
        files = [f"--input={name}" for name in inputs] + [f"--output=our_{n}" for n in outputs]
        execute([compiler, *SETUPS[setup], "model.mlir", "--run", *files], folder)
        return [
            np.abs(np.load(folder / f"our_{name}").astype(int) - np.load(folder / name)).ravel()
            for name in outputs
        ]


def main() -> int:
    options = make_parser(__doc__).parse_args()
    all_steps, failed = [], 0
    indices = range(options.first, options.first + options.count)
    for turn, start in enumerate(range(0, options.count, options.batch)):
        batch = indices[start : start + options.batch]
        graphs = [random_layer(options.seed, index) for index in batch]
        try:
            steps = measure_steps(options.compiler, graphs, TURNS[turn % len(TURNS)])
        except (ToolError, subprocess.TimeoutExpired) as error:
            print(f"FAIL --seed {options.seed} --first {batch[0]} --count {len(batch)}: {error}")
            failed += len(batch)
            continue
        for index, moved in zip(batch, steps, strict=True):
            if moved.max() > 1:
                print(f"FAIL --seed {options.seed} --first {index} --count 1: {moved.max()} steps")
                failed += 1
        all_steps += steps
    share = np.concatenate(all_steps).astype(bool).mean() if all_steps else 0
    print(f"{options.count - failed} passed, {failed} failed; {share:.2%} of the results moved")
    return 1 if failed or share > MOST_MOVED else 0


if __name__ == "__main__":
    sys.exit(main())
