"""Operators that keep a state or call graphs."""

import numpy as np
from layer_cases import bias, weights
from registry import case, same
from writer import RELU, TANH

BATCH, STEPS, INPUTS, CELLS = 2, 4, 5, 8


def lstm_direction(g, kind, x, *, coupled=False, peephole=False, projected=False, norms=False):
    """The 17 weights and biases, the two states, and the weights of layer normalisation."""
    is_integer = kind == "int8"
    # LiteRT's integer peepholes count the outputs, where they should count the cells.
    outputs = 6 if projected and not is_integer else CELLS

    def gates(make, count=4):
        return [None if coupled and gate == 0 else make(gate) for gate in range(count)]

    def vector(_):
        if is_integer:
            return g.drawn("16x8", (CELLS,), span=2)
        return weights(g, kind, (CELLS,))

    inputs = gates(lambda _: weights(g, kind, (CELLS, INPUTS)))
    inputs += gates(lambda _: weights(g, kind, (CELLS, outputs)))
    inputs += gates(vector, 3) if peephole else [None] * 3
    inputs += gates(lambda gate: bias(g, x, inputs[gate], CELLS))
    projection = weights(g, kind, (outputs, CELLS)) if projected else None
    inputs += [projection, projection and bias(g, x, projection, outputs)]
    states = [g.variable(x.kind, (BATCH, outputs), span=4 if projected else 2)]
    states += [
        g.variable(*(("16x8", (BATCH, CELLS), 2**-11) if is_integer else ("f32", (BATCH, CELLS))))
    ]
    scales = vector if is_integer else lambda _: weights(g, "f32", (CELLS,))
    return inputs, states, gates(scales) if norms else [None] * 4


@case("LSTM", "f32 int8 hybrid", "coupled gates, peepholes, projection, clipping, normalisation")
@case("UNIDIRECTIONAL_SEQUENCE_LSTM", "f32 int8 hybrid", "as LSTM; time first or batch first")
def lstm(g, name, kind):
    is_sequence = name != "LSTM"
    variants = [{}, {"coupled": True, "peephole": True, "projected": True}, {"norms": True}]
    for number, variant in enumerate(variants):
        options = {"fusedActivationFunction": TANH, "cellClip": 0.9 * number, "projClip": number}
        shape = (BATCH, INPUTS)
        if is_sequence:
            options["timeMajor"] = number == 1
            shape = (STEPS, BATCH, INPUTS) if number == 1 else (BATCH, STEPS, INPUTS)
        x = g.input("int8" if kind == "int8" else "f32", shape, span=4)
        inputs, states, norms = lstm_direction(g, kind, x, **variant)
        table = "UnidirectionalSequenceLSTM" if is_sequence else "LSTM"
        g.op(name, [x, *inputs, *states, *norms], y := same(g, states[0]), table, **options)
        if kind == "int8":
            scales = [g.tensor("16x8", (0,), 2**-11) for _ in range(4)]
            scales.append(g.tensor("int8", (0,), like=None if number == 1 else y, span=2))
            g.table.operators[-1].intermediates = [tensor.index for tensor in scales]
        g.check(y, steps=kind == "int8" and number == 2)


def both_directions(g, name, table, make_inputs):
    for merged in (False, True):
        x = g.input("f32", (STEPS, BATCH, INPUTS) if merged else (BATCH, STEPS, INPUTS))
        results = [g.tensor("f32") for _ in range(2 - merged)]
        options = {"fusedActivationFunction": TANH, "mergeOutputs": merged, "timeMajor": merged}
        g.check(g.op(name, [x, *make_inputs(x)], results, table, **options))


@case("BIDIRECTIONAL_SEQUENCE_LSTM", "f32", "merged or separate outputs")
def bidirectional_lstm(g, name, kind):
    def make_inputs(x):
        forward, backward = lstm_direction(g, kind, x), lstm_direction(g, kind, x, peephole=True)
        return forward[0] + backward[0] + forward[1] + backward[1] + [None] * 9

    both_directions(g, name, "BidirectionalSequenceLSTM", make_inputs)


def rnn_direction(g, kind):
    matrices = [weights(g, kind, (3, columns)) for columns in (INPUTS, 3)]
    return [*matrices, g.constant("f32", [2, 0.5, -1]), g.variable("f32", (BATCH, 3))]


@case("RNN", "f32 hybrid")
@case("UNIDIRECTIONAL_SEQUENCE_RNN", "f32 hybrid", "time first or batch first")
def rnn(g, name, kind):
    for activation in (RELU, TANH):
        shape, table, options = (BATCH, INPUTS), "RNN", {"fusedActivationFunction": activation}
        if name != "RNN":
            table, options["timeMajor"] = "SequenceRNN", activation == RELU
            shape = (STEPS, BATCH, INPUTS) if activation == RELU else (BATCH, STEPS, INPUTS)
        inputs = [g.input("f32", shape, values=lambda drawn: drawn / 4), *rnn_direction(g, kind)]
        g.check(g.op(name, inputs, g.tensor("f32"), table, **options))


