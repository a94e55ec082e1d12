# ruff: noqa: F821
"""Every .mlir and .test file below is a test, except those in a folder named Inputs."""

import os
import sys
from pathlib import Path

import lit.formats

source, build = Path(config.source_dir), Path(config.build_dir)
config.name = "tosa-compile"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")

folders = [build / "bin", Path(sys.executable).parent, config.llvm_tools_dir, os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(map(str, folders))
config.environment["PYTHONPATH"] = str(source / "test" / "Inputs")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"

shared = source.parent / "shared"
if shared.is_dir():
    config.available_features.add("shared")
config.substitutions += [("%python", sys.executable), ("%root", str(source)), ("%build", str(build))]
config.substitutions.append(("%{shared}", str(shared)))
