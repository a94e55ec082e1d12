"""Each form that a model can be given in, as a file that the command reads."""

import contextlib
import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import _tosa_compile_launcher as launcher

from . import _command, _convert
from ._command import Error, Flags, Scratch
from ._tensors import Shape, Tensor, fits_shape, read_tensors

Signature = tuple[tuple[Tensor, ...], tuple[Tensor, ...]]


class Source:
    """A model with its flags. This class is for the formats that the command reads itself."""

    def __init__(self, path: str, flags: Flags, scratch: Scratch, is_temporary: bool) -> None:
        self.flags = flags
        self.scratch = scratch
        self._given = path
        self._absolute = self._copy = _command.absolute(path)
        self._stamp = _stamp(path)
        if not is_temporary and os.path.isfile(path):
            # New shapes are compiled later, when the file may be gone or hold another model.
            self._copy = str(scratch.path(os.path.basename(path)))
            with contextlib.suppress(PermissionError):
                shutil.copyfile(path, self._copy)

    def file(self) -> str:
        """The user's own path while it holds the model, so that the command names and guards it."""
        if _stamp(self._absolute) != self._stamp:
            return self._copy
        with contextlib.suppress(Error):
            if _command.absolute(self._given) == self._absolute:
                return self._given
        return self._absolute

    def prepare(self, flags: Flags, *more: str) -> str:
        """The file for a command that adds these flags and words."""
        return self.file()

    def run(self, flags: Flags, *more: str) -> None:
        _command.run(self.prepare(flags, *more), self.flags | flags, *more)

    def signature(self) -> Signature:
        with self.scratch.briefly("signature.json") as path:
            self.run({}, "--emit=signature", f"-o={path}")
            description = json.loads(path.read_bytes())
        return read_tensors(description, "input"), read_tensors(description, "output")

    def pinned_shapes(self, flags: Flags) -> list[Shape]:
        words = (self.flags | flags).get("input_shape", [])
        return [_convert.parse_shape(word.partition("=")[2]) for word in words]

    def _pin(self, description: dict[str, Any]) -> Signature:
        """For formats that cannot be converted, and so not asked, while a size is open."""
        inputs = list(read_tensors(description, "input"))
        for index, (tensor, shape) in enumerate(zip(inputs, self.pinned_shapes({}), strict=False)):
            if not fits_shape(tensor, shape):
                raise Error(f"the shape {shape} does not fit {tensor!r}; check input_shape")
            known = zip(shape, tensor.shape or shape, strict=True)
            inputs[index] = replace(tensor, shape=tuple(b if a is None else a for a, b in known))
        return tuple(inputs), read_tensors(description, "output")


class _OnnxSource(Source):
    def signature(self) -> Signature:
        with _convert.refusing(self._given):
            from ._convert import from_onnx

            return self._pin(from_onnx.describe(self.file()))


class _TorchSource(Source):
    """PyTorch's objects live in this process, so only torch-mlir's passes run in another."""

    def __init__(self, program: Any, origin: str, flags: Flags, scratch: Scratch) -> None:
        self.flags = flags
        self.scratch = scratch
        self._program = program
        self._origin = origin
        self._stamp = _stamp(origin)
        self._latest: tuple[list[Shape], Scratch, Path] | None = None

    def signature(self) -> Signature:
        from ._convert import from_torch

        with _convert.refusing(self._origin):
            return self._pin(from_torch.describe(self._program))

    def prepare(self, flags: Flags, *more: str) -> str:
        # The command sees only the converted file, so it cannot guard the .pt2 file.
        for word in [*more, *(word for words in flags.values() for word in words)]:
            if self._stamp and _stamp(path := word.partition("=")[2]) == self._stamp:
                raise Error(f"{path}: an output would overwrite the model; choose another name")
        shapes, latest = self.pinned_shapes(flags), self._latest
        if not latest or latest[0] != shapes:
            folder = Scratch()
            self._latest = latest = shapes, folder, self._lower(shapes, folder)
        return str(latest[2])

    def _lower(self, shapes: list[Shape], folder: Scratch) -> Path:
        from ._convert import from_torch

        result = folder.path(os.path.basename(self._origin))
        with folder.briefly("torch.mlirbc") as imported:
            with _convert.refusing(self._origin), imported.open("wb") as file:
                from_torch.to_mlir(self._program, shapes).write_bytecode(file)
            status, printed = _command.execute([*launcher.CONVERTER, imported, result, os.devnull])
        if status:
            crash = "torch-mlir crashed; export the model to ONNX or .tflite instead"
            raise Error(f"{self._origin}: {printed.splitlines()[-1] if status == 1 else crash}")
        return result


class JoinedSource(Source):
    """Several models as the entry points of one library."""

    def __init__(self, parts: Mapping[str, Source], keywords: Mapping[str, Any]) -> None:
        self.scratch = Scratch()
        self.flags = _command.to_flags(keywords, self.scratch)
        self._parts = parts

    def run(self, flags: Flags, *more: str) -> None:
        flags = self.flags | flags
        files, groups = [], []
        for name, part in self._parts.items():
            files.append(_command.absolute(part.prepare(flags | part.flags, *more)))
            groups += [f"--export={name}", files[-1], *chain(*part.flags.values())]
        _command.run(files[0], flags, *more, *groups)


def _stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def _first_bytes(path: str) -> bytes:
    """Nothing for what cannot be read, or read twice: the command deals with those."""
    if os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return file.read(4)
    return b""


def _is_instance(value: object, module: str, *names: str) -> bool:
    """Imports nothing: no object has a class of a module that is not loaded."""
    loaded = sys.modules.get(module)
    return bool(loaded) and isinstance(value, tuple(getattr(loaded, name) for name in names))


def open_source(model: Any, examples: Sequence[Any], keywords: Mapping[str, Any]) -> Source:
    scratch = Scratch()
    if len(examples) == 1 and isinstance(examples[0], tuple | list):
        examples = examples[0]
    for example in examples:
        if not hasattr(example, "shape"):
            raise Error(
                f"an example input must be an array, not a {type(example).__name__}; "
                'give flags as keywords, such as target="host"'
            )
    shapes = {"input_shape": [tuple(example.shape) for example in examples]} if examples else {}
    flags = _command.to_flags(shapes | dict(keywords), scratch)

    if _is_instance(model, "torch.nn", "Module") or _is_instance(
        model, "torch.export", "ExportedProgram"
    ):
        name = type(model).__name__
        with _convert.refusing(name):
            from ._convert import from_torch

            return _TorchSource(from_torch.export(model, examples), name, flags, scratch)

    if _is_instance(model, "onnx", "ModelProto"):
        model = model.SerializeToString()
    elif isinstance(model, str) and ("\n" in model or "func.func" in model):
        model = model.encode()
    is_temporary = isinstance(model, bytes | bytearray | memoryview)
    if is_temporary:
        contents, model = model, scratch.path("model")
        model.write_bytes(contents)
    if not isinstance(model, str | os.PathLike):
        raise Error(
            f"cannot compile a {type(model).__name__}; give a path, a file's bytes, MLIR text, "
            "a torch.nn.Module or an ExportedProgram"
        )

    path = os.fsdecode(model)
    start = _first_bytes(path)
    if _convert.is_archive(start):
        with _convert.refusing(path):
            return _TorchSource(_convert.load_program(path), path, flags, scratch)
    return (_OnnxSource if _convert.is_onnx(start) else Source)(path, flags, scratch, is_temporary)
