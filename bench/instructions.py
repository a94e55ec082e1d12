"""Counts the instructions of one inference under QEMU, after checking its results.

A ratio is ours over CMSIS-NN's, so below 1 we are better. It is given where cmsis_nn.json has the
CPU and the folder's name. RAM is the arena, the inputs and the outputs. Writes instructions.json.

Instructions are not cycles. A Helium instruction occupies a Cortex-M55 for two cycles, though a
load can overlap a multiply; a Cortex-M4 takes two cycles for a lone load and more for a taken
branch; a Cortex-M7 issues two instructions at once; and no wait for flash is counted.
"""

import json
import re
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

import emulator
from cases import Case, WrongResult, find_cases, load
from emulator import Failure, Platform, execute
from harness import add_case_options, make_parser, print_table, save

FIGURES = {"instructions": "Instructions", "flash_bytes": "Flash", "ram_bytes": "RAM"}
CMSIS_NN = json.loads(Path(__file__).with_name("cmsis_nn.json").read_text())["cores"]


def check_emulated(case: Case, platform: Platform, flags: list[str], work: Path) -> None:
    """Leaves the program in `work`. It makes each call that has the first one's shapes."""
    shapes = [x.shape for x in case.inputs]
    calls = [call for call in case.calls if [x.shape for x in load(call.inputs)] == shapes]
    like = load(calls[0].outputs)
    execute([*case.command(), *flags, "-o", "model.o"], work)
    inputs = [load(call.inputs) for call in calls]
    emulator.link_program(platform, work, inputs, like, case.facts.get("stateful", False))
    emulator.run_program(platform, work)
    for call, results in zip(calls, emulator.read_results(work, len(calls), like), strict=True):
        case.check(call, results)


def count(case: Case, platform: Platform, work: Path, by_function: bool) -> dict[str, Any]:
    row: dict[str, Any] = {}
    if board := platform.board:
        row["instructions"], row["stack_bytes"] = emulator.count_by_clock(platform, board, work)
    if by_function or not board:
        functions = emulator.count_by_log(platform, work)
        row["functions"] = dict(functions.most_common())
        if row.setdefault("instructions", functions.total()) != functions.total():
            raise Failure(f"the clock gave {row['instructions']}, the log {functions.total()}")
    text, data = execute([platform.tool_prefix + "size", "model.o"], work).split()[6:8]
    arena = int(re.findall(r"MODEL_ARENA_BYTES (\d+)", (work / "model.h").read_text())[0])
    tensors = sum(x.nbytes for x in case.inputs + load(case.calls[0].outputs))
    row |= {"flash_bytes": int(text) + int(data), "ram_bytes": arena + tensors}
    if theirs := CMSIS_NN.get(platform.cpu, {}).get(case.name):
        row["over_cmsis_nn"] = {key: row[key] / theirs[key] for key in FIGURES}
    return row


def describe(row: dict[str, Any], key: str) -> str:
    ratio = f" ({row['over_cmsis_nn'][key]:.2f})" if "over_cmsis_nn" in row else ""
    return f"{row[key]:,}{ratio}"


def main() -> None:
    parser = make_parser(__doc__)
    add_case_options(parser)
    parser.add_argument("--target", required=True, metavar="NAME|FILE")
    parser.add_argument("--config", help="default: the one that the profile names")
    parser.add_argument("--functions", action="store_true", help="also count by function")
    options = parser.parse_args()

    named = {"target": options.target, "config": options.config}
    flags = [
        f"--{flag}={Path(value).resolve() if Path(value).is_file() else value}"
        for flag, value in named.items()
        if value
    ]
    platform = emulator.choose_platform(["tosa-compile", *flags])
    rows = {}
    for case in find_cases(options.folders, options.tflite):
        with tempfile.TemporaryDirectory() as work:
            check_emulated(case, platform, flags, Path(work))
            rows[case.name] = count(case, platform, Path(work), options.functions)
    save(options.results, "instructions.json", rows)
    table = [[name, *(describe(row, key) for key in FIGURES)] for name, row in rows.items()]
    print_table([["Model", *FIGURES.values()], *table])
    if ratios := [
        x["over_cmsis_nn"]["instructions"] for x in rows.values() if "over_cmsis_nn" in x
    ]:
        print(
            f"Instructions over CMSIS-NN's, geometric mean: {statistics.geometric_mean(ratios):.2f}"
        )


if __name__ == "__main__":
    try:
        main()
    except (Failure, WrongResult) as failure:
        sys.exit(str(failure))
