"""Programs at each limit of the Ethos-U profiles, and one past it."""

from functools import partial
from typing import NamedTuple

from programs import (
    Program,
    along_axis,
    convolution,
    elementwise,
    indexed,
    matmul,
    movement,
    pool,
    rescale,
    resize,
)

AXIS = 65536
INTEGERS = ("i8", "i16", "i32")
WIDE = ("i16", "i8")


class Outside(NamedTuple):
    limit: str
    past: Program
    let_through: bool


class Cases:
    def __init__(self):
        self.inside, self.outside = [], []

    def takes(self, *programs):
        self.inside += programs

    def refuses(self, limit, past, let_through=False):
        self.outside.append(Outside(limit, past, let_through))

    def bound(self, limit, build, at, past, let_through=False):
        self.takes(build(at))
        self.refuses(limit, build(past), let_through)


def weights_summing_to(total):
    weights = [127] * (AXIS - 1) + [127 * (AXIS - 1) - total]
    return convolution(channels=(AXIS, 1), weight=[[[weights]]], size=(1, 1))


def add_small_convolution(cases, op):
    depthwise = op == "depthwise_conv2d"
    build = partial(convolution, op, channels=(8, 1) if depthwise else (8, 8))
    for types in (("i8", "i8"), WIDE):
        typed = partial(build, types=types)
        cases.takes(typed(kernel=(3, 3), stride=(3, 3), pad=1), typed(kernel=(64, 64)))
        cases.refuses(f"{op}/stride", typed(kernel=(3, 3), stride=(4, 4), pad=1))
        cases.refuses(f"{op}/kernel_h", typed(kernel=(65, 1)), let_through=True)
        cases.refuses(f"{op}/kernel_area", typed(kernel=(17, 241)), let_through=True)
    cases.takes(build(types=("i8", "i4")), build(batch=2), build(rescaled=False))
    cases.takes(build(kernel=(3, 3), dilation=(3, 3)), build(weight_zp=-128, weight=127))
    cases.refuses(f"{op}/constant", build(runtime=["weight"]))
    cases.refuses(f"{op}/constant", build(runtime=["bias"]))
    cases.refuses(f"{op}/followed_by", build(types=WIDE, rescaled=False))
    bias = partial(build, types=WIDE)
    cases.bound(f"{op}/bias_bits", lambda n: bias(bias=n), 2**39 - 1, 2**39, let_through=True)
    cases.bound(
        f"{op}/input_channels", lambda n: build(channels=(n, 1), size=(1, 1)), AXIS, AXIS + 1
    )


def add_small_windows(cases):
    for op in ("conv2d", "depthwise_conv2d"):
        add_small_convolution(cases, op)
    cases.takes(convolution("depthwise_conv2d", channels=(4, 2), kernel=(3, 3)))
    cases.bound(
        "conv2d/weight_sum", weights_summing_to, 127 * AXIS, 127 * AXIS + 1, let_through=True
    )

    op = "transpose_conv2d"
    build = partial(convolution, op, channels=(1, 1))
    cases.takes(build(kernel=(3, 3)), build(kernel=(64, 64)), build(types=("i8", "i4")))
    cases.bound(f"{op}/stride", lambda n: build(kernel=(3, 3), stride=(n, n)), 2, 3)
    cases.refuses(f"{op}/stride", build(kernel=(3, 3), stride=(1, 2)))
    cases.refuses(f"{op}/kernel_h", build(kernel=(65, 1)), let_through=True)
    cases.refuses(f"{op}/kernel_area", build(kernel=(17, 241)), let_through=True)
    cases.refuses(f"{op}/types", build(types=WIDE))
    cases.refuses(f"{op}/constant", build(runtime=["weight"]))
    cases.bound(f"{op}/extent", lambda n: build(channels=(n, 1), size=(1, 1)), AXIS, AXIS + 1)

    for op in ("avg_pool2d", "max_pool2d"):
        build = partial(pool, op, channels=1)
        cases.takes(build(kernel=(256, 256)), build(kernel=(9, 9), stride=(9, 9)), build(batch=2))
        cases.takes(build(element="i16"), build(kernel=(8, 8), stride=(3, 3), pad=1))
        cases.refuses(f"{op}/pad", build(kernel=(9, 9), stride=(9, 9), pad=1))
        cases.refuses(f"{op}/stride", build(kernel=(4, 4), stride=(4, 4), pad=1))
        cases.refuses(f"{op}/kernel_h", build(kernel=(257, 1)), let_through=True)
        cases.refuses(f"{op}/kernel_area", build(kernel=(256, 257)), let_through=True)
        cases.bound(f"{op}/extent", lambda n, op=op: pool(op, channels=n), AXIS, AXIS + 1)
    cases.refuses("avg_pool2d/kernel", pool("avg_pool2d", kernel=(9, 8), pad=1))
    cases.takes(pool("max_pool2d", kernel=(256, 2), pad=1))

    cases.takes(matmul(n=2, zp=3), matmul(rescaled=False))
    cases.refuses("matmul/types", matmul("i16"))
    cases.bound("matmul/input_channels", lambda n: matmul(c=n, h=1, w=1), AXIS, AXIS + 1)
    cases.bound("matmul/output_channels", lambda n: matmul(c=1, h=1, w=n), AXIS, AXIS + 1)


