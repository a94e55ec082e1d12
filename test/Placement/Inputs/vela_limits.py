"""Tries every limit of an Ethos-U profile at its bound and one past it, against Vela itself.

At the bound, the unit must take the program and Vela must compile it. One past it, the unit must
refuse it for that very limit, and Vela must do what the case says: refuse too, or let it through.
It lets through what it does not check, or does not document; the profile keeps to the documents.

The test fails if the profile has a limit or an op that no case reaches.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from ethos import load_profile, run_vela
from limit_cases import cases_for
from programs import Program

# Past these a slower rule takes over, so nothing is refused.
SPEEDS = {
    "conv2d/dilation",
    "depthwise_conv2d/dilation",
    "depthwise_conv2d/output_h",
    "depthwise_conv2d/output_w",
}


def find_failed_limits(programs: list[Program], profile: dict, folder: Path) -> list[set[str]]:
    """The pointers of the limits that each program breaks, from one run for all."""
    (folder / "strict.json").write_text(json.dumps(profile | {"fallback": "error"}))
    texts = [program.text(f"case{index}") for index, program in enumerate(programs)]
    owners = [index for index, text in enumerate(texts) for _ in text.splitlines()]
    (folder / "all.mlir").write_text("".join(texts))
    flags = [f"--tosac-attach-target=target={folder / 'strict.json'}", "--tosac-place"]
    done = subprocess.run(["tosa-compile-opt", folder / "all.mlir", *flags], capture_output=True)
    failed = [set() for _ in programs]
    notes = re.findall(r"all.mlir:(\d+):\d+: note: .*((?:\n  npu\b.*)+)", done.stderr.decode())
    assert notes, done.stderr
    for line, reasons in notes:
        failed[owners[int(line) - 1]] |= set(re.findall(r"\((/\S+)\)$", reasons, re.MULTILINE))
    return failed


def keep_alternative(profile: dict, index: int) -> dict:
    """Of each op's alternatives only one is ever reported, so each is tried on its own."""
    unit = profile["units"][0]
    ops = {
        op: rules[index % len(rules)] if isinstance(rules, list) else rules
        for op, rules in unit["ops"].items()
    }
    return profile | {"units": [unit | {"ops": ops}]}


def vela_accepts(program: Program, target: str, folder: Path) -> bool:
    (folder / "plain.json").write_text('{"schema": 1, "name": "no rewrites"}')
    flags = [f"--target={folder / 'plain.json'}", "--emit=flatbuffer", "-o", folder / "model.tosa"]
    subprocess.run(["tosa-compile", "-", *flags], input=program.text(), text=True, check=True)
    return run_vela(folder / "model.tosa", target).cycles is not None


def list_limits(unit: dict) -> set[str]:
    """Each as OP/PROPERTY: alternatives that repeat a limit repeat its bound too."""
    limits = set()
    for op, rules in unit["ops"].items():
        for rule in rules if isinstance(rules, list) else [rules]:
            limits |= {f"{op}/{key}" for key in rule.get("limits", {})}
            limits |= {
                f"{op}/{key}" for key in ("constant", "followed_by", "only_fused") if key in rule
            }
            # Types that only tell alternatives apart exclude nothing.
            if "types" in rule and not isinstance(rules, list):
                limits.add(f"{op}/types")
    return limits


def name_limit(pointer: str) -> str:
    steps = [step for step in pointer.split("/")[4:] if not step.isdigit() and step != "limits"]
    return "/".join(steps[:2]) or "op"


def main() -> int:
    target = sys.argv[1]
    profile = load_profile(target)
    inside, outside = cases_for(target)
    problems = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        failed = find_failed_limits([*inside, *(case.past for case in outside)], profile, folder)
        for program, pointers in zip(inside, failed, strict=False):
            if pointers:
                problems.append(f"the unit refuses, for {pointers}:\n{program.text()}")
            elif not vela_accepts(program, target, folder):
                problems.append(f"the unit takes what Vela refuses:\n{program.text()}")
        past = [case.past for case in outside]
        most = max(len(r) for r in profile["units"][0]["ops"].values() if isinstance(r, list))
        alone = [
            find_failed_limits(past, keep_alternative(profile, n), folder) for n in range(most)
        ]
        for case, refusal, *each in zip(outside, failed[len(inside) :], *alone, strict=True):
            pointers = set().union(*each) if refusal else set()
            if case.limit not in map(name_limit, pointers):
                problems.append(f"{case.limit} is not among {pointers}:\n{case.past.text()}")
            if vela_accepts(case.past, target, folder) != case.let_through:
                verb = "refuses" if case.let_through else "lets through"
                problems.append(f"Vela now {verb} this, past {case.limit}:\n{case.past.text()}")

    unit = profile["units"][0]
    ops = {op for program in inside for op in re.findall(r'"tosa\.(\w+)"', program.text())}
    slower = {"transpose/batch"} if "u85" in target else set()
    untried = (list_limits(unit) - {case.limit for case in outside} - SPEEDS - slower) | (
        set(unit["ops"]) - ops
    )
    problems += [f"no case tries {name}" for name in sorted(untried)]
    through = sum(case.let_through for case in outside)
    print(*problems, sep="\n")
    print(
        f"{target}: {len(inside)} programs within the limits, {len(outside)} past one",
        f"(Vela lets {through} through), {len(problems)} problems",
    )
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
