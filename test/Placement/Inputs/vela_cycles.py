"""Prints our cycle estimate over Vela's for each case folder, and fails past 30% either way."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from ethos import SYSTEMS, run_vela, shape_flags

TOLERANCE = 0.3


def compare(case: Path, target: str, folder: Path) -> float:
    model, report = folder / "model.tosa", folder / "report.json"
    flags = [f"--target={target}", *shape_flags(case), f"--report={report}", "--emit=flatbuffer"]
    subprocess.run(["tosa-compile", case / "model.mlir", *flags, "-o", model], check=True)
    ours = json.loads(report.read_text())["estimate"]["cycles"]
    theirs = run_vela(model, target)
    assert theirs.cycles, theirs.log
    ratio = ours / theirs.cycles
    print(f"{case.name:18} {target} {ours:10.0f} / {theirs.cycles:10.0f} = {ratio:.2f}", flush=True)
    return ratio


with tempfile.TemporaryDirectory() as scratch:
    ratios = [compare(Path(case), t, Path(scratch)) for case in sys.argv[1:] for t in SYSTEMS]
sys.exit(not ratios or any(abs(ratio - 1) > TOLERANCE for ratio in ratios))
