"""What the benchmarks share. They find tosa-compile and the other programs on PATH."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

MODEL_FILES = ("model.mlir", "model.mlirbc", "model.tosa")


def model_in(folder: Path) -> Path | None:
    return next((folder / name for name in MODEL_FILES if (folder / name).exists()), None)


class Case:
    """A model with inputs and the results that they must give (docs/benchmarks.md)."""

    def __init__(self, model: Path) -> None:
        self.model, self.folder = model, model.parent.resolve()
        self.name = self.folder.name
        self.input_files = self._files("input.npy", "input")
        self.inputs = [np.load(file) for file in self.input_files]
        self.expected = [np.load(file) for file in self._files("expected.npy", "output")]
        if not self.expected:
            sys.exit(f"{self.folder}: there is no expected.npy or set0/output0.npy")
        facts = self.folder / "case.json"
        self._facts = json.loads(facts.read_text()) if facts.exists() else {}
        # A quantised model has narrow inputs, or else results that must be exact.
        self.is_float = "rtol" in self._facts and all(array.itemsize > 1 for array in self.inputs)

    def _files(self, single: str, stem: str) -> list[Path]:
        if (self.folder / single).exists():
            return [self.folder / single]
        files = self.folder.glob(f"set0/{stem}*.npy")
        return sorted(files, key=lambda file: int(file.stem.removeprefix(stem)))

    def command(self) -> list[str]:
        """Compiles the model for the shapes of its inputs."""
        shapes = ("x".join(map(str, array.shape)) or "scalar" for array in self.inputs)
        return ["tosa-compile", str(self.model), *(f"--input-shape={shape}" for shape in shapes)]

    def accepts(self, results: Sequence[np.ndarray]) -> bool:
        rtol, atol = self._facts.get("rtol", 0), self._facts.get("atol", 0)
        return all(
            np.allclose(got, wanted, rtol, atol, equal_nan=True)
            for got, wanted in zip(results, self.expected, strict=True)
        )


def find_cases(folders: Sequence[Path]) -> list[Case]:
    cases: list[Case] = []
    for folder in folders:
        places = [folder] if model_in(folder) else sorted(folder.glob("*/"))
        models = [model for place in places if (model := model_in(place))]
        if not models:
            sys.exit(f"{folder}: there is no {' or '.join(MODEL_FILES)} in it or its subfolders")
        cases += map(Case, models)
    return cases


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_bytes: int


def measure(command: Sequence[str | Path], quiet: bool = False) -> Usage:
    """Runs a command, which must succeed.

    GNU time gives the peak memory: for a child of ours, Linux would count this process's too.
    """
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        subprocess.run(
            ["time", "--format=%M", f"--output={peak.name}", *command],
            check=True,
            capture_output=quiet,
        )
        return Usage(time.perf_counter() - start, 1024 * int(peak.read()))


def pin(cores: int) -> None:
    """Keeps this process and its children on that many cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--results", type=Path, required=True, help="the folder to write into")
    return parser


def save(folder: Path, name: str, figures: object) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(json.dumps(figures, indent=2) + "\n")


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """In Markdown. The first row is the head."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    for first, *rest in [rows[0], rule, *rows[1:]]:
        print("|", " | ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]), "|")
    print()
