"""Runs the compiler. It has a process of its own, so no model can crash the interpreter."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import warnings
import weakref
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import _tosa_compile_launcher as launcher


class Error(ValueError):
    """A refusal. Its message gives the place, the cause and the remedy."""

    __module__ = "tosa_compile"


class Scratch:
    """A temporary folder that lasts as long as this object."""

    def __init__(self) -> None:
        self._folder = tempfile.mkdtemp(prefix="tosa-compile-")
        weakref.finalize(self, _remove_own, self._folder, os.getpid())

    def path(self, name: str) -> Path:
        """A path that ends in `name`, and that no other call gives."""
        return Path(tempfile.mkdtemp(dir=self._folder), name)

    @contextlib.contextmanager
    def briefly(self, name: str) -> Iterator[Path]:
        """The same, for the length of a `with` block."""
        path = self.path(name)
        try:
            yield path
        finally:
            shutil.rmtree(path.parent)


def _remove_own(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # A forked child leaves it to its parent.
        shutil.rmtree(folder, ignore_errors=True)


def absolute(path: Any) -> str:
    """Keeps each `..`, which after a link does not undo the name before it."""
    if not isinstance(path, str | bytes | os.PathLike):
        raise Error(f"{path!r} is not a path; give text or a pathlib.Path")
    text = os.fsdecode(path)
    if "\0" in text:
        raise Error(f"{text!r} is not a path; remove its null character")
    try:
        return text if os.path.isabs(text) else os.path.join(os.getcwd(), text)
    except FileNotFoundError:
        raise Error(f"{text}: the working folder is gone; give an absolute path") from None


def _anchor(value: Any) -> Any:
    """Makes a path absolute, since the working folder may change before it is used."""
    is_path = isinstance(value, str) and value.lower().endswith(".json") and "=" not in value
    return absolute(value) if is_path or isinstance(value, os.PathLike) else value


def _plain(value: Any) -> Any:
    """What JSON holds in place of a path or one of NumPy's values."""
    if isinstance(value, os.PathLike):
        return absolute(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"it has a {type(value).__name__}")


def _to_json(value: Any) -> str:
    try:
        return json.dumps(value, default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise Error(
            f"JSON cannot hold this: {error}; give numbers, text, lists and dicts"
        ) from None


def document_path(document: Any, scratch: Scratch) -> str:
    """What the command takes for a profile or a config, given by name, path or dict."""
    if isinstance(document, str | os.PathLike):
        return absolute(document) if "/" in os.fsdecode(document) else _anchor(document)
    if not isinstance(document, Mapping):
        raise Error(f"{document!r} is no target or config; give a name, a path or a dict")
    keys = {key: _anchor(value) for key, value in document.items()}
    path = scratch.path("dict.json")
    path.write_text(_to_json({"schema": 1, "name": "custom"} | keys))
    return str(path)


def _is_shape(value: Any) -> bool:
    return value != [] and all(size is None or isinstance(size, Integral) for size in value)


def format_shape(shape: Sequence[int | None]) -> str:
    return "x".join("?" if size is None else str(size) for size in shape)


def _format_setting(value: Any) -> str:
    if not isinstance(value, str):
        return _to_json(value)
    # Text may be an axis. Quotes keep a comma in a folder's name from making one.
    return ",".join(
        part if _anchor(part) == part else _to_json(_anchor(part)) for part in value.split(",")
    )


def _values(value: Any) -> Iterator[str]:
    """The value of each occurrence of a flag."""
    if isinstance(value, Mapping):
        yield from (f"{key}={_format_setting(item)}" for key, item in value.items())
    elif not isinstance(value, list | tuple):
        yield "false" if value is False else str(_anchor(value))
    elif _is_shape(value):
        yield format_shape(value)
    else:
        yield from (text for item in value for text in _values(item))


Flags = dict[str, list[str]]
"""The words of the command line that each keyword stands for."""


# With one of these the command answers a question, and compiles nothing.
_QUESTION = re.compile(r"-+(h|help.*|version|list-.*|print-(target|driver|pipeline))")


def to_flags(keywords: Mapping[str, Any], scratch: Scratch) -> Flags:
    """There is no list of keywords: the command itself refuses those that it lacks."""
    flags = {}
    for key, value in keywords.items():
        if value is None:
            continue
        if key in ("target", "config"):
            value = document_path(value, scratch)
        flag = "--" + key.replace("_", "-")
        if _QUESTION.fullmatch(flag):
            raise Error(f"{key}= compiles nothing; run the command instead: tosa-compile {flag}")
        flags[key] = [flag] if value is True else [f"{flag}={text}" for text in _values(value)]
    return flags


def execute(command: Sequence[str | Path]) -> tuple[int, str]:
    """The exit status, and all that was printed."""
    with subprocess.Popen(
        command,
        env=launcher.environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            printed = process.communicate()[0]
        except BaseException:
            # On Ctrl-C the command removes its temporary files, and its converter ends too.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            raise
    return process.returncode, printed.decode(errors="replace").rstrip()


def run(model: str, flags: Flags, *more: str) -> None:
    """Raises the command's refusal, and passes on its warnings."""
    words = [word for words in flags.values() for word in words]
    if bad := [word for word in [*words, *more] if "\0" in word]:
        raise Error(f"{bad[0]!r} is not a flag; remove its null character")
    path = os.path.join(".", model) if model.startswith(("-", "@")) else model
    status, printed = execute([launcher.PROGRAM, path, *words, *more])
    if status < 0:
        raise Error(f"{model}: the compiler was stopped: {signal.strsignal(-status)}")
    if status:
        raise Error(printed.removeprefix("tosa-compile: error: "))
    if "warning: " in printed:
        warnings.warn(printed.removeprefix("tosa-compile: warning: "), stacklevel=2)
    elif printed:
        print(printed, file=sys.stderr)
