"""Compares real .tflite files with LiteRT's reference kernels, over successive calls.

    compare_files.py [--cut=OPERATOR] FILE...

A file of several signatures is run by its first. With --cut, both stop before that operator.
"""

import argparse
import tempfile
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from compare import OpResolverType, run_litert, run_many

CALLS = 8
# For a whole model: steps of an integer or dequantised result, and otherwise a share of its range.
# A model that magnifies rounding errors may differ by twice as much as LiteRT does from itself.
STEPS, FLOAT_ERROR, HYBRID_ERROR = 2, 1e-4, 0.05
TYPES = {code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()}
OPERATORS = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def get_name(model, op):
    code = model.operatorCodes[op.opcodeIndex]
    builtin = OPERATORS[max(code.builtinCode, code.deprecatedBuiltinCode)]
    return code.customCode.decode() if builtin == "CUSTOM" else builtin


def cut_before(model, name):
    """Leaves LiteRT the graph that the compiler makes for --cut."""
    graph = model.subgraphs[0]
    (op,) = (op for op in graph.operators if get_name(model, op) == name)
    taken = [
        index for index in op.inputs if model.buffers[graph.tensors[index].buffer].data is None
    ]
    graph.outputs = taken + [index for index in graph.outputs if index not in op.outputs]
    graph.operators.remove(op)
    model.operatorCodes[op.opcodeIndex] = model.operatorCodes[graph.operators[0].opcodeIndex]


def draw(tensor, random):
    dtype, shape = np.dtype(TYPES[tensor.type]), tuple(tensor.shape)
    if dtype.kind == "f":
        return random.random(shape).astype(dtype)
    limits = (np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.itemsize <= 2 else (0, 1)
    return random.integers(*limits, shape, dtype, endpoint=True)


def get_spread(data, calls, expected):
    """How far LiteRT's optimised kernels are from its reference ones, as a share of the range."""
    optimised = run_litert(data, calls, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    pairs = [
        pair
        for results in zip(optimised, expected, strict=True)
        for pair in zip(*results, strict=True)
    ]
    return max(
        (abs(x - y).max() / abs(y).max() for x, y in pairs if y.dtype.kind == "f"), default=0
    )


def get_allowed_error(model, output, wanted, spread):
    graph = model.subgraphs[0]
    if wanted.dtype.kind != "f":
        return STEPS
    is_hybrid = False
    for op in graph.operators:
        name = get_name(model, op)
        if name == "DEQUANTIZE" and op.outputs[0] == output:
            return (STEPS + 0.5) * graph.tensors[op.inputs[0]].quantization.scale[0]
        if name == "FULLY_CONNECTED":
            is_hybrid |= [TYPES[graph.tensors[i].type] for i in op.inputs[:2]] == [
                "float32",
                "int8",
            ]
    return np.abs(wanted).max() * (HYBRID_ERROR if is_hybrid else max(FLOAT_ERROR, 2 * spread))


def measure(file, cut, work):
    """The largest error, as a share of what is allowed."""
    data = file.read_bytes()
    model, flags = schema.ModelT.InitFromPackedBuf(data, 0), []
    graph = model.subgraphs[0]
    if len(model.signatureDefs or []) > 1:
        first = next(each for each in model.signatureDefs if each.subgraphIndex == 0)
        flags.append(f"--entry={first.signatureKey.decode()}")
    (work / file.name).write_bytes(data)
    if cut:
        flags.append(f"--cut={cut}")
        cut_before(model, cut)
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        data = bytes(builder.Output())
    random = np.random.default_rng(0)
    calls = [[draw(graph.tensors[index], random) for index in graph.inputs] for _ in range(CALLS)]
    expected, worst = list(run_litert(data, calls)), 0
    spread = get_spread(data, calls, expected)
    for results in zip(
        run_many(work / file.name, flags, calls, expected[0]), expected, strict=True
    ):
        for output, got, wanted in zip(graph.outputs, *results, strict=True):
            error = np.abs(got.astype(np.float64) - wanted).max()
            worst = np.maximum(
                worst, error and error / get_allowed_error(model, output, wanted, spread)
            )
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--cut")
    args = parser.parse_args()
    failed = False
    with tempfile.TemporaryDirectory() as work:
        for file in args.files:
            error = measure(file, args.cut, Path(work))
            verdict = "exact" if error == 0 else "close" if error <= 1 else "FAIL"
            print(f"{file.name}: {verdict}, {error:.2f} of the bound", flush=True)
            failed |= verdict == "FAIL"
    return failed


if __name__ == "__main__":
    raise SystemExit(main())
