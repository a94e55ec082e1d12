"""Compares each operator with LiteRT's reference kernels, and keeps docs/tflite.md's table.

    compare.py [--seed N] [--part I/N] [--flag=FLAG]... [OPERATOR]...
    compare.py --check-docs | --write-docs

An operator's model holds all its kinds and forms side by side, each with inputs of its own. With
an odd seed, the first axis of each input is open. A model with a state is called many times.
"""

import argparse
import ctypes
import importlib
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from registry import CASES
from writer import Model

for group in ("elementwise", "layer", "movement", "stateful"):
    importlib.import_module(f"{group}_cases")

CALLS = 12
# Relative to the largest magnitude. LiteRT quantises a hybrid layer's input on each call.
FLOAT_ERROR, HYBRID_ERROR = 1e-5, 0.05
MANUAL = Path(__file__).resolve().parents[3] / "docs/tflite.md"
HEADER = "| Operator | Types | Forms | May differ by one step |\n|---|---|---|---|\n"


def build(name, seed=0):
    model = Model([seed, zlib.crc32(name.encode())])
    for kinds, _, add in CASES[name]:
        for model.kind in kinds:
            add(model.main, name, model.kind)
    if seed % 2:
        model.open_first_axes()
    return model


def run_litert(data, calls, resolver=OpResolverType.BUILTIN_REF):
    interpreter = Interpreter(model_content=data, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    for inputs in calls:
        for port, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(port["index"], array)
        interpreter.invoke()
        results = [
            interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()
        ]
        yield [np.stack([x.real, x.imag], -1) if x.dtype.kind == "c" else x for x in results]


def run_once(file, flags, inputs, count):
    paths = [file.with_name(f"{number}.npy") for number in range(len(inputs) + count)]
    for path, array in zip(paths, inputs, strict=False):
        np.save(path, array)
    flags = [*flags, *(f"--input={path}" for path in paths[: len(inputs)])]
    flags += [f"--output={path}" for path in paths[len(inputs) :]]
    subprocess.run(["tosa-compile", file, "--run", *flags], check=True, stdout=subprocess.DEVNULL)
    return [np.load(path) for path in paths[len(inputs) :]]


def run_many(file, flags, calls, like):
    """Successive calls on one instance, through the C interface."""
    shapes = [f"--input-shape={'x'.join(map(str, x.shape)) or 'scalar'}" for x in calls[0]]
    subprocess.run(
        ["tosa-compile", file, *flags, *shapes, "-o", file.with_suffix(".so")], check=True
    )
    library = ctypes.CDLL(file.with_suffix(".so"))
    library.model_arena_bytes.restype = ctypes.c_size_t
    block = np.zeros(library.model_arena_bytes() + 64, np.uint8)
    arena = block[-block.ctypes.data % 64 :]
    library.model_init(ctypes.c_void_p(arena.ctypes.data))
    for inputs in calls:
        results = [np.zeros_like(array) for array in like]
        pointers = [ctypes.c_void_p(x.ctypes.data) for x in (arena, *inputs, *results)]
        assert library.model_run(*pointers) == 0
        yield results


def find_fault(got, wanted, kind, steps):
    if (got.shape, got.dtype) != (wanted.shape, wanted.dtype):
        return f"{got.dtype}{got.shape} for {wanted.dtype}{wanted.shape}"
    allowed = steps
    if wanted.dtype.kind == "f":
        largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        allowed = largest * (HYBRID_ERROR if kind == "hybrid" else FLOAT_ERROR)
    got, wanted = got.astype(np.float64), wanted.astype(np.float64)
    wrong = ~np.isclose(got, wanted, rtol=0, atol=allowed, equal_nan=True)
    if wrong.any():
        worst = np.argmax(np.where(wrong, np.nan_to_num(abs(got - wanted), nan=np.inf), 0))
        return f"{wrong.sum()} of {wrong.size}, such as {got.flat[worst]} for {wanted.flat[worst]}"
    return None


def find_faults(name, seed, flags, file):
    model = build(name, seed)
    file.write_bytes(model.serialize())
    calls = [model.draw_inputs() for _ in range(CALLS if model.stateful else 1)]
    resolver = OpResolverType.BUILTIN_REF
    if model.uses_default_kernels:
        resolver = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    expected = list(run_litert(file.read_bytes(), calls, resolver))
    if model.stateful:
        actual = run_many(file, flags, calls, expected[0])
    else:
        actual = [run_once(file, flags, calls[0], len(model.checks))]
    faults = {}
    for call, results in enumerate(zip(actual, expected, strict=True)):
        for number, (check, *pair) in enumerate(zip(model.checks, *results, strict=True)):
            if fault := find_fault(*pair, *check[:2]):
                faults.setdefault(
                    number, f"{check[0]} {check[2]}, result {number}, call {call}: {fault}"
                )
    return list(faults.values())


def make_table():
    rows = {}
    for name in sorted(CASES):
        checks = build(name).checks
        kinds = " ".join(dict.fromkeys(kind for kind, _, _ in checks))
        inexact = " ".join(dict.fromkeys(kind for kind, steps, _ in checks if steps))
        forms = "; ".join(forms for _, forms, _ in CASES[name] if forms)
        rows.setdefault(f"{kinds} | {forms} | {inexact}", []).append(f"`{name}`")
    return HEADER + "".join(f"| {', '.join(names)} | {row} |\n" for row, names in rows.items())


def renew_manual(writes):
    text = MANUAL.read_text()
    start = text.index(HEADER)
    renewed = text[:start] + make_table() + text[text.index("\n\n", start) + 1 :]
    if writes:
        MANUAL.write_text(renewed)
    elif renewed != text:
        sys.exit(f"{MANUAL} is out of date; run {__file__} --write-docs")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operators", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--part", default="1/1")
    parser.add_argument("--flag", action="append", default=[])
    parser.add_argument("--check-docs", action="store_true")
    parser.add_argument("--write-docs", action="store_true")
    args = parser.parse_args()
    if args.check_docs or args.write_docs:
        return renew_manual(args.write_docs)
    part, parts = map(int, args.part.split("/"))
    names, failed = (args.operators or sorted(CASES))[part - 1 :: parts], 0
    with tempfile.TemporaryDirectory() as work:
        for name in names:
            try:
                faults = find_faults(name, args.seed, args.flag, Path(work, f"{name}.tflite"))
            except (subprocess.CalledProcessError, RuntimeError, ValueError) as error:
                faults = [str(error)[-300:]]
            for fault in faults:
                print(f"FAIL {name}: {fault}", flush=True)
            failed += bool(faults)
    print(f"{len(names) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
