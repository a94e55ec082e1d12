"""Writes a graph as MLIR 19 had it, which is TOSA 0.80."""

import numpy as np
from graph import Graph, Tensor, array, boolean

CONVOLUTIONS = ("conv2d", "depthwise_conv2d", "transpose_conv2d")
SIZES = {
    "reshape": ["new_shape"],
    "resize": ["scale", "offset", "border"],
    "slice": ["start", "size"],
    "tile": ["multiples"],
}
QUANTISATION = {
    **dict.fromkeys(CONVOLUTIONS, "conv_quant<input_zp = {}, weight_zp = {}>"),
    **dict.fromkeys(("avg_pool2d", "negate"), "unary_quant<input_zp = {}, output_zp = {}>"),
    "matmul": "matmul_quant<a_zp = {}, b_zp = {}>",
}


class OlderGraph(Graph):
    """Draws the same random numbers as Graph, so a seed gives the same model in both."""

    def constant(self, values, dtype: str) -> Tensor:
        tensor = super().constant(values, dtype)
        tensor.values = np.atleast_1d(values)
        return tensor

    def extents(self, values) -> Tensor:
        return self.constant(np.array(values, np.int32), "i32")

    def op(self, name: str, operands: list[Tensor], shape, dtype: str, **attributes) -> Tensor:
        operands = list(operands)

        def take(count: int) -> list[list[int]]:
            taken = [operands.pop().values.astype(np.int64).tolist() for _ in range(count)]
            return taken[::-1]

        if name in QUANTISATION:
            (first,), (second,) = take(2)
            if not operands[0].is_float:
                attributes["quantization_info"] = "#tosa." + QUANTISATION[name].format(
                    first, second
                )
        if name in CONVOLUTIONS:
            del attributes["acc_type"]
        if name in SIZES:
            for key, sizes in zip(SIZES[name], take(len(SIZES[name])), strict=True):
                attributes[key] = array(*sizes)
        match name:
            case "const":
                attributes = {"value": attributes["values"]}
            case "intdiv":
                name = "int_div"
            case "mul":
                attributes["shift"] = f"{take(1)[0][0]} : i8"
            case "resize":
                attributes["mode"] = '"' + attributes["mode"].split("<")[1][:-1] + '"'
            case "transpose_conv2d":
                attributes["out_shape"] = array(*shape)
            case "transpose":
                order = attributes.pop("perms").split(":")[1][:-1].split(",")
                operands.append(self.extents([int(axis) for axis in order]))
            case "pad":
                fill = operands.pop()
                operands[1] = self.constant(operands[1].values.reshape(-1, 2), "i32")
                operands.append(self.reshape_to_scalar(fill))
            case "clamp":
                kind, unused = ("fp", "int") if dtype == "f32" else ("int", "fp")
                for side in ("min", "max"):
                    bound = attributes.pop(f"{side}_val").split(":")[0]
                    attributes[f"{side}_{kind}"] = bound + (": f32" if kind == "fp" else "")
                    attributes[f"{side}_{unused}"] = "0" if kind == "fp" else "0.0 : f32"
            case "rescale":
                return self.rescale(operands[0], take(4), shape, dtype, attributes)
        return super().op(name, operands, shape, dtype, **attributes)

    def reshape_to_scalar(self, x: Tensor) -> Tensor:
        return super().op("reshape", [x], (), x.dtype, new_shape="array<i64>")

    def rescale(self, x: Tensor, constants: list[list[int]], shape, dtype: str, flags) -> Tensor:
        """Types said what is unsigned, and a cast between types of one width keeps the bits."""
        multipliers, shifts, (input_zero,), (output_zero,) = constants
        if flags["input_unsigned"] == "true":
            x, input_zero = super().op("cast", [x], shape, "ui8"), input_zero % 256
        is_unsigned = flags["output_unsigned"] == "true"
        result = super().op(
            "rescale",
            [x],
            shape,
            "ui8" if is_unsigned else dtype,
            input_zp=f"{input_zero} : i32",
            output_zp=f"{output_zero % 256 if is_unsigned else output_zero} : i32",
            multiplier=array(*multipliers, dtype="i32"),
            shift=array(*shifts, dtype="i8"),
            scale32=flags["scale32"],
            double_round=boolean("DOUBLE" in flags["rounding_mode"]),
            per_channel=flags["per_channel"],
        )
        return super().op("cast", [result], shape, dtype) if is_unsigned else result
