"""Writes model.mlir, input.npy and expected.npy into the given folder.

The network tells which way a stroke in a 16x16 image runs: - | \\ or /. Its weights are designed,
not trained: an image changes least along its stroke. Arm's reference model gives the expected
result, so this needs tosa-tools, and MLIR 22's mlir-opt on PATH.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

SIDE = 16
ZERO_POINT = -128
STEPS = [(0, 1), (1, 0), (1, 1), (1, -1)]  # Along - | \ and /, as (down, right).
CHANNELS = 2 * len(STEPS)


class Graph:
    """The lines of a TOSA function. Each value is named for what it holds."""

    def __init__(self) -> None:
        self.constants: dict[str, str] = {}
        self.lines: list[str] = []
        self.types = {"%image": feature_map(SIDE, 1)}

    def constant(self, name: str, values: np.ndarray) -> str:
        kind = f"tensor<{'x'.join(map(str, values.shape))}xi{values.itemsize * 8}>"
        self.types[f"%{name}"] = kind
        self.constants[name] = (
            f'%{name} = "tosa.const"() <{{values = dense<{values.tolist()}> : {kind}}}> '
            f": () -> {kind}"
        )
        return f"%{name}"

    def scalar(self, value: int, bits: int = 8) -> str:
        name = f"c{value}_i{bits}".replace("-", "_minus")
        return self.constant(name, np.array([value], f"int{bits}"))

    def shape(self, name: str, sizes: list[int]) -> str:
        self.types[f"%{name}"] = f"!tosa.shape<{len(sizes)}>"
        self.constants[name] = (
            f"%{name} = tosa.const_shape {{values = dense<{sizes}> : tensor<{len(sizes)}xindex>}} "
            f": () -> !tosa.shape<{len(sizes)}>"
        )
        return f"%{name}"

    def op(self, name: str, op: str, operands: list[str], result: str, attributes: str = "") -> str:
        self.types[f"%{name}"] = result
        signature = f"({', '.join(self.types[operand] for operand in operands)}) -> {result}"
        braces = f" {{{attributes}}}" if attributes else ""
        self.lines.append(f"%{name} = tosa.{op} {', '.join(operands)}{braces} : {signature}")
        return f"%{name}"

    def rescale(self, name: str, value: str, scale: float, zero_point: int = ZERO_POINT) -> str:
        """From i32 to i8, or from i8 to i32."""
        fraction, exponent = np.frexp(scale)
        factor = [self.scalar(round(fraction * 2**31), 32), self.scalar(31 - int(exponent))]
        kind, zero_points = self.types[value], [self.scalar(0, 32), self.scalar(zero_point)]
        if kind.endswith("xi8>"):
            kind, zero_points = kind.replace("xi8>", "xi32>"), zero_points[::-1]
        else:
            kind = kind.replace("xi32>", "xi8>")
        attributes = (
            "input_unsigned = false, output_unsigned = false, per_channel = false, "
            "rounding_mode = DOUBLE_ROUND, scale32 = true"
        )
        return self.op(name, "rescale", [value, *factor, *zero_points], kind, attributes)

    def convolve(
        self, name: str, op: str, value: str, weights: np.ndarray, side: int, stride: int = 1
    ) -> str:
        channels = weights.shape[0 if op == "conv2d" else 2]
        operands = [
            value,
            self.constant(f"{name}_weights", weights.astype(np.int8)),
            self.constant(f"{name}_bias", np.full(channels, 16, np.int32)),
            self.scalar(ZERO_POINT),
            self.scalar(0),
        ]
        attributes = (
            "acc_type = i32, dilation = array<i64: 1, 1>, "
            f"pad = array<i64: 0, {stride - 1}, 0, {stride - 1}>, "
            f"stride = array<i64: {stride}, {stride}>"
        )
        return self.op(f"{name}_sums", op, operands, feature_map(side, channels, 32), attributes)


def feature_map(side: int, channels: int, bits: int = 8) -> str:
    return f"tensor<?x{side}x{side}x{channels}xi{bits}>"


def window(size: int) -> str:
    return (
        f"kernel = array<i64: {size}, {size}>, pad = array<i64: 0, 0, 0, 0>, "
        f"stride = array<i64: {size}, {size}>"
    )


def network() -> str:
    # Two channels for each direction: the rise and the fall of the image along it.
    slopes = np.zeros((CHANNELS, 3, 3, 1))
    for channel in range(CHANNELS):
        (down, right), sign = STEPS[channel // 2], (-1) ** channel
        slopes[channel, 1, 1], slopes[channel, 1 + down, 1 + right] = -100 * sign, 100 * sign
    blur = np.outer([1, 2, 1], [1, 2, 1])[:, :, None, None].repeat(CHANNELS, 2) * 25
    swap = np.kron(np.eye(len(STEPS)), [[0, 90], [90, 0]])[:, None, None, :]
    gain = np.full((1, 1, CHANNELS, 1), 120)
    votes = np.kron(30 - 120 * np.eye(len(STEPS)), [1, 1])[:, None, None, :]

    g = Graph()
    padding = [g.shape("border", [0, 0, 1, 1, 1, 1, 0, 0]), g.scalar(ZERO_POINT)]
    x = g.op("padded", "pad", ["%image", *padding], feature_map(SIDE + 2, 1))
    x = g.rescale("slopes", g.convolve("slopes", "conv2d", x, slopes, SIDE), 1 / 100)
    x = g.op("limited", "clamp", [x], g.types[x], "max_val = 100 : i8, min_val = -128 : i8")
    x = g.rescale("blur", g.convolve("blur", "depthwise_conv2d", x, blur, 8, stride=2), 1 / 300)
    # Adding each rise to its fall gives the size of the change.
    y = g.rescale("swap", g.convolve("swap", "conv2d", x, swap, 8), 1 / 90)
    y = g.rescale("gain", g.convolve("gain", "depthwise_conv2d", y, gain, 8), 1 / 120)
    terms = [g.rescale("blur_wide", x, 1024), g.rescale("gain_wide", y, 1024)]
    x = g.rescale("change", g.op("sum", "add", terms, g.types[terms[0]]), 1 / 1100)
    x = g.op("peaks", "max_pool2d", [x], feature_map(4, CHANNELS), window(2))
    operands = [x, g.scalar(ZERO_POINT), g.scalar(ZERO_POINT)]
    x = g.op(
        "mean", "avg_pool2d", operands, feature_map(1, CHANNELS), f"acc_type = i32, {window(4)}"
    )
    x = g.rescale("votes", g.convolve("votes", "conv2d", x, votes, 1), 1 / 150, zero_point=0)
    result = f"tensor<?x{len(STEPS)}xi8>"
    x = g.op("scores", "reshape", [x, g.shape("rows", [-1, len(STEPS)])], result)

    body = [*g.constants.values(), *g.lines, f"return {x} : {result}"]
    return (
        "// Scores the strokes - | \\ and / in a 16x16 image. Written by generate.py.\n"
        f"func.func @main(%image: {g.types['%image']}) -> {result} {{\n"
        + "".join(f"  {line}\n" for line in body)
        + "}\n"
    )


def image() -> np.ndarray:
    """The stroke \\ on a noisy ground."""
    row, column = np.indices((SIDE, SIDE))
    noise = (row * 37 + column * 101 + row * column * 13) % 23
    pixels = np.where(abs(row - column) <= 1, 220, 0) + noise + ZERO_POINT
    return pixels.astype(np.int8).reshape(1, SIDE, SIDE, 1)


def reference_result(model: str, given: Path) -> np.ndarray:
    static = model.replace("tensor<?x", "tensor<1x").replace("[-1,", "[1,")
    test = {
        "tosa_file": "model.tosa",
        "ifm_name": ["TosaInput_0"],
        "ifm_file": [str(given.resolve())],
        "ofm_name": ["TosaOutput_0"],
        "ofm_file": ["result.npy"],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.mlir").write_text(static)
        Path(folder, "test.json").write_text(json.dumps(test))
        for command in (
            "mlir-opt model.mlir --mlir-print-op-generic -o generic.mlir",
            "tosa-translate --serialize generic.mlir -o model.tosa",
            "tosa_reference_model --test_desc ./test.json",
        ):
            subprocess.run(command.split(), cwd=folder, check=True)
        return np.load(Path(folder, "result.npy"))


def main() -> None:
    folder, model = Path(sys.argv[1]), network()
    (folder / "model.mlir").write_text(model)
    np.save(folder / "input.npy", image())
    np.save(folder / "expected.npy", reference_result(model, folder / "input.npy"))


if __name__ == "__main__":
    main()
