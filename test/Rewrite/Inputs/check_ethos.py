"""Check that Arm's reference model computes each case's results from our Ethos-U files."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from compare import execute
from run_bundle import run_reference


def check(case: Path, target: str, folder: Path) -> None:
    for data in sorted(case.glob("set*")):
        given, wanted = np.load(data / "input0.npy"), np.load(data / "output0.npy")
        flags = [f"--target={target}", "--input-shape=" + "x".join(map(str, given.shape))]
        execute(["tosa-compile", case / "model.mlir", *flags, "-o", "model.tosa"], folder)
        # A .tosa file has no unsigned type, so tensors cross as bit patterns.
        (got,) = run_reference(folder / "model.tosa", [given.view(np.int8)])
        np.testing.assert_array_equal(got.astype(np.int8).view(wanted.dtype), wanted)
    print(f"{case.name} on {target}: equal")


for name in sys.argv[1:]:
    for ethos in ("ethos-u55-128", "ethos-u85-256"):
        with tempfile.TemporaryDirectory() as scratch:
            check(Path(name).resolve(), ethos, Path(scratch))
