"""Checks four layers on one matrix against Arm's reference model, and writes model.mlir."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Random" / "Inputs"))

import numpy as np
from compare import check
from graph import Graph, array, module

g = Graph("shared", np.random.default_rng(0))
weights = g.rng.integers(-128, 128, (64, 1, 1, 64))
x = g.input(g.rng.integers(-128, 128, (1, 2, 4, 64)), "i8")
window = {"pad": array(0, 0, 0, 0), "stride": array(1, 1), "dilation": array(1, 1)}
for zeros in ((0, 0), (-128, 0), (5, 0), (5, 3)):
    operands = [x, g.constant(weights, "i8"), g.constant(g.rng.integers(-999, 999, 64), "i32")]
    operands += [g.constant(zero, "i8") for zero in zeros]
    g.outputs.append(g.op("conv2d", operands, x.shape, "i32", acc_type="i32", **window))
Path("model.mlir").write_text(module([g]))
sys.exit(check([g], sys.argv[1:]).get(g.name))
