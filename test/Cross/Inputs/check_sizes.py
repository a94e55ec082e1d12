"""Usage: check_sizes.py DEFAULT.json SIZE.json, each from bench/instructions.py."""

import json
import sys
from pathlib import Path

default, size = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
assert default
for name in default:
    fast, small = default[name]["over_cmsis_nn"], size[name]["over_cmsis_nn"]
    assert fast["instructions"] <= min(0.67, small["instructions"]), (name, fast, small)
    assert fast["flash_bytes"] <= 1.25, (name, fast)
    assert max(small["ram_bytes"], small["flash_bytes"]) <= 1, (name, small)
