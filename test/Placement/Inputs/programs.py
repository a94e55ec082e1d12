"""Builds TOSA programs of one op, or of one op and its rescale, with any sizes."""

import math
from typing import NamedTuple


class Value(NamedTuple):
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        if self.element == "shape":
            return f"!tosa.shape<{len(self.shape)}>"
        return f"tensor<{''.join(f'{extent}x' for extent in self.shape)}{self.element}>"


def array(*numbers, element="i64"):
    return f"array<{element}: {', '.join(map(str, numbers))}>"


def flag(value):
    return "true" if value else "false"


class Program:
    """Its last op gives its result."""

    def __init__(self):
        self.arguments, self.lines, self.last = [], [], None

    def input(self, shape, element):
        self.arguments.append(Value(f"%in{len(self.arguments)}", tuple(shape), element))
        return self.arguments[-1]

    def op(self, name, operands, shape, element, **attributes):
        self.last = Value(f"%{len(self.lines)}", tuple(shape), element)
        names = ", ".join(value.name for value in operands)
        types = ", ".join(value.type for value in operands)
        given = ", ".join(f"{key} = {value}" for key, value in attributes.items())
        properties = f"<{{{given}}}> " if given else ""
        self.lines.append(
            f'{self.last.name} = "tosa.{name}"({names}) {properties}: ({types}) -> {self.last.type}'
        )
        return self.last

    def constant(self, shape, element, values=0):
        text = flag(values) if element == "i1" else values
        tensor = Value("", tuple(shape), element).type
        return self.op("const", [], shape, element, values=f"dense<{text}> : {tensor}")

    def operand(self, shape, element, values, constant):
        return self.constant(shape, element, values) if constant else self.input(shape, element)

    def extents(self, *numbers):
        values = f"dense<{list(numbers)}> : tensor<{len(numbers)}xindex>"
        return self.op("const_shape", [], numbers, "shape", values=values)

    def rescale(self, value, to, multiplier=1 << 30, shift=34, zp=(0, 0), **options):
        wide = options.get("scale32", value.element != "i48")
        channels = value.shape[-1] if options.get("per_channel") else 1
        operands = [
            value,
            self.constant([channels], "i32" if wide else "i16", multiplier >> (0 if wide else 16)),
            self.constant([channels], "i8", shift),
            self.constant([1], value.element, zp[0]),
            self.constant([1], to, zp[1]),
        ]
        attributes = {
            key: flag(options.get(key))
            for key in ("per_channel", "input_unsigned", "output_unsigned")
        }
        mode = f"#tosa.rounding_mode<{options.get('mode', 'SINGLE_ROUND')}>"
        return self.op(
            "rescale",
            operands,
            value.shape,
            to,
            scale32=flag(wide),
            rounding_mode=mode,
            **attributes,
        )

    def text(self, name="main"):
        arguments = ", ".join(f"{value.name}: {value.type}" for value in self.arguments)
        head = f"func.func @{name}({arguments}) -> {self.last.type} {{"
        return "\n".join([head, *self.lines, f"return {self.last.name} : {self.last.type}", "}\n"])


def convolution(op="conv2d", types=("i8", "i8"), kernel=(1, 1), channels=(8, 8), **options):
    """`size` is the output's, or the input's for a transposed convolution."""
    p = Program()
    axes = len(kernel)
    size, batch = options.get("size", (2,) * axes), options.get("batch", 1)
    stride, dilation = options.get("stride", (1,) * axes), options.get("dilation", (1,) * axes)
    pad = options.get("pad", 0)
    other = [
        (n - 1) * s + (k - 1) * d + 1 - 2 * pad
        for n, s, k, d in zip(size, stride, kernel, dilation, strict=True)
    ]
    total = "i48" if types[0] == "i16" else "i32"
    attributes = {"stride": array(*stride), "acc_type": total}
    if op == "transpose_conv2d":
        size, other = other, size
        attributes["out_pad"] = array(*[-pad] * 4)
    else:
        attributes |= {"pad": array(*[pad] * 2 * axes), "dilation": array(*dilation)}
    depthwise = op == "depthwise_conv2d"
    outputs = math.prod(channels) if depthwise else channels[1]
    weights = (*kernel, *channels) if depthwise else (outputs, *kernel, channels[0])
    runtime = options.get("runtime", ())
    operands = [
        p.input((batch, *other, channels[0]), types[0]),
        p.operand(weights, types[1], options.get("weight", 1), "weight" not in runtime),
        p.operand([outputs], total, options.get("bias", 1), "bias" not in runtime),
        p.constant([1], types[0]),
        p.constant([1], types[1], options.get("weight_zp", 0)),
    ]
    result = p.op(op, operands, (batch, *size, outputs), total, **attributes)
    if options.get("rescaled", True):
        p.rescale(result, types[0])
    return p


