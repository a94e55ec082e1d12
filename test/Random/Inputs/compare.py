#!/usr/bin/env python3
"""Compare tosa-compile with Arm's reference model on seeded random graphs.

    compare.py --compiler build/bin/tosa-compile --seed 1 --count 5000 --keep failures

Graphs run in batches, side by side in one function, and the batches take turns at the targets
and configs of SETUPS. Integers must be equal, and floats within 1e-4 of the tensor's largest
finite value. After the setup's rewrites, the model must still be one that a .tosa file can hold.
A failure prints the options that repeat it. Needs numpy and tosa-tools.

--written-by gives the compiler the same graphs as another MLIR prints them.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from graph import Graph, module
from layers import random_graph
from older import OlderGraph

HERE = Path(__file__).parent
ARM_TOOLS = Path(find_spec("tosa_tools").submodule_search_locations[0]) / "bin"
FLOAT_TOLERANCE = 1e-4

SETUPS = {
    "host": [],
    "npu-x": ["--target=npu-x"],
    "gemm-x": ["--target=gemm-x"],
    "dsp-x": ["--target=dsp-x"],
    "size": ["--config=size"],
    "threads": ["--threads=3"],
    "ethos-u55": ["--target=ethos-u55-128"],
    "vpdpbusd": [f"--target={HERE / 'vpdpbusd.json'}"],
    "sdot": [f"--target={HERE / 'sdot.json'}"],
    "vmlava": [f"--target={HERE / 'vmlava.json'}", "--config=size"],
    "small-caches": [f"--target={HERE / 'small-caches.json'}"],
    "reference": ["--config=reference"],
}


class ToolError(Exception):
    pass


def execute(command: list, folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    if done.returncode:
        message = (done.stderr or done.stdout).strip()[:600]
        raise ToolError(f"{Path(command[0]).name} exits {done.returncode}: {message}")


def write_case(graphs: list[Graph], folder: Path) -> tuple[list[str], list[str]]:
    """Writes the model, its inputs and the reference model's results, and names those files."""
    (folder / "model.mlir").write_text(module(graphs))
    data = [values for graph in graphs for _, values in graph.inputs]
    inputs = [f"input{index}.npy" for index in range(len(data))]
    outputs = [f"output{index}.npy" for index in range(sum(len(g.outputs) for g in graphs))]
    for name, values in zip(inputs, data, strict=True):
        np.save(folder / name, values)
    execute([ARM_TOOLS / "tosa-translate", "--serialize", "model.mlir", "-o", "model.tosa"], folder)
    description = {
        "tosa_file": "model.tosa",
        "ifm_name": [f"TosaInput_{index}" for index in range(len(inputs))],
        "ifm_file": inputs,
        "ofm_name": [f"TosaOutput_{index}" for index in range(len(outputs))],
        "ofm_file": outputs,
    }
    (folder / "desc.json").write_text(json.dumps(description))
    flags = [f"--test_desc={folder / 'desc.json'}", "--tosa_level=NONE"]
    execute([ARM_TOOLS / "tosa_reference_model", *flags], folder)
    return inputs, outputs


def mismatch(actual: np.ndarray, expected: np.ndarray) -> str | None:
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return f"is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    right = actual == expected
    if expected.dtype.kind == "f":
        largest = np.abs(expected[np.isfinite(expected)]).max(initial=1)
        right = np.isclose(actual, expected, 0, FLOAT_TOLERANCE * largest, equal_nan=True)
    if right.all():
        return None
    at = tuple(int(index) for index in np.argwhere(~right)[0])
    return f"differs in {(~right).sum()} of {right.size}: {at} is {actual[at]}, not {expected[at]}"


def reprint(options: argparse.Namespace, indices: range, folder: Path) -> None:
    """Replaces the model by the text that another MLIR prints for it."""
    printer = [ARM_TOOLS / "tosa-opt"]
    if options.written_by == "mlir-19":
        text = module([random_graph(options.seed, index, OlderGraph) for index in indices])
        (folder / "model.mlir").write_text(text)
        # Its custom syntax for a branch leaves out the inputs.
        printer = ["mlir-opt-19", *["--mlir-print-op-generic"] * ("cond_if" in text)]
    execute([*printer, "model.mlir", "-o", "printed.mlir"], folder)
    (folder / "printed.mlir").replace(folder / "model.mlir")


