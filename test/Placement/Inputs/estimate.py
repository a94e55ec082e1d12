"""Prints the estimates for a model on a small NPU, after changes given as PATH=JSON."""

import json
import subprocess
import sys
from pathlib import Path

model, work, *changes = sys.argv[1:]
profile = {
    "schema": 1,
    "name": "small",
    "units": [
        {
            "name": "npu",
            "macs_per_cycle": 64,
            "elements_per_cycle": 8,
            "launch_cycles": 100,
            "ops": {"conv2d": {"fuses": ["rescale", "clamp"]}},
        }
    ],
    "clock_hz": 1000000,
    "memories": [
        {"name": "near", "bytes": 4096, "bytes_per_cycle": 16},
        {"name": "far", "bytes": 65536, "bytes_per_cycle": 2},
    ],
    "fallback": {
        "schema": 1,
        "name": "core",
        "clock_hz": 500000,
        "cpu_rates": {"macs_per_cycle": 8},
    },
}
for change in changes:
    path, value = change.split("=")
    *outer, last = [int(step) if step.isdigit() else step for step in path.split("/")]
    holder = profile
    for step in outer:
        holder = holder[step]
    holder[last] = json.loads(value)

target, output = Path(f"{work}.profile.json"), Path(f"{work}.report.json")
target.write_text(json.dumps(profile))
command = [
    "tosa-compile",
    model,
    f"--target={target}",
    f"--report={output}",
    "--trials=0",
    "-o",
    f"{work}.mlir",
]
if subprocess.run(command).returncode:
    sys.exit(1)
report = json.loads(output.read_text())
total = report["estimate"]
print(f"total: {total['cycles']:.0f} cycles, {total['seconds']:.6f} s, {report['macs']} MACs")
print(f"bytes: {total['weight_bytes']} constant, {total['peak_bytes']} at the peak")
print("memories:", *(f"{use['name']} {use['used_bytes']}" for use in total["memories"]))
for op in report["ops"]:
    cost = op["estimate"]
    bound = "memory" if cost["memory_bound"] else "compute"
    print(
        f"{op['op']} on {op['unit']}: {cost['cycles']:.0f} cycles by {bound},",
        f"{cost['traffic_bytes']} moved, {cost['live_bytes']} alive; {op['reason']}",
    )
print("assumes:", *total["assumptions"])
