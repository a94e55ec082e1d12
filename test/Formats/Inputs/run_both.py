"""Runs model.tosa on Arm's reference model and on tosa-compile, and prints both results."""

import json
import subprocess
from pathlib import Path

import numpy as np

np.save("input.npy", np.int32([1, -2]))
names = [f"output{index}" for index in range(8)]
description = {
    "tosa_file": "model.tosa",
    "ifm_name": ["input0"],
    "ifm_file": ["input.npy"],
    "ofm_name": names,
    "ofm_file": [f"reference_{name}.npy" for name in names],
}
Path("desc.json").write_text(json.dumps(description))
subprocess.run(["tosa_reference_model", f"--test_desc={Path.cwd() / 'desc.json'}"], check=True)
outputs = [f"--output=ours_{name}.npy" for name in names]
subprocess.run(["tosa-compile", "model.tosa", "--run", "--input=input.npy", *outputs], check=True)
for who in ("reference", "ours"):
    print(f"{who}:", *(np.load(f"{who}_{name}.npy").tolist() for name in names))
