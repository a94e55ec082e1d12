"""Prepares an ONNX model for torch-mlir's importer."""

import os
from collections.abc import Sequence
from typing import Any

from .._command import Error, format_shape
from .._tensors import Shape
from . import needing

with needing("onnx", "an ONNX model"):
    import onnx
    from onnx import external_data_helper
    from torch_mlir.extras import onnx_importer

    from . import to_tosa

_OLDEST_OPSET = 17
_TYPES = {"BOOL": "i1", "FLOAT": "f32", "DOUBLE": "f64", "FLOAT16": "f16", "BFLOAT16": "bf16",
          "FLOAT8E4M3FN": "f8E4M3FN", "FLOAT8E5M2": "f8E5M2"}  # fmt: skip


def _read(path: str) -> Any:
    """The graph, without the weights that other files hold."""
    model = onnx.load(path, format="protobuf", load_external_data=False)
    # Older exporters list each weight as an input too.
    weights = {weight.name for weight in model.graph.initializer}
    inputs = [value for value in model.graph.input if value.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)
    return model


def _shape(value: Any) -> Shape | None:
    if not value.type.tensor_type.HasField("shape"):
        return None
    sizes = value.type.tensor_type.shape.dim
    return tuple(
        s.dim_value if s.HasField("dim_value") and s.dim_value >= 0 else None for s in sizes
    )


def describe(path: str) -> dict[str, Any]:
    """What `--emit=signature` would write."""

    def tensor(value: Any) -> dict[str, Any]:
        name = onnx.TensorProto.DataType.Name(value.type.tensor_type.elem_type)
        element = _TYPES.get(name) or name.lower().replace("int", "i")
        return {"name": value.name, "shape": _shape(value), "type": element}

    graph = _read(path).graph
    return {"inputs": [*map(tensor, graph.input)], "outputs": [*map(tensor, graph.output)]}


def _pin(graph: Any, shapes: Sequence[Shape]) -> None:
    """A size that one input gives a name holds wherever the name is used."""
    if len(shapes) > len(graph.input):
        raise Error(
            f"there are {len(shapes)} shapes for {len(graph.input)} inputs; give one for each"
        )
    named: dict[str, int] = {}
    for value, shape in zip(graph.input, shapes, strict=False):
        if _shape(value) is None:
            value.type.tensor_type.shape.SetInParent()
            for _ in shape:
                value.type.tensor_type.shape.dim.add()
        own = _shape(value) or ()
        pairs = zip(own, shape, strict=False)
        if len(own) != len(shape) or any(None not in p and p[0] != p[1] for p in pairs):
            raise Error(
                f"input {value.name!r} has the shape {format_shape(own)}, "
                f"not {format_shape(shape)}; check the order of the shapes"
            )
        for dim, size in zip(value.type.tensor_type.shape.dim, shape, strict=True):
            if size is not None:
                named.setdefault(dim.dim_param, size)
                dim.dim_value = size
    named.pop("", None)

    for value in graph.input:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_param in named:
                dim.dim_value = named[dim.dim_param]
        own = _shape(value) or ()
        if _shape(value) is None or None in own:
            sizes = value.type.tensor_type.shape.dim
            shown = "x".join(s.dim_param or str(n or "?") for s, n in zip(sizes, own, strict=True))
            raise Error(
                f"input {value.name!r} has the open shape [{shown}], and torch-mlir needs every "
                "size; give --input-shape for each input"
            )
    # Inference finds these again, from the sizes above.
    del graph.value_info[:]
    for value in graph.output:
        for dim in value.type.tensor_type.shape.dim:
            if dim.dim_value <= 0:
                dim.Clear()


def _quantise_to_int8(graph: Any) -> None:
    """Moves uint8 quantisation down by 128, which changes no value; see unsigned.py.

    This holds if each such tensor goes only from a weight or a QuantizeLinear to a
    DequantizeLinear, and each of those has its zero point as a weight.
    """
    weights = {w.name: w for w in graph.initializer if w.data_type == onnx.TensorProto.UINT8}
    held = set(weights)
    for node in graph.node:
        if node.op_type == "QuantizeLinear" and node.input[-1] in weights:
            held.update(node.output)
    for node in graph.node:
        is_pair = node.op_type in ("QuantizeLinear", "DequantizeLinear") and len(node.input) == 3
        used = held.intersection(node.input)
        whole = is_pair and node.input[2] in weights
        whole &= node.op_type == "QuantizeLinear" or held.issuperset(node.input[:1])
        if (used and not whole) or any(
            a.HasField("g") or a.name == "output_dtype" for a in node.attribute
        ):
            return
    if held.isdisjoint(value.name for value in graph.output):
        for name, weight in weights.items():
            moved = (onnx.numpy_helper.to_array(weight).astype("int16") - 128).astype("int8")
            weight.CopyFrom(onnx.numpy_helper.from_array(moved, name))


def to_mlir(path: str, shapes: Sequence[Shape]) -> tuple[Any, list[str]]:
    """The model in the torch dialect, and the other files that hold its weights."""
    model = _read(path)
    _pin(model.graph, shapes)
    folder = os.path.dirname(path)
    tensors = external_data_helper._get_all_tensors(model)
    files = {
        os.path.join(folder, external_data_helper.ExternalDataInfo(tensor).location)
        for tensor in tensors
        if external_data_helper.uses_external_data(tensor)
    }
    onnx.load_external_data_for_model(model, folder or ".")

    _quantise_to_int8(model.graph)
    if any(s.domain in ("", "ai.onnx") and s.version < _OLDEST_OPSET for s in model.opset_import):
        model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)
    for node in model.graph.node:
        node.name = node.name or node.output[0]
    model = onnx.shape_inference.infer_shapes(model, data_prop=True)

    graph = onnx_importer.ModelInfo(model)
    module = graph.create_module(context=to_tosa.new_context()).operation
    onnx_importer.NodeImporter.define_function(graph.main_graph, module).import_all()
    to_tosa.name_ports(
        module,
        [value.name for value in model.graph.input],
        [value.name for value in model.graph.output],
    )
    return module, sorted(files)
