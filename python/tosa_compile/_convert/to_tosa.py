"""Runs torch-mlir's pipelines, and says in one line where they stop."""

import re
from collections.abc import Sequence
from typing import Any

from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.passmanager import PassManager

from .._command import Error
from . import in_layer, unsigned

_FROM_ONNX = "torch-onnx-to-torch-backend-pipeline"
_FROM_TORCH = (
    "func.func(torch-match-quantized-custom-ops),torchdynamo-export-to-torch-backend-pipeline"
)
_TO_TOSA = "torch-backend-to-tosa-backend-pipeline"
_PORTS = {"arg_attrs": "tosac.inputs", "res_attrs": "tosac.outputs"}


def new_context() -> Any:
    context = ir.Context()
    torch_dialect.register_dialect(context)
    return context


def read(path: str) -> Any:
    with open(path, "rb") as file:
        return ir.Module.parse(file.read(), new_context()).operation


def name_ports(module: Any, inputs: Sequence[str], outputs: Sequence[str]) -> None:
    """The names wait on the module, since the pipelines write the function anew."""
    with module.context:
        for key, names in zip(_PORTS.values(), (inputs, outputs), strict=True):
            module.attributes[key] = ir.ArrayAttr.get(
                [ir.DictAttr.get({"tosac.name": ir.StringAttr.get(name)}) for name in names]
            )


def _explain(diagnostic: Any) -> str:
    message = diagnostic.message
    where = in_layer(diagnostic.location)
    op = re.search(r'name = "(onnx\.\w+)"|"torch\.operator"\(.*?name = "([\w.]+)"', message)
    op = op or re.search(r"'(torch\.[\w.]+)'", message)
    if op and "failed to legalize" in message:
        name = op[op.lastindex or 0].removeprefix("torch.")
        cause = f"torch-mlir has no TOSA for {name!r}{where}"
    else:
        cause = f"torch-mlir stopped{where}: {message.splitlines()[0].split(': %')[0][:200]}"
    return f"{cause}; write that layer with other operators, or leave it out of the model"


def _run(pipeline: str, module: Any) -> Any:
    """Returns the model's function, which may be a new one."""
    try:
        PassManager.parse(f"builtin.module({pipeline})").run(module)
    except ir.MLIRError as error:
        if not error.error_diagnostics:
            raise
        # A pattern's own complaint may come first, but the conversion's names the op.
        named = [d for d in error.error_diagnostics if "failed to legalize" in d.message]
        raise Error(_explain((named or error.error_diagnostics)[0])) from None
    return next(op for op in module.regions[0].blocks[0] if "sym_visibility" not in op.attributes)


def lower(module: Any, from_onnx: bool) -> None:
    """Turns the torch dialect into TOSA, in place."""
    with module.context:
        unsigned_ports = unsigned.widen(_run(_FROM_ONNX if from_onnx else _FROM_TORCH, module))
        function = _run(_TO_TOSA, module)
        unsigned.restore(function, *unsigned_ports)

        counts = len(function.type.inputs), len(function.type.results)
        for (own, kept), count in zip(_PORTS.items(), counts, strict=True):
            if count and len(module.attributes[kept]) == count:
                function.attributes[own] = module.attributes[kept]
        for holder in module, function:
            for key in list(holder.attributes):
                if key.startswith("torch.") or key in _PORTS.values():
                    del holder.attributes[key]
