"""Holds the JSON Schema and the loader to each other.

Wherever the schema has a closed set of keys or words, the loader is given one that is in no set,
and the set that its message offers must be the schema's. Wherever the schema bounds a number, the
loader is given one outside, and its message must give the same bounds.
"""

import copy
import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema

targets, work = Path(sys.argv[1]), Path(sys.argv[2])
schema = json.loads((targets / "profile.schema.json").read_text())
jsonschema.Draft202012Validator.check_schema(schema)
validator = jsonschema.Draft202012Validator(schema)
UNKNOWN = "qqqqqqqqqqqqqqqq"

# It reaches every definition of the schema.
RULE = {"types": ["i8"], "fuses": ["clamp"], "limits": {"rank": {"min": 1, "multiple_of": 1}}}
RATES = {"macs_per_cycle": 1, "block": [1, 1, 1], "input_block": 1, "sum_block": 1, "op_cycles": 0}
SCALING = {"multiplier": "i16", "shift": "per-layer", "rounding": "down"}
SAMPLE = {
    "schema": 1,
    "name": "sample",
    "tosa": {"version": "1.0", "level": "8k", "profiles": ["pro_int"], "extensions": ["fft"]},
    "units": [{"name": "unit", "launch_cycles": 0, "scaling": SCALING, "ops": {"add": RULE}}],
    "rewrites": {"narrow-i64": "never"},
    "apply_scale": {"lower": "early"},
    "clock_hz": 1,
    "memories": [{"name": "ram", "bytes": 1, "bytes_per_cycle": 1}],
    "codegen": {
        "dot": "portable",
        "tiles": {"i8": [4, 8]},
        "vector_registers": 8,
        "l1_bytes": 1024,
        "tuning": dict.fromkeys(
            schema["$defs"]["codegen"]["properties"]["tuning"]["properties"], 4
        ),
    },
    "cpu_rates": RATES,
}


def resolve(rule, value):
    while "$ref" in rule or "anyOf" in rule:
        if "$ref" in rule:
            rule = schema["$defs"][rule["$ref"].rsplit("/", 1)[1]]
        else:
            options = [resolve(option, value) for option in rule["anyOf"]]
            # The first option is the usual form, where a patch or a share may stand instead.
            rule = next(o for o in options if (o.get("type") == "array") == isinstance(value, list))
    return rule


def walk(value, rule, path=()):
    rule = resolve(rule, value)
    yield path, value, rule
    if isinstance(value, dict):
        for key, member in value.items():
            yield from walk(member, rule["properties"][key], (*path, key))
    elif isinstance(value, list):
        yield from walk(value[0], rule["items"], (*path, 0))


def load(target):
    command = ["tosa-compile", f"--target={target}", "--print-target"]
    return subprocess.run(command, capture_output=True, text=True)


def refusal(path, value):
    document = holder = {"": copy.deepcopy(SAMPLE)}
    *outer, last = ("", *path)
    for step in outer:
        holder = holder[step]
    holder[last] = value
    assert not validator.is_valid(document[""]), path
    work.write_text(json.dumps(document[""]))
    done = load(work)
    assert done.returncode == 1, (path, done)
    return done.stderr.strip()


def offered(path, value):
    return set(refusal(path, value).split("expected one of: ")[1].split(", "))


validator.validate(SAMPLE)
work.write_text(json.dumps(SAMPLE))
assert load(work).returncode == 0
checked = 0
for path, value, rule in walk(SAMPLE, schema):
    if path == ("rewrites",):  # test/Rewrite/docs.test generates these from the registry.
        continue
    if isinstance(value, dict):
        ours, theirs = offered(path, value | {UNKNOWN: 0}), set(rule["properties"])
    elif isinstance(value, str) and "enum" in rule:
        ours, theirs = offered(path, UNKNOWN), set(rule["enum"])
    elif "maximum" in rule:
        bounds = re.search(r"from (\S+) to (\S+),", refusal(path, 1e17)).groups()
        ours, theirs = set(map(float, bounds)), {rule["minimum"], rule["maximum"]}
    else:
        continue
    assert ours == theirs, f"{path}: only one side has {ours ^ theirs}"
    checked += 1
print(f"{checked} sets and ranges agree")

for file in sorted(set(targets.glob("*.json")) - {targets / "profile.schema.json"}):
    validator.validate(json.loads(file.read_text()))
    printed = load(file.stem).stdout
    validator.validate(json.loads(printed))
    work.write_text(printed)
    assert load(work).stdout == printed, f"{file.name} changes when it is printed and read again"
    print(f"{file.stem} is valid")
