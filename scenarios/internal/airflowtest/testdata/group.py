"""Runs a command in a process group of its own, and kills that group when the command or standard input ends.

The input also ends if the test is killed, so that no worker outlives it.
"""

import os
import signal
import subprocess
import sys
import threading


def kill_group_after(wait):
    wait()
    os.killpg(os.getpid(), signal.SIGKILL)


os.setsid()
command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=kill_group_after, args=[command.wait]).start()
kill_group_after(sys.stdin.read)
