"""Operators that work on each element, or along one axis."""

import numpy as np
from registry import Q8, Q, case, same
from writer import DTYPES, NONE, QUANTISED, RELU, RELU6, RELU_N1_TO_1

SHAPE = (2, 5, 7, 9)
PAIRS = [((2, 9, 11), (2, 9, 11)), ((2, 1, 5, 7), (3, 1, 7)), ((4, 6), ())]
ACTIVATIONS = [NONE, RELU, RELU6, RELU_N1_TO_1]


def lowest(kind):
    return 0 if kind == "16x8" else np.iinfo(DTYPES[kind]).min


def away_from(number, distance=1):
    return lambda x: np.where(abs(x.astype(float) - number) < distance, number + distance, x)


@case("ADD SUB", f"f32 {Q} i32 i64", "broadcasting, fused activations")
@case("MUL", f"f32 {Q} i16 i32 u32 i64", "broadcasting, fused activations")
def arithmetic(g, name, kind):
    for shapes, activation in zip([*PAIRS, PAIRS[0]], ACTIVATIONS, strict=True):
        inputs = [g.input(kind, shape) for shape in shapes]
        result = g.tensor(kind, span=16)
        g.check(g.op(name, inputs, result, name.title(), fusedActivationFunction=activation))


@case("ADD SUB", "16x8", "16-bit scales that are powers of two")
def shifted_shorts(g, name, kind):
    for shifts in ((0, 0), (0, 1), (3, 0), (0, 15)):
        inputs = [g.input(kind, SHAPE, 2.0 ** (-12 - shift)) for shift in shifts]
        for option, activation in ((True, NONE), (True, RELU6), (False, NONE)):
            options = {"potScaleInt16": option, "fusedActivationFunction": activation}
            g.check(g.op(name, inputs, g.tensor(kind, (), 2**-12), name.title(), **options))
        g.check(g.op(name, inputs, g.tensor(kind, (), 2**-12)))


@case("DIV SQRT MEAN", "f32")
def rounded_later(g, name, kind):
    """A result that is whole must not fall to either side, be it constant or not."""
    whole = np.arange(1, 201)
    operands = {
        "DIV": [whole * whole[:40, None], whole],
        "SQRT": [np.arange(4096) ** 2],
        "MEAN": [np.tile(whole[:, None], 41)],
    }[name]
    given = [g.input(kind, x.shape, values=lambda _, x=x: x) for x in operands]
    for inputs in (given, [g.constant(kind, x) for x in operands]):
        for rounding, result in (("CAST", "i32"), ("FLOOR", kind), ("CEIL", kind)):
            x = g.op(name, inputs + [[1]] * (name == "MEAN"), g.tensor(kind))
            x = g.op("RESHAPE", [g.op("NEG", [x], g.tensor(kind)), [-1]], g.tensor(kind))
            g.check(g.op(rounding, [x], g.tensor(result)))


@case("DIV SQRT", "f32")
def rounded_extremes(g, name, kind):
    pairs = [(0, 3), (3, 0), (0, 0), (np.inf, 2), (2, np.inf), (-4, 2), (3e38, 2), (3e38, 1e37)]
    for pair in pairs:
        inputs = [g.input(kind, (1,), values=lambda _, x=x: [x]) for x in pair]
        x = g.op(name, inputs[: 1 + (name == "DIV")], g.tensor(kind))
        if name == "DIV" and pair != (0, 0):
            # LiteRT clamps an infinite quotient to the largest float.
            x = g.op("MINIMUM", [x, g.constant(kind, 2e38)], g.tensor(kind))
        g.check(g.op("FLOOR", [x], g.tensor(kind)))


@case("FLOOR_DIV FLOOR_MOD", "f32")
def large_quotients(g, name, kind):
    for size in (1e4, 1e6, 1e7, 1e12):
        x = g.input(kind, (40, 50), values=lambda drawn, size=size: drawn * size)
        g.check(g.op(name, [x, g.input(kind, (40, 50))], g.tensor(kind)))
    x = g.input(kind, (4,), values=lambda _: [5, -5, 5, 0])
    y = g.input(kind, (4,), values=lambda _: [np.inf, np.inf, -np.inf, np.inf])
    g.check(g.op(name, [x, y], g.tensor(kind)))


@case("MUL", Q8)
def dead_layer(g, name, kind):
    """Training can leave a scale of 1e-35. LiteRT overflows there, but the sum ignores it."""
    dead = g.op(
        name, [g.input(kind, SHAPE), g.input(kind, SHAPE)], g.tensor(kind, (), 1e-35), "Mul"
    )
    g.check(g.op("ADD", [dead, g.input(kind, SHAPE)], g.tensor(kind), "Add"))


