"""Prepares each runtime to run one case. A peer that cannot take the case gives None."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cases import Case, WrongResult
from harness import measure
from library import Library

# The peers are imported where they are used, since these must come first. OpenVINO sends nothing
# if it cannot import its telemetry package.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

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


def insist_right(case: Case, library: Library) -> None:
    try:
        library.check()
    except WrongResult as error:
        sys.exit(f"{case.name}: our result is wrong, so its time does not count: {error}")


def ours(case: Case, threads: int, scratch: Path) -> tuple[Contestant, Library]:
    file = scratch / f"{case.name}.so"
    usage = measure([*case.command(), f"--threads={threads}", "-o", file])
    library = Library(file, case)
    counters = {
        "compile_seconds": usage.seconds,
        "compile_peak_bytes": usage.peak_bytes,
        "arena_bytes": library.arena_bytes,
        "library_bytes": file.stat().st_size,
    }
    return Contestant(library.run, counters), library


def litert(case: Case, threads: int) -> Contestant | None:
    from ai_edge_litert.interpreter import Interpreter

    file = case.folder / "model.tflite"
    if not file.exists():
        return None
    interpreter = Interpreter(str(file), num_threads=threads)
    interpreter.allocate_tensors()
    for port, array in zip(interpreter.get_input_details(), case.inputs, strict=True):
        interpreter.set_tensor(port["index"], array)
    return Contestant(interpreter.invoke, {})


def onnx(case: Case, threads: int) -> Contestant | None:
    import onnxruntime

    file = case.folder / "model.onnx"
    if not file.exists():
        return None
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads that spin would take the cores from the next contestant.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    feed = dict(zip((port.name for port in session.get_inputs()), case.inputs, strict=True))
    try:
        case.check(case.calls[0], session.run(None, feed))
    except WrongResult as error:
        sys.exit(f"{file} is not the model of its case: {error}")
    return Contestant(lambda: session.run(None, feed), {})


def openvino(case: Case, threads: int) -> Contestant | None:
    import openvino

    files = [case.folder / name for name in ("model.onnx", "model.tflite")]
    file = next(filter(Path.exists, files), None)
    if not file:
        return None
    core, inputs = openvino.Core(), case.inputs
    settings = {"INFERENCE_NUM_THREADS": threads, "NUM_STREAMS": 1}
    try:
        model = core.read_model(file)
        model.reshape({index: list(array.shape) for index, array in enumerate(inputs)})
        compiled = core.compile_model(model, "CPU", settings | {"INFERENCE_PRECISION_HINT": "f32"})
        request = compiled.create_infer_request()
        request.infer(inputs)
    except Exception as error:  # Its readers' exceptions share no other base.
        reason = str(error).strip().splitlines()[-1]
        print(f"{case.name}: OpenVINO cannot run it: {reason}", file=sys.stderr)
        return None
    return Contestant(lambda: request.infer(share_outputs=True), {})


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
    if case.model.suffix not in (".mlir", ".mlirbc"):
        return None
    source, module = scratch / "iree.mlir", scratch / "iree.vmfb"
    write_for_iree(case, source)
    command = ["iree-benchmark-module", f"--module={module}", "--function=main", "--time_unit=us"]
    command += [f"--input=@{file}" for file in case.calls[0].inputs]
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
