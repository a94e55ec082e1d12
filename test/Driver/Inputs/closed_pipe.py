"""closed_pipe.py stdout|stderr COMMAND...: runs it with that stream into a pipe with no reader."""

import os
import subprocess
import sys

reader, writer = os.pipe()
os.close(reader)
print("status", subprocess.run(sys.argv[2:], **{sys.argv[1]: writer}, check=False).returncode)