@case("DIV", f"f32 {Q} i32", "broadcasting, fused activations")
def divide(g, name, kind):
    for (left, right), activation in zip(PAIRS, ACTIVATIONS, strict=False):
        zero = 0 if kind not in Q8 else lowest(kind) + 100
        # LiteRT stops at a divisor of 0, and shifts too far for a small dividend.
        x = g.input(kind, left, zero=zero, values=away_from(zero, 32 * (kind in QUANTISED)))
        y = g.input(kind, right, zero=zero, values=away_from(zero, 1 * (kind in QUANTISED)))
        result = g.tensor(kind, span=40 if kind in Q8 else 400)
        g.op(name, [x, y], result, "Div", fusedActivationFunction=activation)
        g.check(result, steps=kind in QUANTISED)


@case("SQUARED_DIFFERENCE", "f32 int8 i32", "broadcasting")
@case("FLOOR_DIV", "f32 i8 i16 i32", "broadcasting")
@case("FLOOR_MOD", "f32 i8 i16 i32 i64", "broadcasting")
def other_arithmetic(g, name, kind):
    for left, right in PAIRS:
        x = g.input(kind, left, values=away_from(-128))
        y = g.input(kind, right, values=away_from(0))
        g.check(g.op(name, [x, y], g.tensor(kind, span=40)))


@case("MAXIMUM MINIMUM", f"f32 {Q} i32 i64", "broadcasting")
@case("LOGICAL_AND LOGICAL_OR", "bool", "broadcasting")
@case("BITWISE_XOR RIGHT_SHIFT", "i8 u8 i16 u16 i32 u32", "broadcasting")
def same_scale(g, name, kind):
    for left, right in PAIRS:
        x = g.input(kind, left)
        g.check(g.op(name, [x, g.input(kind, right, like=x)], same(g, x)))


@case("ADD_N", "f32 i32")
@case("ATAN2", "f32")
def same_shape(g, name, kind):
    inputs = [g.input(kind, SHAPE) for _ in range(2 + (name == "ADD_N"))]
    g.check(g.op(name, inputs, g.tensor(kind)))


@case("POW", "f32 i32", "broadcasting, negative bases")
def power(g, name, kind):
    x = g.input(kind, (6, 9))
    for y in (g.indices(kind, (9,), 6), *(g.constant(kind, n) for n in (2, 3, 0.5))):
        g.check(g.op(name, [x, y], g.tensor(kind)))


@case("EQUAL NOT_EQUAL", f"f32 {Q} i32 i64 bool", "broadcasting")
@case("GREATER LESS GREATER_EQUAL LESS_EQUAL", f"f32 {Q} i32 i64", "broadcasting")
def comparison(g, name, kind):
    for left, right in PAIRS:
        x = g.input(kind, left)
        for y in (g.input(kind, right), g.input(kind, right, like=x)):
            g.check(g.op(name, [x, y], g.tensor("bool")))


@case("SELECT SELECT_V2", f"f32 {Q} i32 i64 bool", "a condition of lower rank")
def select(g, name, kind):
    for shape in ((4, 5), (4,) if name == "SELECT" else (5,)):
        x = g.input(kind, (4, 5))
        y = g.input(kind, (4, 5) if name == "SELECT" else (4, 1), like=x)
        g.check(g.op(name, [g.input("bool", shape), x, y], same(g, x)))


@case("PRELU", f"f32 {Q}", "broadcasting")
def prelu(g, name, kind):
    for shape in ((1, 1, 9), (5, 7, 9)):
        alpha = g.drawn("int8" if kind == "16x8" else kind, shape, span=2)
        g.check(g.op(name, [g.input(kind, SHAPE), alpha], g.tensor(kind)))


@case("RELU RELU6", f"f32 {Q}")
@case("RELU_0_TO_1 RELU_N1_TO_1 HARD_SWISH", f"f32 {Q8}")
@case("ABS", "f32 int8 16x8 i32")
@case("ELU", "f32 int8")
@case("CEIL COS FLOOR ROUND SIN SQUARE", "f32")
@case("NEG", "f32 int8 16x8 i32 i64")
@case("SIGN", "f32 i32")
@case("LOGICAL_NOT", "bool")
def unary(g, name, kind):
    for span in (8, 60):
        g.check(g.op(name, [g.input(kind, SHAPE, span=span)], g.tensor(kind, span=span)))


@case("EXP", "f32 int8 16x8")
def exponential(g, name, kind):
    g.check(g.op(name, [g.input(kind, SHAPE)], g.tensor(kind, span=100)))


