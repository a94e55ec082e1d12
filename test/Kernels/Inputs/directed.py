"""Graphs aimed at each path of the kernel generator, checked against Arm's reference model.

directed.py SUITE COMPILER [FLAG...]
"""

import itertools
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Random" / "Inputs"))

import numpy as np
from compare import check
from graph import Graph, Tensor, array, boolean
from layers import add, contract, convolution, inverted_residual, matmul, random_graph, window
from quantisation import clamp, random_data


def layer_graphs():
    """Shapes that reach bands, wrapping tiles, partial panels, overlaps and row fusion."""

    def halved(g, x):
        batch, height, width, depth = x.shape
        places = {"pad": array(1, 1, 0, 1), "stride": array(2, 2), "dilation": array(1, 1)}
        shape = (batch, (height + 1) // 2, width // 2, 21)
        return contract(g, "conv2d", x, 0, (21, 3, 3, depth), shape, 9 * depth, **places)

    layers = [
        ((1, 9, 27, 6), inverted_residual),
        ((2, 5, 25, 11), inverted_residual),
        ((1, 13, 11, 19), lambda g, x: convolution(g, x, kernel=(3, 3), count=21, same=True)),
        ((2, 6, 8, 32), lambda g, x: convolution(g, x, kernel=(3, 3), count=16, same=True)),
        ((1, 23, 7, 5), lambda g, x: convolution(g, x, kernel=(2, 3), count=37, same=True)),
        ((3, 11, 13, 9), lambda g, x: convolution(g, x, kernel=(1, 1), count=70, same=True)),
        ((1, 1, 1, 301), lambda g, x: convolution(g, x, kernel=(1, 1), count=83, same=True)),
        ((1, 8, 21, 5), lambda g, x: convolution(g, x, depthwise=True, kernel=(7, 19), same=True)),
        ((1, 30, 1, 20), lambda g, x: convolution(g, x, depthwise=True, kernel=(9, 1), same=True)),
        ((3, 7, 9, 41), matmul),
        ((2, 9, 18, 2), lambda g, x: convolution(g, x, kernel=(5, 3), count=33, same=True)),
        ((2, 21, 26, 19), halved),
    ]
    for number, (shape, layer) in enumerate(layers):
        for dtype in ("i8", "i16", "f32"):
            g = Graph(f"layer{number}_{dtype}", np.random.default_rng(number))
            g.outputs = [layer(g, g.input(random_data(g, shape, dtype), dtype))]
            yield g
    g = Graph("long_row", np.random.default_rng(0))
    x = g.input(random_data(g, (1, 1, 4099, 16), "f32"), "f32")
    g.outputs = [convolution(g, x, kernel=(1, 3), count=9, same=True)]
    yield g


def chain_graphs():
    """Runs of layers whose middle tensors are the largest, so that they pass rows on."""

    def separable(g, x, count):
        x = convolution(g, x, depthwise=True, kernel=(3, 3), same=True)
        return convolution(g, x, kernel=(1, 1), count=count, same=True)

    def mobile(g, x):
        x = convolution(g, x, kernel=(3, 3), count=12, same=True)
        return separable(g, separable(g, separable(g, x, 12), 12), 2)

    def dense(g, x):
        y = convolution(g, x, kernel=(5, 2), count=17, same=True)
        y = convolution(g, y, kernel=(3, 3), count=20, same=True)
        return add(g, x, convolution(g, y, kernel=(2, 3), count=3, same=True))

    def strided(g, x):
        x = convolution(g, x, kernel=(1, 1), count=24, same=True)
        return convolution(
            g, convolution(g, x, depthwise=True, kernel=(3, 3)), kernel=(3, 3), count=2
        )

    for number, chain in enumerate([mobile, dense, strided, strided]):
        for dtype in ("i8", "f32"):
            g = Graph(f"chain{number}_{dtype}", np.random.default_rng(number))
            g.outputs = [chain(g, g.input(random_data(g, (2, 41, 7, 3), dtype), dtype))]
            yield g


def overwriting_graphs():
    """Results that can take the place of an input, beside some that must not."""

    def pointwise(g, x):
        return convolution(g, x, kernel=(1, 1), count=x.shape[3], same=True)

    def depthwise(g, x):
        return convolution(g, x, depthwise=True, kernel=(5, 3), same=True)

    def block(g, x):
        y = convolution(g, x, kernel=(3, 3), count=x.shape[3], same=True)
        return add(g, x, convolution(g, y, kernel=(2, 3), count=x.shape[3], same=True))

    def pooled(g, x):
        window = {"kernel": array(3, 3), "stride": array(1, 1), "pad": array(1, 1, 1, 1)}
        return g.op("max_pool2d", [x], x.shape, x.dtype, **window)

    steps = [
        depthwise,
        block,
        lambda g, x: pointwise(g, depthwise(g, x)),
        lambda g, x: add(g, x, pooled(g, x)),
        lambda g, x: add(g, x, depthwise(g, x)),
        lambda g, x: add(g, x, g.transpose(x, (0, 2, 1, 3))),
        lambda g, x: add(g, pooled(g, depthwise(g, x)), x),
    ]
    # Tiles and lanes divide the first shape, and overlap in the second.
    for shape in ((1, 12, 12, 32), (2, 11, 11, 27)):
        for dtype in ("i8", "f32"):
            for number, step in enumerate(steps):
                g = Graph(f"over{number}_{shape[1]}_{dtype}", np.random.default_rng(number))
                g.outputs = [step(g, pooled(g, g.input(random_data(g, shape, dtype), dtype)))]
                yield g


def quad_graphs():
    """Dots of four bytes: woven rows, sliding tiles, and weights that keep their zero point."""
    layers = [
        # Channels in and out, or None for depthwise; kernel, stride, dilation.
        (12, None, (3, 3), 1, 1),
        (40, None, (3, 3), 2, 1),
        (19, None, (5, 5), 1, 2),
        (16, None, (4, 2), 3, 1),
        (16, 16, (3, 3), 1, 1),
        (20, 32, (2, 5), 2, 1),
        (7, 50, (3, 3), 1, 2),
        (130, 37, (1, 1), 1, 1),
    ]
    for number, (depth, count, kernel, stride, dilation) in enumerate(layers):
        g = Graph(f"quads{number}", np.random.default_rng(number))
        x = g.input(random_data(g, (2, 9, 23, depth), "i8"), "i8")
        pad, sizes = [], []
        for size, taps in zip(x.shape[1:3], kernel, strict=True):
            before, after, steps = window(g, size, taps, stride, dilation)
            pad += [before, after]
            sizes.append(steps)
        name = "conv2d" if count else "depthwise_conv2d"
        shape = (count, *kernel, depth) if count else (*kernel, depth, 1)
        result = (2, *sizes, count or depth)
        places = {
            "pad": array(*pad),
            "stride": array(*[stride] * 2),
            "dilation": array(*[dilation] * 2),
        }
        for zero in (0, -128, g.pick(-127, 127)):
            operands = [x, g.constant(random_data(g, shape, "i8"), "i8")]
            operands += [g.constant(range(result[3]), "i32")]
            operands += [g.constant(-5, "i8"), g.constant(zero, "i8")]
            g.outputs.append(g.op(name, operands, result, "i32", acc_type="i32", **places))
        yield g
    g = Graph("vector", np.random.default_rng(0))
    for rows in (1, 3):
        operands = [g.input(random_data(g, (1, rows, 301), "i8"), "i8")]
        operands += [g.constant(random_data(g, (1, 301, 230), "i8"), "i8")]
        operands += [g.constant(-5, "i8"), g.constant(77, "i8")]
        g.outputs.append(g.op("matmul", operands, (1, rows, 230), "i32"))
    yield g


def tile_graphs():
    """Layers large enough for AMX: one block or two each way, overlaps, and padded runs."""
    for number, (shape, kernel, count, same) in enumerate(
        [
            ((1, 3, 7, 16), (3, 3), 16, True),
            ((2, 4, 17, 11), (2, 3), 37, True),
            ((1, 9, 70, 24), (3, 3), 48, False),
            ((2, 5, 7, 130), (1, 1), 70, True),
            ((1, 3, 11, 128), (1, 1), 32, True),
            ((1, 5, 27, 32), None, None, True),
        ]
    ):
        # Only layers whose weights have no zero point take bytes, so each is drawn twice.
        for seed in range(2):
            g = Graph(f"tiles{number}_{seed}", np.random.default_rng([number, seed]))
            x = g.input(random_data(g, shape, "i8"), "i8")
            layer = convolution(g, x, kernel=kernel, count=count, same=same) if kernel else None
            g.outputs.append(layer or inverted_residual(g, x))
            yield g


def half_graphs():
    """Layers of f16 and bf16, on small whole numbers, whose sums are exact in any order."""
    layers = [
        # The input; channels out, or None for depthwise; kernel, dilation.
        ((1, 3, 7, 16), 16, (3, 3), 1),
        ((2, 4, 17, 14), 37, (2, 3), 1),
        ((1, 3, 70, 24), 48, (3, 3), 2),
        ((2, 5, 7, 130), 70, (1, 1), 1),
        ((1, 3, 11, 67), 32, (1, 1), 1),
        ((1, 4, 27, 19), None, (3, 3), 1),
    ]
    for dtype in ("f16", "bf16"):
        g = Graph(dtype, np.random.default_rng(0))

        def known(values, g=g, dtype=dtype):
            kind = Tensor("", values.shape, dtype).type
            text = f"dense<{values.astype(float).tolist()}> : {kind}"
            return g.op("const", [], values.shape, dtype, values=text)

        zeros = [known(np.zeros(1))] * 2
        for shape, count, kernel, gap in layers:
            image = g.rng.integers(-3, 4, shape).astype(float)
            if kernel == (1, 1):
                # No step may take in the first inputs of the next pixel.
                image[0, 1, 2, 0] = np.inf
            x = g.elementwise("cast", g.input(image, "f32"), dtype=dtype)
            weights = (count, *kernel, shape[3]) if count else (*kernel, shape[3], 1)
            result = (*shape[:3], count or shape[3])
            operands = [known(g.rng.integers(-2, 3, size)) for size in (weights, result[3:])]
            places = {
                "pad": array(*((taps - end) // 2 * gap for taps in kernel for end in (1, 0))),
                "stride": array(1, 1),
                "dilation": array(gap, gap),
            }
            name = "conv2d" if count else "depthwise_conv2d"
            y = g.op(name, [x, *operands, *zeros], result, dtype, acc_type="f32", **places)
            g.outputs.append(g.elementwise("cast", y, dtype="f32"))
        x = g.elementwise("cast", g.input(g.rng.integers(-99, 99, (1, 45, 96)), "f32"), dtype=dtype)
        matrix = known(g.rng.integers(-99, 99, (1, 96, 50)))
        g.outputs.append(g.op("matmul", [x, matrix, *zeros], (1, 45, 50), "f32"))
        yield g


def unusual_graphs():
    """3-D convolutions, weights that come at run time, and products of words."""
    plain = {"pad": array(1, 0, 2, 1), "stride": array(1, 2), "dilation": array(1, 1)}
    dilated = {"pad": array(0, 0, 0, 0), "stride": array(1, 1), "dilation": array(2, 2)}
    deep = {"pad": array(1, 1, 0, 1, 1, 0), "stride": array(2, 1, 1), "dilation": array(2, 1, 2)}
    for dtype, wide, zeros in (
        ("i8", "i32", (-7, 3)),
        ("i16", "i48", (0, -5)),
        ("f32", "f32", (0, 0)),
    ):
        g = Graph(f"unusual_{dtype}", np.random.default_rng(0))
        narrow = "f32" if dtype == "f32" else "i8"
        for name, provide, shape, weights, result, places in (
            ("conv2d", g.input, (2, 5, 8, 5), (19, 3, 3, 5), (2, 4, 5, 19), plain),
            ("conv2d", g.input, (1, 6, 9, 3), (3, 2, 2, 3), (1, 4, 7, 3), dilated),
            ("depthwise_conv2d", g.input, (2, 5, 8, 19), (3, 3, 19, 1), (2, 4, 5, 19), plain),
            ("depthwise_conv2d", g.input, (1, 6, 9, 3), (2, 2, 3, 2), (1, 4, 7, 6), dilated),
            ("depthwise_conv2d", g.input, (1, 9, 11, 9), (9, 8, 9, 1), (1, 2, 4, 9), plain),
            ("conv3d", g.constant, (2, 7, 4, 6, 3), (9, 3, 2, 2, 3), (2, 3, 4, 5, 9), deep),
            ("conv3d", g.input, (1, 7, 4, 6, 3), (9, 3, 2, 2, 3), (1, 3, 4, 5, 9), deep),
        ):
            operands = [g.input(random_data(g, shape, dtype), dtype)]
            operands += [provide(random_data(g, weights, narrow), narrow)]
            operands += [g.constant(range(result[-1]), wide)]
            operands += [g.constant(zeros[0], dtype), g.constant(zeros[1], narrow)]
            g.outputs.append(g.op(name, operands, result, wide, acc_type=wide, **places))
        yield g
    g = Graph("words", np.random.default_rng(0))
    for provide in (g.input, g.constant):
        left, right = random_data(g, (2, 13, 35), "i16"), random_data(g, (2, 35, 21), "i16")
        left[0, 0], right[0, :, :2] = -32768, (-32768, 32767)
        operands = [g.input(left, "i16"), provide(right, "i16"), *[g.constant(0, "i16")] * 2]
        g.outputs.append(g.op("matmul", operands, (2, 13, 21), "i48"))
    yield g


def rescale_to_bytes(g, x, multiplier, shift, zero, mode, relu):
    operands = [x, g.constant(multiplier, "i32"), g.constant(shift, "i8")]
    y = g.op(
        "rescale",
        [*operands, g.constant(0, "i32"), g.constant(zero, "i8")],
        x.shape,
        "i8",
        scale32=boolean(True),
        rounding_mode=f"#tosa.rounding_mode<{mode}_ROUND>",
        per_channel=boolean(len(shift) > 1),
        input_unsigned=boolean(False),
        output_unsigned=boolean(False),
    )
    return clamp(g, y, zero, 127) if relu else y


def power_graph():
    """Rescales that only shift, of values that their rounding would carry past 32 bits."""
    g = Graph("powers", np.random.default_rng(0))
    shift = np.arange(32, 63, 2)
    steps = np.array([-3, -1, 1, 3])[:, None] << shift - 31
    ends = np.array([[-(2**31)], [2**31 - 1]]).repeat(len(shift), 1)
    values = np.concatenate([ends, steps - 1, steps]).clip(-(2**31), 2**31 - 1)
    x = g.input(values, "i32")
    g.outputs.append(rescale_to_bytes(g, x, [2**30] * len(shift), shift, 3, "SINGLE", False))
    return g


def rescale_graph(name, seed, shifts, mode, relu):
    """A rescale of the values on both sides of each step of its result."""
    g = Graph(name, np.random.default_rng(seed))
    count, zero = 16, g.between(-128, 100)
    shift = g.rng.choice(shifts, count)
    multiplier = g.rng.integers(2**30, 2**31, count)
    # Zeros at the low end make exact ties.
    multiplier[::4] &= -(2 ** g.rng.integers(1, 31, count // 4))
    halves = (np.arange(-260, 260) + 0.5)[:, None] * 2.0**shift / multiplier
    bound = min(2**29, 2 ** (int(shift.min()) - 1) - 1)
    values = np.concatenate([np.floor(halves) + step for step in range(-2, 4)]).clip(-bound, bound)
    # A clamp on i32 is not TOSA, but these tell the compiler the range just as well.
    x = g.input(values, "i32")
    x = g.elementwise("maximum", x, g.constant([[-bound]], "i32"))
    x = g.elementwise("minimum", x, g.constant([[bound]], "i32"))
    g.outputs.append(rescale_to_bytes(g, x, multiplier, shift, zero, mode, relu))
    return g


def staircase_graphs():
    """Layers whose sums take 32,641 values in a row, and so meet both sides of each step."""
    pairs = np.stack(np.meshgrid(np.arange(-128, 128), np.arange(-128, 128)), -1)[None]
    window = {"pad": array(0, 0, 0, 0), "stride": array(1, 1), "dilation": array(1, 1)}
    for number, (name, count, mode, relu) in enumerate(
        [
            ("conv2d", 8, "DOUBLE", True),
            ("conv2d", 8, "SINGLE", False),
            ("conv2d", 1, "DOUBLE", True),
            ("depthwise_conv2d", 8, "DOUBLE", True),
            ("conv2d", 8, "DOUBLE", False),
            ("depthwise_conv2d", 8, "DOUBLE", False),
        ]
    ):
        g = Graph(f"stairs{number}", np.random.default_rng(number))
        if name == "conv2d":
            x, weights = g.input(pairs, "i8"), np.tile([1, 127], (8, 1, 1, 1))
        else:
            x = g.input(pairs.reshape(1, -1, 2, 1), "i8")
            weights = np.repeat([1, 127], 8).reshape(1, 2, 1, 8)
        operands = [x, g.constant(weights, "i8"), g.constant(g.rng.integers(0, 15000, 8), "i32")]
        operands += [g.constant(0, "i8")] * 2
        shape = (1, 256, 256, 8) if name == "conv2d" else (1, 65536, 1, 8)
        sums = g.op(name, operands, shape, "i32", acc_type="i32", **window)
        multiplier = g.rng.integers(2**30, 2**31, count)
        multiplier[1:3] = [2**30, 0][: count - 1]
        shift = np.resize([37, 36, 40, 38, 33, 31, 45, 37], count)
        g.outputs.append(rescale_to_bytes(g, sums, multiplier, shift, -100, mode, relu))
        yield g


def table_graphs():
    """Every byte through a table, in rows that take each number of lanes, and after a layer."""
    for width in (3, 8, 13, 16, 40, 256):
        g = Graph(f"table{width}", np.random.default_rng(width))
        rows = np.resize(g.rng.permutation(256) - 128, (1, 1, 256 // width + 2, width + 1))
        # The slice keeps the rows from merging into one loop.
        x = g.slice(g.input(rows, "i8"), (0, 0, 0, 0), (*rows.shape[:3], width))
        layer = convolution(g, x, kernel=(1, 1), count=width, same=True)
        for keys in (x, clamp(g, x, -7, 90), layer):
            table = g.constant(g.rng.integers(-128, 128, 256), "i8")
            g.outputs.append(g.op("table", [keys, table], keys.shape, "i8"))
        yield g


def float_table_graph():
    """Functions of a byte that pass through floats, and meet infinities and ties on the way."""
    g = Graph("through_floats", np.random.default_rng(0))
    x = g.elementwise("cast", g.input(np.arange(-128, 128), "i8"), dtype="f32")
    square = g.mul(x, x)
    shifted = g.elementwise("sub", g.elementwise("add", square, x), g.constant(6, "f32"))
    for y, factor in (
        (g.elementwise("reciprocal", shifted), 1000),
        (g.elementwise("reciprocal", g.elementwise("rsqrt", square)), 3),
        (shifted, 1 / 4),
    ):
        z = g.elementwise("cast", g.mul(y, g.constant(factor, "f32")), dtype="i8")
        g.outputs.append(
            g.op("table", [z, g.constant(g.rng.permutation(256) - 128, "i8")], z.shape, "i8")
        )
    return g


def wide_sum_graph(name, channels, side):
    """An i16 convolution whose sums are as far past 32 bits as its weights allow."""
    g = Graph(name, np.random.default_rng(channels))
    signs = g.rng.choice([-1, 1], (side, side, channels))
    image = np.where(signs > 0, 32767, -32768)
    weights = g.rng.integers(-127, 128, (5, *signs.shape))
    weights[:2] = 127 * signs, -127 * signs
    operands = [g.input(np.stack([image, -1 - image]), "i16"), g.constant(weights, "i8")]
    operands += [g.constant(range(5), "i48"), g.constant(0, "i16"), g.constant(0, "i8")]
    window = {"pad": array(1, 0, 0, 2), "stride": array(1, 1), "dilation": array(1, 1)}
    g.outputs.append(g.op("conv2d", operands, (2, 2, 3, 5), "i48", acc_type="i48", **window))
    return g


def winograd_graphs():
    """Bytes whose transforms and sums are as large as patches of 4 allow, or just larger."""
    window = {"pad": array(1, 1, 1, 1), "stride": array(1, 1), "dilation": array(1, 1)}
    for channels, zero in ((16, 99), (16, 100), (16, -101), (227, 0), (228, 0)):
        g = Graph(f"patches{channels}_{abs(zero)}", np.random.default_rng(channels))
        signs = [np.resize(row, 12) for row in ([1], [1, -1], [1, 1, -1, -1], [-1, -1, 1, 1])]
        image = np.stack([np.outer(row, row) for row in signs])[..., None].repeat(channels, 3)
        weights = g.rng.choice([-128, 127], (16, 3, 3, 1)).repeat(channels, 3)
        weights[0], weights[1] = -128, 127
        operands = [g.input(np.where(image > 0, -128, 127), "i8"), g.constant(weights, "i8")]
        operands += [g.constant(0, "i32"), g.constant(127, "i8"), g.constant(zero, "i8")]
        g.outputs.append(g.op("conv2d", operands, (4, 12, 12, 16), "i32", acc_type="i32", **window))
        yield g


def reduction_graphs():
    """Rows that are shorter than a register, fill some, or end in an overlap."""
    for width in (4, 5, 10, 37):
        for dtype in ("i32", "f32"):
            g = Graph(f"sum{width}_{dtype}", np.random.default_rng(width))
            x = g.input(g.rng.integers(-99, 99, (3, width)), dtype)
            g.outputs += [g.reduce(name, x, 1) for name in ("sum", "max")]
            yield g


def extreme_graphs():
    """3x3 layers whose bound is just finite, with the signs that Winograd's method adds up."""
    largest = np.finfo(np.float32).max
    patterns = {"even": [1, 1, 1, 1], "pairs": [1, 1, -1, -1], "odd": [1, -1, 1, -1]}
    for (name, signs), repeats in itertools.product(patterns.items(), (2, 4)):
        g = Graph(f"{name}{repeats}", np.random.default_rng(0))
        image = np.tile(np.outer(signs, signs), (repeats, repeats))
        image = image[None, :, :, None] * np.full(16, largest)
        weights = g.rng.uniform(0.5, 0.9, (16, 3, 3, 16)) / 144
        weights[8:, 1] = weights[8:, :, 1] = 0
        operands = [g.input(image, "f32"), g.constant(weights, "f32")]
        operands += [g.constant(0, "f32") for _ in range(3)]
        window = {"pad": array(1, 1, 1, 1), "stride": array(1, 1), "dilation": array(1, 1)}
        g.outputs.append(g.op("conv2d", operands, image.shape, "f32", acc_type="f32", **window))
        yield g


def arithmetic_graphs():
    """Every form of rescale at its thresholds, adds of all bytes, tables and wide sums."""
    yield from table_graphs()
    yield float_table_graph()
    yield power_graph()
    for channels, side in ((57, 3), (58, 3), (300, 3), (2100, 1), (3, 23)):
        yield wide_sum_graph(f"wide{channels}", channels, side)
    for number, shifts in enumerate([[26, 29], [31, 32, 33], [32], [35, 41, 47], [52, 58, 62]]):
        for mode, relu in (("SINGLE", False), ("DOUBLE", False), ("DOUBLE", True)):
            yield rescale_graph(f"scale{number}_{mode}_{relu}", number, shifts, mode, relu)
    for number in range(8):
        g = Graph(f"add{number}", np.random.default_rng(number))
        pairs = np.meshgrid(np.arange(-128, 128), np.arange(-128, 128))
        g.outputs.append(add(g, *(g.input(values, "i8") for values in pairs)))
        yield g


SUITES = {
    "layers": layer_graphs,
    "arithmetic": arithmetic_graphs,
    "chains": chain_graphs,
    "overwriting": overwriting_graphs,
    "quads": quad_graphs,
    "staircases": staircase_graphs,
    "patches": winograd_graphs,
    "tiles": tile_graphs,
    "halves": half_graphs,
    "unusual": unusual_graphs,
    "reductions": reduction_graphs,
    "extremes": extreme_graphs,
    "random": lambda: (random_graph(19, index) for index in range(12)),
}

if __name__ == "__main__":
    graphs = list(SUITES[sys.argv[1]]())
    problems = check(graphs, sys.argv[2:])
    sys.exit("\n".join(f"{name}: {problem}" for name, problem in problems.items()) or None)
