"""Shows each model on every shipped target: first estimates, then what was measured.

The estimates come from the profiles' figures. The measurements are this machine's: the time to
compile, and to run where this CPU can execute the target's code. For an NPU that is its rewritten
graph on the fallback CPU, which says nothing of the NPU's speed.

Writes estimates.json, and targets.json in Google Benchmark's format.
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from cases import Case, find_cases
from harness import make_parser, pin, print_table, save


def shipped_targets() -> list[str]:
    listing = subprocess.check_output(["tosa-compile", "--list-targets"], text=True)
    return [line.split()[0] for line in listing.splitlines()]


def estimate(case: Case, targets: list[str]) -> Any:
    """Prints the table, and returns its JSON."""
    command = [*case.command(), f"--compare={','.join(targets)}"]
    print(f"{case.name}, estimated:\n", flush=True)
    subprocess.run(command, check=True)
    print()
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*command, f"--report={scratch}/table.json"], check=True)
        return json.loads(Path(scratch, "table.json").read_text())


def print_measured(rows: list[dict[str, Any]]) -> None:
    by_name = {row["name"].removesuffix("/real_time"): row for row in rows}
    table = [["Measured here", "Compile, s", "Compiler, MiB", "Run, ms", "Arena, KiB"]]
    for name, row in by_name.items():
        kind, job = name.split("/", 1)
        if kind != "compile":
            continue
        run = by_name.get(f"run/{job}", {})
        if row.get("error_occurred") or run.get("error_occurred"):
            table.append([job, row.get("error_message") or run["error_message"], "", "", ""])
            continue
        cells = [job, f"{row['real_time'] / 1e3:.2f}", f"{row['peak_bytes'] / 2**20:.0f}", "", ""]
        if run:
            cells[3:] = [f"{run['real_time'] / 1e3:.3g}", f"{run['arena_bytes'] / 1024:.1f}"]
        table.append(cells)
    print_table(table)


def main() -> int:
    parser = make_parser(__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--target", action="append", help="repeatable; default: all shipped")
    parser.add_argument("--min-time", default="0.5", help="seconds for each measurement")
    args = parser.parse_args()
    targets = args.target or shipped_targets()
    cases = find_cases(args.folders)
    pin(1)

    save(args.results, "estimates.json", {case.name: estimate(case, targets) for case in cases})
    command = ["tosa-compile-bench", *args.folders, *(f"--target={name}" for name in targets)]
    command += ["--benchmark_format=json", f"--benchmark_min_time={args.min_time}"]
    done = subprocess.run(command, stdout=subprocess.PIPE)
    if done.stdout:
        results = json.loads(done.stdout)
        save(args.results, "targets.json", results)
        print_measured(results["benchmarks"])
    return done.returncode


if __name__ == "__main__":
    raise SystemExit(main())
