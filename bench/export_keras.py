"""Exports Keras models with seeded random weights to .tflite, each as an i8 and an f32 case.

They show how far the figures of the trained models carry to other architectures. Each stops before
its softmax, and its expected results are those of LiteRT's reference kernels. The cases go into
keras/. With no NAME, all are exported.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from harness import make_parser
from keras import layers

Tensor = Any
CALIBRATION_SAMPLES = 4
CLASSIFIER = {"weights": None, "classifier_activation": None}
# TOSA rounds an i8 softmax or mean otherwise than LiteRT, so i8 results get 2% of their range.
TOLERANCES: dict[str, dict[str, float]] = {"f32": {"rtol": 1e-3, "atol": 1e-3}, "i8": {"atol": 5}}


def efficientnet_b0() -> keras.Model:
    return keras.applications.EfficientNetB0(input_shape=(160, 160, 3), **CLASSIFIER)


def inception_v3() -> keras.Model:
    return keras.applications.InceptionV3(input_shape=(139, 139, 3), **CLASSIFIER)


def mobilenet_v3_small() -> keras.Model:
    return keras.applications.MobileNetV3Small(
        input_shape=(224, 224, 3), include_preprocessing=False, **CLASSIFIER
    )


def detector() -> keras.Model:
    """Like a small YOLO: swish, cross-stage blocks, pyramid pooling and heads at two scales."""

    def convolve(x: Tensor, channels: int, kernel: int = 1, stride: int = 1) -> Tensor:
        x = layers.Conv2D(channels, kernel, stride, "same", use_bias=False)(x)
        return layers.Activation("swish")(layers.BatchNormalization()(x))

    def cross_stage(x: Tensor, channels: int) -> Tensor:
        half = channels // 2
        branch = convolve(x, half)
        branch = branch + convolve(convolve(branch, half), half, 3)
        return convolve(layers.Concatenate()([branch, convolve(x, half)]), channels)

    image = keras.Input((192, 192, 3))
    stages = [convolve(image, 16, 3, 2)]
    for channels in (32, 64, 128, 256):
        stages.append(cross_stage(convolve(stages[-1], channels, 3, 2), channels))
    pyramid = [convolve(stages[-1], 128)]
    for _ in range(3):
        pyramid.append(layers.MaxPool2D(5, 1, "same")(pyramid[-1]))
    coarse = convolve(layers.Concatenate()(pyramid), 256)
    enlarged = layers.UpSampling2D()(convolve(coarse, 128))
    fine = cross_stage(layers.Concatenate()([enlarged, stages[-2]]), 128)
    return keras.Model(image, [layers.Conv2D(75, 1)(scale) for scale in (fine, coarse)])


def unet() -> keras.Model:
    def block(x: Tensor, channels: int) -> Tensor:
        for _ in range(2):
            x = layers.Conv2D(channels, 3, padding="same", activation="relu")(x)
        return x

    x = image = keras.Input((96, 96, 3))
    skips = []
    for channels in (16, 32, 64):
        skips.append(block(x, channels))
        x = layers.MaxPool2D()(skips[-1])
    x = block(x, 128)
    for skip in reversed(skips):
        channels = skip.shape[-1]
        x = block(layers.Concatenate()([layers.Conv2DTranspose(channels, 2, 2)(x), skip]), channels)
    return keras.Model(image, layers.Conv2D(4, 1)(x))


def dilated_1d() -> keras.Model:
    """A temporal convolutional network: residual blocks whose dilation doubles up to 32."""
    signal = keras.Input((256, 16))
    x = layers.Conv1D(64, 1)(signal)
    for dilation in (1, 2, 4, 8, 16, 32):
        wide = layers.Conv1D(64, 3, padding="same", dilation_rate=dilation, activation="relu")(x)
        x = x + layers.Conv1D(64, 1)(wide)
    return keras.Model(signal, layers.Dense(12)(layers.GlobalAveragePooling1D()(x)))


def attention() -> keras.Model:
    """Two encoder layers of a transformer, on 64 tokens."""
    x = tokens = keras.Input((64, 128))
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 32)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(128)(layers.Dense(512, "relu")(x)))
    return keras.Model(tokens, x)


MODELS: dict[str, Callable[[], keras.Model]] = {
    build.__name__: build
    for build in (
        attention,
        detector,
        dilated_1d,
        efficientnet_b0,
        inception_v3,
        mobilenet_v3_small,
        unet,
    )
}


def settle(model: keras.Model, samples: np.ndarray, rng: np.random.Generator) -> None:
    """Fresh biases are zero, and a deep net's signal dies out until its norms have seen data."""
    for layer in model.layers:
        if getattr(layer, "bias", None) is not None:
            layer.bias.assign(rng.normal(0, 0.05, layer.bias.shape))
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(samples, training=True)


def convert(model: keras.Model, samples: np.ndarray, kind: str) -> bytes:
    one = keras.Input(batch_shape=(1, *samples.shape[1:]))
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(one, model(one)))
    if kind == "i8":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([sample[None]] for sample in samples)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = converter.inference_output_type = tf.int8
    return converter.convert()


def write_case(folder: Path, content: bytes, sample: np.ndarray, kind: str) -> None:
    interpreter = Interpreter(
        model_content=content, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    (port,) = interpreter.get_input_details()
    if kind == "i8":
        scale, zero_point = port["quantization"]
        sample = np.clip(np.rint(sample / scale) + zero_point, -128, 127).astype(np.int8)
    interpreter.set_tensor(port["index"], sample)
    interpreter.invoke()

    (folder / "set0").mkdir(parents=True, exist_ok=True)
    (folder / "model.tflite").write_bytes(content)
    np.save(folder / "set0/input0.npy", sample)
    for index, result in enumerate(interpreter.get_output_details()):
        np.save(folder / f"set0/output{index}.npy", interpreter.get_tensor(result["index"]))
    facts = {"source": "bench/export_keras.py", "expected_from": "LiteRT's reference kernels"}
    (folder / "case.json").write_text(json.dumps(facts | TOLERANCES[kind], indent=2) + "\n")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MODELS))
    parser.add_argument("--type", action="append", choices=TOLERANCES, help="default: both")
    args = parser.parse_args()
    if unknown := sorted(set(args.names) - MODELS.keys()):
        parser.error(f"there is no model {', '.join(unknown)}")
    for name in args.names or MODELS:
        keras.utils.set_random_seed(0)
        rng = np.random.default_rng(0)
        model = MODELS[name]()
        samples = rng.uniform(-1, 1, (CALIBRATION_SAMPLES, *model.input_shape[1:])).astype("f4")
        settle(model, samples, rng)
        for kind in args.type or TOLERANCES:
            folder = args.results / "keras" / f"{name}_{kind}"
            write_case(folder, convert(model, samples, kind), samples[:1], kind)
            print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
