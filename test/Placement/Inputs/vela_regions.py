"""Has Vela compile every region of bundles for the Ethos-U targets.

    vela_regions.py CASE_FOLDER...
    vela_regions.py --seed 1 --count 100

Random graphs are small, so for them the unit is given no rates: cost then keeps nothing from it.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[3] / "bench"))
sys.path.append(str(Path(__file__).parents[2] / "Random" / "Inputs"))
from cases import Case
from ethos import FAMILIES, SYSTEMS, load_profile, run_vela
from graph import module
from layers import random_graph


def check_bundle(name, target, flags, folder, keep):
    """The number of regions, and of those that Vela refuses."""
    bundle = folder / "bundle"
    # The CPU's share is not under test, and the plainest code is the quickest to generate.
    command = ["tosa-compile", *flags, "--config=size", "--emit=bundle", "-o", bundle]
    subprocess.run(command, check=True)
    regions = sorted(bundle.glob("region*.tosa"))
    refused = 0
    for region in regions:
        outcome = run_vela(region, target)
        if outcome.cycles is None:
            refused += 1
            print(f"FAIL {name} on {target}, {region.name}: {outcome.log[-400:]}", flush=True)
            if keep:
                shutil.copy(region, keep / f"{name}-{target}-{region.name}")
    return len(regions), refused


def write_eager_profile(target, path):
    profile = load_profile(target)
    del profile["units"][0]["macs_per_cycle"]
    path.write_text(json.dumps(profile))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--target", action="append", choices=SYSTEMS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the regions that Vela refuses")
    options = parser.parse_args()
    failed = 0
    for target in options.target or FAMILIES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for case in options.cases:
                flags = [*Case(case).command()[1:], f"--target={target}"]
                regions, refused = check_bundle(case.name, target, flags, folder, options.keep)
                print(f"{case.name} on {target}: {regions} regions, {refused} refused", flush=True)
                failed += refused

            model, profile = folder / "model.mlir", folder / "eager.json"
            write_eager_profile(target, profile)
            results = []
            for index in range(options.count):
                model.write_text(module([random_graph(options.seed, index)]))
                flags = [model, f"--target={profile}"]
                results.append(check_bundle(f"graph{index}", target, flags, folder, options.keep))
            if results:
                regions, refused = map(sum, zip(*results, strict=True))
                print(f"random graphs on {target}: {regions} regions, {refused} refused")
                failed += refused
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
