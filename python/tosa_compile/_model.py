"""A compiled model: a shared library for each set of input shapes, and an arena for each."""

import contextlib
import os
import threading
from collections import OrderedDict
from collections.abc import Mapping
from numbers import Integral
from types import MappingProxyType
from typing import Any

from numpy.typing import NDArray

from . import _command, _library, _tensors
from ._command import Error
from ._library import Instance, Loaded
from ._reports import Report
from ._sources import JoinedSource, Source, open_source
from ._tensors import Shape, Tensor


class Model:
    """A model to call, save or explain. `compile` and `load` make one.

    It keeps its variables from call to call. Calls from several threads take turns, while
    different models run at once.
    """

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    entries: Mapping[str, "Model"] = MappingProxyType({})
    """If there are several entry points, call these. They have the same variables."""

    def __init__(self, origin: Source | Loaded, max_shapes: int = 1) -> None:
        self._max_shapes = max_shapes
        self._lock = threading.RLock()
        self._cache: OrderedDict[tuple[Shape | None, ...], Loaded] = OrderedDict()
        self._latest: Loaded | None = None
        # What a call may try first, without the lock and without checks of its own.
        self._direct: Loaded | None = None
        self._source = origin if isinstance(origin, Source) else None
        if isinstance(origin, Source):
            self.inputs, self.outputs = origin.signature()
        else:
            self.inputs, self.outputs = origin.inputs, origin.outputs
            self._cache[()] = origin
        self._is_static = all(map(_tensors.is_static, self.inputs))
        if not self._is_static and self._source and "state" in self._source.flags:
            raise Error("state= needs every size; give example inputs, or input_shape=")
        if self._is_static:
            # A model with a custom operator can still be saved.
            with contextlib.suppress(_library.UnloadableError):
                loaded = self._select(())
                self.inputs, self.outputs = loaded.inputs, loaded.outputs

    def __call__(self, /, *inputs: Any, **named: Any) -> list[NDArray[Any]]:
        """Runs the model on arrays, by position or by name, and returns new arrays.

        An input is a NumPy array or anything that has DLPack, of the model's type. It is read in
        place if it is dense and row-major.
        """
        if named:
            inputs = self._order(inputs, named)
        loaded = self._direct
        result = loaded.function.call(inputs) if loaded else None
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
                self._latest.arena.reset()

    def save(self, path: str | os.PathLike[str], /, **flags: Any) -> None:
        """Writes what the command's `-o` would: `.so`, `.o`, `.tosa` and the rest, or `emit=`.

        The flags add to those of `compile`, or replace them. Open sizes need `input_shape=`.
        """
        source = self._require_source()
        source.run(_command.to_flags(flags, source.scratch), f"-o={_command.absolute(path)}")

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

    def _call_checked(self, inputs: tuple[Any, ...]) -> tuple[Loaded, Any]:
        if len(inputs) != len(self.inputs):
            raise self._wrong_arguments(f"got {len(inputs)} of {len(self.inputs)} inputs")
        arrays = tuple(map(_tensors.to_array, inputs, self.inputs))
        with self._lock:
            loaded = self._select(() if self._is_static else tuple(array.shape for array in arrays))
            arrays = tuple(_tensors.align(array, loaded.alignment) for array in arrays)
            return loaded, loaded.function.call(arrays)

    def _select(self, shapes: tuple[Shape | None, ...]) -> Loaded:
        """Makes the library for these shapes the latest, and gives it the model's state."""
        loaded = self._cache.get(shapes) or self._build(shapes)
        if loaded.state_bytes and self._latest and self._latest is not loaded:
            loaded.arena.copy_state_from(self._latest.arena, loaded.state_bytes)
        self._latest = self._cache[shapes] = loaded
        self._cache.move_to_end(shapes)
        while len(self._cache) > self._max_shapes:
            self._cache.popitem(last=False)
        state_moves = loaded.state_bytes and not self._is_static
        needs_checks = loaded.alignment > 1 or any(map(_tensors.narrow_range, loaded.inputs))
        self._direct = None if state_moves or needs_checks else loaded
        return loaded

    def _build(self, shapes: tuple[Shape | None, ...]) -> Loaded:
        pins = {} if self._is_static else {"input_shape": list(shapes)}
        return Loaded(_build_instance(self._require_source(), pins))


class _JoinedModel(Model):
    """A library with several entry points."""

    def __init__(self, instance: Instance, source: Source | None = None) -> None:
        self.inputs = self.outputs = ()
        self._source = source
        self._arena = instance.arena
        self.entries = MappingProxyType(
            {
                entry["name"]: Model(Loaded(instance, entry))
                for entry in instance.description["entries"]
            }
        )

    def __call__(self, /, *inputs: Any, **named: Any) -> list[NDArray[Any]]:
        choices = " or ".join(f"entries[{name!r}]" for name in self.entries)
        raise Error(f"the model has entry points; call its {choices}")

    def reset(self) -> None:
        self._arena.reset()

    def __repr__(self) -> str:
        return f"<tosa_compile.Model with the entries {list(self.entries)}>"


class Entry:
    """One of several entry points: a model and its example inputs, as for `compile`.

    Its own flags are `entry`, `input_shape`, `cut` and `state`.
    """

    def __init__(self, model: Any, /, *example_inputs: Any, **flags: Any) -> None:
        if common := flags.keys() - {"entry", "input_shape", "cut", "state"}:
            raise Error(f"an Entry takes no {min(common)}=; give it to compile, for all entries")
        self._source = open_source(model, example_inputs, flags)


def _build_instance(source: Source, keywords: Mapping[str, Any]) -> Instance:
    with source.scratch.briefly("model.so") as path:
        source.run(_command.to_flags(keywords, source.scratch), "--runnable", f"-o={path}")
        return Instance(_library.open_new(path, "the model's code"))


def compile(model: Any, /, *example_inputs: Any, max_shapes: int = 8, **flags: Any) -> Model:
    """Compiles a model. A refusal raises `Error`.

    Args:
        model: A path, a file's bytes or MLIR text, in any format that the command reads; or a
            `torch.nn.Module` or an `ExportedProgram`. A dict of names and `Entry`s gives one
            library with those `entries`.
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
        "export",
        "weights",
    }:
        raise Error(
            f"compile takes no {min(misplaced)}=; use the model, its save or report, or compare"
        )
    if not isinstance(max_shapes, Integral) or max_shapes < 1:
        raise Error(f"max_shapes is {max_shapes!r}; give a whole number, 1 or more")
    if not isinstance(model, Mapping):
        return Model(open_source(model, example_inputs, flags), max_shapes)
    if example_inputs or not model or not all(isinstance(e, Entry) for e in model.values()):
        raise Error(
            "a dict must hold entry points, each with its own example inputs, "
            'as in {"one": Entry(model, x)}'
        )
    source = JoinedSource({name: entry._source for name, entry in model.items()}, flags)
    return _JoinedModel(_build_instance(source, {}), source)


def load(
    path: str | os.PathLike[str], /, *, weights: str | os.PathLike[str] | None = None
) -> Model:
    """Loads a shared library that `Model.save` or the command wrote for this machine.

    `weights` is its weight file, if it has one. That is mapped, and must not change while in use.
    A library is a program: load only one that you trust.
    """
    instance = Instance(_library.open_saved(path), weights)
    return _JoinedModel(instance) if "entries" in instance.description else Model(Loaded(instance))
