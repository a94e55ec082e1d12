"""Compiling, calling, saving and explaining."""

import ctypes
import gc
import html
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import ml_dtypes
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from support import ADD, SHAPES, InScratch, command, identity

import tosa_compile
from tosa_compile import Error, Tensor

MODEL = SHAPES / "model.mlir"
X, Y = np.load(SHAPES / "input.npy"), np.load(SHAPES / "expected.npy")
DIVIDE = """
!t = tensor<2xi32>
func.func @main(%a: !t {tosac.name = "top"}, %b: !t {tosac.name = "a/b:0"}) -> !t {
  %q = tosa.intdiv %a, %b : (!t, !t) -> !t
  return %q : !t
}"""
TOTAL = """
tosa.variable @sum = dense<10> : tensor<1xi32>
func.func @main(%x: tensor<?xi32>) -> tensor<1xi32> {
  %old = tosa.variable_read @sum : tensor<1xi32>
  %more = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<?xi32>) -> tensor<1xi32>
  %new = tosa.add %old, %more : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  tosa.variable_write @sum, %new : tensor<1xi32>
  return %new : tensor<1xi32>
}"""
CUSTOM = """
!t = tensor<1xi8>
func.func @main(%x: !t) -> !t {
  %y = tosa.custom %x {domain_name = "t", operator_name = "meet", implementation_attrs = ""} : (!t) -> !t
  return %y : !t
}"""  # noqa: E501


