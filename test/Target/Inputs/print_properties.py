"""Prints every property of a few ops, as read from the errors of limits that nothing meets."""

import json
import re
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "Placement" / "Inputs"))
import programs  # noqa: E402

schema, work = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
limits = {name: {"max": -1000} for name in schema["$defs"]["limits"]["properties"]}
window = {"kernel": (3, 2), "stride": (2, 3), "dilation": (4, 1), "pad": 1, "size": (5, 7)}
samples = {
    "conv2d": programs.convolution(channels=(6, 4), weight=-3, weight_zp=2, bias=128, **window),
    "depthwise_conv2d": programs.convolution("depthwise_conv2d", kernel=(3, 2), channels=(6, 4)),
    "rescale": programs.rescale("i8", "i8", zp=(5, 7), per_channel=True),
    "arithmetic_right_shift": programs.elementwise("arithmetic_right_shift", round="true"),
    "clamp": programs.elementwise("clamp", "i8"),
    "concat": programs.along_axis("concat", shape=(2, 3, 4, 5), axis=1),
    "resize": programs.resize("BILINEAR", (4, 2, 9, 2), (1, 0), (1, 2), rescaled=False),
}
unseen = set(limits)
for op, program in samples.items():
    unit = {"name": "u", "limits": limits, "ops": {op: {}}}
    work.write_text(json.dumps({"schema": 1, "name": "p", "units": [unit], "fallback": "error"}))
    command = ["tosa-compile-opt", f"--tosac-attach-target=target={work}", "--tosac-place"]
    said = subprocess.run(command, input=program.text(), text=True, capture_output=True).stderr
    note = re.search(rf"'tosa.{op}' does not fit((\n  u: .*)+)", said)[1]
    values = dict(re.findall(r"u: (\w+) is (\S+),", note))
    print(op, *(f"{name}={value}" for name, value in values.items()))
    unseen -= set(values)
assert not unseen, unseen
