"""PyTorch models, against PyTorch."""

import unittest
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose
from support import HAS_FRAMEWORKS, InScratch, identity

import tosa_compile
from tosa_compile import Error

if not HAS_FRAMEWORKS:
    raise unittest.SkipTest("needs --frameworks")

import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(6, 4), nn.BatchNorm1d(4), nn.Dropout())
        self.register_buffer("offset", torch.arange(4.0), persistent=False)

    def forward(self, image, mask, gain=2):
        y = self.body(image) + self.offset
        return {"scaled": y * gain, "masked": y * mask}


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


class Torch(InScratch):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)

    def check(self, outputs, net, *inputs):
        for actual, expected in zip(outputs, net.eval()(*inputs).values(), strict=True):
            assert_allclose(actual, expected.detach().numpy(), atol=1e-5)

    def test_module(self):
        net, image, mask = Net(), torch.randn(3, 6, requires_grad=True), torch.randn(4, 3).T
        model = tosa_compile.compile(net, image, mask)
        self.assertTrue(net.body[1].training)
        self.check(model(image, mask=mask), net, image, mask)
        self.assertIn("body.0", str(model.report()))

    def test_program_with_an_open_size_and_its_file(self):
        net, batch = Net().eval(), {0: torch.export.Dim("batch")}
        program = torch.export.export(
            net, (torch.randn(2, 6), torch.randn(2, 4), 3), dynamic_shapes=(batch, batch, None)
        )
        torch.export.save(program, "net.pt2")
        image, mask = torch.randn(5, 6), torch.randn(5, 4)
        for form in program, "net.pt2":
            model = tosa_compile.compile(form)
            self.assertEqual(model.inputs[0].shape, (None, 6))
            self.check(model(image, mask), net, image, mask, 3)
        self.assertRaisesRegex(Error, "overwrite the model", model.save, "net.pt2")

        self.succeed("net.pt2", "--input-shape=5x6", "--input-shape=5x4", "-o", "net.so")
        self.assertIn('input1 "mask"', Path("net.h").read_text())
        self.check(tosa_compile.load("net.so")(image, mask), net, image, mask, 3)

    def test_refusals_are_short(self):
        x = torch.randn(3, 3)
        for module, message in [
            (nn.Sequential(nn.ReLU(), Function(torch.det)), r"det' in the layer '1'"),
            (Function(lambda x: x if x.sum() > 0 else -x), "torch.export cannot trace"),
            (Function(lambda x: x.add_(1)), "changes 'x' in place"),
        ]:
            with self.assertRaisesRegex(Error, message) as raised:
                tosa_compile.compile(module, x)
            self.assertNotIn("\n", str(raised.exception))
        self.assertRaisesRegex(Error, "needs example inputs", tosa_compile.compile, nn.ReLU())

    def test_uint8_pixels(self):
        net, x = Function(lambda x: x.T / 255), torch.tensor([[200, 3]], dtype=torch.uint8)
        assert_allclose(tosa_compile.compile(net, x)(x)[0], net(x), rtol=1e-6)

    def test_bfloat16_is_read_in_place(self):
        model = tosa_compile.compile(identity("tensor<1xbf16>"))
        self.assertEqual(model(torch.ones(1, dtype=torch.bfloat16))[0], np.uint16(0x3F80))
        self.assertRaises(Error, model, torch.ones(1, dtype=torch.float16))
