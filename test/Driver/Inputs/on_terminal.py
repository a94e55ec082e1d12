"""on_terminal.py COMMAND...: runs it on a pseudo-terminal, and prints what that was sent."""

import contextlib
import os
import pty
import subprocess
import sys

ours, theirs = pty.openpty()
with subprocess.Popen(sys.argv[1:], stdout=theirs, stderr=theirs):
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # Linux reports the end as an error.
        while chunk := os.read(ours, 4096):
            shown += chunk
print(shown.decode().replace("\r\x1b[K", "<erase>"))
