"""networks.py FOLDER KIND COUNT: writes random int8 networks, with Arm's reference results.

KIND `convolutions` has only layers that tile-x takes, and `all` every op that a call describes.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[3] / "examples/shapes"))
from generate import Graph, reference_result


def tensor(shape, bits=8):
    return f"tensor<{'x'.join(map(str, shape))}xi{bits}>"


def array(name, values):
    return f"{name} = array<i64: {', '.join(map(str, values))}>"


class Network(Graph):
    """A chain of layers. `value` is its end so far, and has the shape `sizes`."""

    def __init__(self, seed, general):
        super().__init__()
        self.random, self.general, self.count = np.random.default_rng(seed), general, 0
        self.sizes = [self.pick(1, 2), self.pick(9, 20), self.pick(9, 20), self.pick(1, 20)]
        self.value = "%image"
        self.types["%image"] = tensor(self.sizes)

    def pick(self, low, high):
        return int(self.random.integers(low, high + 1))

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def noise(self, shape, bound=127, kind=np.int8):
        return self.constant(self.name(), self.random.integers(-bound, bound + 1, shape, kind))

    def zero_point(self):
        return self.scalar(self.pick(-20, 20))

    def add(self, op, operands, bits=8, attributes="", sizes=None):
        return self.op(self.name(), op, operands, tensor(sizes or self.sizes, bits), attributes)

    def scale(self, value, factor, widens=False, sizes=None):
        channels = self.sizes[-1] if not widens and self.pick(0, 1) else 1
        fractions, exponents = np.frexp(factor * self.random.uniform(0.7, 1.3, channels))
        zero_points = [self.scalar(0, 32), self.zero_point()]
        operands = [
            value,
            self.constant(self.name(), (fractions * 2**31).astype(np.int32)),
            self.constant(self.name(), (31 - exponents).astype(np.int8)),
            *(zero_points[::-1] if widens else zero_points),
        ]
        attributes = (
            "input_unsigned = false, output_unsigned = false, scale32 = true, "
            f"per_channel = {str(channels > 1).lower()}, "
            f"rounding_mode = {self.random.choice(['SINGLE', 'DOUBLE'])}_ROUND"
        )
        return self.add("rescale", operands, 32 if widens else 8, attributes, sizes)

    def narrow(self, sums, factor):
        self.value = self.scale(sums, factor)
        if self.pick(0, 1):
            self.clamp()

    def clamp(self):
        bounds = f"min_val = {self.pick(-128, -60)} : i8, max_val = {self.pick(60, 127)} : i8"
        self.value = self.add("clamp", [self.value], 8, bounds)

    def window(self, dilates):
        """Picks one that TOSA allows, and moves `sizes` on. Gives the kernel and the attributes."""
        axes = []
        while len(axes) < 2:
            kernel, stride = self.pick(1, 5), max(1, self.pick(-1, 2))
            dilation = self.pick(1, 2) if dilates else 1
            pads = [self.pick(0, kernel - 1), self.pick(0, kernel - 1)]
            room = self.sizes[1 + len(axes)] + sum(pads) - (kernel - 1) * dilation - 1
            if room >= 0 and room % stride == 0:
                self.sizes[1 + len(axes)] = room // stride + 1
                axes.append((kernel, stride, dilation, pads))
        kernel, stride, dilation, pads = zip(*axes, strict=True)
        return kernel, f"{array('pad', pads[0] + pads[1])}, {array('stride', stride)}", dilation

    def convolution(self, op):
        kernel, attributes, dilation = self.window(self.general)
        depth = self.sizes[3]
        if op == "conv2d":
            self.sizes[3] = self.pick(1, 40)
            weights, terms = [self.sizes[3], *kernel, depth], np.prod(kernel) * depth
        else:
            multiplier = self.pick(1, 2) if self.general else 1
            self.sizes[3] *= multiplier
            weights, terms = [*kernel, depth, multiplier], np.prod(kernel)
        operands = [
            self.value,
            self.noise(weights),
            self.noise(self.sizes[3:], 2000, np.int32),
            self.zero_point(),
            self.zero_point() if self.general else self.scalar(0),
        ]
        attributes += f", acc_type = i32, {array('dilation', dilation)}"
        self.narrow(self.add(op, operands, 32, attributes), 1 / (80 * np.sqrt(terms)))

    def pool(self, op):
        kernel, attributes, _ = self.window(False)
        attributes += f", {array('kernel', kernel)}"
        if op == "max_pool2d":
            self.value = self.add(op, [self.value], 8, attributes)
        else:
            operands = [self.value, self.zero_point(), self.zero_point()]
            self.value = self.add(op, operands, 8, attributes + ", acc_type = i32")

    def reshape(self, value, sizes, bits=8):
        return self.add("reshape", [value, self.shape(self.name(), sizes)], bits, sizes=sizes)

    def matmul(self, kind):
        n, h, w, depth = self.sizes
        if kind == "constant":
            self.sizes[3] = self.pick(1, 40)
            rows, second = [1, n * h * w], self.noise([1, depth, self.sizes[3]])
        else:
            self.sizes[3] = w
            rows, second = [n * h, w], self.reshape(self.value, [n * h, depth, w])
        first = self.reshape(self.value, [*rows, depth])
        operands = [first, second, self.zero_point(), self.zero_point()]
        sums = self.add("matmul", operands, 32, sizes=[*rows, self.sizes[3]])
        bias = self.noise([1, 1, 1, self.sizes[3]], 2000, np.int32)
        sums = self.add("add", [self.reshape(sums, self.sizes, 32), bias], 32)
        self.narrow(sums, 1 / (80 * np.sqrt(depth)))

    def elementwise(self, op):
        sizes = [size if self.pick(0, 2) else 1 for size in self.sizes]
        operands = [self.value, self.noise(sizes, 60)]
        if op != "mul":
            operands[1] = self.scale(operands[1], 500, True, sizes)
            operands[0] = self.scale(operands[0], 500, True)
        operands = operands[:: self.random.choice([1, -1])]
        if op == "mul":
            self.narrow(self.add(op, [*operands, self.scalar(0)], 32), 1 / 40)
        else:
            self.narrow(self.add(op, operands, 32), 1 / 600)

    def unary(self, op):
        if op == "table":
            self.value = self.add(op, [self.value, self.noise([256])])
        else:
            self.value = self.scale(self.scale(self.value, 100, True), 1 / 100)

    def residual(self, _):
        """A layer whose output the next one reads twice, and one after that again."""
        self.convolution("conv2d")
        skipped = self.value
        self.narrow(self.add("mul", [skipped, skipped, self.scalar(0)], 32), 1 / 80)
        operands = [self.scale(value, 500, True) for value in (self.value, skipped)]
        self.narrow(self.add("maximum", operands, 32), 1 / 500)

    def build(self):
        layers = [(self.convolution, op) for op in ("conv2d", "depthwise_conv2d")] * 2
        layers += [(self.residual, None)]
        if self.general:
            layers += [(self.pool, op) for op in ("avg_pool2d", "max_pool2d")]
            layers += [(self.matmul, kind) for kind in ("constant", "computed")]
            layers += [(self.elementwise, op) for op in ("add", "sub", "mul", "minimum")]
            layers += [(self.unary, op) for op in ("table", "rescale")]
        given = self.types["%image"]
        for index in self.random.permutation(len(layers)):
            layers[index][0](layers[index][1])
        result = self.types[self.value]
        body = [*self.constants.values(), *self.lines, f"return {self.value} : {result}"]
        return f"func.func @main(%image: {given}) -> {result} {{\n" + "\n".join(body) + "\n}\n"


def main():
    for seed in range(int(sys.argv[3])):
        folder = Path(sys.argv[1], f"network{seed}")
        folder.mkdir(parents=True, exist_ok=True)
        network = Network(seed, sys.argv[2] == "all")
        np.save(folder / "input.npy", network.random.integers(-128, 128, network.sizes, np.int8))
        (folder / "model.mlir").write_text(model := network.build())
        # That function takes "[-1," for an open batch.
        expected = reference_result(model.replace("[-1,", "[ -1,"), folder / "input.npy")
        assert len(np.unique(expected)) > 8, f"{folder} would hide errors"
        np.save(folder / "expected.npy", expected)


if __name__ == "__main__":
    main()