class Lender:
    """Has DLPack, and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def count_compilations():
    return mock.patch("subprocess.Popen", side_effect=subprocess.Popen)


class Compiling(InScratch):
    def test_forms_of_a_model(self):
        self.succeed(MODEL, "--input-shape=1x16x16x1", "-o=-m.tosa")
        for form in str(MODEL), MODEL.read_text(), "-m.tosa", Path("-m.tosa").read_bytes():
            assert_array_equal(tosa_compile.compile(form)(X)[0], Y)

    def test_forms_of_a_target(self):
        Path("base.json").write_text('{"schema": 1, "name": "base", "extends": "gemm-x"}')
        for target in "gemm-x", "base.json", Path("base.json"), {"extends": "base.json"}:
            model = tosa_compile.compile(MODEL, target=target, config={"extends": "reference"})
            with self.subTest(target):
                here = os.getcwd()
                os.chdir("/")
                self.assertEqual(model.report()["units"][0]["name"], "matrix-engine")
                os.chdir(here)

    def test_another_cpu_runs_here_and_saves_its_own_code(self):
        model = tosa_compile.compile(MODEL, X, target="cortex-m55", name="kws")
        assert_array_equal(model(X)[0], Y)
        model.save("saved.o")
        shape = "x".join(map(str, X.shape))
        self.succeed(MODEL, "--target=cortex-m55", "--name=kws", f"--input-shape={shape}", "-o=m.o")
        self.assertEqual(Path("saved.o").read_bytes(), Path("m.o").read_bytes())
        model.save("bundle", emit="bundle", target="ethos-u55-128")
        self.assertTrue(Path("bundle/region0.tosa").exists())

    def test_a_refusal_has_the_commands_message(self):
        Path("bad.mlir").write_text(ADD.replace("tosa.add", "tosa.ad"))
        for path, key, value in [
            ("bad.mlir", "name", "m"),
            ("absent.mlir", "name", "m"),
            (MODEL, "target", "hots"),
            (MODEL, "treads", 2),
        ]:
            with self.assertRaises(Error) as raised:
                tosa_compile.compile(path, **{key: value})
            printed = command(path, f"--{key}={value}").stderr
            self.assertEqual(printed.removeprefix("tosa-compile: error: "), f"{raised.exception}\n")

    def test_bad_input_is_an_error(self):
        self.succeed(MODEL, "--input-shape=1x16x16x1", "-o", "m.tosa")
        whole = Path("m.tosa").read_bytes()
        for bad in b"", whole[:200], b"\x08\x07\xff\xff", b"PK\x03\x04", "[" * 10**6 + "\n", 3, ".":
            self.assertRaises(Error, tosa_compile.compile, bad)
        self.assertRaisesRegex(Error, "flags as keywords", tosa_compile.compile, MODEL, "host")
        self.assertRaisesRegex(Error, "save", tosa_compile.compile, MODEL, emit="object")
        self.assertRaisesRegex(Error, "cannot load m.tosa", tosa_compile.load, "m.tosa")

    def test_bad_keywords_and_paths_are_errors(self):
        model = tosa_compile.compile(ADD)
        questions = "version", "help", "list_targets", "print_target", "print_pipeline"
        for key, value in [
            *((question, True) for question in questions),
            ("target", 3),
            ("config", True),
            ("target", {(1, 2): 3}),
            ("set", {"/name": object()}),
            ("name", "a\0"),
            ("max_shapes", "2"),
        ]:
            with self.subTest(key=key, value=value):
                self.assertRaises(Error, tosa_compile.compile, ADD, **{key: value})
                self.assertRaises(Error, tosa_compile.compare, ADD, ["host"], **{key: value})
                self.assertRaises(Error, model.report, **{key: value})
                self.assertRaises(Error, model.save, "m.mlir", **{key: value})
        for function in tosa_compile.compile, tosa_compile.load, model.save:
            for path in 3, None, "a\0":
                self.assertRaises(Error, function, path)
        self.assertRaises(Error, tosa_compile.compare, ADD, 3)

    def test_the_working_folder_may_change(self):
        source = Path("add.mlir").absolute()
        source.write_text(ADD)
        Path("cpu.json").write_text('{"schema": 1, "name": "cpu", "extends": "generic"}')
        model = tosa_compile.compile("add.mlir", target="npu-x", set={"/fallback": "cpu.json"})
        os.mkdir("other")
        os.chdir("other")
        self.assertRaisesRegex(Error, "overwrite the model", model.save, source)
        self.assertEqual(source.read_text(), ADD)
        os.rmdir("../other")
        self.assertEqual(model([[1, 2, 3]], [[1, 1, 1]])[0].tolist(), [[2, 3, 4]])

    def test_a_warning_is_passed_on(self):
        with self.assertWarnsRegex(UserWarning, "despite the extension '.c'"):
            tosa_compile.compile(ADD).save("add.c")

    def test_the_file_may_change_but_is_not_overwritten(self):
        Path("add.mlir").write_text(ADD)
        model = tosa_compile.compile("add.mlir")
        self.assertRaisesRegex(Error, "overwrite the model", model.save, "add.mlir")
        Path("add.mlir").write_text(ADD.replace("tosa.add", "tosa.sub") + "\n")
        self.assertEqual(model([[1, 2, 3]], [[1, 1, 1]])[0].tolist(), [[2, 3, 4]])

    def test_a_library_that_was_written_again_is_loaded_again(self):
        models = []
        for size in 1, 2:
            tosa_compile.compile(identity(f"tensor<{size}xi8>")).save("m.so")
            models.append(tosa_compile.load("m.so"))
        self.assertEqual([model.inputs[0].shape for model in models], [(1,), (2,)])

    def test_a_driver_gets_aligned_tensors(self):
        unit = {"name": "adder", "alignment": 64, "ops": {"add": {"call": "aligned_add"}}}
        target = {"units": [unit], "fallback": "generic"}
        model = tosa_compile.compile(ADD, target=target, input_shape=[(2, 3), (2, 3)])
        model.save("m.so")
        Path("t.json").write_text(json.dumps({"schema": 1, "name": "t", **target}))
        self.succeed("--target=t.json", "--print-driver", "-o", "plain.c")
        build = ["cc", "-shared", "-fPIC", "plain.c", "-o", "plain.so"]
        subprocess.run(build, check=True, env={"PATH": os.environ["TOOLS_PATH"]})
        ctypes.CDLL("./plain.so", ctypes.RTLD_GLOBAL)
        loaded, values = tosa_compile.load("m.so"), np.arange(32, dtype=np.int32)
        for start in range(16):
            x = values[start : start + 6].reshape(2, 3)
            assert_array_equal(loaded(x, x)[0], x + x)

    def test_a_library_that_would_crash_is_refused(self):
        model = tosa_compile.compile(MODEL, X)
        model.save("m.so", target="generic")
        assert_array_equal(tosa_compile.load("m.so")(X)[0], Y)
        os.truncate("m.so", 5000)
        self.assertRaisesRegex(Error, "cut short", tosa_compile.load, "m.so")
        # No CPU has both of these.
        model.save(
            "m.so", target={"extends": "generic", "codegen": {"features": ["+xop", "+avx512f"]}}
        )
        self.assertRaisesRegex(Error, "instructions that this one lacks", tosa_compile.load, "m.so")

    def test_ctrl_c_stops_the_compiler_and_leaves_nothing(self):
        os.mkfifo("never")
        os.mkdir("scratch")
        script = "import tosa_compile; tosa_compile.compile('never')"
        python = subprocess.Popen(
            [sys.executable, "-c", script],
            env=os.environ | {"TMPDIR": "scratch"},
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        with open("never", "wb", buffering=0) as pipe:  # The compiler is now reading.
            python.send_signal(signal.SIGINT)
            self.assertIn(b"KeyboardInterrupt", python.communicate(timeout=60)[1])
            with self.assertRaises(BrokenPipeError):
                for _ in range(600):
                    pipe.write(b" ")
                    time.sleep(0.1)
        self.assertEqual(os.listdir("scratch"), [])


class Calling(InScratch):
    def test_positions_and_names(self):
        model = tosa_compile.compile(DIVIDE)
        a, b = np.int32([12, 20]), np.int32([3, 5])
        for result in model(a, b), model(a, **{"a/b:0": b}), model(**{"a/b:0": b, "top": a}):
            self.assertEqual([array.tolist() for array in result], [[4, 4]])
        self.assertRaisesRegex(Error, "got 1 of 2 inputs", model, a)
        self.assertRaisesRegex(Error, "'a/b:0' is missing", model, top=a)
        self.assertRaisesRegex(Error, "'top' is unknown, or given twice", model, a, b, top=a)
        self.assertRaisesRegex(Error, "status 1: intdiv divides by zero", model, a, b * 0)
        for bad in b.astype(np.int64), b[:1], b[None], None, "ab", [1.5, 2], [2**40, 1], [[1], 2]:
            self.assertRaisesRegex(Error, r"'a/b:0' needs int32\[2\]", model, a, bad)

    def test_any_layout_and_dlpack(self):
        model = tosa_compile.compile(identity("tensor<2x3xi32>"))
        x = np.arange(6, dtype=np.int32).reshape(2, 3)
        unaligned = np.frombuffer(b"\0" + x.tobytes(), np.int32, offset=1).reshape(2, 3)
        forms = [np.asfortranarray(x), x.astype(">i4"), unaligned, x.tolist()]
        for form in *forms, Lender(x), Lender(forms[0]), memoryview(x):
            assert_array_equal(model(form)[0], x)
        assert_array_equal(model(np.broadcast_to(x[0], (2, 3)))[0], [x[0], x[0]])

    def test_results_are_new_and_inputs_are_not_copied(self):
        model = tosa_compile.compile(TOTAL)
        x = np.ones(10**6, np.int32)
        first = model(x)[0]
        tracemalloc.start()
        second, third = model(x)[0], model(Lender(x))[0]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        self.assertLess(peak, x.nbytes / 10)
        del model
        gc.collect()
        self.assertEqual([first, second, third], [10**6 + 10, 2 * 10**6 + 10, 3 * 10**6 + 10])

    def test_element_types(self):
        for element, array in [
            ("i1", np.array([True, False])),
            ("ui8", np.uint8([255, 0])),
            ("f16", np.float16(1.5)),
            ("i48", np.int64([-(2**47)])),
            ("f32", np.zeros((0, 2), np.float32)),
        ]:
            sizes = "".join(f"{size}x" for size in array.shape)
            (result,) = tosa_compile.compile(identity(f"tensor<{sizes}{element}>"))(array)
            assert_array_equal(result, array, strict=True)
        narrow = tosa_compile.compile(identity("tensor<1xi4>"))
        self.assertEqual(narrow(np.int8([-8]))[0], -8)
        self.assertRaisesRegex(Error, "does not fit in i4", narrow, np.int8([8]))
        bits = tosa_compile.compile(identity("tensor<1xbf16>"))
        self.assertEqual(bits(np.ones(1, ml_dtypes.bfloat16))[0], 0x3F80)
        self.assertRaises(Error, bits, np.ones(1, np.float16))

    def test_any_byte_but_zero_is_true(self):
        model = tosa_compile.compile("""func.func @main(%x: tensor<4xi1>) -> tensor<4xi8> {
          %y = tosa.cast %x : (tensor<4xi1>) -> tensor<4xi8>
          return %y : tensor<4xi8> }""")
        raw = np.uint8([0, 1, 2, 255])
        for form in raw.view(bool), Lender(raw.view(bool)), raw.repeat(2).view(bool)[::2]:
            self.assertEqual(model(form)[0].tolist(), [0, 1, 1, 1])
        self.assertEqual(raw.tolist(), [0, 1, 2, 255])

    def test_description(self):
        model = tosa_compile.compile(identity("tensor<?x2x!quant.uniform<u8:f32, 0.5:3>>"))
        self.assertEqual(model.inputs, (Tensor("input0", (None, 2), "ui8", 0.5, 3),))
        self.assertEqual(model.outputs[0].dtype, np.uint8)
        model.save("m.so", input_shape=(4, 2))
        self.assertEqual(
            tosa_compile.load("m.so").outputs, (Tensor("output0", (4, 2), "ui8", 0.5, 3),)
        )

    def test_each_shape_is_compiled_once_within_the_bound(self):
        model = tosa_compile.compile(ADD, max_shapes=2)
        counts = []
        with count_compilations() as runs:
            for rows in 1, 2, 1, 3, 1, 2:
                x = np.full((rows, 3), rows, np.int32)
                assert_array_equal(model(x, x)[0], x + x)
                counts.append(runs.call_count)
        self.assertEqual(counts, [1, 2, 2, 3, 3, 4])

    def test_state_lasts_across_shapes_until_reset(self):
        model = tosa_compile.compile(TOTAL, max_shapes=1)
        self.assertEqual([model(x)[0] for x in ([1], [2, 3], [4])], [11, 16, 20])
        model.reset()
        self.assertEqual(model([1, 1])[0], 12)

    def test_two_threads_are_inside_two_models_at_once(self):
        # Each call waits in C for the other, which it could not do while it held the GIL.
        Path("meet.c").write_text("""
            #include <unistd.h>
            static _Atomic int inside;
            int model_custom_meet(void) {
              ++inside;
              for (int waits = 0; inside < 2 && waits < 30000; ++waits) usleep(1000);
              return inside < 2;
            }""")
        first = tosa_compile.compile(CUSTOM)
        self.assertRaisesRegex(Error, "model_custom_meet; first load a library", first, [1])
        compiler = shutil.which("gcc", path=os.environ["TOOLS_PATH"])
        subprocess.run(
            [compiler, "-shared", "-fPIC", "meet.c", "-o", "meet.so"],
            env={"PATH": os.environ["TOOLS_PATH"]},
            check=True,
        )
        ctypes.CDLL("./meet.so", ctypes.RTLD_GLOBAL)
        with ThreadPoolExecutor(2) as pool:
            results = pool.map(lambda model: model([1]), [first, tosa_compile.compile(CUSTOM)])
            self.assertEqual(len(list(results)), 2)

    def test_threads_take_turns_in_one_model(self):
        model = tosa_compile.compile(TOTAL, input_shape=(10**5,))
        x = np.ones(10**5, np.int32)
        with ThreadPoolExecutor(4) as pool:
            totals = sorted(pool.map(lambda _: int(model(x)[0][0]), range(400)))
        self.assertEqual(totals, [10 + 10**5 * (call + 1) for call in range(400)])

    def test_a_model_with_threads_works_after_a_fork(self):
        tensor = "tensor<512x512xf32>"
        text = f"""func.func @main(%x: {tensor}) -> {tensor} {{
          %y = tosa.tanh %x : ({tensor}) -> {tensor}
          return %y : {tensor} }}"""
        model = tosa_compile.compile(text, threads=2)
        x = np.ones((512, 512), np.float32)
        assert_allclose(model(x)[0], np.tanh(x), rtol=1e-6)
        if not (child := os.fork()):
            signal.alarm(60)
            os._exit(0 if np.allclose(model(x)[0], np.tanh(x)) else 1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_a_model_with_threads_is_unloaded(self):
        def count_libraries():
            lines = Path("/proc/self/maps").read_text().splitlines()
            return len({line.split()[5] for line in lines if "/model.so" in line})

        def is_right(model, rows):
            x = np.ones((rows, 512), np.float32)
            return np.allclose(model(x)[0], np.tanh(x))

        tensor = "tensor<?x512xf32>"
        text = f"""func.func @main(%x: {tensor}) -> {tensor} {{
          %y = tosa.tanh %x : ({tensor}) -> {tensor}
          return %y : {tensor} }}"""
        gc.collect()
        before = count_libraries()
        model = tosa_compile.compile(text, threads=2, max_shapes=1)
        for rows in 512, 513, 514:
            self.assertTrue(is_right(model, rows))
            self.assertEqual(count_libraries(), before + 1)
        del model
        gc.collect()
        self.assertEqual(count_libraries(), before)
        if not (child := os.fork()):
            try:
                signal.alarm(120)
                os._exit(0 if is_right(tosa_compile.compile(text, threads=2), 512) else 1)
            finally:
                os._exit(2)
        self.assertEqual(os.waitpid(child, 0)[1], 0)


class Explaining(InScratch):
    def test_set(self):
        pointer = "/units/0/macs_per_cycle"
        model = tosa_compile.compile(MODEL, X, target="gemm-x", set={pointer: np.int64(1)})
        shape = "--input-shape=" + "x".join(map(str, X.shape))
        self.succeed(MODEL, shape, "--target=gemm-x", f"--set={pointer}=1", "--report=r.json")
        slow = model.report()
        self.assertEqual(slow, json.loads(Path("r.json").read_text()))
        fast = model.report(set={pointer: 64})
        self.assertLess(fast["estimate"]["cycles"], slow["estimate"]["cycles"])
        sweep = tosa_compile.compare(MODEL, ["gemm-x"], X, set={pointer: "1,64"})
        self.assertEqual(len(sweep["targets"]), 2)
        self.assertRaises(Error, model.report, set={pointer: "many"})

    def test_report(self):
        report = tosa_compile.compile(MODEL, target="gemm-x").report(input_shape=(1, 16, 16, 1))
        flags = [MODEL, "--target=gemm-x", "--input-shape=1x16x16x1"]
        self.succeed(*flags, "--report=r.json")
        self.assertEqual(report, json.loads(Path("r.json").read_text()))
        self.assertEqual(str(report), self.succeed(*flags, "--report"))
        self.succeed(*flags, "--report=r.html")
        self.assertIn(html.escape(Path("r.html").read_text()), report._repr_html_())

    def test_compare(self):
        table = tosa_compile.compare(MODEL, ["npu-x", {"name": "mine", "extends": "gemm-x"}], X)
        self.assertEqual([row["target"] for row in table["targets"]], ["npu-x", "mine"])
        self.assertIn("mine", table._repr_html_())
