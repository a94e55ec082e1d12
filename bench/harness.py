"""What the benchmarks share. They find tosa-compile and the other programs on PATH."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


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


def add_case_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--tflite", action="store_true", help="compile model.tflite, not its TOSA")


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
