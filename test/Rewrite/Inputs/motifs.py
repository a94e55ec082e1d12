"""Random graphs in the shapes that the rewrites look for, with and without their conditions.

Floats are small whole numbers, so that no rewrite may change a result at all.
"""

import numpy as np
from graph import Graph, Tensor, array
from layers import ACCUMULATORS, window
from quantisation import limits, rescale, zero_point

ONE = 2**30


def numbers(g: Graph, shape, dtype: str) -> np.ndarray:
    low, high = {"i8": (-128, 127), "f32": (-4, 4)}.get(dtype, (-3000, 3000))
    return g.rng.integers(low, high + 1, shape)


def tensor(g: Graph, shape, dtype: str, constant: float = 0) -> Tensor:
    """An input or, with probability `constant`, a constant."""
    return (g.constant if g.chance(constant) else g.input)(numbers(g, shape, dtype), dtype)


def image(g: Graph, dtype: str) -> Tensor:
    return tensor(g, [g.pick(1, 1, 2), g.between(3, 7), g.between(3, 7), g.between(1, 5)], dtype)


def exact_rescale(g: Graph, x: Tensor, dtype: str, multiplier: int, shift: int, zeros=(0, 0)):
    operands = [x, g.constant(multiplier, "i32"), g.constant(shift, "i8")]
    operands += [g.constant(zeros[0], x.dtype), g.constant(zeros[1], dtype)]
    flags = dict.fromkeys(["per_channel", "input_unsigned", "output_unsigned"], "false")
    mode = f"#tosa.rounding_mode<{g.pick('SINGLE_ROUND', 'DOUBLE_ROUND')}>"
    return g.op("rescale", operands, x.shape, dtype, scale32="true", rounding_mode=mode, **flags)


def contraction(g: Graph, name: str, x: Tensor, zero: int, kernel, shape, **attributes) -> Tensor:
    weight_type = "f32" if x.is_float else "i8"
    result_type = ACCUMULATORS[x.dtype]
    operands = [
        x,
        tensor(g, kernel, weight_type, constant=0.8),
        g.constant(numbers(g, g.pick(1, shape[-1], shape[-1]), result_type), result_type),
        g.constant(zero, x.dtype),
        g.constant(zero_point(g, weight_type), weight_type),
    ]
    sums = g.op(name, operands, shape, result_type, acc_type=result_type, **attributes)
    return rescale(g, sums, "i16", 2**-12, 2**26) if result_type == "i48" else sums


def convolve(g: Graph, x: Tensor, zero: int, kernel, depthwise: bool) -> Tensor:
    stride = [g.pick(1, 1, 2, 4) for _ in kernel]
    axes = [window(g, *axis) for axis in zip(x.shape[1:3], kernel, stride, strict=True)]
    pad = [axes[0][0], axes[0][1], axes[1][0], axes[1][1]]
    if kernel == (1, 1) and g.chance(0.4):
        pad[0], axes[0] = pad[0] + stride[0], (0, 0, axes[0][2] + 1)
    count, depth = g.between(1, 3), x.shape[3]
    weights = [*kernel, depth, count] if depthwise else [count, *kernel, depth]
    shape = [x.shape[0], axes[0][2], axes[1][2], count * depth if depthwise else count]
    name = "depthwise_conv2d" if depthwise else "conv2d"
    sizes = {"pad": array(*pad), "stride": array(*stride), "dilation": array(1, 1)}
    return contraction(g, name, x, zero, weights, shape, **sizes)


def padded_image(g: Graph, dtype: str, usual: int) -> Tensor:
    amounts = [0, 0, *g.rng.integers(0, 3, 4), 0, int(g.chance(0.1))]
    return g.pad(image(g, dtype), amounts, usual if g.chance(0.8) else 1)


def pointwise(g: Graph, depthwise: bool = False) -> Tensor:
    dtype = g.pick("i8", "i8", "f32", "f32", "i16")
    return convolve(g, image(g, dtype), zero_point(g, dtype), (1, 1), depthwise)


