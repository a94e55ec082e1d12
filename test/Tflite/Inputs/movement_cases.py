"""Operators that move elements, and shape arithmetic."""

import numpy as np
from registry import Q8, Q, case, same

ALL = f"f32 {Q} i32 i64"
SHAPE = (2, 6, 4, 8)


def simple(name, kinds, forms, *variants, table=None):
    """Each variant is the input's shape, the other inputs, and the options."""

    @case(name, kinds, forms)
    def add(g, name, kind):
        for shape, others, options in variants:
            x = g.input(kind, shape)
            g.check(g.op(name, [x, *others], same(g, x), table, **options))


def strided(shape, begin, end, strides, **masks):
    return shape, [begin, end, strides], masks


simple(
    "RESHAPE",
    f"{ALL} bool",
    "a size of -1; the shape as an input or an option",
    (SHAPE, [[-1, 8, 3]], {}),
    (SHAPE, [], {"newShape": [2, -1]}),
    ((1, 1), [[]], {}),
    table="Reshape",
)
simple("EXPAND_DIMS", ALL, "", (SHAPE, [1], {}), (SHAPE, [[-1]], {}))
simple(
    "SQUEEZE",
    ALL,
    "all axes or those listed",
    ((2, 1, 3, 1), [], {"squeezeDims": [-1]}),
    ((2, 1, 3, 1), [], {}),
    table="Squeeze",
)
simple("TRANSPOSE", f"{ALL} bool", "", (SHAPE, [[0, 3, 1, 2]], {}), ((3, 4), [[-1, 0]], {}))
simple("REVERSE_V2", f"{ALL} bool", "", (SHAPE, [[1]], {}), (SHAPE, [[-1, 2]], {}))
simple("TILE", f"{ALL} bool", "", ((2, 3), [[3, 1]], {}), ((2, 1, 3), [[1, 4, 2]], {}))
simple("BROADCAST_TO", f"{ALL} bool", "", ((3, 1), [[2, 3, 4]], {}), ((), [[5]], {}))
simple("ZEROS_LIKE", "f32 i32 i64", "", (SHAPE, [], {}))
simple(
    "SPACE_TO_DEPTH", f"f32 {Q8} i32 i64", "", (SHAPE, [], {"blockSize": 2}), table="SpaceToDepth"
)
simple(
    "DEPTH_TO_SPACE", f"f32 {Q8} i32 i64", "", (SHAPE, [], {"blockSize": 2}), table="DepthToSpace"
)
simple(
    "SPACE_TO_BATCH_ND",
    ALL,
    "ranks 3 and 4",
    (SHAPE, [[2, 3], [[1, 1], [0, 2]]], {}),
    ((2, 7, 3), [[4], [[1, 0]]], {}),
)
simple(
    "BATCH_TO_SPACE_ND",
    ALL,
    "ranks 3 and 4",
    ((12, 2, 3, 2), [[2, 3], [[1, 0], [0, 2]]], {}),
    ((4, 3, 2), [[4], [[1, 2]]], {}),
)
simple("PAD", ALL, "", (SHAPE, [[[0, 0], [1, 2], [3, 0], [0, 1]]], {}), ((3,), [[[2, 2]]], {}))
simple(
    "MIRROR_PAD",
    ALL,
    "reflect, symmetric",
    (SHAPE, [[[0, 0], [2, 1], [3, 0], [0, 7]]], {"mode": 0}),
    ((2, 3), [[[2, 1], [3, 3]]], {"mode": 1}),
    table="MirrorPad",
)
simple(
    "STRIDED_SLICE",
    f"{ALL} bool",
    "every mask; negative strides; lengths for ends",
    strided(SHAPE, [0, 1, -3, 0], [0, 5, 100, -1], [1, 2, 1, 3], beginMask=1, endMask=1),
    strided(SHAPE, [1, 4, 0, 7], [2, 0, 0, -20], [1, -1, -2, -3], beginMask=4, endMask=4),
    strided(SHAPE, [-1, 2], [0, 3], [1, 1], shrinkAxisMask=3),
    strided(SHAPE, [0, 0, 1], [0, 0, 6], [1, 1, 2], newAxisMask=1, ellipsisMask=2),
    strided((9, 9), [2, 1], [3, 4], [1, 1], offset=True),
    table="StridedSlice",
)
simple("SLICE", f"{ALL} bool", "sizes of -1", (SHAPE, [[0, 1, 2, 3], [-1, 2, -1, 4]], {}))
simple("MATRIX_DIAG", "f32 i8 u8 i32", "", ((2, 3), [], {}))


