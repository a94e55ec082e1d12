"""Prepares each runtime to run one case. A peer that cannot take the case gives None."""

import ctypes
import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from ai_edge_litert.interpreter import Interpreter
from harness import Case, measure

IREE_TARGET = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
]
# No one set is the fastest for every model, so IREE gets the best of these.
IREE_SETTINGS = [[], ["--iree-opt-level=O3"], ["--iree-opt-level=O3", "--iree-opt-data-tiling"]]


@dataclass(frozen=True)
class Contestant:
    run: Callable[[], object]
    counters: dict[str, float]


def aligned_bytes(size: int) -> np.ndarray:
    block = np.zeros(size + 64, np.uint8)
    return block[-block.ctypes.data % 64 :][:size]


def ours(case: Case, threads: int, scratch: Path) -> Contestant:
    file = scratch / f"{case.name}.so"
    usage = measure([*case.command(), f"--threads={threads}", "-o", file])
    library = ctypes.CDLL(str(file))
    library.model_arena_bytes.restype = ctypes.c_size_t
    arena = aligned_bytes(library.model_arena_bytes())
    outputs = [np.zeros(array.shape, array.dtype) for array in case.expected]
    buffers = [arena, *map(np.ascontiguousarray, case.inputs), *outputs]
    # Each pointer keeps its array alive.
    pointers = [buffer.ctypes.data_as(ctypes.c_void_p) for buffer in buffers]
    library.model_init(pointers[0])
    if library.model_run(*pointers) != 0 or not case.accepts(outputs):
        sys.exit(f"{case.name}: our result is wrong, so it is not timed")
    counters = {
        "compile_seconds": usage.seconds,
        "compile_peak_bytes": usage.peak_bytes,
        "arena_bytes": arena.size,
    }
    return Contestant(lambda: library.model_run(*pointers), counters)


def litert(case: Case, threads: int) -> Contestant | None:
    file = case.folder / "model.tflite"
    if not file.exists():
        return None
    interpreter = Interpreter(str(file), num_threads=threads)
    interpreter.allocate_tensors()
    for port, array in zip(interpreter.get_input_details(), case.inputs, strict=True):
        interpreter.set_tensor(port["index"], array)
    return Contestant(interpreter.invoke, {})


def onnx(case: Case, threads: int) -> Contestant | None:
    file = case.folder / "model.onnx"
    if not file.exists():
        return None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    feed = dict(zip((port.name for port in session.get_inputs()), case.inputs, strict=True))
    if not case.accepts(session.run(None, feed)):
        sys.exit(f"{file} gives other results than the case, so it is not the same model")
    return Contestant(lambda: session.run(None, feed), {})


def write_for_iree(case: Case, file: Path) -> None:
    """IREE has a newer MLIR, which reads only our generic form, and it needs a static batch."""
    text = subprocess.check_output(["mlir-opt", case.model], text=True)
    batch = case.inputs[0].shape[0]
    subprocess.run(
        ["mlir-opt", "--tosa-convert-integer-type-to-signless", "--mlir-print-op-generic"]
        + ["-o", str(file)],
        input=text.replace("tensor<?x", f"tensor<{batch}x"),
        text=True,
        check=True,
    )


def iree(case: Case, threads: int, scratch: Path) -> dict[str, Any] | None:
    """The median row from IREE's own Google Benchmark program: its Python calls are slow."""
    if case.model.suffix == ".tosa":
        return None
    source, module = scratch / "iree.mlir", scratch / "iree.vmfb"
    write_for_iree(case, source)
    command = ["iree-benchmark-module", f"--module={module}", "--function=main", "--time_unit=us"]
    command += [f"--input=@{file}" for file in case.input_files]
    command += ["--benchmark_format=json", "--benchmark_repetitions=7", "--benchmark_min_time=0.1s"]
    if threads == 1:
        command += ["--device=local-sync"]
    else:
        command += ["--device=local-task", f"--task_topology_group_count={threads}"]

    medians = []
    for flags in IREE_SETTINGS:
        try:
            usage = measure(
                ["iree-compile", source, *IREE_TARGET, *flags, "-o", module], quiet=True
            )
            rows = json.loads(subprocess.check_output(command))["benchmarks"]
        except subprocess.CalledProcessError:
            print(f"{case.name}: IREE failed with the flags {flags}", file=sys.stderr)
            continue
        medians += [
            row | {"compile_seconds": usage.seconds, "label": " ".join(flags)}
            for row in rows
            if row.get("aggregate_name") == "median"
        ]
    return min(medians, key=lambda row: row["real_time"], default=None)
