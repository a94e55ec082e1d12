"""Times our code beside LiteRT's, OpenVINO's, onnxruntime's and IREE's, on pinned cores.

Writes peers.json, in Google Benchmark's format, and the chart peers.svg. LiteRT takes the cases
that have a model.tflite, onnxruntime those that have a model.onnx, and OpenVINO both.
"""

import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

import contestants
import google_benchmark
from cases import Case, find_cases
from harness import add_case_options, make_parser, pin, print_table, save
from matplotlib.figure import Figure

PEERS = {"litert": "LiteRT", "openvino": "OpenVINO", "onnxruntime": "onnxruntime", "iree": "IREE"}
COLOURS = {"litert": "#0072b2", "openvino": "#cc79a7", "onnxruntime": "#009e73", "iree": "#e69f00"}

# The median row of each model and contestant.
Medians = dict[str, dict[str, dict[str, Any]]]


def register(name: str, contestant: contestants.Contestant) -> None:
    @google_benchmark.register(name=name)
    @google_benchmark.option.unit(google_benchmark.kMicrosecond)
    @google_benchmark.option.use_real_time()
    def benchmark(state: google_benchmark.State) -> None:
        contestant.run()  # The others have had the caches since the last round.
        while state:
            contestant.run()
        for key, value in contestant.counters.items():
            state.counters[key] = value


def race(cases: list[Case], threads: int, rounds: int, scratch: Path) -> dict[str, Any]:
    libraries = {}
    for case in cases:
        ours, libraries[case] = contestants.ours(case, threads, scratch)
        contestants.insist_right(case, libraries[case])
        entries = {
            "ours": ours,
            "litert": contestants.litert(case, threads),
            "openvino": contestants.openvino(case, threads),
            "onnxruntime": contestants.onnx(case, threads),
        }
        for who, contestant in entries.items():
            if contestant:
                register(f"{case.name}/{who}", contestant)
    # Short rounds in random order, so that a change in the machine's speed hits all alike.
    google_benchmark.main(
        [
            "peers",
            f"--benchmark_repetitions={rounds}",
            "--benchmark_min_time=0.02s",
            "--benchmark_enable_random_interleaving",
            "--benchmark_display_aggregates_only",
            f"--benchmark_out={scratch / 'race.json'}",
        ]
    )
    for case, library in libraries.items():
        contestants.insist_right(case, library)
    return json.loads((scratch / "race.json").read_text())


def ratios(medians: Medians, peer: str) -> dict[str, float]:
    return {
        model: rows[peer]["real_time"] / rows["ours"]["real_time"]
        for model, rows in medians.items()
        if peer in rows
    }


def print_times(medians: Medians, peers: list[str], floats: set[str]) -> None:
    slower = {PEERS[peer]: ratios(medians, peer) for peer in peers}
    if len(peers) > 1:
        slower["Fastest peer"] = {
            model: min(found)
            for model in medians
            if (found := [column[model] for column in slower.values() if model in column])
        }
    head = ["Model", "Ours, ms", *(f"{peer} / ours" for peer in slower)]
    table = [[*head, "Compile, s", "IREE's, s", "Compiler, MiB", "Arena, KiB"]]
    for model, rows in medians.items():
        ours = rows["ours"]
        table.append(
            [model, f"{ours['real_time'] / 1e3:.3g}"]
            + [f"{column[model]:.2f}" if model in column else "" for column in slower.values()]
            + [f"{ours['compile_seconds']:.1f}"]
            + [f"{rows['iree']['compile_seconds']:.1f}" if "iree" in rows else ""]
            + [f"{ours['compile_peak_bytes'] / 2**20:.0f}", f"{ours['arena_bytes'] / 1024:.1f}"]
        )
    print()
    print_table(table)
    kinds = {"integer": medians.keys() - floats, "float": floats, "all": set(medians)}
    for peer, column in slower.items():
        for kind, members in kinds.items():
            if values := [ratio for model, ratio in column.items() if model in members]:
                mean, worst = statistics.geometric_mean(values), min(values)
                print(f"{peer} / ours, {kind} models: geometric mean {mean:.2f}, worst {worst:.2f}")


def draw(medians: Medians, peers: list[str], file: Path) -> None:
    models, height = list(medians), 0.8 / len(peers)
    figure = Figure(figsize=(8, 1.4 + len(models) * (0.12 + 0.16 * len(peers))), layout="tight")
    axes = figure.subplots()
    for lane, peer in enumerate(peers):
        values = ratios(medians, peer)
        places = [models.index(model) + (lane + 0.5) * height - 0.4 for model in values]
        bars = axes.barh(
            places, list(values.values()), height, label=PEERS[peer], color=COLOURS[peer]
        )
        axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_yticks(range(len(models)), models)
    axes.invert_yaxis()
    axes.set_xlabel("The peer's time over ours: beyond 1, tosa-compile's code is faster")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(peers), frameon=False)
    figure.savefig(file)


def main() -> None:
    parser = make_parser(__doc__)
    add_case_options(parser)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=21, help="at least 2; the median counts")
    parser.add_argument("--no-iree", action="store_true", help="it compiles for minutes a model")
    args = parser.parse_args()
    cases = find_cases(args.folders, args.tflite)
    pin(args.threads)

    with tempfile.TemporaryDirectory() as scratch:
        results = race(cases, args.threads, max(args.rounds, 2), Path(scratch))
        for case in [] if args.no_iree else cases:
            if row := contestants.iree(case, args.threads, Path(scratch)):
                name = f"{case.name}/iree/real_time"
                results["benchmarks"].append(row | {"name": f"{name}_median", "run_name": name})
    save(args.results, "peers.json", results)

    medians: Medians = {case.name: {} for case in cases}
    for row in results["benchmarks"]:
        if row.get("aggregate_name") == "median":
            model, who, _ = row["run_name"].split("/")
            medians[model][who] = row
    peers = [peer for peer in PEERS if ratios(medians, peer)]
    print_times(medians, peers, {case.name for case in cases if case.is_float})
    if peers:
        draw(medians, peers, args.results / "peers.svg")
    print(f"The results are in {args.results}")


if __name__ == "__main__":
    main()
