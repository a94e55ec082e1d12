"""Passes .npy files through a model that returns its inputs."""

import io
import subprocess
from pathlib import Path

import numpy as np

VALUES = np.arange(24).reshape(2, 3, 4) * 37 % 101


def to_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version=version)
    return file.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode() + data


def run(types, files):
    arguments = ", ".join(f"%x{i}: {type}" for i, type in enumerate(types))
    values, results = ", ".join(f"%x{i}" for i in range(len(types))), ", ".join(types)
    model = f"func.func @main({arguments}) -> ({results}) {{ return {values} : {results} }}"
    flags = []
    for i, contents in enumerate(files):
        Path(f"in{i}.npy").write_bytes(contents)
        flags += [f"--input=in{i}.npy", f"--output=out{i}.npy"]
    command = ["tosa-compile", "-", "--run", *flags]
    return subprocess.run(command, input=model, text=True, capture_output=True, check=False)


def tensor(element, array):
    return f"tensor<{'?x' * array.ndim}{element}>"


def check_accepted():
    cases = []  # The model's type, the file, and the file that must come back.
    for element, dtype in [
        ("i1", "?"), ("i8", "i1"), ("ui8", "u1"), ("i16", "i2"), ("ui16", "u2"), ("i32", "i4"),
        ("i48", "i8"), ("i64", "i8"), ("f16", "f2"), ("f32", "f4"), ("f64", "f8"),
        ("!quant.uniform<u8:f32, 0.5:3>", "u1"), ("f8E5M2", "u1"),
    ]:  # fmt: skip
        array = VALUES.astype(dtype)
        foreign = np.asfortranarray(array.astype(array.dtype.newbyteorder(">")))
        file = to_bytes(foreign, (1 + len(cases) % 3, 0))
        cases.append((tensor(element, array), file, to_bytes(array)))
    for array in [np.array(7, "f4"), np.zeros((2, 0), "f4"), np.ones(1, "f4")]:
        cases.append((tensor("f32", array), to_bytes(array), to_bytes(array)))
    for element, size in [("bf16", 2), ("f8E4M3FN", 1)]:
        bits = VALUES.astype(f"u{size}")
        raw = to_bytes(bits.view(f"V{size}"))
        for file in raw, to_bytes(bits):
            cases.append((tensor(element, bits), file, raw.replace(b"'|V", b"'<V")))
    python2 = with_header('{"shape": (2L,), "fortran_order": False, "descr": "|b1"}', b"\x00\x05")
    cases.append(("tensor<2xi1>", python2, to_bytes(np.array([False, True]))))

    types, files, wanted = zip(*cases, strict=True)
    done = run(types, files)
    assert done.returncode == 0, done.stderr
    for i, contents in enumerate(wanted):
        result = Path(f"out{i}.npy").read_bytes()
        array, expected = np.load(io.BytesIO(result)), np.load(io.BytesIO(contents))
        assert result.split(b",")[0] == contents.split(b",")[0], types[i]
        assert (array.shape, array.tobytes()) == (expected.shape, expected.tobytes()), types[i]


def check_refused():
    good = to_bytes(np.zeros(2, "f4"))
    archive = io.BytesIO()
    np.savez(archive, np.zeros(2))
    start = "{'descr': '<f4', 'fortran_order': False"
    for contents, words in [
        (b"", "it is not an .npy file"),
        (b"1.0,2.0\n", "it is not an .npy file"),
        (archive.getvalue(), "it is a zip archive"),
        (good[:40], "it ends inside its header"),
        (good[:-1], "its shape needs 8 bytes of data, but it holds 7"),
        (good + good, "its shape needs 8 bytes of data, but it holds 144"),
        (good.replace(b"NUMPY\x01", b"NUMPY\x04"), "it has format version 4"),
        (to_bytes(np.array([None, 1])), "its elements are not booleans, integers or floats"),
        (to_bytes(np.zeros(2, "c8")), "its elements are not booleans, integers or floats"),
        (to_bytes(np.zeros(2, [("a", "f4")])), "its elements are not booleans"),
        (with_header(start + "}"), "its header lacks 'descr', 'fortran_order' or 'shape'"),
        (with_header(start + ", 'shape': (-2,)}"), "expected a size at byte"),
        (with_header(start + ", 'descr': '<f4'}"), "expected a new key"),
        (with_header(start + f", 'shape': ({'1,' * 65})}}"), "its rank is above 64"),
        (with_header(start + f", 'shape': ({2**62}, 4)}}"), "its shape is past the limit"),
    ]:
        done = run(["tensor<2xf32>"], [contents])
        assert done.returncode == 1 and f"in0.npy: {words}" in done.stderr, (words, done.stderr)


check_accepted()
check_refused()
