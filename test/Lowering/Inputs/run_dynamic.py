"""Usage: run_dynamic.py FILE C-COMPILER

Lowers each program of FILE with its sizes left open, builds that Linalg once with upstream's
tools, and calls it on random data at each `// SIZES:` line, which gives the shape of each input.
Arm's reference model, given the program pinned to those shapes, supplies the right results.
"""

import ctypes
import json
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

ARM_TOOLS = Path(find_spec("tosa_tools").submodule_search_locations[0]) / "bin"
RUNNER = Path(shutil.which("mlir-opt")).resolve().parents[1] / "lib/libmlir_c_runner_utils.so"
TO_LLVM = """builtin.module(
  func.func(tosa-to-arith{include-apply-rescale=true}, llvm-request-c-wrappers),
  one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops
                     function-boundary-type-conversion=identity-layout-map},
  convert-bufferization-to-memref, convert-linalg-to-loops, expand-strided-metadata, lower-affine,
  arith-expand, convert-scf-to-cf, convert-to-llvm, reconcile-unrealized-casts)"""
DTYPES = {"f32": np.float32, "i8": np.int8, "i32": np.int32}


def build(folder, c_compiler):
    for command in [
        ["tosa-compile", "model.mlir", "--emit=linalg", "-o", "linalg.mlir"],
        ["mlir-opt", "linalg.mlir", f"--pass-pipeline={TO_LLVM}", "-o", "llvm.mlir"],
        ["mlir-translate", "--mlir-to-llvmir", "llvm.mlir", "-o", "model.ll"],
        ["llc", "-O0", "--relocation-model=pic", "--filetype=obj", "model.ll"],
        [c_compiler, "-shared", "model.o", RUNNER, f"-Wl,-rpath,{RUNNER.parent}", "-lm"],
    ]:
        subprocess.run(command, cwd=folder, check=True)
    assert "tensor.dim" in (folder / "linalg.mlir").read_text()
    return ctypes.CDLL(str(folder / "a.out"))["_mlir_ciface_main"]


def reference(folder, inputs):
    shapes = [f"--input-shape={'x'.join(map(str, values.shape))}" for values in inputs]
    pin = ["tosa-compile", "model.mlir", *shapes, "--emit=flatbuffer", "-o", "model.tosa"]
    subprocess.run(pin, cwd=folder, check=True)
    dump = [ARM_TOOLS / "flatc", "--json", "--strict-json", "--raw-binary", ARM_TOOLS / "tosa.fbs"]
    subprocess.run([*dump, "--", "model.tosa"], cwd=folder, check=True, capture_output=True)
    block = json.loads((folder / "model.json").read_text())["regions"][0]["blocks"][0]
    description = {
        "tosa_file": "model.tosa",
        "ifm_name": block["inputs"],
        "ifm_file": [f"in{index}.npy" for index in range(len(inputs))],
        "ofm_name": block["outputs"],
        "ofm_file": [f"out{index}.npy" for index in range(len(block["outputs"]))],
    }
    for name, values in zip(description["ifm_file"], inputs, strict=True):
        np.save(folder / name, values)
    (folder / "desc.json").write_text(json.dumps(description))
    flags = [f"--test_desc={folder / 'desc.json'}", "--tosa_level=NONE"]
    subprocess.run([ARM_TOOLS / "tosa_reference_model", *flags], check=True)
    return [np.load(folder / name) for name in description["ofm_file"]]


def call(function, inputs, expected):
    """A memref is two pointers, an offset, its sizes and its strides."""
    copies = [values.copy() for values in inputs]
    arguments = [
        np.array([x.ctypes.data] * 2 + [0, *x.shape, *(s // x.itemsize for s in x.strides)])
        for x in copies
    ]
    results = np.zeros(sum(3 + 2 * x.ndim for x in expected), np.int64)
    function(*(ctypes.c_void_p(words.ctypes.data) for words in [results, *arguments]))
    for like in expected:
        words, results = np.split(results, [3 + 2 * like.ndim])
        shape = words[3 : 3 + like.ndim]
        start = int(words[1] + words[2] * like.itemsize)
        data = ctypes.string_at(start, int(shape.prod()) * like.itemsize)
        yield np.frombuffer(data, like.dtype).reshape(shape)


def random_input(rng, shape, dtype):
    """An i32 input is a permutation along its last axis, fit for gather and scatter."""
    if dtype == "i32":
        return rng.random(shape).argsort().astype(np.int32)
    return (rng.integers(-128, 128, shape) / (64 if dtype == "f32" else 1)).astype(DTYPES[dtype])


def main():
    rng = np.random.default_rng(0)
    for program in Path(sys.argv[1]).read_text().split("// -----"):
        trials = re.findall(r"// SIZES: (.*)", program)
        assert len(trials) >= 2, program
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "model.mlir").write_text(program)
            function = build(folder, sys.argv[2])
            signature = re.search(r"@main\((.*?)\) ->", (folder / "linalg.mlir").read_text())[1]
            dtypes = re.findall(r"%arg\d+: tensor<\S*x(\w\d+)>", signature)
            for trial in trials:
                shapes = [tuple(map(int, shape.split("x"))) for shape in trial.split()]
                inputs = [random_input(rng, *pair) for pair in zip(shapes, dtypes, strict=True)]
                expected = reference(folder, inputs)
                for index, actual in enumerate(call(function, inputs, expected)):
                    where = f"result {index} at {trial}"
                    np.testing.assert_allclose(
                        actual, expected[index], 0, 1e-4, err_msg=where, strict=True
                    )


if __name__ == "__main__":
    main()
