"""Sweeps exp, tanh, erf and small powers over all magnitudes of f32, against f64.

float_functions.py COMPILER [FLAG...]

Each must be within 3 units in the last place, which is inside the specification's bounds.
"""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np

FUNCTIONS = {
    "exp %x": np.exp,
    "tanh %x": np.tanh,
    "erf %x": np.vectorize(math.erf),
    "pow %x, %two": lambda x: x**2,
    "pow %x, %three": lambda x: x**3,
}

every_magnitude = np.arange(0, 2**32, 40009, dtype=np.uint64).astype(np.uint32).view(np.float32)
special = [0.0, -0.0, np.inf, -np.inf, np.nan, 88.72, 88.73, -87.3, -103.9, -104.1]
x = np.concatenate([every_magnitude, np.linspace(-5, 5, 100_001), special], dtype=np.float32)
np.save("x.npy", x)
tensor = f"tensor<{x.size}xf32>"

for name, function in FUNCTIONS.items():
    types = f"{tensor}, tensor<1xf32>" if "," in name else tensor
    model = f"""func.func @main(%x: {tensor}) -> {tensor} {{
      %two = "tosa.const"() {{values = dense<2.0> : tensor<1xf32>}} : () -> tensor<1xf32>
      %three = "tosa.const"() {{values = dense<3.0> : tensor<1xf32>}} : () -> tensor<1xf32>
      %y = tosa.{name} : ({types}) -> {tensor}
      return %y : {tensor}
    }}"""
    Path("model.mlir").write_text(model)
    command = [*sys.argv[1:], "model.mlir", "--run", "--input=x.npy", "--output=y.npy"]
    subprocess.run(command, check=True)
    actual = np.load("y.npy")
    with np.errstate(all="ignore"):
        exact = function(x.astype(np.float64))
        nearest = exact.astype(np.float32)
        right = np.abs(actual - exact) <= 3 * np.spacing(np.abs(nearest))
    right |= (actual == nearest) | (np.isnan(actual) & np.isnan(nearest))
    right &= (np.signbit(actual) == np.signbit(nearest)) | np.isnan(nearest)
    if not right.all():
        at = np.flatnonzero(~right)[0]
        sys.exit(f"{name} at {x[at]} is {actual[at]}, not {exact[at]}; {(~right).sum()} are wrong")
