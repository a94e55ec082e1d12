"""The wheel does the whole job with no other tool."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import unittest
from importlib.metadata import files
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import HAS_FRAMEWORKS, ROOT, SHAPES, InScratch, command

import tosa_compile


class Wheel(InScratch):
    def test_tflite_from_the_command_and_from_python(self):
        self.assertIsNone(shutil.which("cc"))
        path = os.environ["ADD_TFLITE"]
        a, b = np.random.default_rng(0).standard_normal((2, 1, 4, 4, 4), dtype=np.float32)
        a = a[..., :1]
        for name, array in ("a", a), ("b", b), ("sum", a + b):
            np.save(name, array)
        self.succeed(path, "--run", "--input=a.npy", "--input=b.npy", "--expect=sum.npy")
        assert_array_equal(tosa_compile.compile(path)(a, b)[0], a + b)

        self.succeed(path, "-o", "add.so")
        assert_array_equal(tosa_compile.load("add.so")(a, b)[0], a + b)
        for target, name, machine in ("cortex-m55", "m55.o", 40), ("aarch64-dotprod", "a.so", 183):
            self.succeed(path, f"--target={target}", "-o", name)
            self.assertEqual(Path(name).read_bytes()[18], machine)

    def test_contents(self):
        (wheel,) = (ROOT / "dist").glob("tosa_compile-*.whl")
        self.assertLess(wheel.stat().st_size, 100e6)
        self.assertIn("-abi3-manylinux_", wheel.name)
        names = {file.name for file in files("tosa-compile")}
        self.assertLessEqual({"py.typed", "_native.pyi", "libllvm22.txt", "nanobind.txt"}, names)
        self.assertIn(f"tosa-compile {tosa_compile.__version__} ", self.succeed("--version"))

    def test_a_plugin_is_refused(self):
        done = command("--list-targets", "--load-pass-plugin=any.so")
        self.assertIn("cannot load plugins", done.stderr)

    def test_cmake_finds_it_on_path(self):
        tools = os.environ | {"PATH": os.environ["PATH"] + os.pathsep + os.environ["TOOLS_PATH"]}
        for words in ["-GNinja", f"-S{ROOT}/examples/c-application", "-B."], ["--build", "."]:
            subprocess.run(["cmake", *words], env=tools, check=True, stdout=subprocess.DEVNULL)
        self.assertIn(sys.prefix + "/bin/tosa-compile", Path("build.ninja").read_text())
        self.assertIn("drew /, saw /", subprocess.check_output("./strokes", text=True))


class Manual(InScratch):
    def run_blocks(self, page, mark):
        """Returns the names that the page's examples define."""
        shutil.copytree(SHAPES, "examples/shapes", dirs_exist_ok=True)
        blocks = re.findall(rf"^```{mark}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
        self.assertTrue(blocks)
        names = {}
        with contextlib.redirect_stdout(None):
            for block in blocks:
                exec(compile(block, page, "exec"), names)
        return names

    def test_examples(self):
        self.run_blocks("README.md", "python test")
        self.run_blocks("docs/python.md", "python test")

    @unittest.skipUnless(HAS_FRAMEWORKS, "needs --frameworks")
    def test_published_models_match_their_frameworks(self):
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        names = self.run_blocks("docs/python.md", "python frameworks")
        assert_allclose(names["logits"], names["net"](names["x"]).detach(), atol=1e-4)
        (expected,) = onnxruntime.InferenceSession(names["path"]).run(None, names["feed"])
        assert_allclose(names["embeddings"], expected, atol=1e-4)
