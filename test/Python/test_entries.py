"""State, several entry points, and weight files."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal
from support import SHAPES, InScratch

import tosa_compile
from tosa_compile import Entry, Error

MODEL = SHAPES / "model.mlir"
X, Y = np.load(SHAPES / "input.npy"), np.load(SHAPES / "expected.npy")


def step(op: str) -> str:
    return f"""
!t = tensor<2xi32>
func.func @main(%old: !t, %x: !t) -> (!t, !t) {{
  %new = tosa.{op} %old, %x : (!t, !t) -> !t
  return %new, %new : !t, !t
}}"""


def offset(first: int) -> str:
    return f"""
!t = tensor<2000xi32>
func.func @main(%x: !t) -> (!t, !t) {{
  %table = "tosa.const"() <{{values = dense<{list(range(first, first + 2000))}> : !t}}> : () -> !t
  %y = tosa.add %x, %table : (!t, !t) -> !t
  return %y, %table : !t, !t
}}"""


class Entries(InScratch):
    def test_state_lasts_from_call_to_call(self):
        model = tosa_compile.compile(step("add"), state="1=0")
        self.assertEqual((len(model.inputs), len(model.outputs)), (1, 1))
        model([1, 2])
        assert_array_equal(model([10, 20]), [[11, 22]])

    def test_entries_share_their_state(self):
        entries = {"add": Entry(step("add")), "divide": Entry(step("intdiv"), state="0=0")}
        compiled = tosa_compile.compile(entries, state="1=0")
        compiled.save("both.so")
        for model in compiled, tosa_compile.load("both.so"):
            model.entries["add"]([12, 20])
            assert_array_equal(model.entries["divide"]([3, 4]), [[4, 5]])
            assert_array_equal(model.entries["add"]([1, 1]), [[5, 6]])
            with self.assertRaisesRegex(Error, "status 1.*zero"):
                model.entries["divide"]([0, 1])
            model.reset()
            assert_array_equal(model.entries["add"]([1, 1]), [[1, 1]])
            with self.assertRaisesRegex(Error, r"call its entries\['add'\] or entries\['divide'\]"):
                model([1, 1])

    def test_sets_of_shapes(self):
        two = np.concatenate([X, X])
        model = tosa_compile.compile({"one": Entry(MODEL, X), "two": Entry(MODEL, two)})
        assert_array_equal(model.entries["one"](X), [Y])
        assert_array_equal(model.entries["two"](two), [np.concatenate([Y, Y])])

    def test_weight_file(self):
        tosa_compile.compile(offset(0)).save("model.so", weights="model.weights")
        tosa_compile.compile(offset(1)).save("other.so", weights="other.weights")
        model = tosa_compile.load("model.so", weights="model.weights")
        model.reset()
        assert_array_equal(model(np.ones(2000, np.int32))[0], np.arange(1, 2001))

        Path("empty").touch()
        for weights, message in (
            (None, "name it with weights="),
            ("other.weights", "not the library's weights"),
            ("empty", "it has 0 bytes"),
            ("absent", "cannot read it"),
        ):
            with self.assertRaisesRegex(Error, message):
                tosa_compile.load("model.so", weights=weights)

    def test_refusals(self):
        with self.assertRaisesRegex(Error, "an Entry takes no target="):
            Entry(MODEL, target="host")
        for model in {}, {"one": MODEL}:
            with self.assertRaisesRegex(Error, "a dict must hold entry points"):
                tosa_compile.compile(model)
        with self.assertRaisesRegex(Error, "state= needs every size"):
            tosa_compile.compile(
                "func.func @main(%s: tensor<i8>, %x: tensor<?xi8>) -> tensor<i8> "
                "{ return %s : tensor<i8> }",
                state="0=0",
            )
