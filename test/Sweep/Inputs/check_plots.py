"""check_plots.py PAGE.html SWEEP.csv: holds the plots of the first axis to the table's rows."""

import csv
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

page = Path(sys.argv[1]).read_text()
header, *rows = csv.reader(Path(sys.argv[2]).read_text().splitlines())
cycles = header.index("estimated_cycles")
models = list(dict.fromkeys(row[0] for row in rows))
plots = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page, re.DOTALL)]
assert len(plots) == len(models) * len(header[2:cycles]), "one plot for each model and axis"

for model, plot in zip(models, plots, strict=False):
    own = [row for row in rows if row[0] == model]
    labels = [text for text in plot.iter("text") if text.get("text-anchor") == "middle"]
    xs = {text.text: text.get("x") for text in labels}
    assert sorted(xs, key=float) == sorted(xs, key=lambda value: float(xs[value])), xs
    ticks = [text.text for text in plot.iter("text") if text.get("text-anchor") == "end"]
    top = float(ticks[-1].replace("k", "e3"))
    ys = [float(path.get("d").split()[1].split("h")[0]) for path in plot.findall("path")]

    dots = sorted(
        (dot.get("cx"), (ys[0] - float(dot.get("cy"))) / (ys[0] - ys[-1]) * top)
        for dot in plot.iter("circle")
    )
    expected = sorted((xs[row[2]], int(row[cycles])) for row in own if row[cycles])
    assert expected and [(x, round(y)) for x, y in dots] == expected, (dots, expected)
    crosses = plot.findall("g/path/title")
    assert len(crosses) == len(own) - len(expected), "one cross for each refusal"