@case("LOG RSQRT SQRT", "f32 int8 16x8")
def of_positive(g, name, kind):
    zero = lowest(kind) if kind in QUANTISED else None
    for span in (8, 0.002):
        x = g.input(
            kind, SHAPE, zero=zero, span=span, values=None if zero else lambda v: abs(v // 2) + 1
        )
        result = g.tensor(kind, span=12 if span > 1 else 40, zero=zero if name == "RSQRT" else None)
        g.check(g.op(name, [x], result), steps=kind == "16x8" and name != "LOG")


@case("LOGISTIC TANH", f"f32 {Q}")
def sigmoid(g, name, kind):
    scale, zero = None, None
    if kind in QUANTISED:
        scale = 2**-15 if kind == "16x8" else 2**-8 if name == "LOGISTIC" else 2**-7
        zero = lowest(kind) + 128 * (name == "TANH" and kind != "16x8")
    inputs = [g.input(kind, SHAPE, span=span) for span in (6, 30)]
    inputs += [g.input(kind, SHAPE, 2**-12)] * (kind == "16x8")
    for x in inputs:
        g.check(g.op(name, [x], g.tensor(kind, (), scale, zero)), steps=kind == "16x8")


@case("GELU", f"f32 {Q}", "exact or approximate")
def gelu(g, name, kind):
    for approximate in (False, True):
        g.check(g.op(name, [g.input(kind, SHAPE)], g.tensor(kind), "Gelu", approximate=approximate))


@case("LEAKY_RELU", f"f32 {Q}", "any alpha")
def leaky_relu(g, name, kind):
    for alpha in (0.1, 0.0, 1.7, -0.3):
        g.check(g.op(name, [g.input(kind, SHAPE)], g.tensor(kind), "LeakyRelu", alpha=alpha))


@case("SOFTMAX", f"f32 {Q}", "any beta; int8 to int16")
def softmax(g, name, kind):
    results = [(kind, None, None)]
    if kind in QUANTISED:
        results = [(kind, 2**-15 if kind == "16x8" else 2**-8, lowest(kind))]
    if kind == "int8":
        results.append(("16x8", 2**-16, -32768))
    for result, scale, zero in results:
        for shape, beta, span in (((40, 10), 1, 8), ((3, 4, 5), 0.5, 90), ((2, 1001), 1, 40)):
            x = g.input(kind, shape, span=span)
            g.check(g.op(name, [x], g.tensor(result, (), scale, zero), "Softmax", beta=beta))


@case("LOG_SOFTMAX", f"f32 {Q8}")
def log_softmax(g, name, kind):
    scale, zero = (1 / 16, lowest(kind) + 255) if kind in QUANTISED else (None, None)
    result = g.op(name, [g.input(kind, (30, 12))], g.tensor(kind, (), scale, zero))
    g.check(result, steps=kind in QUANTISED)


@case("L2_NORMALIZATION", f"f32 {Q8}")
def l2_normalization(g, name, kind):
    scale, zero = (1 / 128, lowest(kind) + 128) if kind in QUANTISED else (None, None)
    result = g.op(name, [g.input(kind, SHAPE)], g.tensor(kind, (), scale, zero), "L2Norm")
    g.check(result, steps=kind in QUANTISED)


@case("LOCAL_RESPONSE_NORMALIZATION", "f32")
def local_response(g, name, kind):
    g.model.uses_default_kernels = True
    for radius in (0, 2, 20):
        options = {"radius": radius, "bias": 1.5, "alpha": 0.2, "beta": 0.75}
        result = g.tensor(kind)
        g.check(g.op(name, [g.input(kind, SHAPE)], result, "LocalResponseNormalization", **options))


@case("QUANTIZE", f"f32 {Q}", "to each quantised type; int16 to int32; a scale for each channel")
def quantize(g, name, kind):
    for result in ["int8", "16x8"] if kind == "16x8" else QUANTISED:
        if (kind, result) != ("uint8", "16x8"):
            g.op(name, [g.input(kind, SHAPE)], y := g.tensor(result, span=5))
            g.check(y, steps=kind == "f32")
    if kind == "16x8":
        g.check(g.op(name, [g.input(kind, SHAPE)], g.tensor("i32", (), 1e-5, 7)))
    if kind == "f32":
        halves = g.input(kind, SHAPE, values=lambda drawn: np.round(drawn * 4) / 4)
        g.check(g.op(name, [halves], g.tensor("int8", (), 0.5, 3)))
        channels = g.tensor("int8", (3, 4), np.array([0.5, 0.02, 0.1]), 0)
        g.check(g.op(name, [g.input(kind, (3, 4))], channels), steps=1)


@case("DEQUANTIZE", f"f16 {Q}", "a scale for each channel")
def dequantize(g, name, kind):
    g.check(g.op(name, [g.input(kind, SHAPE)], g.tensor("f32")))
    if kind == "int8":
        g.check(g.op(name, [g.input(kind, (3, 4), np.array([0.5, 0.02, 0.1]))], g.tensor("f32")))


@case("FAKE_QUANT", "f32")
def fake_quant(g, name, kind):
    for low, high, bits in ((-1.3, 2.9, 8), (0.5, 3, 4)):
        options = {"min": low, "max": high, "numBits": bits}
        g.check(g.op(name, [g.input(kind, (8, 9))], g.tensor(kind), "FakeQuant", **options))


CASTS = "f16 f32 f64 i8 u8 i16 u16 i32 u32 i64 bool"


@case("CAST", CASTS, "each to each")
def cast(g, name, kind):
    x = g.input(kind, (4, 9))
    # C leaves a negative float undefined as an unsigned integer.
    positive = g.input(kind, (4, 9), values=abs) if kind[0] == "f" else x
    for result in CASTS.split():
        g.check(g.op(name, [positive if result[0] == "u" else x], g.tensor(result)))


@case("RFFT2D", "f32", "cropped or padded")
@case("REAL IMAG COMPLEX_ABS", "complex")
def fourier(g, name, kind):
    for lengths in ([4, 8], [1, 16]):
        spectrum = g.op("RFFT2D", [g.input("f32", (2, 3, 10)), lengths], g.tensor("complex"))
        if name != "RFFT2D":
            flat = g.op("RESHAPE", [spectrum, [2, -1]], g.tensor("complex"))
            spectrum = g.op(name, [flat], g.tensor("f32"))
        g.check(spectrum)


AXES = [([1, 2], False), ([1, 2], True), ([-1], False), ([0, 3, 3], True), ([0, 1, 2, 3], False)]


@case("MEAN SUM", f"f32 {Q} i32 i64", "any axes, kept or not")
@case("REDUCE_MAX REDUCE_MIN", f"f32 {Q} i32 i64 bool", "any axes, kept or not")
@case("REDUCE_ALL REDUCE_ANY", "bool", "any axes, kept or not")
def reduce(g, name, kind):
    for axes, keep in AXES:
        x = g.input(kind, (2, 3, 2, 3) if kind == "bool" else SHAPE)
        span = {"MEAN": 4, "SUM": 100}.get(name)
        result = g.tensor(kind, span=span) if span else same(g, x)
        g.check(g.op(name, [x, axes], result, "Reducer", keepDims=keep))


@case("REDUCE_PROD", "f32 int8 16x8 i32 i64", "any axes, kept or not")
def product(g, name, kind):
    for axes, keep in AXES[:3]:
        x = g.input(kind, (2, 2, 2, 3))
        g.check(g.op(name, [x, axes], g.tensor(kind, span=200), "Reducer", keepDims=keep))


@case("ARG_MAX ARG_MIN", f"f32 {Q8} i32 bool", "any axis; i32 or i64 results")
def arg_extreme(g, name, kind):
    for axis, result, code in ((1, "i32", 2), (-1, "i64", 4)):
        inputs, table = [g.input(kind, SHAPE), [axis]], name.title().replace("_", "")
        g.check(g.op(name, inputs, g.tensor(result), table, outputType=code))


@case("TOPK_V2", f"f32 {Q} i32 i64")
def top_k(g, name, kind):
    for shape, count in (((3, 2, 40), 5), ((6,), 6), ((2, 7), 1)):
        x = g.input(kind, shape)
        g.check(g.op(name, [x, count], [same(g, x), g.tensor("i32")]))


@case("CUMSUM", "f32 i32 i64", "exclusive, reverse")
def cumsum(g, name, kind):
    for axis, exclusive, reverse in ((1, 0, 0), (-1, 1, 0), (0, 0, 1), (2, 1, 1)):
        inputs, options = [g.input(kind, SHAPE), axis], {"exclusive": exclusive, "reverse": reverse}
        g.check(g.op(name, inputs, g.tensor(kind), "Cumsum", **options))


@case("BUCKETIZE", "f32 i32 i64")
def bucketize(g, name, kind):
    x = g.input(kind, SHAPE)
    g.check(g.op(name, [x], g.tensor("i32"), "Bucketize", boundaries=[-2, 0.25, 1, 3.5]))
