"""Compiles neural networks to machine code, and runs them.

>>> import tosa_compile
>>> model = tosa_compile.compile("model.tflite", target="host")
>>> outputs = model(x)
"""

from importlib.metadata import version as _version

from ._command import Error
from ._model import Entry, Model, compile, load
from ._reports import Report, compare
from ._tensors import Tensor

__all__ = ["Entry", "Error", "Model", "Report", "Tensor", "compare", "compile", "load"]
__version__ = _version("tosa-compile")