def check_stays_writable(compiler: Path, setup: str, folder: Path) -> None:
    """An NPU's own target would also refuse the ops that its units lack."""
    flags = [flag for flag in SETUPS[setup] if not flag.startswith("--threads")]
    execute([compiler, *flags, "model.mlir", "--emit=tosa", "-o", "rewritten.mlir"], folder)
    plain = ["--target=generic", "--config=reference"]
    execute([compiler, *plain, "rewritten.mlir", "-o", "rewritten.tosa"], folder)


def check(
    graphs: list[Graph], command: list, keep: Path | None = None, prepare: Callable | None = None
) -> dict[str, str]:
    """What is wrong with each graph that fails. A fault of the generator raises ToolError.

    `prepare` gets the model's folder before the run. Its ToolError fails the graphs.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        inputs, outputs = write_case(graphs, folder)
        files = [f"--input={name}" for name in inputs] + [f"--output=our_{n}" for n in outputs]
        problems = {}
        try:
            if prepare:
                prepare(folder)
            execute([*command, "model.mlir", "--run", *files], folder)
            results = [(graph, tensor) for graph in graphs for tensor in graph.outputs]
            for (graph, tensor), name in zip(results, outputs, strict=True):
                if problem := mismatch(np.load(folder / f"our_{name}"), np.load(folder / name)):
                    problems.setdefault(graph.name, f"{tensor.name} {problem}")
        except (ToolError, subprocess.TimeoutExpired) as error:
            problems = {graph.name: str(error) for graph in graphs}
        if problems and keep:
            shutil.copytree(folder, keep, dirs_exist_ok=True)
        return problems


def check_random(
    options: argparse.Namespace, indices: range, setup: str, keep: Path | None = None
) -> dict[str, str]:
    graphs = [random_graph(options.seed, index) for index in indices]
    if options.written_by:
        prepare = partial(reprint, options, indices)
    else:
        prepare = partial(check_stays_writable, options.compiler, setup)
    return check(graphs, [options.compiler, *SETUPS[setup]], keep, prepare)


def check_batch(options: argparse.Namespace, indices: range, setup: str) -> int:
    """Reports the failures among these graphs, and returns how many there are."""
    together = check_random(options, indices, setup)

    def report(first: int, count: int, problem: str) -> None:
        where = f"--seed {options.seed} --first {first} --count {count} --setup {setup}"
        where += f" --written-by {options.written_by}" if options.written_by else ""
        print(f"FAIL {where}: {problem}", flush=True)

    failed = 0
    for index in indices:
        if f"g{index}" in together:
            keep = options.keep and options.keep / f"{options.seed}-{index}-{setup}"
            if alone := check_random(options, range(index, index + 1), setup, keep):
                report(index, 1, alone[f"g{index}"])
                failed += 1
    if together and not failed:
        report(indices[0], len(indices), f"only in one function: {next(iter(together.values()))}")
    return failed or len(together)


def make_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--compiler", required=True, type=lambda name: Path(name).absolute())
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the index of the first graph")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--batch", type=int, default=20, help="graphs in one function")
    return parser


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("--setup", action="append", choices=SETUPS, help="default: each in turn")
    parser.add_argument("--written-by", choices=("mlir-19", "llvm-24"))
    parser.add_argument("--keep", type=Path, help="a folder for the files of each failure")
    options = parser.parse_args()

    # The default target gets most turns, since most users run it.
    turns = options.setup or [*SETUPS, "host", "host", "host"]
    indices = range(options.first, options.first + options.count)
    failed = 0
    for turn, start in enumerate(range(0, options.count, options.batch)):
        batch = indices[start : start + options.batch]
        failed += check_batch(options, batch, turns[turn % len(turns)])
    print(f"{options.count - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