def add_shared_elementwise(cases):
    for op in "abs add sub clz maximum minimum mul negate logical_left_shift".split():
        cases.takes(elementwise(op))
    cases.takes(
        elementwise("add", shape=(2,) * 6),
        elementwise("add", shape=()),
        elementwise("add", shape=(AXIS + 1,)),
        elementwise("mul", shift=63),
        elementwise("mul", "i8", "i32"),
        elementwise("arithmetic_right_shift", round="true"),
        elementwise("table", "i8"),
        elementwise("table", "i16", "i32"),
        *(elementwise(op, element) for op in ("clamp", "negate") for element in ("i8", "i16")),
        *(elementwise("cast", a, b) for a in ("i8", "i16") for b in INTEGERS if a != b),
        *(rescale(a, b, per_channel=a == b) for a in INTEGERS for b in INTEGERS),
        rescale("i32", "i8", mode="DOUBLE_ROUND"),
        rescale("i8", "i8", input_unsigned=True),
    )
    cases.refuses("op", elementwise("pow", "f32"))


def add_small_elementwise(cases):
    add_shared_elementwise(cases)
    shift = partial(elementwise, "arithmetic_right_shift")
    cases.refuses("arithmetic_right_shift/types", shift("i16", round="true"))
    cases.refuses("arithmetic_right_shift/round", shift(round="false"), let_through=True)
    cases.refuses("logical_left_shift/types", elementwise("logical_left_shift", "i16"))
    cases.refuses("cast/types", elementwise("cast", "i8", "i1"))
    cases.refuses("cast/types", elementwise("cast", "i32", "i8"), let_through=True)
    cases.refuses("rescale/only_fused", rescale("i48", "i16"))
    for op in ("intdiv", "bitwise_and", "logical_right_shift", "select"):
        cases.refuses("op", elementwise(op))
    cases.refuses("op", elementwise("greater", "i32", "i1"))
    cases.refuses("op", indexed("gather"))


def add_small_reductions(cases):
    argmax = partial(along_axis, "argmax")
    cases.bound("argmax/axis_extent", lambda n: argmax(shape=(1, n)), 127, 128)
    cases.bound("argmax/axis_from_end", lambda n: argmax(axis=-1 - n), 0, 1)
    cases.bound("argmax/batch", lambda n: argmax(shape=(n, 2, 2, 4)), 1, 2)
    cases.bound("argmax/rank", lambda n: argmax(shape=(1,) * (n - 1) + (4,)), 4, 5, True)
    cases.bound("argmax/before_axis", lambda n: argmax(shape=(1, 1, n, 2)), AXIS, AXIS + 1, True)
    cases.refuses("argmax/types", argmax("i16"))
    for op in ("reduce_max", "reduce_min"):
        cases.takes(along_axis(op), along_axis(op, "i16", axis=1))
        cases.refuses(f"{op}/types", along_axis(op, "i32"))
    total = partial(along_axis, "reduce_sum", "i32")
    cases.bound("reduce_sum/axis_extent", lambda n: total((1, n)), AXIS, AXIS + 1, True)
    cases.takes(total((AXIS + 1, 2)), total((2, AXIS), axis=0), total((AXIS, 2, 1), axis=1))
    cases.refuses("reduce_sum/after_axis", total((2, AXIS + 1), axis=0))
    cases.refuses("reduce_sum/before_axis", total((AXIS + 1, 2, 2), axis=1))
    cases.refuses("reduce_sum/axis_from_end", total((AXIS + 1, 2, 1), axis=1))


