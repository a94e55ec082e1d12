"""A compiled model: a shared library for each set of input shapes, and an arena for each."""

import contextlib
import ctypes
import json
import os
import shutil
import threading
from collections import OrderedDict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import _tosa_compile_launcher as launcher

from . import _command, _native, _tensors
from ._command import Error, Scratch
from ._reports import Report
from ._sources import Source, open_source
from ._tensors import Shape, Tensor


class _UnloadableError(Error):
    pass


def _open_library(path: Path) -> _native.Library:
    try:
        return _native.Library(os.fsencode(path))
    except OSError as error:
        if "libgomp" not in str(error):
            raise
    # Ours comes last, since PyTorch and others need the newest OpenMP that there is.
    ctypes.CDLL(os.path.join(launcher.PACKAGE, "lib", "libgomp.so.1"))
    return _native.Library(os.fsencode(path))


class _Loaded:
    """One shared library with its arena."""

    def __init__(self, path: Path, shown: str) -> None:
        try:
            library = _open_library(path)
        except OSError as error:
            cause = str(error).removeprefix(f"{path}: ")
            remedy = (
                "first load a library that defines it, with ctypes.CDLL(path, ctypes.RTLD_GLOBAL)"
                if "_custom_" in cause
                else "it must be a library that tosa-compile 0.2 or later wrote for this machine"
            )
            raise _UnloadableError(f"cannot load {shown}: {cause}; {remedy}") from None
        description = json.loads(library.describe())
        if description["schema"] > 1:
            raise Error(f"{shown} is from a newer tosa-compile; upgrade this one")
        self.inputs = _tensors.read_tensors(description, "input")
        self.outputs = _tensors.read_tensors(description, "output")
        self.state_bytes: int = description["state_bytes"]
        self.statuses: list[str] = description["statuses"]
        self.instance = _native.Instance(
            library,
            description["arena_bytes"],
            [_tensors.layout(tensor) for tensor in self.inputs],
            [
                partial(np.empty, entry["shape"], tensor.dtype)
                for entry, tensor in zip(description["outputs"], self.outputs, strict=True)
            ],
        )

    def refusal(self, status: object) -> Error:
        assert isinstance(status, int), "the arguments were checked"
        cause = f": {self.statuses[status - 1]}" if 0 < status <= len(self.statuses) else ""
        return Error(
            f"the model stopped with status {status}{cause}; check the values of its inputs"
        )


