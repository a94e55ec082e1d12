"""Usage: fold_values.py FOLDER

Builds one function of ops on constants, checks that import leaves only constants, and compares
them with the results of Arm's reference model.
"""

import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from compare import write_case
from graph import Graph, boolean

g = Graph("g", np.random.default_rng(0))
BITS = {"i8": 8, "i16": 16, "i32": 32}
NAN_MODES = ["#tosa.nan_mode<PROPAGATE>", "#tosa.nan_mode<IGNORE>"]
SHAPE = (3, 4, 5)


def ints(dtype, shape=SHAPE, low=None, high=None):
    """Random integers, the first two of which are the extremes."""
    low = -(1 << BITS[dtype] - 1) if low is None else low
    high = (1 << BITS[dtype] - 1) - 1 if high is None else high
    values = g.rng.integers(low, high + 1, shape)
    values.flat[:2] = low, high
    return g.constant(values, dtype)


def floats(shape=SHAPE, special=(np.nan, np.inf, -np.inf, 0.0, 2.5, -3.5)):
    values = g.rng.normal(0, 3, shape)
    values.flat[g.rng.choice(values.size, len(special), replace=False)] = special
    return g.constant(values, "f32")


def cast(x, dtype):
    return g.op("cast", [x], x.shape, dtype)


def bools(shape=SHAPE):
    return cast(ints("i8", shape, -1, 1), "i1")


def integer_ops():
    small = [ints("i32", shape, -40000, 40000) for shape in (SHAPE, (3, 1, 5))]
    for name in ("add", "sub", "maximum", "minimum"):
        yield g.elementwise(name, *small)
    for name in ("equal", "greater", "greater_equal"):
        yield g.elementwise(name, *(ints("i32", SHAPE, -1, 1) for _ in range(2)), dtype="i1")
    yield g.elementwise("intdiv", ints("i32"), ints("i32", SHAPE, -9, -2))
    yield from (g.elementwise(name, small[0]) for name in ("abs", "clz"))
    yield from (g.mul(*small, shift) for shift in (0, 1, 9))
    yield g.mul(ints("i32"), ints("i32"), 40)
    for dtype, bits in BITS.items():
        x, amounts = ints(dtype), ints(dtype, (1, 4, 5), 0, bits - 1)
        for name in ("bitwise_and", "bitwise_or", "bitwise_xor"):
            yield g.elementwise(name, x, ints(dtype))
        yield g.elementwise("bitwise_not", x)
        for name in ("logical_left_shift", "logical_right_shift"):
            yield g.elementwise(name, x, amounts)
        for rounds in ("true", "false"):
            yield g.elementwise("arithmetic_right_shift", x, amounts, round=rounds)
        yield g.mul(x, ints(dtype))
        yield from (cast(x, other) for other in [*BITS, "f32", "i1"] if other != dtype)
        yield cast(floats(special=(1e30, -1e30, 0.5, 1.5, -2.5)), dtype)
        yield g.reduce("max", x, 1)
        yield g.reduce("min", x, 2)
    yield g.reduce("sum", small[0], 0)
    yield g.op("negate", [ints("i8"), g.constant(7, "i8"), g.constant(-3, "i8")], SHAPE, "i8")
    yield g.elementwise("clamp", ints("i8"), min_val="-100 : i8", max_val="7 : i8")
    yield g.op("table", [ints("i8"), ints("i8", 256)], SHAPE, "i8")
    yield g.op("table", [ints("i16"), ints("i16", 513, -16000, 16000)], SHAPE, "i32")


def rescale(x, dtype, shifts, mode="SINGLE", unsigned=(False, False), scale="i32"):
    multipliers = ints(scale, 5, 0)
    zero_points = [g.constant(-77 if kind == "i8" else 0, kind) for kind in (x.dtype, dtype)]
    return g.op(
        "rescale",
        [x, multipliers, ints("i8", 5, *shifts), *zero_points],
        x.shape,
        dtype,
        scale32=boolean(scale == "i32"),
        rounding_mode=f"#tosa.rounding_mode<{mode}_ROUND>",
        per_channel="true",
        input_unsigned=boolean(unsigned[0]),
        output_unsigned=boolean(unsigned[1]),
    )


def rescales():
    for mode in ("SINGLE", "DOUBLE"):
        yield rescale(ints("i32", (40, 5)), "i32", (32, 34), mode)
        yield rescale(ints("i32"), "i8", (50, 62), mode)
    yield rescale(ints("i16"), "i16", (14, 20), scale="i16")
    yield rescale(ints("i8"), "i16", (22, 31), unsigned=(True, False))
    yield rescale(ints("i16"), "i8", (36, 40), unsigned=(False, True))


