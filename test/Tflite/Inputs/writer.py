"""Builds .tflite files with LiteRT's own schema, and draws their weights and inputs."""

from dataclasses import dataclass, field

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

# A kind is a type with or without a scale.
QUANTISED = {"int8": "int8", "uint8": "uint8", "16x8": "int16"}
PLAIN = {"f16": "float16", "f32": "float32", "i8": "int8", "u8": "uint8", "i16": "int16"}
PLAIN |= {"u16": "uint16", "i32": "int32", "u32": "uint32", "i64": "int64", "bool": "bool"}
DTYPES = QUANTISED | PLAIN | {"complex": "complex64", "hybrid": "float32", "f64": "float64"}
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)
SAME, VALID = range(2)


@dataclass
class Tensor:
    index: int
    kind: str
    shape: tuple
    scale: float | np.ndarray | None = None
    zero: int = 0


@dataclass
class Graph:
    """One graph of a model. Graph 0 takes each `input` and gives each `check`."""

    model: "Model"
    index: int
    table: schema.SubGraphT = field(default_factory=schema.SubGraphT)

    def __post_init__(self):
        self.random = self.model.random
        self.table.tensors, self.table.operators = [], []
        self.table.inputs, self.table.outputs = [], []

    def tensor(self, kind, shape=(), scale=None, zero=None, *, like=None, span=8.0, name=None):
        """A quantised one has a random scale and zero point, and covers about `span`."""
        if like:
            scale, zero = like.scale, like.zero
        if kind in QUANTISED:
            limits = np.iinfo(DTYPES[kind])
            if scale is None:
                scale = span * self.random.uniform(0.6, 1.4) / (limits.max - limits.min)
            if zero is None:
                zero = 0 if kind == "16x8" else limits.min + self.random.integers(64, 192)
        table = schema.TensorT()
        table.name = name or f"t{len(self.table.tensors)}"
        table.shape = list(shape)
        table.type = getattr(schema.TensorType, DTYPES.get(kind, kind).upper())
        if scale is not None:
            table.quantization = schema.QuantizationParametersT()
            table.quantization.scale = np.atleast_1d(scale).astype(np.float32)
            table.quantization.zeroPoint = np.full(np.size(scale), zero or 0, np.int64)
        self.table.tensors.append(table)
        return Tensor(len(self.table.tensors) - 1, kind, tuple(shape), scale, int(zero or 0))

    def __getitem__(self, tensor):
        return self.table.tensors[tensor.index]

    def draw(self, kind, shape):
        """Never 0, unless the type is too narrow to leave it out."""
        dtype = np.dtype(DTYPES[kind])
        if dtype.kind == "b":
            return self.random.integers(0, 2, shape).astype(dtype)
        if kind in QUANTISED or dtype.itemsize == 1:
            limits = np.iinfo(dtype)
            return self.random.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        sign = 1 if dtype.kind == "u" else self.random.choice([-1, 1], shape)
        if dtype.kind != "f":
            return np.asarray(self.random.integers(1, 33, shape) * sign, dtype)
        quarters = self.random.integers(1, 17, shape) / 4
        mixed = np.where(
            self.random.random(shape) < 0.3, quarters, self.random.uniform(0.1, 4, shape)
        )
        return np.asarray(mixed * sign, dtype)

    def input(self, kind, shape, *args, values=None, **options):
        """`values` maps what was drawn to what the input gets."""
        tensor = self.tensor(kind, shape, *args, **options)
        self.table.inputs.append(tensor.index)
        if self.index == 0:
            change = values or (lambda drawn: drawn)
            self.model.sources.append(
                lambda: np.asarray(change(self.draw(kind, shape)), DTYPES[kind])
            )
        return tensor

    def indices(self, kind, shape, limit):
        return self.input(kind, shape, values=lambda _: self.random.integers(0, limit, shape))

    def store(self, tensor, data):
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(np.ascontiguousarray(data).tobytes(), np.uint8)
        self.model.table.buffers.append(buffer)
        self[tensor].buffer = len(self.model.table.buffers) - 1
        return tensor

    def constant(self, kind, values, *args, **options):
        data = np.asarray(values, DTYPES[kind])
        return self.store(self.tensor(kind, data.shape, *args, **options), data)

    def drawn(self, kind, shape, *args, **options):
        return self.constant(kind, self.draw(kind, shape), *args, **options)

    def variable(self, kind, shape, *args, **options):
        tensor = self.tensor(kind, shape, *args, **options)
        self[tensor].isVariable = True
        self.model.stateful = True
        return tensor

    def op(self, name, inputs, outputs, table=None, /, **options):
        """Lists and numbers among `inputs` become i32 constants. `table` names the options."""
        codes = self.model.table.operatorCodes
        code = schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        code.customCode = None if hasattr(schema.BuiltinOperator, name) else name
        code.version = 2 if name == "BROADCAST_TO" else 1
        codes.append(code)
        op = schema.OperatorT()
        op.opcodeIndex = len(codes) - 1
        op.inputs = [
            -1 if x is None else (x if isinstance(x, Tensor) else self.constant("i32", x)).index
            for x in inputs
        ]
        op.outputs = [x.index for x in (outputs if isinstance(outputs, list) else [outputs])]
        if table:
            fields = getattr(schema, f"{table}OptionsT")()
            assert set(options) <= set(vars(fields)), (table, options)
            vars(fields).update(options)
            if code := getattr(schema.BuiltinOptions, f"{table}Options", None):
                op.builtinOptionsType, op.builtinOptions = code, fields
            else:
                op.builtinOptions2Type = getattr(schema.BuiltinOptions2, f"{table}Options")
                op.builtinOptions2 = fields
        self.table.operators.append(op)
        self.model.last = f"{name} {options}"
        return outputs

    def check(self, tensors, steps=0):
        """Makes `tensors` outputs. Integers may differ from LiteRT's by `steps`."""
        for tensor in tensors if isinstance(tensors, list) else [tensors]:
            self.table.outputs.append(tensor.index)
            if self.index == 0:
                self.model.checks.append((self.model.kind, steps, self.model.last))


class Model:
    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.table = schema.ModelT()
        self.table.version = 3
        self.table.buffers, self.table.operatorCodes = [schema.BufferT()], []
        self.table.subgraphs = []
        self.sources, self.checks = [], []
        self.stateful, self.kind, self.last = False, "", ""
        self.uses_default_kernels = False
        self.main = self.graph()

    def graph(self):
        graph = Graph(self, len(self.table.subgraphs))
        self.table.subgraphs.append(graph.table)
        return graph

    def open_first_axes(self):
        for index in self.main.table.inputs:
            tensor = self.main.table.tensors[index]
            tensor.shapeSignature = [-1, *tensor.shape[1:]] if len(tensor.shape) > 1 else None

    def draw_inputs(self):
        return [source() for source in self.sources]

    def serialize(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.table.Pack(builder), b"TFL3")
        return bytes(builder.Output())