def pointwise_depthwise(g: Graph) -> Tensor:
    return pointwise(g, depthwise=True)


def padded_convolution(g: Graph) -> Tensor:
    dtype = g.pick("i8", "f32", "i16")
    zero = zero_point(g, dtype)
    kernel = (g.between(1, 3), g.between(1, 3))
    return convolve(g, padded_image(g, dtype, zero), zero, kernel, g.chance(0.5))


def padded_sequence(g: Graph) -> Tensor:
    zero, added = zero_point(g, "i8"), g.between(1, 2)
    x = tensor(g, [g.pick(1, 2), g.pick(1, 5, 9), 3], "i8")
    x = g.pad(x, [0, 0, g.between(1, 4), g.between(0, 1), 0, 0], zero)
    x = g.reshape(x, [*x.shape[:added], 1, *x.shape[added:]])
    return convolve(g, x, zero, (1, 2) if added == 1 else (2, 1), g.chance(0.5))


def pool(g: Graph, name: str, x: Tensor, extra: list[Tensor], **attributes) -> Tensor:
    kernel, own = (g.between(2, 3), 3), int(g.chance(0.2))
    shape = [x.shape[0], x.shape[1] + own - kernel[0] + 1, x.shape[2] - kernel[1] + 1, x.shape[3]]
    sizes = {"kernel": array(*kernel), "stride": array(1, 1), "pad": array(own, 0, 0, 0)}
    return g.op(name, [x, *extra], shape, x.dtype, **sizes, **attributes)


def padded_max_pool(g: Graph) -> Tensor:
    dtype = g.pick("i8", "i16", "f32")
    lowest = -np.inf if dtype == "f32" else limits(dtype)[0]
    return pool(g, "max_pool2d", padded_image(g, dtype, lowest), [])


def padded_average_pool(g: Graph) -> Tensor:
    zero = zero_point(g, "i8")
    zeros = [g.constant(zero, "i8"), g.constant(zero_point(g, "i8"), "i8")]
    return pool(g, "avg_pool2d", padded_image(g, "i8", zero), zeros, acc_type="i32")


def transposed_convolution(g: Graph) -> Tensor:
    x = image(g, g.pick("i8", "i8", "f32", "i16"))
    kernel, stride = g.rng.integers(1, 5, 2), g.rng.integers(1, 4, 2)
    before = [g.between(1 - size, 3) for size in kernel]
    after = [g.between(max(1 - size, -2), 3) for size in kernel]
    extents = (np.array(x.shape[1:3]) - 1) * stride + kernel + before + after
    count = g.between(1, 3)
    sizes = {"out_pad": array(before[0], after[0], before[1], after[1]), "stride": array(*stride)}
    weights, shape = [count, *kernel, x.shape[3]], [x.shape[0], *extents, count]
    return contraction(g, "transpose_conv2d", x, zero_point(g, x.dtype), weights, shape, **sizes)


def dense_layer(g: Graph) -> Tensor:
    x = image(g, g.pick("i8", "f32"))
    rows, count, dtype = np.prod(x.shape[:3]), g.between(1, 4), ACCUMULATORS[x.dtype]
    operands = [
        g.reshape(x, [1, rows, x.shape[3]]),
        tensor(g, [1, x.shape[3], count], x.dtype, 0.9),
    ]
    operands += [g.constant(zero_point(g, x.dtype), x.dtype) for _ in operands]
    sums = g.op("matmul", operands, [1, rows, count], dtype)
    bias = tensor(g, g.pick([1, 1, count], [1, 1, 1], [1, rows, 1]), dtype, constant=0.9)
    sums = g.elementwise("add", *g.pick((sums, bias), (bias, sums)))
    return g.reshape(sums, g.pick([*x.shape[:3], count], [rows, count], [count, rows]))


