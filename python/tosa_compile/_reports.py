"""Reports and comparisons, as data that a notebook shows as a page."""

import html
import json
from collections.abc import Iterable, Mapping
from typing import Any

from . import _command
from ._command import Flags
from ._sources import Source, open_source


class Report(dict[str, Any]):
    """The keys of the command's JSON report. `print` gives its text, and a notebook its page."""

    def __init__(self, source: Source, flags: Flags) -> None:
        self._source = source
        self._flags = flags
        super().__init__(json.loads(self._render("json")))

    def _render(self, extension: str) -> str:
        with self._source.scratch.briefly(f"report.{extension}") as path:
            self._source.run(self._flags, f"--report={path}")
            return path.read_text(encoding="utf-8", errors="replace")

    def html(self) -> str:
        """A whole page, which needs no other file."""
        return self._render("html")

    def __str__(self) -> str:
        return self._render("txt")

    def _repr_html_(self) -> str:
        # In a frame, the page's style does not reach the notebook's.
        style = "width:100%;height:40em;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html())}"></iframe>'

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def compare(model: Any, targets: Iterable[Any], /, *example_inputs: Any, **flags: Any) -> Report:
    """Estimates one model on several targets, each a name, a path or a dict.

    The other arguments are those of `compile`. The result's key `targets` has each target's
    report, or its refusal.
    """
    source = open_source(model, example_inputs, flags)
    targets = targets.split(",") if isinstance(targets, str) else targets
    if isinstance(targets, Mapping) or not isinstance(targets, Iterable):
        targets = [targets]
    paths = [_command.document_path(target, source.scratch) for target in targets]
    return Report(source, {"compare": [f"--compare={path}" for path in paths or [""]]})
