"""Runs Vela on a .tosa or .tflite file, with the system that each Ethos-U profile describes."""

import csv
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from ethosu.vela import vela

SYSTEMS = {
    f"ethos-{family}-{macs}": system
    for family, system, sizes in (
        ("u55", "Ethos_U55_High_End_Embedded", (32, 64, 128, 256)),
        ("u65", "Ethos_U65_High_End", (256, 512)),
        ("u85", "Ethos_U85_SYS_DRAM_Mid", (128, 256, 512, 1024, 2048)),
    )
    for macs in sizes
}
FAMILIES = ["ethos-u55-128", "ethos-u65-256", "ethos-u85-256"]
"""One target of each family. The others take the same ops."""


class Outcome(NamedTuple):
    """`cycles` is None if Vela refused the file or crashed."""

    cycles: float | None
    log: str
    sram_kib: float = 0


def run_vela(model: Path, target: str) -> Outcome:
    """Forks, which survives a crash and saves importing Vela for every file."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        sys.stdout.flush()
        if (child := os.fork()) == 0:
            status = 1
            try:
                signal.alarm(300)
                for stream in (1, 2):
                    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), stream)
                status = vela.main(
                    [
                        str(model),
                        "--config=Arm/vela.ini",
                        "--memory-mode=Shared_Sram",
                        f"--accelerator-config={target}",
                        f"--system-config={SYSTEMS[target]}",
                        f"--output-dir={folder}",
                    ]
                )
            except Exception as error:
                print(error)
            finally:
                sys.stdout.flush()
                os._exit(status or 0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        said = f"{log.read_text(errors='replace')}\nexit status {status}"
        summaries = list(Path(folder).glob("*summary*.csv"))
        if status != 0 or not summaries:
            return Outcome(None, said)
        row = next(csv.DictReader(summaries[0].read_text().splitlines()))
        return Outcome(float(row["cycles_total"]), said, float(row["sram_memory_used"]))


def load_profile(target: str) -> dict:
    command = ["tosa-compile", f"--target={target}", "--print-target"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
