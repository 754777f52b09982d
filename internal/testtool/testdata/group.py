"""Runs a command in a process group of its own, and kills that group when the command or standard input ends.

The input also ends if the test is killed, so that no worker outlives it. The exit status is the command's.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, start_new_session=True)


def kill_group_after(wait):
    wait()
    with contextlib.suppress(ProcessLookupError):
        os.killpg(command.pid, signal.SIGKILL)


threading.Thread(target=kill_group_after, args=[lambda: os.read(0, 1)], daemon=True).start()
kill_group_after(command.wait)
sys.exit(command.returncode)
