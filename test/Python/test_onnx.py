"""ONNX models, against ONNX's own reference evaluator."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import onnx
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from support import InScratch, command

import tosa_compile
from tosa_compile import Error

RANDOM = np.random.default_rng(0)


def build(nodes, inputs, outputs, weights=None, opset=11, element=TensorProto.FLOAT):
    def values(shapes):
        return [
            helper.make_tensor_value_info(name, element, shape) for name, shape in shapes.items()
        ]

    constants = [numpy_helper.from_array(array, name) for name, array in (weights or {}).items()]
    graph = helper.make_graph(nodes, "a graph", values(inputs), values(outputs), constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def layer():
    """In opset 11, with the weight listed as an input too. Unsqueeze changed in opset 13."""
    return build(
        [
            helper.make_node("MatMul", ["x", "w"], ["product"]),
            helper.make_node("Add", ["product", "bias"], ["sum"]),
            helper.make_node("Unsqueeze", ["sum"], ["y"], axes=[0]),
        ],
        {"x": ["batch", 64], "w": [64, 8], "bias": ["batch", 8]},
        {"y": [1, "batch", 8]},
        {"w": RANDOM.standard_normal((64, 8), dtype=np.float32)},
    )


def feed(batch):
    return {
        "x": RANDOM.standard_normal((batch, 64), dtype=np.float32),
        "bias": RANDOM.standard_normal((batch, 8), dtype=np.float32),
    }


class Onnx(InScratch):
    def test_named_sizes_are_pinned_by_each_call(self):
        proto = layer()
        onnx.save(proto, "layer.onnx")
        model = tosa_compile.compile("layer.onnx")
        self.assertEqual(
            [(t.name, t.shape) for t in model.inputs], [("x", (None, 64)), ("bias", (None, 8))]
        )
        for batch in 1, 3:
            inputs = feed(batch)
            (expected,) = ReferenceEvaluator(proto).run(None, inputs)
            assert_allclose(model(**inputs)[0], expected, atol=1e-5, strict=True)

    def test_weights_are_found_from_another_folder(self):
        proto, inputs = layer(), feed(2)
        (expected,) = ReferenceEvaluator(proto).run(None, inputs)
        onnx.save(proto, "m.onnx", save_as_external_data=True, location="weights")
        model = tosa_compile.compile("m.onnx")
        os.chdir("/")
        assert_allclose(model(**inputs)[0], expected, atol=1e-5, strict=True)

    def test_the_command(self):
        proto, inputs = layer(), feed(2)
        for name, array in *inputs.items(), ("y", ReferenceEvaluator(proto).run(None, inputs)[0]):
            np.save(name, array)
        os.mkdir("in")
        onnx.save(proto, "in/m.onnx", save_as_external_data=True, location="weights")
        Path("onnx.py").write_text("raise SystemExit('the working folder is not searched')")
        self.succeed(
            "in/m.onnx",
            "--run",
            "--input=x.npy",
            "--input=bias.npy",
            "--expect=y.npy",
            "--atol=1e-5",
        )

        # One input's size pins the other's.
        self.succeed("in/m.onnx", "--input-shape=5x64", "-o", "m.o", "--depfile=m.d")
        self.assertIn('input1 "bias": tensor<5x8xf32>', Path("m.h").read_text())
        self.assertIn("in/weights", Path("m.d").read_text())
        self.assertEqual(sorted(os.listdir("in")), ["m.onnx", "weights"])
        for flags, message in [
            ([], "input 'x' has the open shape [batchx64]"),
            (["--input-shape=5x64", "-o", "in/weights"], "would overwrite the model's data"),
        ]:
            done = command("in/m.onnx", *flags)
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr)

    def test_uint8_is_right_or_refused(self):
        real, byte, node = TensorProto.FLOAT, TensorProto.UINT8, helper.make_node
        scaling = {"s": np.array(0.5, np.float32), "z": np.array(130, np.uint8)}
        pair = [node("QuantizeLinear", [*"xsz"], ["q"]), node("DequantizeLinear", [*"qsz"], ["y"])]
        moved = [node("Transpose", ["x"], ["t"]), node("Cast", ["t"], ["y"], to=real)]
        for nodes, weights, x, result in [
            (moved, {}, np.uint8([[200, 1], [255, 128]]), real),
            ([node("Cast", ["x"], ["y"], to=byte)], {}, np.float32([[200.7, 1], [255, 128]]), byte),
            (pair, scaling, np.float32([[-99, 0.25], [30.3, 99]]), real),
        ]:
            element = helper.np_dtype_to_tensor_dtype(x.dtype)
            proto = build(nodes, {"x": [2, 2]}, {"y": [2, 2]}, weights, 19, element)
            proto.graph.output[0].type.tensor_type.elem_type = result
            (expected,) = ReferenceEvaluator(proto).run(None, {"x": x})
            assert_array_equal(tosa_compile.compile(proto)(x)[0], expected, strict=True)

        proto = build([node("Add", [*"xx"], ["y"])], {"x": [2]}, {"y": [2]}, {}, 19, byte)
        self.assertRaisesRegex(Error, "wrong for uint8, .* layer 'y'", tosa_compile.compile, proto)

    def test_an_op_without_tosa_is_named_with_its_layer(self):
        node = helper.make_node("Det", ["x"], ["y"], name="head/volume")
        with self.assertRaisesRegex(
            Error, r"no TOSA for '\S*det\w*' in the layer 'head/volume'"
        ) as raised:
            tosa_compile.compile(build([node], {"x": [3, 3]}, {"y": []}, opset=17))
        self.assertLess(len(str(raised.exception)), 300)

    def test_without_the_extra(self):
        onnx.save(layer(), "layer.onnx")
        for path, member in ("m.pt2", "m/archive_format"), ("m.keras", "config.json"):
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr(member, "")
        self.assertIn("is not a .pt2 file", command("m.keras").stderr)
        os.mkdir("hidden")
        for package in "torch", "torch_mlir":
            Path(f"hidden/{package}.py").write_text("raise ImportError('not installed')")
        hidden = os.environ | {"PYTHONPATH": "hidden"}
        for path, extra in ("layer.onnx", "onnx"), ("m.pt2", "torch"):
            script = f"import tosa_compile; tosa_compile.compile({path!r})"
            for words in ["tosa-compile", path], [sys.executable, "-c", script]:
                done = subprocess.run(words, env=hidden, capture_output=True, text=True)
                self.assertIn(f"pip install 'tosa-compile[{extra}]'", done.stderr)
