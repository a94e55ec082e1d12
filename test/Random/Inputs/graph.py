"""Builds TOSA graphs as generic MLIR text, which both we and Arm's tools read."""

from dataclasses import dataclass, field

import numpy as np

NUMPY_TYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i48": np.int64,
    "f32": np.float32,
}


@dataclass(eq=False)
class Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str
    users: int = 0

    @property
    def type(self) -> str:
        if self.dtype == "shape":
            return f"!tosa.shape<{self.shape[0]}>"
        return "tensor<" + "".join(f"{size}x" for size in self.shape) + f"{self.dtype}>"

    @property
    def is_float(self) -> bool:
        return self.dtype == "f32"


def types(tensors: list[Tensor]) -> str:
    return ", ".join(tensor.type for tensor in tensors)


def array(*values: int, dtype: str = "i64") -> str:
    return f"array<{dtype}: {', '.join(map(str, values))}>"


def boolean(value: bool) -> str:
    return "true" if value else "false"


@dataclass
class Graph:
    """One graph. Its value names start with `name`, so many can share a function."""

    name: str
    rng: np.random.Generator
    lines: list[str] = field(default_factory=list)
    inputs: list[tuple[Tensor, np.ndarray]] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)
    # How many regions are open. A region sees only its own arguments.
    depth: int = 0

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def input(self, data: np.ndarray, dtype: str) -> Tensor:
        if self.depth:
            return self.constant(data, dtype)
        tensor = Tensor(f"%{self.name}_in{len(self.inputs)}", data.shape, dtype)
        self.inputs.append((tensor, data.astype(NUMPY_TYPES[dtype])))
        return tensor

    def op(self, name: str, operands: list[Tensor], shape, dtype: str, **attributes) -> Tensor:
        result = Tensor(f"%{self.name}_{len(self.lines)}", tuple(map(int, shape)), dtype)
        for operand in operands:
            operand.users += 1
        listed = ", ".join(f"{key} = {value}" for key, value in attributes.items())
        self.lines.append(
            f'{result.name} = "tosa.{name}"({", ".join(o.name for o in operands)})'
            + (f" <{{{listed}}}>" if listed else "")
            + f" : ({types(operands)}) -> {result.type}"
        )
        return result

    def control(self, name: str, operands: list[Tensor], carried: int, *regions) -> Tensor:
        """An op with regions. They take its last `carried` operands, whose types it returns.

        Each of `regions` maps arguments to what it yields. Gives the last result.
        """
        passed = operands[-carried:]
        result = f"%{self.name}_{len(self.lines)}"
        names = ", ".join(operand.name for operand in operands)
        self.lines.append(f'{result}:{carried} = "tosa.{name}"({names}) ({{')
        self.depth += 1
        for region in regions:
            prefix = f"%{self.name}_{len(self.lines)}_"
            arguments = [Tensor(f"{prefix}{i}", x.shape, x.dtype) for i, x in enumerate(passed)]
            self.lines.append(f"^bb0({', '.join(f'{x.name}: {x.type}' for x in arguments)}):")
            values = region(*arguments)
            yielded = ", ".join(value.name for value in values)
            self.lines += [f'"tosa.yield"({yielded}) : ({types(values)}) -> ()', "}, {"]
        self.depth -= 1
        self.lines[-1] = f"}}) : ({types(operands)}) -> ({types(passed)})"
        passed[-1].users += 1
        return Tensor(f"{result}#{carried - 1}", passed[-1].shape, passed[-1].dtype)

    def constant(self, values, dtype: str) -> Tensor:
        data = np.atleast_1d(values).astype(NUMPY_TYPES[dtype])
        text = data.tolist() if data.size <= 4 else f'"0x{data.tobytes().hex()}"'
        if dtype == "f32" and data.size <= 4:
            text = str(np.vectorize(hex)(data.view(np.uint32)).tolist()).replace("'", "")
        elif dtype == "i48":
            text = data.tolist()
        kind = Tensor("", data.shape, dtype).type
        return self.op("const", [], data.shape, dtype, values=f"dense<{text}> : {kind}")

    def extents(self, values) -> Tensor:
        values = [int(value) for value in values]
        literal = f"dense<{values}> : tensor<{len(values)}xindex>"
        return self.op("const_shape", [], [len(values)], "shape", values=literal)

    def elementwise(self, name: str, *operands: Tensor, dtype=None, **attributes) -> Tensor:
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
        return self.op(name, list(operands), shape, dtype or operands[-1].dtype, **attributes)

    def mul(self, left: Tensor, right: Tensor, shift: int = 0) -> Tensor:
        shape = np.broadcast_shapes(left.shape, right.shape)
        dtype = "f32" if left.is_float else "i32"
        return self.op("mul", [left, right, self.constant(shift, "i8")], shape, dtype)

    def reduce(self, name: str, x: Tensor, axis: int) -> Tensor:
        shape = [1 if index == axis else size for index, size in enumerate(x.shape)]
        return self.op(f"reduce_{name}", [x], shape, x.dtype, axis=f"{axis} : i32")

    def reshape(self, x: Tensor, shape) -> Tensor:
        return self.op("reshape", [x, self.extents(shape)], shape, x.dtype)

    def transpose(self, x: Tensor, order) -> Tensor:
        shape = [x.shape[axis] for axis in order]
        return self.op("transpose", [x], shape, x.dtype, perms=array(*order, dtype="i32"))

    def slice(self, x: Tensor, start, size) -> Tensor:
        return self.op("slice", [x, self.extents(start), self.extents(size)], size, x.dtype)

    def pad(self, x: Tensor, padding, value) -> Tensor:
        shape = np.add(x.shape, np.reshape(padding, (-1, 2)).sum(axis=1))
        operands = [x, self.extents(padding), self.constant(value, x.dtype)]
        return self.op("pad", operands, shape, x.dtype)


def module(graphs: list[Graph]) -> str:
    """One function that holds all of `graphs`, side by side."""
    inputs = [tensor for graph in graphs for tensor, _ in graph.inputs]
    outputs = [tensor for graph in graphs for tensor in graph.outputs]
    arguments = ", ".join(f"{tensor.name}: {tensor.type}" for tensor in inputs)
    body = "".join(f"  {line}\n" for graph in graphs for line in graph.lines)
    result = f"  return {', '.join(tensor.name for tensor in outputs)} : {types(outputs)}\n"
    return f"func.func @main({arguments}) -> ({types(outputs)}) {{\n{body}{result}}}\n"
