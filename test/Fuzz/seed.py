"""Writes corpus/ and words.dict for one reader into the working folder: seed.py READER."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
CORPUS = Path("corpus")


def seed_npy():
    for index, dtype in enumerate(["?", "i1", ">i2", "<u4", ">f8", "<f2", "V2"]):
        for rank, shape in enumerate([(), (0,), (3,), (2, 3, 2)]):
            array = np.zeros(shape, dtype, order="CF"[index % 2])
            with open(CORPUS / f"{index}-{rank}.npy", "wb") as file:
                np.lib.format.write_array(file, array, version=(1 + index % 3, 0))
    return ["'descr'", "'shape'", "'fortran_order'", "True", "False", "4294967296,"]


def seed_json(*folders):
    """Copies the files of `folders`, and returns every short string in them and their schema."""
    words = {"true", "false", "null", "1e308", "-1", "/*", "//"}
    for folder in folders:
        for file in (ROOT / folder).rglob("*.json"):
            words |= set(re.findall(r'"[\w.$+-]{1,32}"', file.read_text()))
            if "schema" not in file.name:
                shutil.copy(file, CORPUS / f"{file.parent.name}-{file.name}")
    return sorted(words)


def seed_config():
    edits = {
        "replace": {"lower": {"passes": "builtin.module(tosac-lower, func.func(cse))"}},
        "before": {"place": [{"name": "a", "passes": "canonicalize{max-iterations=2}"}]},
        "after": {"import": [{"passes": "tosac-rewrite{optional=false}"}]},
    }
    config = {"schema": 1, "name": "edits", "extends": "size", **edits}
    (CORPUS / "edits.json").write_text(json.dumps(config))
    return seed_json("configs") + ["func.func(", "any(", "inline{default-pipeline=", "cse,"]


def seed_tosa():
    """Every test model that can be written as a small flatbuffer."""
    files = [*ROOT.glob("test/Formats/**/*.mlir"), *ROOT.glob("examples/*/model.mlir")]
    for number, file in enumerate(files):
        shapes = ["--input-shape=1x16x16x1"] if file.parent.name == "shapes" else []
        for index, part in enumerate(file.read_text().split("// -----")):
            output = CORPUS / f"{number}-{index}.tosa"
            command = ["tosa-compile", "-", "--config=reference", *shapes, "-o", output]
            subprocess.run(command, input=part, text=True, capture_output=True, check=False)
    return ["TOSA", "main"]


def seed_tflite():
    """Each operator in each of its kinds, as the comparison with LiteRT builds them."""
    sys.path.append(str(ROOT / "test/Tflite/Inputs"))
    from compare import CASES, Model

    for name, cases in CASES.items():
        for number, (kinds, _, add) in enumerate(cases):
            for seed, kind in enumerate(kinds):
                model = Model(seed)
                add(model.main, name, kind)
                if seed % 3 == 2:
                    model.open_first_axes()
                (CORPUS / f"{name}-{number}-{kind}.tflite").write_bytes(model.serialize())
    return ["TFL3", "ethos-u", "TFLite_Detection_PostProcess"]


SEEDERS = {
    "config": seed_config,
    "npy": seed_npy,
    "profile": lambda: seed_json("targets"),
    "tflite": seed_tflite,
    "tosa": seed_tosa,
}

if __name__ == "__main__":
    words = SEEDERS[sys.argv[1]]()
    Path("words.dict").write_text("".join(json.dumps(word) + "\n" for word in words))
