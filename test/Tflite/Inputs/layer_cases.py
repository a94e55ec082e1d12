"""Operators with weights or windows."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from registry import Q8, Q, case, same
from writer import NONE, RELU, RELU6, RELU_N1_TO_1, SAME, VALID


def activations(kind):
    return "f32" if kind == "hybrid" else kind


def weights(g, kind, shape, axis=None, bits=8):
    """Numbers up to about 1, with a scale for each position along `axis`."""
    if kind == "f32":
        return g.constant(kind, g.random.uniform(-1, 1, shape))
    if kind == "uint8":
        return g.drawn(kind, shape, span=2)
    highest = 2 ** (bits - 1) - 1
    scale = g.random.uniform(0.5, 1, () if axis is None else shape[axis]) / highest
    values = g.random.integers(-highest, highest, shape, endpoint=True)
    tensor = g.constant("int8", values, scale, 0)
    g[tensor].quantization.quantizedDimension = axis or 0
    if bits < 8:
        fields = np.append(values & (2**bits - 1), np.zeros(-values.size % (8 // bits), int))
        packed = (fields.reshape(-1, 8 // bits) << np.arange(0, 8, bits)).sum(1).astype(np.uint8)
        g[g.store(tensor, packed)].type = getattr(schema.TensorType, f"INT{bits}")
    return tensor


def bias(g, x, w, count, kind=None):
    values = g.random.uniform(-2, 2, count)
    if x.kind == "f32":
        return g.constant("f32", values)
    scale = np.float32(x.scale) * np.asarray(w.scale, np.float32)
    kind = kind or ("i64" if x.kind == "16x8" else "i32")
    tensor = g.constant(kind, np.round(values / scale), scale, 0)
    return tensor


def window(padding, strides, activation, dilations=None):
    options = {"padding": padding, "strideH": strides[0], "strideW": strides[1]}
    if dilations:
        options |= {"dilationHFactor": dilations[0], "dilationWFactor": dilations[1]}
    return options | {"fusedActivationFunction": activation}


WINDOWS = [
    ((3, 3), window(SAME, (1, 1), NONE, (1, 1))),
    ((3, 2), window(SAME, (2, 3), RELU6, (1, 1))),
    ((1, 1), window(SAME, (2, 2), RELU, (1, 1))),
    ((2, 3), window(VALID, (3, 2), RELU_N1_TO_1, (2, 1))),
    ((3, 3), window(SAME, (1, 2), NONE, (2, 3))),
]
FORMS = "padding, strides, dilations, fused activations"


@case("CONV_2D", f"f32 {Q} hybrid", f"{FORMS}; groups; i4 weights; 32-bit sums for 16x8")
def conv(g, name, kind):
    for number, (kernel, options) in enumerate(WINDOWS):
        if kind == "hybrid":  # A narrow range would make LiteRT's own rounding look large.
            options = options | {"fusedActivationFunction": RELU * (number % 2)}
        groups = 1 if kind == "hybrid" else (1, 1, 2, 6, 1)[number]
        x = g.input(activations(kind), (2, 10, 9, 6))
        bits = 4 if number == 1 and kind in ("int8", "16x8") else 8
        w = weights(g, kind, (12, *kernel, 6 // groups), 0 if number else None, bits)
        b = bias(g, x, w, 12, "i32" if number == 4 else None)
        g.check(g.op(name, [x, w, b], g.tensor(x.kind, span=30), "Conv2D", **options))


@case("DEPTHWISE_CONV_2D", f"f32 {Q} hybrid", f"{FORMS}; multipliers; i4 weights")
def depthwise(g, name, kind):
    for number, (kernel, options) in enumerate(WINDOWS):
        multiplier = 1 + number % 3
        x = g.input(activations(kind), (2, 10, 9, 4))
        bits = 4 if number == 1 and kind == "int8" else 8
        w = weights(g, kind, (1, *kernel, 4 * multiplier), 3, bits)
        inputs, options = (
            [x, w, bias(g, x, w, w.shape[3])],
            options | {"depthMultiplier": multiplier},
        )
        g.check(g.op(name, inputs, g.tensor(x.kind, span=20), "DepthwiseConv2D", **options))


@case("CONV_3D", "f32", FORMS)
def conv3d(g, name, kind):
    for number, (kernel, options) in enumerate(WINDOWS[1::2]):
        x, w = g.input(kind, (1, 6, 8, 7, 3)), weights(g, kind, (2, *kernel, 3, 4))
        options = options | {"strideD": 1 + number, "dilationDFactor": 2 - number}
        g.check(g.op(name, [x, w, bias(g, x, w, 4)], g.tensor(kind), "Conv3D", **options))


@case("TRANSPOSE_CONV", f"f32 {Q}", "padding, strides, fused activations; with or without bias")
def transpose_conv(g, name, kind):
    for kernel, size, options in (
        ((3, 3), (8, 10), window(SAME, (2, 2), NONE)),
        ((4, 2), (7, 13), window(SAME, (2, 3), RELU)),
        ((3, 2), (10, 6), window(VALID, (2, 1), NONE)),
    ):
        x, w = g.input(kind, (2, 4, 5, 3)), weights(g, kind, (4, *kernel, 3), 0)
        inputs = [[2, *size, 4], w, x] + [bias(g, x, w, 4)] * (kernel[1] == 2)
        g.check(g.op(name, inputs, g.tensor(kind, span=20), "TransposeConv", **options))


@case(
    "FULLY_CONNECTED",
    f"f32 {Q} hybrid",
    "fused activations, kept axes, no bias; a scale for each row; i4 and i2 weights",
)
def fully_connected(g, name, kind):
    for shape, axis, bits, keep, activation in (
        ((5, 24), None, 8, False, NONE),
        ((2, 3, 24), 0, 8, True, RELU),
        ((4, 2, 12), None, 4 if kind in ("int8", "hybrid") else 8, False, RELU6),
        ((3, 24), 0, 2 if kind == "int8" else 8, False, NONE),
    ):
        x, w = g.input(activations(kind), shape), weights(g, kind, (10, 24), axis, bits)
        inputs = [x, w, None if keep else bias(g, x, w, 10)]
        options = {"keepNumDims": keep, "fusedActivationFunction": activation}
        g.op(name, inputs, y := g.tensor(x.kind, span=30), "FullyConnected", **options)
        g.check(y, steps=kind == "16x8")


@case("FULLY_CONNECTED", "hybrid")
def large_hybrid(g, name, kind):
    """Large enough for the weights to stay bytes."""
    for rows, axis in ((1, None), (3, 0)):
        x, w = g.input("f32", (rows, 100)), weights(g, kind, (70, 100), axis)
        g.check(g.op(name, [x, w, bias(g, x, w, 70)], g.tensor("f32"), "FullyConnected"))


@case("BATCH_MATMUL", "f32 int8 16x8 hybrid", "broadcasting, either side transposed")
def batch_matmul(g, name, kind):
    for left, right, flip_left, flip_right in (
        ((2, 5, 8), (2, 8, 3), False, False),
        ((2, 1, 8, 5), (3, 8, 4), True, False),
        ((2, 5, 8), (6, 8), False, True),
    ):
        x = g.input(activations(kind), left)
        y = weights(g, kind, right) if kind == "hybrid" else g.input(kind, right)
        result = g.tensor(x.kind, span=80)
        g.check(g.op(name, [x, y], result, "BatchMatMul", adjX=flip_left, adjY=flip_right))


@case("AVERAGE_POOL_2D MAX_POOL_2D", f"f32 {Q}", "padding, strides, fused activations")
@case("L2_POOL_2D", "f32", "padding, strides, fused activations")
def pool(g, name, kind):
    for kernel, options in (
        ((2, 2), window(VALID, (2, 2), NONE)),
        ((3, 4), window(SAME, (2, 1), RELU6)),
        ((9, 10), window(VALID, (1, 1), NONE)),
        ((1, 12), window(SAME, (3, 4), RELU)),
    ):
        x, options = g.input(kind, (2, 9, 10, 5)), options | {"filterHeight": kernel[0]}
        g.check(g.op(name, [x], same(g, x), "Pool2D", filterWidth=kernel[1], **options))


@case("RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR", f"f32 {Q}", "up or down; corners, half pixels")
def resize(g, name, kind):
    table = name.title().replace("_", "")
    for corners, half in ((False, False), (True, False), (False, True)):
        for before, after in (((4, 6), (8, 24)), ((8, 9), (19, 5)), ((1, 40), (3, 2))):
            x = g.input(kind, (1, *before, 2))
            g.op(
                name,
                [x, after],
                y := same(g, x),
                table,
                alignCorners=corners,
                halfPixelCenters=half,
            )
            is_exact = kind == "f32" or "NEAREST" in name or (kind == "int8" and before[0] > 1)
            g.check(y, steps=not is_exact)


@case("DENSIFY", "f16 f32 int8", "compressed rows, blocks")
def densify(g, name, kind):
    for block in (1, 4):
        values = g.draw(kind, (6, 3, block)) * (g.random.random((6, 3, 1)) < 0.5)
        rows, columns = np.nonzero(values.any(axis=2))
        w = g.store(g.tensor(kind, (6, 3 * block), zero=0), values[rows, columns])
        levels = [schema.DimensionMetadataT() for _ in range(2 + (block > 1))]
        levels[0].denseSize, levels[-1].denseSize = 6, block
        segments, indices = schema.Int32VectorT(), schema.Uint8VectorT()
        segments.values = np.searchsorted(rows, range(7)).astype(np.int32)
        indices.values = columns.astype(np.uint8)
        vars(levels[1]).update(format=1, arraySegmentsType=1, arraySegments=segments)
        vars(levels[1]).update(arrayIndicesType=3, arrayIndices=indices)
        g[w].sparsity = sparsity = schema.SparsityParametersT()
        sparsity.traversalOrder, sparsity.dimMetadata = list(range(len(levels))), levels
        sparsity.blockMap = [1] * (block > 1)
        dense = g.op(name, [w], g.tensor(kind, w.shape, like=w))
        if kind != "f32":
            dense = g.op("DEQUANTIZE", [dense], g.tensor("f32"))
        g.check(g.op("ADD", [dense, g.input("f32", w.shape)], g.tensor("f32"), "Add"))


@case("EMBEDDING_LOOKUP", f"f32 {Q8} hybrid", "a scale for each row; i4 weights")
def embedding(g, name, kind):
    for axis, bits in ((None, 8), (0, 8), (0, 4)) if kind == "hybrid" else ((None, 8),):
        table = weights(g, kind, (9, 6), axis, bits)
        result = g.tensor("f32") if kind == "hybrid" else same(g, table)
        g.check(g.op(name, [g.indices("i32", (5,), 9), table], result))
