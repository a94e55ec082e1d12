"""Prints one line that counts the tests in lit's results file."""

import json
import sys
from pathlib import Path

codes = [test["code"] for test in json.loads(Path(sys.argv[1]).read_text())["tests"]]
passed = sum(code in ("PASS", "XFAIL") for code in codes)
skipped = sum(code in ("UNSUPPORTED", "SKIPPED", "EXCLUDED") for code in codes)
print(f"{passed} passed, {len(codes) - passed - skipped} failed, {skipped} skipped")
