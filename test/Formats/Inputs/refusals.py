"""Usage: refusals.py SCHEMA

Writes files that must be refused into the working folder, and checks each message.
"""

import json
import struct
import subprocess
import sys
from pathlib import Path


def tensor(name, dtype="INT32", shape=(2,), **more):
    return {"name": name, "type": dtype, "shape": shape, **more}


def op(kind, inputs, outputs, **attribute):
    table = {"attribute_type": attribute.pop("table"), "attribute": attribute} if attribute else {}
    return {"op": kind, "inputs": list(inputs), "outputs": list(outputs), **table}


def graph(operators, name="main", dtype="INT32", shape=(2,), **more):
    """The tensors are x, y and z, of which x is the input and z the output."""
    tensors = [tensor(letter, dtype, shape, **more) for letter in "xyz"]
    tensors.append(tensor("c", "BOOL", [], data=[1]))
    return {
        "name": name,
        "operators": operators,
        "tensors": tensors,
        "inputs": ["x"],
        "outputs": ["z"],
    }


def tosa(*graphs, version=(1, 0)):
    regions = [{"name": each["name"], "blocks": [each]} for each in graphs]
    numbers = {"_major": version[0], "_minor": version[1], "_patch": 0}
    Path("model.json").write_text(json.dumps({"version": numbers, "regions": regions}))
    subprocess.run(["flatc", "--binary", "--no-warnings", sys.argv[1], "model.json"], check=True)
    return Path("model.tosa").read_bytes()


def branch(name, target):
    both = op("COND_IF", "cx", "z", table="CondIfAttribute", then_graph=target, else_graph=target)
    return graph([op("CONST", "", "c"), both], name)


def shared_lists(count):
    """A root, a region and a block whose lists each name one table `count` times."""
    data = bytearray(struct.pack("<I4s", 16, b"TOSA") + struct.pack("<4H", 8, 12, 4, 8))
    version = 52 + 3 * (4 + 4 * count + 12)
    data += struct.pack("<iII", 8, version - 20, 52 - 24)
    data += struct.pack("<4H", 8, 8, 0, 4) + struct.pack("<2H", 4, 4) + bytes(12)
    for has_list in (True, True, False):
        table = len(data) + 4 + 4 * count
        data += struct.pack("<I", count)
        data += b"".join(struct.pack("<I", 4 * (count - i)) for i in range(count))
        data += struct.pack("<iII", table - (28 if has_list else 36), 8, 0)
    return bytes(data + struct.pack("<3i", version - 8, 1, 0))


def doubling_calls(depth):
    call = "func.call @f{0}() : () -> ()"
    return "func.func private @f0() { return }\n" + "".join(
        f"func.func @f{i + 1}() {{ {call.format(i)} {call.format(i)} return }}\n"
        for i in range(depth)
    )


def cases():
    """Each file, and words of its message; None if it must be read."""
    yield b"", "is empty"
    yield b"\x08\x07\x12\x07pytorch\x1a\x032.1", "looks like an ONNX model"
    yield b"PK\x03\x04\0\0", "is a zip archive"
    yield b"\x93NUMPY\x01\0", "give arrays with --input"
    yield "func.func".encode("utf-16"), "save it as UTF-8"
    yield b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"
    yield b'{"schema": 1}', "is JSON"
    yield bytes(range(256)), "is not MLIR text or bytecode"

    yield b"#a = " + b"[" * 100_000, "nested deeper than the limit of 128"
    yield b"!a = " + b"tuple<" * 100_000, "nested deeper than the limit of 128"
    yield b"module {\n" + b"%a\n" * 1_000_001, "the limit of 1000000 operations"
    yield doubling_calls(40).encode(), "inlining this call passes the limit"

    unordered = [op("ABS", "y", "z"), op("ADD", "xx", "y")]
    whole = tosa(graph(unordered))
    yield whole, None
    yield whole[: len(whole) // 2], "damaged or cut short"
    yield shared_lists(2), "invalid TOSA: the file has no graph named 'main'"
    yield shared_lists(20_000), "damaged or cut short"
    yield tosa(graph(unordered), version=(0, 80)), "this is TOSA 0.80.0"
    yield tosa(graph(unordered), version=(2, 0)), "this is TOSA 2.0.0"
    yield tosa(graph(unordered, dtype="INT64", shape=[-1]), version=(1, 1)), None
    yield tosa(graph(unordered, dtype="FP4E2M1"), version=(1, 1)), "FP4E2M1 is not supported"
    yield tosa(graph([op("ARGMIN", "x", "z")]), version=(1, 1)), "of the TOSA 1.1 draft is not"
    yield tosa(graph(unordered, shape=[1 << 30] * 3)), "past the limit of 2 GiB"
    yield tosa(graph(unordered, offset=1 << 40, size=8)), "past the end of the file"
    levels = [branch(f"g{i}" if i else "main", f"g{i + 1}") for i in range(40)]
    last = graph(unordered, "g40")
    last["tensors"].append(tensor("long" * 10_000))
    yield tosa(*levels, last), "reuses its graphs or data past the limit"

    for file, words in [
        (tosa(graph(unordered, dtype="INT8")), "'tosa.add' has no form that takes (i8, i8)"),
        (tosa(graph(unordered, dtype="INT64")), "'tosa.add' has no form that takes (i64, i64)"),
        (tosa(graph(unordered, shape=[1] * 7)), "'tosa.add' has a tensor of rank 7"),
        (tosa(graph(unordered, shape=[-1])), "a tensor needs positive extents"),
        (tosa(graph([op("ABS", "y", "z"), op("ABS", "z", "y")])), "the tensor depends on itself"),
        (tosa(graph([op("ABS", "x", "z")] * 2)), "the tensor is given twice"),
        (tosa(graph([op("ABS", "y", "z")])), "the tensor is no input"),
        (tosa(graph([op("ABS", "w", "z")])), "its graph declares no such tensor"),
        (tosa(graph([op("REVERSE", "x", "z")])), "'tosa.reverse' lacks its attributes"),
        (tosa(graph([op("CONST", "", "z")], data=[0] * 7)), "7 bytes of data are too few"),
        (tosa(graph(unordered, "other")), "the file has no graph named 'main'"),
        (tosa(branch("main", "main")), "its then_graph 'main' contains itself"),
    ]:
        yield file, f"invalid TOSA: {words}"


def main():
    for data, words in cases():
        Path("given").write_bytes(data)
        command = ["tosa-compile", "given", "--emit=tosa"]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if words is None:
            assert done.returncode == 0 and "tosa.add" in done.stdout, done
            continue
        assert done.returncode == 1 and words in done.stderr, (words, done)
        assert done.stderr.startswith("given") and len(done.stderr) < 1000, done
        assert ("invalid TOSA" in done.stderr) == ("invalid TOSA" in words), done


if __name__ == "__main__":
    main()
