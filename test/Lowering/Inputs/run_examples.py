"""Usage: run_examples.py FILE [FLAG...]

Runs each program of FILE, split at `// -----`, on the NumPy expressions in its comments:

    // GIVEN: one expression for each input
    // GIVES: one for each result, compared exactly; NaN equals NaN
    // FAILS: instead of GIVES, words of the error that ends the run

A program may have several GIVEN lines, each followed by its outcome.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

NAMES = vars(np).copy()


def arrays(text):
    return [np.asarray(value) for value in eval(f"[{text}]", NAMES)]


def run(program, given, outcome, wanted, flags, folder):
    (folder / "model.mlir").write_text(program)
    command = ["tosa-compile", "model.mlir", "--run", *flags]
    for index, values in enumerate(arrays(given)):
        np.save(folder / f"in{index}.npy", values)
        command.append(f"--input=in{index}.npy")
    results = arrays(wanted) if outcome == "GIVES" else []
    command += [f"--output=out{index}.npy" for index in range(len(results))]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if outcome == "FAILS":
        assert done.returncode == 1 and wanted in done.stderr, (given, done)
        return
    assert done.returncode == 0, done.stderr
    for index, expected in enumerate(results):
        actual = np.load(folder / f"out{index}.npy")
        np.testing.assert_array_equal(actual, expected, f"result {index} for {given}", strict=True)


def main():
    text = Path(sys.argv[1]).read_text()
    for program in text.split("// -----"):
        joined = re.sub(r",\n// +", ", ", program)
        examples = re.findall(r"// GIVEN: (.*)\n// (GIVES|FAILS): (.*)", joined)
        assert len(examples) == program.count("GIVEN:") > 0, program
        for example in examples:
            with tempfile.TemporaryDirectory() as folder:
                run(program, *example, sys.argv[2:], Path(folder))


if __name__ == "__main__":
    main()
