"""check_loader.py CONFIGS: tries right and wrong configs on the loader and on the schema."""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema

CONFIGS = Path(sys.argv[1])
SCHEMA = json.loads((CONFIGS / "schema" / "config.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
HEAD = {"schema": 1, "name": "c"}


def extended(**keys):
    return HEAD | {"extends": "default"} | keys


def listed(*stages):
    return HEAD | {"stages": list(stages)}


def added(entry):
    return extended(after={"lower": [entry]})


RIGHT = [
    *(json.loads(file.read_text()) for file in CONFIGS.glob("*.json")),
    listed("import", {"name": "lower", "passes": "tosac-lower"}, {"name": "codegen"}),
    listed("import", {"name": "rewrite", "options": {"optional": True}}, "lower", "codegen"),
    extended(replace={"rewrite": {}, "lower": {"options": {}}}, before={"place": []}),
    added({"name": "a.b_c-1", "passes": ""}),
]

# The schema refuses these too.
MALFORMED = [
    ([], "c.json: expected an object"),
    ({"name": "c", "extends": "default"}, "schema"),
    (extended(schema=2, future=1), "/schema: "),
    ({"schema": 1, "extends": "default"}, "name"),
    (extended(name="a b"), "/name: 'a b' is not a name; use letters"),
    (HEAD, 'a config needs "stages" or "extends"'),
    (extended(replce={}), "/replce: unknown key 'replce'; did you mean 'replace'?"),
    (extended(extends=3), "/extends: expected a string"),
    (extended(before=[]), "/before: expected an object whose keys are stages"),
    (extended(before={"lower": "cse"}), "/before/lower: expected an array"),
    (listed("import", "lowr"), "/stages/1: 'lowr' has no \"passes\" and is not a stage; did you"),
    (added({}), "/after/lower/0: this entry is empty"),
    (added({"pases": "cse"}), "did you mean 'passes'?"),
    (added("place"), "/after/lower/0: 'place' would run twice"),
    (added({"passes": "cse", "options": {}}), '"options" cannot go with "passes"'),
    (extended(replace={"lower": {"options": {"size": True}}}), "'lower' has no options"),
    (extended(replace={"codegen": {"options": {"sise": True}}}), "did you mean 'size'?"),
    (extended(replace={"codegen": {"options": {"size": 1}}}), "/size: expected true or false"),
]

# These need more than a schema can say.
MEANINGLESS = [
    (listed("import", "lower", "rewrite"), "/stages/2: 'rewrite' cannot run after 'lower'; the"),
    (listed("lower", "codegen"), "/stages: the stage 'import' is missing"),
    (listed("import", "lower"), "/stages: the stage 'codegen' is missing"),
    (listed("import", "import"), "/stages/1: 'import' would run twice"),
    (extended(after={"lowr": []}), "/after/lowr: unknown stage 'lowr'; did you mean 'lower'?"),
    (extended(after={"lower": [{"passes": ""}] * 300}), "limited to 256 entries"),
    (added({"passes": "csee"}), "/after/lower/0/passes: unknown pass 'csee'; see"),
    (added({"passes": "func.fnc(cse)"}), "would never run; did you mean 'func.func'?"),
    (added({"passes": "func.func(cse"}), "cannot use these passes: encountered unbalanced"),
    (added({"passes": "cse{fast=1}"}), "cannot use these passes: no such option fast"),
    (added({"passes": "tosac-rewrite{optional=2}"}), "cannot use these passes: "),
    (added({"passes": "tosa-to-linalg-named{"}), "cannot use these passes: missing closing"),
    (added({"passes": "tosa-infer-shapes"}), "did you intend to nest?"),
    (added({"passes": "any(" * 40 + "cse" + ")" * 40}), "nests deeper than the limit of 32"),
    (extended(extends="defualt"), "/extends: unknown config 'defualt'; did you mean 'default'?"),
    (extended(extends="none.json"), "/extends: there is no file 'none.json'; a path is relative"),
    (extended(extends="./c.json"), "in a cycle: c.json -> ./c.json"),
    (extended(extends="0.json"), 'a chain of "extends" is limited to 16 files'),
]


def load(config):
    Path("c.json").write_text(json.dumps(config))
    command = ["tosa-compile", "--config=c.json", "--print-pipeline"]
    return subprocess.run(command, text=True, capture_output=True, check=False)


def get_loader_words(config):
    """The words that the loader offers in place of an unknown one."""
    return set(re.search("one of: (.*)", load(config).stderr)[1].split(", "))


def check_vocabulary():
    unknown, parts = {"q" * 12: True}, SCHEMA["$defs"]
    assert get_loader_words(extended(**unknown)) == set(SCHEMA["properties"])
    assert get_loader_words(listed(*unknown)) == set(parts["stage"]["enum"])
    assert get_loader_words(added(unknown)) == {
        *parts["stageEntry"]["properties"],
        *parts["passesEntry"]["properties"],
    }
    assert get_loader_words(extended(replace={"lower": unknown})) == {*parts["body"]["properties"]}
    for stage in parts["stage"]["enum"]:
        config = extended(replace={stage: {"options": unknown}})
        if options := parts.get(f"{stage}Options"):
            assert get_loader_words(config) == set(options["properties"])
        else:
            assert "has no options" in load(config).stderr


jsonschema.Draft202012Validator.check_schema(SCHEMA)
for index in range(20):
    Path(f"{index}.json").write_text(json.dumps(extended(extends=f"{index + 1}.json")))
problems = []
for config, words in [*((config, None) for config in RIGHT), *MALFORMED, *MEANINGLESS]:
    done = load(config)
    if done.returncode != bool(words) or (words or "") not in done.stderr:
        problems.append(f"{config}: expected {words}, got {done.returncode}: {done.stderr}")
    if VALIDATOR.is_valid(config) == ((config, words) in MALFORMED):
        problems.append(f"{config}: the schema disagrees")
assert not problems, "\n".join(problems)
check_vocabulary()