class Model:
    """A model to call, save or explain. `compile` and `load` make one.

    It keeps its variables from call to call. Calls from several threads take turns, while
    different models run at once.
    """

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]

    def __init__(self, origin: Source | _Loaded, max_shapes: int = 1) -> None:
        self._max_shapes = max_shapes
        self._lock = threading.RLock()
        self._cache: OrderedDict[tuple[Shape | None, ...], _Loaded] = OrderedDict()
        self._latest: _Loaded | None = None
        # What a call may try first, without the lock and without checks of its own.
        self._direct: _Loaded | None = None
        self._source = origin if isinstance(origin, Source) else None
        if isinstance(origin, Source):
            self.inputs, self.outputs = origin.signature()
        else:
            self.inputs, self.outputs = origin.inputs, origin.outputs
            self._cache[tuple(tensor.shape for tensor in self.inputs)] = origin
        self._is_static = all(map(_tensors.is_static, self.inputs))
        if self._is_static:
            # A model with a custom operator can still be saved.
            with contextlib.suppress(_UnloadableError):
                loaded = self._select(tuple(tensor.shape for tensor in self.inputs))
                self.inputs, self.outputs = loaded.inputs, loaded.outputs

    def __call__(self, /, *inputs: Any, **named: Any) -> list[NDArray[Any]]:
        """Runs the model on arrays, by position or by name, and returns new arrays.

        An input is a NumPy array or anything that has DLPack, of the model's type. It is read in
        place if it is dense and row-major.
        """
        if named:
            inputs = self._order(inputs, named)
        loaded = self._direct
        result = loaded.instance.call(inputs) if loaded else None
        if type(result) is list:
            return result
        if result is None:
            loaded, result = self._call_checked(inputs)
            if type(result) is list:
                return result
        assert loaded
        raise loaded.refusal(result)

    def reset(self) -> None:
        """Gives the model's variables their initial values."""
        with self._lock:
            if self._latest:
                self._latest.instance.reset()

    def save(self, path: str | os.PathLike[str], /, **flags: Any) -> None:
        """Writes what the command's `-o` would: `.so`, `.o`, `.tosa` and the rest, or `emit=`.

        The flags add to those of `compile`, or replace them. Open sizes need `input_shape=`.
        """
        source = self._require_source()
        source.run(_command.to_flags(flags, source.scratch), f"-o={os.path.abspath(path)}")

    def report(self, **flags: Any) -> Report:
        """What was rewritten and placed, and why. The flags are as for `save`."""
        source = self._require_source()
        return Report(source, _command.to_flags(flags, source.scratch))

    def __repr__(self) -> str:
        return f"<tosa_compile.Model {list(self.inputs)} -> {list(self.outputs)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Model cannot be pickled or copied; save it as a .so file, and load that")

    def _require_source(self) -> Source:
        if not self._source:
            raise Error(
                "a library holds only machine code; compile the model to save or explain it"
            )
        return self._source

    def _order(self, inputs: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        try:
            rest = [named.pop(tensor.name) for tensor in self.inputs[len(inputs) :]]
        except KeyError as error:
            raise self._wrong_arguments(f"{error} is missing") from None
        if named:
            raise self._wrong_arguments(f"{next(iter(named))!r} is unknown, or given twice")
        return *inputs, *rest

    def _wrong_arguments(self, cause: str) -> Error:
        names = ", ".join(repr(tensor.name) for tensor in self.inputs) or "none"
        return Error(f"{cause}; give each of the model's inputs once: {names}")

    def _call_checked(self, inputs: tuple[Any, ...]) -> tuple[_Loaded, Any]:
        if len(inputs) != len(self.inputs):
            raise self._wrong_arguments(f"got {len(inputs)} of {len(self.inputs)} inputs")
        arrays = tuple(map(_tensors.to_array, inputs, self.inputs))
        with self._lock:
            loaded = self._select(tuple(array.shape for array in arrays))
            return loaded, loaded.instance.call(arrays)

    def _select(self, shapes: tuple[Shape | None, ...]) -> _Loaded:
        """Makes the library for these shapes the latest, and gives it the model's state."""
        loaded = self._cache.get(shapes) or self._build(shapes)
        if loaded.state_bytes and self._latest and self._latest is not loaded:
            loaded.instance.copy_state_from(self._latest.instance, loaded.state_bytes)
        self._latest = self._cache[shapes] = loaded
        self._cache.move_to_end(shapes)
        while len(self._cache) > self._max_shapes:
            self._cache.popitem(last=False)
        state_moves = loaded.state_bytes and not self._is_static
        needs_checks = any(map(_tensors.narrow_range, loaded.inputs))
        self._direct = None if state_moves or needs_checks else loaded
        return loaded

    def _build(self, shapes: tuple[Shape | None, ...]) -> _Loaded:
        source = self._require_source()
        pins = {} if self._is_static else {"input_shape": list(shapes)}
        with source.scratch.briefly("model.so") as path:
            source.run(_command.to_flags(pins, source.scratch), "--runnable", f"-o={path}")
            return _Loaded(path, "the model's code")


def compile(model: Any, /, *example_inputs: Any, max_shapes: int = 8, **flags: Any) -> Model:
    """Compiles a model. A refusal raises `Error`.

    Args:
        model: A path, a file's bytes or MLIR text, in any format that the command reads; or a
            `torch.nn.Module` or an `ExportedProgram`.
        example_inputs: Arrays whose shapes pin the inputs'. A module needs them.
        max_shapes: Open sizes are compiled when a call first brings them. The code for this many
            sets of shapes is kept.
        flags: The command's, with `_` for `-`, such as `target="cortex-m55"` or `threads=4`.
            `target` and `config` may be dicts, and `input_shape` a tuple or a list of them.
    """
    if misplaced := flags.keys() & {
        "o",
        "emit",
        "compile_to",
        "depfile",
        "report",
        "compare",
        "run",
    }:
        raise Error(
            f"compile takes no {min(misplaced)}=; use the model, its save or report, or compare"
        )
    if max_shapes < 1:
        raise Error(f"max_shapes is {max_shapes}; give 1 or more")
    return Model(open_source(model, example_inputs, flags), max_shapes)


def load(path: str | os.PathLike[str], /) -> Model:
    """Loads a shared library that `Model.save` or the command wrote for this machine.

    A library is a program: load only one that you trust.
    """
    # The system would give the code that it has already, if it had ever loaded this path.
    with Scratch().briefly("model.so") as copy:
        try:
            shutil.copyfile(path, copy)
        except OSError as error:
            raise Error(f"{path}: cannot read it: {error.strerror}; check the path") from None
        return Model(_Loaded(copy, os.fspath(path)))