@case("SLICE STRIDED_SLICE", "f32", "a start that is known only at run time")
def run_time_start(g, name, kind):
    x, start = g.input(kind, (6, 7)), g.indices("i32", (2,), 4)
    if name == "SLICE":
        g.check(g.op(name, [x, start, [3, 2]], same(g, x)))
    else:
        end = g.op("ADD", [start, 1], g.tensor("i32"), "Add")
        masks = {"shrinkAxisMask": 1, "beginMask": 2, "endMask": 2}
        g.check(g.op(name, [x, start, end, [1, 1]], same(g, x), "StridedSlice", **masks))


@case("PADV2", ALL)
def pad_with_value(g, name, kind):
    x = g.input(kind, (3, 4))
    for fill in (g.drawn(kind, (1,), like=x), g.input(kind, (), like=x)):
        g.check(g.op(name, [x, [[1, 0], [2, 3]], fill], same(g, x)))


@case("CONCATENATION", f"{ALL} bool", "any axis; uint8 inputs of other scales")
@case("PACK", ALL, "any axis")
def join(g, name, kind):
    for axis in (0, 1, -1):
        x = g.input(kind, (2, 9, 8))
        like = None if (name, kind) == ("CONCATENATION", "uint8") else x
        inputs = [x, g.input(kind, x.shape, like=like), g.drawn(kind, x.shape, like=like)]
        options = {"valuesCount": 3} if name == "PACK" else {}
        g.check(g.op(name, inputs, same(g, x), name.title(), axis=axis, **options))


@case("SPLIT UNPACK", f"f32 {Q} i32", "any axis")
@case("SPLIT_V", ALL, "any axis; a size of -1")
def split(g, name, kind):
    for axis in (1, -1):
        x = g.input(kind, (2, 3, 3) if name == "UNPACK" else (2, 6, 9))
        results = [same(g, x) for _ in range(3)]
        if name == "UNPACK":
            g.check(g.op(name, [x], results, "Unpack", num=3, axis=axis))
        elif name == "SPLIT":
            g.check(g.op(name, [axis, x], results, "Split", numSplits=3))
        else:
            g.check(g.op(name, [x, [1, -1, 2], axis], results, "SplitV", numSplits=3))


@case("GATHER", f"{ALL} bool", "any axis; batch axes; i32 or i64 indices")
def gather(g, name, kind):
    for axis, batch, shape, index in (
        (0, 0, (3, 2), "i32"),
        (2, 0, (), "i64"),
        (2, 1, (2, 5), "i32"),
    ):
        x = g.input(kind, SHAPE)
        inputs = [x, g.indices(index, shape, SHAPE[axis])]
        g.check(g.op(name, inputs, same(g, x), "Gather", axis=axis, batchDims=batch))


@case("GATHER_ND", f"{ALL} bool", "i32 or i64 indices")
def gather_nd(g, name, kind):
    for shape, index in (((5, 2), "i32"), ((2, 3, 1), "i64"), ((3,), "i32")):
        x = g.input(kind, (4, 6, 5))
        g.check(g.op(name, [x, g.indices(index, shape, 4)], same(g, x)))


@case("SCATTER_ND", "f32 i8 u8 i32 i64 bool", "repeated indices")
def scatter_nd(g, name, kind):
    for indices in (g.indices("i32", (3, 2), 2), [[0, 1], [3, 2], [1, 1]]):
        g.check(g.op(name, [indices, g.input(kind, (3, 5)), [4, 3, 5]], g.tensor(kind)))


