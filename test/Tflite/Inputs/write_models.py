"""Writes the models of the tests in this folder, each as NAME.tflite: write_models.py NAME..."""

import sys
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from compare import OpResolverType, run_litert
from flatbuffers import flexbuffers
from layer_cases import weights
from writer import Model

MODELS = {}
POST_PROCESS = "TFLite_Detection_PostProcess"


def model(function):
    MODELS[function.__name__] = function


def save_call(name, built, *resolver):
    """The inputs and LiteRT's results, as NAME-inN.npy and NAME-outN.npy."""
    inputs = built.draw_inputs()
    (results,) = run_litert(built.serialize(), [inputs], *resolver)
    for role, arrays in (("in", inputs), ("out", results)):
        for number, array in enumerate(arrays):
            np.save(f"{name}-{role}{number}.npy", array)


def add_backbone(g):
    x = g.input("uint8", (1, 4, 4, 2), 0.5, 128, name="image")
    pooled = g.tensor("uint8", like=x, name="net/pool;fused")
    options = {"filterWidth": 2, "filterHeight": 2, "strideW": 2, "strideH": 2}
    g.op("MAX_POOL_2D", [x], pooled, "Pool2D", **options)
    halves = [g.tensor("uint8", like=x, name=name) for name in ("boxes", "scores")]
    return pooled, g.op("SPLIT", [3, pooled], halves, "Split", numSplits=2)


@model
def detector(g):
    """With what LiteRT gives just before the post-processing."""
    pooled, halves = add_backbone(g)
    g.check([*halves, pooled])
    save_call("detector", g.model)
    g.table.outputs = []
    results = [
        g.tensor("f32", name=POST_PROCESS + f":{number}" * (number > 0)) for number in range(4)
    ]
    g.op(POST_PROCESS, [*halves, g.drawn("uint8", (4, 4))], results)
    options = flexbuffers.Dumps({"max_detections": 10, "max_classes_per_detection": 1})
    g.table.operators[-1].customOptions = list(options)
    g.check([*results, pooled])


@model
def hook(g):
    x = g.input("uint8", (3,), 0.5, 100)
    g.check(g.op("Twice", [x], g.tensor("uint8", (3,), like=x)))
    g.table.operators[-1].customOptions = [7, 0, 9]


@model
def lacking(g):
    _, (boxes, scores) = add_backbone(g)
    found = g.op("WHERE", [boxes], g.tensor("i64", (1, 4), name="found"))
    g.check(g.op("RESHAPE", [scores, g.op("UNIQUE", [found], g.tensor("i32"))], g.tensor("uint8")))
    g.check(g.op("TILE", [g.tensor("string", (1,)), [2]], g.tensor("string")))
    g.table.inputs.append(g.table.operators[-1].inputs[0])


@model
def vela(g):
    g.check(g.op("ethos-u", [g.tensor("u8", (64,)), g.input("int8", (2,))], g.tensor("int8")))


@model
def open_size(g):
    x = g.input("f32", (1, 9, 8, 1))
    g[x].shapeSignature = [1, -1, -1, 1]
    options = {"filterWidth": 3, "filterHeight": 3, "strideW": 2, "strideH": 2}
    g.check(g.op("MAX_POOL_2D", [x], g.tensor("f32", name="pool"), "Pool2D", **options))
    save_call("open_size", g.model)


@model
def signatures(g):
    g.model.table.signatureDefs = []
    for key, name, graph in (("encode", "EXP", g), ("decode", "LOG", g.model.graph())):
        x = graph.input("int8", (2,), 0.25, -3, name="serving:0")
        graph.check(graph.op(name, [x], graph.tensor("int8", (2,), 0.5, 4, name="call:0")))
        signature, port = schema.SignatureDefT(), schema.TensorMapT()
        port.name, port.tensorIndex = f"{key}_input", x.index
        vars(signature).update(signatureKey=key, subgraphIndex=graph.index, inputs=[port])
        g.model.table.signatureDefs.append(signature)


@model
def outside(g):
    """Weights after the flatbuffer, as in a file of over 2 GiB."""
    g.check(g.op("ADD", [g.input("f32", (5,)), g.drawn("f32", (5,))], g.tensor("f32"), "Add"))
    save_call("outside", g.model)
    buffer = g.model.table.buffers[-1]
    data, buffer.data = buffer.data.tobytes(), None
    buffer.offset, buffer.size = 4096, len(data)
    return g.model.serialize().ljust(4096, b"\0") + data


@model
def hybrid(g):
    x, w = g.input("f32", (1, 512)), weights(g, "hybrid", (512, 512), 0)
    g[x].shapeSignature = [-1, 512]
    g.check(g.op("FULLY_CONNECTED", [x, w, None], g.tensor("f32"), "FullyConnected"))


@model
def blocks(g):
    """i4 weights with a scale for each 32, which only LiteRT's optimised kernel takes."""
    w, details = weights(g, "hybrid", (4, 64), bits=4), schema.BlockwiseQuantizationT()
    details.scales = g.constant("f16", g.random.uniform(0.05, 0.15, (4, 2))).index
    details.zeroPoints, details.blockSize = -1, 32
    vars(g[w].quantization).update(scale=None, zeroPoint=None, detailsType=2, details=details)
    inputs = [g.input("f32", (3, 64)), w, None]
    g.check(g.op("FULLY_CONNECTED", inputs, g.tensor("f32"), "FullyConnected"))
    save_call("blocks", g.model, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)


