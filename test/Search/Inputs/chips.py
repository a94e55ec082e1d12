"""Random accelerators that take some int8 layer, and a reading of their limits that is not ours."""

import math
import re
from dataclasses import dataclass

from graph import Graph

LAYERS = ("conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d", "matmul")
MOVES = ("concat", "pad", "reshape", "slice", "tile", "transpose")


def size_limit(g: Graph, largest: int) -> dict:
    step = g.pick(2, 3, 4, 8, 16)
    most = step * g.between(math.ceil(6 / step), largest // step)
    return g.pick(
        {"max": most},
        {"max": most},
        {"multiple_of": step},
        {"multiple_of": step, "max": most},
        {"min": step},
        {"one_of": [step, 4 * step]},
    )


def random_rule(g: Graph, op: str) -> dict:
    choices = {
        "input_zp": {"one_of": [g.pick(0, 0, -128, 5)]},
        "weight_zp": {"one_of": [g.pick(0, 0, 0, -128)]},
        "input_channels": size_limit(g, 64),
        "output_channels": size_limit(g, 64),
        "batch": {"max": g.pick(1, 1, 2)},
    }
    if op == "matmul":
        choices[g.pick("input_w", "output_w")] = size_limit(g, 128)
    else:
        choices |= {
            "kernel": g.pick(
                {"max": g.between(1, 5)}, {"one_of": g.pick([1], [2], [3], [1, 3], [3, 5])}
            ),
            "kernel_area": {"max": g.pick(9, 12, 25)},
            "stride": g.pick({"max": 1}, {"max": 2}, {"one_of": g.pick([1, 2], [1, 4], [2])}),
            "dilation": {"max": g.pick(1, 1, 2)},
            "pad": {"max": g.pick(0, 0, 1, 2)},
            g.pick("input_h", "input_w", "output_w"): {"max": g.between(8, 24)},
        }
    if op == "depthwise_conv2d":
        choices["depth_multiplier"] = {"max": g.pick(1, 1, 2)}
        choices["output_channels"] = choices["input_channels"]
    if op == "conv2d":
        choices["bias_bits"] = {"max": g.pick(16, 24)}
    limits = {name: limit for name, limit in choices.items() if g.chance(0.5)}
    if op != "matmul" and g.chance(0.2):
        limits |= {"kernel_h": {"equals": "kernel_w"}, "stride_h": {"equals": "stride_w"}}
        limits["pad"] = limits.get("pad", {}) | g.pick({"equals": "pad"}, {"below": "kernel"})
        limits.pop("kernel_area", None)
    if not limits.keys() & {"input_channels", "output_channels"} and g.chance(0.3):
        limits["extent"] = {"max": g.between(24, 64)}
    if not limits.keys() & {"input_channels", "output_channels"} and g.chance(0.3):
        limits["elements"] = {"max": g.pick(2048, 4096)}
    rule = {"types": [["i8", "i8", "i32"]], "limits": limits}
    if g.chance(0.5):
        rule["constant"] = ["weight"] if op == "matmul" else ["weight", "bias"]
    if g.chance(0.4):
        rule["fuses"] = [*(["reshape", "add"] if op == "matmul" else []), "rescale", "clamp"]
    return rule


def random_profile(g: Graph) -> dict:
    """Without rates, so that the unit gets all that it takes."""
    kinds = g.pick(
        *[["conv2d"], ["matmul"], ["conv2d", "depthwise_conv2d"]] * 3,
        ["conv2d", "matmul"],
        ["matmul", "depthwise_conv2d"],
        ["depthwise_conv2d"],
    )
    ops = {op: [random_rule(g, op) for _ in range(g.pick(1, 1, 1, 2))] for op in kinds}
    ops |= {op: [{}] for op in (*MOVES, "add", "sub", "clamp") if g.chance(0.4)}
    if g.chance(0.5):
        ops["rescale"] = [g.pick({}, {"limits": {"per_channel": {"max": 0}}})]
    if g.chance(0.5):
        limits = {"kernel": {"max": g.between(2, 3)}, "pad": {"max": g.pick(0, 1)}}
        ops["max_pool2d"] = [{"limits": limits}]
    unit = {"name": "engine", "ops": ops}
    if g.chance(0.3):
        unit["limits"] = {"rank": {"max": 4}}
    return {
        "schema": 1,
        "name": "random",
        "tosa": {"level": "8k", "profiles": ["pro_int"], "extensions": ["doubleround"]},
        "units": [unit],
        "rewrites": {"*": "if-unsupported"},
        "fallback": "generic",
    }


@dataclass
class PlacedOp:
    name: str
    on_unit: bool
    text: str
    properties: dict[str, list[int]]


def measure(name: str, line: str, constants: dict[str, str]) -> dict[str, list[int]]:
    """The properties of docs/profiles.md that a random profile limits."""
    shapes = [
        [int(size) for size in text.split("x")[:-1]] for text in re.findall(r"tensor<(.*?)>", line)
    ]
    found = {
        key: [int(value) for value in values.split(",")]
        for key, values in re.findall(r"(\w+) = array<i64: (.*?)>", line)
    }
    found |= {"rank": [len(s) for s in shapes], "extent": [n for s in shapes for n in s]}
    found["elements"] = [math.prod(shape) for shape in shapes]
    found["per_channel"] = [int("per_channel = true" in line)]
    if name not in LAYERS:
        return found
    operands = re.findall(r"%[\w#]+", line.split("=", 1)[1])
    source, weight, result = shapes[0], shapes[1], shapes[-1]
    found["batch"] = [source[0]]
    for side, shape in ("input", source), ("output", result):
        found |= {
            f"{side}_{a}": [n] for a, n in zip(("h", "w", "channels"), shape[-3:], strict=True)
        }
    found |= {
        "input_zp": [int(constants[operands[-2]])],
        "weight_zp": [int(constants[operands[-1]])],
    }
    if name != "matmul":
        found["kernel"] = weight[:2] if name == "depthwise_conv2d" else weight[1:-1]
        for key in "kernel", "stride":
            found |= {f"{key}_h": found[key][-2:-1], f"{key}_w": found[key][-1:]}
        found["kernel_area"] = [math.prod(found["kernel"])]
        found["depth_multiplier"] = weight[-1:]
        biases = read_i32(constants[operands[2]])
        found["bias_bits"] = [(bias if bias >= 0 else ~bias).bit_length() + 1 for bias in biases]
    return found


def read_i32(text: str) -> list[int]:
    if not text.startswith('"0x'):
        return [int(value) for value in re.findall(r"-?\d+", text)]
    data = bytes.fromhex(text[3:-1])
    return [int.from_bytes(data[i : i + 4], "little", signed=True) for i in range(0, len(data), 4)]


def read_placement(ir: str) -> list[PlacedOp]:
    ops, on_unit, constants = [], False, {}
    for line in map(str.strip, ir.splitlines()):
        if line.startswith("func.func"):
            on_unit, constants = "tosac.unit" in line, {}
        elif found := re.match(r'(%\w+) = "tosa.const".*?dense<(.*?)> :', line):
            constants[found[1]] = found[2]
        elif (found := re.match(r"%\w+ = tosa\.(\w+) ", line)) and found[1] != "const_shape":
            ops.append(PlacedOp(found[1], on_unit, line, measure(found[1], line, constants)))
    return ops


def meets(op: PlacedOp, limits: dict) -> bool:
    return all(
        limit.get("min", value) <= value <= limit.get("max", value)
        and value % limit.get("multiple_of", 1) == 0
        and value in limit.get("one_of", [value])
        and all(value == other for other in op.properties.get(limit.get("equals"), []))
        and all(value < other for other in op.properties.get(limit.get("below"), []))
        for name, limit in limits.items()
        for value in op.properties[name]
    )


def takes(unit: dict, op: PlacedOp) -> bool:
    rules = unit["ops"].get(op.name)
    if rules is None:
        fused = [name for own in unit["ops"].values() for r in own for name in r.get("fuses", [])]
        rules = [{}] if op.name in fused else []
    return meets(op, unit.get("limits", {})) and any(meets(op, r.get("limits", {})) for r in rules)
