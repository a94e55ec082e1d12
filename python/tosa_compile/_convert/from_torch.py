"""Prepares a PyTorch model for torch-mlir's importer."""

import warnings
from collections.abc import Sequence
from typing import Any

from .._command import Error
from .._tensors import Shape
from . import first_line, needing

with needing("torch", "a PyTorch model"):
    import torch
    from torch_mlir import ir
    from torch_mlir.extras import fx_importer
    from torch_mlir.extras.fx_decomp_util import get_decomposition_table

    from . import to_tosa

_TYPES = {"bool": "i1", "bfloat16": "bf16", "float8_e4m3fn": "f8E4M3FN", "float8_e5m2": "f8E5M2"}


def load(path: str) -> Any:
    with open(path, "rb") as file:
        return torch.export.load(file)


def _trace(module: Any, arguments: Sequence[Any], keywords: Any = None) -> Any:
    try:
        return torch.export.export(module, tuple(arguments), keywords)
    except Exception as error:
        raise Error(
            f"torch.export cannot trace the model: {first_line(error)}; "
            "check the example inputs, and that no branch depends on a tensor's values"
        ) from error


def export(model: Any, examples: Sequence[Any]) -> Any:
    """Traces a module as `eval` would leave it, and leaves it as it was."""
    if isinstance(model, torch.export.ExportedProgram):
        return model
    if not examples:
        raise Error("a module needs example inputs; give them after it, as in compile(module, x)")
    modes = {layer: layer.training for layer in model.modules()}
    try:
        for layer in modes:
            layer.training = False
        # Tracing would take one tensor that is given twice for one input.
        return _trace(model, [torch.as_tensor(example).detach().clone() for example in examples])
    finally:
        for layer, mode in modes.items():
            layer.training = mode


def _inputs(program: Any) -> list[Any]:
    """The nodes of the tensors that a call gives. Any other argument was traced as a constant."""
    names = set(program.graph_signature.user_inputs)
    nodes = [
        node for node in program.graph.nodes if node.op == "placeholder" and node.name in names
    ]
    return [node for node in nodes if isinstance(node.meta.get("val"), torch.Tensor)]


def _shape(node: Any) -> Shape:
    return tuple(size if isinstance(size, int) else None for size in node.meta["val"].shape)


def describe(program: Any) -> dict[str, Any]:
    """What `--emit=signature` would write."""

    def tensor(node: Any, name: str = "") -> dict[str, Any]:
        dtype = str(node.meta["val"].dtype).removeprefix("torch.")
        element = _TYPES.get(dtype) or dtype.replace("float", "f").replace("int", "i")
        return {"name": name, "shape": _shape(node), "type": element}

    results = program.graph.output_node().args[0]
    if not all(isinstance(getattr(node, "meta", {}).get("val"), torch.Tensor) for node in results):
        raise Error("the model returns something that is not a tensor; return only tensors")
    return {
        "inputs": [tensor(node, node.name) for node in _inputs(program)],
        "outputs": [tensor(node) for node in results],
    }


def _pin(program: Any, shapes: Sequence[Shape]) -> Any:
    """Traces a program with open sizes again, since torch-mlir has little TOSA for those."""
    inputs = _inputs(program)
    if all(None not in _shape(node) for node in inputs):
        return program
    pinned = {}
    for index, node in enumerate(inputs):
        given = shapes[index] if index < len(shapes) else _shape(node)
        shape = [
            own if size is None else size for size, own in zip(given, _shape(node), strict=False)
        ]
        if None in shape:
            raise Error(
                f"input {node.name!r} has an open size, and torch-mlir needs every one; "
                "give --input-shape for each input"
            )
        pinned[node.name] = torch.zeros(shape, dtype=node.meta["val"].dtype)
    flat = [pinned.get(name, name) for name in program.graph_signature.user_inputs]
    return _trace(
        program.module(), *torch.utils._pytree.tree_unflatten(flat, program.call_spec.in_spec)
    )


class _LayerNames(fx_importer.ContextCache):
    """Locates each op by its layer. A line of PyTorch's own source would say little."""

    def get_node_location(self, node: Any) -> Any:
        layers = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
        return ir.Location.name(layers[-1] if layers and layers[-1] else node.name, context=self._c)


def to_mlir(program: Any, shapes: Sequence[Shape]) -> Any:
    """The model in the torch dialect."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # PyTorch's, about its own code.
        # This also makes a copy, which the importer may change.
        program = _pin(program, shapes).run_decompositions(get_decomposition_table())
    signature = program.graph_signature
    if changed := [
        *signature.buffers_to_mutate.values(),
        *signature.user_inputs_to_mutate.values(),
    ]:
        raise Error(
            f"the model changes {changed[0]!r} in place, which torch-mlir cannot express; "
            "call eval() before exporting, or return the new value"
        )
    inputs = _inputs(program)
    for node in list(program.graph.nodes):
        if (
            node.op == "placeholder"
            and not isinstance(node.meta.get("val"), torch.Tensor)
            and not node.users
        ):
            program.graph.erase_node(node)
    # The importer looks for buffers only here, where those that are not persistent are missing.
    program._state_dict = {**program.constants, **program.state_dict}

    importer = fx_importer.FxImporter(context=to_tosa.new_context())
    importer._cc = _LayerNames(importer._c, py_attr_tracker=importer._py_attr_tracker)
    importer.import_frozen_program(program)
    module = importer.module.operation
    to_tosa.name_ports(module, [node.name for node in inputs], [])
    return module
