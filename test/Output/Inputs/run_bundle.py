"""Usage: run_bundle.py C-COMPILER TARGET FOLDER...

Makes a bundle of each folder's model, with this machine as the target's CPU, and links it. Arm's
reference model stands in for the NPU. A folder is a case with set0/, or is like examples/shapes.
"""

import ctypes
import json
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np

ARM_TOOLS = Path(find_spec("tosa_tools").submodule_search_locations[0]) / "bin"
DTYPES = {"i1": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i48": "i8", "f32": "f4"}
POINTERS = ctypes.POINTER(ctypes.c_void_p)
RUN_REGION = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, POINTERS, POINTERS)
GLUE = """#include "model.h"
int (*npu)(int, const void *const *, void *const *);
#ifdef HAS_REGIONS
int model_run_region(int region, const void *const *inputs, void *const *outputs) {
  return npu(region, inputs, outputs);
}
#endif
"""


def run_reference(file, inputs):
    folder = file.parent
    dump = [ARM_TOOLS / "flatc", "--json", "--strict-json", "--raw-binary", ARM_TOOLS / "tosa.fbs"]
    subprocess.run([*dump, "--", file.name], cwd=folder, check=True, capture_output=True)
    block = json.loads(file.with_suffix(".json").read_text())["regions"][0]["blocks"][0]
    test = {"tosa_file": file.name}
    for key, names in (("ifm", block.get("inputs", [])), ("ofm", block["outputs"])):
        test |= {f"{key}_name": names, f"{key}_file": [f"{key}{n}.npy" for n in range(len(names))]}
    for name, values in zip(test["ifm_file"], inputs, strict=True):
        np.save(folder / name, values)
    (folder / "desc.json").write_text(json.dumps(test))
    flags = [f"--test_desc={folder / 'desc.json'}", "--tosa_level=NONE"]
    subprocess.run([ARM_TOOLS / "tosa_reference_model", *flags], check=True)
    return [np.load(folder / name) for name in test["ofm_file"]]


def view(address, tensor):
    memory = (ctypes.c_char * tensor["bytes"]).from_address(address)
    return np.frombuffer(memory, DTYPES[tensor["type"]]).reshape(tensor["shape"])


def run_bundle(bundle, c_compiler, given, result):
    """Fills `result`, and returns the number of regions."""
    manifest = json.loads((bundle / "manifest.json").read_text())
    finished = []

    def run_region(number, inputs, outputs):
        region = manifest["regions"][number]
        values = [view(inputs[n], tensor) for n, tensor in enumerate(region["inputs"])]
        for n, value in enumerate(run_reference(bundle / region["file"], values)):
            view(outputs[n], region["outputs"][n])[...] = value
        finished.append(number)
        return 0

    (bundle / "glue.c").write_text(GLUE)
    flags = ["-DHAS_REGIONS"] * bool(manifest["regions"]) + ["-Wmissing-prototypes", "-Werror"]
    link = [
        c_compiler,
        "-shared",
        "-fPIC",
        *flags,
        "glue.c",
        manifest["object"],
        "-lm",
        "-o",
        "model.so",
    ]
    subprocess.run(link, cwd=bundle, check=True)
    library, callback = ctypes.CDLL(str(bundle / "model.so")), RUN_REGION(run_region)
    ctypes.c_void_p.in_dll(library, "npu").value = ctypes.cast(callback, ctypes.c_void_p).value
    memory = np.empty(manifest["arena_bytes"] + 64, np.uint8)
    arena = memory[-memory.ctypes.data % 64 :]
    library.model_init(arena.ctypes)
    assert library.model_run(arena.ctypes, given.ctypes, result.ctypes) == 0
    assert finished == list(range(len(manifest["regions"])))
    return len(finished)


def write_profile(target, scratch):
    """This machine stands in for the fallback CPU, at that CPU's speed, to keep the split."""
    profile = {"schema": 1, "name": "here", "extends": target}
    printed = subprocess.check_output(["tosa-compile", f"--target={target}", "--print-target"])
    if cpu := json.loads(printed).get("fallback"):
        speed = {key: cpu[key] for key in ("clock_hz", "cpu_rates")}
        stand_in = {"schema": 1, "name": "stand-in", "extends": "host", **speed}
        (scratch / "stand-in.json").write_text(json.dumps(stand_in))
        profile["fallback"] = "./stand-in.json"
    (scratch / "here.json").write_text(json.dumps(profile))


def check(c_compiler, target, folder, scratch):
    is_case = (folder / "case.json").exists()
    facts = json.loads((folder / "case.json").read_text()) if is_case else {}
    names = ("set0/input0.npy", "set0/output0.npy") if is_case else ("input.npy", "expected.npy")
    given, expected = (np.load(folder / name) for name in names)
    write_profile(target, scratch)
    flags = ["--target=here.json", "--input-shape=" + "x".join(map(str, given.shape))]
    command = ["tosa-compile", folder / "model.mlir", *flags, "--emit=bundle", "-o", "bundle"]
    subprocess.run(command, cwd=scratch, check=True)
    result = np.zeros_like(expected)
    regions = run_bundle(scratch / "bundle", c_compiler, given, result)
    np.testing.assert_allclose(result, expected, facts.get("rtol", 0), facts.get("atol", 0))
    print(f"{folder.name} on {target}: right, with {regions} regions")


if __name__ == "__main__":
    for case in sys.argv[3:]:
        with tempfile.TemporaryDirectory() as temporary:
            check(sys.argv[1], sys.argv[2], Path(case).resolve(), Path(temporary))