def sliced_concat(g: Graph) -> Tensor:
    widths = g.rng.integers(1, 4, 4)
    parts = [tensor(g, [3, width, 2], "i8") for width in widths]
    whole = g.op("concat", parts, [3, widths.sum(), 2], "i8", axis="1 : i32")
    start = [g.pick(0, g.between(0, size - 1)) for size in whole.shape]
    ends = [g.between(first + 1, size) for first, size in zip(start, whole.shape, strict=True)]
    return g.slice(whole, start, np.subtract(ends, start))


def residual_add(g: Graph) -> Tensor:
    a, b = tensor(g, [64, 1], "i8"), tensor(g, [1, 64], "i8")
    # A coarse first scale makes the double rounding show, so the proof must fail.
    first = g.pick(10, 10, 31)
    left = exact_rescale(g, a, "i32", ONE, first, (zero_point(g, "i8"), 0))
    left = exact_rescale(g, left, "i32", g.between(ONE, 2 * ONE - 1), g.between(32, 34))
    right = exact_rescale(g, b, "i32", ONE, first + 1, (zero_point(g, "i8"), 0))
    total = g.elementwise(g.pick("add", "sub"), left, right)
    multiplier = g.between(ONE, 2 * ONE - 1)
    return exact_rescale(g, total, "i8", multiplier, 60 - first, (0, zero_point(g, "i8")))


