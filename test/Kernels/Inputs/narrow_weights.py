"""Layers whose weights are narrow codes, checked against NumPy.

    narrow_weights.py SUITE COMPILER [FLAG...]

Writes model.mlir into the working folder. Each weight is rounded as the model's ops round it, so a
sum may differ from the exact one only by its own roundings.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Random" / "Inputs"))

import numpy as np
from graph import NUMPY_TYPES, Graph, Tensor, array, module

TOLERANCE = 1e-6


def round_to(values: np.ndarray, dtype: str) -> np.ndarray:
    if dtype == "bf16":
        bits = values.astype(np.float32).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)
    if dtype == "f16":
        return values.astype(np.float16).astype(np.float32)
    return values.astype(NUMPY_TYPES.get(dtype, np.int8))


@dataclass
class Known:
    """A tensor of a graph, with its values."""

    g: Graph
    tensor: Tensor
    values: np.ndarray

    def cast(self, dtype: str) -> "Known":
        result = self.g.elementwise("cast", self.tensor, dtype=dtype)
        return Known(self.g, result, round_to(self.values, dtype))

    def apply(self, name: str, other: "Known") -> "Known":
        exact = {"add": np.add, "sub": np.subtract, "mul": np.multiply}[name]
        values = round_to(exact(self.values, other.values), self.tensor.dtype)
        operands = [self.tensor, other.tensor] + [self.g.constant(0, "i8")] * (name == "mul")
        return Known(self.g, self.g.op(name, operands, values.shape, self.tensor.dtype), values)

    def reshape(self, *shape: int) -> "Known":
        values = self.values.reshape(shape)
        return Known(self.g, self.g.reshape(self.tensor, values.shape), values)

    def transpose(self, *order: int) -> "Known":
        return Known(self.g, self.g.transpose(self.tensor, order), self.values.transpose(order))

    def tile(self, *counts: int) -> "Known":
        values = np.tile(self.values, counts)
        operands = [self.tensor, self.g.extents(counts)]
        return Known(self.g, self.g.op("tile", operands, values.shape, self.tensor.dtype), values)


def constant(g: Graph, values: np.ndarray, dtype: str) -> Known:
    values = stored = round_to(values, dtype)
    if dtype == "f16":
        stored = values.astype(np.float16)
    elif dtype == "bf16":
        stored = (values.view(np.uint32) >> 16).astype(np.uint16)
    elif dtype == "i4":
        stored = values & 15
    text = f'dense<"0x{stored.tobytes().hex()}"> : {Tensor("", values.shape, dtype).type}'
    return Known(g, g.op("const", [], values.shape, dtype, values=text), values)


def codes(g: Graph, low: int, high: int, *shape: int, dtype: str = "i8") -> Known:
    return constant(g, g.rng.integers(low, high + 1, shape), dtype)


def scales(g: Graph, *shape: int, dtype: str = "f32") -> Known:
    """Some are subnormal as f16."""
    return constant(g, 2 ** g.rng.uniform(-16, -3, shape), dtype)


def reals(g: Graph, dtype: str, *shape: int) -> Known:
    return constant(g, g.rng.standard_normal(shape), dtype)


def by_channel(g: Graph, n: int, k: int) -> Known:
    return codes(g, -128, 127, n, k).cast("f32").apply("mul", scales(g, n, 1))


def integer_zero_points(g: Graph, n: int, k: int) -> Known:
    less = codes(g, -128, 127, n, k).cast("i32").apply("sub", codes(g, -99, 99, n, 1, dtype="i32"))
    return less.cast("f32").apply("mul", scales(g, 1, 1))


def unsigned_bytes(g: Graph, n: int, k: int) -> Known:
    less = codes(g, 0, 255, n, k, dtype="i32").cast("f32").apply("sub", reals(g, "f32", n, 1))
    return scales(g, n, 1).apply("mul", less)


def halves_by_group(g: Graph, n: int, k: int) -> Known:
    wide = codes(g, -8, 7, n, k // 16, 16).cast("f32")
    return wide.apply("mul", scales(g, n, k // 16, 1, dtype="f16").cast("f32")).reshape(n, k)


def halves_with_zero_points(g: Graph, n: int, k: int) -> Known:
    """The groups' numbers are repeated to the weights' shape, and the channels come last."""

    def repeat(numbers: Known) -> Known:
        return numbers.tile(1, k // 3, 1).reshape(k, n)

    zeros = repeat(codes(g, 0, 15, 3, 1, n).cast("f32"))
    less = codes(g, 0, 15, k, n).cast("f32").apply("sub", zeros)
    return less.apply("mul", repeat(scales(g, 3, 1, n))).transpose(1, 0)


def halves_with_minima(g: Graph, n: int, k: int) -> Known:
    less = (
        codes(g, 0, 15, n, 2, k // 2).cast("f32").apply("sub", codes(g, 8, 8, 1, 1, 1).cast("f32"))
    )
    scaled = less.apply("mul", scales(g, n, 2, 1))
    return reals(g, "f32", n, 2, 1).apply("sub", scaled).reshape(n, k)


def halves_in_bytes(g: Graph, n: int, k: int) -> Known:
    """The model itself has two codes in each byte."""
    pairs = codes(g, -128, 127, n, k // 2, 1)
    halves = [
        g.op(name, [pairs.tensor, codes(g, by, by, 1, 1, 1).tensor], pairs.values.shape, "i8")
        for name, by in (("bitwise_and", 15), ("logical_right_shift", 4))
    ]
    values = np.concatenate([pairs.values & 15, pairs.values >> 4 & 15], 2)
    both = Known(g, g.op("concat", halves, values.shape, "i8", axis="2 : i32"), values)
    return both.reshape(n, k).cast("f32").apply("mul", scales(g, n, 1))


def rounded(dtype: str) -> Callable[[Graph, int, int], Known]:
    def make(g: Graph, n: int, k: int) -> Known:
        wide = codes(g, -128, 127, n, k // 8, 8).cast(dtype)
        return wide.apply("mul", scales(g, n, k // 8, 1, dtype=dtype)).reshape(n, k).cast("f32")

    return make


def by_block(g: Graph, n: int, k: int) -> Known:
    """Scales that several channels share have no narrow form."""
    wide = codes(g, -128, 127, 2, n // 2, 2, k // 2).cast("f32")
    return wide.apply("mul", scales(g, 2, 1, 2, 1)).reshape(n, k)


FORMATS: dict[str, Callable[[Graph, int, int], Known]] = {
    "f32": lambda g, n, k: reals(g, "f32", n, k),
    "f16": lambda g, n, k: reals(g, "f16", n, k).cast("f32"),
    "bf16": lambda g, n, k: reals(g, "bf16", n, k).cast("f32"),
    "i8": lambda g, n, k: codes(g, -128, 127, n, k).cast("f32"),
    "i4": lambda g, n, k: codes(g, -8, 7, n, k, dtype="i4").cast("f32"),
    "by_channel": by_channel,
    "integer_zero_points": integer_zero_points,
    "unsigned_bytes": unsigned_bytes,
    "halves_by_group": halves_by_group,
    "halves_with_zero_points": halves_with_zero_points,
    "halves_with_minima": halves_with_minima,
    "halves_in_bytes": halves_in_bytes,
    "rounded_f16": rounded("f16"),
    "rounded_bf16": rounded("bf16"),
    "by_block": by_block,
}


@dataclass
class Result:
    tensor: Tensor
    exact: np.ndarray
    magnitude: np.ndarray


def matmul(weights: Known, rows: int, magnitude: float = 1) -> Result:
    """`weights` has a row for each output channel."""
    g, (n, k) = weights.g, weights.values.shape
    x = (g.rng.standard_normal((1, rows, k)) * magnitude).astype(np.float32)
    matrix = weights.transpose(1, 0).reshape(1, k, n)
    operands = [g.input(x, "f32"), matrix.tensor, *[g.constant(0, "f32")] * 2]
    exact = matrix.values.astype(np.float64)
    return Result(g.op("matmul", operands, (1, rows, n), "f32"), x @ exact, abs(x) @ abs(exact))


def convolution(weights: Known, height: int, width: int) -> Result:
    g, (n, tall, wide, k) = weights.g, weights.values.shape
    x = g.rng.standard_normal((1, height + tall - 1, width + wide - 1, k)).astype(np.float32)
    bias = g.rng.standard_normal(n).astype(np.float32) * abs(weights.values).max((1, 2, 3))
    operands = [g.input(x, "f32"), weights.tensor, g.constant(bias, "f32")]
    operands += [g.constant(0, "f32")] * 2
    window = {"pad": array(0, 0, 0, 0), "stride": array(1, 1), "dilation": array(1, 1)}
    result = g.op("conv2d", operands, (1, height, width, n), "f32", acc_type="f32", **window)
    patches = np.lib.stride_tricks.sliding_window_view(x, (tall, wide), (1, 2))
    exact, rule = weights.values.astype(np.float64), "byxchw,nhwc->byxn"
    magnitude = np.einsum(rule, abs(patches), abs(exact)) + abs(bias)
    return Result(result, np.einsum(rule, patches, exact) + bias, magnitude)


def matrices(g: Graph) -> Iterator[Result]:
    """Each format for one row, a few and many, with a rest of channels or less than a panel."""
    for number, make in enumerate(FORMATS.values()):
        yield matmul(make(g, 150, 48), 1)
        yield matmul(make(g, *[(70, 96), (6, 720), (96, 144)][number % 3]), [3, 9][number % 2])
        yield matmul(make(g, 86, 96), 21)
    yield matmul(by_channel(g, 128, 67), 1)
    yield matmul(FORMATS["i4"](g, 129, 67), 2)
    yield matmul(FORMATS["f32"](g, 260, 257), 1)
    # A scale that waits for the sum must neither let it overflow nor cost small inputs their bits.
    for scale, magnitude in (2**-15, 2.0**123), (2**20, 2.0**-120):
        wide = codes(g, -128, 127, 128, 67).cast("f32")
        yield matmul(wide.apply("mul", constant(g, np.full((1, 1), scale), "f32")), 2, magnitude)


def convolutions(g: Graph) -> Iterator[Result]:
    for make in (FORMATS["f16"], by_channel, halves_by_group):
        yield convolution(make(g, 40, 144).reshape(40, 3, 3, 16), 6, 7)
        yield convolution(make(g, 50, 96).reshape(50, 16, 3, 2).transpose(0, 2, 3, 1), 5, 9)
        yield convolution(make(g, 70, 64).reshape(70, 1, 1, 64), 1, 2)


def gather(table: Known, batches: int = 1) -> Result:
    """Rows from the start, the middle and the end of each batch, which must be exact."""
    table = table.reshape(batches, -1, table.values.shape[-1])
    g, (_, n, k) = table.g, table.values.shape
    ids = np.concatenate([np.arange(34), np.arange(n - 34, n), g.rng.integers(0, n, 9)])
    operands = [table.tensor, g.input(np.tile(ids, (batches, 1)), "i32")]
    rows = g.op("gather", operands, (batches, ids.size, k), table.tensor.dtype)
    return Result(rows, table.values[:, ids], np.zeros(1))


def byte_matmul(weights: Known, rows: int, zero_point: int) -> Result:
    g, (n, k) = weights.g, weights.values.shape
    x = g.rng.integers(-128, 128, (1, rows, k))
    matrix = weights.transpose(1, 0).reshape(1, k, n)
    operands = [g.input(x, "i8"), matrix.tensor, g.constant(3, "i8"), g.constant(zero_point, "i8")]
    exact = (x - 3) @ (matrix.values.astype(np.int64) - zero_point)
    return Result(g.op("matmul", operands, (1, rows, n), "i32"), exact, np.zeros(1))


def tables(g: Graph) -> Iterator[Result]:
    """Embeddings that are tied to a layer before or after them, and one that is not."""
    names = "f32 bf16 by_channel unsigned_bytes halves_by_group halves_with_minima halves_in_bytes"
    for number, name in enumerate(names.split()):
        table = FORMATS[name](g, [1400, 1408, 1411][number % 3], 96)
        if number % 2:
            yield from (gather(table), matmul(table, 1))
        else:
            yield from (matmul(table, 7), gather(table))
    for rows, zero_point in (1, 0), (9, -5):
        table = codes(g, -128, 127, 1411, 95)
        yield from (gather(table), byte_matmul(table, rows, zero_point))
    yield gather(by_channel(g, 1400, 96))


def batches(g: Graph) -> Iterator[Result]:
    """A layer's filters are the rows of both batches of a table."""
    table = reals(g, "f32", 800, 96)
    yield from (gather(table, 2), matmul(table, 1))


SUITES = {suite.__name__: suite for suite in (matrices, convolutions, tables, batches)}


def main() -> str | None:
    g = Graph("g", np.random.default_rng(0))
    results = list(SUITES[sys.argv[1]](g))
    g.outputs = [result.tensor for result in results]
    Path("model.mlir").write_text(module([g]))
    flags = [f"--output=output{index}.npy" for index in range(len(results))]
    for index, (_, values) in enumerate(g.inputs):
        np.save(f"input{index}.npy", values)
        flags.append(f"--input=input{index}.npy")
    subprocess.run([*sys.argv[2:], "model.mlir", "--run", *flags], check=True)
    wrong = [
        str(index)
        for index, result in enumerate(results)
        if not np.all(
            abs(np.load(f"output{index}.npy") - result.exact) <= TOLERANCE * result.magnitude
        )
    ]
    return f"wrong outputs: {', '.join(wrong)}" if wrong else None


if __name__ == "__main__":
    sys.exit(main())
