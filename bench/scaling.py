"""Shows how compile time and memory grow with ten times the depth, and ten times the weights.

The models are chains of int8 convolutions with random weights. Writes scaling.json.
"""

import math
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
from harness import Usage, make_parser, measure, pin, print_table, save

SIDE = 14
WIDE_LAYERS = 8


def constant(name: str, values: np.ndarray) -> str:
    kind = f"tensor<{'x'.join(map(str, values.shape))}xi{8 * values.itemsize}>"
    data = f'dense<"0x{values.tobytes().hex()}">'
    return f'%{name} = "tosa.const"() <{{values = {data} : {kind}}}> : () -> {kind}'


def layer(index: int, kernel: int, inner: int, outer: int, rng: np.random.Generator) -> list[str]:
    """A convolution from `inner` channels to `outer`, and its rescale."""
    weights = rng.integers(-127, 128, (outer, kernel, kernel, inner), np.int8)
    sums, pad = f"tensor<1x{SIDE}x{SIDE}x{outer}xi32>", ", ".join([str(kernel // 2)] * 4)
    return [
        constant(f"w{index}", weights),
        constant(f"b{index}", rng.integers(-1000, 1000, outer, np.int32)),
        constant(f"m{index}", rng.integers(2**30, 2**31, outer, np.int32)),
        constant(f"s{index}", np.full(outer, 41, np.int8)),
        f"%a{index} = tosa.conv2d %x{index}, %w{index}, %b{index}, %low, %zero8 {{acc_type = i32, "
        f"dilation = array<i64: 1, 1>, pad = array<i64: {pad}>, stride = array<i64: 1, 1>}} : "
        f"({activation(inner)}, tensor<{outer}x{kernel}x{kernel}x{inner}xi8>, "
        f"tensor<{outer}xi32>, tensor<1xi8>, tensor<1xi8>) -> {sums}",
        f"%x{index + 1} = tosa.rescale %a{index}, %m{index}, %s{index}, %zero32, %low "
        "{input_unsigned = false, output_unsigned = false, per_channel = true, "
        f"rounding_mode = DOUBLE_ROUND, scale32 = true}} : ({sums}, tensor<{outer}xi32>, "
        f"tensor<{outer}xi8>, tensor<1xi32>, tensor<1xi8>) -> {activation(outer)}",
    ]


def activation(channels: int) -> str:
    return f"tensor<1x{SIDE}x{SIDE}x{channels}xi8>"


def chain(layers: int, channels: int) -> tuple[str, int]:
    """The model's text and its number of weights.

    The widths vary at random, since layers of one shape would share a kernel and hide the growth.
    """
    rng = np.random.default_rng(0)
    widths = rng.integers(channels * 3 // 4, channels * 5 // 4, layers + 1).tolist()
    lines = [
        f"func.func @main(%x0: {activation(widths[0])}) -> {activation(widths[-1])} {{",
        constant("low", np.array([-128], np.int8)),
        constant("zero8", np.zeros(1, np.int8)),
        constant("zero32", np.zeros(1, np.int32)),
    ]
    weights = 0
    for index in range(layers):
        kernel, inner, outer = 1 + 2 * (index % 2), widths[index], widths[index + 1]
        lines += layer(index, kernel, inner, outer, rng)
        weights += kernel * kernel * inner * outer
    return "\n".join([*lines, f"return %x{layers} : {activation(widths[-1])}", "}\n"]), weights


def compile_chain(layers: int, channels: int, target: str, rounds: int) -> tuple[int, Usage]:
    text, weights = chain(layers, channels)
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.mlir")
        model.write_text(text)
        command = ["tosa-compile", str(model), f"--target={target}", "-o", f"{scratch}/model.o"]
        return weights, min((measure(command) for _ in range(rounds)), key=lambda u: u.seconds)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--target", default="host")
    parser.add_argument("--layers", type=int, default=30, help="of the shallow model")
    parser.add_argument("--channels", type=int, default=320, help="of the light model")
    parser.add_argument("--rounds", type=int, default=3, help="the fastest counts")
    args = parser.parse_args()
    pin(1)

    sizes = {
        "depth": [(args.layers, 64), (10 * args.layers, 64)],
        "weights": [(WIDE_LAYERS, round(args.channels * math.sqrt(n))) for n in (1, 10)],
    }
    table = [["Growing", "Layers", "Weights", "Seconds", "Peak MiB", "Time ratio", "Memory ratio"]]
    figures = []
    for growing, pair in sizes.items():
        results = [compile_chain(*size, args.target, args.rounds) for size in pair]
        base = results[0][1]
        for (layers, _), (weights, usage) in zip(pair, results, strict=True):
            figures.append(
                {"growing": growing, "layers": layers, "weights": weights} | asdict(usage)
            )
            table.append(
                [growing, str(layers), f"{weights:,}"]
                + [f"{usage.seconds:.2f}", f"{usage.peak_bytes / 2**20:.0f}"]
                + [
                    f"{usage.seconds / base.seconds:.1f}",
                    f"{usage.peak_bytes / base.peak_bytes:.1f}",
                ]
            )
    print_table(table)
    save(args.results, "scaling.json", figures)


if __name__ == "__main__":
    main()
