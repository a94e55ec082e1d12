# ruff: noqa: F821
"""Every .mlir and .test file below is a test, except those in a folder named Inputs.

Features, for REQUIRES and UNSUPPORTED:
  shared      the folder ../shared, with real models and cases, is beside the checkout
  slow        lit was given --param=slow, as by `scripts/test --slow`
  sanitizers  the build has AddressSanitizer and UndefinedBehaviorSanitizer
"""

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
if lit_config.maxIndividualTestTimeIsSupported[0]:  # It needs psutil.
    lit_config.maxIndividualTestTime = 900

folders = [build / "bin", Path(sys.executable).parent, config.llvm_tools_dir, os.environ["PATH"]]
config.environment["PATH"] = os.pathsep.join(map(str, folders))
config.environment["PYTHONPATH"] = f"{source}/test/Inputs{os.pathsep}{source}/bench"
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
# lit drops the rest of the environment, and numpy's OpenBLAS needs these on some processors.
config.environment |= {key: value for key, value in os.environ.items() if "OPENBLAS" in key}

shared = source.parent / "shared"
if shared.is_dir():
    config.available_features.add("shared")
else:
    lit_config.note(f"{shared} does not exist, so the tests of its models and cases are skipped")

if "slow" in lit_config.params:
    config.available_features.add("slow")

if config.sanitizers:
    config.available_features.add("sanitizers")
    # A finding aborts, so that it cannot pass for a refusal's exit status 1. MLIR's libraries are
    # not instrumented, so they do not undo the poisoning that its inline allocators do.
    # The leak checker needs ptrace, which many containers forbid. At a thread's end ASan would
    # unmap its signal stack, which LLVM has replaced by one of its own.
    config.environment["ASAN_OPTIONS"] = (
        "abort_on_error=1:allow_user_poisoning=0:detect_container_overflow=0:detect_leaks=0"
        ":use_sigaltstack=0"
    )
    config.environment["UBSAN_OPTIONS"] = "abort_on_error=1:print_stacktrace=1"

config.substitutions += [
    ("%python", sys.executable),
    ("%root", str(source)),
    ("%build", str(build)),
    ("%cmake", config.cmake),
    ("%cxx", config.cxx),
    ("%cc", config.cc),
    ("%{shared}", str(shared)),
    ("%{check_cases}", f"{sys.executable} {source}/test/Conformance/check_cases.py"),
]
