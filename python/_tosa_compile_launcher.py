"""Starts the bundled command. It is apart from the package, so that NumPy is not imported.

Run as a script, it is the command's converter for ONNX and PyTorch files.
"""

import os
import shlex
import sys

PACKAGE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "tosa_compile")
PROGRAM = os.path.join(PACKAGE, "bin", "tosa-compile")
CONVERTER = [sys.executable, os.path.abspath(__file__)]


def environment() -> dict[str, str]:
    return {"TOSA_COMPILE_CONVERTER": shlex.join(CONVERTER), **os.environ}


def main() -> None:
    os.execve(PROGRAM, [PROGRAM, *sys.argv[1:]], environment())


if __name__ == "__main__":
    from tosa_compile._convert import main as convert

    convert(*sys.argv[1:])
