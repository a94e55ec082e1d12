"""Float layers, whose rounding would show a change of order, give the same bits on any threads."""

import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Random" / "Inputs"))

import numpy as np
from graph import Graph, module
from layers import convolution, inverted_residual

g = Graph("g", np.random.default_rng(0))
data = g.rng.normal(size=(1, 35, 33, 24))
x = convolution(g, g.input(data, "f32"), kernel=(3, 3), count=32, same=True)
x = convolution(g, inverted_residual(g, x), kernel=(2, 2), count=48, same=True)
g.outputs.append(g.reduce("sum", g.elementwise("tanh", x), 3))
Path("model.mlir").write_text(module([g]))
inputs = []
for number, (_, values) in enumerate(g.inputs):
    np.save(f"input{number}.npy", values)
    inputs.append(f"--input=input{number}.npy")

results = set()
for threads in (1, 2, 5):
    flags = [f"--threads={threads}", "--run", *inputs, "--output=result.npy"]
    subprocess.run(["tosa-compile", "model.mlir", *flags], check=True)
    results.add(Path("result.npy").read_bytes())
sys.exit(None if len(results) == 1 else "the results depend on the number of threads")
