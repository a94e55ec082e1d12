"""Runs one Linalg map for each op, from the codegen stage on."""

import math
import subprocess
from pathlib import Path

import numpy as np

x = np.array([-1, -0.75, -0.5, 0.25, 0.5, 0.875, 1, 1.5, 2.5], np.float32)
n = np.array([2**30 + 1, 3, -3, 0, 5, -2, 2**30, 7, 2], np.int32)
wide = x.astype(np.float64)
NAMESAKES = [
    "cbrt",
    "ceil",
    "cos",
    "cosh",
    "exp",
    "exp2",
    "expm1",
    "floor",
    "log",
    "log10",
    "log1p",
]
NAMESAKES += ["log2", "sin", "sinh", "sqrt", "tan", "tanh", "trunc"]
with np.errstate(all="ignore"):
    OPS = {f"{name} %x : f32": getattr(np, name)(wide) for name in NAMESAKES}
    for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh"):
        OPS[f"a{name} %x : f32"] = getattr(np, f"arc{name}")(wide)
    OPS |= {
        "absf %x : f32": np.abs(wide),
        "atan2 %x, %x : f32": np.arctan2(wide, wide),
        "erf %x : f32": np.vectorize(math.erf)(wide),
        "erfc %x : f32": np.vectorize(math.erfc)(wide),
        "fma %x, %x, %x : f32": wide * wide + wide,
        "fpowi %x, %n : f32, i32": wide**n,
        "fpowi %x, %two : f32, i64": wide**2,
        "fpowi %x, %five : f32, i64": wide**5,
        "round %x : f32": np.trunc(wide + np.copysign(0.5, wide)),
        "roundeven %x : f32": np.rint(wide),
        "rsqrt %x : f32": 1 / np.sqrt(wide),
        "clampf %x to [%zero, %one] : f32": wide.clip(0, 1),
    }

FLOATS = f"tensor<{x.size}xf32>"
types = ", ".join([FLOATS] * len(OPS))
lines = [
    f"func.func @main(%xs: {FLOATS}, %ns: tensor<{x.size}xi32>) -> ({types}) {{",
    "%two = arith.constant 2 : i64\n%five = arith.constant 5 : i64",
    "%zero = arith.constant 0.0 : f32\n%one = arith.constant 1.0 : f32",
    f"%empty = tensor.empty() : {FLOATS}",
]
for number, op in enumerate(OPS):
    lines.append(
        f"%y{number} = linalg.map ins(%xs, %ns : {FLOATS}, tensor<{x.size}xi32>) "
        f"outs(%empty : {FLOATS}) (%x: f32, %n: i32, %old: f32) {{\n"
        f"%y = math.{op}\nlinalg.yield %y : f32\n}}"
    )
lines.append(f"return {', '.join(f'%y{number}' for number in range(len(OPS)))} : {types}\n}}")
Path("model.mlir").write_text("\n".join(lines))
np.save("x.npy", x)
np.save("n.npy", n)
for config in ("default", "reference"):
    command = [
        "tosa-compile",
        "model.mlir",
        "--compile-from=codegen",
        f"--config={config}",
        "--run",
    ]
    command += ["--input=x.npy", "--input=n.npy", *(f"--output={i}.npy" for i in range(len(OPS)))]
    subprocess.run(command, check=True)
    for number, (op, expected) in enumerate(OPS.items()):
        np.testing.assert_allclose(np.load(f"{number}.npy"), expected, rtol=1e-6, err_msg=op)
