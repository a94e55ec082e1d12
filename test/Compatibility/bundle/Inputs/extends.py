"""Usage: extends.py OLD NEW: fails unless a reader of the manifest OLD can read NEW."""

import json
import sys
from pathlib import Path


def check(old, new, pointer):
    assert type(old) is type(new), pointer
    if isinstance(old, dict):
        for key, value in old.items():
            check(value, new.get(key), f"{pointer}/{key}")
    elif isinstance(old, list):
        assert new, pointer
        for index, item in enumerate(new):
            check(old[0], item, f"{pointer}/{index}")


old_manifest, new_manifest = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
check(old_manifest, new_manifest, "")
for fixed in ("schema", "name", "object", "header", "inputs", "outputs"):
    assert old_manifest[fixed] == new_manifest[fixed], fixed
