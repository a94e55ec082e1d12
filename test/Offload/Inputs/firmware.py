"""firmware.py TARGET FOLDER...: runs each case as --vela firmware in QEMU, with a stand-in driver.

Vela runs on each region of the bundle, with the manifest's flags, to say what the driver must be
given. No command stream is executed: the stand-in answers each call with the region's results
on this machine's CPU, so the model's own results check how its tensors are joined.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from cases import find_cases, run
from ethosu.vela import vela

HERE = Path(__file__).resolve().parent
BOARD = HERE.parents[2] / "examples/bare-metal"


def run_vela(file, flags):
    """Forks, to import Vela once and still keep its output out of ours."""
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os._exit(vela.main([str(file), *flags, f"--output-dir={file.parent}"]) or 0)
    assert os.waitpid(child, 0)[1] == 0, f"Vela refuses {file.name}"
    return dict(np.load(file.with_name(f"{file.stem}_vela.npz"), allow_pickle=True))


def run_region(file, region, given, folder):
    """The region's outputs for those inputs, each as bytes."""
    inputs = [folder / f"in{index}.npy" for index in range(len(given))]
    outputs = [folder / f"out{index}.npy" for index in range(len(region["outputs"]))]
    for path, port, data in zip(inputs, region["inputs"], given, strict=True):
        kind = bool if port["type"] == "i1" else f"int{port['type'][1:]}"
        np.save(path, np.frombuffer(data, kind).reshape(port["shape"]))
    flags = [f"--input={path}" for path in inputs] + [f"--output={path}" for path in outputs]
    run(["tosa-compile", file, "--run", *flags])
    return [np.load(path).tobytes() for path in outputs]


def check_call(words, payload, weights, raw, region, header):
    bases, sizes = words[:5], words[5:]
    assert all(base % 16 == 0 for base in bases), bases
    own = raw["cmd_data"].tobytes()
    length = len(own) - 64
    assert payload[:28] == header[:28], "the header is not one that Vela writes for COP1"
    assert payload[28:] == struct.pack("<BBH", 2, length >> 18, length // 4 % 65536) + own[64:]
    assert weights == raw["weight_data"].tobytes()
    assert sizes[1:3] == (raw["scratch_size"], raw["scratch_fast_size"])
    for kind, base in (("input", 3), ("output", 4)):
        ports = zip(raw[f"{kind}_offset"], region[f"{kind}s"], strict=True)
        assert set(raw[f"{kind}_region"]) == {base}
        assert sizes[base] == max(offset + port["bytes"] for offset, port in ports)
    spans = sorted((base, base + size) for base, size in zip(bases, sizes, strict=True) if size)
    assert all(a[1] <= b[0] for a, b in zip(spans, spans[1:], strict=False)), spans


def check(case, target, folder):
    command = [*case.command(), f"--target={target}", "--config=size"]
    run([*command, "--emit=bundle", "-o", folder / "bundle"])
    run([*command, "--vela", "-o", folder / "model.o", f"--report={folder / 'report.json'}"])
    regions = json.loads((folder / "bundle/manifest.json").read_text())["regions"]
    report = json.loads((folder / "report.json").read_text())
    footprint = report["footprint"]
    assert report["estimate"]["memories"][0]["used_bytes"] == footprint["ram_bytes"]

    # The board's DDR holds what its 2 MiB of flash and 4 MiB of SRAM cannot.
    script = (BOARD / "an547.ld").read_text()
    script = script.replace("0x01000000, LENGTH = 2M", "0x60000000, LENGTH = 64M")
    (folder / "board.ld").write_text(script)
    run(
        f"arm-none-eabi-gcc -mcpu=cortex-m55 -mfloat-abi=hard -std=c99 -Os -Wall -Wextra -Werror "
        f"-nostartfiles --specs=rdimon.specs -Wl,--gc-sections,-z,noexecstack "
        f"-T {folder}/board.ld -I{folder} {HERE}/ethosu_stand_in.c {BOARD}/startup.c "
        f"{folder}/model.o -lm -o {folder}/firmware.elf".split()
    )
    (folder / "input.bin").write_bytes(case.inputs[0].tobytes())
    for pipe in ("calls", "answers"):
        os.mkfifo(folder / pipe)
    qemu = "qemu-system-arm -machine mps3-an547 -nographic -monitor none -serial none -semihosting"
    board = subprocess.Popen(
        ["timeout", "600", *qemu.split(), "-kernel", "firmware.elf"], cwd=folder
    )
    try:
        with open(folder / "calls", "rb") as calls, open(folder / "answers", "wb") as answers:
            direct = serve(calls, answers, regions, folder)
            arena, stack = struct.unpack("<2I", calls.read(8))
            expected = np.load(case.calls[0].outputs[0])
            result = np.frombuffer(calls.read(), expected.dtype).reshape(expected.shape)
        assert board.wait() == 0
    finally:
        board.terminate()
    case.check(case.calls[0], [result])
    assert arena == footprint["arena_bytes"] and stack <= footprint["stack_bytes"], (arena, stack)
    print(
        f"{case.name}: right, in {len(regions)} calls, with {direct} of the caller's buffers in "
        f"place; RAM {footprint['ram_bytes']}: arena {arena}, stack {footprint['stack_bytes']}, "
        f"of which {stack} are in use at a call"
    )


def serve(calls, answers, regions, folder):
    """Checks and answers each call. Gives how many bases were the caller's own buffers."""
    direct, header = 0, None
    for region in regions:
        file, flags = folder / "bundle" / region["file"], region["vela_flags"]
        flags = [*flags, "--output-format=raw"]
        if header is None:
            header = run_vela(file, flags)["cmd_data"].tobytes()
        raw = run_vela(file, [*flags, "--separate-io-regions", "--cop-format=COP2"])
        length, in_place, *words = struct.unpack("<12I", calls.read(48))
        payload, weights, inputs = (calls.read(size) for size in (length, words[5], words[8]))
        check_call(tuple(words), payload, weights, raw, region, header)
        direct += in_place

        ports = zip(raw["input_offset"], region["inputs"], strict=True)
        given = [inputs[offset : offset + port["bytes"]] for offset, port in ports]
        outputs = bytearray(words[9])
        results = run_region(file, region, given, folder)
        for offset, data in zip(raw["output_offset"], results, strict=True):
            outputs[offset : offset + len(data)] = data
        answers.write(outputs)
        answers.flush()
    return direct


if __name__ == "__main__":
    for found in find_cases([Path(name) for name in sys.argv[2:]]):
        with tempfile.TemporaryDirectory() as scratch:
            check(found, sys.argv[1], Path(scratch))