def float_ops():
    x, y = floats(), floats((1, 4, 5))
    for name in ("abs", "ceil", "cos", "erf", "exp", "floor", "reciprocal", "sigmoid", "sin"):
        yield g.elementwise(name, x)
    yield g.elementwise("tanh", x)
    positive = g.constant(g.rng.uniform(0.1, 9, SHAPE), "f32")
    yield from (g.elementwise(name, positive) for name in ("log", "rsqrt"))
    yield g.elementwise("pow", positive, floats(special=()))
    yield from (g.elementwise(name, x, y) for name in ("add", "sub"))
    yield g.mul(x, y)
    yield g.op("negate", [x, g.constant(0, "f32"), g.constant(0, "f32")], SHAPE, "f32")
    for name in ("equal", "greater", "greater_equal"):
        yield g.elementwise(name, x, y, dtype="i1")
    for mode in NAN_MODES:
        yield from (g.elementwise(name, x, y, nan_mode=mode) for name in ("maximum", "minimum"))
        yield g.elementwise("clamp", x, min_val="-1.0 : f32", max_val="2.0 : f32", nan_mode=mode)
        for name in ("reduce_max", "reduce_min"):
            yield g.op(name, [x], (3, 1, 5), "f32", axis="1 : i32", nan_mode=mode)
    yield from (g.reduce(name, positive, 1) for name in ("sum", "product"))
    for narrow in ("f16", "bf16", "f8E4M3FN", "f8E5M2"):
        yield cast(cast(floats(special=(np.nan, 0.0, 1e-3)), narrow), "f32")


def boolean_and_layout_ops():
    for name in ("logical_and", "logical_or", "logical_xor"):
        yield g.elementwise(name, bools(), bools((3, 4, 1)))
    yield g.elementwise("logical_not", bools())
    yield from (g.reduce(name, bools(), 0) for name in ("all", "any"))
    yield cast(bools(), "i32")
    for x in (ints("i16"), bools()):
        yield g.elementwise("select", bools((1, 4, 5)), x, g.slice(x, (1, 0, 0), (1, 4, 1)))
        yield g.transpose(x, (2, 0, 1))
        yield g.reshape(x, (10, 6))
        yield g.slice(x, (1, 0, 2), (2, 3, 2))
        yield g.op("tile", [x, g.extents((2, 1, 3))], (6, 4, 15), x.dtype)
        yield g.op("reverse", [x], SHAPE, x.dtype, axis="1 : i32")
        yield g.op(
            "concat", [x, g.slice(x, (0, 1, 0), (3, 2, 5))], (3, 6, 5), x.dtype, axis="1 : i32"
        )
    yield g.pad(ints("i8"), (0, 1, 2, 0, 1, 1), -5)
    yield g.pad(g.constant(np.full(SHAPE, 3), "i8"), (0, 1, 2, 0, 1, 1), -5)
    yield g.op("gather", [ints("i16"), ints("i32", (3, 7), 0, 3)], (3, 7, 5), "i16")


def weighted_sums():
    def positive(shape):
        return g.constant(g.rng.uniform(1, 2, shape), "f32")

    for dtype, wide, zeros in (("i8", "i32", (7, -3)), ("f32", "f32", (0, 0))):
        make = positive if dtype == "f32" else partial(ints, dtype)
        operands = [make(SHAPE), make((3, 5, 2)), *(g.constant(zero, dtype) for zero in zeros)]
        yield g.op("matmul", operands, (3, 4, 2), wide)
        operands = [make((2, 3, 4, 2)), *map(g.extents, ((4, 2, 8, 3), (-1, -3), (1, 3)))]
        for mode, result in (("BILINEAR", wide), ("NEAREST_NEIGHBOR", dtype)):
            yield g.op("resize", operands, (2, 6, 11, 2), result, mode=f"#tosa.resize_mode<{mode}>")


def large_on_the_way():
    table = g.elementwise("add", ints("i32", (300, 1), -99, 99), ints("i32", (1, 400), -99, 99))
    return g.reduce("max", g.reshape(g.elementwise("abs", table), (30, 4000)), 1)


def table_beside_weights():
    yield g.elementwise("greater", ints("i32", (257, 1)), ints("i32", (1, 256)), dtype="i1")
    yield g.reduce("max", ints("i8", (3, 90000)), 1)


def main():
    folder = Path(sys.argv[1]).resolve()
    g.outputs += [*integer_ops(), *rescales(), *float_ops(), *boolean_and_layout_ops()]
    g.outputs += [*weighted_sums(), large_on_the_way(), *table_beside_weights()]
    _, names = write_case([g], folder)

    compiler = ["tosa-compile", "model.mlir", "--config=reference"]
    imported = subprocess.check_output([*compiler, "--compile-to=import"], cwd=folder, text=True)
    left = set(re.findall(r'= "?tosa\.(\w+)', imported))
    assert left == {"const"}, left
    outputs = [f"--output=our_{name}" for name in names]
    subprocess.run([*compiler, "--run", *outputs], cwd=folder, check=True)

    for tensor, name in zip(g.outputs, names, strict=True):
        line = next(line for line in g.lines if line.startswith(tensor.name + " "))
        ours, expected = np.load(folder / f"our_{name}"), np.load(folder / name)
        if tensor.is_float:
            # The reference model computes in f32, and its tanh cancels near zero.
            atol = 2**-23 if "tanh" in line else 0
            np.testing.assert_allclose(ours, expected, 4e-7, atol, err_msg=line, strict=True)
        else:
            np.testing.assert_array_equal(ours, expected, line, strict=True)


if __name__ == "__main__":
    main()
