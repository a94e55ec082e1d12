"""The parts of transformers as exporters write them, checked against Arm's reference model.

rows.py COMPILER [FLAG...]
rows.py --print NAME
"""

import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Random" / "Inputs"))

import numpy as np
from compare import check
from graph import Graph, Tensor, module
from quantisation import random_data, rescale


def noise(g: Graph, *shape: int, dtype: str = "f32") -> Tensor:
    return g.input(random_data(g, shape, dtype), dtype)


def scalar(g: Graph, value: float, like: Tensor) -> Tensor:
    return g.constant(np.full([1] * len(like.shape), value), like.dtype)


def matmul(g: Graph, left: Tensor, right: Tensor, zeros: tuple[int, int] = (0, 0)) -> Tensor:
    operands = [
        g.reshape(x, (np.prod(x.shape[:-2], dtype=int), *x.shape[-2:])) for x in (left, right)
    ]
    operands += [g.constant(zero, left.dtype) for zero in zeros]
    shape = (*left.shape[:-1], right.shape[-1])
    dtype = {"f32": "f32", "i8": "i32", "i16": "i48"}[left.dtype]
    sums = g.op("matmul", operands, (operands[0].shape[0], *shape[-2:]), dtype)
    return g.reshape(rescale(g, sums, "i32", 2**-14, 2**40) if dtype == "i48" else sums, shape)


def repeat_heads(g: Graph, x: Tensor, times: int) -> Tensor:
    batch, heads, *rest = x.shape
    operands = [g.reshape(x, (batch, heads, 1, *rest)), g.extents([1, 1, times, 1, 1])]
    copies = g.op("tile", operands, (batch, heads, times, *rest), x.dtype)
    return g.reshape(copies, (batch, heads * times, *rest))


def softmax(g: Graph, x: Tensor) -> Tensor:
    axis = len(x.shape) - 1
    largest = g.reduce("max", x, axis)
    powers = g.elementwise("exp", g.elementwise("sub", x, largest))
    return g.mul(powers, g.elementwise("reciprocal", g.reduce("sum", powers, axis)))


def safe_softmax(g: Graph, x: Tensor) -> Tensor:
    """PyTorch's, which gives zeros for a row that is all masked."""
    masked = g.elementwise("equal", x, scalar(g, -np.inf, x), dtype="i1")
    return g.elementwise("select", g.reduce("all", masked, 3), scalar(g, 0, x), softmax(g, x))


def integer_softmax(g: Graph, x: Tensor) -> Tensor:
    """By a table, as ExecuTorch has it."""
    below = g.elementwise("sub", x, g.reduce("max", x, 3))
    table = g.constant(127 * np.exp(np.minimum(np.arange(-128, 128), 0) / 24), "i8")
    powers = g.op("table", [rescale(g, below, "i8", 2e-3, 2**24), table], x.shape, "i8")
    wide = g.elementwise("cast", powers, dtype="i32")
    total = g.reduce("sum", wide, 3)
    shift = g.elementwise("sub", scalar(g, 31, total), g.elementwise("clz", total))
    scaled = g.mul(wide, scalar(g, 127, wide))
    shares = g.elementwise("arithmetic_right_shift", scaled, shift, round="true")
    return g.elementwise("cast", shares, dtype="i8")


