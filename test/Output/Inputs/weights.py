"""A chain of matmuls whose weights are small whole numbers, so that every sum is exact.

`write` prints the model, and `check` compares a library's result with NumPy's.
"""

import argparse
import ctypes

import numpy as np


def draw_layers(args):
    rng = np.random.default_rng(args.seed)
    for _ in range(args.layers):
        yield rng.integers(-1, 2, (args.width, args.width), np.int8).astype(np.float32)


def write(args):
    x, w = f"tensor<1x?x{args.width}xf32>", f"tensor<1x{args.width}x{args.width}xf32>"
    one = "tensor<1xf32>"
    print(f"func.func @main(%x0: {x}) -> {x} {{")
    print(f'%z = "tosa.const"() <{{values = dense<0.0> : {one}}}> : () -> {one}')
    for i, layer in enumerate(draw_layers(args)):
        values = f'dense<"0x{layer.tobytes().hex()}">'
        print(f'%w{i} = "tosa.const"() <{{values = {values} : {w}}}> : () -> {w}')
        print(f"%y{i} = tosa.matmul %x{i}, %w{i}, %z, %z : ({x}, {w}, {one}, {one}) -> {x}")
        bounds = "min_val = -9.0 : f32, max_val = 9.0 : f32"
        print(f"%x{i + 1} = tosa.clamp %y{i} {{{bounds}}} : ({x}) -> {x}")
    print(f"return %x{args.layers} : {x}\n}}")


def check(args):
    library = ctypes.CDLL(f"./{args.library}")
    block = np.zeros(library.model_arena_bytes() + 64, np.uint8)
    arena = ctypes.c_void_p(block.ctypes.data + -block.ctypes.data % 64)
    if args.weights:
        mapped = np.memmap(args.weights, mode="r")
        address, size = ctypes.c_void_p(mapped.ctypes.data), ctypes.c_size_t(mapped.size)
        assert library.tosa_compile_init_with_weights(arena, address, size) == 0
    else:
        library.model_init(arena)
    x = np.random.default_rng(9).integers(-1, 2, (args.rows, args.width)).astype(np.float32)
    y = np.empty_like(x)
    assert library[args.run](arena, *(ctypes.c_void_p(a.ctypes.data) for a in (x, y))) == 0
    for layer in draw_layers(args):
        x = (x @ layer).clip(-9, 9)
    np.testing.assert_array_equal(y, x)


parser = argparse.ArgumentParser()
parser.add_argument("action", choices=["write", "check"])
parser.add_argument("width", type=int)
parser.add_argument("layers", type=int)
parser.add_argument("library", nargs="?")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--rows", type=int, default=1)
parser.add_argument("--run", default="model_run")
parser.add_argument("--weights")
arguments = parser.parse_args()
{"write": write, "check": check}[arguments.action](arguments)
