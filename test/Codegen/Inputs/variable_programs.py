"""Random programs that read, update and write two variables, checked against NumPy.

Old values stay in use, and are written to either variable, so that only some of the updates can be
made in place.
"""

import ctypes
import random
import subprocess

import numpy as np

ROWS, COLUMNS, CALLS = 4, 8, 3
TYPES = f"""
!t = tensor<1x{ROWS}x{COLUMNS}xi32>
!row = tensor<1x1x{COLUMNS}xi32>
!mask = tensor<1x{ROWS}x1xi1>
!at = tensor<1x1xi32>
tosa.variable @a = dense<1> : !t
tosa.variable @b = dense<2> : !t
"""


def scatter(old, inputs):
    new = old.copy()
    new[0, inputs["at"].item()] = inputs["row"]
    return new


# The text of each op on the tensors {0} and {1}, and what it computes.
OPS = [
    ("tosa.scatter {0}, %at, %row : (!t, !at, !row) -> !t", lambda x, y, i: scatter(x, i)),
    (
        "tosa.select %mask, %row, {0} : (!mask, !row, !t) -> !t",
        lambda x, y, i: np.where(i["mask"], i["row"], x),
    ),
    (
        "tosa.select %mask, {0}, {1} : (!mask, !t, !t) -> !t",
        lambda x, y, i: np.where(i["mask"], x, y),
    ),
    ("tosa.sub {0}, {1} : (!t, !t) -> !t", lambda x, y, i: x - y),
    ("tosa.reverse {0} {{axis = 1 : i32}} : (!t) -> !t", lambda x, y, i: x[:, ::-1]),
]


def draw_steps(rng):
    """Each is (variable or op, the values that it takes). Writes give no value."""
    steps, values = [], 0

    def add(*step):
        nonlocal values
        steps.append(step)
        values += step[0] != "write"

    for _ in range(rng.randint(1, 4)):
        variable = rng.choice("ab")
        add("read", variable)
        for _ in range(rng.randint(0, 2)):
            add("op", rng.choice(OPS), values - 1, rng.randrange(values))
        if rng.random() < 0.8:
            is_plain = rng.random() < 0.7
            add(
                "write",
                variable if is_plain else rng.choice("ab"),
                values - 1 if rng.random() < 0.8 else rng.randrange(values),
            )
    add("op", OPS[3], rng.randrange(values), rng.randrange(values))
    return steps


def write_function(name, steps):
    lines, values = [], 0
    for kind, what, *taken in steps:
        names = [f"%v{index}" for index in taken]
        if kind == "write":
            lines.append(f"tosa.variable_write @{what}, {names[0]} : !t")
            continue
        text = f"tosa.variable_read @{what} : !t" if kind == "read" else what[0].format(*names)
        lines.append(f"%v{values} = {text}")
        values += 1
    head = f"func.func @{name}(%at: !at, %mask: !mask, %row: !row) -> !t {{"
    return "\n".join([head, *lines, f"return %v{values - 1} : !t", "}\n"])


def evaluate(steps, variables, inputs):
    values = []
    for kind, what, *taken in steps:
        if kind == "write":
            variables[what] = values[taken[0]]
        elif kind == "read":
            values.append(variables[what])
        else:
            values.append(what[1](*(values[index] for index in taken), inputs))
    return values[-1]


def main():
    rng, draw = random.Random(0), np.random.default_rng(0)
    programs = {f"p{number}": draw_steps(rng) for number in range(60)}
    with open("programs.mlir", "w") as file:
        file.write(TYPES + "".join(write_function(*program) for program in programs.items()))
    exports = [f"--export={name}" for name in programs]
    subprocess.run(["tosa-compile", "programs.mlir", *exports, "-o", "programs.so"], check=True)

    library = ctypes.CDLL("./programs.so")
    block = np.zeros(library.model_arena_bytes() + 64, np.uint8)
    arena = block[-block.ctypes.data % 64 :]
    state = arena[: 2 * 4 * ROWS * COLUMNS].view(np.int32).reshape(2, 1, ROWS, COLUMNS)
    for name, steps in programs.items():
        state[...] = draw.integers(-999, 999, state.shape)
        variables = dict(zip("ab", state.copy(), strict=True))
        for _ in range(CALLS):
            inputs = {
                "at": draw.integers(0, ROWS, (1, 1), np.int32),
                "mask": draw.random((1, ROWS, 1)) < 0.5,
                "row": draw.integers(-999, 999, (1, 1, COLUMNS), np.int32),
            }
            result = np.empty((1, ROWS, COLUMNS), np.int32)
            buffers = [ctypes.c_void_p(a.ctypes.data) for a in (arena, *inputs.values(), result)]
            assert library[f"model_{name}_run"](*buffers) == 0
            np.testing.assert_array_equal(result, evaluate(steps, variables, inputs), name)
            np.testing.assert_array_equal(state, list(variables.values()), name)


main()
