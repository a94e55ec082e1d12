"""A model's inputs and outputs, and the arrays that stand for them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._command import Error, format_shape

Shape = tuple[int | None, ...]

# NumPy lacks these, so their bits are held as unsigned integers. For each: that type, the name
# that PyTorch and ml_dtypes give the real one, and its code in DLPack.
_AS_BITS = {
    "bf16": ("uint16", "bfloat16", 4),
    "f8E4M3FN": ("uint8", "float8_e4m3fn", 10),
    "f8E5M2": ("uint8", "float8_e5m2", 12),
}
_DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "b": 6}


@dataclass(frozen=True)
class Tensor:
    """One input or output."""

    name: str
    """The model's name for it, else `input0`, `output0` and so on."""
    shape: Shape | None
    """None stands for an open size, or for an open rank."""
    type: str
    """The element, as MLIR spells it: `i8`, `ui8`, `f32`, `bf16`."""
    scale: float | tuple[float, ...] | None = None
    """A quantised element `q` stands for `scale * (q - zero_point)`."""
    zero_point: int | tuple[int, ...] | None = None
    axis: int | None = None
    """If set, there is a scale and a zero point for each index along this axis."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The arrays' type. The bits of a float that NumPy lacks are unsigned integers."""
        if self.type in _AS_BITS:
            return np.dtype(_AS_BITS[self.type][0])
        if self.type in ("i1", "index"):
            return np.dtype(bool if self.type == "i1" else np.int64)
        kind = self.type.rstrip("0123456789")
        if kind not in ("f", "i", "ui"):
            raise Error(f"{self.name} holds {self.type}, which has no array type; cast it")
        bits = int(self.type[len(kind) :])
        return np.dtype(f"{kind[0]}{next(size for size in (1, 2, 4, 8) if 8 * size >= bits)}")

    def __repr__(self) -> str:
        shape = "..." if self.shape is None else format_shape(self.shape)
        scaling = f", scale {self.scale}, zero point {self.zero_point}" if self.scale else ""
        return f"<Tensor {self.name!r}: {self.type}[{shape}]{scaling}>"


def read_tensors(description: dict[str, Any], role: str) -> tuple[Tensor, ...]:
    """The `inputs` or `outputs` of the JSON that the command writes."""

    def freeze(value: Any) -> Any:
        return tuple(value) if isinstance(value, list) else value

    return tuple(
        Tensor(
            entry.get("name") or f"{role}{index}",
            *(freeze(entry.get(key)) for key in ("shape", "type", "scale", "zero_point", "axis")),
        )
        for index, entry in enumerate(description[role + "s"])
    )


def is_static(tensor: Tensor) -> bool:
    return tensor.shape is not None and None not in tensor.shape


def fits_shape(tensor: Tensor, shape: Shape) -> bool:
    return tensor.shape is None or (
        len(tensor.shape) == len(shape)
        and all(
            None in sizes or sizes[0] == sizes[1] for sizes in zip(tensor.shape, shape, strict=True)
        )
    )


def layout(tensor: Tensor) -> tuple[Any, int, int]:
    """What the extension module checks an argument against."""
    return tensor.shape, _DLPACK_CODES[tensor.dtype.kind], 8 * tensor.dtype.itemsize


def narrow_range(tensor: Tensor) -> range | None:
    """The values of an integer that is narrower than its array's elements, such as i4."""
    if tensor.dtype.kind not in "iu" or not tensor.type.startswith(("i", "ui")):
        return None
    bits = int(tensor.type.lstrip("ui").replace("ndex", "64"))
    if bits == 8 * tensor.dtype.itemsize:
        return None
    return (
        range(2**bits) if tensor.dtype.kind == "u" else range(-(2 ** (bits - 1)), 2 ** (bits - 1))
    )


def _view(value: Any, tensor: Tensor) -> NDArray[Any]:
    _, float_name, float_code = _AS_BITS.get(tensor.type, (None, None, None))
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        return array.view(tensor.dtype) if array.dtype.name == float_name else array
    if hasattr(value, "__dlpack__"):
        # PyTorch lends no tensor that records gradients.
        value = value.detach() if getattr(value, "requires_grad", False) else value
        bits, code = _native.view_bits(value)
        if code == float_code:
            return bits
        for kind, kind_code in _DLPACK_CODES.items():
            if code == kind_code:
                return bits.view(f"{kind}{bits.itemsize}")
        raise TypeError(f"it holds {getattr(value, 'dtype', 'another type')}")
    array = np.asarray(value)
    if hasattr(value, "__array__") or array.dtype.kind not in "biuf":
        return array
    # Python's own numbers have no type to get wrong.
    converted = array.astype(tensor.dtype)
    if float_name or (tensor.dtype.kind != "f" and not np.array_equal(converted, array)):
        raise TypeError("that type cannot hold its values")
    return converted


def to_array(value: Any, tensor: Tensor) -> NDArray[Any]:
    """`value` as the model can read it. It is copied only if its bytes must change or move."""
    shape = "..." if tensor.shape is None else format_shape(tensor.shape)
    needs = f"input {tensor.name!r} needs {tensor.dtype}[{shape}]"
    try:
        array = _view(value, tensor)
    except (BufferError, TypeError, ValueError) as error:
        raise Error(f"{needs}, but got a {type(value).__name__}: {error}; convert it") from None
    if array.dtype.newbyteorder("=") != tensor.dtype or not fits_shape(tensor, array.shape):
        raise Error(
            f"{needs}, but got {array.dtype}[{format_shape(array.shape)}]; "
            "convert the array, or check the order of the arguments"
        )
    valid = narrow_range(tensor)
    if valid and array.size and not (int(array.min()) in valid and int(array.max()) in valid):
        raise Error(
            f"input {tensor.name!r} has a value that does not fit in {tensor.type}; clip it"
        )
    if array.dtype == bool and array.view(np.uint8).max(initial=0) > 1:
        array = array.view(np.uint8) != 0
    return np.require(array, tensor.dtype, ["C_CONTIGUOUS", "ALIGNED"])


def empty_aligned(shape: Any, dtype: Any, alignment: int) -> NDArray[Any]:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    block = np.empty(size + alignment, np.uint8)
    start = -block.ctypes.data % alignment
    return block[start : start + size].view(dtype).reshape(shape)


def align(array: NDArray[Any], alignment: int) -> NDArray[Any]:
    if alignment == 1 or array.ctypes.data % alignment == 0:
        return array
    copy = empty_aligned(array.shape, array.dtype, alignment)
    copy[...] = array
    return copy
