"""Takes the CPU time of a tiny model's call from Python and from C, and prints the difference.

Run it with a Python that has the wheel, and with `cc` on PATH.
"""

import subprocess
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

import tosa_compile

CALLS = 200_000
MODEL = """
!t = tensor<1x16xf32>
func.func @main(%x: !t) -> !t {
  %y = tosa.add %x, %x : (!t, !t) -> !t
  return %y : !t
}"""
CALLER = """
#include "model.h"
#include <stdio.h>
#include <time.h>
int main(void) {
  static _Alignas(64) char arena[MODEL_ARENA_BYTES + 1];
  static float x[16], y[16];
  model_init(arena);
  clock_t start = clock();
  for (int call = 0; call < CALLS; ++call) model_run(arena, x, y);
  printf("%g", (double)(clock() - start) / CLOCKS_PER_SEC);
}"""


def main() -> None:
    model = tosa_compile.compile(MODEL)
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.so"))
        Path(folder, "main.c").write_text(CALLER)
        subprocess.run(
            ["cc", "-O2", f"-DCALLS={CALLS}", "main.c", "./model.so"], cwd=folder, check=True
        )
        from_c = min(float(subprocess.check_output("./a.out", cwd=folder)) for _ in range(5))

    names = {"model": model, "x": np.ones((1, 16), np.float32)}
    print(f"{'from C':16} {1e6 * from_c / CALLS:.3f} us")
    for call in "model(x)", "model(input0=x)":
        seconds = min(timeit.repeat(call, number=CALLS, globals=names, timer=time.process_time))
        print(f"{call:16} {1e6 * (seconds - from_c) / CALLS:.3f} us more")


if __name__ == "__main__":
    main()
