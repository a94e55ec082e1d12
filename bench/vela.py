"""Gives our .tosa files to Vela, for each Ethos-U target, and shows two ratios of estimates.

The first is Vela's cycles for our file over its cycles for the case's model.tflite. The second is
our own estimate over Vela's for our file. Each file must hold the whole model, and is read back to
check the case's results. Writes vela.json.
"""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from cases import Case, WrongResult, describe, find_cases, load, run
from ethos import FAMILIES, SYSTEMS, run_vela
from harness import add_case_options, make_parser, print_table, save


def check_results(case: Case, model: Path) -> None:
    """A .tosa file has no unsigned type, so tensors cross as bit patterns."""
    for call in case.calls:
        inputs = [model.with_name(file.name) for file in call.inputs]
        outputs = [model.with_name(file.name) for file in call.outputs]
        for file, array in zip(inputs, load(call.inputs), strict=True):
            np.save(file, array.view(np.int8) if array.dtype == np.uint8 else array)
        flags = [f"--input={file}" for file in inputs] + [f"--output={file}" for file in outputs]
        run(["tosa-compile", model, "--run", *flags])
        pairs = zip(load(outputs), load(call.outputs), strict=True)
        case.check(call, [actual.view(expected.dtype) for actual, expected in pairs])


def race(case: Case, target: str, flags: list[str], scratch: Path) -> dict[str, float]:
    model, report = scratch / "model.tosa", scratch / "report.json"
    run(
        [
            *case.command(),
            f"--target={target}",
            *flags,
            f"--report={report}",
            "--trials=0",
            "-o",
            model,
        ]
    )
    check_results(case, model)
    row = {"our_estimate": json.loads(report.read_text())["estimate"]["cycles"]}
    for name, file in (("tosa", model), ("tflite", case.folder / "model.tflite")):
        if file.exists():
            outcome = run_vela(file, target)
            if outcome.cycles is None:
                raise WrongResult(f"Vela refuses {file.name}: {outcome.log.strip()[-200:]}")
            row |= {f"{name}_cycles": outcome.cycles, f"{name}_sram_kib": outcome.sram_kib}
    row["estimate_ratio"] = row["our_estimate"] / row["tosa_cycles"]
    if "tflite_cycles" in row:
        row["tflite_ratio"] = row["tosa_cycles"] / row["tflite_cycles"]
    return row


COLUMNS = {
    "tosa_cycles": ("Vela's cycles", ",.0f"),
    "tflite_ratio": ("Over .tflite's", ".2f"),
    "tosa_sram_kib": ("SRAM, KiB", ".0f"),
    "tflite_sram_kib": (".tflite's", ".0f"),
    "estimate_ratio": ("Our estimate / Vela's", ".2f"),
}


def main() -> int:
    parser = make_parser(__doc__)
    add_case_options(parser)
    parser.add_argument(
        "--target", action="append", choices=SYSTEMS, help="default: one of each family"
    )
    parser.add_argument("--flag", action="append", default=[], help="passed on to the compiler")
    args = parser.parse_args()
    rows, failed = {}, 0
    for case in find_cases(args.folders, args.tflite):
        for target in args.target or FAMILIES:
            with tempfile.TemporaryDirectory() as scratch:
                try:
                    rows[f"{case.name}/{target}"] = race(case, target, args.flag, Path(scratch))
                except (WrongResult, subprocess.SubprocessError) as error:
                    failed += 1
                    print(f"FAIL {case.name} on {target}: {describe(error)}", flush=True)
    save(args.results, "vela.json", rows)

    table = [["Model", *(head for head, _ in COLUMNS.values())]]
    for name, row in rows.items():
        cells = (format(row[key], form) if key in row else "" for key, (_, form) in COLUMNS.items())
        table.append([name, *cells])
    print_table(table)
    if ratios := [row["tflite_ratio"] for row in rows.values() if "tflite_ratio" in row]:
        mean = statistics.geometric_mean(ratios)
        print(f"Over .tflite's: geometric mean {mean:.2f}, worst {max(ratios):.2f}")
    if ratios := [row["estimate_ratio"] for row in rows.values()]:
        print(f"Our estimate / Vela's: from {min(ratios):.2f} to {max(ratios):.2f}")
    return 1 if failed else 0


if __name__ == "__main__":
    raise SystemExit(main())
