"""bad_profiles.py PROFILE SCRATCH: prints the error for each change to tile-x's profile."""

import json
import subprocess
import sys
from pathlib import Path

RESERVED = ["int", "class", "memcpy", "expf", "size_t", "tosa_compile_run"]
CHANGES = [
    ("units/0/ops/conv2d/call", "a b"),
    ("units/0/ops/conv2d/call", "tosac_run"),
    *(("units/0/ops/conv2d/call", name) for name in RESERVED),
    ("units/0/scratchpad/wait", "engine_run"),
    *(("units/0/ops/conv2d/weight_layout", text) for text in ("ohw", "8oohwi", "ohwi0o", "ohwi4")),
    ("units/0/ops/depthwise_conv2d/weight_layout", "ohwi"),
    ("units/0/ops/add", {"call": "f", "weight_layout": "o"}),
    ("units/0/ops/matmul", [{"call": "f"}, {"call": "f", "weight_layout": "oi"}]),
    ("units/0/ops/conv2d/fuses", ["rescale", "table"]),
    ("units/0/ops/add", {"call": "f", "fuses_inputs": ["cast"]}),
    ("units/0/ops/resize", {"call": "f"}),
    ("units/0/ops/add", {}),
    ("units/0/ops/rescale/scratch", {"bytes": 1}),
    ("units/0/ops", {"add": {}}),
    ("units/0/alignment", 24),
    ("units/0/scratchpad/memory", "scratchpod"),
    ("memories", []),
    ("vela", ["--optimise=Size"]),
    ("vela", {"accelerator-config": "ethos-u55-32", "--optimise": "Size"}),
]

for path, value in CHANGES:
    profile = holder = json.loads(Path(sys.argv[1]).read_text())
    *outer, last = (int(key) if key.isdigit() else key for key in path.split("/"))
    for key in outer:
        holder = holder[key]
    holder[last] = value
    Path(sys.argv[2]).write_text(json.dumps(profile))
    command = ["tosa-compile", f"--target={sys.argv[2]}", "--print-target"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1, path
    print(done.stderr, end="")
