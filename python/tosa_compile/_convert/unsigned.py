"""torch-mlir's TOSA takes uint8 for int8, and would give wrong values with no warning.

So it never sees that type. Inside the model, uint8 values are held as int32 wherever that keeps
their meaning, and any other use is refused. Our own import then converts at the model's edge.
"""

import re
from collections.abc import Iterator
from typing import Any

from torch_mlir import ir

from .._command import Error
from . import in_layer

# These only move, choose or compare values, so no result can leave 0 to 255.
_KEEP_VALUES = re.compile(
    r"func\.return|torch\.prim\.ListConstruct|torch\.aten\.(view|reshape|permute|transpose|slice"
    r"|select|squeeze|unsqueeze|flatten|unflatten|cat|broadcast_to|contiguous|clone|flip|maximum"
    r"|minimum|eq|ne|lt|le|gt|ge)(\.\w+)?"
)


def is_unsigned(value: Any) -> bool:
    return bool(re.search(r"\b(ui\d+|quint8)\b", str(value.type)))


def _operations(holder: Any) -> Iterator[Any]:
    for region in holder.regions:
        for block in region:
            for op in block:
                yield op.operation
                yield from _operations(op)


def _keeps_values(op: Any) -> bool:
    if op.name == "torch.aten.to.dtype":
        # From a float, what does not fit is undefined. From an integer, it would have to wrap.
        source = op.operands[0]
        return is_unsigned(source) or bool(re.search(r",(b?f\d+|i1)>", str(source.type)))
    if re.fullmatch(r"torch\.aten\.(add|sub|mul|div)\.(Scalar|Tensor)", op.name):
        return not is_unsigned(op.result)  # PyTorch then widens the operands too.
    return bool(_KEEP_VALUES.fullmatch(op.name))


def _update_type(function: Any) -> None:
    body = function.regions[0].blocks[0]
    results = body.operations[len(body.operations) - 1].operands
    signature = ir.FunctionType.get([v.type for v in body.arguments], [v.type for v in results])
    function.attributes["function_type"] = ir.TypeAttr.get(signature)


def widen(function: Any) -> tuple[list[int], list[int]]:
    """Takes uint8 out of the torch dialect. Returns which inputs and which outputs had it."""
    arguments = function.regions[0].blocks[0].arguments
    values = [value for value in arguments if is_unsigned(value)]
    outputs = []
    for op in _operations(function):
        if not any(map(is_unsigned, [*op.operands, *op.results])):
            continue
        if not _keeps_values(op):
            raise Error(
                f"torch-mlir's TOSA is wrong for uint8, which {op.name.removeprefix('torch.')!r} "
                f"uses{in_layer(op.location)}; cast to int32 or float32 first, or quantise to int8"
            )
        values += filter(is_unsigned, op.results)
        if op.name == "func.return":
            outputs = [index for index, value in enumerate(op.operands) if is_unsigned(value)]
    inputs = [index for index, value in enumerate(arguments) if is_unsigned(value)]
    for value in values:
        value.set_type(ir.Type.parse(re.sub(r"\bui8\b", "si32", str(value.type))))
    _update_type(function)
    return inputs, outputs


def restore(function: Any, inputs: list[int], outputs: list[int]) -> None:
    """Gives those inputs and outputs of the TOSA function their uint8 again."""
    body = function.regions[0].blocks[0]
    end = body.operations[len(body.operations) - 1]

    def as_bytes(value: Any) -> Any:
        return ir.RankedTensorType.get(value.type.shape, ir.IntegerType.get_unsigned(8))

    with function.location:
        for index in inputs:
            value, start = body.arguments[index], ir.InsertionPoint.at_block_begin(body)
            cast = ir.Operation.create("tosa.cast", [value.type], [value], ip=start)
            value.replace_all_uses_except(cast.result, cast.operation)
            value.set_type(as_bytes(value))
        for index in outputs:
            value, last = end.operands[index], ir.InsertionPoint(end)
            cast = ir.Operation.create("tosa.cast", [as_bytes(value)], [value], ip=last)
            end.operands[index] = cast.result
    _update_type(function)
