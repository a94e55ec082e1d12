"""check_page.py PAGE.html REPORT.json: loads the page in Chromium and holds it to the JSON report.

Prints the text that the browser shows, for FileCheck.
"""

import json
import subprocess
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path

HARMLESS = {
    *"html head meta title style body h1 h2 p div span a br table tbody tr th td".split(),
    *"svg path circle rect text".split(),
}


class Document(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def all(self, wanted):
        return [attributes for tag, attributes in self.elements if tag == wanted]


def load(page):
    with tempfile.TemporaryDirectory() as home:
        # Chromium's own sandbox does not start for root, which is who runs tests in a container.
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
        command = ["chromium", *flags.split(), f"--user-data-dir={home}", page.resolve().as_uri()]
        command.append("--host-resolver-rules=MAP * ~NOTFOUND")  # Offline, whatever the machine.
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=600)
    return Document(done.stdout)


page, report = load(Path(sys.argv[1])), json.loads(Path(sys.argv[2]).read_text())
ids = {attributes["id"] for _, attributes in page.elements if "id" in attributes}
for tag, attributes in page.elements:
    assert tag in HARMLESS, f"the page has a <{tag}>"
    assert not any(name == "src" or name.startswith("on") for name in attributes), attributes
    assert "href" not in attributes or attributes["href"].removeprefix("#") in ids, attributes

ops, dots = report["ops"], page.all("circle")
assert ops and len(dots) == len(ops), "each op is one dot"
colours = {(op["unit"], dot["class"]) for op, dot in zip(ops, dots, strict=True)}
assert len(colours) == len(dict(colours)) == len(set(dict(colours).values())), "one colour a unit"
edges = [path for path in page.all("path") if path["class"].startswith("edge")]
assert len(edges) == sum(len(op["inputs"]) for op in ops), "each use of a value is one edge"
assert max(float(bar["height"]) for bar in page.all("rect")) == 200, "the peak fills the chart"

shown = "\n".join(filter(None, page.texts))
for decision in report["rewrites"]:
    assert all(reason["message"] in shown for reason in decision["reasons"]), decision
for op in ops:
    assert all(limit["message"] in shown for limit in op["failed_limits"]), op
print(shown)
