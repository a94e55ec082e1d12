"""Usage: narrow_floats.py [FLAG...]

Checks conversions from and to f16, bf16 and fp8 against their definition: every bit pattern is
widened, and every midpoint between two neighbours is narrowed, with the values on either side.
"""

import bisect
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# Exponent bits, mantissa bits, and whether the type has an infinity.
FORMATS = {
    "f16": (5, 10, True),
    "bf16": (8, 7, True),
    "f8E5M2": (5, 2, True),
    "f8E4M3FN": (4, 3, False),
}
SOURCES = {"f32": np.float32, "f64": np.float64, "i32": np.int32, "i64": np.int64}


class Format:
    def __init__(self, name):
        exponent_bits, mantissa_bits, self.has_infinity = FORMATS[name]
        self.name, self.width = name, 1 + exponent_bits + mantissa_bits
        self.sign = 1 << self.width - 1
        overflow = self.sign - (1 << mantissa_bits if self.has_infinity else 1)
        exponent, mantissa = np.divmod(np.arange(overflow + 1), 1 << mantissa_bits)
        scale = np.maximum(exponent, 1) - (2 ** (exponent_bits - 1) - 1) - mantissa_bits
        # The finite magnitudes in order of their bits, and one more at which the type overflows.
        steps = np.ldexp(mantissa + (exponent > 0) * 2.0**mantissa_bits, scale)
        self.midpoints = ((steps[:-1] + steps[1:]) / 2).tolist()
        magnitudes = np.full(self.sign, np.nan)
        magnitudes[:overflow] = steps[:-1]
        magnitudes[overflow] = np.inf if self.has_infinity else np.nan
        self.values = np.concatenate([magnitudes, -magnitudes])

    def round(self, number):
        """Python compares an int with a float exactly."""
        if number != number:
            return np.nan
        bits = bisect.bisect_left(self.midpoints, abs(number))
        if bits % 2 and self.midpoints[bits : bits + 1] == [abs(number)]:
            bits += 1
        return self.values[bits + self.sign * (np.copysign(1, number) < 0)]

    def hard_cases(self, dtype):
        if np.issubdtype(dtype, np.integer):
            limits = np.iinfo(dtype)
            near = [
                int(x) + step for x in self.midpoints if 1 < x < limits.max for step in (-1, 0, 1)
            ]
            return np.array([0, limits.min, limits.max, *near, *(-x for x in near)], dtype)
        ties = np.array(self.midpoints, dtype)
        special = np.array(
            [0, np.inf, np.nan, np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal], dtype
        )
        cases = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), special])
        return np.concatenate([cases, -cases])


def convert(jobs, folder):
    """Runs one model for all jobs: the input, its type, the result's type and the op on each."""
    parameters, body, results, flags = [], [], [], []
    for n, (values, source, target, steps) in enumerate(jobs):
        parameters.append(f"%in{n}: tensor<{len(values)}x{source}>")
        results.append(f"tensor<{len(values)}x{target}>")
        body.append(f"""
          %empty{n} = tensor.empty() : {results[-1]}
          %out{n} = linalg.map ins(%in{n} : tensor<{len(values)}x{source}>)
              outs(%empty{n} : {results[-1]}) (%x: {source}, %unused: {target}) {{
            {steps}
            linalg.yield %z : {target}
          }}""")
        np.save(folder / f"in{n}.npy", values)
        flags += [f"--input=in{n}.npy", f"--output=out{n}.npy"]
    names, types = ", ".join(f"%out{n}" for n in range(len(jobs))), ", ".join(results)
    text = f"func.func @main({', '.join(parameters)}) -> ({types}) {{{''.join(body)}\n"
    (folder / "model.mlir").write_text(f"{text} return {names} : {types}\n}}")
    command = ["tosa-compile", "model.mlir", "--compile-from=codegen", "--target=host", "--run"]
    subprocess.run([*command, *flags, *sys.argv[1:]], cwd=folder, check=True)
    return [np.load(folder / f"out{n}.npy") for n in range(len(jobs))]


def assert_same(actual, expected, what):
    np.testing.assert_array_equal(actual, expected, what)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]), what)


def check(form, folder):
    name, bits = form.name, f"i{form.width}"
    patterns = np.arange(2 * form.sign).astype(f"i{form.width // 8}")
    widen = f"%y = arith.bitcast %x : {bits} to {name}\n%z = arith.extf %y : {name} to f32"
    jobs = [(patterns, bits, "f32", widen)]
    for source, dtype in SOURCES.items():
        op = "truncf" if source[0] == "f" else "sitofp"
        narrow = (
            f"%y = arith.{op} %x : {source} to {name}\n%z = arith.bitcast %y : {name} to {bits}"
        )
        jobs.append((form.hard_cases(dtype), source, bits, narrow))
    widened, *narrowed = convert(jobs, folder)
    assert_same(widened, form.values.astype(np.float32), f"{name} to f32")
    for (values, source, _, _), result in zip(jobs[1:], narrowed, strict=True):
        expected = np.array([form.round(x) for x in values.tolist()])
        assert_same(
            form.values[result.view(f"u{result.itemsize}")], expected, f"{source} to {name}"
        )


if __name__ == "__main__":
    for format_name in FORMATS:
        with tempfile.TemporaryDirectory() as scratch:
            check(Format(format_name), Path(scratch))
