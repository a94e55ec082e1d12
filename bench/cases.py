"""Models with inputs and the results that they must give. docs/benchmarks.md has the format."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

MODEL_FILES = ("model.mlir", "model.mlirbc", "model.tosa", "model.tflite")
TIMEOUT_SECONDS = 300

Command = Sequence[str | Path]


class WrongResult(Exception):
    pass


@dataclass(frozen=True)
class Call:
    """The files of one call of a model."""

    inputs: list[Path]
    outputs: list[Path]


def numbered(folder: Path, stem: str) -> list[Path]:
    return sorted(folder.glob(f"{stem}*"), key=lambda path: int(path.stem.removeprefix(stem)))


def load(files: Sequence[Path]) -> list[np.ndarray]:
    return [np.load(file) for file in files]


def run(command: Command) -> str:
    """The output of a command that must succeed."""
    return subprocess.run(
        command, check=True, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    ).stdout


def describe(error: Exception) -> str:
    if isinstance(error, subprocess.CalledProcessError):
        return f"exit status {error.returncode}: {error.stderr.strip()[:300]}"
    return str(error)[:300]


class Case:
    def __init__(self, folder: Path, prefer_tflite: bool = False) -> None:
        self.folder = folder = folder.resolve()
        self.name = folder.name
        models = [folder / name for name in MODEL_FILES if (folder / name).exists()]
        if not models:
            sys.exit(f"{folder}: there is no {' or '.join(MODEL_FILES)}")
        self.model = models[-1 if prefer_tflite and models[-1].suffix == ".tflite" else 0]
        facts = folder / "case.json"
        self.facts = json.loads(facts.read_text()) if facts.exists() else {}
        self.calls = [
            Call(numbered(data, "input"), numbered(data, "output"))
            for data in numbered(folder, "set")
        ]
        if (folder / "expected.npy").exists():
            self.calls.append(Call([folder / "input.npy"], [folder / "expected.npy"]))
        has_results = self.calls and all(call.outputs for call in self.calls)
        if not has_results and "refused_with" not in self.facts:
            sys.exit(f"{folder}: there is no expected.npy or set0/output0.npy")

    @property
    def inputs(self) -> list[np.ndarray]:
        return load(self.calls[0].inputs)

    @property
    def is_float(self) -> bool:
        """A quantised model has narrow inputs, or else no relative tolerance."""
        return "rtol" in self.facts and all(array.itemsize > 1 for array in self.inputs)

    def command(self, compiler: str = "tosa-compile") -> list[str]:
        """Compiles the model for the shapes of its first inputs."""
        shapes = ("x".join(map(str, array.shape)) or "scalar" for array in self.inputs)
        return [compiler, str(self.model), *(f"--input-shape={shape}" for shape in shapes)]

    def check(self, call: Call, results: Sequence[np.ndarray]) -> None:
        """Raises WrongResult unless these are the call's results."""
        for actual, file in zip(results, call.outputs, strict=True):
            if problem := self._mismatch(actual, np.load(file)):
                raise WrongResult(f"{file.relative_to(self.folder)}: {problem}")

    def check_runs(self, command: Command) -> None:
        """Makes each call with `command --run`."""
        for call in self.calls:
            with tempfile.TemporaryDirectory() as scratch:
                results = [Path(scratch, file.name) for file in call.outputs]
                flags = [f"--input={file}" for file in call.inputs]
                run([*command, "--run", *flags, *(f"--output={file}" for file in results)])
                self.check(call, load(results))

    def _mismatch(self, actual: np.ndarray, expected: np.ndarray) -> str | None:
        if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
            return f"is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
        if "atol" in self.facts or "rtol" in self.facts:
            rtol, atol = self.facts.get("rtol", 0), self.facts.get("atol", 0)
            right = np.isclose(actual, expected, rtol, atol, equal_nan=True)
        else:
            right = (actual == expected) | ((actual != actual) & (expected != expected))
        wrong = np.flatnonzero(~right)
        if not wrong.size:
            return None
        at = wrong[0]
        return (
            f"{wrong.size} of {right.size} differ; "
            f"element {at} is {actual.flat[at]}, not {expected.flat[at]}"
        )


def find_cases(folders: Sequence[Path], prefer_tflite: bool = False) -> list[Case]:
    cases: list[Case] = []
    for folder in folders:
        marks = [*folder.rglob("case.json"), *folder.rglob("expected.npy")]
        if not marks:
            sys.exit(f"{folder}: there is no case.json or expected.npy in it or below it")
        cases += [Case(place, prefer_tflite) for place in sorted({mark.parent for mark in marks})]
    return cases
