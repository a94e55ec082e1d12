"""The layers of a random graph. Each takes an NHWC activation and gives one of its type."""

import math

import numpy as np
from expressions import random_expression
from graph import Graph, Tensor, array, boolean
from quantisation import clamp, limits, narrow, random_data, rescale, spread, widen, zero_point

ACCUMULATORS = {"i8": "i32", "i16": "i48", "f32": "f32"}


def channels(g: Graph) -> int:
    return g.pick(g.between(1, 9), g.between(1, 40), 8, 16, 17, 24, 32, g.between(41, 70))


def window(g: Graph, size: int, kernel: int, stride: int, dilation: int = 1):
    """Padding before and after that makes the windows fit exactly, and their number."""
    extent = (kernel - 1) * dilation + 1
    before, after = g.pick((0, 0), ((extent - 1) // 2, extent // 2), (g.between(0, extent - 1), 0))
    after = max(after, extent - size - before)
    after += -(size + before + after - extent) % stride
    return before, after, (size + before + after - extent) // stride + 1


def contract(g: Graph, name, x, input_zero, weight_shape, shape, terms, **attributes) -> Tensor:
    """A convolution of any kind, with `terms` products in each sum, and its activation."""
    wide = ACCUMULATORS[x.dtype]
    bias_size = shape[-1] if g.chance(0.9) else 1
    if x.is_float:
        dtype, weight_zero, usual, bound = "f32", 0, 1.0, 0
        weights = g.rng.normal(size=weight_shape) / math.sqrt(terms)
        bias = g.rng.normal(size=bias_size)
    else:
        dtype, weight_zero = "i8", zero_point(g, "i8") if g.chance(0.25) else 0
        weights = random_data(g, weight_shape, "i8")
        offset = math.hypot(spread(x.dtype), input_zero)
        usual = offset * math.hypot(70 * math.sqrt(terms), weight_zero * terms)
        bias = g.rng.normal(0, usual / 2, bias_size).clip(-(2**27), 2**27)
        bound = terms * 255 * (2 * limits(x.dtype)[1] + 1) + np.abs(bias).max() + 1
    provide = g.input if g.chance(0.05) else g.constant
    operands = [x, provide(weights, dtype), g.constant(bias, wide)]
    operands += [g.constant(input_zero, x.dtype), g.constant(weight_zero, dtype)]
    sums = g.op(name, operands, shape, wide, acc_type=wide, **attributes)
    if wide != "i48" and not g.depth and g.chance(0.05):
        g.outputs.append(sums)
    return narrow(g, sums, x.dtype, usual, bound)


def convolution(g: Graph, x: Tensor, depthwise=False, kernel=None, count=None, same=False):
    """With `same`, the result has the height and width of `x`."""
    zero = zero_point(g, x.dtype)
    if not same and g.chance(0.2):
        padding = [0, 0, *(g.between(0, 2) for _ in range(4)), 0, 0]
        x = g.pad(x, padding, zero if g.chance(0.8) else 1)
    kernel = kernel or g.pick((1, 1), (3, 3), (3, 3), (5, 5), (g.between(1, 4), g.between(1, 7)))
    stride = (1, 1) if same else g.pick((1, 1), (1, 1), (2, 2), (g.between(1, 3), g.between(1, 3)))
    dilation = (g.between(1, 3), g.between(1, 3)) if g.chance(0.15) else (1, 1)
    padding, sizes = [], []
    for size, taps, step, gap in zip(x.shape[1:3], kernel, stride, dilation, strict=True):
        reach = (taps - 1) * gap
        fit = (reach // 2, reach - reach // 2, size) if same else window(g, size, taps, step, gap)
        padding += fit[:2]
        sizes.append(fit[2])

    depth, terms = x.shape[3], math.prod(kernel)
    if depthwise:
        multiplier = g.between(2, 3) if depth < 24 and g.chance(0.2) else 1
        name, count, weights = "depthwise_conv2d", depth * multiplier, (*kernel, depth, multiplier)
    else:
        count = count or channels(g)
        name, weights, terms = "conv2d", (count, *kernel, depth), terms * depth
    attributes = {"pad": array(*padding), "stride": array(*stride), "dilation": array(*dilation)}
    return contract(g, name, x, zero, weights, (x.shape[0], *sizes, count), terms, **attributes)


def depthwise(g: Graph, x: Tensor) -> Tensor:
    return convolution(g, x, depthwise=True)


def wide_3x3(g: Graph, x: Tensor) -> Tensor:
    """What Winograd's method takes."""
    if x.shape[3] < 16:
        x = convolution(g, x, kernel=(1, 1), count=g.pick(16, 19, 32), same=True)
    return convolution(g, x, kernel=(3, 3), count=g.pick(16, 21, 32, 48), same=g.chance(0.7))


def inverted_residual(g: Graph, x: Tensor) -> Tensor:
    same = g.chance(0.6)
    y = convolution(g, x, kernel=(1, 1), count=g.pick(16, 24, 48, g.between(9, 96)), same=True)
    y = convolution(g, y, depthwise=True, kernel=g.pick((3, 3), (3, 3), (5, 5)), same=same)
    y = convolution(g, y, kernel=(1, 1), count=x.shape[3], same=True)
    return add(g, x, y) if same else y


def residual(g: Graph, x: Tensor) -> Tensor:
    return add(g, x, convolution(g, x, count=x.shape[3], same=True))


def transposed_convolution(g: Graph, x: Tensor) -> Tensor:
    kernel, stride = ([g.between(1, most) for _ in range(2)] for most in (4, 3))
    padding, sizes = [], []
    for size, taps, step in zip(x.shape[1:3], kernel, stride, strict=True):
        pair = [g.between(-((taps - 1) // 2), 1) for _ in range(2)]
        padding += pair
        sizes.append((size - 1) * step + taps + sum(pair))
    count = g.between(1, 18)
    weights, shape = (count, *kernel, x.shape[3]), (x.shape[0], *sizes, count)
    attributes = {"out_pad": array(*padding), "stride": array(*stride)}
    zero, terms = zero_point(g, x.dtype), math.prod(weights[1:])
    return contract(g, "transpose_conv2d", x, zero, weights, shape, terms, **attributes)


def matmul(g: Graph, x: Tensor) -> Tensor:
    batch, height, width, depth = x.shape
    rows = g.reshape(x, (batch, height * width, depth))
    if height * width <= 64 and g.chance(0.4):
        columns = g.transpose(rows, (0, 2, 1))
    else:
        weights = random_data(g, (batch, depth, channels(g)), x.dtype)
        columns = g.pick(g.constant, g.constant, g.input)(weights, x.dtype)
    zeros = [zero_point(g, x.dtype) for _ in range(2)]
    operands = [rows, columns, *(g.constant(zero, x.dtype) for zero in zeros)]
    sums = g.op("matmul", operands, (*rows.shape[:2], columns.shape[2]), ACCUMULATORS[x.dtype])
    if x.is_float:
        y = g.mul(sums, g.constant([[[1 / depth]]], "f32"))
    else:
        usual = math.prod(math.hypot(spread(x.dtype), zero) for zero in zeros) * depth**0.75
        y = narrow(g, sums, x.dtype, usual, depth * (2 * limits(x.dtype)[1] + 1) ** 2)
    return g.reshape(y, (batch, height, width, y.shape[2]))


def add(g: Graph, left: Tensor, right: Tensor) -> Tensor:
    """A sum or a difference, with the rescales that exporters put around it."""
    name = g.pick("add", "add", "add", "sub")
    if g.chance(0.5):
        left, right = right, left
    if left.is_float:
        return narrow(g, g.elementwise(name, left, right), "f32", 1, 0)
    lift = 2.0 ** g.pick(20, 20, 8, 0) if left.dtype == "i8" else 2.0**12
    bound = (2 * limits(left.dtype)[1] + 2) * lift
    terms = []
    for x in (left, right):
        factor = g.pick(0.5, g.rng.uniform(0.1, 0.5))
        if g.chance(0.5):
            terms.append(widen(g, x, lift * factor))
        else:
            terms.append(rescale(g, widen(g, x, lift), "i32", factor, bound))
    return narrow(g, g.elementwise(name, *terms), left.dtype, spread(left.dtype) * lift, bound + 2)


def partner(g: Graph, x: Tensor) -> Tensor:
    """A second operand that broadcasts to `x`."""
    if g.chance(0.3):
        return g.reduce(g.pick("max", "min"), x, g.between(0, 3))
    shape = g.pick(x.shape, (1, 1, 1, x.shape[3]), [g.pick(1, size) for size in x.shape])
    return g.pick(g.constant, g.input)(random_data(g, shape, x.dtype), x.dtype)


def broadcast_add(g: Graph, x: Tensor) -> Tensor:
    return add(g, x, partner(g, x))


def multiply(g: Graph, x: Tensor) -> Tensor:
    y = partner(g, x)
    if x.is_float:
        return g.mul(x, y)
    if x.dtype == "i16":
        return narrow(g, g.mul(x, y), "i16", 2**28, 2**30)
    shift = g.pick(0, 0, 1, 5)
    return narrow(g, g.mul(widen(g, x, 1), widen(g, y, 1), shift), "i8", 2**13 >> shift, 2**16)


def prelu(g: Graph, x: Tensor) -> Tensor:
    wide = x if x.is_float else widen(g, x, 1)
    sign = g.elementwise("greater_equal", wide, g.constant([[[[0]]]], wide.dtype), dtype="i1")
    return g.elementwise("select", sign, x, multiply(g, x))


def unary_chain(g: Graph, x: Tensor) -> Tensor:
    for _ in range(g.between(1, 3)):
        if x.is_float:
            x = g.elementwise(g.pick("tanh", "sigmoid", "erf", "abs"), x)
            continue
        zeros = [zero_point(g, x.dtype) for _ in range(2)]
        low, high = limits(x.dtype)
        match g.pick("negate", "rescale", "clamp", "table" if x.dtype == "i8" else "bitwise_not"):
            case "negate":
                operands = [x, *(g.constant(zero, x.dtype) for zero in zeros)]
                x = g.op("negate", operands, x.shape, x.dtype)
            case "rescale":
                side = g.pick("neither", "input", "output") if x.dtype == "i8" else "neither"
                flags = {f"{side}_unsigned": True}
                x = rescale(g, x, x.dtype, g.rng.uniform(0.4, 2), high - low, zeros, **flags)
            case "clamp":
                x = clamp(g, x, g.between(low, -1), g.between(1, high))
            case "table":
                x = g.op("table", [x, g.constant(random_data(g, 256, "i8"), "i8")], x.shape, "i8")
            case name:
                x = g.elementwise(name, x)
    return x


def pool(g: Graph, x: Tensor) -> Tensor:
    is_max, zero = g.chance(0.5), zero_point(g, x.dtype)
    if g.chance(0.25):
        lowest = -np.inf if x.is_float else limits(x.dtype)[0]
        x = g.pad(x, [0, 0, 0, 1, 0, 1, 0, 0], lowest if is_max else zero)
        smallest = 2  # No window holds only this padding, which may be infinite.
    else:
        smallest = 1
    kernel, stride, padding, sizes = [], [], [], []
    for size in x.shape[1:3]:
        taps = g.pick(2, 3, 3, g.between(smallest, 5), size)
        step = g.between(1, 3)
        before, after, count = window(g, size, taps, step)
        if after > taps - smallest:
            taps, step = min(taps, size), 1
            before, after, count = 0, 0, size - taps + 1
        kernel.append(taps)
        stride.append(step)
        padding += [before, after]
        sizes.append(count)
    shape = (x.shape[0], *sizes, x.shape[3])
    attributes = {"kernel": array(*kernel), "stride": array(*stride), "pad": array(*padding)}
    if is_max:
        return g.op("max_pool2d", [x], shape, x.dtype, **attributes)
    zeros = [g.constant(value, x.dtype) for value in (zero, g.pick(zero, zero_point(g, x.dtype)))]
    wide = "f32" if x.is_float else "i32"
    return g.op("avg_pool2d", [x, *zeros], shape, x.dtype, acc_type=wide, **attributes)


def resize(g: Graph, x: Tensor) -> Tensor:
    scale, offset, border, sizes = [], [], [], []
    for size in x.shape[1:3]:
        up, down = g.pick((2, 1), (4, 2), (6, 4), (1, 2), (g.between(1, 7), g.between(3, 5)))
        first = g.pick(0, -(up // 2), -up)
        span = (size - 1) * up - first
        last = -span % down if -span % down < up else -(span % down)
        scale += [up, down]
        offset.append(first)
        border.append(last)
        sizes.append((span + last) // down + 1)
    mode = g.pick("BILINEAR", "NEAREST_NEIGHBOR")
    dtype = ACCUMULATORS[x.dtype] if mode == "BILINEAR" else x.dtype
    operands = [x, g.extents(scale), g.extents(offset), g.extents(border)]
    shape = (x.shape[0], *sizes, x.shape[3])
    y = g.op("resize", operands, shape, dtype, mode=f"#tosa.resize_mode<{mode}>")
    usual = spread(x.dtype) * scale[0] * scale[2]
    return y if dtype == x.dtype else narrow(g, y, x.dtype, usual, 3 * usual)


def crop(g: Graph, x: Tensor) -> Tensor:
    size = [g.pick(whole, g.between((whole + 1) // 2, whole)) for whole in x.shape]
    start = [g.between(0, whole - part) for whole, part in zip(x.shape, size, strict=True)]
    return g.slice(x, start, size)


def concat(g: Graph, x: Tensor) -> Tensor:
    axis = g.pick(3, 3, 3, 2, 1, 0)
    count = None if axis == 3 else x.shape[3]
    makers = [lambda: x, lambda: unary_chain(g, x)]
    makers.append(lambda: convolution(g, x, count=count, same=True))
    parts = [g.pick(*makers)() for _ in range(g.between(2, 3))]
    shape = list(x.shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    y = g.op("concat", parts, shape, x.dtype, axis=f"{axis} : i32")
    return crop(g, y) if g.chance(0.3) else y


def rearrange(g: Graph, x: Tensor) -> Tensor:
    batch, height, width, depth = x.shape
    match g.pick("crop", "pad", "swap", "sandwich", "reverse", "tile", "flatten", "gather"):
        case "crop":
            return crop(g, x)
        case "pad":
            return g.pad(x, [0, 0, *(g.between(0, 2) for _ in range(6))], g.between(-3, 3))
        case "swap":
            return g.transpose(x, (0, *(int(axis) for axis in g.rng.permutation([1, 2, 3]))))
        case "sandwich":
            inside = g.pick(unary_chain, broadcast_add, multiply)
            return g.transpose(inside(g, g.transpose(x, (0, 3, 1, 2))), (0, 2, 3, 1))
        case "reverse":
            return g.op("reverse", [x], x.shape, x.dtype, axis=f"{g.between(0, 3)} : i32")
        case "tile":
            counts = [1, *(g.between(1, 2) for _ in range(3))]
            return g.op("tile", [x, g.extents(counts)], np.multiply(x.shape, counts), x.dtype)
        case "flatten" if width * depth <= 512:
            return g.reshape(x, (batch, height, 1, width * depth))
    rows = g.reshape(x, (batch, height * width, depth))
    indices = g.pick(g.constant, g.input)(g.rng.integers(height * width, size=(batch, 6)), "i32")
    picked = g.op("gather", [rows, indices], (batch, 6, depth), x.dtype)
    return g.reshape(picked, (batch, 2, 3, depth))


def mean(g: Graph, x: Tensor) -> Tensor:
    count = x.shape[1] * x.shape[2]
    sums = g.reduce("sum", g.reduce("sum", x if x.is_float else widen(g, x, 1), 1), 2)
    if x.is_float:
        return g.mul(sums, g.constant([[[[1 / count]]]], "f32"))
    return narrow(g, sums, x.dtype, spread(x.dtype) * count, 5 * spread(x.dtype) * count)


def softmax(g: Graph, x: Tensor) -> Tensor:
    axis = g.pick(3, 3, 3, 1)
    wide = x if x.is_float else widen(g, x, 1)
    below = g.elementwise("sub", wide, g.reduce("max", wide, axis))
    if x.is_float:
        powers = g.elementwise("exp", below)
        return g.mul(powers, g.elementwise("reciprocal", g.reduce("sum", powers, axis)))

    def number(value: int) -> Tensor:
        return g.constant([[[[value]]]], "i32")

    bound = 2 * limits(x.dtype)[1] + 2
    position = rescale(g, below, "i16", 32768 / bound, bound)
    table = g.constant(1 + 32000 * np.exp(np.minimum(np.arange(-256, 257), 0) / 40), "i16")
    powers = g.op("table", [position, table], x.shape, "i32")
    powers = g.elementwise("arithmetic_right_shift", powers, number(7), round=boolean(True))
    total = g.reduce("sum", powers, axis)
    headroom = g.elementwise("sub", g.elementwise("clz", total), number(1))
    top = g.elementwise("logical_left_shift", total, headroom)
    top = g.elementwise("logical_right_shift", top, number(16))
    share = g.mul(powers, g.elementwise("intdiv", number(2**30), top), g.between(2, 4))
    shift = g.elementwise("sub", number(31), headroom)
    share = g.elementwise("arithmetic_right_shift", share, shift, round=boolean(g.chance(0.5)))
    return narrow(g, share, x.dtype, 2**10, 2**20)


def normalise(g: Graph, x: Tensor) -> Tensor:
    """A layer norm, or a convolution with its batch norm."""
    if not x.is_float:
        return inverted_residual(g, x)
    if g.chance(0.5):
        x = convolution(g, x)
    else:
        inverse = g.constant([[[[1 / x.shape[3]]]]], "f32")
        x = g.elementwise("sub", x, g.mul(g.reduce("sum", x, 3), inverse))
        variance = g.mul(g.reduce("sum", g.mul(x, x), 3), inverse)
        variance = g.elementwise("add", variance, g.constant([[[[0.1]]]], "f32"))
        x = g.mul(x, g.elementwise("rsqrt", variance))
    scale, offset = (g.constant(g.rng.normal(size=(1, 1, 1, x.shape[3])), "f32") for _ in range(2))
    return g.elementwise("add", g.mul(x, scale), offset)


def regroup(g: Graph, x: Tensor) -> Tensor:
    """Views of other ranks, which split and merge axes at any factor, around some work."""

    def factorise(count: int, rank: int) -> list[int]:
        shape = []
        for _ in range(rank - 1):
            shape.append(g.pick(*(n for n in range(1, min(count, 40) + 1) if count % n == 0)))
            count //= shape[-1]
        return [int(size) for size in g.rng.permutation([*shape, count])]

    for _ in range(g.between(1, 3)):
        x = g.reshape(x, factorise(math.prod(x.shape), g.between(1, 5)))
        rank = len(x.shape)
        match g.pick("transpose", "transpose", "crop", "unary", "reduce", "broadcast"):
            case "transpose":
                x = g.transpose(x, [int(axis) for axis in g.rng.permutation(rank)])
            case "crop":
                x = crop(g, x)
            case "unary":
                x = unary_chain(g, x)
            case "reduce":
                x = g.reduce(g.pick("min", "max"), x, g.between(0, rank - 1))
            case "broadcast":
                other = random_data(g, [g.pick(1, size) for size in x.shape], x.dtype)
                mask = g.input(g.rng.random([g.pick(1, size) for size in x.shape]) < 0.8, "i1")
                x = g.elementwise("select", mask, x, g.constant(other, x.dtype))
    return g.reshape(x, [1, *factorise(math.prod(x.shape), 3)])


def arithmetic(g: Graph, x: Tensor) -> Tensor:
    if x.is_float:
        return regroup(g, x)
    return random_expression(g, x, partner(g, x))


def control_flow(g: Graph, x: Tensor) -> Tensor:
    def step(y: Tensor) -> Tensor:
        return g.pick(residual, unary_chain, broadcast_add, lambda g, y: y)(g, y)

    def one() -> Tensor:
        return g.constant(1, "i32")

    if g.chance(0.5):
        condition = g.input(np.array([g.chance(0.5)]), "i1")
        return g.control("cond_if", [condition, x], 1, *[lambda y: [step(y)]] * 2)
    # The two tensors swap places, so neither can simply be updated where it is.
    return g.control(
        "while_loop",
        [g.input(np.array([g.between(0, 3)]), "i32"), step(x), x],
        3,
        lambda left, y, z: [g.elementwise("greater_equal", left, one(), dtype="i1")],
        lambda left, y, z: [g.elementwise("sub", left, one()), z, step(y)],
    )


LAYERS = [
    *[convolution] * 4,
    *[depthwise] * 3,
    *[wide_3x3, inverted_residual, residual, pool, resize, concat, rearrange] * 2,
    *[transposed_convolution, matmul, broadcast_add, multiply, prelu, unary_chain],
    *[mean, softmax, normalise, control_flow],
    *[regroup, arithmetic] * 3,
]

# A larger activation is cut down, to keep the reference model quick and sums within i32.
LARGEST_SHAPE = (3, 40, 40, 128)
MOST_ELEMENTS = 20_000


def limit_size(g: Graph, x: Tensor) -> Tensor:
    size = np.minimum(x.shape, LARGEST_SHAPE)
    while size.prod() > MOST_ELEMENTS:
        size[1 + size[1:3].argmax()] //= 2
    return x if tuple(size) == x.shape else g.slice(x, [0] * 4, size)


def channels_first_head(g: Graph, x: Tensor) -> Tensor:
    """A mask or a classifier as PyTorch gives it, whose transpose moves only axes of size 1."""
    if g.chance(0.5):
        x = convolution(g, x, kernel=(1, 1), count=1, same=True)
    else:
        x = convolution(g, g.slice(x, [0] * 4, (x.shape[0], 1, 1, x.shape[3])), same=True)
    return g.transpose(x, (0, 3, 1, 2))


def random_graph(seed: int, index: int, kind: type[Graph] = Graph) -> Graph:
    """The same seed and index always give the same graph."""
    g = kind(f"g{index}", np.random.default_rng([seed, index]))
    dtype = g.pick(*["i8"] * 10, *["f32"] * 4, "i16")
    sides = [g.pick(g.between(1, 6), g.between(5, 15), g.between(12, 36)) for _ in range(2)]
    shape = (g.pick(1, 1, 1, 1, 2, 3), *sides, g.pick(3, channels(g), channels(g)))
    values = [g.input(random_data(g, shape, dtype), dtype)]
    for _ in range(g.between(2, 4)):
        source = values[-1] if g.chance(0.85) else g.pick(*values)
        values.append(g.pick(*LAYERS)(g, limit_size(g, source)))

    g.outputs += [value for value in values[1:] if value.users == 0 or g.chance(0.1)]
    if dtype != "f32" and g.chance(0.15):
        axis, last = g.pick(3, 3, 1), values[-1]
        shape = last.shape[:axis] + last.shape[axis + 1 :]
        g.outputs.append(g.op("argmax", [last], shape, "i32", axis=f"{axis} : i32"))
    if g.chance(0.6 if dtype == "i16" else 0.1):
        g.outputs.append(channels_first_head(g, limit_size(g, values[-1])))
    g.outputs = list(dict.fromkeys(g.outputs))
    return g
