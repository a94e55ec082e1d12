#!/usr/bin/env python3
"""Runs cases through tosa-compile, and compares with their expected results.

    check_cases.py --compiler build/bin/tosa-compile [--target NAME]... FOLDER...

Prints each failure, and then 'N passed, N failed'. docs/conformance.md says what a case can ask.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

from cases import TIMEOUT_SECONDS, Case, WrongResult, describe, find_cases, run
from library import Library

MAX_MESSAGE_LENGTH = 4000


def check_refusal(case: Case, command: list, scratch: Path) -> None:
    output = scratch / "out.mlir"
    done = subprocess.run(
        [*command, "--emit=linalg", "-o", output],
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    if done.returncode != 1:
        raise WrongResult(f"exit status {done.returncode}, not 1")
    if output.exists():
        raise WrongResult("left an output file behind")
    if len(done.stderr) > MAX_MESSAGE_LENGTH:
        raise WrongResult(f"the message is {len(done.stderr)} characters long")
    if missing := [word for word in case.facts["refused_with"] if word not in done.stderr]:
        raise WrongResult(f"the message does not name {missing}")


def write_trial(compiler: str, base: str, rewrite: str, policy: str | None, file: Path) -> None:
    """A profile in which `rewrite` alone may fire, or with no policy, `base` as it is."""
    rewrites = {}
    if policy:
        named = json.loads(run([compiler, f"--target={base}", "--print-target"]))["rewrites"]
        rewrites = dict.fromkeys(named, "never") | {rewrite: policy}
    profile = {"schema": 1, "name": "trial", "extends": base, "rewrites": rewrites}
    file.write_text(json.dumps(profile))


def check_rewrite(case: Case, command: list, target: str, scratch: Path) -> None:
    """The profile alone decides whether the rewrite fires, and its IR gives the same results."""
    compiler, rewrite, op = command[0], case.facts["rewrite"], case.facts["op"]
    trials = [(target, policy, count) for policy, count in case.facts["count"].items()]
    for shipped, count in case.facts.get("shipped", {}).items():
        trials += [(shipped, None, count), (shipped, "if-unsupported", count)]
    profile, rewritten = scratch / "profile.json", scratch / "rewritten.mlir"
    for base, policy, wanted in trials:
        write_trial(compiler, base, rewrite, policy, profile)
        chosen = [*command, f"--target={profile}"]
        rewritten.write_text(run([*chosen, "--emit=tosa"]))
        found = len(re.findall(rf'= "?{re.escape(op)}\b', rewritten.read_text()))
        try:
            if wanted not in (None, found):
                raise WrongResult(f"{found} {op} are left, not {wanted}")
            case.check_runs(chosen)
            case.check_runs([compiler, rewritten, "--target=host", "--config=reference"])
        except WrongResult as error:
            trial = f"{base} with {rewrite} = {policy or 'its own policy'}"
            raise WrongResult(f"{trial}: {error}") from error


def find_problem(case: Case, target: str, options: argparse.Namespace) -> str | None:
    command = [options.compiler, case.model, *options.flag]
    flags = [*options.flag, f"--target={target}"]
    with tempfile.TemporaryDirectory() as scratch:
        try:
            if "rewrite" in case.facts:
                check_rewrite(case, command, target, Path(scratch))
            elif "refused_with" in case.facts:
                check_refusal(case, [options.compiler, case.model, *flags], Path(scratch))
            elif case.facts.get("stateful"):
                file = Path(scratch, "model.so")
                run([*case.command(options.compiler), *flags, "-o", file])
                Library(file, case).check()
            else:
                case.check_runs([options.compiler, case.model, *flags])
        except (WrongResult, subprocess.SubprocessError, OSError, ValueError) as error:
            return describe(error)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--compiler", default="tosa-compile")
    parser.add_argument("--target", action="append", help="repeatable; default: host")
    parser.add_argument("--flag", action="append", default=[], help="passed on to the compiler")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    targets = options.target or ["host"]
    work = [(case, target) for case in find_cases(options.folders) for target in targets]
    failed = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        problems = pool.map(lambda job: find_problem(*job, options), work)
        for (case, target), problem in zip(work, problems, strict=True):
            if problem:
                failed += 1
                print(f"FAIL {case.name} on {target}: {problem}", flush=True)
    print(f"{len(work) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