def pool(op, kernel=(2, 2), stride=(1, 1), pad=0, element="i8", size=(2, 2), batch=1, channels=4):
    p = Program()
    extents = [(n - 1) * s + k - 2 * pad for n, s, k in zip(size, stride, kernel, strict=True)]
    operands = [p.input((batch, *extents, channels), element)]
    attributes = {"kernel": array(*kernel), "stride": array(*stride), "pad": array(*[pad] * 4)}
    if op == "avg_pool2d":
        operands += [p.constant([1], element)] * 2
        attributes["acc_type"] = "i32"
    p.op(op, operands, (batch, *size, channels), element, **attributes)
    return p


def matmul(element="i8", n=1, h=4, c=8, w=4, zp=0, rescaled=True):
    p = Program()
    operands = [p.input((n, h, c), element), p.input((n, c, w), element)]
    zero = p.constant([1], element, zp)
    result = p.op(
        "matmul", [*operands, zero, zero], (n, h, w), {"i8": "i32", "i16": "i48"}[element]
    )
    if rescaled:
        p.rescale(result, element)
    return p


def elementwise(op, element="i32", result=None, shape=(1, 4, 4, 8), other=None, **attributes):
    p = Program()
    operands = [p.input(shape, element)]
    if op == "select":
        operands.insert(0, p.input(shape, "i1"))
    if op == "negate":
        operands += [p.constant([1], element)] * 2
    elif op == "table":
        entries = 256 if element == "i8" else 513
        operands.append(p.constant([entries], element, [n % 100 for n in range(entries)]))
    elif op == "clamp":
        attributes = {"min_val": f"-3 : {element}", "max_val": f"9 : {element}"}
    elif op not in ("abs", "bitwise_not", "cast", "clz", "identity", "logical_not"):
        operands.append(p.input(other or shape, element))
    if op == "mul":
        operands.append(p.constant([1], "i8", attributes.pop("shift", 0)))
    p.op(op, operands, shape, result or element, **attributes)
    return p


def rescale(element, to, shape=(1, 4, 4, 8), **options):
    p = Program()
    p.rescale(p.input(shape, element), to, **options)
    return p


def along_axis(op, element="i8", shape=(1, 4, 4, 8), axis=-1):
    p = Program()
    axis %= len(shape)
    extent = {"argmax": [], "concat": [2 * shape[axis]], "reverse": [shape[axis]]}.get(op, [1])
    operands = [p.input(shape, element) for _ in range(2 if op == "concat" else 1)]
    result = (*shape[:axis], *extent, *shape[axis + 1 :])
    p.op(op, operands, result, "i32" if op == "argmax" else element, axis=f"{axis} : i32")
    return p


def movement(op, element="i8", shape=(1, 4, 4, 8), perms=None):
    p = Program()
    operands, attributes, rank = [p.input(shape, element)], {}, len(shape)
    if op == "pad":
        operands += [p.extents(*[1] * 2 * rank), p.constant([1], element, 1)]
        result = [extent + 2 for extent in shape]
    elif op == "slice":
        result = [max(1, extent - 1) for extent in shape]
        operands += [p.extents(*[min(1, extent - 1) for extent in shape]), p.extents(*result)]
    elif op == "tile":
        operands.append(p.extents(*[2] * rank))
        result = [2 * extent for extent in shape]
    elif op == "reshape":
        result = [math.prod(shape)]
        operands.append(p.extents(*result))
    else:
        perms = perms or list(reversed(range(rank)))
        result, attributes = (
            [shape[axis] for axis in perms],
            {"perms": array(*perms, element="i32")},
        )
    p.op(op, operands, result, element, **attributes)
    return p


def indexed(op, element="i8", n=1, k=8, w=4, c=4):
    p = Program()
    operands = [p.input((n, k, c), element), p.input((n, w), "i32")]
    if op == "scatter":
        operands.append(p.input((n, w, c), element))
    p.op(op, operands, (n, k if op == "scatter" else w, c), element)
    return p


def resize(mode, scale=(2, 1, 2, 1), offset=(0, 0), border=(0, 0), element="i8", **options):
    p = Program()
    shape = options.get("shape", (1, 5, 5, 8))
    size = [
        ((shape[1 + axis] - 1) * scale[2 * axis] - offset[axis] + border[axis])
        // scale[2 * axis + 1]
        + 1
        for axis in (0, 1)
    ]
    operands = [p.input(shape, element), p.extents(*scale), p.extents(*offset), p.extents(*border)]
    total = {"i8": "i32", "i16": "i48"}[element] if mode == "BILINEAR" else element
    result = p.op(
        "resize", operands, (shape[0], *size, shape[3]), total, mode=f"#tosa.resize_mode<{mode}>"
    )
    if options.get("rescaled", mode == "BILINEAR"):
        divide = (scale[0] * scale[2]).bit_length() - 1
        shift = options.get("shift", divide + (14 if total == "i48" else 30))
        p.rescale(result, element, options.get("multiplier", 1 << 30), shift)
    return p
