"""Calls a case's shared library through the C interface."""

import ctypes
from pathlib import Path

import numpy as np
from cases import Case, WrongResult, load

ALIGNMENT = 64
GUARD_BYTES = 256
FILL = 0x55


class Library:
    """One instance of a compiled model, with buffers for the shapes of the case's first call."""

    def __init__(self, file: Path, case: Case) -> None:
        self._case = case
        self._symbols = ctypes.CDLL(str(file))
        self._symbols.model_arena_bytes.restype = ctypes.c_size_t
        self.arena_bytes: int = self._symbols.model_arena_bytes()
        self._guards: list[np.ndarray] = []
        self._inputs = [array.copy() for array in case.inputs]
        self._outputs = [
            self._allocate(array.nbytes).view(array.dtype).reshape(array.shape)
            for array in load(case.calls[0].outputs)
        ]
        buffers = [self._allocate(self.arena_bytes), *self._inputs, *self._outputs]
        # Each pointer keeps its array alive.
        self._pointers = [buffer.ctypes.data_as(ctypes.c_void_p) for buffer in buffers]
        self._symbols.model_init(self._pointers[0])

    def _allocate(self, size: int) -> np.ndarray:
        block = np.full(size + 2 * GUARD_BYTES + ALIGNMENT, FILL, np.uint8)
        start = GUARD_BYTES + -block.ctypes.data % ALIGNMENT
        self._guards += [block[:start], block[start + size :]]
        return block[start : start + size]

    def run(self) -> None:
        if status := self._symbols.model_run(*self._pointers):
            raise WrongResult(f"model_run returned {status}")

    def check(self) -> None:
        """Makes the case's calls in turn, from the initial state. Raises WrongResult."""
        self._symbols.model_init(self._pointers[0])
        for call in self._case.calls:
            for buffer, values in zip(self._inputs, load(call.inputs), strict=True):
                buffer[...] = values
            self.run()
            self._case.check(call, self._outputs)
        if any((guard != FILL).any() for guard in self._guards):
            raise WrongResult("the model wrote outside its buffers")