def attention(name: str, sizes: tuple[int, ...], kind: str = "safe") -> Graph:
    batch, heads, group, queries, keys, depth = sizes
    g = Graph(name, np.random.default_rng(sizes))
    dtype = kind if kind in ("i8", "i16") else "f32"
    q = g.transpose(noise(g, batch, queries, heads * group, depth, dtype=dtype), (0, 2, 1, 3))
    k, v = (repeat_heads(g, noise(g, batch, heads, keys, depth, dtype=dtype), group) for _ in "kv")
    k = g.transpose(k, (0, 1, 3, 2))
    if dtype == "i8":
        weights = integer_softmax(g, matmul(g, q, k, (3, -128)))
        mixed = rescale(g, matmul(g, weights, v, (-5, 7)), "i8", 4e-3, 2**24)
    elif dtype == "i16":
        scores = matmul(g, q, k)
        weights = g.elementwise("cast", integer_softmax(g, scores), dtype="i16")
        mixed = matmul(g, weights, v)
    else:
        mask = np.where(g.rng.random((batch, 1, queries, keys)) < 0.3, -np.inf, 0)
        mask[-1, 0, queries // 2 + (batch * queries == 1) :][:1] = -np.inf
        scores = matmul(g, q, g.mul(k, scalar(g, depth**-0.5, k)))
        scores = g.elementwise("add", scores, g.input(mask, "f32"))
        weights = safe_softmax(g, scores) if kind == "safe" else softmax(g, scores)
        mixed = matmul(g, weights, v)
    merged = g.reshape(g.transpose(mixed, (0, 2, 1, 3)), (batch, queries, heads * group * depth))
    g.outputs = [merged, *[weights] * (kind == "shown")]
    return g


def layer_norm(name: str, *shape: int) -> Graph:
    g = Graph(name, np.random.default_rng(shape))
    x = g.elementwise("add", noise(g, *shape), noise(g, *shape))
    share = scalar(g, 1 / shape[-1], x)
    centred = g.elementwise("sub", x, g.mul(g.reduce("sum", x, 2), share))
    variance = g.mul(g.reduce("sum", g.mul(centred, centred), 2), share)
    scale = g.elementwise("rsqrt", g.elementwise("add", variance, scalar(g, 1e-5, x)))
    g.outputs = [g.mul(g.mul(centred, scale), noise(g, 1, 1, shape[-1]))]
    return g


def normalised_late() -> Graph:
    """The sum of a row, and a whole row, are needed again after a product."""
    g = Graph("late", np.random.default_rng(0))
    q = g.elementwise("tanh", noise(g, 2, 29, 24))
    powers = g.elementwise("exp", g.mul(matmul(g, q, noise(g, 2, 24, 43)), scalar(g, 0.1, q)))
    inverse = g.elementwise("reciprocal", g.reduce("sum", powers, 2))
    g.outputs = [g.elementwise("add", g.mul(matmul(g, powers, noise(g, 2, 43, 24)), inverse), q)]
    return g


def rms_norm() -> Graph:
    g = Graph("rms", np.random.default_rng(0))
    x = noise(g, 1, 7, 75)
    mean = g.mul(g.reduce("sum", g.mul(x, x), 2), scalar(g, 1 / 75, x))
    scale = g.elementwise("rsqrt", g.elementwise("add", mean, scalar(g, 1e-6, x)))
    g.outputs = [g.mul(noise(g, 1, 1, 75), g.mul(x, scale))]
    return g


def capped_attention() -> Graph:
    """With a bias for each head, scores capped by tanh, and a causal mask that selects."""
    g = Graph("capped", np.random.default_rng(0))
    q, k, v = (noise(g, 1, 3, 67, 12) for _ in "qkv")
    scores = g.elementwise("tanh", matmul(g, q, g.transpose(k, (0, 1, 3, 2))))
    scores = g.elementwise("add", g.mul(scores, scalar(g, 30, q)), noise(g, 1, 3, 1, 67))
    visible = g.constant(np.tri(67, dtype=bool)[None, None], "i1")
    scores = g.op("select", [visible, scores, scalar(g, -np.inf, q)], scores.shape, "f32")
    g.outputs = [matmul(g, softmax(g, scores), v)]
    return g


def rotary(name: str, length: int, turned: int) -> Graph:
    """The first `turned` of each head's 20 channels change places with the rest."""
    g = Graph(name, np.random.default_rng(length))
    x = noise(g, 2, 3, length, 20)
    first = g.slice(x, (0, 0, 0, 0), (2, 3, length, turned))
    rest = g.slice(x, (0, 0, 0, turned), (2, 3, length, 20 - turned))
    parts = [g.mul(rest, scalar(g, -1, x)), first]
    rotated = g.op("concat", parts, x.shape, "f32", axis="3 : i32")
    cos, sin = (noise(g, 1, 1, length, 20) for _ in "cs")
    g.outputs = [g.elementwise("add", g.mul(x, cos), g.mul(rotated, sin))]
    return g


def feed_forward(name: str, function: str, gated: bool) -> Graph:
    """A layer and its GELU or SiLU, whose result may multiply another tensor."""
    g = Graph(name, np.random.default_rng(0))
    weights = g.constant(g.rng.normal(0, 0.3, (1, 19, 43)), "f32")
    bias = g.constant(g.rng.normal(size=(1, 1, 43)), "f32")
    x = g.elementwise("add", matmul(g, noise(g, 1, 23, 19), weights), bias)
    y = g.mul(x, g.elementwise("add", g.elementwise(function, x), scalar(g, 1, x)))
    g.outputs = [g.mul(y, noise(g, *y.shape)) if gated else y]
    return g


def batched_layer() -> Graph:
    g = Graph("batched", np.random.default_rng(0))
    operands = [g.constant(g.rng.normal(size=(1, 19, 21)), "f32"), g.extents([3, 1, 1])]
    repeated = g.op("tile", operands, (3, 19, 21), "f32")
    zeros = [g.constant(0, "f32") for _ in "ab"]
    g.outputs = [g.op("matmul", [noise(g, 3, 5, 19), repeated, *zeros], (3, 5, 21), "f32")]
    return g


def softmax_of_nans() -> Graph:
    g = Graph("nans", np.random.default_rng(0))
    values = g.rng.normal(size=(38, 37))
    np.fill_diagonal(values, np.nan)
    for mode in ("PROPAGATE", "IGNORE"):
        x = g.input(values, "f32")
        attributes = {"axis": "1 : i32", "nan_mode": f"#tosa.nan_mode<{mode}>"}
        g.outputs.append(
            g.elementwise("sub", x, g.op("reduce_max", [x], (38, 1), "f32", **attributes))
        )
    return g


def graphs() -> Iterator[Graph]:
    yield attention("encoder", (2, 3, 1, 53, 53, 32))
    yield attention("prefill", (1, 2, 3, 19, 83, 21), "plain")
    yield attention("decode", (1, 2, 3, 1, 256, 64))
    yield attention("ragged", (2, 2, 1, 1, 37, 21))
    yield attention("draft", (1, 1, 2, 7, 9, 5))
    yield attention("shown", (2, 2, 2, 1, 40, 16), "shown")
    yield attention("bytes", (1, 2, 2, 23, 45, 19), "i8")
    yield attention("bytes_decode", (1, 2, 3, 1, 70, 32), "i8")
    yield attention("words", (1, 2, 1, 17, 21, 9), "i16")
    yield layer_norm("norm", 2, 5, 131)
    yield layer_norm("short_norm", 1, 1, 9)
    yield rms_norm()
    yield capped_attention()
    yield rotary("rotary", 9, 10)
    yield rotary("uneven_rotary", 1, 3)
    yield feed_forward("gelu", "erf", gated=False)
    yield feed_forward("gated", "sigmoid", gated=True)
    yield batched_layer()
    yield normalised_late()
    yield softmax_of_nans()


if __name__ == "__main__":
    if sys.argv[1] == "--print":
        print(module([graph for graph in graphs() if graph.name in sys.argv[2:]]))
    else:
        problems = check(list(graphs()), sys.argv[1:])
        sys.exit("\n".join(f"{name}: {problem}" for name, problem in problems.items()) or None)
