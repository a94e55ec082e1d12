#!/usr/bin/env python3
"""Show that no mix of rewrite policies changes a result.

    mix_policies.py --seed 1 --count 100

Each trial draws a model of the shapes that the rewrites look for, a target and a policy for each
rewrite. Its results must equal those of --config=reference. With --arm, the rewritten model is
also written as a .tosa file, which Arm's reference model must accept and agree with. The run fails
unless every rewrite fired.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from compare import execute
from generate_docs import read_rewrites
from graph import module
from motifs import EXPORTER_MOTIFS, MOTIFS, build
from run_bundle import run_reference

REWRITES = [rewrite.name for rewrite in read_rewrites()]
STEPS = {rewrite.name for rewrite in read_rewrites() if rewrite.step}
TARGETS = ["host", "npu-x", "gemm-x", "dsp-x", "ethos-u55-128"]


def draw_profile(rng: np.random.Generator, targets: list[str]) -> dict:
    policies = ["always", "if-unsupported", "if-faster", "never"]
    rewrites = {name: str(rng.choice(policies, p=[0.6, 0.15, 0.15, 0.1])) for name in REWRITES}
    inverses = ["conv1x1-to-matmul", "matmul-to-conv1x1"]
    if all(rewrites[name] == "always" for name in inverses):
        rewrites[rng.choice(inverses)] = "if-unsupported"
    return {"schema": 1, "name": "mix", "extends": str(rng.choice(targets)), "rewrites": rewrites}


def run(folder: Path, flags: list[str], inputs: int, outputs: int) -> list[np.ndarray]:
    files = [f"--input=in{index}.npy" for index in range(inputs)]
    files += [f"--output=out{index}.npy" for index in range(outputs)]
    execute(["tosa-compile", "model.mlir", "--run", *flags, *files], folder)
    return [np.load(folder / f"out{index}.npy") for index in range(outputs)]


def trial(rng: np.random.Generator, folder: Path, arm: bool) -> tuple[list[str], list[str]]:
    """The results that differ, and the rewrites that fired."""
    graphs = build(2 * (MOTIFS if arm else MOTIFS + EXPORTER_MOTIFS), rng)
    (folder / "model.mlir").write_text(module(graphs))
    # An NPU target writes a .tosa file only if the whole model fits.
    (folder / "mix.json").write_text(json.dumps(draw_profile(rng, ["host"] if arm else TARGETS)))
    inputs = [values for graph in graphs for _, values in graph.inputs]
    for index, values in enumerate(inputs):
        np.save(folder / f"in{index}.npy", values)
    names = [tensor.name for graph in graphs for tensor in graph.outputs]

    expected = run(folder, ["--config=reference"], len(inputs), len(names))
    flags = ["--target=mix.json", "--report=report.json", "--trials=0"]
    if arm:
        execute(["tosa-compile", "model.mlir", *flags, "-o", "mix.tosa"], folder)
        actual = run_reference(folder / "mix.tosa", inputs)
    else:
        actual = run(folder, flags, len(inputs), len(names))
    pairs = zip(names, actual, expected, strict=True)
    decisions = json.loads((folder / "report.json").read_text())["rewrites"]
    return (
        [name for name, got, wanted in pairs if not np.array_equal(got, wanted)],
        [decision["rewrite"] for decision in decisions if decision["fired"]],
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--arm", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for each trial's files")
    options = parser.parse_args()

    fired, failed = Counter(), 0
    with tempfile.TemporaryDirectory() as scratch:
        for index in range(options.count):
            folder = (options.keep or Path(scratch)).absolute() / str(index)
            folder.mkdir(parents=True, exist_ok=True)
            wrong, rewrites = trial(
                np.random.default_rng([options.seed, index]), folder, options.arm
            )
            fired.update(rewrites)
            if wrong:
                failed += 1
                print(f"FAIL seed {options.seed}, trial {index}: {', '.join(wrong)}")
    exempt = {"narrow-i64", "cast-into-transpose"} if options.arm else set()
    exempt.add("qdq-to-integer")  # It is not exact. test/Random/qdq.test holds it to its bound.
    exempt |= STEPS  # Most need a limit to mend. test/Search/random.test draws those.
    idle = sorted(set(REWRITES) - exempt - set(fired))
    print(f"{options.count - failed} passed, {failed} failed, {fired.total()} rewrites fired")
    if idle:
        print(f"never fired: {', '.join(idle)}")
    return 1 if failed or idle else 0


if __name__ == "__main__":
    sys.exit(main())
