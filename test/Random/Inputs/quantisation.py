"""Random data, zero points and rescales that are awkward and still valid TOSA."""

import math

import numpy as np
from graph import NUMPY_TYPES, Graph, Tensor, boolean


def limits(dtype: str) -> tuple[int, int]:
    info = np.iinfo(NUMPY_TYPES[dtype])
    return int(info.min), int(info.max)


def spread(dtype: str) -> float:
    """The usual magnitude of an activation. Layers scale their results to keep it."""
    return 1.0 if dtype == "f32" else limits(dtype)[1] / 2


def random_data(g: Graph, shape, dtype: str) -> np.ndarray:
    if dtype == "f32":
        return g.rng.normal(size=shape)
    low, high = limits(dtype)
    if g.chance(0.15):  # Saturating dot products show only at the ends of the range.
        return g.rng.choice([low, high, g.pick(low, high)], size=shape)
    return g.rng.integers(low, high + 1, size=shape)


def zero_point(g: Graph, dtype: str) -> int:
    return g.pick(0, -128, -128, 127, g.between(-128, 127)) if dtype == "i8" else 0


def rescale(g: Graph, x: Tensor, dtype: str, scale, bound: float, zeros=(0, 0), **flags) -> Tensor:
    """Scales by about `scale`, one number or one for each channel.

    `bound` limits the input's magnitude, which the specification ties to the shift.
    """
    scale32 = x.dtype != "i48" and g.chance(0.93)
    bits = 31 if scale32 else 15
    scales = np.minimum(np.atleast_1d(scale), 2.0**29 / bound)
    shifts = bits - 1 - np.floor(np.log2(scales)).astype(int)
    if g.chance(0.2):  # A short multiplier needs a small shift, and makes ties common.
        shifts -= g.between(1, bits - 1)
    least = max(2, int(bound).bit_length() + 1) if scale32 else 2
    shifts = np.clip(shifts, least, 62)
    multipliers = np.minimum(scales * 2.0**shifts, 2**bits - 1).astype(np.int64)
    if g.chance(0.2):
        multipliers = 2 ** np.log2(np.maximum(multipliers, 1)).astype(np.int64)
    mode = "DOUBLE_ROUND" if scale32 and g.chance(0.6) else "SINGLE_ROUND"
    operands = [
        x,
        g.constant(multipliers, "i32" if scale32 else "i16"),
        g.constant(shifts, "i8"),
        g.constant(zeros[0], x.dtype),
        g.constant(zeros[1], dtype),
    ]
    return g.op(
        "rescale",
        operands,
        x.shape,
        dtype,
        scale32=boolean(scale32),
        rounding_mode=f"#tosa.rounding_mode<{mode}>",
        per_channel=boolean(np.ndim(scale) == 1),
        input_unsigned=boolean(flags.get("input_unsigned", False)),
        output_unsigned=boolean(flags.get("output_unsigned", False)),
    )


def clamp(g: Graph, x: Tensor, low: float, high: float) -> Tensor:
    bounds = {"min_val": f"{low} : {x.dtype}", "max_val": f"{high} : {x.dtype}"}
    return g.elementwise("clamp", x, **bounds)


def narrow(g: Graph, sums: Tensor, dtype: str, usual: float, bound: float) -> Tensor:
    """Brings sums of magnitude `usual` back to an activation, often through a ReLU."""
    if sums.is_float:
        return clamp(g, sums, 0.0, g.pick(6.0, "0x7F800000")) if g.chance(0.5) else sums
    scale = spread(dtype) / max(usual, 1) * math.exp(g.rng.normal(0, 0.4))
    if g.chance(0.6):
        wildness = 6 if g.chance(0.1) else 0.5
        scale = scale * np.exp(g.rng.normal(0, wildness, sums.shape[-1]))
    zero = zero_point(g, dtype)
    result = rescale(g, sums, dtype, scale, bound, (0, zero))
    if g.chance(0.5):
        return result
    lowest, highest = limits(dtype)
    low = g.pick(lowest, zero, zero, max(lowest, zero - 1), g.between(lowest, 0))
    return clamp(g, result, low, g.pick(highest, g.between((low + highest + 1) // 2, highest)))


def widen(g: Graph, x: Tensor, scale: float) -> Tensor:
    """An integer activation as i32, of magnitude at most `2 * highest * scale`."""
    return rescale(g, x, "i32", scale, 2 * limits(x.dtype)[1] + 1, (zero_point(g, x.dtype), 0))
