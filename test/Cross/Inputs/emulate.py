"""Usage: emulate.py TARGET CONFIG FOLDER...

Compiles each case for TARGET, links it with that CPU's C compiler, runs it in QEMU and compares
the results.
"""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[3] / "bench"))

from cases import find_cases
from emulator import choose_platform
from instructions import check_emulated

target, config, *folders = sys.argv[1:]
flags = [f"--target={target}", f"--config={config}"]
platform = choose_platform(["tosa-compile", *flags])
cases = [x for x in find_cases(list(map(Path, folders))) if "refused_with" not in x.facts]
assert cases
for case in cases:
    print(case.name, flush=True)
    with tempfile.TemporaryDirectory() as work:
        check_emulated(case, platform, flags, Path(work))