@case("SPARSE_TO_DENSE", "f32 i8 u8 i32 i64", "one value or many")
def sparse_to_dense(g, name, kind):
    for indices, shape, values in (([[0, 1], [2, 3]], [3, 4], (2,)), ([1, 4, 5], [7], ())):
        inputs = [indices, shape, g.input(kind, values), g.input(kind, ())]
        g.check(g.op(name, inputs, g.tensor(kind), "SparseToDense"))


@case("SEGMENT_SUM", "f32 i32", "constant segments")
def segment_sum(g, name, kind):
    g.check(g.op(name, [g.input(kind, (5, 3)), [0, 0, 1, 2, 2]], g.tensor(kind)))


@case("DYNAMIC_UPDATE_SLICE", "f32 i8 i32 i64 bool", "starts that must be clamped")
def update_slice(g, name, kind):
    for shape in ((1, 2, 5), (2, 3, 2), (3, 6, 5)):
        inputs = [g.input(kind, (3, 6, 5)), g.input(kind, shape), g.indices("i32", (3,), 6)]
        g.check(g.op(name, inputs, g.tensor(kind)))


@case("ONE_HOT", "f32 i8 u8 i32 i64 bool", "any axis")
def one_hot(g, name, kind):
    for axis in (-1, 0, 1):
        inputs = [g.indices("i32", (3, 4), 7), 5, g.input(kind, ()), g.drawn(kind, ())]
        g.check(g.op(name, inputs, g.tensor(kind), "OneHot", axis=axis))


@case("REVERSE_SEQUENCE", "f32 u8 i16 i32 i64")
def reverse_sequence(g, name, kind):
    for batch, sequence in ((0, 1), (2, 0)):
        x = g.input(kind, (5, 6, 3))
        inputs = [x, g.indices("i32", (x.shape[batch],), 6)]
        g.check(g.op(name, inputs, same(g, x), "ReverseSequence", seqDim=sequence, batchDim=batch))


@case("MATRIX_SET_DIAG", "f32 i8 u8 i32")
def set_diagonal(g, name, kind):
    for shape in ((2, 3, 5), (2, 4, 3)):
        g.check(g.op(name, [g.input(kind, shape), g.input(kind, (2, 3))], g.tensor(kind)))


@case("FILL", "f32 int8 16x8 i32 i64 bool")
def fill(g, name, kind):
    for value in (g.input(kind, ()), g.drawn(kind, ())):
        g.check(g.op(name, [[2, 3], value], same(g, value)))


@case("RANGE", "f32 i32 i64", "constant limits")
def counting(g, name, kind):
    for limits in ((2, 11, 3), (5.5, -4, -2)):
        g.check(g.op(name, [g.constant(kind, limit) for limit in limits], g.tensor(kind)))


@case("SHAPE RANK BROADCAST_ARGS", "i32", "as a result, or as the size of another operator")
def shape_arithmetic(g, name, kind):
    x = g.input("f32", (3, 4, 5))
    if name == "RANK":
        sizes = g.op(
            "PACK", [g.op(name, [x], g.tensor(kind))], g.tensor(kind), "Pack", valuesCount=1
        )
    else:
        sizes = g.op("SHAPE", [x], g.tensor(kind), "Shape", outType=2)
    if name == "BROADCAST_ARGS":
        sizes = g.op(name, [sizes, [2, 1, 4, 1]], g.tensor(kind))
    g.check(sizes)
    first = g.op("STRIDED_SLICE", [sizes, [0], [1], [1]], g.tensor(kind), "StridedSlice")
    doubled = g.op("MUL", [first, np.int32(2)], g.tensor(kind), "Mul")
    shape = g.op("CONCATENATION", [doubled, [-1]], g.tensor(kind, (2,)), "Concatenation")
    g.check(g.op("RESHAPE", [x, shape], same(g, x)))
