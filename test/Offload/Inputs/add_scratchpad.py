"""add_scratchpad.py PROFILE ALIGNMENT: prints the profile with a scratchpad for its unit."""

import json
import sys
from pathlib import Path

profile = json.loads(Path(sys.argv[1]).read_text())
functions = {role: f"pad_{role}" for role in ("load", "store", "wait")}
profile["units"][0] |= {
    "alignment": int(sys.argv[2]),
    "scratchpad": {"memory": "pad", "transfer_cycles": 10, "row_cycles": 1, **functions},
}
profile["memories"] = [
    {"name": "pad", "bytes": 65536, "bytes_per_cycle": 4},
    {"name": "main", "bytes": 1 << 30, "bytes_per_cycle": 0.5},
]
print(json.dumps(profile))
