"""depfiles.py MODEL: builds with awkward names, and asks Make and Ninja what is out of date."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

BOTH = ["a b", "a#b", "a$b", "12:30", "a=b", "a%b", "a\\b", "a\\ b", "~a", "(a)b", "[a]+{é},@!"]
# Ninja cannot spell these, so it may build again needlessly.
MAKE_ONLY = ["a;b", "a|b", "a*b", "a?b", "a\tb", "a\\#b", "a\\:b", "a&'\"<>^`b"]
COMMAND = 'tosa-compile "$$MODEL" --emit=tosa -o "$$OUTPUT" --depfile=out.d'


def is_idle(tool, output):
    if tool == "make":
        return subprocess.run(["make", "-q", output], capture_output=True).returncode == 0
    return "no work to do" in subprocess.check_output(["ninja", "-n"], text=True)


def check(tool, model, output, is_exact):
    shutil.copy(sys.argv[1], model)
    os.environ |= {"MODEL": model, "OUTPUT": output}
    escaped = "".join("$" + c if c in "$ :" else c for c in output)
    Path("Makefile").write_text(f"-include out.d\n%.out:\n\t{COMMAND}\n")
    Path("build.ninja").write_text(
        f"rule r\n command = {COMMAND}\n depfile = out.d\nbuild {escaped}: r\n"
    )
    subprocess.run([tool, "--", output], check=True, stdout=subprocess.DEVNULL)
    assert is_idle(tool, output) or not is_exact, f"{tool} builds {model} to {output} again"
    later = os.stat(output).st_mtime + 10
    os.utime(model, (later, later))
    assert not is_idle(tool, output), f"{tool} misses a change of {model} for {output}"


CASES = [(name, "m", name in BOTH) for name in BOTH + MAKE_ONLY]
CASES += [("m", name, name != "a%b") for name in ["a b", "a#b", "a$b", "12:30", "a%b"]]
for number, (model, output, suits_ninja) in enumerate(CASES):
    for tool in "make", "ninja":
        os.mkdir(f"{tool}{number}")
        os.chdir(f"{tool}{number}")
        check(tool, model + ".mlir", output + ".out", tool == "make" or suits_ninja)
        os.chdir("..")
