"""Checks chains of updates against Arm's reference model, and writes their models."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Random" / "Inputs"))

import numpy as np
from compare import check
from graph import Graph, module

LINKS = 40


def data(g, *shape):
    return g.input(g.rng.integers(-999, 999, shape), "i32")


def concat(g):
    x = data(g, 1, 8)
    parts = [g.elementwise("add", x, g.constant([[number]], "i32")) for number in range(1, LINKS)]
    return [g.op("concat", parts, (len(parts), 8), "i32", axis="0 : i32")]


def scatters(g):
    versions, row = [data(g, 1, LINKS, 4)], data(g, 1, 1, 4)
    for number in range(LINKS):
        operands = [versions[-1], g.constant([[number]], "i32"), row]
        versions.append(g.op("scatter", operands, versions[0].shape, "i32"))
    return versions


def scatter(g):
    return scatters(g)[-1:]


def branches(g):
    """Old versions are read, and updated again, after the chain has gone on."""
    versions, row = scatters(g), data(g, 1, 1, 4)
    again = [
        g.op("scatter", [x, g.constant([[39]], "i32"), row], x.shape, "i32")
        for x in versions[7:30:9]
    ]
    return [versions[-1], *again, *(g.reduce("sum", x, 1) for x in versions[3::5])]


graphs = []
for build in (concat, scatter, branches):
    g = Graph(build.__name__, np.random.default_rng(0))
    g.outputs = build(g)
    Path(f"{g.name}.mlir").write_text(module([g]))
    graphs.append(g)
for config in ("default", "reference"):
    if problems := check(graphs, ["tosa-compile", f"--config={config}"]):
        sys.exit(f"{config}: {problems}")
