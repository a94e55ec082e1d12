"""ONNX and PyTorch to TOSA, by torch-mlir. Its packages are imported only when needed."""

import contextlib
import os
import re
import sys
import zipfile
from collections.abc import Iterator
from typing import Any

from .._command import Error
from .._tensors import Shape


def is_onnx(start: bytes) -> bool:
    """Whether this is a protocol buffer whose first field is a small version number."""
    return len(start) > 2 and start[0] == 8 and 0 < start[1] < 32


def is_archive(start: bytes) -> bool:
    return start.startswith(b"PK\x03\x04")


def parse_shape(text: str) -> Shape:
    """Reads the command's `1x?x3`."""
    sizes = [] if text in ("", "scalar") else text.split("x")
    if not all(size == "?" or size.isdecimal() for size in sizes):
        raise Error(f"{text!r} is not a shape; give one such as (1, 224, 224, 3) for each input")
    return tuple(None if size == "?" else int(size) for size in sizes)


def first_line(error: BaseException) -> str:
    """The frameworks' messages can run to pages."""
    return (str(error).strip() or type(error).__name__).splitlines()[0][:300].rstrip(".")


def in_layer(location: object) -> str:
    """Words for a message, from one of MLIR's locations."""
    layer = re.match(r'loc\((?:fused\[)?"([^"]+)"', str(location))
    return f" in the layer {layer[1]!r}" if layer else ""


@contextlib.contextmanager
def needing(extra: str, what: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise Error(
            f"{what} needs more packages ({error}); run: pip install 'tosa-compile[{extra}]'"
        ) from None


@contextlib.contextmanager
def refusing(place: str = "") -> Iterator[None]:
    """Turns whatever a framework raises into a refusal of one line."""
    place += ": " if place else ""
    try:
        yield
    except Error as error:
        raise Error(f"{place}{error}") from error.__cause__
    except Exception as error:
        raise Error(
            f"{place}cannot import the model: {first_line(error)}; "
            "check that it runs in its own framework, and export it again"
        ) from error


def load_program(path: str) -> Any:
    """Other archives are told apart first, so that nobody installs PyTorch for nothing."""
    with zipfile.ZipFile(path) as archive:
        names = {os.path.basename(name) for name in archive.namelist()}
    if names.isdisjoint({"archive_format", "serialized_exported_program.json"}):
        raise Error(
            "this archive is not a .pt2 file; save a PyTorch model with torch.export.save, "
            "and export any other to ONNX or .tflite"
        )
    from . import from_torch

    return from_torch.load(path)


def _convert(model: str, result: str, read: str, shapes: list[Shape]) -> None:
    with open(model, "rb") as file:
        start = file.read(4)
    others: list[str] = []
    if is_onnx(start):
        from . import from_onnx

        module, others = from_onnx.to_mlir(model, shapes)
    elif is_archive(start):
        program = load_program(model)
        from . import from_torch

        module = from_torch.to_mlir(program, shapes)
    from . import to_tosa

    if not is_onnx(start) and not is_archive(start):
        module = to_tosa.read(model)
    to_tosa.lower(module, from_onnx=is_onnx(start))
    with open(result, "wb") as output:
        module.write_bytecode(output)
    with open(read, "wb") as output:
        output.writelines(os.fsencode(path) + b"\0" for path in others)


def main(model: str, result: str, read: str, *shapes: str) -> None:
    """The converter that driver/ModelFile.cpp runs. It also takes torch-mlir's own bytecode."""
    try:
        with refusing():
            _convert(model, result, read, [parse_shape(shape) for shape in shapes])
    except Error as error:
        sys.stdout.flush()
        print(f"\n{error}", file=sys.stderr, flush=True)
        os._exit(1)  # Nothing may print after that line.
