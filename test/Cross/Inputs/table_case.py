"""Writes a case of byte tables, with the results of Arm's reference model: table_case.py FOLDER"""

import sys
from pathlib import Path

TESTS = Path(__file__).parents[2]
sys.path += [str(TESTS / "Kernels" / "Inputs"), str(TESTS / "Random" / "Inputs")]

from compare import write_case  # noqa: E402
from directed import table_graphs  # noqa: E402

folder = Path(sys.argv[1]).absolute()
(folder / "set0").mkdir(parents=True)
for names in write_case(list(table_graphs()), folder):
    for name in names:
        (folder / name).rename(folder / "set0" / name)
(folder / "model.tosa").unlink()
(folder / "case.json").write_text("{}")