def spatial_sum(g: Graph) -> Tensor:
    zeros = (zero_point(g, "i8"), 0)
    x = exact_rescale(g, image(g, "i8"), "i32", g.pick(ONE, ONE // 4 * 3), g.pick(28, 30), zeros)
    for axis in g.pick([1, 2], [2, 1], [1], [2], [3, 1]):
        x = g.reduce("sum", x, axis)
    return x


def exponential(g: Graph) -> Tensor:
    zeros = (zero_point(g, "i8"), 0)
    wide = exact_rescale(g, tensor(g, [8, 40], "i8"), "i32", ONE, g.pick(30, 30, 30, 31, 29), zeros)
    below = g.elementwise("sub", wide, g.reduce("max", wide, g.pick(0, 1)))
    index = exact_rescale(g, below, "i16", ONE, g.pick(23, 23, 23, 24))
    low = g.pick(0, -128, -255)
    table = g.constant(g.rng.integers(low, low + 256, 513) * g.pick(1, 3), "i16")
    return g.op("table", [index, table], index.shape, "i32")


def requantised(g: Graph) -> Tensor:
    zero = zero_point(g, "i8")
    zeros = (zero, g.pick(zero, zero, zero_point(g, "i8")))
    x = exact_rescale(g, tensor(g, [200], "i8"), "i8", ONE, 30, zeros)
    return g.elementwise("bitwise_not", exact_rescale(g, x, "i8", ONE, 30, zeros[::-1]))


def activation(g: Graph) -> Tensor:
    """A function of one byte, some of whose steps are results too."""
    x = g.input(np.arange(-128, 128).reshape(4, 64), "i8")
    for _ in range(g.between(1, 2)):
        gate = g.op("table", [x, g.constant(numbers(g, 256, "i8"), "i8")], x.shape, "i8")
        a, b = (
            exact_rescale(g, y, "i32", g.between(ONE, 2 * ONE - 1), 30, (zero_point(g, "i8"), 0))
            for y in (x, g.pick(x, gate))
        )
        if g.chance(0.3):
            b = g.elementwise("sub", g.constant([[g.between(-9, 9)]], "i32"), b)
        if g.chance(0.2):
            g.outputs.append(b)
        match g.between(0, 2):
            case 0:
                y, shift = g.mul(a, b), 39
            case 1:
                y, shift = g.elementwise(g.pick("maximum", "add"), a, b), 32
            case _:
                larger = g.elementwise("greater", a, b, dtype="i1")
                y, shift = g.elementwise("select", larger, b, a), 31
        x = exact_rescale(g, y, "i8", g.between(ONE, 2 * ONE - 1), shift, (0, zero_point(g, "i8")))
    return x


def batch_norm(g: Graph) -> Tensor:
    x = convolve(g, image(g, "f32"), 0, (2, 3), g.chance(0.5))
    order = g.pick([0, 1, 2, 3], [0, 3, 1, 2])
    x = g.transpose(x, order)
    for _ in range(g.between(1, 4)):
        varying = g.pick(3, 3, 3, 3, 2, None)
        shape = [size if axis == varying else 1 for axis, size in zip(order, x.shape, strict=True)]
        pair = [x, tensor(g, shape, "f32", constant=1)][:: g.pick(1, -1)]
        x = g.mul(*pair) if g.chance(0.4) else g.elementwise(g.pick("add", "sub"), *pair)
    return x


def reordered(g: Graph) -> Tensor:
    """Ops that work in any order of axes, tangled with transposes."""
    values = [g.transpose(tensor(g, [3, 3, 3], "f32"), g.rng.permutation(3))]
    for _ in range(g.between(2, 8)):
        x, other, axis = g.pick(*values[-2:]), g.pick(*values[-2:], values[0]), g.between(0, 2)
        match g.between(0, 6):
            case 0 | 1:
                x = g.transpose(x, g.rng.permutation(3))
            case 2:
                x = g.elementwise("sub", x, other)
            case 3:
                x = g.elementwise("add", x, tensor(g, g.rng.choice([1, 3], 3), "f32", 0.7))
            case 4:
                x = g.elementwise("maximum", g.reduce("sum", x, axis), other)
            case 5:
                x = g.slice(g.pad(x, g.rng.integers(1, 3, 6), 7), g.rng.integers(0, 3, 3), x.shape)
            case 6:
                x = g.op("reverse", [x], x.shape, "f32", axis=f"{axis} : i32")
        values.append(x)
    g.outputs += [value for value in values[:-1] if not value.users or g.chance(0.1)]
    return g.transpose(values[-1], g.rng.permutation(3))


MOTIFS = [
    pointwise, pointwise_depthwise, padded_convolution, padded_max_pool, padded_average_pool,
    transposed_convolution, dense_layer, sliced_concat, residual_add, spatial_sum, exponential,
    requantised, batch_norm, reordered, padded_sequence, activation,
]  # fmt: skip


def widened_indices(g: Graph) -> Tensor:
    x = tensor(g, [4, 5], g.pick("i8", "i16", "i16", "i32"))
    wide = g.elementwise("cast", x, dtype="i64")
    offset = f"dense<{g.pick(9, -9, 9, 2**40)}> : tensor<1x1xi64>"
    wide = g.elementwise("add", wide, g.op("const", [], [1, 1], "i64", values=offset))
    return g.reduce(g.pick("sum", "max"), wide, 1)


def opened_transpose(g: Graph) -> Tensor:
    x = tensor(g, [3, g.between(2, 5)], "i8")
    result = Tensor(f"%{g.name}_result", x.shape[::-1], "i8")
    open_type, name = "tensor<?x?xi8>", f"%{g.name}"
    g.lines += [
        f"{name}_open = tensor.cast {x.name} : {x.type} to {open_type}",
        f"{name}_turned = tosa.transpose {name}_open {{perms = array<i32: 1, 0>}}"
        f" : ({open_type}) -> {open_type}",
        f"{result.name} = tensor.cast {name}_turned : {open_type} to {result.type}",
    ]
    return result


# A .tosa file cannot hold these.
EXPORTER_MOTIFS = [widened_indices, opened_transpose]


def build(motifs: list, rng: np.random.Generator) -> list[Graph]:
    graphs = [Graph(f"{motif.__name__}{index}", rng) for index, motif in enumerate(motifs)]
    for motif, graph in zip(motifs, graphs, strict=True):
        graph.outputs.append(motif(graph))
    return graphs
