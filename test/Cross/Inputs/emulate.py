"""Usage: emulate.py TARGET CONFIG FOLDER...

Compiles each folder's model for TARGET, links it with that CPU's C compiler, runs it in QEMU and
compares the results. A folder is a case with case.json and setN/, or is like examples/shapes.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

BOARD = Path(__file__).resolve().parents[3] / "examples/bare-metal"
MACHINES = {
    "aarch64-dotprod": (
        ["aarch64-linux-gnu-gcc", "-static"],
        ["qemu-aarch64", "-cpu", "cortex-a76"],
    ),
    "riscv64": (["riscv64-linux-gnu-gcc", "-static"], ["qemu-riscv64"]),
    "cortex-m55": (
        ["arm-none-eabi-gcc", "-mcpu=cortex-m55", "-mfloat-abi=hard", "-nostartfiles"]
        + [
            "--specs=rdimon.specs",
            "-Wl,--gc-sections,-z,noexecstack",
            f"-T{BOARD}/an547.ld",
            BOARD / "startup.c",
        ],
        ["qemu-system-arm", "-machine", "mps3-an547", "-nographic", "-monitor", "none"]
        + ["-serial", "none", "-semihosting", "-kernel"],
    ),
}
MAIN = """#include "model.h"
#include <stdio.h>
static char arena[MODEL_ARENA_BYTES] __attribute__((aligned(MODEL_ARENA_ALIGNMENT)));
{buffers}
int main(void) {{
  FILE *in = fopen("in.bin", "rb"), *out = fopen("out.bin", "wb");
  for (int call = 0; call < {calls}; ++call) {{
    if (call == 0 || !{stateful}) model_init(arena);
    {reads}
    if (model_run({arguments})) return 2;
    {writes}
  }}
  return fclose(out);
}}
"""


def load(folder, stem):
    return [np.load(folder / f"{stem}{n}.npy") for n in range(len([*folder.glob(f"{stem}*.npy")]))]


def read_case(folder):
    if not (folder / "case.json").exists():
        return {}, [([np.load(folder / "input.npy")], [np.load(folder / "expected.npy")])]
    sets = [(load(data, "input"), load(data, "output")) for data in sorted(folder.glob("set*"))]
    return json.loads((folder / "case.json").read_text()), sets


def write_main(inputs, outputs, calls, stateful):
    inputs, outputs = [f"input{n}" for n in range(inputs)], [f"output{n}" for n in range(outputs)]
    return MAIN.format(
        buffers="".join(
            f"static model_{x}_t {x}[MODEL_{x.upper()}_ELEMENTS];" for x in inputs + outputs
        ),
        reads="".join(f"if (!fread({x}, sizeof {x}, 1, in)) return 3;" for x in inputs),
        writes="".join(f"fwrite({x}, sizeof {x}, 1, out);" for x in outputs),
        arguments=", ".join(["arena", *inputs, *outputs]),
        calls=calls,
        stateful=int(stateful),
    )


def check(target, config, folder, facts, sets, scratch):
    inputs, outputs = sets[0]
    model = next(x for x in folder.glob("model.*") if x.suffix != ".tflite")
    shapes = ["--input-shape=" + ("x".join(map(str, x.shape)) or "scalar") for x in inputs]
    main = write_main(len(inputs), len(outputs), len(sets), facts.get("stateful", False))
    (scratch / "main.c").write_text(main)
    (scratch / "in.bin").write_bytes(b"".join(x.tobytes() for given, _ in sets for x in given))
    compiler, emulator = MACHINES[target]
    for command in [
        [
            "tosa-compile",
            model,
            f"--target={target}",
            f"--config={config}",
            *shapes,
            "-o",
            "model.o",
        ],
        [*compiler, "main.c", "model.o", "-lm", "-o", "program"],
        [*emulator, "program"],
    ]:
        subprocess.run(command, cwd=scratch, check=True, stdin=subprocess.DEVNULL, timeout=600)
    with (scratch / "out.bin").open("rb") as results:
        for expected in (x for _, wanted in sets for x in wanted):
            actual = np.frombuffer(results.read(expected.nbytes), expected.dtype)
            if "rtol" in facts or "atol" in facts:
                bounds = facts.get("rtol", 0), facts.get("atol", 0)
                np.testing.assert_allclose(actual, expected.ravel(), *bounds, err_msg=folder.name)
            else:
                np.testing.assert_array_equal(actual, expected.ravel(), folder.name)


def main():
    target, config, *folders = sys.argv[1:]
    checked = 0
    for folder in (Path(name).resolve() for name in folders):
        facts, sets = read_case(folder)
        if "refused_with" in facts:
            continue
        # Machine code has one shape, so sets of other shapes are left out.
        shapes = [[x.shape for x in given] for given, _ in sets]
        sets = [data for data, shape in zip(sets, shapes, strict=True) if shape == shapes[0]]
        with tempfile.TemporaryDirectory() as scratch:
            check(target, config, folder, facts, sets, Path(scratch))
        checked += 1
    assert checked
    print(f"{checked} passed on {target} with the config {config}")


if __name__ == "__main__":
    main()
