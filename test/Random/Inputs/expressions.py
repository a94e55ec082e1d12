"""Random integer arithmetic of mixed widths, which tests what kernels infer about ranges."""

import numpy as np
from graph import Graph, Tensor, boolean
from quantisation import clamp, limits, rescale

BITS = {"i8": 8, "i16": 16, "i32": 32}
LARGEST = 2**31 - 1

# A tensor and a bound on its magnitude, since TOSA does not allow a sum to overflow.
Bounded = tuple[Tensor, int]


def anything(x: Tensor) -> Bounded:
    return x, 2 ** (BITS[x.dtype] - 1)


def cast(g: Graph, value: Bounded, dtype: str) -> Bounded:
    x, bound = value
    if x.dtype == dtype:
        return value
    result = g.elementwise("cast", x, dtype=dtype)
    return result, min(bound, anything(result)[1])


def literal(g: Graph, like: Tensor, low: int, high: int, dtype: str) -> Bounded:
    shape = g.pick((1, 1, 1, 1), (1, 1, 1, like.shape[3]), [g.pick(1, n) for n in like.shape])
    values = g.rng.integers(low, high + 1, shape)
    if g.chance(0.3):
        values = g.rng.choice([low, high, max(low, -1), max(low, 0)], shape)
    provide = g.input if g.chance(0.15) else g.constant
    return provide(values, dtype), int(np.abs(values).max())


def wide_step(g: Graph, left: Bounded, right: Bounded) -> Bounded | None:
    """One of the ops that only i32 has, unless it might overflow."""
    (x, bound), (y, other) = cast(g, left, "i32"), cast(g, right, "i32")
    match g.pick("add", "sub", "mul", "mul", "abs", "clz", "intdiv", "rescale", "select", "sum"):
        case "add" | "sub" as name if bound + other <= LARGEST:
            return g.elementwise(name, x, y), bound + other
        case "mul":
            shift = min(62, max(g.pick(0, 0, 1, 31), (bound * other).bit_length() - 30))
            return g.mul(x, y, shift), (bound * other >> shift) + 1
        case "abs" if bound <= LARGEST:
            return g.elementwise("abs", x), bound
        case "clz":
            return g.elementwise("clz", x), 32
        case "intdiv":
            return g.elementwise("intdiv", x, literal(g, x, 1, 300, "i32")[0]), bound
        case "rescale":
            scale = 2.0 ** g.rng.uniform(-24, 12, g.pick(None, x.shape[3]))
            result = rescale(g, x, "i32", scale, bound + 1)
            return result, min(2**29, int(np.max(scale) * bound)) + 2
        case "select":
            test = g.elementwise(g.pick("greater", "greater_equal", "equal"), x, y, dtype="i1")
            if g.chance(0.3):
                return g.elementwise("cast", test, dtype=g.pick(*BITS)), 1
            return g.elementwise("select", test, *g.pick((x, y), (y, x))), max(bound, other)
        case "sum" if bound * x.shape[3] <= LARGEST:
            return g.reduce("sum", x, 3), bound * x.shape[3]
    return None


def any_width_step(g: Graph, left: Bounded, right: Bounded) -> Bounded:
    dtype = g.pick(left[0].dtype, *BITS)
    (x, bound), (y, other) = cast(g, left, dtype), cast(g, right, dtype)
    match g.pick("bitwise", "not", "shift", "shift", "extreme", "clamp"):
        case "bitwise":
            result = g.elementwise(f"bitwise_{g.pick('and', 'and', 'or', 'xor')}", x, y)
            return result, 2 ** max(bound, other).bit_length()
        case "not":
            return g.elementwise("bitwise_not", x), bound + 1
        case "shift":
            amount, most = literal(g, x, 0, g.pick(3, BITS[dtype] - 1), dtype)
            name = g.pick("arithmetic_right_shift", "logical_left_shift", "logical_right_shift")
            if name == "arithmetic_right_shift":
                return g.elementwise(name, x, amount, round=boolean(g.chance(0.5))), bound
            result, whole = anything(g.elementwise(name, x, amount))
            return result, min(whole, bound << most) if "left" in name else whole
        case "clamp" if dtype != "i32":
            low, high = sorted(g.between(*limits(dtype)) for _ in range(2))
            return clamp(g, x, low, high), max(-low, high)
    x, y = cast(g, (x, bound), "i32")[0], cast(g, (y, other), "i32")[0]
    return g.elementwise(g.pick("maximum", "minimum"), x, y), max(bound, other)


def random_expression(g: Graph, x: Tensor, y: Tensor) -> Tensor:
    """Has the type and shape of `x`. Unused steps are mixed into the result."""
    values = [anything(y), anything(x)]
    for _ in range(g.between(2, 8)):
        most = 2 ** g.between(1, 31) - 1
        other = g.pick(*values) if g.chance(0.6) else literal(g, x, g.pick(0, -most), most, "i32")
        operands = g.pick((values[-1], other), (values[-1], other), (other, values[-1]))
        wide = wide_step(g, *operands) if g.chance(0.55) else None
        values.append(wide or any_width_step(g, *operands))

    result = cast(g, anything(x), "i32")[0]
    for value in [value for value in values if value[0].users == 0]:
        result = g.elementwise("bitwise_xor", result, cast(g, value, "i32")[0])
    for amount in (16, 8) if g.chance(0.7) else ():
        high = g.elementwise("logical_right_shift", result, g.constant([[[[amount]]]], "i32"))
        result = g.elementwise("bitwise_xor", result, high)
    return g.elementwise("cast", result, dtype=x.dtype)
