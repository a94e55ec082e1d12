"""Shows how the compiler's time and memory grow when a model grows tenfold along one axis.

Each model is compiled to an object file, and apart from that to a report for an NPU. Writes
scaling.json.
"""

import math
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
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


def function(arguments: list[str], lines: list[str], results: list[str], kind: str) -> str:
    kinds = ", ".join([kind] * len(results))
    head = f"func.func @main({', '.join(arguments)}) -> ({kinds}) {{"
    return "\n".join([head, *lines, f"return {', '.join(results)} : {kinds}", "}\n"])


def convolutions(layers: int, channels: int = 32) -> str:
    """The widths vary at random: layers of one shape would share a kernel and hide the growth."""
    rng = np.random.default_rng(0)
    widths = rng.integers(channels * 3 // 4, channels * 5 // 4, layers + 1).tolist()
    lines = [
        constant("low", np.array([-128], np.int8)),
        constant("zero8", np.zeros(1, np.int8)),
        constant("zero32", np.zeros(1, np.int32)),
    ]
    for index in range(layers):
        lines += layer(index, 1 + 2 * (index % 2), widths[index], widths[index + 1], rng)
    argument = f"%x0: {activation(widths[0])}"
    return function([argument], lines, [f"%x{layers}"], activation(widths[-1]))


def wide_convolutions(weights: int) -> str:
    """Kernels of 1x1 and 3x3 take turns, so a pair of channels has five weights on average."""
    return convolutions(WIDE_LAYERS, max(4, round(math.sqrt(weights / (5 * WIDE_LAYERS)))))


STEP = "tensor<1x1x32xi32>"


def steps(count: int) -> tuple[list[str], list[str]]:
    """An unrolled sequence model: its lines, and the value of each step."""
    lines = []
    for index in range(count):
        lines.append(f"%d{index} = tosa.sub %x{index}, %x0 : ({STEP}, {STEP}) -> {STEP}")
        lines.append(f"%x{index + 1} = tosa.abs %d{index} : ({STEP}) -> {STEP}")
    return lines, [f"%x{index + 1}" for index in range(count)]


def elementwise_chain(ops: int) -> str:
    lines, values = steps((ops + 1) // 2)
    return function([f"%x0: {STEP}"], lines, values[-1:], STEP)


def many_outputs(count: int) -> str:
    return function([f"%x0: {STEP}"], *steps(count), STEP)


def wide_concat(inputs: int) -> str:
    lines, values = steps(inputs)
    whole, parts = f"tensor<1x{inputs}x32xi32>", ", ".join([STEP] * inputs)
    lines.append(f"%y = tosa.concat {', '.join(values)} {{axis = 1 : i32}} : ({parts}) -> {whole}")
    return function([f"%x0: {STEP}"], lines, ["%y"], whole)


CACHE, INDEX = "tensor<1x64x32xi32>", "tensor<1x1xi32>"


def scatter_chain(updates: int) -> str:
    lines, values = steps(updates)
    for index, value in enumerate(values):
        lines.append(constant(f"i{index}", np.array([[index % 64]], np.int32)))
        lines.append(
            f"%c{index + 1} = tosa.scatter %c{index}, %i{index}, {value} : "
            f"({CACHE}, {INDEX}, {STEP}) -> {CACHE}"
        )
    return function([f"%x0: {STEP}", f"%c0: {CACHE}"], lines, [f"%c{updates}"], CACHE)


def variable_chain(updates: int) -> str:
    lines = []
    for index in range(updates):
        lines += [
            f"%old{index} = tosa.variable_read @state : {STEP}",
            f"%x{index + 1} = tosa.sub %x{index}, %old{index} : ({STEP}, {STEP}) -> {STEP}",
            f"tosa.variable_write @state, %x{index + 1} : {STEP}",
        ]
    body = function([f"%x0: {STEP}"], lines, [f"%x{updates}"], STEP)
    return f"tosa.variable @state = dense<1> : {STEP}\n{body}"


@dataclass(frozen=True)
class Axis:
    write: Callable[[int], str]
    smaller: int


AXES = {
    "layers": Axis(convolutions, 100),
    "weights": Axis(wide_convolutions, 4_000_000),
    "elementwise-ops": Axis(elementwise_chain, 200),
    "outputs": Axis(many_outputs, 100),
    "concat-inputs": Axis(wide_concat, 100),
    "scatters": Axis(scatter_chain, 100),
    "variable-writes": Axis(variable_chain, 100),
}


def measure_jobs(text: str, jobs: dict[str, list[str]], rounds: int) -> dict[str, Usage]:
    """The fastest round of each job. In a flag, {} stands for a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.mlir")
        model.write_text(text)
        usages = {}
        for job, flags in jobs.items():
            command = ["tosa-compile", str(model), *(f.replace("{}", scratch) for f in flags)]
            usages[job] = min((measure(command) for _ in range(rounds)), key=lambda u: u.seconds)
        return usages


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--axis", action="append", choices=AXES, help="default: each")
    parser.add_argument("--target", default="host", help="of the object file")
    parser.add_argument("--npu", default="ethos-u85-256", help="the report's target")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--rounds", type=int, default=3, help="the fastest counts")
    args = parser.parse_args()
    pin(1)

    jobs = {
        "object": [f"--target={args.target}", "-o", "{}/model.o"],
        "report": [f"--target={args.npu}", "--report={}/report.html"],
    }
    table = [["Axis", "Output", "From", "To", "Seconds", "Peak MiB", "Time ratio", "Memory ratio"]]
    figures = []
    for name in args.axis or AXES:
        size = max(1, round(args.scale * AXES[name].smaller))
        small, large = (
            measure_jobs(AXES[name].write(n), jobs, args.rounds) for n in (size, 10 * size)
        )
        for job in jobs:
            before, after = small[job], large[job]
            for count, usage in ((size, before), (10 * size, after)):
                figures.append({"axis": name, "output": job, "size": count} | asdict(usage))
            table.append(
                [name, job, f"{size:,}", f"{10 * size:,}"]
                + [f"{after.seconds:.2f}", f"{after.peak_bytes / 2**20:.0f}"]
                + [f"{after.seconds / before.seconds:.1f}"]
                + [f"{after.peak_bytes / before.peak_bytes:.1f}"]
            )
    print_table(table)
    save(args.results, "scaling.json", figures)


if __name__ == "__main__":
    main()
