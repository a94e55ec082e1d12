"""What the tests of the installed wheel share. test/Python/run runs them."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHAPES = ROOT / "examples" / "shapes"
ADD = (ROOT / "test" / "Driver" / "Inputs" / "add.mlir").read_text()

HAS_FRAMEWORKS = "torch" in os.environ["EXTRAS"]


def identity(tensor: str) -> str:
    return f"func.func @main(%x: {tensor}) -> {tensor} {{ return %x : {tensor} }}"


def command(*words: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["tosa-compile", *map(str, words)], capture_output=True, text=True)


class InScratch(unittest.TestCase):
    """Each test starts in an empty folder."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def succeed(self, *words: object) -> str:
        done = command(*words)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout
