"""Runs a compiled model on a CPU that QEMU emulates, and counts its instructions.

On a board, `-icount` advances the clock by a fixed step for each instruction, and the program reads
the board's cycle counter. qemu-user has no such clock, so there the blocks in QEMU's execution log
are added up, which takes some seconds. Each count includes a loop of known length as a check.
"""

import json
import re
import subprocess
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

TIMEOUT_SECONDS = 600
# An instruction takes 2**7 ns, which is more than two ticks on every board, so counts are exact.
ICOUNT_SHIFT = 7
KNOWN_LOOP_TURNS = 50_000
# Two instructions set the count, each turn has three, and one returns.
KNOWN_LOOP_LENGTH = 2 + 3 * KNOWN_LOOP_TURNS + 1

Tensors = Sequence[np.ndarray]


class Failure(Exception):
    """A model could not be compiled, run or counted."""


@dataclass(frozen=True)
class Board:
    machine: str
    boot: int
    flash: int
    flash_mib: int
    ram: int
    ram_mib: int
    fpga_registers: int
    counter_hz: int


BOARDS = {
    "cortex-m3": Board("mps2-an385", 0, 0x400, 3, 0x2100_0000, 16, 0x4002_8000, 25_000_000),
    "cortex-m4": Board("mps2-an386", 0, 0x400, 3, 0x2100_0000, 16, 0x4002_8000, 25_000_000),
    "cortex-m7": Board("mps2-an500", 0, 0x400, 3, 0x6000_0000, 16, 0x4002_8000, 25_000_000),
    "cortex-m33": Board(
        "mps2-an505", 0x1000_0000, 0x1000_0400, 3, 0x8000_0000, 16, 0x4030_2000, 20_000_000
    ),
    "cortex-m55": Board("mps3-an547", 0, 0x6000_0000, 64, 0x6400_0000, 64, 0x4930_2000, 20_000_000),
}

LINKER_SCRIPT = """
MEMORY {{
  BOOT : ORIGIN = {board.boot}, LENGTH = 1K
  FLASH : ORIGIN = {board.flash}, LENGTH = {board.flash_mib}M
  RAM : ORIGIN = {board.ram}, LENGTH = {board.ram_mib}M
}}
ENTRY(on_reset)
SECTIONS {{
  .boot : {{ KEEP(*(.boot)) }} > BOOT
  .text : {{ *(.text*) *(.rodata*) }} > FLASH
  .ARM.exidx : {{ *(.ARM.exidx*) }} > FLASH
  /* QEMU loads these two in place, on memory that starts as zeros. */
  .data : {{ *(.data*) }} > RAM
  .bss : {{ *(.bss*) *(COMMON) }} > RAM
  end = ALIGN(8);
  stack_top = ORIGIN(RAM) + LENGTH(RAM);
}}
"""

BOARD_SUPPORT = """
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#define CENTISECONDS (*(volatile uint32_t *)(FPGA_REGISTERS + 0x14))
#define TICKS (*(volatile uint32_t *)(FPGA_REGISTERS + 0x18))
#define CPACR (*(volatile uint32_t *)0xE000ED88)
enum { PAINTED_WORDS = 16384, PAINT = 0x5EED1E55 };

extern char stack_top[];
int main(void);
void initialise_monitor_handles(void);

void on_reset(void) {
  CPACR |= 0xF << 20;
  __asm volatile("dsb; isb");
  initialise_monitor_handles();
  _exit(main());
}

static void on_fault(void) {
  static const char message[] = "the CPU took a fault\\n";
  write(2, message, sizeof message - 1);
  _exit(1);
}

__attribute__((section(".boot"), used))
static void *const vectors[16] = {stack_top, on_reset, [2 ... 15] = on_fault};

void measure(void (*work)(void)) {
  volatile uint32_t *top, *word;
  __asm volatile("mov %0, sp" : "=r"(top));
  for (word = top - PAINTED_WORDS; word < top; ++word) *word = PAINT;
  uint32_t coarse = CENTISECONDS, fine = TICKS;
  work();
  fine = TICKS - fine;
  coarse = CENTISECONDS - coarse;
  for (word = top - PAINTED_WORDS; word < top && *word == PAINT;) ++word;
  printf("measured %lu %lu %d\\n", coarse, fine, 4 * (top - word));
  fflush(stdout);
}
"""

LINUX_SUPPORT = """
void measure(void (*work)(void)) {
  work();
  __asm volatile("nop"); /* The call must come back here. */
}
"""

THUMB_LOOP = "movw r0, #{turns}; nop; 1: nop; subs r0, #1; bne 1b; bx lr"
X86_LOOP = "mov ${turns}, %eax; nop; 1: nop; dec %eax; jnz 1b; ret"
AARCH64_LOOP = "mov x0, #{turns}; nop; 1: nop; subs x0, x0, #1; b.ne 1b; ret"
RISCV_LOOP = (
    "lui a0, %hi({turns}); addi a0, a0, %lo({turns}); 1: nop; addi a0, a0, -1; bnez a0, 1b; ret"
)

MAIN = """
#include "model.h"
#include <stdio.h>

void measure(void (*work)(void));
void known_loop(void);
__asm(".text; .balign 4; .type known_loop, %function; known_loop: {loop};"
      ".size known_loop, . - known_loop");

static _Alignas(64) char arena[MODEL_ARENA_BYTES + 1];
static int status;
{buffers}

static void nothing(void) {{}}
static void infer(void) {{ status = model_run({arguments}); }}

int main(void) {{
  FILE *given = fopen("given.bin", "rb"), *results = fopen("results.bin", "wb");
  measure(nothing);
  measure(known_loop);
  for (int set = 0; set < {sets}; ++set) {{
    if (set == 0 || !{stateful}) model_init(arena);
    {reads}
    if (set == 0) measure(infer); else infer();
    if (status) return fprintf(stderr, "model_run returned %d\\n", status), 1;
    {writes}
  }}
  return fclose(results);
}}
"""


@dataclass(frozen=True)
class Platform:
    cpu: str
    tool_prefix: str
    flags: list[str]
    emulator: list[str]
    known_loop: str
    board: Board | None = None

    @property
    def program(self) -> list[str]:
        return ["-kernel", "program"] if self.board else ["program"]


def failure_of(command: list[str], status: int, stderr: str) -> Failure:
    # The boards always warn that their network port is not connected.
    message = re.sub(r".*has no peer\n", "", stderr).strip()[:500]
    return Failure(f"{Path(command[0]).name} ended with status {status}: {message}")


def execute(command: list[str], folder: Path | None = None) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if done.returncode:
        raise failure_of(command, done.returncode, done.stderr)
    return done.stdout


def choose_platform(compiler: Sequence[str]) -> Platform:
    """For the target of a command. With an accelerator, that is its fallback."""
    profile = json.loads(execute([*compiler, "--print-target"]))
    codegen = profile.get("fallback", {}).get("codegen", {}) | profile.get("codegen", {})
    triple, cpu = codegen["triple"], codegen["cpu"]
    if board := BOARDS.get(cpu):
        abi = "hard" if triple.endswith("hf") else "soft"
        flags = [f"-mcpu={cpu}", "-mthumb", f"-mfloat-abi={abi}", "-nostartfiles"]
        flags += [f"-DFPGA_REGISTERS={board.fpga_registers}u", "--specs=rdimon.specs"]
        flags += ["-Tboard.ld", "-Wl,--gc-sections,-z,noexecstack"]
        emulator = ["qemu-system-arm", "-machine", board.machine, "-semihosting"]
        emulator += ["-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none"]
        return Platform(cpu, "arm-none-eabi-", flags, emulator, THUMB_LOOP, board)
    if re.match("aarch64.*linux", triple):
        is_newer = any("sve" in x or "i8mm" in x for x in codegen["features"])
        model = "max" if is_newer else "cortex-a76"
        emulator = ["qemu-aarch64", "-cpu", model]
        return Platform("aarch64", "aarch64-linux-gnu-", ["-static"], emulator, AARCH64_LOOP)
    if re.match("riscv64.*linux", triple):
        model = "rv64,v=true,vlen=128" if "+v" in codegen["features"] else "rv64"
        emulator = ["qemu-riscv64", "-cpu", model]
        return Platform("riscv64", "riscv64-linux-gnu-", ["-static"], emulator, RISCV_LOOP)
    if re.match("i[3-6]86.*linux", triple):
        return Platform("i686", "i686-linux-gnu-", ["-static"], ["qemu-i386"], X86_LOOP)
    raise Failure(f"no emulator is known for the CPU {cpu} of {triple}")