@case("BIDIRECTIONAL_SEQUENCE_RNN", "f32", "merged or separate outputs")
def bidirectional_rnn(g, name, kind):
    def make_inputs(_):
        return rnn_direction(g, kind) + rnn_direction(g, kind) + [None] * 3

    both_directions(g, name, "BidirectionalSequenceRNN", make_inputs)


@case("SVDF", "f32 int8 hybrid", "any rank")
def svdf(g, name, kind):
    for rank, memory in ((1, 4), (2, 3), (1, 1)):
        x = g.input("int8" if kind == "int8" else "f32", (BATCH, INPUTS))
        if kind == "int8":
            times = g.constant("16x8", g.random.integers(-500, 500, (6, memory)), 0.002)
            state = g.variable("16x8", (BATCH, 6 * memory), span=20)
        else:
            times, state = weights(g, kind, (6, memory)), g.variable("f32", (BATCH, 6 * memory))
        inputs = [x, weights(g, kind, (6, INPUTS)), times, bias(g, state, times, 6 // rank, "i32")]
        options = {"rank": rank, "fusedActivationFunction": RELU}
        g.check(g.op(name, [*inputs, state], g.tensor(x.kind, span=30), "SVDF", **options))


@case("VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE CALL_ONCE", "f32 int8 i32")
def resource_variable(g, name, kind):
    """A ring buffer. All share one graph that gives their first values."""

    def get_handle(graph):
        return graph.op("VAR_HANDLE", [], graph.tensor("resource"), "VarHandle", sharedName=kind)

    if not g.model.stateful:
        g.model.stateful, g.model.first_values = True, g.model.graph()
        g.op("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=g.model.first_values.index)
    x, once = g.input(kind, (1, 3)), g.model.first_values
    once.op("ASSIGN_VARIABLE", [get_handle(once), once.drawn(kind, (4, 3), like=x)], [])
    past = g.op("READ_VARIABLE", [get_handle(g)], g.tensor(kind, (4, 3), like=x))
    joined = g.op("CONCATENATION", [past, x], same(g, x), "Concatenation")
    kept = g.op("SLICE", [joined, [1, 0], [4, 3]], same(g, x))
    g.op("ASSIGN_VARIABLE", [get_handle(g), kept], [])
    g.check(joined)


def graph_of(g, name, kind, shape):
    graph = g.model.graph()
    inputs = [graph.input(kind, shape) for _ in range(2)]
    graph.check(graph.op(name, inputs, graph.tensor(kind, shape), name.title()))
    return graph.index


@case("IF", "f32 i32", "a constant condition, or not")
def conditional(g, name, kind):
    branches = {"thenSubgraphIndex": graph_of(g, "ADD", kind, (2, 3))}
    branches["elseSubgraphIndex"] = graph_of(g, "MUL", kind, (2, 3))
    conditions = [g.input("bool", (1,), values=lambda _, value=value: [value]) for value in (0, 1)]
    for condition in (*conditions, g.constant("bool", True)):
        inputs = [condition, g.input(kind, (2, 3)), g.input(kind, (2, 3))]
        g.check(g.op(name, inputs, g.tensor(kind, (2, 3)), "If", **branches))


@case("STABLEHLO_COMPOSITE", "f32", "by its decomposition")
def composite(g, name, kind):
    options = {"name": "sum", "decompositionSubgraphIndex": graph_of(g, "ADD", kind, (2, 3))}
    options["compositeAttributes"] = np.zeros(3, np.uint8)
    inputs = [g.input(kind, (2, 3)), g.input(kind, (2, 3))]
    g.check(g.op(name, inputs, g.tensor(kind, (2, 3)), "StableHLOComposite", **options))


@case("WHILE", "f32 i32", "any count of rounds; sizes that follow a constant counter")
def loop(g, name, kind):
    def declare(make):
        return [make("i32", ()), make("i32", ()), make(kind, (4, 3))]

    for slices in (False, True):
        test, body = g.model.graph(), g.model.graph()
        counter, limit, _ = declare(test.input)
        test.check(test.op("LESS", [counter, limit], test.tensor("bool")))
        counter, limit, x = declare(body.input)
        following = body.op("ADD", [counter, 1], body.tensor("i32"), "Add")
        y = body.op("ADD", [x, body.drawn(kind, (3,))], body.tensor(kind, (4, 3)), "Add")
        if slices:  # Only the rows before the counter change, as when Keras fills a sequence.
            size = body.op("PACK", [counter, -1], body.tensor("i32"), "Pack", valuesCount=2)
            start = body.op("PACK", [counter, 0], body.tensor("i32"), "Pack", valuesCount=2)
            parts = [body.op("SLICE", [y, [0, 0], size], body.tensor(kind))]
            parts += [body.op("SLICE", [x, start, [-1, -1]], body.tensor(kind))]
            y = body.op("CONCATENATION", parts, body.tensor(kind, (4, 3)), "Concatenation")
        body.check([following, limit, y])
        inputs = [0, 4 if slices else g.indices("i32", (), 9), g.input(kind, (4, 3))]
        graphs = {"condSubgraphIndex": test.index, "bodySubgraphIndex": body.index}
        g.check(g.op(name, inputs, declare(g.tensor), "While", **graphs)[::2])
