"""check_docs.py ROOT PAGE...: runs the pages' commands and follows their links.

A page's blocks marked `sh test` run in order, in a scratch folder with a copy of examples/. Each
line of a block marked `text output` must appear, in order, in what the block before it printed; a
line of three dots stands for anything.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)")


def run_blocks(page: Path, scratch: Path) -> Iterator[str]:
    text, printed = page.read_text(), ""
    for block in BLOCK.finditer(text):
        place = f"{page}:{text.count(chr(10), 0, block.start()) + 1}"
        if block[1] == "sh test":
            done = subprocess.run(
                ["bash", "-e", "-c", block[2]],
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
            )
            printed = done.stdout
            if done.returncode:
                yield f"{place}: exit status {done.returncode}\n{block[2]}{printed[-2000:]}"
                return
        elif block[1] == "text output":
            lines = iter(printed.splitlines())
            for wanted in map(str.strip, block[2].splitlines()):
                if wanted not in ("", "...") and not any(wanted in line for line in lines):
                    yield f"{place}: this was not printed: {wanted}\n{printed[-2000:]}"
                    break


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def follow_links(page: Path) -> Iterator[str]:
    for path, anchor in LINK.findall(BLOCK.sub("", page.read_text())):
        file = page.parent / path if path else page
        if not file.exists():
            yield f"{page}: the link to {path} leads nowhere"
        elif anchor and anchor not in anchors(file):
            yield f"{page}: {file.name} has no heading #{anchor}"


def main() -> None:
    root, *pages = map(Path, sys.argv[1:])
    problems = []
    for page in pages:
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree(root / "examples", Path(scratch, "examples"))
            problems += [*run_blocks(page, Path(scratch)), *follow_links(page)]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