def link_program(
    platform: Platform, work: Path, calls: Sequence[Tensors], results: Tensors, stateful: bool
) -> None:
    """Makes `program` from the `model.o` and `model.h` in `work`.

    It makes each of `calls`, whose outputs have the sizes of `results`.
    """
    inputs = {f"input{n}": x.nbytes for n, x in enumerate(calls[0])}
    outputs = {f"output{n}": x.nbytes for n, x in enumerate(results)}
    buffers = inputs | outputs
    main = MAIN.format(
        loop=platform.known_loop.format(turns=KNOWN_LOOP_TURNS),
        buffers="\n".join(f"static _Alignas(16) char {x}[{n} + 1];" for x, n in buffers.items()),
        arguments=", ".join(["arena", *(f"(void *){x}" for x in buffers)]),
        sets=len(calls),
        stateful=int(stateful),
        reads=" ".join(
            f"if (fread({x}, 1, {n}, given) != {n}) return 1;" for x, n in inputs.items()
        ),
        writes=" ".join(f"fwrite({x}, 1, {n}, results);" for x, n in outputs.items()),
    )
    (work / "main.c").write_text(main)
    (work / "support.c").write_text(BOARD_SUPPORT if platform.board else LINUX_SUPPORT)
    if platform.board:
        (work / "board.ld").write_text(LINKER_SCRIPT.format(board=platform.board))
    (work / "given.bin").write_bytes(b"".join(x.tobytes() for xs in calls for x in xs))
    sources = ["main.c", "support.c", "model.o", "-lm"]
    execute([platform.tool_prefix + "gcc", "-O2", *platform.flags, *sources, "-o", "program"], work)


def run_program(platform: Platform, work: Path) -> None:
    execute([*platform.emulator, *platform.program], work)


def read_results(work: Path, calls: int, like: Tensors) -> list[list[np.ndarray]]:
    """The outputs of each call of the program's last run."""
    with (work / "results.bin").open("rb") as file:
        return [
            [np.frombuffer(file.read(x.nbytes), x.dtype).reshape(x.shape) for x in like]
            for _ in range(calls)
        ]


def check_known_loop(count: int) -> None:
    if count != KNOWN_LOOP_LENGTH:
        raise Failure(f"a loop of {KNOWN_LOOP_LENGTH} instructions was counted as {count}")


def count_by_clock(platform: Platform, board: Board, work: Path) -> tuple[int, int]:
    """The instructions of one inference, and its bytes of stack."""
    clock = ["-icount", f"shift={ICOUNT_SHIFT},sleep=off"]
    text = execute([*platform.emulator, *clock, "-kernel", "program"], work)
    counts, stack = [], 0
    for line in re.findall(r"^measured (\d+) (\d+) (\d+)", text, re.MULTILINE):
        centiseconds, ticks, stack = map(int, line)
        ticks += round((centiseconds * board.counter_hz / 100 - ticks) / 2**32) * 2**32
        counts.append(round(ticks * 1e9 / board.counter_hz / 2**ICOUNT_SHIFT))
    empty, loop, inference = counts
    overhead = empty - 1  # An empty function still returns.
    check_known_loop(loop - overhead)
    return inference - overhead, stack


def add_up_log(log: Iterable[bytes]) -> list[Counter[str]]:
    """Instructions by function, for each call that `measure` makes to a function of ours.

    QEMU lists a block's instructions, each after `----`, just before it first runs the block. It
    writes a `Trace` line, which ends with the function's name, every time that it does.
    """
    blocks: dict[bytes, tuple[str, int]] = {}
    calls: list[Counter[str]] = []
    listed, previous, counting = 0, "", False
    for line in log:
        if line.startswith(b"Trace"):
            if listed:
                blocks[line], listed = (line.partition(b"]")[2].strip().decode(), listed), 0
            function, length = blocks[line]
            if function == "measure":
                counting = False
            elif previous == "measure" and function in ("known_loop", "infer"):
                counting = True
                calls.append(Counter())
            if counting:
                calls[-1][function] += length
            previous = function
        elif line.startswith(b" ----"):
            listed += 1
        elif line.startswith(b"OP:"):
            listed = 0
    return calls


def count_by_log(platform: Platform, work: Path) -> Counter[str]:
    """The instructions of one inference, by function."""
    command = [*platform.emulator, "-d", "op,exec,nochain", "-D", "/dev/stdout", *platform.program]
    with subprocess.Popen(
        command, cwd=work, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as emulator:
        assert emulator.stdout and emulator.stderr
        deadline = threading.Timer(TIMEOUT_SECONDS, emulator.kill)
        deadline.start()
        try:
            calls = add_up_log(emulator.stdout)
        finally:
            deadline.cancel()
        stderr = emulator.stderr.read().decode()
    if emulator.returncode:
        raise failure_of(command, emulator.returncode, stderr)
    loop, inference = calls
    check_known_loop(loop.total())
    return inference