def add_small_movement(cases):
    for op in ("pad", "reshape", "slice", "tile"):
        cases.takes(*(movement(op, element) for element in INTEGERS))
        cases.refuses(f"{op}/types", movement(op, "i1"))
    cases.takes(along_axis("concat", "i32"), elementwise("identity"), along_axis("reverse", axis=2))
    cases.refuses("concat/types", along_axis("concat", "i1"))
    cases.refuses("identity/types", elementwise("identity", "i1"))
    cases.refuses("reverse/types", along_axis("reverse", "i1", axis=1))
    cases.refuses("reverse/axis_from_end", along_axis("reverse"))
    reverse = partial(along_axis, "reverse", axis=0)
    cases.bound("reverse/extent", lambda n: reverse(shape=(2, n)), AXIS, AXIS + 1, True)

    transpose = partial(movement, "transpose")
    cases.refuses("transpose/types", transpose("i1"))
    cases.bound("transpose/extent", lambda n: transpose(shape=(2, 3, n)), AXIS, AXIS + 1)
    cases.takes(transpose(shape=(16, 16, 16, 16)), transpose("i16", (1, 3, 224, 224), (0, 2, 3, 1)))
    cases.takes(transpose(shape=(256, 256, 2, 2)), transpose(shape=(4, 28, 28, 58)))
    cases.refuses("transpose/outer_elements", transpose(shape=(256, 257, 2, 2)))
    wide = partial(transpose, "i32", perms=(0, 2, 1, 3))
    cases.bound("transpose/extent", lambda n: wide((1, 2, 3, n)), 16384, 16385)
    cases.refuses("transpose/batch", wide((2, 2, 3, 4)), let_through=True)
    cases.refuses("transpose/rank", transpose("i32", (1, 1, 2, 3, 4), (0, 1, 3, 2, 4)), True)

    nearest = partial(resize, "NEAREST_NEIGHBOR")
    cases.bound("resize/scale_n", lambda n: nearest((n, 1, n, 1)), 8, 16)
    cases.refuses("resize/scale_n", nearest((3, 1, 3, 1)))
    cases.refuses("resize/scale_d", nearest((4, 2, 4, 2)))
    cases.refuses("resize/border", nearest(border=(1, 1)))
    cases.refuses("resize/offset", nearest((4, 2, 4, 2), (1, 1), (1, 1)))
    for n in (2, 4, 8):
        cases.takes(nearest((2 * n, 2, 2 * n, 2), (1 - n, 1 - n), (n - 1, n - 1)))
    cases.takes(nearest(element="i16"), nearest((2, 1, 4, 1)), nearest(shape=(1, 2, 2, 8)))
    cases.refuses("resize/batch", nearest(shape=(2, 4, 4, 8)))
    cases.refuses("resize/input_h", nearest(shape=(1, 1, 4, 8)), let_through=True)
    cases.refuses("resize/input_w", nearest(shape=(1, 4, 1, 8)), let_through=True)
    cases.refuses("resize/bilinear", resize("BILINEAR"))


def add_large(cases):
    add_shared_elementwise(cases)
    for op in ("conv2d", "depthwise_conv2d", "transpose_conv2d", "conv3d"):
        axes = 3 if op == "conv3d" else 2
        build = partial(convolution, op, channels=(8, 1), kernel=(3,) * axes)
        cases.takes(build(stride=(4,) * axes, pad=1), build(types=WIDE, rescaled=False))
        deep = partial(build, kernel=(1,) * axes, size=(1,) * axes)
        cases.bound(f"{op}/input_channels", lambda n, d=deep: d(channels=(n, 1)), AXIS, AXIS + 1)
        if op in ("conv2d", "depthwise_conv2d"):
            cases.takes(build(runtime=["weight", "bias"]), build(kernel=(65, 65)))
        else:
            cases.refuses(f"{op}/constant", build(runtime=["weight"]))
    for op in ("avg_pool2d", "max_pool2d"):
        cases.takes(pool(op, kernel=(9, 9), stride=(4, 4), pad=1), pool(op, kernel=(257, 1)))
        cases.bound(f"{op}/input_channels", lambda n, op=op: pool(op, channels=n), AXIS, AXIS + 1)
    cases.takes(matmul("i16", n=2), matmul(c=AXIS + 1, h=1, w=1), rescale("i48", "i16"))
    for op in "bitwise_and bitwise_or bitwise_xor bitwise_not logical_right_shift select".split():
        cases.takes(elementwise(op, "i8"))
    cases.takes(
        elementwise("intdiv"),
        elementwise("cast", "i32", "i1"),
        *(elementwise(op, "i32", "i1") for op in ("equal", "greater", "greater_equal")),
        *(elementwise(f"logical_{op}", "i1") for op in ("and", "or", "xor", "not")),
        *(along_axis(op, "i1") for op in ("reduce_all", "reduce_any", "concat", "reverse")),
        *(along_axis(op, "i32", axis=1) for op in ("reduce_max", "reduce_min", "reduce_sum")),
        along_axis("argmax", "i16", (2, 200, 3), axis=1),
        elementwise("identity", "i1"),
        *(movement(op, "i1") for op in ("pad", "reshape", "slice", "tile", "transpose")),
        *(indexed(op, n=2) for op in ("gather", "scatter")),
        resize("BILINEAR", (4, 2, 4, 2), (-1, -1), (1, 1)),
        resize("NEAREST_NEIGHBOR", (256, 1, 3, 1), shape=(2, 2, 2, 4)),
    )


def cases_for(target):
    cases = Cases()
    if "u85" in target:
        add_large(cases)
    else:
        add_small_windows(cases)
        add_small_elementwise(cases)
        add_small_reductions(cases)
        add_small_movement(cases)
    return cases.inside, cases.outside
