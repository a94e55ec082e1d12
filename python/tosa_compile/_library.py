"""Opens the shared libraries that the command writes."""

import ctypes
import json
import mmap
import os
import shutil
import struct
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import _tosa_compile_launcher as launcher

from . import _command, _native, _tensors
from ._command import Error, Scratch


class UnloadableError(Error):
    pass


def _open(path: Path) -> _native.Library:
    try:
        return _native.Library(os.fsencode(path))
    except OSError as error:
        if "libgomp" not in str(error):
            raise
    # Ours comes last, since PyTorch and others need the newest OpenMP that there is.
    ctypes.CDLL(os.path.join(launcher.PACKAGE, "lib", "libgomp.so.1"))
    return _native.Library(os.fsencode(path))


def open_new(path: Path, shown: str) -> _native.Library:
    """`path` must never have been opened: the system would give the code that it has already."""
    try:
        return _open(path)
    except OSError as error:
        cause = str(error).removeprefix(f"{path}: ")
        remedy = (
            "first load a library that defines it, with ctypes.CDLL(path, ctypes.RTLD_GLOBAL)"
            if "undefined symbol" in cause and "tosa_compile_" not in cause
            else "it must be a library that tosa-compile 0.2 or later wrote for this machine"
        )
        raise UnloadableError(f"cannot load {shown}: {cause}; {remedy}") from None


def _is_cut_short(path: Path) -> bool:
    """The loader would crash on such a file. A 64-bit ELF file ends in its table of sections."""
    with path.open("rb") as file:
        magic, offset, size, count = struct.unpack("<5s35xQ10xHH", file.read(62).ljust(62, b"\0"))
    return magic == b"\x7fELF\x02" and offset + size * count > path.stat().st_size


def _runs_here(codegen: dict[str, Any], scratch: Scratch) -> bool:
    """`--runnable` leaves a profile as it is only if this machine can run its code."""
    flags = _command.to_flags({"target": {"extends": "generic", "codegen": codegen}}, scratch)
    path = scratch.path("profile.json")
    _command.run(os.devnull, flags, "--runnable", "--print-target", f"-o={path}")
    resolved = {"features": []} | json.loads(path.read_bytes())["codegen"]
    return all(resolved[key] == value for key, value in codegen.items())


def open_saved(path: str | os.PathLike[str]) -> _native.Library:
    """Opens a library from anywhere, which may be damaged or for another CPU."""
    scratch = Scratch()
    copy = scratch.path("model.so")
    try:
        shutil.copyfile(_command.absolute(path), copy)
    except OSError as error:
        raise Error(f"{path}: cannot read it: {error.strerror or error}; check the path") from None
    if _is_cut_short(copy):
        raise Error(f"{path}: the library is cut short; copy it again")
    library = open_new(copy, str(path))
    description = json.loads(library.describe())
    if description["schema"] > 2:
        raise Error(f"{path}: the library is from a newer tosa-compile; upgrade this one")
    if not _runs_here(description["codegen"], scratch):
        raise Error(
            f"{path}: the library is for a CPU with instructions that this one lacks; "
            "compile the model here, or for a target that both can run"
        )
    return library


def _map_weights(path: str | os.PathLike[str], expected_bytes: int) -> NDArray[np.uint8]:
    try:
        with open(_command.absolute(path), "rb") as file:
            if (size := os.fstat(file.fileno()).st_size) != expected_bytes:
                raise Error(
                    f"{path}: it has {size} bytes, but the library's weights have "
                    f"{expected_bytes}; give the file that was written with the library"
                )
            return np.frombuffer(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ), np.uint8)
    except OSError as error:
        raise Error(f"{path}: cannot read it: {error.strerror or error}; check the path") from None


class Instance:
    """One shared library with an arena."""

    def __init__(
        self, library: _native.Library, weights: str | os.PathLike[str] | None = None
    ) -> None:
        self.description: dict[str, Any] = json.loads(library.describe())
        size = self.description.get("weight_bytes", 0)
        if size and weights is None:
            raise Error("the library's weights are in a file of their own; name it with weights=")
        if weights is not None and not size:
            raise Error("the library holds its own weights; leave out weights=")
        mapped = None if weights is None else _map_weights(weights, size)
        self.arena = _native.Arena(library, self.description["arena_bytes"], mapped)
        if self.arena.reset():
            raise Error(
                f"{weights}: these are not the library's weights; "
                "give the file that was written with it"
            )


class Loaded:
    """The run function of an instance, or of one of the `entries` of its description."""

    def __init__(self, instance: Instance, entry: dict[str, Any] | None = None) -> None:
        description = instance.description | (entry or {})
        self.arena = instance.arena
        self.inputs = _tensors.read_tensors(description, "input")
        self.outputs = _tensors.read_tensors(description, "output")
        self.state_bytes: int = description["state_bytes"]
        self._statuses: list[str] = description["statuses"]
        self.alignment: int = description.get("tensor_alignment", 1)
        empty: Any = np.empty
        if self.alignment > 1:
            empty = partial(_tensors.empty_aligned, alignment=self.alignment)
        self.function = _native.RunFunction(
            self.arena,
            f"tosa_compile_run_{entry['name']}" if entry else "tosa_compile_run",
            [_tensors.layout(tensor) for tensor in self.inputs],
            [
                partial(empty, output["shape"], tensor.dtype)
                for output, tensor in zip(description["outputs"], self.outputs, strict=True)
            ],
        )

    def refusal(self, status: object) -> Error:
        assert isinstance(status, int), "the arguments were checked"
        cause = f": {self._statuses[status - 1]}" if 0 < status <= len(self._statuses) else ""
        return Error(
            f"the model stopped with status {status}{cause}; check the values of its inputs"
        )
