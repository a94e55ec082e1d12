"""Usage: reprint.py FILE COMMAND...

Prints the programs of FILE as COMMAND does, each after its comments, for run_examples.py.
"""

import subprocess
import sys
from pathlib import Path

printed = []
for program in Path(sys.argv[1]).read_text().split("// -----"):
    comments = [line for line in program.splitlines(keepends=True) if line.startswith("//")]
    printed.append(
        "".join(comments) + subprocess.check_output(sys.argv[2:], input=program, text=True)
    )
print("// -----\n".join(printed))
