"""Checks fft2d, its inverse and rfft2d on each of a few shapes."""

import subprocess
from pathlib import Path

import numpy as np

for shape in ((2, 1, 1), (1, 2, 1), (3, 4, 32), (1, 1, 1024), (1, 64, 8)):
    real, imaginary = np.random.default_rng(0).normal(size=(2, *shape)).astype(np.float32)
    np.save("real.npy", real)
    np.save("imaginary.npy", imaginary)
    whole = "tensor<{}x{}x{}xf32>".format(*shape)
    half = "tensor<{}x{}x{}xf32>".format(*shape[:2], shape[2] // 2 + 1)
    pair, results = f"({whole}, {whole})", ", ".join([whole] * 4 + [half] * 2)
    Path("model.mlir").write_text(
        f"""func.func @main(%r: {whole}, %i: {whole}) -> ({results}) {{
          %a:2 = tosa.fft2d %r, %i {{inverse = false}} : {pair} -> {pair}
          %b:2 = tosa.fft2d %r, %i {{inverse = true}} : {pair} -> {pair}
          %c:2 = tosa.rfft2d %r : ({whole}) -> ({half}, {half})
          return %a#0, %a#1, %b#0, %b#1, %c#0, %c#1 : {results}
        }}"""
    )
    flags = ["--input=real.npy", "--input=imaginary.npy", *(f"--output={n}.npy" for n in range(6))]
    subprocess.run(["tosa-compile", "model.mlir", "--run", *flags], check=True)
    actual = [np.load(f"{n}.npy") + 1j * np.load(f"{n + 1}.npy") for n in (0, 2, 4)]
    x = real.astype(np.float64) + 1j * imaginary.astype(np.float64)
    expected = [np.fft.fft2(x), np.fft.ifft2(x, norm="forward"), np.fft.rfft2(x.real)]
    bound = 2**-22 * (np.abs(real) + np.abs(imaginary)).sum(axis=(1, 2)).max()
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=bound, err_msg=str(shape))
    # TOSA has these of a real image exactly real.
    assert not actual[2].imag[:, :: max(shape[1] // 2, 1), :: max(shape[2] // 2, 1)].any()
