"""Times a token of SmolLM2-135M on one core: ours, llama.cpp's, and one read of our weights.

CASE is the folder smollm_decode_int8 or smollm_decode of export_torch.py. Its cache of 256
positions becomes state, and its results are checked before they are timed. llama.cpp's
`llama-bench` must be on PATH. It gets a Q8_0 file of the same shapes with random weights, and
starts from an empty cache.
"""

import ctypes
import json
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gguf
import numpy as np
from cases import Case, WrongResult, load, run
from harness import make_parser, measure, pin, print_table, save

LAYERS, WIDTH, HIDDEN, HEADS, KEY_HEADS, VOCABULARY = 30, 576, 1536, 9, 3, 49152
TOKENS = 16
"""In each round."""

# A core reads several streams faster than one.
STREAMS = (1, 2, 4, 8)
PLAIN, FASTEST = "one read, in order", "one read, in the best streams"
# GCC passes vectors that are wider than a register through the stack.
READER = """
typedef unsigned long long part __attribute__((vector_size(__BIGGEST_ALIGNMENT__)));
enum { PARTS = 64 / sizeof(part) };
unsigned long long read_all(const part *parts, unsigned long bytes) {
  part sum = {0};
  unsigned long length = bytes / 64 / STREAMS * PARTS;
  for (unsigned long at = 0; at < length; at += PARTS)
    for (int stream = 0; stream < STREAMS; ++stream)
      for (int next = 0; next < PARTS; ++next)
        sum ^= parts[stream * length + at + next];
  unsigned long long total = 0;
  for (unsigned lane = 0; lane < sizeof(part) / 8; ++lane)
    total ^= sum[lane];
  return total;
}"""


def address(array: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


class Decoder:
    """The case as a library whose cache is in its arena, with its weights in a mapped file."""

    def __init__(self, case: Case, folder: Path) -> None:
        library, weights = folder / "model.so", folder / "model.weights"
        state = f"--state=1-{2 * LAYERS}=2-{2 * LAYERS + 1}"
        self.usage = measure([*case.command(), state, f"--weights={weights}", "-o", library])
        self.weights = np.memmap(weights, mode="r")
        self._case = case
        self._symbols = ctypes.CDLL(str(library))
        block = np.zeros(self._symbols.model_arena_bytes() + 64, np.uint8)
        self._arena = block[-block.ctypes.data % 64 :]
        size = ctypes.c_size_t(self.weights.size)
        if status := self._symbols.model_init(address(self._arena), address(self.weights), size):
            raise WrongResult(f"model_init returned {status}")
        self._logits = np.empty((1, 1, VOCABULARY), np.float32)
        self._inputs = case.inputs[:2]

    def run(self) -> None:
        buffers = self._arena, *self._inputs, self._logits
        if status := self._symbols.model_run(*map(address, buffers)):
            raise WrongResult(f"model_run returned {status}")

    def check(self) -> None:
        for call in self._case.calls:
            token, position, *tensors = load(call.inputs)
            cache = np.stack(tensors)
            state = self._arena[: cache.nbytes].view(np.float32).reshape(cache.shape)
            state[...], self._inputs = cache, [token, position]
            self.run()
            self._case.check(call, [self._logits, *state])


def write_gguf(path: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(256)
    writer.add_block_count(LAYERS)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(HIDDEN)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KEY_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_vocab_size(VOCABULARY)
    writer.add_tokenizer_model("none")
    rng = np.random.default_rng(0)

    def add_matrix(name: str, rows: int, columns: int) -> None:
        kind = gguf.GGMLQuantizationType.Q8_0
        values = rng.standard_normal((rows, columns), np.float32) / 50
        writer.add_tensor(f"{name}.weight", gguf.quantize(values, kind), raw_dtype=kind)

    add_matrix("token_embd", VOCABULARY, WIDTH)
    writer.add_tensor("output_norm.weight", np.ones(WIDTH, np.float32))
    keys = WIDTH // HEADS * KEY_HEADS
    for layer in range(LAYERS):
        for name in "attn_norm", "ffn_norm":
            writer.add_tensor(f"blk.{layer}.{name}.weight", np.ones(WIDTH, np.float32))
        for name, rows, columns in (
            ("attn_q", WIDTH, WIDTH),
            ("attn_k", keys, WIDTH),
            ("attn_v", keys, WIDTH),
            ("attn_output", WIDTH, WIDTH),
            ("ffn_gate", HIDDEN, WIDTH),
            ("ffn_up", HIDDEN, WIDTH),
            ("ffn_down", WIDTH, HIDDEN),
        ):
            add_matrix(f"blk.{layer}.{name}", rows, columns)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def build_reader(folder: Path, streams: int) -> Callable[..., object]:
    source, library = folder / "read.c", folder / f"read{streams}.so"
    source.write_text(READER)
    run(["cc", "-O3", "-march=native", f"-DSTREAMS={streams}", "-shared", source, "-o", library])
    return ctypes.CDLL(str(library)).read_all


def time_llama(model: Path) -> float:
    flags = ["--threads", "1", "--n-prompt", "0", "--n-gen", str(TOKENS), "--repetitions", "1"]
    (result,) = json.loads(run(["llama-bench", "--model", model, *flags, "--output", "json"]))
    return 1 / result["avg_ts"]


def time_calls(function: Callable[..., object], *arguments: object) -> float:
    function(*arguments)
    start = time.perf_counter()
    for _ in range(TOKENS):
        function(*arguments)
    return (time.perf_counter() - start) / TOKENS


def race(case: Case, folder: Path, rounds: int) -> dict[str, float]:
    """The median of each one's seconds. They take turns."""
    decoder = Decoder(case, folder)
    decoder.check()
    write_gguf(folder / "model.gguf")
    readers = [build_reader(folder, streams) for streams in STREAMS]
    weights = address(decoder.weights), ctypes.c_ulong(decoder.weights.size)
    print(
        f"Compiled {decoder.weights.size / 1e6:.0f} MB of weights in {decoder.usage.seconds:.1f} s "
        f"and {decoder.usage.peak_bytes >> 20} MiB.\n"
    )
    timers = [partial(time_calls, decoder.run), partial(time_llama, folder / "model.gguf")]
    timers += [partial(time_calls, read, *weights) for read in readers]
    samples = [[timer() for timer in timers] for _ in range(rounds)]
    # The best reader of each round would also have the best of several quiet moments.
    ours, llama, *reads = map(statistics.median, zip(*samples, strict=True))
    return {"tosa-compile": ours, "llama.cpp, Q8_0": llama, PLAIN: reads[0], FASTEST: min(reads)}


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("case", type=Path, metavar="CASE")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("give 1 or more --rounds")
    if not shutil.which("llama-bench"):
        sys.exit("llama-bench is not on PATH; install llama.cpp, which conda-forge has")
    pin(1)
    with tempfile.TemporaryDirectory() as folder:
        seconds = race(Case(args.case), Path(folder), args.rounds)
    rows = [
        [name, f"{1e3 * s:.1f}", *(f"{s / seconds[read]:.2f}" for read in (PLAIN, FASTEST))]
        for name, s in seconds.items()
    ]
    print_table([["A token", "ms", "Reads in order", "Fastest reads"], *rows])
    save(args.results, "tokens.json", seconds)


if __name__ == "__main__":
    main()
