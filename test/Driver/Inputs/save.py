"""save.py FOLDER NAME=EXPRESSION...: saves each NumPy expression as FOLDER/NAME.npy."""

import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for argument in sys.argv[2:]:
    name, expression = argument.split("=", 1)
    np.save(folder / f"{name}.npy", eval(expression, vars(np).copy()))