@model
def recursive(g):
    inputs = [g.input("bool", ())]
    g.check(g.op("IF", inputs * 2, g.tensor("bool"), "If"))


@model
def explosive(g):
    """Each of 40 graphs calls the next twice."""
    for graph in [g] + [g.model.graph() for _ in range(40)]:
        x = graph.input("bool", ())
        branches = dict.fromkeys(["thenSubgraphIndex", "elseSubgraphIndex"], graph.index + 1)
        graph.check(
            graph.op("IF", [x, x], graph.tensor("bool"), "If", **branches)
            if graph.index < 40
            else x
        )


@model
def shared_buffer(g):
    """Many tensors of one buffer, each of another size."""
    first = g.constant("i8", np.arange(1 << 20) % 100)
    for less in range(100):
        g.check(copy := g.tensor("i8", (first.shape[0] - less,)))
        g[copy].buffer = g[first].buffer


@model
def huge(g):
    g.check(g.op("TILE", [g.input("f32", (4, 4)), [1 << 30, 1 << 30]], g.tensor("f32", name="big")))


@model
def short_data(g):
    g.check(g.store(g.tensor("f32", (4,)), np.zeros(3, np.float32)))


@model
def mismatched(g):
    inputs = [g.input("f32", (2, 3)), g.input("f32", (4,))]
    g.check(g.op("ADD", inputs, g.tensor("f32", name="sum"), "Add"))


def handle(g, name="v"):
    return g.op("VAR_HANDLE", [], g.tensor("resource"), "VarHandle", container="", sharedName=name)


def read(g, name="v"):
    return g.op("READ_VARIABLE", [handle(g, name)], g.tensor("f32", (1,)))


def add_branches(g, x):
    """`plain` reads no variable, `other` reads "w", and `sum` reads "v"."""
    g.check(g.op("ABS", [x], g.tensor("f32", name="plain")))
    for result, variable in (("other", "w"), ("sum", "v")):
        g.check(g.op("ADD", [read(g, variable), x], g.tensor("f32", name=result), "Add"))


@model
def writing_loop(g):
    """A loop whose only effect is on a variable."""
    x, condition, body = g.input("f32", (1,)), g.model.graph(), g.model.graph()
    condition.input("f32", (1,))
    limit = condition.constant("f32", [10])
    condition.check(condition.op("LESS", [read(condition), limit], condition.tensor("bool", (1,))))
    body.check(step := body.input("f32", (1,)))
    total = body.op("ADD", [read(body), step], body.tensor("f32", (1,)), "Add")
    body.op("ASSIGN_VARIABLE", [handle(body), total], [])
    graphs = {"condSubgraphIndex": condition.index, "bodySubgraphIndex": body.index}
    g.op("WHILE", [x], g.tensor("f32", (1,)), "While", **graphs)
    add_branches(g, x)


@model
def growing_variable(g):
    x = g.input("f32", (2,))
    add_branches(g, x)
    g.op("ASSIGN_VARIABLE", [handle(g), x], [])


@model
def given_shape(g):
    shape = g.op("ABS", [g.input("i32", (2,))], g.tensor("i32", (2,)))
    g.check(g.op("RESHAPE", [g.input("f32", (12,)), shape], g.tensor("f32", (3, 4))))


@model
def given_size(g):
    inputs = [g.input("i32", (4,)), g.drawn("f32", (1, 2, 2, 1)), g.input("f32", (1, 2, 2, 1))]
    result = g.tensor("f32", (1, 4, 4, 1))
    g.check(g.op("TRANSPOSE_CONV", inputs, result, "TransposeConv", strideW=2, strideH=2))


@model
def open_batch(g):
    """Flattens as Keras does."""
    x, flat = g.input("f32", (1, 2, 3)), g.tensor("f32", (1, 6))
    g[x].shapeSignature, g[flat].shapeSignature = [-1, 2, 3], [-1, 6]
    sizes = g.op("SHAPE", [x], g.tensor("i32", (3,)), "Shape", outType=2)
    batch = g.op("SLICE", [sizes, [0], [1]], g.tensor("i32", (1,)))
    shape = g.op("CONCATENATION", [batch, [6]], g.tensor("i32", (2,)), "Concatenation")
    g.check(g.op("RESHAPE", [x, shape], flat))


@model
def three_hooks(g):
    x = g.input("f32", (2,))
    for operator, name in (("ABS", "a,b"), ("NEG", "c")):
        y = g.op(operator, [x], g.tensor("f32", (2,), name=name))
        g.check(hooked := g.op("Foo", [y], g.tensor("f32", (2,))))
    g.check(g.op("Foo", [hooked], g.tensor("f32", (2,))))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        built = Model()
        data = MODELS[name](built.main)
        Path(f"{name}.tflite").write_bytes(data or built.serialize())
