"""Holds --run to NumPy statements of three chips' rescales, with and without "approximate"."""

import json
import re
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "Random/Inputs"))

from graph import Graph, array, boolean, module


def tosa(sums, multipliers, shifts):
    return (sums * multipliers + (1 << (shifts - 1))) >> shifts


def fixed_point(multipliers, shifts, bits):
    """The multipliers at the largest one shift that holds them all in `bits`."""
    scales = [Fraction(int(m), 2 ** int(s)) for m, s in zip(multipliers, shifts, strict=True)]
    shift = max(s for s in range(63) if max(scales) * 2**s < 2**bits)
    return np.array([min(round(scale * 2**shift), 2**bits - 1) for scale in scales]), shift


def gemmini(sums, multipliers, shifts):
    scales = (multipliers / 2.0**shifts).astype(np.float32)
    return np.rint(sums.astype(np.float32) * scales).astype(np.int64)


def nvdla(sums, multipliers, shifts):
    scales, shift = fixed_point(multipliers, shifts, 15)
    return np.sign(sums) * ((np.abs(sums) * scales + (1 << (shift - 1))) >> shift)


def ne16(sums, multipliers, shifts):
    scales, shift = fixed_point(multipliers, shifts, 8)
    return (sums * scales) >> shift


def check(target, arithmetic, multipliers, shifts, zero, folder):
    """Returns the largest error that occurred, the one reported, and whether the proof held."""
    g = Graph("g", np.random.default_rng(5))
    image, weights = g.rng.integers(-128, 128, (1, 32, 32, 32)), g.rng.integers(-9, 10, (16, 32))
    bias = g.rng.integers(-500, 500, 16)
    zeros = [g.constant(0, "i8"), g.constant(0, "i8")]
    operands = [g.input(image, "i8"), g.constant(weights[:, None, None], "i8")]
    window = {"pad": array(0, 0, 0, 0), "stride": array(1, 1), "dilation": array(1, 1)}
    shape = (1, 32, 32, 16)
    y = g.op(
        "conv2d",
        [*operands, g.constant(bias, "i32"), *zeros],
        shape,
        "i32",
        acc_type="i32",
        **window,
    )
    parameters = [g.constant(multipliers, "i32"), g.constant(shifts, "i8")]
    flags = {"scale32": "true", "input_unsigned": "false", "output_unsigned": "false"}
    flags |= {
        "per_channel": boolean(len(shifts) > 1),
        "rounding_mode": "#tosa.rounding_mode<SINGLE_ROUND>",
    }
    zeros = [g.constant(0, "i32"), g.constant(zero, "i8")]
    g.outputs.append(g.op("rescale", [y, *parameters, *zeros], shape, "i8", **flags))
    (folder / "model.mlir").write_text(module([g]))
    np.save(folder / "x.npy", image.astype(np.int8))

    sums, results = image @ weights.T + bias, {}
    for approximate, formula in (False, tosa), (True, arithmetic):
        units = {"0": {"scaling": {"approximate": approximate}}}
        profile = {"schema": 1, "name": "chip", "extends": target, "units": units}
        (folder / "chip.json").write_text(json.dumps(profile))
        command = "tosa-compile model.mlir --target=chip.json --run --input=x.npy --output=y.npy"
        subprocess.run(
            [*command.split(), "--report=report.json", "--trials=0"], cwd=folder, check=True
        )
        expected = np.clip(formula(sums, np.array(multipliers), np.array(shifts)) + zero, -128, 127)
        np.testing.assert_array_equal(np.load(folder / "y.npy"), expected)
        report = json.loads((folder / "report.json").read_text())
        on_unit = all(op["region"] is not None for op in report["ops"] if "rescale" in op["op"])
        results[approximate] = expected, on_unit
    assert results[True][1], "with the approximation allowed, the unit must rescale"
    claimed = re.findall(r"by at most (\d+) step", json.dumps(report))
    return np.abs(results[True][0] - results[False][0]).max(), int(*claimed), results[False][1]


rng = np.random.default_rng(1)
MANY = rng.integers(2**30, 2**31, 16).tolist(), rng.integers(36, 41, 16).tolist()
with tempfile.TemporaryDirectory() as scratch:
    for name, *case in (
        ("factor", "gemmini", gemmini, [1518500250], [37], 0),
        ("ties", "gemmini", gemmini, [2**30], [35], 0),
        ("channels", "nvdla-small", nvdla, *MANY, -7),
        ("ties", "nvdla-small", nvdla, [2**30], [35], 3),
        ("no negatives", "nvdla-small", nvdla, [2**30], [35], -128),
        ("channels", "gap9-ne16", ne16, *MANY, -128),
    ):
        seen, claimed, proved = check(*case, Path(scratch))
        assert seen <= claimed and proved == (claimed == 0), (name, seen, claimed, proved)
        print(
            f"{case[0]}, {name}: saw {seen}, reported {claimed}, {'proved' * proved or 'refused'}"
        )
