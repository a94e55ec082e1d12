"""Loads each line that starts with 'PROFILE:' as p.json, and prints why it is refused.

A line that starts with 'WITH:' gives only the members after "schema" and "name", and one that
starts with 'OPS:' only the ops of one unit.
"""

import subprocess
import sys
from pathlib import Path

FORMS = {
    "PROFILE": "%s",
    "WITH": '{"schema": 1, "name": "p", %s}',
    "OPS": '{"schema": 1, "name": "p", "units": [{"name": "u", "ops": {%s}}]}',
}

for line in Path(sys.argv[1]).read_text().splitlines():
    form, _, text = line.partition(":")
    if form in FORMS:
        Path("p.json").write_text(FORMS[form] % text.strip())
        command = ["tosa-compile", "--target=p.json", "--print-target"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 1 and not done.stdout, (line, done)
        print(done.stderr, end="")
